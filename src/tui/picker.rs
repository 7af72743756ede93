//! Choosing a function, an event, a target or a sample by typing parts of its name.

use anyhow::{Result, ensure};
use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use super::canvas::Canvas;
use super::key::Key;
use super::prompt::Prompt;
use super::viewport::{Line, Rows, Viewport};
use crate::body::readable_name;
use crate::engine::{FunctionId, LESSONS, SAMPLES, Sample, TARGETS, Walk};
use crate::view::{Text, Tone, count, matches};
use crate::walk::{Direction, LifecycleEvent, LifecycleKind};

/// The pipelines that every opt has.
const LEVELS: [(&str, &str); 5] = [
    ("default<O1>", "as for -O1"),
    ("default<O2>", "as for -O2"),
    ("default<O3>", "as for -O3"),
    ("default<Os>", "as for -Os"),
    ("lto<O2>", "at link time"),
];

/// What the user has chosen in a picker.
#[derive(Clone)]
pub enum Pick {
    Function(FunctionId),
    LifecycleEvent(LifecycleEvent),
    Target(&'static str),
    Pipeline(String),
    Sample(&'static Sample),
    /// A line that is only there to be read.
    Nothing,
}

struct Choice {
    /// As the command line spells it.
    name: &'static str,
    label: String,
    detail: String,
    pick: Pick,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Topic {
    Function,
    Module,
    #[strum(to_string = "Assembly, at the end of the compile")]
    Assembly,
    #[strum(to_string = "Target, or passes with commas between them")]
    Target,
    #[strum(to_string = "Lessons and samples")]
    Sample,
}

/// A list of choices that narrows as the user types.
pub struct Picker {
    topic: Topic,
    choices: Vec<Choice>,
    query: Prompt,
    /// Indices of the choices that fit the query, best first.
    matches: Vec<usize>,
    selected: usize,
    viewport: Viewport,
    list_area: Rect,
}

impl Picker {
    pub fn functions(walk: &Walk, current: Option<FunctionId>, query: &str) -> Self {
        let functions = walk.functions().all();
        let choices = functions.iter().map(|&function| {
            let outline = walk.functions().outline(function);
            let (name, blocks) = (outline.name.get(), count(outline.blocks, "block"));
            let detail = format!("{blocks:>11} {:>18}", count(outline.insts, "instruction"));
            let label = readable_name(name).into_owned();
            Choice { name, label, detail, pick: Pick::Function(function) }
        });
        let current = functions.iter().position(|&function| Some(function) == current);
        Picker::new(Topic::Function, choices.collect(), current, query.trim_start_matches('@'))
    }

    pub fn events(events: &[LifecycleEvent]) -> Self {
        let shown = |name: &str| readable_name(name).into_owned();
        let choices = events.iter().map(|&event| {
            let name = shown(&event.function);
            let label = match event.kind {
                LifecycleKind::Appears => format!("+ {name} appears"),
                LifecycleKind::InlinedInto(caller) => format!("→ {name} into {}", shown(&caller)),
                LifecycleKind::Goes => format!("- {name} goes"),
            };
            let detail = format!("{:20}", event.pass.map_or("", |it| it.get()));
            Choice { name: event.function.get(), label, detail, pick: Pick::LifecycleEvent(event) }
        });
        Picker::new(Topic::Module, choices.collect(), None, "")
    }

    pub fn assembly(lines: Vec<String>) -> Self {
        let choice = |label| Choice { name: "", label, detail: String::new(), pick: Pick::Nothing };
        Picker::new(Topic::Assembly, lines.into_iter().map(choice).collect(), None, "")
    }

    pub fn targets(walk: &Walk, query: &str) -> Result<Self> {
        if !walk.is_built_in() {
            ensure!(
                walk.source().ensure_can_rerun().is_ok(),
                "other passes need --opt, and a file of IR"
            );
            let level = |(name, about)| Choice::plain(name, about, Pick::Pipeline(name.into()));
            let current = LEVELS.iter().position(|it| it.0 == walk.source().pipeline());
            return Ok(Picker::new(Topic::Target, LEVELS.map(level).into(), current, query));
        }
        let fitting = TARGETS.iter().filter(|target| walk.program().fits(target));
        let choices = fitting.map(|it| Choice::plain(it.name, it.pipeline, Pick::Target(it.name)));
        let choices: Vec<_> = choices.collect();
        let current = choices.iter().position(|choice| choice.name == walk.target().name);
        Ok(Picker::new(Topic::Target, choices, current, query))
    }

    pub fn samples(query: &str) -> Self {
        let choices = LESSONS
            .iter()
            .chain(SAMPLES)
            .map(|it| Choice::plain(it.name, it.about, Pick::Sample(it)));
        Picker::new(Topic::Sample, choices.collect(), None, query)
    }

    fn new(topic: Topic, choices: Vec<Choice>, current: Option<usize>, query: &str) -> Self {
        let (matches, viewport, list_area) = Default::default();
        let query = Prompt::new(" > ", query);
        let mut picker =
            Picker { topic, choices, query, matches, selected: 0, viewport, list_area };
        picker.filter();
        picker.selected = if picker.query.typed().is_empty() { current.unwrap_or(0) } else { 0 };
        picker
    }

    /// What Enter would choose.
    pub fn pick(&self) -> Option<Pick> {
        match self.matches.get(self.selected) {
            Some(&choice) => Some(self.choices[choice].pick.clone()),
            None => self.pipeline().map(|passes| Pick::Pipeline(passes.to_owned())),
        }
    }

    /// The pick, if the query leaves no doubt about it.
    pub fn certain_pick(&self) -> Option<Pick> {
        let is_named = self.matches.first().is_some_and(|&it| self.is_named(&self.choices[it]));
        let is_only = self.len() == 1 && !self.query.typed().is_empty();
        if is_named || is_only { self.pick() } else { None }
    }

    pub fn press(&mut self, event: KeyEvent) {
        let page = usize::from(self.list_area.height);
        match Key::from(event) {
            Key::Named(KeyCode::Down | KeyCode::Tab) | Key::Ctrl('n') => {
                self.advance(1, Direction::Forward);
            }
            Key::Named(KeyCode::Up | KeyCode::BackTab) | Key::Ctrl('p') => {
                self.advance(1, Direction::Backward);
            }
            Key::Named(KeyCode::PageDown) => self.advance(page, Direction::Forward),
            Key::Named(KeyCode::PageUp) => self.advance(page, Direction::Backward),
            _ if self.query.edit(event) => self.filter(),
            _ => {}
        }
    }

    pub fn advance(&mut self, rows: usize, direction: Direction) {
        let onward = direction.onward(Some(self.selected), self.len());
        self.selected = onward.take(rows).last().unwrap_or(self.selected);
    }

    pub fn click(&mut self, at: Position) -> Option<Pick> {
        if !self.list_area.contains(at) {
            return None;
        }
        let line = at.y - self.list_area.y;
        self.selected = self.viewport.row_on(line.into())?;
        self.pick()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, over: Rect) {
        let height = (self.choices.len() + 4).clamp(6, 30) as u16;
        let caption =
            Text::new(Tone::Dim, format!("{}/{}", self.matches.len(), self.choices.len()));
        let width = (over.width / 4 * 3).max(100);
        let inside = canvas.dialog(over, (width, height), &self.topic.to_string(), caption);
        let [query, list] = Layout::vertical([Length(1), Fill(1)]).areas(inside);
        self.query.draw(canvas, query);
        self.list_area = list;
        let mut viewport = std::mem::take(&mut self.viewport);
        viewport.draw(canvas, list, self, Some(self.selected), &[self.selected]);
        self.viewport = viewport;
        if self.len() == 0 {
            canvas.text(list, &Text::new(Tone::Dim, "  Nothing matches."));
        }
    }

    /// The query, where it may be meant as a list of passes. It follows the matches.
    fn pipeline(&self) -> Option<&str> {
        Some(self.query.typed()).filter(|typed| self.topic == Topic::Target && !typed.is_empty())
    }

    fn is_named(&self, choice: &Choice) -> bool {
        [choice.name, &choice.label].contains(&self.query.typed())
    }

    fn filter(&mut self) {
        let (typed, mut matcher) = (self.query.typed(), Matcher::new(Config::DEFAULT));
        let pattern =
            Pattern::new(typed, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let mut chars = Vec::new();
        let ranks = self.choices.iter().enumerate().filter_map(|(index, choice)| {
            let score = match self.is_named(choice) {
                true => u32::MAX,
                false => pattern.score(Utf32Str::new(&choice.label, &mut chars), &mut matcher)?,
            };
            let length = if typed.is_empty() { 0 } else { choice.label.len() };
            // Letters that stand together beat scattered ones, even ones that start the name.
            let is_whole = self.is_named(choice) || !matches(&choice.label, typed).is_empty();
            // What happens to a module keeps its order.
            if self.topic == Topic::Module {
                return if is_whole || typed.is_empty() {
                    Some((Default::default(), 0, index))
                } else {
                    None
                };
            }
            Some((std::cmp::Reverse((is_whole, score)), length, index))
        });
        let mut ranks: Vec<_> = ranks.collect();
        ranks.sort_unstable();
        self.matches = ranks.into_iter().map(|(.., index)| index).collect();
        self.selected = 0;
    }
}

impl Choice {
    fn plain(name: &'static str, detail: &str, pick: Pick) -> Self {
        Choice { name, label: name.to_owned(), detail: detail.to_owned(), pick }
    }
}

impl Rows for Picker {
    fn len(&self) -> usize {
        self.matches.len() + usize::from(self.pipeline().is_some())
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let Some(choice) = self.matches.get(row).map(|&index| &self.choices[index]) else {
            let passes =
                Text::new(Tone::Dim, " run the passes ").and(Tone::Plain, self.query.typed());
            return vec![passes.into()];
        };
        let column = match self.topic {
            Topic::Function | Topic::Module => {
                width.saturating_sub(choice.detail.len() + 4).max(width / 2)
            }
            _ => self.choices.iter().map(|it| it.label.len()).max().unwrap_or(0),
        };
        let label = Text::new(Tone::Plain, &choice.label).padded(column);
        let text =
            Text::new(Tone::Plain, ' ').then(label).and(Tone::Dim, format!("  {}", choice.detail));
        match self.topic {
            Topic::Function | Topic::Module => vec![text.into()],
            _ => text.wrapped(width, column + 3).into_iter().map(Line::from).collect(),
        }
    }
}
