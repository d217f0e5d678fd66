//! Polls a Slack conversation for replies and reactions, and tells the person what came of them.

use async_trait::async_trait;
use serde_json::json;

use super::message::{Message, Stamp};
use super::progress::{Progress, Thread, stamp_of};
use super::{SlackBot, ensure_ok, fits, is_direct_message};
use crate::polling::{Pause, now, to_json};
use crate::reactions::EMOJIS;
use crate::text::{Limit, escape_markup, fit, printable};
use crate::{Abilities, Alert, Answer, Content, Failure, Http, Interest, Listen, Offer, Poll, Replies};

const PAGE_SIZE: &str = "500";
const MOST_PAGES: usize = 10;

fn sender(member: &str) -> String {
    format!("Slack member {member}")
}

/// All the pages of one listing.
#[derive(Default)]
struct Listing {
    /// The oldest first.
    messages: Vec<Message>,
    pages: usize,
    first_page_size: usize,
}

/// One call of `listen`.
struct Round<'a> {
    bot: &'a SlackBot,
    interest: &'a Interest,
    http: &'a Http,
    progress: Progress,
    answers: Vec<Answer>,
}

impl Round<'_> {
    async fn list(&self, method: &str, arguments: &[(&str, &str)]) -> Result<Listing, Failure> {
        let mut listing = Listing::default();
        let mut next_page = String::new();
        while listing.pages < MOST_PAGES {
            let mut query = vec![("channel", self.progress.conversation.as_str()), ("limit", PAGE_SIZE)];
            query.extend([("inclusive", "true")].iter().chain(arguments));
            if !next_page.is_empty() {
                query.push(("cursor", &next_page));
            }
            let mut page = self.bot.read(method, &query, self.http).await?;
            listing.messages.extend(Message::all_in(&mut page));
            listing.pages += 1;
            if listing.pages == 1 {
                listing.first_page_size = listing.messages.len();
            }
            next_page = page["response_metadata"]["next_cursor"].as_str().unwrap_or_default().into();
            if next_page.is_empty() {
                break;
            }
        }
        listing.messages.sort_by_key(|message| message.stamp);
        listing.messages.dedup_by_key(|message| message.stamp);
        Ok(listing)
    }

    async fn read_channel(&mut self) -> Result<Vec<Message>, Failure> {
        let oldest = self.progress.window_start(self.interest).to_string();
        let Listing { messages, pages, first_page_size } =
            self.list("conversations.history", &[("oldest", &oldest)]).await?;
        // The channel is too busy for one page to reach that far, so later rounds list only its newer part.
        if pages > 1
            && let Some(message) = messages.iter().nth_back(first_page_size * 3 / 4)
        {
            self.progress.floor = message.stamp;
        }
        let read_to = self.progress.read_to;
        for message in &messages {
            // A reply that was also sent to the channel is heard in its thread.
            if message.thread.is_none() {
                self.hear_message(message, read_to);
            }
            self.hear_reactions(message);
            self.progress.read_to = self.progress.read_to.max(message.changed_at());
        }
        Ok(messages)
    }

    async fn read_thread(&mut self, root: Stamp) -> Result<(), Failure> {
        let read_to = self.progress.thread(root, self.interest).read_to;
        // What was read before is listed again, as it may have been edited or reacted to.
        let alerts = self.interest.messages.iter().filter_map(stamp_of);
        let oldest = alerts.fold(read_to, Stamp::min).to_string();
        let listing =
            self.list("conversations.replies", &[("ts", &root.to_string()), ("oldest", &oldest)]).await?;
        let mut thread = Thread { read_to, read_at: now() };
        self.progress.thread_calls.extend(std::iter::repeat_n(thread.read_at, listing.pages));
        for message in &listing.messages {
            self.hear_reactions(message);
            if message.stamp == root {
                continue;
            }
            if self.hear_message(message, read_to) {
                self.progress.last_written = Some((root, thread.read_at));
            }
            thread.read_to = thread.read_to.max(message.changed_at());
        }
        self.progress.threads.insert(root, thread);
        Ok(())
    }

    /// Adds `message` to the answers if a person wrote or edited it after `read_to`, and says whether so.
    fn hear_message(&mut self, message: &Message, read_to: Stamp) -> bool {
        let Some(author) = message.author(&self.progress.own_user) else { return false };
        if message.changed_at() <= read_to {
            return false;
        }
        let id = format!("{}/{}/{}", self.progress.conversation, message.stamp, message.changed_at());
        let answer = self.answer(id, author, message.content(&self.progress.own_user), message.thread);
        self.answers.push(Answer { written_at: Some(message.changed_at().millis()), ..answer });
        true
    }

    fn hear_reactions(&mut self, message: &Message) {
        let mut alerts = self.interest.messages.iter();
        let Some(posted) = alerts.find(|posted| stamp_of(posted) == Some(message.stamp)) else { return };
        let standing = message.reactions(&posted.signs, &self.progress.own_user);
        let thread = message.thread.unwrap_or(message.stamp);
        for new in self.progress.reactions.update(&posted.receipt.message, &standing) {
            self.answers.push(self.answer(new.id, &new.person, new.content, Some(thread)));
        }
    }

    fn answer(&self, id: String, member: &str, content: Content, thread: Option<Stamp>) -> Answer {
        let conversation = &self.progress.conversation;
        Answer {
            id,
            from: Some(sender(member)),
            chat: String::new(),
            is_private: is_direct_message(self.bot.channel.as_str()),
            written_at: None,
            content,
            reply_to: thread.map_or_else(|| conversation.clone(), |root| format!("{conversation}/{root}")),
        }
    }

    async fn run(mut self) -> Result<Poll, Failure> {
        let channel = self.read_channel().await?;
        for (root, reason) in self.progress.threads_to_read(self.interest, &channel, now()) {
            if !self.progress.can_afford(reason, now()) {
                continue;
            }
            if let Err(failure) = self.read_thread(root).await {
                if self.answers.is_empty() {
                    return Err(failure);
                }
                self.progress.pause = Pause::after(&failure, now());
                break;
            }
        }
        self.progress.tidy(self.interest, now());
        // Reactions have no time, and come after the texts.
        self.answers.sort_by_key(|answer| answer.written_at.unwrap_or(u64::MAX));
        Ok(Poll { answers: self.answers, cursor: to_json(&self.progress) })
    }
}

impl SlackBot {
    /// The start of listening. Nothing while the conversation is unknown: for direct messages, only the
    /// receipt of an alert names it.
    async fn start(&self, interest: &Interest, http: &Http) -> Result<Option<Progress>, Failure> {
        let posted_in =
            interest.messages.iter().rev().find_map(|posted| posted.receipt.message.split_once('/'));
        let Some(conversation) = posted_in.map(|(conversation, _)| conversation).or(self.conversation())
        else {
            return Ok(None);
        };
        let identity = self.call("auth.test", &json!({}), http).await?;
        ensure_ok(&identity)?;
        Ok(Some(Progress {
            own_user: identity.field("/user_id").unwrap_or_default(),
            conversation: conversation.into(),
            read_to: Stamp::before(interest.since),
            ..Progress::default()
        }))
    }
}

#[async_trait]
impl Listen for SlackBot {
    fn abilities(&self) -> Abilities {
        Abilities {
            answers: self.answer,
            replies: if self.reply { Replies::Text } else { Replies::None },
            most_buttons: EMOJIS.len(),
            is_polled: true,
            command_prefix: '!',
        }
    }

    fn stream_name(&self) -> String {
        self.server.join(&[self.token.expose(), self.channel.as_str()]).into()
    }

    fn answerer(&self) -> Option<String> {
        self.person().map(sender)
    }

    fn shows_whole(&self, _alert: &Alert, offer: &Offer) -> bool {
        fits(offer)
    }

    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        let progress = match serde_json::from_str(cursor) {
            Ok(progress) => Some(progress),
            Err(_) => self.start(interest, http).await?,
        };
        let Some(progress) = progress else { return Ok(Poll::default()) };
        progress.pause.ensure_over(now())?;
        Round { bot: self, interest, http, progress, answers: Vec::new() }.run().await
    }

    /// `reply_to` is the conversation, and the thread's root if there is one.
    async fn acknowledge(
        &self,
        reply_to: &str,
        _taken: bool,
        text: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        if text.is_empty() {
            return Ok(());
        }
        let mut message = json!({
            "channel": reply_to,
            "text": fit(&printable(text), Limit::Chars(3900), escape_markup),
            "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
        });
        if let Some((conversation, thread)) = reply_to.split_once('/') {
            message["channel"] = conversation.into();
            message["thread_ts"] = thread.into();
        }
        ensure_ok(&self.call("chat.postMessage", &message, http).await?)
    }
}
