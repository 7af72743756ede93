//! The cursor, on the recordings of the built-in samples.

use std::sync::Arc;

use super::*;
use crate::engine::SAMPLES;

fn text(function: &Function) -> String {
    let code = function.code();
    let lines = code.block_list().into_iter().flat_map(|block| {
        let insts = code.inst_list(block).into_iter().map(|inst| code.inst_text(inst));
        [code.label_text(block)].into_iter().chain(insts)
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The text at each step, got by going forwards only.
fn texts(mut function: Function, timeline: &Timeline) -> Vec<String> {
    let mut texts = vec![text(&function)];
    for step in &timeline.steps {
        function.apply(&step.change);
        texts.push(text(&function));
    }
    texts
}

#[test]
fn any_mix_of_steps_undos_and_skips_lands_on_the_positions_own_text() {
    let mut random = fastrand::Rng::with_seed(7);
    for walk in SAMPLES.iter().map(|sample| sample.open().unwrap()) {
        for id in walk.functions() {
            let record = |withheld: &[Withheld]| {
                let (timeline, end) = walk.record(id, Detail::Moves, withheld);
                let texts = texts(walk.input(id), &timeline);
                assert_eq!(texts.last(), Some(&text(&end)));
                (Arc::new(timeline), texts)
            };
            let (trunk, trunk_texts) = record(&[]);
            let mut expected = vec![trunk_texts];
            let mut cursor = Cursor::new(walk.input(id), trunk);
            for _ in 0..1000 {
                let fork = Fork { parent: cursor.branch(), skipped: cursor.position().steps };
                match random.u8(0..40) {
                    0 if fork.skipped > 0 && cursor.history().find(fork).is_none() => {
                        let (timeline, texts) = record(&cursor.history().withheld_for(fork));
                        let parent = &expected[fork.parent.as_u32() as usize];
                        assert_eq!(texts[..fork.skipped], parent[..fork.skipped]);
                        expected.push(texts);
                        cursor.branch_off(fork, timeline);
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
                assert_eq!(text(cursor.function()), branch[cursor.position().steps]);
            }
        }
    }
}
