//! Bale info, as Intel's pass prints it with `-print-baling-info`.

use std::fmt::Write;

use super::Printer;
use super::module::renumber;
use crate::body::Code;
use crate::ir::{Access, Function, Module, Op};

impl Module {
    pub fn baling_info(&self, function: &Function) -> String {
        let numbers = renumber(function);
        let printer = Printer::renumbered(function, &numbers);
        let mut lines = String::new();
        for id in function.insts() {
            let Some(info) = function[id].bale else { continue };
            // LLVM prints the alignment that the input leaves to the type.
            let mut inst = function[id].clone();
            if let Op::Store(Access { align: align @ None, .. }) = &mut inst.op {
                *align = self.layout_of(function.type_of(inst.operands[0])).map(|it| it.align);
            }
            _ = write!(lines, "  {}: {}", printer.inst_as(id, &inst), info.ty.dumped());
            info.baled().for_each(|operand| _ = write!(lines, " {operand}"));
            lines.push('\n');
        }
        if !lines.is_empty() {
            lines.insert_str(0, &format!("bales in function: {}:\n", function.name()));
        }
        format!("GenXBaling dump start\n{lines}GenXBaling dump end\n")
    }
}
