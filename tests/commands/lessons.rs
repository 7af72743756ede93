//! Lessons that a teacher writes, and C files.

use std::fs;

use crate::common::{Ran, expect_beside, passwalk, read};

const START: &str = "title = 'Mine'\nsample = 'mine.ll'\n";

/// Runs a command on a lesson, which has a file `mine.ll` beside it.
fn on_lesson(name: &str, text: &str, args: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.ll"), read("samples/algebra.ll")).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let ran = passwalk(&[args, &[folder.path().join(name).to_str().unwrap()]].concat());
    Ran { stderr: ran.stderr.replace(folder.path().to_str().unwrap(), "."), ..ran }
}

#[test]
fn the_manuals_lesson_opens_however_it_was_saved() {
    let example = include_str!("../../docs/teaching.md")
        .split("```toml")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let expected = passwalk(&["trace", "algebra.ll"]).ok();
    assert_eq!(on_lesson("a.lesson", example, &["trace"]).ok(), expected);
    let from_windows = format!("\u{feff}{}", example.replace('\n', "\r\n"));
    assert_eq!(on_lesson("A B.LESSON", &from_windows, &["trace"]).ok(), expected);
    assert_eq!(on_lesson("a.txt", example, &["trace"]).ok(), expected);
}

#[test]
#[cfg(unix)]
fn a_broken_lesson_gets_a_located_error() {
    let note = "[[note]]\ntext = 'x'\n";
    let broken = [
        "title = 'Mine\n".to_owned(),
        format!("{START}[[note]]\ntxt = 'x'"),
        format!("{START}note = []"),
        format!("title = ''\nsample = 'yours.ll'\n{note}"),
        format!("{START}passes = 'instcombine<fast>'\n{note}"),
        format!("{START}function = 'g'\n{note}"),
        format!("{START}{note}at = 'rule mul-to-shl'\n{note}at = 'rule fold-constant'"),
        format!("{START}{note}at = 'step 99'"),
        format!("{START}{note}at = 'move dance'"),
        format!("{START}{note}at = 'soon'"),
        format!("{START}[[note]]\ntext = 'Press `{{stpe}}`.'"),
        format!("{START}{note}pane = 'graph'"),
    ];
    let said = broken.map(|text| on_lesson("a.lesson", &text, &["trace"]).refused());
    expect_beside("tests/bad-input/lessons", &said.join("\n"));
}

#[test]
fn a_saved_lesson_keeps_each_note_on_its_own_step() {
    let file = tempfile::NamedTempFile::with_suffix(".walk").unwrap();
    passwalk(&["export", "poison.lesson", "-o", file.path().to_str().unwrap()]).ok();
    let bytes = fs::read(file).unwrap();
    let packed = flate2::read::GzDecoder::new(bytes.strip_prefix(b"passwalk walk 1\n").unwrap());
    let walk: serde_json::Value = serde_json::from_reader(packed).unwrap();
    let note = |step: usize| {
        let bookmark = &walk["functions"][0]["bookmarks"][step];
        assert_eq!(bookmark["step"], step);
        bookmark["note"].as_str().unwrap()
    };
    assert!(note(1).starts_with("A step is right"));
    assert!(note(2).contains("In any walk, v runs to the first one."));
}

#[test]
#[ignore = "needs clang"]
fn a_c_file_goes_through_the_classic_passes_with_its_names() {
    let output = passwalk(&["run", "samples/lecture.c"]).ok();
    assert!(
        output.contains("%n") && !output.contains("alloca") && !output.contains("optnone"),
        "{output}"
    );
    assert_eq!(output, passwalk(&["run", "samples/lecture.c", "--passes=classic"]).ok());
}

#[test]
fn neither_the_zero_register_nor_an_undef_read_is_live() {
    let text = read("samples/registers.mir").replace("COPY $x11", "ADD $x11, undef $x6");
    let trace = crate::common::passwalk_on(text, &["trace", "-", "--passes=liveness"]).ok();
    assert!(trace.contains("$x11") && !trace.contains("$x0") && !trace.contains("$x6"), "{trace}");
}

#[test]
fn a_counterexample_that_rests_on_undef_says_what_that_is() {
    let rule = "twice: mul %x, 2 => add %x, %x \"Doubling is adding.\"";
    let said = on_lesson("a.rules", rule, &["check", "--solver=none", "--rules"]).exits(1);
    assert!(
        said.contains("%x = i8 undef") && said.contains("undef stands for any value"),
        "{said}"
    );
}
