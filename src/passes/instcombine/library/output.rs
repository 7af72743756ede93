//! Formatted output whose format is simple enough to need no formatting.

use super::Function::*;
use super::call::{load_byte, quoted};
use super::functions::CType;
use super::{Call, Change, Fold, cast, number};
use crate::ir::{AttrWord, CastOp, Intrinsic, Value};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    library_fold!("print-unformatted", print_unformatted, "`printf` and `fprintf` with a simple format become calls that do no formatting."),
    library_fold!("format-by-copy", format_by_copy, "`sprintf` of one string is a copy."),
    library_fold!("write-known-length", write_known_length, "Text of known length is written without looking for its end."),
];

fn print_unformatted(call: &Call) -> Option<Change> {
    let (file, rest) = match call.function {
        Printf => (None, 0),
        Fprintf => (Some(call.args[0]), 1),
        _ => return None,
    };
    let (format, int) = (call.string(rest)?, call.ty);
    // The simpler functions return other counts.
    call.c.cx.require("its result is not used", call.is_unused()).ok()?;
    let is_int = |value: Value| call.c.type_of(value) == int;
    let is_text = |value: Value| call.c.type_of(value) == call.c.type_of(call.args[rest]);
    let why = format_args!("The format {} needs no formatting.", quoted(&format));
    let simpler = match (file, &format[..], &call.args[rest + 1..]) {
        (_, b"", _) => {
            return call.draft().gives(call.result(0)).explain("There is nothing to print.");
        }
        (None, &[letter] | &[b'%', letter @ b'%'], _) if format != b"%" => {
            call.other(Putchar, &[number(int, letter.into())])
        }
        (None, b"%c", &[letter]) if is_int(letter) => call.other(Putchar, &[letter]),
        (None, b"%s\n", &[text]) if is_text(text) => call.other(Puts, &[text]),
        (Some(file), b"%c", &[letter]) if is_int(letter) => call.other(Fputc, &[letter, file]),
        (Some(file), b"%s", &[text]) if is_text(text) => call.other(Fputs, &[text, file]),
        (Some(file), text, []) if !text.contains(&b'%') => {
            call.other(Fwrite, &[call.args[1], call.size(text.len()), call.size(1), file])
        }
        _ => None,
    };
    call.give_way_to(call.draft(), simpler?, why)
}

fn format_by_copy(call: &Call) -> Option<Change> {
    if call.function != Sprintf {
        return None;
    }
    let format = call.string(1)?;
    let (to, mut draft) = (call.args[0], call.draft());
    let from = match (&format[..], &call.args[2..]) {
        (b"%s", &[text]) if call.c.type_of(text) == call.c.type_of(to) => text,
        (text, []) if !text.contains(&b'%') => call.args[1],
        _ => return None,
    };
    let why = format_args!("The format {} only copies {}.", quoted(&format), call.c.show(from));
    let Some(text) = call.c.string_behind(from) else {
        let copy = call.other(Strcpy, &[to, from])?;
        if !call.is_unused() {
            return None;
        }
        return call.give_way_to(draft, copy, why);
    };
    draft.insert(call.transfer(Intrinsic::Memcpy, [to, from, call.size(text.len() + 1)])?);
    draft.gives(call.result(text.len())).explain(why)
}

fn write_known_length(call: &Call) -> Option<Change> {
    let (c, mut draft) = (call.c, call.draft());
    let int = CType::Int.lowered(c.module)?;
    let wants_small_code = || {
        let has = |word| c.module.has(c.cx.body().header().attrs, word);
        has(AttrWord::OptSize) || has(AttrWord::MinSize)
    };
    let (simpler, length) = match call.function {
        Fwrite if call.count(1) == Some(0) || call.count(2) == Some(0) => {
            return draft.gives(call.result(0)).explain("There is nothing to write.");
        }
        _ if !call.is_unused() => return None,
        Fwrite if (call.count(1)?, call.count(2)?) == (1, 1) => {
            let byte = draft.insert(load_byte(call.args[0]));
            let letter = draft.insert(cast(CastOp::SExt, byte, int));
            (call.other(Fputc, &[letter, call.args[3]])?, 1)
        }
        // `fwrite` takes two more arguments.
        Fputs if !wants_small_code() => {
            let length = call.string(0)?.len();
            let args = [call.args[0], call.size(length), call.size(1), call.args[1]];
            (call.other(Fwrite, &args)?, length)
        }
        Puts if call.string(0)?.is_empty() => {
            (call.other(Putchar, &[number(int, b'\n'.into())])?, 1)
        }
        _ => return None,
    };
    let why = format_args!("The number of bytes that {} writes is {length}.", call.function);
    call.give_way_to(draft, simpler, why)
}
