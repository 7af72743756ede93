//! The only way in which a pass changes code.

use std::ops::Deref;
use std::sync::Arc;

use super::{
    Attempt, Change, Counter, Detail, Function, Log, PassRun, Recordable, Refused, Rule, Step,
    Timeline, Why, Withheld,
};
use crate::arch::genx::BaleInfo;
use crate::body::{BlockId, Body, Edit, InstId, Language, Place, Symbol, Users, Uses, Var};
use crate::ir::{Inst, Ir, Value};

/// Holds one function while passes run on it. It derefs to its [`Log`], so a pass says
/// `cx.require(…)` and `cx.step(…)` on the same object.
pub struct Recorder<L: Recordable> {
    body: Body<L>,
    uses: Uses,
    log: Log,
    runs: Vec<PassRun>,
    steps: Vec<Step>,
    withheld: Vec<Withheld>,
    edits: Vec<Edit<L>>,
    revision: u64,
}

impl<L: Recordable> Recorder<L> {
    pub fn new(body: Body<L>, detail: Detail, withheld: &[Withheld]) -> Self {
        Recorder {
            uses: Uses::of(&body),
            body,
            log: Log::new(detail),
            runs: Vec::new(),
            steps: Vec::new(),
            withheld: withheld.to_vec(),
            edits: Vec::new(),
            revision: 0,
        }
    }

    /// Records what `pass` does as one run under `name`.
    pub fn run(&mut self, name: Symbol, pass: impl FnOnce(&mut Self)) {
        let (steps, moves) = (self.steps.len(), self.log.len());
        let (steps, moves) = (steps..steps, moves..moves);
        self.runs.push(PassRun { moves, order: self.runs.len(), ..PassRun::new(name, steps) });
        pass(self);
        if let Some(run) = self.runs.last_mut() {
            run.steps.end = self.steps.len();
            run.moves.end = self.log.len();
        }
    }

    /// The recording, and the function as the last run left it.
    pub fn finish(self) -> (Timeline, Function) {
        let timeline = Timeline {
            runs: self.runs,
            steps: self.steps,
            moves: self.log.into_moves(),
            ..Timeline::default()
        };
        (timeline, L::function(self.body))
    }

    pub fn body(&self) -> &Body<L> {
        &self.body
    }

    /// The readers of `var`, once for each operand, oldest use first. Debug uses are apart.
    pub fn users(&self, var: Var) -> Users<'_> {
        self.uses.users(var)
    }

    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    pub fn debug_users(&self, var: Var) -> Users<'_> {
        self.uses.debug_users(var)
    }

    /// Grows with every edit except that of a note, so a pass can tell that a fact is still true.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The edits of the latest step.
    pub fn last_edits(&self) -> &[Edit<L>] {
        &self.edits
    }

    pub fn count(&mut self, counter: &'static Counter) {
        let Some(run) = self.runs.last_mut() else { return };
        match run.counters.iter_mut().find(|(known, _)| std::ptr::eq(*known, counter)) {
            Some((_, count)) => *count += 1,
            None => run.counters.push((counter, 1)),
        }
    }

    /// Tells the user why this run did nothing, or stopped early.
    pub fn notice(&mut self, notice: impl Into<String>) {
        if let Some(run) = self.runs.last_mut() {
            run.notice = Some(notice.into());
        }
    }

    /// Makes one transformation, unless the user has skipped this rule on this subject.
    ///
    /// A pass decides first and edits second: `edit` cannot fail, and leaves valid code.
    pub fn step<T>(
        &mut self,
        rule: Rule,
        subject: impl Into<Option<InstId>>,
        why: Why,
        edit: impl FnOnce(&mut Editor<L>) -> T,
    ) -> Attempt<T> {
        self.make_step(rule, (subject.into(), None, None), why, edit)
    }

    /// Like [`Recorder::step`], for a rule that applies to each operand separately, and can be
    /// skipped for each separately.
    pub fn step_on_operand<T>(
        &mut self,
        rule: Rule,
        subject: InstId,
        operand: usize,
        why: Why,
        edit: impl FnOnce(&mut Editor<L>) -> T,
    ) -> Attempt<T> {
        self.make_step(rule, (Some(subject), Some(operand as u32), None), why, edit)
    }

    /// A step in which an analysis learns something of `block`, and no code changes.
    pub fn learn(&mut self, rule: Rule, block: BlockId, why: Why) -> Attempt {
        self.make_step(rule, (None, None, Some(block)), why, |_| {})
    }

    /// The step in which the function becomes `new`, in another language. [`Recorder::continue_on`]
    /// then goes on with that.
    pub fn replace_function<M: Recordable>(
        &mut self,
        rule: Rule,
        why: Why,
        new: Body<M>,
    ) -> Attempt<Body<M>> {
        self.step(rule, None, why, |_| {})?;
        if let Some(step) = self.steps.last_mut() {
            let (old, new) = (L::function(self.body.clone()), M::function(new.clone()));
            step.change = Change::Whole { old: Arc::new(old), new: Arc::new(new) };
        }
        Ok(new)
    }

    /// Continues this recording on the function that [`Recorder::replace_function`] returned.
    pub fn continue_on<M: Recordable>(self, body: Body<M>) -> Recorder<M> {
        let Recorder { log, runs, steps, withheld, .. } = self;
        Recorder { log, runs, steps, withheld, ..Recorder::new(body, Detail::Rules, &[]) }
    }

    fn make_step<T>(
        &mut self,
        rule: Rule,
        (subject, operand, block): (Option<InstId>, Option<u32>, Option<BlockId>),
        why: Why,
        edit: impl FnOnce(&mut Editor<L>) -> T,
    ) -> Attempt<T> {
        let run = self.runs.len().saturating_sub(1);
        let earlier = &self.steps[self.runs.last().map_or(0, |it| it.steps.start)..];
        let is_skipped = |it: &Withheld| {
            *it == Withheld { run, rule: Some(rule), subject, operand, block, ..*it }
                && it.count_in(earlier) >= it.spared
        };
        if self.withheld.iter().any(is_skipped) {
            return Err(self.refuse(format_args!("{} is skipped on this branch", rule.name)));
        }
        let is_stopped =
            |it: &Withheld| it.run == run && it.rule.is_none() && earlier.len() >= it.spared;
        if self.withheld.iter().any(is_stopped) {
            let step = Step::new(run, rule, why.0, L::change(Vec::new()));
            self.runs[run].candidates.push(Step { subject, operand, block, ..step });
            return Err(Refused);
        }
        let moves_before = self.log.len();
        self.edits.clear();
        let result = edit(&mut Editor { recorder: self });
        let kept = if self.detail() >= Detail::Steps { self.edits.clone() } else { Vec::new() };
        let step = Step::new(run, rule, why.0, L::change(kept));
        self.steps.push(Step { subject, operand, block, moves_before, ..step });
        Ok(result)
    }
}

impl<L: Recordable> Deref for Recorder<L> {
    type Target = Log;

    fn deref(&self) -> &Log {
        &self.log
    }
}

/// A recorder in the middle of a step.
pub struct Editor<'a, L: Recordable> {
    recorder: &'a mut Recorder<L>,
}

impl<L: Recordable> Editor<'_, L> {
    fn edit(&mut self, edit: Edit<L>) {
        self.recorder.revision += 1;
        self.record(edit);
    }

    fn record(&mut self, edit: Edit<L>) {
        self.recorder.body.apply(&edit);
        self.recorder.uses.update(&edit);
        self.recorder.edits.push(edit);
    }

    pub fn insert(&mut self, inst: L::Inst, at: Place) -> InstId {
        let id = InstId::from_u32(self.body().inst_ids() as u32);
        self.edit(Edit::Insert { id, inst: Arc::new(inst), at });
        id
    }

    pub fn erase(&mut self, id: InstId) {
        if let Some(from) = self.body().place_after(id) {
            self.edit(Edit::Erase { id, inst: self.body().shared(id).clone(), from });
        }
    }

    pub fn move_to(&mut self, id: InstId, to: Place) {
        let from = self.body().place_after(id);
        if let Some(from) = from.filter(|&from| from != to && to != Place::Before(id)) {
            self.edit(Edit::Move { id, from, to });
        }
    }

    /// Rewrites an instruction in place. It keeps its id, so the diff shows it as one changed line.
    pub fn modify(&mut self, id: InstId, change: impl FnOnce(&mut L::Inst)) {
        let old = self.body().shared(id).clone();
        let mut new = L::Inst::clone(&old);
        change(&mut new);
        L::forget_spelling(&mut new);
        self.edit(Edit::replace(id, old, Arc::new(new)));
    }

    /// Inserts an empty block before `next`, or else at the end.
    pub fn insert_block(&mut self, label: L::Label, next: Option<BlockId>) -> BlockId {
        let id = BlockId::from_u32(self.body().block_ids() as u32);
        self.edit(Edit::InsertBlock { id, label: Arc::new(label), next });
        id
    }

    /// Erases a block, with whatever instructions it still has.
    pub fn erase_block(&mut self, id: BlockId) {
        let insts: Vec<InstId> = self.body().insts_of(id).collect();
        insts.into_iter().rev().for_each(|inst| self.erase(inst));
        let (label, next) = (self.body().label(id).clone(), self.body().next_block(id));
        self.edit(Edit::EraseBlock { id, label, next });
    }

    pub fn modify_label(&mut self, id: BlockId, change: impl FnOnce(&mut L::Label)) {
        let old = self.body().label(id).clone();
        let mut new = L::Label::clone(&old);
        change(&mut new);
        self.edit(Edit::Relabel { id, old, new: Arc::new(new) });
    }
}

impl Editor<'_, Ir> {
    /// Makes every mention of `old` in `user` one of `new`.
    pub fn replace_operand(&mut self, user: InstId, old: Value, new: Value) {
        let Some([before, mut after]) = self.body()[user].partial_replacement(old, new) else {
            return self.modify(user, |inst| inst.replace_operand(old, new));
        };
        Ir::forget_spelling(&mut after.inst);
        self.edit(Edit::ReplacePart { id: user, old: Arc::new(before), new: Arc::new(after) });
    }

    /// Changes only the note on an instruction, which therefore keeps its spelling.
    pub fn annotate(&mut self, id: InstId, bale: Option<BaleInfo>) {
        let old = self.body().shared(id).clone();
        self.record(Edit::Replace { id, new: Arc::new(Inst { bale, ..Inst::clone(&old) }), old });
    }
}

impl<L: Recordable> Deref for Editor<'_, L> {
    type Target = Recorder<L>;

    fn deref(&self) -> &Recorder<L> {
        self.recorder
    }
}
