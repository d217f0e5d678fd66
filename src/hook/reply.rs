//! Step 5: what the hook says back, and how often the user hears each message.

use hookhail_channels::Reach;

use super::Hook;
use super::submit::Outcome;
use crate::alerts::{approval_hint, hides_content, stalled_warning, unreachable_warning};
use crate::focus;
use crate::model::{Decision, EventKind, Messages, Reason, Reply, Role};
use crate::policy::guard;
use crate::store::Failures;

const MAX_PROBLEMS: usize = 5;

impl Hook<'_> {
    pub(super) fn reply(&self, outcome: &Outcome) -> Reply {
        let mut messages = Vec::new();
        if self.checks_config() {
            let texts = [self.session_warnings(outcome.role), self.approval_hints(outcome.role)].concat();
            messages.extend(texts.iter().map(|text| self.channels().masker.mask(text)));
        }
        // This cannot be remembered as told, so it is not repeated after every tool call.
        if let Some(error) = &outcome.submitted.store_error
            && self.event.powers.messages != Messages::Dropped
            && !self.follows_call()
        {
            messages.push(self.store.explain(error));
        }
        if outcome.role == Role::Attended && self.event.powers.messages == Messages::Shown {
            messages.extend(self.take_failures(outcome.user_is_reading));
        }
        Reply {
            messages,
            terminal_sequence: outcome.submitted.terminal_sequence.clone(),
            decision: outcome.refusal.clone().map(|reason| Decision::Refuse { reason }),
        }
    }

    /// Whether the config is looked over on this event. After a tool call that is done only if a file is
    /// wrong, as the tool may just have broken it.
    pub(super) fn checks_config(&self) -> bool {
        self.event.powers.messages != Messages::Dropped
            && (!self.follows_call() || self.config.problems().next().is_some())
    }

    fn follows_call(&self) -> bool {
        matches!(self.event.kind, EventKind::CallEnded { .. })
    }

    /// What every session must hear of. An attended one hears each once.
    fn session_warnings(&self, role: Role) -> Vec<String> {
        let channels = self.channels();
        let mut warnings: Vec<_> =
            channels.problems.iter().take(MAX_PROBLEMS).map(ToString::to_string).collect();
        if channels.problems.len() > MAX_PROBLEMS {
            warnings
                .push(format!("`hookhail doctor` lists {} more.", channels.problems.len() - MAX_PROBLEMS));
        }
        warnings.extend(self.guard_warnings());
        if let Some((cause, cure)) = unreachable_warning(channels) {
            warnings.push(format!("{cause}. {cure}."));
        }
        if self.event.powers.messages == Messages::Shown
            && let Some((cause, cure)) = stalled_warning(self.store, self.now)
        {
            warnings.push(format!("{cause}. {cure}."));
        }
        if role == Role::Attended && self.has_no_channel() {
            warnings
                .push(format!("{}. Run `hookhail setup` to add one, such as your phone.", Reason::NoChannel));
        }
        for item in channels.pending().filter(|item| hides_content(item, channels)) {
            warnings.push(approval_hint(item, channels));
        }
        if role == Role::Attended && !warnings.is_empty() {
            self.store.edit_session(&self.event.session_key(), |session| {
                warnings.retain(|text| session.tell_once(text))
            });
        }
        warnings
    }

    fn guard_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.config.lost_guard() {
            warnings.push("a guard may not be in force until that is corrected.".into());
        }
        warnings.extend(guard::warnings(self.config, self.event, self.env));
        // Reading the agent's settings after every tool call would cost too much.
        if matches!(
            self.event.kind,
            EventKind::SessionStarted | EventKind::Prompt(_) | EventKind::TurnEnded(_)
        ) {
            warnings.extend(self.agent.unheard_guards(self.config, self.env));
        }
        warnings
    }

    fn has_no_channel(&self) -> bool {
        let can_reach_user = |reach| match reach {
            Reach::Remote => true,
            Reach::Desktop => focus::has_desktop(self.env),
            Reach::Terminal | Reach::Audit => false,
        };
        !self.event.powers.writes_terminal
            && !self.channels().slots.iter().filter_map(|slot| slot.reach()).any(can_reach_user)
    }

    /// What waits for `trust` and costs the user nothing meanwhile. A person needs to hear of each only once.
    fn approval_hints(&self, role: Role) -> Vec<String> {
        let channels = self.channels();
        let mut hints = Vec::new();
        for item in channels.pending().filter(|item| !hides_content(item, channels)) {
            let is_due = match role {
                Role::ByHand => true,
                Role::Attended if self.event.powers.messages == Messages::Shown => {
                    self.store.edit_failures(|failures| failures.say_once(&item.key)).unwrap_or(true)
                }
                // Not stored: nobody may read this run's output, so the hint must show again in an attended one.
                _ => !self.store.failures().was_said(&item.key),
            };
            if is_due {
                hints.push(approval_hint(item, channels));
            }
        }
        hints
    }

    /// This session's failures, and with `for_all`, those of others that nobody has seen.
    fn take_failures(&self, for_all: bool) -> Vec<String> {
        let key = self.event.session_key();
        let take = |failures: &mut Failures| failures.take_unshown(&key, for_all, self.now);
        self.store.edit_failures(take).unwrap_or_else(|_| take(&mut self.store.failures()))
    }
}
