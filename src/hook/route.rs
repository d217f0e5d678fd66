//! Step 3: each channel gets its share of the news, or a reason why not.

use hookhail_config::Slot;

use super::Hook;
use super::apply::{Applied, News};
use crate::alerts::{
    self, Audience, Buttons, Draft, Plan, Situation, context_of, new_alert_id, occurrence_of,
};
use crate::focus;
use crate::model::{DestinationId, Reason, Role, Session};

pub(super) struct Routed<'a> {
    pub plan: Plan<'a>,
    /// The buttons, if any channel has taken them.
    pub buttons: Option<Buttons>,
}

impl Hook<'_> {
    pub(super) fn route(&self, applied: &Applied) -> Result<Routed<'_>, Reason> {
        let news = applied.news.as_ref().map_err(Reason::clone)?;
        let open = applied.session.as_ref().ok_or(Reason::NotAnAlert)?;
        let session = &open.value;
        let role = self.role(Some(session));
        let wait = news.wait.and_then(|id| session.wait(id));
        let buttons = self.buttons(news, role);
        let is_detached = open.status.as_ref().is_some_and(|status| status.is_detached);
        let has_desktop = focus::has_desktop(self.env);
        let situation = Situation {
            role,
            has_desktop,
            desktop_failing: has_desktop && self.is_desktop_failing(),
            lacks_terminal: role != Role::ByHand && (!self.event.powers.writes_terminal || is_detached),
            is_muted: self.store.mute(self.now).covers(&session.project_dir, self.now),
            wait,
            has_reported_subagent: session.turn.has_reported_subagent,
            offer: buttons.as_ref().map(|buttons| buttons.offer(&self.event.session_key())),
        };
        let mut draft = Draft {
            id: new_alert_id(self.now),
            event: self.event.name,
            notice: news.notice.clone(),
            origin: session.origin.clone(),
            raised_at: news.raised_at,
        };
        draft.origin.session_id = self.event.session_id.clone();
        let audience = Audience::Routed(occurrence_of(self.event, &news.notice, wait));
        let plan = alerts::route(&draft, audience, &situation, self.channels());
        Ok(Routed { buttons: if plan.has_buttons() { buttons } else { None }, plan })
    }

    /// The session knows best, as it may have seen a dialog. But an event that is piped in is by hand,
    /// whichever session it names.
    pub(super) fn role(&self, session: Option<&Session>) -> Role {
        match session {
            Some(session) if self.event.runtime.role != Role::ByHand => session.role(),
            _ => self.event.runtime.role,
        }
    }

    fn buttons(&self, news: &News, role: Role) -> Option<Buttons> {
        let channels = self.channels();
        let mut ready = channels.slots.iter().filter_map(Slot::ready);
        let can_wait = role == Role::Attended && news.opens_wait && self.event.powers.can_await_answer;
        if !can_wait || !ready.any(|channel| channel.connection.listener().is_some()) {
            return None;
        }
        Buttons::of(self.event.call.as_ref()?, &news.notice, &channels.masker, !self.config.hides_content())
    }

    fn is_desktop_failing(&self) -> bool {
        let failures = self.store.failures();
        let mut reports = failures.failing(self.now).peekable();
        if reports.peek().is_none() {
            return false;
        }
        let Some(desktop) = self.channels().slot("desktop").and_then(Slot::ready) else { return false };
        let key = context_of(self.env).failure_key(&DestinationId::of(desktop));
        reports.any(|report| report.key == key)
    }
}
