//! `setup`: from nothing to a first alert, by questions on a terminal or by flags.

mod draft;
mod first_message;
mod guide;
mod interview;
mod question;
mod risks;
mod save;
mod subscribe;

use std::io::IsTerminal;

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::PossibleValuesParser;
use hookhail_channels::{Invalid, REGISTRY, Reach};
use hookhail_config::{Approvals, Config, Environment, Places};

use self::draft::{ANSWER, Draft, REPLY, SHARED, TOPIC};
use crate::actions::trial::{self, Trial};
use crate::actions::{self, approval, other_agents, registration, route_table};
use crate::store::Store;
use crate::{focus, ui};

#[derive(clap::Args)]
pub struct Args {
    /// The type of channel to add or change [default: ask]
    #[arg(value_name = "TYPE", value_parser = PossibleValuesParser::new(REGISTRY.iter().map(|spec| spec.kind)))]
    kind: Option<String>,
    /// The channel's name [default: its type]
    #[arg(long, requires = "kind", value_parser = plain_name)]
    name: Option<String>,
    /// A setting that is no secret, such as server=push.example.org
    #[arg(long, requires = "kind", value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Take a setting from a variable, such as token=BOT_TOKEN
    #[arg(long, requires = "kind", value_name = "KEY=VARIABLE")]
    from_env: Vec<String>,
    /// Take a setting from the next line of stdin
    #[arg(long, requires = "kind", value_name = "KEY")]
    from_stdin: Vec<String>,
    /// Add buttons that allow or deny a request
    #[arg(long, requires = "kind")]
    answer: bool,
    /// Send your replies to the session, where they can run code
    #[arg(long, requires = "kind")]
    reply: bool,
    /// Ask nothing. Any flag that gives a setting implies this
    #[arg(long, short)]
    yes: bool,
    /// Do not register the hooks
    #[arg(long)]
    no_install: bool,
    /// Do not send a test
    #[arg(long)]
    no_test: bool,
    #[command(flatten)]
    target: registration::Target,
}

fn plain_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_plain { Ok(name.into()) } else { Err("must be a letter, then letters, digits, - and _") }
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let has_settings = args.answer
        || args.reply
        || [&args.set, &args.from_env, &args.from_stdin].iter().any(|all| !all.is_empty());
    let may_ask = ui::can_ask() && !args.yes && !has_settings;
    let version = if args.no_install { None } else { args.target.version(env)? };
    if let Some(version) = version {
        ui::say(format!("{} Claude Code {version}", ui::good("Found")));
    }
    let added = add_channels(&args, may_ask, env)?;

    let (config, store) = actions::load(env);
    if !args.no_install {
        registration::register(&args.target, version, false, &config, env)?;
        other_agents::offer_each(may_ask, env)?;
    }
    approval::seek(may_ask, &config, &store, env)?;
    let is_working = args.no_test || send_test(added, &store, env)?;
    tell_of_holding(env);
    Ok(is_working)
}

fn send_test(added: Vec<String>, store: &Store, env: &Environment) -> Result<bool> {
    ui::say("\nSending a test:");
    // Only the user's own files count, so that no test reaches a project's channel of the same name.
    let report = trial::run(
        &Trial { channels: to_test(added, env), advises_on_local: true, ..Trial::default() },
        &own_config(env),
        store,
        env,
    )?;
    report.print();
    Ok(report.ok)
}

/// The test came at once, so a user who now tries a real alert at the desk would think that it is lost.
fn tell_of_holding(env: &Environment) {
    let config = own_config(env);
    let own = config.channels(env, &Approvals::default());
    let mut ready = own.slots.iter().filter_map(|slot| slot.ready());
    if !ready.any(|channel| channel.connection.spec.reach == Reach::Remote) {
        return;
    }
    let wait = match config.own_preferences().grace {
        None => "20 s if it is urgent, and 60 s if not".into(),
        Some(grace) if grace.value.0.is_zero() => return,
        Some(grace) => format!("{} s", grace.value.0.as_secs_f64()),
    };
    ui::say(format!("\nWhile you are at the desk, an alert for your phone or chat waits {wait}."));
    ui::say("If you answer first, it is not sent. Run `hookhail away` as you leave, and alerts go at once.");
}

/// The channels that were just set up, or else the user's personal ones. Others have readers who expect no test.
fn to_test(added: Vec<String>, env: &Environment) -> Vec<String> {
    if !added.is_empty() {
        return added;
    }
    let config = own_config(env);
    let own = config.channels(env, &Approvals::default());
    let personal = own.slots.iter().filter(|slot| !slot.is_shared() && !slot.is_stand_in());
    let mut names: Vec<_> = personal.map(|slot| slot.name.clone()).collect();
    let prefers_terminal = focus::prefers_terminal(env);
    if prefers_terminal {
        names.retain(|name| name != "desktop");
    }
    if names.is_empty() || prefers_terminal {
        names.push("terminal".into());
    }
    names
}

/// Gives the names of the channels that it has saved.
fn add_channels(args: &Args, may_ask: bool, env: &Environment) -> Result<Vec<String>> {
    let mut added = Vec::new();
    let named = args.kind.as_deref().and_then(hookhail_channels::spec);
    if named.is_none() && !may_ask {
        ui::say(ui::faint("No channel is added. For that, name its type: `hookhail setup ntfy`."));
        return Ok(added);
    }
    loop {
        let config = own_config(env);
        let own = config.channels(env, &Approvals::default());
        let chosen = if named.is_some() { named } else { interview::choose(&own)? };
        let Some(spec) = chosen else { return Ok(added) };
        let mut draft = Draft::new(spec, args.name.as_deref(), &own)?;
        take_given(&mut draft, args, may_ask, env)?;
        if !may_ask || interview::fill(&mut draft)? {
            added.push(draft.name.clone());
            finish(draft, may_ask, env)?;
        }
        if named.is_some() {
            return Ok(added);
        }
    }
}

/// The user's config, with no project's on top of it.
fn own_config(env: &Environment) -> Config {
    Config::load_own(Places::find(env))
}

/// Takes the settings that the flags give, and those that well-known variables do.
fn take_given(draft: &mut Draft, args: &Args, may_ask: bool, env: &Environment) -> Result<()> {
    // In a guided run, the shell's variable may be an application's own.
    for known in draft.spec.env {
        let Some(value) = env.var(known.name) else { continue };
        if !may_ask || ui::confirm(&format!("Use {} from the environment?", known.name), true)? {
            draft.set(known.key, &value)?;
            ui::say(format!("Took `{}` from {}", known.key, known.name));
        }
    }
    for pair in &args.set {
        let (key, value) = pair.split_once('=').context("--set takes KEY=VALUE")?;
        if key == SHARED {
            draft.shared =
                Some(value.trim().to_lowercase().parse().context("`shared` must be true or false")?);
            continue;
        }
        if draft.key(key)?.hides(value) {
            bail!(
                "`{key}` is a secret, and others can see a program's arguments. {}",
                ways_to_give(draft, key)
            );
        }
        draft.set(key, value)?;
    }
    for pair in &args.from_env {
        let (key, name) = pair.split_once('=').context("--from-env takes KEY=VARIABLE")?;
        draft.key(key)?;
        let unset = || anyhow!("the variable for `{key}` is not set. Give its name, without a `$`");
        draft.set(key, &env.var(name).ok_or_else(unset)?)?;
    }
    let mut lines = (!args.from_stdin.is_empty()).then(|| std::io::stdin().lines()).into_iter().flatten();
    for key in &args.from_stdin {
        draft.key(key)?;
        let line = lines.next().ok_or_else(|| anyhow!("stdin has no line for `{key}`"))??;
        draft.set(key, line.trim_start_matches('\u{feff}'))?;
    }
    if args.answer {
        draft.set(ANSWER, "true").map_err(|_| anyhow!("{} cannot take answers", draft.spec.kind))?;
    }
    if args.reply {
        draft.set(REPLY, "true").map_err(|_| anyhow!("{} cannot take replies", draft.spec.kind))?;
    }
    Ok(())
}

fn ways_to_give(draft: &Draft, name: &str) -> String {
    match draft.key(name) {
        Ok(key) if key.hides("@") => {
            format!("Give it with --from-env {name}=VARIABLE or --from-stdin {name}")
        }
        Ok(_) => format!("Give it with --set {name}=VALUE"),
        Err(_) => "Correct it".into(),
    }
}

/// Saves the channel, and tells what the user must know or do.
fn finish(mut draft: Draft, may_ask: bool, env: &Environment) -> Result<()> {
    draft.invent_topic()?;
    let refusal = |Invalid { key, reason, .. }| {
        let cure = if key == ANSWER || key == REPLY {
            format!("Leave --{key} out")
        } else {
            ways_to_give(&draft, &key)
        };
        anyhow!("{}: `{key}` {reason}. {cure}", draft.spec.kind)
    };
    let host = draft.open().map_err(refusal)?.address();
    let has_topic = draft.settings.contains_key(TOPIC);
    risks::tell(&mut draft, &host, may_ask)?;
    save::save(&draft, &Places::find(env))?;

    let config = own_config(env);
    let own = config.channels(env, &Approvals::default());
    let Some(saved) = own.slot(&draft.name).and_then(|slot| slot.ready()) else {
        own.problems.iter().for_each(|problem| ui::error(&problem.to_string()));
        bail!("`{}` is saved, but cannot be used until that is corrected", draft.name);
    };
    if !route_table::reaches(&route_table::table(&own, env), &draft.name) {
        ui::error(&format!("none of your routes leads to `{}`. Add it to a route's `to`.", draft.name));
    } else if let Some((cause, cure)) = crate::alerts::unreachable_warning(&own) {
        ui::error(&format!("{cause}. {cure}."));
    }

    match hookhail_channels::ntfy_topic_url(&saved.destination) {
        // What is not a terminal may be a CI log, and the topic is a secret.
        Some(url) if std::io::stdout().is_terminal() => subscribe::show(&url)?,
        Some(_) => ui::say(
            "Install the ntfy app on your phone, and subscribe to the saved topic. On a terminal, `setup` shows it as a QR code.",
        ),
        None => {}
    }
    if has_topic && may_ask {
        ui::say("Press Enter once you have subscribed in the ntfy app.");
        std::io::stdin().read_line(&mut String::new())?;
    }
    Ok(())
}
