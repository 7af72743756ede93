//! What each operand of an intrinsic is to the hardware, which decides what can be baled into it.

use super::stems;

bitflags::bitflags! {
    /// The source modifiers that an operand accepts.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Modifiers: u8 {
        const NEG = 1;
        const NOT = 1 << 1;
        const ABS = 1 << 2;
        const ZEXT = 1 << 3;
        const SEXT = 1 << 4;
        const EXTENDS = Self::ZEXT.bits() | Self::SEXT.bits();
        const SIGN = Self::NEG.bits() | Self::ABS.bits();
        const ARITHMETIC = Self::SIGN.bits() | Self::EXTENDS.bits();
        const LOGIC = Self::NOT.bits() | Self::EXTENDS.bits();
    }
}

/// A restriction on how the elements of an operand's region may lie.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum Shape {
    #[strum(to_string = "has no gaps")]
    Contiguous,
    #[strum(to_string = "has stride 1 and a width of at least 4")]
    StrideOne,
    #[strum(to_string = "is one row of stride 1")]
    Row,
}

/// What a general operand asks of its region.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Limits {
    pub shape: Option<Shape>,
    /// The alignment in bytes, which matters only where there is a shape.
    pub alignment: Option<u32>,
    /// For the matrix instructions, whose alignment follows from their other operands.
    pub is_systolic: bool,
}

impl Limits {
    pub const NONE: Limits = Limits { shape: None, alignment: None, is_systolic: false };

    const fn shaped(shape: Shape) -> Limits {
        Limits { shape: Some(shape), ..Limits::NONE }
    }

    const fn in_owords(shape: Shape) -> Limits {
        Limits { alignment: Some(16), ..Limits::shaped(shape) }
    }
}

/// What kind of hardware operand an intrinsic's argument becomes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// No instruction can be baled into this operand.
    Fixed,
    General(Modifiers, Limits),
    /// Whole registers, as a message to memory takes them.
    Raw,
    Predicate,
    /// The old value of the result, which has to be in the same registers.
    TwoAddress,
}

/// For which kind of result an intrinsic can saturate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Saturation {
    /// The intrinsic bales into `sat`.
    Float,
    /// The intrinsic bales into an integer saturation.
    Integer,
    /// The intrinsic saturates already, or never can.
    Never,
}

/// What kind of hardware operand an intrinsic's result becomes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Destination {
    None,
    General(Saturation, Limits),
    Raw,
}

/// The operands of one intrinsic, as the hardware sees them.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    /// Whether the mask of a region write can be its predicate.
    pub is_predicable: bool,
    /// Whether legalization can cut it into narrower instructions.
    pub is_splittable: bool,
    pub result: Destination,
    pub args: &'static [Role],
}

const X: Role = Role::Fixed;
const R: Role = Role::Raw;
const P: Role = Role::Predicate;
const T: Role = Role::TwoAddress;
const G: Role = Role::General(Modifiers::empty(), Limits::NONE);
const ARITH: Role = Role::General(Modifiers::ARITHMETIC, Limits::NONE);
const SIGN: Role = Role::General(Modifiers::SIGN, Limits::NONE);
const ADDEND: Role = Role::General(Modifiers::ARITHMETIC, Limits::shaped(Shape::Contiguous));
const WIDE: Role = Role::General(Modifiers::SIGN, Limits::shaped(Shape::Row));
const DOT_LIMITS: Limits = Limits::in_owords(Shape::StrideOne);
const DOT: Role = Role::General(Modifiers::empty(), DOT_LIMITS);
const BLEND_LIMITS: Limits = Limits::in_owords(Shape::Contiguous);
const BLEND: Role = Role::General(Modifiers::empty(), BLEND_LIMITS);
const SYSTOLIC: Role = Role::General(
    Modifiers::empty(),
    Limits { is_systolic: true, ..Limits::shaped(Shape::Contiguous) },
);

fn general(args: &'static [Role]) -> Description {
    let result = Destination::General(Saturation::Float, Limits::NONE);
    Description { is_predicable: true, is_splittable: true, result, args }
}

fn giving(result: Destination, args: &'static [Role]) -> Description {
    Description { result, is_predicable: false, ..general(args) }
}

fn load(args: &'static [Role]) -> Description {
    giving(Destination::Raw, args)
}

fn store(args: &'static [Role]) -> Description {
    giving(Destination::None, args)
}

impl Description {
    pub fn of(name: &str) -> Option<Description> {
        let name = name.strip_prefix("llvm.")?;
        match (name.strip_prefix("genx."), name.strip_prefix("vc.internal.lsc.")) {
            (Some(name), _) => stems(name).find_map(|it| arithmetic(it).or_else(|| message(it))),
            (_, Some(name)) => stems(name).find_map(cache_message),
            _ => stems(name).find_map(standard),
        }
    }

    fn limited(self, saturation: Saturation, limits: Limits) -> Description {
        Description { result: Destination::General(saturation, limits), ..self }
    }

    fn saturated(self) -> Description {
        self.limited(Saturation::Never, Limits::NONE)
    }

    fn unsplittable(self) -> Description {
        Description { is_splittable: false, ..self }
    }
}

fn standard(stem: &str) -> Option<Description> {
    let extremum = |it| giving(Destination::General(it, Limits::NONE), &[ARITH, ARITH]);
    Some(match stem {
        "fma" => general(&[ARITH, ARITH, ARITH]),
        "minnum" | "maxnum" => extremum(Saturation::Float),
        "smin" | "smax" | "umin" | "umax" => extremum(Saturation::Integer),
        "sin" | "cos" | "exp2" | "log2" | "ctlz" => general(&[G]),
        "pow" => general(&[G, G]),
        _ => return None,
    })
}

fn arithmetic(stem: &str) -> Option<Description> {
    // The signs of the result and of the operands come first.
    let signed = ["ss", "su", "us", "uu"].iter().find_map(|signs| stem.strip_prefix(signs));
    Some(match (stem, signed) {
        (_, Some("mul" | "avg" | "shl")) => general(&[ARITH, ARITH]),
        (_, Some("add.sat" | "mul.sat" | "avg.sat" | "shl.sat")) => {
            general(&[ARITH, ARITH]).saturated()
        }
        (_, Some("add3.sat")) => general(&[ARITH, ARITH, ARITH]).saturated(),
        (_, Some("mad")) => general(&[ARITH, ARITH, ADDEND]),
        (_, Some("mad.sat")) => general(&[ARITH, ARITH, ADDEND]).saturated(),
        (_, Some("trunc.sat")) | ("fptosi.sat" | "fptoui.sat", _) => general(&[ARITH]).saturated(),
        (_, Some("dp4a")) | ("bfn" | "sbfe" | "ubfe", _) => general(&[G, G, G]),
        (_, Some("dp4a.sat")) => general(&[G, G, G]).saturated(),
        _ => match stem {
            "add3" => general(&[ARITH, ARITH, ARITH]),
            "smulh" | "umulh" => general(&[SIGN, SIGN]),
            "smadw" | "umadw" => general(&[WIDE, WIDE, WIDE]).unsplittable(),
            "addc" | "subb" => Description { is_predicable: true, ..store(&[ARITH, ARITH]) },
            "sqrt" | "rsqrt" | "ieee.sqrt" | "inv" | "rndd" | "rnde" | "rndu" | "rndz" | "cbit"
            | "lzd" | "fbl" | "sfbh" | "ufbh" | "bfrev" | "constanti" | "constantf" => {
                general(&[G])
            }
            "frc" => general(&[G]).saturated(),
            "ieee.div" | "rol" | "ror" => general(&[G, G]),
            "bfi" => general(&[G, G, G, G]),
            "dp2" | "dp3" | "dp4" | "dph" => {
                general(&[DOT, DOT]).limited(Saturation::Float, DOT_LIMITS)
            }
            "lrp" => general(&[BLEND, BLEND, BLEND]).limited(Saturation::Float, BLEND_LIMITS),
            "r0" | "sr0" | "ce0" | "thread.x" | "thread.y" | "group.id.x" | "group.id.y"
            | "group.id.z" | "timestamp" => general(&[]),
            "add.addr" => store(&[X, G]),
            "dpas" | "dpas2" | "dpasw" => load(&[R, R, SYSTOLIC]).unsplittable(),
            "dpas.nosrc0" | "dpasw.nosrc0" => load(&[R, SYSTOLIC]).unsplittable(),
            _ => return None,
        },
    })
}

fn message(stem: &str) -> Option<Description> {
    if let Some(operation) = stem.strip_prefix("svm.atomic.") {
        return atomic(operation, [&[P, R, T], &[P, R, R, T], &[P, R, R, R, T]]);
    } else if let Some(operation) = stem.strip_prefix("dword.atomic.") {
        return atomic(operation, [&[P, X, R, T], &[P, X, R, R, T], &[P, X, R, R, R, T]]);
    } else if let Some(operation) = stem.strip_prefix("dword.atomic2.") {
        return atomic(operation, [&[P, X, R], &[P, X, R, R], &[P, X, R, R, R]]);
    } else if let Some(operation) = stem.strip_prefix("typed.atomic.") {
        let forms = [&[P, X, R, R, R, R][..], &[P, X, R, R, R, R, R], &[P, X, R, R, R, R, R, R]];
        return atomic(operation, forms);
    }
    Some(match stem {
        "oword.ld" => load(&[X, X, G]),
        "oword.st" => store(&[X, G, R]),
        "media.ld" => load(&[X, X, X, X, G, G]),
        "media.st" => store(&[X, X, X, X, G, G, R]),
        "svm.block.ld" => load(&[G]),
        "svm.block.st" => store(&[G, R]),
        "svm.gather" => load(&[P, X, R, T]),
        "svm.scatter" => store(&[P, X, R, R]),
        "svm.gather4.scaled" => load(&[P, X, X, G, R, T]),
        "svm.scatter4.scaled" => store(&[P, X, X, G, R, R]),
        "gather.scaled" | "gather4.scaled" => load(&[P, X, X, X, G, R, T]),
        "scatter.scaled" | "scatter4.scaled" => store(&[P, X, X, X, G, R, R]),
        "gather.scaled2" | "gather4.scaled2" => {
            Description { is_predicable: true, ..load(&[X, X, X, G, R]) }
        }
        "gather.masked.scaled2" | "gather4.masked.scaled2" => load(&[X, X, X, G, R, P]),
        "gather4.typed" => load(&[X, P, X, R, R, R, T]),
        "scatter4.typed" => store(&[X, P, X, R, R, R, R]),
        "raw.send" => load(&[X, P, X, G, R, T]),
        "raw.send.noresult" => store(&[X, P, X, G, R]),
        "raw.sends" => load(&[X, P, X, X, G, R, R, T]),
        "raw.sends.noresult" => store(&[X, P, X, X, G, R, R]),
        "raw.send2" => load(&[X, X, P, X, X, X, G, G, R, T]),
        "raw.send2.noresult" => store(&[X, X, P, X, X, G, G, R]),
        "raw.sends2" => load(&[X, X, P, X, X, X, X, G, G, R, R, T]),
        "raw.sends2.noresult" => store(&[X, X, P, X, X, X, G, G, R, R]),
        _ => return None,
    })
}

/// `forms` are for operations on no value, one and two.
fn atomic(operation: &str, forms: [&'static [Role]; 3]) -> Option<Description> {
    Some(load(match operation {
        "inc" | "dec" => forms[0],
        "add" | "sub" | "min" | "max" | "imin" | "imax" | "xchg" | "and" | "or" | "xor"
        | "fadd" | "fsub" | "fmin" | "fmax" => forms[1],
        "cmpxchg" | "fcmpwr" => forms[2],
        _ => return None,
    }))
}

fn cache_message(stem: &str) -> Option<Description> {
    Some(match stem.split_once('.').filter(|it| ["ugm", "slm", "bti", "bss"].contains(&it.1))?.0 {
        "load" => load(&[P, X, X, X, X, G, R, X, X, T]),
        "store" => store(&[P, X, X, X, X, G, R, X, X, R]),
        "atomic" => load(&[P, X, X, X, X, G, R, X, X, R, R, T]),
        _ => return None,
    })
}
