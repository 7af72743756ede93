//! Saying what the code after means in the terms of the module before.
//!
//! Attribute groups, metadata nodes and the blocks in a `blockaddress` go by numbers or names that
//! mean nothing in another module. Here both sides are brought to one form, without what has no
//! bearing on meaning.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::body::{BlockId, Symbol};
use crate::check::Pair;
use crate::check::semantics::{self, Position};
use crate::ir::{
    Attachment, Attr, AttrKind, Attrs, CallSite, Const, ConstExpr, ConstKind, FieldValue, Function,
    Inst, MetadataOperand, Module, Name, NodeRef, Op, Type, Value,
};

/// For each block and instruction of the code after that has one, its counterpart before.
pub type Counterparts = FxHashMap<Value, Value>;

/// The translation between two modules, which may be one and the same.
pub struct Translator<'a> {
    before: &'a Module,
    after: &'a Module,
    /// The functions that only these modules call, whose calling convention is their own business.
    private_callees: &'a FxHashSet<Symbol>,
    has_block_addresses: bool,
    /// The nodes, before and after, that are known to be the same.
    same_nodes: FxHashSet<(NodeRef, NodeRef)>,
    /// A distinct node, such as an alias scope, stands for just one on the other side.
    distinct_before: FxHashSet<NodeRef>,
    distinct_after: FxHashSet<NodeRef>,
    /// All that is attached to the code before, and what has been made of nodes of the code after.
    attached: IndexSet<Attachment, FxBuildHasher>,
    translated: FxHashMap<NodeRef, NodeRef>,
    calls: FxHashMap<(bool, Op, Option<Symbol>), Op>,
}

impl<'a> Translator<'a> {
    pub fn new(
        before: &'a Module,
        after: &'a Module,
        private_callees: &'a FxHashSet<Symbol>,
    ) -> Self {
        let (same_nodes, distinct_before, distinct_after, calls) = Default::default();
        let has_block_addresses = before.has_block_addresses() || after.has_block_addresses();
        Translator {
            before,
            after,
            private_callees,
            has_block_addresses,
            same_nodes,
            distinct_before,
            distinct_after,
            attached: IndexSet::default(),
            translated: FxHashMap::default(),
            calls,
        }
    }

    pub fn is_same_inst(&mut self, old: &Inst, new: &Inst, counterparts: &Counterparts) -> bool {
        let old = self.plain(old, false);
        is_same(&old, &self.translate(new, Some(&old), counterparts))
    }

    /// An instruction of either side, with only what bears on its meaning.
    pub fn plain(&mut self, inst: &Inst, is_after: bool) -> Inst {
        let module = if is_after { self.after } else { self.before };
        Inst {
            name: inst.name,
            flags: inst.flags,
            described: inst.described.clone(),
            attachments: semantics::attachments(module, inst).into(),
            ..Inst::new(self.plain_op(inst, is_after), inst.ty, inst.operands.iter().copied())
        }
    }

    fn plain_op(&mut self, inst: &Inst, is_after: bool) -> Op {
        let Some(site) = inst.op.call_site() else { return inst.op };
        let module = if is_after { self.after } else { self.before };
        let private_callee = inst.callee_name().filter(|it| self.private_callees.contains(it));
        let make = || {
            let convention = site.result_attrs.convention();
            let is_agreed = private_callee
                .and_then(|it| module.signature(it))
                .is_some_and(|it| it.result_attrs.convention() == convention);
            let plain = |position, attrs| {
                let mut list: Vec<_> =
                    semantics::of_attrs(module, position, attrs).map(|it| it.attr).collect();
                list.retain(|it| !(is_agreed && it.kind == AttrKind::Convention));
                if position == Position::Result && private_callee.is_some() && !is_agreed {
                    list.push(Attr {
                        kind: AttrKind::Convention,
                        text: Symbol::new("another than the callee's"),
                    });
                }
                list.sort_by_key(|it| it.text.get());
                Attrs::new(&list)
            };
            let args = site
                .arg_attrs
                .iter()
                .enumerate()
                .map(|(index, &it)| plain(Position::Param(index), it));
            let site = CallSite {
                result_attrs: plain(Position::Result, site.result_attrs),
                arg_attrs: args.collect(),
                attrs: plain(Position::Function, site.attrs),
                ..site.clone()
            };
            match inst.op {
                Op::Invoke(_) => Op::Invoke(site.intern()),
                Op::CallBr(_) => Op::CallBr(site.intern()),
                _ => Op::Call(site.intern()),
            }
        };
        *self.calls.entry((is_after, inst.op, private_callee)).or_insert_with(make)
    }

    /// An instruction of the code after, in the terms of the module before. `partner` is its
    /// counterpart, made [`Translator::plain`].
    pub fn translate(
        &mut self,
        new: &Inst,
        partner: Option<&Inst>,
        counterparts: &Counterparts,
    ) -> Inst {
        let mut inst = self.plain(new, true);
        inst.name = partner.map_or(Name::Fresh, |it| it.name);
        for attachment in &mut inst.attachments {
            let old = partner
                .iter()
                .flat_map(|it| &it.attachments)
                .filter(|it| it.kind == attachment.kind);
            let same = old.map(|it| it.node).find(|&it| self.unify(it, attachment.node));
            attachment.node = same.unwrap_or_else(|| self.copied_node(*attachment));
        }
        for (index, operand) in inst.operands.iter_mut().enumerate() {
            let old = partner.and_then(|it| node_in(*it.operands.get(index)?));
            *operand = match (node_in(*operand), *operand) {
                (Some(node), _) => {
                    let operand = MetadataOperand::Node(self.node(node, old.into_iter()));
                    Const::of(Type::METADATA, ConstKind::Metadata(operand)).into()
                }
                (_, Value::Const(constant)) => self.constant(constant).into(),
                (_, local) => *counterparts.get(&local).unwrap_or(&local),
            };
        }
        inst.described.iter_mut().for_each(|it| *it = *counterparts.get(it).unwrap_or(it));
        inst
    }

    /// Notes the metadata of an instruction of the code before, which is [`Translator::plain`].
    pub fn note_attachments(&mut self, old: &Inst) {
        self.attached.extend(&old.attachments);
    }

    /// An instruction that is new may be a copy of any other.
    fn copied_node(&mut self, new: Attachment) -> NodeRef {
        if let Some(&known) = self.translated.get(&new.node) {
            return known;
        }
        let alike = self.attached.iter().filter(|it| it.kind == new.kind).map(|it| it.node);
        let old = self.node(new.node, Vec::from_iter(alike).into_iter());
        self.translated.insert(new.node, old);
        old
    }

    /// The first of `candidates` that `new` is the same as, or else a node that equals none before.
    fn node(&mut self, new: NodeRef, mut candidates: impl Iterator<Item = NodeRef>) -> NodeRef {
        if let Some(old) = candidates.find(|&old| self.unify(old, new)) {
            return old;
        }
        // The solver reads the numbers in a node such as a range, and nothing else in any.
        let node = self.after.node(new).unwrap_or_default();
        let is_numbers = node.constants().count() == node.fields.len() && !node.is_distinct;
        let text = match new {
            NodeRef::Inline(text) if is_string(&text) => return new,
            _ if is_numbers => semantics::spell(self.after, new),
            _ => "!{!\"a node of the code after\"}".into(),
        };
        NodeRef::Inline(Symbol::new(&text))
    }

    /// Whether two nodes can be the same, given those that have been taken to be. If so, they are.
    fn unify(&mut self, old: NodeRef, new: NodeRef) -> bool {
        let (mut assumed, mut distinct) = (FxHashSet::default(), Vec::<(NodeRef, NodeRef)>::new());
        let mut pending = vec![(old, new)];
        while let Some(pair @ (old, new)) = pending.pop() {
            let is_one_string =
                matches!(old, NodeRef::Inline(text) if old == new && is_string(&text));
            if is_one_string || self.same_nodes.contains(&pair) || !assumed.insert(pair) {
                continue;
            }
            let Some((a, b)) = self.before.node(old).zip(self.after.node(new)) else {
                return false;
            };
            let holds_itself = a.fields.iter().any(|it| it.value == FieldValue::Node(old));
            if a.is_distinct || b.is_distinct || holds_itself {
                let is_taken = self.distinct_before.contains(&old)
                    || self.distinct_after.contains(&new)
                    || distinct.iter().any(|it| it.0 == old || it.1 == new);
                if is_taken || a.is_distinct != b.is_distinct && !holds_itself {
                    return false;
                }
                distinct.push(pair);
            }
            if a.fields.len() != b.fields.len() {
                return false;
            }
            for (a, b) in a.fields.into_iter().zip(b.fields) {
                match (a.value, b.value) {
                    (FieldValue::Node(a), FieldValue::Node(b)) => pending.push((a, b)),
                    (a, b) if a == b => {}
                    _ => return false,
                }
            }
        }
        self.same_nodes.extend(assumed);
        self.distinct_before.extend(distinct.iter().map(|it| it.0));
        self.distinct_after.extend(distinct.iter().map(|it| it.1));
        true
    }

    /// A block whose address is taken is known by its place among those of its function.
    pub fn constant(&self, new: Const) -> Const {
        if !self.has_block_addresses {
            return new;
        }
        let each = |members: &[Const]| members.iter().map(|&it| self.constant(it)).collect();
        let kind = match &new.kind {
            &ConstKind::BlockAddress { function, block } => {
                let names = |module: &Module| {
                    let body = module.definition(function)?;
                    Some(Vec::from_iter(taken_blocks(module, body).map(|it| body.label(it).name)))
                };
                let old = names(self.before).zip(names(self.after)).and_then(|(old, new)| {
                    old.get(new.iter().position(|&it| it == block)?).copied()
                });
                ConstKind::BlockAddress { function, block: old.unwrap_or(Name::Fresh) }
            }
            ConstKind::Aggregate(members) => ConstKind::Aggregate(each(members)),
            ConstKind::Packed(members) => ConstKind::Packed(each(members)),
            ConstKind::Splat(lane) => ConstKind::Splat(self.constant(*lane)),
            ConstKind::Expr(expr) => {
                ConstKind::Expr(ConstExpr { operands: each(&expr.operands), ..expr.clone() })
            }
            _ => return new,
        };
        Const::of(new.ty, kind)
    }

    /// Whether each block whose address is taken has the counterpart that its address stands for.
    pub fn keeps_block_addresses(&self, pair: Pair, counterparts: &Counterparts) -> bool {
        if !self.has_block_addresses {
            return true;
        }
        let new = taken_blocks(self.after, pair.after.function)
            .map(|it| counterparts.get(&Value::Block(it)).copied());
        new.eq(taken_blocks(self.before, pair.before.function).map(|it| Some(Value::Block(it))))
    }
}

/// Whether two instructions, both in the terms of one module, are the same.
pub fn is_same(old: &Inst, new: &Inst) -> bool {
    let has = |inst: &Inst, it: &Attachment| inst.attachments.contains(it);
    (old.op, old.ty, old.flags, &old.operands, &old.described)
        == (new.op, new.ty, new.flags, &new.operands, &new.described)
        && old.attachments.iter().all(|it| has(new, it))
        && new.attachments.iter().all(|it| has(old, it))
}

fn is_string(text: &str) -> bool {
    text.starts_with("!\"")
}

fn node_in(operand: Value) -> Option<NodeRef> {
    match operand.constant()?.kind {
        ConstKind::Metadata(MetadataOperand::Node(node)) => Some(node),
        _ => None,
    }
}

fn taken_blocks<'a>(
    module: &'a Module,
    function: &'a Function,
) -> impl Iterator<Item = BlockId> + 'a {
    function.blocks().filter(|&it| module.is_address_taken(function, it))
}
