//! Walks tree-sitter's PowerShell tree for its commands.

use std::path::Path;
use std::rc::Rc;

use tree_sitter::Node;

use super::Language;
use super::command::{Access, Command, OUTPUT, Redirect};
use super::parser::{self, children, field, source};
use super::script::Script;

/// Windows takes no longer command line, and this grammar makes a dozen nodes for each value.
const MAX_BYTES: usize = 32 * 1024;

/// Adds the commands of `text` to `script`, or adds nothing and says that its syntax was not understood.
pub(super) fn read(script: &mut Script, text: &str, mut dir: Rc<Path>) -> bool {
    let grammar = tree_sitter_powershell::LANGUAGE.into();
    let tree =
        if text.len() > MAX_BYTES { None } else { parser::parse(&masked(text), &grammar, script.deadline) };
    let Some(tree) = tree else {
        script.is_whole = false;
        return false;
    };
    if tree.root_node().has_error() {
        return false;
    }
    let mut pending = vec![(tree.root_node(), None)];
    while let Some((node, mut stream)) = pending.pop()
        && script.can_read(0)
    {
        let parts = children(node);
        match node.kind() {
            "statement_block" => stream = None,
            "pipeline_chain" => {
                let own = stream.unwrap_or_else(|| script.new_stream());
                stream = Some(own);
                if let Some(first) = parts.first().map(|first| innermost(*first))
                    && is_string(first)
                {
                    script.inputs.entry(own).or_default().push(word(text, first));
                }
                // This download is a method, and stands in the pipeline as if it were a command.
                if source(text, node).to_ascii_lowercase().contains(".downloadstring(") {
                    let words = vec!["downloadstring".into()];
                    script.add(Command::new(words, Language::PowerShell, own, dir.clone()), &mut dir, "");
                }
                // An expression can be redirected as a command can.
                if let Some(redirections) = parts.iter().find(|part| part.kind() == "redirections") {
                    let redirects = children(*redirections).into_iter().filter_map(|one| redirect(text, one));
                    let empty = Command::new(Vec::new(), Language::PowerShell, own, dir.clone());
                    script.add(Command { redirects: redirects.collect(), ..empty }, &mut dir, "");
                }
            }
            "command" => {
                let command = command(text, node, stream.unwrap_or_default(), dir.clone());
                script.add(command, &mut dir, text.get(node.end_byte()..).unwrap_or_default());
            }
            "assignment_expression" => {
                if let [name, .., value] = parts[..] {
                    let value = innermost(value);
                    let value = if is_string(value) {
                        word(text, value)
                    } else {
                        joined_path(source(text, value).trim()).unwrap_or(OUTPUT.into())
                    };
                    script.assign(source(text, name).trim().trim_start_matches('$'), value);
                }
            }
            "invokation_expression" => script.read(source(text, node), Language::Code, dir.clone()),
            _ => {}
        }
        pending.extend(parts.into_iter().rev().map(|part| (part, stream)));
    }
    true
}

/// The grammar takes the rest of a bare path such as `$env:TEMP\a-b.txt` for operators, so the parser sees
/// it as a part of the variable's name.
fn masked(text: &str) -> Vec<u8> {
    let mut ascii = parser::ascii(text);
    let mut in_variable = false;
    let mut in_path = false;
    for byte in &mut ascii {
        match *byte {
            b'$' => in_variable = true,
            b'\\' | b'/' if in_variable => {
                in_path = true;
                *byte = b'_';
            }
            b'.' | b'*' | b'-' if in_path => *byte = b'_',
            b':' | b'_' => {}
            other if other.is_ascii_alphanumeric() => {}
            _ => {
                in_variable = false;
                in_path = false;
            }
        }
    }
    ascii
}

fn command(text: &str, node: Node, stream: usize, dir: Rc<Path>) -> Command {
    let mut words: Vec<String> = field(node, "command_name").iter().map(|name| word(text, *name)).collect();
    let mut redirects = Vec::new();
    let mut last_end = 0;
    for element in field(node, "command_elements").into_iter().flat_map(children) {
        match element.kind() {
            "redirection" => redirects.extend(redirect(text, element)),
            // The colon of `-WhatIf:$false` counts as a separator too.
            "command_argument_sep" if source(text, element) != ":" => {}
            _ => {
                match words.last_mut() {
                    Some(last) if element.start_byte() == last_end => last.push_str(&word(text, element)),
                    _ => words.push(word(text, element)),
                }
                last_end = element.end_byte();
            }
        }
    }
    Command { redirects, ..Command::new(words, Language::PowerShell, stream, dir) }
}

fn redirect(text: &str, node: Node) -> Option<Redirect> {
    let [operator, file] = children(node)[..] else { return None };
    let access = match source(text, operator) {
        "<" => Access::Read,
        operator if operator.ends_with(">>") => Access::Append,
        _ => Access::Overwrite,
    };
    Some(Redirect { path: unquoted(source(text, file).trim()), access })
}

/// The value inside the grammar's chain of expressions that each hold only the next.
fn innermost(mut node: Node) -> Node {
    while !is_string(node)
        && node.child_count() == 1
        && let Some(child) = node.named_child(0)
    {
        node = child;
    }
    node
}

fn is_string(node: Node) -> bool {
    node.kind() == "string_literal"
}

fn word(text: &str, node: Node) -> String {
    let node = innermost(node);
    let written = source(text, node).trim();
    if let Some(path) = joined_path(written) {
        return path;
    }
    match node.kind() {
        "script_block_expression" => OUTPUT.into(),
        _ if ["(", "$(", "@("].iter().any(|start| written.starts_with(start)) => OUTPUT.into(),
        "array_literal_expression" => {
            let items = children(node).into_iter().map(|item| unquoted(source(text, item).trim()));
            items.collect::<Vec<_>>().join(",")
        }
        // A here-string stands between `@'` and `'@`.
        "string_literal" if written.starts_with('@') => {
            written.get(2..written.len().saturating_sub(2)).unwrap_or_default().into()
        }
        _ => unquoted(written),
    }
}

/// The value of a plain `Join-Path A B`, which is how PowerShell's users write a path.
fn joined_path(written: &str) -> Option<String> {
    let (name, parts) = written.trim_start_matches('(').trim_end_matches(')').split_once(' ')?;
    if !name.eq_ignore_ascii_case("join-path") || parts.contains(['(', '|', ';']) {
        return None;
    }
    let parts: Vec<_> =
        parts.split_whitespace().filter(|part| !part.starts_with('-')).map(unquoted).collect();
    Some(parts.join("/"))
}

fn unquoted(written: &str) -> String {
    let mut word = String::new();
    let mut open_quote = None;
    let mut chars = written.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '`' if open_quote != Some('\'') => word.extend(chars.next()),
            _ if open_quote == Some(c) => match chars.next_if_eq(&c) {
                Some(doubled) => word.push(doubled),
                None => open_quote = None,
            },
            '"' | '\'' if open_quote.is_none() => open_quote = Some(c),
            _ => word.push(c),
        }
    }
    word
}
