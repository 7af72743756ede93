//! What reaches the terminal, a closed pipe and a full disk.

use std::fs;
use std::process::{Command, Stdio};

use crate::common::*;

const PASSWALK: &str = env!("CARGO_BIN_EXE_passwalk");

/// A seven-bit escape, an eight-bit one, and a change of direction.
const CONTROLS: [char; 3] = ['\x1b', '\u{9b}', '\u{202e}'];

const COMMANDS: [&[&str]; 6] = [
    &["run", "algebra.ll"],
    &["trace", "algebra.ll"],
    &["check", "poison.ll", "--solver=none"],
    &["list", "rules"],
    &["man"],
    &["--help"],
];

#[test]
fn control_characters_are_spelled_out_except_in_a_module() {
    let name = String::from_iter(CONTROLS);
    let text = format!(
        "define i8 @f(i8 %\"{name}\") {{ ; {name}\n  %y = mul i8 %\"{name}\", 2\n  ret i8 %y\n}}"
    );
    let (broken, option) = (format!("define \"{name}\" {name}"), format!("--{name}"));
    let runs = [
        passwalk_on(&*text, &["trace", "-", "--moves"]),
        passwalk_on(&*text, &["trace", "-", "--format=json"]),
        passwalk_on(broken, &["run", "-"]),
        passwalk(&["run", &name]),
        passwalk(&["run", &option]),
    ];
    for said in runs.iter().map(|it| [&*it.stdout, &it.stderr].concat()) {
        assert!(!said.is_empty() && !said.contains(CONTROLS), "{said:?}");
    }
    let step: serde_json::Value = serde_json::from_str(&runs[1].stdout).unwrap();
    assert!(step["removed"][0].as_str().unwrap().contains(&name));
    assert_eq!(passwalk_on(&*text, &["run", "-", "--passes=none"]).ok(), text);
}

fn writing_to(stdout: impl Into<Stdio>, args: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(PASSWALK);
    command.env("XDG_CONFIG_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/config"));
    let output = command.args(args).stdout(stdout).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for args in COMMANDS {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(writing_to(writer, args), (Some(0), passwalk(args).stderr), "{args:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_an_error() {
    for args in COMMANDS {
        let (status, said) = writing_to(fs::File::create("/dev/full").unwrap(), args);
        assert!(status == Some(2) && said.contains("No space left"), "{args:?}: {said}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_cannot_grow_leaves_the_old_one_whole() {
    for (command, name) in [("run", "a.ll"), ("export", "a.walk"), ("export", "a.html")] {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join(name);
        fs::write(&out, "precious").unwrap();
        let line = r#"ulimit -f 0; exec "$0" "$1" algebra.ll -o "$2""#;
        let said =
            tool("sh", &["-c", line, PASSWALK, command, out.to_str().unwrap()], "").refused();
        assert!(said.contains("cannot write"), "{said}");
        assert_eq!((&*read(&out), fs::read_dir(&folder).unwrap().count()), ("precious", 1));
    }
}

#[test]
#[cfg(unix)]
fn an_open_descriptor_is_added_to() {
    let module = passwalk(&["run", "algebra.ll"]).ok();
    for (name, redirection) in [("/dev/stdout", ">"), ("/dev/stderr", "2>"), ("/dev/fd/3", "3>>")] {
        let out = tempfile::NamedTempFile::new().unwrap();
        let number = redirection.trim_end_matches('>').parse().unwrap_or(1);
        let line = format!(
            r#"{{ echo a >&{number}; "$0" run algebra.ll -o {name}; echo z >&{number}; }} {redirection} "$1""#
        );
        tool("sh", &["-c", &line, PASSWALK, out.path().to_str().unwrap()], "").ok();
        assert_eq!(read(&out), format!("a\n{module}z\n"), "{name}");
    }
}

#[test]
fn a_bad_output_is_reported_before_the_input_is_read() {
    let folder = tempfile::Builder::new().suffix(".walk").tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let cases = [
        ("run", "missing/a.ll"),
        ("run", "file/a.ll"),
        ("run", "new/"),
        ("export", "missing/a.walk"),
        ("export", ""),
        ("reduce", "file/report"),
        ("reduce", "file"),
    ];
    for (command, name) in cases {
        let out = folder.path().join(name).display().to_string();
        let said = passwalk(&[command, "no-such-input.ll", "-o", &out]).refused();
        assert!(said.contains(&out) && !said.contains("no-such-input"), "{command}: {said}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
