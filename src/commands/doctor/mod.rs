//! `doctor`: checks each link from Claude Code to the user, and gives the cure for what is wrong.

mod backlog;
mod files;
mod findings;
mod hooks;
mod replies;
mod services;

use std::env::consts::{ARCH, OS};

use anyhow::Result;
use hookhail_config::Environment;
use serde_json::json;

use self::findings::{Finding, Findings, Level};
use self::hooks::Hooks;
use crate::actions::{self, route_table};
use crate::agents::claude::settings::{Registered, Version};
use crate::{clock, ui};

#[derive(clap::Args)]
#[command(after_help = "\
Run it in your project, from the terminal in which you start Claude Code. It sends no alert, and its
report holds no secret. The exit status is 1 if it finds a problem.

Example:
  cd my-project && hookhail doctor")]
pub struct Args {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, store) = actions::load(env);
    let channels = config.channels(env, &store.approvals());
    let mut table = route_table::table(&channels, env);
    let mut findings = Findings::new(&channels.masker, &config.places.home);
    let checks = async {
        findings.area = "Hooks";
        let (registered, version) = (Registered::find(&config.places, env), Version::installed(env).await);
        Hooks { registered, version, config: &config, env }.check(&mut findings);
        replies::check(&channels, version, &store, env, clock::now(), &mut findings);
        findings.area = "Config";
        files::check(&channels, env, &mut findings).await;
        findings.area = "Channels";
        services::check(&channels, &table, env, &mut findings).await;
        findings.area = "State";
        backlog::check(&store, &channels, env, clock::now(), &mut findings);
    };
    ui::with_progress("Checking", || actions::block_on(checks))?;
    for row in &mut table {
        let cells = row.channels.iter_mut().flat_map(|cell| [&mut cell.channel, &mut cell.remark]);
        cells.chain([&mut row.event]).for_each(|text| *text = findings.safe(text));
    }

    let problems = findings.all.iter().filter(|finding| finding.level == Level::Problem).count();
    let (version, system) = (env!("CARGO_PKG_VERSION"), format!("{OS} {ARCH}"));
    if args.json {
        ui::json(&json!({
            "ok": problems == 0, "version": version, "system": system, "findings": findings.all, "routes": table,
        }))?;
    } else {
        ui::say(format!("hookhail {version} on {system}"));
        for area in findings.all.chunk_by(|one, next| one.area == next.area) {
            section(area[0].area, area.iter().flat_map(lines));
        }
        section("Routes", route_table::lines(&table));
        ui::say(match problems {
            0 => ui::good("\nNo problems."),
            1 => ui::bad("\n1 problem."),
            count => ui::bad(&format!("\n{count} problems.")),
        });
    }
    Ok(problems == 0)
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) {
    ui::say(format!("\n{}", ui::strong(heading)));
    lines.into_iter().for_each(|line| ui::say(format!("  {line}")));
}

fn lines(finding: &Finding) -> impl Iterator<Item = String> {
    let mark = match finding.level {
        Level::Ok => ui::good("ok     "),
        Level::Note => ui::notable("note   "),
        Level::Problem => ui::bad("problem"),
    };
    let cure = finding.cure.iter().map(|cure| format!("         {}", ui::strong(cure)));
    [format!("{mark}  {}", finding.text)].into_iter().chain(cure)
}
