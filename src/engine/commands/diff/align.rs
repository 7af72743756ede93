//! Laying two histories of one function side by side.

use crate::body::Symbol;

/// A function after one step, or at its start.
#[derive(Clone, Copy)]
pub struct State {
    pub fingerprint: u64,
    /// What has led to it. The start has none.
    pub pass: Option<Symbol>,
    /// The place of the pass's run among all runs.
    pub order: usize,
}

/// Where two histories part for good.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Parting {
    /// `None` where the two never have the same code.
    pub pass: Option<Symbol>,
    /// On each side, the number of the last step after which they have.
    pub shared: [usize; 2],
    /// On each side, whether the pass makes the next step.
    pub is_step: [bool; 2],
    /// The place of that step among all runs, by which the first of several functions is chosen.
    pub order: usize,
}

/// Where two histories diverge for good. `None` if they end the same, since a difference that later
/// passes undo does not count.
pub fn parting(sides: [&[State]; 2]) -> Option<Parting> {
    let [ours, theirs] = sides;
    if ours.last()?.fingerprint == theirs.last()?.fingerprint {
        return None;
    }
    let in_both = |(own, state): (usize, &State)| {
        Some([own, theirs.iter().rposition(|it| it.fingerprint == state.fingerprint)?])
    };
    let Some(shared) = ours.iter().enumerate().rev().find_map(in_both) else {
        return Some(Parting { pass: None, shared: [0, 0], is_step: [false; 2], order: 0 });
    };
    let next = [0, 1].map(|side| sides[side].get(shared[side] + 1));
    // Of two passes, the one that comes sooner has done something that its counterpart left undone.
    let wait = |side: usize| {
        next[side].map_or(usize::MAX, |it| it.order.saturating_sub(sides[side][shared[side]].order))
    };
    let first = usize::from(wait(1) < wait(0));
    let pass = next[first]?.pass;
    let order = next[first]?.order;
    Some(Parting {
        pass,
        shared,
        is_step: next.map(|it| it.is_some_and(|it| it.pass == pass)),
        order,
    })
}

/// For each of our states, the one of theirs to show beside it. It pairs as many as it can that have
/// the same code, and then those that the same pass has made.
pub fn counterparts([ours, theirs]: [&[State]; 2]) -> Vec<usize> {
    let worth = |own: usize, other: usize| {
        2 * usize::from(ours[own].fingerprint == theirs[other].fingerprint)
            + usize::from(ours[own].pass == theirs[other].pass)
    };
    // The most that the pairs from these two states on can be worth.
    let mut best = vec![vec![0; theirs.len() + 1]; ours.len() + 1];
    for own in (0..ours.len()).rev() {
        for other in (0..theirs.len()).rev() {
            let paired = worth(own, other) + best[own + 1][other + 1];
            best[own][other] = paired.max(best[own + 1][other]).max(best[own][other + 1]);
        }
    }
    let (mut shown, mut other) = (Vec::new(), 0);
    while shown.len() < ours.len() {
        let own = shown.len();
        if other < theirs.len()
            && worth(own, other) > 0
            && best[own][other] == worth(own, other) + best[own + 1][other + 1]
        {
            shown.push(other);
            other += 1;
        } else if best[own][other] == best[own + 1][other] {
            shown.push(other.saturating_sub(1));
        } else {
            other += 1;
        }
    }
    // The end is shown beside the end, whatever more they have done.
    if let Some(last) = shown.last_mut() {
        *last = theirs.len().saturating_sub(1);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each state as its pass, the order of that run, and its code.
    fn history(steps: &[(&str, usize, u64)]) -> Vec<State> {
        let state = |&(pass, order, fingerprint)| State {
            fingerprint,
            pass: Some(Symbol::new(pass)),
            order,
        };
        [State { fingerprint: 0, pass: None, order: 0 }]
            .into_iter()
            .chain(steps.iter().map(state))
            .collect()
    }

    #[test]
    fn they_part_after_the_last_code_that_both_have() {
        let ours = history(&[("sroa", 1, 1), ("gvn", 2, 3), ("licm", 4, 5), ("dce", 6, 6)]);
        let theirs = history(&[("sroa", 1, 2), ("cse", 2, 9), ("gvn", 3, 3), ("dce", 7, 7)]);
        let found = parting([&ours, &theirs]).unwrap();
        assert_eq!(
            (found.pass, found.shared, found.is_step),
            (Some(Symbol::new("licm")), [2, 3], [true, false])
        );
        assert_eq!(counterparts([&ours, &theirs]), [0, 1, 3, 3, 4]);
        assert_eq!(parting([&ours[..3], &theirs[..4]]), None);
    }
}
