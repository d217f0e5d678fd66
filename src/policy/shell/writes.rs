//! The files that a command's own words say it will change.

use hookhail_config::CommandPattern;

use super::Source;
use super::command::{Access, Command, has_letter, is_option};

const WRITERS: [&str; 5] = [
    "writers of every operand",
    "writers of the first operand",
    "writers of the last operand",
    "writers with -i",
    "removers",
];

#[derive(Debug, Default)]
pub struct Written<'a> {
    pub path: &'a str,
    /// What `cp` or `mv` puts inside `path`, if that is a folder.
    pub sources: Vec<&'a str>,
    /// Whatever is below it goes too.
    pub is_removed: bool,
}

/// False only if no command in the text has anything `written` but `/dev/null`.
pub fn may_write(source: &Source) -> bool {
    source.text.split('>').skip(1).any(may_name_file)
        || source.prefilter.may_have_program("dd")
        || WRITERS.iter().any(|kind| source.may_run(kind))
}

/// For the text that follows a `>`. Only the plain forms, such as `>/dev/null` and `2>&1`, are ruled out.
fn may_name_file(text: &str) -> bool {
    let copy = ["&1", "&2"].iter().find_map(|copy| text.strip_prefix(copy));
    let Some(rest) = copy.or_else(|| text.trim_start_matches(' ').strip_prefix("/dev/null")) else {
        return true;
    };
    !rest.is_empty() && !rest.starts_with([' ', '\n', ';', '&', '|'])
}

impl Command {
    pub fn written(&self) -> Vec<Written<'_>> {
        let at = |path| Written { path, ..Written::default() };
        let [every, first, last, in_place, removers] = WRITERS.map(|kind| self.is_one_of(kind));
        let is_removed = removers || self.is_one_of("movers");
        let mut operands = self.paths();
        let outputs = self.redirects.iter().filter(|redirect| redirect.access != Access::Read);
        let mut written: Vec<_> = outputs.map(|redirect| at(redirect.path.as_str())).collect();
        if last && let Some(path) = self.take_destination(&mut operands) {
            written.push(Written { sources: operands.clone(), ..at(path) });
        }
        if every || is_removed {
            written.extend(operands.into_iter().map(|path| Written { is_removed, ..at(path) }));
        } else if first {
            written.extend(operands.first().map(|path| at(path)));
        } else if in_place && self.fits(CommandPattern("* -i|-i*|-pi*|--in-place")) {
            written.extend(self.edited_in_place().into_iter().map(at));
        } else if self.program == "dd" {
            written.extend(operands.into_iter().filter_map(|operand| operand.strip_prefix("of=")).map(at));
        }
        written
    }

    fn take_destination<'a>(&'a self, operands: &mut Vec<&'a str>) -> Option<&'a str> {
        match self
            .arguments
            .windows(2)
            .find(|pair| pair[0] == "-t" || pair[0].eq_ignore_ascii_case("-destination"))
        {
            Some(pair) => {
                operands.retain(|operand| *operand != pair[1]);
                Some(&pair[1])
            }
            None if operands.len() > 1 => operands.pop(),
            None => None,
        }
    }

    /// The operands but the script, which follows `-e` or `-f`, or else comes first.
    fn edited_in_place(&self) -> Vec<&str> {
        let names_script = |word: &str| has_letter(word, 'e') && word.ends_with('e') || word == "-f";
        let (mut files, mut has_script) = (Vec::new(), false);
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            if names_script(argument) {
                has_script = arguments.next().is_some();
            } else if !is_option(argument) && !argument.is_empty() {
                files.push(argument.as_str());
            }
        }
        files.into_iter().skip(usize::from(!has_script)).collect()
    }
}
