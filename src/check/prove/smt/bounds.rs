//! The least and the most that a term can be. A solver takes seconds to see that a product of two
//! small numbers fits, which this sees at once.

use super::term::{Kind, Term};
use crate::ir::BinaryOp;
use crate::ir::Signedness::{self, Signed, Unsigned};

const MAX_DEPTH: u32 = 6;

/// Both ends are included.
#[derive(Clone, Copy)]
struct Bounds(i128, i128);

/// Whether it is plain that `a op b`, worked out exactly, is a number of their width.
pub fn always_fits(op: BinaryOp, a: Term, b: Term, sign: Signedness) -> bool {
    let exact = Bounds::of_exact(op, a, b, sign, MAX_DEPTH);
    exact.zip(Bounds::of_width(a.width(), sign)).is_some_and(|(exact, all)| all.contains(exact))
}

impl Bounds {
    /// `None` for a width that is too great to work with here.
    fn of_width(width: u32, sign: Signedness) -> Option<Bounds> {
        if !(1..=64).contains(&width) {
            return None;
        }
        let half = 1i128 << (width - 1);
        Some(if sign == Signed { Bounds(-half, half - 1) } else { Bounds(0, 2 * half - 1) })
    }

    fn contains(self, other: Bounds) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    fn of(term: Term, sign: Signedness, depth: u32) -> Option<Bounds> {
        let all = Bounds::of_width(term.width(), sign)?;
        let unwrapped = depth.checked_sub(1).and_then(|it| Bounds::before_wrapping(term, sign, it));
        Some(unwrapped.filter(|&it| all.contains(it)).unwrap_or(all))
    }

    /// The bounds of some number whose low bits are the term.
    fn before_wrapping(term: Term, sign: Signedness, depth: u32) -> Option<Bounds> {
        use BinaryOp::*;
        let of = |term, sign| Bounds::of(term, sign, depth);
        match (term.kind(), &term.args()[..]) {
            (Kind::Const(value), _) => {
                let value = i128::try_from(value.to_big(sign)).ok()?;
                Some(Bounds(value, value))
            }
            (Kind::Concat, &[high, low]) if high.is_false() => of(low, Unsigned),
            (Kind::SignExtend, &[a]) => of(a, Signed),
            (Kind::Extract(0), &[a]) => of(a, sign),
            (Kind::IfElse, &[_, a, b]) => {
                let (a, b) = (of(a, sign)?, of(b, sign)?);
                Some(Bounds(a.0.min(b.0), a.1.max(b.1)))
            }
            (Kind::Binary(op @ (And | URem | UDiv | LShr)), &[a, b]) => {
                let (a, b) = (of(a, Unsigned)?, of(b, Unsigned)?);
                let most = match op {
                    And => a.1.min(b.1),
                    LShr => a.1 >> b.0.min(64),
                    _ if b.0 == 0 => return None,
                    URem => b.1 - 1,
                    _ => a.1 / b.0,
                };
                Some(Bounds(0, most))
            }
            (Kind::Binary(op), &[a, b]) => Bounds::of_exact(op, a, b, sign, depth),
            _ => None,
        }
    }

    fn of_exact(op: BinaryOp, a: Term, b: Term, sign: Signedness, depth: u32) -> Option<Bounds> {
        let exact: fn(i128, i128) -> Option<i128> = match op {
            BinaryOp::Add => i128::checked_add,
            BinaryOp::Sub => i128::checked_sub,
            BinaryOp::Mul => i128::checked_mul,
            BinaryOp::Shl => |a, b| if (0..64).contains(&b) { a.checked_mul(1 << b) } else { None },
            _ => return None,
        };
        let (a, b) = (Bounds::of(a, sign, depth)?, Bounds::of(b, sign, depth)?);
        let corners = [exact(a.0, b.0)?, exact(a.0, b.1)?, exact(a.1, b.0)?, exact(a.1, b.1)?];
        Some(Bounds(corners.into_iter().min()?, corners.into_iter().max()?))
    }
}

#[cfg(test)]
mod tests {
    use super::super::term::{Terms, substitute};
    use super::*;

    const WIDTH: u32 = 4;

    fn random<'t>(rng: &mut fastrand::Rng, vars: [Term<'t>; 2], depth: u32) -> Term<'t> {
        use BinaryOp::*;
        if depth == 0 {
            return if rng.bool() { vars[rng.usize(..2)] } else { vars[0].like(rng.u8(..16)) };
        }
        let [a, b] = [(); 2].map(|()| random(rng, vars, depth - 1));
        let sign = if rng.bool() { Signed } else { Unsigned };
        match rng.usize(..11) {
            0 | 1 => a.extract(0, rng.u32(1..WIDTH)).resize(WIDTH, sign),
            2 => a.sign_bit().if_else(a, b),
            op => a.binary([Add, Sub, Mul, Shl, And, URem, UDiv, LShr][op - 3], b),
        }
    }

    #[test]
    fn bounds_hold_every_value_that_a_term_takes() {
        let (mut rng, mut narrowed) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..500 {
            let terms = Terms::default();
            let vars = [terms.var(WIDTH), terms.var(WIDTH)];
            let term = random(&mut rng, vars, 2);
            for sign in [Signed, Unsigned] {
                let bounds = Bounds::of(term, sign, MAX_DEPTH).unwrap();
                narrowed += usize::from(!bounds.contains(Bounds::of_width(WIDTH, sign).unwrap()));
                for both in 0..=u8::MAX {
                    let pick = |it| if it == vars[0] { both % 16 } else { both / 16 };
                    let value = substitute(&[term], &vars, |it| it.like(pick(it)))[0];
                    // A division by zero is not folded.
                    if let Some(value) = value.constant() {
                        let value = i128::try_from(value.to_big(sign)).unwrap();
                        assert!(bounds.contains(Bounds(value, value)));
                    }
                }
            }
        }
        assert!(narrowed > 300, "only {narrowed} terms were narrowed");
    }
}
