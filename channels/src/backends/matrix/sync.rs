//! Fetches a room's new events, and what else the server must be asked about them.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::event::relation;
use super::{Matrix, understand};
use crate::http::{TIMEOUT, exchange_listing, items};
use crate::reactions::sign_of;
use crate::{Failure, Http, Sign};

/// The poll's end is the only sign of life, so this also bounds how long a dead connection goes unnoticed.
const POLL: Duration = Duration::from_secs(25);
const EVENT_TYPES: [&str; 4] = ["m.room.message", "m.reaction", "m.sticker", "m.room.encrypted"];
const PAGE_SIZE: &str = "100";
/// Keeps a server that always has another page from holding a round for ever.
const MOST_PAGES: usize = 100;

async fn fetch(request: RequestBuilder) -> Result<Value, Failure> {
    let response = understand(exchange_listing(request).await?)?;
    match response.json() {
        Value::Null => Err(response.failure("")),
        answer => Ok(answer),
    }
}

/// `fetch`, for something that may not be there.
async fn fetch_if_found(request: RequestBuilder) -> Result<Option<Value>, Failure> {
    let response = exchange_listing(request).await?;
    if response.field("/errcode").as_deref() == Some("M_NOT_FOUND") {
        return Ok(None);
    }
    Ok(Some(understand(response)?.json()))
}

fn is_before(event: &Value, time: u64) -> bool {
    event["origin_server_ts"].as_u64().is_some_and(|sent| sent < time)
}

impl Matrix {
    /// The events after `batch`, the oldest first, and the next batch. With no batch, they start at `since`.
    pub(super) async fn sync(
        &self,
        batch: Option<&str>,
        since: u64,
        http: &Http,
    ) -> Result<(Vec<Value>, String), Failure> {
        let nothing = json!({ "not_types": ["*"] });
        let filter = json!({
            "presence": nothing, "account_data": nothing,
            "room": {
                "rooms": [self.room.as_str()], "timeline": { "types": EVENT_TYPES, "limit": 20 },
                "state": nothing, "ephemeral": nothing, "account_data": nothing,
            },
        });
        let mut request = self.api(Method::GET, &["v3", "sync"], http)?.timeout(TIMEOUT + POLL);
        request = request.query(&[("filter", filter.to_string().as_str()), ("set_presence", "offline")]);
        if let Some(batch) = batch {
            request = request.query(&[("since", batch), ("timeout", &POLL.as_millis().to_string())]);
        }
        let answer = fetch(request).await?;
        let Some(next_batch) = answer["next_batch"].as_str() else {
            return Err(Failure::temporary(
                "something else answered in the server's place",
                "Check `server`",
            ));
        };

        let timeline = &answer["rooms"]["join"][self.room.as_str()]["timeline"];
        let mut events = items(&timeline["events"]).to_vec();
        let has_gap =
            timeline["limited"] == true && !events.first().is_some_and(|first| is_before(first, since));
        if has_gap && let Some(gap_end) = timeline["prev_batch"].as_str() {
            events.splice(..0, self.page_back(gap_end, batch, since, http).await?);
        }
        if batch.is_none() {
            events.retain(|event| !is_before(event, since));
        }
        Ok((events, next_batch.into()))
    }

    /// The events before `from`, back to the batch `to` or the time `since`. The oldest comes first.
    async fn page_back(
        &self,
        from: &str,
        to: Option<&str>,
        since: u64,
        http: &Http,
    ) -> Result<Vec<Value>, Failure> {
        let filter = json!({ "types": EVENT_TYPES }).to_string();
        let mut from = from.to_owned();
        let mut events = Vec::new();
        for _ in 0..MOST_PAGES {
            let query = [("dir", "b"), ("from", &from), ("limit", PAGE_SIZE), ("filter", &filter)];
            let request = self.request(Method::GET, &["messages"], http)?.query(&query).query(&[("to", to)]);
            let page = fetch(request).await?;
            let chunk = items(&page["chunk"]);
            events.extend(chunk.iter().filter(|event| !is_before(event, since)).cloned());
            let reached_since = chunk.last().is_some_and(|oldest| is_before(oldest, since));
            match page["end"].as_str() {
                Some(end) if !reached_since && end != from => from = end.into(),
                _ => break,
            }
        }
        events.reverse();
        Ok(events)
    }

    /// Each sign that is under `message` now, with who put it there.
    pub(super) async fn reactions_to(
        &self,
        message: &str,
        http: &Http,
    ) -> Result<Vec<(Sign, String)>, Failure> {
        let path = ["v1", "rooms", self.room.as_str(), "relations", message, "m.annotation"];
        let mut standing = Vec::new();
        let mut from: Option<String> = None;
        for _ in 0..MOST_PAGES {
            let query = [("limit", Some(PAGE_SIZE)), ("from", from.as_deref())];
            let request = self.api(Method::GET, &path, http)?.query(&query);
            let page = fetch_if_found(request).await?.unwrap_or_default();
            for event in items(&page["chunk"]) {
                let sign = relation(event)["key"].as_str().and_then(sign_of);
                standing.extend(sign.zip(event["sender"].as_str().map(String::from)));
            }
            from = page["next_batch"].as_str().map(String::from);
            if from.is_none() {
                break;
            }
        }
        Ok(standing)
    }

    pub(super) async fn event(&self, id: &str, http: &Http) -> Result<Option<Value>, Failure> {
        fetch_if_found(self.request(Method::GET, &["event", id], http)?).await
    }

    /// The user ID that the token belongs to.
    pub(super) async fn own_user(&self, http: &Http) -> Result<String, Failure> {
        let account = fetch(self.api(Method::GET, &["v3", "account", "whoami"], http)?).await?;
        Ok(account["user_id"].as_str().unwrap_or_default().into())
    }

    /// The user IDs of those who have joined the room.
    pub(super) async fn members(&self, http: &Http) -> Result<Vec<String>, Failure> {
        let answer = fetch(self.request(Method::GET, &["joined_members"], http)?).await?;
        Ok(answer["joined"].as_object().map(|joined| joined.keys().cloned().collect()).unwrap_or_default())
    }

    pub(super) async fn is_encrypted(&self, http: &Http) -> Result<bool, Failure> {
        let state = fetch_if_found(self.request(Method::GET, &["state", "m.room.encryption"], http)?).await?;
        Ok(state.is_some_and(|state| state.get("algorithm").is_some()))
    }
}
