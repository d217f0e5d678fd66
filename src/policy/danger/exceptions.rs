//! The `except` patterns of a guard on commands.

use hookhail_config::CommandPattern;

use crate::policy::shell::{Command, Script, is_option};

#[derive(Default)]
pub struct Exceptions<'a>(pub Vec<CommandPattern<'a>>);

impl Exceptions<'_> {
    /// Whether one of them names the command, or a wrapper that runs it. A command that deletes files is
    /// covered only if each of its paths is, or `rm -r generated` would cover `rm -r generated src`.
    pub fn cover(&self, command: &Command, script: &Script) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let paths = if command.is_one_of("removers") { command.paths() } else { Vec::new() };
        if !paths.is_empty() {
            return paths.iter().all(|path| self.cover_path(path, command, script));
        }
        let fits = |command: &Command| self.0.iter().any(|pattern| command.fits(*pattern));
        fits(command) || script.parents(command).any(fits)
    }

    /// Whether one of them would name the command, or a wrapper of it, if it had this path and no other.
    pub(super) fn cover_path(&self, path: &str, command: &Command, script: &Script) -> bool {
        if self.0.is_empty() || script.is_out_of_time() || path.split(['/', '\\']).any(|name| name == "..") {
            return false;
        }
        let plain = path.trim_start_matches("./").trim_end_matches('/');
        let mut chain = std::iter::once(command).chain(script.parents(command));
        chain.any(|runner| {
            // A wrapper's own words come before those of the command that it runs.
            let own = runner.arguments.len().saturating_sub(command.arguments.len());
            let (own, given) = runner.arguments.split_at(own);
            let kept = own.iter().chain(given.iter().filter(|word| is_option(word)));
            [path, plain, &format!("{plain}/")].iter().any(|spelling| {
                let arguments: Vec<_> = kept.clone().cloned().chain([spelling.to_string()]).collect();
                self.0.iter().any(|pattern| runner.fits_with(*pattern, &arguments))
            })
        })
    }

    /// A tool is named as a program with no arguments is.
    pub(super) fn cover_tool(&self, tool: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(&tool.to_ascii_lowercase(), &[]))
    }
}
