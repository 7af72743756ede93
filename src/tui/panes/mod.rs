//! The panes. All but the CFG are lists, and share their scrolling, selecting and clicking.

mod bale;
mod bits;
mod cfg;
mod compare;
mod def_use;
mod diff;
mod dominators;
mod history;
mod origin;
mod source;
mod steps;
mod why;
mod why_not;
mod witness;
mod worklist;

use std::ops::Range;

use ratatui::layout::{Margin, Position, Rect};
use strum::EnumCount;

use super::arrangement::Arrangement;
use super::canvas::Canvas;
use super::commands::Reach;
use super::session::Session;
use super::viewport::{Rows, Viewport};
use crate::engine::Walk;
use crate::engine::session::{locate, source_lines};
use crate::view::dominance::Relation;
use crate::view::listing::{Notation, Row, Style};
use crate::view::{Scene, Target, Text, Tone};
use crate::walk::{Direction, Function, Location};

/// The name of one pane.
#[derive(
    Clone,
    Copy,
    PartialEq,
    Eq,
    Debug,
    strum::Display,
    EnumCount,
    strum::VariantArray,
    serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Pane {
    Steps,
    Diff,
    Why,
    Worklist,
    #[strum(to_string = "Def-use")]
    DefUse,
    #[strum(to_string = "CFG")]
    Cfg,
    Dominators,
    Witness,
    Bits,
    Source,
    Bale,
    #[strum(to_string = "Why not")]
    WhyNot,
    Origin,
    History,
    Compare,
}

/// What the panes show besides the scene, most of it by the user's choice.
#[derive(Default)]
pub struct Options {
    pub notation: Notation,
    /// Whether compiler output is shown in full, or else whether other code is shown quiet.
    pub turns_quiet_round: bool,
    /// How many boxes of the overview are open, while the CFG shows that.
    pub overview: Option<usize>,
    pub relation: Relation,
    pub frontiers: bool,
    pub side_by_side: bool,
    pub search: String,
    pub quiz: Option<super::quiz::Quiz>,
    /// Whether a lesson waits for an answer.
    pub is_asked: bool,
    /// What the user should know about the lack of a solver.
    pub solver_advice: Option<String>,
}

impl Options {
    /// Whether the screen has to keep the steps ahead to itself.
    pub fn hides_future(&self) -> bool {
        self.quiz.is_some() || self.is_asked
    }
}

/// What a pane is given to draw from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub walk: &'a Walk,
    pub scene: &'a Scene,
    pub options: &'a Options,
    pub focus: Pane,
    pub is_zoomed: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        session: &'a Session,
        options: &'a Options,
        arrangement: &Arrangement,
    ) -> Option<Self> {
        let (walk, scene) = session.shown()?;
        Some(Context {
            walk,
            scene,
            options,
            focus: arrangement.focus,
            is_zoomed: arrangement.is_zoomed,
        })
    }

    pub fn style(self) -> Style<'a> {
        let is_quiet = self.walk.is_compiler_output() != self.options.turns_quiet_round;
        self.scene.style(self.walk.module(), self.options.notation, is_quiet)
    }

    /// Whether `pane` has anything to show of this walk and pass.
    pub fn suits(self, pane: Pane) -> bool {
        let Context { walk, scene, .. } = self;
        match pane {
            Pane::Worklist => scene.worklists().is_some_and(|it| !it.is_empty()),
            Pane::Witness => scene.runs().is_some() || scene.typed_inputs().is_some(),
            Pane::Bits => matches!(scene.cursor().function(), Function::Ir(_)),
            Pane::Source => {
                walk.has_debug_info() || scene.cursor().timeline().input_locations.is_some()
            }
            Pane::Bale => walk.has_baling(),
            Pane::History => {
                scene.cursor().history().branches().len() > 1 || !scene.bookmarks().is_empty()
            }
            Pane::Compare => !scene.marks().is_empty() || walk.against().is_some(),
            Pane::Steps | Pane::Diff | Pane::Why | Pane::DefUse | Pane::Cfg | Pane::Dominators => {
                true
            }
            Pane::WhyNot | Pane::Origin => true,
        }
    }

    /// Where in the source the instruction of `row` comes from.
    pub fn locate(self, row: Row) -> Option<Location> {
        let Context { walk, scene, .. } = self;
        let (inst, steps) = scene.inst_of(row)?;
        locate(walk, scene.cursor().timeline(), steps, scene.sides().of(row), inst)
    }

    /// The source location of `row`. Code that is inlined from a file which is not here, such as
    /// one of Rust's library, counts as its call site.
    pub fn locate_in_readable_file(self, row: Row) -> Option<Location> {
        let place = self.locate(row)?;
        let is_missing = |file| source_lines(self.walk, file).is_err();
        let is_replaced = place.call.is_some_and(|call| {
            call.0 != place.file && is_missing(place.file) && !is_missing(call.0)
        });
        Some(if is_replaced { place.outermost() } else { place })
    }
}

/// A pane whose rows can be selected.
trait List: Rows {
    /// Where choosing `row` leads.
    fn target(&self, _row: usize) -> Option<Target> {
        None
    }

    /// Whether the keys stop at `row`, if it leads anywhere.
    fn is_stop(&self, _row: usize) -> bool {
        true
    }

    /// The row that stands for the selection.
    fn current(&self) -> Option<usize> {
        None
    }

    /// Rows to bring into view when the scene has changed, the most important last.
    fn wanted(&self, current: Option<usize>) -> Vec<usize> {
        Vec::from_iter(current)
    }

    /// Where the pane's name is not enough.
    fn title(&self) -> Option<String> {
        None
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        Text::default()
    }

    /// What to say in place of no rows.
    fn vacancy(&self) -> String {
        String::new()
    }
}

/// `None` for the pane that is no list.
fn list<'a>(pane: Pane, cx: Context<'a>, inside: Rect) -> Option<Box<dyn List + 'a>> {
    let height = usize::from(inside.height);
    Some(match pane {
        Pane::Steps => {
            Box::new(steps::Steps { scene: cx.scene, hides_future: cx.options.hides_future() })
        }
        Pane::Diff => Box::new(diff::Diff::new(cx, height)),
        Pane::Why => Box::new(why::Why::new(cx)),
        Pane::Worklist => Box::new(worklist::Worklist::new(cx, height)),
        Pane::DefUse => Box::new(def_use::DefUse::new(cx.scene)),
        Pane::Dominators => Box::new(dominators::Dominators::new(cx, inside.width.into())),
        Pane::Witness => Box::new(witness::Witness { scene: cx.scene }),
        Pane::Bits => Box::new(bits::Bits::new(cx)),
        Pane::Source => Box::new(source::Source::new(cx)),
        Pane::WhyNot => Box::new(why_not::WhyNot::new(cx)),
        Pane::Bale => Box::new(bale::Bale::new(cx)),
        Pane::Origin => Box::new(origin::Origin::new(cx)),
        Pane::History => Box::new(history::History::new(cx.scene)),
        Pane::Compare => Box::new(compare::Compare::new(cx)),
        Pane::Cfg => return None,
    })
}

/// What one pane remembers between frames.
#[derive(Default)]
struct Window {
    viewport: Viewport,
    inside: Rect,
    /// Whether it has brought the selection into view, and may now be scrolled away from it.
    is_settled: bool,
    /// The row that the user chose here. It tells apart rows that lead to the same place.
    chosen: Option<usize>,
}

impl Window {
    fn current(&self, list: &dyn List) -> Option<usize> {
        let current = list.current()?;
        let is_alike = |&row: &usize| row < list.len() && list.target(row) == list.target(current);
        self.chosen.filter(is_alike).or(Some(current))
    }

    /// How many rows `reach` stands for.
    fn distance(&self, reach: Reach) -> usize {
        match reach {
            Reach::Row => 1,
            Reach::Page => usize::from(self.inside.height).saturating_sub(1).max(1),
            Reach::End => usize::MAX,
        }
    }
}

/// How far each pane is scrolled.
#[derive(Default)]
pub struct Panes {
    windows: [Window; Pane::COUNT],
    camera: cfg::Camera,
}

impl Panes {
    /// Makes every pane turn to the selection when it is next drawn.
    pub fn unsettle(&mut self) {
        self.windows.iter_mut().for_each(|window| window.is_settled = false);
    }

    /// Draws everything but the frame.
    pub fn draw(&mut self, canvas: &mut Canvas, pane: Pane, area: Rect, cx: Context) {
        let (window, inside) = (&mut self.windows[pane as usize], area.inner(Margin::new(1, 1)));
        let follows = !window.is_settled || window.inside != inside;
        (window.is_settled, window.inside) = (true, inside);
        let tone = if pane == cx.focus { Tone::Accent } else { Tone::Title };
        let Some(list) = list(pane, cx, inside) else {
            let caption = self.camera.draw(canvas, inside, cx, follows);
            return canvas.title(area, Text::new(tone, pane), caption);
        };
        let current = window.current(&*list);
        let wanted = if follows { list.wanted(current) } else { Vec::new() };
        window.viewport.draw(canvas, inside, &*list, current, &wanted);
        if list.len() == 0 {
            let inside = inside.inner(Margin::new(1, 0));
            let lines = Text::new(Tone::Dim, list.vacancy()).wrapped(inside.width.into(), 0);
            inside.rows().zip(&lines).for_each(|(row, line)| canvas.text(row, line));
        }
        let (caption, arrows) = (list.caption(window.viewport.visible()), window.viewport.arrows());
        let gap = if caption.width() > 0 && arrows.width() > 0 { " " } else { "" };
        let title = Text::new(tone, list.title().unwrap_or_else(|| pane.to_string()));
        canvas.title(area, title, caption.and(Tone::Plain, gap).then(arrows));
    }

    /// Where moving the selection in the focused pane leads. One with nothing to select scrolls.
    pub fn select(&mut self, cx: Context, reach: Reach, direction: Direction) -> Option<Target> {
        let window = &mut self.windows[cx.focus as usize];
        let distance = window.distance(reach);
        let Some(list) = list(cx.focus, cx, window.inside) else {
            return self.camera.neighbour(cx.scene, distance, direction);
        };
        let current = window.current(&*list);
        let onward = direction.onward(current, list.len()).filter(|&row| list.is_stop(row));
        let choices = onward.filter_map(|row| Some((row, list.target(row)?)));
        let Some((row, target)) = choices.take(distance).last() else {
            window.viewport.scroll(direction.signed(distance));
            return None;
        };
        window.chosen = Some(row);
        Some(target)
    }

    /// How many boxes of the overview were open in the last frame, and whether the selected one is
    /// folded.
    pub fn overview(&self, scene: &Scene) -> Option<(usize, bool)> {
        self.camera.overview(scene)
    }

    pub fn scroll(&mut self, pane: Pane, across: isize, down: isize) {
        match pane {
            Pane::Cfg => self.camera.pan(across, down),
            _ => self.windows[pane as usize].viewport.scroll(down),
        }
    }

    /// Where a click leads.
    pub fn target_at(&mut self, pane: Pane, cx: Context, at: Position) -> Option<Target> {
        let window = Some(&mut self.windows[pane as usize]).filter(|it| it.inside.contains(at))?;
        let (x, y) = (usize::from(at.x - window.inside.x), usize::from(at.y - window.inside.y));
        let Some(list) = list(pane, cx, window.inside) else {
            return self.camera.target_at(x, y);
        };
        window.chosen = window.viewport.row_on(y).filter(|&row| row < list.len());
        list.target(window.chosen?)
    }
}
