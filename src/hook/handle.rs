//! One event, from its session's state to the outbox. It starts no process and takes `now`.

use std::cell::LazyCell;

use hookhail_channels::Kind;
use hookhail_config::events::BLOCKED;
use hookhail_config::{Channels, Config, Environment, Occurrence, Places};

use super::messages;
use super::raise::{Raiser, origin};
use super::waiting::Asked;
use crate::alerts::{Notice, describe, new_id};
use crate::claude::{self, Decision, Event, Mode, Output, Signal, Status};
use crate::clock::Millis;
use crate::courier::{Context, Handover};
use crate::focus::Pane;
use crate::guard;
use crate::platform::Process;
use crate::session::{Details, Raise, Session};
use crate::state::{Record, State, session_key};

pub struct Handled {
    pub output: Output,
    pub state: State,
    pub handover: Handover,
    /// A request that went out with buttons, whose answer the hook should wait for.
    pub question: Option<Asked>,
    /// What went into the history, if the event could have alerted.
    pub record: Option<Record>,
    /// The terminal's alert, when run by hand.
    pub terminal_text: String,
}

/// What is known of the event before its session is looked at.
pub(super) struct Heard<'a> {
    pub event: &'a Event<'a>,
    pub env: &'a Environment,
    pub config: &'a Config,
    /// Reads `.env` files and approvals on first use.
    pub channels: &'a dyn Fn() -> &'a Channels<'a>,
    pub mode: Mode,
    pub signal: Signal,
    pub refusal: Option<String>,
    pub now: Millis,
}

impl Details for Heard<'_> {
    fn notice(&self) -> Notice {
        let masker = &(self.channels)().masker;
        let mut notice = describe(self.event, &self.signal, masker);
        if let Some(reason) = &self.refusal {
            let what = format!("{}: {}", Kind::Blocked.words(), notice.tool);
            notice = Notice {
                what,
                body: reason.clone(),
                tool: notice.tool,
                code: notice.code,
                ..Notice::of(Kind::Blocked)
            }
            .cleaned(masker, 500);
        }
        if self.config.hides_content() { notice.without_content() } else { notice }
    }

    fn call(&self) -> u64 {
        self.event.call()
    }

    fn prompt_id(&self) -> String {
        self.event.fields.text("prompt_id").chars().take(64).collect()
    }
}

pub fn handle(event: &Event, env: &Environment, now: Millis) -> Handled {
    let config = Config::load(Places::find(env));
    let state = State::at(&config.places.state_dir);
    let channels = LazyCell::new(|| config.channels(env, &state.approvals()));
    let mode = Mode::of(env, &event.session_id);
    let refusal = if event.name == "PreToolUse" { guard::refusal(&config, event, env) } else { None };
    let heard = Heard {
        event,
        env,
        config: &config,
        channels: &|| &channels,
        mode,
        signal: event.signal(mode),
        refusal,
        now,
    };
    let mut handled = Handled {
        output: Output {
            decision: heard.refusal.clone().map(|reason| Decision::Refuse { reason }),
            ..Output::default()
        },
        state: state.clone(),
        handover: Handover::Nothing,
        question: None,
        record: None,
        terminal_text: String::new(),
    };
    let occurrence = heard.occurrence();
    let key = session_key(&event.session_id);
    let may_alert = config.may_alert(&occurrence);
    let needs_session = may_alert
        || messages::has_config_news(&heard)
        || match heard.signal {
            Signal::Other => event.name == "SubagentStop",
            Signal::ToolResult { .. } | Signal::BatchEnd { .. } => {
                state.session(&key).is_some_and(|session| session.is_concerned(&heard.signal))
            }
            _ => true,
        };
    let mut hears_prompts = true;
    if needs_session {
        // With no state, the event is its session's first: the alert is still tried.
        let mut journal = state.lock_session(&key);
        let mut unstored = Session::default();
        let session = journal.as_mut().map_or(&mut unstored, |journal| &mut journal.value);
        heard.take_into(session, occurrence, may_alert, &mut handled);
        hears_prompts = session.hears_prompts;
        let stored = journal.and_then(|journal| state.save_session(journal));
        if let Err(error) = stored {
            messages::add_state_fault(&heard, &mut handled, &error);
        }
    }
    messages::add_failures(&heard, &key, hears_prompts, &mut handled);
    handled
}

impl Heard<'_> {
    fn occurrence(&self) -> Occurrence {
        let mut occurrence = self.event.occurrence(&self.signal);
        if self.refusal.is_some() {
            occurrence.names.push((BLOCKED, self.event.subject.clone()));
            occurrence.by_default = true;
        }
        occurrence
    }

    fn take_into(
        &self,
        session: &mut Session,
        mut occurrence: Occurrence,
        may_alert: bool,
        handled: &mut Handled,
    ) {
        let is_new = session.created_at == 0;
        self.introduce(session);
        if session.is_duplicate(self.event.digest(), self.now) {
            if may_alert {
                self.pass_over(session, "the same event came within the last second", handled);
            }
            return;
        }
        let status = session.read_status();
        let raise = session.apply(&self.signal, self, status.as_ref(), self.now);
        let is_death = matches!((&self.signal, &raise), (Signal::End { .. }, Raise::Opened(_)));
        if is_death {
            occurrence.names.push(("StopFailure", "ended_unexpectedly".into()));
            occurrence.by_default = true;
        }
        if may_alert || is_death || is_new {
            self.locate(session, status.as_ref());
        }
        if raise == Raise::AlreadyAnswered {
            self.pass_over(session, "its dialog was answered a moment before", handled);
        } else if may_alert || is_death {
            Raiser::new(self, session, &raise).raise(&occurrence, handled);
        } else if self.event.name == "SubagentStop" {
            self.pass_over(session, "it is one of Claude Code's own helpers", handled);
        }
        messages::add_config_news(self, session, handled);
        // Sweeping is a courier's work, and a user of the terminal alone would never have one.
        if is_new
            && may_alert
            && matches!(handled.handover, Handover::Nothing)
            && handled.state.is_sweep_due(self.now)
        {
            handled.handover = Handover::Stored(Context::of(self.env));
        }
    }

    /// Notes which process and pane the session runs in. Both change when it is resumed.
    fn introduce(&self, session: &mut Session) {
        let pid = claude::process_id(self.env).filter(|_| self.mode != Mode::ByHand);
        if session.created_at == 0 {
            (session.created_at, session.updated_at) = (self.now, self.now);
        } else if self.mode == Mode::ByHand
            || (session.mode == self.mode && session.process.map(|process| process.pid) == pid)
        {
            return;
        }
        session.origin.session_id = self.event.session_id.chars().take(200).collect();
        session.project_dir = self.config.places.project.identity().into();
        session.mode = self.mode;
        session.process = pid.and_then(Process::find);
        session.status_file = pid.map(|pid| claude::status_file(self.env, pid));
        session.pane = Pane::capture(self.env);
        session.ended = None;
    }

    fn locate(&self, session: &mut Session, status: Option<&Status>) {
        let id = &session.origin.session_id;
        let name = status.map(|status| status.name.clone()).filter(|name| !name.is_empty());
        let name = name.or_else(|| Some(session.origin.session.clone()).filter(|name| !name.is_empty()));
        let name = name.or_else(|| session.pane.label()).unwrap_or_else(|| id.chars().take(8).collect());
        let dir = self.event.fields.text("cwd");
        session.origin = origin((self.channels)(), Some(dir.as_ref()).filter(|_| !dir.is_empty()), &name, id);
    }

    fn pass_over(&self, session: &Session, note: &str, handled: &mut Handled) {
        let record = Record {
            id: new_id(self.now),
            at: self.now,
            event: self.event.name.into(),
            title: session.origin.place(),
            session: session.origin.session.clone(),
            session_id: session.origin.session_id.clone(),
            note: note.into(),
            channels: Vec::new(),
        };
        handled.state.record(&record);
        handled.record = Some(record);
    }
}
