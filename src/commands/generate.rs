//! `completions`, `man` and `schema`: files made from the definitions of the command line and the config.

use anyhow::Result;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::Roff;

use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn completions(args: Args, mut cli: clap::Command) -> Result<bool> {
    // The generator panics if it cannot write, as when stdout is a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "hookhail", &mut script);
    ui::say(String::from_utf8(script)?.trim_end());
    Ok(true)
}

/// One page, with a part for each command, so that there is one file to install.
pub fn man(cli: clap::Command) -> Result<bool> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    let (top, mut head) = (Man::new(cli.clone()), Vec::new());
    top.render_title(&mut head)?;
    top.render_name_section(&mut head)?;
    top.render_synopsis_section(&mut head)?;
    top.render_options_section(&mut head)?;
    let mut page = String::from_utf8(head)? + ".SH COMMANDS\n";
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (part, mut text) = (Man::new(command.clone()), Vec::new());
        part.render_synopsis_section(&mut text)?;
        part.render_description_section(&mut text)?;
        part.render_options_section(&mut text)?;
        page += &Roff::new().control("SS", [command.get_name()]).to_roff();
        let text = String::from_utf8(text)?;
        page.extend(
            text.split_inclusive('\n').map(|line| if line.starts_with(".SH") { ".PP\n" } else { line }),
        );
    }
    // Each section came with the same two lines of definitions, and the first pair serves for all.
    let definitions: String =
        page.split_inclusive('\n').take_while(|line| !line.starts_with(".TH")).collect();
    ui::say(format!("{definitions}{}", page.replace(&definitions, "").trim_end()));
    Ok(true)
}

pub fn schema() -> Result<bool> {
    ui::json(&hookhail_config::schema())?;
    Ok(true)
}
