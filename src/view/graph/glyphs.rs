//! Box-drawing characters.

/// How thick a line is, if there is one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Weight {
    #[default]
    None,
    Light,
    Heavy,
}

/// The lines that run from the middle of a cell to its sides.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Arms {
    pub up: Weight,
    pub down: Weight,
    pub left: Weight,
    pub right: Weight,
}

/// A row for each weight up and down, and a column for each weight left and right.
#[rustfmt::skip]
const LINES: [&str; 9] = [
    " ╶╺╴─╼╸╾━",
    "╷┌┍┐┬┮┑┭┯",
    "╻┎┏┒┰┲┓┱┳",
    "╵└┕┘┴┶┙┵┷",
    "│├┝┤┼┾┥┽┿",
    "╽┟┢┧╁╆┪╅╈",
    "╹┖┗┚┸┺┛┹┻",
    "╿┞┡┦╀╄┩╃╇",
    "┃┠┣┨╂╊┫╉╋",
];

impl Arms {
    pub fn union(self, other: Arms) -> Arms {
        Arms {
            up: self.up.max(other.up),
            down: self.down.max(other.down),
            left: self.left.max(other.left),
            right: self.right.max(other.right),
        }
    }

    /// The same arms, all of one weight.
    pub fn weighted(self, weight: Weight) -> Arms {
        let arm = |old| if old == Weight::None { old } else { weight };
        Arms {
            up: arm(self.up),
            down: arm(self.down),
            left: arm(self.left),
            right: arm(self.right),
        }
    }

    pub fn is_vertical(self) -> bool {
        self.up != Weight::None || self.down != Weight::None
    }

    pub fn is_cross(self) -> bool {
        ![self.up, self.down, self.left, self.right].contains(&Weight::None)
    }

    pub fn glyph(self) -> char {
        let row = LINES[3 * self.up as usize + self.down as usize];
        row.chars().nth(3 * self.left as usize + self.right as usize).unwrap_or(' ')
    }
}

/// A piece of a light border, as a double one. Unicode has no heavy arm on a double line, so a
/// heavy edge leaves by a double arm.
pub fn doubled(glyph: char) -> char {
    let mut pairs = "─│┌┐└┘┬├┰┝".chars().zip("═║╔╗╚╝╤╟╦╠".chars());
    pairs.find(|&(light, _)| light == glyph).map_or(glyph, |(_, double)| double)
}
