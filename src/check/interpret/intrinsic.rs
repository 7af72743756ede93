//! The target-independent intrinsics.

use super::access::Request;
use super::call::Call;
use super::flow::Frame;
use super::memory::{Backing, Kind, Life};
use super::operation::Operation;
use super::promise::Promises;
use super::value::Hazard;
use super::{Byte, Machine, Pointer, Run, Stop, Val, undefined, unsupported};
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{BinaryOp, Flags, Int, Intrinsic, Op, Type};

impl Machine<'_> {
    pub(super) fn intrinsic(&mut self, which: Intrinsic, frame: &Frame, call: &Call) -> Run<Val> {
        use Intrinsic::*;
        let (inst, to) = (call.inst, call.inst.ty);
        let args: Vec<Val> = call.args.iter().map(|it| it.value.clone()).collect();
        let from = call.args.first().map_or(to, |first| first.ty);
        let align =
            |index: usize| call.args[index].promises.iter().map(|it| it.align).fold(1, u64::max);
        let done = |()| Val::void();
        match (which, &args[..]) {
            (Memcpy | MemcpyInline | Memmove, [to, from, length, _]) => {
                let length = self.count(length)?;
                self.copy(inst, (to, align(0)), (from, align(1)), length, which == Memmove)
                    .map(done)
            }
            (Memset | MemsetInline, [to, byte, length, _]) => {
                let length = self.count(length)?;
                self.fill(inst, (to, align(0)), byte, length).map(done)
            }
            (MaskedLoad | MaskedStore | MaskedGather | MaskedScatter, [_, _, _] | [_, _, _, _]) => {
                self.masked(which, call)
            }
            (LifetimeStart | LifetimeEnd, [.., pointer]) => {
                self.mark_lifetime(pointer, which == LifetimeStart).map(done)
            }
            (Assume, [condition]) => self.assume(condition, frame, call).map(done),
            (Expect | ExpectWithProbability | ThreadlocalAddress, [value, ..]) => Ok(value.clone()),
            (Donothing | Sideeffect | ExperimentalNoaliasScopeDecl | Stackrestore, _) => {
                Ok(Val::void())
            }
            (Stacksave, _) => Ok(Val::Pointer(Pointer::default())),
            (Trap, _) if !self.contracts.iter().any(|it| it.must_return) => {
                Err(Stop::Ended("llvm.trap".into()))
            }
            // The optimiser answers these as well as it happens to be able to.
            (IsConstant, _) if self.world.is_closed() => Ok(Val::bool(false)),
            (Objectsize, [_, Val::Bits(wants_least), ..]) if self.world.is_closed() => Ok(
                Val::Bits(Int::signed(self.width(to), if wants_least.is_zero() { -1 } else { 0 })),
            ),
            (Ptrmask, [_, _]) => self.lanewise(&args, |machine, lane| {
                Ok(match (machine.settle(&lane[0], true), machine.settle(&lane[1], false)) {
                    (Some(Val::Pointer(it)), Some(Val::Bits(mask))) => {
                        machine.address(&lane[0], from);
                        Val::Pointer(Pointer {
                            address: it.address & mask.to_u64().unwrap_or_default(),
                            ..it
                        })
                    }
                    _ => Val::Poison,
                })
            }),
            (VectorReverse, [vector]) => {
                Ok(Val::Members(vector.lanes().iter().rev().cloned().collect()))
            }
            _ if let Some(step) = reduction_step(which) => self.reduce(step, inst.flags, to, &args),
            _ if let Some((op, sign)) = overflow_test(which) => {
                self.with_overflow(op, sign, from, &args)
            }
            _ => {
                let result = self.lanewise(&args, |machine, lane| {
                    let known = match from.float_kind() {
                        Some(_) => machine.float_intrinsic(which, inst.flags, (from, to), lane)?,
                        None => machine.integer_intrinsic(which, from, to, lane)?,
                    };
                    known.ok_or(Stop::Unsupported(String::new()))
                });
                match result {
                    Err(Stop::Unsupported(reason)) if reason.is_empty() => self.call_outside(call),
                    result => result,
                }
            }
        }
    }

    /// On one lane. `None` for an intrinsic that is not plain integer arithmetic.
    pub(super) fn integer_intrinsic(
        &mut self,
        which: Intrinsic,
        from: Type,
        to: Type,
        args: &[Val],
    ) -> Run<Option<Val>> {
        use Intrinsic::*;
        let (width, result_width) = (self.width(from), self.width(to));
        let sign = if matches!(which, Smax | Smin | Scmp | SaddSat | SsubSat | SshlSat) {
            Signed
        } else {
            Unsigned
        };
        let number = |value: u32| Int::new(width, value.into());
        let limit =
            |is_low: bool| if is_low { Int::min(width, sign) } else { Int::max(width, sign) };
        let op: &dyn Fn(&[Int]) -> Val = match (which, args.len()) {
            (Abs, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0] == Int::min(width, Signed), it[0].abs())
            }
            (Smax | Umax, 2) => {
                &|it| Val::Bits(it[usize::from(it[0].compare(&it[1], sign).is_lt())].clone())
            }
            (Smin | Umin, 2) => {
                &|it| Val::Bits(it[usize::from(it[0].compare(&it[1], sign).is_gt())].clone())
            }
            (Scmp | Ucmp, 2) => {
                &|it| Val::Bits(Int::signed(result_width, it[0].compare(&it[1], sign) as i128))
            }
            (Ctpop, 1) => &|it| Val::Bits(number(it[0].count_ones())),
            (Ctlz, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0].is_zero(), number(it[0].leading_zeros()))
            }
            (Cttz, 2) => {
                &|it| Val::unless(it[1].is_one() && it[0].is_zero(), number(it[0].trailing_zeros()))
            }
            (Bswap, 1) => &|it| Val::Bits(reverse(&it[0], 8)),
            (Bitreverse, 1) => &|it| Val::Bits(reverse(&it[0], 1)),
            (Fshl | Fshr, 3) => &|it| {
                let wide = it[2]
                    .resize(width.max(32), Unsigned)
                    .div_rem(&Int::new(width.max(32), width.into()), Unsigned);
                let amount = wide.and_then(|(_, rest)| rest.to_u64()).unwrap_or_default() as u32;
                let left = if which == Fshl { amount } else { width - amount };
                Val::Bits(&it[0].shl(left) | &it[1].lshr(width - left))
            },
            (SaddSat | UaddSat, 2) => &|it| {
                Val::Bits(if it[0].add_overflows(&it[1], sign) {
                    limit(sign == Signed && it[0].is_negative())
                } else {
                    &it[0] + &it[1]
                })
            },
            (SsubSat | UsubSat, 2) => &|it| {
                Val::Bits(if it[0].sub_overflows(&it[1], sign) {
                    limit(sign == Unsigned || it[0].is_negative())
                } else {
                    &it[0] - &it[1]
                })
            },
            (SshlSat | UshlSat, 2) => &|it| {
                let Some(amount) = it[1].to_shift() else { return Val::Poison };
                let shifted = it[0].shl(amount);
                let back = if sign == Signed { shifted.ashr(amount) } else { shifted.lshr(amount) };
                Val::Bits(if back == it[0] {
                    shifted
                } else {
                    limit(sign == Signed && it[0].is_negative())
                })
            },
            _ => return Ok(None),
        };
        let fits = |(index, arg): (usize, &Val)| {
            arg.masks().is_none_or(|(bits, _)| {
                bits.width() == width || index == 1 && matches!(which, Abs | Ctlz | Cttz)
            })
        };
        if from.int_width().is_none() || !args.iter().enumerate().all(fits) {
            return unsupported("an intrinsic with the wrong types");
        }
        let hazard = Hazard::poison_if(matches!(which, Abs | Ctlz | Cttz | SshlSat | UshlSat));
        self.lift(args, result_width, hazard, |bits| Ok(op(bits))).map(Some)
    }

    fn with_overflow(
        &mut self,
        op: BinaryOp,
        sign: Signedness,
        ty: Type,
        args: &[Val],
    ) -> Run<Val> {
        if args.len() != 2 {
            return unsupported("an intrinsic with the wrong types");
        }
        let result = self.operate(
            Operation { op: Op::Binary(op), flags: Flags::empty(), from: ty, to: ty },
            args,
        )?;
        let overflows = |it: &[Int]| match op {
            BinaryOp::Add => it[0].add_overflows(&it[1], sign),
            BinaryOp::Sub => it[0].sub_overflows(&it[1], sign),
            _ => it[0].mul_overflows(&it[1], sign),
        };
        // With undef operands the two members belong together, which picking twice would miss.
        if args.iter().any(|it| it.any(&|it| matches!(it, Val::Undef(_)))) && !self.must_cover() {
            let settled = args.iter().map(|arg| {
                self.lanewise(std::slice::from_ref(arg), |machine, lane| {
                    Ok(machine.settle(&lane[0], false).unwrap_or(Val::Poison))
                })
            });
            let settled = settled.collect::<Run<Vec<_>>>()?;
            return self.with_overflow(op, sign, ty, &settled);
        }
        let flag = self.lanewise(args, |machine, lane| {
            machine.lift(lane, 1, Hazard::None, |it| Ok(Val::bool(overflows(it))))
        })?;
        Ok(Val::Members([result, flag].into()))
    }

    /// Folds the lanes from the left, after the start value if there is one.
    fn reduce(
        &mut self,
        step: Result<BinaryOp, Intrinsic>,
        flags: Flags,
        ty: Type,
        args: &[Val],
    ) -> Run<Val> {
        let mut lanes = args.iter().flat_map(Val::lanes).cloned();
        let first =
            lanes.next().map_or_else(|| unsupported("an intrinsic with the wrong types"), Ok)?;
        lanes.try_fold(first, |so_far, lane| {
            let known = match step {
                Ok(op) => Some(self.operate(
                    Operation { op: Op::Binary(op), flags, from: ty, to: ty },
                    &[so_far, lane],
                )?),
                Err(which) if ty.float_kind().is_some() => {
                    self.float_intrinsic(which, flags, (ty, ty), &[so_far, lane])?
                }
                Err(which) => self.integer_intrinsic(which, ty, ty, &[so_far, lane])?,
            };
            known.map_or_else(|| unsupported("this reduction"), Ok)
        })
    }

    fn assume(&mut self, condition: &Val, frame: &Frame, call: &Call) -> Run<()> {
        if self.definite(condition, "an assumption that is")?.is_zero() {
            return undefined("an assumption is false");
        }
        let mut rest = &call.inst.operands[call.args.len()..];
        for bundle in call.inst.op.call_site().into_iter().flat_map(|site| &site.bundles) {
            let operands = rest.split_off(..bundle.operands).unwrap_or_default();
            let mut values = self.values(frame, operands)?;
            let mut promises = Promises { is_defined: true, ..Promises::default() };
            match (bundle.tag.trim_matches('"'), &mut values[..]) {
                ("ignore" | "cold", _) => continue,
                ("noundef", [_]) => {}
                ("nonnull", [_]) => promises.is_non_null = true,
                ("align", [_, align]) => promises.align = self.count(align)?,
                ("align", [Val::Pointer(pointer), align, offset]) => {
                    pointer.address = pointer.address.wrapping_sub(self.count(offset)?);
                    promises.align = self.count(align)?;
                }
                ("dereferenceable", [_, bytes]) => promises.dereferenceable = self.count(bytes)?,
                (tag, _) => return unsupported(format!("the assumption \"{tag}\"")),
            }
            self.hold_to(
                &promises,
                values[0].clone(),
                frame.function.type_of(operands[0]),
                "a value in an assumption",
            )?;
        }
        Ok(())
    }

    fn mark_lifetime(&mut self, pointer: &Val, starts: bool) -> Run<()> {
        let Val::Pointer(Pointer { object: Some(id), address, .. }) = *pointer else {
            return Ok(());
        };
        let object = self.object(id)?;
        if object.kind == Kind::Stack && object.base == address && object.life != Life::Dead {
            return self.end_life(id, if starts { Life::Live } else { Life::Dormant });
        }
        // On other memory, older releases only make the contents poison.
        if self.must_cover() {
            self.object(id)?.reset(Backing::Every(Byte::POISON));
        }
        Ok(())
    }

    /// Up to LLVM 21 the alignment is the operand after the pointer, and since then its attribute.
    fn masked(&mut self, which: Intrinsic, call: &Call) -> Run<Val> {
        let is_write = matches!(which, Intrinsic::MaskedStore | Intrinsic::MaskedScatter);
        let at = usize::from(is_write);
        let (address, has_operand) = (&call.args[at], call.args.len() == 4);
        let align = if has_operand {
            self.count(&call.args[at + 1].value)?
        } else {
            address.promises[0].align
        };
        let mask = &call.args[at + 1 + usize::from(has_operand)].value;
        let data = if is_write { &call.args[0] } else { &call.args[call.args.len() - 1] };
        let (element, mut lanes) = (data.ty.scalar(), data.value.lanes().to_vec());
        let length = self.layout(element)?.stored;
        if !self.width(element).is_multiple_of(8) {
            return unsupported("a masked access to lanes that are not whole bytes");
        }
        for (index, (lane, is_on)) in lanes.iter_mut().zip(mask.lanes()).enumerate() {
            match self.settle(is_on, false) {
                Some(is_on) if is_on == Val::bool(false) => continue,
                Some(_) => {}
                None => return unsupported("a mask with poison or undef"),
            }
            let (pointer, align) = match &address.value {
                Val::Members(pointers) => {
                    (pointers.get(index).cloned().unwrap_or(Val::Poison), align)
                }
                &Val::Pointer(base) if base.address % align.max(1) != 0 => {
                    (address.value.clone(), align)
                }
                &Val::Pointer(base) => (
                    Val::Pointer(Pointer {
                        address: base.address.wrapping_add(length * index as u64),
                        ..base
                    }),
                    1,
                ),
                other => (other.clone(), 1),
            };
            let spot =
                self.reach(&pointer, Request { inst: call.inst, length, align, is_write })?;
            if is_write {
                self.store(spot, lane, element)?
            } else {
                *lane = self.load(spot, element)?
            }
        }
        Ok(if is_write { Val::void() } else { Val::Members(lanes.into()) })
    }
}

fn overflow_test(which: Intrinsic) -> Option<(BinaryOp, Signedness)> {
    use Intrinsic::*;
    Some(match which {
        SaddWithOverflow => (BinaryOp::Add, Signed),
        UaddWithOverflow => (BinaryOp::Add, Unsigned),
        SsubWithOverflow => (BinaryOp::Sub, Signed),
        UsubWithOverflow => (BinaryOp::Sub, Unsigned),
        SmulWithOverflow => (BinaryOp::Mul, Signed),
        UmulWithOverflow => (BinaryOp::Mul, Unsigned),
        _ => return None,
    })
}

/// The instruction, or else the intrinsic, that a reduction folds with.
fn reduction_step(which: Intrinsic) -> Option<Result<BinaryOp, Intrinsic>> {
    let name = <&str>::from(which).strip_prefix("vector_reduce_")?;
    Some(match name {
        "fmax" => Err(Intrinsic::Maxnum),
        "fmin" => Err(Intrinsic::Minnum),
        _ => name.parse().ok().map(Ok).or(name.parse().ok().map(Err))?,
    })
}

/// The groups of `size` bits in the opposite order.
fn reverse(value: &Int, size: u32) -> Int {
    let (width, mask) = (value.width(), Int::low_bits(value.width(), size));
    (0..width / size)
        .fold(Int::zero(width), |all, group| &all.shl(size) | &(&value.lshr(group * size) & &mask))
}
