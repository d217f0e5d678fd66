//! Collects the credentials in `.env` files and in the environment, to mask them wherever they stand.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::extent::{starts_with_fragment, without_command};
use super::judge::{Tie, is_credential};
use super::names::{Kind, kind_of};
use super::{Masker, is_among, labels, urls};
use crate::dotenv::DotEnv;
use crate::{Environment, Places};

/// Who wrote a value, which decides how far it is believed.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    User,
    /// A cloned file could list a command as a password, in order to hide it from an alert.
    Project,
    /// A file such as `.env.example` holds placeholders, unless someone filled in the wrong one.
    Example,
}

impl Masker {
    /// A masker that knows the credentials in the user's `.env`, the project's `.env*` files and `env`.
    /// `read` has those of the files that the caller has read already.
    pub(crate) fn for_project(places: &Places, env: &Environment, read: &[&DotEnv]) -> Self {
        let mut files = vec![(places.user_env(), Source::User)];
        for folder in places.project.folders() {
            files.extend(env_files(&folder));
        }
        let mut masker = Self::default();
        for (path, source) in files {
            match read.iter().find(|file| file.path == path) {
                Some(file) => masker.learn_file(file, source),
                // Only the files that can define a channel have their problems reported.
                None => masker.learn_file(&DotEnv::read(&path, &mut Vec::new()), source),
            }
        }
        for (name, value) in env.all() {
            masker.learn(&name, &value, Source::User);
        }
        masker.secrets.sort();
        masker.secrets.dedup();
        masker
    }

    fn learn_file(&mut self, file: &DotEnv, source: Source) {
        for (name, value) in file.values() {
            self.learn(name, &value, source);
        }
    }

    fn learn(&mut self, name: &str, value: &str, source: Source) {
        let value = value.trim();
        let kind = kind_of(name);
        let is_compound =
            value.bytes().any(|b| matches!(b, b'@' | b'=' | b'{')) || kind == Some(Kind::Webhook);
        if is_compound {
            self.learn_parts(value, kind, source);
        }
        let Some(kind) = kind else { return };
        if !value.contains(char::is_whitespace) {
            return self.learn_value(value, kind, source);
        }
        if !value.contains('\n') && (source == Source::User || starts_with_fragment(value)) {
            self.learn_value(value, kind, source);
        }
        // This finds the token in `Bearer …`, and each line of a private key.
        for word in value.split_whitespace() {
            self.learn_value(word, Kind::Token, source);
        }
    }

    /// Learns the credentials within a URL, a connection string or JSON, whatever its variable is called.
    fn learn_parts(&mut self, value: &str, kind: Option<Kind>, source: Source) {
        let mut parts = Vec::new();
        urls::find(value, &mut parts);
        labels::find(value, &mut parts);
        if kind == Some(Kind::Webhook) {
            let path = urls::secret_path(value, value).map_or("", |path| &value[path]);
            for segment in path.split(['/', '=']) {
                self.learn_value(segment, Kind::Ambiguous, source);
            }
        }
        for part in parts.into_iter().map(|part| &value[part]).filter(|part| !part.contains(' ')) {
            self.learn_value(part, Kind::Password, source);
            let decoded = percent_decode_str(part).decode_utf8_lossy();
            if !decoded.contains(char::is_whitespace) {
                self.learn_value(&decoded, Kind::Password, source);
            }
        }
    }

    fn learn_value(&mut self, value: &str, kind: Kind, source: Source) {
        let value = if source == Source::User { value } else { without_command(value) };
        let kind = if source == Source::Example { Kind::Ambiguous } else { kind };
        if is_credential(value, kind, Tie::Stored) {
            self.secrets.push(value.into());
        }
    }
}

/// `.env` and its relatives, and the files in which other tools keep `name=value` credentials.
fn is_env_file(name: &str) -> bool {
    [".env", ".dev.vars"].iter().any(|start| name.starts_with(start))
        || [".env", ".tfvars"].iter().any(|end| name.ends_with(end))
        || [".flaskenv", ".secrets", ".npmrc", ".yarnrc.yml", ".pypirc"].contains(&name)
}

fn env_files(folder: &Path) -> Vec<(PathBuf, Source)> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(name) = name.to_str().filter(|name| is_env_file(name)) else { continue };
        let mut words = name.split(['.', '-', '_']);
        let is_example =
            words.any(|word| is_among(word, &["example", "sample", "template", "dist", "defaults"]));
        files.push((entry.path(), if is_example { Source::Example } else { Source::Project }));
    }
    files
}
