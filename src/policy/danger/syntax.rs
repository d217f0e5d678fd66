//! Walks tree-sitter's Bash tree for its simple commands. It keeps its own stack, as the tree can be as
//! deep as the text is long.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::command::{Command, OUTPUT};
use super::script::Script;

/// Recovery from syntax errors is not linear, and a hook that runs out of time refuses nothing.
const PARSER_TIMEOUT: Duration = Duration::from_secs(2);

/// Adds the commands of `text` to `script`, and says whether its syntax was understood.
pub(super) fn read(script: &mut Script, text: &str, dir: Rc<Path>) -> bool {
    let Some(tree) = parse(text, *script.parsing_since.get_or_insert_with(Instant::now)) else {
        script.is_whole = false;
        return false;
    };
    let root = PendingNode { node: tree.root_node(), stream: None, scope: 0, redirects: Vec::new() };
    let mut walk = Walk { script, text, dirs: vec![dir], pending: vec![root] };
    while let Some(visit) = walk.pending.pop().filter(|_| walk.script.is_whole) {
        walk.visit(visit);
    }
    !tree.root_node().has_error()
}

fn parse(text: &str, started: Instant) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // The grammar's scanner hands characters to C's `isdigit`, which is undefined beyond one byte. The
    // shell gives them no meaning, and words are taken from `text` by their offsets.
    let ascii: Vec<u8> =
        text.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' }).collect();
    let mut gives_up = |_: &ParseState| started.elapsed() > PARSER_TIMEOUT;
    let options = ParseOptions::new().progress_callback(&mut gives_up);
    parser.parse_with_options(&mut |at, _| ascii.get(at..).unwrap_or_default(), None, Some(options))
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

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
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
                return self.queue(parts, Some(stream), scope);
            }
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
                    files.extend(destinations.next().and_then(|file| self.file_written(redirect, file)));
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
        let words = words.into_iter().map(|word| self.unquoted(word)).collect();
        let command = Command {
            redirects: files,
            has_literal_input: inputs.iter().any(|input| input != OUTPUT),
            ..Command::new(words, own_stream, self.dirs[scope].clone())
        };
        if self.script.can_read(inputs.iter().map(String::len).sum()) && !inputs.is_empty() {
            self.script.inputs.entry(own_stream).or_default().extend(inputs);
        }
        self.script.add(command, &mut self.dirs[scope]);
        own_stream
    }

    fn file_written(&self, redirect: Node, file: Node) -> Option<String> {
        let operator = self.text.get(redirect.start_byte()..file.start_byte())?;
        let name = self.unquoted(file);
        let is_copy = operator.trim_end().ends_with('&') && name.bytes().all(|byte| byte.is_ascii_digit());
        (operator.contains('>') && !is_copy).then_some(name)
    }

    fn source(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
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
            "command_substitution" | "process_substitution" => OUTPUT.into(),
            "raw_string" | "ansi_c_string" => source.trim_start_matches('$').trim_matches('\'').into(),
            "string" => {
                let (mut text, mut at) = (String::new(), word.start_byte() + 1);
                let between = |from, to| self.text.get(from..to).unwrap_or_default();
                for output in children(word).iter().filter(|part| part.kind() == "command_substitution") {
                    text.extend([between(at, output.start_byte()), OUTPUT]);
                    at = output.end_byte();
                }
                // After a syntax error the closing quote may be missing.
                let rest = between(at, word.end_byte());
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
