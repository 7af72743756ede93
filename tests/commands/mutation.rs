//! Files that have been knocked about get a result or an error, never a panic or a hang.

use std::time::Duration;

use crate::common::{command, files, read};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let separator = *random.choice(&[' ', ' ', '\n', ',']).unwrap();
    let mut parts: Vec<&str> = text.split(separator).collect();
    let extremes =
        ["0", "-1", "4294967296", "99999999999999999999999", "\"", "(", "}", "%0", "é", "undef"];
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
        match random.u8(..6) {
            0 => parts[at] = "",
            1 => parts.swap(at, other),
            2 => parts.insert(at, parts[other]),
            3 => parts[at] = parts[other],
            4 => parts[at] = random.choice(extremes).unwrap(),
            _ => {
                parts[at] =
                    &parts[at][..parts[at].floor_char_boundary(random.usize(..=parts[at].len()))]
            }
        }
    }
    parts.join(&separator.to_string())
}

/// Runs `args`, with the path of a mutant after them, so many `rounds`.
fn survive(originals: &[String], args: &[&str], rounds: usize) {
    let (mut random, mut statuses) = (fastrand::Rng::with_seed(10), [0; 3]);
    for original in originals.iter().cycle().take(rounds) {
        let mutant = mutate(&read(original), &mut random);
        let file = tempfile::NamedTempFile::with_suffix(&original[original.rfind('.').unwrap()..])
            .unwrap();
        std::fs::write(&file, &mutant).unwrap();
        let output = command(env!("CARGO_BIN_EXE_passwalk"))
            .args(args)
            .arg(file.path())
            .timeout(PATIENCE)
            .output()
            .unwrap();
        match output.status.code() {
            Some(status @ 0..=2) => statuses[status as usize] += 1,
            _ => panic!(
                "{}\non this mutant of {original}:\n{mutant}",
                String::from_utf8_lossy(&output.stderr)
            ),
        }
    }
    assert!(statuses[0] > 0, "no mutant got past the parser: {statuses:?}");
}

#[test]
fn llvm_ir() {
    survive(
        &[files("samples", "ll"), files("tests/ir", "ll")].concat(),
        &["trace", "--passes=classic"],
        400,
    );
}

#[test]
fn machine_ir() {
    survive(
        &[files("samples", "mir"), files("tests/colossus", "mir")].concat(),
        &["trace", "--moves"],
        300,
    );
}

#[test]
fn pasted_functions() {
    let pasted = [files("tests/ir-pasted", "ll"), files("tests/ir-pasted", "txt")].concat();
    survive(&pasted, &["trace"], 120);
}

#[test]
fn logs() {
    survive(&files("tests/logs", "log"), &["trace"], 200);
}

#[test]
fn rules() {
    survive(
        &files("src/passes/instcombine/rules", "rules"),
        &["trace", "algebra.ll", "--rules"],
        120,
    );
}

#[test]
fn lessons() {
    survive(&files("samples/lessons", "lesson"), &["trace"], 120);
}
