//! Every registered channel against a mock of its service: the rules that all share, then each one's own.

#[path = "../support/fixture.rs"]
mod fixture;
#[path = "../support/server.rs"]
mod server;

mod discord_bot;
mod faults;
mod listening;
mod local;
mod matrix;
mod mocks;
mod ntfy;
mod registry;
mod rendering;
mod services;
mod slack_bot;
mod telegram;

use fixture::open;
use hookhail_channels::{Alert, Connection, Http, spec};
use mocks::{Mock, Shown};
use serde_json::{Value, json};
use server::{Reply, Request, Server};

/// A channel's example settings, aimed at `server`, with `changes` on top.
fn example(kind: &str, server: &str, changes: &Value) -> Value {
    let example = spec(kind).unwrap().example.replace("{server}", server);
    let mut settings: Value = serde_json::from_str(&example).unwrap();
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    settings
}

/// A channel with a loopback server behind it.
struct Rig {
    mock: &'static Mock,
    server: Server,
    connection: Connection,
}

impl Rig {
    fn new(kind: &str, changes: Value, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let server = Server::start(handler);
        let connection = open(kind, example(kind, &server.url(), &changes));
        Self { mock: mocks::of(kind), server, connection }
    }

    /// With a server that behaves as the service does.
    fn working(kind: &str, changes: Value) -> Self {
        Self::new(kind, changes, mocks::of(kind).answer)
    }

    fn answering(kind: &str, reply: Reply) -> Self {
        Self::new(kind, json!({}), move |_| reply.clone())
    }

    fn last_request(&self) -> Request {
        self.server.requests().pop().unwrap()
    }

    /// Sends `alert`, which must be taken, and returns the request.
    async fn send(&self, alert: &Alert, http: &Http) -> Request {
        let sent = self.connection.send(alert, http).await;
        assert!(sent.is_ok(), "{}: {sent:?} for {:?}", self.mock.kind, self.last_request());
        self.last_request()
    }

    async fn show(&self, alert: &Alert, http: &Http) -> Shown {
        (self.mock.shown)(&self.send(alert, http).await)
    }
}
