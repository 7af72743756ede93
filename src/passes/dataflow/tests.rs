//! Each fixpoint against an answer that was found another way.

use std::fmt::Write;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::reaching_definitions::Writes;
use super::solver::solve;
use super::{dominators, frontiers, liveness, reaching_definitions};
use crate::analysis::{Cfg, DefUse, Dominators, is_live_at};
use crate::body::{BlockId, Code, Symbol};
use crate::mir::{self, Mir};
use crate::walk::{Detail, Recorder};

/// Random edges, which often make an irreducible graph, and random copies among four registers.
fn random_functions() -> impl Iterator<Item = (Recorder<Mir>, Cfg)> {
    (0..300).map(|seed| {
        let (mut random, size) = (fastrand::Rng::with_seed(seed), 2 + seed % 20);
        let mut text = "---\nname: f\nbody: |\n".to_owned();
        for block in 0..size {
            let targets = (0..random.usize(1..4)).map(|_| format!("%bb.{}", random.u64(..size)));
            let targets = Vec::from_iter(std::collections::BTreeSet::from_iter(targets)).join(", ");
            writeln!(
                text,
                "  bb.{block}:\n    successors: {targets}\n    liveins: $m0, $m1, $m2, $m3"
            )
            .unwrap();
            for _ in 0..random.usize(..3) {
                writeln!(text, "    $m{} = COPY $m{}", random.u8(..4), random.u8(..4)).unwrap();
            }
        }
        let body = mir::Module::parse(text.into()).unwrap().functions.remove(0);
        let (cfg, mut cx) = (Cfg::of(&body), Recorder::new(body, Detail::Moves, &[]));
        cx.run(Symbol::new("analysis"), |_| {});
        (cx, cfg)
    })
}

#[test]
fn dominators_equal_petgraphs() {
    let (node, mut irreducible) = (|it: BlockId| NodeIndex::new(it.as_u32() as usize), 0);
    for (mut cx, cfg) in random_functions() {
        let edges =
            |&from: &BlockId| cfg.successors(from).iter().map(move |&to| (node(from), node(to)));
        let graph = DiGraph::<(), ()>::from_edges(cfg.blocks().iter().flat_map(edges));
        let (theirs, order) = (simple_fast(&graph, node(cfg.blocks()[0])), cfg.reverse_postorder());
        let ours = solve(&mut cx, &cfg, &dominators::problem(&cfg, |_| String::new())).sets;
        let mut has_side_entry = false;
        for (index, &block) in order.iter().enumerate() {
            let mut expected: Vec<_> = theirs.dominators(node(block)).unwrap().collect();
            expected.reverse();
            assert_eq!(
                ours[block].result.ones().map(|it| node(order[it])).collect::<Vec<_>>(),
                expected
            );
            let is_side_entry = |to| order[..index].contains(to) && !expected.contains(&node(*to));
            has_side_entry |= cfg.successors(block).iter().any(is_side_entry);
        }
        irreducible += usize::from(has_side_entry);
    }
    assert!(irreducible > 100, "only {irreducible} graphs are irreducible");
}

#[test]
fn frontiers_equal_those_that_the_passes_use() {
    for (mut cx, cfg) in random_functions() {
        let (ours, expected) =
            (frontiers::find(&mut cx, &cfg), Dominators::of(&cfg).frontiers(&cfg));
        cfg.blocks().iter().for_each(|&block| assert_eq!(ours[block], expected[block]));
    }
}

#[test]
fn liveness_equals_a_search_for_each_register() {
    for (mut cx, cfg) in random_functions() {
        let (vars, problem) = liveness::problem(cx.body());
        let ours = solve(&mut cx, &cfg, &problem).sets;
        for (index, &var) in vars.iter().enumerate() {
            for block in cfg.reverse_postorder() {
                let is_live_in = is_live_at(cx.body(), var, cx.body().place_at_start(block));
                assert_eq!(ours[block].result.contains(index), is_live_in);
            }
        }
    }
}

#[test]
fn reaching_definitions_equal_a_search_from_each_use() {
    for (mut cx, cfg) in random_functions() {
        let (definitions, problem) = reaching_definitions::problem(cx.body(), &Mir::storage(&cx));
        let (ours, reachable, body) =
            (solve(&mut cx, &cfg, &problem).sets, cfg.reverse_postorder(), cx.body());
        for (block, first) in
            reachable.iter().filter_map(|&it| Some((it, body.insts_of(it).next()?)))
        {
            let var = body.uses(first)[0];
            let DefUse { from_entry, mut defs, .. } = DefUse::of_use(body, &cfg, first, var);
            defs.retain(|&it| reachable.contains(&body.block_of(it).unwrap()));
            let entry = if from_entry { Some(None) } else { None };
            let expected = entry.into_iter().chain(defs.into_iter().map(Some));
            let found = ours[block].met.ones().map(|it| definitions[it]).filter(|it| it.0 == var);
            assert_eq!(Vec::from_iter(found.map(|it| it.1)), Vec::from_iter(expected));
        }
    }
}
