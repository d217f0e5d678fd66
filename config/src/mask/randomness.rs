//! Tells generated text from words, names, versions and dates.

use super::is_among;

/// Whether `value` reads as generated. It needs eight or more characters to tell.
pub fn looks_random(value: &str) -> bool {
    let count = oddities(value);
    value.len() >= 8 && count >= 3 && count * 10 >= value.len().min(60)
}

/// How many pieces of `value` are not what a person would put into a name.
pub fn oddities(value: &str) -> usize {
    value.split(|c: char| !c.is_ascii_alphanumeric()).map(oddities_in_run).sum()
}

fn oddities_in_run(run: &str) -> usize {
    let (mut count, mut pieces) = (0, 0);
    for piece in pieces_of(run) {
        count += oddities_in_piece(piece);
        pieces += 1;
    }
    // People write `2026`, `v2`, `sha256` and `k8s`.
    let is_short_name = run.len() <= 3 || (pieces <= 2 && run.len() <= 8);
    if is_short_name { 0 } else { count }
}

fn oddities_in_piece(piece: &str) -> usize {
    if piece.starts_with(|c: char| c.is_ascii_digit()) {
        return 1 + piece.len() / 5;
    }
    if piece.len() <= 2 {
        let short_words = ["id", "by", "to", "of", "is", "in", "on", "at", "as", "db", "up", "my", "or"];
        return usize::from(!is_among(piece, &short_words));
    }
    let (mut count, mut consonants) = (0, 0);
    for letter in piece.bytes() {
        if matches!(letter.to_ascii_lowercase(), b'a' | b'e' | b'i' | b'o' | b'u' | b'y') {
            consonants = 0;
            continue;
        }
        consonants += 1;
        if consonants >= 4 || consonants == piece.len() {
            count += 1;
        }
    }
    count
}

/// Splits ASCII letters and digits as a reader would: `getHTTPToken2` is `get`, `HTTP`, `Token`, `2`.
pub fn pieces_of(run: &str) -> impl Iterator<Item = &str> {
    let mut rest = run;
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let count = |from: usize, fits: fn(&u8) -> bool| bytes[from..].iter().take_while(|b| fits(b)).count();
        let length = if bytes.first()?.is_ascii_digit() {
            count(0, u8::is_ascii_digit)
        } else {
            match count(0, u8::is_ascii_uppercase) {
                capitals @ (0 | 1) => capitals + count(capitals, u8::is_ascii_lowercase),
                capitals if bytes.get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
                capitals => capitals,
            }
        };
        let (piece, after) = rest.split_at(length);
        rest = after;
        Some(piece)
    })
}
