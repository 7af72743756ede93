//! The decisions that make one test case of a rule differ from the next.

use crate::ir::{Int, Signedness};

/// A source of decisions: either every sequence of them in turn, or random ones.
pub struct Choices {
    random: Option<fastrand::Rng>,
    /// Each decision of this sequence, and how many options it had.
    made: Vec<(u64, u64)>,
    next: usize,
}

impl Choices {
    pub fn in_turn() -> Choices {
        Choices { random: None, made: Vec::new(), next: 0 }
    }

    pub fn at_random() -> Choices {
        Choices { random: Some(fastrand::Rng::with_seed(1)), ..Choices::in_turn() }
    }

    /// Goes on to the next sequence, if there is one.
    pub fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((choice, options)) = self.made.pop() {
            if choice + 1 < options {
                self.made.push((choice + 1, options));
                return true;
            }
        }
        false
    }

    pub fn is_random(&self) -> bool {
        self.random.is_some()
    }

    /// True now and then at random, and never in turn.
    pub fn sometimes(&mut self) -> bool {
        self.is_random() && self.below(3) == 0
    }

    fn below(&mut self, options: u64) -> u64 {
        if let Some(random) = &mut self.random {
            return random.u64(..options);
        }
        if self.next == self.made.len() {
            self.made.push((0, options));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    pub fn among<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        if options.is_empty() {
            return None;
        }
        Some(options[self.below(options.len() as u64) as usize])
    }

    /// Random ones favour the values that guards ask for: small, one bit, a mask, or near one.
    pub fn int(&mut self, width: u32) -> Int {
        if self.random.is_none() {
            return Int::new(width, self.below(1u64.checked_shl(width).unwrap_or(u64::MAX)).into());
        }
        let (bit, one) = (self.below(width.into()) as u32, Int::one(width));
        match self.below(10) {
            0 | 1 => Int::signed(width, i128::from(self.below(9)) - 4),
            2 | 3 => Int::new(width, bit.into()),
            4 => one.shl(bit),
            5 => Int::low_bits(width, bit),
            6 => Int::high_bits(width, bit),
            7 => Int::new(width, (width - 1).into()),
            8 => &Int::max(width, Signedness::Signed) + &Int::new(width, self.below(3).into()),
            _ => Int::new(width, self.below(u64::MAX).into()),
        }
    }
}
