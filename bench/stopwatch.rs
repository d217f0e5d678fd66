//! Times one command until it has exited and its output is closed. Python would add more than the
//! differences that are measured. Prints the start and the length in seconds, and then the output.

use std::error::Error;
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// Usage: stopwatch PAUSE_IN_MS COMMAND [ARGUMENT…]
///
/// With STOPWATCH_INPUT set, it stands in for an agent, whose hooks all have one parent. It then times the
/// command on that file once for each line of its own input, and ends each report with an empty line.
fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Some(input) = std::env::var_os("STOPWATCH_INPUT") else { return time(Stdio::inherit()) };
    for _ in std::io::stdin().lines().map_while(Result::ok) {
        if time(File::open(&input)?.into())? != ExitCode::SUCCESS {
            return Ok(ExitCode::FAILURE);
        }
        println!();
    }
    Ok(ExitCode::SUCCESS)
}

fn time(input: Stdio) -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let (mut reader, writer) = std::io::pipe()?;
    let mut command = Command::new(&args[2]);
    command.args(&args[3..]).stdin(input).stdout(writer.try_clone()?).stderr(writer);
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
