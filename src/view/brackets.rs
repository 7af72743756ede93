//! GenX bales as brackets beside the listing.

use rustc_hash::FxHashMap;

use super::listing::{Listing, Status};
use super::{Text, Tone};
use crate::analysis::bales::{self, Bales};
use crate::walk::Function;

/// Bales that would need more columns than this go without a bracket.
const MAX_LANES: usize = 4;

/// A column of brackets, each from the first member of a bale to its last.
#[derive(Default)]
pub struct Brackets {
    /// For each lane, the glyph in each row of the listing.
    lanes: Vec<Vec<char>>,
}

impl Brackets {
    pub fn new(function: &Function, listing: &Listing) -> Brackets {
        let Function::Ir(body) = function else { return Brackets::default() };
        let heads = Bales::of(body).heads;
        if heads.is_empty() {
            return Brackets::default();
        }
        let rows = listing.rows.iter().enumerate();
        let row_of: FxHashMap<_, _> = rows
            .filter(|(_, row)| row.status != Status::MovedAway)
            .filter_map(|(at, row)| Some((row.subject.inst()?, at)))
            .collect();
        let mut lanes: Vec<Vec<char>> = Vec::new();
        for head in heads {
            let members = bales::members(body, head);
            let rows: Vec<usize> =
                members.iter().filter_map(|it| row_of.get(&it.inst).copied()).collect();
            let (Some(&first), Some(&last)) = (rows.iter().min(), rows.iter().max()) else {
                continue;
            };
            let free = lanes.iter().position(|lane| lane[first..=last].iter().all(|&it| it == ' '));
            let at = free.unwrap_or(lanes.len());
            if first == last || at == MAX_LANES {
                continue;
            } else if at == lanes.len() {
                lanes.push(vec![' '; listing.rows.len()]);
            }
            let lane = &mut lanes[at];
            lane[first..last].fill('│');
            rows.iter().for_each(|&row| lane[row] = '├');
            (lane[first], lane[last]) = ('┌', '└');
        }
        Brackets { lanes }
    }

    pub fn width(&self) -> usize {
        self.lanes.len()
    }

    /// The brackets beside the first line of a row, or beside a later line.
    pub fn beside(&self, row: usize, is_first: bool) -> Text {
        let glyph = |lane: &Vec<char>| match lane[row] {
            glyph if is_first => glyph,
            ' ' | '└' => ' ',
            _ => '│',
        };
        Text::new(Tone::Accent, self.lanes.iter().map(glyph).collect::<String>())
    }
}
