//! The target-independent intrinsics that something here knows the meaning of.

use super::MemoryEffects;

/// Each is named as in LLVM, with a capital where LLVM has a dot.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[rustfmt::skip]
pub enum Intrinsic {
    Abs, Smax, Smin, Umax, Umin, Scmp, Ucmp,
    Ctpop, Ctlz, Cttz, Bswap, Bitreverse, Fshl, Fshr,
    SaddWithOverflow, UaddWithOverflow, SsubWithOverflow, UsubWithOverflow,
    SmulWithOverflow, UmulWithOverflow,
    SaddSat, UaddSat, SsubSat, UsubSat, SshlSat, UshlSat,

    Fabs, Copysign, Sqrt, Fma, Fmuladd, Canonicalize, IsFpclass, FptosiSat, FptouiSat,
    Minnum, Maxnum, Minimum, Maximum, Minimumnum, Maximumnum,
    Floor, Ceil, Trunc, Round, Roundeven, Rint, Nearbyint, Ldexp,
    Sin, Cos, Pow, Powi, Exp, Log,
    #[strum(serialize = "exp2")] Exp2,
    #[strum(serialize = "log2")] Log2,
    #[strum(serialize = "log10")] Log10,

    VectorReduceAdd, VectorReduceMul, VectorReduceAnd, VectorReduceOr, VectorReduceXor,
    VectorReduceSmax, VectorReduceSmin, VectorReduceUmax, VectorReduceUmin,
    VectorReduceFadd, VectorReduceFmul, VectorReduceFmax, VectorReduceFmin, VectorReverse,

    Memcpy, MemcpyInline, Memmove, Memset, MemsetInline,
    MaskedLoad, MaskedStore, MaskedGather, MaskedScatter,
    LifetimeStart, LifetimeEnd, Stacksave, Stackrestore,
    Ptrmask, Objectsize, ThreadlocalAddress,

    Assume, Expect, ExpectWithProbability, IsConstant, Donothing, Sideeffect, Trap,
    ExperimentalNoaliasScopeDecl, ExperimentalDeoptimize,
}

impl Intrinsic {
    /// Reads a function's name, such as `llvm.umax.v4i32`.
    pub fn from_name(name: &str) -> Option<Intrinsic> {
        let name = name.strip_prefix("llvm.")?;
        // LLVM reads the reductions under the names that they had up to release 11 too.
        let current =
            name.strip_prefix("experimental.").filter(|it| it.starts_with("vector.reduce."));
        let words = current.unwrap_or(name).split('.');
        // The first word is never a type, although `exp2` may look like one.
        let is_type = |word: &str| word.contains(|c: char| c.is_ascii_digit()) || word == "isVoid";
        let base = words.enumerate().take_while(|&(at, word)| at == 0 || !is_type(word));
        base.map(|(_, word)| word).collect::<Vec<_>>().join("_").parse().ok()
    }

    /// What a call may do to memory, whatever attributes its declaration has or lacks.
    pub fn memory_effects(self) -> MemoryEffects {
        use Intrinsic::*;
        match self {
            Memcpy | MemcpyInline | Memmove | LifetimeStart | LifetimeEnd => {
                MemoryEffects::ARGUMENTS
            }
            Memset | MemsetInline | MaskedStore => MemoryEffects::WRITE_ARGUMENTS,
            MaskedLoad => MemoryEffects::READ_ARGUMENTS,
            MaskedGather => MemoryEffects::READ,
            MaskedScatter => MemoryEffects::WRITE,
            Assume | Sideeffect | Trap | ExperimentalNoaliasScopeDecl => MemoryEffects::HIDDEN,
            Stacksave | Stackrestore | ExperimentalDeoptimize => MemoryEffects::all(),
            _ => MemoryEffects::empty(),
        }
    }
}
