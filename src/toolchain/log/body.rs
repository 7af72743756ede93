//! The lines under a banner: a whole module, some functions, or the blocks of a loop.

use super::{DumpedCode, FunctionDump, ModuleDump};
use crate::body::Symbol;
use crate::ir;

pub const MACHINE_START: &str = "# Machine code for function ";

/// The part of a dump that has been read so far.
#[derive(Default)]
pub struct Body {
    is_module: bool,
    is_loop: bool,
    /// The module, or else the function that is being read.
    text: String,
    inside: Inside,
    functions: Vec<(Symbol, FunctionDump)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Inside {
    #[default]
    Nothing,
    IrFunction(Symbol),
    MachineFunction(Symbol),
    /// From LLVM 23 on, module-level assembly may be a block of lines.
    ModuleAssembly,
}

impl Body {
    /// Returns whether `line` is part of the dump.
    pub fn take(&mut self, line: &str) -> bool {
        if self.inside == Inside::ModuleAssembly && !line.starts_with([' ', '\t']) {
            self.inside = Inside::Nothing;
        }
        match self.inside {
            Inside::Nothing => return self.take_between_functions(line),
            _ => self.text.extend([line, "\n"]),
        }
        match self.inside {
            Inside::IrFunction(_) if line == "}" && self.is_module => self.inside = Inside::Nothing,
            Inside::IrFunction(name) if line == "}" => self.end_function(name, FunctionDump::Ir),
            Inside::MachineFunction(name) if line.starts_with("# End machine code") => {
                self.end_function(name, FunctionDump::Machine);
            }
            _ => {}
        }
        true
    }

    pub fn shows_only_loop(&self) -> bool {
        self.is_loop && !self.is_module && self.functions.is_empty()
    }

    pub fn finish(self) -> DumpedCode {
        if self.is_module {
            return DumpedCode::Module(ModuleDump::new(format!("{}\n", self.text.trim_end())));
        }
        DumpedCode::Functions(self.functions)
    }

    fn take_between_functions(&mut self, line: &str) -> bool {
        self.is_module |= line.starts_with("; ModuleID");
        self.is_loop |= line == "; Loop:" || line == "; Preheader:";
        if let Some(rest) = line.strip_prefix(MACHINE_START) {
            let name = rest.rsplit_once(':').map_or(rest, |it| it.0);
            self.inside = Inside::MachineFunction(Symbol::new(name));
        } else if line.starts_with("define ") {
            self.inside = ir::defined_name(line).map_or(Inside::Nothing, Inside::IrFunction);
        } else if self.is_module && line.starts_with("module asm") {
            self.inside = Inside::ModuleAssembly;
        } else if !is_top_level(line) && !self.is_loop {
            return line.starts_with(" (loop:") || line.starts_with(" (function:");
        } else if !self.is_module {
            // The line above a function says what the `#N` in its header means.
            self.text.clear();
            if !line.starts_with("; Function Attrs:") {
                return true;
            }
        }
        self.text.extend([line, "\n"]);
        true
    }

    fn end_function(&mut self, name: Symbol, kind: fn(std::sync::Arc<str>) -> FunctionDump) {
        self.functions.push((name, kind(std::mem::take(&mut self.text).into())));
        self.inside = Inside::Nothing;
    }
}

/// Whether a line can stand in a module, outside its functions.
fn is_top_level(line: &str) -> bool {
    const STARTS: [&str; 7] =
        [";", "declare ", "attributes ", "source_filename ", "target ", "uselistorder", "^"];
    line.is_empty()
        || STARTS.iter().any(|start| line.starts_with(start))
        || line.starts_with(['!', '@', '$', '%']) && line.contains(" = ")
}
