//! The hook: it reads one event, decides, hands over to a courier, and prints nothing or one JSON object.
//! It opens no socket and starts no runtime.

mod apply;
mod finish;
mod output;
mod reply;
mod route;
mod submit;
mod watcher;

use std::cell::OnceCell;
use std::io::Read;

use hookhail_config::{Channels, Config, Environment, Places};
pub use output::{refuse, report_panics};
use submit::Outcome;
pub use watcher::{WATCHER_COMMAND, watch};

use crate::agents::{self, Agent};
use crate::clock;
use crate::model::{Event, Reply, Timestamp};
use crate::store::Store;

const MAX_EVENT_BYTES: u64 = 64 * 1024 * 1024;

pub fn run(agent: &'static dyn Agent) -> u8 {
    output::answer_as(agent);
    report_panics();
    let mut bytes = Vec::with_capacity(8 * 1024);
    let read = read_input(&mut bytes);
    // `String::from_utf8_lossy` gives the same text, but more slowly.
    let (payload, _) = encoding_rs::UTF_8.decode_without_bom_handling(&bytes);
    if agent.may_precede_call(&payload) {
        output::fail_closed();
    }
    if let Err(cause) = read {
        return refuse(&cause);
    }
    match handle(agent, &payload, &Environment::current(), clock::now()) {
        Ok(Some(response)) => response.finish(),
        Ok(None) => 0,
        Err(cause) => refuse(&cause),
    }
}

/// Takes one payload to the outbox. It starts no process and prints nothing, so tests can run it on a
/// simulated clock. `None` means that the payload is no event of the agent's.
pub fn handle<'a>(
    agent: &'static dyn Agent,
    payload: &'a str,
    env: &Environment,
    now: Timestamp,
) -> Result<Option<Response<'a>>, String> {
    let Some(event) = agent.parse(payload, env)? else { return Ok(None) };
    // Some agents run the hooks in another's settings.
    let agent = agents::named(&event.runtime.agent).unwrap_or(agent);
    output::answer_as(agent);
    Ok(Some(respond(agent, event, env, now)))
}

fn respond<'a>(
    agent: &'static dyn Agent,
    event: Event<'a>,
    env: &Environment,
    now: Timestamp,
) -> Response<'a> {
    let config = Config::load(Places::find(env));
    let store = Store::open(&config.places.state_dir);
    let hook =
        Hook { agent, event: &event, env, config: &config, store: &store, channels: OnceCell::new(), now };

    let applied = hook.apply();
    let routed = hook.route(&applied);
    let outcome = hook.submit(applied, routed);
    let reply = hook.reply(&outcome);

    drop(hook);
    Response { agent, event, store, outcome, reply }
}

/// What the hook has decided. `finish` carries it out.
pub struct Response<'a> {
    agent: &'static dyn Agent,
    event: Event<'a>,
    store: Store,
    outcome: Outcome,
    pub reply: Reply,
}

/// What every step may read.
struct Hook<'a> {
    agent: &'static dyn Agent,
    event: &'a Event<'a>,
    env: &'a Environment,
    config: &'a Config,
    store: &'a Store,
    channels: OnceCell<Channels<'a>>,
    now: Timestamp,
}

impl<'a> Hook<'a> {
    /// Reads the `.env` files and approvals on first use, as most events never need them.
    fn channels(&self) -> &Channels<'a> {
        self.channels.get_or_init(|| self.config.channels(self.env, &self.store.approvals()))
    }
}

/// After an error, `bytes` holds the start of the input.
fn read_input(bytes: &mut Vec<u8>) -> Result<(), String> {
    let mut input = std::io::stdin().lock().take(MAX_EVENT_BYTES + 1);
    let size = input.read_to_end(bytes).map_err(|error| format!("stdin cannot be read ({error})"))?;
    if size as u64 > MAX_EVENT_BYTES {
        return Err("the event is larger than the limit of 64 MiB".into());
    }
    Ok(())
}
