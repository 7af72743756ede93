//! Deciding a formula with binary decision diagrams, which spares most questions a solver.
//!
//! The bits of all the variables are interleaved, with the highest first. Sums, comparisons, masks and
//! short shifts then stay small, and those are most of what a step changes. Whatever would not, such as
//! the product of two variables, is taken to be any value.

use rustc_hash::FxHashMap;

use super::term::{Kind, Sort, Term, parts};
use crate::ir::{BinaryOp, Signedness};

/// How many bits of variables there may be, which is also how deep the recursion goes.
const MAX_BITS: u32 = 1536;
/// Up to this width, two variables are multiplied or divided.
const MAX_EXACT_WIDTH: usize = 8;

/// A function of the variables' bits. Equal functions are one node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bit(u32);

const FALSE: Bit = Bit(0);
const TRUE: Bit = Bit(1);

/// The lowest bit first.
type Bits = Vec<Bit>;

/// A test of one bit of a variable. Those of a lower level are nearer the top.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u32,
    if_clear: Bit,
    if_set: Bit,
}

/// The diagrams of one formula.
struct Diagrams {
    tests: Vec<Test>,
    by_test: FxHashMap<Test, Bit>,
    choices: FxHashMap<[Bit; 3], Bit>,
    /// Once this is spent, all results are nonsense.
    work_left: usize,
    variable_bits: u32,
    is_exact: bool,
}

/// Whether some values make `claim` true. `None` if that takes more than `work`, or is not known.
pub fn is_satisfiable(claim: Term, work: usize) -> Option<bool> {
    let end = |bit| Test { level: u32::MAX, if_clear: bit, if_set: bit };
    let mut diagrams = Diagrams {
        tests: vec![end(FALSE), end(TRUE)],
        by_test: FxHashMap::default(),
        choices: FxHashMap::default(),
        work_left: work,
        variable_bits: 0,
        is_exact: true,
    };
    let mut values = FxHashMap::<Term, Bits>::default();
    for term in parts([claim]) {
        let args = Vec::from_iter(term.args().iter().map(|it| &values[it][..]));
        let bits = match diagrams.exact(term, &args) {
            Some(bits) => bits,
            None => diagrams.variable(term)?,
        };
        if diagrams.work_left == 0 {
            return None;
        }
        values.insert(term, bits);
    }
    let holds_ever = values[&claim][0] != FALSE;
    if !holds_ever || diagrams.is_exact { Some(holds_ever) } else { None }
}

fn is_constant(bits: &[Bit]) -> bool {
    bits.iter().all(|&it| it == FALSE || it == TRUE)
}

impl Diagrams {
    fn test(&mut self, level: u32, if_clear: Bit, if_set: Bit) -> Bit {
        if if_clear == if_set {
            return if_set;
        }
        let (test, tests) = (Test { level, if_clear, if_set }, &mut self.tests);
        *self.by_test.entry(test).or_insert_with(|| {
            tests.push(test);
            Bit(tests.len() as u32 - 1)
        })
    }

    fn variable(&mut self, term: Term) -> Option<Bits> {
        let (width, first) = (term.width(), self.variable_bits);
        self.is_exact &= matches!(term.kind(), Kind::Var(_));
        self.variable_bits = first.checked_add(width).filter(|&it| it <= MAX_BITS)?;
        // A pointer is three words, and a condition decides more than any one bit of a word.
        let word = if width.is_multiple_of(96) { width / 3 } else { width };
        let rank = |at: u32| if width == 1 { 0 } else { MAX_BITS - at % word };
        Some(
            (0..width).map(|at| self.test(rank(at) * MAX_BITS + first + at, FALSE, TRUE)).collect(),
        )
    }

    fn if_else(&mut self, test: Bit, then: Bit, otherwise: Bit) -> Bit {
        if test == TRUE || then == otherwise {
            return then;
        } else if test == FALSE || self.work_left == 0 {
            return otherwise;
        } else if (then, otherwise) == (TRUE, FALSE) {
            return test;
        }
        let key = [test, then, otherwise];
        if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        self.work_left -= 1;
        let [a, b, c] = [
            self.tests[test.0 as usize],
            self.tests[then.0 as usize],
            self.tests[otherwise.0 as usize],
        ];
        let level = a.level.min(b.level).min(c.level);
        let cases =
            |bit, it: Test| if it.level == level { (it.if_clear, it.if_set) } else { (bit, bit) };
        let (a, b, c) = (cases(test, a), cases(then, b), cases(otherwise, c));
        let (if_clear, if_set) = (self.if_else(a.0, b.0, c.0), self.if_else(a.1, b.1, c.1));
        let result = self.test(level, if_clear, if_set);
        self.choices.insert(key, result);
        result
    }

    fn not(&mut self, a: Bit) -> Bit {
        self.if_else(a, FALSE, TRUE)
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let opposite = self.not(b);
        self.if_else(a, opposite, b)
    }

    fn select(&mut self, test: Bit, then: &[Bit], otherwise: &[Bit]) -> Bits {
        then.iter().zip(otherwise).map(|(&a, &b)| self.if_else(test, a, b)).collect()
    }

    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Bits {
        let mut sum = Bits::new();
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b);
            sum.push(self.xor(differ, carry));
            carry = self.if_else(differ, carry, a);
        }
        sum
    }

    fn subtract(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        let flipped: Bits = b.iter().map(|&it| self.not(it)).collect();
        self.add(a, &flipped, TRUE)
    }

    fn less(&mut self, a: &[Bit], b: &[Bit], sign: Signedness) -> Bit {
        let mut is_less = FALSE;
        for (at, (&x, &y)) in a.iter().zip(b).enumerate() {
            let (differ, is_sign) =
                (self.xor(x, y), sign == Signedness::Signed && at + 1 == a.len());
            is_less = self.if_else(differ, if is_sign { x } else { y }, is_less);
        }
        is_less
    }

    fn shift(&mut self, op: BinaryOp, value: &[Bit], amount: &[Bit]) -> Bits {
        let fill = if op == BinaryOp::AShr { value[value.len() - 1] } else { FALSE };
        let mut bits = value.to_vec();
        for (stage, &is_set) in amount.iter().enumerate().filter(|it| *it.1 != FALSE) {
            let distance = 1usize << stage.min(30);
            let source = |at: usize| {
                if op == BinaryOp::Shl { at.checked_sub(distance) } else { Some(at + distance) }
            };
            let moved: Bits = (0..bits.len())
                .map(|at| *source(at).and_then(|it| bits.get(it)).unwrap_or(&fill))
                .collect();
            bits = self.select(is_set, &moved, &bits);
        }
        bits
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        let zero = vec![FALSE; a.len()];
        // A small negative factor has many bits set, and its negation few.
        if is_constant(b) && b.len() > 1 && b.ends_with(&[TRUE, TRUE]) {
            let negated = self.subtract(&zero, b);
            let opposite = self.multiply_by_bits(a, &negated);
            return self.subtract(&zero, &opposite);
        }
        self.multiply_by_bits(a, b)
    }

    fn multiply_by_bits(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        let mut product = vec![FALSE; a.len()];
        for (at, &is_set) in b.iter().enumerate().filter(|it| *it.1 != FALSE) {
            let row: Bits =
                a[..a.len() - at].iter().map(|&it| self.if_else(is_set, it, FALSE)).collect();
            let high = self.add(&product[at..], &row, FALSE);
            product[at..].copy_from_slice(&high);
        }
        product
    }

    /// The quotient and the remainder, without sign. Zero goes into anything all ones times.
    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Bits, Bits) {
        let divisor = [b, &[FALSE]].concat();
        let (mut quotient, mut rest) = (vec![FALSE; a.len()], vec![FALSE; a.len()]);
        for at in (0..a.len()).rev() {
            rest.insert(0, a[at]);
            let (is_less, smaller) =
                (self.less(&rest, &divisor, Signedness::Unsigned), self.subtract(&rest, &divisor));
            quotient[at] = self.not(is_less);
            rest = self.select(is_less, &rest[..a.len()], &smaller);
        }
        (quotient, rest)
    }

    fn negated_if(&mut self, test: Bit, value: &[Bit]) -> Bits {
        let negated = self.subtract(&vec![FALSE; value.len()], value);
        self.select(test, &negated, value)
    }

    fn binary(&mut self, op: BinaryOp, a: &[Bit], b: &[Bit]) -> Option<Bits> {
        use BinaryOp::*;
        let pairs = a.iter().copied().zip(b.iter().copied());
        let is_small = a.len() <= MAX_EXACT_WIDTH;
        // A large constant makes a product depend on many far bits at once.
        let is_short =
            is_constant(b) && b.iter().skip(MAX_EXACT_WIDTH).all(|&it| it == b[b.len() - 1]);
        Some(match op {
            And => pairs.map(|(a, b)| self.if_else(a, b, FALSE)).collect(),
            Or => pairs.map(|(a, b)| self.if_else(a, TRUE, b)).collect(),
            Xor => pairs.map(|(a, b)| self.xor(a, b)).collect(),
            Add => self.add(a, b, FALSE),
            Sub => self.subtract(a, b),
            Shl | LShr | AShr if is_small || is_constant(a) || is_constant(b) => {
                self.shift(op, a, b)
            }
            _ if !is_small && !is_short => return None,
            Mul => self.multiply(a, b),
            UDiv => self.divide(a, b).0,
            URem => self.divide(a, b).1,
            SDiv | SRem => {
                let signs = (a[a.len() - 1], b[b.len() - 1]);
                let magnitudes = (self.negated_if(signs.0, a), self.negated_if(signs.1, b));
                let (quotient, rest) = self.divide(&magnitudes.0, &magnitudes.1);
                let differ = self.xor(signs.0, signs.1);
                if op == SDiv {
                    self.negated_if(differ, &quotient)
                } else {
                    self.negated_if(signs.0, &rest)
                }
            }
            _ => return None,
        })
    }

    /// The bits of `term`, from those of its arguments. `None` for a variable, and for what is
    /// taken to be one.
    fn exact(&mut self, term: Term, args: &[&[Bit]]) -> Option<Bits> {
        let Sort::Bits(width) = term.sort() else { return None };
        Some(match (term.kind(), args) {
            (Kind::Const(value), _) => {
                (0..width).map(|at| if value.bit(at) { TRUE } else { FALSE }).collect()
            }
            _ if term.args().iter().any(|it| matches!(it.sort(), Sort::Float(_))) => return None,
            (Kind::Not, [a]) => a.iter().map(|&it| self.not(it)).collect(),
            (Kind::Binary(op), [a, b]) => self.binary(op, a, b)?,
            (Kind::Equal, [a, b]) => vec![a.iter().zip(*b).fold(TRUE, |all, (&a, &b)| {
                let differ = self.xor(a, b);
                self.if_else(differ, FALSE, all)
            })],
            (Kind::Less(sign), [a, b]) => vec![self.less(a, b, sign)],
            (Kind::IfElse, [test, a, b]) => self.select(test[0], a, b),
            (Kind::Concat, [high, low]) => [*low, *high].concat(),
            (Kind::Extract(low), [a]) => a[low as usize..(low + width) as usize].to_vec(),
            (Kind::SignExtend, [a]) => {
                (0..width as usize).map(|at| a[at.min(a.len() - 1)]).collect()
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::term::{Terms, substitute};
    use super::*;

    #[test]
    fn each_operation_gives_what_constants_fold_to() {
        use BinaryOp::*;
        let mut random = fastrand::Rng::with_seed(0);
        for op in [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor] {
            for round in 0..12 {
                let terms = Terms::default();
                let (x, y) = (terms.var(4), terms.var(4));
                let sign = if round % 2 == 0 { Signedness::Signed } else { Signedness::Unsigned };
                let values = [x.like(random.u8(..16)), x.like(random.u8(1..16))];
                let result = x.binary(op, if round % 3 == 0 { values[1] } else { y });
                let mixed = x.less(y, sign).if_else(result, !result).resize(6, sign).extract(1, 5);
                let term = mixed.concat(result);
                let folded = substitute(&[term], &[x, y], |it| values[usize::from(it == y)])[0];
                let is_here = x.equals(values[0]) & y.equals(values[1]);
                // The least number divided by -1 is not folded.
                if folded.constant().is_none() && op.is_division() {
                    continue;
                }
                assert_eq!(
                    is_satisfiable(is_here & term.equals(folded), 100_000),
                    Some(true),
                    "{op}"
                );
                assert_eq!(
                    is_satisfiable(is_here & !term.equals(folded), 100_000),
                    Some(false),
                    "{op}"
                );
            }
        }
    }

    #[test]
    fn there_is_no_answer_past_the_budget_nor_a_model_of_a_wide_product() {
        let terms = Terms::default();
        let (x, y) = (terms.var(64), terms.var(64));
        let differs = !((x ^ y) + (x & y) + (x & y)).equals(x + y);
        assert_eq!(is_satisfiable(differs, 50_000), Some(false));
        assert_eq!(is_satisfiable(differs, 100), None);
        assert_eq!(is_satisfiable((x * x).equals(x.like(2u8)), 50_000), None);
    }
}
