//! sway, through `swaymsg`.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Desktop, TerminalProcess, Window};

pub const SOCKET: &str = "SWAYSOCK";

pub struct Sway;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    name: Option<String>,
    /// Only windows have one.
    pid: Option<u32>,
    window: Option<u64>,
    focused: bool,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

impl Desktop for Sway {
    fn windows(&self, process: &TerminalProcess) -> Result<Vec<Window>> {
        let tree = process.run("swaymsg", &["-r", "-t", "get_tree"], &[SOCKET])?;
        let root: Node = serde_json::from_str(&tree).ok().context("swaymsg did not list the windows")?;
        let mut unseen = vec![root];
        let mut windows = Vec::new();
        while let Some(Node { id, name, pid, window, focused, nodes, floating_nodes }) = unseen.pop() {
            unseen.extend(nodes.into_iter().chain(floating_nodes));
            if pid.is_some() {
                windows.push(Window { id, x11_id: window, pid, title: name.unwrap_or_default(), focused });
            }
        }
        Ok(windows)
    }

    fn raise(&self, process: &TerminalProcess, window: &Window) -> Result<()> {
        process.run("swaymsg", &[&format!("[con_id={}] focus", window.id)], &[SOCKET]).map(drop)
    }
}
