//! Bad input gets one clear error and exit status 2.

use crate::common::*;

/// Each paragraph of the file is one bad module.
fn bad_modules() -> Vec<String> {
    read("tests/bad-input/modules.txt").split("\n\n").map(str::to_owned).collect()
}

#[test]
fn ill_formed_modules_get_located_errors() {
    let errors = bad_modules().into_iter().map(|text| passwalk_on(text, &["run", "-"]).refused());
    expect_beside("tests/bad-input/modules.txt", &errors.collect::<Vec<_>>().join("\n"));
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_rejects_the_same_modules() {
    for text in bad_modules() {
        assert_ne!(tool("opt-22", &["-disable-output"], text.clone()).status, Some(0), "{text}");
    }
}

#[test]
fn unreadable_files_and_unknown_names_are_explained() {
    let sample = "samples/algebra.ll";
    let errors = [
        passwalk(&["run", "missing.ll"]),
        passwalk(&["run", "samples"]),
        passwalk_on(" \n", &["run", "-"]),
        passwalk_on(*b"\x7fELF\x02\0\0", &["run", "-"]),
        passwalk_on(*b"; fine\n; caf\xe9\n", &["run", "-"]),
        passwalk(&["run", sample, "--target=vax"]),
        passwalk(&["run", sample, "--passes=instcombine<fast"]),
        passwalk(&["run", sample, "--passes=ppc-bool-ret-to-int"]),
        passwalk(&["run", sample, "--function=sca"]),
        passwalk(&[sample]),
    ];
    expect_beside("tests/bad-input/usage", &errors.map(Ran::refused).concat());
}

#[test]
fn an_unknown_pass_gets_the_list_of_passes() {
    let listed = passwalk(&["list", "passes"]).ok();
    let names = listed.lines().filter_map(|it| it.split(' ').next()).filter(|it| !it.is_empty());
    let names = names.collect::<Vec<_>>().join(", ");
    assert_eq!(
        passwalk(&["run", "samples/algebra.ll", "--passes=instcombine,vax"]).refused(),
        format!("error: there is no pass `vax`. The passes are: {names}, none\n")
    );
}
