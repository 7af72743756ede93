//! Verdicts, witnesses and inputs that the user types.

use std::sync::Arc;

use insta::assert_snapshot;

use super::driver::Driver;
use super::{FULL, SMALL};
use crate::engine::{Program, Request, Walk};
use crate::tui::key::Key;

const TWO_WRITERS: &str = include_str!("../../../samples/two-writers.mir");
const STRCMP: &str = include_str!("../../../samples/strcmp.mir");

fn walk(text: &str) -> Option<Walk> {
    Walk::new(Arc::new(Program::parse("f.mir", text).unwrap()), &Request::default()).ok()
}

#[test]
fn one_key_leads_to_the_bad_step_and_its_witness() {
    Driver::checking(walk(TWO_WRITERS), SMALL).shows("✗ step 1 is wrong");
    for (name, size) in [("witness", FULL), ("witness_small", SMALL)] {
        assert_snapshot!(name, Driver::checking(walk(TWO_WRITERS), size).press("v").screen());
    }
}

#[test]
fn the_key_waits_for_the_checker_until_another_is_pressed() {
    let mut driver = Driver::new(walk(TWO_WRITERS), FULL);
    driver.press("v").shows("step 0/1").shows("looking for a bad step");
    driver.await_checks().shows("step 1/1  ✗ wrong: value");
    let mut driver = Driver::new(walk(TWO_WRITERS), FULL);
    driver.press("v<Esc>").await_checks().shows("step 0/1");
}

#[test]
fn steps_are_marked_as_their_verdicts_come_in() {
    let mut driver = Driver::new(walk(STRCMP), FULL);
    driver.press("s").shows("step 1/2  checking…").lacks("tested");
    driver.await_checks().shows("step 1/2  ✓ tested on ");
    driver.press("v").shows("no step of this function is bad: 2 tested");
}

#[test]
fn why_has_the_reason_or_the_warning() {
    let tied = include_str!("../../../tests/colossus/hole-tied-operand.mir");
    Driver::checking(walk(tied), FULL).press("v").shows("⊘ invalid: MOVZ ties its input");
    let stale = include_str!("../../../tests/colossus/stale-kill.mir");
    Driver::checking(walk(stale), FULL).press("s").shows("!✓").shows("which is read again");
}

#[test]
fn each_branch_and_pipeline_has_its_own_verdicts() {
    let mut driver = Driver::checking(walk(TWO_WRITERS), FULL);
    driver.press("vx").lacks("is wrong").press("b").shows("✗ step 1 is wrong");
    driver.press("Tnone<Enter>").lacks("is wrong");
    let mut driver = Driver::checking(walk(STRCMP), FULL);
    driver.press("sxv").shows("is bad: 1 tested").press("bv").shows("is bad: 2 tested");
}

#[test]
fn typed_inputs_follow_the_steps() {
    let mut driver = Driver::checking(walk(TWO_WRITERS), FULL);
    driver.press(":run $m0=0x1000 $m1=1 mem[0x1000]=41<Enter>").shows("$m0 = 0x41");
    assert_snapshot!("typed_inputs", driver.press("s").screen());
    driver.press("r").shows(":run $m0=0x1000 $m1=1").press("<Esc><Esc>").lacks("0x41");
    driver.press(":run $q=1<Enter>").shows("`$q` is not a register").lacks("your inputs");
}

#[test]
fn llvm_ir_has_verdicts_and_values_too() {
    let text = "define i8 @f(i8 %x) {\n%y = mul i8 %x, 4\n%z = xor i8 %y, %x\nret i8 %z\n}";
    let mut driver = Driver::checking(walk(text), FULL);
    driver.press("s").shows("✓✓ proved");
    driver.press(":run i8 3<Enter>").shows("▸ i8 12").shows("▸ i8 15");
}

#[test]
fn a_run_that_was_overtaken_is_made_again() {
    let mut driver = Driver::checking(walk(TWO_WRITERS), FULL);
    driver.press(":run $m0=0x1000 mem[0x1000]=41<Enter>");
    "sSs".chars().for_each(|key| driver.hit(Key::Char(key)));
    driver.await_checks().shows("0x7 → 0x41");
}
