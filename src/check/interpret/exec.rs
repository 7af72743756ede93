//! Running a function by itself on arguments that the user typed, or a program from its `main`.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::linking::Linked;
use super::memory::access::Spot;
use super::memory::{Backing, Kind};
use super::monitor::Monitor;
use super::{
    Byte, Conditions, Eval, InputKey, Interpreter, Layout, Object, Observations, Rigour, Settings,
    Stop, Val, World, undefined, unsupported,
};
use crate::body::{InstId, Symbol};
use crate::check::Scope;
use crate::check::Side;
use crate::ir::{CONSTRUCTORS, Const, Int, Module, Type};
use crate::toolchain::StandardLibrary;
use crate::walk::Execution;

pub const FUEL: u64 = 400_000_000;
/// Room for as many calls as the interpreter allows a program.
const STACK_SIZE: usize = 1 << 30;
const DESTRUCTORS: &str = "llvm.global_dtors";

/// How a program's run went.
pub struct ProgramRun {
    pub execution: Execution,
    /// What it wrote to the standard error.
    pub errors: String,
    /// The exit status, if it returned from `main` or called `exit`.
    pub status: Option<u8>,
    /// Why it did not return, and in which function and instruction.
    pub stop: Option<Stop>,
    pub stopped_at: Option<(Symbol, InstId)>,
    pub fuel_used: u64,
    /// Whether it looked for arguments or input, of which it gets none.
    pub wants_input: bool,
    pub failed_allocations: usize,
    /// Whether a `longjmp` went to a function that changes its variables after its `setjmp`.
    pub has_indeterminate_locals: bool,
    /// Whether it ran out of stack, and not of time.
    pub is_too_deep: bool,
    pub seen: Observations,
}

/// One run that is to be made.
struct Job<'a> {
    side: Side<'a>,
    args: Vec<Const>,
    original: Option<&'a Module>,
    rigour: Rigour,
    conditions: &'a Conditions,
}

/// Globals start from their initialisers, undef is zero, and `main` needs no arguments.
pub fn execute(side: Side, args: &str) -> Result<Execution> {
    execute_with(side, args, None)
}

/// Like [`execute`], for a function that can call into the standard `library`.
pub fn execute_with(
    side: Side,
    args: &str,
    library: Option<Arc<StandardLibrary>>,
) -> Result<Execution> {
    let types = Vec::from_iter(side.function.header().params.iter().map(|param| param.ty));
    let args = side
        .module
        .arguments(args, &types)
        .map_err(|error| anyhow!("cannot read the arguments: {}", error.message))?;
    let conditions = &Conditions { fuel: FUEL, library, ..Conditions::default() };
    let ending = Job { side, args, original: None, rigour: Rigour::Witness, conditions }.start()?;
    if let Some(stop @ (Stop::OutOfFuel | Stop::Endless | Stop::Unsupported(_))) = ending.stop {
        bail!("cannot run @{} to its end: {stop}", side.function.header().name);
    }
    Ok(ending.execution)
}

/// Runs a program without arguments or input.
///
/// An optimizer drops the inline bodies that it was given of library functions. Those are taken from
/// the `original` module, if there is one.
pub fn run_main(
    module: &Module,
    original: Option<&Module>,
    conditions: &Conditions,
) -> Result<ProgramRun> {
    let function = module.definition(Symbol::new("main")).context("the program has no @main")?;
    let side = Side { module, function };
    Job { side, args: Vec::new(), original, rigour: Rigour::Fast, conditions }.start()
}

impl Job<'_> {
    fn is_main(&self) -> bool {
        &*self.side.function.header().name == "main"
    }

    fn start(&self) -> Result<ProgramRun> {
        let header = self.side.function.header();
        let types: Vec<Type> = header.params.iter().map(|param| param.ty).collect();
        let is_bare_main = self.args.is_empty()
            && self.is_main()
            && matches!(&types[..], [count, lists @ ..] if *count == Type::I32 && lists.len() <= 2 && lists.iter().all(|it| it.is_pointer()));
        let fits = self.args.len() == types.len()
            && self.args.iter().zip(&types).all(|(arg, &ty)| arg.ty.agrees_with(ty));
        let listed = types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        ensure!(
            fits || is_bare_main,
            "@{} takes ({listed}): give one constant for each, as in `1,null` or `i32 1,ptr null`",
            header.name
        );
        thread::scope(|scope| {
            let runner =
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || self.run())?;
            Ok(runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn run(&self) -> ProgramRun {
        let Job { side, rigour, conditions, .. } = *self;
        let mut world = World::new(Scope::Function, None);
        let linked = Linked::new(side, self.original, conditions.library.as_deref());
        let seed = u64::from(conditions.layout == Layout::Shuffled);
        let settings = Settings { fuel: conditions.fuel, rigour, seed, ..Settings::default() };
        let mut interpreter = Interpreter::new(&linked.own, &mut world, settings);
        (interpreter.monitor, interpreter.linked) = (Some(Monitor::new(conditions)), Some(&linked));
        let result = match self.is_main() {
            true => interpreter.run_program(&self.args, conditions.layout),
            false => interpreter.give(&self.args).and_then(|()| interpreter.enter()),
        };
        let Interpreter { memory, notes, monitor, .. } = interpreter;
        let outcome = world.outcome(side.module, &memory, &result, side.function.header().result);
        ProgramRun {
            execution: notes.execution(outcome),
            errors: String::from_utf8_lossy(&notes.errors).into_owned(),
            status: notes.exit_status,
            stop: result.clone().err(),
            stopped_at: notes.stopped_at,
            fuel_used: notes.fuel_used,
            wants_input: notes.wants_input,
            failed_allocations: notes.refused_allocations,
            has_indeterminate_locals: notes.has_indeterminate_locals,
            is_too_deep: notes.fuel_used <= conditions.fuel && result == Err(Stop::OutOfFuel),
            seen: monitor.map(|it| it.seen).unwrap_or_default(),
        }
    }
}

impl Interpreter<'_> {
    /// Constructors, `main`, and all that runs at the end.
    fn run_program(&mut self, args: &[Const], layout: Layout) -> Eval<Val> {
        self.lay_out(layout)?;
        self.run_listed(CONSTRUCTORS, false)?;
        // Those are for the entry function alone.
        self.notes.values.clear();
        let result = self.give(args).and_then(|()| self.enter());
        match &result {
            Ok(status) if status.is_ill_defined() && self.settings.rigour == Rigour::Fast => {
                self.explain_result();
                return undefined("@main returns poison or undef");
            }
            Ok(Val::Bits(status)) => self.notes.exit_status = status.to_u128().map(|it| it as u8),
            Ok(_) => {}
            Err(Stop::Ended(how)) if how.starts_with("exit") => {}
            Err(_) => return result,
        }
        let values = std::mem::take(&mut self.notes.values);
        self.contracts.clear();
        self.after_exit();
        let ended = self.run_exit_handlers().and_then(|()| self.run_listed(DESTRUCTORS, true));
        self.notes.values = values;
        ended.and(result)
    }

    fn lay_out(&mut self, layout: Layout) -> Eval<()> {
        match layout {
            Layout::Usual => Ok(()),
            Layout::Shuffled => {
                self.world.global(Symbol::new(""), 77_777, 1, false, false).map(drop)
            }
            Layout::Adjacent(first, second) => {
                let (Val::Pointer(start), Some(variable)) =
                    (self.global(first)?, self.module.variable(second))
                else {
                    return unsupported("this layout");
                };
                let size = self.layout(variable.ty)?.size;
                let end = self.world.add_adjacent(second, size, start.object)?;
                match end.is_multiple_of(variable.attrs.align().unwrap_or(1)) {
                    true => Ok(()),
                    false => unsupported("this layout"),
                }
            }
        }
    }

    fn give(&mut self, args: &[Const]) -> Eval<()> {
        let params = &self.side.function.header().params;
        let values = match args.len() == params.len() {
            true => args.iter().map(|&arg| self.constant(arg)).collect::<Eval<_>>()?,
            false => self.command_line()?,
        };
        for (index, (value, param)) in values.into_iter().zip(params).enumerate() {
            self.world.answers.insert(InputKey::Argument(index), (param.ty, value));
        }
        Ok(())
    }

    /// `argc`, `argv` and `envp`, for a program with an empty name and nothing else.
    fn command_line(&mut self) -> Eval<Vec<Val>> {
        let zeros = || Object::new(Kind::Heap, 16, Backing::Every(Byte::of(0)));
        let (name, argv) = (self.allocate(zeros(), 16)?, self.allocate(zeros(), 16)?);
        argv.object.map_or(Ok(()), |id| {
            self.store(Spot { id, offset: 0 }, &Val::Pointer(name), Type::PTR)
        })?;
        if let Some(monitor) = &mut self.monitor {
            monitor.arguments = argv.object;
        }
        Ok(vec![Val::Bits(Int::one(32)), Val::Pointer(argv), Val::Pointer(name)])
    }
}
