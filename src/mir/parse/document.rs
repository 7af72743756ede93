//! One function's YAML document.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use saphyr::MarkedYaml;

use super::yaml::{Yaml, key};
use super::{Parse, Text, body};
use crate::arch::is_barrier;
use crate::body::{Snippet, Span, Symbol, Var};
use crate::mir::{Function, Header, Release};

/// The entries whose values are read here. Of the others, only the keys are.
const READ: &[&str] = &["name", "tracksRegLiveness", "registers", "frameInfo", "body"];

/// The words that llc reads as true.
const TRUE: &[&str] = &["true", "yes", "y", "on"];

/// `None` for a document with nothing in it.
pub fn function(source: &Arc<str>, document: Text) -> Parse<Option<(Function, Option<Release>)>> {
    let body = document.lines().find_map(|line| match key(line)? {
        ("body", key) => document.block_after(key, line.indent()),
        _ => None,
    });
    let yaml = Yaml::new(document, body, READ);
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
        tracks_liveness: field(root, "tracksRegLiveness")
            .is_some_and(|it| TRUE.iter().any(|word| yaml.scalar(it).eq_ignore_ascii_case(word))),
        undefined: Default::default(),
        classes: classes(&yaml, root),
        allocas: None,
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

/// Whether the file ends with no `...`, at a place where control would run on. A file with comments
/// is someone's own work rather than llc's, and may end wherever llc lets it.
fn is_cut_off(function: &Function, document: Text) -> bool {
    let is_open = document.source[document.span().end as usize..].trim().is_empty();
    let last = || function.blocks().last().and_then(|block| function.insts_of(block).last());
    is_open
        && !last().is_some_and(|inst| is_barrier(&function[inst].opcode))
        && !document.source.lines().any(|line| line.starts_with('#'))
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
        let (id, class) = (yaml.scalar(field(entry, "id")?), field(entry, "class")?);
        let id: u32 = id.parse().ok()?;
        let var = Var::Virtual(Symbol::new(&format!("%{id}")));
        Some((var, (yaml.scalar(class), yaml.spelling(class).span())))
    };
    entries(root, "registers").iter().filter_map(class).collect()
}
