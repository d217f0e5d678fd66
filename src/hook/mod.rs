//! The hook's process: read one event, decide, hand over to a courier, and print nothing or one JSON
//! object. It opens no socket and starts no runtime.

mod handle;
mod messages;
mod raise;
mod waiting;

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use handle::{Handled, handle};
use hookhail_config::Environment;
pub use raise::{origin, plain_text};
pub use waiting::{BY_HAND_PATIENCE, outcomes_of, until_delivered, wait_until};

use crate::claude::{Event, Mode, Output};
use crate::clock;
use crate::state::{Outcome, session_key};

const MAX_EVENT_BYTES: u64 = 64 * 1024 * 1024;

static HAS_SPOKEN: AtomicBool = AtomicBool::new(false);

pub fn run() -> u8 {
    report_panics();
    let bytes = match read_input() {
        Ok(bytes) => bytes,
        Err(cause) => return refuse(&cause),
    };
    match Event::parse(&String::from_utf8_lossy(&bytes)) {
        Ok(Some(event)) => respond(&event, &Environment::current()),
        Ok(None) => 0,
        Err(cause) => refuse(&cause),
    }
}

fn read_input() -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(8 * 1024);
    let read = std::io::stdin().lock().take(MAX_EVENT_BYTES + 1).read_to_end(&mut bytes);
    match read.map_err(|error| format!("stdin cannot be read ({error})"))? as u64 {
        ..=MAX_EVENT_BYTES => Ok(bytes),
        _ => Err("the event is larger than the limit of 64 MiB".into()),
    }
}

/// Says why there is no alert. The status is 0, as Claude Code shows a `systemMessage` best then.
pub fn refuse(cause: &str) -> u8 {
    let cure = "`hookhail hook` takes one Claude Code event on stdin and no arguments; `hookhail install` sets that up";
    speak(&Output::saying(format!("{cause}, so nothing was sent. {cure}.")));
    0
}

/// Only the place is shown, as a panic's message can quote the text that was being worked on.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place =
            panic.location().map_or_else(String::new, |at| format!(" at {}:{}", at.file(), at.line()));
        speak(&Output::saying(format!(
            "internal error{place}, so an alert may be missing. Please report it."
        )));
        std::process::exit(0);
    }));
}

fn speak(output: &Output) {
    if let Some(json) = output.to_json().filter(|_| !HAS_SPOKEN.swap(true, Ordering::Relaxed)) {
        let _ = std::io::stdout().write_all((json + "\n").as_bytes());
    }
}

fn respond(event: &Event, env: &Environment) -> u8 {
    let mode = Mode::of(env, &event.session_id);
    if mode == Mode::Unattended && event.name == "SessionEnd" {
        waiting::for_a_last_failure(env, &event.session_id);
    }
    let Handled { mut output, state, handover, question, record, terminal_text } =
        handle(event, env, clock::now());
    if mode == Mode::Interactive && question.is_none() {
        speak(&output);
        handover.start_in_background(&state, |error| {
            messages::report_no_courier(&state, &event.session_id, &error)
        });
        return 0;
    }
    if let Err(error) = handover.start(&state) {
        output.messages.push(messages::no_courier(&error));
    }
    let key = session_key(&event.session_id);
    match (mode, event.name) {
        (Mode::Interactive, _) => {
            output.decision = question.and_then(|asked| waiting::for_answer(&state, &key, asked))
        }
        (Mode::Unattended, "Stop") => {
            until_delivered(&state, &handover, |name| name.session == key, BY_HAND_PATIENCE)
        }
        (Mode::Unattended, "SessionEnd") => {
            until_delivered(&state, &handover, |name| name.session == key, Duration::from_millis(1100));
            // The one thing that `claude -p` shows.
            output.messages.extend(waiting::troubles_of_session(&state, &key));
            if !output.messages.is_empty() {
                eprintln!("{}", output.message_text());
                return 1;
            }
        }
        (Mode::Unattended, _) => {}
        (Mode::ByHand, _) => {
            let id = record.as_ref().map_or("", |record| record.id.as_str());
            until_delivered(&state, &handover, |name| name.alert_id == id, BY_HAND_PATIENCE);
            let entries = record.as_ref().map(|record| outcomes_of(&state, record)).unwrap_or_default();
            let troubles = entries.iter().filter(|entry| entry.outcome.is_failure());
            output.messages.extend(troubles.map(|entry| format!("{}: {}", entry.channel, entry.reason)));
            let mut said = terminal_text;
            if !entries.iter().any(|entry| matches!(entry.outcome, Outcome::Delivered | Outcome::Written)) {
                let unrouted = "this event alerts only where a route names it";
                let note = record.as_ref().map_or(unrouted, |record| record.note.as_str());
                said += &format!("{}\n", format!("hookhail: nothing was sent: {note}").trim_end());
                said.extend(entries.iter().map(|entry| {
                    format!("  {}: {}, {}\n", entry.channel, entry.outcome.word(), entry.reason)
                }));
            }
            let _ = std::io::stderr().write_all(said.as_bytes());
        }
    }
    speak(&output);
    0
}
