//! The processes of other Unix systems, from `ps`, which also tells each one's terminal. On Windows none
//! is known.

use std::collections::HashMap;

use super::{Deadline, ProcessInfo};
use crate::focus::program;

pub fn all(deadline: Deadline) -> Vec<ProcessInfo> {
    let table = ps(&["-ax", "-o", "pid=", "-o", "ppid=", "-o", "tty=", "-o", "comm="], deadline);
    table.unwrap_or_default().lines().filter_map(parse_row).collect()
}

pub fn variables_of(pid: u32, deadline: Deadline) -> Option<HashMap<String, String>> {
    let text = ps(&["eww", "-o", "command=", "-p", &pid.to_string()], deadline)?;
    let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
    Some(pairs.map(|(name, value)| (name.into(), value.into())).collect())
}

fn ps(args: &[&str], deadline: Deadline) -> Option<String> {
    if cfg!(windows) {
        return None;
    }
    program::run("ps", args, [], deadline).ok()
}

fn parse_row(row: &str) -> Option<ProcessInfo> {
    let words: Vec<_> = row.split_whitespace().collect();
    let [pid, parent, tty, ref path @ ..] = words[..] else { return None };
    Some(ProcessInfo {
        pid: pid.parse().ok()?,
        parent: parent.parse().ok()?,
        tty: if tty.starts_with(['?', '-']) { None } else { Some(tty.into()) },
        name: path.join(" ").rsplit('/').next()?.to_lowercase(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_spaces() {
        let row = "  7     1 ??       /Applications/Visual Studio Code.app/Contents/MacOS/Code Helper";
        assert_eq!(
            parse_row(row),
            Some(ProcessInfo { pid: 7, parent: 1, tty: None, name: "code helper".into() })
        );
        assert_eq!(parse_row("9 7 ttys004 -zsh").unwrap().tty.unwrap(), "ttys004");
    }
}
