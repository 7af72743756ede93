//! What the panes make of the built-in passes, and of Machine IR.

use std::sync::Arc;

use super::FULL;
use super::driver::Driver;
use crate::engine::{Program, Request, Walk};

const STRCMP: &str = include_str!("../../../samples/strcmp.mir");

fn open(name: &str, text: &str) -> Driver {
    let program = Arc::new(Program::parse(name, text).unwrap());
    Driver::new(Some(Walk::new(program, &Request::default()).unwrap()), FULL)
}

#[test]
fn the_rule_that_fired_comes_before_those_that_did_not() {
    let mut driver = open("f.ll", "define i1 @f(i8 %x) {\n%y = icmp ule i8 %x, 5\nret i1 %y\n}");
    driver.press("s3z");
    let row = |text| driver.find(text).1;
    assert!(row("✓ matches with") < row("Tried first:") && row("Tried first:") < row("✗ "));
}

#[test]
fn a_step_does_not_inherit_the_tests_of_another_instruction() {
    let text = "define i8 @f(i8 %x) {\n%a = add i8 %x, 1\n%b = add i8 %a, 2\nret i8 %b\n}";
    let mut driver = open("f.ll", text);
    driver.press("s").shows("✓ matches with");
    driver.press("s").shows("Nothing uses %a").lacks("✓ matches with");
}

#[test]
fn the_worklist_pane_uses_its_last_row() {
    let screen = open("strcmp.mir", STRCMP).press(&"i".repeat(14)).screen();
    assert_eq!(screen.matches("… 2 more").count(), 1, "{screen}");
}

#[test]
fn the_lists_of_a_block_do_not_look_like_instructions() {
    let driver = open("strcmp.mir", STRCMP);
    let style = |text| driver.buffer()[driver.find(text)].style();
    assert_ne!(style("$m0, $m1, $m2"), style("$m0, 1, 0"));
    assert_eq!(style("$m0, $m1, $m2"), style("liveins: $m0, $m1, $m2"));
}

#[test]
fn an_exit_has_no_edge_even_if_its_return_is_unknown() {
    let text = include_str!("../../../tests/screen/arm.mir");
    open("arm.mir", text).press("7zp").shows("bb.1").lacks("└ bb.1").lacks("├ bb.1");
}
