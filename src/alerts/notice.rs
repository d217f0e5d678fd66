//! What happened, in words, before it is addressed to anyone.

use hookhail_channels::template::Field;
use hookhail_channels::text::{Limit, cut, join, one_line, printable};
use hookhail_channels::{Alert, Kind, Origin, Urgency};
use hookhail_config::{AlertWord, Masker, Occurrence, Route};
use serde::{Deserialize, Serialize};

use crate::clock::{self, Millis};

/// All of it is masked, printable and cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notice {
    pub kind: Kind,
    pub urgency: Urgency,
    /// The first half of the title.
    pub what: String,
    pub tool: String,
    pub code: String,
    pub body: String,
    pub notes: Vec<String>,
    pub turn_millis: Option<Millis>,
}

/// Unique, and in order of time.
pub fn new_id(now: Millis) -> String {
    format!("{now:011x}-{:06x}", fastrand::u32(..1 << 24))
}

pub fn title(what: &str, origin: &Origin) -> String {
    join([what, &origin.place()], " · ")
}

impl Notice {
    pub fn of(kind: Kind) -> Self {
        let urgency = match kind {
            Kind::Failed => Urgency::High,
            Kind::Subagent | Kind::Blocked => Urgency::Low,
            kind if kind.is_dialog() => Urgency::High,
            _ => Urgency::Normal,
        };
        Self { kind, urgency, what: kind.words().into(), ..Self::default() }
    }

    pub fn ended_unexpectedly() -> Self {
        Self { what: "Failed: ended unexpectedly".into(), ..Self::of(Kind::Failed) }
    }

    /// Masks first, since a cut could leave a part of a secret that no longer looks like one.
    pub fn cleaned(self, masker: &Masker, body_chars: usize) -> Self {
        let clean = |text: &str, most| cut(printable(&masker.mask(text)).trim(), Limit::Chars(most));
        Self {
            what: one_line(&clean(&self.what, 100)),
            tool: one_line(&clean(&self.tool, 100)),
            code: clean(&self.code, 1000),
            body: clean(&self.body, body_chars),
            ..self
        }
    }

    /// For `content = "none"`.
    pub fn without_content(self) -> Self {
        let what = if self.urgency == Urgency::Critical || self.kind == Kind::Event {
            self.what
        } else {
            self.kind.words().into()
        };
        Self {
            what,
            kind: self.kind,
            urgency: self.urgency,
            turn_millis: self.turn_millis,
            ..Self::default()
        }
    }

    /// `occurrence` with the names that only the notice knows. A dialog's Notification is then routed as
    /// the dialog was, and the idle prompt after a failure as the failure was.
    pub fn named(&self, mut occurrence: Occurrence) -> Occurrence {
        let is_idle = occurrence.names.iter().any(|(_, subject)| subject == "idle_prompt");
        occurrence.word = match self.kind {
            Kind::Permission if self.urgency == Urgency::Critical => Some(AlertWord::Danger),
            Kind::Permission => Some(AlertWord::Permission),
            Kind::Question => Some(AlertWord::Question),
            Kind::Plan => Some(AlertWord::Plan),
            Kind::Input => Some(AlertWord::Input),
            Kind::Failed => Some(AlertWord::Failed),
            Kind::Done => Some(AlertWord::Done),
            Kind::Waiting if is_idle => Some(AlertWord::Waiting),
            Kind::Subagent => Some(AlertWord::Subagent),
            _ => None,
        };
        match self.kind {
            Kind::Permission | Kind::Question | Kind::Plan => {
                occurrence.names.push(("PermissionRequest", self.tool.clone()))
            }
            Kind::Failed if is_idle => occurrence.names.push(("StopFailure", String::new())),
            _ => {}
        }
        occurrence
    }

    /// `Bash: touch built.txt`
    pub fn call_summary(&self) -> String {
        cut(&one_line(&join([self.tool.as_str(), &self.code], ": ")), Limit::Chars(120))
    }

    pub fn add_refusals<'a>(&mut self, calls: impl Iterator<Item = &'a str>) {
        let calls: Vec<_> = calls.collect();
        if !calls.is_empty() {
            self.what = format!(
                "{}, {} refused",
                self.what,
                if calls.len() == 1 { "1 call".into() } else { format!("{} calls", calls.len()) }
            );
            let lines: Vec<_> =
                calls.iter().filter(|call| !call.is_empty()).map(|call| format!("Refused: {call}")).collect();
            self.body = join([lines.join("\n").as_str(), &self.body], "\n");
        }
    }

    /// The alert with no route's changes. `id`, `event` and `raised_at` are the caller's to set.
    pub fn alert(&self, origin: &Origin, shows_content: bool) -> Alert {
        let took = self
            .turn_millis
            .filter(|_| shows_content)
            .map(|turn| format!("{}{}", Alert::DURATION_NOTE, clock::length(turn)));
        let origin = if shows_content {
            origin.clone()
        } else {
            Origin { branch: String::new(), session: String::new(), ..origin.clone() }
        };
        Alert {
            kind: self.kind,
            urgency: self.urgency,
            title: title(&self.what, &origin),
            code: self.code.clone(),
            body: self.body.clone(),
            notes: took.into_iter().chain(self.notes.iter().cloned()).collect(),
            origin,
            ..Alert::default()
        }
    }

    /// `alert` with the route's urgency and wording. No route can tone a danger mark down.
    pub fn reworded(&self, alert: &Alert, route: &Route) -> Alert {
        let field = |field: Field| match field {
            Field::What => self.what.clone(),
            Field::Tool => self.tool.clone(),
            Field::Duration => self.turn_millis.map(clock::length).unwrap_or_default(),
            other => other.value(alert),
        };
        let mut reworded = alert.clone();
        if let Some(title) =
            route.title.as_ref().map(|title| one_line(&title.fill(field))).filter(|title| !title.is_empty())
        {
            let lacks_mark = self.urgency == Urgency::Critical && !title.starts_with(&self.what);
            reworded.title = cut(
                &join([if lacks_mark { self.what.as_str() } else { "" }, &title], " · "),
                Limit::Chars(250),
            );
        }
        if let Some(body) = &route.body {
            (reworded.code, reworded.body) =
                (String::new(), cut(&printable(&body.fill(field)), Limit::Chars(2500)));
        }
        if self.urgency != Urgency::Critical {
            reworded.urgency = route.urgency.unwrap_or(alert.urgency);
        }
        reworded
    }
}
