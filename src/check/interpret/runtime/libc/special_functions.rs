//! The error and gamma functions, which Rust's library lacks. They are right to about 14 digits.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

/// From here on `erfc` has a continued fraction that converges quickly.
const TAIL: f64 = 1.5;
/// From here on a few terms of Stirling's series are enough.
const LARGE: f64 = 15.0;

pub fn erf(x: f64) -> f64 {
    if x.abs() >= TAIL {
        return (1.0 - erfc(x.abs())).copysign(x);
    }
    let (mut term, mut sum) = (x, x);
    for index in 1..40 {
        term *= 2.0 * x * x / f64::from(2 * index + 1);
        sum += term;
    }
    FRAC_2_SQRT_PI * (-x * x).exp() * sum
}

pub fn erfc(x: f64) -> f64 {
    if x < TAIL {
        return 1.0 - erf(x);
    }
    let fraction = (1..200).rev().fold(x, |rest, index| x + f64::from(index) / 2.0 / rest);
    (-x * x).exp() / PI.sqrt() / fraction
}

/// `None` unless `x` is positive and finite.
pub fn lgamma(x: f64) -> Option<f64> {
    if x <= 0.0 || !x.is_finite() {
        return None;
    } else if x == 1.0 || x == 2.0 {
        return Some(0.0);
    }
    let (mut x, mut product) = (x, 1.0);
    while x < LARGE {
        (product, x) = (product * x, x + 1.0);
    }
    let terms = [12.0, -360.0, 1260.0, -1680.0, 1188.0].iter().zip(0..);
    let series: f64 = terms.map(|(divisor, index)| 1.0 / (divisor * x.powi(2 * index + 1))).sum();
    Some((x - 0.5) * x.ln() - x + (2.0 * PI).ln() / 2.0 + series - product.ln())
}

/// `None` unless `x` is positive and finite.
pub fn tgamma(x: f64) -> Option<f64> {
    if x.fract() == 0.0 && (1.0..172.0).contains(&x) {
        return Some((1..x as u32).map(f64::from).product());
    }
    lgamma(x).map(f64::exp)
}
