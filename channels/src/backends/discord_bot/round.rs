//! One poll of a Discord channel.
//!
//! One call lists the new messages together with the alerts that wait for a reaction. That shows only how
//! many reacted, so a further call asks who did, when an emoji's count has changed.

use std::collections::BTreeMap;

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::answers::sender;
use super::message::{Message, Reaction, id_before, time_of};
use super::{DiscordBot, fetch, message_name};
use crate::http::items;
use crate::polling::{KnownReactions, Pause, WATCH_FOR_EDITS_MS, now, to_json};
use crate::{Answer, Content, Failure, Http, Interest, Poll, Posted};

const PAGE_SIZE: usize = 100;
/// A longer backlog is read on in the next round.
const MOST_PAGES: usize = 3;
/// How many emojis a round asks about. Others wait for the next.
const MOST_LOOKUPS: usize = 5;
/// One person may have taken a reaction away as another added it, so an unchanged count is not trusted for ever.
const TRUST_COUNT_MS: u64 = 30_000;

/// The cursor.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    channel: String,
    /// Each message up to this ID has been given.
    read_to: u64,
    /// Each edit up to this time has been given, in milliseconds since the epoch.
    edits_read_to: u64,
    /// The channel is not listed from further back than this ID, so that it fits one page.
    floor: u64,
    /// The last of the alerts before `floor` that had its turn.
    last_turn: u64,
    /// The ID of a person's last message.
    last_written: u64,
    /// Who reacted, by message and emoji.
    lookups: BTreeMap<u64, BTreeMap<String, Lookup>>,
    reactions: KnownReactions,
    pause: Pause,
}

#[derive(Serialize, Deserialize)]
struct Lookup {
    others: u64,
    people: Vec<String>,
    asked_at: u64,
}

impl Progress {
    pub fn new(channel: String, since: u64) -> Self {
        Self { channel, read_to: id_before(since), edits_read_to: since, ..Self::default() }
    }

    /// The ID after which the listing starts: early enough to show each of `waiting`, if one page allows.
    fn window_start(&self, waiting: &BTreeMap<u64, &Posted>, now: u64) -> u64 {
        let mut watched: Vec<u64> = waiting.keys().copied().collect();
        if now.saturating_sub(time_of(self.last_written)) < WATCH_FOR_EDITS_MS {
            watched.push(self.last_written);
        }
        watched.into_iter().filter(|id| *id > self.floor).map(|id| id - 1).fold(self.read_to, u64::min)
    }

    /// The alert before the floor whose turn it is to be looked at.
    fn next_turn(&self, waiting: &BTreeMap<u64, &Posted>) -> Option<u64> {
        let out_of_view = || waiting.keys().copied().filter(|id| *id <= self.floor);
        out_of_view().find(|id| *id > self.last_turn).or_else(|| out_of_view().next())
    }
}

pub(super) struct Round<'a> {
    bot: &'a DiscordBot,
    http: &'a Http,
    progress: Progress,
    /// The alerts on which a reaction can still count, by their IDs.
    waiting: BTreeMap<u64, &'a Posted>,
    answers: Vec<Answer>,
    lookups_made: usize,
}

impl<'a> Round<'a> {
    pub async fn run(
        bot: &'a DiscordBot,
        progress: Progress,
        interest: &'a Interest,
        http: &'a Http,
    ) -> Result<Poll, Failure> {
        progress.pause.ensure_over(now())?;
        let mut waiting = BTreeMap::new();
        for posted in interest.messages.iter().filter(|posted| !posted.signs.is_empty()) {
            if let Some(Ok(id)) = posted.receipt.message.rsplit('/').next().map(str::parse) {
                waiting.insert(id, posted);
            }
        }
        let mut round = Self { bot, http, progress, waiting, answers: Vec::new(), lookups_made: 0 };
        if let Err(failure) = round.read().await {
            if round.answers.is_empty() && round.lookups_made == 0 {
                return Err(failure);
            }
            round.progress.pause = Pause::after(&failure, now());
        }
        round.progress.reactions.forget_all_but(interest);
        round.progress.lookups.retain(|id, _| round.waiting.contains_key(id));
        Ok(Poll { answers: round.answers, cursor: to_json(&round.progress) })
    }

    async fn read(&mut self) -> Result<(), Failure> {
        let turn = self.progress.next_turn(&self.waiting);
        let mut messages = self.read_window().await?;
        self.hear_messages(&messages);
        if let Some(id) = turn {
            let page = self.page_after(id.saturating_sub(1)).await?;
            self.progress.last_turn = page.last().map_or(id, |last| last.id);
            messages.extend(page);
        }
        for message in &messages {
            if let Some(posted) = self.waiting.get(&message.id).copied() {
                self.hear_reactions(message, posted).await?;
            }
        }
        Ok(())
    }

    /// The oldest first.
    async fn page_after(&self, id: u64) -> Result<Vec<Message>, Failure> {
        let request =
            self.bot.request(Method::GET, &["channels", &self.progress.channel, "messages"], self.http)?;
        Ok(Message::all_in(fetch(request.query(&[("after", id), ("limit", PAGE_SIZE as u64)])).await?))
    }

    async fn read_window(&mut self) -> Result<Vec<Message>, Failure> {
        let mut messages = self.page_after(self.progress.window_start(&self.waiting, now())).await?;
        for pages in 1..MOST_PAGES {
            let Some(last) = messages.get(pages * PAGE_SIZE - 1) else { break };
            let page = self.page_after(last.id).await?;
            messages.extend(page);
        }
        // The channel is too busy for one page to reach that far, so later rounds list only its newer part.
        if messages.len() >= PAGE_SIZE {
            self.progress.floor = messages[messages.len() - PAGE_SIZE * 3 / 4].id;
        }
        Ok(messages)
    }

    fn hear_messages(&mut self, messages: &[Message]) {
        let edits_read_to = self.progress.edits_read_to;
        for message in messages {
            let is_new = message.id > self.progress.read_to;
            self.progress.read_to = self.progress.read_to.max(message.id);
            let Some(author) = message.author() else { continue };
            let edited_at = message.edited_at().unwrap_or(0);
            if !is_new && edited_at <= edits_read_to {
                continue;
            }
            self.progress.edits_read_to = self.progress.edits_read_to.max(edited_at);
            self.progress.last_written = self.progress.last_written.max(message.id);
            let content = message.content(&self.progress.channel);
            let answer = self.answer(format!("{}/{edited_at}", message.id), author, content, message);
            self.answers.push(Answer { written_at: Some(time_of(message.id).max(edited_at)), ..answer });
        }
    }

    /// Gives nothing until it is known who is behind each count, as a multiple choice must be whole.
    async fn hear_reactions(&mut self, message: &Message, posted: &Posted) -> Result<(), Failure> {
        let reactions = message.reactions(&posted.signs);
        let known = self.progress.lookups.entry(message.id).or_default();
        known.retain(|emoji, _| reactions.iter().any(|reaction| reaction.emoji == emoji));

        let mut standing = Vec::new();
        for reaction in &reactions {
            let Some(people) = self.people_behind(message.id, reaction).await? else { return Ok(()) };
            standing.extend(people.into_iter().map(|person| (reaction.sign, person)));
        }
        for new in self.progress.reactions.update(&posted.receipt.message, &standing) {
            self.answers.push(self.answer(new.id, &new.person, new.content, message));
        }
        Ok(())
    }

    /// Nothing if Discord must be asked, and this round has asked enough.
    async fn people_behind(
        &mut self,
        id: u64,
        reaction: &Reaction<'_>,
    ) -> Result<Option<Vec<String>>, Failure> {
        if let Some(known) = self.progress.lookups.get(&id).and_then(|known| known.get(reaction.emoji)) {
            // Asking again can wait for a round with nothing else to ask.
            let is_trusted = known.asked_at.abs_diff(now()) < TRUST_COUNT_MS || self.lookups_made > 0;
            if known.others == reaction.others && is_trusted {
                return Ok(Some(known.people.clone()));
            }
        }
        if self.lookups_made >= MOST_LOOKUPS {
            return Ok(None);
        }
        let message = id.to_string();
        let path = ["channels", &self.progress.channel, "messages", &message, "reactions", reaction.emoji];
        let mut people = Vec::new();
        for kind in 0..=usize::from(reaction.has_super) {
            let request = self.bot.request(Method::GET, &path, self.http)?;
            let users = fetch(request.query(&[("type", kind), ("limit", PAGE_SIZE)])).await?;
            for user in items(&users).iter().filter(|user| user["bot"] != true) {
                people.extend(user["id"].as_str().map(String::from));
            }
        }
        self.lookups_made += 1;
        let lookup = Lookup { others: reaction.others, people: people.clone(), asked_at: now() };
        self.progress.lookups.entry(id).or_default().insert(reaction.emoji.into(), lookup);
        Ok(Some(people))
    }

    fn answer(&self, id: String, user: &str, content: Content, at: &Message) -> Answer {
        Answer {
            id,
            from: Some(sender(user)),
            chat: String::new(),
            is_private: self.bot.channel.is_none(),
            written_at: None,
            content,
            reply_to: message_name(&self.progress.channel, at.id),
        }
    }
}
