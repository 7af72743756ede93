//! Holding what the machine code did to what its case expects, and saying how it differs.

use super::Compiled;
use super::case::{Case, Check, Subject};
use super::passing::{Passed, Passing};
use crate::check::interpret::{Byte, Callee, Pointer, Val};
use crate::check::semantics::is_library;
use crate::ir::{Int, Signedness};
use crate::toolchain::machine::{MISSING_CALLEE, Played};
use crate::walk::{MismatchKind, Reason};

/// How many bytes of memory a difference shows.
const SHOWN_BYTES: usize = 8;

/// What one input says of the machine code.
pub enum Finding {
    Agrees,
    Differs(Difference),
    Useless(Reason),
}

/// What the IR does, and what the machine code does in its place.
pub struct Difference {
    pub kind: MismatchKind,
    pub before: String,
    pub after: String,
}

struct Comparison<'a> {
    compiled: Compiled<'a>,
    case: &'a Case,
}

fn allows(expected: &Byte, actual: u8) -> bool {
    (expected.bits ^ actual) & !(expected.free | expected.poison) == 0
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn differs(kind: MismatchKind, before: String, after: String) -> Finding {
    Finding::Differs(Difference { kind, before, after })
}

pub fn judge(compiled: Compiled, case: &Case, played: &Played) -> Finding {
    let comparison = Comparison { compiled, case };
    for check in &case.checks {
        // The operation in which the program ended may not have done its work.
        if !played.is_finished && check.position + 1 >= played.position {
            return match played.position > case.call {
                true => comparison.crash(played.signal),
                false => Finding::Useless(Reason::CannotRepeat("this input".into())),
            };
        }
        let actual = played.read(check.observed, check.expected.len());
        let is_right = match check.subject {
            Subject::StackPointer => actual.get(..8) == actual.get(8..),
            _ => check
                .expected
                .iter()
                .zip(actual)
                .all(|(expected, &actual)| allows(expected, actual)),
        };
        if !is_right {
            return comparison.mismatch(check, actual);
        }
    }
    Finding::Agrees
}

impl Comparison<'_> {
    /// How the IR ends.
    fn ending(&self) -> String {
        let (side, outcome) = (self.compiled.side, &self.case.outcome);
        self.case.world.outcome(
            side.module,
            &outcome.memory,
            &outcome.result,
            side.function.header().result,
        )
    }

    /// Whether the code has a very wide integer or vector, which takes so many instructions that no
    /// limit on time is safe.
    fn has_wide_integers(&self) -> bool {
        let mut functions =
            self.case.functions().into_iter().filter_map(|it| self.compiled.side.definition(it));
        functions.any(|it| {
            it.insts().any(|id| it[id].ty.int_width() > Some(128) || it[id].ty.lanes() > Some(64))
        })
    }

    fn crash(&self, signal: Option<i32>) -> Finding {
        let how = match signal {
            Some(5) => "crashes at a trap (SIGTRAP)",
            Some(7) => "crashes with a bus error (SIGBUS)",
            Some(8) => "crashes with an arithmetic error (SIGFPE)",
            Some(11) => "crashes with a segmentation fault (SIGSEGV)",
            Some(31) => {
                return Finding::Useless(Reason::NotRun(
                    "the machine code makes a system call".into(),
                ));
            }
            Some(26) if self.has_wide_integers() => {
                return Finding::Useless(Reason::MayNotTerminate);
            }
            Some(26) => "does not end",
            Some(4) => return Finding::Useless(Reason::NotRun(LACKS_INSTRUCTION.into())),
            _ => return Finding::Useless(Reason::NotRun("the machine code was stopped".into())),
        };
        differs(MismatchKind::Ub, self.ending(), how.into())
    }

    fn call(&self, event: usize) -> String {
        format!("call {} ({})", event + 1, self.case.outcome.notes.events[event].callee)
    }

    fn mismatch(&self, check: &Check, actual: &[u8]) -> Finding {
        let Compiled { side, harness, .. } = self.compiled;
        let (world, outcome) = (&self.case.world, &self.case.outcome);
        let first = check.expected.iter().zip(actual).position(|(it, &actual)| !allows(it, actual));
        let first = first.unwrap_or(0);
        let memory = |verb: String, place: String| {
            let expected = check.expected[first..].iter().take(SHOWN_BYTES);
            let expected = expected.map(|it| match it.free | it.poison {
                0 => format!("{:02x}", it.bits),
                _ => "??".into(),
            });
            let actual = actual[first..].iter().take(SHOWN_BYTES).map(|it| format!("{it:02x}"));
            let show = |bytes: Vec<String>| format!("{verb} {} at {place}", bytes.join(" "));
            differs(MismatchKind::Memory, show(expected.collect()), show(actual.collect()))
        };
        match check.subject {
            Subject::Callee(event) => {
                let called = harness.stand_ins.get_index(word(actual).wrapping_sub(1) as usize);
                let after = match called {
                    _ if word(actual) == MISSING_CALLEE => {
                        return Finding::Useless(Reason::NotRun(LACKS_HELPER.into()));
                    }
                    Some((name, _)) if is_library(name) => {
                        return Finding::Useless(Reason::LibraryCall(name.to_string()));
                    }
                    Some((name, _)) => format!("calls @{name}"),
                    None => "returns".into(),
                };
                let before =
                    event.map_or("returns".into(), |it| format!("makes {}", self.call(it)));
                differs(MismatchKind::Memory, before, after)
            }
            Subject::Argument { event, index } => {
                let call = &outcome.notes.events[event];
                let passing = if let Callee::Named(name) = call.callee {
                    harness.stand_ins.get(&name)
                } else {
                    None
                };
                let places = passing
                    .map(|it| it.arguments(call.args.iter().map(|it| it.0)))
                    .unwrap_or_default();
                let passed = places.get(index);
                let show =
                    |value| format!("{} gets {value} as argument {}", self.call(event), index + 1);
                let [before, after] = self.values(passed, &call.args[index].1, actual).map(show);
                differs(MismatchKind::Value, before, after)
            }
            Subject::Result => {
                let passed =
                    Passing::of(side.module, side.function.header()).ok().and_then(|it| it.result);
                let [before, after] = self.values(
                    passed.as_ref(),
                    outcome.result.as_ref().unwrap_or(&Val::Poison),
                    actual,
                );
                differs(MismatchKind::Value, before, after)
            }
            Subject::Behind { event, index, offset } => memory(
                format!("lets {} see", self.call(event)),
                format!("argument {}{:+}", index + 1, offset + first as i64),
            ),
            Subject::Memory { event, object, offset } => memory(
                event.map_or("leaves".into(), |it| format!("lets {} see", self.call(it))),
                world.place(&outcome.memory, object, offset + first as u64),
            ),
            Subject::SavedRegisters => {
                let register = &harness.saved_registers[first / 8];
                differs(
                    MismatchKind::Ub,
                    self.ending(),
                    format!("overwrites the callee-saved register {register}"),
                )
            }
            Subject::StackPointer => {
                let moved = word(&actual[8..]).wrapping_sub(word(actual)) as i64;
                differs(
                    MismatchKind::Ub,
                    self.ending(),
                    format!("moves the stack pointer by {moved:+} bytes"),
                )
            }
        }
    }

    /// The IR's value, and the one that the machine code has put into the buffer.
    fn values(&self, passed: Option<&Passed>, expected: &Val, actual: &[u8]) -> [String; 2] {
        let Some(passed) = passed else { return Default::default() };
        let (module, world) = (self.compiled.side.module, &self.case.world);
        let (mut scalars, mut rest) = (passed.scalars.iter(), actual);
        let value = Val::build(module, passed.ty, &mut |_| {
            let Some(scalar) = scalars.next() else { return Ok(Val::Poison) };
            let bytes = rest.split_off(..scalar.size()).unwrap_or_default();
            if scalar.ty.is_pointer() {
                let address = word(bytes);
                return Ok(Val::Pointer(Pointer {
                    address,
                    object: world.object_at(address),
                    tag: None,
                }));
            }
            let all = bytes.iter().rev().fold(Int::zero(8 * bytes.len() as u32), |all, &byte| {
                &all.shl(8) | &Int::new(all.width(), byte.into())
            });
            Ok(Val::Bits(all.resize(scalar.width, Signedness::Unsigned)))
        });
        let show = |value: &Val| world.show(module, &self.case.outcome.memory, value, passed.ty);
        match (show(expected), show(&value.unwrap_or(Val::Poison))) {
            (before, after) if before == after => [
                before,
                format!("{after}, but not extended: the register holds {:#x}", word(actual)),
            ],
            (before, after) => [before, after],
        }
    }
}

const LACKS_INSTRUCTION: &str =
    "the processor or its emulator lacks an instruction of this code, or that is a trap";
const LACKS_HELPER: &str = "the machine code calls a library routine that has no stand-in";
