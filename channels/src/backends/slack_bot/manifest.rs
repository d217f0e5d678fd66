//! The description from which Slack makes an app with all that this channel needs.

use reqwest::Url;
use serde_json::{Value, json};

pub fn slack_manifest() -> Value {
    json!({
        "display_information": { "name": "hookhail" },
        "features": {
            "bot_user": { "display_name": "hookhail" },
            // Without these, a person cannot write in their direct chat with the bot.
            "app_home": { "messages_tab_enabled": true, "messages_tab_read_only_enabled": false },
        },
        "oauth_config": {
            "scopes": { "bot": ["chat:write", "reactions:write", "im:history", "channels:history", "groups:history"] },
        },
    })
}

/// Opens Slack's page for a new app, with the manifest filled in.
pub fn slack_manifest_link() -> Url {
    let query = [("new_app", "1".to_owned()), ("manifest_json", slack_manifest().to_string())];
    Url::parse_with_params("https://api.slack.com/apps", query).expect("Slack's own address is a URL")
}
