//! Drawing the numbers that are likeliest to tell two programs apart.

use std::rc::Rc;

use crate::check::interpret::calls::promise::Promises;
use crate::check::interpret::operations::ieee::{convert, extremes, format_of, quiet_nan};
use crate::check::interpret::value::width_of;
use crate::check::interpret::{Byte, Eval, Val};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Const, ConstKind, FloatKind, Int, Module, Type};

/// How ill-defined the inputs may be. A witness with plain values is the most convincing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Distribution {
    /// What real code is likeliest to be defined on: small numbers, pointers into the middle of
    /// objects of their own, and callees that return.
    Tame,
    /// Small numbers, which keep loops short and indices in bounds.
    Small,
    Plain,
    /// Numbers that repeat earlier ones. Code often asks whether two are equal, as chance seldom has it.
    Repeating,
    Poison,
    Undef,
}

/// The source of the numbers that a world has yet to draw.
#[derive(Clone)]
pub struct InputGenerator {
    pub random: fastrand::Rng,
    pub distribution: Distribution,
    /// Scalar constants of the code, whose neighbourhoods are where its behaviour changes.
    pub constants: Rc<[Const]>,
}

impl Distribution {
    /// The scalar that this distribution is named for: undef, or else poison.
    pub fn ill_defined(self, module: &Module, ty: Type) -> Val {
        if self == Distribution::Undef { Val::undef(width_of(module, ty)) } else { Val::Poison }
    }
}

impl InputGenerator {
    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(0..chances) == 0
    }

    /// Now and then, poison or undef.
    pub fn ill_defined(&mut self, module: &Module, ty: Type) -> Option<Val> {
        match (self.distribution, self.one_in(3)) {
            (Distribution::Poison, true) if let Some(width @ 16..) = ty.byte_width() => {
                let mut bytes = vec![Byte::of(1); width as usize / 8];
                bytes[self.random.usize(0..width as usize / 8)] = Byte::POISON;
                Some(Val::Raw(bytes.into()))
            }
            (Distribution::Poison | Distribution::Undef, true) => {
                Some(self.distribution.ill_defined(module, ty))
            }
            _ => None,
        }
    }

    /// An integer, or the bits of a float.
    pub fn number(&mut self, ty: Type, promises: &Promises) -> Eval<Int> {
        let Some(width) = ty.int_width().or(ty.byte_width()) else {
            return Ok(self.float(format_of(ty)?));
        };
        let drawn = self.integer(width);
        let range = promises.ranges.first().filter(|(low, _)| low.width() == width);
        let inside = range.and_then(|(low, high)| {
            Some(low + &(&drawn - low).div_rem(&(high - low), Unsigned)?.1)
        });
        Ok(inside.unwrap_or(drawn))
    }

    fn constant(&mut self) -> Option<&'static ConstKind> {
        self.random.choice(self.constants.iter()).map(|constant| &constant.get().kind)
    }

    fn integer(&mut self, width: u32) -> Int {
        let nudge = Int::signed(width, self.random.choice([0, 0, 1, -1]).unwrap_or(0));
        let mut from_code = || match self.constant()? {
            ConstKind::Int(it) => Some(it.resize(width, Signed)),
            _ => None,
        };
        let (first, second) = (from_code(), from_code());
        let kind = if matches!(self.distribution, Distribution::Tame | Distribution::Small) {
            self.random.u8(0..6)
        } else {
            self.random.u8(0..16)
        };
        match (kind, first, second) {
            (0, ..) => Int::zero(width),
            (1 | 2, ..) => Int::new(width, self.random.u128(1..5)),
            (3 | 4, Some(constant), _) => &constant + &nudge,
            (3..=5, ..) => Int::new(width, self.random.u128(0..70)),
            (6, ..) => Int::signed(width, self.random.i128(-5..0)),
            (7, ..) => &Int::min(width, Signed) + &nudge,
            (8, ..) => &Int::one(width).shl(self.random.u32(0..width)) + &nudge,
            (9, Some(a), Some(b)) => {
                let mixes = [&a - &b, &a + &b, &a ^ &b, -&a, !&a, &Int::min(width, Signed) - &a];
                &self.random.choice(mixes).unwrap_or(a) + &nudge
            }
            (10 | 11, ..) => self.noise(width).ashr(self.random.u32(0..width)),
            _ => self.noise(width),
        }
    }

    fn noise(&mut self, width: u32) -> Int {
        let words = 0..width.div_ceil(128);
        words
            .fold(Int::zero(width), |all, _| &all.shl(128) | &Int::new(width, self.random.u128(..)))
    }

    fn float(&mut self, kind: FloatKind) -> Int {
        let of =
            |value: f64| convert(FloatKind::Double, kind, &Int::new(64, value.to_bits().into()));
        let width = kind.width();
        // Only some patterns of an x87 float's bits are numbers.
        let takes_any_bits = kind != FloatKind::X86Fp80;
        let size = match (self.random.u8(0..12), self.constant()) {
            (0 | 1, _) => of(0.0),
            (2, _) => of(f64::INFINITY),
            (3, _) => quiet_nan(kind),
            (4, _) => self.random.choice(extremes(kind)).unwrap_or(of(1.0)),
            (5 | 6, Some(ConstKind::Float(it))) if it.kind != FloatKind::PpcFp128 => {
                let drawn = self.random.choice([0, 0, 1, -1]).unwrap_or(0);
                let nudge = if takes_any_bits { drawn } else { 0 };
                &convert(it.kind, kind, &Int::new(it.kind.width(), it.bits))
                    + &Int::signed(width, nudge)
            }
            (7, _) => of(2f64.powi(self.random.i32(0..66)) + f64::from(self.random.i8(-1..2))),
            (8 | 9, _) if takes_any_bits => self.noise(width),
            _ => of(f64::from(self.random.u8(1..17)) / 4.0),
        };
        if self.one_in(3) { &size ^ &Int::min(width, Signed) } else { size }
    }
}
