//! What the hook tells the user through `systemMessage`, and how often.

use super::handle::{Handled, Heard};
use crate::alerts::{approval_hint, hides_content, unreachable_warning};
use crate::claude::{Mode, Signal};
use crate::session::Session;
use crate::state::{State, session_key};
use crate::{clock, guard};

const MAX_PROBLEMS: usize = 5;

impl Heard<'_> {
    /// Whether a message from this event reaches a person.
    fn is_seen(&self) -> bool {
        match self.mode {
            Mode::Interactive => self.event.shows_messages(),
            Mode::Unattended => self.event.name == "SessionEnd",
            Mode::ByHand => true,
        }
    }
}

/// Whether the config is looked over on this event. After a tool call that is done only if a file is
/// wrong, as the tool may just have broken it.
pub(super) fn has_config_news(heard: &Heard) -> bool {
    heard.is_seen() && (heard.event.name != "PostToolUse" || heard.config.problems().next().is_some())
}

pub(super) fn add_config_news(heard: &Heard, session: &mut Session, handled: &mut Handled) {
    if !has_config_news(heard) {
        return;
    }
    let channels = (heard.channels)();
    let mut each_session: Vec<_> =
        channels.problems.iter().take(MAX_PROBLEMS).map(ToString::to_string).collect();
    if channels.problems.len() > MAX_PROBLEMS {
        each_session
            .push(format!("`hookhail doctor` lists {} more.", channels.problems.len() - MAX_PROBLEMS));
    }
    if heard.config.lost_guard() {
        each_session.push("a guard may not be in force until that is corrected.".into());
    }
    each_session.extend(guard::warnings(heard.config, heard.event, heard.env));

    each_session.extend(unreachable_warning(channels).map(|(cause, cure)| format!("{cause}. {cure}.")));

    let mut once = Vec::new();
    for item in channels.pending() {
        if hides_content(item, channels) {
            each_session.push(approval_hint(item, channels));
        } else {
            once.push((&item.key, approval_hint(item, channels)));
        }
    }
    let is_repeated = heard.mode != Mode::Interactive;
    each_session.retain(|text| is_repeated || session.tell_once(text));
    once.retain(|(key, _)| match heard.mode {
        Mode::Interactive => handled.state.edit_failures(|failures| failures.say_once(key)).unwrap_or(true),
        // Asked of a copy: it may be said again until a person has seen it.
        Mode::Unattended => handled.state.failures().say_once(key),
        Mode::ByHand => true,
    });
    let texts = each_session.into_iter().chain(once.into_iter().map(|(_, text)| text));
    handled.output.messages.extend(texts.map(|text| channels.masker.mask(&text)));
}

pub(super) fn add_failures(heard: &Heard, key: &str, hears_prompts: bool, handled: &mut Handled) {
    if heard.mode == Mode::Interactive && heard.is_seen() {
        // Where prompts are not registered, a Stop is the next best sign that someone will read it.
        let for_all = heard.signal == Signal::Prompt { by_person: true }
            || (heard.event.name == "Stop" && !hears_prompts);
        let take = |failures: &mut crate::state::Failures| failures.take_unshown(key, for_all, heard.now);
        let texts = handled.state.edit_failures(take).unwrap_or_else(|_| take(&mut handled.state.failures()));
        handled.output.messages.extend(texts);
    }
}

pub(super) fn add_state_fault(heard: &Heard, handled: &mut Handled, error: &std::io::Error) {
    let text = handled.state.explain(error);
    // It cannot be remembered as told, so it is not repeated after every tool call.
    let is_wanted = heard.is_seen() && heard.event.name != "PostToolUse";
    if is_wanted && !handled.output.messages.contains(&text) {
        handled.output.messages.push(text);
    }
}

pub(super) fn no_courier(error: &std::io::Error) -> String {
    format!("the courier cannot be started ({error}), so alerts wait in the outbox. Run `hookhail doctor`.")
}

pub(super) fn report_no_courier(state: &State, session_id: &str, error: &std::io::Error) {
    let session = session_key(session_id);
    let _ = state.edit_failures(|failures| {
        failures.report("courier", no_courier(error), &session, true, clock::now());
        failures.recover("courier");
    });
}
