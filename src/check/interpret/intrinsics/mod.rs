//! The target-independent intrinsics.

pub mod float;
pub mod genx;
pub mod integer;
pub mod vector;
pub mod x86;

use crate::check::interpret::calls::Call;
use crate::check::interpret::calls::promise::Promises;
use crate::check::interpret::flow::Frame;
use crate::check::interpret::memory::access::Request;
use crate::check::interpret::memory::{Backing, Kind, Life};
use crate::check::interpret::operations::Operation;
use crate::check::interpret::{
    Byte, Eval, Interpreter, OrUnsupported, Pointer, Stop, Val, undefined, unsupported,
};
use crate::ir::{BinaryOp, ConstKind, Flags, Int, Intrinsic, MetadataOperand, Type};
use integer::overflow_test;

impl Interpreter<'_> {
    pub fn intrinsic(&mut self, which: Intrinsic, frame: &Frame, call: &Call) -> Eval<Val> {
        use Intrinsic::*;
        let (inst, to) = (call.inst, call.inst.ty);
        let args: Vec<Val> = call.args.iter().map(|it| it.value.clone()).collect();
        let from = call.args.first().map_or(to, |first| first.ty);
        let (done, flags) = (|()| Val::void(), self.flags_of(inst));
        if matches!(which, Memcpy | MemcpyInline | Memmove | Memset | MemsetInline)
            && args.last() == Some(&Val::bool(true))
        {
            self.note_volatile_transfer(call)?;
        }
        match (which, &args[..]) {
            (Memcpy | MemcpyInline | Memmove, [to, from, length, _]) => {
                let length = self.count(length)?;
                self.copy(
                    inst,
                    (to, call.args[0].align()),
                    (from, call.args[1].align()),
                    length,
                    which == Memmove,
                )
                .map(done)
            }
            // Up to LLVM 6 the alignment was an operand, and later releases still read that form.
            (Memcpy | Memmove, [to, from, length, align, _]) => {
                let (length, align) = (self.count(length)?, self.count(align)?);
                self.copy(inst, (to, align), (from, align), length, which == Memmove).map(done)
            }
            (Memset, [to, byte, length, align, _]) => {
                let (length, align) = (self.count(length)?, self.count(align)?);
                self.fill(inst, (to, align), byte, length).map(done)
            }
            (Memset | MemsetInline, [to, byte, length, _]) => {
                let length = self.count(length)?;
                self.fill(inst, (to, call.args[0].align()), byte, length).map(done)
            }
            (MaskedLoad | MaskedStore | MaskedGather | MaskedScatter, [_, _, _] | [_, _, _, _]) => {
                self.masked(which, call)
            }
            (LifetimeStart | LifetimeEnd, [.., pointer]) => {
                self.mark_lifetime(pointer, which == LifetimeStart).map(done)
            }
            (Assume, [condition]) => self.assume(condition, frame, call).map(done),
            (Expect | ExpectWithProbability | ThreadlocalAddress, [value, ..]) => Ok(value.clone()),
            (ExperimentalNoaliasScopeDecl, [_]) => {
                if let Some(&ConstKind::Metadata(MetadataOperand::Node(scopes))) =
                    inst.args()[0].constant().map(|it| &it.get().kind)
                {
                    self.restart_scopes(scopes);
                    self.open_scope(scopes);
                }
                Ok(Val::void())
            }
            (Sideeffect, _) if self.program.is_trial => {
                self.note_progress();
                Ok(Val::void())
            }
            (Donothing | Sideeffect | Stackrestore, _) => Ok(Val::void()),
            (Stacksave, _) => Ok(Val::Pointer(Pointer::default())),
            (Trap, _) if !self.contracts.iter().any(|it| it.must_return) => {
                Err(Stop::Ended("llvm.trap".into()))
            }
            // The optimiser answers these as well as it happens to be able to.
            (IsConstant, _) if self.world.is_closed() => Ok(Val::bool(self.is_shuffled())),
            (Objectsize, [pointer, ..])
                if self.is_shuffled()
                    && let Some((pointer, id)) = self.target(pointer)? =>
            {
                let end = self.object(id).map(|it| it.base + it.size)?;
                Ok(Val::Bits(Int::new(self.width(to), (end - pointer.address).into())))
            }
            (Objectsize, [_, Val::Bits(wants_least), ..]) if self.world.is_closed() => Ok(
                Val::Bits(Int::signed(self.width(to), if wants_least.is_zero() { -1 } else { 0 })),
            ),
            (Ptrmask, [_, _]) => self.lanewise(&args, |interpreter, lane| {
                Ok(
                    match (interpreter.settle(&lane[0], true), interpreter.settle(&lane[1], false))
                    {
                        (Some(Val::Pointer(it)), Some(Val::Bits(mask))) => {
                            interpreter.address(&lane[0], from);
                            Val::Pointer(Pointer {
                                address: it.address & mask.to_u64().unwrap_or_default(),
                                ..it
                            })
                        }
                        _ => Val::Poison,
                    },
                )
            }),
            (VectorReverse, [vector]) => {
                Ok(Val::Members(vector.lanes().iter().rev().cloned().collect()))
            }
            _ if let Some(step) = reduction_step(which) => self.reduce(step, flags, to, &args),
            _ if let Some((op, sign)) = overflow_test(which) => {
                self.with_overflow(op, sign, from, &args)
            }
            _ => {
                let result = self.lanewise(&args, |interpreter, lane| {
                    let known = match from.float_kind() {
                        Some(_) => interpreter.float_intrinsic(which, flags, (from, to), lane)?,
                        None => interpreter.integer_intrinsic(which, from, to, lane)?,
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

    /// A volatile `memcpy` or the like is an event, unless all the memory is the run's own.
    fn note_volatile_transfer(&mut self, call: &Call) -> Eval<()> {
        let is_outside = |it: &Val| matches!(it, Val::Pointer(Pointer { object: Some(id), .. }) if !id.is_local());
        if !call.args.iter().any(|it| is_outside(&it.value)) {
            return Ok(());
        }
        self.note_volatile(true, call.args.iter().map(|it| (it.ty, it.value.clone())).collect())
    }

    /// Folds the lanes from the left, after the start value if there is one.
    fn reduce(&mut self, step: Fold, flags: Flags, ty: Type, args: &[Val]) -> Eval<Val> {
        let mut lanes = args.iter().flat_map(Val::lanes).cloned();
        let first = lanes.next().or_unsupported("an intrinsic with the wrong types")?;
        lanes.try_fold(first, |so_far, lane| {
            let known = match step {
                Fold::Instruction(op) => {
                    Some(self.operate(Operation::binary(op, flags, ty), &[so_far, lane])?)
                }
                Fold::Intrinsic(which) if ty.float_kind().is_some() => {
                    self.float_intrinsic(which, flags, (ty, ty), &[so_far, lane])?
                }
                Fold::Intrinsic(which) => self.integer_intrinsic(which, ty, ty, &[so_far, lane])?,
            };
            known.or_unsupported("this reduction")
        })
    }

    fn assume(&mut self, condition: &Val, frame: &Frame, call: &Call) -> Eval<()> {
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

    fn mark_lifetime(&mut self, pointer: &Val, starts: bool) -> Eval<()> {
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
    fn masked(&mut self, which: Intrinsic, call: &Call) -> Eval<Val> {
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
                &Val::Pointer(base) => (Val::Pointer(base.plus(length * index as u64)), 1),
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

/// What a reduction folds the lanes with.
#[derive(Clone, Copy)]
enum Fold {
    Instruction(BinaryOp),
    Intrinsic(Intrinsic),
}

fn reduction_step(which: Intrinsic) -> Option<Fold> {
    match <&str>::from(which).strip_prefix("vector_reduce_")? {
        "fmax" => Some(Fold::Intrinsic(Intrinsic::Maxnum)),
        "fmin" => Some(Fold::Intrinsic(Intrinsic::Minnum)),
        name => name.parse().map(Fold::Instruction).or(name.parse().map(Fold::Intrinsic)).ok(),
    }
}
