//! Attributes and metadata. Those that speak of a value become poison and undefined behaviour.
//! The rest form a contract, to which the after side may add nothing.

use super::Encoded;
use super::encoder::Encoder;
use super::float::{Float, precision};
use super::pointer::Pointer;
use super::shared::MemoryModel;
use super::term::Term;
use super::value::{Symbolic, lane_types};
use crate::check::semantics::Contract;
use crate::ir::{AttrKind, AttrWord, Attrs, CallSite, Const, Inst, Type, Value};

/// Checks that code under `after` is defined wherever the same code under `before` is, but for the
/// attributes of values, which are encoded.
pub fn admit(before: &Contract, after: &Contract) -> Encoded<()> {
    before.beyond_values(after).map_or(Ok(()), |it| Err(format!("{it} is not modelled")))
}

/// Whether undef and poison are undefined behaviour under this attribute.
pub fn demands_a_value(kind: AttrKind) -> bool {
    use AttrKind::*;
    matches!(kind, Word(AttrWord::NoUndef) | Dereferenceable(_) | DereferenceableOrNull(_))
}

fn is_in_range<'t>(bits: Term<'t>, low: Const, high: Const) -> Encoded<Term<'t>> {
    let bound = |bound: Const| {
        let value = bound.as_int().filter(|value| value.width() == bits.width());
        value.map(|value| bits.terms.int(value.clone())).ok_or("a range has the wrong type")
    };
    Ok((bits - bound(low)?).below(bound(high)? - bound(low)?))
}

impl<'t> Encoder<'_, '_, 't> {
    /// Applies the attributes of a parameter, an argument or a result.
    pub fn constrain(
        &mut self,
        value: &mut Symbolic<'t>,
        ty: Type,
        lists: &[Attrs],
    ) -> Encoded<()> {
        let kinds: Vec<_> = lists.iter().flat_map(|attrs| attrs.kinds()).collect();
        self.constrain_by(value, ty, &kinds)
    }

    fn constrain_by(
        &mut self,
        value: &mut Symbolic<'t>,
        ty: Type,
        kinds: &[AttrKind],
    ) -> Encoded<()> {
        use AttrKind::*;
        if kinds.is_empty() {
            return Ok(());
        }
        let is_copied = kinds.iter().any(|kind| matches!(kind, ByVal(_)));
        for (lane, ty) in value.lanes.iter_mut().zip(lane_types(self.module, ty)?) {
            for &kind in kinds.iter().filter(|kind| !(is_copied && matches!(kind, Align(_)))) {
                *lane = lane.poison_if(self.breaks(kind, lane.bits, ty)?);
            }
        }

        if kinds.iter().copied().any(demands_a_value) {
            self.require_defined(value);
        }
        Ok(())
    }

    fn breaks(&self, kind: AttrKind, bits: Term<'t>, ty: Type) -> Encoded<Term<'t>> {
        let pointer = if ty.is_pointer() { Some(Pointer::from(bits)) } else { None };
        let has_contents =
            self.shared.model != MemoryModel::Events && ty.address_space() == Some(0);
        Ok(match (kind, pointer, ty.float_kind()) {
            (AttrKind::Range { low, high }, ..) => !is_in_range(bits, low, high)?,
            (AttrKind::NoFpClass(mask), _, Some(kind)) => {
                precision(kind).ok_or_else(|| format!("`nofpclass` on {kind} is not modelled"))?;
                Float { kind, bits }.is_in(mask)
            }
            (AttrKind::Word(AttrWord::NonNull), Some(pointer), _) => pointer.address.is_zero(),
            (AttrKind::Align(bytes), Some(pointer), _) => !pointer.is_aligned(bytes),
            (AttrKind::Dereferenceable(bytes @ 1..), Some(pointer), _) if has_contents => {
                !self.is_readable(pointer, pointer.address.like(bytes))
            }
            (AttrKind::DereferenceableOrNull(bytes @ 1..), Some(pointer), _) if has_contents => {
                !pointer.address.is_zero() & !self.is_readable(pointer, pointer.address.like(bytes))
            }
            (AttrKind::Dereferenceable(bytes @ 1..), Some(pointer), _) => {
                !pointer.spans(bytes, self.null_is_valid(ty))
            }
            _ => self.terms.bool(false),
        })
    }

    /// A bundle on `llvm.assume` is an attribute that is undefined behaviour to break.
    pub fn assume_bundles(&mut self, inst: &Inst, site: &CallSite) -> Encoded<()> {
        let mut rest = &inst.operands[inst.args().len()..];
        for bundle in &site.bundles {
            let operands = rest.split_off(..bundle.operands).unwrap_or_default();
            let number = |it: &Value| it.constant()?.as_int()?.to_u64();
            let numbers: Option<Vec<u64>> = operands.iter().skip(1).map(number).collect();
            let ty = operands.first().map_or(Type::VOID, |&it| self.function.type_of(it));
            let is_pointer = ty.is_pointer() && ty.address_space() == Some(0);
            let (kind, offset) = match (bundle.tag.trim_matches('"'), numbers.as_deref()) {
                ("ignore" | "cold", _) => continue,
                ("noundef", Some([])) if ty != Type::VOID => (AttrKind::Word(AttrWord::NoUndef), 0),
                ("nonnull", Some([])) if is_pointer => (AttrKind::Word(AttrWord::NonNull), 0),
                ("dereferenceable", Some(&[bytes @ (1..)])) if is_pointer => {
                    (AttrKind::Dereferenceable(bytes), 0)
                }
                ("align", Some(&[align, ref offset @ ..]))
                    if is_pointer && align.is_power_of_two() && offset.len() < 2 =>
                {
                    (AttrKind::Align(align), offset.first().copied().unwrap_or(0))
                }
                (tag, _) => return Err(format!("the assumption \"{tag}\" is not modelled")),
            };
            let mut value = self.read(operands[0])?;
            if offset != 0 {
                let pointer = Pointer::from(value.lanes[0].bits);
                value.lanes[0].bits =
                    pointer.plus(pointer.address.like(offset.wrapping_neg())).bits();
            }
            self.constrain_by(&mut value, ty, &[kind, AttrKind::Word(AttrWord::NoUndef)])?;
        }
        Ok(())
    }

    /// Applies the attributes and the metadata that describe the result of a load or a call.
    pub fn constrain_result(
        &mut self,
        value: &mut Symbolic<'t>,
        inst: &Inst,
        lists: &[Attrs],
    ) -> Encoded<()> {
        let mut kinds: Vec<_> = lists.iter().flat_map(|attrs| attrs.kinds()).collect();
        for attachment in &inst.attachments {
            let constants = || {
                let node = self.module.node(attachment.node).ok_or("metadata is missing");
                node.map(|node| node.constants().collect::<Vec<_>>())
            };
            match &*attachment.kind {
                "noundef" => kinds.push(AttrKind::Word(AttrWord::NoUndef)),
                "nonnull" => kinds.push(AttrKind::Word(AttrWord::NonNull)),
                "align" => {
                    let bytes = constants()?.first().and_then(|bytes| bytes.as_int()?.to_u64());
                    kinds.push(AttrKind::Align(bytes.ok_or("`!align` has no number")?));
                }
                "range" => {
                    let bounds = constants()?;
                    for lane in &mut value.lanes {
                        let ranges = bounds.chunks_exact(2);
                        let inside = ranges.map(|it| is_in_range(lane.bits, it[0], it[1]));
                        *lane =
                            lane.poison_if(!self.terms.any(inside.collect::<Encoded<Vec<_>>>()?));
                    }
                }
                _ => {}
            }
        }
        self.constrain_by(value, inst.ty, &kinds)
    }
}
