//! Known and demanded bits, one above the other.

use super::{Text, Tone};
use crate::analysis::bits::{Facts, Known};

pub const LABEL_WIDTH: usize = 9;

pub fn rows(facts: &Facts) -> Vec<Text> {
    let Facts { known, demanded, sign_bits, is_non_zero } = *facts;
    let label = |name: &str| Text::new(Tone::Dim, format!("{name:LABEL_WIDTH$}"));
    // The demanded bits are written like the known bits, so that the two rows line up.
    let demanded =
        Known::exactly(known.width, demanded).to_string().replace('0', "·").replace('1', "^");
    let mut remarks = vec![format!("{} to {} unsigned", known.one, known.possible())];
    if sign_bits > 1 {
        remarks.push(format!("{sign_bits} sign bits"));
    }
    if is_non_zero {
        remarks.push("never zero".to_owned());
    }
    vec![
        label("known").and(Tone::Accent, known),
        label("demanded").and(Tone::Plain, demanded),
        label("value").and(Tone::Plain, remarks.join(", ")),
    ]
}
