//! Control-flow graphs for Graphviz, with each block's code in its box.

use std::fmt::Write;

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
            &Scene::new(walk.functions().input(id), Some(function_session)),
            &redaction,
            &mut out,
        );
    }
    out + "}\n"
}

fn cluster(index: usize, scene: &Scene, redaction: &Redaction, out: &mut String) {
    let quoted = |line: &Text| quoted(&Text::new(Tone::Plain, redaction.apply(line.as_str())));
    let (cursor, listing, cfg) = (scene.cursor(), scene.listing(), &scene.shape().cfg);
    let (step, steps) = (cursor.position().steps, cursor.timeline().steps.len());
    let rule = scene.shown_step().map_or("input", |it| it.rule.name);
    let title = format!("@{}, step {step}/{steps}: {rule}", scene.code().name());
    _ = writeln!(out, "  subgraph cluster_{index} {{");
    _ = writeln!(out, "    label={};", quoted(&Text::new(Tone::Plain, title)));
    for rows in listing.rows.chunk_by(|a, b| a.block == b.block) {
        let Some(block) = rows[0].block else { continue };
        let lines = rows.iter().flat_map(|&row| scene.sides().lines(row, Notation::Ir));
        let lines =
            lines.map(|(status, text)| quoted(&status.sign().and(Tone::Plain, ' ').then(text)));
        let label = lines.collect::<Vec<_>>().join("\n      + ");
        let style = if listing.touched.contains(&block) { "bold" } else { "solid" };
        _ = writeln!(out, "    f{index}b{} [style={style}, label={label}];", block.as_u32());
    }
    for &from in cfg.blocks() {
        for to in cfg.successors(from) {
            _ = writeln!(out, "    f{index}b{} -> f{index}b{};", from.as_u32(), to.as_u32());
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
