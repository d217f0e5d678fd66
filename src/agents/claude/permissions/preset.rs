//! Ready-made sets of rules.

use std::path::{Path, PathBuf};

use hookhail_config::data::ALLOW_RULES;

use super::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Preset {
    /// The build, test, lint and format commands of this project's tools
    Build,
    /// Editing and creating files and folders in this project
    ProjectEdits,
}

impl Preset {
    pub fn permits(self) -> &'static str {
        match self {
            Self::Build => {
                "`build` permits building, testing, linting and formatting, and installing the dependencies \
                 that the project lists. That runs the code of the project and of those dependencies."
            }
            Self::ProjectEdits => {
                "`project-edits` permits creating and overwriting any file in this project, .env included. \
                 Claude Code still asks about .git, .claude and deleting."
            }
        }
    }

    pub fn rules(self, project: &Path) -> Vec<Rule> {
        match self {
            Self::Build => build_rules(project),
            Self::ProjectEdits => vec![Rule::Folder(Vec::new()), Rule::for_command("mkdir *")],
        }
    }
}

/// For the tools whose files are in the project, or one folder down.
fn build_rules(project: &Path) -> Vec<Rule> {
    let below = project.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let folders: Vec<PathBuf> = below.chain([project.into()]).collect();
    let is_present = |file: &str| folders.iter().any(|folder| folder.join(file).is_file());
    let used = ALLOW_RULES.sections().filter(|section| {
        section.heading.strip_prefix("build: ").is_some_and(|files| files.split(' ').any(is_present))
    });
    used.flat_map(|section| section.lines().map(Rule::for_command)).collect()
}
