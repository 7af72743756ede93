//! A lesson's questions. The lesson says what is asked, and the running pass says what is right.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::body::{BlockId, Code, InstId};
use crate::walk::{Cursor, Item, MoveKind, Order, Step, Table, Timeline, line_name};

const FORMS: &str = "give `set NAME BLOCK`, `set removed`, `set moved`, `value %x`, \
                     `replacement %x`, `block` or `step`";

/// What a student gives as an answer.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AnswerKind {
    /// Names, in any order.
    Set,
    Value,
    Block,
    /// A line, as [`line_name`] calls it.
    Line,
}

/// A question, with the answers that the pass has given to it.
pub struct Question {
    /// Counted from 1 through the lesson.
    pub number: usize,
    /// The kind of question as the lesson spells it, such as `set in body`.
    pub ask: String,
    pub kind: AnswerKind,
    /// Each answer that is right. The first is the one to show.
    pub right: Vec<String>,
    /// The answer that selecting each line gives. Sets and values have to be typed.
    pub picks: Vec<(Item, String)>,
}

impl Question {
    pub fn accepts(&self, answer: &str) -> bool {
        self.right.iter().any(|it| self.words(it) == self.words(answer))
    }

    /// What counts of an answer: not its braces, commas, sigils or capitals.
    fn words(&self, answer: &str) -> Vec<String> {
        let words = answer.split(|it: char| it.is_whitespace() || "{},".contains(it));
        let words = words.map(|it| it.trim_start_matches(['%', '$']).to_lowercase());
        let mut words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
        if self.kind == AnswerKind::Set {
            words.sort();
            words.dedup();
        }
        words
    }
}

/// The stretch of a walk that a question is about.
pub struct Stretch<'a> {
    /// Where the student stands.
    pub here: &'a Cursor,
    /// Where the answer is read, if the lesson says.
    pub until: Option<Cursor>,
    /// The steps that could come next.
    pub candidates: &'a dyn Fn() -> Vec<Step>,
}

impl Stretch<'_> {
    pub fn question(&self, number: usize, ask: &str) -> Result<Question> {
        let steps = self.here.position().steps..self.end().position().steps;
        ensure!(
            self.here.timeline().steps[steps].iter().all(|it| !it.change.is_whole()),
            "a step on the way replaces the whole function, so ask after that step"
        );
        let words = Vec::from_iter(ask.split_whitespace());
        let (kind, right) = match words[..] {
            ["set", "removed"] => (AnswerKind::Set, set_of(self.removed())),
            ["set", "moved"] => (AnswerKind::Set, set_of(self.moved())),
            ["set", name, block] => (AnswerKind::Set, set_of(self.members(name, block)?)),
            ["value", name] => (AnswerKind::Value, self.value(name)?),
            ["replacement", name] => (AnswerKind::Value, vec![self.replacement(name)?]),
            ["block"] => (AnswerKind::Block, self.blocks()?),
            ["step"] => (AnswerKind::Line, self.next_lines()?),
            _ => bail!(FORMS),
        };
        ensure!(!right.is_empty(), "what happens there is about no line or block");
        Ok(Question { number, ask: words.join(" "), kind, right, picks: self.picks(kind) })
    }

    fn picks(&self, kind: AnswerKind) -> Vec<(Item, String)> {
        let (code, mut picks) = (self.code(), Vec::new());
        for block in code.block_list() {
            let insts = code.inst_list(block).into_iter().map(Item::Inst);
            for line in [Item::Block(block)].into_iter().chain(insts) {
                match kind {
                    AnswerKind::Block => picks.push((line, code.block_name(block))),
                    AnswerKind::Line => picks.push((line, line_name(code, line))),
                    AnswerKind::Set | AnswerKind::Value => {}
                }
            }
        }
        picks
    }

    fn code(&self) -> &dyn Code {
        self.here.function().code()
    }

    /// Where the answer is read. Unless the lesson says, that is after the next step.
    fn end(&self) -> Cursor {
        self.until.clone().unwrap_or_else(|| {
            let mut next = self.here.clone();
            next.go_to_step(next.position().steps + 1);
            next
        })
    }

    fn block_named(&self, name: &str) -> Result<BlockId> {
        let mut blocks = self.code().block_list().into_iter();
        let found = blocks.find(|&it| self.code().block_name(it) == name.trim_start_matches('%'));
        found.with_context(|| format!("the function has no block `{name}` here"))
    }

    fn definition(&self, name: &str) -> Result<InstId> {
        let code = self.code();
        let defines = |&inst: &InstId| code.defs(inst).iter().any(|&it| code.var_name(it) == name);
        match Vec::from_iter(code.all_insts().into_iter().filter(defines))[..] {
            [inst] => Ok(inst),
            [] => bail!("no line defines `{name}` here"),
            _ => bail!("several lines define `{name}`"),
        }
    }

    fn result_names(&self, insts: impl Iterator<Item = InstId>) -> Vec<String> {
        insts.flat_map(|it| self.code().defs(it)).map(|it| self.code().var_name(it)).collect()
    }

    fn removed(&self) -> Vec<String> {
        let (insts, end) = (self.code().all_insts().into_iter(), self.end());
        self.result_names(insts.filter(|&it| end.function().code().parent(it).is_none()))
    }

    fn moved(&self) -> Vec<String> {
        let end = self.end();
        let has_moved = |&inst: &InstId| {
            let block = end.function().code().parent(inst);
            block.is_some() && block != self.code().parent(inst)
        };
        self.result_names(self.code().all_insts().into_iter().filter(has_moved))
    }

    /// The latest that `read` finds in a move before `until`, or else the next.
    fn statement<'a>(&self, read: impl Fn(usize) -> Option<&'a str>) -> Option<&'a str> {
        let timeline = self.here.timeline();
        match &self.until {
            Some(until) => run_up_to(timeline, until.position().moves).rev().find_map(read),
            None => (self.here.position().moves..timeline.moves.len()).find_map(read),
        }
    }

    /// The members of the set that stands beside a block as `NAME {…}`, or in a table's column
    /// `name`.
    fn members(&self, name: &str, block: &str) -> Result<Vec<String>> {
        let (timeline, item) = (self.here.timeline(), Item::Block(self.block_named(block)?));
        let read = |at: usize| {
            let it = Some(&timeline.moves[at]).filter(|it| it.item == Some(item))?;
            match it.kind {
                MoveKind::Fact => it.text.split_inclusive('}').find_map(|set| {
                    set.trim_start().strip_prefix(name).filter(|it| it.starts_with(" {"))
                }),
                MoveKind::Push(list) if list.order == Order::Table => {
                    let earlier = &timeline.moves[run_up_to(timeline, at + 1)];
                    let heads = earlier.iter().rfind(|it| it.kind == MoveKind::Open(list))?;
                    let cells = it.text.split(Table::CELL_BREAK);
                    let mut columns = heads.text.split(Table::CELL_BREAK).skip(1).zip(cells);
                    columns.find(|it| it.0 == name).map(|it| it.1)
                }
                _ => None,
            }
        };
        let set = self.statement(read).with_context(|| {
            format!("the pass states no set `{name}` of {block} there; `passwalk trace --moves` lists what it does")
        })?;
        ensure!(
            set.trim() != "{all}" && !set.contains('…'),
            "the pass does not spell out this set:{set}"
        );
        let members = set.trim_matches([' ', '{', '}']).split(", ");
        Ok(members.filter(|it| !it.is_empty()).map(str::to_owned).collect())
    }

    /// What the pass writes beside a value or a block, and the same without the words before it.
    fn value(&self, name: &str) -> Result<Vec<String>> {
        let block = self.block_named(name).map(Item::Block);
        let item = block.or_else(|_| self.definition(name).map(Item::Inst))?;
        let read = |at: usize| {
            let it = &self.here.timeline().moves[at];
            let is_stated = it.kind == MoveKind::Fact && it.item == Some(item);
            if is_stated && !it.text.is_empty() { Some(&*it.text) } else { None }
        };
        let mut fact = self.statement(read).with_context(|| {
            format!("the pass states nothing of {name} there; `passwalk trace --moves` lists what it does")
        })?;
        let mut right = vec![fact.to_owned()];
        while let Some((word, rest)) = fact.split_once(' ')
            && word.chars().all(|it| it.is_ascii_lowercase())
        {
            right.push(rest.to_owned());
            fact = rest;
        }
        Ok(right)
    }

    /// What the readers of `name` read in its place, after the first step that rewrites one of them.
    fn replacement(&self, name: &str) -> Result<String> {
        self.definition(name)?;
        let steps = &self.here.timeline().steps;
        let last = self.until.as_ref().map_or(steps.len(), |it| it.position().steps);
        let mut after = self.here.function().clone();
        for step in steps[self.here.position().steps..last].iter() {
            let before = after.clone();
            after.apply(&step.change);
            let (old, new) = (before.code(), after.code());
            let rewritten = step.change.insts().into_iter();
            let mut kept = rewritten.filter(|&it| old.parent(it).and(new.parent(it)).is_some());
            let in_its_place = |inst| {
                let (was, is) = (old.inst_text(inst), new.inst_text(inst));
                let token =
                    old.tokens(&was).into_iter().find(|it| was[it.range.clone()] == *name)?;
                let rest = is.strip_prefix(&was[..token.range.start])?;
                let word = rest.strip_suffix(&was[token.range.end..])?;
                if word == name { None } else { Some(word.to_owned()) }
            };
            if let Some(word) = kept.find_map(in_its_place) {
                return Ok(word);
            }
        }
        bail!("no step puts another value in the place of {name}")
    }

    fn next_step(&self) -> Result<&Step> {
        let next = self.here.timeline().steps.get(self.here.position().steps);
        next.context("there is no next step")
    }

    fn next_lines(&self) -> Result<Vec<String>> {
        ensure!(self.until.is_none(), "`step` asks for the next step, so it takes no `until`");
        let mut lines = self.next_step()?.lines(self.code(), self.end().function().code());
        lines.extend((self.candidates)().iter().flat_map(|it| it.subjects(self.code())));
        Ok(lines.into_iter().map(|it| line_name(self.code(), it)).collect())
    }

    /// The blocks that the last step or move is about.
    fn blocks(&self) -> Result<Vec<String>> {
        let end = self.end();
        let mut blocks = match end.step() {
            Some(step) if end.is_on_step() => {
                blocks_of_step(step, end.function_before_step().code(), end.function().code())
            }
            _ => {
                let latest = end.timeline().moves[..end.position().moves].last();
                Vec::from_iter(latest.and_then(|it| block_of(end.function().code(), it.item?)))
            }
        };
        if self.until.is_none() {
            self.next_step()?;
            blocks.extend((self.candidates)().iter().filter_map(|it| it.block));
        }
        let known = blocks.into_iter().filter(|&it| self.code().has_block(it));
        Ok(known.map(|it| self.code().block_name(it)).collect())
    }
}

/// The indices of the moves of the latest pass run, among the first `moves` moves.
fn run_up_to(timeline: &Timeline, moves: usize) -> Range<usize> {
    let run = timeline.runs.iter().find(|it| it.moves.end >= moves);
    run.map_or(0, |it| it.moves.start)..moves
}

/// The blocks that a step erases, or else those that it adds to, or else the one that it is about.
fn blocks_of_step(step: &Step, before: &dyn Code, after: &dyn Code) -> Vec<BlockId> {
    let erased = step.change.blocks().into_iter().filter(|&it| !after.has_block(it)).collect();
    let own = step.subjects(before).first().and_then(|&it| block_of(before, it));
    let choices = [erased, step.receiving_blocks(before, after).collect(), Vec::from_iter(own)];
    choices.into_iter().find(|it: &Vec<_>| !it.is_empty()).unwrap_or_default()
}

fn block_of(code: &dyn Code, item: Item) -> Option<BlockId> {
    match item {
        Item::Block(block) => Some(block),
        Item::Inst(inst) => code.parent(inst),
        Item::Var(_) | Item::Text(_) => None,
    }
}

/// The ways to write a set.
fn set_of(members: Vec<String>) -> Vec<String> {
    match members.is_empty() {
        true => ["{}", "∅", "none", "empty"].map(str::to_owned).into(),
        false => vec![format!("{{{}}}", members.join(", "))],
    }
}
