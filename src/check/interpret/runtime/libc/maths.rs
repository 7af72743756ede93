//! `<math.h>`, and the intrinsics that LLVM turns its functions into.
//!
//! What IEEE 754 leaves inexact is computed by the host in double precision, as LLVM folds it.

use std::cmp::Ordering;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::special_functions::{erf, erfc, lgamma, tgamma};
use super::{EDOM, ERANGE};
use crate::check::interpret::Val;
use crate::check::interpret::operations::Operation;
use crate::check::interpret::operations::ieee::{class, class_of, convert, format_of, is_nan};
use crate::check::interpret::runtime::{Library, Modelled, integer};
use crate::ir::Signedness::Signed;
use crate::ir::{BinaryOp, CastOp, Flags, FloatKind, Int, Intrinsic, Op, Type};

/// The intrinsic that computes the same as a function of C, for every format.
fn exact(name: &str) -> Option<Intrinsic> {
    match name {
        "fmin" => Some(Intrinsic::Minnum),
        "fmax" => Some(Intrinsic::Maxnum),
        "fabs" | "copysign" | "sqrt" | "floor" | "ceil" | "trunc" | "round" | "roundeven"
        | "rint" | "nearbyint" | "fma" => name.parse().ok(),
        _ => None,
    }
}

fn on_host(name: &str, args: &[f64]) -> Option<f64> {
    Some(match (name, args) {
        ("sin", &[x]) => x.sin(),
        ("cos", &[x]) => x.cos(),
        ("tan", &[x]) => x.tan(),
        ("asin", &[x]) => x.asin(),
        ("acos", &[x]) => x.acos(),
        ("atan", &[x]) => x.atan(),
        ("sinh", &[x]) => x.sinh(),
        ("cosh", &[x]) => x.cosh(),
        ("tanh", &[x]) => x.tanh(),
        ("asinh", &[x]) => x.asinh(),
        ("acosh", &[x]) => x.acosh(),
        ("atanh", &[x]) => x.atanh(),
        ("exp", &[x]) => x.exp(),
        ("exp2", &[x]) => x.exp2(),
        ("exp10", &[x]) => 10f64.powf(x),
        ("expm1", &[x]) => x.exp_m1(),
        ("log", &[x]) => x.ln(),
        ("log2", &[x]) => x.log2(),
        ("log10", &[x]) => x.log10(),
        ("log1p", &[x]) => x.ln_1p(),
        ("cbrt", &[x]) => x.cbrt(),
        ("atan2", &[y, x]) => y.atan2(x),
        ("hypot", &[x, y]) => x.hypot(y),
        ("pow", &[x, y]) => x.powf(y),
        ("powi", &[x, count]) => x.powi(count as i32),
        ("fdim", &[x, y]) if x <= y => 0.0,
        ("fdim", &[x, y]) => x - y,
        ("ldexp" | "scalbn" | "scalbln", &[x, power]) => scale(x, power as i32),
        _ => return None,
    })
}

/// The functions that only a program's own run computes. Where a step is judged, they stay events.
fn for_programs(name: &str, args: &[f64], kind: FloatKind) -> Option<f64> {
    Some(match (name, args) {
        ("sqrt", &[x]) => x.sqrt(),
        ("erf", &[x]) => erf(x),
        ("erfc", &[x]) => erfc(x),
        ("lgamma", &[x]) => lgamma(x)?,
        ("tgamma", &[x]) => tgamma(x)?,
        ("logb", &[x]) if x.is_normal() => (fraction_and_power(x).1 - 1).into(),
        ("remainder", &[x, y]) => {
            let [x, y] = [x, y].map(|it| Double::from_bits(it.to_bits().into()));
            f64::from_bits(x.ieee_rem(y).value.to_bits() as u64)
        }
        ("nextafter", &[x, y]) => match (kind, x.partial_cmp(&y)?) {
            (_, Ordering::Equal) => y,
            (FloatKind::Double, Ordering::Less) => x.next_up(),
            (FloatKind::Double, Ordering::Greater) => x.next_down(),
            (FloatKind::Float, Ordering::Less) => (x as f32).next_up().into(),
            (FloatKind::Float, Ordering::Greater) => (x as f32).next_down().into(),
            _ => return None,
        },
        _ => return None,
    })
}

fn scale(number: f64, power: i32) -> f64 {
    f64::from_bits(Double::from_bits(number.to_bits().into()).scalbn(power).to_bits() as u64)
}

/// A fraction from a half up to one, and the power of two that it is to be multiplied by.
fn fraction_and_power(number: f64) -> (f64, i32) {
    if number == 0.0 || !number.is_finite() {
        return (number, 0);
    }
    let power = Double::from_bits(number.to_bits().into()).ilogb() + 1;
    (scale(number, -power), power)
}

pub fn narrowed(kind: FloatKind, number: f64) -> Val {
    Val::Bits(convert(FloatKind::Double, kind, &Int::new(64, number.to_bits().into())))
}

impl Library<'_, '_> {
    pub(super) fn maths(&mut self, name: &str, shape: &str) -> Modelled {
        if matches!((name, shape), ("nan" | "nanf", "fp")) && self.is_closed() {
            return Ok(Some(narrowed(format_of(self.result)?, f64::NAN)));
        }
        let Some(kind) = self.types.first().and_then(|it| it.float_kind()) else { return Ok(None) };
        let stem = match kind {
            _ if shape.contains('?') => None,
            FloatKind::Double => Some(name),
            FloatKind::Float => name.strip_suffix('f'),
            _ => name.strip_suffix('l'),
        };
        let (Some(stem), args) = (stem, self.args.clone()) else { return Ok(None) };
        if let ("frexp" | "modf", "ffp", true) = (stem, shape, self.is_closed()) {
            let Some(Val::Members(parts)) = self.split(stem, &args[0])? else { return Ok(None) };
            let ty = if stem == "frexp" { Type::I32 } else { self.result };
            self.put(self.pointer(1)?, (ty, parts[1].clone()))?;
            return Ok(Some(parts[0].clone()));
        }
        if let ("sincos", "vfpp", true) = (stem, shape, self.is_closed()) {
            let Some(Val::Members(parts)) = self.split(stem, &args[0])? else { return Ok(None) };
            for (part, index) in parts.iter().zip(1..) {
                self.put(self.pointer(index)?, (self.types[0], part.clone()))?;
            }
            return Ok(Some(Val::void()));
        }
        let Some(result) = self.compute(stem, &args)? else { return Ok(None) };
        match self.error_of(kind, stem, &result) {
            Some(code) if self.is_closed() => self.set_errno(code)?,
            // The `errno` of an open world is beyond reach, so the call has to stay an event.
            Some(_) if self.may_set_errno => return Ok(None),
            _ => {}
        }
        Ok(Some(result))
    }

    /// `name` lacks the `llvm.` and the types.
    pub fn maths_intrinsic(&mut self, name: &str) -> Modelled {
        let args = self.args.clone();
        match &args[..] {
            _ if self.types.first().is_none_or(|it| it.float_kind().is_none()) => Ok(None),
            [value] if matches!(name, "frexp" | "modf" | "sincos") => self.split(name, value),
            _ if !self.result.is_vector() => self.compute(name, &args),
            [first, ..] => {
                let mut lanes = Vec::new();
                for at in 0..first.lanes().len() {
                    let lane = args.iter().map(|it| it.lanes().get(at).unwrap_or(it).clone());
                    let Some(lane) = self.compute(name, &Vec::from_iter(lane))? else {
                        return Ok(None);
                    };
                    lanes.push(lane);
                }
                Ok(Some(Val::Members(lanes.into())))
            }
            [] => Ok(None),
        }
    }

    /// One lane of the function with this name, which lacks the letter for its format.
    fn compute(&mut self, name: &str, args: &[Val]) -> Modelled {
        let (from, to, flags) = (self.types[0].scalar(), self.result.scalar(), self.inst.flags);
        let (kind, is_uniform) = (format_of(from)?, self.types.iter().all(|&it| it == self.result));
        let is_wide = kind.width() > 64;
        if is_uniform
            && !(is_wide && name == "sqrt" && self.is_closed())
            && let Some(which) = exact(name)
        {
            // C leaves the sign of a zero open here, and LLVM says so when it makes the intrinsic.
            let is_extremum = matches!(which, Intrinsic::Minnum | Intrinsic::Maxnum);
            let flags = if is_extremum { flags | Flags::NSZ } else { flags };
            return self.run.float_intrinsic(which, flags, (from, to), args);
        } else if is_uniform && name == "fmod" && args.len() == 2 {
            return self.run.float_binary(BinaryOp::FRem, flags, kind, args).map(Some);
        }
        if let (Some(how @ ("round" | "rint")), Some(_), true) =
            (name.strip_prefix("ll").or(name.strip_prefix('l')), to.int_width(), self.is_closed())
            && let Some(which) = exact(how)
            && let Some(whole) =
                self.run.float_intrinsic(which, Flags::empty(), (from, from), args)?
        {
            let op = Op::Cast(CastOp::FpToSi);
            let cast = Operation { op, flags: Flags::empty(), from, to };
            return Ok(Some(match self.run.operate(cast, &[whole])? {
                Val::Poison => Val::Bits(Int::min(self.run.width(to), Signed)),
                number => number,
            }));
        }
        let numbers = args.iter().zip(&self.types).map(|(value, &ty)| to_host(value, ty));
        let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let result = match on_host(name, &numbers) {
            Some(result) if !is_wide => Some(result),
            // A double holds only the first digits of a `long double`, too few to judge a step by.
            _ if !self.is_closed() => None,
            result => {
                let result = result.or_else(|| for_programs(name, &numbers, kind));
                if result.is_some() && (is_wide || name.contains("erf") || name.contains("gamma")) {
                    self.run.note_approximation();
                }
                result
            }
        };
        let (Some(result), true) = (result, from == to) else { return Ok(None) };
        let result =
            if name == "nextafter" { result } else { self.rounded_either_way(kind, result) };
        self.note_inexact();
        Ok(Some(match result.is_nan() && self.run.must_cover() {
            true => Val::Nan { is_negative: None },
            false => narrowed(kind, result),
        }))
    }

    /// Another way to compute `result` may round another way, so a shuffled run changes its last bit.
    pub(super) fn rounded_either_way(&self, kind: FloatKind, result: f64) -> f64 {
        if !self.run.is_shuffled() || result.fract() == 0.0 || !result.is_finite() {
            return result;
        }
        result * (1.0 + if kind.width() >= 64 { f64::EPSILON } else { f32::EPSILON.into() })
    }

    /// LLVM may compute such a function in another way, which rounds differently.
    fn note_inexact(&mut self) {
        if !self.is_closed() {
            self.run.notes.met_choice = true;
            if !self.run.program.keeps_calls {
                self.run.notes.note_library(self.symbol);
            }
        }
    }

    /// The two results of `frexp`, `modf` or `sincos`.
    fn split(&mut self, name: &str, value: &Val) -> Modelled {
        let Some(number) = to_host(value, self.types[0]) else { return Ok(None) };
        // Only these have one right result.
        let is_exact = name != "sincos"
            && number.is_finite()
            && self.inst.flags.is_empty()
            && self.run.float_mode().is_default();
        if !is_exact && !self.is_closed() || self.types[0].is_vector() {
            return Ok(None);
        }
        let kind = format_of(self.types[0])?;
        if kind.width() > 64 {
            return Ok(None);
        }
        let parts = match name {
            "frexp" => {
                let (fraction, power) = fraction_and_power(number);
                [narrowed(kind, fraction), integer(4, power as u64).1]
            }
            "sincos" => [number.sin(), number.cos()].map(|it| narrowed(kind, it)),
            _ => {
                let fraction = if number.is_infinite() { 0.0 } else { number.fract() };
                [fraction.copysign(number), number.trunc()].map(|it| narrowed(kind, it))
            }
        };
        Ok(Some(Val::Members(parts.into())))
    }

    /// What `errno` is set to, if anything.
    fn error_of(&self, kind: FloatKind, name: &str, result: &Val) -> Option<u64> {
        let floats = self.args.iter().zip(&self.types).filter(|it| it.1.float_kind() == Some(kind));
        let class = |value: &Val| match value {
            Val::Bits(bits) if bits.width() == kind.width() && !is_nan(kind, bits) => {
                class_of(kind, bits)
            }
            _ => class::NAN,
        };
        let given = floats.fold(0, |all, it| all | class(it.0));
        let may_underflow = name.starts_with("exp") || matches!(name, "pow" | "ldexp" | "scalbn");
        match class(result) {
            _ if given & class::NAN != 0 || self.result.float_kind() != Some(kind) => None,
            class::NAN => Some(EDOM),
            _ if given & class::INFINITE != 0 => None,
            it if it & class::INFINITE != 0 => Some(ERANGE),
            it if it & class::ZERO != 0 && may_underflow && given & class::ZERO == 0 => {
                Some(ERANGE)
            }
            _ => None,
        }
    }
}

/// A float as an `f64` of the host, or `None` if it is not fully known.
pub fn to_host(value: &Val, ty: Type) -> Option<f64> {
    let Val::Bits(bits) = value else { return None };
    match ty.float_kind() {
        None => Some(bits.to_i64()? as f64),
        Some(FloatKind::PpcFp128) => None,
        Some(kind) => Some(f64::from_bits(convert(kind, FloatKind::Double, bits).to_u64()?)),
    }
}
