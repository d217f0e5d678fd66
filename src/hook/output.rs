//! The hook's stdout, which takes one reply at most, even after a panic.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::agents;
use crate::model::Reply;

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

pub(super) fn print(rendered: Option<String>) {
    if let Some(text) = rendered
        && !HAS_PRINTED.swap(true, Ordering::Relaxed)
    {
        let _ = std::io::stdout().write_all((text + "\n").as_bytes());
    }
}

fn say(message: String) {
    print(agents::default_agent().render(&Reply::saying(message), None));
}

/// Says why there is no alert. The status is 0, as the agent shows a hook's message best then.
pub fn refuse(cause: &str) -> u8 {
    let cure = "`hookhail hook` takes one Claude Code event on stdin and no arguments; `hookhail install` sets that up";
    say(format!("{cause}, so nothing was sent. {cure}."));
    0
}

/// Only the place is shown, as a panic's message can quote the text that was being worked on.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| format!(" at {}:{}", at.file(), at.line())).unwrap_or_default();
        say(format!("internal error{place}, so an alert may be missing. Please report it."));
        std::process::exit(0);
    }));
}
