//! A past permission prompt, as the exact rules that would have spared it.

use std::path::Path;

use hookhail_channels::text::MASK;
use hookhail_config::data::{ALLOW_RULES, PROTECTED_FILES};
use hookhail_config::{EDIT_TOOLS, Environment, Places, Project};

use super::Rule;
use crate::model::Waited;
use crate::policy::Site;
use crate::policy::danger::{self, Exceptions};
use crate::policy::shell::{Access, Command, Language, Script, Source, is_assignment};

#[derive(Debug, Default)]
pub struct Prompt {
    pub approved: bool,
    /// One for each part that Claude Code asks about.
    pub(super) needs: Vec<Rule>,
    /// Whether rules for `needs` would surely have spared it.
    pub(super) can_be_spared: bool,
    /// Those of `needs` from which a rule may be made.
    pub(super) lessons: Vec<Rule>,
    pub(super) is_dangerous: bool,
}

impl Prompt {
    /// `None` for another project's or agent's wait, and for one that was no permission prompt with a known answer.
    pub fn of(waited: &Waited, project: &Project) -> Option<Self> {
        if waited.project_dir != project.identity() || !waited.agent.is_empty() {
            return None;
        }
        let approved = waited.approved?;
        let target = waited.target.as_str();
        let single = |need: Option<Rule>, can_teach: bool| Self {
            lessons: if can_teach { need.iter().cloned().collect() } else { Vec::new() },
            needs: need.into_iter().collect(),
            can_be_spared: true,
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
        if !prompt.can_be_spared {
            prompt.lessons.clear();
        }
        Some(Self { approved, ..prompt })
    }

    fn for_command(text: &str) -> Self {
        let source = Source::new(text.into(), Language::Posix);
        let script = source.script();
        let commands = &script.commands;
        let parts = asked_about(commands);
        // A rule holds in every folder, so the command is judged as if it ran outside any project.
        let env = Environment::fixed("/", &[]);
        let places = Places::find(&env);
        let site = Site::new(&places, &env, None);
        let is_dangerous = !danger::marks_of(script, &site, &Exceptions::default()).is_empty();
        let is_argument =
            |word: &str| commands.iter().flat_map(|one| &one.arguments).any(|one| one.contains(word));
        let sets_variable = text.split_whitespace().any(|word| {
            is_assignment(word) && !is_argument(word.split_inclusive('=').next().unwrap_or(word))
        });
        // Claude Code reads a quoted heredoc as text, and asks about any other substitution.
        let is_substitution = |(at, _): (usize, &str)| !text[at..].starts_with("$(cat <<'");
        let substitutes = text.match_indices("$(").any(is_substitution) || text.contains("<(");
        let mut files = commands.iter().flat_map(|one| &one.redirects);
        let redirects = files.any(|file| file.access != Access::Read && file.path != "/dev/null");
        let mut lessons = Vec::new();
        if !script.has_syntax_error && parts.iter().all(|part| is_fit_for_a_rule(part, text)) {
            let standing_alone = parts.iter().filter(|part| stands_alone(part, script));
            lessons.extend(standing_alone.map(|part| Rule::Command(words(part))));
        }
        Self {
            approved: false,
            can_be_spared: !is_dangerous && !sets_variable && !substitutes && !redirects,
            lessons,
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
        || command.redirects.iter().any(|file| file.access == Access::Read)
        || ["sql clients", "command clients", "consoles"].iter().any(|kind| command.is_one_of(kind));
    let words = words(command);
    // Claude Code compares an exact rule with the text, quotes and spaces included.
    let is_matched = text.contains(&words.join(" ")) || Rule::Command(words).family().is_some();
    is_matched && !obeys_input && !command.is_one_of("removers") && !command.is_one_of("movers")
}

/// A rule holds in any folder and for any input, but the user approved the command only where it stood.
fn stands_alone(command: &Command, script: &Script) -> bool {
    let earlier = &script.commands[..command.position];
    let is_listed = Rule::Command(words(command)).family().is_some();
    command.parent.is_none()
        && script.before(command).next().is_none()
        && !earlier.iter().any(|other| other.is_one_of("folder changers"))
        && (is_listed || !command.is_wrapper())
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
