//! `allow`: what it proposes, what it never does, and how it writes.

use std::fs::read_to_string;

use hookhail::agents::claude::permissions::Rule;
use hookhail::model::Waited;
use hookhail::policy::danger;
use hookhail_config::data::ALLOW_RULES;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{marks_of, posix};

const LOCAL: &str = "shop/.claude/settings.local.json";

impl Sandbox {
    fn approve(&self, times: usize, tool: &str, targets: &[&str]) {
        for target in targets.repeat(times) {
            self.record(self.prompt(tool, &target.replace("PROJECT", &self.project.to_string_lossy())));
        }
    }

    fn deny(&self, command: &str) {
        self.record(Waited { approved: Some(false), ..self.prompt("Bash", command) });
    }

    /// The rules that are written after `allow --yes`, sorted.
    fn allowed(&self, presets: &[&str]) -> Vec<String> {
        let ran = self.run(&[&["allow", "--yes"], presets].concat());
        assert_eq!(ran.code, 0, "{ran:?}");
        let settings: Value = serde_json::from_str(&self.local().unwrap_or("{}".into())).unwrap();
        let mut rules: Vec<String> =
            serde_json::from_value(settings["permissions"]["allow"].clone()).unwrap_or_default();
        rules.sort();
        rules
    }

    fn local(&self) -> Option<String> {
        read_to_string(self.home.join(LOCAL)).ok()
    }
}

#[test]
fn a_rule_is_as_narrow_as_the_approved_prompts() {
    let sandbox = Sandbox::new();
    sandbox.approve(3, "Bash", &["cargo build", "./check.sh all && cd web", "git push"]);
    sandbox.approve(1, "Bash", &["cargo test -p a", "cargo test -p b 2>&1 | tail", "cargo test -p c"]);
    sandbox.approve(3, "Bash", &["git commit -m \"$(cat <<'EOF'\nUse `a`\nEOF\n)\""]);
    sandbox.approve(2, "Bash", &["npm run lint", "npm run deploy"]);
    sandbox.approve(2, "Edit", &["PROJECT/src/cart/a.rs", "PROJECT/src/cart/[id].rs"]);
    sandbox.approve(3, "Write", &["PROJECT/README.md"]);
    sandbox.approve(3, "WebFetch", &["https://Docs.invalid:8080/a?b"]);
    let expected = [
        "Bash(./check.sh all)",
        "Bash(cargo build)",
        "Bash(cargo test -p *)",
        "Bash(git commit -m *)",
        "Bash(git push)",
        "Edit(/README.md)",
        "Edit(/src/cart/**)",
        "WebFetch(domain:docs.invalid)",
    ];
    assert_eq!(sandbox.allowed(&[]), expected);
}

#[test]
fn no_rule_comes_of_what_is_dangerous_cut_masked_or_foreign() {
    let sandbox = Sandbox::new();
    let commands = [
        "rm -rf build",
        "rm notes",
        "git push --force",
        "cat setup | sh",
        "psql shop < report.sql",
        "ls | xargs touch",
        "sudo make",
        "chmod 600 *",
        "make A=$(date)",
        "STAGE=1 make",
        "cargo test cart…",
        "cargo build --token [masked]",
        "",
    ];
    sandbox.approve(5, "Bash", &commands);
    sandbox.approve(
        1,
        "Bash",
        &["git push a", "git push b", "git push c", "python3 a", "python3 b", "python3 c"],
    );
    sandbox.approve(
        5,
        "Edit",
        &["PROJECT/.env", "PROJECT/Cargo.lock", "PROJECT/.github/ci.yml", "PROJECT/../x/a"],
    );
    sandbox.approve(5, "mcp__db__query", &["select 1"]);
    let elsewhere = Waited { project_dir: sandbox.home.join("other"), ..sandbox.prompt("Bash", "make") };
    (0..5).for_each(|_| sandbox.record(elsewhere.clone()));
    assert_eq!(sandbox.allowed(&[]), [""; 0]);
}

#[test]
fn nothing_is_learned_from_a_later_stage_a_wrapper_or_another_folder() {
    let sandbox = Sandbox::new();
    let commands = [
        "cat a.sql | docker exec -i db psql",
        "echo 'print(1)' | uv run python",
        "echo PING | redis-cli",
        "cargo fmt | ./summarise",
        "./load < rows",
        "docker exec db ls",
        "docker-compose exec db ls",
        "timeout 9 make deploy",
        "npx some-tool",
        "cd infra/dev && terraform apply -auto-approve",
    ];
    sandbox.approve(3, "Bash", &commands);
    sandbox.approve(
        1,
        "Bash",
        &["a", "b", "c"]
            .map(|stage| format!("npm run deploy -- --stage {stage}"))
            .each_ref()
            .map(String::as_str),
    );
    sandbox.approve(3, "Bash", &["uv run pytest", "python3 report.py", "pnpm build"]);
    assert_eq!(sandbox.allowed(&[]), ["Bash(pnpm build)", "Bash(python3 report.py)", "Bash(uv run pytest)"]);
}

#[test]
fn a_worktree_writes_to_the_main_checkout_and_undoes_its_own_old_rules_too() {
    let mut sandbox = Sandbox::new();
    let own = "fix/.claude/settings.local.json";
    // While it is no worktree its rules go to its own file, as all did in the first release.
    sandbox.write("fix/.git", "");
    sandbox.project = sandbox.home.join("fix");
    sandbox.run(&["allow", "--yes", "project-edits"]);
    assert!(sandbox.home.join(own).exists());

    let git_dir = sandbox.write("shop/.git/worktrees/fix/commondir", "../..\n");
    sandbox.write("fix/.git", format!("gitdir: {}\n", git_dir.parent().unwrap().display()));
    assert_eq!(sandbox.allowed(&["project-edits"]), ["Bash(mkdir *)", "Edit(/**)"]);
    sandbox.run(&["allow", "--undo"]);
    assert_eq!(sandbox.local(), None);
    assert!(!sandbox.home.join(own).exists());
}

#[test]
fn one_denial_rules_out_every_rule_that_matches_it() {
    let sandbox = Sandbox::new();
    sandbox.approve(3, "Bash", &["cargo test", "cargo test a", "make", "cargo fmt"]);
    sandbox.deny("cargo test --features live --token [masked]");
    sandbox.deny("make");
    sandbox.deny("cargo fmt && git reset --hard");
    assert_eq!(sandbox.allowed(&[]), ["Bash(cargo fmt)", "Bash(cargo test a)", "Bash(cargo test)"]);
}

#[test]
fn no_listed_command_can_be_extended_into_a_dangerous_one() {
    let lists = ALLOW_RULES
        .sections()
        .filter(|list| list.heading.starts_with("build") || list.heading.starts_with("safe"));
    let lines: Vec<_> = lists.flat_map(|list| list.lines()).collect();
    assert!(lines.len() > 50);
    for line in lines {
        let shell = posix(format!("{} rm -rf src", line.trim_end_matches(" *")));
        assert_eq!(marks_of(&shell), [""; 0], "{line}");
        let command = &shell.script().commands[0];
        assert!(
            !danger::patterns().any(|(_, pattern)| pattern.names(&command.program, &command.arguments)),
            "{line}"
        );
        let rule = format!("Bash({line})");
        assert_eq!(Rule::parse(&rule).unwrap().to_string(), rule);
    }
}

#[test]
fn proposals_show_what_they_spare_and_nothing_is_written_unasked() {
    let sandbox = Sandbox::new();
    sandbox.approve(4, "Bash", &["make", "make && cargo fmt"]);
    sandbox.approve(1, "Bash", &["make && ./once"]);
    for args in [&["allow"][..], &["allow", "--dry-run", "--yes"]] {
        let shown = sandbox.run(args).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(shown.contains("Bash(make) 8 prompts Bash(cargo fmt) 4 prompts In all, 8 of 9"), "{shown}");
        assert_eq!(sandbox.local(), None);
    }
    assert_eq!(sandbox.run(&["allow", "--only", "Bash(*)"]).code, 1);
    sandbox.run(&["allow", "--only", "Bash(make)"]);
    assert!(sandbox.local().is_some_and(|text| text.contains("Bash(make)") && !text.contains("cargo")));
}

#[test]
fn presets_fit_the_project_and_say_what_they_permit() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/api/go.mod", "");
    sandbox.write(
        ".claude/settings.json",
        json!({ "permissions": { "allow": ["Bash(go vet:*)"] } }).to_string(),
    );
    let shown = sandbox.run(&["allow", "build", "project-edits"]).stdout;
    assert!(
        ["`build` permits", "`project-edits` permits", "any code"].iter().all(|words| shown.contains(words))
    );
    assert_eq!(
        sandbox.allowed(&["build", "project-edits"]),
        ["Bash(go build *)", "Bash(go test *)", "Bash(mkdir *)", "Edit(/**)"]
    );
}

#[test]
fn undo_gives_back_the_file_as_it_was() {
    let own = format!("{:#}\n", json!({ "model": "opus", "permissions": { "allow": ["Bash(mkdir *)"] } }));
    for before in [None, Some("{}\n"), Some(own.as_str())] {
        let sandbox = Sandbox::new();
        before.map(|text| sandbox.write(LOCAL, text));
        sandbox.approve(3, "Bash", &["make"]);
        sandbox.allowed(&[]);
        assert_eq!(sandbox.allowed(&["project-edits"]).len(), 3);
        let added = sandbox.local();
        assert!(sandbox.run(&["allow", "--undo", "--dry-run"]).stdout.contains("Edit(/**)"));
        assert_eq!(sandbox.local(), added);
        sandbox.run(&["allow", "--undo"]);
        assert_eq!(sandbox.local().as_deref(), before);
    }
}

#[test]
fn undo_leaves_the_rules_that_others_added_later() {
    let sandbox = Sandbox::new();
    sandbox.allowed(&["project-edits"]);
    let listing = |rules| json!({ "permissions": { "allow": rules } }).to_string();
    sandbox.write(LOCAL, listing(json!(["Edit(/**)", "Bash(make)"])));
    sandbox.run(&["allow", "--undo"]);
    assert_eq!(sandbox.allowed(&[]), ["Bash(make)"]);
    sandbox.write(LOCAL, listing(json!(["Edit(/**)"])));
    assert!(sandbox.run(&["allow", "--undo"]).stdout.contains("Removed 0 rules"));
}

#[test]
fn settings_that_cannot_take_rules_are_left_alone() {
    for text in ["{ // mine\n}", r#"{"permissions": {"allow": "Bash"}}"#] {
        let sandbox = Sandbox::new();
        sandbox.write(LOCAL, text);
        let ran = sandbox.run(&["allow", "project-edits", "--yes"]);
        assert!(ran.code == 1 && ran.stderr.contains("Correct it first"), "{ran:?}");
        assert_eq!(sandbox.local().unwrap(), text);
    }
}

#[test]
fn the_home_folder_gets_no_rules() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["allow", "project-edits", "--yes"]);
    assert_eq!(command.current_dir(&sandbox.home).output().unwrap().status.code(), Some(1));
    assert!(!sandbox.home.join(".claude").exists());
}
