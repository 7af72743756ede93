//! What attributes, metadata and the like mean to the checker. Every prover and the interpreter ask
//! here, and here everything comes from the one [`table`].

mod captures;
mod contract;
mod gate;
mod inference;
mod library;
mod properties;
mod table;
pub mod x86;

pub use captures::{Captures, keeps_captures};
pub use contract::{Contract, broken_convention, call_contract, site_contract};
pub use gate::untestable_change;
pub use inference::is_inferred;
pub use library::{is_c_library, is_input_or_output, is_library, keeps_its_arguments};
pub use properties::{
    Position, Property, attachments, attrs_at, meaningful, module_properties, of_attrs, of_global,
    of_header, of_inst, spell,
};
pub use table::Meaning;

use crate::body::Symbol;
use crate::ir::{
    Attachment, AttrKind, AttrWord, Attrs, Flags, FloatKind, Function, Global, Inst, Module, Op,
    Signature, TailCall,
};
use table::Namespace;

/// Whether `new` has no flag or metadata that `old` lacks, and has lost none that has to stay.
pub fn promises_no_more(old: &Inst, new: &Inst) -> bool {
    old.flags.contains(new.flags)
        && properties::of_flags(old.flags - new.flags).all(|it| !it.meaning.must_stay())
        && meaningful(new).all(|it| old.attachments.contains(it))
        && meaningful(old).all(|it| new.attachments.contains(it) || !must_stay(it))
}

/// Whether dropping an attachment is more than the checker can answer for.
pub fn must_stay(attachment: &Attachment) -> bool {
    Meaning::of(Namespace::Metadata, &attachment.kind).must_stay()
}

/// Whether an attachment promises more than the solver encodes.
pub fn is_beyond_values(attachment: &Attachment) -> bool {
    !matches!(Meaning::of(Namespace::Metadata, &attachment.kind), Meaning::Inert | Meaning::Value)
}

/// Whether the marker on the call `new`, in `function`, asks no more than that on `old`. A `tail` call
/// promises not to touch its caller's frame, which is no promise where there is none.
pub fn keeps_tail(function: &Function, old: &Inst, new: &Inst) -> bool {
    let tail = |inst: &Inst| inst.op.call_site()?.tail.filter(|&it| it != TailCall::NoTail);
    let has_frame = || {
        has_arguments_in_frame(function.header())
            || function.insts().any(|id| matches!(function[id].op, Op::Alloca { .. }))
    };
    tail(old) == tail(new)
        || !old.is_musttail() && !new.is_musttail() && (tail(new).is_none() || !has_frame())
}

/// Whether some of what a function is passed lies in its stack frame.
pub fn has_arguments_in_frame(header: &Signature) -> bool {
    let mut attrs = header.params.iter().flat_map(|param| param.attrs.list());
    header.ty.signature().is_some_and(|(_, _, is_variadic)| is_variadic)
        || attrs.any(|it| {
            ["byval", "inalloca", "preallocated"].iter().any(|name| it.text.starts_with(name))
        })
}

/// Whether a global is sure to be an object of its own, at an address that is not null.
pub fn is_ordinary_object(module: &Module, name: Symbol) -> bool {
    let Some(global @ (Global::Variable(_) | Global::Function { .. })) = module.globals.get(&name)
    else {
        return false;
    };
    of_global(module, global)
        .iter()
        .all(|it| it.name != "extern_weak" && it.meaning != Meaning::Unmodelled)
}

/// Whether an instruction may go if nothing uses its result.
pub fn is_removable(module: &Module, inst: &Inst) -> bool {
    !module.effects(inst).are_observable()
        && of_inst(module, inst).iter().all(|it| it.meaning != Meaning::Unmodelled)
}

/// Whether a call may not move to where other threads run it together with this one.
pub fn is_convergent(module: &Module, inst: &Inst) -> bool {
    let lists = attrs_at(module, inst, Position::Function);
    lists.into_iter().any(|it| module.has(it, AttrWord::Convergent))
}

/// Whether a keyword on the function that the table lacks might change what its instructions mean.
pub fn has_unknown_keyword(module: &Module, function: &Function) -> bool {
    of_attrs(module, Position::Function, function.header().attrs).any(|it| {
        it.namespace == Namespace::Attribute && table::row(it.namespace, it.name).is_none()
    })
}

/// How a function's attributes change its floating-point arithmetic.
#[derive(Clone, Copy, Default)]
pub struct FloatMode {
    pub is_strict: bool,
    /// Whether denormal operands or results may be taken for zero.
    pub may_flush: bool,
    /// What operations make of denormal operands: those of any type, and those of `float` if it differs.
    inputs: Denormals,
    float_inputs: Option<Denormals>,
    /// The fast-math flags that the attributes give to every operation.
    pub flags: Flags,
}

/// What an operation takes a denormal operand for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Kept,
    Zero,
    /// The environment decides.
    Dynamic,
}

impl Denormals {
    /// `modes` is that of results and then that of operands, or one for both.
    fn of_operands(modes: &str) -> Denormals {
        match modes.rsplit([',', '|']).next().unwrap_or_default().trim() {
            "ieee" | "" => Denormals::Kept,
            "preserve-sign" | "preservesign" | "positive-zero" | "positivezero" => Denormals::Zero,
            _ => Denormals::Dynamic,
        }
    }
}

impl FloatMode {
    pub fn denormal_inputs(self, kind: FloatKind) -> Denormals {
        match self.float_inputs {
            Some(own) if kind == FloatKind::Float => own,
            _ => self.inputs,
        }
    }

    pub fn of(module: &Module, attrs: Attrs) -> FloatMode {
        let flushes =
            |modes: &str| ["preserve", "positive", "dynamic"].iter().any(|it| modes.contains(it));
        let mut mode = FloatMode::default();
        for attr in module.expand_with_texts(attrs) {
            match attr.kind {
                AttrKind::Word(AttrWord::StrictFp) => mode.is_strict = true,
                AttrKind::Other if attr.text.starts_with("denormal_fpenv") => {
                    mode.may_flush |= flushes(&attr.text);
                    for part in attr.text.split(['(', ')']).nth(1).unwrap_or_default().split(',') {
                        match part.split_once(':') {
                            Some((_, modes)) => {
                                mode.float_inputs = Some(Denormals::of_operands(modes))
                            }
                            None => mode.inputs = Denormals::of_operands(part),
                        }
                    }
                }
                AttrKind::String { key, value } => match (&*key, &*value) {
                    ("denormal-fp-math", _) => {
                        mode.may_flush |= flushes(&value);
                        mode.inputs = Denormals::of_operands(&value);
                    }
                    ("denormal-fp-math-f32", _) => {
                        mode.may_flush |= flushes(&value);
                        mode.float_inputs = Some(Denormals::of_operands(&value));
                    }
                    ("no-nans-fp-math", "true") => mode.flags |= Flags::NNAN,
                    ("no-infs-fp-math", "true") => mode.flags |= Flags::NINF,
                    ("no-signed-zeros-fp-math", "true") => mode.flags |= Flags::NSZ,
                    ("approx-func-fp-math", "true") => mode.flags |= Flags::AFN,
                    ("unsafe-fp-math", "true") => {
                        mode.flags |= Flags::FAST - Flags::NNAN - Flags::NINF
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        mode
    }

    /// Whether an operation means what its own flags and IEEE 754 say, and nothing else.
    pub fn is_default(self) -> bool {
        !self.is_strict && !self.may_flush && self.flags.is_empty()
    }
}
