//! The process's variables and working directory, as one value that tests can fill.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Environment {
    /// `None` reads the real variables, one at a time, which is cheaper than copying them all.
    fixed: Option<BTreeMap<String, String>>,
    pub working_dir: PathBuf,
}

impl Environment {
    pub fn current() -> Self {
        Self { fixed: None, working_dir: std::env::current_dir().unwrap_or_default() }
    }

    pub fn fixed(working_dir: impl Into<PathBuf>, variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        Self { fixed: Some(variables.collect()), working_dir: working_dir.into() }
    }

    /// An empty variable counts as not set, as CI systems set missing secrets that way.
    pub fn var(&self, name: &str) -> Option<String> {
        let value = match &self.fixed {
            Some(variables) => variables.get(name).cloned(),
            None => std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()),
        };
        value.filter(|value| !value.trim().is_empty())
    }

    /// Every variable's name and value.
    pub(crate) fn all(&self) -> Vec<(String, String)> {
        let text =
            |text: OsString| text.into_string().unwrap_or_else(|raw| raw.to_string_lossy().into_owned());
        match &self.fixed {
            Some(variables) => variables.clone().into_iter().collect(),
            None => std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.var(name).is_some()
    }

    /// A variable that names a folder. A relative one is ignored, as the XDG rules say.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub fn home(&self) -> PathBuf {
        let named = self.folder(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
        named.or_else(std::env::home_dir).unwrap_or_default()
    }
}
