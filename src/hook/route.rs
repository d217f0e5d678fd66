//! Step 3: each channel gets its share of the news, or a reason why not.

use hookhail_config::{Content, Slot};

use super::Hook;
use super::apply::{Applied, News};
use crate::alerts::{
    self, Audience, Buttons, Draft, Plan, Situation, context_of, describe_whole, new_alert_id, occurrence_of,
    read_presence,
};
use crate::model::{DestinationId, Reason, Role, Session, Wait, Waiting};
use crate::{agents, focus};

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
        let buttons = wait.and_then(|wait| self.buttons(news, wait, session, role));
        let channels = self.channels();
        let wants_whole = channels.slots.iter().any(|slot| channels.content_of(slot) == Content::Full);
        let is_detached = open.status.as_ref().is_some_and(|status| status.is_detached);
        let has_desktop = focus::has_desktop(self.env);
        let situation = Situation {
            agent: Some(self.agent.name()),
            role,
            has_desktop,
            desktop_failing: has_desktop && self.is_desktop_failing(),
            lacks_terminal: role != Role::ByHand && (!self.event.powers.writes_terminal || is_detached),
            is_muted: self.store.mute(self.now).covers(&session.project_dir, self.now),
            wait,
            has_reported_subagent: session.turn.has_reported_subagent,
            finished_subagents: &session.turn.finished_subagents,
            is_for_reply: session.turn.is_for_reply,
            buttons: buttons.as_ref(),
            whole: if wants_whole {
                describe_whole(self.event, &self.site(), &channels.masker)
            } else {
                None
            },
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
        let mut plan = alerts::route(&draft, audience, &situation, channels);
        if role == Role::Attended && focus::prefers_terminal(self.env) {
            alerts::prefer_terminal(&mut plan, &situation, channels);
        }
        Ok(Routed { buttons: if plan.can_be_answered() { buttons } else { None }, plan })
    }

    /// The session knows best, as it may have seen a dialog. But an event that is piped in is by hand,
    /// whichever session it names.
    pub(super) fn role(&self, session: Option<&Session>) -> Role {
        match session {
            Some(session) if self.event.runtime.role != Role::ByHand => session.role(),
            _ => self.event.runtime.role,
        }
    }

    fn buttons(&self, news: &News, wait: &Wait, session: &Session, role: Role) -> Option<Buttons> {
        let channels = self.channels();
        let mut ready = channels.slots.iter().filter_map(Slot::ready);
        if role != Role::Attended || !ready.any(|channel| channel.connection.listener().is_some()) {
            return None;
        }
        let key = self.event.session_key();
        if !wait.is_dialog() {
            // The buttons of the wait's first alert must stay good.
            let is_offered = wait.offering.is_none() && agents::takes_prompts(session, self.store);
            return if is_offered { Buttons::for_turn_end(&news.notice, key) } else { None };
        }
        let can_wait = match self.event.powers.waiting {
            Waiting::Impossible => false,
            Waiting::BesideDialog => true,
            Waiting::HidesDialog => {
                let desk = focus::desk(&context_of(self.env).variables);
                read_presence(self.store, session.runtime.pid, desk, self.now).has_left(self.now)
            }
        };
        if !can_wait || !news.opens_wait {
            return None;
        }
        Buttons::for_call(self.event.call.as_ref()?, &news.notice, key, &self.site(), &channels.masker)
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
