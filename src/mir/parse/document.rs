//! One function's YAML document.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use saphyr::{MarkedYaml, Marker, ScanError, YamlLoader};
use saphyr_parser::{Event, Parser, SpannedEventReceiver};

use super::{Parse, Text, body};
use crate::arch::is_barrier;
use crate::body::{Snippet, Span, Symbol, Var};
use crate::mir::{Function, Header, Release};

/// llc's own files stay under ten.
const MAX_NESTING: usize = 200;

/// `None` for a document with nothing in it.
pub fn function(source: &Arc<str>, document: Text) -> Parse<Option<(Function, Option<Release>)>> {
    let is_body = |line: &Text| {
        line.text.strip_prefix("body:").is_some_and(|it| it.trim_start().starts_with('|'))
    };
    let body = document.lines().find(is_body).map(|line| document.block_after(line));
    let yaml = Yaml::without(document, body);
    let nodes = yaml.load()?;
    let Some(root) = nodes.first().filter(|root| !root.data.is_null() && !root.data.is_badvalue())
    else {
        return Ok(None);
    };
    let name = field(root, "name").map(|name| yaml.scalar(name));
    let name = name.ok_or_else(|| document.error("a machine function needs a `name:`"))?;
    let has_other_body = field(root, "body").is_some_and(|it| it.data.as_str() != Some(""));
    if body.is_none() && has_other_body {
        return Err(document.error("a function's blocks go on indented lines after `body: |`"));
    }

    let header = Header {
        name,
        arch: None,
        tracks_liveness: field(root, "tracksRegLiveness").and_then(|it| it.data.as_bool())
            == Some(true),
        classes: classes(&yaml, root),
        document: Snippet::new(source, document.span()),
        body: Span { start: document.span().end, ..document.span() },
    };
    let nested = field(root, "frameInfo").into_iter().flat_map(keys);
    let release = keys(root).chain(nested).filter_map(Release::of_key).max();
    // Only llc spells this key out, and then it also lists every edge and closes every document.
    let is_in_full = field(root, "exposesReturnsTwice").is_some();
    let function = body::function(header, body, is_in_full)?;
    if is_in_full && is_cut_off(&function, document) {
        let last = document.lines().filter(|line| !line.text.trim().is_empty()).last();
        return Err(last.map_or(document, |line| line.at(line.text.trim())).error(format!(
            "the file ends in the middle of {name}; if nothing is missing, add a line `...`"
        )));
    }
    Ok(Some((function, release)))
}

/// Whether the file ends with no `...`, at a place where control would run on.
fn is_cut_off(function: &Function, document: Text) -> bool {
    let is_open = document.source[document.span().end as usize..].trim().is_empty();
    let last = || function.blocks().last().and_then(|block| function.insts_of(block).last());
    is_open && !last().is_some_and(|inst| is_barrier(&function[inst].opcode))
}

fn field<'a, 'y>(node: &'a MarkedYaml<'y>, key: &str) -> Option<&'a MarkedYaml<'y>> {
    node.data
        .as_mapping()?
        .iter()
        .find(|(it, _)| it.data.as_str() == Some(key))
        .map(|(_, value)| value)
}

fn keys<'a>(node: &'a MarkedYaml) -> impl Iterator<Item = &'a str> {
    node.data.as_mapping().into_iter().flatten().filter_map(|(key, _)| key.data.as_str())
}

fn entries<'a, 'y>(node: &'a MarkedYaml<'y>, key: &str) -> &'a [MarkedYaml<'y>] {
    field(node, key).and_then(|list| list.data.as_sequence()).map_or(&[], |list| list)
}

fn classes(yaml: &Yaml, root: &MarkedYaml) -> FxHashMap<Var, (Symbol, Span)> {
    let class = |entry: &MarkedYaml| {
        let (id, class) = (field(entry, "id")?.data.as_integer()?, field(entry, "class")?);
        let var = Var::Virtual(Symbol::new(&format!("%{id}")));
        Some((var, (yaml.scalar(class), yaml.spelling(class).span())))
    };
    entries(root, "registers").iter().filter_map(class).collect()
}

/// A document without its body, and the way back from the library's positions to the file's.
struct Yaml<'a> {
    text: String,
    lines: Vec<Text<'a>>,
    document: Text<'a>,
}

impl<'a> Yaml<'a> {
    fn without(document: Text<'a>, body: Option<Text>) -> Self {
        let cut = body.map_or(0..0, |body| body.span().range());
        let is_kept = |line: &Text| !cut.contains(&(line.span().start as usize));
        let lines: Vec<Text> = document.lines().filter(is_kept).collect();
        // YAML forbids the tabs that an editor may have put in front of a line.
        let text =
            lines.iter().flat_map(|line| [line.text, "\n"]).collect::<String>().replace('\t', " ");
        Yaml { text, lines, document }
    }

    /// The library's own loop would recurse as deep as the text nests, and would copy aliases.
    fn load(&self) -> Parse<Vec<MarkedYaml<'_>>> {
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
        let line = line.copied().unwrap_or(self.document);
        let start =
            line.text.char_indices().nth(marker.col()).map_or(line.text.len(), |(at, _)| at);
        line.at(&line.text[start..])
    }

    fn spelling(&self, node: &MarkedYaml) -> Text<'a> {
        let (start, end) = (self.place(node.span.start), self.place(node.span.end));
        start.to(end.at(&end.text[..0]))
    }

    /// A scalar as text, even where YAML would read it as a number or a truth value.
    fn scalar(&self, node: &MarkedYaml) -> Symbol {
        Symbol::new(node.data.as_str().unwrap_or_else(|| self.spelling(node).text))
    }
}
