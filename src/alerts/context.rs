//! Picks the variables that a courier runs with. Nothing else is passed on, least of all the agent's credentials.

use hookhail_channels::ChildVariables;
use hookhail_config::Environment;

use crate::model::{Context, ContextId};
use crate::platform;

pub fn context_of(env: &Environment) -> Context {
    let variables = ChildVariables::read(|name| env.var(name), &env.working_dir);
    let identity = format!("{} {:?}", platform::host_name(), variables.distinguishing);
    Context { id: ContextId::new(&identity, platform::host_id()), variables: variables.all() }
}

#[cfg(test)]
mod tests {
    use hookhail_config::fingerprint;

    use super::*;

    fn id(variables: &[(&str, &str)]) -> String {
        context_of(&Environment::fixed("/", variables)).id.without_host().into()
    }

    /// Stored failures are named after this part of the id, so it must not change between releases.
    #[test]
    fn id_is_made_of_the_host_and_the_distinguishing_variables() {
        let identity = format!(r#"{} {{"DISPLAY": ":0", "TZ": "UTC"}}"#, crate::platform::host_name());
        assert_eq!(id(&[("TZ", "UTC"), ("DISPLAY", ":0"), ("PATH", "/bin")]), fingerprint(&identity)[..16]);
    }

    #[test]
    fn the_terminals_of_one_wsl_distribution_share_a_courier() {
        let terminal = |socket| id(&[("WSL_DISTRO_NAME", "Ubuntu"), ("WSL_INTEROP", socket)]);
        assert_eq!(terminal("/run/WSL/8_interop"), terminal("/run/WSL/412_interop"));
    }

    #[test]
    fn sessions_with_other_certificates_do_not_share_a_courier() {
        assert_ne!(id(&[("REQUESTS_CA_BUNDLE", "/a.pem")]), id(&[("REQUESTS_CA_BUNDLE", "/b.pem")]));
    }
}
