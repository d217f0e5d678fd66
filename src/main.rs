//! The entry point. With glibc it skips Rust's own, which reads `/proc/self/maps` to place a stack guard
//! and so adds a tenth of a do-nothing process's time to every hook.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    hookhail::platform::prepare_process();
    std::process::exit(std::panic::catch_unwind(hookhail::main).unwrap_or(1).into())
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    hookhail::main().into()
}
