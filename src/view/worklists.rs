//! What is on a pass's lists, replayed from its moves.
//!
//! The moves are read once, into the stretch of time that each item spent on a list. Any position
//! is then a filter over those stays, and going backwards costs no more than going forwards.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::columns::Columns;
use super::why::item_text;
use super::{Text, Tone};
use crate::body::Code;
use crate::walk::{Item, List, Move, MoveKind, Order, PassRun};

/// One item's time on a list, as indices of moves.
#[derive(Clone, Copy)]
struct Membership {
    item: Item,
    pushed: usize,
    left: usize,
}

/// A list from one opening to the next.
struct ListLifetime {
    opened: usize,
    memberships: Vec<Membership>,
    /// The moves that give a table new heads.
    heads: Vec<usize>,
}

/// The lists of one run, in the order in which it first opened them.
pub struct Worklists {
    lists: IndexMap<&'static List, Vec<ListLifetime>, FxBuildHasher>,
}

/// One line of the Worklist pane.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Row {
    Title {
        list: &'static List,
        opened: usize,
        waiting: usize,
    },
    /// An item of a list. `latest_move` is the move of the current visit that pushed it or took it off.
    Entry {
        item: Item,
        latest_move: Option<usize>,
    },
    /// The heads or a row of a table, as the move `written` left them.
    Cells {
        item: Option<Item>,
        written: usize,
        is_new: bool,
        columns: Columns,
    },
    More(usize),
}

impl Worklists {
    pub fn new(run: &PassRun, moves: &[Move]) -> Self {
        let mut lists: IndexMap<_, Vec<ListLifetime>, _> = IndexMap::default();
        let mut waiting = FxHashMap::default();
        for at in run.moves.clone() {
            let Some(list) = list_of(moves[at].kind) else { continue };
            let entry = lists.entry(list);
            let (index, lifetimes) = (entry.index(), entry.or_default());
            match (moves[at].kind, moves[at].item, lifetimes.last_mut()) {
                (MoveKind::Open(_), ..) => lifetimes.push(ListLifetime {
                    opened: at,
                    memberships: Vec::new(),
                    heads: Vec::new(),
                }),
                (MoveKind::Push(_), None, Some(lifetime)) => lifetime.heads.push(at),
                (MoveKind::Push(_), Some(item), Some(lifetime)) => {
                    waiting.insert((index, item), lifetime.memberships.len());
                    lifetime.memberships.push(Membership { item, pushed: at, left: usize::MAX });
                }
                (_, Some(item), Some(lifetime)) => {
                    let membership = waiting.remove(&(index, item));
                    if let Some(membership) =
                        membership.and_then(|it| lifetime.memberships.get_mut(it))
                    {
                        membership.left = at;
                    }
                }
                _ => {}
            }
        }
        Worklists { lists }
    }

    /// Whether the run keeps no list at any time.
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    /// Every open list at the end of `visit`, cut down to `room` rows in all where that can be.
    pub fn rows(
        &self,
        code: &dyn Code,
        moves: &[Move],
        visit: Range<usize>,
        room: usize,
    ) -> Vec<Row> {
        let open = self.lists.iter().filter_map(|(&list, lifetimes)| {
            let opened = lifetimes.partition_point(|it| it.opened < visit.end);
            let lifetime = lifetimes[..opened].last()?;
            Some(match list.order {
                Order::Table => lifetime.table(code, moves, &visit),
                _ => lifetime.rows(list, &visit),
            })
        });
        let lists: Vec<(Row, Vec<Row>)> = open.collect();
        let lengths: Vec<_> = lists.iter().map(|(_, entries)| entries.len()).collect();
        let shares = fair_shares(&lengths, room.saturating_sub(lists.len()));
        let lists = lists.into_iter().zip(shares);
        lists
            .flat_map(|((title, entries), share)| [vec![title], shortened(entries, share)])
            .flatten()
            .collect()
    }
}

impl ListLifetime {
    /// The heads, then the latest row of each item, in the order in which the items first came.
    fn table(&self, code: &dyn Code, moves: &[Move], visit: &Range<usize>) -> (Row, Vec<Row>) {
        let heads = self.heads.iter().rfind(|&&at| at < visit.end).unwrap_or(&self.opened);
        let so_far = self.memberships.iter().take_while(|membership| membership.pushed < visit.end);
        let latest: IndexMap<_, _, FxBuildHasher> = so_far.map(|it| (it.item, it.pushed)).collect();
        let columns = Columns::fitting(code, latest.values().chain([heads]).map(|&at| &moves[at]));
        let row = |&written: &usize| {
            let item = moves[written].item;
            let is_new = item.is_some() && visit.contains(&written);
            Row::Cells { item, written, is_new, columns }
        };
        (row(heads), latest.values().map(row).collect())
    }

    /// The title, then what has just left, then what waits, next out first.
    fn rows(&self, list: &'static List, visit: &Range<usize>) -> (Row, Vec<Row>) {
        let so_far =
            &self.memberships[..self.memberships.partition_point(|it| it.pushed < visit.end)];
        let entry = |membership: &Membership, at| Row::Entry {
            item: membership.item,
            latest_move: Some(at).filter(|at| visit.contains(at)),
        };
        let mut left: Vec<_> = so_far.iter().filter(|it| visit.contains(&it.left)).collect();
        left.sort_by_key(|membership| membership.left);
        let mut rows: Vec<Row> =
            left.iter().map(|membership| entry(membership, membership.left)).collect();
        let waiting = so_far.iter().filter(|membership| membership.left >= visit.end);
        rows.extend(waiting.map(|membership| entry(membership, membership.pushed)));
        if list.order == Order::Stack {
            rows[left.len()..].reverse();
        }
        (Row::Title { list, opened: self.opened, waiting: rows.len() - left.len() }, rows)
    }
}

fn list_of(kind: MoveKind) -> Option<&'static List> {
    match kind {
        MoveKind::Visit(list) => list,
        MoveKind::Open(list)
        | MoveKind::Push(list)
        | MoveKind::Pop(list)
        | MoveKind::Drop(list) => Some(list),
        _ => None,
    }
}

/// How many rows each list may take, when short lists leave their spare room to long ones.
fn fair_shares(lengths: &[usize], mut room: usize) -> Vec<usize> {
    let mut shortest_first: Vec<usize> = (0..lengths.len()).collect();
    shortest_first.sort_by_key(|&list| lengths[list]);
    let mut shares = lengths.to_vec();
    for (served, list) in shortest_first.into_iter().enumerate() {
        // One row for an item, and one to say how many more there are.
        shares[list] = lengths[list].min(room.div_ceil(lengths.len() - served).max(2));
        room = room.saturating_sub(shares[list]);
    }
    shares
}

/// Keeps the items that were pushed or taken last, and then those that come off first.
fn shortened(entries: Vec<Row>, room: usize) -> Vec<Row> {
    if entries.len() <= room {
        return entries;
    }
    let mut kept: Vec<usize> = (0..entries.len()).collect();
    kept.select_nth_unstable_by_key(room - 1, |&index| match entries[index] {
        Row::Entry { latest_move, .. } => (Reverse(latest_move), index),
        Row::Cells { written, is_new: true, .. } => (Reverse(Some(written)), index),
        _ => (Reverse(None), index),
    });
    kept.truncate(room - 1);
    kept.sort_unstable();
    let more = Row::More(entries.len() - kept.len());
    kept.into_iter().map(|index| entries[index]).chain([more]).collect()
}

impl Row {
    pub fn text(self, code: &dyn Code, moves: &[Move], width: usize) -> Text {
        match self {
            Row::Title { list, opened, waiting } => {
                let title =
                    if moves[opened].text.is_empty() { list.name } else { &moves[opened].text };
                let order = match list.order {
                    Order::Stack => "stack",
                    Order::Queue => "queue",
                    Order::Set | Order::Table => "set",
                };
                let size = Text::new(Tone::Dim, format!("  {order} of {waiting}"));
                Text::new(Tone::Title, title).clipped(width.saturating_sub(size.width())).then(size)
            }
            Row::Entry { item, latest_move: None } => {
                Text::new(Tone::Plain, "  ").then(item_text(code, item))
            }
            Row::Entry { item, latest_move: Some(at) } => {
                moved_item_text(item_text(code, item), &moves[at], width)
            }
            Row::Cells { written, is_new, columns, .. } => {
                let cells = columns.text(code, &moves[written]);
                if is_new { cells.toned(Tone::Changed) } else { cells }
            }
            Row::More(hidden) => Text::new(Tone::Dim, format!("  … {hidden} more")),
        }
    }
}

fn moved_item_text(item: Text, latest_move: &Move, width: usize) -> Text {
    let (sign, tone, verb) = match latest_move.kind {
        MoveKind::Push(_) => ("+ ", Tone::Good, "pushed"),
        MoveKind::Drop(_) => ("- ", Tone::Bad, "dropped"),
        _ => ("← ", Tone::Accent, "popped"),
    };
    let reason =
        Text::new(tone, if latest_move.text.is_empty() { verb } else { &latest_move.text });
    // The reason is what this pane adds, so the instruction gives way to it.
    let room = width.saturating_sub(reason.width() + 3).max(width / 2);
    Text::new(tone, sign).then(item.padded(room)).and(Tone::Plain, ' ').then(reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_left_spare_while_a_list_is_shortened() {
        assert_eq!(fair_shares(&[0, 3, 3], 5), [0, 3, 2]);
        assert_eq!(fair_shares(&[40, 1, 9], 10), [4, 1, 5]);
        assert_eq!(fair_shares(&[40, 1, 9], usize::MAX), [40, 1, 9]);
        assert_eq!(fair_shares(&[5, 5], 0), [2, 2]);
    }
}
