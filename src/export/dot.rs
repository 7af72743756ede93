//! Control-flow graphs for Graphviz, with each block's code in its box.

use std::fmt::Write;

use indexmap::IndexMap;

use crate::engine::{FunctionId, Redaction, Walk};
use crate::view::listing::Notation;
use crate::view::{Scene, Text, Tone};
use crate::walk::FunctionSession;

/// Graphviz reads no quoted string beyond 16 KiB, and lays out no box much wider than this.
const WIDEST_LINE: usize = 400;

pub fn write(walk: &Walk, sessions: Vec<(FunctionId, FunctionSession)>) -> String {
    let mut out = "digraph walk {\n  node [shape=box, fontname=\"monospace\"];\n".to_owned();
    let redaction = Redaction::of(walk);
    for (index, (id, function_session)) in sessions.into_iter().enumerate() {
        cluster(
            index,
            walk,
            &Scene::new(walk.functions().input(id), Some(function_session)),
            &redaction,
            &mut out,
        );
    }
    out + "}\n"
}

fn cluster(index: usize, walk: &Walk, scene: &Scene, redaction: &Redaction, out: &mut String) {
    let quoted = |line: &Text| quoted(&Text::new(Tone::Plain, redaction.apply(line.as_str())));
    let (cursor, listing, cfg) = (scene.cursor(), scene.listing(), &scene.shape().cfg);
    let (step, steps) = (cursor.position().steps, cursor.timeline().steps.len());
    let rule = scene.shown_step().map_or("input", |it| it.rule.name);
    let title = format!("@{}, step {step}/{steps}: {rule}", scene.code().name());
    _ = writeln!(out, "  subgraph cluster_{index} {{");
    _ = writeln!(out, "    label={};", quoted(&Text::new(Tone::Plain, title)));
    let style = scene.style(walk.module(), Notation::Ir, walk.is_compiler_output());
    let mut blocks = IndexMap::<_, Vec<_>>::new();
    for (at, &row) in listing.rows.iter().enumerate() {
        let is_debug = row.subject.inst().is_some_and(|it| scene.sides().of(row).is_debug(it));
        if let Some(block) = row.block
            && !(style.is_quiet && is_debug && !listing.is_changed(at))
        {
            blocks.entry(block).or_default().push(row);
        }
    }
    for (block, rows) in blocks {
        let lines = rows.iter().flat_map(|&row| scene.sides().lines(row, style));
        let lines =
            lines.map(|(status, text)| quoted(&status.sign().and(Tone::Plain, ' ').then(text)));
        let label = lines.collect::<Vec<_>>().join("\n      + ");
        let style = if listing.touched.contains(&block) { "bold" } else { "solid" };
        _ = writeln!(out, "    f{index}b{} [style={style}, label={label}];", block.as_u32());
    }
    for &from in cfg.blocks() {
        let mut labels = scene.code().edge_labels(from).into_iter();
        for to in cfg.successors(from) {
            let label = labels.next().filter(|it| !it.is_empty());
            let label = label.map(|it| format!(" [label={}]", quoted(&Text::new(Tone::Plain, it))));
            let (from, to, label) = (from.as_u32(), to.as_u32(), label.unwrap_or_default());
            _ = writeln!(out, "    f{index}b{from} -> f{index}b{to}{label};");
        }
    }
    out.push_str("  }\n");
}

/// One left-aligned line of a label, in which Graphviz finds no escape and no entity.
fn quoted(line: &Text) -> String {
    let line = line.clipped(WIDEST_LINE);
    format!(
        "\"{}\\l\"",
        line.as_str().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    )
}
