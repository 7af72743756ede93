//! Undefined behaviour, in the words of the source language.

use crate::check::interpret::Site;

/// What a program did that its language does not define.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
pub enum FaultKind {
    #[strum(to_string = "signed overflow")]
    SignedOverflow,
    #[strum(to_string = "shift out of range")]
    Shift,
    #[strum(to_string = "division by zero")]
    DivisionByZero,
    #[strum(to_string = "float conversion out of range")]
    FloatConversion,
    #[strum(to_string = "out-of-bounds read")]
    OutOfBoundsRead,
    #[strum(to_string = "out-of-bounds write")]
    OutOfBoundsWrite,
    #[strum(to_string = "out-of-bounds access")]
    OutOfBoundsAccess,
    #[strum(to_string = "out-of-bounds pointer")]
    OutOfBoundsPointer,
    #[strum(to_string = "null pointer")]
    NullPointer,
    #[strum(to_string = "null or out-of-bounds pointer")]
    InvalidPointer,
    #[strum(to_string = "misaligned access")]
    Misaligned,
    #[strum(to_string = "write to a constant")]
    WriteToConstant,
    #[strum(to_string = "use after scope")]
    UseAfterScope,
    #[strum(to_string = "use after return")]
    UseAfterReturn,
    #[strum(to_string = "use after free")]
    UseAfterFree,
    #[strum(to_string = "invalid free")]
    InvalidFree,
    #[strum(to_string = "overlapping copy")]
    OverlappingCopy,
    #[strum(to_string = "uninitialised read")]
    Uninitialised,
    #[strum(to_string = "invalid value")]
    InvalidValue,
    #[strum(to_string = "strict aliasing")]
    StrictAliasing,
    #[strum(to_string = "restrict violation")]
    Restrict,
    #[strum(to_string = "infinite loop without side effects")]
    EndlessLoop,
    #[strum(to_string = "missing return")]
    MissingReturn,
    #[strum(to_string = "unreachable code reached")]
    Unreachable,
    #[strum(to_string = "undefined behaviour")]
    Other,
}

/// The cause of a run's undefined behaviour, which may lie well before the place where it stopped.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// A sentence without its full stop.
    pub message: String,
    /// The instruction at fault.
    pub site: Option<Site>,
    /// The calls that led to it, innermost first.
    pub callers: Vec<Site>,
    /// Another instruction that has a part in it, with its callers, and what that did.
    pub related: Option<(Vec<Site>, &'static str)>,
    /// The flag of clang that makes such a program defined.
    pub flag: Option<&'static str>,
    /// Whether it may come from what the interpreter lacks of a library, and not from the program.
    pub is_guess: bool,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault {
            kind,
            message: message.into(),
            site: None,
            callers: Vec::new(),
            related: None,
            flag: kind.flag(),
            is_guess: false,
        }
    }
}

impl FaultKind {
    pub fn is_about_lifetime(self) -> bool {
        matches!(self, Self::UseAfterScope | Self::UseAfterReturn | Self::UseAfterFree)
    }

    /// The flag of clang that makes every fault of this kind defined.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            FaultKind::SignedOverflow => Some("-fwrapv"),
            FaultKind::StrictAliasing => Some("-fno-strict-aliasing"),
            FaultKind::EndlessLoop => Some("-fno-finite-loops"),
            FaultKind::FloatConversion => Some("-fno-strict-float-cast-overflow"),
            _ => None,
        }
    }
}
