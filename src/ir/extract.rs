//! A small module that holds some functions of a large one, and just what those need.
//!
//! The work is done on text: whatever an entity names is needed, whether or not passwalk models
//! it. Every name and number stays as it was, so code from the module also fits the extract.

mod ordered;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Kind, lex};
use super::name::canonical;
use super::print::declaration;
use super::{Global, Module};
use crate::body::{Span, Symbol, newline_of};
pub use ordered::{
    FIRST_VISITOR, Mentions, are_same_but_for_names, extract_in_order, extract_with_use_orders,
};

/// What becomes of the functions that the chosen ones call or name, directly or not.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callees {
    /// LLVM still needs the body behind a `blockaddress` or an `ifunc`, so those stay.
    Declared,
    Defined,
}

/// The named metadata that bears on the meaning of every function.
const SETTINGS: [&str; 2] = ["!llvm.module.flags", "!llvm.errno.tbaa"];
const COMPILE_UNITS: &str = "!llvm.dbg.cu";
/// The fields by which a compile unit lists things of its whole source file.
const UNIT_LISTS: [&str; 5] = ["enums:", "retainedTypes:", "globals:", "imports:", "macros:"];

/// The text of a module with `functions` and the types, globals, comdats, attribute groups and
/// metadata that they need. Linkage stays, so an optimiser may delete an `internal` function.
///
/// `functions` are spelled as after `@`. The extract also has all that `other_code` names, such as
/// later forms of those functions.
pub fn extract(
    module: &Module,
    functions: &[Symbol],
    callees: Callees,
    other_code: &[&str],
) -> String {
    let mut extractor = Extractor::new(module, callees);
    extractor.need_functions(functions);
    for code in other_code {
        extractor.need_all_in(code, Extent::Name);
    }
    extractor.close();
    extractor.print()
}

/// Where each name of a module is defined. It is built once, for the first extract.
#[derive(Default)]
pub(super) struct Index {
    /// Where each name is defined, by the name with its sigil. Only an attribute group may be
    /// defined in several places.
    definitions: FxHashMap<String, Vec<Span>>,
    /// The triple and the data layout.
    target: Vec<Span>,
    settings: Vec<Operand>,
    compile_units: FxHashMap<u32, Operand>,
    /// The operands that are about a global, such as a kernel's entry in `!nvvm.annotations`.
    annotations: FxHashMap<String, Vec<Operand>>,
}

/// One node in the list of a named metadata.
#[derive(Clone, Copy)]
struct Operand {
    list_name: Span,
    /// Where the list has it.
    place: u32,
    node: u32,
}

impl Index {
    fn new(module: &Module) -> Index {
        let mut index = Index::default();
        for &span in &module.entities {
            let text = span.of(&module.source);
            let mut tokens = tokens(text);
            let name = match tokens.next() {
                Some((Kind::Global | Kind::Local | Kind::Comdat, name)) => Some(name),
                Some((_, "define" | "declare" | "attributes")) => {
                    tokens.find(|it| matches!(it.0, Kind::Global | Kind::Group)).map(|it| it.1)
                }
                Some((_, "target")) => {
                    index.target.push(span);
                    None
                }
                Some((Kind::MetadataName, name)) => {
                    index.add_list(module, span, name);
                    None
                }
                _ => None,
            };
            if let Some(name) = name {
                index.definitions.entry(key(name).into_owned()).or_default().push(span);
            }
        }
        index
    }

    fn add_list(&mut self, module: &Module, span: Span, name: &str) {
        let list_name = Span { end: span.start + name.len() as u32, ..span };
        let nodes = tokens(span.of(&module.source)).filter_map(node_id);
        for (place, node) in (span.start..).zip(nodes) {
            let operand = Operand { list_name, place, node };
            if name == COMPILE_UNITS {
                self.compile_units.insert(node, operand);
            } else if SETTINGS.contains(&name) {
                // A flag such as the call graph's profile would bring in the whole module.
                if !reaches_a_global(module, node) {
                    self.settings.push(operand);
                }
            } else if let Some((_, global)) =
                tokens(node_text(module, node)).find(|it| it.0 == Kind::Global)
            {
                self.annotations.entry(key(global).into_owned()).or_default().push(operand);
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Item {
    Entity(Span),
    Node(u32),
}

/// How much of a function is needed. Anything else is always taken whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Name,
    Whole,
}

struct Extractor<'a> {
    module: &'a Module,
    index: &'a Index,
    callees: Callees,
    /// LLVM 22 prints in a function only the use-list orders of that function's own values.
    keeps_use_orders: bool,
    pending: Vec<(Item, Extent)>,
    /// The entities to be written, by their offsets in the source.
    entities: BTreeMap<u32, (Extent, Cow<'a, str>)>,
    nodes: BTreeMap<u32, Cow<'a, str>>,
    /// The operands of named metadata, by their places in the source.
    operands: BTreeMap<u32, Operand>,
}

impl<'a> Extractor<'a> {
    fn new(module: &'a Module, callees: Callees) -> Self {
        let index = module.extract_index.get_or_init(|| Index::new(module));
        let (keeps_use_orders, pending, entities, nodes, operands) = Default::default();
        Extractor { module, index, callees, keeps_use_orders, pending, entities, nodes, operands }
    }

    /// With the target and the settings, which every function needs.
    fn need_functions(&mut self, functions: &[Symbol]) {
        for function in functions {
            self.need(&format!("@{function}"), Extent::Whole);
        }
        self.pending.extend(self.index.target.iter().map(|&it| (Item::Entity(it), Extent::Whole)));
        for &operand in &self.index.settings {
            self.list(operand);
        }
    }

    fn need(&mut self, name: &str, extent: Extent) {
        let spans = self.index.definitions.get(&*key(name)).into_iter().flatten();
        self.pending.extend(spans.map(|&span| (Item::Entity(span), extent)));
    }

    fn list(&mut self, operand: Operand) {
        self.operands.insert(operand.place, operand);
        self.pending.push((Item::Node(operand.node), Extent::Whole));
    }

    /// `extent` is for the functions that `text` names.
    fn need_all_in(&mut self, text: &str, extent: Extent) {
        let mut is_in_block_address = false;
        for token in tokens(text) {
            match token {
                (Kind::Word, "blockaddress") => is_in_block_address = true,
                (Kind::Global, name) if is_in_block_address => {
                    is_in_block_address = false;
                    self.need(name, Extent::Whole);
                }
                (Kind::Global, name) => self.need(name, extent),
                (Kind::Local | Kind::Comdat | Kind::Group, name) => self.need(name, Extent::Whole),
                _ => self.pending.extend(node_id(token).map(|id| (Item::Node(id), Extent::Whole))),
            }
        }
    }

    /// Takes what is pending, and what that needs in turn.
    fn close(&mut self) {
        while let Some((item, extent)) = self.pending.pop() {
            match item {
                Item::Node(id) => self.take_node(id),
                Item::Entity(span) if self.callees == Callees::Defined => {
                    self.take_entity(span, Extent::Whole);
                }
                Item::Entity(span) => self.take_entity(span, extent),
            }
        }
    }

    fn take_node(&mut self, id: u32) {
        if self.nodes.contains_key(&id) || !self.module.nodes.contains_key(&id) {
            return;
        }
        let mut text = Cow::from(node_text(self.module, id));
        if tokens(&text).take(2).any(|it| it.1 == "!DICompileUnit") {
            text = without_unit_lists(&text).into();
            self.operands.extend(self.index.compile_units.get(&id).map(|&it| (it.place, it)));
        }
        self.need_all_in(&text, Extent::Name);
        self.nodes.insert(id, text);
    }

    fn take_entity(&mut self, span: Span, extent: Extent) {
        if self.entities.get(&span.start).is_some_and(|taken| taken.0 >= extent) {
            return;
        }
        let text = span.of(&self.module.source);
        let name = global_name(text);
        let global = name.and_then(|name| self.module.globals.get(&canonical(&name[1..])));
        let is_definition = text.starts_with("define");
        let declared = match (name, global) {
            _ if extent == Extent::Whole => None,
            (Some(name), Some(Global::Alias { ty, .. })) => declaration(canonical(&name[1..]), *ty),
            _ if is_definition => Some(declaration_of(text)),
            _ => None,
        };
        if let Some(declared) = declared {
            self.need_all_in(&declared, Extent::Name);
            self.entities.insert(span.start, (Extent::Name, declared.into()));
            return;
        }
        let drops_orders = is_definition && !self.keeps_use_orders;
        let text = if drops_orders { without_use_orders(text) } else { text.into() };
        // An alias and an ifunc have to lead to a definition.
        let needs_bodies = matches!(global, Some(Global::Alias { .. } | Global::IFunc { .. }));
        self.need_all_in(&text, if needs_bodies { Extent::Whole } else { Extent::Name });
        if let Some(name) = name {
            if has_own_comdat(&text) {
                self.need(&format!("${}", &name[1..]), Extent::Whole);
            }
            for &operand in self.index.annotations.get(&*key(name)).into_iter().flatten() {
                self.list(operand);
            }
        }
        self.entities.insert(span.start, (Extent::Whole, text));
    }

    fn print(&self) -> String {
        let (newline, mut out) = (newline_of(&self.module.source), String::new());
        let (mut next_number, mut last_start) = (0, None);
        for (_, text) in self.entities.values() {
            let start = text.chars().next();
            if !out.is_empty() && (start != last_start || text.starts_with("define")) {
                out += newline;
            }
            last_start = start;
            // Before LLVM 18, unnamed globals have to be numbered without gaps. Later releases
            // would close the gaps, and so rename the globals.
            if let Some(number) = global_name(text).and_then(|it| it[1..].parse::<u32>().ok()) {
                if number as usize <= self.module.globals.len() {
                    for unused in next_number..number {
                        _ = write!(out, "@{unused} = external global i8{newline}");
                    }
                }
                next_number = number.saturating_add(1);
            }
            out.extend([text, newline]);
        }
        if !self.nodes.is_empty() {
            out += newline;
        }
        let operands = Vec::from_iter(self.operands.values());
        for list in operands.chunk_by(|a, b| a.list_name == b.list_name) {
            let name = list[0].list_name.of(&self.module.source);
            let nodes = Vec::from_iter(list.iter().map(|it| format!("!{}", it.node)));
            _ = write!(out, "{name} = !{{{}}}{newline}", nodes.join(", "));
        }
        for (id, text) in &self.nodes {
            _ = write!(out, "!{id} = {text}{newline}");
        }
        out
    }
}

fn tokens(text: &str) -> impl Iterator<Item = (Kind, &str)> {
    lex(text).filter(|it| it.0 != Kind::Comment).map(|(kind, range)| (kind, &text[range]))
}

/// The one spelling of a name with its sigil.
fn key(name: &str) -> Cow<'_, str> {
    match name.split_at_checked(1) {
        Some((sigil, rest)) if rest.starts_with('"') => {
            format!("{sigil}{}", canonical(rest)).into()
        }
        _ => name.into(),
    }
}

fn node_id((kind, text): (Kind, &str)) -> Option<u32> {
    if kind == Kind::MetadataId { text[1..].parse().ok() } else { None }
}

fn node_text(module: &Module, id: u32) -> &str {
    module.nodes.get(&id).map_or("", |span| span.of(&module.source))
}

fn reaches_a_global(module: &Module, node: u32) -> bool {
    let (mut pending, mut seen) = (vec![node], FxHashSet::default());
    while let Some(id) = pending.pop() {
        for token in tokens(node_text(module, id)) {
            if token.0 == Kind::Global {
                return true;
            }
            pending.extend(node_id(token).filter(|&id| seen.insert(id)));
        }
    }
    false
}

/// The name, with its `@`, of the global that an entity defines or declares.
fn global_name(entity: &str) -> Option<&str> {
    if !["@", "define", "declare"].iter().any(|it| entity.starts_with(it)) {
        return None;
    }
    tokens(entity).find(|it| it.0 == Kind::Global).map(|it| it.1)
}

/// A `comdat` with no name after it is called as its global is.
fn has_own_comdat(entity: &str) -> bool {
    if !entity.contains("comdat") {
        return false;
    }
    let mut rest = tokens(entity).skip_while(|it| it.1 != "comdat");
    rest.next().is_some() && rest.next().is_none_or(|it| it.1 != "(")
}

/// Use-list orders count uses, some of which may be in functions that are left out.
fn without_use_orders(definition: &str) -> Cow<'_, str> {
    if definition.contains("uselistorder")
        && let Some((_, first)) =
            lex(definition).find(|it| &definition[it.1.clone()] == "uselistorder")
    {
        return format!("{}}}", &definition[..first.start]).into();
    }
    definition.into()
}

fn without_unit_lists(unit: &str) -> String {
    let (mut text, mut done) = (String::new(), 0);
    let tokens = Vec::from_iter(lex(unit));
    for field in tokens.windows(3) {
        let [comma, label, value] = [0, 1, 2].map(|it| field[it].1.clone());
        let is_list = UNIT_LISTS.contains(&&unit[label]) && field[2].0 == Kind::MetadataId;
        if is_list && &unit[comma.clone()] == "," {
            text += &unit[done..comma.start];
            done = value.end;
        }
    }
    text + &unit[done..]
}

/// The `declare` line for a definition, with the same attributes.
fn declaration_of(definition: &str) -> String {
    let tokens = lex(definition).filter(|it| it.0 != Kind::Comment);
    let mut tokens = tokens.map(|(kind, at)| (kind, &definition[at.clone()], at)).peekable();
    let mut end = tokens.next().map_or(0, |it| it.2.end);
    let (mut line, mut depth, mut is_past_name) = (String::from("declare"), 0usize, false);
    let mut previous = "";
    while let Some((kind, text, at)) = tokens.next() {
        let next = tokens.peek().map_or("", |it| it.1);
        let is_spaced = std::mem::replace(&mut end, at.end) < at.start;
        let starts_parameter = matches!(std::mem::replace(&mut previous, text), "(" | ",");
        let is_trailing = is_past_name && depth == 0;
        let kept = match (kind, text) {
            (Kind::MetadataName, _) | (_, "{") if is_trailing => break,
            (_, "section" | "partition" | "comdat" | "prefix" | "prologue" | "personality") => {
                break;
            }
            (_, "internal" | "private") if next != "dso_local" => "dso_local",
            (_, "internal" | "private" | "available_externally" | "external") => continue,
            (_, "linkonce" | "linkonce_odr" | "weak" | "weak_odr") => continue,
            // The name of a parameter.
            (Kind::Local, _)
                if is_past_name && depth == 1 && !starts_parameter && matches!(next, "," | ")") =>
            {
                continue;
            }
            _ => text,
        };
        match kind {
            Kind::Global => is_past_name = true,
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        line.extend([if is_spaced { " " } else { "" }, kept]);
    }
    line
}

#[cfg(test)]
mod tests;
