//! One GenX bale as a tree, with pictures of its regions.

use super::{Text, Tone};
use crate::analysis::bales::{self, Bales, Member};
use crate::analysis::region::{Offset, Region, element_count};
use crate::body::{Code, InstId};
use crate::ir::{Function, Module};

const MAX_PICTURE_ROWS: usize = 4;
const PICTURE_WIDTH: i64 = 32;

/// One line of a bale's tree.
pub struct Row {
    pub text: Text,
    pub inst: Option<InstId>,
}

/// The bale that `inst` is in. Nothing for a function that has not been baled.
pub fn rows(module: &Module, body: &Function, inst: InstId) -> Vec<Row> {
    let all = Bales::of(body);
    if all.heads.is_empty() {
        return Vec::new();
    }
    let head = all.head_of(inst);
    let (members, main) = (bales::members(body, head), bales::main_inst(body, head));
    let mut rows = Vec::new();
    for (index, &Member { inst, operand, .. }) in members.iter().enumerate() {
        let (branch, below) = branches(&members, index);
        let roles = [(inst == head, " head"), (Some(inst) == main, " main")];
        let roles: String = roles.iter().filter(|it| it.0).map(|it| it.1).collect();
        let operand = operand.map(|it| format!("{it} ")).unwrap_or_default();
        let text = Text::new(Tone::Dim, format!("{branch}{operand}"))
            .and(Tone::Title, bales::info(body, inst).ty)
            .and(Tone::Accent, roles)
            .and(Tone::Plain, "  ");
        let region = Region::of(module, body, &body[inst]);
        let text = text.then(region.map_or_else(|| code(body, inst), |it| summary(body, inst, it)));
        rows.push(Row { text, inst: Some(inst) });
        let lines = region.map(|it| picture(body, inst, it)).unwrap_or_default();
        let indented = |line| Text::new(Tone::Dim, format!("{below}  ")).then(line);
        rows.extend(lines.into_iter().map(|line| Row { text: indented(line), inst: None }));
    }
    rows.extend(all.equivalents(body, head).into_iter().map(|other| Row {
        text: Text::new(Tone::Warning, "equivalent  ").then(code(body, other)),
        inst: Some(other),
    }));
    rows
}

/// The lines that lead to a member, and those that run on below it.
fn branches(members: &[Member], index: usize) -> (String, String) {
    let goes_on = |depth| {
        let later = members[index + 1..].iter().map(|it| it.depth);
        later.take_while(|&it| it >= depth).any(|it| it == depth)
    };
    let trunk = |depth| if goes_on(depth) { "│ " } else { "  " };
    let depth = members[index].depth;
    let fork = if depth > 0 { Some(if goes_on(depth) { "├ " } else { "└ " }) } else { None };
    ((1..depth).map(trunk).chain(fork).collect(), (1..=depth + 1).map(trunk).collect())
}

/// The instruction without its note, which the tree shows already.
fn code(body: &Function, inst: InstId) -> Text {
    let text = body.inst_text(inst);
    let note = body[inst].bale.map(|it| format!("  ; {it}")).unwrap_or_default();
    Text::code_in_brief(body, text.strip_suffix(&note).unwrap_or(&text))
}

/// Such as `%r = %a <0;8,1> at byte 32`.
fn summary(body: &Function, inst: InstId, region: Region) -> Text {
    let vector = body[inst].operands[0];
    let offset = match region.offset {
        Offset::Bytes(bytes) => bytes.to_string(),
        Offset::Indirect(index) => body.show(index).to_string(),
    };
    let mask = region.mask.map(|it| format!(" where {}", body.show(it))).unwrap_or_default();
    let aligned = if bales::info(body, inst).is_aligned { ", aligned" } else { "" };
    Text::code(body, &format!("{} = {}", body.show(inst), body.show(vector)))
        .and(Tone::Accent, format!(" {region}"))
        .and(Tone::Plain, format!(" at byte {offset}{mask}{aligned}"))
}

/// The elements of the big vector, in the rows that the region touches.
fn picture(body: &Function, inst: InstId, region: Region) -> Vec<Text> {
    let length = element_count(body.type_of(body[inst].operands[0]));
    let mut touched: Vec<_> = region.positions().take(1 << 12).collect();
    touched.sort_unstable();
    let is_inside = |at: &i64| (0..length).contains(at);
    let mut starts: Vec<_> =
        touched.iter().filter(|it| is_inside(it)).map(|at| at - at % PICTURE_WIDTH).collect();
    starts.dedup();
    let line = |&start: &i64| {
        let label = if length > PICTURE_WIDTH { format!("{start:>4} ") } else { String::new() };
        (start..length.min(start + PICTURE_WIDTH)).fold(Text::new(Tone::Dim, label), |text, at| {
            let text = text.and(Tone::Plain, if at > start && at % 8 == 0 { " " } else { "" });
            match touched.binary_search(&at) {
                Ok(_) => text.and(Tone::Good, '■'),
                Err(_) => text.and(Tone::Dim, '·'),
            }
        })
    };
    let mut lines: Vec<_> = starts.iter().take(MAX_PICTURE_ROWS).map(line).collect();
    let remarks = [
        (starts.len() > MAX_PICTURE_ROWS, " …"),
        (region.direct_offset().is_none(), "  if the offset is 0"),
        (region.direct_offset().is_some() && !touched.iter().all(is_inside), "  and outside"),
    ];
    let remarks: String = remarks.iter().filter(|it| it.0).map(|it| it.1).collect();
    let last = lines.pop().unwrap_or_default();
    lines.push(last.and(Tone::Dim, remarks));
    lines
}
