use super::Printer;
use crate::body::{Code, Place};
use crate::ir::{BinaryOp, Const, Function, Inst, Ir, Module, Op, Type};
use crate::walk::{self, Detail, Editor, Recorder, Rule};

#[test]
fn every_instruction_prints_as_llvm_prints_it() {
    let files = [
        include_str!("../../../tests/ir/everything.ll"),
        include_str!("../../../tests/ir/typed-pointers.ll"),
        include_str!("../../../tests/llvm23/syntax.ll"),
    ];
    for file in files {
        for function in &Module::parse(file.into()).unwrap().functions {
            for inst in function.insts() {
                let printed = Printer::on_screen(function).inst(inst).to_string();
                assert_eq!(printed, function.inst_text(inst));
            }
        }
    }
}

/// The module's text after one step on its last function.
fn after(text: &str, step: impl FnOnce(&mut Editor<Ir>, &Function)) -> String {
    let module = Module::parse(text.into()).unwrap();
    let input = module.functions.last().unwrap();
    let mut cx = Recorder::new(input.clone(), Detail::Rules, &[]);
    let why = cx.why("");
    cx.step(Rule { name: "", family: "" }, None, why, |edit| step(edit, input)).unwrap();
    let (_, function) = cx.finish();
    let mut changed = vec![None; module.functions.len() - 1];
    changed.push(walk::Recordable::body(&function));
    module.print(&changed).into_owned()
}

fn insert_unnamed_value(edit: &mut Editor<Ir>, input: &Function) {
    let zero = Const::zero(Type::I8).into();
    let inst = Inst::new(Op::Binary(BinaryOp::Add), Type::I8, [zero, zero]);
    edit.insert(inst, Place::Before(input.insts().next().unwrap()));
}

#[test]
fn a_new_value_renumbers_values_blocks_and_block_addresses_but_not_types() {
    let text = "%1 = type { i8 }
@address = global ptr blockaddress(@f, %2)
define void @f() {
  %1 = alloca %1 ; the slot
  br label %2
2:        ; preds = %0
  store ptr blockaddress(@f, %2), ptr %1
  ret   void
}";
    let expected = "%1 = type { i8 }
@address = global ptr blockaddress(@f, %3)
define void @f() {
  %1 = add i8 0, 0
  %2 = alloca %1 ; the slot
  br label %3
3:        ; preds = %0
  store ptr blockaddress(@f, %3), ptr %2
  ret   void
}";
    assert_eq!(after(text, insert_unnamed_value), expected);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(after(&crlf(text), insert_unnamed_value), crlf(expected));
}

#[test]
fn comments_outlive_the_instruction_below_them_and_never_swallow_the_next() {
    let text = "define void @f() {\n; CHECK: ret\n  %dead = add i8 1, 2 ret void }";
    let erase_first =
        |edit: &mut Editor<Ir>, input: &Function| edit.erase(input.insts().next().unwrap());
    assert_eq!(after(text, erase_first), "define void @f() {\n; CHECK: ret\n ret void }");
}
