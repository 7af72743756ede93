//! What has to come before what, among the instructions of a region.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::arch::riscv::Opcode;
use crate::body::{InstId, Symbol, Var};
use crate::mir::{Function, Inst, Operand, register_name};
use crate::passes::codegen::instructions::{inputs, latency, written};

/// Something that instructions read and write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Register(Var),
    /// No pointer leads to a spill slot, so each is apart from all other memory.
    SpillSlot(Symbol),
    Memory,
}

#[derive(Clone, Copy)]
enum Kind {
    /// The later instruction reads what the earlier wrote.
    True,
    /// It overwrites what the earlier one read.
    Anti,
    /// It overwrites what the earlier one wrote.
    Output,
}

/// Why one instruction waits for an earlier one.
#[derive(Clone, Copy)]
pub struct Dependence {
    kind: Kind,
    resource: Resource,
    /// The cycles from the start of the earlier one to that of the later.
    pub delay: u32,
}

/// An instruction is known by its place in the region, as that was before it was scheduled.
pub struct Dependences {
    pub predecessors: Vec<BTreeMap<usize, Dependence>>,
    pub successors: Vec<Vec<usize>>,
    /// The cycles along the longest path from each instruction to the end.
    pub heights: Vec<u32>,
}

impl std::fmt::Display for Dependence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = match self.kind {
            Kind::True => "a true",
            Kind::Anti => "an anti",
            Kind::Output => "an output",
        };
        let resource = match self.resource {
            Resource::Register(var) => register_name(var),
            Resource::SpillSlot(slot) => slot.get(),
            Resource::Memory => "memory",
        };
        write!(f, "{kind} dependence on {resource}")
    }
}

/// The memory that `inst` accesses, and whether other loads of that have to keep their side of it.
fn access(f: &Function, inst: &Inst) -> Option<(Resource, bool)> {
    let transfer = inst.opcode.parse::<Opcode>().ok()?.transfer()?;
    let resource = match inst.operands.get(1) {
        Some(&Operand::Stack(slot)) if f.header().is_spill_slot(slot) => Resource::SpillSlot(slot),
        _ => Resource::Memory,
    };
    Some((resource, transfer.is_store || inst.trailer.contains("volatile")))
}

impl Dependences {
    pub fn of(f: &Function, region: &[InstId]) -> Dependences {
        let mut predecessors = vec![BTreeMap::<usize, Dependence>::new(); region.len()];
        let mut writers = FxHashMap::<Resource, usize>::default();
        let mut readers = FxHashMap::<Resource, Vec<usize>>::default();
        for (index, &id) in region.iter().enumerate() {
            let (inst, access) = (&f[id], access(f, &f[id]));
            let memory = |writes: bool| access.filter(|it| it.1 == writes).map(|it| it.0);
            let mut depend = |earlier: usize, kind, resource, delay| {
                let known = predecessors[index].get(&earlier);
                if earlier != index && known.is_none_or(|it| it.delay < delay) {
                    predecessors[index].insert(earlier, Dependence { kind, resource, delay });
                }
            };
            for resource in inputs(inst).map(Resource::Register).chain(memory(false)) {
                if let Some(&writer) = writers.get(&resource) {
                    depend(writer, Kind::True, resource, latency(&f[region[writer]]));
                }
                readers.entry(resource).or_default().push(index);
            }
            for resource in written(inst).map(Resource::Register).chain(memory(true)) {
                for reader in readers.remove(&resource).unwrap_or_default() {
                    depend(reader, Kind::Anti, resource, 1);
                }
                if let Some(writer) = writers.insert(resource, index) {
                    depend(writer, Kind::Output, resource, 1);
                }
            }
        }
        let mut successors = vec![Vec::new(); region.len()];
        let mut heights = Vec::from_iter(region.iter().map(|&id| latency(&f[id])));
        for (later, earlier) in predecessors.iter().enumerate().rev() {
            for (&earlier, dependence) in earlier {
                successors[earlier].push(later);
                heights[earlier] = heights[earlier].max(dependence.delay + heights[later]);
            }
        }
        Dependences { predecessors, successors, heights }
    }

    /// The first cycle in which `index` can start, given the `starts` of its predecessors.
    pub fn earliest(&self, index: usize, starts: &[Option<u32>]) -> u32 {
        let ends = self.predecessors[index]
            .iter()
            .filter_map(|(&it, edge)| Some(starts[it]? + edge.delay));
        ends.max().unwrap_or(1)
    }

    /// The cycle in which the last instruction starts, if none moves.
    pub fn cycles_in_order(&self) -> u32 {
        let (mut starts, mut cycle) = (vec![None; self.heights.len()], 0);
        for index in 0..starts.len() {
            cycle = self.earliest(index, &starts).max(cycle + 1);
            starts[index] = Some(cycle);
        }
        cycle
    }
}
