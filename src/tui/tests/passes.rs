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

#[test]
fn why_not_names_the_part_that_fails() {
    let text = "define i1 @f(i8 %x) {\n%y = add i8 %x, 1\n%c = icmp sgt i8 %y, 5\nret i1 %c\n}";
    open("f.ll", text).press("jwz").shows("needs nsw");
}

#[test]
fn the_bits_pane_shows_what_is_known_and_what_is_demanded() {
    let text = "define i4 @f(i8 %x) {\n%y = shl i8 %x, 2\n%z = trunc i8 %y to i4\nret i4 %z\n}";
    open("f.ll", text).press("9").shows("known    ??????00").shows("demanded ····^^^^");
}

#[test]
fn keeping_to_a_family_folds_the_other_steps_and_steps_past_them() {
    let text = "define i8 @f(i8 %x, ptr %p) {\n%a = urem i8 %x, 8\n%b = xor i8 %x, 0\n%c = urem i8 %b, 4\n\
                store i8 %a, ptr %p\nret i8 %c\n}";
    let mut driver = open("f.ll", text);
    driver.press("sm").shows("Steps: strength").shows("1 more");
    driver.press("s").shows("step 3/3").press("m").lacks("1 more");
}

#[test]
fn the_users_rules_are_read_again_on_a_key() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let program =
        Program::parse("f.ll", "define i8 @f(i8 %x) {\n%y = sdiv i8 %x, 3\nret i8 %y\n}").unwrap();
    let request = Request { rules: Some(file.path().into()), ..Request::default() };
    let rule = |name| format!("{name}: sdiv %x, 3 => 0\n  \"It is small.\"\n");
    std::fs::write(&file, rule("first-try")).unwrap();
    let mut driver = Driver::new(Some(Walk::new(Arc::new(program), &request).unwrap()), FULL);
    driver.shows("first-try");
    std::fs::write(&file, rule("second-try")).unwrap();
    driver.press("R").shows("second-try").lacks("first-try");
}
