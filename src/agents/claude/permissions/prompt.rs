//! A past permission prompt, as the exact rules that would have spared it.

use std::path::Path;

use hookhail_channels::text::MASK;
use hookhail_config::data::{ALLOW_RULES, PROTECTED_FILES};
use hookhail_config::{EDIT_TOOLS, Project};

use super::Rule;
use crate::model::Waited;
use crate::policy::danger::{self, Command, Shell};

#[derive(Debug, Default)]
pub struct Prompt {
    pub approved: bool,
    /// One for each part that Claude Code asks about.
    pub(super) needs: Vec<Rule>,
    /// Whether rules for `needs` would surely have spared it.
    pub(super) can_be_spared: bool,
    /// Whether a rule may be made from it.
    pub(super) can_teach: bool,
    pub(super) is_dangerous: bool,
}

impl Prompt {
    /// `None` for another project's wait, and for one that was no permission prompt with a known answer.
    pub fn of(waited: &Waited, project: &Project) -> Option<Self> {
        let approved = waited.approved.filter(|_| waited.project_dir == project.identity())?;
        let target = waited.target.as_str();
        let single = |need: Option<Rule>, can_teach| Self {
            needs: need.into_iter().collect(),
            can_be_spared: true,
            can_teach,
            ..Self::default()
        };
        let mut prompt = match waited.tool.as_str() {
            "Bash" => Self::for_command(target),
            "WebFetch" => single(domain(target), true),
            "WebSearch" => single(Some(Rule::WebSearch), true),
            tool if EDIT_TOOLS.contains(&tool) => {
                let names = names_in(project, Path::new(target));
                let is_ordinary = names.iter().flatten().all(|name| !is_sensitive(name));
                single(names.map(Rule::File), is_ordinary)
            }
            // A rule for any other tool, such as an MCP server's, would allow every input.
            _ => Self::default(),
        };
        let is_whole = !target.ends_with('…') && !target.contains(MASK);
        prompt.can_be_spared &= is_whole && !prompt.needs.is_empty();
        Some(Self { approved, can_teach: prompt.can_teach && prompt.can_be_spared, ..prompt })
    }

    fn for_command(text: &str) -> Self {
        let shell = Shell::new(text.into());
        let commands = &shell.script().commands;
        let parts = asked_about(commands);
        let is_dangerous = !danger::marks_in(&shell).is_empty();
        let is_argument =
            |word: &str| commands.iter().flat_map(|one| &one.arguments).any(|one| one.contains(word));
        let sets_variable = text.split_whitespace().any(|word| {
            danger::is_assignment(word) && !is_argument(word.split_inclusive('=').next().unwrap_or(word))
        });
        // Claude Code reads a quoted heredoc as text, and asks about any other substitution.
        let is_substitution = |(at, _): (usize, &str)| !text[at..].starts_with("$(cat <<'");
        let substitutes = text.match_indices("$(").any(is_substitution) || text.contains("<(");
        let redirects = commands.iter().flat_map(|one| &one.redirects).any(|file| file != "/dev/null");
        Self {
            approved: false,
            can_be_spared: !is_dangerous && !sets_variable && !substitutes && !redirects,
            can_teach: parts.iter().all(|part| is_fit_for_a_rule(part, text)),
            needs: parts.into_iter().map(|part| Rule::Command(words(part))).collect(),
            is_dangerous,
        }
    }
}

/// `cargo test` for any `cargo test …`, so that `stats` can count such prompts together.
pub fn usual_name(waited: &Waited) -> Option<String> {
    if waited.tool != "Bash" {
        return None;
    }
    let prompt = Prompt::for_command(&waited.target);
    let [need] = prompt.needs.as_slice() else { return None };
    need.family().filter(|_| !prompt.is_dangerous).map(|family| family.words().join(" "))
}

fn words(command: &Command) -> Vec<String> {
    [&command.name].into_iter().chain(&command.arguments).cloned().collect()
}

fn asked_about(commands: &[Command]) -> Vec<&Command> {
    let is_listed = |heading, word: &str| ALLOW_RULES.section(heading).has(word);
    let is_free = |command: &Command| match command.arguments.first() {
        Some(subcommand) if command.name == "git" => is_listed("git never asked about", subcommand),
        _ => is_listed("never asked about", &command.name),
    };
    let mut seen_depth = 0;
    let parts = commands.iter().filter(|command| {
        seen_depth = seen_depth.min(command.depth);
        let is_seen = command.depth == seen_depth;
        let is_looked_through = is_seen && is_listed("looked through", &command.name);
        seen_depth += usize::from(is_looked_through);
        is_seen && !is_looked_through && !is_free(command)
    });
    parts.collect()
}

/// A rule says nothing of a command's input, so even the exact `Bash(psql shop)` matches a `DROP TABLE`.
fn is_fit_for_a_rule(command: &Command, text: &str) -> bool {
    let obeys_input = command.runs_its_input()
        || command.has_literal_input
        || command.is_one_of("sql clients")
        || matches!(command.program.as_str(), "xargs" | "parallel" | "ssh" | "sudo" | "doas");
    let words = words(command);
    // Claude Code compares an exact rule with the text, quotes and spaces included.
    let is_matched = text.contains(&words.join(" ")) || Rule::Command(words).family().is_some();
    is_matched && !obeys_input && !command.is_one_of("removers")
}

fn names_in(project: &Project, file: &Path) -> Option<Vec<String>> {
    let inside = file.strip_prefix(&project.root).or_else(|_| file.strip_prefix(project.identity())).ok()?;
    let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy().into_owned()).collect();
    (!names.is_empty() && !names.iter().any(|name| name == "..")).then_some(names)
}

/// Hidden files are mostly settings, secrets and CI.
fn is_sensitive(name: &str) -> bool {
    name.starts_with('.') || PROTECTED_FILES.sections().any(|files| files.has(name))
}

fn domain(address: &str) -> Option<Rule> {
    Some(Rule::Domain(url::Url::parse(address).ok()?.host_str()?.to_lowercase()))
}
