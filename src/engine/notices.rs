//! Why passes left functions alone, for a command to tell of.

use indexmap::IndexMap;

use crate::body::Symbol;
use crate::walk::Timeline;

/// What passes had to say about functions, with the same remark said once.
#[derive(Default)]
pub struct Notices {
    remarks: IndexMap<String, Vec<Symbol>>,
    /// Why a tool did not get to the end, so that the results are only those up to there.
    pub failure: Option<String>,
}

impl Notices {
    pub(super) fn of(timeline: &Timeline) -> Vec<String> {
        timeline.runs.iter().filter_map(|run| run.notice.clone()).collect()
    }

    pub(super) fn add(&mut self, function: Symbol, notices: Vec<String>) {
        for notice in notices {
            let functions = self.remarks.entry(notice).or_default();
            functions.extend((functions.last() != Some(&function)).then_some(function));
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.remarks.iter().map(|(notice, functions)| match &functions[..] {
            [first, rest @ ..] if !rest.is_empty() => {
                format!("@{first} and {} more: {notice}", rest.len())
            }
            functions => format!("@{}: {notice}", functions.first().map_or("", |it| it.get())),
        })
    }
}
