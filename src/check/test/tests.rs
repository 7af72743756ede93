use super::*;
use crate::ir::Module;

fn verdict_on(text: &str) -> Verdict {
    let (module, cancel) = (Module::parse(text.into()).unwrap(), Cancel::default());
    let [before, after] = ["src", "tgt"].map(|name| module.definition(Symbol::new(name)).unwrap());
    let claim = Claim::whole(&module, before, after);
    let mut search = Search::new(&claim, &Insts::default(), Effort::Normal, &cancel);
    search.first_look(true).unwrap_or_else(|| search.finish())
}

#[test]
fn each_pair_gets_the_verdict_in_its_first_line() {
    for text in include_str!("../../../tests/refinement/pairs.ll").split("\n\n").skip(1) {
        let (expected, found) = (text[2..].split(':').next().unwrap(), verdict_on(text));
        let name = match &found {
            Verdict::Wrong(witness) => format!("wrong {}", witness.kind),
            _ if expected == "not wrong" => expected.to_owned(),
            other => other.name().to_owned(),
        };
        assert_eq!(name, expected, "{text}\n{found:?}");
    }
}

#[test]
fn a_witness_is_shrunk() {
    let text = "define i32 @src(i32 %x, i32 %y) { %r = ashr i32 %x, 3  ret i32 %r }
                define i32 @tgt(i32 %x, i32 %y) { %r = sdiv i32 %x, 8  ret i32 %r }";
    let Verdict::Wrong(witness) = verdict_on(text) else { panic!("not found") };
    let inputs: Vec<_> =
        witness.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    assert_eq!(inputs, ["%x = i32 -1", "%y = i32 0"]);
    assert_eq!((&*witness.before.outcome, &*witness.after.outcome), ("i32 -1", "i32 0"));
}
