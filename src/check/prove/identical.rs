//! Whether two functions are the same code, although their names and numbers may differ.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::InstId;
use crate::check::test::Options;
use crate::check::{Checker, Pair};
use crate::ir::{AttrKind, Attrs, FieldValue, Function, Inst, NodeRef, Op, Value};
use crate::walk::{Proof, Reason, Verdict};

impl Pair<'_> {
    /// For functions that were read apart, and so may have nothing in common.
    pub fn judge(self, checker: &Checker, options: &Options) -> Verdict {
        match self.has_one_type() {
            false => Verdict::Unknown(Reason::TypeChanged),
            true if std::ptr::eq(self.before.module, self.after.module) && self.is_identical() => {
                Verdict::Proved(Proof::NoEffect)
            }
            true => checker.judge(self, options),
        }
    }

    pub fn has_one_type(self) -> bool {
        self.before.function.header().ty.agrees_with(self.after.function.header().ty)
    }

    /// Debug information does not count.
    pub fn is_identical(self) -> bool {
        let (old, new) = (self.before.function, self.after.function);
        let (old_items, new_items) = (items(old), items(new));
        let counterpart: FxHashMap<Value, Value> =
            old_items.iter().copied().zip(new_items.iter().copied()).collect();
        let is_same_item = |(a, b): (&Value, &Value)| match (old.def(*a), new.def(*b)) {
            (Some(a), Some(b)) => {
                let mapped = a.operands.iter().map(|it| counterpart.get(it).unwrap_or(it));
                mapped.eq(&b.operands) && self.is_same_inst(a, b)
            }
            (a, b) => a.is_none() && b.is_none(),
        };
        old_items.len() == new_items.len()
            && self.has_same_header()
            && self.has_same_layouts()
            && old_items.iter().zip(&new_items).all(is_same_item)
    }

    fn has_same_header(self) -> bool {
        let (a, b) = (self.before.function.header(), self.after.function.header());
        a.ty == b.ty
            && a.result_attrs == b.result_attrs
            && a.params.iter().zip(&b.params).all(|(a, b)| a.attrs == b.attrs)
            && self.has_same_attrs(a.attrs, b.attrs)
    }

    fn has_same_layouts(self) -> bool {
        let (old, new) = (&self.before.module.types, &self.after.module.types);
        old.iter().all(|(name, body)| new.get(name).is_none_or(|it| it == body))
    }

    fn has_same_attrs(self, old: Attrs, new: Attrs) -> bool {
        let is_own = |kind: &AttrKind| !matches!(kind, AttrKind::Group(_));
        self.before.module.expand(old).filter(is_own).eq(self
            .after
            .module
            .expand(new)
            .filter(is_own))
    }

    fn is_same_inst(self, a: &Inst, b: &Inst) -> bool {
        let is_same_op = match (a.op, b.op) {
            (Op::Call(x), Op::Call(y)) | (Op::Invoke(x), Op::Invoke(y)) => {
                (x.ty, x.tail, x.result_attrs, &x.arg_attrs, &x.bundles)
                    == (y.ty, y.tail, y.result_attrs, &y.arg_attrs, &y.bundles)
                    && self.has_same_attrs(x.attrs, y.attrs)
            }
            (x, y) => x == y,
        };
        let attachments = |inst: &Inst| -> Vec<_> {
            inst.attachments
                .iter()
                .filter(|it| !matches!(&*it.kind, "dbg" | "llvm.loop"))
                .copied()
                .collect()
        };
        let (old, new) = (attachments(a), attachments(b));
        is_same_op
            && (a.ty, a.flags, old.len()) == (b.ty, b.flags, new.len())
            && old
                .iter()
                .zip(&new)
                .all(|(x, y)| x.kind == y.kind && self.is_same_node(x.node, y.node))
    }

    fn is_same_node(self, old: NodeRef, new: NodeRef) -> bool {
        if std::ptr::eq(self.before.module, self.after.module) {
            return old == new;
        }
        let (mut seen, mut pending) = (FxHashSet::default(), vec![(old, new)]);
        while let Some((old, new)) = pending.pop() {
            if !seen.insert((old, new)) {
                continue;
            }
            let fields = |node: Option<crate::ir::Node>| node.unwrap_or_default().fields;
            let (old, new) =
                (fields(self.before.module.node(old)), fields(self.after.module.node(new)));
            let mut is_same = old.len() == new.len();
            for (a, b) in old.into_iter().zip(new) {
                match (a.value, b.value) {
                    (FieldValue::Node(a), FieldValue::Node(b)) => pending.push((a, b)),
                    (a, b) => is_same &= a == b,
                }
            }
            if !is_same {
                return false;
            }
        }
        true
    }
}

/// Each block, followed by its instructions.
fn items(function: &Function) -> Vec<Value> {
    let is_code = |&id: &InstId| !function[id].is_debug_info();
    let of_block = |block| {
        [Value::Block(block)]
            .into_iter()
            .chain(function.insts_of(block).filter(is_code).map(Value::Inst))
    };
    function.blocks().flat_map(of_block).collect()
}
