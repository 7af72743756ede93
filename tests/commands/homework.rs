//! A pass of the user's own, as `command<…>`, and the answers to "is it right?" and "did it optimise?".

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::*;

/// The entry for a shell script that is kept in `folder`.
fn script(folder: &TempDir, text: &str) -> String {
    let path = folder.path().join("pass.sh");
    fs::write(&path, text).unwrap();
    format!("command<sh {}>", path.display())
}

fn steps(module: &str, passes: &str) -> Vec<String> {
    let trace = passwalk_on(module, &["trace", "-", "--passes", passes, "--format=json"]).ok();
    let steps = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let words = |step: Value| ["function", "pass", "rule"].map(|it| step[it].to_string()).join(" ");
    steps.map(|step| words(step).replace('"', "")).collect()
}

fn report(module: &str, passes: &str, status: i32) -> Value {
    let args = ["check", "-", "--passes", passes, "--format=json", "--solver=none"];
    serde_json::from_str(&passwalk_on(module, &args).exits(status)).unwrap()
}

#[test]
#[ignore = "needs python3"]
fn the_manuals_value_numbering_is_right_and_its_planted_fault_is_caught() {
    let passes = "--passes=mem2reg,command<samples/lvn.py>,dce";
    let checked = passwalk(&["check", "homework.ll", passes, "--solver=none"]).ok();
    assert!(checked.starts_with("1 step:") && checked.contains("0 unknown"), "{checked}");
    let count =
        |module| passwalk_on(module, &["exec", "-", "--function=f", "--args=5,3", "--count"]);
    let (before, after) = (read("samples/homework.ll"), passwalk(&["run", "homework.ll", passes]));
    assert!(count(before).ok().starts_with("i32 60\n8 instructions executed\n3 add\n"));
    assert!(count(after.ok()).ok().starts_with("i32 60\n7 instructions executed\n2 add\n"));

    let folder = tempfile::tempdir().unwrap();
    let faulty = folder.path().join("lvn.py");
    fs::write(&faulty, read("samples/lvn.py").replace("{\"add\",", "{\"add\", \"sub\",")).unwrap();
    let passes = format!("--passes=mem2reg,command<python3 {}>,dce", faulty.display());
    let caught = passwalk(&["check", "homework.ll", &passes, "--solver=none"]).exits(1);
    let (bad_step, _) = caught.split_once("\n\n").unwrap();
    assert!(read("docs/homework.md").contains(bad_step), "{caught}");
}

const SLOTS: &str = "@g = constant i8 1\n\
    define i8 @f(i8 %0) {\n  %2 = alloca i8\n  store i8 %0, ptr %2\n  %3 = load i8, ptr %2\n  \
    %4 = mul i8 %3, 2\n  %5 = add i8 %4, 7\n  %6 = xor i8 %5, %3\n  ret i8 %6\n}\n\
    define i8 @get() {\n  %1 = load i8, ptr @g\n  ret i8 %1\n}\n";

#[test]
fn built_in_passes_go_on_from_what_a_program_wrote() {
    let passes = "mem2reg,command<sed -e 's/mul i8 %0, 2/add i8 %0, %0/'>,instcombine,command<cat>";
    let all = steps(SLOTS, passes);
    let own = all.iter().position(|it| it == "f command change").unwrap();
    assert!(all[own - 1].starts_with("f mem2reg") && all[own + 1].starts_with("f instcombine"));
    assert_eq!(all.iter().filter(|it| it.contains("command")).count(), 1, "{all:?}");
    let verdicts = report(SLOTS, passes, 0);
    assert_eq!((&verdicts["steps"], &verdicts["unjudged"]), (&json!(all.len()), &json!([])));
    // Every version on the way is a module that computes the same.
    for step in 0..=all.iter().filter(|it| it.starts_with("f ")).count() {
        let stop = format!("--stop-after=f:{step}");
        let module = passwalk_on(SLOTS, &["run", "-", "--passes", passes, &stop]).ok();
        assert_eq!(passwalk_on(module, &["exec", "-", "--function=f", "--args=3"]).ok(), "i8 14\n");
    }
}

#[test]
fn a_change_outside_any_function_is_judged() {
    let bad = &report(SLOTS, "command<sed 's/constant i8 1/constant i8 2/'>", 1)["first_bad"];
    assert_eq!([&bad["function"], &bad["before"], &bad["after"]], ["get", "i8 1", "i8 2"]);
    assert_eq!(report(SLOTS, "command<sed '/@get/,$d'>", 3)["steps"], 1);
}

#[test]
fn dumps_make_single_steps_and_the_rest_is_one_more() {
    let function = |body: &str| format!("define i8 @f(i8 %x) {{\n{body}\n}}\n");
    let [first, second, last] = ["%y = shl i8 %x, 1", "%y = shl i8 %x, 2", "%y = shl nuw i8 %x, 2"]
        .map(|it| function(&format!("{it}\nret i8 %y")));
    let folder = tempfile::tempdir().unwrap();
    let dumps = format!("noise\n; STEP shift: Twice.\n{first}noise\n; STEP\n{second}");
    let text =
        format!("cat >&2 <<'.'\n{}.\ncat <<'.'\n{last}.\n", dumps.replace('\n', "\r\n") + "\n");
    let (pass, input) = (script(&folder, &text), function("%y = mul i8 %x, 2\nret i8 %y"));
    assert_eq!(steps(&input, &pass), ["f command shift", "f command change", "f command change"]);
    let bad = &report(&input, &pass, 1)["bad"];
    assert_eq!([&bad[0]["step"], &bad[1]["step"]], [2, 3]);
    assert_eq!([&bad[0]["kind"], &bad[1]["kind"]], ["value", "poison"]);
}

#[test]
fn a_program_that_goes_wrong_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (text, cause) in [
        ("echo oops >&2; exit 3", "oops"),
        ("true", "wrote nothing"),
        ("sed /%4.=/d", "%4"),
        ("echo '; STEP a: b' >&2; cat", "is not followed by a function"),
    ] {
        let message = passwalk_on(SLOTS, &["check", "-", "--passes", &script(&folder, text)]);
        let message = message.refused();
        assert!(message.contains(cause), "{text}: {message}");
    }
    let breaks_dominance = "command<sed 's/mul i8 %3/mul i8 %5/'>,dce";
    assert_eq!(report(SLOTS, breaks_dominance, 1)["first_bad"]["verdict"], "invalid");
    passwalk_on(SLOTS, &["run", "-", "--passes", breaks_dominance]).refused();
}

#[test]
fn a_program_runs_only_if_the_user_typed_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let pass =
        script(&folder, &format!("touch {}; sed 's/add i32 %b, %a/add i32 %a, %b/'", path("ran")));
    let saved = path("saved.walk");
    passwalk(&["export", "homework.ll", "--passes", &pass, "--check", "-o", &saved]).ok();
    fs::remove_file(path("ran")).unwrap();
    assert!(passwalk(&["check", &saved]).ok().starts_with("1 step:"));
    passwalk(&["trace", &saved, "--target=generic"]).ok();

    let lesson =
        format!("title = 't'\nsample = 'homework.ll'\npasses = '{pass}'\n[[note]]\ntext = 'n'");
    fs::write(path("a.lesson"), lesson).unwrap();
    let test = format!("; RUN: opt -passes='{pass}' %s\n{SLOTS}");
    fs::write(path("test.ll"), test).unwrap();
    // A walk that claims to be of built-in passes is run again as it opens.
    passwalk(&["export", "homework.ll", "--passes=dce", "-o", &saved]).ok();
    let packed = fs::read(&saved).unwrap();
    let (magic, packed) = packed.split_at(packed.iter().position(|&it| it == b'\n').unwrap() + 1);
    let json = std::io::read_to_string(flate2::read::GzDecoder::new(packed)).unwrap();
    let mut forged = flate2::write::GzEncoder::new(magic.to_vec(), Default::default());
    let json = json.replace("\"passes\":\"dce\"", &format!("\"passes\":\"{pass}\""));
    std::io::Write::write_all(&mut forged, json.as_bytes()).unwrap();
    fs::write(&saved, forged.finish().unwrap()).unwrap();
    for args in [&[&*path("a.lesson")][..], &[&path("test.ll"), "--run-line=1"], &[&saved]] {
        let message = passwalk(&[&["trace"], args].concat()).refused();
        assert!(message.contains("only if you type it"), "{args:?}: {message}");
    }
    assert!(!fs::exists(path("ran")).unwrap());
}

#[test]
fn compare_shows_the_diff_and_the_first_value_that_differs() {
    let after = read("samples/homework.ll").replace("sub i32 %b, %a", "sub i32 %a, %b");
    let shown = passwalk_on(after, &["compare", "homework.ll", "-", "--solver=none"]).exits(1);
    assert!(shown.contains("- %up = sub i32 %b, %a\n  + %up = sub i32 %a, %b\n"), "{shown}");
    assert!(shown.contains("differs:\n    %up = sub i32 %a, %b\n    was "), "{shown}");
}

#[test]
fn exec_counts_callees_and_takes_arguments_without_types() {
    let module = "define i8 @id(i8 %x) {\n ret i8 %x\n}\n\
        define i8 @f(i8 %n, <2 x i8> %v, {i8, ptr} %s, ptr %p) {\nentry:\n br label %loop\n\
        loop:\n %i = phi i8 [0, %entry], [%next, %loop]\n %same = call i8 @id(i8 %i)\n \
        %next = add i8 %same, 1\n %more = icmp ult i8 %next, %n\n \
        br i1 %more, label %loop, label %done\ndone:\n ret i8 %next\n}\n";
    let exec =
        |args| passwalk_on(module, &["exec", "-", "--function=f", "--count", "--args", args]);
    let counted =
        "i8 3\n20 instructions executed\n 4 br\n 4 ret\n 3 add\n 3 call\n 3 icmp\n 3 phi\n";
    assert_eq!(exec("3,<i8 1, i8 2>,{i8 1, ptr null},null").ok(), counted);
    assert_eq!(exec("i8 3,<2 x i8> <i8 1, i8 2>,zeroinitializer,ptr @id").ok(), counted);
    assert!(exec("3").refused().contains("takes (i8, <2 x i8>"));
    assert!(exec("3,poison,poison,null,4").refused().contains("too many"));
    assert!(exec("null").refused().contains("not a constant of type `i8`"));
}

#[test]
fn values_that_are_made_after_a_program_get_numbers_of_their_own() {
    let stores = "  store volatile i8 0, ptr %1\n".repeat(8);
    let module = format!(
        "define i32 @f(i8 %0, ptr %1) {{\n{stores}  %3 = add i8 %0, 9\n  %4 = zext i8 %3 to i32\n  \
         %5 = or i32 %4, 128\n  ret i32 %5\n}}\n"
    );
    let trace = passwalk_on(module, &["trace", "-", "--passes=command<cat>,instcombine"]).ok();
    assert!(trace.contains("+ %6 = or i8 %3, -128"), "{trace}");
}
