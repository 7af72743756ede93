//! Which panes are in view, and where.

use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::{Layout as Split, Rect, Spacing};
use strum::VariantArray;

use super::layout::{Layout, Pair, Percent, Shelf};
use super::panes::Pane;
use crate::engine::Walk;
use crate::engine::session::has_debug_info;
use crate::walk::Direction;

/// The least room, between the header and the hint line, for all the panes and for two of them.
const ROOM_FOR_ALL: (u16, u16) = (120, 28);
const ROOM_FOR_TWO: (u16, u16) = (60, 14);

/// What can stand below Why on a large screen. A pane brings the first shelf that has it.
pub const SHELVES: [&[Pane]; 7] = [
    &[Pane::Worklist, Pane::DefUse],
    &[Pane::Witness],
    &[Pane::WhyNot, Pane::Bits],
    &[Pane::Source, Pane::DefUse],
    &[Pane::Bale],
    &[Pane::Origin],
    &[Pane::History],
];

pub struct Arrangement {
    pub focus: Pane,
    pub is_zoomed: bool,
    /// What a small screen shows above Why. The left one stays, and the right one changes.
    pair: [Pane; 2],
    /// What a large screen shows below Why.
    shelf: Vec<Pane>,
    /// What it shows above Why: Diff, or Compare.
    main: Pane,
    /// How much of its width the CFG and the dominators take, in percent.
    side_width: u16,
}

pub struct Placement {
    /// Empty where all panes are in view.
    pub tabs: Rect,
    /// Frames included. Neighbours share the line between them.
    pub panes: Vec<(Pane, Rect)>,
}

impl Default for Arrangement {
    fn default() -> Self {
        Arrangement {
            focus: Pane::Diff,
            is_zoomed: false,
            pair: [Pane::Diff, Pane::Cfg],
            shelf: SHELVES[0].into(),
            main: Pane::Diff,
            side_width: 27,
        }
    }
}

impl Arrangement {
    /// With the panes that say most about `walk` in view, unless the user's `layout` has others.
    pub fn new(walk: Option<&Walk>, layout: &Layout) -> Self {
        let mut arrangement = Arrangement::default();
        match walk {
            // Real passes leave the Worklist pane empty.
            Some(walk) if !walk.is_built_in() && has_debug_info(walk) => {
                arrangement.shelve(Pane::Source)
            }
            Some(walk) if walk.is_of_source() => {
                arrangement.shelf = vec![Pane::Worklist, Pane::Source]
            }
            Some(walk) if walk.has_baling() => arrangement.shelve(Pane::Bale),
            _ => {}
        }
        arrangement.obey(layout);
        if walk.is_some_and(|it| it.against().is_some()) {
            arrangement.show(Pane::Compare);
        }
        arrangement
    }

    fn obey(&mut self, layout: &Layout) {
        if let Some(Pair(pair)) = layout.pair {
            self.pair = pair;
        }
        if let Some(Shelf(shelf)) = &layout.lower {
            self.shelf.clone_from(shelf);
        }
        if let Some(Percent(width)) = layout.side_width {
            self.side_width = width;
        }
        if !self.pair.contains(&self.focus) {
            self.focus = self.pair[0];
            self.shelve(self.focus);
        }
    }

    pub fn show(&mut self, pane: Pane) {
        // These two need the room, and take turns in it.
        if let (Pane::Diff | Pane::Compare, false) = (pane, self.pair.contains(&pane)) {
            self.pair.iter_mut().filter(|it| **it == self.main).for_each(|it| *it = pane);
        }
        if pane != Pane::Why && !self.pair.contains(&pane) {
            self.pair[1] = pane;
        }
        self.shelve(pane);
        self.focus = pane;
    }

    pub fn turn_focus(&mut self, direction: Direction) {
        let next = direction.around(self.focus as usize, Pane::VARIANTS.len()).next();
        self.show(Pane::VARIANTS[next.unwrap_or(0)]);
    }

    /// Makes room for `pane` on a large screen.
    fn shelve(&mut self, pane: Pane) {
        if let Pane::Diff | Pane::Compare = pane {
            self.main = pane;
        } else if !self.shelf.contains(&pane)
            && let Some(shelf) = SHELVES.into_iter().find(|shelf| shelf.contains(&pane))
        {
            self.shelf = shelf.into();
        }
    }

    /// Gives Diff its place back. Returns whether Compare had it.
    pub fn leave_comparison(&mut self) -> bool {
        let was_comparing = self.main == Pane::Compare;
        if was_comparing {
            self.show(Pane::Diff);
        }
        was_comparing
    }

    /// Shows `pane` unless it is in view already, in which case the focus stays where it is.
    pub fn reveal(&mut self, pane: Pane, in_view: &[(Pane, Rect)]) {
        if !in_view.iter().any(|&(it, _)| it == pane) {
            self.show(pane);
        }
    }

    pub fn swap(&mut self) {
        self.pair.reverse();
    }

    pub fn place(&self, area: Rect) -> Placement {
        let fits = |(width, height)| area.width >= width && area.height >= height;
        if fits(ROOM_FOR_ALL) && !self.is_zoomed {
            return Placement { tabs: Rect::ZERO, panes: self.place_all(area) };
        }
        let [tabs, area] = Split::vertical([Length(1), Fill(1)]).areas(area);
        if self.is_zoomed || !fits(ROOM_FOR_TWO) {
            return Placement { tabs, panes: vec![(self.focus, area)] };
        }
        let [top, why] = rows(area, [Fill(1), Length((area.height / 4 + 1).min(9))]);
        let [left, right] = columns(top, self.pair.map(|pane| Fill(appetite(pane))));
        Placement {
            tabs,
            panes: vec![(self.pair[0], left), (self.pair[1], right), (Pane::Why, why)],
        }
    }

    fn place_all(&self, area: Rect) -> Vec<(Pane, Rect)> {
        let side_width = u32::from(area.width) * u32::from(self.side_width) / 100;
        let [main, side] = columns(area, [Fill(1), Length(side_width as u16)]);
        let [top, why, bottom] =
            rows(main, [Fill(1), Length(area.height / 5 + 2), Length(area.height * 3 / 10)]);
        let [steps, diff] = columns(top, [Length((area.width / 5 + 2).min(34)), Fill(1)]);
        let halves = columns(bottom, [Fill(1), Fill(1)]);
        let [cfg, dominators] = rows(side, [Fill(1), Length(bottom.height)]);
        let places = if self.shelf.len() == 1 { &[bottom][..] } else { &halves };
        let lower: Vec<_> = self.shelf.iter().copied().zip(places.iter().copied()).collect();
        let upper = [(Pane::Steps, steps), (self.main, diff), (Pane::Why, why)];
        [&upper[..], &lower, &[(Pane::Cfg, cfg), (Pane::Dominators, dominators)]].concat()
    }
}

/// A pane's share of the width that it splits with another.
fn appetite(pane: Pane) -> u16 {
    match pane {
        Pane::Compare => 16,
        Pane::Diff | Pane::Witness | Pane::Source | Pane::Bale | Pane::Origin | Pane::History => 10,
        Pane::Why | Pane::WhyNot | Pane::Bits | Pane::Worklist | Pane::DefUse => 8,
        Pane::Cfg => 6,
        Pane::Steps | Pane::Dominators => 5,
    }
}

fn rows<const N: usize>(area: Rect, heights: [Constraint; N]) -> [Rect; N] {
    Split::vertical(heights).spacing(Spacing::Overlap(1)).areas(area)
}

fn columns<const N: usize>(area: Rect, widths: [Constraint; N]) -> [Rect; N] {
    Split::horizontal(widths).spacing(Spacing::Overlap(1)).areas(area)
}
