//! Walks tree-sitter's Bash tree for its simple commands. It keeps its own stack, as the tree can be as
//! deep as the text is long.

use std::path::Path;
use std::rc::Rc;

use tree_sitter::{Node, Tree};

use super::command::{Access, Command, OUTPUT, Redirect, TEMPORARY};
use super::parser::{self, children, field};
use super::script::Script;
use super::{Language, heredocs};

/// Adds the commands of `text` to `script`, and says whether its syntax was understood.
pub(super) fn read(script: &mut Script, text: &str, dir: Rc<Path>) -> bool {
    let deadline = script.deadline;
    let parse = |text: &str| parser::parse(&masked(text), &tree_sitter_bash::LANGUAGE.into(), deadline);
    let Some(tree) = parse(text) else {
        script.is_whole = false;
        return false;
    };
    if tree.root_node().has_error()
        && let Some(rewritten) = heredocs::as_here_strings(text)
        && let Some(tree) = parse(&rewritten).filter(|tree| !tree.root_node().has_error())
    {
        walk(script, &rewritten, &tree, dir);
        return true;
    }
    walk(script, text, &tree, dir);
    !tree.root_node().has_error()
}

/// A line with `|` at both ends is no command, but a row of a table in a heredoc. Its bars are hidden, so
/// that they do not count towards the limit on pipes.
fn masked(text: &str) -> Vec<u8> {
    let mut ascii = parser::ascii(text);
    let mut is_continued = false;
    for line in ascii.split_mut(|byte| *byte == b'\n') {
        if !is_continued && line.starts_with(b"|") && line.ends_with(b"|") && !line.contains(&b'$') {
            for bar in line.iter_mut().filter(|byte| **byte == b'|') {
                *bar = b' ';
            }
        }
        is_continued = line.ends_with(b"\\");
    }
    ascii
}

fn walk(script: &mut Script, text: &str, tree: &Tree, dir: Rc<Path>) {
    let root = PendingNode { node: tree.root_node(), stream: None, scope: 0, redirects: Vec::new() };
    let mut walk = Walk { script, text, dirs: vec![dir], pending: vec![root] };
    while let Some(next) = walk.pending.pop()
        && walk.script.can_read(0)
    {
        walk.visit(next);
    }
}

struct PendingNode<'t> {
    node: Node<'t>,
    stream: Option<usize>,
    /// Which of `dirs` applies: each subshell has its own.
    scope: usize,
    /// The grammar hangs these on a whole list or pipeline, and the shell on its last command.
    redirects: Vec<Node<'t>>,
}

struct Walk<'a, 't> {
    script: &'a mut Script,
    text: &'a str,
    dirs: Vec<Rc<Path>>,
    pending: Vec<PendingNode<'t>>,
}

fn is_redirect(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}

impl<'t> Walk<'_, 't> {
    fn visit(&mut self, PendingNode { node, mut stream, mut scope, mut redirects }: PendingNode<'t>) {
        let (own_redirects, parts): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_redirect);
        redirects.splice(..0, own_redirects);
        match node.kind() {
            "command" => {
                let words = [field(node, "name"), field(node, "argument")].concat();
                let stream = self.add_command(words, redirects, stream, scope);
                // An assignment before a command holds for that command alone, so only its value is visited.
                let parts = parts.into_iter().flat_map(|part| match part.kind() {
                    "variable_assignment" => children(part),
                    _ => vec![part],
                });
                return self.queue(parts.collect(), Some(stream), scope);
            }
            "variable_assignment" => self.assign(node, "name"),
            "for_statement" => self.assign(node, "variable"),
            "pipeline" => stream = stream.or_else(|| Some(self.script.new_stream())),
            "subshell" | "command_substitution" | "process_substitution" => {
                self.dirs.push(self.dirs[scope].clone());
                scope = self.dirs.len() - 1;
            }
            _ => {}
        }
        let hands_on =
            matches!(node.kind(), "redirected_statement" | "list" | "pipeline" | "negated_command");
        match parts.split_last() {
            Some((last, before)) if hands_on => {
                self.pending.push(PendingNode { node: *last, stream, scope, redirects });
                self.queue(before.into(), stream, scope);
            }
            _ if redirects.is_empty() => self.queue(parts, stream, scope),
            _ => {
                self.add_command(Vec::new(), redirects, stream, scope);
                self.queue(parts, stream, scope);
            }
        }
    }

    fn assign(&mut self, node: Node, name_field: &str) {
        let Some(name) = node.child_by_field_name(name_field) else { return };
        let mut values: Vec<_> = field(node, "value").into_iter().map(|value| self.unquoted(value)).collect();
        if values.is_empty() {
            values.push(String::new());
        }
        for value in values {
            self.script.assign(parser::source(self.text, name), value);
        }
    }

    /// They are visited next, in their order.
    fn queue(&mut self, nodes: Vec<Node<'t>>, stream: Option<usize>, scope: usize) {
        let nodes = nodes.into_iter().rev().filter(|node| node.child_count() > 0);
        self.pending.extend(nodes.map(|node| PendingNode { node, stream, scope, redirects: Vec::new() }));
    }

    /// Gives the command's stream.
    fn add_command(
        &mut self,
        mut words: Vec<Node<'t>>,
        mut redirects: Vec<Node<'t>>,
        stream: Option<usize>,
        scope: usize,
    ) -> usize {
        let own_stream = stream.unwrap_or_else(|| self.script.new_stream());
        let (mut files, mut inputs) = (Vec::new(), Vec::new());
        while let Some(redirect) = redirects.pop() {
            let (more, mut parts): (Vec<_>, Vec<_>) = children(redirect).into_iter().partition(is_redirect);
            redirects.extend(more);
            match redirect.kind() {
                "file_redirect" => {
                    // The grammar takes the words after the file's name for more destinations.
                    let mut destinations = field(redirect, "destination").into_iter();
                    files.extend(destinations.next().and_then(|file| self.redirect(redirect, file)));
                    words.extend(destinations);
                }
                "herestring_redirect" => inputs.extend(parts.last().map(|word| self.unquoted(*word))),
                _ => {
                    let body = parts.iter().find(|part| part.kind() == "heredoc_body");
                    inputs.extend(body.map(|body| self.source(*body).to_owned()));
                    words.extend(field(redirect, "argument"));
                    // What follows `&&` on a heredoc's first line is no part of its pipeline.
                    let following = field(redirect, "right");
                    parts.retain(|part| !following.contains(part));
                    self.queue(following, stream, scope);
                }
            }
            self.queue(parts, Some(own_stream), scope);
        }
        let end = words.iter().map(Node::end_byte).max().unwrap_or_default();
        let words = words.into_iter().map(|word| self.unquoted(word)).collect();
        let command = Command {
            redirects: files,
            has_literal_input: inputs.iter().any(|input| input != OUTPUT),
            ..Command::new(words, Language::Posix, own_stream, self.dirs[scope].clone())
        };
        if self.script.can_read(inputs.iter().map(String::len).sum()) && !inputs.is_empty() {
            self.script.inputs.entry(own_stream).or_default().extend(inputs);
        }
        self.script.add(command, &mut self.dirs[scope], self.text.get(end..).unwrap_or_default());
        own_stream
    }

    fn redirect(&self, redirect: Node, file: Node) -> Option<Redirect> {
        let operator = self.text.get(redirect.start_byte()..file.start_byte())?;
        let name = self.unquoted(file);
        let is_copy = operator.trim_end().ends_with('&') && name.bytes().all(|byte| byte.is_ascii_digit());
        let access = match operator.matches('>').count() {
            0 => Access::Read,
            1 => Access::Overwrite,
            _ => Access::Append,
        };
        (!is_copy).then_some(Redirect { path: name, access })
    }

    fn source(&self, node: Node) -> &str {
        parser::source(self.text, node)
    }

    /// What stands in a word for the output of this substitution.
    fn output_of(&self, substitution: Node) -> &'static str {
        let command = self.source(substitution).trim_start_matches(['$', '(', '`', ' ']);
        let is_temporary = command.starts_with("mktemp") && !command.contains([';', '|', '&', '\n']);
        if is_temporary { TEMPORARY } else { OUTPUT }
    }

    /// The word as its command gets it, except that variables stay as they are written.
    fn unquoted(&self, word: Node) -> String {
        let source = self.source(word);
        match word.kind() {
            "command_name" | "concatenation" => {
                // Recovery from a syntax error can join what follows it to the word.
                let mut cursor = word.walk();
                let parts = word.children(&mut cursor).take_while(|part| !part.is_error());
                parts.map(|part| self.unquoted(part)).collect()
            }
            "command_substitution" | "process_substitution" => self.output_of(word).into(),
            "raw_string" | "ansi_c_string" => source.trim_start_matches('$').trim_matches('\'').into(),
            "string" => {
                let (mut text, mut at) = (String::new(), word.start_byte() + 1);
                let between = |from, to| self.text.get(from..to).unwrap_or_default();
                for output in children(word).iter().filter(|part| part.kind() == "command_substitution") {
                    text.extend([between(at, output.start_byte()), self.output_of(*output)]);
                    at = output.end_byte();
                }
                // After a syntax error the closing quote may be missing.
                let rest = between(at, word.end_byte().min(self.text.len()));
                text += rest.strip_suffix('"').unwrap_or(rest);
                unescaped(&text, |c| "\"\\$`".contains(c))
            }
            _ => unescaped(source, |_| true),
        }
    }
}

fn unescaped(text: &str, is_escapable: fn(char) -> bool) -> String {
    let mut chars = text.chars().peekable();
    std::iter::from_fn(|| match chars.next()? {
        '\\' => chars.next_if(|c| is_escapable(*c)).or(Some('\\')),
        other => Some(other),
    })
    .collect()
}
