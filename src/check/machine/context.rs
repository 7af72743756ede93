//! What the runs on both sides of a step share: registers, addresses and values worth trying.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::input::mix;
use super::instruction_set::{InstructionSet, instruction_set};
use crate::arch::Arch;
use crate::body::{Symbol, Var};
use crate::ir::{self, AttrWord, Attrs, Type};
use crate::mir::{AddressKind, Function, Operand};

/// Symbols lie a megabyte apart from here on, well within the reach of a 32-bit relocation.
const FIRST_SYMBOL: u64 = 0x1000_0000;
const SYMBOL_SPACING: u64 = 1 << 20;
const SYMBOL_PLACES: u64 = 1024;
/// Low parts of addresses from which a small offset, up or down, changes the high part.
const CARRYING: [u64; 6] = [0x7ff, 0x800, 0xfff, 0x7f0, 0x810, 0];

/// The stack pointer starts in the middle of this, and each stack object has a place above it.
pub const STACK: std::ops::Range<u64> = 0x6000_0000..0x7000_0000;
pub const STACK_POINTER: u64 = 0x6800_0000;
const OBJECT_SPACING: u64 = 1 << 16;

/// The pointers that inputs are made of are multiples of this.
pub const PAGE: u64 = 0x1000;

/// The smallest registers that one register consists of.
pub type Cells = SmallVec<[Symbol; 2]>;
type Names = IndexSet<Symbol, FxBuildHasher>;

/// What is known of the target and the module for all runs of one step.
pub struct Context<'a> {
    pub arch: Arch,
    pub isa: &'static dyn InstructionSet,
    pub ir: &'a ir::Module,
    /// The numbers that the code mentions, and their neighbours.
    pub constants: Vec<u64>,
    pub stack_pointer: Symbol,
    cells: FxHashMap<Symbol, Cells>,
    symbols: Names,
    /// The symbols whose contents the program fixes, so that made-up contents prove nothing.
    fixed: Vec<bool>,
    objects: Names,
    /// Arguments and call results below this keep every `signext` and `zeroext` promise.
    pub promised_limit: Option<u64>,
}

impl<'a> Context<'a> {
    /// `None` for a target whose code we cannot run.
    pub fn new(ir: &'a ir::Module, arch: Arch, functions: &[&Function]) -> Option<Self> {
        let isa = instruction_set(arch)?;
        let (mut symbols, mut objects) =
            (IndexSet::<_, FxBuildHasher>::default(), Names::default());
        let (mut cells, mut constants) = (FxHashMap::default(), BTreeSet::new());
        let insts = functions.iter().flat_map(|f| f.insts().map(move |id| &f[id]));
        for operand in insts.filter(|inst| !inst.is_debug()).flat_map(|inst| &inst.operands) {
            match *operand {
                Operand::Register(register) => {
                    if let Some(Var::Physical(name)) = register.var {
                        cells.entry(name).or_insert_with(|| cells_of(arch, &name));
                    }
                }
                Operand::Immediate(value, _) => {
                    constants.extend([-1, 0, 1].map(|near| value.wrapping_add(near) as u64));
                }
                Operand::Address(address) if address.kind != AddressKind::Label => {
                    symbols.insert(address.symbol);
                }
                Operand::Stack(object) => _ = objects.insert(object),
                _ => {}
            }
        }
        let is_fixed = |&symbol: &Symbol| match global_name(symbol) {
            Some(name) => ir.variable(name).is_some_and(|it| it.is_constant),
            None => !symbol.starts_with('&'),
        };
        let own = functions.iter().map(|f| ir::spell(f.header().name.as_bytes()));
        let parameters = own.filter_map(|name| ir.signature(name)).flat_map(|it| &it.params);
        let callees = symbols.iter().filter_map(|&symbol| ir.signature(global_name(symbol)?));
        let promises = parameters.map(|it| (it.ty, it.attrs));
        let promises = promises.chain(callees.map(|it| (it.result, it.result_attrs)));
        Some(Context {
            arch,
            isa,
            ir,
            constants: constants.into_iter().collect(),
            stack_pointer: Symbol::new(isa.stack_pointer()),
            cells,
            fixed: symbols.iter().map(is_fixed).collect(),
            promised_limit: promises.filter_map(extension_limit).min(),
            symbols,
            objects,
        })
    }

    /// `value` as an integer register holds it.
    pub fn word(&self, value: u64) -> u64 {
        value & (u64::MAX >> (64 - self.arch.word_width()))
    }

    /// The storage of a physical register, lowest part first.
    pub fn cells(&self, register: Symbol) -> Cells {
        self.cells.get(&register).cloned().unwrap_or_else(|| smallvec![register])
    }

    pub fn is_symbol(&self, name: Symbol) -> bool {
        self.symbols.contains(&name)
    }

    /// An address for `symbol` that keeps its alignment and tends to make `%lo` carry into `%hi`.
    pub fn place(&self, symbol: Symbol, seed: u64) -> u64 {
        let index = self.symbols.get_index_of(&symbol).unwrap_or(self.symbols.len()) as u64;
        let variable = global_name(symbol).and_then(|name| self.ir.variable(name));
        let align = variable.and_then(|it| it.attrs.align()).unwrap_or(16).max(1);
        let low = CARRYING[(mix(seed, index) % CARRYING.len() as u64) as usize];
        FIRST_SYMBOL + index % SYMBOL_PLACES * SYMBOL_SPACING + low / align * align
    }

    pub fn has_fixed_contents(&self, address: u64) -> bool {
        let index = address.wrapping_sub(FIRST_SYMBOL) / SYMBOL_SPACING;
        usize::try_from(index).ok().and_then(|index| self.fixed.get(index)) == Some(&true)
    }

    pub fn object_address(&self, object: Symbol) -> u64 {
        let index = self.objects.get_index_of(&object).unwrap_or_default() as u64;
        STACK_POINTER + (index + 1) * OBJECT_SPACING
    }

    /// Whether `address` is in a stack object that holds nothing until the function writes it.
    pub fn is_local(&self, address: u64) -> bool {
        let index = address.checked_sub(STACK_POINTER + OBJECT_SPACING);
        let object = index.and_then(|it| self.objects.get_index((it / OBJECT_SPACING) as usize));
        object.is_some_and(|it| it.starts_with("%stack."))
    }

    pub fn defines(&self, symbol: Symbol) -> bool {
        let global = global_name(symbol).and_then(|name| self.ir.globals.get(&name));
        matches!(global, Some(ir::Global::Function { definition: Some(_), .. }))
    }
}

pub fn cells_of(arch: Arch, register: &str) -> Cells {
    arch.parts(register).iter().map(|part| Symbol::new(part)).collect()
}

fn global_name(symbol: Symbol) -> Option<Symbol> {
    symbol.strip_prefix('@').map(Symbol::new)
}

fn extension_limit((ty, attrs): (Type, Attrs)) -> Option<u64> {
    let is_extended = attrs.has(AttrWord::SignExt) || attrs.has(AttrWord::ZeroExt);
    if is_extended { Some(1 << (ty.int_width()?.clamp(2, 64) - 1)) } else { None }
}
