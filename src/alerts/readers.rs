//! `/status` in a chat: which sessions it may list, and what it says of them.

use hookhail_channels::Replies;
use hookhail_channels::text::join;
use hookhail_config::{AlertWord, Channels, Circumstances, Content, Occurrence, Slot, fingerprint};

use super::overview::{Need, live_sessions};
use crate::model::time::format_length;
use crate::model::{Reader, Timestamp};
use crate::store::Store;

const MAX_LISTED: usize = 25;

/// The chats that take commands, and that would be sent this session's requests or the end of its turn.
pub fn readers_of(channels: &Channels, circumstances: Circumstances) -> Vec<Reader> {
    let mut readers = Vec::new();
    if !channels.slots.iter().filter_map(Slot::ready).any(|channel| channel.connection.listener().is_some()) {
        return readers;
    }
    for word in [AlertWord::Permission, AlertWord::Done] {
        for verdict in channels.route(&Occurrence::of(word), circumstances) {
            let Ok(pick) = verdict.outcome else { continue };
            let Some(listener) = pick.channel.connection.listener() else { continue };
            let reader = Reader {
                stream: fingerprint(&listener.stream_name()),
                chat: listener.chat(),
                sees_content: pick.content != Content::None,
                sees_requests: word == AlertWord::Permission,
            };
            if listener.abilities().replies == Replies::Text {
                readers.push(reader);
            }
        }
    }
    readers
}

/// One line for each session that is routed to this chat, with no more than its alerts there would say.
pub fn overview_for(store: &Store, stream: &str, chat: &str, now: Timestamp) -> String {
    let mut lines = Vec::new();
    for live in live_sessions(store, now) {
        let mut readers = live
            .session
            .readers
            .iter()
            .filter(|reader| reader.stream == stream && reader.chat == chat)
            .peekable();
        let Some(&reader) = readers.peek() else { continue };
        let gets_this_wait = readers.any(|reader| reader.sees_requests == (live.state == Need::Waiting));
        let origin = &live.session.origin;
        let state = format!(
            "{} for {}",
            format!("{:?}", live.state).to_lowercase(),
            format_length(now.since(live.since))
        );
        lines.push(if reader.sees_content {
            let detail = if gets_this_wait { live.detail.as_str() } else { "" };
            join([join([origin.place().as_str(), &origin.label(), &state], " · ").as_str(), detail], ": ")
        } else {
            format!("{} · {state}", origin.project)
        });
    }
    let more = lines.len().saturating_sub(MAX_LISTED);
    lines.truncate(MAX_LISTED);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    let host = crate::platform::host_name();
    if lines.is_empty() {
        format!("No live sessions on {host}.")
    } else {
        format!("On {host}:\n{}", lines.join("\n"))
    }
}
