//! The functions to which clang leaves complex arithmetic, for finite operands.

use super::maths::{narrowed, to_host};
use crate::check::interpret::operations::ieee::format_of;
use crate::check::interpret::runtime::{Library, Modelled};

impl Library<'_, '_> {
    pub(super) fn complex(&mut self, name: &str, shape: &str) -> Modelled {
        let is_known =
            matches!((name, shape), ("__divdc3" | "__divsc3", "?ffff") | ("cabs", "fff"));
        if !is_known || !self.is_closed() {
            return Ok(None);
        }
        let (part, kind) = (self.types[0], format_of(self.types[0])?);
        let finite = |value| to_host(value, part).filter(|it| it.is_finite());
        let numbers: Option<Vec<f64>> = self.args.iter().map(finite).collect();
        match numbers.as_deref() {
            Some(&[a, b]) => Ok(Some(narrowed(kind, self.rounded_either_way(kind, a.hypot(b))))),
            Some(&[a, b, c, d]) if (c * c + d * d).is_normal() => {
                let parts = [a * c + b * d, b * c - a * d].map(|it| it / (c * c + d * d));
                let parts = parts.map(|it| narrowed(kind, self.rounded_either_way(kind, it)));
                self.in_registers(parts, part).map(Some)
            }
            _ => Ok(None),
        }
    }
}
