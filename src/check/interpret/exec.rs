//! Running a function by itself, on arguments that the user typed.

use std::thread;

use anyhow::{Result, anyhow, bail, ensure};

use super::memory::access::Spot;
use super::memory::{Backing, Kind};
use super::{
    Byte, Choices, Eval, InputKey, Interpreter, Object, Program, Rigour, Settings, Stop, Val, World,
};
use crate::body::{InstId, Symbol};
use crate::check::Scope;
use crate::check::Side;
use crate::ir::{Const, Int, Type};
use crate::walk::Execution;

pub const FUEL: u64 = 400_000_000;
/// Room for as many calls as the interpreter allows a program.
const STACK_SIZE: usize = 1 << 30;

/// How a program's run went.
pub struct Ending {
    pub execution: Execution,
    /// Why it did not return, and in which function and instruction.
    pub stop: Option<Stop>,
    pub stopped_at: Option<(Symbol, InstId)>,
    pub fuel_used: u64,
}

/// Globals start from their initialisers, undef is zero, and `main` needs no arguments.
pub fn execute(side: Side, args: &str) -> Result<Execution> {
    let ending = execute_within(side, args, FUEL)?;
    if let Some(stop @ (Stop::OutOfFuel | Stop::Unsupported(_))) = ending.stop {
        bail!("cannot run @{} to its end: {stop}", side.function.header().name);
    }
    Ok(ending.execution)
}

/// Like [`execute`], but a run that cannot finish is an ending too.
pub fn execute_within(side: Side, args: &str, fuel: u64) -> Result<Ending> {
    let header = side.function.header();
    let types: Vec<Type> = header.params.iter().map(|param| param.ty).collect();
    let args = side
        .module
        .arguments(args, &types)
        .map_err(|error| anyhow!("cannot read the arguments: {}", error.message))?;
    let is_bare_main = args.is_empty()
        && &*header.name == "main"
        && matches!(types[..], [argc, argv] if argc == Type::I32 && argv.is_pointer());
    let fits = args.len() == types.len()
        && args.iter().zip(&types).all(|(arg, &ty)| arg.ty.agrees_with(ty));
    let listed = types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    ensure!(
        fits || is_bare_main,
        "@{} takes ({listed}): give one constant for each, as in `1,null` or `i32 1,ptr null`",
        header.name
    );

    thread::scope(|scope| {
        let runner = thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, || run(side, &args, fuel))?;
        Ok(runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn run(side: Side, args: &[Const], fuel: u64) -> Ending {
    let mut world = World::new(Scope::Function, None);
    let program = Program::new(side, side.module, Choices::One);
    let settings = Settings { fuel, rigour: Rigour::Witness, ..Settings::default() };
    let mut interpreter = Interpreter::new(&program, &mut world, settings);
    let is_main = &*side.function.header().name == "main";
    let started = if is_main { interpreter.construct_globals() } else { Ok(()) };
    let result = started.and_then(|()| interpreter.give(args)).and_then(|()| interpreter.enter());
    let Interpreter { memory, notes, .. } = interpreter;
    let outcome = world.outcome(side.module, &memory, &result, side.function.header().result);
    Ending {
        execution: notes.execution(outcome),
        stop: result.err(),
        stopped_at: notes.stopped_at,
        fuel_used: notes.fuel_used,
    }
}

impl Interpreter<'_> {
    fn give(&mut self, args: &[Const]) -> Eval<()> {
        let params = &self.side.function.header().params;
        let values = match args.len() == params.len() {
            true => args.iter().map(|&arg| self.constant(arg)).collect::<Eval<_>>()?,
            false => self.command_line(params[1].ty)?,
        };
        for (index, (value, param)) in values.into_iter().zip(params).enumerate() {
            self.world.answers.insert(InputKey::Argument(index), (param.ty, value));
        }
        Ok(())
    }

    /// `argc` and `argv`, for a program with an empty name and no arguments.
    fn command_line(&mut self, pointer: Type) -> Eval<Vec<Val>> {
        let zeros = || Object::new(Kind::Heap, 16, Backing::Every(Byte::of(0)));
        let (name, argv) = (self.allocate(zeros(), 16)?, self.allocate(zeros(), 16)?);
        argv.object.map_or(Ok(()), |id| {
            self.store(Spot { id, offset: 0 }, &Val::Pointer(name), pointer)
        })?;
        Ok(vec![Val::Bits(Int::one(32)), Val::Pointer(argv)])
    }
}
