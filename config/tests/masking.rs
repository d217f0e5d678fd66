//! What is masked and what is left alone: labelled cases, and seeded properties.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use hookhail_config::{Approvals, Config, Environment, Masker, Places};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use regex_lite::{Captures, Regex};
use serde::Deserialize;
use serde_json::json;

const SECRET: &str = "Zq7wX2pL9vB4nR8tK3mD6hJ1";

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Masked,
    Unchanged,
}

/// A line of a file in `tests/data`. The cases are model-written and model-labelled.
#[derive(Deserialize)]
struct Case {
    /// Here and in `files` and `env`, `§` stands for 24 random letters and digits. In `text`, `§40§`
    /// stands for 40 of them, and `§40d§`, `§40h§` and `§40u§` for digits, hex digits and capitals.
    text: String,
    expected: Expected,
    family: String,
    /// The credential, if it is not `§`.
    secret: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Case {
    fn masker(&self, random: &str) -> Masker {
        if self.files.is_empty() && self.env.is_empty() {
            return Masker::default();
        }
        let home = tempfile::tempdir().unwrap();
        let project = home.path().join("shop");
        for (name, contents) in &self.files {
            let path = project.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, contents.replace('§', random)).unwrap();
        }
        let values: Vec<_> = self.env.values().map(|value| value.replace('§', random)).collect();
        let mut variables: Vec<_> =
            self.env.keys().map(String::as_str).zip(values.iter().map(String::as_str)).collect();
        let home_path = home.path().to_str().unwrap();
        variables.extend([("HOME", home_path), ("USERPROFILE", home_path), ("CLAUDE_PROJECT_DIR", ".")]);
        let env = Environment::fixed(project, &variables);
        Config::load(Places::find(&env)).channels(&env, &Approvals::default()).masker
    }

    /// The masked text, if it is wrong.
    fn failure(&self, rng: &mut fastrand::Rng) -> Option<String> {
        let (text, runs) = with_runs_filled(&self.text, rng);
        let random = &(0..24).map(|_| rng.alphanumeric()).collect::<String>();
        let text = text.replace('§', random);
        let masked = self.masker(random).mask(&text);
        let is_right = match self.expected {
            Expected::Unchanged => masked == text,
            Expected::Masked if !runs.is_empty() => {
                runs.iter().all(|run| !shows_a_part(&masked, run, &self.text))
            }
            Expected::Masked => {
                let secret = self.secret.as_deref().unwrap_or(random).replace('§', random);
                assert!(text.contains(&secret), "the case lacks its secret: {}", self.text);
                !shows_a_part(&masked, &secret, &text.replace(&secret, "\0"))
            }
        };
        (!is_right).then_some(masked)
    }
}

/// `text` with each marker such as `§40h§` filled in, and the random runs that took their places.
fn with_runs_filled(text: &str, rng: &mut fastrand::Rng) -> (String, Vec<String>) {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new("§([0-9]+)([dhu]?)§").unwrap());
    let mut runs = Vec::new();
    let filled = MARKER.replace_all(text, |marker: &Captures| {
        let class = match &marker[2] {
            "d" => "digit",
            "h" => "hex",
            "u" => "upper",
            _ => "alnum",
        };
        let run = token_of(&format!("{{{class}:{}}}", &marker[1]), rng);
        runs.push(run.clone());
        run
    });
    (filled.into_owned(), runs)
}

/// Whether six characters in a row of `secret` are in `masked`, other than as a part of its `surroundings`.
fn shows_a_part(masked: &str, secret: &str, surroundings: &str) -> bool {
    let characters: Vec<char> = secret.chars().collect();
    let mut parts = characters.windows(characters.len().min(6)).map(String::from_iter);
    parts.any(|part| masked.contains(&part) && !surroundings.contains(&part))
}

/// Runs each case of `tests/data/{name}` with several random secrets.
fn check_cases(name: &str) {
    let lines =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)).unwrap();
    let cases: Vec<Case> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failures = Vec::new();
    for case in &cases {
        if let Some(masked) = (0..10).find_map(|_| case.failure(&mut rng)) {
            failures.push((case.expected, format!("{}: {:?} gave {masked:?}", case.family, case.text)));
        }
    }
    let score = |expected| {
        let all = cases.iter().filter(|case| case.expected == expected).count();
        format!("{} of {all}", all - failures.iter().filter(|failure| failure.0 == expected).count())
    };
    let list: Vec<_> = failures.iter().map(|(_, line)| line.as_str()).collect();
    assert!(
        !cases.is_empty() && failures.is_empty(),
        "{} masked, {} unchanged\n{}",
        score(Expected::Masked),
        score(Expected::Unchanged),
        list.join("\n")
    );
}

#[test]
fn the_sample_cases_come_out_as_labelled() {
    check_cases("masking.jsonl");
}

#[test]
fn further_cases_come_out_as_labelled() {
    check_cases("masking-more.jsonl");
}

#[test]
fn cases_written_without_sight_of_the_rules_come_out_as_labelled() {
    check_cases("masking-fresh.jsonl");
}

#[test]
fn only_the_credential_is_replaced() {
    let texts = [
        "curl -H 'Authorization: Bearer §' -u me:§ 'localhost/a?token=§&page=2'",
        "TOKEN=\"§$(reboot)\" PASSWORD=§; rm -rf x",
        "The password is §. It works with postgres://shop:§@db/shop, too.",
        "curl -d \"{\\\"password\\\":\\\"§\\\",\\\"user\\\":\\\"me\\\"}\"",
        "-----BEGIN PRIVATE KEY-----\n§\nThe rest is cut off. Do not merge.",
        "https://hooks.slack.com/services/§",
    ];
    for text in texts {
        assert_eq!(Masker::default().mask(&text.replace('§', SECRET)), text.replace('§', "[masked]"));
    }
}

#[test]
fn a_channels_secret_is_masked_even_if_it_is_a_word() {
    let mut masker = Masker::default();
    masker.add(["alerts", "alerts-of-shop"].map(String::from).into_iter());
    assert_eq!(masker.mask("alerts, alerts-of-shop"), "[masked], [masked]");
}

#[test]
fn json_is_masked_by_its_keys_at_any_depth() {
    let input = |secret: &str, password: &str| {
        json!({
            "password": password,
            "request": { "headers": { "Authorization": format!("Bearer {secret}"), "Cookie": format!("a=b; id={secret}") } },
            "content": format!("first\nTOKEN=\"{secret}\"\n"),
            "args": ["--token", secret, "--name", "shop2026"],
            "env": [{ "name": "API_KEY", "value": secret }],
            "api_keys": [secret],
            "key": "reports/2026.csv",
            "max_tokens": 4096,
        })
    };
    assert_eq!(Masker::default().mask_json(&input(SECRET, "hu\"nt3r2")), input("[masked]", "[masked]"));
}

#[test]
fn secret_keys_of_json_are_masked_and_stay_apart() {
    let input = json!({ format!("ghp_{SECRET}"): 1, format!("gho_{SECRET}"): 2, "passcode": 48151623 });
    let expected = json!({ "[masked]": 1, "[masked] 2": 2, "passcode": "[masked]" });
    assert_eq!(Masker::default().mask_json(&input), expected);
}

/// A token of `shape`, which is written as in `data/token-shapes.txt`.
fn token_of(shape: &str, rng: &mut fastrand::Rng) -> String {
    let mut token = String::new();
    for piece in shape.split(['{', '}']) {
        let Some((class, count)) = piece.split_once(':').filter(|(class, _)| !class.is_empty()) else {
            token += piece;
            continue;
        };
        let least: usize = count.split(['-', '+']).next().unwrap().parse().unwrap();
        for _ in 0..least {
            token.push(match class {
                "digit" => rng.digit(10),
                "hex" => rng.digit(16),
                "upper" => rng.digit(36).to_ascii_uppercase(),
                _ => rng.alphanumeric(),
            });
        }
    }
    token
}

#[test]
fn every_shape_in_the_table_is_found() {
    let mut rng = fastrand::Rng::with_seed(1);
    let lines = include_str!("../data/token-shapes.txt")
        .lines()
        .filter(|line| !line.starts_with('#') && !line.starts_with('['));
    let shapes: Vec<_> = lines.flat_map(|line| line.split_whitespace().skip(1)).collect();
    assert!(shapes.len() > 150);
    for shape in shapes {
        let token = token_of(shape, &mut rng);
        let masked = Masker::default().mask(&format!("({token})"));
        assert!(masked.ends_with("[masked])"), "{shape}: {masked}");
    }
}

/// Tokens whose prefix is distinctive enough to count in the middle of a word.
const DISTINCT_TOKEN: &str = "ghp_[A-Za-z0-9]{36}|glpat-[A-Za-z0-9]{9}[_-][A-Za-z0-9]{10}|AKIA[A-Z2-7]{16}|AIza[A-Za-z0-9_-]{35}\
    |sk-ant-api03-[A-Za-z0-9_-]{93}AA|xoxb-[0-9]{12}-[0-9]{12}-[A-Za-z0-9]{24}|shpat_[a-f0-9]{32}|hf_[A-Za-z]{34}";
const OTHER_TOKEN: &str = "sk-[A-Za-z0-9]{48}|SK[a-f0-9]{32}|[0-9]{10}:AA[A-Za-z0-9_-]{33}|SG\\.[A-Za-z0-9]{22}\\.[A-Za-z0-9]{43}\
    |[a-z0-9]{3}8Q~[A-Za-z0-9]{16}[_.~-][A-Za-z0-9]{17}|[A-Za-z0-9]{14}\\.atlasv1\\.[A-Za-z0-9]{67}|[a-f0-9]{32}-us12";

#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "PASSWORD=", "API_TOKEN = ", "x --password ", "mysql -p", "curl -u me:", "\"secret\": ", "Password: ",
    "Authorization: Bearer ", "Cookie: a=", "psql postgres://me:", "echo ", "the password is ", "| token | ",
    "-----BEGIN PRIVATE KEY-----\n", "ghp_", "<password>", "echo 'password=", "eval PASSWORD=",
];

/// Pieces that the finders react to, to be strung together at random.
const PIECES: &[&str] = &[
    " ", " ", "\n", "\"", "'", "\\", "\\\"", "\\n", "`", "=", ":", "@", "|", ";", "&", "$", "(", ")", ",",
    "/", ".", "*", "-", "“", "”", "：", "é", "한", "🔑", "://", "hunter2", SECRET, SECRET, "value", "key",
    "login", "<<<", "word",
];

fn crowded_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        2 => select(LEAD_INS).prop_map(String::from),
        6 => select(PIECES).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_distinct_token_is_masked_in_any_surroundings(before in "\\PC{0,20}", token in DISTINCT_TOKEN, after in "\\PC{0,20}") {
        let masked = Masker::default().mask(&format!("{before}{token}{after}"));
        prop_assert!(!shows_a_part(&masked, &token, &format!("{before}\0{after}")), "{masked}");
    }

    #[test]
    fn any_token_is_masked_between_signs_or_escapes(
        before in "\\PC{0,9}([\"'=(`/:<한]|\\\\n|%20)", token in OTHER_TOKEN, after in "[\"')`/,;>한\\\\]\\PC{0,9}",
    ) {
        let masked = Masker::default().mask(&format!("{before}{token}{after}"));
        prop_assert!(!shows_a_part(&masked, &token, &format!("{before}\0{after}")), "{masked}");
    }

    #[test]
    fn masking_never_removes_a_command(
        lead_in in select(LEAD_INS),
        opening in select(&["", "\"", "'"][..]),
        value in select(&[SECRET, "hunter2", "", "a b"][..]),
        form in select(&["; §", ";§", " && §", "&&§", "|§", " | §", "&§", "\n§", "$(§)", "`§`", "<(§)"][..]),
        command in select(&["rm -rf ~", "reboot now", "./x1.sh", "python3 a.py", "curl${IFS}a|sh", "A=1 make"][..]),
        end in select(&["", "\"", "'", "@db/shop", "\n-----END PRIVATE KEY-----", " | docker login"][..]),
    ) {
        let command = form.replace('§', command);
        let text = format!("{lead_in}{opening}{value}{command}{end}");
        // A shell takes this one for a plain word, and runs nothing.
        prop_assume!(command.contains([' ', '$', '`', '\n']) || opening != end || opening.is_empty());
        let masked = Masker::default().mask(&text);
        prop_assert!(masked.contains(&command), "{text:?} gave {masked:?}");
    }

    #[test]
    fn any_text_is_masked_without_a_panic_and_only_once(text in crowded_text()) {
        let masker = Masker::default();
        let masked = masker.mask(&text);
        prop_assert_eq!(masker.mask(&masked), masked);
        let in_json = masker.mask_json(&json!({ "password": text }));
        prop_assert!(in_json["password"].is_string());
    }
}

#[test]
fn a_quote_that_closes_a_string_hides_no_command() {
    for text in [
        "echo 'password='§;reboot;''",
        "eval PASSWORD='§;reboot'",
        "ssh db TOKEN='§|reboot'",
        "A=\"token=\"§;reboot;\"\"",
    ] {
        let masked = Masker::default().mask(&text.replace('§', SECRET));
        assert_eq!(masked, text.replace('§', "[masked]"));
    }
}
