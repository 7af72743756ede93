//! From what a file holds back to timelines. Nothing in a file is trusted to make sense.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};

use super::format::{self, Line, Located, Number};
use super::lines::Reader;
use super::store::Numbers;
use crate::arch::Arch;
use crate::body::{BlockId, Body, Edit, InstId, MemoryBudget, Place, SourceError, Symbol};
use crate::walk::{
    Change, Function, Judgement, Location, Locations, PassRun, Recordable, Remark, Rule, Step,
    Timeline,
};
use crate::{ir, mir};

/// A timeline that has been read back, with its verdicts and its last version.
pub struct Restored {
    pub timeline: Timeline,
    pub verdicts: Vec<Option<Judgement>>,
    pub output: Function,
}

pub fn code(module: &ir::Module, name: &str, code: &format::Code) -> Result<Function> {
    let arch = module.triple.as_deref().and_then(Arch::of_triple);
    let function = match code {
        format::Code::Ir(text) => {
            ir::Function::parse_dump(&text[..].into(), module).map(Function::Ir)
        }
        format::Code::Mir(text) => {
            mir::Function::parse_dump(Symbol::new(name), text, arch).map(Function::Mir)
        }
    };
    function.map_err(unreadable)
}

/// One branch of `saved`, whose runs are `runs`. `input` is the function before them.
pub fn timeline(
    module: &ir::Module,
    input: Function,
    saved: &format::Function,
    runs: &[format::Run],
    budget: MemoryBudget,
) -> Result<Restored> {
    let dumped = saved.input.as_ref().map(|_| input.clone());
    let mut timeline = Timeline { input: dumped, ..Timeline::default() };
    let (mut restorer, mut verdicts) = (Restorer::new(module, input), Vec::new());
    timeline.input_locations = saved.locations.as_ref().map(|it| restorer.locations(it));
    for (index, run) in runs.iter().enumerate() {
        let first = timeline.steps.len();
        for step in &run.steps {
            let number = timeline.steps.len() + 1;
            let made = restorer.step(index, step).with_context(|| format!("in step {number}"))?;
            // A step of a few bytes can ask for a copy of the function, or of all its locations.
            let copied = made.locations.get().map_or(0, |it| it.len())
                + if made.change.is_whole() { restorer.numbers.insts.len() } else { 0 };
            budget
                .charge(copied as u64 * format::BYTES_PER_ITEM)
                .context("its steps need too much")?;
            timeline.steps.push(Step { moves_before: timeline.moves.len(), ..made });
            let own_id = |it: InstId| restorer.numbers.own_inst(it.as_u32()).ok();
            verdicts.push(step.judgement.clone().map(|it| it.with_ids(own_id)));
        }
        let made = PassRun::new(Symbol::new(&run.pass), first..timeline.steps.len());
        let remarks = run.remarks.iter().map(remark).collect();
        timeline.push_run(PassRun {
            order: run.order,
            notice: run.notice.clone(),
            remarks,
            ..made
        });
    }
    Ok(Restored { timeline, verdicts, output: restorer.function() })
}

fn remark(format::Remark { kind, message, location: place }: &format::Remark) -> Remark {
    Remark { kind: *kind, message: message.clone(), location: place.as_ref().map(location) }
}

fn location(format::Location { file, line, column, call }: &format::Location) -> Location {
    let call = call.as_ref().map(|(file, line)| (Symbol::new(file), *line));
    Location { file: Symbol::new(file), line: *line, column: *column, call }
}

fn unreadable(error: SourceError) -> anyhow::Error {
    anyhow!(error.message)
}

enum State<'a> {
    Ir(ir::Function, ir::LineReader<'a>),
    Mir(mir::Function, mir::LineReader),
}

struct Restorer<'a> {
    module: &'a ir::Module,
    state: State<'a>,
    numbers: Numbers,
    located: Locations,
}

impl<'a> Restorer<'a> {
    fn new(module: &'a ir::Module, function: Function) -> Self {
        let numbers = Numbers::of(function.code());
        let state = match function {
            Function::Ir(body) => {
                let reader = ir::LineReader::new(module, &body);
                State::Ir(body, reader)
            }
            Function::Mir(body) => {
                let reader = mir::LineReader::new(&body);
                State::Mir(body, reader)
            }
        };
        Restorer { module, state, numbers, located: Locations::default() }
    }

    fn function(&self) -> Function {
        match &self.state {
            State::Ir(body, _) => Function::Ir(body.clone()),
            State::Mir(body, _) => Function::Mir(body.clone()),
        }
    }

    fn step(&mut self, run: usize, saved: &format::Step) -> Result<Step> {
        let change = match (&saved.change, &mut self.state) {
            (format::Change::Edits(edits), State::Ir(body, reader)) => {
                Change::Ir(replay(body, reader, &mut self.numbers, edits)?)
            }
            (format::Change::Edits(edits), State::Mir(body, reader)) => {
                Change::Mir(replay(body, reader, &mut self.numbers, edits)?)
            }
            (format::Change::Creation, _) => {
                let made = Arc::new(self.function());
                Change::Whole { old: made.clone(), new: made }
            }
            (format::Change::Whole(whole), _) => {
                let old = self.function();
                let new = code(self.module, &old.code().name(), whole)?;
                *self = Restorer::new(self.module, new.clone());
                Change::Whole { old: old.into(), new: new.into() }
            }
        };
        let word = |it: &str| Symbol::new(it).get();
        let rule = Rule { name: word(&saved.rule), family: word(&saved.family) };
        let locations = saved.locations.as_ref().map(|it| self.locations(it));
        Ok(Step {
            subject: saved.subject.map(|it| self.numbers.own_inst(it)).transpose()?,
            block: saved.block.map(|it| self.numbers.own_block(it)).transpose()?,
            locations: locations.map_or_else(OnceLock::new, OnceLock::from),
            lost: saved.lost.iter().map(|it| Symbol::new(it)).collect(),
            ..Step::new(run, rule, saved.why.clone(), change)
        })
    }

    fn locations(&mut self, changed: &[Located]) -> Locations {
        for (number, saved) in changed {
            let Ok(id) = self.numbers.own_inst(*number) else { continue };
            match saved {
                Some(saved) => self.located.insert(id, location(saved)),
                None => self.located.remove(&id),
            };
        }
        self.located.clone()
    }
}

impl Numbers {
    fn own_inst(&self, number: Number) -> Result<InstId> {
        self.insts.get_index(number as usize).copied().context("there is no such instruction")
    }

    fn own_block(&self, number: Number) -> Result<BlockId> {
        self.blocks.get_index(number as usize).copied().context("there is no such block")
    }
}

/// Makes the edits of one step.
fn replay<L: Recordable>(
    body: &mut Body<L>,
    reader: &mut impl Reader<L>,
    numbers: &mut Numbers,
    saved: &[format::Edit],
) -> Result<Vec<Edit<L>>> {
    let (mut inst_ids, mut block_ids) = (body.inst_ids() as u32.., body.block_ids() as u32..);
    for edit in saved {
        match *edit {
            format::Edit::Insert(number, ..) if number as usize == numbers.insts.len() => {
                numbers.insts.extend(inst_ids.next().map(InstId::from_u32));
            }
            format::Edit::InsertBlock(number, ..) if number as usize == numbers.blocks.len() => {
                numbers.blocks.extend(block_ids.next().map(BlockId::from_u32));
            }
            _ => {}
        }
        match edit {
            format::Edit::Insert(number, _, Some(line))
            | format::Edit::Replace(number, Some(line)) => {
                reader.announce_inst(line, numbers.own_inst(*number)?);
            }
            format::Edit::InsertBlock(number, _, line) | format::Edit::Relabel(number, line) => {
                reader.announce_block(line, numbers.own_block(*number)?);
            }
            _ => {}
        }
    }
    let mut edits = Vec::with_capacity(saved.len());
    for edit in saved {
        let edit = Replayer { body, reader, numbers }.edit(edit)?;
        body.apply(&edit);
        edits.push(edit);
    }
    Ok(edits)
}

struct Replayer<'a, L: Recordable, R> {
    body: &'a Body<L>,
    reader: &'a mut R,
    numbers: &'a Numbers,
}

const MISPLACED: &str = "an edit does not fit the code";

impl<L: Recordable, R: Reader<L>> Replayer<'_, L, R> {
    fn edit(&mut self, saved: &format::Edit) -> Result<Edit<L>> {
        let body = self.body;
        Ok(match saved {
            format::Edit::Insert(number, place, line) => {
                let id = self.numbers.own_inst(*number)?;
                ensure!(body.block_of(id).is_none(), MISPLACED);
                Edit::Insert { id, inst: self.inst(id, line)?, at: self.place(*place)? }
            }
            format::Edit::Erase(number) => {
                let (id, from) = self.placed_inst(*number)?;
                Edit::Erase { id, inst: body.shared(id).clone(), from }
            }
            format::Edit::Move(number, place) => {
                let ((id, from), to) = (self.placed_inst(*number)?, self.place(*place)?);
                ensure!(to != Place::Before(id), MISPLACED);
                Edit::Move { id, from, to }
            }
            format::Edit::Replace(number, line) => {
                let (id, _) = self.placed_inst(*number)?;
                Edit::replace(id, body.shared(id).clone(), self.inst(id, line)?)
            }
            format::Edit::InsertBlock(number, next, line) => {
                let id = self.numbers.own_block(*number)?;
                ensure!(!body.has_block(id), MISPLACED);
                let next = next.map(|it| self.placed_block(it)).transpose()?;
                Edit::InsertBlock { id, label: self.label(id, line)?, next }
            }
            format::Edit::EraseBlock(number) => {
                let id = self.placed_block(*number)?;
                Edit::EraseBlock { id, label: body.label(id).clone(), next: body.next_block(id) }
            }
            format::Edit::Relabel(number, line) => {
                let id = self.placed_block(*number)?;
                Edit::Relabel { id, old: body.label(id).clone(), new: self.label(id, line)? }
            }
            format::Edit::Header(text) => {
                let new = self.reader.read_header(text, body).map_err(unreadable)?;
                Edit::ReplaceHeader { old: body.header().clone(), new: Arc::new(new) }
            }
        })
    }

    /// An instruction that the step goes on to erase is never seen, so any other can stand in.
    fn inst(&mut self, id: InstId, line: &Option<Line>) -> Result<Arc<L::Inst>> {
        let old = if (id.as_u32() as usize) < self.body.inst_ids() {
            Some(self.body.shared(id))
        } else {
            None
        };
        let Some(line) = line else {
            ensure!(self.body.inst_ids() > 0, MISPLACED);
            return Ok(old.unwrap_or_else(|| self.body.shared(InstId::from_u32(0))).clone());
        };
        Ok(Arc::new(self.reader.read_inst(line, old.map(|it| &**it)).map_err(unreadable)?))
    }

    fn label(&self, id: BlockId, line: &Line) -> Result<Arc<L::Label>> {
        let old = if (id.as_u32() as usize) < self.body.block_ids() {
            Some(&**self.body.label(id))
        } else {
            None
        };
        let successors = line.successors.iter().map(|&it| self.numbers.own_block(it));
        let successors: Vec<BlockId> = successors.collect::<Result<_>>()?;
        Ok(Arc::new(self.reader.read_label(line, old, &successors).map_err(unreadable)?))
    }

    fn placed_inst(&self, number: Number) -> Result<(InstId, Place)> {
        let id = self.numbers.own_inst(number)?;
        Ok((id, self.body.place_after(id).context(MISPLACED)?))
    }

    fn placed_block(&self, number: Number) -> Result<BlockId> {
        Some(self.numbers.own_block(number)?)
            .filter(|&it| self.body.has_block(it))
            .context(MISPLACED)
    }

    fn place(&self, place: format::Place) -> Result<Place> {
        Ok(match place {
            format::Place::Before(inst) => Place::Before(self.placed_inst(inst)?.0),
            format::Place::End(block) => Place::End(self.placed_block(block)?),
        })
    }
}
