//! Who mentions whom in a module.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::Symbol;
use crate::ir::{Const, ConstKind, Function, Global, Module, Op};

/// For each symbol, the functions and globals that mention it.
pub fn mentioners(module: &Module) -> FxHashMap<Symbol, Vec<Symbol>> {
    let mut mentioners: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    for (&name, global) in &module.globals {
        let mentioned = match global {
            Global::Variable(variable) => globals_in(variable.initializer),
            Global::Alias { target, .. } | Global::IFunc { resolver: target } => {
                globals_in([*target])
            }
            _ => module.definition(name).map(mentions).unwrap_or_default(),
        };
        mentioned.into_iter().for_each(|it| mentioners.entry(it).or_default().push(name));
    }
    mentioners
}

/// The symbols that are mentioned other than as the callee of a call.
pub fn address_taken(module: &Module) -> FxHashSet<Symbol> {
    let data = module.globals.values().filter_map(|global| match global {
        Global::Variable(variable) => variable.initializer,
        Global::Alias { target, .. } | Global::IFunc { resolver: target } => Some(*target),
        Global::Function { signature, .. } => signature.clauses.last().map(|it| it.1),
    });
    let insts = module.functions.iter().flat_map(|it| it.insts().map(move |id| &it[id]));
    let operands = insts
        .flat_map(|it| &it.operands[..it.operands.len() - usize::from(it.callee_name().is_some())]);
    globals_in(data.chain(operands.filter_map(|it| it.constant())))
}

pub fn mentions(function: &Function) -> FxHashSet<Symbol> {
    globals_in(
        function.insts().flat_map(|id| &function[id].operands).filter_map(|it| it.constant()),
    )
}

pub fn globals_in(constants: impl IntoIterator<Item = Const>) -> FxHashSet<Symbol> {
    let (mut names, mut pending) = (FxHashSet::default(), Vec::from_iter(constants));
    while let Some(constant) = pending.pop() {
        match &constant.kind {
            ConstKind::Global(name) => _ = names.insert(*name),
            ConstKind::Splat(lane) => pending.push(*lane),
            ConstKind::Aggregate(parts) | ConstKind::Packed(parts) => pending.extend(parts),
            ConstKind::Expr(expr) => pending.extend(&expr.operands),
            _ => {}
        }
    }
    names
}

/// The symbols whose address may be compared or kept: those that are mentioned other than as a
/// callee, or as the address of an access.
pub fn address_observed(module: &Module) -> FxHashSet<Symbol> {
    let data = module.globals.values().filter_map(|global| match global {
        Global::Variable(variable) => variable.initializer,
        Global::Alias { target, .. } => Some(*target),
        _ => None,
    });
    let mut observed = globals_in(data);
    for function in &module.functions {
        // An address is followed back through `getelementptr` to the global that it starts from.
        let base = |operand| {
            let inner = |&it: &_| {
                function
                    .def(it)
                    .filter(|it| matches!(it.op, Op::GetElementPtr(_)))
                    .map(|it| it.operands[0])
            };
            std::iter::successors(Some(operand), inner).take(MAX_OFFSETS).last()?.constant()
        };
        for inst in function.insts().map(|id| &function[id]) {
            let last = inst.operands.len().saturating_sub(1);
            let shown = match inst.op {
                Op::Load(_) | Op::GetElementPtr(_) => &inst.operands[1..],
                _ if inst.intrinsic().is_some_and(|it| !it.memory_effects().is_empty()) => &[],
                Op::Store(_) | Op::Call(_) | Op::Invoke(_) => &inst.operands[..last],
                _ => &inst.operands[..],
            };
            observed.extend(globals_in(shown.iter().filter_map(|&it| base(it))));
        }
    }
    observed
}

/// Unreachable code may have a `getelementptr` of itself.
const MAX_OFFSETS: usize = 1 << 12;
