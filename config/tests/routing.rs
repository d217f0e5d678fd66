//! Seeded properties of routes and trust, over random layers, routes, answers and typos.

use std::collections::BTreeSet;

use fastrand::Rng;
use hookhail_channels::Reach;
use hookhail_config::{
    AlertWord, Approvals, Circumstances, Config, Consent, Environment, Occurrence, Places, Sessions, Subject,
};

const SEEDS: u64 = 1500;
const FILES: [&str; 3] =
    [".config/hookhail/config.toml", "shop/.claude/hookhail.toml", "shop/.claude/hookhail.local.toml"];
const USER: usize = 0;

/// The shared channels: from the user's config, their `.env`, the project's `.env` and its config.
const SHARED: [&str; 5] = ["team", "audit", "slack", "discord", "crew"];
const NAMES: [&str; 7] = ["desktop", "phone", "tablet", "team", "slack", "discord", "crew"];
const BLOCKING: [AlertWord; 4] =
    [AlertWord::Permission, AlertWord::Danger, AlertWord::Question, AlertWord::Input];

/// Each entry of `on`, and the blocking alerts that it takes.
const ENTRIES: [(&str, &[AlertWord]); 11] = [
    ("*", &BLOCKING),
    ("permission", &[AlertWord::Permission, AlertWord::Danger, AlertWord::Question]),
    ("permission_prompt", &[AlertWord::Permission, AlertWord::Danger, AlertWord::Question]),
    ("danger", &[AlertWord::Danger]),
    ("input", &[AlertWord::Input]),
    ("done", &[]),
    ("Stop", &[]),
    ("failed", &[]),
    ("subagent", &[]),
    ("blocked", &[]),
    ("ConfigChange", &[]),
];

#[derive(Clone, Debug)]
struct Route {
    entry: usize,
    to: Option<Vec<&'static str>>,
    /// Neither of the two filters lets the route apply here.
    filter: Option<&'static str>,
    extra: &'static str,
}

#[derive(Clone, Debug, Default)]
struct Layer {
    tables: Vec<String>,
    turns_off: Vec<&'static str>,
    routes: Vec<Route>,
}

impl Layer {
    fn random(rng: &mut Rng, index: usize) -> Self {
        let mut layer = Self::default();
        let table = |name: &str, keys: &str| format!("[channels.{name}]\n{}\n", keys.replace("NAME", name));
        let (ntfy, slack) = (
            "type = 'ntfy'\ntopic = 'http://127.0.0.1:9/NAME'",
            "type = 'slack'\nurl = 'http://127.0.0.1:9/NAME'",
        );
        if index == USER {
            layer.tables = vec![table("team", slack), table("phone", ntfy), table("tablet", ntfy)];
            if rng.bool() {
                layer.tables.push(table("audit", "type = 'file'\npath = '/audit'"));
            }
        } else if index == 1 {
            layer.tables.push(table("crew", slack));
        }
        for name in ["desktop", "terminal", "slack", "phone", "tablet"] {
            let is_defined_here = layer.tables.iter().any(|table| table.contains(&format!(".{name}]")));
            if rng.u8(..7) == 0 && !is_defined_here {
                layer.turns_off.push(name);
            }
        }
        for _ in 0..rng.usize(..4) {
            let to = match rng.u8(..8) {
                0 => None,
                1 => Some(Vec::new()),
                _ => Some((0..rng.usize(1..3)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect()),
            };
            let extra = ["", "", "min_turn = '2m'", "title = 'Note'", "after = '1m'"][rng.usize(..5)];
            let filter = (rng.u8(..5) == 0).then(|| random_filter(rng));
            layer.routes.push(Route { entry: rng.usize(..ENTRIES.len()), to, filter, extra });
        }
        layer
    }

    fn text(&self) -> String {
        let mut text = self.tables.concat();
        for name in &self.turns_off {
            text += &format!("[channels.{name}]\nenabled = false\n");
        }
        for Route { entry, to, filter, extra } in &self.routes {
            let to = to.as_ref().map(|names| format!("to = {names:?}")).unwrap_or_default();
            text += &format!(
                "[[route]]\non = ['{}']\n{to}\n{}\n{extra}\n",
                ENTRIES[*entry].0,
                filter.unwrap_or("")
            );
        }
        text
    }

    fn silences(&self, word: AlertWord) -> bool {
        let is_silence =
            |route: &&Route| route.to.as_ref().is_some_and(Vec::is_empty) && route.filter.is_none();
        self.routes.iter().filter(is_silence).any(|route| ENTRIES[route.entry].1.contains(&word))
    }
}

fn random_filter(rng: &mut Rng) -> &'static str {
    if rng.bool() { "project = '~/clients/*'" } else { "sessions = 'unattended'" }
}

/// Makes one slip in a route or a switch, as a person would.
fn with_typo(text: &str, rng: &mut Rng) -> String {
    let slips = [
        ("[[route]]", "[[routes]]"),
        ("[[route]]", "[[route]"),
        ("on = ", "no = "),
        ("to = ", "too = "),
        ("to = [", "to = "),
        ("min_turn", "min_trun"),
        ("'2m'", "'2 mins ago'"),
        ("project", "projects"),
        ("'unattended'", "'unatended'"),
        ("'done'", "'dnoe'"),
        ("'permission'", "'permision'"),
        ("\"team\"", "\"taem\""),
        ("\"crew\"", "\"crwe\""),
        ("\"slack\"", "\"slakc\""),
        ("\"discord\"", "\"discrod\""),
        ("\"phone\"", "\"phon\""),
        ("enabled", "enabeld"),
        ("= false", "= 'false'"),
        ("[channels.slack]", "[channels.slak]"),
        ("[channels.slack]", "[channel.slack]"),
    ];
    let places = slips.iter().flat_map(|slip| text.match_indices(slip.0).map(move |(at, _)| (at, slip)));
    match rng.choice(places.collect::<Vec<_>>()) {
        Some((at, (right, wrong))) => format!("{}{wrong}{}", &text[..at], &text[at + right.len()..]),
        None => text.into(),
    }
}

struct Home {
    folder: tempfile::TempDir,
    env: Environment,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        let env = Environment::fixed(folder.path().join("shop"), &[("HOME", path), ("USERPROFILE", path)]);
        for inner in [".config/hookhail", "shop/.claude", "shop/.git"] {
            std::fs::create_dir_all(folder.path().join(inner)).unwrap();
        }
        let home = Self { folder, env };
        home.write(".config/hookhail/.env", "SLACK_WEBHOOK_URL=http://127.0.0.1:9/own");
        home.write("shop/.env", "DISCORD_WEBHOOK_URL=http://127.0.0.1:9/api/webhooks/1/abc");
        home
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        // Writing over a file makes some file systems wait for the disk.
        let _ = std::fs::remove_file(&path);
        std::fs::write(path, text).unwrap();
    }

    fn load(&self, texts: &[String]) -> Config {
        for (name, text) in FILES.iter().zip(texts) {
            self.write(name, text);
        }
        Config::load(Places::find(&self.env))
    }

    /// Says Yes to most items, No to some, and leaves the rest. Also gives the channels whose changes got a Yes.
    fn answer(&self, config: &Config, rng: &mut Rng) -> (Approvals, BTreeSet<String>) {
        let mut approvals = Approvals::default();
        for item in &config.channels(&self.env, &approvals).trust_items {
            match rng.u8(..5) {
                0 => approvals.decline(item),
                1 => {}
                _ => approvals.approve(item),
            }
        }
        let items = config.channels(&self.env, &approvals).trust_items.into_iter();
        let changes = items
            .filter(|item| item.consent == Consent::Approved && matches!(item.subject, Subject::Change(_)));
        (approvals, changes.map(|item| item.name).collect())
    }

    /// Each shared channel that would be told what happened, with the alert.
    fn shared_readers(&self, config: &Config, approvals: &Approvals) -> BTreeSet<(String, &'static str)> {
        let channels = config.channels(&self.env, approvals);
        let mut readers = BTreeSet::new();
        // "Waiting" is the same wait as "done", and is left to the tests through the binary.
        for word in AlertWord::ALL.into_iter().filter(|word| *word != AlertWord::Waiting) {
            for verdict in channels.route(&Occurrence::of(word), circumstances(true)) {
                if SHARED.contains(&verdict.slot.name.as_str())
                    && verdict.outcome.is_ok_and(|pick| pick.content != hookhail_config::Content::None)
                {
                    readers.insert((verdict.slot.name.clone(), word.as_str()));
                }
            }
        }
        readers
    }
}

fn circumstances(has_desktop: bool) -> Circumstances {
    Circumstances {
        agent: "claude",
        sessions: Sessions::Interactive,
        needs_sessions_route: false,
        turn_length: None,
        has_desktop,
        desktop_failing: false,
    }
}

fn random_layers(rng: &mut Rng) -> Vec<Layer> {
    (0..FILES.len()).map(|index| Layer::random(rng, index)).collect()
}

fn texts(layers: &[Layer]) -> Vec<String> {
    layers.iter().map(Layer::text).collect()
}

#[test]
fn a_blocked_session_reaches_someone_unless_an_own_or_approved_config_says_otherwise() {
    let (home, mut silent_cases) = (Home::new(), 0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let layers = random_layers(rng);
        let mut texts = texts(&layers);
        if rng.bool() {
            let index = rng.usize(..texts.len());
            texts[index] = with_typo(&texts[index], rng);
        }
        let config = home.load(&texts);
        let (approvals, approved) = home.answer(&config, rng);
        let channels = config.channels(&home.env, &approvals);
        let has_desktop = rng.bool();
        let says = |name: &str, test: &dyn Fn(&Layer) -> bool| {
            test(&layers[USER]) || (approved.contains(name) && layers.iter().any(test))
        };
        let is_off = |name: &'static str| says(name, &|layer| layer.turns_off.contains(&name));
        let has_no_screen = is_off("terminal") && (is_off("desktop") || !has_desktop);
        for word in BLOCKING {
            let verdicts = channels.route(&Occurrence::of(word), circumstances(has_desktop));
            if verdicts.iter().any(|one| one.outcome.is_ok() && one.slot.reach() != Some(Reach::Audit)) {
                continue;
            }
            let is_silenced = |name| says(name, &|layer| layer.silences(word));
            let is_meant =
                is_silenced("desktop") || is_silenced("phone") || is_silenced("tablet") || has_no_screen;
            assert!(
                is_meant,
                "seed {seed}: {word:?} reaches nobody, with {approved:?} approved:\n{}",
                texts.join("---\n")
            );
            silent_cases += 1;
        }
    }
    assert!(silent_cases > 100, "only {silent_cases} cases put the rule to the test");
}

#[test]
fn a_typo_opens_no_shared_channel() {
    let home = Home::new();
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut texts = texts(&random_layers(rng));
        let config = home.load(&texts);
        let (approvals, _) = home.answer(&config, rng);
        let meant = home.shared_readers(&config, &approvals);
        let index = rng.usize(..texts.len());
        texts[index] = with_typo(&texts[index], rng);
        let actual = home.shared_readers(&home.load(&texts), &approvals);
        let opened: Vec<_> = actual.difference(&meant).collect();
        assert!(opened.is_empty(), "seed {seed}: {opened:?}\n{}", texts.join("---\n"));
    }
}

#[test]
fn a_filter_opens_no_shared_channel() {
    let home = Home::new();
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut layers = random_layers(rng);
        let readers = |layers: &[Layer]| {
            let config = home.load(&texts(layers));
            let mut approvals = Approvals::default();
            for item in &config.channels(&home.env, &approvals).trust_items {
                approvals.approve(item);
            }
            home.shared_readers(&config, &approvals)
        };
        let unfiltered = readers(&layers);
        // A filter on `to = []` is there to end the silence elsewhere.
        let routes = layers.iter_mut().flat_map(|layer| &mut layer.routes);
        let Some(route) = rng.choice(routes.filter(|route| route.to != Some(Vec::new())).collect::<Vec<_>>())
        else {
            continue;
        };
        route.filter = route.filter.or(Some(random_filter(rng)));
        let filtered = readers(&layers);
        let opened: Vec<_> = filtered.difference(&unfiltered).collect();
        assert!(opened.is_empty(), "seed {seed}: {opened:?}\n{}", texts(&layers).join("---\n"));
    }
}
