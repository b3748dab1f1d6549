//! Stripping a wasm module would also drop the section from which wasm-bindgen learns its features.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg=--keep-section=target_features");
    }
}
