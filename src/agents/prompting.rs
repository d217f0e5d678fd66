//! How a reply from a phone or a chat becomes a session's next prompt.

use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use hookhail_channels::program;
use hookhail_config::Masker;

use super::of;
use crate::clock;
use crate::model::{Order, Session, SessionKey, Timestamp};
use crate::store::Store;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub enum Prompting {
    Impossible,
    /// A plugin within the agent runs `hookhail listen`, and submits what that prints.
    Listener,
    /// The agent has a command that queues a text. There is none for a session that it cannot reach.
    Command(CommandFor),
}

type CommandFor = fn(&Session, text: &str) -> Option<Command>;

/// Whether a reply could reach this session now.
pub fn takes_prompts(session: &Session, store: &Store) -> bool {
    match of(session).prompting() {
        Prompting::Impossible => false,
        Prompting::Listener => session.process.is_some_and(|process| store.has_listener(&process)),
        Prompting::Command(command_for) => command_for(session, "").is_some(),
    }
}

/// Sees that the agent is given the session's waiting instructions.
pub fn pass_on(session: &Session, store: &Store, now: Timestamp) {
    match (of(session).prompting(), session.process) {
        (Prompting::Listener, Some(process)) => store.wake_listener(&process, now),
        // The courier must not wait for a program. It stays for as long as an instruction is pending.
        (Prompting::Command(command_for), _) => {
            let (key, store) = (SessionKey::of(&session.origin.session_id), store.clone());
            std::thread::spawn(move || run_commands(command_for, &key, &store));
        }
        _ => {}
    }
}

fn run_commands(command_for: CommandFor, key: &SessionKey, store: &Store) {
    // Replies must reach the agent in the order in which they were written.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();

    let Ok((lock, Some(mut session))) = store.lock_session(key) else { return };
    let orders = session.hand_over(clock::now());
    // Unless it is stored that they were handed over, they could be run twice.
    if store.save_session(lock, &mut session).is_err() {
        return;
    }
    for (id, order) in orders {
        // A success needs no report: the agent's own event for the prompt says when it has started.
        if let Err(failure) = run(command_for, &session, order) {
            store.edit_session(key, |session| session.report(&id, Some(failure)));
        }
    }
}

fn run(command_for: CommandFor, session: &Session, order: Order) -> Result<(), String> {
    let title = of(session).title();
    let Order::Prompt(text) = order else { return Err(format!("only its terminal can stop {title}")) };
    if Masker::default().mask(&text) != text {
        return Err(format!(
            "it seems to hold a credential, and {title} takes a reply only where the computer's other users \
             could see it"
        ));
    }
    let command = command_for(session, &text).ok_or(format!("{title} has ended"))?;
    // The program's own words could quote the reply, and the history keeps this text.
    program::read_blocking(command, COMMAND_TIMEOUT).map_err(|_| format!("{title} did not queue it"))?;
    Ok(())
}
