//! Stripping a wasm module would also drop the section from which wasm-bindgen learns its features.

fn main() {
    // Several packages share this script, and a path that one of them lacks would rebuild it every time.
    println!("cargo::rerun-if-changed=Cargo.toml");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg=--keep-section=target_features");
    }
}
