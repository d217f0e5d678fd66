//! Finds the permissions and the intent that a bot lacks in a server's channel, and makes the link that
//! invites it with those permissions.

use async_trait::async_trait;
use reqwest::Method;
use serde_json::Value;

use super::{DiscordBot, fetch};
use crate::http::items;
use crate::{Bot, Failure, Http, Introduce};

/// A permission's bit, and its name in Discord's settings.
type Permission = (u64, &'static str);

const ADMINISTRATOR: u64 = 1 << 3;
const SEND: Permission = (1 << 11, "Send Messages");
const SEND_IN_THREADS: Permission = (1 << 38, "Send Messages in Threads");
const TO_SHOW: [Permission; 2] = [(1 << 10, "View Channel"), (1 << 14, "Embed Links")];
const TO_LISTEN: [Permission; 2] = [(1 << 16, "Read Message History"), (1 << 6, "Add Reactions")];
/// An application has one of these flags, according to its size, while the Message Content intent is on.
const MESSAGE_CONTENT: u64 = (1 << 18) | (1 << 19);

/// Discord writes a set of permissions as a number in a string.
fn bits(value: &Value) -> u64 {
    value.as_str().and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// What `member` may do in `channel`. The role that everyone has shares its ID with the server.
fn permissions(guild: &str, roles: &Value, member: &Value, channel: &Value) -> u64 {
    let is_everyone = |id: &Value| id == guild;
    let is_own_role = |id: &Value| items(&member["roles"]).contains(id);
    let is_member = |id: &Value| *id == member["user"]["id"];

    let mut granted = 0;
    for role in items(roles) {
        if is_everyone(&role["id"]) || is_own_role(&role["id"]) {
            granted |= bits(&role["permissions"]);
        }
    }
    if granted & ADMINISTRATOR != 0 {
        return u64::MAX;
    }
    // A channel's exceptions apply in this order, and within each step an allowance beats a denial.
    let steps: [&dyn Fn(&Value) -> bool; 3] = [&is_everyone, &is_own_role, &is_member];
    for applies in steps {
        let mut allowed = 0;
        for exception in items(&channel["permission_overwrites"]) {
            if applies(&exception["id"]) {
                granted &= !bits(&exception["deny"]);
                allowed |= bits(&exception["allow"]);
            }
        }
        granted |= allowed;
    }
    granted
}

impl DiscordBot {
    async fn get(&self, path: &[&str], http: &Http) -> Result<Value, Failure> {
        fetch(self.request(Method::GET, path, http)?).await
    }

    pub(super) async fn check_permissions(
        &self,
        guild: &str,
        channel: &Value,
        http: &Http,
    ) -> Result<(), Failure> {
        let bot = self.get(&["users", "@me"], http).await?;
        let member =
            self.get(&["guilds", guild, "members", bot["id"].as_str().unwrap_or_default()], http).await?;
        let roles = self.get(&["guilds", guild, "roles"], http).await?;
        // A thread has the permissions of the channel that it is in.
        let (granted, send) = match channel["parent_id"].as_str() {
            Some(parent) if channel.get("thread_metadata").is_some() => {
                let parent = self.get(&["channels", parent], http).await?;
                (permissions(guild, &roles, &member, &parent), SEND_IN_THREADS)
            }
            _ => (permissions(guild, &roles, &member, channel), SEND),
        };
        let mut needed = vec![send];
        needed.extend(TO_SHOW);
        if self.listens() {
            needed.extend(TO_LISTEN);
        }
        let missing: Vec<&str> =
            needed.iter().filter(|(bit, _)| granted & bit == 0).map(|(_, name)| *name).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Failure::rejected(
            format!("in this channel the bot lacks {}", missing.join(", ")),
            "Allow that for the bot in the channel's settings, under Permissions",
        ))
    }

    pub(super) async fn check_intent(&self, http: &Http) -> Result<(), Failure> {
        let application = self.get(&["applications", "@me"], http).await?;
        if application["flags"].as_u64().unwrap_or(0) & MESSAGE_CONTENT == 0 {
            return Err(Failure::rejected(
                "the bot may not read what you write",
                "Switch on Message Content Intent on the application's Bot page",
            ));
        }
        Ok(())
    }
}

#[async_trait]
impl Introduce for DiscordBot {
    async fn bot(&self, http: &Http) -> Result<Bot, Failure> {
        let application = self.get(&["applications", "@me"], http).await?;
        let id = application["id"].as_str().unwrap_or_default();
        let needed = [SEND, SEND_IN_THREADS].into_iter().chain(TO_SHOW).chain(TO_LISTEN);
        let permissions: u64 = needed.map(|(bit, _)| bit).sum();
        // The owner of a team's application is a stand-in for the team, and no person.
        let owner = if application["team"].is_null() { application["owner"]["id"].as_str() } else { None };
        Ok(Bot {
            name: application["name"].as_str().unwrap_or("the bot").into(),
            link: format!(
                "https://discord.com/oauth2/authorize?client_id={id}&scope=bot&permissions={permissions}"
            ),
            owner: owner.map(String::from),
        })
    }
}
