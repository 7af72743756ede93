//! `trace`.

use serde_json::{Value, json};

use crate::common::*;

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_has_the_keys_of_the_contract() {
    let text = "define i1 @\"a b\"(ptr %f) {\n  %r = call i1 %f()\n  ret i1 %r\n}";
    let steps =
        objects(&passwalk_on(text, &["trace", "-", "--target=ppc32", "--format=json"]).ok());
    let [step] = &steps[..] else { panic!("{steps:?}") };
    let expected = json!({
        "function": "a b", "step": 1, "pass": "ppc-bool-ret-to-int", "rule": "widen-return",
        "removed": ["ret i1 %r"],
        "added": ["%1 = zext i1 %r to i32", "%backToBool = trunc i32 %1 to i1", "ret i1 %backToBool"],
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&step[key], value));
    assert!(step["why"].as_str().unwrap().contains("%r"));
}

#[test]
fn files_as_people_save_them_give_the_same_steps() {
    for file in [files("samples", "ll"), files("samples", "mir")].concat() {
        let (text, trace) =
            (read(&file), |input: Vec<u8>| passwalk_on(input, &["trace", "-"]).ok());
        let utf16 =
            ["\u{feff}", &text].concat().encode_utf16().flat_map(u16::to_le_bytes).collect();
        let variants = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', " \t\n").into(),
            text.replace("\n    ", "\n  \t").replace("\n  %", "\n\t%").into(),
            ["\u{feff}", text.trim_end()].concat().into(),
            utf16,
        ];
        let clean = trace(text.into());
        variants.into_iter().for_each(|variant| assert_eq!(trace(variant), clean, "{file}"));
    }
}
