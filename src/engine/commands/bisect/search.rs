//! Finding, by halving, where a row of versions of a program goes from good to bad.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::engine::Watch;

/// What a test makes of one version, with what it saw, in words.
#[derive(Clone, Serialize, Deserialize)]
pub enum TestOutcome {
    Good(String),
    Bad(String),
    Skipped(String),
}

/// A version that has been tested.
#[derive(Clone)]
pub struct TestedVersion {
    pub number: usize,
    pub text: String,
    pub seen: String,
}

/// The error that the last version is as good as the first, with what the test saw.
#[derive(Debug)]
pub struct NothingToBisect(String);

impl fmt::Display for NothingToBisect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is nothing to bisect: after all the passes, {} as before", self.0)
    }
}

/// Tests the text of one version.
pub type Probe<'a> = &'a mut dyn FnMut(&str) -> Result<TestOutcome>;

/// Versions are numbered by how many steps have been made.
pub struct Search<'a> {
    pub version: &'a dyn Fn(usize) -> Result<String>,
    pub test: Probe<'a>,
    pub watch: &'a Watch<'a>,
}

impl TestedVersion {
    /// An end of the row, whose outcome is known without a test.
    pub fn known(number: usize, text: &str) -> TestedVersion {
        TestedVersion { number, text: text.to_owned(), seen: String::new() }
    }
}

impl Search<'_> {
    /// The last good version of `0..=last`, and the bad one after it.
    pub fn run(&mut self, last: usize) -> Result<[TestedVersion; 2]> {
        self.report(0, last);
        let text = (self.version)(0)?;
        let good = match (self.test)(&text)? {
            TestOutcome::Good(seen) => TestedVersion { number: 0, text, seen },
            TestOutcome::Bad(seen) | TestOutcome::Skipped(seen) => {
                bail!("no pass is to blame, since even before the first one {seen}")
            }
        };
        match self.nearest(last, 1..last + 1)? {
            Some((true, bad)) => self.narrow([good, bad]),
            Some((false, it)) if it.number == last => {
                bail!(NothingToBisect(it.seen))
            }
            None if last == 0 => bail!("there is nothing to bisect: the passes make no step"),
            _ => bail!("the result of the passes cannot be tested, and no earlier step is bad"),
        }
    }

    /// Narrows a good version and a later bad one down to two that are neighbours.
    pub fn narrow(
        &mut self,
        [mut good, mut bad]: [TestedVersion; 2],
    ) -> Result<[TestedVersion; 2]> {
        let mut tests = 0;
        while bad.number - good.number > 1 {
            self.report(tests, bad.number - good.number);
            let (first, last) = (good.number + 1, bad.number);
            match self.nearest(good.number.midpoint(last), first..last)? {
                Some((true, tried)) => bad = tried,
                Some((false, tried)) => good = tried,
                None => {
                    bail!("the fault is in one of steps {first} to {last}, which the test skips")
                }
            }
            tests += 1;
        }
        Ok([good, bad])
    }

    /// Tests the version closest to `wanted` that the test does not skip, and says whether it is bad.
    fn nearest(
        &mut self,
        wanted: usize,
        among: Range<usize>,
    ) -> Result<Option<(bool, TestedVersion)>> {
        let (mut numbers, mut skipped) = (Vec::from_iter(among), String::new());
        numbers.sort_by_key(|it| it.abs_diff(wanted));
        for number in numbers {
            let text = (self.version)(number)?;
            if text == skipped {
                continue;
            }
            match (self.test)(&text)? {
                TestOutcome::Good(seen) => {
                    return Ok(Some((false, TestedVersion { number, text, seen })));
                }
                TestOutcome::Bad(seen) => {
                    return Ok(Some((true, TestedVersion { number, text, seen })));
                }
                TestOutcome::Skipped(_) => skipped = text,
            }
        }
        Ok(None)
    }

    fn report(&self, tests: usize, versions_left: usize) {
        let halvings = versions_left.next_power_of_two().ilog2() as usize;
        self.watch.count("bisecting", tests, tests + halvings, "tests");
    }
}
