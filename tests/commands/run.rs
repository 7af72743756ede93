//! `run` and `list`.

use std::fs;

use crate::common::*;

fn all_ir() -> Vec<String> {
    ["tests/ir", "tests/ppc", "samples"].iter().flat_map(|folder| files(folder, "ll")).collect()
}

#[test]
fn without_passes_a_file_comes_back_byte_for_byte() {
    for file in all_ir() {
        for text in [read(&file), read(&file).replace('\n', " \r\n").replace("  ", "\t")] {
            assert_eq!(
                passwalk_on(text.clone(), &["run", "-", "--passes=none"]).ok(),
                text,
                "{file}"
            );
        }
    }
}

#[test]
#[ignore = "needs opt-14 and opt-22"]
fn the_parsers_own_tests_are_valid_llvm() {
    tool("opt-22", &["-disable-output", "tests/ir/everything.ll"], "").ok();
    tool("opt-14", &["-disable-output", "tests/ir/typed-pointers.ll"], "").ok();
}

const TWO_PASSES: &str = "target triple = \"powerpc64\"
declare i1 @get()
define i1 @f() {
  %dead = add i8 1, 2
  %f = call i1 @get()
  ret i1 %f
}
define i1 @g() {
  %dead = add i8 1, 2
  %g = call i1 @get()
  ret i1 %g
}
";

#[test]
fn stop_after_finishes_earlier_passes_and_earlier_functions() {
    let progress = |stop: &str| {
        let text = passwalk_on(TWO_PASSES, &["run", "-", "--stop-after", stop]).ok();
        (text.matches("%dead").count(), text.matches("trunc").count())
    };
    let stops = ["f:0", "f:1", "g:1", "f:2", "g:2"];
    assert_eq!(stops.map(progress), [(2, 0), (1, 0), (0, 0), (0, 1), (0, 2)]);
    let message = passwalk_on(TWO_PASSES, &["run", "-", "--stop-after", "f:3"]).refused();
    assert_eq!(message, "error: there is no step f:3: the last is f:2\n");
}

#[test]
fn function_leaves_the_others_alone() {
    let text = passwalk_on(TWO_PASSES, &["run", "-", "--function", "@g"]).ok();
    let before_g = |text: &str| text.split("@g()").next().unwrap().to_owned();
    assert_eq!(before_g(&text), before_g(TWO_PASSES));
    assert_eq!(text.matches("trunc").count(), 1);
}

#[test]
fn output_replaces_a_file_only_on_success() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("my output.ll");
    let args = ["run", "-", "--passes=none", "-o", out.to_str().unwrap()];
    fs::write(&out, "precious").unwrap();
    passwalk_on("define", &args).refused();
    assert_eq!(read(&out), "precious");
    assert_eq!(passwalk_on(TWO_PASSES, &args).ok(), "");
    assert_eq!(read(&out), TWO_PASSES);
    let mut permissions = fs::metadata(&out).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&out, permissions).unwrap();
    assert!(passwalk_on("declare void @f()", &args).refused().contains("cannot write"));
    assert_eq!(read(&out), TWO_PASSES);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn every_listed_sample_opens_and_has_steps() {
    for line in passwalk(&["list", "samples"]).ok().lines() {
        let name = line.split(' ').next().unwrap();
        assert_ne!(passwalk(&["trace", name]).ok(), "", "{name}");
    }
}

#[test]
fn lists_name_what_is_built_in() {
    let lists = [
        ("targets", "ppc32"),
        ("passes", "instcombine"),
        ("rules", "widen-return"),
        ("themes", "light"),
    ];
    for (what, entry) in lists {
        assert!(
            passwalk(&["list", what]).ok().lines().any(|line| line.starts_with(entry)),
            "{what}"
        );
    }
}
