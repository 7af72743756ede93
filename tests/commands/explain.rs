//! What `trace` says of real passes: their remarks, their work, and the variables that they lose.

use serde_json::{Value, json};

use crate::common::*;

const DECLINED: &str = "tests/explain/declined.c";

fn steps(input: &str, args: &[&str]) -> Vec<Value> {
    let text = passwalk_on(input, &[&["trace", "--format=json"], args].concat()).ok();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each as `LINE KIND MESSAGE`, with its pass.
fn remarks(steps: &[Value]) -> Vec<(&str, String)> {
    let all = steps
        .iter()
        .flat_map(|step| step["remarks"].as_array().unwrap().iter().map(move |it| (step, it)));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    all.map(|(step, it)| {
        (
            step["pass"].as_str().unwrap(),
            format!("{} {} {}", it["line"], text(&it["kind"]), text(&it["message"])),
        )
    })
    .collect()
}

#[test]
fn a_log_gives_its_remarks_and_a_sentence_for_each_step() {
    let log = "tests/explain/fill.log";
    let text = passwalk(&["trace", log, "--function=fill", "--declined"]).ok();
    let is_code =
        |line: &&str| line.is_empty() || line.starts_with("  - ") || line.starts_with("  + ");
    expect_beside(log, &Vec::from_iter(text.lines().filter(|it| !is_code(it))).join("\n"));
    assert!(steps("", &[log, "--function=fill"]).iter().all(|it| it["step"].is_u64()));
}

#[test]
fn each_kind_of_change_has_its_words() {
    for pair in read("tests/explain/summaries.txt").split("\n=== ").skip(1) {
        let (expected, rest) = pair.split_once('\n').unwrap();
        let (before, after) = rest.split_once("---\n").unwrap();
        let [before, after] =
            [before, after].map(|it| format!("define i32 @f(i32 %x, i1 %c, ptr %p) {{\n{it}}}\n"));
        let log =
            format!("*** IR Dump At Start ***\n{before}*** IR Dump After P on f ***\n{after}");
        assert_eq!(steps(&log, &["-"])[0]["why"], format!("P {expected}."));
    }
}

#[test]
fn a_built_in_pass_names_the_variable_that_it_loses() {
    let made = steps("", &["tests/explain/dead-variable.ll", "--passes=dce"]);
    assert_eq!(made[0]["lost"], json!(["first"]));
}

#[test]
#[ignore = "needs clang 16, 22 and 23"]
fn every_remark_that_clang_prints_is_on_a_run_of_its_own_pass() {
    for clang in ["clang-16", "clang-22", "clang-23"] {
        let flags = "-O2 -gline-tables-only -S -o /dev/null -Rpass=.* -Rpass-missed=.* -Rpass-analysis=loop-vectorize";
        let printed = tool(clang, &Vec::from_iter(flags.split(' ').chain([DECLINED])), "").stderr;
        let traced = steps("", &[DECLINED, "--cc", clang, "--cflags=-O2", "--declined"]);
        let mut found = remarks(&traced);
        let printed = Vec::from_iter(printed.lines().filter_map(|it| it.split_once(": remark: ")));
        assert!(printed.len() > 15, "{clang} printed {printed:?}");
        for (place, text) in printed {
            let (message, flag) = text.trim_end_matches(']').rsplit_once(" [-Rpass").unwrap();
            let (kind, signature) = flag.trim_start_matches('-').split_once('=').unwrap();
            let kind = if kind.is_empty() { "passed" } else { kind };
            let wanted =
                format!("{} {kind} {}", place.split(':').nth(1).unwrap(), message.trim_end());
            let pass = match signature {
                "TTI" => "loop-unroll",
                "regalloc" => "greedy",
                same => same,
            };
            let at = found.iter().position(|it| it.0.starts_with(pass) && it.1 == wanted);
            found
                .remove(at.unwrap_or_else(|| panic!("{clang}: {pass} lacks {wanted}: {found:#?}")));
        }
    }
}

#[test]
#[ignore = "needs clang-22 and opt-22"]
fn the_remarks_of_opt_have_their_kinds() {
    let traced =
        steps("", &[DECLINED, "--cc=clang-22", "--opt=opt-22", "--function=prefix", "--declined"]);
    let of_vectorizer =
        remarks(&traced).into_iter().filter(|it| it.0 == "loop-vectorize").map(|it| it.1);
    let expected = [
        "9 analysis loop not vectorized: cannot identify array bounds",
        "8 missed loop not vectorized",
    ];
    assert_eq!(Vec::from_iter(of_vectorizer), expected);
}

#[test]
#[ignore = "needs clang 16, 22 and 23"]
fn the_step_that_loses_a_variable_names_it() {
    for clang in ["clang-16", "clang-22", "clang-23"] {
        let traced =
            steps("", &["tests/explain/lost-variable.c", "--cc", clang, "--cflags=-O2 -g"]);
        let losses = Vec::from_iter(traced.iter().filter(|it| it["lost"] != json!([])));
        let [step] = losses[..] else { panic!("{clang}: {losses:#?}") };
        assert_eq!((&step["pass"], &step["lost"]), (&json!("early-cse"), &json!(["first"])));
        assert!(step["added"].to_string().contains("first"), "{step}");
    }
}
