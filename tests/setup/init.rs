//! `init`.

use crate::assert_has;
use crate::support::Sandbox;

const CONFIG: &str = "shop/.claude/hookhail.toml";

#[test]
fn the_config_changes_nothing_as_written_and_is_valid_with_its_settings_switched_on() {
    let sandbox = Sandbox::new();
    let routes = || sandbox.run(&["doctor", "--json"]).json()["routes"].clone();
    let before = routes();
    sandbox.succeed(&["init"]);
    assert_eq!(routes(), before);

    let text = sandbox.read(CONFIG);
    let lines = text.lines().filter(|line| !line.starts_with("# ")).map(|line| line.trim_start_matches('#'));
    sandbox.write(CONFIG, lines.collect::<Vec<_>>().join("\n"));
    sandbox.write("shop/.env", "TEAM_WEBHOOK=http://127.0.0.1:9/services/unused\n");
    sandbox.succeed(&["trust"]);
    assert_has(&sandbox.succeed(&["test-send", "--dry-run"]).stdout, "team");
}

#[test]
fn an_existing_config_is_kept_and_gitignore_gains_only_what_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "content = 'none'\n");
    sandbox.write("shop/.gitignore", "/.env\r\ntarget");
    for _ in 0..2 {
        sandbox.succeed(&["init"]);
        assert_eq!(sandbox.read(CONFIG), "content = 'none'\n");
        assert_eq!(sandbox.read("shop/.gitignore"), "/.env\r\ntarget\r\n.claude/hookhail.local.toml\r\n");
    }
}

#[cfg(unix)]
#[test]
fn a_tracked_env_and_an_ignored_config_are_pointed_out() {
    let sandbox = Sandbox::with_git();
    sandbox.write("shop/.env", "");
    sandbox.git(&["add", ".env"]);
    sandbox.write("shop/.gitignore", ".claude/\n");
    let said = sandbox.succeed(&["init"]).stderr;
    assert_has(&said, "git rm --cached .env");
    assert_has(&said, "git add -f .claude/hookhail.toml");
}
