//! Handing a function's document to the YAML library.
//!
//! LLVM's own YAML is looser than the standard. It lets a `{ … }` go on at any indentation, and in
//! `callSites:` llc even writes a block list inside one. So the library gets only the entries that
//! we read, put right, and the others as bare keys.

use rustc_hash::FxHashSet;
use saphyr::{MarkedYaml, Marker, ScanError, YamlLoader};
use saphyr_parser::{Event, Parser, SpannedEventReceiver};

use super::{Parse, Text};
use crate::body::Symbol;

/// llc's own files stay under ten.
const MAX_NESTING: usize = 200;

/// What is put before a line that continues a `{ … }` or `[ … ]`, to be deeper than its start.
const PADDING: &str = "                ";

/// The name of the key that a line starts with, and the line up to the colon after it.
pub fn key<'a>(line: Text<'a>) -> Option<(&'a str, Text<'a>)> {
    let (before, _) = line.text.split_once(':')?;
    let name = before.trim().trim_matches(['"', '\'']);
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
    if is_word { Some((name, line.at(&line.text[..=before.len()]))) } else { None }
}

/// A document as the library is to see it, and the way back from its positions to the file's.
pub struct Yaml<'a> {
    text: String,
    /// For each line of `text`, the file's line and how much was put before it.
    lines: Vec<(Text<'a>, usize)>,
    document: Text<'a>,
}

impl<'a> Yaml<'a> {
    /// Leaves out `body`, and the values of all keys but those in `read`.
    pub fn new(document: Text<'a>, body: Option<Text>, read: &[&str]) -> Self {
        let cut = body.map_or(0..0, |body| body.span().range());
        let mut yaml = Yaml { text: String::new(), lines: Vec::new(), document };
        let (mut depth, mut open, mut is_read, mut seen) = (None, 0, true, FxHashSet::default());
        for line in document.lines().filter(|line| !cut.contains(&line.span().range().start)) {
            if open == 0
                && let Some((name, key)) = key(line)
                && line.indent() == *depth.get_or_insert(line.indent())
            {
                // Up to LLVM 16, a key may come twice.
                let is_new = seen.insert(name);
                is_read = read.contains(&name);
                if !is_read {
                    yaml.push(line, "", if is_new { key.text } else { "" });
                    continue;
                }
            }
            let is_stray =
                Some(line.indent()) <= depth && !line.text.trim().starts_with(['-', '{', '}', ']']);
            if is_read || is_stray {
                let padding = if open > 0 { PADDING } else { "" };
                yaml.push(line, padding, follow_brackets(line.text, &mut open));
            }
        }
        yaml
    }

    /// Adds `start`, which is the start of `line`.
    fn push(&mut self, line: Text<'a>, padding: &str, start: &str) {
        // YAML forbids the tabs that an editor may have put in front of a line, and empty entries.
        let mended = start.replace('\t', " ").replace(",, ", ",  ");
        self.text.extend([padding, &mended, "\n"]);
        self.lines.push((line, padding.len()));
    }

    /// The library's own loop would recurse as deep as the text nests, and would copy aliases.
    pub fn load(&self) -> Parse<Vec<MarkedYaml<'_>>> {
        let not_yaml = |error: &ScanError| {
            self.place(*error.marker()).error(format!("this is not YAML: {}", error.info()))
        };
        let (mut loader, mut depth) = (YamlLoader::default(), 0);
        for event in Parser::new_from_str(&self.text) {
            let (event, span) = event.map_err(|error| not_yaml(&error))?;
            let refuse = |message: &str| Err(self.place(span.start).error(message));
            match event {
                Event::Alias(_) => return refuse("llc reads no YAML aliases: write this out"),
                Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
                Event::SequenceEnd | Event::MappingEnd => depth -= 1,
                _ => {}
            }
            if depth > MAX_NESTING {
                return refuse(&format!("this is nested more than {MAX_NESTING} levels deep"));
            }
            loader.on_event(event, span);
        }
        loader.error().map(not_yaml).map_or_else(|| Ok(loader.into_documents()), Err)
    }

    /// The rest of the line from `marker`, which counts characters.
    fn place(&self, marker: Marker) -> Text<'a> {
        let line = self.lines.get(marker.line().saturating_sub(1)).or(self.lines.last());
        let (line, padding) = line.copied().unwrap_or((self.document, 0));
        let column = marker.col().saturating_sub(padding);
        let start = line.text.char_indices().nth(column).map_or(line.text.len(), |(at, _)| at);
        line.at(&line.text[start..])
    }

    pub fn spelling(&self, node: &MarkedYaml) -> Text<'a> {
        let (start, end) = (self.place(node.span.start), self.place(node.span.end));
        start.to(end.at(&end.text[..0]))
    }

    /// A scalar as text, even where YAML would read it as a number or a truth value.
    pub fn scalar(&self, node: &MarkedYaml) -> Symbol {
        Symbol::new(node.data.as_str().unwrap_or_else(|| self.spelling(node).text))
    }
}

/// A line without its comment. `open` counts the brackets that are open, before and after it.
fn follow_brackets<'a>(line: &'a str, open: &mut usize) -> &'a str {
    let (mut quote, mut last) = (None, ',');
    for (at, c) in line.char_indices() {
        let starts_value = matches!(last, ':' | ',' | '-' | '{' | '[');
        match c {
            _ if quote.is_some() => quote = quote.filter(|&quote| quote != c),
            '\'' | '"' if starts_value || last == c => quote = Some(c),
            '#' if at == 0 || line[..at].ends_with([' ', '\t', '}', ']']) => return &line[..at],
            '{' | '[' if starts_value => *open += 1,
            '}' | ']' => *open = open.saturating_sub(1),
            _ => {}
        }
        if !c.is_whitespace() {
            last = c;
        }
    }
    line
}
