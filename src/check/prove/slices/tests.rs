//! Steps written as diffs, in `tests/slices`. A line that starts with `-` is only in the code
//! before, and one with `+` only in the code after. Two such lines are the same instruction if they
//! define the same name or, having none, are next to each other.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Evidence, prove};
use crate::body::{BlockId, Code, Edit, InstId, Place, Uses};
use crate::check::claim::flow::Flow;
use crate::check::claim::{Insts, Step};
use crate::check::{Checker, Effort, Steps};
use crate::ir::{Function, Ir, Module, Value};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Proof, Verdict};

const SOUND: &str = include_str!("../../../../tests/slices/sound.diff");
const WRONG: &str = include_str!("../../../../tests/slices/wrong.diff");
const JUMPS: &str = include_str!("../../../../tests/slices/jumps.diff");
const INVALID: &str = include_str!("../../../../tests/slices/invalid.diff");

/// One side of the diff. A comment on each instruction says which it is on either side.
fn side(diff: &str, dropped: char) -> Module {
    let lines: Vec<&str> = diff.lines().collect();
    let tagged =
        lines.iter().enumerate().filter(|it| !it.1.starts_with(dropped)).map(|(at, line)| {
            let text = line.trim_start_matches(['-', '+']);
            let follows_old = line.starts_with('+')
                && lines[at - 1].starts_with('-')
                && !lines[at - 1].contains(" = ");
            match text.split_once(" = ") {
                Some((name, _)) => format!("{text} ; {}\n", name.trim()),
                None => format!("{text} ; {}\n", at - usize::from(follows_old)),
            }
        });
    Module::parse(tagged.collect::<String>().into()).unwrap()
}

fn tag(function: &Function, id: InstId) -> &str {
    function[id].spelling.as_ref().unwrap().whole.rsplit_once("; ").unwrap().1.trim()
}

fn edits(before: &Function, after: &Function) -> Vec<Edit<Ir>> {
    let mut ids = FxHashMap::default();
    let mut fresh = (before.inst_ids() as u32..).map(InstId::from_u32);
    for new in after.insts() {
        let old = before.insts().find(|&old| tag(before, old) == tag(after, new));
        ids.insert(Value::Inst(new), Value::Inst(old.or_else(|| fresh.next()).unwrap()));
    }
    let (mut body, mut edits) = (before.clone(), Vec::new());
    let mut make = |body: &mut Function, edit| {
        body.apply(&edit);
        edits.push(edit);
    };
    for block in after.blocks() {
        let label = after.label(block).clone();
        let old = before.blocks().find(|&it| before.label(it).name == label.name);
        let id = old.unwrap_or(BlockId::from_u32(body.block_ids() as u32));
        if old.is_none() {
            make(&mut body, Edit::InsertBlock { id, label, next: None });
        }
        ids.insert(Value::Block(block), Value::Block(id));
    }
    for id in before.insts().filter(|&id| !ids.values().any(|it| *it == id.into())) {
        let from = body.place_after(id).unwrap();
        make(&mut body, Edit::Erase { id, inst: before.shared(id).clone(), from });
    }
    for block in after.blocks() {
        let mut place = Place::End(ids[&Value::Block(block)].block().unwrap());
        for new in after.inst_list(block).into_iter().rev() {
            let (id, mut inst) = (ids[&new.into()].inst().unwrap(), after[new].clone());
            inst.operands.iter_mut().for_each(|it| *it = *ids.get(it).unwrap_or(it));
            let inst = Arc::new(inst);
            match body.place_after(id) {
                None => make(&mut body, Edit::Insert { id, inst, at: place }),
                Some(from) => {
                    if before.inst_text(id) != after.inst_text(new) {
                        make(
                            &mut body,
                            Edit::Replace { id, old: before.shared(id).clone(), new: inst },
                        );
                    }
                    if from != place {
                        make(&mut body, Edit::Move { id, from, to: place });
                    }
                }
            }
            place = Place::Before(id);
        }
    }
    for id in before.blocks().filter(|&id| !ids.values().any(|it| *it == Value::Block(id))) {
        make(&mut body, Edit::EraseBlock { id, label: before.label(id).clone(), next: None });
    }
    edits
}

/// Calls `expect` with each function's name, what slices alone show, and the step's verdict.
fn each_step(diff: &str, solver: &str, expect: impl Fn(&str, Option<Evidence>, Verdict) -> bool) {
    let (module, edited) = (side(diff, '+'), side(diff, '-'));
    verify::ir::module(&module).unwrap();
    let (checker, cancel) = (Checker::new(Some(Path::new(solver))), Cancel::default());
    assert_eq!(checker.advice().is_some(), solver == "none");
    let mut surprises = Vec::new();
    for (before, edited) in module.functions.iter().zip(&edited.functions) {
        let (edits, mut after) = (edits(before, edited), before.clone());
        after.apply_all(&edits);
        let touched: Insts = edits.iter().filter_map(Edit::inst).collect();
        let moves = edits.iter().filter(|it| matches!(it, Edit::Move { .. }));
        let moved: Insts = moves.filter_map(Edit::inst).collect();
        let (flow, uses) = (Flow::of(before), Uses::of(&after));
        let step = Step {
            module: &module,
            before,
            after: &after,
            flow: &flow,
            uses: &uses,
            touched: &touched,
            moved: &moved,
            keeps_cfg: true,
        };
        let valid = verify::ir::function(&module, &after).ok();
        let evidence = valid.and_then(|()| {
            prove(&step, &|it| checker.decide(&module, it, Effort::Normal, &cancel))
        });
        let verdict = Steps::new(&module, before).judge(&checker, &edits, &cancel);
        let said = format!("{}: {evidence:?}, {}", before.name(), verdict.name());
        if edits.is_empty() || !expect(&before.name(), evidence, verdict) {
            surprises.push(said);
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn sound_steps_pass_and_the_plain_ones_are_proved_with_no_solver() {
    each_step(SOUND, "none", |name, evidence, _| match name.starts_with("plain_") {
        true => matches!(evidence, Some(Evidence::Proved(Proof::NoEffect | Proof::SameExpression))),
        false => evidence.is_some(),
    });
}

#[test]
#[ignore = "needs z3"]
fn sound_steps_are_proved_from_slices() {
    each_step(SOUND, "z3", |_, evidence, _| matches!(evidence, Some(Evidence::Proved(_))));
}

fn is_caught(name: &str, evidence: Option<Evidence>, verdict: Verdict) -> bool {
    match (name.starts_with("subtle_"), evidence) {
        (true, None | Some(Evidence::Tested { .. })) => {
            !matches!(verdict, Verdict::Proved(_) | Verdict::Invalid(_))
        }
        (false, None) => matches!(verdict, Verdict::Wrong(_)),
        _ => false,
    }
}

#[test]
fn wrong_steps_pass_no_slice() {
    each_step(WRONG, "none", is_caught);
}

#[test]
#[ignore = "needs z3"]
fn wrong_steps_pass_no_slice_with_a_solver() {
    each_step(WRONG, "z3", is_caught);
}

#[test]
fn invalid_steps_are_found_without_verifying_the_whole_function() {
    each_step(INVALID, "none", |_, _, verdict| matches!(verdict, Verdict::Invalid(_)));
}

#[test]
fn jumps_may_be_rearranged_so_long_as_the_same_code_runs() {
    each_step(JUMPS, "none", |name, _, verdict| match name.split('_').next() {
        Some("sound") => matches!(verdict, Verdict::Proved(Proof::SameExpression)),
        Some("subtle") => !matches!(verdict, Verdict::Proved(_) | Verdict::Invalid(_)),
        _ => matches!(verdict, Verdict::Wrong(_)),
    });
}
