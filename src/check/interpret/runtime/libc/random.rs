//! The generators of random numbers. They draw what glibc's do, so that a program takes the path that
//! it takes on Linux.

use std::collections::VecDeque;

use crate::check::interpret::Val;
use crate::check::interpret::runtime::{Library, Modelled, integer};

/// The hidden state of the C library's random number generators.
#[derive(Default)]
pub struct Generators {
    /// The latest numbers of `rand`'s additive generator with the lags 3 and 31, oldest first.
    additive: VecDeque<u32>,
    /// The 48 bits of `drand48`'s linear congruential generator.
    congruential: u64,
}

impl Generators {
    fn seed_additive(&mut self, seed: u32) {
        let first = i64::from(seed.max(1) as i32);
        let lehmer =
            std::iter::successors(Some(first), |it| Some((it * 16807).rem_euclid(i32::MAX.into())));
        self.additive = lehmer.take(31).map(|it| it as u32).collect();
        self.additive.rotate_left(3);
        for _ in 0..310 {
            self.next_additive();
        }
    }

    fn next_additive(&mut self) -> u32 {
        if self.additive.is_empty() {
            self.seed_additive(1);
        }
        let sum = self.additive[0].wrapping_add(self.additive[28]);
        self.additive.pop_front();
        self.additive.push_back(sum);
        sum
    }

    fn next_congruential(&mut self) -> u64 {
        let next = self.congruential.wrapping_mul(0x5_deec_e66d).wrapping_add(11);
        self.congruential = next % (1 << 48);
        self.congruential
    }
}

impl Library<'_, '_> {
    pub(super) fn random(&mut self, name: &str, shape: &str) -> Modelled {
        let drawn = match (name, shape) {
            _ if !self.is_closed() => return Ok(None),
            ("srand" | "srandom" | "srand48", "vi") => {
                let seed = self.unsigned(0)? as u32;
                match name {
                    "srand48" => self.generators().congruential = u64::from(seed) << 16 | 0x330e,
                    _ => self.generators().seed_additive(seed),
                }
                return Ok(Some(Val::void()));
            }
            ("rand" | "random", "i") => u64::from(self.generators().next_additive() >> 1),
            ("lrand48", "i") => self.generators().next_congruential() >> 17,
            ("drand48", "f") => {
                let fraction = self.generators().next_congruential() as f64 / (1u64 << 48) as f64;
                return Ok(Some(integer(8, fraction.to_bits()).1));
            }
            ("rand_r", "ip") => {
                let (mut state, mut drawn) = (self.get_number(self.pointer(0)?, 4)? as u32, 0);
                for bits in [11, 10, 10] {
                    state = state.wrapping_mul(1_103_515_245).wrapping_add(12345);
                    drawn = (drawn << bits) | (u64::from(state >> 16) % (1 << bits));
                }
                self.put_number(self.pointer(0)?, 4, state.into()).map(|()| drawn)?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(drawn.into())))
    }

    fn generators(&mut self) -> &mut Generators {
        &mut self.run.runtime.c.random
    }
}
