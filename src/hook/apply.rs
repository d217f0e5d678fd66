//! Step 2: the guards judge the event, and its session takes it in.

use std::io;
use std::time::Duration;

use hookhail_channels::{Kind, Origin};
use hookhail_config::Occurrence;

use super::Hook;
use crate::alerts::{describe, describe_blocked, describe_plainly, describe_task, origin_of};
use crate::model::{Effect, EventKind, Notice, Reason, Role, Session, Status, Timestamp, WaitId, keep_last};
use crate::policy::{Site, guard};
use crate::store::SessionLock;
use crate::{agents, clock, focus, platform};

/// How long an unattended run's last event waits for word of a failure.
const FAILURE_ARRIVES_WITHIN: Duration = Duration::from_millis(100);
/// How long after a background session's request a view of all sessions may report it too.
const REPORTED_WITHIN: Duration = Duration::from_secs(10);
const SHORTEST_TASK: usize = 16;
const MAX_FINISHED_SUBAGENTS: usize = 99;

pub(super) struct Applied {
    /// Why a guard refuses the call.
    pub refusal: Option<String>,
    /// `None` if the event changes no session.
    pub session: Option<OpenSession>,
    pub news: Result<News, Reason>,
}

pub(super) struct OpenSession {
    pub value: Session,
    /// Held until the job is in the outbox. With no state, the alert is still tried.
    pub lock: io::Result<SessionLock>,
    pub is_new: bool,
    pub status: Option<Status>,
}

/// Something that a channel may be told.
pub(super) struct News {
    pub notice: Notice,
    pub raised_at: Timestamp,
    pub wait: Option<WaitId>,
    pub opens_wait: bool,
}

impl Hook<'_> {
    pub(super) fn apply(&self) -> Applied {
        let event = self.event;
        let key = event.session_key();
        let refusal =
            guard::refusal(self.config, event, &agents::default_agent().config_dir(self.env), self.env);
        let by_default = event.alerts_by_default() || refusal.is_some();
        let may_alert =
            self.config.may_alert(&Occurrence { names: event.route_names.clone(), word: None, by_default });
        // A message is shown once in a session, so there must be a session to remember it.
        if !may_alert && !self.checks_config() && !Session::is_changed_by(event, || self.store.session(&key))
        {
            return Applied { refusal, session: None, news: Err(Reason::NotAnAlert) };
        }
        // These two look at sessions, and so come before this one is locked.
        self.wait_for_last_failure();
        let is_echo = self.echoes_another_session();

        let mut session = self.open_session();
        let notice = if may_alert { self.describe(refusal.as_deref()) } else { Notice::default() };
        let effect = if is_echo {
            Effect::Dropped(Reason::SessionAlertsItself)
        } else {
            session.value.apply(event, notice.clone(), session.status.as_ref(), self.now)
        };
        let news = self.news(effect, notice, may_alert, &session.value);
        if news.is_ok() || session.is_new {
            self.name_session(&mut session);
        }
        self.note_work(&mut session.value, news.as_ref().ok());
        Applied { refusal, session: Some(session), news }
    }

    fn describe(&self, refusal: Option<&str>) -> Notice {
        let masker = &self.channels().masker;
        self.within_content(match (&self.event.call, refusal) {
            (Some(call), Some(reason)) => describe_blocked(call, reason, masker),
            _ => describe(self.event, &self.site(), masker),
        })
    }

    pub(super) fn site(&self) -> Site<'_> {
        Site::new(&self.config.places, self.env, self.event.working_dir.as_deref())
    }

    /// With `content = "none"`, no text is stored either.
    fn within_content(&self, notice: Notice) -> Notice {
        if self.config.hides_content() { notice.without_content() } else { notice }
    }

    fn news(
        &self,
        effect: Effect,
        notice: Notice,
        may_alert: bool,
        session: &Session,
    ) -> Result<News, Reason> {
        let standalone = |notice| Ok(News { notice, raised_at: self.now, wait: None, opens_wait: false });
        match effect {
            Effect::Opened(id) | Effect::Joined(id) => {
                let wait = session.wait(id).expect("the session has just given this id");
                let mut notice = wait.notice.clone();
                if notice.kind == Kind::Done && matches!(self.event.kind, EventKind::Idle { .. }) {
                    notice.kind = Kind::Waiting;
                    if !notice.asks {
                        notice.what = Kind::Waiting.words().into();
                    }
                }
                Ok(News {
                    notice,
                    raised_at: wait.opened_at,
                    wait: Some(id),
                    opens_wait: effect == Effect::Opened(id),
                })
            }
            Effect::Standalone if may_alert => standalone(notice),
            Effect::Refused if self.is_routed_by_own_name() => {
                standalone(self.within_content(describe_plainly(self.event, &self.channels().masker)))
            }
            Effect::Dropped(Reason::Duplicate) if !may_alert => Err(Reason::NotAnAlert),
            Effect::Dropped(reason) => Err(reason),
            Effect::Standalone | Effect::Refused => Err(Reason::NotAnAlert),
        }
    }

    fn is_routed_by_own_name(&self) -> bool {
        let names = self.event.route_names.iter().take(1).cloned().collect();
        self.config.may_alert(&Occurrence { names, word: None, by_default: false })
    }

    /// An unattended run does not wait for the hook that tells of its failure, and that hook says more than
    /// "ended unexpectedly".
    fn wait_for_last_failure(&self) {
        if self.event.runtime.role == Role::Unattended
            && matches!(self.event.kind, EventKind::SessionEnded { .. })
        {
            let key = self.event.session_key();
            let has_stopped = || self.store.session(&key).is_none_or(|session| !session.turn.is_running);
            clock::wait_until(FAILURE_ARRIVES_WITHIN, has_stopped);
        }
    }

    /// Whether a view of all sessions reports what a background session has told us itself.
    fn echoes_another_session(&self) -> bool {
        let (report, asks) = match &self.event.kind {
            EventKind::OtherSessionAsks { session_name, .. } => (format!("{session_name} "), true),
            EventKind::OtherSessionEnded { message } => (message.clone(), false),
            _ => return false,
        };
        let is_reported = |other: Session| {
            let mut dialogs = other.open_waits().filter(|wait| wait.is_dialog());
            let has_just_asked = dialogs.any(|wait| !wait.opened_at.is_older_than(REPORTED_WITHIN, self.now));
            let is_named = report.starts_with(&format!("{} ", other.origin.session));
            other.runtime.attach_command.is_some()
                && other.is_live(self.now)
                && (is_named || (asks && has_just_asked))
        };
        self.store.sessions().any(is_reported)
    }

    fn open_session(&self) -> OpenSession {
        let (lock, stored) = match self.store.lock_session(&self.event.session_key()) {
            Ok((lock, stored)) => (Ok(lock), stored),
            Err(error) => (Err(error), self.store.session(&self.event.session_key())),
        };
        let is_new = stored.is_none();
        let mut session = stored.unwrap_or_else(|| Session::new(self.now));
        if is_new || session.has_moved_to(&self.event.runtime) || self.may_have_new_client(&session) {
            let project = &self.config.places.project;
            session.origin.session_id = self.event.session_id.chars().take(200).collect();
            session.project_dir = project.identity().into();
            session.runtime = self.event.runtime.clone();
            session.process = session.runtime.pid.and_then(platform::find_process);
            session.terminal.clear();
            // A background session inherits the variables of whichever terminal started its daemon.
            if session.runtime.attach_command.is_none() {
                session.terminal = focus::Pane::capture(self.env, &project.root).into();
            } else if let Some(client) = self.agent.find_client(self.event) {
                session.runtime.attach_command = None;
                session.process = platform::find_process(client.pid);
                session.terminal = focus::Pane::capture(&client.env, &project.root).into();
            }
            session.ended = None;
        }
        session.note_team(self.event);
        let status = self.agent.status(&session);
        OpenSession { value: session, lock, is_new, status }
    }

    /// A session that runs in a server can be opened in another terminal, with no change of its process.
    fn may_have_new_client(&self, session: &Session) -> bool {
        if self.event.runtime.attach_command.is_none() {
            return false;
        }
        match self.event.kind {
            EventKind::SessionStarted => true,
            EventKind::Prompt(_) => session.process.is_some_and(|process| !platform::is_alive(&process)),
            _ => false,
        }
    }

    /// Notes what tells the session from its neighbours now: its branch and name can change.
    fn name_session(&self, session: &mut OpenSession) {
        let id = session.value.origin.session_id.clone();
        let mut name = session.status.as_ref().map(|status| status.name.clone()).unwrap_or_default();
        if name.is_empty() {
            name = session.value.origin.session.clone();
        }
        if name.is_empty() {
            name = focus::Pane::of(&session.value).label().unwrap_or_else(|| id.chars().take(8).collect());
        }
        let earlier = &session.value.origin;
        session.value.origin = Origin {
            agent: agents::title_in_alerts(self.agent).into(),
            is_named: session.status.as_ref().map_or(earlier.is_named, |status| status.is_named),
            task: earlier.task.clone(),
            user: ["USER", "USERNAME", "LOGNAME"]
                .iter()
                .find_map(|name| self.env.var(name))
                .unwrap_or_default(),
            ..origin_of(self.channels(), self.event.working_dir.as_deref(), &name, &id)
        };
    }

    /// Notes what the session works on, for its later alerts.
    fn note_work(&self, session: &mut Session, news: Option<&News>) {
        match &self.event.kind {
            _ if self.config.hides_content() => session.origin.task.clear(),
            // "Yes" or "go on" says nothing of the work, so the earlier words stay.
            EventKind::Prompt(prompt)
                if session.turn.is_newly_prompted
                    && (prompt.text.trim().len() >= SHORTEST_TASK || session.origin.task.is_empty()) =>
            {
                session.origin.task = describe_task(&prompt.text, &self.channels().masker);
            }
            EventKind::SubagentEnded { .. } => {
                let name =
                    news.and_then(|news| news.notice.what.split_once(": ")).map(|(_, name)| name.to_owned());
                session.turn.finished_subagents.extend(name);
                keep_last(&mut session.turn.finished_subagents, MAX_FINISHED_SUBAGENTS);
            }
            _ => {}
        }
    }
}
