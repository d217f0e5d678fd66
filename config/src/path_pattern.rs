//! A guard's `path`: a glob in the manner of `.gitignore`. Letter case is ignored, as the file systems
//! of macOS and Windows ignore it.
//!
//! The `glob` crate does the matching. The `ignore` crate would compile regexes in each hook, which takes
//! about a millisecond for the protected files alone.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// The most names that are read from the disk for one glob in a command.
const MAX_NAMES_READ: usize = 20_000;

/// The folder that a pattern starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    Anywhere,
    /// The project, in any of its worktrees.
    Project,
    Root,
    Home,
    ClaudeConfig,
    HookhailConfig,
    HookhailState,
}

const PREFIXES: [(&str, Anchor); 7] = [
    ("**/", Anchor::Anywhere),
    ("./", Anchor::Project),
    ("/", Anchor::Root),
    ("~/", Anchor::Home),
    ("<claude>/", Anchor::ClaudeConfig),
    ("<hookhail>/", Anchor::HookhailConfig),
    ("<state>/", Anchor::HookhailState),
];

/// An absolute path without `.` and `..`, ready to be compared with many patterns.
pub struct Candidate {
    pub path: PathBuf,
    lower: String,
}

impl From<PathBuf> for Candidate {
    fn from(path: PathBuf) -> Self {
        Self { lower: path.to_string_lossy().to_lowercase(), path }
    }
}

#[derive(Clone, Debug)]
pub struct PathPattern {
    /// It began with `!`: what it matches is let through.
    pub is_exception: bool,
    pub anchor: Anchor,
    /// In lower case.
    glob: String,
}

impl PathPattern {
    pub(crate) fn new(text: &str) -> Self {
        let (is_exception, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
        let prefixed =
            PREFIXES.iter().find_map(|(prefix, anchor)| Some((text.strip_prefix(prefix)?, *anchor)));
        let is_name = !text.trim_end_matches('/').contains('/');
        let (glob, anchor) =
            prefixed.unwrap_or((text, if is_name { Anchor::Anywhere } else { Anchor::Project }));
        let glob = if glob.is_empty() { "*" } else { glob.trim_end_matches('/') };
        Self { is_exception, anchor, glob: glob.to_lowercase() }
    }

    /// Why this is no pattern, if it is none.
    pub(crate) fn fault(text: &str) -> Option<String> {
        if text.trim_start_matches('!').is_empty() {
            Some("is empty".into())
        } else if text.contains(['{', '\\']) || text.split('/').any(|name| name == "..") {
            Some("takes no braces, backslashes or `..`: give a list of globs with `/`".into())
        } else if text.contains(", ") {
            Some("must be one glob, or a list such as [\"a\", \"b\"]".into())
        } else if text.starts_with('$') || text.contains(":/") {
            Some("takes no variable or drive: start it with `~/`, `/` or a name in the project".into())
        } else {
            Pattern::new(text).err().map(|error| format!("is not a valid glob ({})", error.msg))
        }
    }

    /// Whether it names the file or a folder above it. `is_anchor` is asked only about folders from which
    /// the rest fits, as the answer may cost a look at the disk.
    pub fn covers(&self, file: &Candidate, is_anchor: impl Fn(&Path) -> bool) -> bool {
        match self.glob.as_str() {
            "*" => file.path.ancestors().skip(1).any(is_anchor),
            glob => fits(glob, file, true, is_anchor),
        }
    }

    /// Whether it names something that is inside `folder` by its very words, and so goes with it.
    pub fn is_inside(&self, folder: &Candidate, is_anchor: impl Fn(&Path) -> bool) -> bool {
        let parents = self.glob.match_indices('/').map(|(at, _)| &self.glob[..at]);
        parents.filter(|parent| !parent.ends_with("**")).any(|parent| fits(parent, folder, false, &is_anchor))
    }
}

fn fits(
    glob: &str,
    Candidate { path, lower }: &Candidate,
    or_above: bool,
    is_anchor: impl Fn(&Path) -> bool,
) -> bool {
    // Most patterns start or end with plain text, and most paths lack it.
    let plain_from =
        glob.bytes().rposition(|b| matches!(b, b'*' | b'?' | b']' | b'/')).map_or(0, |at| at + 1);
    let plain_to = glob.bytes().position(|b| matches!(b, b'*' | b'?' | b'[' | b'/')).unwrap_or(0);
    if !lower.contains(&glob[plain_from..]) || !lower.contains(&glob[..plain_to]) {
        return false;
    }
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let patterns = [Some(glob.to_owned()), or_above.then(|| format!("{glob}/**"))];
    let patterns: Vec<_> = patterns.iter().flatten().filter_map(|glob| Pattern::new(glob).ok()).collect();
    path.ancestors().skip(1).any(|base| {
        let rest = path.strip_prefix(base).unwrap_or(path).to_string_lossy().to_lowercase();
        patterns.iter().any(|pattern| pattern.matches_with(&rest, options)) && is_anchor(base)
    })
}

/// The files that a shell in `dir` would put in place of `word`, which is itself if it matches none.
/// `None` if there are too many to look through. The `glob` crate's own search has no such limit.
pub fn expand_glob(dir: &Path, word: &Path) -> Option<Vec<PathBuf>> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = vec![dir.to_owned()];
    let mut names_read = 0;
    for component in word.components() {
        let mut name = component.as_os_str().to_string_lossy().into_owned();
        // Without `globstar`, bash reads `**` as `*`.
        while name.contains("**") {
            name = name.replace("**", "*");
        }
        let pattern = if name.contains(['*', '?', '[']) { Pattern::new(&name).ok() } else { None };
        let Some(pattern) = pattern else {
            for path in &mut found {
                path.push(component);
            }
            continue;
        };
        for folder in std::mem::take(&mut found) {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                names_read += 1;
                if names_read > MAX_NAMES_READ {
                    return None;
                }
                if pattern.matches_with(&entry.file_name().to_string_lossy(), options) {
                    found.push(entry.path());
                }
            }
        }
    }
    Some(if found.is_empty() { vec![dir.join(word)] } else { found })
}
