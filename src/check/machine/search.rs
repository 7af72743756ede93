//! Looking for an input on which a step makes a difference.
//!
//! Half of the inputs are fresh. The others change one value of an input that took a new edge,
//! which finds the way through a series of tests one test at a time.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::compare::{Comparison, Difference, caveat, compare};
use super::context::PAGE;
use super::input::{self, Input, Location, Values};
use super::program::Program;
use super::record::MachineRun;
use super::run::{Plan, run};
use super::state::Halt;
use crate::analysis::Cfg;
use crate::body::{BlockId, InstId};
use crate::toolchain::Cancel;
use crate::walk::{Execution, Reason, Verdict, Witness};

/// Bounds on the number of runs from the entry.
const MAX_INPUTS: usize = 2048;
const MIN_INPUTS: usize = 32;
/// The instructions of the function, times the runs of it that are worth making.
const EFFORT: usize = 65_536;
const INPUTS_PER_BLOCK: usize = 8;
const BLOCK_FUEL: usize = 16;
/// For the code after, once the code before has ended.
const GENEROUS_FUEL: usize = 16_384;
const SHRINK_ROUNDS: usize = 3;
/// How many values of a witness are made simpler.
const SHRUNK_VALUES: usize = 128;

pub fn judge(programs: &[Program; 2], cancel: &Cancel) -> Verdict {
    let mut search = Search {
        programs,
        cancel,
        random: Rng::with_seed(0),
        caveat: caveat(programs),
        agreed: 0,
        ran_change: false,
        unclear: None,
    };
    if let Some(input) = search.run_from_entry() {
        let input = search.shrink(input);
        if let Some(witness) = search.witness(&input) {
            return Verdict::Wrong(Box::new(witness));
        }
    }
    search.run_from_changed_blocks();
    match search.unclear {
        _ if cancel.is_requested() => Verdict::Unknown(Reason::Cancelled),
        Some(reason) => Verdict::Unknown(Reason::MachineRunsUnclear(reason)),
        None if search.ran_change => Verdict::Tested { inputs: search.agreed },
        None => Verdict::Unknown(Reason::ChangeNotReached),
    }
}

struct Search<'a> {
    programs: &'a [Program<'a>; 2],
    cancel: &'a Cancel,
    random: Rng,
    caveat: Option<&'static str>,
    agreed: usize,
    ran_change: bool,
    /// The first difference that was seen but is no witness.
    unclear: Option<String>,
}

impl Search<'_> {
    fn run_both(&self, input: &Input, plan: Plan) -> ([MachineRun; 2], Comparison) {
        let [before, after] = self.programs;
        let old = run(before, input, plan);
        let is_patient = old.end.is_ok() && self.unclear.is_none();
        let fuel = if is_patient { GENEROUS_FUEL } else { plan.fuel };
        let runs = [old, run(after, input, Plan { fuel, ..plan })];
        let comparison = compare(before, input, &runs);
        (runs, comparison)
    }

    /// Why a difference between these runs might not happen on a real machine.
    fn objection(&self, [before, after]: &[MachineRun; 2], plan: Plan) -> Option<String> {
        let midway = plan.start.map(|_| "the run began in the middle of the function");
        let approximation = before
            .approximation
            .or(after.approximation)
            .map(|approximation| approximation.to_string());
        midway.or(self.caveat).map(str::to_owned).or(approximation)
    }

    /// Runs both sides and keeps the score. True for a witness.
    fn attempt(&mut self, input: &Input, plan: Plan) -> ([MachineRun; 2], bool) {
        let (runs, comparison) = self.run_both(input, plan);
        let unclear = match comparison {
            Comparison::Void => None,
            Comparison::Same => {
                self.agreed += 1;
                let is_unmarked = self.programs.iter().all(|it| it.changed.is_empty());
                self.ran_change |= is_unmarked || runs.iter().any(|run| !run.reached.is_empty());
                None
            }
            Comparison::Unclear(reason) => Some(reason),
            Comparison::Different(Difference { outcomes: [old, new], .. }) => {
                let Some(objection) = self.objection(&runs, plan) else { return (runs, true) };
                Some(format!("a run gives {old} before and {new} after, but {objection}"))
            }
        };
        self.unclear = self.unclear.take().or(unclear);
        (runs, false)
    }

    fn run_from_entry(&mut self) -> Option<Input> {
        let size = self.programs[0].function.insts().count();
        let mut seen = FxHashSet::<(BlockId, BlockId, bool)>::default();
        let mut promising = Vec::<Input>::new();
        for number in 0..MAX_INPUTS {
            if self.has_enough(number, size) || self.cancel.is_requested() {
                break;
            }
            let input = match self.choose_late(&promising) {
                Some(parent) if number % 2 == 1 => self.mutate(parent),
                _ => self.fresh(),
            };
            let ([before, _], is_witness) = self.attempt(&input, Plan::FROM_ENTRY);
            if is_witness {
                return Some(input);
            }
            let is_clean = before.approximation.is_none() && before.end != Err(Halt::Fuel);
            let known = seen.len();
            seen.extend(before.edges.iter().map(|&(from, to)| (from, to, is_clean)));
            if seen.len() > known {
                promising.push(Input { given: before.reads, ..input });
            }
        }
        None
    }

    /// Whether this many runs from the entry will do, for a function of `size` instructions.
    fn has_enough(&self, runs: usize, size: usize) -> bool {
        // A difference is worth every effort to turn it into a witness.
        if runs < MIN_INPUTS || self.unclear.is_some() {
            return false;
        }
        runs * size >= EFFORT && (self.ran_change || self.can_start_midway())
    }

    fn can_start_midway(&self) -> bool {
        let [before, after] = self.programs;
        let shape = |program: &Program| -> Vec<_> {
            let f = program.function;
            f.blocks().map(|block| (block, f.label(block).name)).collect()
        };
        let is_marked = !before.changed.is_empty() || !after.changed.is_empty();
        before.is_ssa && after.is_ssa && is_marked && shape(before) == shape(after)
    }

    /// In SSA form a run can begin at any block, with arbitrary values for what came earlier. Those
    /// may be values that no real run has, so this can clear a step but never convict it.
    fn run_from_changed_blocks(&mut self) {
        if !self.can_start_midway() {
            return;
        }
        let cfg = Cfg::of(self.programs[0].function);
        let is_changed = |id: InstId, program: &Program| program.changed.contains(id);
        for &block in cfg.blocks() {
            let holds_change =
                |it: &Program| it.function.insts_of(block).any(|id| is_changed(id, it));
            if !self.programs.iter().any(holds_change) {
                continue;
            }
            let edges = cfg.predecessors(block);
            for number in 0..INPUTS_PER_BLOCK.max(edges.len()) {
                if self.unclear.is_some() || self.cancel.is_requested() {
                    return;
                }
                let from = edges.get(number % edges.len().max(1)).copied();
                let plan =
                    Plan { start: Some((block, from)), fuel: BLOCK_FUEL, ..Plan::FROM_ENTRY };
                let input = self.fresh();
                self.attempt(&input, plan);
            }
        }
    }

    /// Any of `items`, but often the last: the latest value read is what the latest test was of.
    fn choose_late<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        if self.random.bool() { items.last() } else { self.random.choice(items) }
    }

    fn fresh(&mut self) -> Input {
        Input { seed: Some(self.random.u64(..)), given: Values::default() }
    }

    fn mutate(&mut self, parent: &Input) -> Input {
        let context = self.programs[0].context;
        let mut input = Input { seed: Some(self.random.u64(..)), given: parent.given.clone() };
        let free: Vec<_> = parent.given.iter().filter(|(it, _)| self.is_free(**it)).collect();
        let (Some(&(&location, _)), Some(&(_, &other))) =
            (self.choose_late(&free), self.random.choice(&free))
        else {
            return input;
        };
        let value = match self.random.u8(..4) {
            0 => other,
            1 => input::pick(context, self.random.u64(..)),
            _ => self.random.choice(&context.constants).map_or(other, |&it| context.word(it)),
        };
        if let Location::Byte(address) = location {
            let size = 1 << self.random.u8(..3);
            let bytes = (0..size).zip(value.to_le_bytes());
            let start = address / size * size;
            input.given.extend(bytes.map(|(at, byte)| (Location::Byte(start + at), byte.into())));
        } else {
            input.given.insert(location, value);
        }
        input
    }

    /// Whether any value will do there.
    fn is_free(&self, location: Location) -> bool {
        let stack_pointer = Location::Register(self.programs[0].context.stack_pointer);
        location != stack_pointer && !matches!(location, Location::Symbol(_))
    }

    /// The runs on a witness, their difference, and exactly the values that it depends on.
    fn confirm(&self, input: &Input, plan: Plan) -> Option<([MachineRun; 2], Difference, Values)> {
        let (runs, Comparison::Different(difference)) = self.run_both(input, plan) else {
            return None;
        };
        let mut read: Values = runs.iter().flat_map(|run| run.reads.clone()).collect();
        let byte = difference.byte.map(Location::Byte);
        read.extend(byte.map(|it| (it, input.value(self.programs[0].context, it))));
        if self.objection(&runs, plan).is_none() { Some((runs, difference, read)) } else { None }
    }

    /// Makes one value after another simpler, for as long as the difference stays.
    fn shrink(&self, input: Input) -> Input {
        let confirmed =
            |input: &Input| self.confirm(input, Plan::FROM_ENTRY).map(|(_, _, read)| read);
        let Some(mut best) = confirmed(&input) else { return input };
        for index in (0..SHRINK_ROUNDS).flat_map(|_| 0..SHRUNK_VALUES) {
            let Some((&location, &value)) = best.get_index(index) else { continue };
            if !self.is_free(location) || self.cancel.is_requested() {
                continue;
            }
            let is_pointer =
                !matches!(location, Location::Byte(_)) && best.contains_key(&Location::Byte(value));
            let numbers: &[u64] = if is_pointer {
                &[0, PAGE, 2 * PAGE, 3 * PAGE]
            } else {
                &[0, 1, 2, 0x80, 0x100, PAGE, 0x1_0000]
            };
            let is_simpler = |&new: &u64| if is_pointer { new != value } else { new < value };
            let mut tries = numbers.iter().copied().take_while(is_simpler).filter_map(|new| {
                confirmed(&Input { seed: None, given: with_value(&best, location, new) })
            });
            if let Some(read) = tries.find(|read| read.len() <= best.len()) {
                best = read;
            }
        }
        Input { seed: None, given: best }
    }

    fn witness(&self, input: &Input) -> Option<Witness> {
        let plan = Plan { keeps_values: true, ..Plan::FROM_ENTRY };
        let ([before, after], Difference { kind, outcomes: [old, new], .. }, read) =
            self.confirm(input, plan)?;
        Some(Witness {
            entry: self.programs[0].function.header().name.to_string(),
            inputs: input::describe(&read),
            kind,
            before: Execution { outcome: old, ..before.into_execution() },
            after: Execution { outcome: new, ..after.into_execution() },
            suspects: Vec::new(),
        })
    }
}

/// `values` with one of them changed. If that was a pointer, what it pointed to is copied along.
fn with_value(values: &Values, location: Location, new: u64) -> Values {
    let mut changed = values.clone();
    let old = changed.insert(location, new).unwrap_or(new);
    if new >= PAGE {
        changed.extend(values.iter().filter_map(|(&location, &byte)| match location {
            Location::Byte(address) if address.wrapping_sub(old) < PAGE => {
                Some((Location::Byte(new + address.wrapping_sub(old)), byte))
            }
            _ => None,
        }));
    }
    changed
}
