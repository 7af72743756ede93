//! The laid-out picture, and the glyph of each cell under a given emphasis.

use rustc_hash::FxHashMap;

use super::glyphs::{Arms, Weight, doubled};
use super::nodes::Node;
use super::routes::Route;
use super::{Area, Cell, Edge, Emphasis, Ink};
use crate::body::BlockId;
use crate::view::Text;

const TOUCHED_MARK: char = '*';
const LIT_MARK: char = '•';
const JOIN: char = '●';

/// A graph whose boxes and edges have their places.
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    nodes: Vec<Node>,
    areas: Vec<Area>,
    routes: Vec<Route>,
    /// For each row, in order of column.
    strokes: Vec<Vec<Stroke>>,
    /// The cells of the edges' labels.
    letters: FxHashMap<(usize, usize), char>,
}

/// One edge's part in one cell.
#[derive(Clone, Copy)]
struct Stroke {
    x: usize,
    edge: (BlockId, BlockId),
    is_back: bool,
    is_arrowhead: bool,
    arms: Arms,
}

impl Canvas {
    pub fn new(nodes: Vec<Node>, areas: Vec<Area>, routes: Vec<Route>) -> Canvas {
        let corners = areas.iter().map(|area| (area.x + area.width, area.y + area.height));
        let points = routes.iter().flat_map(|route| &route.points).map(|&(x, y)| (x + 1, y + 1));
        let (width, height) =
            corners.chain(points).fold((0, 0), |(w, h), (x, y)| (x.max(w), y.max(h)));
        let strokes = vec![Vec::new(); height];
        let letters = routes.iter().flat_map(|route| {
            let (x, y) = route.points[0];
            (x + 1..).map(move |x| (x, y)).zip(nodes[route.from].edge_label(route.to).chars())
        });
        let letters = letters.collect();
        let mut canvas =
            Canvas { width, height, nodes, areas, routes: Vec::new(), strokes, letters };
        routes.iter().for_each(|route| canvas.draw(route));
        canvas.routes = routes;
        canvas.strokes.iter_mut().for_each(|row| row.sort_by_key(|stroke| stroke.x));
        canvas
    }

    pub fn boxes(&self) -> impl Iterator<Item = (BlockId, String, Area)> {
        let boxes = self.nodes.iter().zip(&self.areas);
        boxes.map(|(node, &area)| (node.block, node.label.iter().collect(), area))
    }

    pub fn bodies(&self) -> impl Iterator<Item = (usize, usize, &Text)> {
        self.nodes.iter().zip(&self.areas).flat_map(|(node, area)| {
            (area.y + 2..).zip(&node.body).map(|(y, line)| (area.x + 2, y, line))
        })
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge<'_>> {
        self.routes.iter().map(|route| Edge {
            from: self.nodes[route.from].block,
            to: self.nodes[route.to].block,
            points: &route.points,
            is_back: route.to <= route.from,
            label: self.nodes[route.from].edge_label(route.to),
        })
    }

    pub fn box_of(&self, block: BlockId) -> Option<Area> {
        self.nodes.iter().position(|node| node.block == block).map(|node| self.areas[node])
    }

    pub fn block_at(&self, x: usize, y: usize) -> Option<BlockId> {
        self.node_at(x, y).map(|node| self.nodes[node].block)
    }

    pub fn cell(&self, x: usize, y: usize, emphasis: &Emphasis) -> Cell {
        let wire = self.wire(x, y, emphasis);
        let Some(node) = self.node_at(x, y) else { return wire.cell };
        if wire.is_arrowhead {
            return wire.cell;
        } else if let Some(&glyph) = self.letters.get(&(x, y)) {
            return Cell { glyph, ink: Ink::EdgeLabel };
        }
        let area = self.areas[node];
        box_cell(&self.nodes[node], x - area.x, y - area.y, wire.arms, emphasis)
    }

    fn node_at(&self, x: usize, y: usize) -> Option<usize> {
        self.areas.iter().position(|area| {
            (area.y..area.y + area.height).contains(&y)
                && (area.x..area.x + area.width).contains(&x)
        })
    }

    fn draw(&mut self, route: &Route) {
        let edge = (self.nodes[route.from].block, self.nodes[route.to].block);
        let is_back = route.to <= route.from;
        let mut put = |(x, y): (usize, usize), arms, is_arrowhead| {
            self.strokes[y].push(Stroke { x, edge, is_back, is_arrowhead, arms });
        };
        let (mut here, mut behind) = (route.points[0], Arms::default());
        for &corner in &route.points {
            while here != corner {
                let next = (step(here.0, corner.0), step(here.1, corner.1));
                put(here, behind.union(arm(here, next)), false);
                (here, behind) = (next, arm(next, here));
            }
        }
        put(here, behind, true);
    }

    fn wire(&self, x: usize, y: usize, emphasis: &Emphasis) -> Wire {
        let row = self.strokes.get(y).map_or(&[][..], Vec::as_slice);
        let here = &row[row.partition_point(|it| it.x < x)..row.partition_point(|it| it.x <= x)];
        let Some(top) = here.iter().max_by_key(|stroke| stroke.arms.is_vertical()) else {
            let cell = Cell { glyph: ' ', ink: Ink::Blank };
            return Wire { cell, arms: Arms::default(), is_arrowhead: false };
        };
        let mut ink = if top.is_back { Ink::BackEdge } else { Ink::Edge };
        let mut arms = Arms::default();
        for stroke in here.iter().filter(|it| (it.edge.1, it.is_back) == (top.edge.1, top.is_back))
        {
            if emphasis.lit_edges.contains(&stroke.edge) {
                ink = Ink::LitEdge;
                arms = arms.union(stroke.arms.weighted(Weight::Heavy));
            }
            arms = arms.union(stroke.arms);
        }
        let glyph = match (top.is_arrowhead, top.is_back) {
            (true, true) => '◄',
            (true, false) => '▼',
            (false, _) if arms.is_cross() => JOIN,
            (false, _) => arms.glyph(),
        };
        Wire { cell: Cell { glyph, ink }, arms, is_arrowhead: top.is_arrowhead }
    }
}

/// All that shows of the edges in one cell.
struct Wire {
    cell: Cell,
    arms: Arms,
    is_arrowhead: bool,
}

fn step(from: usize, to: usize) -> usize {
    to.clamp(from.saturating_sub(1), from + 1)
}

fn light_if(present: bool) -> Weight {
    if present { Weight::Light } else { Weight::None }
}

/// The arm of the cell `from` that points at its neighbour `to`.
fn arm(from: (usize, usize), to: (usize, usize)) -> Arms {
    Arms {
        up: light_if(to.1 < from.1),
        down: light_if(to.1 > from.1),
        left: light_if(to.0 < from.0),
        right: light_if(to.0 > from.0),
    }
}

/// The cell at `x` and `y` within a box, where `port` is the start of any edge that leaves there.
fn box_cell(node: &Node, x: usize, y: usize, port: Arms, emphasis: &Emphasis) -> Cell {
    let selected = emphasis.selected == Some(node.block);
    let touched = emphasis.touched.contains(&node.block);
    let lit = emphasis.lit_blocks.contains(&node.block);
    let inks = [(selected, Ink::Selected), (touched, Ink::Touched), (lit, Ink::Lit)];
    let ink = inks.into_iter().find(|&(applies, _)| applies).map_or(Ink::Block, |(_, ink)| ink);
    let (last, bottom) = (node.width() - 1, node.height() - 1);
    let is_border_row = y == 0 || y == bottom;
    let is_side = x == 0 || x == last;
    if y == 1 && !is_side {
        let start = (node.width() - node.label.len()) / 2;
        return match x.checked_sub(start).and_then(|at| node.label.get(at)) {
            Some(&glyph) => Cell { glyph, ink },
            None if touched && x + 1 == start => Cell { glyph: TOUCHED_MARK, ink: Ink::Touched },
            None if lit && selected && x + 1 == last => Cell { glyph: LIT_MARK, ink: Ink::Lit },
            None => Cell { glyph: ' ', ink },
        };
    }
    let mark = if y == 0 {
        &node.top_mark
    } else if y == bottom {
        &node.bottom_mark
    } else {
        ""
    };
    if let Some(glyph) = (x + mark.len()).checked_sub(last).and_then(|at| mark.chars().nth(at)) {
        return Cell { glyph, ink: Ink::Elided };
    }
    let border = Arms {
        up: light_if(is_side && y > 0),
        down: light_if(is_side && y < bottom),
        left: light_if(is_border_row && x > 0),
        right: light_if(is_border_row && x < last),
    };
    let glyph = match (selected, lit) {
        (true, _) => doubled(border.union(port).glyph()),
        (false, true) => border.weighted(Weight::Heavy).union(port).glyph(),
        (false, false) => border.union(port).glyph(),
    };
    Cell { glyph, ink }
}
