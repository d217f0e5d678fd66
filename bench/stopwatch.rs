//! Times one command until it has exited and its output is closed. Python would add more than the
//! differences that are measured. Prints the start and the length in seconds, and then the output.

use std::io::{Read, Write};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// Usage: stopwatch PAUSE_IN_MS COMMAND [ARGUMENT…]
fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().collect();
    let (mut reader, writer) = std::io::pipe()?;
    let mut command = Command::new(&args[2]);
    command.args(&args[3..]).stdout(writer.try_clone()?).stderr(writer);
    let mut output = Vec::with_capacity(1 << 16);
    std::thread::sleep(Duration::from_millis(args[1].parse()?));

    let (started, stopwatch) = (SystemTime::now(), Instant::now());
    let mut child = command.spawn()?;
    drop(command);
    reader.read_to_end(&mut output)?;
    let status = child.wait()?;
    let seconds = stopwatch.elapsed().as_secs_f64();

    println!("{} {seconds}", started.duration_since(UNIX_EPOCH)?.as_secs_f64());
    std::io::stdout().write_all(&output)?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
