//! Questions in lessons, and `grade`.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Ran, command, passwalk};

/// A teacher's folder, with a lesson `a.lesson`.
struct Class(tempfile::TempDir);

impl Class {
    /// `notes` are the keys of each note but its text.
    fn asked(sample: &str, passes: &str, notes: &[&str]) -> Class {
        let notes =
            String::from_iter(notes.iter().map(|it| format!("[[note]]\ntext = ''\n{it}\n")));
        let class = Class(tempfile::tempdir().unwrap());
        class.write(
            "a.lesson",
            &format!("title = 'A'\nsample = '{sample}'\npasses = '{passes}'\n{notes}"),
        );
        class
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, args: &str) -> Ran {
        let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
        let output = passwalk.current_dir(&self.0).args(args.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The answers that the first question accepts.
    fn accepted(&self) -> Value {
        self.write("none.answers", &answers(&[]));
        let report = self.run("grade a.lesson none.answers --format json").ok();
        serde_json::from_str::<Value>(&report).unwrap()["questions"][0]["accepted"].take()
    }
}

fn answers(given: &[(usize, &str, &str)]) -> String {
    let given = given.iter().map(|it| json!({ "question": it.0, "ask": it.1, "answer": it.2 }));
    format!("{:#}", json!({ "lesson": "A", "answers": Value::from_iter(given) }))
}

#[test]
fn the_running_pass_gives_each_kind_of_answer() {
    let cases = [
        (
            "powers.ll",
            "liveness",
            "ask = 'set in body'\nat = 'block head'",
            json!(["{%x, %n, %b}"]),
        ),
        ("powers.ll", "liveness", "ask = 'set in body'\nuntil = 'step 1'", json!(["{%x, %b}"])),
        ("powers.ll", "liveness", "ask = 'set kill head'", json!(["{%x, %c}"])),
        (
            "loop.ll",
            "frontiers",
            "ask = 'set DF exit'\nuntil = 'end'",
            json!(["{}", "∅", "none", "empty"]),
        ),
        (
            "leftovers.ll",
            "dce",
            "ask = 'set removed'\nuntil = 'end'",
            json!(["{%b, %sum, %square, %unused}"]),
        ),
        (
            "invariants.ll",
            "licm",
            "ask = 'set moved'\nuntil = 'end'",
            json!(["{%n, %area, %size}"]),
        ),
        ("optimist.ll", "sccp", "ask = 'value %i'", json!(["constant 0", "0"])),
        ("optimist.ll", "sccp", "ask = 'value %i'\nuntil = 'step 1'", json!(["overdefined"])),
        ("algebra.ll", "instcombine", "ask = 'replacement %eight'", json!(["8"])),
        ("variables.ll", "mem2reg", "ask = 'block'", json!(["loop"])),
        ("loop.ll", "dominators", "ask = 'block'\nuntil = 'move visit join'", json!(["join"])),
        ("leftovers.ll", "dce", "ask = 'step'", json!(["%unused"])),
        ("repeats.ll", "early-cse", "ask = 'step'\nat = 'step 3'", json!(["%sum3", "%prod2"])),
    ];
    for (sample, passes, note, expected) in cases {
        assert_eq!(Class::asked(sample, passes, &[note]).accepted(), expected, "{note}");
    }
}

#[test]
fn a_question_without_an_answer_is_a_located_error() {
    for (note, message) in [
        ("ask = 'why'", "give `set NAME BLOCK`"),
        ("ask = 'set dom nowhere'", "no block `nowhere`"),
        ("ask = 'set live join'", "states no set `live` of join"),
        ("ask = 'set dom join'", "does not spell out this set"),
        ("ask = 'value %x'", "states nothing of %x"),
        ("ask = 'replacement %x'", "no step puts another value"),
        ("ask = 'step'\nat = 'end'", "there is no next step"),
        ("ask = 'step'\nuntil = 'end'", "takes no `until`"),
        ("until = 'end'", "`until` needs an `ask`"),
    ] {
        let said = Class::asked("loop.ll", "dominators", &[note]).run("trace a.lesson").refused();
        assert!(said.contains(message) && said.contains("--> a.lesson:6:"), "{said}");
    }
}

#[test]
fn a_folder_is_scored_and_a_broken_file_costs_nobody_else() {
    let (set, value) = ("set removed", "replacement %answer");
    let notes = [format!("ask = '{set}'\nuntil = 'end'"), format!("ask = '{value}'")];
    let class = Class::asked("optimist.ll", "sccp", &[&notes[0], &notes[1]]);
    let from_windows =
        answers(&[(1, set, "answer y,ODD  %x"), (2, value, "42")]).replace('\n', "\r\n");
    class.write("in/1.answers.txt", &format!("\u{feff}{from_windows}"));
    class.write("in/2/a.answers", &answers(&[(1, set, "{%x, %odd, %y}"), (2, value, " 42 ")]));
    class.write("in/3.answers", &answers(&[(2, value, "-42\u{1b}")]));
    class.write("in/essay.pdf", "");
    let ran = class.run("grade a.lesson in");
    assert_eq!(ran.stderr, "note: in/essay.pdf is no .answers file\n");
    let expected = "\
file              score  1  2
in/1.answers.txt  2/2    ✓  ✓
in/2/a.answers    1/2    ✗  ✓
in/3.answers      0/2    -  ✗

question  right  ask                  answer
1         1/3    set removed          {%x, %odd, %y, %answer}
2         2/3    replacement %answer  42
";
    assert_eq!(ran.ok(), expected);

    class.write("in/4.answers", "{");
    class.write("in/5.answers", &answers(&[]).replace("\"A\"", "\"B\""));
    class.write("in/6.answers", &answers(&[(1, value, "42")]));
    class.write("in/7.answers", &answers(&[(2, value, "41"), (2, value, "42")]));
    let report: Value =
        serde_json::from_str(&class.run("grade a.lesson in --format json").exits(2)).unwrap();
    let students = report["students"].as_array().unwrap();
    let scores = Value::from_iter(students.iter().map(|it| it["score"].clone()));
    assert_eq!(scores, json!([2, 1, 0, null, null, null, null]));
    let causes = ["not a file of answers", "another lesson", "another version", "twice"];
    for (student, cause) in students[3..].iter().zip(causes) {
        assert!(student["error"].as_str().unwrap().contains(cause), "{student}");
    }
    assert!(passwalk(&["grade", "loop.ll", "docs"]).refused().contains("is not a lesson"));
    assert!(passwalk(&["grade", "dce.lesson", "docs"]).refused().contains("has no .answers file"));
}
