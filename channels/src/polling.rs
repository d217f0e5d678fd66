//! What the polled chats remember from one round to the next. It travels in the cursor, as JSON.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::reactions::EMOJIS;
use crate::{Content, Failure, Interest, Severity, Sign};

/// How long the person's last message is watched, so that an edit of it can be told that it does not count.
pub(crate) const WATCH_FOR_EDITS_MS: u64 = 10 * 60 * 1000;

/// Milliseconds since the epoch.
pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// A cursor or an `Answer::reply_to` as text.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it holds only text and numbers")
}

/// A wait that the service asked for in the middle of a round. That round still gives what it has heard,
/// and the next one reports the wait.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pause {
    from: u64,
    until: u64,
}

impl Pause {
    pub fn after(failure: &Failure, now: u64) -> Self {
        match failure.severity {
            Severity::RateLimited(Some(delay)) => {
                Self { from: now, until: now.saturating_add(delay.as_millis() as u64) }
            }
            _ => Self::default(),
        }
    }

    pub fn ensure_over(&self, now: u64) -> Result<(), Failure> {
        if (self.from..self.until).contains(&now) {
            return Err(Failure::rate_limited(Some(Duration::from_millis(self.until - now))));
        }
        Ok(())
    }
}

/// A poll shows which reactions stand under a message. This turns that into the ones that are new.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct KnownReactions(BTreeMap<String, Vec<Known>>);

#[derive(Serialize, Deserialize)]
struct Known {
    sign: Sign,
    person: String,
    /// How often it was taken away. Adding it again is a new answer.
    removals: u32,
    stands: bool,
}

pub(crate) struct NewReaction {
    pub id: String,
    pub person: String,
    pub content: Content,
}

impl KnownReactions {
    /// `standing` has each sign that is under `message` now, with who put it there.
    pub fn update(&mut self, message: &str, standing: &[(Sign, String)]) -> Vec<NewReaction> {
        let known = self.0.entry(message.into()).or_default();
        for old in known.iter_mut() {
            if old.stands && !standing.contains(&(old.sign, old.person.clone())) {
                old.stands = false;
                old.removals += 1;
            }
        }
        let mut new = Vec::new();
        for emoji in &EMOJIS {
            for (sign, person) in standing.iter().filter(|(sign, _)| *sign == emoji.sign) {
                let removals = match known.iter_mut().find(|old| old.sign == *sign && old.person == *person) {
                    Some(old) if old.stands => continue,
                    Some(old) => {
                        old.stands = true;
                        old.removals
                    }
                    None => {
                        known.push(Known { sign: *sign, person: person.clone(), removals: 0, stands: true });
                        0
                    }
                };
                let chosen = if *sign == Sign::Submit { signs_of(person, standing) } else { Vec::new() };
                new.push(NewReaction {
                    id: format!("{message}/{}/{person}/{removals}", emoji.slack_name),
                    person: person.clone(),
                    content: Content::Reaction { message: message.into(), sign: *sign, standing: chosen },
                });
            }
        }
        new
    }

    pub fn forget_all_but(&mut self, interest: &Interest) {
        self.0.retain(|message, _| interest.messages.iter().any(|posted| posted.receipt.message == *message));
    }
}

pub(crate) fn signs_of(person: &str, standing: &[(Sign, String)]) -> Vec<Sign> {
    let signs = EMOJIS.iter().map(|emoji| emoji.sign);
    signs.filter(|sign| standing.contains(&(*sign, person.into()))).collect()
}
