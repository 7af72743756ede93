//! Making a world of what a solver has suggested.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::check::interpret::{InputKey, Val, World, plain_constant};
use crate::check::prove::smt::{Counterexample, Suggestion};
use crate::ir::Module;

/// Gives `world` the arguments, and has it draw the values of loads and calls as suggested.
pub fn suggest(world: &mut World, module: &Module, counterexample: &Counterexample) {
    let mut objects = FxHashMap::default();
    let mut value_of = |world: &mut World, suggestion: Option<Suggestion>| match suggestion? {
        Suggestion::Plain(constant) => Some((constant.ty, plain_constant(module, constant).ok()?)),
        Suggestion::Pointer { ty, object, size, offset } => {
            let start = (*objects.entry(object).or_insert_with(|| world.add_input(size).ok()))?;
            Some((ty, Val::Pointer(start.plus(offset))))
        }
    };
    for (index, &arg) in counterexample.args.iter().enumerate() {
        if let Some(value) = value_of(world, arg) {
            world.answers.insert(InputKey::Argument(index), value);
        }
    }
    let mut hints = FxHashMap::<_, Vec<_>>::default();
    for &(id, result) in &counterexample.results {
        hints.entry(id).or_default().push(value_of(world, result));
    }
    (world.hints, world.has_stubs) = (Rc::new(hints), false);
}
