//! Lessons, predict mode, and the analyses on the screen.

use insta::assert_snapshot;

use super::SMALL;
use super::driver::Driver;
use crate::engine::{LESSONS, PASSES};

fn play(name: &str) -> Driver {
    let mut driver = Driver::checking(None, SMALL);
    driver.press(name).press("<Enter>");
    driver
}

/// The snapshots are each lesson as a student sees it, so a change in its steps shows there.
#[test]
fn every_lesson_plays_to_its_end_on_a_small_screen() {
    for sample in LESSONS {
        let (walk, mut driver, mut screens) =
            (sample.open().unwrap(), play(sample.name), String::new());
        crate::tui::check_lesson(&walk).unwrap();
        let notes = &walk.lesson().unwrap().notes;
        for (index, note) in notes.iter().enumerate() {
            driver.shows(&format!(" {}/{}  ", index + 1, notes.len()));
            let scene = driver.app.session.as_ref().unwrap().scene().unwrap();
            assert_eq!(scene.cursor().position(), note.position);
            let code =
                scene.cursor().function().text() + &scene.cursor().function_before_step().text();
            let words = note.text.split([' ', ',', ':', ';']).map(|it| it.trim_end_matches('.'));
            for word in words.filter(|it| it.starts_with(['%', '$'])) {
                assert!(
                    code.contains(word),
                    "{}: note {} speaks of {word}",
                    sample.name,
                    index + 1
                );
            }
            assert!(driver.find("Diff").1 <= 5, "{}: a note takes over three lines", sample.name);
            screens += &driver.screen();
            driver.press(" ");
        }
        driver.shows("the lesson ends here");
        assert_snapshot!(sample.name, screens);
    }
}

#[test]
fn a_lesson_that_is_named_after_a_pass_teaches_it() {
    let named = |pass: &str| LESSONS.iter().find(|it| it.name == format!("{pass}.lesson"));
    for (pass, lesson) in PASSES.iter().filter_map(|it| Some((it.name, named(it.name)?))) {
        assert_eq!(lesson.open().unwrap().source().pipeline(), pass);
    }
}

#[test]
fn the_poison_lesson_ends_in_a_caught_miscompile() {
    play("poison.lesson").press("     ").shows("✗ wrong: poison").press("x").lacks("wrong");
}

#[test]
fn the_note_follows_the_reader_and_a_key_leads_back() {
    let mut driver = play("instcombine.lesson");
    driver.press("s").shows("Constant folding").press("s").shows("Constant folding");
    driver
        .press(":4<Enter>")
        .shows("Strength reduction")
        .press(" ")
        .shows("step 3/")
        .shows("canonical");
    driver.press("x ").shows("branch 1/2").shows("Strength reduction");
    driver.press("<Backspace>").shows("step 3/").press("Tliveness<Enter>").lacks("canonical");
    play("ppc-bool").press(":function load_twice<Enter> ").shows("@load_page").shows(" 1/5 ");
}

#[test]
fn predict_mode_hides_the_next_step_and_marks_the_guess() {
    let mut driver = play("algebra.ll");
    driver.press("1Q").shows(" 1 ?").lacks("fold-constant").press("@").lacks("removed by");
    driver.press("12<Enter>").shows("✓ Right. The shl of 1 and 3").shows("1 of 1 right");
    driver.press("<Enter>").shows("that line is gone already").shows("step 1/");
    assert_snapshot!("predict", driver.press("j<Enter>").screen());
    driver
        .shows("✗ No: it was %unused in entry. Yours has its turn at step 3.")
        .shows("1 of 2 right");
    driver.press("G").shows("That was the last step").press("gQ").shows("fold-constant");
}

#[test]
fn a_guess_at_an_analysis_is_a_block() {
    let mut driver = play("dominators.lesson");
    driver.press("Q<Enter>").shows("✓ Right. dom(entry)");
    driver
        .press("/join:<Enter><Enter>")
        .shows("it was the block loop. Yours has its turn at step 5.");
}
