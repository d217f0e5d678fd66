//! Shows a topic to the phone that is to subscribe to it.

use anyhow::Result;
use console::style;
use hookhail_channels::text::one_line;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use url::{Position, Url};

use crate::ui;

/// `link` is the topic's address on the web.
pub fn show(link: &Url) -> Result<()> {
    let (server, topic) = link.as_str().rsplit_once('/').unwrap_or_default();
    ui::say("\nInstall the ntfy app on your phone, and subscribe to this topic. Keep it to yourself.");
    if let Some(app_link) = android_link(link) {
        ui::say("\nOn Android, scan this:\n");
        show_qr_code(&app_link)?;
    }
    ui::say("\nOn an iPhone, or by hand, press + in the app and enter:\n");
    ui::say(format!("  topic   {}", ui::strong(&one_line(topic))));
    ui::say(format!("  server  {}", one_line(server)));
    if link.host_str() != Some("ntfy.sh") {
        ui::say(
            "\nFor an iPhone to get alerts at once, your server needs `upstream-base-url` in its server.yml.",
        );
        ui::say("If the server wants a login, add that in the app's settings.");
    }
    ui::say(format!("\nIn a browser: {}\n", one_line(link.as_str())));
    Ok(())
}

pub fn show_qr_code(link: &str) -> Result<()> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).map_err(anyhow::Error::msg)?;
    // The blocks are the light parts, which also suits a dark terminal when colours are off.
    let picture = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    for line in picture.lines() {
        ui::say(format!("  {}", style(line).color256(231).on_color256(16)));
    }
    Ok(())
}

/// The link that opens the Android app, where an https one would open a browser. It has no room for a sub-path.
fn android_link(link: &Url) -> Option<String> {
    if link.path_segments()?.count() != 1 {
        return None;
    }
    let options = if link.scheme() == "http" { "?secure=false" } else { "" };
    Some(format!("ntfy://{}{options}", &link[Position::BeforeHost..Position::AfterPath]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_opens_the_android_app() {
        let link = |web: &str| android_link(&web.parse().unwrap());
        assert_eq!(link("https://ntfy.sh/alerts").unwrap(), "ntfy://ntfy.sh/alerts");
        assert_eq!(
            link("http://localhost:8080/alerts").unwrap(),
            "ntfy://localhost:8080/alerts?secure=false"
        );
        assert_eq!(link("https://example.org/push/alerts"), None);
    }
}
