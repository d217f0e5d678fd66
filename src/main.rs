use std::process::ExitCode;

fn main() -> ExitCode {
    hookhail::main().into()
}
