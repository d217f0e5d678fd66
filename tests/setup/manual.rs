//! The manual's configs load, and its links lead somewhere.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::{Sandbox, Server};

/// A fenced block of code.
pub struct Block {
    /// The anchor of the heading above it.
    pub section: String,
    pub language: String,
    pub text: String,
}

impl Block {
    /// The file that a comment on the first line names, from the sandbox's home folder.
    pub fn file(&self) -> Option<String> {
        let name = self.text.lines().next()?.strip_prefix("# ")?;
        match name.strip_prefix("~/") {
            Some(in_home) => Some(in_home.into()),
            None if name.starts_with('.') => Some(format!("shop/{name}")),
            None => None,
        }
    }
}

#[derive(Default)]
pub struct Page {
    anchors: Vec<String>,
    links: Vec<String>,
    pub blocks: Vec<Block>,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let markdown = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let mut page = Self::default();
        // The text since the start of the latest heading or block.
        let mut text = String::new();
        let mut language = String::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(name) => name.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    section: page.anchors.last().cloned().unwrap_or_default(),
                    language: language.clone(),
                    text: text.clone(),
                }),
                _ => {}
            }
        }
        page
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
    anchor
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The Markdown files at the top of the repository and in `docs`.
fn pages() -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for folder in [repository().to_owned(), repository().join("docs")] {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for path in pages() {
        for link in Page::read(&path).links {
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let resolves = target.exists()
                && (anchor.is_empty() || Page::read(&target).anchors.iter().any(|known| known == anchor));
            if !resolves {
                broken.push(format!("{}: {link}", path.display()));
            }
            checked += 1;
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(checked > 100, "only {checked} links were found");
}

#[test]
fn the_index_lists_every_page() {
    let docs = repository().join("docs");
    let index = Page::read(&docs.join("README.md"));
    for path in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.starts_with(&docs) && name != "README.md" {
            assert!(index.links.iter().any(|link| link == name), "the index lacks {name}");
        }
    }
}

/// A `.env` with a value of the right form for each variable that `config` reads.
fn secrets_for(config: &str, server: &Server) -> String {
    let mut env = String::new();
    for rest in config.split("${").skip(1) {
        let name = rest.split('}').next().unwrap();
        let value = if name.contains("DISCORD_WEBHOOK") {
            format!("{}/api/webhooks/1234/Zq7wX2pL9vB4nR8t", server.url())
        } else if name.contains("GOOGLE_CHAT") {
            format!("{}/v1/spaces/A/messages?key=Zq7wX2pL&token=9vB4nR8t", server.url())
        } else if name.contains("WEBHOOK") || name.contains("URL") {
            server.slack_url()
        } else if name.contains("TELEGRAM") {
            "123456789:Zq7wX2pL9vB4nR8tK3mD6hJ1".into()
        } else if name.contains("SLACK") {
            "xoxb-Zq7wX2pL9vB4nR8t".into()
        } else {
            "Zq7wX2pL9vB4nR8tK3mD6hJ1cF5gY0".into()
        };
        env += &format!("{name}={value}\n");
    }
    env
}

/// What hookhail reports about this config. A dry run reads it whole, and contacts no service.
fn complaints_about(config: &Block) -> String {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    let file = config.file().unwrap_or(".config/hookhail/config.toml".into());
    let env_file = if file.starts_with("shop/") { "shop/.env" } else { ".config/hookhail/.env" };
    sandbox.write(&file, &config.text);
    sandbox.write(env_file, secrets_for(&config.text, &server));
    let mut complaints = sandbox.run(&["trust"]).stderr;
    let trial = sandbox.run(&["test-send", "--dry-run", "--json"]);
    if trial.code != 0 || !trial.json()["problems"].as_array().unwrap().is_empty() {
        complaints += &trial.all();
    }
    complaints
}

#[test]
fn every_config_loads_with_no_problem() {
    let mut checked = 0;
    let mut faults = String::new();
    for path in pages() {
        for block in Page::read(&path).blocks {
            if block.language != "toml" {
                continue;
            }
            let complaints = complaints_about(&block);
            if !complaints.is_empty() {
                faults += &format!("{}#{}\n{complaints}\n", path.display(), block.section);
            }
            checked += 1;
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(checked > 25, "only {checked} configs were found");
}

#[test]
fn a_config_with_a_mistake_would_be_noticed() {
    for text in ["grase = '1m'", "[[route]]\non = 'done'\nto = 'nowhere'", "[channels.slack]\nurl = 'x y'"] {
        let block = Block { section: String::new(), language: "toml".into(), text: text.into() };
        assert_ne!(complaints_about(&block), "", "{text}");
    }
}
