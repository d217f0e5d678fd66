//! Link options, here rather than in `.cargo/config.toml` so that every way of installing gets them.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && is("PROFILE", "release")
        && !is_static
    {
        // Relocating the binary's tables at each start takes longer than all of the hook's own work.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
