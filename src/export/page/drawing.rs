//! The control-flow graph and the dominator trees.

use std::sync::Arc;

use super::key;
use super::pool::{EMPTY, Id, Pool};
use crate::body::BlockId;
use crate::view::Scene;
use crate::view::dominance::Relation;
use crate::view::graph::{Edge, Emphasis, Graph};
use crate::view::listing::Subject;

fn block_key(block: BlockId) -> u32 {
    key(Subject::Label(block))
}

/// Keeps the latest drawing, which outlives most steps.
#[derive(Default)]
pub struct Drawings {
    latest: Option<(Arc<Graph>, Id)>,
}

impl Drawings {
    /// The drawing, and what is lit in it: the blocks, and the two ends of each edge.
    pub fn of(&mut self, pool: &mut Pool, scene: &Scene) -> [Id; 2] {
        let Some(graph) = scene.graph() else { return [EMPTY; 2] };
        self.latest.take_if(|latest| !Arc::ptr_eq(&latest.0, graph));
        let drawing = self.latest.get_or_insert_with(|| (graph.clone(), drawing(pool, graph))).1;
        let Emphasis { lit_blocks, lit_edges, .. } = scene.emphasis();
        let blocks = graph.boxes().map(|it| it.0).filter(|it| lit_blocks.contains(it));
        let edges = graph.edges().map(|it| (it.from, it.to)).filter(|it| lit_edges.contains(it));
        let lit = blocks.map(|it| vec![it]).chain(edges.map(|(from, to)| vec![from, to]));
        let lit = pool.list_of(lit, |pool, ends| pool.list_of(ends, |_, it| block_key(it)));
        [drawing, lit]
    }
}

/// Its width and height in character cells, whether it is of a part, its boxes and its edges.
fn drawing(pool: &mut Pool, graph: &Graph) -> Id {
    let cells = |pool: &mut Pool, numbers: &[usize]| pool.list_of(numbers, |_, &it| it as u32);
    let boxes = pool.list_of(graph.boxes(), |pool, (block, name, it)| {
        let area = cells(pool, &[it.x, it.y, it.width, it.height]);
        let name = pool.word("", &name);
        pool.list(&[block_key(block), name, area])
    });
    let edges = pool.list_of(graph.edges(), |pool, Edge { from, to, points, is_back, label }| {
        let points = cells(pool, &Vec::from_iter(points.iter().flat_map(|it| [it.0, it.1])));
        let label = pool.word("", label);
        pool.list(&[block_key(from), block_key(to), is_back.into(), label, points])
    });
    let [width, height] = [graph.width(), graph.height()].map(|it| it as u32);
    pool.list(&[width, height, graph.is_partial().into(), boxes, edges])
}

/// Each block before its children: its key, its name, its parent's key or 0, and its frontier. A
/// block outside the tree is its own parent.
pub fn tree(pool: &mut Pool, scene: &Scene, relation: Relation, has_frontiers: bool) -> Id {
    let tree = scene.shape().tree(relation);
    pool.list_of(&tree.rows, |pool, &block| {
        let parent = match tree.dominators.is_reachable(block) {
            true => tree.dominators.immediate(block).map_or(0, block_key),
            false => block_key(block),
        };
        let frontier = if has_frontiers { tree.frontier(&scene.shape().cfg, block) } else { &[] };
        let frontier = pool.list_of(frontier, |_, &it| block_key(it));
        let name = pool.word("", &scene.code().block_name(block));
        pool.list(&[block_key(block), name, parent, frontier])
    })
}
