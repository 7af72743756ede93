//! What a step did to single instructions.

use std::cell::LazyCell;

use indexmap::{IndexMap, IndexSet};

use super::control::merged_into;
use super::difference::Side;
use super::{Difference, Finding, and_others, counted, listed};
use crate::body::{BlockId, InstId, TokenClass, Var};
use crate::ir::{Op, Value};

/// A call has gone, and code has come whose values bear the inliner's suffix or stand in new blocks.
pub fn inlined_calls(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let is_copy = |&it: &InstId| {
        after.name(it).split('.').skip(1).any(|it| it.trim_end_matches(char::is_numeric) == "i")
    };
    let called = |it| before.callee(it).filter(|it| !it.starts_with("@llvm."));
    // One of the callee's own calls may have been matched with the call that it replaces.
    let retargeted = step
        .rewritten
        .iter()
        .chain(&step.moved)
        .filter(|&&it| before.callee(it) != after.callee(it));
    let calls = Vec::from_iter(
        step.erased.iter().chain(retargeted).filter_map(|&it| Some((it, called(it)?))),
    );
    let call = calls.first()?.0;
    let has_exit = step.added_blocks.iter().any(|&it| after.block_name(it).contains(".exit"));
    if !has_exit && !step.added.iter().any(is_copy) {
        return None;
    }
    let size = counted(step.added.len(), "instruction");
    let words =
        format!("replaces the call of {} by {size}", listed(calls.iter().map(|it| it.1.clone())));
    step.claim_all();
    Finding::at_inst(call, words)
}

pub fn promoted_slots(step: &mut Difference) -> Option<Finding> {
    let (old, new) = step.before.ir.zip(step.after.ir)?;
    let slots = step.erased.iter().copied().filter(|&it| matches!(old[it].op, Op::Alloca { .. }));
    let slots = IndexSet::<InstId>::from_iter(slots);
    let names_slot = |it: InstId| {
        old[it].operands.iter().any(|it| it.inst().is_some_and(|it| slots.contains(&it)))
    };
    let is_access =
        |it: InstId| matches!(old[it].op, Op::Load(_) | Op::Store(_) | Op::GetElementPtr(_));
    if !step.erased.iter().any(|&it| matches!(old[it].op, Op::Load(_)) && names_slot(it)) {
        return None;
    }
    let mut words =
        format!("promotes {} to registers", listed(slots.iter().map(|&it| step.before.name(it))));
    let phis = step.added.extract_if(.., |it| new[*it].op == Op::Phi).count();
    if phis > 0 {
        words += &format!(", with {}", counted(phis, "phi"));
    }
    step.erased.retain(|&it| !slots.contains(&it) && !names_slot(it) && !is_access(it));
    step.rewritten.clear();
    Finding::at_inst(*slots.first()?, words)
}

pub fn moves(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let mut groups = IndexMap::<(&str, String), Vec<InstId>>::new();
    let order = LazyCell::new(|| IndexSet::<BlockId>::from_iter(after.cfg().reverse_postorder()));
    for &inst in &step.moved {
        let (from, to) = before.code.parent(inst).zip(after.code.parent(inst))?;
        let is_merged = !after.code.has_block(from) && merged_into(step, from) == Some(to);
        let is_branch = after.ir.is_some_and(|it| it[inst].op.is_terminator());
        // Two unnamed values may have been matched by their looks alone.
        let is_other = before.code.uses(inst) != after.code.uses(inst);
        if is_merged
            || is_branch
            || is_other
            || !before.code.has_block(to) && !after.code.has_block(from)
        {
            continue;
        }
        let depth = after.headers_around(to).count();
        let left = before.headers_around(from).collect::<Vec<_>>().into_iter().rev().nth(depth);
        let key = match left {
            Some(header) => {
                let is_above = order
                    .get_index_of(&from)
                    .is_none_or(|from| order.get_index_of(&to) < Some(from));
                (
                    if is_above { "hoists" } else { "sinks" },
                    format!("out of loop {}", before.block_name(header)),
                )
            }
            None if from == to => ("reorders", format!("in {}", after.block_name(to))),
            None if !before.code.has_block(to) => continue,
            None => {
                ("moves", format!("from {} to {}", before.block_name(from), after.block_name(to)))
            }
        };
        groups.entry(key).or_default().push(inst);
    }
    let rank = |verb: &str| ["hoists", "sinks", "moves"].iter().rev().position(|it| *it == verb);
    let ((verb, place), insts) = groups.into_iter().rev().max_by_key(|it| rank(it.0.0))?;
    // A pass that changes much else has only happened to move these.
    if verb == "reorders" && 2 * step.moved.len() < step.unclaimed() {
        return None;
    }
    let words = format!("{verb} {} {place}", listed(insts.iter().map(|&it| after.name(it))));
    step.moved.retain(|it| !insts.contains(it));
    Finding::at_inst(insts[0], words)
}

/// An erased instruction whose readers now read something else.
pub fn replacements(step: &mut Difference) -> Option<Finding> {
    let (old, new) = step.before.ir.zip(step.after.ir)?;
    let erased = IndexSet::<InstId>::from_iter(step.erased.iter().copied());
    let mut heirs = IndexMap::<InstId, Value>::new();
    step.rewritten.retain(|&user| {
        let (was, is) = (&old[user], &new[user]);
        let changed =
            Vec::from_iter(was.operands.iter().zip(&is.operands).filter(|it| it.0 != it.1));
        let is_replaced =
            |it: &(&Value, &Value)| it.0.inst().is_some_and(|it| erased.contains(&it));
        let is_reader = was.op == is.op
            && was.operands.len() == is.operands.len()
            && !changed.is_empty()
            && changed.iter().all(is_replaced);
        if is_reader {
            heirs.extend(changed.iter().filter_map(|it| Some((it.0.inst()?, *it.1))));
        }
        !is_reader
    });
    let is_load = |it: &&InstId| matches!(old[**it].op, Op::Load(_));
    let mut replaced = erased.iter().filter(|it| heirs.contains_key(*it));
    let first = *replaced.clone().find(is_load).or(replaced.next())?;
    let heir = match heirs[&first] {
        Value::Inst(inst) if step.added.contains(&inst) => step.after.described(inst),
        value => new.show(value).to_string(),
    };
    let words = format!(
        "replaces {} by {heir}{}",
        step.before.described(first),
        and_others(heirs.len(), "value")
    );
    step.erased.retain(|it| !heirs.contains_key(it));
    let made = IndexSet::<Value>::from_iter(heirs.into_values());
    step.added.retain(|&it| !made.contains(&Value::Inst(it)));
    Finding::at_inst(first, words)
}

/// Such as `the add %x`, or `7 instructions (load, add, …)`, with the commonest opcodes first.
fn by_opcode(side: &Side, insts: &[InstId]) -> String {
    if insts.len() <= 2
        && (insts.len() == 1 || side.described(insts[0]) != side.described(insts[1]))
    {
        return listed(insts.iter().map(|&it| side.described(it)));
    }
    let mut counts = IndexMap::<String, usize>::new();
    insts.iter().for_each(|&it| *counts.entry(side.opcode(it)).or_default() += 1);
    counts.sort_by(|_, a, _, b| b.cmp(a));
    let opcodes = Vec::from_iter(counts.keys().take(3).map(String::as_str)).join(", ");
    format!("{} instructions ({opcodes}{})", insts.len(), if counts.len() > 3 { ", …" } else { "" })
}

pub fn additions(step: &mut Difference) -> Option<Finding> {
    let added = std::mem::take(&mut step.added);
    let (first, made) = (*added.first()?, by_opcode(&step.after, &added));
    let verb = match (&added[..], &step.erased[..]) {
        ([_], &[gone]) if step.before.code.parent(gone) == step.after.code.parent(first) => {
            step.erased.clear();
            format!("replaces {} by", step.before.described(gone))
        }
        _ => "adds".into(),
    };
    // Their readers have to name them.
    let reads_them =
        |var| matches!(var, Var::Result(inst) if step.before.code.parent(inst).is_none());
    step.rewritten.retain(|&it| !step.after.code.uses(it).into_iter().any(reads_them));
    Finding::at_inst(first, format!("{verb} {made}"))
}

pub fn removals(step: &mut Difference) -> Option<Finding> {
    let erased = std::mem::take(&mut step.erased);
    Finding::at_inst(*erased.first()?, format!("deletes {}", by_opcode(&step.before, &erased)))
}

/// The keywords and kinds of metadata that `text` has on `side`.
fn marks(side: &Side, text: &str) -> IndexSet<String> {
    let of_line = |line: &str| {
        let is_mark = |class| {
            matches!(class, TokenClass::Keyword | TokenClass::Metadata | TokenClass::Opcode)
        };
        let tokens = side.code.tokens(line).into_iter().filter(|it| is_mark(it.class));
        let words = tokens.map(|it| line[it.range].to_owned());
        Vec::from_iter(
            words.filter(|it| !it.ends_with(':') && !it[1..].starts_with(char::is_numeric)),
        )
    };
    text.lines().flat_map(of_line).collect()
}

/// Such as `adds nuw to %x`, where the two texts of `what` differ in such words only one way.
fn remarked(step: &Difference, [old, new]: [String; 2], what: &str) -> Option<String> {
    let (old, new) = (marks(&step.before, &old), marks(&step.after, &new));
    match (listed(old.difference(&new).cloned()), listed(new.difference(&old).cloned())) {
        (gone, come) if gone.is_empty() == come.is_empty() => None,
        (gone, come) if gone.is_empty() => Some(format!("adds {come} to {what}")),
        (gone, _) => Some(format!("drops {gone} from {what}")),
    }
}

pub fn rewrites(step: &mut Difference) -> Option<Finding> {
    let (before, after, first) = (&step.before, &step.after, *step.rewritten.first()?);
    let marked = |inst, what: &str| {
        let has_same_operands = before.code.uses(inst) == after.code.uses(inst);
        let texts = [before, after].map(|it| it.code.inst_text(inst));
        if has_same_operands && before.opcode(inst) == after.opcode(inst) {
            remarked(step, texts, what)
        } else {
            None
        }
    };
    let turned = step.rewritten.iter().copied().find(|&it| before.opcode(it) != after.opcode(it));
    let (words, claimed) = if let Some(inst) = turned {
        (format!("turns {} into {}", before.described(inst), after.described(inst)), vec![inst])
    } else if let Some(same) = marked(first, "") {
        let alike = Vec::from_iter(
            step.rewritten.iter().copied().filter(|&it| marked(it, "").as_ref() == Some(&same)),
        );
        (same + &by_opcode(after, &alike), alike)
    } else {
        (format!("rewrites {}", by_opcode(after, &step.rewritten)), step.rewritten.clone())
    };
    let claimed = IndexSet::<InstId>::from_iter(claimed);
    step.rewritten.retain(|it| !claimed.contains(it));
    Finding::at_inst(claimed[0], words)
}

pub fn header(step: &mut Difference) -> Option<Finding> {
    if !step.replaces_header {
        let block = *step.edited_blocks.first()?;
        let names = listed(step.edited_blocks.iter().map(|&it| step.after.block_name(it)));
        // Beside other changes, a new label or list of live-ins is a mere consequence.
        let is_alone = step.before.code.all_insts() == step.after.code.all_insts();
        return if is_alone {
            Finding::at_block(block, format!("updates the label of {names}"))
        } else {
            None
        };
    }
    // The comment above the header spells out the function's attributes.
    let spelled = |it: &Side| it.code.header_text().replace("; Function Attrs:", "");
    let words = remarked(step, [&step.before, &step.after].map(spelled), "the function's header");
    Some(Finding {
        words: words.unwrap_or_else(|| "changes the function's header".into()),
        focus: (None, None),
    })
}
