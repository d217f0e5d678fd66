//! The hook's stdout, which takes one reply at most, even after a panic.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use hookhail_config::{Config, Environment, Places};

use crate::agents::{self, Agent};
use crate::model::{Decision, Reply};
use crate::policy::guard;
use crate::ui;

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);
static FAILS_CLOSED: AtomicBool = AtomicBool::new(false);
static AGENT: Mutex<Option<&dyn Agent>> = Mutex::new(None);

/// From now on a failure is told in this agent's format.
pub(super) fn answer_as(agent: &'static dyn Agent) {
    if let Ok(mut known) = AGENT.lock() {
        *known = Some(agent);
    }
}

fn agent() -> &'static dyn Agent {
    AGENT.lock().ok().and_then(|known| *known).unwrap_or_else(agents::default_agent)
}

pub(super) fn print(rendered: Option<String>) {
    if let Some(text) = rendered
        && !HAS_PRINTED.swap(true, Ordering::Relaxed)
    {
        let _ = std::io::stdout().write_all((text + "\n").as_bytes());
    }
}

/// From now on a failure also refuses the call, if the user has a guard that should have checked it.
pub(super) fn fail_closed() {
    FAILS_CLOSED.store(true, Ordering::Relaxed);
}

fn report_failure(cause: &str, consequence: &str) {
    let mut reply = Reply::saying(format!("{cause}, so {consequence}."));
    if FAILS_CLOSED.load(Ordering::Relaxed) {
        let env = Environment::current();
        let refusal = guard::refusal_unread(&Config::load(Places::find(&env)), cause, &env);
        reply.decision = refusal.map(|reason| Decision::Refuse { reason });
    }
    print(agent().render(&reply, None));
}

/// Says why there is no alert. The status is 0, as the agent shows a hook's message best then.
pub fn refuse(cause: &str) -> u8 {
    let cure = format!(
        "`hookhail hook` takes one {} event on stdin and no arguments but `--agent NAME`; `hookhail install` sets that up",
        agent().title()
    );
    report_failure(cause, &format!("nothing was sent. {cure}"));
    0
}

pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        report_failure(
            &format!("internal error{}", ui::place_of(panic)),
            "an alert may be missing. Please report it",
        );
        std::process::exit(0);
    }));
}
