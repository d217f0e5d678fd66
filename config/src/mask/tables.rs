//! Credentials in Markdown tables: beside their name, or in a column under it.

use super::extent::credential_at;
use super::judge::Tie;
use super::names::{Kind, kind_of};
use super::{Span, span_of};

pub fn find(text: &str, found: &mut Vec<Span>) {
    if !text.contains('|') {
        return;
    }
    // What each cell of the current table's first row says about its column.
    let mut columns: Option<Vec<Option<Kind>>> = None;
    for line in text.lines() {
        // A row that follows other text on its line cannot be told from a pipeline.
        let Some(row) = line.trim().strip_prefix('|').and_then(|row| row.strip_suffix('|')) else {
            columns = None;
            continue;
        };
        let mut kinds: Vec<Option<Kind>> = Vec::new();
        for (index, cell) in row.split('|').enumerate() {
            let cell = cell.trim().trim_matches(['`', '*']);
            let above = columns.as_ref().and_then(|kinds| *kinds.get(index)?);
            let beside = kinds.last().copied().flatten();
            if let Some(kind) = beside.or(above) {
                let value = credential_at(text, cell, kind, Tie::Prose);
                found.extend(value.filter(|value| value.end + 1 >= span_of(text, cell).end));
            }
            kinds.push(kind_of(cell));
        }
        columns.get_or_insert(kinds);
    }
}
