//! Notifications on macOS. terminal-notifier's can be clicked and withdrawn, and `osascript` is always there.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;

use super::{Notifier, replaced_by, title_and_text};
use crate::{Alert, Caveat, Failure, Http, Receipt, Sound, Withdraw, program};

const TIMEOUT: Duration = Duration::from_secs(5);
/// Homebrew's, MacPorts' and the system's, as an application that is started from the Dock has a short PATH.
const USUAL_FOLDERS: &str = "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/usr/bin";
const SOUNDS: [&str; 3] = ["Glass", "Ping", "Sosumi"];

/// The notification comes as JSON on stdin, so its text is never part of a script or an argument.
const SCRIPT: &str = "
const input = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
const shown = JSON.parse($.NSString.alloc.initWithDataEncoding(input, $.NSUTF8StringEncoding).js);
const app = Application.currentApplication();
app.includeStandardAdditions = true;
app.displayNotification(shown.text, shown.options);";

/// macOS gives this variable to every application. Elsewhere it lets stand-ins take this path.
pub(super) fn is_this_system() -> bool {
    cfg!(target_os = "macos") || std::env::var_os("__CFBundleIdentifier").is_some()
}

fn find(name: &str) -> Option<PathBuf> {
    which::which_global(name).or_else(|_| which::which_in(name, Some(USUAL_FOLDERS), "/")).ok()
}

pub(super) fn find_terminal_notifier() -> Option<PathBuf> {
    find("terminal-notifier")
}

#[derive(Default)]
pub(super) struct NotificationCenter {
    terminal_notifier: OnceLock<Option<PathBuf>>,
}

impl NotificationCenter {
    fn terminal_notifier(&self) -> Option<&PathBuf> {
        self.terminal_notifier.get_or_init(find_terminal_notifier).as_ref()
    }
}

async fn through_script_editor(title: &str, text: &str, sound: Option<&str>) -> Result<(), Failure> {
    let mut options = json!({ "withTitle": title });
    if let Some(name) = sound {
        options["soundName"] = name.into();
    }
    let input = json!({ "text": text, "options": options }).to_string();
    let mut osascript = program::command(find("osascript").unwrap_or_else(|| "osascript".into()));
    osascript.args(["-l", "JavaScript", "-e", SCRIPT]);
    program::feed(osascript, input.as_bytes(), TIMEOUT).await.map_err(|error| {
        let cure = "Allow Script Editor's notifications in System Settings";
        Failure::rejected(error.describe("osascript", str::to_owned), cure)
    })
}

/// The text goes in on stdin, as other users can see arguments.
async fn run_terminal_notifier(path: &Path, options: &[(&str, String)], text: &str) -> Result<(), Failure> {
    let mut command = program::command(path);
    for (option, value) in options {
        // It drops one leading backslash, which keeps a value from being read as an option or a list.
        command.arg(option).arg(format!("\\{value}"));
    }
    program::feed(command, text.as_bytes(), TIMEOUT).await.map_err(|error| {
        let cure = "Allow its notifications in System Settings, or reinstall it";
        Failure::rejected(error.describe("terminal-notifier", str::to_owned), cure)
    })
}

/// The shell command for a click. It runs without the user's variables, so it names those that `focus` needs.
fn click_command(session_id: &str) -> Option<String> {
    let mut words = vec!["/usr/bin/env".to_owned()];
    for name in ["PATH", "HOME", "XDG_STATE_HOME"] {
        if let Ok(value) = std::env::var(name) {
            words.push(format!("{name}={value}"));
        }
    }
    let this_program = std::env::current_exe().ok()?;
    words.extend([this_program.to_str()?, "focus", "--", session_id].map(String::from));
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

#[async_trait]
impl Withdraw for NotificationCenter {
    fn clears_for_free(&self) -> bool {
        true
    }

    async fn withdraw(&self, _: &Alert, sent: &Receipt, _: &str, _: &Http) -> Result<(), Failure> {
        let Some(path) = self.terminal_notifier() else { return Ok(()) };
        run_terminal_notifier(path, &[("-remove", sent.message.clone())], "").await
    }
}

#[async_trait]
impl Notifier for NotificationCenter {
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure> {
        self.check().await?;
        let (title, text) = title_and_text(alert);
        let sound = sound.name(alert, SOUNDS);
        let Some(path) = self.terminal_notifier() else {
            return through_script_editor(&title, &text, sound).await.map(|()| String::new());
        };
        let group = replaced_by(alert).map_or_else(|| format!("hookhail-{}", alert.id), String::from);
        let mut options = vec![("-title", title), ("-group", group.clone())];
        if let Some(name) = sound {
            options.push(("-sound", name.into()));
        }
        if !alert.origin.session_id.is_empty()
            && let Some(command) = click_command(&alert.origin.session_id)
        {
            options.push(("-execute", command));
        }
        run_terminal_notifier(path, &options, &text).await.map(|()| group)
    }

    fn caveat(&self) -> Option<Caveat> {
        Some(match self.terminal_notifier() {
            Some(_) => Caveat::new(
                "macOS does not report whether terminal-notifier may show notifications",
                "If none appears, allow them in System Settings, Notifications",
            ),
            None => Caveat::new(
                "macOS shows nothing, and reports no error, until Script Editor may send notifications",
                "Run `brew install terminal-notifier`, whose alerts also lead to the session. Or run \
                 `display notification \"test\"` once in Script Editor, and allow it",
            ),
        })
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        if self.terminal_notifier().is_some() { Some(self) } else { None }
    }

    /// Whoever is logged in at the screen owns the console. For anyone else, nothing would show.
    async fn check(&self) -> Result<(), Failure> {
        let owner = |path: &Path| path.metadata().ok().map(|metadata| metadata.uid());
        match (owner(Path::new("/dev/console")), std::env::home_dir().and_then(|home| owner(&home))) {
            (Some(at_screen), Some(user)) if cfg!(target_os = "macos") && at_screen != user => {
                Err(Failure::rejected(
                    "you are not logged in at this Mac's screen",
                    "Log in there, or use the terminal or a remote channel",
                ))
            }
            _ => Ok(()),
        }
    }
}
