//! Debug locations, as metadata and the comments of a dump give them.

use std::iter::successors;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::body::{Code, Symbol};
use crate::ir::{self, FieldValue, Node, NodeRef};
use crate::walk::{Location, Locations};

/// A file may hold a cycle of locations.
const DEEPEST_INLINING: usize = 256;

/// The lines of a source file, or why they cannot be shown.
pub type SourceLines = Result<Arc<[String]>, String>;

/// A cache of debug locations and source files, since the screen asks again for every frame.
#[derive(Default)]
pub(super) struct Locator {
    pub locations: Mutex<FxHashMap<u32, Option<Location>>>,
    pub files: Mutex<FxHashMap<Symbol, SourceLines>>,
}

/// The `N` of `!dbg !N`, in either IR's spelling.
pub(super) fn location_node(inst: &str) -> Option<u32> {
    let is_record = inst.trim_start().starts_with("#dbg_");
    let marks: &[&str] = if is_record { &["!"] } else { &["!dbg !", "debug-location !"] };
    let rest = marks.iter().find_map(|mark| inst.rsplit_once(mark))?.1;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

pub(super) fn resolve(module: &ir::Module, node: NodeRef) -> Option<Location> {
    let field = |node: &Node, name: &str| {
        let named = node.fields.iter().find(|it| it.name.is_some_and(|it| *it == *name));
        named.map(|it| it.value.clone())
    };
    let child = |node: &Node, name| match field(node, name)? {
        FieldValue::Node(child) => module.node(child),
        _ => None,
    };
    let number = |node: &Node, name| match field(node, name)? {
        FieldValue::Other(digits) => digits.parse::<u32>().ok(),
        _ => None,
    };
    let place = |node: &Node| match field(&child(&child(node, "scope")?, "file")?, "filename")? {
        FieldValue::String(file) => Some((Symbol::new(&file), number(node, "line")?)),
        _ => None,
    };
    let node = module.node(node)?;
    let (file, line) = place(&node).filter(|it| it.1 > 0)?;
    let calls = successors(child(&node, "inlinedAt"), |it| child(it, "inlinedAt"));
    let call = calls.take(DEEPEST_INLINING).last().and_then(|it| place(&it));
    Some(Location { file, line, column: number(&node, "column").unwrap_or(0), call })
}

/// The location of an instruction of `module`, and then those of the calls that it was inlined at.
pub(super) fn with_calls(module: &ir::Module, inst: &ir::Inst) -> Vec<Location> {
    let call = |&node: &NodeRef| match module.node(node)?.field("inlinedAt")? {
        &FieldValue::Node(call) => Some(call),
        _ => None,
    };
    let nodes = std::iter::successors(inst.attachment("dbg"), call).take(100);
    nodes.filter_map(|node| resolve(module, node)).collect()
}

/// The locations of `own`, from a copy of it that has other ids and stands in a whole module.
pub(super) fn from_module(own: &dyn Code, module: &ir::Module) -> Option<Locations> {
    let copy = module.definition(ir::spell(own.name().as_bytes()))?;
    carry_over(own, copy, |node| resolve(module, NodeRef::Id(node)))
}

/// The location of each instruction of `function`, which is one of `module`'s, in the order of its listing.
pub(super) fn in_order(function: &ir::Function, module: &ir::Module) -> Vec<Option<Location>> {
    if !module.source.contains("!DILocation(") {
        return Vec::new();
    }
    let locate = |inst| resolve(module, NodeRef::Id(location_node(&function.inst_text(inst))?));
    function.insts().map(locate).collect()
}

/// The locations of `own`, from a copy that was read from a dump with comments such as `; f.c:3:5`.
pub(super) fn from_comments(own: &dyn Code, copy: &dyn Code, dump: &str) -> Option<Locations> {
    let commented = |line: &str| {
        let (code, comment) = line.rsplit_once("; ")?;
        Some((location_node(code)?, read_comment(comment)?))
    };
    let known: FxHashMap<u32, Location> = dump.lines().filter_map(commented).collect();
    let locate = |node| known.get(&node).copied().filter(|it| it.line > 0);
    if known.is_empty() { None } else { carry_over(own, copy, locate) }
}

/// The locations of `own`, from a copy of it that has other ids and the `known` locations.
pub(super) fn of_copy(own: &dyn Code, copy: &dyn Code, known: &Locations) -> Option<Locations> {
    let (ours, theirs) = (own.all_insts(), copy.all_insts());
    let located = |(ours, theirs)| Some((ours, *known.get(&theirs)?));
    if ours.len() != theirs.len() {
        return None;
    }
    Some(ours.into_iter().zip(theirs).filter_map(located).collect())
}

fn carry_over(
    own: &dyn Code,
    copy: &dyn Code,
    locate: impl Fn(u32) -> Option<Location>,
) -> Option<Locations> {
    let located = |inst| Some((inst, locate(location_node(&copy.inst_text(inst))?)?));
    of_copy(own, copy, &copy.all_insts().into_iter().filter_map(located).collect())
}

/// `FILE:LINE[:COLUMN]`, perhaps with ` @[ … ]` for the calls that it was inlined at.
fn read_comment(comment: &str) -> Option<Location> {
    let place = |text: &str| Location::parse(text.trim_end_matches([' ', ']']));
    let mut places = comment.split(" line no:").next()?.split(" @[ ").map(place);
    let own = places.next()??;
    Some(Location { call: places.last().flatten().map(|it| (it.file, it.line)), ..own })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_gives_the_place_and_the_outermost_call() {
        let read = |text| read_comment(text).map(|it| (it.file.get(), it.line, it.column, it.call));
        let call = Some((Symbol::new("b.c"), 9));
        assert_eq!(
            read("C:/a b.h:2:12 @[ b.c:15:14 @[ b.c:9 ] ]"),
            Some(("C:/a b.h", 2, 12, call))
        );
        assert_eq!(read("a.c:14 line no:3"), Some(("a.c", 14, 0, None)));
        assert_eq!(read("preds = %entry"), None);
    }
}
