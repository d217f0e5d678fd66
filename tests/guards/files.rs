//! Guards on paths, under every name that a file can be given.

use serde_json::json;

use crate::guarded;

const PROTECTED: &str = "[[guard]]\npreset = 'protected-files'";
const OUTLINE_FIRST: &str =
    "[[guard]]\npath = 'ch*/draft.md'\nunless_file = 'outline.md'\nreason = 'Outline first.'";

#[test]
fn protected_files_are_refused_under_any_spelling() {
    let sandbox = guarded(PROTECTED);
    for path in [
        ".env",
        "web/.ENV.local",
        "src/../Cargo.lock",
        ".git/hooks/pre-commit",
        ".claude/settings.local.json",
        ".claude/hookhail.toml",
        "../.claude/settings.json",
        "~/.config/hookhail/config.toml",
    ] {
        assert!(sandbox.refuses_write(path), "{path}");
    }
    for path in
        [".env.example", ".gitignore", ".github/ci.yml", "src/env.rs", ".vscode/settings.json", "config.toml"]
    {
        assert!(!sandbox.refuses_write(path), "{path}");
    }
}

#[test]
fn every_editing_tool_is_guarded_and_reading_is_not() {
    let sandbox = guarded(PROTECTED);
    let path = sandbox.project.join(".env");
    for (tool, key) in [("Edit", "file_path"), ("MultiEdit", "file_path"), ("NotebookEdit", "notebook_path")]
    {
        assert!(sandbox.refusal(tool, json!({ key: path })).unwrap().contains("holds secrets"), "{tool}");
    }
    assert_eq!(sandbox.refusal("Read", json!({ "file_path": path })), None);
}

#[test]
fn shell_writes_to_protected_files_are_refused() {
    let sandbox = guarded(PROTECTED);
    sandbox.write("shop/Cargo.lock", "");
    sandbox.write("shop/.env", "");
    sandbox.write("shop/web/index.ts", "");
    sandbox.assert_commands(
        &[
            "echo A=1 >> .env",
            "> .env",
            "cd web && cat > \".env\" <<EOF\nA=1\nEOF",
            "cat <<EOF >.env\nA=1\nEOF",
            "echo A=1 | sudo tee -a .env",
            "sed -i.bak 's/a/b/' .env",
            "sed -Ei -e 's/a/b/' Cargo.lock",
            "perl -pi -e 's/a/b/' .env",
            "rm *.lock",
            "rm -rf .claude",
            "mv .env old",
            "cp .env.example .env",
            "cp ../other/.env web",
            "cp -t web ../other/.env",
            "cd .git && rm config",
            "bash -c 'echo > $HOME/.config/hookhail/config.toml'",
        ],
        &[
            "cat .env | grep A > found",
            "source .env && cargo test 2>&1",
            "cp .env .env.example",
            "sed -n 1p .env",
            "sed -i '/.env/d' .gitignore",
            "echo .env >> .gitignore",
            "cargo update && npm install && git add Cargo.lock",
            "(cd .git && ls) && rm config",
            "rm web/* *env",
            "git commit -m 'echo > .env'",
        ],
    );
}

#[test]
fn a_first_env_file_a_stale_lock_and_an_exception_go_through() {
    let sandbox = guarded(&format!("{PROTECTED}\nexcept = ['.env.test', 'fixtures/']"));
    sandbox.assert_commands(
        &["cp ../other/.env .env", "rm .git/index", "f=.env; echo > $f", "echo > .env.prod"],
        &["cp .env.example .env", "rm .git/index.lock", "echo > .env.test", "rm fixtures/a/yarn.lock"],
    );
}

#[test]
fn a_file_beside_the_target_lifts_the_guard() {
    let sandbox = guarded(OUTLINE_FIRST);
    sandbox.write("shop/ch02/outline.md", "");
    sandbox.write("shop/outline.md", "");
    assert!(sandbox.refuses_write("ch03/draft.md"));
    assert!(!sandbox.refuses_write("ch02/draft.md"));
    assert!(!sandbox.refuses_write("old/ch03/draft.md"));
    sandbox.assert_commands(&["cd ch03 && echo > draft.md"], &["cd ch02 && echo > draft.md"]);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_round_a_guard() {
    let sandbox = guarded(&format!("{PROTECTED}\n{OUTLINE_FIRST}"));
    let link = |target, name| std::os::unix::fs::symlink(target, sandbox.project.join(name)).unwrap();
    link(".env", "settings");
    link("ch03", "current");
    link(".git/hooks", "hooks");
    link("loop", "loop");
    link("shop", "../alias");
    for path in ["settings", "current/draft.md", "hooks/../config", "../alias/ch03/draft.md"] {
        assert!(sandbox.refuses_write(path), "{path}");
    }
    assert!(!sandbox.refuses_write("loop"));
}

#[test]
fn a_project_path_holds_in_its_worktrees_and_in_no_other_project() {
    let sandbox = guarded(OUTLINE_FIRST);
    let git_dir = sandbox.write("shop/.git/worktrees/fix/commondir", "../..\n");
    sandbox.write("fix/.git", format!("gitdir: {}\n", git_dir.parent().unwrap().display()));
    sandbox.write("other/.git/HEAD", "");
    assert!(sandbox.refuses_write("../fix/ch03/draft.md"));
    assert!(!sandbox.refuses_write("../other/ch03/draft.md"));
}

#[test]
fn a_folder_covers_what_is_in_it_but_for_exceptions() {
    let sandbox =
        guarded("[[guard]]\non = 'PreToolUse:Read|Write'\npath = ['db/old/', '!*.md']\nreason = 'No.'");
    assert!(sandbox.refuses_write("db/old/2020/a.sql"));
    assert!(sandbox.refusal("Read", json!({ "file_path": "db/old/a.sql" })).is_some());
    assert!(!sandbox.refuses_write("db/old/README.md"));
    assert!(!sandbox.refuses_write("db/older.sql"));
}
