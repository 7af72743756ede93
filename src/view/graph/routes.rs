//! The path of each edge.
//!
//! An edge turns only in the channel under a layer, where each horizontal run has a track. A
//! channel whose edges all drop straight has no tracks, and so takes no rows.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Area;
use super::layers::{Kind, Layers};
use super::nodes::Node;

/// The corners of one edge.
pub struct Route {
    pub from: usize,
    pub to: usize,
    /// The corners, from the source's border to the arrowhead.
    pub points: Vec<(usize, usize)>,
}

/// An edge's way through one channel: down one column, along a track and into another column.
#[derive(Clone, Copy)]
struct Hop {
    source: usize,
    target: usize,
    from: usize,
    to: usize,
    track: usize,
}

/// Each node's box, and each edge's route.
pub fn find(nodes: &[Node], layers: &Layers) -> (Vec<Area>, Vec<Route>) {
    let (mut tops, mut y) = (Vec::new(), 0);
    let mut turns = FxHashMap::default();
    for layer in 0..layers.rows.len() {
        let mut channel = Channel { nodes, layers, layer, hops: Vec::new() };
        let tracks = channel.route();
        let height =
            nodes.iter().filter(|it| it.layer == layer).map(Node::height).max().unwrap_or(3);
        for Hop { source, target, from, to, track } in channel.hops {
            let row = y + height + track;
            turns.insert((source, target), [(from, row), (to, row)]);
        }
        tops.push(y);
        y += height + tracks;
    }
    let boxes = layers.items.iter().zip(nodes);
    let areas: Vec<_> = boxes
        .map(|(item, node)| Area {
            x: item.x,
            y: tops[item.top],
            width: item.width,
            height: node.height(),
        })
        .collect();
    let mut routes = Vec::new();
    for (from, (node, start)) in nodes.iter().zip(&areas).enumerate() {
        let leave = |[a, b]: [(usize, usize); 2]| vec![(a.0, start.y + start.height - 1), a, b];
        for &to in &node.forward {
            let next = layers.towards(to, node.layer);
            let mut points = leave(turns[&(from, next)]);
            if next != to {
                points.extend(turns[&(next, to)]);
            }
            points.extend(points.last().map(|&(x, _)| (x, areas[to].y)));
            routes.push(Route { from, to, points });
        }
        for &to in &node.back {
            let (lane, end) = (layers.lane(to), areas[to]);
            let x = layers.items[lane].x;
            let sideways = vec![(start.x + start.width - 1, start.y + 1), (x, start.y + 1)];
            let mut points = turns.get(&(from, lane)).copied().map_or(sideways, leave);
            points.extend([(x, end.y), (end.x + end.width, end.y)]);
            routes.push(Route { from, to, points });
        }
    }
    (areas, routes)
}

struct Channel<'a> {
    nodes: &'a [Node],
    layers: &'a Layers,
    /// The layer above.
    layer: usize,
    hops: Vec<Hop>,
}

impl Channel<'_> {
    /// Returns the number of tracks.
    fn route(&mut self) -> usize {
        let row = &self.layers.rows[self.layer];
        for (place, &source) in row.iter().enumerate() {
            let item = &self.layers.items[source];
            match item.kind {
                Kind::Box => self.leave_box(source, row.get(place + 1).copied()),
                Kind::Trunk if item.bottom == self.layer => self.add(source, item.node, item.x),
                Kind::Trunk | Kind::Lane => {}
            }
        }
        for index in 0..self.hops.len() {
            self.hops[index].to = self.arrival(self.hops[index]);
        }
        self.assign_tracks()
    }

    fn add(&mut self, source: usize, target: usize, from: usize) {
        self.hops.push(Hop { source, target, from, to: from, track: 0 });
    }

    /// Whether a line other than `own` stands at column `x` in `layer`.
    fn has_line(&self, layer: usize, x: usize, own: usize) -> bool {
        let mut row = self.layers.rows.get(layer).into_iter().flatten();
        row.any(|&it| it != own && it >= self.nodes.len() && self.layers.items[it].x == x)
    }

    /// Gives each edge of a box its own port. A lane that is `beside` the box needs none, unless
    /// the edge has a label to go by its port.
    fn leave_box(&mut self, source: usize, beside: Option<usize>) {
        let (node, items) = (&self.nodes[source], &self.layers.items);
        let mut targets = self.layers.below(self.nodes, source, self.layer);
        let label_width = |target: usize| node.edge_label(items[target].node).chars().count();
        let lanes = node.back.iter().map(|&header| self.layers.lane(header));
        targets.extend(lanes.filter(|&lane| Some(lane) != beside || label_width(lane) > 0));
        targets.sort_by_key(|&target| items[target].centre());
        let side = node.bottom_side(items[source].x);
        let mut ports: Vec<_> = targets.iter().map(|&it| self.best_port(source, it)).collect();
        let widths = Vec::from_iter(targets.iter().map(|&it| label_width(it)));
        spread(&mut ports, &widths, &side);
        for (nth, &target) in targets.iter().enumerate() {
            // A port right above the start of another edge's line would seem to lead into it.
            let is_free = |&x: &usize| {
                let is_apart = |other: usize| {
                    x + widths[nth] < ports[other] || ports[other] + widths[other] < x
                };
                (0..ports.len()).all(|other| other == nth || is_apart(other))
                    && !self.has_line(self.layer + 1, x, target)
            };
            ports[nth] = nearest(side.clone().filter(is_free), ports[nth]).unwrap_or(ports[nth]);
            self.add(source, target, ports[nth]);
        }
    }

    fn best_port(&self, source: usize, target: usize) -> usize {
        let (from, to) = (&self.layers.items[source], &self.layers.items[target]);
        let side = self.nodes[source].bottom_side(from.x);
        let goal = match to.kind {
            Kind::Box => self.nodes[target].top_side(to.x),
            Kind::Trunk | Kind::Lane => to.x..=to.x,
        };
        let straight = side.clone().filter(|x| goal.contains(x));
        nearest(straight, (from.centre() + to.centre()) / 2).unwrap_or_else(|| {
            let is_alone = self.nodes[source].forward.len() + self.nodes[source].back.len() == 1;
            let wanted = if is_alone { from.centre() } else { to.centre() };
            wanted.min(side.end() - 1).max(side.start() + 1).min(*side.end())
        })
    }

    /// An edge drops straight into a box if it can, else joins one that does, else takes a column
    /// that nothing comes down.
    fn arrival(&self, hop: Hop) -> usize {
        let item = &self.layers.items[hop.target];
        if item.kind != Kind::Box {
            return item.x;
        }
        let side = self.nodes[hop.target].top_side(item.x);
        let fellows = self.hops.iter().filter(|other| other.target == hop.target);
        let straight = fellows.map(|other| other.from).filter(|x| side.contains(x));
        let is_free = |&x: &usize| {
            self.hops.iter().all(|other| other.from != x)
                && !self.has_line(self.layer, x, hop.target)
        };
        nearest(straight, hop.from)
            .or_else(|| nearest(side.clone().filter(is_free), item.centre()))
            .unwrap_or(*side.start())
    }

    /// Hops that end in the same column of the same item share a track.
    fn assign_tracks(&mut self) -> usize {
        let mut order: Vec<_> = self.hops.iter().copied().filter(|it| it.from != it.to).collect();
        order.sort_by_key(|&hop| self.precedence(hop));
        let mut laid: Vec<Run> = Vec::new();
        for Hop { target, to, .. } in order {
            if laid.iter().any(|run| run.end == (target, to)) {
                continue;
            }
            let shares = |hop: &Hop| (hop.target, hop.to) == (target, to);
            let columns = self.hops.iter().filter(|hop| shares(hop)).map(|hop| hop.from);
            let (left, right) = columns.fold((to, to), |(l, r), x| (l.min(x), r.max(x)));
            let overlapping = laid.iter().filter(|run| run.left <= right && left <= run.right);
            let track = overlapping.map(|run| run.track + 1).max().unwrap_or(0);
            self.hops.iter_mut().filter(|hop| shares(hop)).for_each(|hop| hop.track = track);
            laid.push(Run { end: (target, to), left, right, track });
        }
        laid.iter().map(|run| run.track + 1).max().unwrap_or(0)
    }

    /// Lower values get higher tracks. A line that ends must turn off before another starts in its
    /// column. Among the rest, the outermost edge of a fan turns first, so that none cross.
    fn precedence(&self, hop: Hop) -> (u8, usize) {
        if self.layers.items[hop.target].kind == Kind::Lane {
            (0, hop.from.abs_diff(hop.to))
        } else if self.has_line(self.layer + 1, hop.from, hop.target) {
            (1, 0)
        } else if hop.to < hop.from {
            (2, hop.from)
        } else {
            (3, usize::MAX - hop.from)
        }
    }
}

/// The stretch of a track that leads to one column of one item.
struct Run {
    end: (usize, usize),
    left: usize,
    right: usize,
    track: usize,
}

fn nearest(columns: impl Iterator<Item = usize>, wanted: usize) -> Option<usize> {
    columns.min_by_key(|x| x.abs_diff(wanted))
}

/// Moves `ports` until they are in order within `side`, with room after each for a label of its
/// width, or else for one column.
fn spread(ports: &mut [usize], widths: &[usize], side: &RangeInclusive<usize>) {
    let stride = |nth: usize| widths[nth].max(1) + 1;
    let mut least = *side.start();
    for (nth, port) in ports.iter_mut().enumerate() {
        *port = least.max(*port);
        least = *port + stride(nth);
    }
    let mut most = *side.end();
    for (nth, port) in ports.iter_mut().enumerate().rev() {
        *port = most.min(*port);
        most = port.saturating_sub(stride(nth.saturating_sub(1)));
    }
}
