//! The column of each box and line.
//!
//! Every item has a range of columns that leaves room for all the others. Items are pinned one by
//! one, as near as their range allows to where they look best, and each narrows its neighbours'.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::layers::{Item, Kind, Layers};
use super::nodes::Node;

/// A picture may spread this far to keep its edges straight. Beyond it, it is as narrow as can be.
const EASY_WIDTH: usize = 28;
const GAP: usize = 1;

pub fn assign(nodes: &[Node], layers: &mut Layers) {
    let mut room = Room::of(layers);
    let anchors = anchors(nodes);
    // Boxes choose first, so that the main path stays straight and lines go round it.
    for layer in 0..layers.rows.len() {
        for item in layers.rows[layer].clone().into_iter().filter(|&item| item < nodes.len()) {
            let centre = anchors[item].map_or(room.width / 2, |it| layers.items[it].centre());
            let centred = centre.saturating_sub(layers.items[item].width / 2);
            let wanted = among_siblings(nodes, layers, item).unwrap_or(centred);
            layers.items[item].x = room.pin(item, wanted);
        }
        // A trunk that can drop straight from its source keeps that freedom from the boxes below.
        for &line in layers.rows[layer].iter().filter(|&&item| item >= nodes.len()) {
            if let Some(source) = only_source(nodes, &layers.items[line]) {
                room.confine(line, nodes[source].bottom_side(layers.items[source].x));
            }
        }
    }
    let mut lines: Vec<usize> = (nodes.len()..layers.items.len()).collect();
    lines.sort_by_key(|&line| layers.items[line].bottom - layers.items[line].top);
    for line in lines {
        let wanted = straightest(nodes, layers, &room, line);
        layers.items[line].x = room.pin(line, wanted);
    }
    let margin = layers.items.iter().map(|item| item.x).min().unwrap_or(0);
    layers.items.iter_mut().for_each(|item| item.x -= margin);
}

/// The column of `line` that spares the most edges a turn. A lane keeps close to its header.
fn straightest(nodes: &[Node], layers: &Layers, room: &Room, line: usize) -> usize {
    let (item, items) = (&layers.items[line], &layers.items);
    let wanted = among_siblings(nodes, layers, line).unwrap_or(items[item.node].centre());
    if item.kind == Kind::Lane {
        return wanted;
    }
    let sources = nodes[item.node].parents.iter().filter(|&&from| nodes[from].layer < item.top);
    let mut sides: Vec<_> = sources.map(|&from| nodes[from].bottom_side(items[from].x)).collect();
    sides.push(nodes[item.node].top_side(items[item.node].x));
    let turns = |x| sides.iter().filter(|side| !side.contains(&x)).count();
    let columns = room.least[line]..=room.most[line];
    columns.min_by_key(|&x| (turns(x), x.abs_diff(wanted))).unwrap_or(wanted)
}

/// The node that each one is centred under: its dominator in the picture. So after a branch, the
/// code comes back to the column that it left.
fn anchors(nodes: &[Node]) -> Vec<Option<usize>> {
    let mut anchors: Vec<Option<usize>> = Vec::new();
    for node in nodes {
        let common = node.parents.iter().copied().reduce(|first, second| {
            let (mut a, mut b) = (Some(first), Some(second));
            while let Some((x, y)) = a.zip(b).filter(|(x, y)| x != y) {
                if x > y { a = anchors[x] } else { b = anchors[y] }
            }
            a.and(b).unwrap_or(first.max(second))
        });
        anchors.push(common);
    }
    anchors
}

/// The box in the layer above that alone leads to the start of `item`.
fn only_source(nodes: &[Node], item: &Item) -> Option<usize> {
    let parents = nodes[item.node].parents.iter().copied();
    let mut sources =
        parents.filter(|&from| item.kind == Kind::Box || nodes[from].layer < item.top);
    let first = sources.next().filter(|&from| nodes[from].layer + 1 == item.top);
    if item.kind != Kind::Lane && sources.next().is_none() { first } else { None }
}

/// Where `item` stands when all that its source leads to is spread out under that source.
fn among_siblings(nodes: &[Node], layers: &Layers, item: usize) -> Option<usize> {
    let items = &layers.items;
    let source = only_source(nodes, &items[item])?;
    let is_sibling = |&other: &usize| {
        items[other].top == items[item].top && only_source(nodes, &items[other]) == Some(source)
    };
    let siblings: Vec<_> =
        layers.rows[items[item].top].iter().copied().filter(is_sibling).collect();
    let span = |some: &[usize]| some.iter().map(|&it| items[it].width + GAP).sum::<usize>();
    let total = span(&siblings) - GAP;
    let side = nodes[source].bottom_side(items[source].x);
    let centred = items[source].centre().saturating_sub(total / 2);
    // In a pair, both edges can usually drop straight down, which saves a row.
    let start = match siblings[..] {
        [a, b] => match (items[a].kind, items[b].kind) {
            (Kind::Box, Kind::Box) => {
                let slack = (side.end() - side.start()).saturating_sub(GAP + 3) / 2;
                let split = items[source].centre().saturating_sub(span(&[a]) - GAP);
                centred.clamp(split.saturating_sub(slack), split + slack)
            }
            (Kind::Box, _) => centred.min((side.end() + 1).saturating_sub(total)),
            _ => centred.max(*side.start()),
        },
        _ => centred,
    };
    Some(start + span(&siblings[..siblings.iter().position(|&other| other == item)?]))
}

struct Room {
    width: usize,
    /// An item's width, with the gap after it.
    strides: Vec<usize>,
    least: Vec<usize>,
    most: Vec<usize>,
    left_neighbours: Vec<Vec<usize>>,
    right_neighbours: Vec<Vec<usize>>,
}

impl Room {
    fn of(layers: &Layers) -> Room {
        let count = layers.items.len();
        let mut room = Room {
            width: EASY_WIDTH,
            strides: layers.items.iter().map(|item| item.width + GAP).collect(),
            least: vec![0; count],
            most: Vec::new(),
            left_neighbours: vec![Vec::new(); count],
            right_neighbours: vec![Vec::new(); count],
        };
        for &[left, right] in layers.rows.iter().flat_map(|row| row.array_windows()) {
            if !room.right_neighbours[left].contains(&right) {
                room.right_neighbours[left].push(right);
                room.left_neighbours[right].push(left);
            }
        }
        (0..count).for_each(|item| room.push_right(item));
        let ends = layers.items.iter().zip(&room.least).map(|(item, x)| x + item.width);
        room.width = ends.fold(EASY_WIDTH, usize::max);
        room.most = layers.items.iter().map(|item| room.width - item.width).collect();
        (0..count).for_each(|item| room.push_left(item));
        room
    }

    fn pin(&mut self, item: usize, wanted: usize) -> usize {
        let x = wanted.clamp(self.least[item], self.most[item]);
        self.confine(item, x..=x);
        x
    }

    /// Keeps `item` within `columns`, if it can stand in any of them.
    fn confine(&mut self, item: usize, columns: RangeInclusive<usize>) {
        let least = self.least[item].max(*columns.start());
        let most = self.most[item].min(*columns.end());
        if least <= most {
            (self.least[item], self.most[item]) = (least, most);
            self.push_right(item);
            self.push_left(item);
        }
    }

    fn push_right(&mut self, start: usize) {
        let mut moved = VecDeque::from([start]);
        while let Some(item) = moved.pop_front() {
            let least = self.least[item] + self.strides[item];
            for &next in &self.right_neighbours[item] {
                if self.least[next] < least {
                    self.least[next] = least;
                    moved.push_back(next);
                }
            }
        }
    }

    fn push_left(&mut self, start: usize) {
        let mut moved = VecDeque::from([start]);
        while let Some(item) = moved.pop_front() {
            for &next in &self.left_neighbours[item] {
                let most = self.most[item] - self.strides[next];
                if self.most[next] > most {
                    self.most[next] = most;
                    moved.push_back(next);
                }
            }
        }
    }
}
