//! Taking the graph apart, and putting it together again in colour.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::graph::Node;
use super::{Allocator, POTENTIAL_SPILL, Round, SELECT, SIMPLIFY};
use crate::arch::riscv::abi_name;
use crate::body::Var;
use crate::mir::{Function, Mir, register_name};
use crate::passes::codegen::instructions::{as_copy, physical, physical_number};
use crate::walk::{Attempt, Item, List, Order, Recorder, Worklist};

static REMOVED: List = List { name: "removed nodes", order: Order::Stack };

/// The number of the machine's register that each virtual one gets.
type Colours = FxHashMap<Var, u32>;

impl Allocator {
    /// Takes out every node, and gives them in the order in which they are to be coloured.
    pub(super) fn simplify(
        &self,
        cx: &mut Recorder<Mir>,
        round: &mut Round,
    ) -> Attempt<Worklist<Item>> {
        let (nodes, colours) = (&round.graph.nodes, self.palette.len());
        let mut stack = Worklist::open(cx, &REMOVED, "to be coloured");
        let mut outcome = Ok(());
        let mut degrees = Vec::from_iter(nodes.iter().map(Node::degree));
        let mut left = BTreeSet::from_iter(0..nodes.len());
        let mut easy =
            BTreeSet::from_iter(left.iter().copied().filter(|&it| degrees[it] < colours));
        while let Some(index) =
            easy.pop_first().or_else(|| self.cheapest_to_spill(nodes, &left, &degrees))
        {
            let (node, degree) = (&nodes[index], degrees[index]);
            let (name, item) = (node.name(), Item::Var(node.register));
            cx.visit(item, "can it wait until its neighbours have colours?");
            let (rule, why) = match cx.test(format_args!("its degree, {degree}, is below {colours}"), degree < colours) {
                true => (SIMPLIFY, cx.why(format_args!(
                    "{name} has degree {degree}, so one of the {colours} colours is sure to be left for it."
                ))),
                false => (POTENTIAL_SPILL, cx.why(format_args!(
                    "Every node has degree {colours} or more. {name} is the cheapest to spill, at cost {} \
                     for degree {degree}. It leaves, and may yet find a colour.",
                    node.spill_cost
                ))),
            };
            outcome = cx.step(rule, node.definition(cx.body()), why, |_| {}).and(outcome);
            // Any other easy node could have gone in the place of a skipped one.
            if outcome.is_err() && !easy.is_empty() {
                continue;
            }
            outcome?;
            stack.push(cx, item, if rule == SIMPLIFY { "simplified" } else { "may spill" });
            left.remove(&index);
            for &neighbour in node.neighbours.iter().filter(|it| left.contains(it)) {
                degrees[neighbour] -= 1;
                if degrees[neighbour] < colours {
                    easy.insert(neighbour);
                }
            }
            let remark = |it: usize| match left.contains(&it) {
                true => degrees[it].to_string(),
                false => "out".into(),
            };
            let has_edge =
                |a, b| left.contains(&a) && left.contains(&b) && nodes[a].neighbours.contains(&b);
            round.drawing.update(cx, [index], remark, has_edge);
        }
        Ok(stack)
    }

    /// A spill frees nothing of a range that ends at the next instruction, so those come last.
    fn cheapest_to_spill(
        &self,
        nodes: &[Node],
        left: &BTreeSet<usize>,
        degrees: &[usize],
    ) -> Option<usize> {
        let rank = |it: usize| (self.carriers.contains(&nodes[it].register), nodes[it].length <= 1);
        let cost = |of: usize, per: usize| u128::from(nodes[of].spill_cost) * degrees[per] as u128;
        left.iter()
            .copied()
            .min_by(|&a, &b| rank(a).cmp(&rank(b)).then(cost(a, b).cmp(&cost(b, a))))
    }

    /// The colours, and the nodes that found none.
    pub(super) fn select(
        &self,
        cx: &mut Recorder<Mir>,
        round: &mut Round,
        mut stack: Worklist<Item>,
    ) -> Attempt<(Colours, Vec<usize>)> {
        let (nodes, mut colours, mut uncoloured) =
            (&round.graph.nodes, Colours::default(), Vec::new());
        while let Some(Item::Var(register)) = stack.visit_next(cx) {
            let Some(index) = round.ranges.registers.get_index_of(&register) else { continue };
            let node = &nodes[index];
            let of_neighbours =
                node.neighbours.iter().filter_map(|&it| colours.get(&nodes[it].register));
            let taken = of_neighbours.fold(node.forbidden, |mask, colour| mask | 1 << colour);
            let free =
                Vec::from_iter(self.palette.iter().copied().filter(|it| taken >> it & 1 == 0));
            if node.forbidden != 0 {
                let forbidden = self.palette.iter().filter(|&it| node.forbidden >> it & 1 == 1);
                cx.note(format_args!("calls and arguments need {}", listed(forbidden)));
            }
            cx.note(format_args!("its neighbours leave {}", listed(&free)));
            if let Ok(&first) = cx.require_some("a colour is free", free.first()) {
                let partner = partners(cx.body(), node, &colours).find(|it| free.contains(&it.1));
                let colour = partner.map_or(first, |it| it.1);
                let reason = match partner {
                    Some((other, _)) => {
                        format!("which saves its copy with {}", register_name(other))
                    }
                    None => "the first that no neighbour has".into(),
                };
                let why = cx.why(format_args!(
                    "{} gets {} ({}), {reason}.",
                    node.name(),
                    register_name(physical(colour)),
                    listed(&[colour])
                ));
                cx.step(SELECT, node.definition(cx.body()), why, |_| {})?;
                colours.insert(register, colour);
            } else {
                uncoloured.push(index);
            }
            let is_back = |it: usize| !stack.contains(Item::Var(nodes[it].register));
            let remark = |it: usize| match colours.get(&nodes[it].register) {
                Some(&colour) => register_name(physical(colour)).to_owned(),
                None => if is_back(it) { "spill" } else { "out" }.into(),
            };
            let has_edge = |a, b| is_back(a) && is_back(b) && nodes[a].neighbours.contains(&b);
            round.drawing.update(cx, [index], remark, has_edge);
        }
        Ok((colours, uncoloured))
    }
}

/// The registers that `node` is copied to or from, each with its colour if it has one by now.
fn partners(f: &Function, node: &Node, colours: &Colours) -> impl Iterator<Item = (Var, u32)> {
    let copies = node.instructions(f).into_iter().filter_map(|id| as_copy(&f[id]));
    let others = copies.map(|(to, from)| if to == node.register { from } else { to });
    others.filter_map(|it| Some((it, physical_number(it).or(colours.get(&it).copied())?)))
}

/// Lists colours by the names that assembly gives their registers.
fn listed<'a>(colours: impl IntoIterator<Item = &'a u32> + Clone) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| {
        let names =
            colours.clone().into_iter().filter_map(|&it| abi_name(register_name(physical(it))));
        let names = Vec::from_iter(names).join(" ");
        out.write_str(if names.is_empty() { "none" } else { &names })
    })
}
