//! Functions that were pasted without their module, as from a dump or from Compiler Explorer.

use std::borrow::Cow;
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::demangled::quote_names;
use super::module::parse_part;
use super::{Kind, Reference};
use crate::body::{Completed, SourceError, Span, Symbol, splice};
use crate::ir::lexer::lex;
use crate::ir::print::declaration;
use crate::ir::{AttrKind, Module, Type};

/// The comment on a struct that was not pasted. Unlike other opaque structs it may be indexed, and
/// the comment keeps that so in whatever is written or saved.
pub(super) const UNKNOWN_LAYOUT: &str = " ; its layout is unknown";

/// Drops the metadata that `text` lacks, and declares the rest. Each line keeps its number. `None`
/// for a whole module, in which anything undefined is a mistake, and for what has no function.
/// An error comes with the text that it points into.
pub fn complete(text: &str) -> Option<Result<Completed, (SourceError, String)>> {
    let has_line = |starts: &[&str]| {
        text.lines().any(|line| starts.iter().any(|it| line.trim_start().starts_with(it)))
    };
    if has_line(&["target ", "source_filename", "!"]) || !has_line(&["define "]) {
        return None;
    }
    let text: String = text.split_inclusive('\n').map(as_llvm_reads_it).collect();
    Some(match parse_part(text.as_str().into()) {
        Ok((module, mentions)) => Ok(supply(&text, &module, mentions)),
        Err(error) => Err((error, text)),
    })
}

fn supply(text: &str, module: &Module, mentions: Vec<(Reference, Span)>) -> Completed {
    let (mut nodes, mut types, mut globals) = (Vec::new(), IndexSet::new(), IndexMap::new());
    for (reference, span) in mentions {
        match reference {
            Reference::Node(_) => nodes.push(span),
            Reference::Type(name) => _ = types.insert(name),
            Reference::Global(name) => _ = globals.insert(name, None),
        }
    }
    find_call_types(module, &mut globals);

    let mut added = String::new();
    types.iter().for_each(|name| _ = writeln!(added, "%{name} = type opaque{UNKNOWN_LAYOUT}"));
    missing_comdats(text).iter().for_each(|name| _ = writeln!(added, "${name} = comdat any"));
    for (&name, ty) in &globals {
        let variable = || format!("@{name} = external global [0 x i8]");
        _ = writeln!(added, "{}", ty.and_then(|it| declaration(name, it)).unwrap_or_else(variable));
    }
    let lacks = [
        if module.lacks_attributes() { Some("its attributes".to_owned()) } else { None },
        if nodes.is_empty() { None } else { Some("its metadata, which is left out".to_owned()) },
        some_of('@', globals.keys()).map(|names| format!("{names}, of which nothing is assumed")),
        some_of('%', types.iter())
            .map(|names| format!("the layout of {names}, which LLVM and the checker would need")),
    ];
    let gap = if added.is_empty() { "" } else { "\n" };
    let text = without_nodes(text, &nodes) + gap + &added;
    Completed { text, lacks: lacks.into_iter().flatten().collect() }
}

impl Module {
    /// Whether a function has a `#N` that leads nowhere. LLVM takes that for no attributes.
    pub fn lacks_attributes(&self) -> bool {
        let mut attrs = self.functions.iter().flat_map(|it| it.header().attrs.kinds());
        attrs.any(|it| matches!(it, AttrKind::Group(id) if !self.groups.contains_key(&id)))
    }
}

fn as_llvm_reads_it(line: &str) -> Cow<'_, str> {
    // Older releases do not make a comment of the banner above a dump.
    if line.starts_with("*** IR ") { format!("; {line}").into() } else { quote_names(line) }
}

fn some_of<'a>(sigil: char, names: impl ExactSizeIterator<Item = &'a Symbol>) -> Option<String> {
    let more = if names.len() > 4 { " and more" } else { "" };
    let names = Vec::from_iter(names.take(4).map(|it| format!("{sigil}{it}")));
    if !names.is_empty() { Some(names.join(", ") + more) } else { None }
}

fn find_call_types(module: &Module, globals: &mut IndexMap<Symbol, Option<Type>>) {
    for inst in module.functions.iter().flat_map(|f| f.insts().map(move |id| &f[id])) {
        let callee = inst.callee_name().and_then(|it| globals.get_mut(&it));
        if let Some((ty, site)) = callee.zip(inst.op.call_site()) {
            ty.get_or_insert(site.ty);
        }
    }
}

/// `comdat` alone means the one that is named after the function.
fn missing_comdats(text: &str) -> IndexSet<&str> {
    let (mut used, mut defined) = (IndexSet::new(), IndexSet::new());
    for line in text.lines().filter(|line| line.contains("comdat")) {
        let tokens = || lex(line).map(|(kind, range)| (kind, &line[range]));
        let first = |wanted| tokens().find(|it| it.0 == wanted).map(|it| &it.1[1..]);
        if line.trim_start().starts_with('$') {
            defined.extend(first(Kind::Comdat));
        } else if tokens().any(|it| it.1 == "comdat") {
            used.extend(first(Kind::Comdat).or(first(Kind::Global)));
        }
    }
    &used - &defined
}

/// `text` without the attachments and debug records that name `nodes`, which are in order.
fn without_nodes(text: &str, mut nodes: &[Span]) -> String {
    let (mut cuts, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let here;
        (here, nodes) =
            nodes.split_at(nodes.partition_point(|it| it.range().start < start + line.len()));
        let is_marker = line.contains("call void @llvm.") && line.contains("(metadata ");
        if !here.is_empty() && (is_marker || line.trim_start().starts_with("#dbg_")) {
            cuts.push((Span::from(start..start + line.trim_end().len()), ""));
        } else {
            cuts.extend(here.iter().map(|&node| match attachment_start(text, node) {
                Some(start) => (Span::from(start..node.range().end), ""),
                None => (node, "!{}"),
            }));
        }
        start += line.len();
    }
    splice(text, Span::from(0..text.len()), cuts)
}

/// Where the `, !kind` before `node` starts.
fn attachment_start(text: &str, node: Span) -> Option<usize> {
    let is_in_kind = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let before = text[..node.range().start].trim_end().trim_end_matches(is_in_kind);
    let before = before.strip_suffix('!')?.trim_end_matches([' ', '\t']);
    Some(before.strip_suffix(',').unwrap_or(before).len())
}
