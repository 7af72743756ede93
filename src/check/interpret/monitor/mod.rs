//! What a whole program's run is watched for, beyond what makes any run undefined.
//!
//! IR lets a fault go unnoticed until its result is used: an overflow only makes poison. So the
//! monitor follows each ill-defined value back to its cause. It also holds the run to the promises
//! about aliasing, and notices a loop that has come back to the very same state.

mod accesses;
mod aliasing;
mod causes;

mod fault;

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use fault::{Fault, FaultKind};

use super::flow::Frame;
use super::{Eval, Interpreter, ObjectId, Site, Val, undefined};
use crate::body::{BlockId, InstId, Symbol};
use crate::check::interpret::memory::Kind;
use crate::ir::{IntPredicate, Op};
use crate::toolchain::{Cancel, StandardLibrary};

/// How many of the calls that lead to an instruction are kept.
const MAX_CALLERS: usize = 12;
/// Stands for every function of the standard library.
static IN_LIBRARY: LazyLock<Symbol> = LazyLock::new(|| Symbol::new("the standard library"));

/// What counts as undefined in a program's run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Strictness {
    /// What does in any run.
    #[default]
    Plain,
    /// Also a broken promise about aliasing, or about what a library function writes.
    Promises,
    /// As `Plain`, with the cause worked out. A broken promise about aliasing is only noted.
    Explained,
    /// For what clang makes of C or C++, where each instruction stands for an operation of the
    /// source. An overflow is undefined at once, whether or not its result is used.
    C,
}

/// One way to settle what a program may not count on, such as where its objects lie.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Usual,
    /// Every such choice goes another way than usual.
    Shuffled,
    /// The second of these globals starts where the first ends.
    Adjacent(Symbol, Symbol),
}

/// The options under which a whole program is run.
#[derive(Clone, Default)]
pub struct Conditions {
    /// How many instructions may run.
    pub fuel: u64,
    pub strictness: Strictness,
    pub layout: Layout,
    /// How much more than one tick passes between two readings of the clock.
    pub clock_delay: u64,
    /// Whether to note which edges of its control flow the run takes.
    pub keeps_edges: bool,
    pub library: Option<Arc<StandardLibrary>>,
    pub cancel: Cancel,
}

/// A function, a block of it that has run to its end, and the block before that.
pub type Edge = (Symbol, BlockId, Option<BlockId>);

/// What the monitor has seen of a run.
#[derive(Default)]
pub struct Observations {
    pub fault: Option<Fault>,
    /// The first breach of a rule that programs often break and get away with.
    pub tolerated: Option<Fault>,
    /// Two globals of which the end of the first was compared with the start of the second.
    pub compared_ends: Option<(Symbol, Symbol)>,
    /// Whether it has computed with an undef, so that it may do far more than any few runs show.
    pub has_used_undef: bool,
    /// Whether a library function has given a result that is further off than a rounding.
    pub is_approximate: bool,
    /// What the clock said when it was last read, or 0.
    pub clock: u64,
    pub edges: FxHashSet<Edge>,
}

/// What is tracked during a whole program's run, to find its undefined behaviour and the cause.
#[derive(Default)]
pub struct Monitor {
    pub(super) conditions: Conditions,
    pub seen: Observations,
    /// The instruction that is running in each function that is, outermost first.
    sites: Vec<Site>,
    /// The instruction that made each object of the run or has freed it since, and its callers.
    histories: FxHashMap<ObjectId, SmallVec<[Site; 1]>>,
    /// The list of arguments, whose end a program reads only if it wants some.
    pub arguments: Option<ObjectId>,
    causes: causes::Causes,
    aliasing: aliasing::Aliasing,
}

impl Monitor {
    pub fn new(conditions: &Conditions) -> Box<Monitor> {
        Box::new(Monitor { conditions: conditions.clone(), ..Monitor::default() })
    }

    pub(super) fn explains(&self) -> bool {
        matches!(self.conditions.strictness, Strictness::Explained | Strictness::C)
    }
}

impl<'a> Interpreter<'a> {
    fn strictness(&self) -> Strictness {
        self.monitor.as_ref().map_or(Strictness::Plain, |it| it.conditions.strictness)
    }

    pub fn follows_c(&self) -> bool {
        self.strictness() == Strictness::C
    }

    pub fn enforces_every_promise(&self) -> bool {
        self.strictness() == Strictness::Promises
    }

    pub fn is_shuffled(&self) -> bool {
        self.monitor.as_ref().is_some_and(|it| it.conditions.layout == Layout::Shuffled)
    }

    pub fn note_approximation(&mut self) {
        self.monitor.get_or_insert_default().seen.is_approximate = true;
    }

    pub fn read_clock(&mut self) -> u64 {
        let monitor = self.monitor.get_or_insert_default();
        monitor.seen.clock += 1 + monitor.conditions.clock_delay;
        monitor.seen.clock
    }

    /// Keeps `fault` as the explanation of the undefined behaviour that is about to stop the run.
    fn blame(&mut self, fault: Fault) {
        let fault = self.located(fault);
        if let Some(monitor) = &mut self.monitor {
            monitor.seen.fault.get_or_insert(fault);
        }
    }

    /// Puts a fault that has no place yet at the instruction that is running.
    fn located(&self, fault: Fault) -> Fault {
        let Some(monitor) = &self.monitor else { return fault };
        if fault.site.is_some() {
            return fault;
        }
        let mut sites = monitor.sites.iter().take(self.contracts.len()).rev().copied();
        // The library may stumble over an object that is only partly modelled, but frees none of those.
        let is_guess = fault.is_guess || self.is_in_library() && !fault.kind.is_about_lifetime();
        Fault { site: sites.next(), callers: sites.take(MAX_CALLERS).collect(), is_guess, ..fault }
    }

    pub(super) fn fail<T>(&mut self, fault: Fault) -> Eval<T> {
        let message = fault.message.clone();
        self.blame(fault);
        undefined(message)
    }

    fn tolerate(&mut self, fault: Fault) {
        let fault = self.located(fault);
        if let Some(monitor) = &mut self.monitor {
            monitor.seen.tolerated.get_or_insert(fault);
        }
    }

    pub(super) fn before_inst(&mut self, frame: &Frame, inst: InstId) {
        let is_in_library = self.is_in_library();
        if let Some(monitor) = &mut self.monitor {
            // The program may have a function of the same name, with other instructions.
            let function = if is_in_library { *IN_LIBRARY } else { frame.function.header().name };
            monitor.sites.truncate(self.contracts.len().saturating_sub(1));
            monitor.sites.push(Site { function, inst });
            monitor.causes.has_picked = false;
        }
    }

    /// Gives the result that the instruction is to have.
    pub(super) fn after_inst(&mut self, frame: &Frame<'a>, id: InstId, result: Val) -> Eval<Val> {
        let inst = &frame.function[id];
        if self.monitor.as_ref().is_some_and(|it| it.explains()) {
            self.follow_causes(frame, id, &result)?;
        }
        match (inst.op, &inst.operands[..]) {
            (Op::ICmp(test), &[a, b]) if frame.function.type_of(a).is_pointer() => {
                let operands = [self.value(frame, a)?, self.value(frame, b)?];
                self.compare_objects(test, operands, result)
            }
            _ => Ok(result),
        }
    }

    /// Which of two objects comes first, and whether they touch, is up to the linker.
    fn compare_objects(
        &mut self,
        test: IntPredicate,
        operands: [Val; 2],
        result: Val,
    ) -> Eval<Val> {
        let [Val::Pointer(a), Val::Pointer(b)] = operands else { return Ok(result) };
        let Some((first, second)) = a.object.zip(b.object).filter(|it| it.0 != it.1) else {
            return Ok(result);
        };
        let [this, that] = [first, second].map(|id| {
            let variable = self.module.variable(self.world.placement(id)?.global?);
            variable.filter(|it| it.is_constant)?.initializer
        });
        // Two constants with the same contents may be merged.
        if test.signedness().is_some() || this.is_some() && this == that {
            return Ok(if self.is_shuffled() {
                Val::bool(result == Val::bool(false))
            } else {
                result
            });
        }
        for [(end, lower), (start, upper)] in [[(a, first), (b, second)], [(b, second), (a, first)]]
        {
            let (lower, upper) = (self.object(lower)?.clone(), self.object(upper)?.clone());
            if let (Kind::Global(first), Kind::Global(second), Some(monitor)) =
                (lower.kind, upper.kind, &mut self.monitor)
                && (end.address, start.address) == (lower.base + lower.size, upper.base)
            {
                monitor.seen.compared_ends.get_or_insert((first, second));
            }
        }
        Ok(result)
    }

    pub(super) fn after_block(&mut self, edge: Edge) {
        if !self.is_in_other_module()
            && let Some(monitor) = &mut self.monitor
            && monitor.conditions.keeps_edges
        {
            monitor.seen.edges.insert(edge);
        }
    }

    /// Notes that the instruction which is running has made or freed this object.
    pub fn note_history(&mut self, id: ObjectId) {
        if let Some(monitor) = self.monitor.as_mut().filter(|it| it.explains()) {
            let sites = monitor.sites.iter().take(self.contracts.len());
            let is_on_heap = self.memory.get(id).is_some_and(|it| it.kind == Kind::Heap);
            // A block is often made deep inside a library's header.
            let sites = sites.rev().take(if is_on_heap { MAX_CALLERS } else { 1 });
            monitor.histories.insert(id, sites.copied().collect());
        }
    }

    /// Forgets what was known of the contents of an object whose life starts or ends.
    pub fn forget_contents(&mut self, id: ObjectId) {
        self.before_change(id);
        if let Some(monitor) = &mut self.monitor {
            monitor.aliasing.types.remove(&id);
            monitor.causes.in_memory.remove(&id);
        }
    }

    /// The program has left all its functions by `exit`, or `main` has returned.
    pub(super) fn after_exit(&mut self) {
        if let Some(monitor) = &mut self.monitor {
            monitor.aliasing.leave(0);
        }
    }

    /// The function of `frame` has ended, and its contract is gone.
    pub(super) fn after_function(&mut self, frame: &Frame) {
        let depth = self.contracts.len() + 1;
        let Some(monitor) = &mut self.monitor else { return };
        monitor.aliasing.leave(depth);
        monitor.sites.truncate(depth - 1);
        monitor.causes.in_frames.truncate(depth);
        // A program makes millions of these, so only those that may be returned are remembered.
        if monitor.explains() && !frame.function.header().result.is_pointer() {
            frame.allocas.iter().for_each(|id| _ = monitor.histories.remove(id));
        }
    }
}
