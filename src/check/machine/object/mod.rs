//! Holding real object code to the IR that it was made from.
//!
//! The interpreter finds inputs on which the IR is defined, and covers every choice that the IR has,
//! so its run gives a set of allowed results: some bits fixed and the others free. The machine code
//! then runs on the same input, at the same addresses, with stand-ins that answer its calls as the
//! interpreter's callees did. It differs only if it changes a fixed bit, makes another call, breaks
//! its calling convention, crashes or hangs.
//!
//! Whatever cannot be reproduced exactly makes an input useless, and never a witness. That is so for
//! a call that has no stand-in, a variable that has no symbol, and a result that depends on where
//! the stack lies.

mod case;
mod compare;
mod harness;
mod layout;
mod passing;

use std::hash::BuildHasher;
use std::rc::Rc;
use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::body::{Code, Symbol};
use crate::check::Side;
use crate::check::interpret::{self, Callee, Choices, Program, Rigour, Settings, World};
use crate::check::semantics::is_library;
use crate::check::test::{DefinedInput, defined_inputs};
use crate::ir::{Signature, plain_name};
use crate::toolchain::Cancel;
use crate::toolchain::machine::{Executable, Tape};
use crate::walk::{Execution, Reason, Witness};
use case::Case;
use compare::{Difference, Finding};
pub use harness::Harness;

/// After a crash or a hang the program is started again, at most this often.
const MAX_STARTS: usize = 4;
/// How many differences are looked into, before the verdict is `unknown`.
const MAX_CONFIRMATIONS: usize = 6;
/// How many other layouts of memory a witness has to hold in, if it could depend on the layout.
const OTHER_LAYOUTS: u64 = 12;
const MAX_TAPE_BYTES: usize = 16 << 20;

/// How long machine code may take before it is said not to end.
#[derive(Clone, Copy)]
enum Patience {
    /// Enough for nearly all code, and little to wait for where many runs hang.
    Short,
    /// For a witness: enough for an emulator that divides 128 bits in software at every instruction.
    Long,
}

impl Patience {
    /// The time limit for a tape on which the IR runs `fuel` instructions.
    fn time(self, fuel: u64, tape: &Tape) -> Duration {
        let (start, each) = match self {
            Patience::Short => (100_000, 1),
            Patience::Long => (1_000_000, 50),
        };
        Duration::from_micros(start + each * fuel + tape.size() as u64)
    }
}

/// A function's IR, and a program that has its machine code.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub side: Side<'a>,
    pub harness: &'a Harness,
    pub executable: &'a Executable,
}

/// What running a function's machine code has shown.
#[derive(Clone)]
pub enum Evidence<Difference = Box<Counterexample>> {
    /// No difference on this many inputs, which between them ran the blocks of these names.
    Agrees {
        inputs: usize,
        blocks: Vec<String>,
    },
    Differs(Difference),
    Unknown(Reason),
}

/// An input on which the machine code is wrong.
pub struct Counterexample {
    pub witness: Witness,
    /// The functions that the IR runs on this input, as spelled after `@`.
    pub functions: IndexSet<Symbol>,
    input: DefinedInput,
}

/// How other machine code for the same function does on a counterexample.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Replay {
    Right,
    /// It does the very thing that the witness shows.
    SameFault,
    OtherFault,
    Useless,
}

impl Compiled<'_> {
    /// Runs the machine code on many inputs.
    pub fn test(self, cancel: &Cancel) -> Evidence {
        if let Err(reason) = self.harness.caller_of(self.side.function, self.executable) {
            return Evidence::Unknown(reason);
        }
        let opaque = Rc::new(self.harness.stand_ins.keys().copied().collect());
        let (inputs, mut obstacle) = defined_inputs(self.side, opaque, cancel);
        let program = Program::new(self.side, self.side.module, Choices::All);
        let (mut tape, mut cases) = (Tape::default(), Vec::new());
        for input in &inputs {
            match self.record(&program, input, Rigour::Aliasing, 0, &mut tape) {
                Ok(case) => cases.push((input, case)),
                Err(reason) => obstacle = reason,
            }
            if tape.size() > MAX_TAPE_BYTES || cancel.is_requested() {
                break;
            }
        }
        let (mut agreed, mut blocks, mut differing) = (0, FxHashSet::default(), Vec::new());
        let (name, mut pending) = (self.side.function.header().name, &cases[..]);
        let time =
            Patience::Short.time(cases.iter().map(|it| it.1.outcome.notes.fuel_used).sum(), &tape);
        for _ in 0..MAX_STARTS {
            let Some((_, first)) = pending.first() else { break };
            let played = match self.executable.play(&tape, first.operations.start, time, cancel) {
                Ok(played) => played,
                Err(error) => return Evidence::Unknown(Reason::NotRun(format!("{error:#}"))),
            };
            while let Some(((input, case), rest)) = pending.split_first() {
                pending = rest;
                match compare::judge(self, case, &played) {
                    Finding::Agrees => {
                        agreed += 1;
                        let visits = case.outcome.notes.visits.iter();
                        blocks.extend(visits.filter(|it| it.function == name).map(|it| it.block));
                    }
                    Finding::Differs(_) => differing.push((*input, case)),
                    Finding::Useless(reason) => obstacle = reason,
                }
                if !played.is_finished && played.position <= case.operations.end {
                    break;
                }
            }
            // The simplest witness is the most convincing, and the least likely to be a callee's.
            differing.sort_by_key(|it| (it.1.functions().len(), it.1.outcome.notes.fuel_used));
            let mut doubt = differing
                .get(MAX_CONFIRMATIONS)
                .map(|_| Reason::CannotRepeat("its own differences".into()));
            for (input, _) in differing.drain(..).take(MAX_CONFIRMATIONS) {
                match self.confirm(&program, input, cancel) {
                    Ok(Some(counterexample)) => return Evidence::Differs(counterexample),
                    Ok(None) => {}
                    Err(reason) => doubt = Some(reason),
                }
            }
            if let Some(reason) = doubt {
                return Evidence::Unknown(reason);
            }
        }
        match agreed {
            _ if cancel.is_requested() => Evidence::Unknown(Reason::Cancelled),
            0 => Evidence::Unknown(obstacle),
            inputs => {
                let blocks =
                    blocks.into_iter().map(|it| self.side.function.block_name(it)).collect();
                Evidence::Agrees { inputs, blocks }
            }
        }
    }

    pub fn replay(self, counterexample: &Counterexample, cancel: &Cancel) -> Replay {
        let program = Program::new(self.side, self.side.module, Choices::All);
        match self.run_alone(&program, &counterexample.input, 0, Patience::Short, cancel) {
            Ok((_, None)) => Replay::Right,
            Ok((_, Some(it))) if it.after == counterexample.witness.after.outcome => {
                Replay::SameFault
            }
            Ok(_) => Replay::OtherFault,
            Err(_) => Replay::Useless,
        }
    }

    /// Runs the IR with its globals where the program has them, and adds that run to the tape.
    /// `layout` decides where the objects lie whose addresses are not known.
    fn record(
        self,
        program: &Program,
        input: &DefinedInput,
        rigour: Rigour,
        layout: u64,
        tape: &mut Tape,
    ) -> Result<Case, Reason> {
        let mut world: World = input.world.clone();
        world.move_globals(|name| {
            self.address_of(name).unwrap_or_else(|| self.made_up_address(name, layout))
        });
        world.rewind();
        let (objects, fuel) = (world.object_count(), 2 * input.fuel + 2000);
        let settings = Settings { fuel, seed: layout, rigour, ..Settings::default() };
        let outcome = interpret::run(program, &mut world, settings);
        if world.globals().count() > input.world.globals().count() || world.object_count() > objects
        {
            return Err(Reason::DependsOnLayout);
        }
        let start = tape.position();
        Case::record(self, world, outcome, tape).inspect_err(|_| tape.truncate(start))
    }

    fn address_of(self, name: Symbol) -> Option<u64> {
        self.executable.address_of(&harness::symbol_of(name))
    }

    /// A code generator knows the library's functions on memory, strings and floats, and no others.
    fn may_be_inlined(self, name: Symbol) -> bool {
        let has_floats = |it: &Signature| {
            it.params
                .iter()
                .map(|it| it.ty)
                .chain([it.result])
                .any(|it| it.scalar().float_kind().is_some())
        };
        let is_on_memory = ["mem", "str", "stp", "bcmp", "bzero", "bcopy"]
            .iter()
            .any(|it| name.trim_start_matches('_').starts_with(it));
        let is_on_bits = ["abs", "ffs", "fls", "isdigit"].iter().any(|it| name.contains(it));
        is_library(&name)
            && (is_on_memory
                || is_on_bits
                || self.side.module.signature(name).is_some_and(has_floats))
    }

    fn made_up_address(self, name: Symbol, layout: u64) -> u64 {
        let align = self.side.module.variable(name).and_then(|it| it.attrs.align()).unwrap_or(64);
        let place = FxBuildHasher.hash_one((name.get(), layout)).rotate_left(20) % 0xe000_0000;
        (0x100_0000 + place).next_multiple_of(align.max(1))
    }

    fn run_alone(
        self,
        program: &Program,
        input: &DefinedInput,
        layout: u64,
        patience: Patience,
        cancel: &Cancel,
    ) -> Result<(Case, Option<Difference>), Reason> {
        let mut tape = Tape::default();
        let case = self.record(program, input, Rigour::Witness, layout, &mut tape)?;
        let played = self.executable.play(
            &tape,
            0,
            patience.time(case.outcome.notes.fuel_used, &tape),
            cancel,
        );
        let played = played.map_err(|error| Reason::NotRun(format!("{error:#}")))?;
        match compare::judge(self, &case, &played) {
            Finding::Agrees => Ok((case, None)),
            Finding::Differs(difference) => Ok((case, Some(difference))),
            Finding::Useless(reason) => Err(reason),
        }
    }

    /// A careful run in a fresh program. `None` if the difference does not show again.
    fn confirm(
        self,
        program: &Program,
        input: &DefinedInput,
        cancel: &Cancel,
    ) -> Result<Option<Box<Counterexample>>, Reason> {
        let (case, Some(difference)) = self.run_alone(program, input, 0, Patience::Long, cancel)?
        else {
            return Ok(None);
        };
        let notes = &case.outcome.notes;
        let outside = notes
            .outside_calls
            .iter()
            .filter_map(|it| if let Callee::Named(name) = it { Some(*name) } else { None });
        let mut callees = outside.chain(
            case.functions().into_iter().filter(|&it| it != self.side.function.header().name),
        );
        if let Some(name) = callees.find(|&it| notes.library.is_some() && self.may_be_inlined(it)) {
            return Err(Reason::LibraryCall(format!("{name:.40}")));
        } else if let Some(what) = &notes.unmodelled {
            return Err(Reason::UnmodelledOnPath(what.clone()));
        } else if notes.depends_on_seed
            && !layout::only_compares_for_equality(self.side, &notes.visits)
        {
            return Err(Reason::DependsOnLayout);
        }
        if notes.depends_on_seed || case.world.globals().any(|it| self.address_of(it).is_none()) {
            for layout in 1..=OTHER_LAYOUTS {
                let again = self.run_alone(program, input, layout, Patience::Short, cancel)?.1;
                if again.is_none_or(|it| it.before != difference.before) {
                    return Err(Reason::DependsOnLayout);
                }
            }
        }
        let Side { module, function } = self.side;
        let witness = Witness {
            entry: plain_name(&function.header().name).into_owned(),
            inputs: case.world.inputs(module, function, &notes.events),
            kind: difference.kind,
            before: Execution { outcome: difference.before, ..Execution::default() },
            after: Execution { outcome: difference.after, ..Execution::default() },
            suspects: Vec::new(),
        };
        Ok(Some(Box::new(Counterexample {
            witness,
            functions: case.functions(),
            input: input.clone(),
        })))
    }
}
