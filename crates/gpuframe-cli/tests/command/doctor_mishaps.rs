//! `doctor` with libraries that crash or hang, and with private names about.

use std::process::{Command, Stdio};

use gpuframe_testkit::need;
use serde_json::Value;

use crate::harness::Folder;

/// Builds a library in the folder, and gives the folder's path.
fn library(folder: &Folder, name: &str, code: &str) -> Option<String> {
    let headers = ["fcntl", "signal", "stdio", "stdlib", "string", "unistd", "sys/syscall"];
    let includes = headers.map(|header| format!("#include <{header}.h>\n")).concat();
    folder.write("library.c", includes + code);
    let mut compiler = Command::new("cc");
    compiler.current_dir(folder.path("")).args(["-shared", "-fPIC", "library.c", "-o", name]);
    assert!(need("cc", compiler.status())?.success());
    Some(folder.path("").display().to_string())
}

fn on_load(code: &str) -> String {
    format!("__attribute__((constructor)) static void start(void) {{ {code} }}")
}

fn report(folder: &Folder, options: &str, variable: (&str, &str)) -> Value {
    let outcome = folder.run_with(&format!("doctor --json {options}"), &[variable]);
    outcome.says(1, &["1 of the checks here failed"]);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn a_library_that_crashes_hangs_or_exits_costs_one_line() {
    let cases = [
        (r#"printf("no line end"); fflush(stdout); abort();"#, ["SIGABRT", "after: no line end"]),
        (r#"fputs("stuck\n", stderr); for (;;) pause();"#, ["hung for 5s", "after: stuck"]),
        ("exit(0);", ["library", "ended the process"]),
    ];
    for (code, words) in cases {
        let folder = Folder::new("cpu");
        let Some(path) = library(&folder, "libvulkan.so.1", &on_load(code)) else { return };
        let timeout = if code.contains("pause") { "--timeout 5" } else { "" };
        let options = format!("--only vulkan,feeds {timeout}");
        let outcome = folder.run_with(&format!("doctor {options}"), &[("LD_LIBRARY_PATH", &path)]);
        assert_eq!(outcome.status, Some(1), "{outcome:?}");
        let line = |name| outcome.stdout.lines().find(|line| line.starts_with(name)).unwrap();
        let failure = line("vulkan setup");
        assert!(words.iter().all(|word| failure.contains(word)), "{outcome:?}");
        // On a busy machine, the short timeout may end these too.
        let later = if timeout.is_empty() { "cpu     ok" } else { "cpu" };
        assert!(outcome.stdout.contains(&format!("feed                {later}")), "{outcome:?}");
    }
}

#[test]
fn a_hung_worker_ends_with_the_command() {
    let folder = Folder::new("cpu");
    let code = r#"int pipe = open("alive", O_WRONLY); sleep(20); _exit(write(pipe, "x", 1));"#;
    let Some(path) = library(&folder, "libvulkan.so.1", &on_load(code)) else { return };
    assert!(Command::new("mkfifo").arg(folder.path("alive")).status().unwrap().success());
    let mut command = folder.command("doctor --only vulkan");
    command.env("LD_LIBRARY_PATH", &path).env("TMPDIR", &path).stdout(Stdio::null());
    let mut doctor = command.spawn().unwrap();
    let pipe = std::fs::File::open(folder.path("alive")).unwrap();
    doctor.kill().unwrap();
    doctor.wait().unwrap();
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "", "it lived on");
}

#[test]
fn the_rest_of_a_part_is_checked_after_a_crash() {
    let folder = Folder::new("cpu");
    let code = r#"int open64(const char *path, int flags, int mode) {
        if (strstr(path, "/shared.raw") && (flags & O_ACCMODE) == O_RDONLY) raise(SIGKILL);
        return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    }"#;
    let Some(path) = library(&folder, "crash.so", code) else { return };
    let report = report(&folder, "--only feeds", ("LD_PRELOAD", &format!("{path}/crash.so")));
    let sources = report["sources"].as_array().unwrap();
    let results: Vec<_> = sources.iter().map(|it| [&it["name"], &it["result"]]).collect();
    assert_eq!(results, [["shared", "failed"], ["feed", "ok"]], "{report:#}");
    assert!(sources[0]["detail"].to_string().contains("it crashed"), "{report:#}");
}

#[test]
fn the_cpu_is_checked_when_the_cuda_driver_crashes() {
    let folder = Folder::new("auto");
    let code = on_load(r#"puts(getenv("LD_LIBRARY_PATH")); fflush(stdout); abort();"#);
    let Some(path) = library(&folder, "libcuda.so.1", &code) else { return };
    let report = report(&folder, "--only memory", ("LD_LIBRARY_PATH", &path));
    let routes = report["routes"].as_array().unwrap();
    assert_eq!([&routes[0]["name"], &routes[1]["name"]], ["driver", "memory"], "{report:#}");
    assert_eq!(routes[1]["ok"], true);
    assert!(routes[0]["error"].to_string().contains("after: <working folder>"), "{report:#}");
}

#[test]
fn no_private_path_is_reported() {
    let folder = Folder::new("cpu");
    let variables = [
        ("HOME", "/home/Secret Person"),
        ("GPUFRAME_FFMPEG", "/home/Secret Person/secret project"),
        ("GPUFRAME_GSTREAMER", "/mnt/secret-\"client\"/lib/"),
    ];
    for options in ["", "--json"] {
        let line = format!("doctor --only video,gstreamer {options}");
        let outcome = folder.run_with(&line, &variables);
        let report = outcome.stdout.to_lowercase();
        assert!(report.contains("<gpuframe_ffmpeg>") && !report.contains("secret"), "{outcome:?}");
    }
}
