//! The hook's stdout, which takes one reply at most, even after a panic.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use hookhail_config::{Config, Environment, Places};

use crate::model::{Decision, Reply};
use crate::policy::guard;
use crate::{agents, ui};

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);
static FAILS_CLOSED: AtomicBool = AtomicBool::new(false);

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
    print(agents::default_agent().render(&reply, None));
}

/// Says why there is no alert. The status is 0, as the agent shows a hook's message best then.
pub fn refuse(cause: &str) -> u8 {
    let cure = "`hookhail hook` takes one Claude Code event on stdin and no arguments; `hookhail install` sets that up";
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
