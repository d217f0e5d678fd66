//! The variables that a courier runs with. Sessions differ in proxy, CA and desktop, so each such
//! context has its own courier. Nothing else is passed on, least of all Claude Code's credentials.

use std::collections::BTreeMap;

use hookhail_channels::ChildVariables;
use hookhail_config::{Environment, fingerprint};
use serde::{Deserialize, Serialize};

/// A proxy's URL can hold a password, so this is stored only in the outbox and has no `Debug`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub id: String,
    pub variables: BTreeMap<String, String>,
}

impl Context {
    pub fn of(env: &Environment) -> Self {
        let variables = ChildVariables::read(|name| env.var(name), &env.working_dir);
        let identity = format!("{} {:?}", crate::platform::host_name(), variables.distinguishing);
        Self { id: fingerprint(&identity)[..16].to_owned(), variables: variables.all() }
    }

    /// The name of a destination's failures. The same desktop settings mean another desktop elsewhere.
    pub fn failure_key(&self, target_id: &str) -> String {
        format!("{}.{target_id}", self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(variables: &[(&str, &str)]) -> String {
        Context::of(&Environment::fixed("/", variables)).id
    }

    /// Stored jobs and failures are named after the id, so it must not change between releases.
    #[test]
    fn id_is_made_of_the_host_and_the_distinguishing_variables() {
        let identity = format!(r#"{} {{"DISPLAY": ":0", "TZ": "UTC"}}"#, crate::platform::host_name());
        assert_eq!(id(&[("TZ", "UTC"), ("DISPLAY", ":0"), ("PATH", "/bin")]), fingerprint(&identity)[..16]);
    }

    #[test]
    fn sessions_with_other_certificates_do_not_share_a_courier() {
        assert_ne!(id(&[("REQUESTS_CA_BUNDLE", "/a.pem")]), id(&[("REQUESTS_CA_BUNDLE", "/b.pem")]));
    }
}
