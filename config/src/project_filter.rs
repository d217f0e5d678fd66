//! A route's `project`: folder names, or paths with `*`.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use hookhail_channels::Invalid;

use crate::Places;

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Whether any of the patterns names the project of `places`.
pub(crate) fn matches(patterns: &[String], places: &Places) -> Result<bool, Invalid> {
    if patterns.is_empty() || patterns.iter().any(String::is_empty) {
        return Err(Invalid::new("project", "is empty"));
    }
    let mut is_named = false;
    for pattern in patterns {
        is_named |= names_project(&pattern.replace('\\', "/"), places)?;
    }
    Ok(is_named)
}

fn names_project(text: &str, places: &Places) -> Result<bool, Invalid> {
    if text.starts_with(['!', '$']) || text.split('/').any(|name| name == "." || name == "..") {
        return Err(Invalid::new("project", "must be a folder's name, or a path that starts with ~/ or /"));
    }
    let compile = |glob: &str| {
        Pattern::new(glob)
            .map_err(|error| Invalid::new("project", format!("is no valid glob ({})", error.msg)))
    };
    let name = text.trim_end_matches('/');
    let folders = places.project.folders();
    if !name.contains('/') && name != "~" && !name.is_empty() {
        let pattern = compile(name)?;
        let mut names = folders.iter().filter_map(|folder| folder.file_name()?.to_str());
        return Ok(names.any(|name| pattern.matches_with(name, OPTIONS)));
    }
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => escaped(&places.home).join(rest),
        Err(_) if Path::new(text).has_root() => PathBuf::from(text),
        Err(_) => Path::new("**").join(text),
    };
    for glob in [through_links(&path), path] {
        let glob: PathBuf = glob.components().collect();
        let pattern = compile(&glob.to_string_lossy())?;
        // A pattern also takes everything below the folders that it names.
        let mut candidates = folders.iter().flat_map(|folder| folder.ancestors());
        if candidates.any(|folder| pattern.matches_path_with(folder, OPTIONS)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The glob with the links in its plain start followed, as an agent reports its real folder.
fn through_links(glob: &Path) -> PathBuf {
    for start in glob.ancestors().filter(|start| start.has_root()) {
        if let (Ok(real), Ok(rest)) = (start.canonicalize(), glob.strip_prefix(start)) {
            return escaped(&real).join(rest);
        }
    }
    glob.into()
}

fn escaped(path: &Path) -> PathBuf {
    Pattern::escape(&path.to_string_lossy()).into()
}
