//! Calls: their attributes, and the intrinsics that only compute.

use super::Encoded;
use super::attributes::admit;
use super::choice::Role;
use super::encoder::Encoder;
use crate::check::semantics::{Contract, Position, attrs_at, call_contract, x86};

use super::integer;
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::value::{Lane, Symbolic, lane_types};
use crate::ir::{AttrWord, CallSite, Inst, Intrinsic, Module};

pub fn never_returns(module: &Module, inst: &Inst) -> bool {
    let lists = attrs_at(module, inst, Position::Function);
    lists.into_iter().any(|attrs| module.has(attrs, AttrWord::NoReturn))
}

/// How an intrinsic's result is made of the lanes of its arguments.
#[derive(Clone, Copy)]
enum Form {
    Integer,
    Float,
    Reduction,
    Special,
}

/// What is known of a callee that only computes.
enum Meaning {
    Generic(Intrinsic, Form),
    X86(x86::Operation),
}

fn form_of(intrinsic: Intrinsic) -> Option<Form> {
    use Intrinsic::*;
    Some(match intrinsic {
        Abs
        | Smax
        | Smin
        | Umax
        | Umin
        | Scmp
        | Ucmp
        | Ctpop
        | Ctlz
        | Cttz
        | Bswap
        | Bitreverse
        | Fshl
        | Fshr
        | SaddSat
        | UaddSat
        | SsubSat
        | UsubSat
        | SshlSat
        | UshlSat
        | Expect
        | ExpectWithProbability => Form::Integer,
        Fabs | Canonicalize | Copysign | Sqrt | Fma | Fmuladd | IsFpclass | FptosiSat
        | FptouiSat | Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum | Floor
        | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint => Form::Float,
        VectorReduceAdd | VectorReduceMul | VectorReduceAnd | VectorReduceOr | VectorReduceXor
        | VectorReduceSmax | VectorReduceSmin | VectorReduceUmax | VectorReduceUmin => {
            Form::Reduction
        }
        Assume | Donothing | VectorReverse | Ptrmask => Form::Special,
        _ => integer::checked_operation(intrinsic).map(|_| Form::Special)?,
    })
}

impl<'t> Encoder<'_, '_, 't> {
    pub fn call(&mut self, inst: &Inst, site: &CallSite) -> Encoded<Vec<Lane<'t>>> {
        if inst.intrinsic() == Some(Intrinsic::Assume)
            && !site.bundles.is_empty()
            && self.shared.model != MemoryModel::Events
        {
            self.assume_bundles(inst, site)?;
        }
        let types = inst.args().iter().map(|&arg| self.function.type_of(arg));
        let is_plain = types.chain([inst.ty]).all(|ty| self.has_plain_arithmetic(ty));
        let form = match inst.intrinsic() {
            _ if !is_plain => None,
            Some(Intrinsic::Assume) if self.shared.model != MemoryModel::Events => {
                Some(Meaning::Generic(Intrinsic::Assume, Form::Special))
            }
            _ if !site.bundles.is_empty() => None,
            Some(intrinsic) => form_of(intrinsic).map(|form| Meaning::Generic(intrinsic, form)),
            None => x86::Operation::of(inst).map(Meaning::X86),
        };
        let Some(meaning) = form else { return self.event(inst) };
        // The intrinsic's meaning is known, so what is promised of it as a whole says nothing more.
        let mut contract = call_contract(self.module, inst);
        let is_after = self.role == Role::After;
        contract
            .0
            .retain(|it| it.meaning.must_stay() || is_after && it.position != Position::Function);
        admit(&Contract::default(), &contract)?;
        self.refuse_metadata(inst)?;
        self.ub_if(self.terms.bool(never_returns(self.module, inst)));
        let mut args = Vec::new();
        for index in 0..inst.args().len() {
            let arg = self.argument(inst, index)?;
            args.push(self.absorb(arg));
        }
        let widths = lane_types(self.module, inst.ty)?.into_iter();
        let widths = Vec::from_iter(widths.map(|ty| self.lane_width(ty)));
        let lanes = match meaning {
            Meaning::Generic(intrinsic, form) => self.intrinsic(inst, intrinsic, form, &args)?,
            Meaning::X86(operation) => {
                super::x86::lanes(operation, &args[0], &args[1], self.lane_width(inst.ty.scalar()))
            }
        };
        if !widths.into_iter().eq(lanes.iter().map(|lane| lane.bits.width())) {
            return Err(MISUSED.into());
        }
        let mut result = Symbolic { lanes, picks: std::mem::take(&mut self.picks) };
        self.constrain_result(&mut result, inst, &attrs_at(self.module, inst, Position::Result))?;
        Ok(self.absorb(result))
    }

    /// An operand as the callee gets it.
    pub fn argument(&mut self, inst: &Inst, index: usize) -> Encoded<Symbolic<'t>> {
        let operand = inst.operands[index];
        let mut value = self.read(operand)?;
        let attrs = attrs_at(self.module, inst, Position::Param(index));
        self.constrain(&mut value, self.function.type_of(operand), &attrs)?;
        Ok(value)
    }

    fn intrinsic(
        &mut self,
        inst: &Inst,
        intrinsic: Intrinsic,
        form: Form,
        args: &[Vec<Lane<'t>>],
    ) -> Encoded<Vec<Lane<'t>>> {
        if !self.is_well_typed(inst, intrinsic, form) {
            return Err(MISUSED.into());
        }
        let width = self.lane_width(inst.ty.scalar());
        let integer = |lanes: &[Lane<'t>]| -> Encoded<Lane<'t>> {
            let bits: Vec<_> = lanes.iter().map(|lane| lane.bits).collect();
            let (bits, poison) = integer::intrinsic(intrinsic, &bits, width).ok_or(MISUSED)?;
            Ok(Lane::from(bits, lanes).poison_if(poison))
        };
        match (form, args) {
            (Form::Integer, _) => self.lanewise(args, |_, lanes| integer(lanes)),
            (Form::Float, _) => {
                let from = self.function.type_of(inst.operands[0]).scalar();
                self.lanewise(args, |this, lanes| this.float_operation(inst, from, lanes))
            }
            (Form::Reduction, [lanes]) => {
                Ok(vec![lanes[1..].iter().try_fold(lanes[0], |all, &lane| integer(&[all, lane]))?])
            }
            _ => self.special(intrinsic, args),
        }
    }

    /// Whether the arguments are scalars or vectors of the kind that the intrinsic takes.
    fn is_well_typed(&self, inst: &Inst, intrinsic: Intrinsic, form: Form) -> bool {
        use Intrinsic::*;
        let types: Vec<_> = inst.args().iter().map(|&arg| self.function.type_of(arg)).collect();
        let Some((first, rest)) = types.split_first() else { return intrinsic == Donothing };
        let is_first_right = match form {
            Form::Float => first.float_kind().is_some(),
            _ if intrinsic == Ptrmask => first.address_space().is_some(),
            Form::Integer | Form::Reduction if !matches!(intrinsic, Scmp | Ucmp) => {
                first.int_width().is_some() && first.scalar() == inst.ty.scalar()
            }
            _ => first.int_width().is_some() || intrinsic == VectorReverse,
        };
        is_first_right
            && rest.iter().all(|ty| match intrinsic {
                Abs | Ctlz | Cttz => ty.int_width() == Some(1),
                IsFpclass | Ptrmask | ExpectWithProbability => !ty.is_aggregate(),
                _ => ty == first,
            })
    }

    fn special(&mut self, intrinsic: Intrinsic, args: &[Vec<Lane<'t>>]) -> Encoded<Vec<Lane<'t>>> {
        match (intrinsic, args) {
            (Intrinsic::Donothing, []) => Ok(Vec::new()),
            (Intrinsic::Assume, [fact]) => {
                self.ub_if(fact[0].poison | fact[0].bits.is_zero());
                Ok(Vec::new())
            }
            (Intrinsic::VectorReverse, [lanes]) => Ok(lanes.iter().rev().copied().collect()),
            (Intrinsic::Ptrmask, [_, _]) => self.lanewise(args, |_, lanes| {
                let (pointer, mask) = (Pointer::from(lanes[0].bits), lanes[1].bits);
                if mask.width() != pointer.address.width() {
                    return Err(MISUSED.into());
                }
                Ok(Lane::from(Pointer { address: pointer.address & mask, ..pointer }.bits(), lanes))
            }),
            (_, [_, _]) if let Some((op, sign)) = integer::checked_operation(intrinsic) => {
                let both = self.lanewise(args, |_, lanes| {
                    let (a, b) = (lanes[0].bits, lanes[1].bits);
                    let overflows = integer::overflows(op, a, b, sign);
                    Ok((Lane::from(a.binary(op, b), lanes), Lane::from(overflows, lanes)))
                })?;
                Ok(both.iter().map(|it| it.0).chain(both.iter().map(|it| it.1)).collect())
            }
            _ => Err(MISUSED.into()),
        }
    }
}

const MISUSED: &str = "an intrinsic is called with the wrong types";
