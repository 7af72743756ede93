//! The GenX intrinsics that only compute: regions, modifiers and saturation.

use std::cmp::Ordering;

use crate::arch::Arch;
use crate::arch::genx::Genx;
use crate::check::interpret::calls::Call;
use crate::check::interpret::memory::Kind;
use crate::check::interpret::operations::ieee::{convert, format_of, is_nan};
use crate::check::interpret::value::{Hazard, member_types};
use crate::check::interpret::{
    Eval, Interpreter, OrUnsupported, Pointer, Val, undefined, unsupported,
};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{Flags, FloatKind, Int, Intrinsic, Type};

impl Interpreter<'_> {
    /// Evaluates a GenX intrinsic. `None` for any other function.
    pub fn genx_intrinsic(&mut self, call: &Call) -> Eval<Option<Val>> {
        let Some(genx) = call.inst.genx().filter(|it| it.arity() == call.args.len()) else {
            return Ok(None);
        };
        let (from, to) = (call.args[0].ty, call.inst.ty);
        if to.is_vector() {
            // Refuses a result that is too long to build.
            member_types(self.module, to)?;
        }
        let args: Vec<Val> = call.args.iter().map(|it| it.value.clone()).collect();
        let is_lanewise = from.lanes() == to.lanes();
        let (is_integer, width) = (from.int_width().and(to.int_width()).is_some(), self.width(to));
        let sign = |is_signed| if is_signed { Signed } else { Unsigned };
        Ok(Some(match genx {
            Genx::RdRegion if from.scalar() == to.scalar() => self.read_region(call, &args)?,
            Genx::WrRegion if from == to && call.args[1].ty.scalar() == to.scalar() => {
                self.write_region(call, &args)?
            }
            Genx::RdPredRegion if from.scalar() == to.scalar() => {
                let start = self.number(&args[1])?;
                gather(&args[0], (start..start + lane_count(to)).map(Some), to)
            }
            Genx::WrPredRegion | Genx::WrPredPredRegion
                if from == to && call.args[1].ty.scalar() == to.scalar() =>
            {
                let start = self.number(&args[2])?;
                let positions: Vec<_> =
                    (start..start + lane_count(call.args[1].ty)).map(Some).collect();
                let mask = args.get(3).map(|it| gather(it, positions.iter().copied(), to));
                self.scatter(&args, &positions, &mask.unwrap_or(Val::bool(true)), to)?
            }
            Genx::Convert | Genx::Constant | Genx::ConstantPred if from == to => args[0].clone(),
            Genx::ConvertAddr | Genx::AddAddr
                if is_integer && call.args.iter().all(|it| it.ty.scalar() == to.scalar()) =>
            {
                let args: Vec<_> =
                    call.args.iter().map(|it| spread(&it.value, to)).collect::<Eval<_>>()?;
                self.each_lane(&args, width, |it| &it[0] + &it[1])?
            }
            Genx::Absi if is_integer && from == to => {
                self.each_lane(&args, width, |it| it[0].abs())?
            }
            Genx::Absf if from == to => self.as_standard(Intrinsic::Fabs, (from, to), &args)?,
            Genx::FpToIntSat { is_signed } if is_lanewise && to.int_width().is_some() => {
                let which = if is_signed { Intrinsic::FptosiSat } else { Intrinsic::FptouiSat };
                self.as_standard(which, (from, to), &args)?
            }
            Genx::IntSat { is_result_signed, is_operand_signed } if is_integer && is_lanewise => {
                let (result, operand) = (sign(is_result_signed), sign(is_operand_signed));
                self.each_lane(&args, width, |it| clamp(&it[0], operand, width, result))?
            }
            Genx::Sat if from == to => {
                let kind = format_of(to)?;
                let without_nans = |lane: &Val| match lane {
                    Val::Nan { .. } => Val::Bits(Int::zero(width)),
                    lane => lane.clone(),
                };
                let value = self.lanewise(&args, |_, it| Ok(without_nans(&it[0])))?;
                self.each_lane(&[value], width, |it| saturate(kind, &it[0]))?
            }
            Genx::All | Genx::Any if from.scalar() == Type::I1 && to == Type::I1 => {
                let join =
                    |it: &[Int]| if genx == Genx::All { &it[0] & &it[1] } else { &it[0] | &it[1] };
                let mut result = Val::bool(genx == Genx::All);
                for lane in args[0].lanes() {
                    result = self.each_lane(&[result, lane.clone()], 1, join)?;
                }
                result
            }
            _ => return Ok(None),
        }))
    }

    /// On GenX a global is a register: it has no alignment, and `volatile` only keeps it there.
    pub fn is_genx_global(&mut self, pointer: &Val) -> bool {
        let Val::Pointer(Pointer { object: Some(id), .. }) = *pointer else { return false };
        self.module.arch() == Some(Arch::GenX)
            && self.object(id).is_ok_and(|it| matches!(it.kind, Kind::Global(_)))
    }

    fn each_lane(&mut self, args: &[Val], width: u32, op: impl Fn(&[Int]) -> Int) -> Eval<Val> {
        self.lanewise(args, |interpreter, it| {
            interpreter.lift(it, width, Hazard::None, |it| Ok(Val::Bits(op(it))))
        })
    }

    fn as_standard(
        &mut self,
        which: Intrinsic,
        (from, to): (Type, Type),
        args: &[Val],
    ) -> Eval<Val> {
        self.lanewise(args, |interpreter, it| {
            let lane = interpreter.float_intrinsic(
                which,
                Flags::empty(),
                (from.scalar(), to.scalar()),
                it,
            )?;
            lane.or_unsupported("this GenX intrinsic")
        })
    }

    fn number(&mut self, value: &Val) -> Eval<i64> {
        let number = self.definite(value, "a region is")?.to_i64();
        number.filter(|&it| i32::try_from(it).is_ok()).or_unsupported("this region")
    }

    /// Where each element of a value of type `ty` lies. `shape` has the vertical stride, the
    /// width, the stride and the offset in bytes, or one for each row.
    fn positions(&mut self, shape: &[Val], ty: Type) -> Eval<Vec<Option<i64>>> {
        let (vstride, width, stride) =
            (self.number(&shape[0])?, self.number(&shape[1])?.max(1), self.number(&shape[2])?);
        let bytes = i64::from(self.width(ty) / 8).max(1);
        let starts: Vec<_> =
            shape[3].lanes().iter().map(|it| self.number(it)).collect::<Eval<_>>()?;
        let position = |at: i64| {
            let (start, row) = match shape[3] {
                Val::Members(_) => (*starts.get((at / width) as usize)?, 0),
                _ => (starts[0], at / width * vstride),
            };
            if start % bytes == 0 { Some(start / bytes + row + at % width * stride) } else { None }
        };
        Ok((0..lane_count(ty)).map(position).collect())
    }

    fn read_region(&mut self, call: &Call, args: &[Val]) -> Eval<Val> {
        let positions = self.positions(&args[1..], call.inst.ty)?;
        Ok(gather(&args[0], positions.into_iter(), call.inst.ty))
    }

    fn write_region(&mut self, call: &Call, args: &[Val]) -> Eval<Val> {
        let positions = self.positions(&args[2..], call.args[1].ty)?;
        self.scatter(args, &positions, &args[7], call.inst.ty)
    }

    /// `args` start with the old vector and the new elements.
    fn scatter(
        &mut self,
        args: &[Val],
        positions: &[Option<i64>],
        mask: &Val,
        ty: Type,
    ) -> Eval<Val> {
        let mut lanes = args[0].lanes().to_vec();
        self.burn(lanes.len() as u64 / 8)?;
        for (at, (new, position)) in args[1].lanes().iter().zip(positions).enumerate() {
            let Some(enabled) =
                mask.lanes().get(at).or(Some(mask).filter(|it| it.masks().is_some()))
            else {
                return unsupported("a mask of another length than its region");
            };
            match position.and_then(|it| lanes.get_mut(usize::try_from(it).ok()?)) {
                Some(old) => *old = self.select(enabled, new, old, ty.scalar())?,
                None => return undefined("a region is written outside its vector"),
            }
        }
        Ok(packed(lanes, ty))
    }
}

fn lane_count(ty: Type) -> i64 {
    ty.lanes().map_or(1, i64::from)
}

fn packed(lanes: Vec<Val>, ty: Type) -> Val {
    if ty.is_vector() { Val::Members(lanes.into()) } else { lanes[0].clone() }
}

/// What lies outside the vector is poison.
fn gather(vector: &Val, positions: impl Iterator<Item = Option<i64>>, ty: Type) -> Val {
    let lane =
        |position: Option<i64>| vector.lanes().get(usize::try_from(position?).ok()?).cloned();
    packed(positions.map(|it| lane(it).unwrap_or(Val::Poison)).collect(), ty)
}

/// A value of one lane in every lane of `ty`.
fn spread(value: &Val, ty: Type) -> Eval<Val> {
    match (value.lanes(), lane_count(ty) as usize) {
        ([lane], count) => Ok(packed(vec![lane.clone(); count], ty)),
        (lanes, count) if lanes.len() == count => Ok(value.clone()),
        _ => unsupported("addresses of different lengths"),
    }
}

fn clamp(value: &Int, own: Signedness, width: u32, sign: Signedness) -> Int {
    let wide = value.width().max(width) + 1;
    let [low, high] =
        [Int::min(width, sign), Int::max(width, sign)].map(|it| it.resize(wide, sign));
    let value = value.resize(wide, own);
    let clamped = match (value.compare(&low, Signed), value.compare(&high, Signed)) {
        (Ordering::Less, _) => low,
        (_, Ordering::Greater) => high,
        _ => value,
    };
    clamped.resize(width, sign)
}

/// Positive floats are in the order of their bits.
fn saturate(kind: FloatKind, value: &Int) -> Int {
    let one = convert(FloatKind::Float, kind, &Int::new(32, 1f32.to_bits().into()));
    match value.compare(&one, Signed) {
        _ if is_nan(kind, value) || value.is_negative() => Int::zero(kind.width()),
        Ordering::Greater => one,
        _ => value.clone(),
    }
}
