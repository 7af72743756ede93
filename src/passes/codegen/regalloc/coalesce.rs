//! Giving both ends of a copy one register, where that cannot make the graph harder to colour.

use super::graph::Graph;
use super::live_ranges::LiveRanges;
use super::{Allocator, COALESCE, JOINED, Round, turn_to_function};
use crate::body::InstId;
use crate::mir::Mir;
use crate::passes::codegen::instructions::{as_copy, rename};
use crate::passes::codegen::names::is_made_up;
use crate::walk::{Attempt, Recorder};

impl Allocator {
    pub(super) fn coalesce(&self, cx: &mut Recorder<Mir>, round: &mut Round) {
        let revision = cx.revision();
        for copy in std::mem::take(&mut round.graph.copies) {
            if cx.body().block_of(copy).is_some() {
                cx.visit(copy, "can its two registers be one?");
                _ = self.coalesce_copy(cx, round, copy);
            }
        }
        if cx.revision() != revision {
            turn_to_function(cx, "what is left of the graph?");
            *round = Round::new(cx, LiveRanges::of(cx.body()), self.palette);
            round.ranges.annotate(cx, cx.body());
        }
    }

    fn coalesce_copy(&self, cx: &mut Recorder<Mir>, round: &mut Round, copy: InstId) -> Attempt {
        let index = |var| round.ranges.registers.get_index_of(&var);
        let ends = as_copy(&cx.body()[copy]).and_then(|(to, from)| index(to).zip(index(from)));
        let Some(mut ends) = ends.map(<[usize; 2]>::from).filter(|[a, b]| a != b) else {
            return Ok(());
        };
        let graph = &round.graph;
        ends.sort_by_key(|&it| (is_made_up(graph.nodes[it].register), it));
        let [kept, gone] = ends.map(|it| &graph.nodes[it]);
        let (name, other, colours) = (kept.name(), gone.name(), self.palette.len());
        let are_apart = !kept.neighbours.contains(&ends[1]);
        cx.require(format_args!("{name} is free of interference with {other}"), are_apart)?;
        let crowded = self.crowded_neighbours(graph, ends);
        let briggs = format_args!(
            "the count of their crowded neighbours, {crowded}, is below {colours} (Briggs)"
        );
        if !cx.test(briggs, crowded < colours) {
            let [a, b] = ends;
            let george = "every crowded neighbour of one is a neighbour of the other (George)";
            cx.require(george, self.absorbs(graph, a, b) || self.absorbs(graph, b, a))?;
        }
        let why = cx.why(format_args!(
            "{name} and {other} do not interfere, and as one node they cannot cause a spill. So \
             {other} becomes {name}, and the copy goes."
        ));
        let (old, new, mentions) = (gone.register, kept.register, gone.instructions(cx.body()));
        cx.step(COALESCE, copy, why, |edit| {
            for id in mentions {
                match as_copy(&edit.body()[id]) {
                    Some(ends) if ends == (old, new) || ends == (new, old) => edit.erase(id),
                    _ => edit.modify(id, |it| {
                        rename(it, |var| if var == old { Some(new) } else { None })
                    }),
                }
            }
        })?;
        cx.count(&JOINED);
        round.graph.merge(ends[0], ends[1]);
        round.draw_whole(cx, ends);
        Ok(())
    }

    /// How many neighbours of the two nodes together may outlast simplification. The machine's own
    /// registers always do.
    fn crowded_neighbours(&self, graph: &Graph, ends: [usize; 2]) -> usize {
        let [a, b] = ends.map(|it| &graph.nodes[it]);
        let crowded = a.neighbours.union(&b.neighbours).filter(|it| {
            let is_shared = a.neighbours.contains(it) && b.neighbours.contains(it);
            graph.nodes[**it].degree() - usize::from(is_shared) >= self.palette.len()
        });
        crowded.count() + (a.forbidden | b.forbidden).count_ones() as usize
    }

    /// Whether `host` would gain no neighbour from `guest` that may outlast simplification.
    fn absorbs(&self, graph: &Graph, host: usize, guest: usize) -> bool {
        let (host, guest) = (&graph.nodes[host], &graph.nodes[guest]);
        let mut new = guest.neighbours.difference(&host.neighbours);
        guest.forbidden & !host.forbidden == 0
            && new.all(|&it| graph.nodes[it].degree() < self.palette.len())
    }
}
