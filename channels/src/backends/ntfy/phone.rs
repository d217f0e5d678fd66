//! How much of an ntfy message an Android phone shows. Two things cut its text, and both leave its buttons.

use serde_json::Value;

use crate::text::Limit;

/// Android cuts a notification's text here.
const SHOWN_CHARS: usize = 1024;
/// The server cuts the text until its JSON for Firebase has this size.
const FIREBASE_BYTES: usize = 4000;
/// That JSON's keys, ids, time and options for iOS, rounded up.
const FIREBASE_OVERHEAD: usize = 750;
/// The id that the server gives each button, with its key and escaped quotes.
const BUTTON_ID_BYTES: usize = 24;
/// The start of the text is repeated as a preview for iOS.
const PREVIEW_BYTES: usize = 100;

/// Whether `message` reaches the phone uncut, with all of the `request` that its text starts with in view.
pub(super) fn shows_whole(message: &Value, request: &str) -> bool {
    // With no request, nothing depends on what is cut.
    if request.is_empty() {
        return true;
    }
    Limit::Chars(SHOWN_CHARS).size_of(request) <= SHOWN_CHARS && firebase_size(message) <= FIREBASE_BYTES
}

/// Every field is there twice, for Android and for iOS. The topic and the title are there a third time.
fn firebase_size(message: &Value) -> usize {
    let size = |key: &str| as_go_writes(&message[key]).len();
    // The buttons travel as a string of JSON, so they are escaped twice.
    let buttons = as_go_writes(&as_go_writes(&message["actions"]).into()).len()
        + message["actions"].as_array().map_or(0, Vec::len) * BUTTON_ID_BYTES;
    let fields =
        size("topic") + size("title") + size("message") + size("tags") + size("sequence_id") + buttons;
    let text = message["message"].as_str().unwrap_or_default();
    let preview: String =
        text.char_indices().take_while(|(at, _)| *at < PREVIEW_BYTES).map(|(_, c)| c).collect();
    FIREBASE_OVERHEAD + 2 * fields + size("topic") + size("title") + as_go_writes(&preview.into()).len()
}

/// Go's JSON spends six bytes on each of a few more characters than ours. Only the length is exact.
fn as_go_writes(value: &Value) -> String {
    value.to_string().replace(['<', '>', '&', '\u{2028}', '\u{2029}'], "\\u0000")
}
