//! The running processes, to learn which program shows a terminal.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod ps;

#[cfg(target_os = "linux")]
use linux as os;
pub use os::all;
#[cfg(not(target_os = "linux"))]
use ps as os;

use super::Pane;
use super::program::Deadline;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProcessInfo {
    pub pid: u32,
    pub parent: u32,
    /// Its controlling terminal, in the system's own notation.
    pub tty: Option<String>,
    /// In lower case, without its folder.
    pub name: String,
}

/// The process and then its ancestors, nearest first.
pub fn ancestry(all: &[ProcessInfo], pid: u32) -> Vec<ProcessInfo> {
    let find = |pid| all.iter().find(|process| process.pid == pid);
    std::iter::successors(find(pid), |child| find(child.parent)).take(all.len()).cloned().collect()
}

/// Where another process's terminal is, by the variables that it was started with.
pub fn pane_of(pid: u32, deadline: Deadline) -> Option<Pane> {
    let variables = os::variables_of(pid, deadline)?;
    Some(Pane::read(|name| variables.get(name).filter(|value| !value.is_empty()).cloned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn this_process_is_listed_with_its_parent() {
        let all = all(Deadline::after(std::time::Duration::from_secs(30)));
        let this = all.iter().find(|process| process.pid == std::process::id()).unwrap();
        assert_eq!(this.parent, std::os::unix::process::parent_id());
        assert!(this.name.starts_with("hookhail"), "{this:?}");
    }

    #[test]
    fn ancestry_ends_at_a_process_that_is_its_own_parent() {
        let all = [(0, 0), (5, 0)].map(|(pid, parent)| ProcessInfo { pid, parent, ..ProcessInfo::default() });
        assert_eq!(ancestry(&all, 5).iter().map(|process| process.pid).collect::<Vec<_>>(), [5, 0]);
    }
}
