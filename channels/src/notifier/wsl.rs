//! Windows toasts from inside WSL, through Windows PowerShell.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Notifier, WINDOWS_SOUNDS, title_and_text};
use crate::text::escape_markup;
use crate::{Alert, Failure, Sound, program};

/// The second is for a WSL whose PATH leaves out Windows' folders.
const PLACES: [&str; 2] = ["powershell.exe", "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe"];
/// PowerShell alone can take seconds to start.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Reads a toast's XML from stdin, in Base64 so that no code page can change it. With none, it only
/// checks. It has no double quote, which Windows' command line would eat.
const SCRIPT: &str = r"$ErrorActionPreference = 'Stop'; try {
$null = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime];
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom, ContentType = WindowsRuntime];
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe';
$notifier = [Windows.UI.Notifications.ToastNotificationManager]::CreateToastNotifier($app);
if ([string]$notifier.Setting -like 'Disabled*') { throw 'notifications are turned off' };
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd()));
if ($text) { $xml = New-Object Windows.Data.Xml.Dom.XmlDocument; $xml.LoadXml($text);
$notifier.Show([Windows.UI.Notifications.ToastNotification]::new($xml)) }
} catch { [Console]::Error.WriteLine($_.Exception.Message); exit 1 }";

pub(super) struct Toasts;

fn toast(alert: &Alert, sound: &Sound) -> String {
    let (title, text) = title_and_text(alert);
    let audio = match sound.name(alert, WINDOWS_SOUNDS) {
        Some(name) => {
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "");
            format!("src='ms-winsoundevent:Notification.{name}'")
        }
        None => "silent='true'".into(),
    };
    let [title, text] = [title, text].map(|text| escape_markup(&text));
    format!(
        "<toast><visual><binding template='ToastGeneric'><text>{title}</text><text>{text}</text>\
         </binding></visual><audio {audio}/></toast>"
    )
}

async fn run_script(toast: &str) -> Result<(), Failure> {
    let (script, input) = (SCRIPT.replace('\n', " "), BASE64_STANDARD.encode(toast));
    let mut result = Ok(());
    for place in PLACES {
        let mut powershell = program::command(place);
        powershell.args(["-NoProfile", "-NonInteractive", "-Command", &script]);
        result = program::feed(powershell, input.as_bytes(), TIMEOUT).await;
        if !matches!(result, Err(program::Error::NotStarted(_))) {
            break;
        }
    }
    result.map_err(|error| {
        let cure = "Turn on interop in /etc/wsl.conf, and PowerShell's notifications in Windows' settings";
        Failure::rejected(error.describe(PLACES[0], str::to_owned), cure)
    })
}

#[async_trait]
impl Notifier for Toasts {
    async fn show(&self, alert: &Alert, sound: &Sound) -> Result<String, Failure> {
        run_script(&toast(alert, sound)).await.map(|()| String::new())
    }

    async fn check(&self) -> Result<(), Failure> {
        run_script("").await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_sound_name_cannot_add_to_the_toast() {
        let alert = Alert { title: "</text><image/>".into(), body: "a\x1b & b".into(), ..Alert::default() };
        let toast = toast(&alert, &serde_json::from_str(r#""IM' loop='true""#).unwrap());
        assert!(toast.contains(r"<text>&lt;/text&gt;&lt;image/&gt;</text><text>a\u{1b} &amp; b</text>"));
        assert!(toast.contains("<audio src='ms-winsoundevent:Notification.IMlooptrue'/>"));
    }
}
