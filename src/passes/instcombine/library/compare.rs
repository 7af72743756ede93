//! Comparing strings and memory.

use super::Function::*;
use super::{Call, Change, Fold, binary};
use crate::ir::{BinaryOp, Flags};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    library_fold!("compare-known", compare_known, "A comparison of constants, of no bytes, or of a thing with itself is done now."),
    library_fold!("compare-first-bytes", compare_first_bytes, "A comparison that ends after one byte is a subtraction."),
    library_fold!("compare-known-length", compare_known_length, "A buffer is compared with a constant string by `memcmp`, if it is large enough."),
    library_fold!("compare-for-equality", compare_for_equality, "`bcmp` will do where only equality matters."),
];

fn compare_known(call: &Call) -> Option<Change> {
    if !matches!(call.function, Strcmp | Strncmp | Memcmp | Bcmp) {
        return None;
    }
    if call.args[0] == call.args[1] || call.count(2) == Some(0) {
        return call.draft().gives(call.result(0)).explain("No byte that is compared can differ.");
    }
    let limit = match call.function {
        Strcmp => usize::MAX,
        _ => call.count(2)?.try_into().ok()?,
    };
    let [left, right] = [0, 1].map(|arg| match call.function {
        Strcmp | Strncmp => Some(call.string(arg)?.into_iter().take(limit).collect()),
        _ => call.bytes(arg)?.get(..limit).map(<[u8]>::to_vec),
    });
    let order = left?.cmp(&right?) as i8;
    call.draft()
        .gives(call.result(order))
        .explain(format_args!("Both sides are constant, and {} gives {order}.", call.function))
}

fn compare_first_bytes(call: &Call) -> Option<Change> {
    let is_empty = |arg| call.string(arg).is_some_and(|it| it.is_empty());
    let ends_at_once = match call.function {
        Strcmp => is_empty(0) || is_empty(1),
        Strncmp => call.count(2)? == 1 || (call.count(2)? > 0 && (is_empty(0) || is_empty(1))),
        Memcmp | Bcmp => call.count(2)? == 1,
        _ => false,
    };
    if !ends_at_once {
        return None;
    }
    let mut draft = call.draft();
    let bytes = [0, 1].map(|arg| call.first_byte(&mut draft, call.args[arg], call.ty));
    draft
        .becomes(binary(BinaryOp::Sub, Flags::empty(), call.ty, bytes))
        .explain(format_args!("{} stops after the first bytes.", call.function))
}

fn compare_known_length(call: &Call) -> Option<Change> {
    if !matches!(call.function, Strcmp | Strncmp) || !call.is_only_tested_for_zero() {
        return None;
    }
    let (text, buffer) = (0..2).find_map(|arg| Some((call.string(arg)?, call.args[1 - arg])))?;
    let limit = if call.function == Strcmp { u64::MAX } else { call.count(2)? };
    let length = limit.min(text.len() as u64 + 1);
    // Only a global is initialised all the way: `memcmp` may read on past a difference.
    let (object, start) = call.c.memory().base_and_offset(buffer);
    let room = call
        .c
        .memory()
        .object_size(object.constant()?.into())?
        .checked_sub(start.try_into().ok()?)?;
    call.c.cx.require(format_args!("{length} bytes can be read"), length <= room).ok()?;
    let compare = call.other(Memcmp, &[call.args[0], call.args[1], call.size(length as usize)])?;
    call.draft()
        .becomes(compare)
        .explain(format_args!("At most {length} bytes matter, and both sides have that many."))
}

fn compare_for_equality(call: &Call) -> Option<Change> {
    if call.function != Memcmp || !call.is_only_tested_for_zero() {
        return None;
    }
    call.draft().becomes(call.other(Bcmp, call.args)?).explain(format_args!(
        "{} is only compared with zero, so which side is greater does not matter.",
        call.c.show(call.id)
    ))
}
