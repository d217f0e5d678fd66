//! Splits a long text over several messages.

use hookhail_channels::text::{CUT_MARK, room_for};
use hookhail_channels::{Alert, Passage};

const MAX_PARTS: usize = 5;

pub(super) struct Split {
    pub parts: Vec<Vec<Passage>>,
    /// Five parts cannot hold it all. The last says so.
    pub is_cut: bool,
}

/// The passages in groups that each fit `room`.
pub(super) fn split(passages: Vec<Passage>, room: usize) -> Split {
    let cut_note = Passage::paragraph(format!("{CUT_MARK} The rest is in the session."));
    let room = room - cut_note.room();
    let mut parts = vec![Vec::new()];
    let mut left = room;
    for mut passage in passages {
        while passage.room() > left {
            // A passage that would fit into a message of its own is not split.
            let end = if passage.room() <= room { 0 } else { end_within(&passage, left) };
            let is_last = parts.len() == MAX_PARTS;
            let part = parts.last_mut().expect("there is one from the start");
            if end > 0 {
                part.push(passage.slice(0..passage.text()[..end].trim_end().len()));
                passage = passage.slice(end..usize::MAX);
            }
            if is_last {
                part.push(cut_note);
                return Split { parts, is_cut: true };
            }
            parts.push(Vec::new());
            left = room;
        }
        left -= passage.room();
        parts.last_mut().expect("there is one from the start").push(passage);
    }
    Split { parts, is_cut: false }
}

/// The bytes of the passage that fit `room`, up to a line's or a word's end if there is one.
fn end_within(passage: &Passage, room: usize) -> usize {
    let text = passage.text();
    let ends: Vec<usize> = text.char_indices().map(|(at, _)| at).take(room).collect();
    let count = ends.partition_point(|end| passage.slice(0..*end).room() <= room);
    let end = count.checked_sub(1).map_or(0, |last| ends[last]);
    match text[..end].rfind('\n').or(text[..end].rfind(' ')) {
        Some(gap) if room_for(&text[..gap]) > room / 2 => gap + 1,
        _ => end,
    }
}

/// Gives each message of one alert its own id and its number. The first one rings, and so do buttons.
pub(super) fn number(parts: &mut [Alert]) {
    let count = parts.len();
    for (index, part) in parts.iter_mut().enumerate().filter(|_| count > 1) {
        part.part = index;
        part.is_silent_part = index > 0 && !part.has_buttons();
        part.id = format!("{}-p{}", part.id, index + 1);
        part.title = format!("{} ({}/{count})", part.title, index + 1);
    }
}
