//! `colossus-and-elim`. The headers of the cases are model-labelled, from the pass's source.

use crate::common::*;

const SOUND: &str = "--passes=colossus-and-elim<sound>";

fn removed(file: &str, args: &[&str]) -> usize {
    let masks = |text: &str| text.matches("= AND_ZI").count();
    masks(&read(file)) - masks(&passwalk(&[&["run", file], args].concat()).written())
}

#[test]
fn each_case_loses_the_masks_that_its_header_expects() {
    for file in files("tests/colossus", "mir") {
        let expected: usize = header(&file, "EXPECT-REMOVED").parse().unwrap();
        assert_eq!(removed(&file, &[]), expected, "{file}");
        if file.contains("/ok-") || file.contains("/keep-") {
            assert_eq!(removed(&file, &[SOUND]), expected, "{file} with <sound>");
        }
    }
}

#[test]
fn steps_are_as_expected_with_and_without_sound() {
    for file in files("tests/colossus", "mir").iter().filter(|file| !file.contains("/keep-")) {
        let (faithful, sound) =
            (passwalk(&["trace", file]).ok(), passwalk(&["trace", file, SOUND]).ok());
        expect_beside(file, &format!("{faithful}With <sound>:\n\n{sound}"));
    }
}

#[test]
fn the_search_for_writers_shows_move_by_move() {
    let moves = passwalk(&["trace", "tests/colossus/keep-one-bad-def.mir", "--moves"]).ok();
    expect_beside("tests/colossus/moves", &moves);
}
