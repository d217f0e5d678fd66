//! The command line. One definition feeds the parser, the help, the completions and the man page.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use hookhail_config::Environment;

use crate::actions::other_agents::Choice;
use crate::commands::{
    allow, away, doctor, focus, generate, init, install, listen, log, mute, send, setup, stats, status,
    test_send, trust, uninstall,
};
use crate::{hook, ui};

/// Tells you when Claude Code or another agent needs you: on the desktop, in Slack, Discord, ntfy and more.
#[derive(Parser)]
#[command(name = "hookhail", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Choose channels, register the hooks and send a test
    Setup(setup::Args),
    /// Register the hooks in the settings of Claude Code or another agent
    Install(install::Args),
    /// Remove the hooks from the settings of Claude Code or another agent
    Uninstall(uninstall::Args),
    /// Write a commented config for this project
    Init(init::Args),
    /// Check everything, and say how to fix each problem
    Doctor(doctor::Args),
    /// Send a sample alert, and print each channel's result
    TestSend(test_send::Args),
    /// Send an alert from a script
    Send(send::Args),
    /// Approve this project's channels, and its changes to your own channels
    Trust(trust::Args),
    /// Show which sessions wait for you, and what is held or failing
    Status(status::Args),
    /// Show what each event led to on each channel, and why
    Log(log::Args),
    /// Say that you have left, so that alerts go out at once
    Away(away::Args),
    /// Say that you are at the desk again
    Back,
    /// Hold alerts back, and sum them up afterwards
    Mute(mute::Args),
    /// End a mute
    Unmute(mute::UnmuteArgs),
    /// Go to the terminal of the session that needs you most
    Focus(focus::Args),
    /// Show how long sessions waited for you, and which prompts cost the most
    Stats(stats::Args),
    /// Propose Claude Code permission rules for the prompts that you always approve
    Allow(allow::Args),
    /// Print a shell's completion script
    Completions(generate::Args),
    /// Print the man page
    Man,
    /// Print the JSON Schema of the config files
    Schema,
    /// Read one of an agent's events on stdin. `install` registers this
    Hook(Choice),
    /// Print the replies for the agent that starts this; its plugin does
    #[command(hide = true)]
    Listen(listen::Args),
}

/// `--help` lists the commands under these headings.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Set up", &["setup", "install", "uninstall", "init", "trust"]),
    ("Check", &["doctor", "test-send", "log"]),
    ("Every day", &["status", "focus", "away", "back", "mute", "unmute"]),
    ("Fewer prompts", &["stats", "allow"]),
    ("For scripts", &["send", "hook"]),
    ("For your shell and editor", &["completions", "man", "schema"]),
];

const EXAMPLES: &str = "\
Examples:
  hookhail setup              Start here
  hookhail setup telegram     Add a channel that you can reply from
  hookhail doctor             Why does nothing arrive?
  hookhail COMMAND --help     All about one command";

/// clap has one heading for all commands, so the list is put together here.
fn with_grouped_help(cli: clap::Command) -> clap::Command {
    let heading = cli.get_styles().get_header();
    let mut list = String::new();
    for (group, names) in GROUPS {
        list += &format!("{heading}{group}:{heading:#}\n");
        for name in names {
            let about = cli.find_subcommand(name).and_then(clap::Command::get_about);
            list += &format!("  {name:<12} {}\n", about.cloned().unwrap_or_default());
        }
        list += "\n";
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    cli.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}\n\n{EXAMPLES}"))
}

fn parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    let words = [OsString::from("hookhail")].into_iter().chain(args.iter().cloned());
    Cli::from_arg_matches(&with_grouped_help(Cli::command()).try_get_matches_from(words)?)
}

pub fn run(args: &[OsString]) -> u8 {
    let command = match parse(args) {
        Ok(cli) => cli.command,
        Err(error) if error.use_stderr() && args.first().is_some_and(|word| word == "hook") => {
            return hook::refuse("the hook was given an argument that it does not know");
        }
        Err(error) => {
            let _ = error.print();
            return error.use_stderr().into();
        }
    };
    let env = &Environment::current();
    let succeeded = match command {
        Command::Setup(args) => setup::run(args, env),
        Command::Install(args) => install::run(args, env),
        Command::Uninstall(args) => uninstall::run(args, env),
        Command::Init(args) => init::run(args, env),
        Command::Doctor(args) => doctor::run(args, env),
        Command::Focus(args) => focus::run(args, env),
        Command::Stats(args) => stats::run(args, env),
        Command::Allow(args) => allow::run(args, env),
        Command::Completions(args) => generate::completions(args, Cli::command()),
        Command::Man => generate::man(Cli::command()),
        Command::Schema => generate::schema(),
        Command::TestSend(args) => test_send::run(args, env),
        Command::Send(args) => send::run(args, env),
        Command::Trust(args) => trust::run(args, env),
        Command::Status(args) => status::run(args, env),
        Command::Log(args) => log::run(args, env),
        Command::Away(args) => away::away(args, env),
        Command::Back => away::back(env),
        Command::Listen(args) => listen::run(args, env),
        Command::Mute(args) => mute::mute(args, env),
        Command::Unmute(args) => mute::unmute(args, env),
        Command::Hook(choice) => return hook::run(choice.agent()),
    };
    match succeeded {
        Ok(succeeded) => (!succeeded).into(),
        Err(error) => {
            ui::error(&format!("{error:#}"));
            1
        }
    }
}
