//! Inputs on which one function is defined, and which between them run as much of it as can be found.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::steering::{Progress, Steering};
use crate::body::Symbol;
use crate::check::claim::Goal;
use crate::check::interpret::{
    self, Choices, Distribution, InputKey, Program, Settings, Stop, Val, World,
};
use crate::check::{Claim, Effort, Side};
use crate::ir::{Int, Type};
use crate::toolchain::Cancel;
use crate::walk::Reason;

/// A function of up to this many instructions is cheap enough for many inputs.
const SMALL_FUNCTION: usize = 40;
/// How many defined inputs are sought for a larger one, once no more blocks are reached.
const INPUTS_OF_A_LARGE_FUNCTION: usize = 64;

/// For the one run of `main` from the initial values of its globals.
const FUEL_OF_A_PROGRAM: u64 = 5_000_000;

/// An input, and how many instructions the function runs on it.
#[derive(Clone)]
pub struct DefinedInput {
    pub world: World,
    pub fuel: u64,
}

/// The inputs, and the reason to give if none of them is of use. `opaque` is as a [`World`] has it.
pub fn defined_inputs(
    side: Side,
    opaque: Rc<FxHashSet<Symbol>>,
    cancel: &Cancel,
) -> (Vec<DefinedInput>, Reason) {
    let Side { module, function } = side;
    let goals =
        function.blocks().filter_map(|block| Goal::at(function, function.first_inst(block)?));
    let goals = Vec::from_iter(goals);
    let mut steering = Steering::new(&Claim::whole(module, function, function), &goals);
    let (program, budget) = (Program::new(side, module, Choices::All), Effort::Normal.budget());
    let is_small = function.insts().count() <= SMALL_FUNCTION;
    let mut stress_left = if is_small { budget.inputs } else { INPUTS_OF_A_LARGE_FUNCTION };
    let (mut fuel, mut share, mut since_progress) = (budget.fuel / 2, super::FIRST_SHARE, 0);
    let (mut inputs, mut obstacle) = (Vec::new(), Reason::NoDefinedInput);
    for round in 0.. {
        let pending = steering.pending_goals();
        let is_reaching = pending > 0 && since_progress < budget.inputs_to_reach / 10;
        if fuel == 0 || cancel.is_requested() || !is_reaching && stress_left == 0 {
            break;
        }
        let mut world = if is_reaching {
            steering.next_to_reach()
        } else {
            stress_left -= 1;
            use Distribution::*;
            steering.next_to_stress([Small, Plain, Plain, Repeating][round % 4])
        };
        world.rewind();
        world.opaque = opaque.clone();
        let settings = Settings { fuel: share.min(fuel), is_traced: true, ..Settings::default() };
        let mut outcome = interpret::run(&program, &mut world, settings);
        fuel = fuel.saturating_sub(outcome.notes.fuel_used + 20);
        let is_defined = matches!(outcome.result, Ok(_) | Err(Stop::Ended(_)));
        match outcome.result {
            Err(Stop::OutOfFuel) if inputs.is_empty() => {
                share *= if world.asked.len() < 4 || round % 16 == 15 { 4 } else { 1 };
                obstacle = Reason::OutOfFuel;
            }
            Err(Stop::Unsupported(what)) => obstacle = Reason::NotInterpreted(what),
            _ => {}
        }
        let is_visited = |goal: &&Goal| {
            outcome
                .notes
                .visits
                .iter()
                .any(|it| (it.function, it.block) == (goal.function, goal.block))
        };
        let reached = Vec::from_iter(goals.iter().filter(is_visited).copied());
        let has_no_inputs = world.asked.is_empty() && outcome.memory.outside.is_empty();
        let input = DefinedInput { world: world.clone(), fuel: outcome.notes.fuel_used };
        if let Some(trace) = outcome.notes.trace.take() {
            steering.learn(world, trace, Progress { is_defined, reached: &reached });
        }
        since_progress = if steering.pending_goals() < pending { 0 } else { since_progress + 1 };
        if is_defined && (is_small || !is_reaching || since_progress == 0) {
            inputs.push(input);
            if has_no_inputs {
                break;
            }
        }
    }
    if &*function.header().name == "main" {
        let mut world = steering.fresh_world(Distribution::Tame);
        (world.is_pristine, world.opaque) = (true, opaque);
        // With one argument, its name, a program does what it does by default.
        if function.header().params.first().is_some_and(|it| it.ty == Type::I32) {
            world.answers.insert(InputKey::Argument(0), (Type::I32, Val::Bits(Int::one(32))));
        }
        let settings = Settings { fuel: FUEL_OF_A_PROGRAM, ..Settings::default() };
        let outcome = interpret::run(&program, &mut world, settings);
        if matches!(outcome.result, Ok(_) | Err(Stop::Ended(_))) {
            inputs.insert(0, DefinedInput { world, fuel: outcome.notes.fuel_used });
        }
    }
    inputs.iter_mut().for_each(|it| it.world.forget_unasked());
    (inputs, obstacle)
}
