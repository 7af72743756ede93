//! What stands in each layer, from left to right.

use rustc_hash::FxHashMap;

use super::nodes::Node;

/// What an item of a layer is: a block's box, or an edge that passes through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Box,
    /// The one line that carries every long forward edge down to a node.
    Trunk,
    /// The one line that carries every back edge up to a node.
    Lane,
}

/// A box, or a straight vertical line through one layer or several.
pub struct Item {
    pub kind: Kind,
    pub node: usize,
    pub top: usize,
    pub bottom: usize,
    pub width: usize,
    pub x: usize,
}

/// The items of a graph, by layer.
pub struct Layers {
    /// A node's box has the node's own index. The lines follow.
    pub items: Vec<Item>,
    pub rows: Vec<Vec<usize>>,
    trunks: FxHashMap<usize, usize>,
    lanes: FxHashMap<usize, usize>,
}

impl Item {
    pub fn centre(&self) -> usize {
        self.x + self.width / 2
    }
}

impl Layers {
    pub fn of(nodes: &[Node]) -> Layers {
        let (items, rows, trunks, lanes) = Default::default();
        let mut layers = Layers { items, rows, trunks, lanes };
        for (this, node) in nodes.iter().enumerate() {
            layers.add(Kind::Box, this, node.layer, node.layer, node.width());
        }
        for (this, node) in nodes.iter().enumerate() {
            let start = node.parents.iter().map(|&from| nodes[from].layer + 1).min();
            if let Some(top) = start.filter(|&top| top < node.layer) {
                let trunk = layers.add(Kind::Trunk, this, top, node.layer - 1, 1);
                layers.trunks.insert(this, trunk);
            }
            let latches = nodes.iter().filter(|latch| latch.back.contains(&this));
            if let Some(bottom) = latches.map(|latch| latch.layer).max() {
                let lane = layers.add(Kind::Lane, this, node.layer, bottom, 1);
                layers.lanes.insert(this, lane);
            }
        }
        for layer in 0..nodes.iter().map(|node| node.layer + 1).max().unwrap_or(0) {
            let row = layers.order(nodes, layer);
            layers.rows.push(row);
        }
        layers
    }

    pub fn lane(&self, header: usize) -> usize {
        self.lanes[&header]
    }

    /// The item that an edge to `node` runs into as it leaves `layer`.
    pub fn towards(&self, node: usize, layer: usize) -> usize {
        if self.items[node].top == layer + 1 { node } else { self.trunks[&node] }
    }

    /// The items of the next layer that `item` leads to. A line that goes on leads to itself.
    pub fn below(&self, nodes: &[Node], item: usize, layer: usize) -> Vec<usize> {
        let Item { kind, node, bottom, .. } = self.items[item];
        match kind {
            Kind::Box => nodes[node].forward.iter().map(|&to| self.towards(to, layer)).collect(),
            Kind::Trunk => vec![self.towards(node, layer)],
            Kind::Lane if layer < bottom => vec![item],
            Kind::Lane => Vec::new(),
        }
    }

    fn add(&mut self, kind: Kind, node: usize, top: usize, bottom: usize, width: usize) -> usize {
        self.items.push(Item { kind, node, top, bottom, width, x: 0 });
        self.items.len() - 1
    }

    /// Each item goes under the middle of the items that lead to it. A line that goes on follows
    /// only its own upper part, so two lines never swap sides and each can be straight.
    fn order(&self, nodes: &[Node], layer: usize) -> Vec<usize> {
        let mut pulls: Vec<Vec<f64>> = vec![Vec::new(); self.items.len()];
        for (place, &source) in self.rows.last().into_iter().flatten().enumerate() {
            let targets = self.below(nodes, source, layer - 1);
            for (nth, &target) in targets.iter().enumerate() {
                if target == source || self.items[target].top == layer {
                    pulls[target]
                        .push(place as f64 + (nth + 1) as f64 / (targets.len() + 1) as f64);
                }
            }
        }
        let mean = |item: usize| pulls[item].iter().sum::<f64>() / pulls[item].len() as f64;
        let mut row: Vec<_> = (0..pulls.len()).filter(|&item| !pulls[item].is_empty()).collect();
        row.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        // The entry comes after unreachable nodes in the list, and belongs on their left.
        let roots = (0..nodes.len()).rev().filter(|&node| nodes[node].parents.is_empty());
        row.extend(roots.filter(|&node| nodes[node].layer == layer));
        row.into_iter()
            .flat_map(|item| [Some(item), self.lanes.get(&item).copied()])
            .flatten()
            .collect()
    }
}
