//! Shows a topic to the phone that is to subscribe to it.

use anyhow::Result;
use console::style;
use hookhail_channels::text::one_line;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use crate::ui;

pub fn show(link: &str) -> Result<()> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).map_err(anyhow::Error::msg)?;
    // The blocks are the light parts, which also suits a dark terminal when colours are off.
    let picture = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    ui::say("\nScan this with your phone, or subscribe to the topic in the app. Keep it to yourself.\n");
    picture.lines().for_each(|line| ui::say(format!("  {}", style(line).color256(231).on_color256(16))));
    ui::say(format!("\n  {}\n", ui::strong(&one_line(link))));
    Ok(())
}
