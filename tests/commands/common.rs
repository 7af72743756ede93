//! Running the real binary, and the real LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The standard output of a run that has to succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// The standard output of a check that finds no fault, though it may have no answer.
    #[track_caller]
    pub fn faultless(self) -> String {
        assert!(matches!(self.status, Some(0 | 3)), "{:?}: {}", self.status, self.stderr);
        self.stdout
    }

    /// What `run` wrote, even if it names a step of a faithful pass as bad.
    #[track_caller]
    pub fn written(self) -> String {
        let names_a_bad_step = ["wrong", "invalid"].iter().any(|it| self.stderr.contains(it));
        let status = i32::from(names_a_bad_step);
        self.exits(status)
    }

    /// The standard output of a run that has to end with `status`.
    #[track_caller]
    pub fn exits(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The message of a run that has to be refused.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!((self.status, &*self.stdout), (Some(2), ""), "{}", self.stderr);
        self.stderr
    }
}

/// It does not see the config of whoever runs the tests.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("XDG_CONFIG_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/config"));
    command
}

pub fn tool(program: &str, args: &[&str], input: impl Into<Vec<u8>>) -> Ran {
    let output = command(program).args(args).write_stdin(input).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn passwalk(args: &[&str]) -> Ran {
    passwalk_on("", args)
}

/// With `input` on standard input.
pub fn passwalk_on(input: impl Into<Vec<u8>>, args: &[&str]) -> Ran {
    tool(env!("CARGO_BIN_EXE_passwalk"), args, input)
}

/// The paths, from the project's root, of a folder's files with this extension.
pub fn files(folder: &str, extension: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let wanted = |path: &PathBuf| path.extension().is_some_and(|it| it == extension);
    let mut files: Vec<_> = paths.filter(wanted).map(|path| path.display().to_string()).collect();
    assert!(!files.is_empty(), "{folder} has no .{extension} file");
    files.sort();
    files
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Compares `actual` with the snapshot beside `input`. `INSTA_UPDATE=always` rewrites it.
#[track_caller]
pub fn expect_beside(input: &str, actual: &str) {
    let input = Path::new(env!("CARGO_MANIFEST_DIR")).join(input);
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(input.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let name = input.file_name().unwrap().to_str().unwrap();
    settings.bind(|| insta::assert_snapshot!(name, actual));
}

/// What follows `KEY: ` in a file's comments.
pub fn header(file: &str, key: &str) -> String {
    let text = read(file);
    let value = text.lines().find_map(|line| line.split_once(&format!(" {key}: ")));
    value.unwrap_or_else(|| panic!("{file} has no {key}")).1.to_owned()
}

/// What `compare` says, with no solver, of two modules that differ in one function.
pub fn verdict(before: &str, after: &str) -> String {
    verdict_with("none", before, after)
}

pub fn verdict_with(solver: &str, before: &str, after: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, after).unwrap();
    let args = ["compare", "-", file.path().to_str().unwrap(), "--format=json", "--solver", solver];
    let ran = passwalk_on(before, &args);
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let mut given = report["verdicts"].as_object().unwrap().iter().filter(|it| *it.1 != 0);
    given.next().expect(&ran.stdout).0.clone()
}

/// The exit status that goes with the JSON report of a check.
pub fn status_of(report: &serde_json::Value) -> i32 {
    let count = |verdict: &str| report["verdicts"][verdict].as_u64().unwrap();
    if !report["first_bad"].is_null() {
        1
    } else if !report["undefined"].is_null()
        || count("unknown") > 0 && count("proved") + count("tested") == 0
    {
        3
    } else {
        0
    }
}
