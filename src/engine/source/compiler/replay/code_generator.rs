//! The code generator's dumps of a large module, a few functions at a time.
//!
//! A function's code hardly depends on the bodies of others, so an extract of the code generator's
//! input is all that a piece needs. It is used for the functions that end in the real assembly.

use std::sync::Arc;

use crate::body::Symbol;
use crate::ir;
use crate::toolchain::{
    Assembly, Compilation, CompileError, Cut, Dump, DumpFilter, DumpedCode, Input, ModuleDump,
    Observer, Occasion, without_use_orders,
};
use crate::walk::CompilerRun;

/// The dumps of a module of fewer bytes than this cost less than starting the compiler for its pieces.
const MIN_MODULE_SIZE: usize = 128 << 10;
const PIECE_SIZE: usize = 32 << 10;

/// The code generator's input, from which pieces are cut.
pub struct Pieces {
    input: Arc<ModuleDump>,
    /// The same code generator, which takes a module and does not optimize it first.
    on_modules: Compilation,
}

impl Pieces {
    /// `None` where pieces would gain nothing, or the compiler cannot take them.
    pub fn of(real: &Compilation, observer: Observer) -> Option<Pieces> {
        if real.input().module_size() < MIN_MODULE_SIZE || !real.left_out().is_empty() {
            return None;
        }
        let input = real.with_use_orders().module_at(Cut::start(), observer.cancel).ok()?;
        if input.text.len() < MIN_MODULE_SIZE {
            return None;
        }
        let on_modules = real.generating_code_for(&input.text).ok()?;
        Some(Pieces { input, on_modules })
    }

    /// The compile of only these functions.
    pub fn piece(&self, functions: &[Symbol]) -> Option<Compilation> {
        let spellings = Vec::from_iter(functions.iter().map(|it| ir::spell(it.as_bytes())));
        let text = ir::extract_with_use_orders(self.input.outline().ok()?, &spellings);
        Some(self.on_modules.on(Input::Module(text.into())))
    }

    /// What [`Compilation::dumps`] gives for all functions of `real`, with each function's dumps in
    /// order. The numbers of the runs rise, but are not those of `real`.
    pub fn dumps(
        &self,
        real: &Compilation,
        observer: Observer,
        emit: &mut dyn FnMut(Dump),
    ) -> Result<(), CompileError> {
        let silent = Observer::silent(observer.cancel);
        let Ok(assembly) = real.output(silent).map(Assembly::new) else {
            return real.dumps(DumpFilter::All, observer, emit);
        };
        let input = DumpedCode::Module(ModuleDump::new(without_use_orders(&self.input.text)));
        emit(Dump::between_passes(Occasion::Before(Cut::start().pass()), input));
        let (mut unfaithful, mut earlier) = (Vec::new(), (0, 0));
        let modifying = self.on_modules.modifying_passes(silent).ok();
        let mut idle = Vec::new();
        let mut dump_functions = |compilation: &Compilation, functions: &[Symbol]| {
            if functions.is_empty() {
                return Ok(());
            }
            let (bisect_offset, pass_offset) = earlier;
            let compilation = compilation.not_dumping(&idle);
            compilation.dumps(DumpFilter::Functions(functions), silent, &mut |dump| {
                let Some(run) = dump.run() else { return };
                // Only a banner says which name on the command line goes with a pass's title.
                if modifying.as_ref().is_some_and(|it| !it.contains(&run.class))
                    && !idle.contains(&run.pass)
                {
                    idle.push(run.pass);
                }
                earlier = (run.bisect_number + bisect_offset, run.pass_number + pass_offset);
                let run = CompilerRun { bisect_number: earlier.0, pass_number: earlier.1, ..run };
                (observer.on_run)(run.bisect_number);
                emit(Dump { occasion: Occasion::After(run), ..dump });
            })
        };
        for functions in self.packed() {
            let compiled =
                self.piece(&functions).and_then(|it| Some((it.output(silent).ok()?, it)));
            let Some((output, piece)) = compiled else {
                unfaithful.extend(functions);
                continue;
            };
            let output = Assembly::new(output);
            let (same, others): (Vec<_>, Vec<_>) =
                functions.into_iter().partition(|it| output.agrees_with(&assembly, it));
            dump_functions(&piece, &same)?;
            unfaithful.extend(others);
        }
        dump_functions(real, &unfaithful)
    }

    fn packed(&self) -> Vec<Vec<Symbol>> {
        let (mut pieces, mut size) = (Vec::<Vec<Symbol>>::new(), 0);
        for name in self.input.names() {
            let own = self.input.function(name).map_or(0, str::len);
            match pieces.last_mut() {
                Some(piece) if size + own <= PIECE_SIZE => {
                    piece.push(name);
                    size += own;
                }
                _ => {
                    pieces.push(vec![name]);
                    size = own;
                }
            }
        }
        pieces
    }
}
