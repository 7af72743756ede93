//! What the README and the manual show of the screen.

use super::driver::Driver;
use super::{FULL, SMALL};
use crate::engine::{SAMPLES, Walk};
use crate::tui::key::Key;

fn sample(name: &str) -> Option<Walk> {
    Some(SAMPLES.iter().find(|it| it.name == name).unwrap().open().unwrap())
}

fn backquoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

#[test]
fn the_tour_shows_what_it_says_after_each_key() {
    let tour = include_str!("../../../docs/tour.md");
    let (tour, _) = tour.split_once("## Next").unwrap();
    let mut seen = 0;
    for size in [SMALL, (120, 30), FULL] {
        for part in tour.split("```sh\npasswalk ").skip(1) {
            let mut driver = Driver::checking(sample(part.lines().next().unwrap()), size);
            for row in part.lines().filter_map(|it| it.strip_prefix('|')) {
                let cells: Vec<_> = row.split('|').collect();
                for word in backquoted(cells[0]) {
                    let is_one_key = word.parse::<Key>().is_ok();
                    driver.press(&if is_one_key { format!("<{word}>") } else { word.into() });
                }
                for text in backquoted(cells[1]) {
                    driver.shows(text);
                    seen += 1;
                }
            }
        }
    }
    assert!(seen > 40, "only {seen} texts were looked for");
}

#[test]
fn the_readme_has_a_picture_of_the_real_screen() {
    let readme = std::fs::read_to_string("README.md").unwrap();
    let screen = Driver::checking(sample("gcd-sum.ll"), (120, 30)).press("sss").screen();
    let picture = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    match std::env::var("INSTA_UPDATE").as_deref() {
        Ok("always") => std::fs::write("README.md", readme.replace(picture, &screen)).unwrap(),
        _ => assert_eq!(picture, screen, "`INSTA_UPDATE=always cargo test readme` renews it"),
    }
}
