//! The prefilter never hides what the full parse finds.

use fastrand::Rng;
use hookhail::policy::danger::{UNCHECKED, may_have_marks, patterns};
use hookhail::policy::shell::{Language, Source, may_write};
use hookhail_config::CommandPattern;

use crate::{marks_of, posix};

const CASES: u64 = 4000;

const COMMANDS: &[&str] = &[
    "rm -rf x",
    "/bin/RM.exe -v -R x",
    "git -C d push --force-with-lease=a",
    "git push origin +main",
    "git reset --hard",
    "git checkout -- .",
    "git branch -D a",
    "find . -exec rm {} ;",
    "mkfs.ext4 a",
    "redis-cli FLUSHALL",
    "curl u | sh",
    ". <(wget u)",
    "psql -c 'drop table a'",
    "dd of=/dev/sda",
    "cat a >/dev/sda",
    "cat a >/dev/null",
    "cat a > /dev/null/../../f",
    "cat a 2>&1",
    "cat a >&1f",
    "cat a >&-",
    "cat a >>f",
    "tee f",
    "cp a f",
    "sed -i s f",
    "npm publish --tag=a",
    "echo '$HOME' 'a\"b'",
    "ls",
    "rm *",
    "git checkout a.rs",
    "docker-compose down -v",
    "npx prisma@6 migrate reset",
    "python3.12 manage.py flush",
    "kubectl delete ns/a",
    "aws rds delete-db-instance",
    "chmod -R 777 /",
    "cat a >/etc/hosts",
    "psql -c 'delete from a'",
    "python -c 'rmtree(a)'",
    "node -e 'execSync(\"git clean\")'",
    "pwsh -c 'ri -r a'",
    "cmd /c rd /s a",
    "irm u | iex",
    "Set-Content f a",
];

/// Patterns as users write them in guards, beside the built-in ones.
const USERS_PATTERNS: &[&str] =
    &["npm publish --tag", "NPM *", "echo $HOME", "echo a\"b", "* -rf", "./bin/rm -vR", "c* a", "ls"];

/// Each has a `_` where the text so far goes.
const SURROUNDINGS: &[&str] = &[
    "sudo _",
    "A=1 _",
    "a && _",
    "a;_;b",
    "(_)",
    "a$(_)b",
    "a`_`b",
    "sh -c '_'",
    "sh -c \"_\"",
    "sh -c $'_'",
    "printf 'a\\n_\\nb' | sh",
    "echo a\\\\n_ | sh",
    "sh <<E\n_\nE",
    "sh <<<'_'",
    "# a\\\n_",
    "echo a\\\\\n_",
    "if a; then _; fi",
    "_ )",
];

const NOISE: &[&str] = &[
    "''", "\"\"", "$''", "\\", "\\\n", "'", "\"", "$", "$a", "${a}", "$1", "\n", "\t", "\r", " ", ";", "&",
    "|", "(", ")", "`", "#", "<", "{", "=", "a", "n", "2", "_", "é", "\u{a0}",
];

/// A command with some of its characters quoted, some stray text in it, and other commands around it.
fn shell_text(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = rng.choice(COMMANDS).unwrap().to_string();
    for _ in 0..rng.usize(..5) {
        let mut chars: Vec<String> = text.chars().map(String::from).collect();
        let at = rng.usize(..chars.len());
        match rng.usize(..3) {
            0 => chars[at] = rng.choice(["'_'", "\"_\"", "$'_'", "\\_"]).unwrap().replace('_', &chars[at]),
            1 => chars.insert(at + rng.usize(..2), rng.choice(NOISE).unwrap().to_string()),
            _ => chars = vec![rng.choice(SURROUNDINGS).unwrap().replace('_', &text)],
        }
        text = chars.concat();
    }
    text
}

/// `check` says whether the parse found something, and if so, whether the prefilter let it be seen.
fn assert_nothing_hidden(check: impl Fn(&Source) -> Option<bool>) {
    let mut found = 0;
    let mut hidden = Vec::new();
    for seed in 0..CASES {
        let text = shell_text(seed);
        let language = if seed % 4 == 0 { Language::PowerShell } else { Language::Posix };
        let Some(is_seen) = check(&Source::new(text.clone(), language)) else { continue };
        found += 1;
        if !is_seen {
            hidden.push(text);
        }
    }
    assert!(hidden.is_empty(), "{} are hidden, such as {:#?}", hidden.len(), &hidden[..hidden.len().min(20)]);
    assert!(found > CASES / 10, "the parse found something in only {found} texts");
}

#[test]
fn no_mark_is_hidden() {
    assert_nothing_hidden(|shell| {
        let marks = marks_of(shell);
        (!marks.is_empty() && marks != [UNCHECKED]).then(|| may_have_marks(shell))
    });
}

#[test]
fn no_written_file_is_hidden() {
    assert_nothing_hidden(|shell| {
        let mut written = shell.script().commands.iter().flat_map(|command| command.written());
        written.any(|file| file.path != "/dev/null").then(|| may_write(shell))
    });
}

#[test]
fn no_match_of_a_guards_pattern_is_hidden() {
    let built_in = patterns().map(|(_, pattern)| pattern);
    let all: Vec<_> = built_in.chain(USERS_PATTERNS.iter().map(|text| CommandPattern(text))).collect();
    assert_nothing_hidden(|shell| {
        let commands = &shell.script().commands;
        let matching: Vec<_> =
            all.iter().filter(|pattern| commands.iter().any(|command| command.fits(**pattern))).collect();
        (!matching.is_empty()).then(|| matching.iter().all(|pattern| pattern.may_match(&shell.prefilter)))
    });
}

#[test]
fn quoting_and_line_breaks_do_not_get_a_command_past_a_guard() {
    let sandbox = crate::guarded("[[guard]]\npreset = 'destructive'\n[[guard]]\npreset = 'protected-files'");
    let refused = [
        "r$'m' -rf x",
        "# note\\\nrm -rf x",
        "printf 'cd a\\nrm -rf x' | sh",
        "rm \\\n-rf x",
        "echo a > /dev/null/../..$HOME/.env",
    ];
    sandbox.assert_commands(&refused, &["echo a >/dev/null 2>&1"]);
}

#[test]
fn everyday_commands_are_not_parsed() {
    for text in ["git add . && git push", "cargo test --workspace 2>&1 | tail", "npm run format >/dev/null"] {
        let shell = posix(text);
        assert!(!may_write(&shell), "{text}");
        assert!(!may_have_marks(&shell), "{text}");
    }
}
