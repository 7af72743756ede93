//! A machine function as llc dumps it, which is close to a `.mir` body but has no YAML around it.

use std::sync::Arc;

use super::{Parse, Text, body, scan};
use crate::arch::Arch;
use crate::body::{Snippet, Span, Symbol};
use crate::mir::{Function, Header};

impl Function {
    /// `dump` runs from `# Machine code for function` to `# End machine code`.
    pub fn parse_dump(name: Symbol, dump: &str, arch: Option<Arch>) -> Parse<Function> {
        let dump = Text { source: dump, text: dump };
        let lines =
            dump.lines().map(|line| scan::without_comment(line.at(without_slot(line.text))));
        let lines = lines.map(|line| line.text).skip_while(|line| !line.starts_with("bb."));
        let source: Arc<str> = lines.flat_map(|line| [line, "\n"]).collect::<String>().into();
        let whole = Span::from(0..source.len());
        let header = Header {
            name,
            arch,
            tracks_liveness: dump.lines().take(1).any(|it| it.text.contains("TracksLiveness")),
            undefined: Default::default(),
            classes: Default::default(),
            allocas: None,
            document: Snippet::new(&source, whole),
            body: whole,
        };
        let header = match Header::of_frame_text(name, dump.text) {
            Some(generated) => Header { document: header.document, body: whole, ..generated },
            None => header,
        };
        body::function(header, Some(Text { source: &source, text: &source }), true)
    }
}

/// During register allocation, each line starts with its place in the function, such as `16B`.
pub fn without_slot(line: &str) -> &str {
    let rest = line.trim_start_matches(|it: char| it.is_ascii_digit());
    if rest.len() < line.len() { rest.strip_prefix('B').unwrap_or(line) } else { line }
}
