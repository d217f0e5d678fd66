//! One machine with a desktop and a phone. Requests are recorded and answered in no time.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use hookhail::alerts::context_of;
use hookhail::courier::{Action, Dispatcher, RequestResult};
use hookhail::model::{Reply, Timestamp};
use hookhail::store::Store;
use hookhail_channels::{Alert, Failure, Receipt};
use hookhail_config::Environment;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

/// The tests count in plain milliseconds.
pub type Millis = u64;
pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// 2026-03-28 12:00 UTC, the day before Europe's clocks go forward.
pub const START: Millis = 1_774_699_200_000;
const BERLIN: &str = "CET-1CEST,M3.5.0,M10.5.0/3";

#[derive(Clone, Debug)]
pub struct Sent {
    pub channel: String,
    /// Since `START`.
    pub at: Millis,
    pub alert: Alert,
    pub withdrawn_at: Option<Millis>,
    /// Its courier lived to hear of the success.
    pub was_recorded: bool,
}

pub struct Simulation {
    home: tempfile::TempDir,
    dispatcher: Dispatcher,
    pub state: Store,
    pub now: Millis,
    pub attended: bool,
    pub sent: Vec<Sent>,
    /// How the phone's server fails, while it does.
    pub fault: Option<Failure>,
    pub attempts: usize,
    /// The next alert arrives, but its courier is killed before it hears so.
    pub dies_in_flight: bool,
    restarts: usize,
}

fn new_dispatcher(state: &Store) -> Dispatcher {
    let context = context_of(&Environment::fixed("/", &[("DISPLAY", ":0")]));
    Dispatcher::new(state.clone(), context.id, || TimeZone::posix(BERLIN).unwrap())
}

impl Simulation {
    pub fn new(config: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join(".config/hookhail");
        std::fs::create_dir_all(&folder).unwrap();
        let phone =
            "[channels.phone]\ntype = 'ntfy'\nserver = 'http://127.0.0.1:9'\ntopic = 'simulated-topic'";
        std::fs::write(folder.join("config.toml"), format!("{config}\n{phone}")).unwrap();
        let state = Store::open(home.path().join(".local/state/hookhail"));
        Self {
            dispatcher: new_dispatcher(&state),
            home,
            state,
            now: START,
            attended: true,
            sent: Vec::new(),
            fault: None,
            attempts: 0,
            dies_in_flight: false,
            restarts: 0,
        }
    }

    /// Each session has a folder of its own, as all of them share this process's id.
    fn claude_dir(&self, session: &str) -> PathBuf {
        self.home.path().join(session)
    }

    pub fn event(&mut self, session: &str, payload: &Value) -> Reply {
        let (home, claude_dir) = (self.home.path().to_str().unwrap(), self.claude_dir(session));
        let env = Environment::fixed(
            home,
            &[
                ("HOME", home),
                ("USERPROFILE", home),
                ("DISPLAY", ":0"),
                ("CLAUDE_PROJECT_DIR", "shop"),
                ("CLAUDE_CONFIG_DIR", claude_dir.to_str().unwrap()),
                ("CLAUDE_PID", &std::process::id().to_string()),
                ("CLAUDE_CODE_ENTRYPOINT", if self.attended { "cli" } else { "sdk-cli" }),
            ],
        );
        let mut payload = payload.clone();
        payload["session_id"] = session.into();
        self.hook(&payload, &env)
    }

    /// Gives what the hook would say.
    pub fn hook(&mut self, payload: &Value, env: &Environment) -> Reply {
        let payload = payload.to_string();
        let response =
            hookhail::hook::handle(hookhail::agents::default_agent(), &payload, env, self.time()).unwrap();
        self.dispatcher.collect(self.time());
        self.step();
        response.map(|response| response.reply).unwrap_or_default()
    }

    /// Kills the courier, and starts another.
    pub fn restart(&mut self) {
        self.dispatcher = new_dispatcher(&self.state);
        self.restarts += 1;
        self.rescan();
    }

    pub fn rescan(&mut self) {
        self.dispatcher.collect(self.time());
    }

    pub fn time(&self) -> Timestamp {
        Timestamp::from_millis(self.now)
    }

    #[cfg(unix)]
    pub fn home(&self) -> PathBuf {
        self.home.path().into()
    }

    pub fn status(&self, session: &str, status: &str) {
        let folder = self.claude_dir(session).join("sessions");
        std::fs::create_dir_all(&folder).unwrap();
        let file = std::fs::File::create(folder.join(format!("{}.json", std::process::id()))).unwrap();
        serde_json::to_writer(
            &file,
            &json!({ "sessionId": session, "status": status, "statusUpdatedAt": self.now }),
        )
        .unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_millis(self.now)).unwrap();
    }

    /// Runs the courier, at the pace that it asks for, until this time since `START`.
    pub fn run_to(&mut self, time: Millis) {
        let tick = |dispatcher: &Dispatcher| dispatcher.next_step_in().as_millis() as Millis;
        while !self.dispatcher.is_idle() && self.now + tick(&self.dispatcher) <= START + time {
            self.now += tick(&self.dispatcher);
            self.step();
        }
        self.now = START + time;
    }

    /// Goes there in strides, for spans of hours. One stride is a sleep or a jump of the clock.
    pub fn stride_to(&mut self, time: Millis, stride: Millis) {
        while self.now != START + time {
            self.now = self.now.saturating_add(stride).min(START + time);
            self.step();
        }
    }

    pub fn step(&mut self) {
        let requests = self.dispatcher.step(self.time());
        for request in &requests {
            let at = self.now.saturating_sub(START);
            let fault = self.fault.clone().filter(|_| request.channel == "phone");
            self.attempts += usize::from(request.channel == "phone");
            match (&fault, &request.action) {
                (Some(_), _) => {}
                (None, Action::Send) => {
                    self.sent.push(Sent {
                        channel: request.channel.clone(),
                        at,
                        alert: request.alert.clone(),
                        withdrawn_at: None,
                        was_recorded: true,
                    });
                }
                (None, Action::Withdraw { receipt, .. }) => {
                    let sent = &mut self.sent[receipt.message.parse::<usize>().unwrap()];
                    let is_again = sent.withdrawn_at.replace(at).is_some();
                    assert!(!is_again || self.restarts > 0, "withdrawn twice");
                }
            }
            if self.dies_in_flight && fault.is_none() && matches!(request.action, Action::Send) {
                self.dies_in_flight = false;
                self.sent.last_mut().unwrap().was_recorded = false;
                return self.restart();
            }
            let receipt = Receipt::of(self.sent.len().saturating_sub(1).to_string());
            self.dispatcher.finish(
                request,
                &fault.map_or(RequestResult::Succeeded(receipt), RequestResult::Failed),
                self.time(),
            );
            self.dispatcher.clicks_ended(request);
        }
        if !requests.is_empty() {
            self.step();
        }
    }

    pub fn on(&self, channel: &str) -> Vec<&Sent> {
        self.sent.iter().filter(|sent| sent.channel == channel).collect()
    }

    /// The kinds of a channel's alerts, in order. `~` marks an urgent one that was withdrawn. Whether a
    /// Done was cleared says only whether a prompt came after it.
    pub fn summary(&self, channel: &str) -> String {
        let word = |sent: &&Sent| {
            format!(
                "{:?}{}",
                sent.alert.kind,
                if sent.withdrawn_at.is_some() && sent.alert.urgency >= hookhail_channels::Urgency::High {
                    "~"
                } else {
                    ""
                }
            )
        };
        self.on(channel).iter().map(word).collect::<Vec<_>>().join(" ").to_lowercase()
    }

    pub fn is_idle(&self) -> bool {
        self.dispatcher.is_idle() && self.state.job_names().next().is_none()
    }
}

pub fn prompt() -> Value {
    json!({ "hook_event_name": "UserPromptSubmit", "prompt": "go" })
}

pub fn request(command: &str) -> Value {
    json!({ "hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": { "command": command } })
}

pub fn result(command: &str) -> Value {
    json!({ "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": { "command": command } })
}

pub fn notification(kind: &str, message: &str) -> Value {
    json!({ "hook_event_name": "Notification", "notification_type": kind, "message": message })
}

pub fn stop(reply: &str) -> Value {
    json!({ "hook_event_name": "Stop", "last_assistant_message": reply, "background_tasks": [] })
}

pub fn by_subagent(mut payload: Value) -> Value {
    (payload["agent_id"], payload["agent_type"]) = ("helper".into(), "Explore".into());
    payload
}
