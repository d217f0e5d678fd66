//! The command line. One definition feeds the parser, the help, the completions and the man page.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use hookhail_config::Environment;

use crate::actions::other_agents::Choice;
use crate::commands::{
    allow, away, doctor, focus, generate, init, install, listen, log, mute, send, setup, stats, status,
    test_send, trust, uninstall,
};
use crate::{hook, ui};

/// Tells you when Claude Code needs you: on the desktop, in Slack, Discord, ntfy and more.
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
    /// Check everything, and give the cure for each problem
    Doctor(doctor::Args),
    /// Send a sample alert, and print each channel's result
    TestSend(test_send::Args),
    /// Send an alert from a script
    Send(send::Args),
    /// Approve this project's destinations, and its changes to your own channels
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
    /// Read one event on stdin; `install` registers this
    Hook(Choice),
    /// Print the replies for the agent that starts this; its plugin does
    #[command(hide = true)]
    Listen(listen::Args),
}

pub fn run(args: &[OsString]) -> u8 {
    let command = match Cli::try_parse_from([&"hookhail".into()].into_iter().chain(args)) {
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
