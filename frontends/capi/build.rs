//! Gives the shared library the name that it is installed under.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Other systems' linkers have no such flag.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux" || os == "android") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libpmuscope.so.0");
    }
}
