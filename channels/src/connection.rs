//! An opened destination. It is the only way to a backend from outside this crate, and it masks the
//! channel's secrets in every failure, because a service may repeat them in its answer.

use crate::text::{Limit, cut, hide, one_line};
use crate::{
    Abilities, Alert, Answer, Bot, Caveat, Channel, Checked, Clicks, Failure, Http, Interest, Introduce,
    Listen, Offer, Poll, Receipt, Spec, Withdraw, WriteSync,
};

const KEPT_ANSWER: Limit = Limit::Bytes(2000);

pub struct Connection {
    pub spec: &'static Spec,
    channel: Box<dyn Channel>,
}

impl Connection {
    pub(crate) fn new(spec: &'static Spec, channel: Box<dyn Channel>) -> Self {
        Self { spec, channel }
    }

    /// Where alerts go, safe to print: a host, a program or a path.
    pub fn address(&self) -> String {
        self.channel.address()
    }

    /// Every value that must never be printed or appear in an alert.
    pub fn secrets(&self) -> Vec<&str> {
        self.channel.secrets()
    }

    pub async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let receipt = self.scrub(self.channel.send(alert, http).await)?;
        Ok(Receipt { answer: cut(&hide(&receipt.answer, self.secrets()), KEPT_ANSWER), ..receipt })
    }

    /// Tests the service and the credential without posting.
    pub async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        self.scrub(self.channel.check(http).await)
    }

    pub fn caveat(&self) -> Option<Caveat> {
        self.channel.caveat()
    }

    pub fn withdrawer(&self) -> Option<Scrubbed<'_, dyn Withdraw + '_>> {
        Some(Scrubbed { inner: self.channel.as_withdraw()?, connection: self })
    }

    /// Only a channel with `answer = true` or `reply = true` has one.
    pub fn listener(&self) -> Option<Scrubbed<'_, dyn Listen + '_>> {
        Some(Scrubbed { inner: self.channel.as_listen()?, connection: self })
    }

    /// Every channel whose `Reach` is `Terminal` or `Audit` has one.
    pub fn writer(&self) -> Option<Scrubbed<'_, dyn WriteSync + '_>> {
        Some(Scrubbed { inner: self.channel.as_write()?, connection: self })
    }

    pub fn introducer(&self) -> Option<Scrubbed<'_, dyn Introduce + '_>> {
        Some(Scrubbed { inner: self.channel.as_introduce()?, connection: self })
    }

    pub fn clicks(&self) -> Option<&dyn Clicks> {
        self.channel.as_clicks()
    }

    fn scrub<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        result
            .map_err(|failure| Failure { cause: one_line(&hide(&failure.cause, self.secrets())), ..failure })
    }
}

/// One of a channel's optional traits, with the same methods, whose failures are safe to print.
pub struct Scrubbed<'a, T: ?Sized> {
    inner: &'a T,
    connection: &'a Connection,
}

impl Scrubbed<'_, dyn Withdraw + '_> {
    pub fn clears_for_free(&self) -> bool {
        self.inner.clears_for_free()
    }

    pub async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        if sent.message.is_empty() {
            return Ok(());
        }
        self.connection.scrub(self.inner.withdraw(alert, sent, outcome, http).await)
    }
}

impl Scrubbed<'_, dyn Listen + '_> {
    pub fn abilities(&self) -> Abilities {
        self.inner.abilities()
    }

    pub fn stream_name(&self) -> String {
        self.inner.stream_name()
    }

    pub fn chat(&self) -> String {
        self.inner.chat()
    }

    pub fn answerer(&self) -> Option<String> {
        self.inner.answerer()
    }

    pub fn shows_whole(&self, alert: &Alert, offer: &Offer) -> bool {
        self.inner.shows_whole(alert, offer)
    }

    pub async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        self.connection.scrub(self.inner.listen(cursor, interest, http).await)
    }

    pub async fn acknowledge(
        &self,
        reply_to: &str,
        taken: bool,
        text: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        self.connection.scrub(self.inner.acknowledge(reply_to, taken, text, http).await)
    }
}

impl Scrubbed<'_, dyn Introduce + '_> {
    pub async fn bot(&self, http: &Http) -> Result<Bot, Failure> {
        self.connection.scrub(self.inner.bot(http).await)
    }

    pub fn settings_for(&self, answer: &Answer) -> Vec<(&'static str, String)> {
        self.inner.settings_for(answer)
    }
}

impl Scrubbed<'_, dyn WriteSync + '_> {
    pub fn write(&self, alert: &Alert) -> Result<Receipt, Failure> {
        self.connection.scrub(self.inner.write(alert))
    }
}
