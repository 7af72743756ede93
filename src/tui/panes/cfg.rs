//! The control-flow graph, drawn.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::Context;
use crate::tui::canvas::Canvas;
use crate::tui::commands::{Action, key_of};
use crate::tui::theme::Role;
use crate::view::graph::{Emphasis, Graph, Ink};
use crate::view::listing::Subject;
use crate::view::overview::Picture;
use crate::view::{Scene, Target, Text, Tone, count};
use crate::walk::Direction;

/// Where the pane lies over the drawing.
#[derive(Default)]
pub struct Camera {
    across: Axis,
    down: Axis,
    /// What the last frame showed, for keys and clicks to go by.
    drawing: Option<Drawing>,
}

enum Drawing {
    Blocks(Arc<Graph>),
    Overview(Box<Picture>),
}

impl Drawing {
    fn new(cx: Context, area: Rect) -> Option<Drawing> {
        let Context { scene, options, is_zoomed, .. } = cx;
        Some(match options.overview {
            Some(depth) => {
                let room = (area.width.into(), area.height.into());
                Drawing::Overview(scene.shape().overview().picture(scene, depth, room).into())
            }
            None if is_zoomed => Drawing::Blocks(scene.graph_with_code(cx.style())?.into()),
            None => Drawing::Blocks(scene.graph()?.clone()),
        })
    }

    fn graph(&self) -> &Graph {
        match self {
            Drawing::Blocks(graph) => graph,
            Drawing::Overview(picture) => &picture.graph,
        }
    }

    fn emphasis(&self, scene: &Scene) -> Emphasis {
        let Drawing::Overview(picture) = self else { return scene.emphasis() };
        Emphasis {
            selected: scene.selected_block().and_then(|it| picture.box_of(it)),
            touched: scene.listing().touched.iter().filter_map(|&it| picture.box_of(it)).collect(),
            ..Emphasis::default()
        }
    }

    fn caption(&self, scene: &Scene) -> Text {
        let blocks = count(scene.shape().cfg.blocks().len(), "block");
        let key = |action, words| Text::new(Tone::Key, key_of(action)).and(Tone::Dim, words);
        match self {
            Drawing::Blocks(graph) if graph.is_partial() => {
                key(Action::Overview, format!(" all {blocks}"))
            }
            Drawing::Blocks(_) => Text::new(Tone::Dim, blocks),
            Drawing::Overview(picture) if picture.depth == 0 => {
                Text::new(Tone::Dim, format!("all {blocks}"))
            }
            Drawing::Overview(picture) => {
                let shown: usize = picture.parts.iter().map(Vec::len).sum();
                Text::new(Tone::Dim, format!("{shown} of {blocks}"))
            }
        }
    }
}

/// The drawing's coordinate at the pane's edge. It is negative to centre a small drawing.
#[derive(Clone, Copy, Default)]
struct Axis(isize);

impl Axis {
    /// Stays still while the stretch from `start` is well in view, and else centres it.
    fn follow(&mut self, start: usize, length: usize, pane: u16) {
        let (start, spare) = (start as isize, pane as isize - length as isize);
        let margin = (spare / 4).clamp(0, 3);
        if !(margin..=spare - margin).contains(&(start - self.0)) {
            self.0 = start - spare / 2;
        }
    }

    fn confine(&mut self, drawing: usize, pane: u16) {
        let excess = drawing as isize - pane as isize;
        self.0 = if excess < 0 { excess / 2 } else { self.0.clamp(0, excess) };
    }

    fn in_drawing(self, offset: usize) -> Option<usize> {
        offset.checked_add_signed(self.0)
    }
}

impl Camera {
    pub fn pan(&mut self, across: isize, down: isize) {
        self.across.0 += across;
        self.down.0 += down;
    }

    /// Returns the pane's caption.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, cx: Context, follows: bool) -> Text {
        self.drawing = Drawing::new(cx, area);
        let Some(drawing) = &self.drawing else { return Text::default() };
        let (graph, emphasis) = (drawing.graph(), drawing.emphasis(cx.scene));
        if let Some(it) = emphasis.selected.and_then(|it| graph.box_of(it))
            && follows
        {
            self.across.follow(it.x, it.width.min(area.width.into()), area.width);
            self.down.follow(it.y, it.height.min(area.height.into()), area.height);
        }
        self.across.confine(graph.width(), area.width);
        self.down.confine(graph.height(), area.height);
        for at in area.intersection(canvas.buffer.area).positions() {
            let spot = self.in_drawing(graph, (at.x - area.x).into(), (at.y - area.y).into());
            let Some(cell) = spot.map(|(x, y)| graph.cell(x, y, &emphasis)) else { continue };
            canvas.buffer[at].set_char(cell.glyph).set_style(canvas.theme.role(role(cell.ink)));
        }
        for (x, y, line) in graph.bodies() {
            let (left, top) = (x as isize - self.across.0, y as isize - self.down.0);
            if (0..area.height as isize).contains(&top) && left < area.width as isize {
                let (x, y) = (area.x + left.max(0) as u16, area.y + top as u16);
                let line = line.after(left.min(0).unsigned_abs());
                let room = Rect::new(x, y, line.width() as u16, 1).intersection(area);
                canvas.clear(room);
                canvas.text(room, &line);
            }
        }
        drawing.caption(cx.scene)
    }

    pub fn target_at(&self, x: usize, y: usize) -> Option<Target> {
        let graph = self.drawing.as_ref()?.graph();
        let (x, y) = self.in_drawing(graph, x, y)?;
        Some(Target::Subject(Subject::Label(graph.block_at(x, y)?)))
    }

    /// The box `distance` away from the selected one, in the order of the listing or the overview.
    pub fn neighbour(
        &self,
        scene: &Scene,
        distance: usize,
        direction: Direction,
    ) -> Option<Target> {
        let (blocks, selected) = match &self.drawing {
            Some(Drawing::Overview(picture)) => (
                Vec::from_iter(picture.parts.iter().map(|it| it[0])),
                picture.box_of(scene.selected_block()?),
            ),
            _ => (scene.shape().cfg.blocks().to_vec(), scene.selected_block()),
        };
        let current = blocks.iter().position(|&block| Some(block) == selected);
        let index = direction.onward(current, blocks.len()).take(distance).last()?;
        Some(Target::Subject(Subject::Label(blocks[index])))
    }

    pub fn overview(&self, scene: &Scene) -> Option<(usize, bool)> {
        let Some(Drawing::Overview(picture)) = &self.drawing else { return None };
        let selected = scene.selected_block()?;
        Some((picture.depth, picture.parts.iter().any(|it| it.len() > 1 && it.contains(&selected))))
    }

    fn in_drawing(&self, graph: &Graph, x: usize, y: usize) -> Option<(usize, usize)> {
        let spot = self.across.in_drawing(x).zip(self.down.in_drawing(y));
        spot.filter(|&(x, y)| x < graph.width() && y < graph.height())
    }
}

fn role(ink: Ink) -> Role {
    match ink {
        Ink::Blank | Ink::Block => Role::Text,
        Ink::Edge | Ink::Elided => Role::Dim,
        Ink::EdgeLabel => Role::Title,
        Ink::BackEdge => Role::Warning,
        Ink::Selected => Role::Key,
        Ink::Touched => Role::Changed,
        Ink::Lit | Ink::LitEdge => Role::Accent,
    }
}
