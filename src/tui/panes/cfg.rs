//! The control-flow graph, drawn.

use ratatui::layout::Rect;

use crate::tui::canvas::Canvas;
use crate::tui::theme::Role;
use crate::view::graph::{Emphasis, Graph, Ink};
use crate::view::listing::Subject;
use crate::view::search_path::SearchPath;
use crate::view::{Scene, Target, Text, Tone, count};
use crate::walk::Direction;

/// Where the pane lies over the drawing.
#[derive(Default)]
pub struct Camera {
    across: Axis,
    down: Axis,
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
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: &Scene, follows: bool) -> Text {
        let Some(graph) = scene.graph() else { return Text::default() };
        if let Some(it) = scene.selected_block().and_then(|it| graph.box_of(it)).filter(|_| follows)
        {
            self.across.follow(it.x, it.width, area.width);
            self.down.follow(it.y, it.height, area.height);
        }
        self.across.confine(graph.width(), area.width);
        self.down.confine(graph.height(), area.height);
        let emphasis = emphasis(scene);
        for at in area.intersection(canvas.buffer.area).positions() {
            let spot = self.in_drawing(graph, (at.x - area.x).into(), (at.y - area.y).into());
            let Some(cell) = spot.map(|(x, y)| graph.cell(x, y, &emphasis)) else { continue };
            canvas.buffer[at].set_char(cell.glyph).set_style(canvas.theme.role(role(cell.ink)));
        }
        let blocks = count(scene.shape().cfg.blocks().len(), "block");
        Text::new(Tone::Dim, if graph.is_partial() { "part of " } else { "" })
            .and(Tone::Dim, blocks)
    }

    pub fn target_at(&self, scene: &Scene, x: usize, y: usize) -> Option<Target> {
        let graph = scene.graph()?;
        let (x, y) = self.in_drawing(graph, x, y)?;
        Some(Target::Subject(Subject::Label(graph.block_at(x, y)?)))
    }

    fn in_drawing(&self, graph: &Graph, x: usize, y: usize) -> Option<(usize, usize)> {
        let spot = self.across.in_drawing(x).zip(self.down.in_drawing(y));
        spot.filter(|&(x, y)| x < graph.width() && y < graph.height())
    }
}

/// The block `distance` away from the selected one, in the order of the listing.
pub fn neighbour(scene: &Scene, distance: usize, direction: Direction) -> Option<Target> {
    let (blocks, selected) = (scene.shape().cfg.blocks(), scene.selected_block());
    let current = blocks.iter().position(|&block| Some(block) == selected);
    let index = direction.onward(current, blocks.len()).take(distance).last()?;
    Some(Target::Subject(Subject::Label(blocks[index])))
}

fn emphasis(scene: &Scene) -> Emphasis {
    let thought = &scene.cursor().timeline().moves[scene.thought()];
    let path = SearchPath::new(thought, &scene.shape().cfg);
    let reached = scene.reached().filter_map(|(to, from)| Some((from?, to)));
    Emphasis {
        selected: scene.selected_block(),
        touched: scene.listing().touched.iter().copied().collect(),
        lit_blocks: path.blocks.into_iter().chain(scene.reached().map(|it| it.0)).collect(),
        lit_edges: path.edges.into_iter().chain(reached).collect(),
    }
}

fn role(ink: Ink) -> Role {
    match ink {
        Ink::Blank | Ink::Block => Role::Text,
        Ink::Edge | Ink::Elided => Role::Dim,
        Ink::BackEdge => Role::Warning,
        Ink::Selected => Role::Key,
        Ink::Touched => Role::Changed,
        Ink::Lit | Ink::LitEdge => Role::Accent,
    }
}
