//! Saved walks.

use std::fs;
use std::io::{Read, Write};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::common::{command, expect_beside, files, passwalk, passwalk_on};

fn save(args: &[&str]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".walk").unwrap();
    passwalk(&[&["export", "-o", file.path().to_str().unwrap()], args].concat()).ok();
    file
}

/// Runs a command on `file`, on a machine that has no other program.
#[track_caller]
fn without_tools(args: &[&str], file: impl AsRef<std::path::Path>) -> String {
    let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
    let output = passwalk.env("PATH", "").args(args).arg(file.as_ref()).output().unwrap();
    assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_replays(args: &[&str]) {
    let saved = save(args);
    let again = save(&[saved.path().to_str().unwrap()]);
    for command in [&["trace"][..], &["trace", "--format=json", "--moves"]] {
        let original = passwalk(&[command, args].concat()).ok();
        assert!(original.len() > 100, "{args:?}");
        assert_eq!(without_tools(command, &saved), original, "{args:?}");
        assert_eq!(without_tools(command, &again), original, "{args:?}");
    }
}

#[test]
fn the_trace_of_a_saved_walk_is_the_originals_for_every_target_and_log() {
    for file in
        [files("samples", "ll"), files("samples", "mir"), files("tests/logs", "log")].concat()
    {
        if !passwalk(&["trace", &file]).ok().is_empty() {
            assert_replays(&[&file]);
        }
    }
    assert_replays(&["bool-return.ll", "--target=ppc32"]);
    assert_replays(&["offsets.mir", "--target=riscv32"]);
    assert_replays(&["algebra.ll", "--skip=scale:4,scale:16"]);
    assert_eq!(
        without_tools(&["run"], save(&["algebra.ll"])),
        passwalk(&["run", "algebra.ll"]).ok()
    );
}

#[test]
#[ignore = "needs clang-22, and opt and llc 14 and 22"]
fn a_walk_of_real_llvm_replays_with_no_tools() {
    for version in [14, 22] {
        let (opt, llc) = (format!("--opt=opt-{version}"), format!("--llc=llc-{version}"));
        assert_replays(&["tests/logs/sum.ll", &opt]);
        assert_replays(&["tests/logs/sum.ll", &opt, &llc]);
    }
    assert_replays(&["tests/logs/apply.c", "--cc=clang-22", "--cflags=-O2"]);
}

#[test]
fn a_file_of_every_format_still_opens() {
    for file in files("tests/walks", "walk") {
        let said = ["trace", "check"].map(|command| without_tools(&[command], &file));
        expect_beside(&file, &said.concat());
    }
}

/// A saved walk, with its JSON changed.
fn tampered(file: &str, change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let (bytes, mut json) = (fs::read(file).unwrap(), String::new());
    let (first, packed) = bytes.split_at(bytes.iter().position(|&it| it == b'\n').unwrap() + 1);
    flate2::read::GzDecoder::new(packed).read_to_string(&mut json).unwrap();
    let mut value = serde_json::from_str(&json).unwrap();
    change(&mut value);
    let mut packer = flate2::write::GzEncoder::new(first.to_vec(), Default::default());
    packer.write_all(value.to_string().as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
#[cfg(unix)]
fn opening_a_walk_starts_no_program_that_it_names() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (program, witness) = (folder.path().join("opt"), folder.path().join("ran"));
    fs::write(&program, format!("#!/bin/sh\ntouch {}\n", witness.display())).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let walk = tampered("tests/walks/1-llvm.walk", |it| it["tool"] = program.to_str().into());
    for command in ["trace", "run", "check", "bisect"] {
        let ran = passwalk_on(walk.clone(), &[command, "-"]);
        assert!(matches!(command, "bisect" | "run") || !ran.stdout.is_empty(), "{}", ran.stderr);
    }
    assert!(!witness.exists());
}

#[test]
fn a_cut_damaged_or_newer_walk_is_refused() {
    let whole = fs::read(save(&["algebra.ll"])).unwrap();
    for length in [13, 16, 30, whole.len() / 2, whole.len() - 1] {
        assert!(
            passwalk_on(&whole[..length], &["trace", "-"])
                .refused()
                .contains("cut short or damaged")
        );
    }
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    assert!(passwalk_on(flipped, &["trace", "-"]).refused().contains("damaged"));
    let newer = [b"passwalk walk 999", &whole[15..]].concat();
    assert!(
        passwalk_on(newer, &["trace", "-"]).refused().contains("format 999, from a newer passwalk")
    );
}

fn leaves<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| leaves(it, found)),
        Value::Object(fields) => fields.values_mut().for_each(|it| leaves(it, found)),
        leaf => found.push(leaf),
    }
}

#[test]
fn no_change_to_what_a_walk_says_makes_a_panic() {
    let (mut random, walks) = (fastrand::Rng::with_seed(8), files("tests/walks", "walk"));
    for round in 0..240 {
        let walk = tampered(&walks[round % walks.len()], |value| {
            let mut found = Vec::new();
            leaves(value, &mut found);
            let at = random.usize(..found.len());
            match &mut *found[at] {
                Value::String(text) => {
                    text.truncate(text.floor_char_boundary(random.usize(..=text.len())))
                }
                other => *other = random.u32(..12).into(),
            }
        });
        let command = ["trace", "run", "check"][random.usize(..3)];
        let ran = passwalk_on(walk, &[command, "-", "--solver=none"]);
        assert!(matches!(ran.status, Some(0..=2)), "round {round}: {}", ran.stderr);
    }
}
