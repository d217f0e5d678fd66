//! The running processes, to learn which program shows a terminal. Linux has `/proc`, other Unix systems
//! have `ps`, and on Windows none is known.

use super::Pane;
use super::program::{self, Deadline};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Running {
    pub pid: u32,
    pub parent: u32,
    /// Its controlling terminal, in the system's own notation.
    pub tty: Option<String>,
    /// In lower case, without its folder.
    pub name: String,
}

pub fn all(deadline: Deadline) -> Vec<Running> {
    if !cfg!(target_os = "linux") {
        let table = ps(&["-ax", "-o", "pid=", "-o", "ppid=", "-o", "tty=", "-o", "comm="], deadline);
        return table.unwrap_or_default().lines().filter_map(from_ps).collect();
    }
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| from_stat(&proc_file(pid, "stat")?)).collect()
}

/// The process and then its ancestors, nearest first.
pub fn lineage(all: &[Running], pid: u32) -> Vec<Running> {
    let find = |pid| all.iter().find(|process| process.pid == pid);
    std::iter::successors(find(pid), |child| find(child.parent)).take(all.len()).cloned().collect()
}

/// Where another process's terminal is, by the variables that it was started with.
pub fn pane_of(pid: u32, deadline: Deadline) -> Option<Pane> {
    let (text, separator) = if cfg!(target_os = "linux") {
        (proc_file(pid, "environ")?, '\0')
    } else {
        (ps(&["eww", "-o", "command=", "-p", &pid.to_string()], deadline)?, ' ')
    };
    let pairs: Vec<_> = text.trim_end().split(separator).filter_map(|pair| pair.split_once('=')).collect();
    Some(Pane::read(|wanted| {
        let (_, value) = pairs.iter().find(|(name, value)| *name == wanted && !value.is_empty())?;
        Some(value.to_string())
    }))
}

fn ps(args: &[&str], deadline: Deadline) -> Option<String> {
    cfg!(unix).then(|| program::run("ps", args, [], deadline).ok())?
}

fn proc_file(pid: u32, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{name}")).ok()?).into_owned())
}

fn from_stat(stat: &str) -> Option<Running> {
    let (pid, rest) = stat.split_once(" (")?;
    let (name, rest) = rest.rsplit_once(") ")?;
    let [_state, parent, _group, _session, tty, ..] = rest.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    running(pid, parent, Some(tty).filter(|tty| *tty != "0"), name)
}

fn from_ps(line: &str) -> Option<Running> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [pid, parent, tty, ref path @ ..] = words[..] else { return None };
    running(
        pid,
        parent,
        Some(tty).filter(|tty| !tty.starts_with(['?', '-'])),
        path.join(" ").rsplit('/').next()?,
    )
}

fn running(pid: &str, parent: &str, tty: Option<&str>, name: &str) -> Option<Running> {
    let (pid, parent) = (pid.parse().ok()?, parent.parse().ok()?);
    Some(Running { pid, parent, tty: tty.map(String::from), name: name.to_lowercase() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_hold_spaces_and_brackets() {
        assert_eq!(from_stat("7 (a) (b) S 3 7 7 34816 7 0"), running("7", "3", Some("34816"), "a) (b"));
        let line = "  7     1 ??       /Applications/Visual Studio Code.app/Contents/MacOS/Code Helper";
        assert_eq!(from_ps(line), running("7", "1", None, "code helper"));
        assert_eq!(from_ps("9 7 ttys004 -zsh").unwrap().tty.unwrap(), "ttys004");
    }

    #[test]
    fn lineage_ends_at_a_process_that_is_its_own_parent() {
        let all = [(0, 0), (5, 0)].map(|(pid, parent)| Running { pid, parent, ..Running::default() });
        assert_eq!(lineage(&all, 5).iter().map(|process| process.pid).collect::<Vec<_>>(), [5, 0]);
    }
}
