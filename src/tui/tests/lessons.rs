//! Lessons, predict mode, and the analyses on the screen.

use insta::assert_snapshot;

use super::SMALL;
use super::driver::Driver;
use crate::engine::{LESSONS, PASSES, SAMPLES, Sample, Watch, session};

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
            let words =
                note.text.split([' ', ',', ':', ';']).map(|it| it.trim_end_matches(['.', '?']));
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
        let passes = lesson.open().unwrap().source().pipeline();
        // The later passes of the back end need the earlier ones before them.
        assert_eq!(passes.rsplit(',').next().unwrap().split('<').next(), Some(pass));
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
    assert_snapshot!("predict", driver.press("/%result =<Enter><Enter>").screen());
    driver.shows("✗ No: it was %unused. Yours has its turn at step").shows("1 of 2 right");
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

#[test]
fn any_step_that_could_come_next_is_a_right_guess() {
    let mut driver = play("algebra.ll");
    driver.press("Q/udiv<Enter><Enter>").shows("✓ Right, though the pass took %eight first.");
    // The step that rewrites the phi has to wait for those on %c.
    driver.press("g/%result = <Enter><Enter>").shows("✗ No").shows("1 of 2 right");
}

/// A pass that is refused every step has to end, and has to ask for the one that it would have made.
#[test]
fn the_first_candidate_is_the_step_that_the_pass_makes() {
    for sample in LESSONS.iter().chain(SAMPLES) {
        let walk = sample.open().unwrap();
        let function = walk.first().unwrap_or(walk.selected()[0]);
        let timeline = session::open(&walk, function, &Watch::default()).0.trunk().clone();
        for (index, step) in timeline.steps.iter().enumerate() {
            let first = session::candidates(&walk, function, &timeline, index).into_iter().next();
            assert_eq!(first.map(|it| it.why).as_ref(), Some(&step.why), "{}", sample.name);
        }
    }
}

#[test]
fn the_header_tells_nothing_of_the_steps_to_be_guessed() {
    let mut driver = play("poison.lesson");
    driver.shows("step 2 is wrong").press("1Q").shows("step 0/?").lacks("wrong").lacks("bad");
}

#[test]
fn an_answer_is_marked_once_and_is_there_at_the_next_sitting() {
    let mut driver = play("liveness.lesson");
    driver.press("    ").shows("Question 1.").shows("step 3/?").press("<Enter>b n<Enter>");
    driver.shows("✗ No: the pass has {%x, %n, %b}, and you said b n").shows("in liveness.answers");
    driver.press(":answer x n b<Enter>").shows("you have answered this question");
    driver.press("Oliveness.lesson<Enter>    ").shows("and you said b n");

    driver.press("Osimplifycfg.lesson<Enter>    /keep:<Enter><Enter>").shows("✓ Right: keep");
    driver.press("Oreading-ir<Enter>     /%spare<Enter><Enter>").shows("✓ Right: %spare");

    let taken = driver.folder.path().join("dce.answers");
    std::fs::write(&taken, "an essay").unwrap();
    driver.press("Odce.lesson<Enter>   <Enter>b<Enter>").shows("your answer is not saved");
    assert_eq!(std::fs::read_to_string(taken).unwrap(), "an essay");
}

#[test]
fn homework_is_not_marked_and_can_be_changed() {
    let text = "title = 'A'\nsample = 'algebra.ll'\nhomework = true\n\
                [[note]]\ntext = ''\nask = 'replacement %eight'";
    let lesson = Sample { name: "a.lesson", about: "", text, passes: None };
    let mut driver = Driver::new(Some(lesson.open().unwrap()), SMALL);
    driver.press("<Enter>7<Enter>").shows("Your answer: 7").lacks("✗ No");
    driver.press("<Enter><Backspace>8<Enter>").shows("Your answer: 8").lacks("Right");
    let saved = std::fs::read_to_string(driver.folder.path().join("a.answers")).unwrap();
    assert!(saved.contains(r#""answer": "8""#), "{saved}");
}
