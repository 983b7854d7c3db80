//! Names the library, so that programs do not record the path that they were linked with.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libgpuframe_c.so");
    }
}
