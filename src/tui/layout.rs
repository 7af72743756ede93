//! The `[layout]` table of the config. Each value checks itself, so that its error has a place.

use serde::Deserialize;

use super::arrangement::SHELVES;
use super::panes::Pane;

/// How a config wants the panes to be arranged at the start.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    pub(super) pair: Option<Pair>,
    pub(super) lower: Option<LowerPanes>,
    pub(super) side_width: Option<Percent>,
    pub side_by_side: bool,
}

/// The two panes that share a small screen.
#[derive(Deserialize)]
#[serde(try_from = "Vec<Pane>")]
pub struct Pair(pub [Pane; 2]);

/// The panes of the lower row.
#[derive(Deserialize)]
#[serde(try_from = "Vec<Pane>")]
pub struct LowerPanes(pub Vec<Pane>);

/// A share of the screen's width or height.
#[derive(Deserialize)]
#[serde(try_from = "i64")]
pub struct Percent(pub u16);

impl TryFrom<Vec<Pane>> for Pair {
    type Error = &'static str;

    fn try_from(panes: Vec<Pane>) -> Result<Self, Self::Error> {
        match panes[..] {
            [left, right] if left != right && !panes.contains(&Pane::Why) => {
                Ok(Pair([left, right]))
            }
            _ => Err("give two different panes other than `why`, which is always below them"),
        }
    }
}

impl TryFrom<Vec<Pane>> for LowerPanes {
    type Error = &'static str;

    fn try_from(panes: Vec<Pane>) -> Result<Self, Self::Error> {
        let fits = panes.iter().all(|pane| SHELVES.iter().any(|it| it.contains(pane)));
        match panes[..] {
            [_] if fits => Ok(LowerPanes(panes)),
            [left, right] if fits && left != right => Ok(LowerPanes(panes)),
            _ => Err(
                "give one or two panes that have no place of their own, such as `source` and `origin`",
            ),
        }
    }
}

impl TryFrom<i64> for Percent {
    type Error = &'static str;

    fn try_from(number: i64) -> Result<Self, Self::Error> {
        if (15..=50).contains(&number) {
            Ok(Percent(number as u16))
        } else {
            Err("give a percentage from 15 to 50")
        }
    }
}
