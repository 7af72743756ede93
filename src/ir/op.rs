//! What instructions and constant expressions do.

use std::fmt;

use strum::{Display, EnumString, IntoStaticStr};

use super::{Attrs, Signedness, Type};
use crate::body::{Interned, Interner, Symbol};

/// An operation, with whatever it needs that is not an operand. Comments give operand orders that
/// differ from the text's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Op {
    Binary(BinaryOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    /// Value, block, value, block and so on.
    Phi,
    Freeze,
    /// With the type that the first index steps over.
    GetElementPtr(Type),
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Indices),
    InsertValue(Indices),
    /// The count is an operand only where it is written.
    Alloca {
        ty: Type,
        align: Option<u64>,
    },
    Load(Access),
    Store(Access),
    Fence(Atomic),
    CmpXchg {
        access: Access,
        failure: Ordering,
    },
    AtomicRmw(RmwOp, Access),
    /// Arguments, operands of bundles, destinations, and last the callee.
    Call(Interned<CallSite>),
    Invoke(Interned<CallSite>),
    CallBr(Interned<CallSite>),
    #[strum(serialize = "va_arg")]
    VaArg,
    Ret,
    Br,
    /// The value, the default block, then case, block, case, block and so on.
    Switch,
    IndirectBr,
    Resume,
    Unreachable,
    /// Each operand is a clause: a filter if it is an array, else a catch.
    LandingPad {
        cleanup: bool,
    },
    CatchSwitch {
        to_caller: bool,
    },
    CatchPad,
    CleanupPad,
    CatchRet,
    CleanupRet,
    /// `#dbg_value` and its kin. Each operand is metadata.
    DebugRecord(DebugRecord),
}

impl Op {
    pub fn mnemonic(self) -> &'static str {
        match self {
            Op::Binary(op) => op.into(),
            Op::Cast(op) => op.into(),
            Op::DebugRecord(record) => record.into(),
            _ => self.into(),
        }
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Invoke(_) | CallBr(_) | Resume)
            || matches!(self, Unreachable | CatchSwitch { .. } | CatchRet | CleanupRet)
    }

    /// Whether this receives an exception, and so must come first in its block after the phis.
    pub fn is_pad(self) -> bool {
        matches!(
            self,
            Op::LandingPad { .. } | Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad
        )
    }

    pub fn call_site(self) -> Option<&'static CallSite> {
        match self {
            Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) => Some(site.get()),
            _ => None,
        }
    }
}

/// Declares enums whose variants are keywords: the name in lower case.
macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($variants:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, EnumString, Display, IntoStaticStr)]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { $($variants)* }
    )*};
}

keywords! {
    BinaryOp {
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
        FAdd, FSub, FMul, FDiv, FRem,
    }
    CastOp {
        Trunc, ZExt, SExt, FpTrunc, FpExt, FpToUi, FpToSi, UiToFp, SiToFp,
        PtrToInt, PtrToAddr, IntToPtr, BitCast, AddrSpaceCast,
    }
    IntPredicate { Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle }
    /// In LLVM's order, where the bits of the number stand for equal, greater, less and unordered.
    FloatPredicate { False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True }
    Ordering {
        Unordered, Monotonic, Acquire, Release,
        #[strum(serialize = "acq_rel")] AcqRel,
        #[strum(serialize = "seq_cst")] SeqCst,
    }
    RmwOp {
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin,
        FAdd, FSub, FMax, FMin, FMaximum, FMinimum, FMaximumNum, FMinimumNum,
        #[strum(serialize = "uinc_wrap")] UIncWrap,
        #[strum(serialize = "udec_wrap")] UDecWrap,
        #[strum(serialize = "usub_cond")] USubCond,
        #[strum(serialize = "usub_sat")] USubSat,
    }
    TailCall { Tail, MustTail, NoTail }
    DebugRecord {
        #[strum(serialize = "#dbg_value")] Value,
        #[strum(serialize = "#dbg_declare")] Declare,
        #[strum(serialize = "#dbg_declare_value")] DeclareValue,
        #[strum(serialize = "#dbg_assign")] Assign,
        #[strum(serialize = "#dbg_label")] Label,
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FRem)
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }

    /// Whether some operands make it undefined behaviour rather than poison.
    pub fn is_division(self) -> bool {
        use BinaryOp::*;
        matches!(self, UDiv | SDiv | URem | SRem)
    }
}

impl IntPredicate {
    /// `None` for `eq` and `ne`.
    pub fn signedness(self) -> Option<Signedness> {
        use IntPredicate::*;
        match self {
            Eq | Ne => None,
            Ugt | Uge | Ult | Ule => Some(Signedness::Unsigned),
            Sgt | Sge | Slt | Sle => Some(Signedness::Signed),
        }
    }
}

bitflags::bitflags! {
    /// The one-word modifiers, in the order that LLVM prints them.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u32 {
        /// `inbounds` implies `nusw`, so it has that bit too.
        const INBOUNDS = 0b11;
        const NUSW = 0b10;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const SAMESIGN = 1 << 7;
        const FAST = 0x7f << 8;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const NNEG = 1 << 6;
        const WEAK = 1 << 15;
        const VOLATILE = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
        const ELEMENTWISE = 1 << 19;
    }
}

impl Flags {
    /// The flags that `op` can carry.
    pub fn allowed_on(op: Op) -> Flags {
        use BinaryOp::*;
        match op {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Binary(op) if op.is_float() => Flags::FAST,
            Op::Cast(CastOp::ZExt) => Flags::NNEG,
            Op::Cast(CastOp::UiToFp) => Flags::FAST | Flags::NNEG,
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt | CastOp::SiToFp) => Flags::FAST,
            Op::FNeg | Op::FCmp(_) | Op::Select | Op::Phi | Op::Call(_) => Flags::FAST,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::GetElementPtr(_) => Flags::INBOUNDS | Flags::NUW,
            Op::Alloca { .. } => Flags::INALLOCA | Flags::SWIFTERROR,
            Op::Load(_) | Op::Store(_) => Flags::VOLATILE,
            Op::AtomicRmw(..) => Flags::VOLATILE | Flags::ELEMENTWISE,
            Op::CmpXchg { .. } => Flags::WEAK | Flags::VOLATILE,
            _ => Flags::empty(),
        }
    }

    pub fn from_keyword(word: &str) -> Option<Flags> {
        let spelled = |name: &str| name.bytes().map(|b| b.to_ascii_lowercase()).eq(word.bytes());
        let mut known = <Flags as bitflags::Flags>::FLAGS.iter();
        known
            .find(|flag| flag.name().len() == word.len() && spelled(flag.name()))
            .map(|f| *f.value())
    }
}

/// Each flag with a space before it.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
    }
}

/// The path to a member of an aggregate.
pub type Indices = Interned<[u32]>;

impl Indices {
    pub fn path(indices: &[u32]) -> Indices {
        static PATHS: Interner<[u32]> = Interner::new();
        PATHS.intern(indices)
    }
}

/// How an instruction touches memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Access {
    /// Where it is not written, the type's own alignment applies.
    pub align: Option<u64>,
    pub atomic: Option<Atomic>,
}

/// The ordering and the scope of an atomic operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Atomic {
    pub ordering: Ordering,
    /// With its quotes.
    pub scope: Option<Symbol>,
}

/// All of a call but its operands.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct CallSite {
    /// The function type that it calls at.
    pub ty: Type,
    pub tail: Option<TailCall>,
    /// The calling convention is among these.
    pub result_attrs: Attrs,
    /// The attributes of each argument.
    pub arg_attrs: Box<[Attrs]>,
    pub attrs: Attrs,
    pub bundles: Box<[Bundle]>,
}

/// An operand bundle of a call: its tag, and how many of the call's operands it has.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Bundle {
    /// With its quotes.
    pub tag: Symbol,
    pub operands: usize,
}

impl CallSite {
    pub fn intern(self) -> Interned<CallSite> {
        static SITES: Interner<CallSite> = Interner::new();
        SITES.intern(self)
    }
}
