//! Judging the step in which a function of LLVM IR becomes Machine IR.
//!
//! The interpreter runs the IR, callees and all, and keeps a transcript. The machine then runs the
//! code alone. It finds in memory what the IR loaded, and its calls give what the IR's calls gave.
//! It has to make the same calls, store the same bytes between them, and return the same result.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::input::{Input, Location, Values, mix};
use super::program::Program;
use super::record::{Event, MachineRun, Target};
use super::run::{Plan, run};
use super::state::{Approximation, Halt};
use crate::body::{Code, Symbol};
use crate::check::Side;
use crate::check::interpret::{
    self, Byte, Choices, Effect, InputKey, Rigour, Settings, Transcript, Val, World,
};
use crate::check::test::{DefinedInput, defined_inputs};
use crate::ir::{self, AttrWord, Attrs, Signedness};
use crate::mir::{self, Operand, slot_name};
use crate::toolchain::Cancel;
use crate::walk::{Execution, MismatchKind, Reason, Verdict, Witness};

/// How many instructions the interpreter may run on all the inputs that are tried.
const TOTAL_FUEL: u64 = 1_000_000;

/// What one input says of the step.
enum Finding {
    Agrees,
    /// The IR is undefined on it, or may do more than one thing.
    Useless,
    Unclear(Reason),
    /// With what each side did.
    Differs(MismatchKind, [String; 2]),
}

struct Judge<'a> {
    before: Side<'a>,
    interpreted: interpret::Program<'a>,
    after: Program<'a>,
    /// Those that the machine code names, as spelled after `@`.
    globals: Vec<Symbol>,
}

pub fn judge(context: &Context, before: Side, after: &mir::Function, cancel: &Cancel) -> Verdict {
    let operands = after.insts().flat_map(|id| &after[id].operands);
    let interpreted = interpret::Program::new(before, before.module, Choices::All);
    let globals = operands.filter_map(|operand| match operand {
        Operand::Address(address) => address.symbol.strip_prefix('@').map(Symbol::new),
        _ => None,
    });
    let globals = indexmap::IndexSet::<Symbol>::from_iter(globals).into_iter().collect();
    let judge = Judge { before, interpreted, after: Program::new(context, after, &[]), globals };
    let (inputs, obstacle) = defined_inputs(before, Default::default(), cancel);
    let (mut agreed, mut unclear, mut fuel_used) = (0, None, 0);
    for (seed, DefinedInput { mut world, fuel }) in (0..).zip(inputs) {
        if fuel_used > TOTAL_FUEL || cancel.is_requested() {
            break;
        }
        let settings = Settings { fuel: 2 * fuel, seed, ..Settings::default() };
        let (finding, transcript, _) = judge.try_input(&mut world, settings);
        fuel_used += transcript.outcome.notes.fuel_used;
        match finding {
            Finding::Agrees => agreed += 1,
            Finding::Useless => {}
            Finding::Unclear(reason) => _ = unclear.get_or_insert(reason),
            Finding::Differs(..) => match judge.confirm(&mut world, settings) {
                Ok(witness) => return Verdict::Wrong(Box::new(witness)),
                Err(reason) => unclear = unclear.or(reason),
            },
        }
    }
    match unclear {
        _ if cancel.is_requested() => Verdict::Unknown(Reason::Cancelled),
        Some(reason) => Verdict::Unknown(reason),
        None if agreed == 0 => Verdict::Unknown(obstacle),
        None => Verdict::Tested { inputs: agreed },
    }
}

/// The bits that a value fixes in a register, and what they are. An attribute fixes the upper ones.
fn register_image(value: &Val, attrs: &[Attrs]) -> (u64, u64) {
    let (fixed, free) = match value {
        Val::Pointer(pointer) => return (u64::MAX, pointer.address),
        _ if let Some(masks) = value.masks() => masks,
        _ => return (0, 0),
    };
    let has = |word| free.is_zero() && attrs.iter().any(|it| it.has(word));
    let word = |bits: &ir::Int, signedness| bits.resize(64, signedness).to_u64().unwrap_or(0);
    match (has(AttrWord::SignExt), has(AttrWord::ZeroExt)) {
        (true, _) => (u64::MAX, word(&fixed, Signedness::Signed)),
        (_, true) => (u64::MAX, word(&fixed, Signedness::Unsigned)),
        _ => (word(&!&free, Signedness::Unsigned), word(&fixed, Signedness::Unsigned)),
    }
}

fn holds(register: u64, value: &Val, attrs: &[Attrs]) -> bool {
    let (mask, bits) = register_image(value, attrs);
    register & mask == bits
}

/// Whether each load between two calls finds what was last seen there, as a volatile one need not.
fn is_memory_steady(effects: &[Effect]) -> bool {
    let mut known = FxHashMap::<u64, Byte>::default();
    effects.iter().all(|effect| match effect {
        Effect::Load(address, bytes) => (*address..).zip(bytes).all(|(address, new)| {
            let old = known.entry(address).or_insert(*new);
            let [old_open, new_open] = [&*old, new].map(|it| it.free | it.poison);
            (old.bits ^ new.bits) & !new_open == 0 && old_open & !new_open == 0
        }),
        Effect::Store(address, bytes) => {
            known.extend((*address..).zip(bytes.iter().copied()));
            true
        }
        Effect::Call { .. } => {
            known.clear();
            true
        }
        Effect::Slot(_) => true,
    })
}

fn unclear(sentence: impl Into<String>) -> Finding {
    Finding::Unclear(Reason::MachineRunsUnclear(sentence.into()))
}

impl Judge<'_> {
    fn try_input(
        &self,
        world: &mut World,
        settings: Settings,
    ) -> (Finding, Transcript, Option<MachineRun>) {
        world.rewind();
        let transcript = interpret::transcribe(&self.interpreted, world, settings, &self.globals);
        let (notes, Ok(result)) = (&transcript.outcome.notes, &transcript.outcome.result) else {
            return (Finding::Useless, transcript, None);
        };
        if !is_memory_steady(&transcript.effects) {
            return (Finding::Useless, transcript, None);
        }
        let (input, stores) = self.input_from(world, &transcript, settings.seed);
        // A `switch` is one instruction, and may enter every block.
        let fuel = (notes.fuel_used as usize + 1).saturating_mul(self.after.function.block_ids());
        let keeps_values = settings.rigour == Rigour::Witness;
        let plan = Plan { start: None, fuel, keeps_values, callees_write_memory: true };
        let ran = run(&self.after, &input, plan);
        let show =
            |value: &Val, ty| world.show(self.before.module, &transcript.outcome.memory, value, ty);
        let finding = match self.compare(&transcript, result, &stores, &ran, show) {
            Finding::Differs(..) if notes.met_choice => Finding::Useless,
            Finding::Differs(..)
                if ran.reads.keys().any(|it| it.is_memory() && !input.given.contains_key(it)) =>
            {
                unclear(
                    "the two differ after the machine code has read memory that the IR does not",
                )
            }
            Finding::Differs(..)
                if let Some(Approximation::Unmodelled(what)) = ran.approximation =>
            {
                unclear(format!("the two differ, but passwalk does not model {what}"))
            }
            finding => finding,
        };
        (finding, transcript, Some(ran))
    }

    /// A careful replay of an input that has shown a difference. The error is why that is no
    /// witness, unless the input just turns out to be undefined.
    fn confirm(&self, world: &mut World, settings: Settings) -> Result<Witness, Option<Reason>> {
        let (finding, Transcript { outcome, .. }, ran) =
            self.try_input(world, Settings { rigour: Rigour::Witness, ..settings });
        match (finding, ran, &outcome.notes.unmodelled) {
            (Finding::Differs(..), _, Some(what)) => {
                Err(Some(Reason::UnmodelledOnPath(what.clone())))
            }
            (Finding::Differs(kind, [old, new]), Some(ran), None) => Ok(Witness {
                entry: self.before.function.name().to_string(),
                inputs: world.inputs(
                    self.before.module,
                    self.before.function,
                    &outcome.notes.events,
                ),
                kind,
                before: outcome.notes.execution(old),
                after: Execution { outcome: new, ..ran.into_execution() },
                suspects: Vec::new(),
            }),
            (Finding::Unclear(reason), ..) => Err(Some(reason)),
            _ => Err(None),
        }
    }

    /// The machine's input, and what the IR stored before each call and after the last.
    fn input_from(
        &self,
        world: &World,
        transcript: &Transcript,
        seed: u64,
    ) -> (Input, Vec<FxHashMap<u64, Byte>>) {
        let (f, mut given) = (self.before.function, Values::default());
        let registers = self.after.context.isa.argument_registers();
        // Whatever the convention leaves open is junk.
        let with_junk = |value: &Val, attrs: &[Attrs], salt: usize| {
            let (mask, bits) = register_image(value, attrs);
            bits | mix(seed, salt as u64) & !mask
        };
        for (index, (param, register)) in f.header().params.iter().zip(registers).enumerate() {
            if let Some((_, value)) = world.answers.get(&InputKey::Argument(index)) {
                let value = with_junk(value, &[param.attrs], index);
                given.insert(Location::Register(Symbol::new(register)), value);
            }
        }
        for (name, address) in &transcript.addresses {
            given.insert(Location::Symbol(Symbol::new(&format!("@{name}"))), *address);
        }
        let (mut slots, mut stores) = (0, vec![FxHashMap::default()]);
        for effect in &transcript.effects {
            let calls = stores.len() - 1;
            match effect {
                Effect::Slot(address) => {
                    given.insert(Location::Symbol(slot_name(slots)), *address);
                    slots += 1;
                }
                Effect::Store(address, bytes) => {
                    stores[calls].extend((*address..).zip(bytes.iter().copied()));
                }
                Effect::Load(address, bytes) => {
                    for (address, byte) in (*address..).zip(bytes) {
                        given.entry(Location::of_byte(calls, address)).or_insert(byte.bits.into());
                    }
                }
                Effect::Call { inst, result, .. } => {
                    let value = with_junk(result, &self.attrs_of(&f[*inst], None), calls);
                    given.insert(Location::AfterCall(calls + 1, Symbol::new(registers[0])), value);
                    stores.push(FxHashMap::default());
                }
            }
        }
        (Input { seed: Some(seed), given }, stores)
    }

    /// What a call and its callee's declaration say of the argument at `index`, or else of the result.
    fn attrs_of(&self, call: &ir::Inst, index: Option<usize>) -> Vec<Attrs> {
        let (site, callee) = (call.op.call_site(), self.before.module.callee(call));
        let both = match index {
            Some(at) => [
                site.map(|it| it.arg_attrs[at]),
                callee.and_then(|it| Some(it.params.get(at)?.attrs)),
            ],
            None => [site.map(|it| it.result_attrs), callee.map(|it| it.result_attrs)],
        };
        both.into_iter().flatten().collect()
    }

    fn compare(
        &self,
        transcript: &Transcript,
        result: &Val,
        stores: &[FxHashMap<u64, Byte>],
        ran: &MachineRun,
        show: impl Fn(&Val, ir::Type) -> String,
    ) -> Finding {
        let (f, header) = (self.before.function, self.before.function.header());
        let calls = transcript.effects.iter().filter_map(|effect| match effect {
            Effect::Call { inst, callee, args, .. } => Some((&f[*inst], callee, args)),
            _ => None,
        });
        for (number, ((call, callee, args), event)) in (1..).zip(calls.zip(&ran.events)) {
            if !self.is_same_callee(call, callee, event) {
                return unclear(format!("call {number} of the machine code has another callee"));
            }
            let mut passed = args.iter().zip(&event.arguments).enumerate();
            if let Some((at, (value, _))) =
                passed.find(|(at, it)| !holds(it.1.1, it.0, &self.attrs_of(call, Some(*at))))
            {
                let value = show(value, f.type_of(call.args()[at]));
                let outcomes = [
                    format!("call {number} has {value} as argument {}", at + 1),
                    format!("call {number} is {event}"),
                ];
                return Finding::Differs(MismatchKind::Value, outcomes);
            } else if event.arguments.len() < args.len() - usize::from(call.intrinsic().is_some()) {
                return unclear(format!("call {number} of the machine code lacks an argument"));
            }
        }
        let outcomes = || [show(result, header.result), ran.outcome()];
        match &ran.end {
            Err(Halt::Link(_)) => Finding::Useless,
            Err(Halt::Fuel) => Finding::Unclear(Reason::MayNotTerminate),
            Err(Halt::Undefined(_)) => Finding::Differs(MismatchKind::Ub, outcomes()),
            Ok(_) if ran.events.len() + 1 != stores.len() => {
                unclear("the machine code makes other calls")
            }
            Ok(registers) => match registers.first() {
                None if header.result != ir::Type::VOID => {
                    unclear("the machine code names no result")
                }
                Some(&(_, register)) if !holds(register, result, &[header.result_attrs]) => {
                    Finding::Differs(MismatchKind::Value, outcomes())
                }
                _ => compare_stores(transcript, stores, ran),
            },
        }
    }

    fn is_same_callee(&self, call: &ir::Inst, pointer: &Val, event: &Event) -> bool {
        match (event.target, call.intrinsic(), call.callee_name()) {
            (Target::Named(symbol, 0), Some(intrinsic), _) => {
                symbol.strip_prefix('&') == Some(intrinsic.into())
            }
            (Target::Named(symbol, 0), None, Some(name)) => symbol.strip_prefix('@') == Some(&name),
            (Target::Address(address), _, None) => holds(address, pointer, &[]),
            _ => false,
        }
    }
}

/// A byte that differs is sure to be seen only if it is left at the return, in memory that outlives that.
fn compare_stores(
    transcript: &Transcript,
    stores: &[FxHashMap<u64, Byte>],
    ran: &MachineRun,
) -> Finding {
    let (Some(last), memory) = (stores.last(), &transcript.outcome.memory) else {
        return Finding::Agrees;
    };
    let is_wrong = |byte: &Byte, stored: u8| (stored ^ byte.bits) & !(byte.free | byte.poison) != 0;
    let wrong = last.iter().filter_map(|(&address, byte)| {
        let stored = *ran.stored.get(&address).filter(|&&it| is_wrong(byte, it))?;
        if memory.local_at(address).is_none() { Some((address, byte.bits, stored)) } else { None }
    });
    if let Some((address, old, new)) = wrong.min() {
        return Finding::Differs(
            MismatchKind::Memory,
            [old, new].map(|it| format!("mem[{address:#x}] = {it:02x}")),
        );
    }
    let made = ran.stored_before_calls.iter().chain([&ran.stored]);
    let agrees = stores.iter().zip(made).all(|(expected, made)| {
        expected.len() == made.len()
            && made.iter().all(|(at, &it)| expected.get(at).is_some_and(|byte| !is_wrong(byte, it)))
    });
    if agrees {
        Finding::Agrees
    } else {
        unclear("the machine code stores other bytes than the IR")
    }
}
