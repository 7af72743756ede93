//! Files as people have them give what the clean file gives, or a message that names the cause.

use std::fs;

use crate::common::*;

const RULES: &str = "; Mine.\ntwice: mul %x, 2 => add %x, %x\n  \"Twice {%x} is a sum.\"\n";

/// A file's name and text, and the command that its path completes.
type Kind = (&'static str, String, &'static [&'static str]);

fn kinds() -> Vec<Kind> {
    vec![
        ("a.ll", read("samples/gcd-sum.ll"), &["trace"]),
        ("a.mir", read("samples/offsets.mir"), &["trace"]),
        ("a.log", read("tests/logs/changed-22.log"), &["trace"]),
        ("a.lesson", read("samples/lessons/poison.lesson"), &["trace"]),
        ("a.rules", RULES.into(), &["trace", "gcd-sum.ll", "--rules"]),
        ("a.toml", "[keys]\n  step = ['x']\n".into(), &["list", "themes", "--config"]),
    ]
}

fn on_file(name: &str, bytes: impl AsRef<[u8]>, args: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    passwalk(&[args, &[path.to_str().unwrap()]].concat())
}

fn as_powershell_saves(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_kind_of_file_reads_the_same_however_it_was_saved() {
    for (name, text, args) in kinds() {
        let expected = on_file(name, &text, args).ok();
        assert_ne!(expected, "", "{name}");
        let upper_case = name.to_uppercase();
        let mut forms = vec![
            (name, format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
            (name, as_powershell_saves(&text)),
            (name, text.replace("\n  ", "\n\t").replace('\n', " \t\n").into_bytes()),
            (&upper_case, text.trim_end().into()),
            ("no extension", text.clone().into()),
        ];
        // TOML has its own rule for the ends of lines.
        forms.extend((name != "a.toml").then(|| (name, text.replace('\n', "\r").into())));
        for (index, (name, bytes)) in forms.into_iter().enumerate() {
            assert_eq!(on_file(name, bytes, args).ok(), expected, "form {index} of {name}");
        }
        assert_eq!(passwalk_on(text, &[args, &["-"]].concat()).ok(), expected, "{name}");
    }
}

#[test]
fn a_theme_may_be_in_utf_16() {
    let theme = as_powershell_saves(&read("themes/light.tmTheme"));
    // The debugger looks for a terminal once it has its theme.
    let said = on_file("A B.TMTHEME", theme, &["algebra.ll", "--theme"]).refused();
    assert!(said.contains("needs a terminal"), "{said}");
}

#[test]
fn damage_in_transit_is_named() {
    for (name, text, args) in kinds() {
        let numbered = (1..).zip(text.lines()).map(|(number, line)| format!("{number} {line}\n"));
        let mut forms = vec![
            ("colour codes", text.replace("\n  ", "\n  \x1b[1;32m")),
            ("non-breaking spaces", text.replace("\n  ", "\n\u{a0} ")),
            ("line numbers", numbered.collect()),
            ("without a byte-order mark", text.chars().flat_map(|it| [it, '\0']).collect()),
        ];
        // Whatever stands around the dumps of a log is passed over.
        forms.extend((name != "a.log").then(|| ("Markdown", format!("```\n{text}```\n"))));
        for (cause, text) in forms {
            let said = on_file(name, text, args).stderr;
            assert!(said.contains(cause), "{name} should be told of {cause}: {said}");
        }
    }
    for file in ["samples/strcmp.mir", "tests/logs/llc-22.log"] {
        let indented = format!("\n{}", read(file)).replace('\n', "\n    ");
        assert!(passwalk_on(indented, &["run", "-"]).refused().contains("indented as a whole"));
    }
    let source = passwalk_on(read("samples/lecture.c"), &["run", "-"]);
    assert!(source.refused().contains("looks like C"));
}

#[test]
#[ignore = "needs clang and gcc"]
fn source_files_may_be_in_utf_16_and_have_any_name() {
    let rules = |ran: Ran| {
        let steps = ran.ok();
        Vec::from_iter(steps.lines().filter(|it| !it.starts_with(' ')).map(String::from))
    };
    let rust = "#[no_mangle]\npub fn f(x: u8) -> u8 {\n    let y = x * 2;\n    y + 1\n}\n";
    for (clean, odd, text) in
        [("a.c", "a b.c", &*read("samples/lecture.c")), ("a.rs", "a b.RS", rust)]
    {
        let expected = rules(on_file(clean, text, &["trace"]));
        assert!(!expected.is_empty());
        assert_eq!(rules(on_file(odd, as_powershell_saves(text), &["trace"])), expected);
    }
    assert!(passwalk(&["trace", "samples/lecture.c", "--cc=gcc"]).refused().contains("is GCC"));
}
