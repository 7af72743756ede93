//! The control-flow graph and the dominator trees.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::key;
use super::pool::{EMPTY, Id, Pool};
use crate::body::BlockId;
use crate::view::Scene;
use crate::view::dominance::Relation;
use crate::view::graph::{Edge, Graph};
use crate::view::listing::Subject;
use crate::view::search_path::SearchPath;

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
        let thought = &scene.cursor().timeline().moves[scene.thought()];
        let path = SearchPath::new(thought, &scene.shape().cfg);
        let drawn = FxHashSet::from_iter(graph.boxes().map(|it| it.0));
        let is_drawn = |block| drawn.contains(&block);
        let blocks = path.blocks.into_iter().chain(scene.reached().map(|it| it.0));
        let edges = path
            .edges
            .into_iter()
            .chain(scene.reached().filter_map(|(to, from)| Some((from?, to))));
        let blocks = blocks.filter(|&it| is_drawn(it)).map(|it| vec![it]);
        let edges = edges.filter(|it| is_drawn(it.0) && is_drawn(it.1)).map(|it| vec![it.0, it.1]);
        let lit = pool
            .list_of(blocks.chain(edges), |pool, ends| pool.list_of(ends, |_, it| block_key(it)));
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
