//! Claude Code.

pub(super) mod call;
pub(super) mod output;
pub(super) mod payload;
pub mod permissions;
pub mod reply_mod;
pub(super) mod runtime;
mod sample;
pub mod settings;
mod status;

use std::path::PathBuf;

use hookhail_config::{Config, Environment, On};
pub use sample::USUAL_ALERTS;

use super::settings::Registration;
use super::{Agent, Prompting};
use crate::model::{Event, Reply, Session, Status};

const NAME: &str = "claude";

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn registration(&self) -> Option<&'static Registration> {
        None
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        payload::parse(payload, env)
    }

    fn may_precede_call(&self, payload: &str) -> bool {
        payload::may_precede_call(payload)
    }

    fn render(&self, reply: &Reply, event: Option<&Event>) -> Option<String> {
        output::render(reply, event.and_then(|event| event.call.as_ref()))
    }

    fn status(&self, session: &Session) -> Option<Status> {
        status::read(session)
    }

    fn neighbours(&self, session: &Session) -> Vec<u32> {
        status::neighbours(session)
    }

    fn prompting(&self) -> Prompting {
        Prompting::Listener
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        runtime::config_dir(env)
    }

    fn unheard_guards(&self, config: &Config, env: &Environment) -> Vec<String> {
        settings::unheard_guards(config, env)
    }

    fn sample(&self, on: &On, text: &str) -> Option<String> {
        sample::payload(on, text)
    }
}
