//! Breakpoints, origins, marks, branches, the prompt and files.

use std::fs;
use std::sync::Arc;

use insta::assert_snapshot;

use super::driver::Driver;
use super::{FULL, SMALL};
use crate::engine::{Program, Request, Walk};
use crate::tui::TerminalRequest;

fn open(file: impl Into<std::path::PathBuf>) -> Option<Walk> {
    let request = Request { file: Some(file.into()), ..Request::default() };
    let program = Arc::new(Program::load(&request).unwrap());
    Some(Walk::new(program, &request).unwrap())
}

fn algebra() -> Driver {
    Driver::new(open("algebra.ll"), FULL)
}

/// The rules of the steps at which `c` stops, after checking that `C` stops at the same.
fn stops(mut driver: Driver, breakpoint: &str) -> Vec<&'static str> {
    driver.press(&format!(":break {breakpoint}<Enter>"));
    let mut run = |key| {
        let mut stops = Vec::new();
        while driver.press(key).screen().contains("breakpoint 1: ") {
            let scene = driver.app.session.as_ref().unwrap().scene().unwrap();
            stops.push((scene.cursor().position().steps, scene.shown_step().unwrap().rule.name));
        }
        (
            stops,
            driver.app.session.as_ref().unwrap().scene().unwrap().cursor().timeline().steps.len(),
        )
    };
    let ((forwards, last), (mut backwards, _)) = (run("c"), run("C"));
    backwards.reverse();
    assert!(forwards.iter().filter(|it| it.0 != last).eq(&backwards), "{breakpoint}");
    forwards.into_iter().map(|it| it.1).collect()
}

#[test]
fn every_kind_of_breakpoint_stops_at_its_steps_in_both_directions() {
    let kinds = [
        "pass instcombine",
        "rule mul-to-shl",
        "family shift",
        "value %wide",
        "%quarter",
        "block divide",
        "opcode urem",
        "appears lshr",
        "disappears zext i16",
        "rule nonsense",
    ];
    let mut found = kinds.map(|it| format!("{it}: {}\n", stops(algebra(), it).join(" "))).concat();
    let wrong = stops(Driver::checking(open("two-writers.mir"), FULL), "verdict wrong");
    found += &format!("verdict wrong: {}", wrong.join(" "));
    assert_snapshot!("breakpoints", found);
}

#[test]
fn a_breakpoint_on_a_source_line_follows_debug_locations() {
    let stops = |line| stops(Driver::new(open("tests/screen/lines.ll"), FULL), line);
    assert_eq!((stops("line 3"), stops("line f.c:2")), (vec!["udiv-to-lshr"], vec!["mul-to-shl"]));
    assert!(stops("line g.c:2").is_empty());
}

#[test]
fn a_breakpoint_on_a_verdict_waits_for_the_checker() {
    let mut driver = Driver::new(open("two-writers.mir"), FULL);
    driver.press(":break verdict bad<Enter>c").shows("step 0/1").shows("looking for a breakpoint");
    driver.await_checks().shows("step 1/1  ✗ wrong");
}

#[test]
fn the_list_toggles_and_deletes_breakpoints() {
    let mut driver = algebra();
    driver.press("/udiv<Enter>t").shows("breakpoint 1: value %quarter");
    driver.press(":break rule nonsense<Enter>").shows("no step of this function hits it");
    driver.press(":break colour red<Enter>").shows("a breakpoint starts with one of: pass, rule");
    driver.press("Pk ").shows("○ 1  value %quarter").shows("● 2  rule nonsense");
    driver.press("<Esc>c").shows("no breakpoint on the way");
    driver.press("g:toggle 1<Enter>c").shows("breakpoint 1: value %quarter");
    driver.press("Pd").lacks("1  value").press("<Esc>:delete 2<Enter>P").shows("None.");
    driver.press("<Esc>:delete 2<Enter>").shows("give the number of a breakpoint");
}

#[test]
fn the_origin_leads_to_the_steps_that_made_and_removed_an_instruction() {
    let mut driver = algebra();
    assert_snapshot!("origin", driver.press("G/lshr<Enter>y").screen());
    driver.press("g/%a = add<Enter>y").shows("it is in the input");
    driver.press("Y").shows("removes this instruction").shows("▶-   %a = or");
    driver.press("k").shows("step 5/").press("2G/ret<Enter>Y").shows("no step removes");
}

#[test]
fn following_a_value_folds_the_other_steps() {
    let mut driver = algebra();
    driver.press("/urem<Enter>W").shows("Steps: %odd").shows(" more");
    driver.press("s").shows("urem").shows("%odd = ").press("W").lacks("Steps: %odd");
}

#[test]
fn two_marks_are_compared_unified_or_side_by_side() {
    let mut driver = algebra();
    driver.press("=").shows("marks a position").press("'").shows("The code is the same at both");
    driver.press("ss").shows("Compare: step 0 → step 2");
    assert_snapshot!("compare", driver.press("s'G").shows("step 0 → step 3").screen());
    driver.resize(SMALL.0, SMALL.1);
    assert_snapshot!("side_by_side", driver.press("|z").screen());
    driver.press("<Esc><Esc>").shows("[2 Diff]");
}

#[test]
fn an_edit_that_does_not_verify_keeps_its_text() {
    let mut driver = algebra();
    driver.press("/urem<Enter>e<End>%<Ctrl-S>").shows("✗ line 16: ").shows("urem i32 %x, 2%");
    driver.press("<Esc>").shows("Give up this edit?").press("n").shows("urem i32 %x, 2%");
    driver.press("<End><Backspace>56<Ctrl-S>").shows("branch 2/2").shows("[2→256]");
    driver.press("G").shows("and i32 %x, 255").press("bG").shows("and i32 %x, 1");
    assert_snapshot!("history", driver.press("H~").screen());
    driver.press("e<Esc>").lacks("Edit after");
}

#[test]
fn the_passes_can_change_from_here_on() {
    let mut driver = algebra();
    driver.press("ssXnone<Enter>").shows("branch 2/2  step 2/2").shows("none after step 2");
    driver.press("Xnonsense<Enter>").shows("nonsense").shows("branch 2/2");
    driver.press("Hk").shows("branch 1/2");
}

#[test]
fn the_prompt_completes_and_remembers() {
    let mut driver = algebra();
    driver.press(":brea<Tab>").shows("[break] breakpoints").press("ru<Tab>mul-<Tab>");
    driver.shows(":break rule mul-to-shl").press("<Enter>:3<Enter>:<Up>").shows(":3");
    driver.press("<Up>").shows(":break rule").press("<Down><Down>b<Up>").shows(":break rule");
    driver.press("<Esc>:function s<Tab>").shows(":function scale");
}

#[test]
fn nothing_unsaved_is_lost_without_a_yes() {
    for keys in ["q", "<Ctrl-C>", "R", "Tnone<Enter>", "Ogcd<Enter>"] {
        let mut driver = algebra();
        driver.press("s#mine<Enter>").press(keys).shows("are not saved").press("n").shows("★ mine");
        assert_eq!(driver.app.terminal_request, None);
        let is_gone = !driver.press(keys).press("y").screen().contains("★ mine");
        assert!(is_gone || driver.app.terminal_request == Some(TerminalRequest::Quit), "{keys}");
    }
    assert_eq!(algebra().press("e;<Ctrl-C>").shows("Quit anyway?").app.terminal_request, None);
    assert_eq!(algebra().press("\":q!<Enter>").app.terminal_request, Some(TerminalRequest::Quit));
    assert_eq!(
        algebra().press("\"<Ctrl-S><Enter>q").app.terminal_request,
        Some(TerminalRequest::Quit)
    );
}

#[test]
fn a_saved_walk_opens_with_its_branches_verdicts_notes_and_place() {
    let mut driver = Driver::checking(open("two-writers.mir"), FULL);
    let before = driver.press("s#the mask matters<Enter>xbs:save w.walk<Enter>H").screen();
    // The checker is never heard here, so the verdicts can only be the saved ones.
    let mut again = Driver::new(open(driver.folder.path().join("w.walk")), FULL);
    let after = again.press("H").shows("★ the mask matters").shows("✗ wrong").screen();
    assert!(before.lines().skip(1).eq(after.lines().skip(1)), "{before}{after}");
}

#[test]
fn the_code_is_written_and_copied_as_it_is_here() {
    let mut driver = algebra();
    driver.press("G:write out.ll<Enter>").shows("wrote ");
    let path = driver.folder.path().join("out.ll");
    assert!(fs::read_to_string(&path).unwrap().contains("lshr"));
    driver.press("g:write out.ll<Enter>").shows("Replace it?").press("n");
    assert!(fs::read_to_string(&path).unwrap().contains("lshr"));
    driver.press(":<Up><Enter>y<Ctrl-Y>");
    assert_eq!(fs::read_to_string(&path).unwrap(), include_str!("../../../samples/algebra.ll"));
    assert!(
        matches!(&driver.app.terminal_request, Some(TerminalRequest::Copy(text)) if text.starts_with("define i32 @scale"))
    );
    driver.press(":save out.txt<Enter>").shows("should end in .walk, .html or .dot");
}

#[test]
fn reloading_keeps_the_position_or_else_the_old_walk() {
    let (file, text) =
        (tempfile::NamedTempFile::new().unwrap(), include_str!("../../../samples/algebra.ll"));
    fs::write(&file, text).unwrap();
    let mut driver = Driver::new(open(file.path()), FULL);
    fs::write(
        &file,
        format!("define void @first() {{\nret void\n}}\n{}", text.replace("99", "77")),
    )
    .unwrap();
    driver.press("sssR").shows("@scale").shows("step 3/").shows("77");
    fs::write(&file, "define").unwrap();
    driver.press("R").shows(":1:").shows("step 3/").shows("77");
}

#[test]
#[ignore = "needs opt-22"]
fn real_passes_can_be_skipped_edited_and_changed() {
    let (opt, passes) = (Some("opt-22".into()), Some("instsimplify,instcombine".into()));
    let program = Program::open("samples/algebra.ll".as_ref()).unwrap();
    let walk = Walk::new(program.into(), &Request { opt, passes, ..Request::default() });
    let mut driver = Driver::checking(walk.ok(), FULL);
    driver
        .press("sx")
        .shows("skipped instsimplify")
        .shows("step 0/1")
        .press("s")
        .shows("instcombine");
    driver.press("bXdce,reassociate<Enter>").shows("branch 3/3").press("G").shows("urem i32 %x, 2");
    driver.press("g/urem<Enter>e<End>56<Ctrl-S>G").shows("branch 4/4").shows("[256→255]");
}

#[test]
fn machine_code_can_be_edited() {
    let mut driver = Driver::checking(open("two-writers.mir"), FULL);
    driver.press("/SETZI<Enter>e<End><Backspace><Backspace><Backspace>5, 0<Ctrl-S>");
    driver.shows("[7→75]").shows("step 1/2  ✗ wrong").press("v").shows("step 2/2");
}

#[test]
fn an_edit_cannot_add_to_the_module() {
    algebra().press("/define<Enter>e%T = type {}<Enter><Ctrl-S>").shows("cannot add to the module");
}

#[test]
fn a_file_with_notes_is_not_replaced_unasked_by_one_without() {
    let mut driver = algebra();
    driver.press("#mine<Enter>:save a.walk<Enter>:write a.walk<Enter>").shows("Replace it?");
    driver.press("nR:save a.walk<Enter>").shows("Replace it?");
}

#[test]
fn saving_one_function_of_a_saved_walk_keeps_the_others() {
    let mut driver = Driver::new(open("bales.ll"), FULL);
    driver.press(":function share<Enter>#mine<Enter>:save a.walk<Enter>");
    let request = Request { function: Some("blend".into()), ..Request::default() };
    let program = Program::open(&driver.folder.path().join("a.walk")).unwrap();
    let mut one = Driver::new(Walk::new(program.into(), &request).ok(), FULL);
    one.press(":save b.walk<Enter>");
    let mut again = Driver::new(open(one.folder.path().join("b.walk")), FULL);
    again.press(":function share<Enter>").shows("★ mine");
}
