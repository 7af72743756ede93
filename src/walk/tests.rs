//! The cursor, on the recordings of the built-in samples.

use super::*;
use crate::engine::{Recording, SAMPLES, Watch, session};

/// The text at each step, got by going forwards only.
fn texts(mut function: Function, timeline: &Timeline) -> Vec<String> {
    let mut texts = vec![function.text()];
    for step in &timeline.steps {
        function.apply(&step.change);
        texts.push(function.text());
    }
    texts
}

#[test]
fn any_mix_of_steps_undos_and_skips_lands_on_the_positions_own_text() {
    let mut random = fastrand::Rng::with_seed(7);
    for walk in SAMPLES.iter().map(|sample| sample.open().unwrap()) {
        for id in walk.functions().all() {
            let Recording { timeline: trunk, output, .. } =
                walk.source().record(id, Detail::Moves, &Watch::default());
            let end = output.unwrap();
            let mut expected = vec![texts(walk.functions().input(id), &trunk)];
            assert_eq!(expected[0].last(), Some(&end.text()));
            let mut cursor = Cursor::new(walk.functions().input(id), History::new(trunk.into()));
            for _ in 0..1000 {
                let (history, steps) = (cursor.history(), cursor.position().steps);
                let fork =
                    history.fork(cursor.branch(), steps.saturating_sub(1), BranchCause::Skip);
                match random.u8(0..40) {
                    0 if steps > 0 && history.find(&fork).is_none() => {
                        let parent = history.timeline(fork.parent);
                        let timeline = session::branch(&walk, id, parent, &fork, &Watch::default())
                            .unwrap()
                            .timeline;
                        let texts = texts(walk.functions().input(id), &timeline);
                        assert_eq!(texts[..steps], expected[fork.parent.number() - 1][..steps]);
                        expected.push(texts);
                        cursor.branch_off(fork, timeline.into());
                    }
                    1 => {
                        let branch = random.choice(cursor.history().branches()).unwrap();
                        cursor.switch(branch, random.usize(0..20));
                    }
                    _ => {
                        let strides =
                            [Stride::Move, Stride::Move, Stride::Step, Stride::Step, Stride::Pass];
                        let direction = random.choice([Direction::Forward, Direction::Backward]);
                        cursor.go(random.choice(strides).unwrap(), direction.unwrap());
                    }
                }
                let branch = &expected[cursor.branch().as_u32() as usize];
                assert_eq!(cursor.function().text(), branch[cursor.position().steps]);
            }
        }
    }
}
