//! Copying, filling and giving back memory.

use super::Function::*;
use super::{Call, Change, Fold, cast, int_of, is_zero, number};
use crate::ir::{CastOp, Int, Intrinsic, Type};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    library_fold!("copy-by-intrinsic", copy_by_intrinsic, "`memcpy`, `memmove`, `memset` and their kin become LLVM's intrinsics."),
    library_fold!("copy-nothing", copy_nothing, "A string copy that changes nothing gives its destination."),
    library_fold!("copy-known-length", copy_known_length, "A constant string is copied with `memcpy`."),
    library_fold!("copy-without-end", copy_without_end, "`stpcpy` is `strcpy` where its result is not used."),
    library_fold!("drop-bounds-check", drop_bounds_check, "A fortified copy whose check cannot fail is the plain one."),
    library_fold!("null-block", null_block, "Freeing null does nothing, and resizing it allocates."),
];

fn copy_by_intrinsic(call: &Call) -> Option<Change> {
    let &[first, second, length] = call.args else { return None };
    let mut draft = call.draft();
    let transfer = match call.function {
        Memcpy | Mempcpy => call.transfer(Intrinsic::Memcpy, [first, second, length]),
        Memmove => call.transfer(Intrinsic::Memmove, [first, second, length]),
        Bcopy => call.transfer(Intrinsic::Memmove, [second, first, length]),
        Memset => {
            let byte = draft.insert(cast(CastOp::Trunc, second, Type::I8));
            call.transfer(Intrinsic::Memset, [first, byte, length])
        }
        Strncpy if call.string(1)?.is_empty() => {
            call.transfer(Intrinsic::Memset, [first, number(Type::I8, 0), length])
        }
        _ => None,
    };
    draft.insert(transfer?);
    match call.function {
        Bcopy => draft.erase(call.id),
        Mempcpy => draft.becomes(call.offset(first, length)),
        _ => draft.gives(first),
    }
    .explain(format_args!(
        "An intrinsic does what {} does here, and other folds know it.",
        call.function
    ))
}

fn copy_nothing(call: &Call) -> Option<Change> {
    let is_idle = match call.function {
        Strcpy => call.args[0] == call.args[1],
        Strncpy => call.count(2)? == 0,
        Strcat => call.string(1)?.is_empty(),
        _ => false,
    };
    if !is_idle {
        return None;
    }
    call.draft().gives(call.args[0]).explain(format_args!(
        "{} leaves {} as it is.",
        call.function,
        call.show(0)
    ))
}

fn copy_known_length(call: &Call) -> Option<Change> {
    if !matches!(call.function, Strcpy | Stpcpy | Strncpy | Strcat) {
        return None;
    }
    let (length, mut to, mut draft) = (call.string(1)?.len(), call.args[0], call.draft());
    let copied = match call.function {
        // Beyond the final zero, `strncpy` would fill.
        Strncpy => usize::try_from(call.count(2)?).ok().filter(|&it| it <= length + 1)?,
        _ => length + 1,
    };
    if call.function == Strcat {
        let end = draft.insert(call.other(Strlen, &[to])?);
        to = draft.insert(call.offset(to, end));
    }
    draft.insert(call.transfer(Intrinsic::Memcpy, [to, call.args[1], call.size(copied)])?);
    match call.function {
        Stpcpy => draft.becomes(call.offset(call.args[0], call.size(length))),
        _ => draft.gives(call.args[0]),
    }
    .explain(format_args!("{} is constant, so exactly {copied} bytes are copied.", call.show(1)))
}

fn copy_without_end(call: &Call) -> Option<Change> {
    if call.function != Stpcpy || !call.is_unused() {
        return None;
    }
    let why = "Nothing asks where the copy ends.";
    call.give_way_to(call.draft(), call.other(Strcpy, call.args)?, why)
}

fn drop_bounds_check(call: &Call) -> Option<Change> {
    let length_of_source = || Some(call.string(1)?.len() as u64 + 1);
    let (plain, needed) = match call.function {
        CheckedMemcpy => (Memcpy, call.count(2)),
        CheckedMempcpy => (Mempcpy, call.count(2)),
        CheckedMemmove => (Memmove, call.count(2)),
        CheckedMemset => (Memset, call.count(2)),
        CheckedStrncpy => (Strncpy, call.count(2)),
        CheckedStrcpy => (Strcpy, length_of_source()),
        CheckedStpcpy => (Stpcpy, length_of_source()),
        CheckedStrcat => (Strcat, None),
        _ => return None,
    };
    let (&room, args) = call.args.split_last()?;
    let always_fits = int_of(room).is_some_and(Int::is_all_ones)
        || args.get(2) == Some(&room)
        || needed.zip(call.count(args.len())).is_some_and(|(needed, room)| needed <= room);
    let room = call.c.show(room);
    call.c.cx.require(format_args!("the copy always fits in {room} bytes"), always_fits).ok()?;
    call.draft()
        .becomes(call.other(plain, args)?)
        .explain(format_args!("The check against {room} bytes cannot fail, so {plain} will do."))
}

fn null_block(call: &Call) -> Option<Change> {
    match call.function {
        _ if !is_zero(call.args[0]) => None,
        Free => call.draft().erase(call.id).explain("Freeing null does nothing."),
        Realloc => call
            .draft()
            .becomes(call.other(Malloc, &call.args[1..])?)
            .explain("There is no block to resize, so this only allocates."),
        _ => None,
    }
}
