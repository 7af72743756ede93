//! The Bale pane, the brackets in the listing, and asking why an operand was left out.

use std::sync::Arc;

use insta::assert_snapshot;

use super::FULL;
use super::driver::Driver;
use crate::engine::{Program, Request, Walk};

fn baling(function: &str) -> Driver {
    let program = Program::parse("bales.ll", include_str!("../../../samples/bales.ll")).unwrap();
    let (passes, function) = (Some("genx-func-baling".into()), Some(function.into()));
    let request = Request { passes, function, ..Request::default() };
    Driver::new(Walk::new(Arc::new(program), &request).ok(), FULL)
}

#[test]
fn a_bale_is_a_tree_and_a_bracket() {
    assert_snapshot!("bale", baling("blend").press("c").screen());
    assert_snapshot!("bale_zoomed", baling("blend").press("cLz").screen());
}

#[test]
fn why_not_has_the_test_that_kept_an_operand_out() {
    let mut driver = baling("share");
    driver.press("c/shl<Enter>w").shows("%wide is not baled").shows("✗ %scaled cannot zero-extend");
}

#[test]
fn skipping_a_step_takes_only_that_operand_out() {
    let mut driver = baling("blend");
    driver.press("c2z").shows("%odd, %size  ; maininst 0 1").press("<Esc>g");
    while !driver.screen().contains("bale-modifier: %size") {
        driver.press("s");
    }
    driver.press("xc2z").shows("%odd, %size  ; maininst 0 ").lacks("maininst 0 1");
}

#[test]
fn equivalent_bales_are_listed() {
    let text = "target triple = \"genx64\"\ndefine i8 @f(i8 %a, i8 %b) {\n %n = sub i8 0, %a
        %x = mul i8 %n, %b\n %y = mul i8 %n, %b\n %z = mul i8 %n, %a\n %s = or i8 %x, %y
        %t = or i8 %s, %z\n ret i8 %t\n}";
    let request = Request { passes: Some("genx-func-baling".into()), ..Request::default() };
    let walk = Walk::new(Arc::new(Program::parse("f.ll", text).unwrap()), &request);
    let mut driver = Driver::new(walk.ok(), FULL);
    driver.press("c/%x =<Enter>").shows("equivalent  %y = mul").lacks("equivalent  %z");
}
