//! Reads each kind of markup back into the text that it shows.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

pub fn unescape(text: &str) -> String {
    let is_entity = |rest: &str| ["lt;", "gt;", "amp;"].iter().any(|name| rest.starts_with(name));
    assert!(!text.contains(['<', '>']) && text.split('&').skip(1).all(is_entity), "not escaped: {text:?}");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// The text outside angle brackets, and what stood inside each pair.
pub fn split_tags(markup: &str) -> (String, Vec<&str>) {
    let mut pieces = markup.split('<');
    let (mut text, mut tags) = (unescape(pieces.next().unwrap()), Vec::new());
    for piece in pieces {
        let (tag, rest) = piece.split_once('>').unwrap_or_else(|| panic!("an open bracket in {markup:?}"));
        tags.push(tag);
        text += &unescape(rest);
    }
    (text, tags)
}

/// The text of HTML that may have only the `allowed` elements.
pub fn html(markup: &str, allowed: &[&str]) -> String {
    let (text, tags) = split_tags(markup);
    for tag in tags {
        let name = tag.trim_start_matches('/').split(' ').next().unwrap();
        assert!(allowed.contains(&name), "<{tag}> in {markup:?}");
    }
    text
}

/// The text of Markdown, and its part outside code. A mark that took effect goes missing from both.
pub fn markdown(markup: &str) -> (String, String) {
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES | Options::ENABLE_MATH;
    let (mut text, mut prose, mut is_code) = (String::new(), String::new(), false);
    for event in Parser::new_ext(markup, options) {
        match event {
            Event::Text(piece) => {
                text += &piece;
                prose += if is_code { "" } else { &piece };
            }
            Event::Code(piece) => text += &piece,
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::Start(Tag::Paragraph | Tag::Strong | Tag::Emphasis) => {}
            Event::Start(Tag::Link { link_type: LinkType::Autolink, .. }) => {}
            Event::End(_) | Event::SoftBreak | Event::HardBreak => is_code = false,
            other => panic!("{other:?} in {markup:?}"),
        }
    }
    (text, prose)
}

/// How many times `@` stands right before a name.
pub fn bare_mentions(text: &str) -> usize {
    text.split('@').skip(1).filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric())).count()
}
