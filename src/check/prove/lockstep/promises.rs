//! What the attributes and metadata of an instruction say of its operands and its result.

use std::rc::Rc;

use super::Prover;
use super::state::Role;
use crate::body::{InstId, Symbol};
use crate::check::semantics::{
    self, Contract, Meaning, Position, Property, is_beyond_values, meaningful,
};
use crate::ir::{
    Attachment, Attr, AttrKind, AttrWord, Attrs, CallSite, Const, Inst, Intrinsic, Module, Op, Type,
};

/// What is promised of one value.
#[derive(Clone, Copy, Default)]
pub struct Promises {
    /// Those that make poison of a value that breaks them.
    pub attrs: Attrs,
    /// Whether poison and undef are undefined behaviour.
    pub is_defined: bool,
}

/// All that is promised at one instruction.
pub struct InstPromises {
    pub args: Vec<Promises>,
    pub result: Promises,
    pub contract: Contract,
    pub intrinsic: Option<Intrinsic>,
    /// The operation without any attributes.
    pub bare: Op,
}

impl Promises {
    pub fn of_attrs(module: &Module, position: Position, attrs: Attrs) -> Promises {
        Promises::at(
            position,
            &Vec::from_iter(semantics::of_attrs(module, position, attrs)),
            Vec::new(),
        )
    }

    fn at(position: Position, properties: &[Property], mut attrs: Vec<Attr>) -> Promises {
        let mut is_defined = false;
        for property in properties.iter().filter(|it| it.position == position) {
            is_defined |= matches!(
                property.attr.kind,
                AttrKind::Dereferenceable(_) | AttrKind::DereferenceableOrNull(_)
            );
            if property.meaning == Meaning::Value {
                attrs.push(property.attr);
            }
        }
        let is_noundef = |it: &Attr| it.kind == AttrKind::Word(AttrWord::NoUndef);
        is_defined |= attrs.iter().any(is_noundef);
        attrs.retain(|it| !is_noundef(it));
        attrs.sort_by_key(|it| it.text.get());
        attrs.dedup();
        Promises { attrs: Attrs::new(&attrs), is_defined }
    }
}

/// The attribute that says what an attachment does. One of kind `Other` is known only by its text.
fn as_attr(module: &Module, inst: &Inst, attachment: &Attachment) -> Attr {
    let bounds = || Some(Vec::from_iter(module.node(attachment.node)?.constants()));
    match &*attachment.kind {
        "noundef" => AttrWord::NoUndef.into(),
        "nonnull" => AttrWord::NonNull.into(),
        "range" if let Some(&[low, high]) = bounds().as_deref() => {
            range(inst.ty.scalar(), low, high)
        }
        name => {
            let text = format!("{name} {}", semantics::spell(module, attachment.node));
            Attr { kind: AttrKind::Other, text: Symbol::new(&text) }
        }
    }
}

pub fn range(ty: Type, low: Const, high: Const) -> Attr {
    Attr {
        kind: AttrKind::Range { low, high },
        text: Symbol::new(&format!("range({ty} {low}, {high})")),
    }
}

impl InstPromises {
    fn of(module: &Module, inst: &Inst) -> InstPromises {
        let site = inst.op.call_site();
        let contract = if site.is_some() {
            semantics::site_contract(module, inst)
        } else {
            Contract::default()
        };
        let metadata = meaningful(inst).filter(|it| !is_beyond_values(it));
        let metadata = metadata.map(|it| as_attr(module, inst, it)).collect();
        let args = (0..inst.args().len())
            .map(|it| Promises::at(Position::Param(it), &contract.0, Vec::new()));
        let bare = |site: &CallSite| CallSite {
            ty: site.ty,
            tail: None,
            result_attrs: Attrs::default(),
            arg_attrs: vec![Attrs::default(); site.arg_attrs.len()].into(),
            attrs: Attrs::default(),
            bundles: site.bundles.clone(),
        };
        InstPromises {
            args: args.collect(),
            result: Promises::at(Position::Result, &contract.0, metadata),
            intrinsic: inst.intrinsic(),
            bare: site.map_or(inst.op, |it| Op::Call(bare(it).intern())),
            contract,
        }
    }
}

impl Prover<'_> {
    pub(super) fn promises(&mut self, role: Role, id: InstId) -> Rc<InstPromises> {
        let (module, inst) = (self.step.module, &self.code(role).function[id]);
        let key = (if self.step.touched.contains(&id) { role } else { Role::Before }, id);
        self.promises.entry(key).or_insert_with(|| Rc::new(InstPromises::of(module, inst))).clone()
    }
}
