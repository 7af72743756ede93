//! Measuring and searching strings.

use super::Function::*;
use super::call::{load_byte, quoted};
use super::{Call, Change, Fold, binary, cast, number};
use crate::ir::{BinaryOp, CastOp, Flags, Inst, IntPredicate, Intrinsic, Op, Type};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    library_fold!("constant-length", constant_length, "The length of a constant string is known."),
    library_fold!("length-of-choice", length_of_choice, "The length of one of two constant strings is one of two constants."),
    library_fold!("length-of-suffix", length_of_suffix, "The rest of a constant string is as much shorter as was skipped."),
    library_fold!("length-is-zero", length_is_zero, "Whether a string is empty depends on its first byte alone."),
    library_fold!("search-constant", search_constant, "A search for a constant in a constant is done now."),
    library_fold!("search-prefix", search_prefix, "A search of part of a constant succeeds if that part is long enough."),
    library_fold!("search-few-bytes", search_few_bytes, "A search of no byte or of one needs no call."),
    library_fold!("search-for-end", search_for_end, "A search for the final zero is a `strlen`."),
    library_fold!("search-known-length", search_known_length, "A string of known length is searched with `memchr`."),
];

fn constant_length(call: &Call) -> Option<Change> {
    let length = match call.function {
        Strlen => call.string(0)?.len(),
        Strnlen if call.count(1) == Some(0) => 0,
        Strnlen => {
            let (bytes, limit) = (call.bytes(0)?, call.count(1));
            let within =
                limit.and_then(|it| usize::try_from(it).ok()).filter(|&it| it <= bytes.len());
            let length = bytes.iter().position(|&it| it == 0).or(within)?;
            let Some(limit) = limit else {
                let least =
                    call.intrinsic(Intrinsic::Umin, &[call.args[1], call.result(length)])?;
                return call.draft().becomes(least).explain(format_args!(
                    "The string has {length} bytes, and at most {} are counted.",
                    call.show(1)
                ));
            };
            (length as u64).min(limit) as usize
        }
        Strspn | Strcspn => {
            let text = call.string(0)?;
            let set = if text.is_empty() { Vec::new() } else { call.string(1)? };
            text.iter().take_while(|it| set.contains(it) == (call.function == Strspn)).count()
        }
        _ => return None,
    };
    let why = format_args!("What {} reads is constant, and it counts {length}.", call.function);
    call.draft().gives(call.result(length)).explain(why)
}

fn length_of_choice(call: &Call) -> Option<Change> {
    let choice = call.c.made_by(call.args[0], Op::Select)?;
    if call.function != Strlen {
        return None;
    }
    let [yes, no] = [1, 2].map(|arm| call.c.string_behind(choice.operands[arm]));
    let (yes, no) = (yes?.len(), no?.len());
    let operands = [choice.operands[0], call.result(yes), call.result(no)];
    call.draft()
        .becomes(Inst::new(Op::Select, call.ty, operands))
        .explain(format_args!("{} is a string of either {yes} or {no} bytes.", call.show(0)))
}

fn length_of_suffix(call: &Call) -> Option<Change> {
    if call.function != Strlen {
        return None;
    }
    let address = call.c.memory().address(call.args[0])?;
    let (skipped, 1) = address.scaled_index()? else { return None };
    let length = call.c.string_behind(address.base())?.len();
    // With another zero in the object, the index might lead past this one.
    if call.c.memory().object_size(address.base())? != length as u64 + 1 {
        return None;
    }
    let rest = binary(BinaryOp::Sub, Flags::empty(), call.ty, [call.result(length), skipped]);
    call.draft().becomes(rest).explain(format_args!(
        "The string has {length} bytes, of which {} are skipped.",
        call.c.show(skipped)
    ))
}

fn length_is_zero(call: &Call) -> Option<Change> {
    let is_capped_at_one = call.function == Strnlen && call.count(1) == Some(1);
    let reads_a_byte = call.function == Strlen
        || (call.function == Strnlen && call.count(1).is_some_and(|limit| limit > 0));
    if !(is_capped_at_one || reads_a_byte && call.is_only_tested_for_zero()) {
        return None;
    }
    let mut draft = call.draft();
    let byte = draft.insert(load_byte(call.args[0]));
    let operands = [byte, number(Type::I8, 0)];
    let has_text = draft.insert(Inst::new(Op::ICmp(IntPredicate::Ne), Type::I1, operands));
    draft.becomes(cast(CastOp::ZExt, has_text, call.ty)).explain(format_args!(
        "All that matters is whether {} is empty, and its first byte tells.",
        call.show(0)
    ))
}

fn search_constant(call: &Call) -> Option<Change> {
    let letter = || call.letter(1);
    let found = match call.function {
        Strchr | Strrchr | Memchr | Memrchr => {
            let (letter, mut text) = (letter()?, call.bytes(0)?);
            let length = match call.function {
                Strchr | Strrchr => text.iter().position(|&it| it == 0)? + 1,
                _ => usize::try_from(call.count(2)?).ok().filter(|&it| it <= text.len())?,
            };
            text.truncate(length);
            match call.function {
                Strchr | Memchr => memchr::memchr(letter, &text),
                _ => memchr::memrchr(letter, &text),
            }
        }
        Strpbrk | Strstr => match (call.function, call.string(1)?) {
            (Strpbrk, set) if set.is_empty() => None,
            (Strpbrk, set) => call.string(0)?.iter().position(|it| set.contains(it)),
            (_, needle) if needle.is_empty() => Some(0),
            (_, needle) => memchr::memmem::find(&call.string(0)?, &needle),
        },
        _ => return None,
    };
    let function = call.function;
    match found {
        Some(at) => call
            .draft()
            .becomes(call.offset(call.args[0], call.size(at)))
            .explain(format_args!("{function} finds what it looks for at byte {at}.")),
        None => call.draft().gives(call.null()).explain(format_args!("{function} finds nothing.")),
    }
}

fn search_prefix(call: &Call) -> Option<Change> {
    let letter = call.letter(1)?;
    if call.function != Memchr {
        return None;
    }
    let shown = quoted(&[letter]);
    let Some(at) = memchr::memchr(letter, &call.bytes(0)?) else {
        let why = format_args!("{shown} is nowhere in {}.", call.show(0));
        return call.draft().gives(call.null()).explain(why);
    };
    let mut draft = call.draft();
    let operands = [call.args[2], call.size(at)];
    let is_short = draft.insert(Inst::new(Op::ICmp(IntPredicate::Ule), Type::I1, operands));
    let place = draft.insert(call.offset(call.args[0], call.size(at)));
    draft.becomes(Inst::new(Op::Select, call.ty, [is_short, call.null(), place])).explain(
        format_args!("{shown} is at byte {at}, and is found if {} reaches it.", call.show(2)),
    )
}

fn search_few_bytes(call: &Call) -> Option<Change> {
    if !matches!(call.function, Memchr | Memrchr) {
        return None;
    }
    let mut draft = call.draft();
    match call.count(2)? {
        0 => draft.gives(call.null()).explain("Nothing is found in no bytes."),
        1 => {
            let byte = draft.insert(load_byte(call.args[0]));
            let letter = draft.insert(cast(CastOp::Trunc, call.args[1], Type::I8));
            let is_it =
                draft.insert(Inst::new(Op::ICmp(IntPredicate::Eq), Type::I1, [byte, letter]));
            draft
                .becomes(Inst::new(Op::Select, call.ty, [is_it, call.args[0], call.null()]))
                .explain(format_args!("Only the first byte of {} is looked at.", call.show(0)))
        }
        _ => None,
    }
}

fn search_for_end(call: &Call) -> Option<Change> {
    if !matches!(call.function, Strchr | Strrchr) || call.letter(1)? != 0 {
        return None;
    }
    let mut draft = call.draft();
    let length = draft.insert(call.other(Strlen, &call.args[..1])?);
    draft
        .becomes(call.offset(call.args[0], length))
        .explain(format_args!("The only zero in {} is at its end.", call.show(0)))
}

fn search_known_length(call: &Call) -> Option<Change> {
    if call.function != Strchr {
        return None;
    }
    let text = call.string(0)?;
    let search = call.other(Memchr, &[call.args[0], call.args[1], call.size(text.len() + 1)])?;
    call.draft().becomes(search).explain(format_args!(
        "{} has {} bytes with its zero, so the search need not look for the end.",
        quoted(&text),
        text.len() + 1
    ))
}
