//! A made-up event, read and described as the hook would read a real one.

use hookhail_config::events::BLOCKED;
use hookhail_config::{Environment, Masker, Occurrence, On, Places};

use crate::agents;
use crate::alerts::{describe, describe_blocked, occurrence_of};
use crate::model::Notice;
use crate::policy::Site;

/// `None` if no single event can be made up from `on`.
pub fn sample(on: &On, text: &str, masker: &Masker) -> Option<(Notice, Occurrence)> {
    let agent = agents::default_agent();
    let payload = agent.sample(on, text)?;
    let env = Environment::fixed("/", &[]);
    let event = agent.parse(&payload, &env).ok()??;
    let notice = match (on, &event.call) {
        (On::Event { event: BLOCKED, .. }, Some(call)) => describe_blocked(call, text, masker),
        _ => describe(&event, &Site::new(&Places::find(&env), &env, None), masker),
    };
    let occurrence = occurrence_of(&event, &notice, None);
    Some((notice, occurrence))
}
