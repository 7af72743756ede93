//! Looking for a program's own fault with the user's test, where the interpreter cannot run it.

use anyhow::Result;

use super::TestOutcome;
use crate::body::{Symbol, readable_name};
use crate::check::interpret::FaultKind;
use crate::engine::{Finding, Undefined, Walk};
use crate::toolchain::{Sanitizer, SanitizerReport};
use crate::walk::Location;

/// The faults that no sanitizer of ours sees, each with the flag that makes it harmless.
const REMEDIES: [(FaultKind, &str); 4] = [
    (FaultKind::StrictAliasing, "-fno-strict-aliasing"),
    (FaultKind::EndlessLoop, "-fno-finite-loops"),
    (FaultKind::Uninitialised, "-ftrivial-auto-var-init=zero"),
    (FaultKind::UseAfterScope, "-Xclang -disable-lifetime-markers"),
];

/// Compiles the file with more flags, and runs the test.
pub type TestWithFlags<'a> = &'a mut dyn FnMut(Vec<String>) -> Result<TestOutcome>;

/// Fails with an [`Undefined`] if `file`, which `walk` is of, seems to be at fault, and not the step that
/// halving has `found`. A step that the checker finds bad needs no second opinion.
pub fn rule_out_undefined(
    walk: &Walk,
    file: &str,
    found: &Finding,
    test: TestWithFlags,
) -> Result<()> {
    if found.judgement.verdict.is_bad() || !walk.program().is_from_clang() {
        return Ok(());
    }
    let pass = found.pass.map_or("a pass", Symbol::get);
    let step = format!("the test first fails after {pass} on {}", readable_name(&found.function));
    let sanitizer = Sanitizer::new()?;
    // Whether the test then passes says nothing, and an old clang may not know a check.
    _ = test(sanitizer.flags());
    if let Some(SanitizerReport { handler, file, line, column }) = sanitizer.first_report() {
        let kind = match &*handler {
            "shift_out_of_bounds" => FaultKind::Shift,
            "divrem_overflow" => FaultKind::DivisionByZero,
            "float_cast_overflow" => FaultKind::FloatConversion,
            "out_of_bounds" => FaultKind::OutOfBoundsAccess,
            "type_mismatch_v1" => FaultKind::InvalidPointer,
            _ => FaultKind::SignedOverflow,
        };
        let place = Location { file: Symbol::new(&file), line: line.max(1), column, call: None };
        let message = "the sanitizer's check fails while the test runs";
        return Err(
            Undefined::new(walk, kind, message, kind.flag(), &[(place, None)], &[step]).into()
        );
    }
    for (kind, flag) in REMEDIES {
        if let Ok(TestOutcome::Good(_)) = test(flag.split(' ').map(String::from).collect()) {
            let message = format!("probably in {file}, since the test passes with {flag}");
            let undefined = Undefined::new(walk, kind, &message, Some(flag), &[], &[step]);
            return Err(undefined.in_file(file).into());
        }
    }
    Ok(())
}
