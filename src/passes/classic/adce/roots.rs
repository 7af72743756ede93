//! What is live whether or not anything needs it.

use cranelift_entity::SecondaryMap;

use super::Adce;
use crate::body::{BlockId, InstId};
use crate::ir::{AttrWord, FieldValue, Module, NodeRef, Op};
use crate::passes::instcombine::is_pure;

impl Adce<'_> {
    pub(super) fn mark_roots(&mut self) {
        let mut turn = SecondaryMap::new();
        self.graph.order.iter().enumerate().for_each(|(index, &block)| turn[block] = index);
        let (body, mut roots) = (self.cx.body(), Vec::new());
        for &block in &self.graph.order {
            for id in body.insts_of(block).filter(|&id| !body[id].is_debug_info()) {
                let reason = match body[id].op {
                    Op::Br | Op::Switch => self.reason_to_keep_branch(block, id, &turn),
                    Op::Ret => Some("it returns"),
                    _ if is_pure(self.module, body, &body[id]) => None,
                    _ => Some("it has an effect"),
                };
                roots.extend(reason.map(|reason| (id, reason)));
            }
        }
        roots.into_iter().for_each(|(id, reason)| self.mark(id, reason));
    }

    /// Never returning is an effect too, so a loop stays unless it is promised to end.
    fn reason_to_keep_branch(
        &self,
        block: BlockId,
        branch: InstId,
        turn: &SecondaryMap<BlockId, usize>,
    ) -> Option<&'static str> {
        let graph = self.graph;
        if graph.distances[block].is_none() {
            return Some("it is in an endless loop");
        }
        if graph.post_dominators.immediate(block).is_none() {
            return Some("its ways never meet again");
        }
        // Every cycle has an edge that goes back in reverse postorder.
        let goes_back = |from: BlockId, to: BlockId| turn[to] <= turn[from];
        let mut headers = graph.cfg.successors(block).iter().filter(|&&to| goes_back(block, to));
        let &header = headers.next()?;
        let own = self.cx.body().header().attrs;
        if self.module.has(own, AttrWord::MustProgress)
            || self.module.has(own, AttrWord::WillReturn)
        {
            return None;
        }
        // A hint on one back edge speaks for a loop only if the loop has no other.
        let is_only_latch = || {
            let mut arrivals = graph.cfg.predecessors(header).iter();
            graph.dominators.dominates(header, block)
                && arrivals.all(|&from| from == block || !goes_back(from, header))
        };
        let hints = self.cx.body()[branch].attachment("llvm.loop");
        if hints.is_some_and(|it| must_progress(self.module, it))
            && headers.next().is_none()
            && is_only_latch()
        {
            return None;
        }
        Some("its loop may never end")
    }
}

fn must_progress(module: &Module, hints: NodeRef) -> bool {
    let fields = module.node(hints).map(|it| it.fields).unwrap_or_default();
    fields.iter().any(|field| {
        let FieldValue::Node(hint) = field.value else { return false };
        let name = module.node(hint).and_then(|it| it.fields.into_iter().next());
        name.is_some_and(|it| it.value == FieldValue::String("llvm.loop.mustprogress".into()))
    })
}
