//! Routes and channels take the same `{name}` fields.

use hookhail_channels::template::Field;

use crate::support::*;

/// What a webhook gets for a permission request and for a finished turn.
fn posted(webhook_body: &str, route: &str) -> Vec<String> {
    let server = Server::accepting();
    let mut sandbox = Sandbox::new();
    sandbox.set("USER", "dev");
    let url = server.url();
    sandbox.user_config(&format!(
        "grace = '0s'\n[channels.hook]\ntype = 'webhook'\nurl = '{url}'\ncontent_type = 'text/plain'\n\
         body = '{webhook_body}'\n{route}"
    ));
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    claude.fire("PermissionRequest-bash");
    server.wait_for_requests(1);
    claude.fire("Stop-plain");
    let requests = server.wait_for_requests(2);
    requests.iter().map(|request| String::from_utf8_lossy(request.body.as_ref()).into_owned()).collect()
}

#[test]
fn every_field_has_a_value_in_a_route_and_in_a_channel() {
    let names: Vec<_> = Field::names().collect();
    let template = names.iter().map(|name| format!("{{{name}}}")).collect::<Vec<_>>().join("|");
    let route = format!("[[route]]\non = ['PermissionRequest', 'Stop']\nbody = '{template}'");
    for texts in [posted(&template, ""), posted("{body}", &route)] {
        let value = |alert: usize, name: &str| {
            let position = names.iter().position(|known| *known == name).unwrap();
            texts[alert].split('|').nth(position).unwrap()
        };
        for name in &names {
            assert!(!value(0, name).is_empty() || !value(1, name).is_empty(), "{name} in {texts:?}");
        }
        assert_eq!([value(0, "tool"), value(0, "kind"), value(1, "what")], ["Bash", "permission", "Done"]);
        assert!(value(1, "duration").ends_with('s'), "{texts:?}");
    }
}
