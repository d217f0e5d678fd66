fn main() -> std::process::ExitCode {
    hookhail::main().into()
}
