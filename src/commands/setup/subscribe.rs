//! Shows a topic to the phone that is to subscribe to it.

use anyhow::Result;
use console::style;
use hookhail_channels::SecretUrl;
use hookhail_channels::text::one_line;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use crate::ui;

/// `host` is the channel's address, which serves where `server` is left out or has no scheme.
pub fn show(topic: &str, server: Option<&str>, host: &str) -> Result<()> {
    let link = link(topic, server, host);
    let code = QrCode::with_error_correction_level(&link, EcLevel::L).map_err(anyhow::Error::msg)?;
    // The blocks are the light parts, which also suits a dark terminal when colours are off.
    let picture = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    ui::say("\nScan this with your phone, or subscribe to the topic in the app. Keep it to yourself.\n");
    picture.lines().for_each(|line| ui::say(format!("  {}", style(line).color256(231).on_color256(16))));
    ui::say(format!("\n  {}\n", ui::strong(&one_line(&link))));
    Ok(())
}

/// The topic's address, without any login.
fn link(topic: &str, server: Option<&str>, host: &str) -> String {
    let parse = |text: &str| SecretUrl::try_from(text.to_owned()).ok();
    let name =
        topic.split('?').next().unwrap_or(topic).trim_end_matches('/').rsplit('/').next().unwrap_or(topic);
    match parse(topic).map(|whole| whole.join(&[])).or_else(|| Some(parse(server?)?.join(&[name]))) {
        Some(url) => format!("{}://{host}{}", url.scheme(), url.path()),
        None => format!("https://{host}/{name}"),
    }
}
