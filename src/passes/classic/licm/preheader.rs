//! Making the block that hoisted code goes to.

use super::{Hoister, Loop};
use crate::body::{BlockId, InstId, Place};
use crate::ir::{Inst, Label, Name, Namer, Op, Value};
use crate::passes::classic::edges::{can_redirect, jump, set_incoming};
use crate::walk::{Attempt, Refused, Rule};

pub const MAKE: Rule = Rule { name: "make-preheader", family: "loop" };

impl Hoister<'_> {
    /// `wanted_by` is the instruction that is waiting to be hoisted.
    pub(super) fn make_preheader(
        &mut self,
        this: &mut Loop,
        wanted_by: InstId,
    ) -> Attempt<BlockId> {
        let (body, header) = (self.cx.body(), this.header);
        let shown = body.show(Value::Block(header));
        let is_pad = body.insts_of(header).any(|it| body[it].op.is_pad());
        self.cx.require(
            format_args!("the edges into loop {shown} can be led through a new block"),
            !is_pad && this.entries.iter().all(|&it| can_redirect(body, it)),
        )?;
        let why = self.cx.why(format_args!(
            "{} needs a place that runs once, just before loop {shown}, and there is none.",
            body.show(wanted_by)
        ));
        let namer = self.namer.get_or_insert_with(|| Namer::of(body));
        let name = match namer.like(body.label(header).name, ".preheader") {
            Name::Fresh => namer.unique("preheader"),
            name => name,
        };
        let subject = body.last_inst(header).ok_or(Refused)?;
        let preheader = self.cx.step(MAKE, subject, why, |edit| {
            let preheader = edit.insert_block(Label { name, spelling: None }, Some(header));
            let end = edit.insert(jump(header), edit.body().place_at_start(preheader));
            for phi in edit.body().phis(header).collect::<Vec<_>>() {
                let old = &edit.body()[phi];
                let (inside, outside): (Vec<_>, Vec<_>) =
                    old.incoming().partition(|it| self.loops.contains(this.id, it.1));
                let start = match outside[..] {
                    [(first, _), ..] if outside.iter().all(|it| it.0 == first) => first,
                    _ => {
                        let mut start =
                            Inst::new(Op::Phi, old.ty, []).named(namer.like(old.name, ".start"));
                        set_incoming(&mut start, outside);
                        edit.insert(start, Place::Before(end)).into()
                    }
                };
                edit.modify(phi, |it| {
                    set_incoming(it, [(start, preheader)].into_iter().chain(inside))
                });
            }
            this.entries.iter().for_each(|&from| edit.redirect(from, header, preheader));
            preheader
        })?;
        this.preheader = Some(preheader);
        self.new_preheaders.insert(preheader, header);
        Ok(preheader)
    }
}
