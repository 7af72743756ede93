//! Which panes are in view, and where.

use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::{Layout as Split, Rect, Spacing};

use super::layout::Layout;
use super::panes::Pane;

/// The least room, between the header and the hint line, for all the panes and for two of them.
const ROOM_FOR_ALL: (u16, u16) = (120, 28);
const ROOM_FOR_TWO: (u16, u16) = (60, 14);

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
    pub fn obey(&mut self, layout: &Layout) {
        layout.pair.iter().for_each(|it| self.pair = it.0);
        layout.lower.iter().for_each(|it| self.shelf.clone_from(&it.0));
        layout.side_width.iter().for_each(|it| self.side_width = it.0);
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

    /// Makes room for `pane` on a large screen.
    pub fn shelve(&mut self, pane: Pane) {
        if let Pane::Diff | Pane::Compare = pane {
            self.main = pane;
        } else if !self.shelf.contains(&pane) {
            let shelf = SHELVES.into_iter().find(|shelf| shelf.contains(&pane));
            shelf.into_iter().for_each(|it| self.shelf = it.into());
        }
    }

    pub fn shelve_source_by_worklist(&mut self) {
        self.shelf = vec![Pane::Worklist, Pane::Source];
    }

    /// Gives Diff its place back. Returns whether Compare had it.
    pub fn leave_comparison(&mut self) -> bool {
        (self.main == Pane::Compare).then(|| self.show(Pane::Diff)).is_some()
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
            return Placement { tabs: Rect::ZERO, panes: all(area, self) };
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
}

fn all(
    area: Rect,
    Arrangement { shelf, main: middle, side_width, .. }: &Arrangement,
) -> Vec<(Pane, Rect)> {
    let side_width = u32::from(area.width) * u32::from(*side_width) / 100;
    let [main, side] = columns(area, [Fill(1), Length(side_width as u16)]);
    let [top, why, bottom] =
        rows(main, [Fill(1), Length(area.height / 5 + 2), Length(area.height * 3 / 10)]);
    let [steps, diff] = columns(top, [Length((area.width / 5 + 2).min(34)), Fill(1)]);
    let halves = columns(bottom, [Fill(1), Fill(1)]);
    let [cfg, dominators] = rows(side, [Fill(1), Length(bottom.height)]);
    let places = if shelf.len() == 1 { &[bottom][..] } else { &halves };
    let lower: Vec<_> = shelf.iter().copied().zip(places.iter().copied()).collect();
    let upper = [(Pane::Steps, steps), (*middle, diff), (Pane::Why, why)];
    [&upper[..], &lower, &[(Pane::Cfg, cfg), (Pane::Dominators, dominators)]].concat()
}

/// A pane's share of the width that it splits with another.
fn appetite(pane: Pane) -> u16 {
    match pane {
        Pane::Compare => 16,
        Pane::Origin | Pane::History => 10,
        Pane::Diff | Pane::Witness | Pane::Source | Pane::Bale => 10,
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
