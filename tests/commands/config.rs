//! The config file.

use std::fs;

use crate::common::{command, expect_beside};

/// The status and the messages of a command, with `config` in the usual place.
fn with_config(config: &str, args: &[&str]) -> (Option<i32>, String) {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("passwalk")).unwrap();
    fs::write(home.path().join("passwalk/config.toml"), config).unwrap();
    let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
    let output = passwalk.env("XDG_CONFIG_HOME", home.path()).args(args).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    (output.status.code(), said.replace(home.path().to_str().unwrap(), "HOME"))
}

#[test]
#[cfg(unix)]
fn a_mistake_gets_its_place() {
    let mistakes = [
        "theme = dark",
        "them = 'dark'",
        "\u{feff}# mine\r\ntheme = 'drak'\r\n",
        "[keys]\nstpe = 'x'",
        "[keys]\nstep = ['x', 'Hyper-X']",
        "[keys]\nstep = 'x'\nback = 'x'",
        "[keys]\nstep = 3",
        "[layout]\npair = ['diff', 'dif']",
        "[layout]\nlower = ['cfg']",
        "[layout]\nside-width = 90",
        "[tools]\nopt = 22",
    ];
    let said = mistakes.map(|config| with_config(config, &["list", "themes"]));
    assert!(said.iter().all(|it| it.0 == Some(2)), "{said:?}");
    expect_beside("tests/bad-input/config", &said.map(|it| it.1).join("\n"));
}

#[test]
fn the_manuals_example_is_a_valid_file() {
    let example = include_str!("../../docs/config.md").split("```").nth(1).unwrap();
    assert_eq!(
        with_config(example.trim_start_matches("toml"), &["list", "themes"]),
        (Some(0), "".into())
    );
}

#[test]
#[cfg(unix)]
fn a_tools_name_stands_for_its_path() {
    let (status, said) =
        with_config("[tools]\nmine = 'bin/opt'", &["trace", "algebra.ll", "--opt=mine"]);
    assert!(status == Some(2) && said.contains("HOME/passwalk/bin/opt"), "{said}");
}
