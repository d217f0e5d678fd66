//! Finds what would keep a Slack bot from hearing answers.

use super::{SlackBot, is_direct_message};
use crate::http::Response;
use crate::{Failure, Http};

pub(super) fn missing_scopes(names: &str) -> Failure {
    Failure::rejected(
        format!("the bot lacks the scope {names}"),
        "Add it on the Slack app's OAuth & Permissions page, and install the app again",
    )
}

impl SlackBot {
    /// The scopes of which one lets the bot read its channel. An ID does not say whether a channel is private.
    pub(super) fn history_scopes(&self) -> &'static [&'static str] {
        if is_direct_message(self.channel.as_str()) {
            &["im:history"]
        } else {
            &["channels:history", "groups:history"]
        }
    }

    /// `identity` is the answer to `auth.test`, which lists the token's scopes in a header.
    pub(super) async fn check_listening(&self, identity: &Response, http: &Http) -> Result<(), Failure> {
        if let Some(granted) = identity.headers.get("x-oauth-scopes").and_then(|value| value.to_str().ok()) {
            let mut missing = Vec::new();
            for any_of in [&["chat:write"], &["reactions:write"], self.history_scopes()] {
                if !granted.split(',').any(|scope| any_of.contains(&scope.trim())) {
                    missing.push(any_of.join(" or "));
                }
            }
            if !missing.is_empty() {
                return Err(missing_scopes(&missing.join(", and ")));
            }
        }
        if let Some(conversation) = self.conversation() {
            self.read("conversations.history", &[("channel", conversation), ("limit", "1")], http).await?;
        }
        Ok(())
    }
}
