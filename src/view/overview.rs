//! A large function on one screen: its loops and regions, each folded into a box that opens.
//!
//! The blocks are put in a line in which every loop, and all that a block dominates within its
//! loop, is one stretch. A picture cuts a stretch into a few parts, and opening a part cuts that.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Contents, Graph};
use super::{Scene, Text, Tone, count, shape};
use crate::analysis::{Cfg, Dominators, LoopId, Loops};
use crate::body::BlockId;

/// A picture with more boxes than this is no overview.
const MOST_PARTS: usize = 16;

/// The blocks of a function in one sequence, in which each loop is contiguous.
pub struct Overview {
    order: Vec<BlockId>,
    places: SecondaryMap<BlockId, usize>,
    /// At the place of each loop's header, the place after its last block.
    loop_ends: FxHashMap<usize, usize>,
    /// The cost of a cut before each place: how deep its block lies in the dominator tree, below
    /// the latest block that all paths go through.
    depths: Vec<usize>,
}

/// One level of the overview, laid out.
pub struct Picture {
    /// Each box goes by the first block of its part.
    pub graph: Graph,
    /// The blocks of each part.
    pub parts: Vec<Vec<BlockId>>,
    /// How many parts have been opened to get here.
    pub depth: usize,
}

impl Overview {
    pub fn new(cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> Overview {
        let reachable = cfg.reverse_postorder();
        let mut ranks = SecondaryMap::<BlockId, usize>::new();
        reachable.iter().zip(0..).for_each(|(&block, rank)| ranks[block] = rank);
        // What follows a loop hangs from its header, after the loop's own blocks.
        let mut children = SecondaryMap::<BlockId, Vec<(bool, BlockId)>>::new();
        for &block in &reachable {
            let Some(parent) = dominators.immediate(block) else { continue };
            let left: Option<LoopId> =
                loops.around(parent).take_while(|&it| !loops.contains(it, block)).last();
            children[left.map_or(parent, |it| loops.header(it))].push((left.is_some(), block));
        }
        let (mut order, mut depths) = (Vec::new(), Vec::new());
        let mut waiting = Vec::from_iter(cfg.entry().map(|it| (it, 0)));
        while let Some((block, depth)) = waiting.pop() {
            order.push(block);
            depths.push(depth);
            children[block].sort_by_key(|&(is_exit, it)| (is_exit, ranks[it]));
            let below = children[block].iter().rev().enumerate();
            waiting.extend(below.map(|(nth, it)| (it.1, depth + usize::from(nth > 0))));
        }
        order.extend(cfg.blocks().iter().filter(|&&it| !dominators.is_reachable(it)));
        depths.resize(order.len(), 0);
        let (mut places, mut loop_ends) = (SecondaryMap::new(), FxHashMap::default());
        for (place, &block) in order.iter().enumerate() {
            places[block] = place;
            loop_ends.extend(loops.around(block).map(|it| (places[loops.header(it)], place + 1)));
        }
        Overview { order, places, loop_ends, depths }
    }

    /// The level that `depth` openings towards the selection lead to, in at most `room` cells if
    /// that can be.
    pub fn picture(&self, scene: &Scene, depth: usize, room: (usize, usize)) -> Picture {
        let selected = scene.selected_block().map_or(0, |it| self.places[it]);
        let (mut stretch, mut opened) = (0..self.order.len(), 0);
        loop {
            let mut most = MOST_PARTS;
            let (parts, graph) = loop {
                let parts = self.cut(stretch.clone(), most);
                let graph = self.graph(scene, &parts);
                if parts.len() <= 2 || graph.width() <= room.0 && graph.height() <= room.1 {
                    break (parts, graph);
                }
                most = parts.len() - 1;
            };
            match parts.iter().find(|it| it.contains(&selected) && it.len() > 1) {
                Some(part) if opened < depth => (stretch, opened) = (part.clone(), opened + 1),
                _ => {
                    let parts = parts.into_iter().map(|it| self.order[it].to_vec()).collect();
                    return Picture { graph, parts, depth: opened };
                }
            }
        }
    }

    /// Cuts the longest part in two, until there are `most`. A loop stays whole unless it is more
    /// than half of `stretch`.
    fn cut(&self, stretch: Range<usize>, most: usize) -> Vec<Range<usize>> {
        let mut parts = vec![stretch.clone()];
        while parts.len() < most {
            let can_be_cut = |it: &Range<usize>| {
                it.len() > 1 && (!self.is_loop(it) || 2 * it.len() > stretch.len())
            };
            let longest = (0..parts.len())
                .filter(|&at| can_be_cut(&parts[at]))
                .max_by_key(|&at| parts[at].len());
            let Some((at, place)) = longest.and_then(|at| Some((at, self.best_cut(&parts[at])?)))
            else {
                break;
            };
            parts.insert(at + 1, place..parts[at].end);
            parts[at].end = place;
        }
        parts
    }

    fn is_loop(&self, part: &Range<usize>) -> bool {
        self.loop_ends.get(&part.start) == Some(&part.end)
    }

    /// A place outside the loops that lie within `part`. The edge of a large loop is best, and then
    /// one that is high in the dominator tree and near the middle.
    fn best_cut(&self, part: &Range<usize>) -> Option<usize> {
        let (mut cuts, mut place) = (Vec::new(), part.start);
        while place < part.end {
            let end = self
                .loop_ends
                .get(&place)
                .copied()
                .filter(|&end| end <= part.end && (place..end) != *part);
            let next = end.unwrap_or(place + 1);
            let is_large_loop = end.is_some() && 4 * (next - place) >= part.len();
            cuts.extend([place, next].map(|it| (it, is_large_loop)));
            place = next;
        }
        let off_centre = |place: usize| place.abs_diff(part.start.midpoint(part.end));
        let cost = |&(place, is_by_loop): &(usize, bool)| {
            (!is_by_loop, 3 * off_centre(place) > part.len(), self.depths[place], off_centre(place))
        };
        cuts.into_iter()
            .filter(|it| it.0 > part.start && it.0 < part.end)
            .min_by_key(cost)
            .map(|it| it.0)
    }

    /// Each box has room to count the blocks that a step touched, so that no step moves it.
    fn graph(&self, scene: &Scene, parts: &[Range<usize>]) -> Graph {
        let whole = &scene.shape().cfg;
        let part_of = |block| parts.iter().find(|it| it.contains(&self.places[block]));
        let first_of = |block| Some(self.order[part_of(block)?.start]);
        let firsts = Vec::from_iter(parts.iter().map(|it| self.order[it.start]));
        let members = |first| part_of(first).map_or(&[][..], |it| &self.order[it.clone()]);
        let cfg = Cfg::new(firsts.clone(), |first| {
            let (blocks, mut seen) = (members(first), FxHashSet::default());
            let targets =
                blocks.iter().flat_map(|&it| whole.successors(it)).filter_map(|&it| first_of(it));
            targets.filter(|&it| blocks.len() == 1 || it != first && seen.insert(it)).collect()
        });
        let contents = |first| {
            let (blocks, own) = (members(first), shape::contents(scene.code(), first));
            if blocks.len() == 1 {
                let is_drawn = whole.successors(first).iter().map(|&it| first_of(it).is_some());
                let edge_labels =
                    own.edge_labels.into_iter().zip(is_drawn).filter(|it| it.1).map(|it| it.0);
                return Contents { edge_labels: edge_labels.collect(), ..own };
            }
            let kind = if part_of(first).is_some_and(|it| self.is_loop(it)) { "↻ " } else { "" };
            let size = Text::new(Tone::Dim, format!("{kind}{}", count(blocks.len(), "block")));
            let marked =
                match blocks.iter().filter(|&it| scene.listing().touched.contains(it)).count() {
                    0 => String::new(),
                    touched => format!(" *{touched}"),
                };
            let room = size.width() + 2 + self.order.len().to_string().len();
            Contents {
                edge_labels: Vec::new(),
                body: vec![size.and(Tone::Changed, marked).padded(room)],
                ..own
            }
        };
        let entry = firsts.first().copied().unwrap_or(BlockId::from_u32(0));
        Graph::layout(&cfg, &Loops::of(&cfg, &Dominators::of(&cfg)), &contents, entry)
    }
}

impl Picture {
    /// The box that holds `block`, by its first block.
    pub fn box_of(&self, block: BlockId) -> Option<BlockId> {
        self.parts.iter().find(|it| it.contains(&block)).map(|it| it[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::random_cfg;

    #[test]
    fn every_block_has_one_place_and_every_loop_one_stretch() {
        for seed in 0..300 {
            let cfg = random_cfg(&mut fastrand::Rng::with_seed(seed), 30);
            let dominators = Dominators::of(&cfg);
            let loops = Loops::of(&cfg, &dominators);
            let overview = Overview::new(&cfg, &dominators, &loops);
            let mut sorted = overview.order.clone();
            sorted.sort();
            assert_eq!(sorted, cfg.blocks());
            for (&start, &end) in &overview.loop_ends {
                let id = loops.around(overview.order[start]).next().unwrap();
                assert!(
                    overview.order[start..end].iter().all(|&it| loops.contains(id, it)),
                    "seed {seed}"
                );
            }
            let parts = overview.cut(0..30, 6);
            assert!(
                (2..=6).contains(&parts.len()) && parts.iter().flat_map(Range::clone).eq(0..30)
            );
        }
    }
}
