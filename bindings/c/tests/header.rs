//! Generates the C header and C++'s enums, and checks that those checked in are current.
//!
//! `GPUFRAME_BLESS=1 cargo test --package gpuframe-c` writes them.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use heck::ToShoutySnakeCase;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap().replace("\r\n", "\n")
}

/// Each enum's C name, its Rust name and its values' names.
fn enums() -> Vec<(&'static str, &'static str, Vec<String>)> {
    macro_rules! names {
        ($($name:ident: $rust:ident,)+) => {
            vec![$((
                stringify!($name),
                stringify!($rust),
                gpuframe::$rust::ALL.iter().map(|value| format!("{value:?}")).collect(),
            )),+]
        };
    }
    include!("../src/names.in")
}

fn constant(name: &str, value: &str) -> String {
    format!("{}_{}", name.to_uppercase(), value.to_shouty_snake_case())
}

/// Spells our pointer types as the raw pointers that they are, for cbindgen.
fn with_raw_pointers(source: &str) -> String {
    let mut source =
        source.replace("Out<Text>", "Out<*const c_char>").replace("In<Text>", "In<*const c_char>");
    source = source.replace(": Text,", ": *const c_char,").replace(": Text)", ": *const c_char)");
    source = source.replace("-> Text {", "-> *const c_char {");
    for (wrapper, raw) in [("Handle<", "*mut "), (" In<", " *const "), (" Out<", " *mut ")] {
        while let Some(start) = source.find(wrapper) {
            let end = start + source[start..].find('>').unwrap();
            source.replace_range(
                start..=end,
                &format!("{raw}{}", &source[start + wrapper.len()..end]),
            );
        }
    }
    source
}

/// One file's part of the header, under the first line of its comment.
fn section(module: &str) -> String {
    let source = read(&format!("src/{module}.rs"));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{module}.rs"));
    fs::write(&path, with_raw_pointers(&source)).unwrap();
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        style: cbindgen::Style::Both,
        documentation_style: cbindgen::DocumentationStyle::C99,
        line_length: 110,
        tab_width: 4,
        no_includes: true,
        usize_is_size_t: true,
        ..Default::default()
    };
    let types = source
        .lines()
        .filter_map(|line| line.strip_prefix("pub struct ").or(line.strip_prefix("pub type ")));
    config.export.include =
        types.map(|rest| rest.split(['(', ' ']).next().unwrap().into()).collect();
    let mut body = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(path)
        .generate()
        .unwrap()
        .write(&mut body);
    let title = source.lines().next().unwrap().trim_start_matches("//! ");
    // A file's own structs would be spelt with their tags, and no other's.
    let body = String::from_utf8(body)
        .unwrap()
        .replace("typedef struct ", "\0")
        .replace("struct gf_", "gf_");
    format!("\n// ---- {title} ----\n\n{}\n", body.replace('\0', "typedef struct ").trim())
}

fn c_header() -> String {
    let mut body =
        String::from("// ---- Names. Each `_DEFAULT` leaves the choice to gpuframe ----\n");
    for (name, _, values) in enums() {
        writeln!(
            body,
            "\ntypedef uint32_t {name};\nenum {{\n    {} = 0,",
            constant(name, "Default")
        )
        .unwrap();
        for (number, value) in (1..).zip(values) {
            writeln!(body, "    {} = {number},", constant(name, &value)).unwrap();
        }
        body.push_str("};\n");
    }
    let modules = read("src/lib.rs");
    body.extend(
        modules
            .lines()
            .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'))
            .map(section),
    );
    read("src/gpuframe.h.in").replace("@BODY@\n", &body)
}

fn cpp_enums() -> String {
    let mut body = String::new();
    for (name, rust, values) in enums() {
        writeln!(body, "\nenum class {rust} : {name} {{\n    Default = 0,").unwrap();
        // Xlib has a macro called None, and the default says the same.
        for value in values.into_iter().filter(|value| value != "None") {
            writeln!(body, "    {value} = {},", constant(name, &value)).unwrap();
        }
        body.push_str("};\n");
    }
    read("src/enums.hpp.in").replace("@BODY@\n", &body)
}

#[test]
fn the_headers_are_current() {
    for (path, text) in
        [("include/gpuframe.h", c_header()), ("include/gpuframe/enums.hpp", cpp_enums())]
    {
        if std::env::var_os("GPUFRAME_BLESS").is_some() {
            fs::write(Path::new(ROOT).join(path), &text).unwrap();
        }
        assert!(
            read(path) == text,
            "{path} is stale; run GPUFRAME_BLESS=1 cargo test --package gpuframe-c"
        );
    }
}
