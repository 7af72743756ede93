//! From timelines to what a file holds.

use indexmap::IndexSet;

use super::format::{self, Line, Located, Number};
use super::lines::Storable;
use crate::body::{BlockId, Body, Code, Edit, InstId, Place};
use crate::walk::{
    BranchId, Change, Function, FunctionSession, History, Judgement, Location, Locations, Remark,
    Step, Timeline,
};

/// `input` is the function in the program.
pub fn function(input: &Function, function_session: &FunctionSession) -> format::Function {
    let (history, trunk) = (&function_session.history, function_session.trunk());
    let input = trunk.input.as_ref().unwrap_or(input);
    let runs_of =
        |branch| runs(input, history.timeline(branch), |it| function_session.verdict(branch, it));
    let index = |branch: BranchId| branch.as_u32() as usize;
    let branches = history.branches().filter_map(|branch| {
        let fork = history.fork_of(branch)?.clone();
        let (parent, runs) = (index(fork.parent), runs_of(branch));
        Some(format::Branch { parent, shared: fork.shared, cause: fork.cause, runs })
    });
    let bookmarks = function_session.bookmarks.iter().map(|(&(branch, step), note)| {
        format::Bookmark { branch: index(branch), step, note: note.clone() }
    });
    format::Function {
        name: input.code().name().to_string(),
        input: trunk.input.as_ref().map(code),
        locations: trunk.input_locations.as_ref().map(|it| Storer::new(input).locations(it)),
        trunk: runs_of(History::TRUNK),
        branches: branches.collect(),
        bookmarks: bookmarks.collect(),
        place: (index(function_session.place.0), function_session.place.1),
    }
}

pub fn runs<'a>(
    input: &Function,
    timeline: &Timeline,
    verdict: impl Fn(usize) -> Option<&'a Judgement>,
) -> Vec<format::Run> {
    let mut storer = Storer::new(input);
    storer.located = timeline.input_locations.clone().unwrap_or_default();
    let runs = timeline.runs.iter().map(|run| format::Run {
        pass: run.pass.to_string(),
        order: run.order,
        notice: run.notice.clone(),
        steps: run.steps.clone().map(|it| storer.step(&timeline.steps[it], verdict(it))).collect(),
        remarks: run.remarks.iter().map(remark).collect(),
    });
    runs.collect()
}

fn code(function: &Function) -> format::Code {
    match function {
        Function::Ir(_) => format::Code::Ir(function.text()),
        Function::Mir(_) => format::Code::Mir(function.text()),
    }
}

/// The numbers of a function's instructions and blocks in a file. Ids will not do, since they
/// depend on the parser, which may change.
#[derive(Default)]
pub struct Numbers {
    pub insts: IndexSet<InstId, rustc_hash::FxBuildHasher>,
    pub blocks: IndexSet<BlockId, rustc_hash::FxBuildHasher>,
}

impl Numbers {
    pub fn of(code: &dyn Code) -> Numbers {
        let blocks = code.block_list();
        let insts = code.all_insts().into_iter().collect();
        Numbers { insts, blocks: blocks.into_iter().collect() }
    }

    fn known(&self, inst: InstId) -> Option<Number> {
        self.insts.get_index_of(&inst).map(|it| it as Number)
    }

    fn inst(&mut self, inst: InstId) -> Number {
        self.insts.insert_full(inst).0 as Number
    }

    fn block(&mut self, block: BlockId) -> Number {
        self.blocks.insert_full(block).0 as Number
    }

    fn place(&mut self, place: Place) -> format::Place {
        match place {
            Place::Before(inst) => format::Place::Before(self.inst(inst)),
            Place::End(block) => format::Place::End(self.block(block)),
        }
    }

    /// `body` is as the edits leave it.
    fn edits<L: Storable>(&mut self, body: &Body<L>, edits: &[Edit<L>]) -> Vec<format::Edit> {
        // A line may name what a later edit inserts.
        edits.iter().filter_map(Edit::block).for_each(|block| _ = self.block(block));
        edits.iter().map(|edit| self.edit(body, edit)).collect()
    }

    fn edit<L: Storable>(&mut self, body: &Body<L>, edit: &Edit<L>) -> format::Edit {
        let line = |id| body.block_of(id).map(|_| L::inst_line(body, id));
        match *edit {
            Edit::Insert { id, at, .. } => {
                format::Edit::Insert(self.inst(id), self.place(at), line(id))
            }
            Edit::Erase { id, .. } => format::Edit::Erase(self.inst(id)),
            Edit::Move { id, to, .. } => format::Edit::Move(self.inst(id), self.place(to)),
            Edit::Replace { id, .. } | Edit::ReplacePart { id, .. } => {
                format::Edit::Replace(self.inst(id), line(id))
            }
            Edit::InsertBlock { id, next, .. } => {
                let next = next.map(|it| self.block(it));
                format::Edit::InsertBlock(self.block(id), next, self.label(body, id))
            }
            Edit::EraseBlock { id, .. } => format::Edit::EraseBlock(self.block(id)),
            Edit::Relabel { id, .. } => format::Edit::Relabel(self.block(id), self.label(body, id)),
            Edit::ReplaceHeader { .. } => format::Edit::Header(body.header_text()),
        }
    }

    fn label<L: Storable>(&mut self, body: &Body<L>, id: BlockId) -> Line {
        let (line, successors) = L::label_line(body, id);
        Line { successors: successors.iter().map(|&it| self.block(it)).collect(), ..line }
    }
}

struct Storer {
    function: Function,
    numbers: Numbers,
    located: Locations,
}

impl Storer {
    fn new(input: &Function) -> Storer {
        let (numbers, located) = (Numbers::of(input.code()), Locations::default());
        Storer { function: input.clone(), numbers, located }
    }

    fn step(&mut self, step: &Step, judgement: Option<&Judgement>) -> format::Step {
        self.function.apply(&step.change);
        let change = match (&self.function, &step.change) {
            (Function::Ir(body), Change::Ir(edits)) => {
                format::Change::Edits(self.numbers.edits(body, edits))
            }
            (Function::Mir(body), Change::Mir(edits)) => {
                format::Change::Edits(self.numbers.edits(body, edits))
            }
            (_, change) if change.is_creation() => format::Change::Creation,
            (function, _) => {
                let whole = format::Change::Whole(code(function));
                *self = Storer::new(function);
                whole
            }
        };
        let number = |id| self.numbers.known(id).map(InstId::from_u32);
        format::Step {
            rule: step.rule.name.to_owned(),
            family: step.rule.family.to_owned(),
            why: step.why.clone(),
            subject: step.subject.and_then(|it| self.numbers.known(it)),
            block: step
                .block
                .and_then(|it| self.numbers.blocks.get_index_of(&it))
                .map(|it| it as Number),
            change,
            judgement: judgement.map(|it| it.clone().with_ids(number)),
            locations: step.locations.get().map(|it| self.locations(it)),
            lost: step.lost.iter().map(|it| it.to_string()).collect(),
        }
    }

    fn locations(&mut self, now: &Locations) -> Vec<Located> {
        let numbered = (0..).zip(&self.numbers.insts);
        let changed = numbered.filter(|(_, id)| now.get(id) != self.located.get(id));
        let changed = changed.map(|(number, id)| (number, now.get(id).map(location))).collect();
        self.located = now.clone();
        changed
    }
}

fn remark(Remark { kind, message, location: place }: &Remark) -> format::Remark {
    format::Remark { kind: *kind, message: message.clone(), location: place.as_ref().map(location) }
}

fn location(&Location { file, line, column, call }: &Location) -> format::Location {
    let call = call.map(|(file, line)| (file.to_string(), line));
    format::Location { file: file.to_string(), line, column, call }
}
