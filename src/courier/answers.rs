//! Takes one press or reply to the session that it is for, and notes what its writer must be told.

use hookhail_channels::text::{join, one_line};
use hookhail_channels::{About, Answer, Content, Sign};

use crate::alerts::overview_for;
use crate::model::time::{CLOCK_SLACK, MINUTE};
use crate::model::{
    AlertId, Entry, Facts, Inbox, Outcome, Post, Press, REPLY_COUNTS_FOR, Record, Refused, Sender, Session,
    SessionKey, Timestamp, Token, Verdict, Written, is_command,
};
use crate::store::Store;
use crate::{agents, platform, ui};

/// One stream's answers.
pub(super) struct Answers<'a> {
    pub store: &'a Store,
    /// The fingerprint of the stream's name.
    pub stream: &'a str,
    /// The chat and the person of the channel that listens, who may not have been sent anything yet.
    pub owner: (String, Option<String>),
}

/// What came of an answer.
struct Handled {
    verdict: Verdict,
    /// The channel and alert under which `log` shows it, and what it was in a few words.
    record: Option<(String, AlertId, String)>,
    session: SessionKey,
}

impl Handled {
    fn refused(refusal: Refused, post: Option<&Post>) -> Self {
        Self {
            verdict: Verdict::Refused(refusal),
            record: post.map(|post| (post.channel.clone(), post.alert_id.clone(), "a reply".into())),
            session: SessionKey::default(),
        }
    }
}

impl Answers<'_> {
    /// The session that an answer is for, as far as is known yet.
    pub fn session_of(&self, answer: &Answer, inbox: &Inbox, now: Timestamp) -> Option<SessionKey> {
        match &answer.content {
            Content::Press { token } => Token::parse(token).map(|token| token.session),
            _ => post_of(answer, inbox, now).map(|post| post.session.clone()),
        }
    }

    pub fn take(&self, answer: &Answer, now: Timestamp) {
        let inbox = self.store.inbox(self.stream);
        if inbox.has_heard(&answer.id) {
            return;
        }
        let post = post_of(answer, &inbox, now);
        let is_owners = self.owner == (answer.chat.clone(), answer.from.clone())
            || inbox.posts.iter().any(|post| post.chat == answer.chat && post.person == answer.from);
        let handled = match (&answer.content, post) {
            (Content::Press { token }, _) => {
                Token::parse(token).and_then(|token| self.press(&token, None, answer, now))
            }
            (Content::Text { text, .. }, _) if is_owners && is_command(text, "status") => {
                let overview = overview_for(self.store, self.stream, &answer.chat, now);
                Some(Handled {
                    verdict: Verdict::Collected(overview),
                    record: None,
                    session: SessionKey::default(),
                })
            }
            (Content::Reaction { sign, standing, .. }, Some(post)) => {
                self.react(*sign, standing, post, answer, now)
            }
            (_, Some(post)) if post.person != answer.from => {
                Some(Handled::refused(Refused::WrongPerson, Some(post)))
            }
            (Content::Unusable { what, .. }, Some(post)) => {
                Some(Handled::refused(Refused::Unusable(what), Some(post)))
            }
            (Content::Text { text, about }, Some(post)) => Some(self.write(text, about, post, answer, now)),
            (
                Content::Text { about: About::Nothing, .. } | Content::Unusable { about: About::Nothing, .. },
                None,
            ) if is_owners && answer.is_private && is_recent(answer, &inbox) => {
                Some(Handled::refused(Refused::NotAReply, None))
            }
            // People talk among themselves, and another computer may share the bot.
            (_, None) => None,
        };
        if let Some(handled) = handled {
            self.conclude(handled, answer, now);
        }
    }

    fn react(
        &self,
        sign: Sign,
        standing: &[Sign],
        post: &Post,
        answer: &Answer,
        now: Timestamp,
    ) -> Option<Handled> {
        let choice = post.choices.iter().find(|choice| choice.sign == sign)?;
        // In a multiple choice, the reactions that stand when the person submits are their answer.
        let is_multiple = post.choices.iter().any(|choice| choice.sign == Sign::Submit);
        if is_multiple && sign != Sign::Submit {
            return None;
        }
        self.press(&Token::parse(&choice.token)?, Some(standing), answer, now)
    }

    /// `None` for a session that is not ours, as another computer may share the stream.
    fn press(
        &self,
        token: &Token,
        standing: Option<&[Sign]>,
        answer: &Answer,
        now: Timestamp,
    ) -> Option<Handled> {
        let press = Press { token, from: &answer.from, standing };
        let mut record = None;
        let verdict = self.in_session(&token.session, now, |session, facts| {
            let Some((offering, recipient)) = session.find_button(&press, self.stream) else {
                return Verdict::Refused(Refused::UnknownButton);
            };
            let label = offering.buttons[token.choice].label.clone();
            record = Some((recipient.channel.clone(), offering.alert_id.clone(), label));
            if recipient.person != answer.from {
                return Verdict::Refused(Refused::WrongPerson);
            }
            if now.since(written_at(answer, now)) > REPLY_COUNTS_FOR {
                return Verdict::Refused(Refused::TooOld);
            }
            let sender = self.sender(answer, &recipient.channel, &offering.alert_id, &session.origin.place());
            session.take_once(&self.name_of(answer), |session| session.press(&press, sender, facts))
        })?;
        Some(Handled { verdict, record, session: token.session.clone() })
    }

    fn write(&self, text: &str, about: &About, post: &Post, answer: &Answer, now: Timestamp) -> Handled {
        let written = Written {
            text,
            at: written_at(answer, now),
            post,
            is_in_thread: matches!(about, About::Thread(_)),
        };
        let sender = self.sender(answer, &post.channel, &post.alert_id, &post.title);
        let verdict = self.in_session(&post.session, now, |session, facts| {
            session.take_once(&self.name_of(answer), |session| session.write(&written, sender, facts))
        });
        let verdict = match verdict {
            Some(Verdict::Settles(outcome)) => {
                Verdict::Settles(format!("{outcome}, with your words: {}", post.title))
            }
            Some(verdict) => verdict,
            None if post.wait.is_some() => Verdict::Refused(Refused::SessionEnded),
            None => Verdict::Refused(Refused::TakesNoReply),
        };
        // The text may hold a secret, so the history has only its length.
        let what = format!("a reply of {}", ui::counting(text.chars().count(), "character"));
        Handled {
            verdict,
            record: Some((post.channel.clone(), post.alert_id.clone(), what)),
            session: post.session.clone(),
        }
    }

    /// `None` if there is no such session. An answer counts only once it has been stored.
    fn in_session(
        &self,
        key: &SessionKey,
        now: Timestamp,
        take: impl FnOnce(&mut Session, Facts) -> Verdict,
    ) -> Option<Verdict> {
        if !self.store.session_path(key).exists() {
            return None;
        }
        let unreadable = Some(Verdict::Refused(Refused::SessionUnreadable));
        let Ok((lock, session)) = self.store.lock_session(key) else { return unreadable };
        let mut session = session?;
        // The terminal may have won a moment ago.
        agents::catch_up(&mut session, now);
        let takes_prompts = agents::takes_prompts(&session, self.store);
        let verdict = take(&mut session, Facts { is_alive: &platform::is_alive, takes_prompts, now });
        if self.store.save_session(lock, &mut session).is_err() {
            return unreadable;
        }
        if matches!(verdict, Verdict::PassedOn | Verdict::Repeated) {
            agents::pass_on(&session, self.store, now);
        }
        Some(verdict)
    }

    fn name_of(&self, answer: &Answer) -> String {
        format!("{} {}", self.stream, answer.id)
    }

    fn sender(&self, answer: &Answer, channel: &str, alert_id: &AlertId, title: &str) -> Sender {
        Sender {
            answer: answer.id.clone(),
            stream: self.stream.into(),
            reply_to: answer.reply_to.clone(),
            channel: channel.into(),
            alert_id: alert_id.clone(),
            title: title.into(),
        }
    }

    fn conclude(&self, handled: Handled, answer: &Answer, now: Timestamp) {
        let Handled { verdict, record, session } = handled;
        let is_stranger = matches!(verdict, Verdict::Refused(Refused::WrongPerson | Refused::UnknownButton));
        if !is_stranger && verdict != Verdict::Repeated {
            // A service's clock is coarse and may be off, so it counts only for an answer that has lain unread.
            let written_at = written_at(answer, now);
            let at = if now.since(written_at) > MINUTE { written_at } else { now };
            let _ = self.store.edit_away(|away| away.answered_at = away.answered_at.max(Some(at)));
        }
        let _ = self.store.edit_inbox(self.stream, |inbox| {
            inbox.hear(&answer.id);
            inbox.answered_at = if is_stranger { inbox.answered_at } else { now };
            let is_press = matches!(answer.content, Content::Press { .. });
            let is_text = matches!(answer.content, Content::Text { .. });
            match &verdict {
                Verdict::PassedOn | Verdict::Repeated if inbox.following.contains(&session) => {}
                Verdict::PassedOn | Verdict::Repeated => inbox.following.push(session),
                // The alert is edited or cleared. Only a press by a known person can be told more without a new message.
                Verdict::Settles(_) if !is_text && (!is_press || answer.from.is_none()) => {
                    inbox.owe(&answer.reply_to, true, String::new());
                }
                Verdict::Settles(text) | Verdict::Collected(text) => {
                    inbox.owe(&answer.reply_to, true, text.clone())
                }
                Verdict::Refused(refusal) => {
                    // Colleagues may go on talking under an alert, and need to hear this only once.
                    let stranger =
                        format!("{:?} {:?}", answer.from, record.as_ref().map(|(_, alert_id, _)| alert_id));
                    if !is_stranger || is_press || inbox.hear(&stranger) {
                        inbox.owe(&answer.reply_to, false, refusal_text(&refusal.to_string()));
                    }
                }
            }
        });
        let Some((channel, alert_id, what)) = record else { return };
        let by = answer.from.as_ref().map(|from| format!("by {}", one_line(from))).unwrap_or_default();
        let what = join([what.as_str(), &by], ", ");
        let entry = match verdict {
            Verdict::Repeated => return,
            Verdict::Refused(refusal) => Entry::new(&channel, Outcome::Ignored, format!("{what}: {refusal}")),
            _ => Entry::new(&channel, Outcome::Answered, what),
        };
        self.store.record(&Record::step(&alert_id, entry, now));
    }
}

pub(super) fn refusal_text(reason: &str) -> String {
    format!("Refused: {reason}. Nothing was changed.")
}

fn written_at(answer: &Answer, now: Timestamp) -> Timestamp {
    answer.written_at.map_or(now, Timestamp::from_millis)
}

/// What was written before the first alert is the chat's history, and is not for hookhail.
fn is_recent(answer: &Answer, inbox: &Inbox) -> bool {
    inbox.posts.first().is_some_and(|first| written_at(answer, first.sent_at) + CLOCK_SLACK >= first.sent_at)
}

fn post_of<'a>(answer: &Answer, inbox: &'a Inbox, now: Timestamp) -> Option<&'a Post> {
    match &answer.content {
        Content::Press { .. } => None,
        Content::Reaction { message, .. } => inbox.post_for(&About::Message(message.clone()), now),
        Content::Text { about, .. } | Content::Unusable { about, .. } => {
            inbox.post_for(about, written_at(answer, now))
        }
    }
}
