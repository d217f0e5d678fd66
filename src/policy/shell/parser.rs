//! Runs a tree-sitter grammar within limits of time and memory.

use std::time::Instant;

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

/// The parser's memory grows with the square of a pipeline's length when an error follows it, and that
/// work cannot be interrupted.
const MAX_PIPES: usize = 1000;
/// The parser reports after each 100 steps, and a step may make a node. This bounds the tree's size.
const MAX_REPORTS: usize = 600;

/// `None` past a limit. The tree's offsets hold for the text that `ascii` was made from.
pub(super) fn parse(ascii: &[u8], grammar: &Language, deadline: Instant) -> Option<Tree> {
    if ascii.iter().filter(|byte| **byte == b'|').count() > MAX_PIPES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let mut reports = 0;
    let mut gives_up = |_: &ParseState| {
        reports += 1;
        reports > MAX_REPORTS || Instant::now() > deadline
    };
    let options = ParseOptions::new().progress_callback(&mut gives_up);
    // The text is handed over in pieces, so that a scanner that reads far ahead also meets the deadline.
    let mut is_cut = false;
    let mut piece = |at: usize, _| {
        is_cut |= Instant::now() > deadline;
        let rest = if is_cut { &[] } else { ascii.get(at..).unwrap_or_default() };
        &rest[..rest.len().min(4096)]
    };
    let tree = parser.parse_with_options(&mut piece, None, Some(options));
    if is_cut { None } else { tree }
}

/// The text for the parser. Scanners hand characters to C's `isdigit`, which is undefined beyond one byte,
/// and a shell gives those no meaning. A last newline spares the parser a costly recovery.
pub(super) fn ascii(text: &str) -> Vec<u8> {
    let bytes = text.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' });
    bytes.chain([b'\n']).collect()
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(super) fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The node's part of the text, which lacks the newline that the parser was given.
pub(super) fn source<'a>(text: &'a str, node: Node) -> &'a str {
    text.get(node.start_byte()..node.end_byte().min(text.len())).unwrap_or_default()
}
