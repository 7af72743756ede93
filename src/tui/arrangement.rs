//! Which panes are in view, and where.

use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::{Layout as Split, Rect, Spacing};
use strum::VariantArray;

use super::layout::{Layout, LowerPanes, Pair, Percent};
use super::panes::Pane;
use crate::engine::Walk;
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

/// The user's choice of panes, and the one that has the focus.
pub struct Arrangement {
    pub focus: Pane,
    pub is_zoomed: bool,
    /// What a small screen shows above Why. The left one stays, and the right one changes.
    pair: [Pane; 2],
    /// What a large screen shows below Why.
    shelf: Vec<Pane>,
    /// The panes that the user's config has placed, which stay even when they are empty.
    configured: Vec<Pane>,
    /// What it shows above Why: Diff, or Compare.
    main: Pane,
    /// How much of its width the CFG and the dominators take, in percent.
    side_width: u16,
}

/// The area of each pane in one frame.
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
            configured: Vec::new(),
            main: Pane::Diff,
            side_width: 27,
        }
    }
}

impl Arrangement {
    /// An arrangement that shows the panes which say most about `walk`, unless the user's `layout`
    /// names others.
    pub fn new(walk: Option<&Walk>, layout: &Layout) -> Self {
        let mut arrangement = Arrangement::default();
        match walk {
            // Real passes leave the Worklist pane empty.
            Some(walk) if !walk.is_built_in() => arrangement.shelve(Pane::Source),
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
            self.configured.extend(pair);
        }
        if let Some(LowerPanes(shelf)) = &layout.lower {
            self.shelf.clone_from(shelf);
            self.configured.extend(shelf);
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

    pub fn turn_focus(&mut self, direction: Direction, suited: &[Pane]) {
        let mut onward = direction.around(self.focus as usize, Pane::VARIANTS.len());
        let next = onward.find(|&it| suited.contains(&Pane::VARIANTS[it]));
        self.show(Pane::VARIANTS[next.unwrap_or(0)]);
    }

    /// Makes room for `pane` on a large screen.
    fn shelve(&mut self, pane: Pane) {
        if let Pane::Diff | Pane::Compare = pane {
            self.main = pane;
        } else if pane == Pane::WhyNot
            && !self.shelf.contains(&pane)
            && self.shelf.contains(&Pane::Source)
        {
            // The question is about a line of the source, which stays in view.
            self.shelf = vec![Pane::Source, pane];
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

    /// A pane that is not `suited` to the moment gives its space away, unless it has the focus.
    pub fn place(&self, area: Rect, suited: &[Pane]) -> Placement {
        let is_shown = |pane: &Pane| {
            *pane == self.focus || suited.contains(pane) || self.configured.contains(pane)
        };
        let fits = |(width, height)| area.width >= width && area.height >= height;
        if fits(ROOM_FOR_ALL) && !self.is_zoomed {
            return Placement { tabs: Rect::ZERO, panes: self.place_all(area, is_shown) };
        }
        let [tabs, area] = Split::vertical([Length(1), Fill(1)]).areas(area);
        if self.is_zoomed || !fits(ROOM_FOR_TWO) {
            return Placement { tabs, panes: vec![(self.focus, area)] };
        }
        let [top, why] = rows(area, [Fill(1), Length((area.height / 4 + 1).min(9))]);
        let halves = columns(top, self.pair.map(|pane| Fill(appetite(pane))));
        let mut panes = match Vec::from_iter(self.pair.into_iter().filter(is_shown))[..] {
            [] => vec![(Pane::Diff, top)],
            [only] => vec![(only, top)],
            _ => self.pair.into_iter().zip(halves).collect(),
        };
        panes.push((Pane::Why, why));
        Placement { tabs, panes }
    }

    fn place_all(&self, area: Rect, is_shown: impl Fn(&Pane) -> bool) -> Vec<(Pane, Rect)> {
        let side_width = u32::from(area.width) * u32::from(self.side_width) / 100;
        let [main, side] = columns(area, [Fill(1), Length(side_width as u16)]);
        let shelf = Vec::from_iter(self.shelf.iter().copied().filter(is_shown));
        let (why_height, shelf_height) = (area.height / 5 + 2, area.height * 3 / 10);
        // Def-use alone does not earn a row, so it stands beside Why, and Diff gets the height.
        let (top, why, bottom) = match shelf[..] {
            [] => {
                let [top, why] = rows(main, [Fill(1), Length(shelf_height)]);
                (top, why, Rect::ZERO)
            }
            [Pane::DefUse] => {
                let [top, lower] = rows(main, [Fill(1), Length(shelf_height)]);
                let [why, beside] = columns(lower, [Fill(3), Fill(2)]);
                (top, why, beside)
            }
            _ => rows(main, [Fill(1), Length(why_height), Length(shelf_height)]).into(),
        };
        let [steps, diff] = columns(top, [Length((area.width / 5 + 2).min(34)), Fill(1)]);
        let halves = columns(bottom, [Fill(1), Fill(1)]);
        let [cfg, dominators] = rows(side, [Fill(1), Length(shelf_height)]);
        let places = if shelf.len() == 1 { &[bottom][..] } else { &halves };
        let lower: Vec<_> = shelf.iter().copied().zip(places.iter().copied()).collect();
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
