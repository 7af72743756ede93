//! Machine functions that passwalk's own back end makes, and the `.mir` file that llc takes them in.
//!
//! They have no YAML document of their own until they are written out. The header lists the stack
//! slots of `alloca`s, and any slot after those holds one spilled register.

use std::fmt::Write;
use std::sync::Arc;

use super::{Function, Header, Label, Operand, register_name};
use crate::arch::Arch;
use crate::body::{BlockId, Code, Snippet, Span, Spelling, Successors, Symbol, Var};
use crate::ir;

/// The one target of the back end.
pub const GENERATED_ARCH: Arch = Arch::RiscV64;
const TARGET_LINE: &str = "target: riscv64";
const TRIPLE: &str = "riscv64-unknown-linux-gnu";
/// What takes the place of another target's CPU in the attributes of functions.
const CPU_ATTRIBUTES: [(&str, &str); 3] =
    [("target-cpu", "generic-rv64"), ("target-features", "+m"), ("tune-cpu", "generic-rv64")];
const SPILL_SLOT: StackSlot = StackSlot { size: 8, align: 8 };

/// Some bytes of a function's frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackSlot {
    pub size: u64,
    pub align: u64,
}

/// How an operand names the slot of this number.
pub fn slot_name(number: usize) -> Symbol {
    Symbol::new(&format!("%stack.{number}"))
}

fn slot_number(name: Symbol) -> Option<usize> {
    name.strip_prefix("%stack.")?.parse().ok()
}

impl Header {
    pub fn generated(name: Symbol, allocas: Vec<StackSlot>) -> Header {
        Header {
            name,
            arch: Some(GENERATED_ARCH),
            tracks_liveness: true,
            undefined: Default::default(),
            classes: Default::default(),
            allocas: Some(allocas),
            document: Snippet::default(),
            body: Span::default(),
        }
    }

    /// Whether only the loads and stores that name this slot can reach it.
    pub fn is_spill_slot(&self, slot: Symbol) -> bool {
        self.allocas.as_ref().zip(slot_number(slot)).is_some_and(|(all, at)| at >= all.len())
    }

    /// The lines that a generated function shows below its name.
    pub(super) fn frame_text(&self) -> String {
        let Some(allocas) = &self.allocas else { return String::new() };
        let slots = allocas.iter().enumerate().map(|(number, StackSlot { size, align })| {
            format!("\n{}: size {size}, align {align}", slot_name(number))
        });
        format!("\n{TARGET_LINE}{}", String::from_iter(slots))
    }

    /// The header of a function whose `text` starts with [`Header::frame_text`].
    pub(super) fn of_frame_text(name: Symbol, text: &str) -> Option<Header> {
        let mut lines = text.lines().skip(1);
        lines.next().filter(|&it| it == TARGET_LINE)?;
        let slots = lines.map_while(|line| {
            let (size, align) = line.split_once(": size ")?.1.split_once(", align ")?;
            Some(StackSlot { size: size.parse().ok()?, align: align.parse().ok()? })
        });
        Some(Header::generated(name, slots.collect()))
    }
}

impl Label {
    /// In a generated function, a block's number is its id. Without `successors:`, llc would take
    /// a block that does not return to fall into the next.
    pub fn generated(
        id: BlockId,
        successors: Successors,
        returns: bool,
        live_ins: &[Var],
    ) -> Label {
        let name = |id: &BlockId| format!("bb.{}", id.as_u32());
        let mut text = format!("{}:", name(&id));
        if !returns {
            let listed = Vec::from_iter(successors.iter().map(|it| format!(" %{}", name(it))));
            _ = write!(text, "\n  successors:{}", listed.join(","));
        }
        if !live_ins.is_empty() {
            let listed = Vec::from_iter(live_ins.iter().map(|&it| register_name(it)));
            _ = write!(text, "\n  liveins: {}", listed.join(", "));
        }
        let (name, spelling) = (Symbol::new(&name(&id)), Spelling::alone(&text));
        Label { name, successors, live_ins: live_ins.to_vec(), spelling }
    }
}

impl Function {
    /// How many stack slots a generated function has, for `alloca`s and for spills.
    pub fn slot_count(&self) -> usize {
        let named = self.insts().flat_map(|id| &self[id].operands).filter_map(|it| match it {
            Operand::Stack(slot) => Some(slot_number(*slot)? + 1),
            _ => None,
        });
        named.chain(self.header().allocas.as_ref().map(Vec::len)).max().unwrap_or(0)
    }
}

/// A file of generated `functions`. `module` is the text of the IR that they were selected from.
pub fn generated_file(module: &str, functions: &[&Function]) -> String {
    let module: Arc<str> = module.into();
    let parsed = ir::Module::parse(module.clone()).unwrap_or_default();
    let is_own_target = parsed.arch() == Some(GENERATED_ARCH);
    // llc wants a machine function for each definition.
    let embedded = if functions.len() < parsed.functions.len() {
        let names = functions.iter().map(|it| ir::spell(it.name().as_bytes()));
        ir::extract(&parsed, &Vec::from_iter(names), ir::Callees::Declared, &[])
    } else {
        module.to_string()
    };
    let mut file = String::from("--- |\n  ; The IR that the machine code was selected from.\n");
    if !is_own_target {
        _ = writeln!(file, "  target triple = \"{TRIPLE}\"");
    }
    for line in embedded.lines() {
        if is_own_target {
            _ = writeln!(file, "{}", format!("  {line}").trim_end());
        } else if !line.trim_start().starts_with("target ") {
            _ = writeln!(file, "{}", format!("  {}", with_risc_v_cpu(line)).trim_end());
        }
    }
    file.push_str("...\n");
    functions.iter().for_each(|function| write_document(&mut file, function));
    file
}

fn with_risc_v_cpu(line: &str) -> String {
    let mut line = line.to_owned();
    for (key, value) in CPU_ATTRIBUTES {
        let key = format!("\"{key}\"=\"");
        if let Some((before, rest)) = line.split_once(&key)
            && let Some((_, after)) = rest.split_once('"')
        {
            line = format!("{before}{key}{value}\"{after}");
        }
    }
    line
}

fn write_document(file: &mut String, function: &Function) {
    let name = function.name().replace('\'', "''");
    _ = writeln!(file, "---\nname: '{name}'\ntracksRegLiveness: true");
    let mut operands = function.insts().flat_map(|id| &function[id].operands);
    if operands.any(|it| matches!(it, Operand::Mask(_))) {
        file.push_str("frameInfo:\n  adjustsStack: true\n  hasCalls: true\n");
    }
    let allocas = function.header().allocas.as_deref().unwrap_or_default();
    for id in 0..function.slot_count() {
        let kind = if id < allocas.len() { "default" } else { "spill-slot" };
        let StackSlot { size, align } = allocas.get(id).unwrap_or(&SPILL_SLOT);
        file.push_str(if id == 0 { "stack:\n" } else { "" });
        _ = writeln!(file, "  - {{ id: {id}, type: {kind}, size: {size}, alignment: {align} }}");
    }
    file.push_str("body: |\n");
    for block in function.blocks() {
        function.label_text(block).lines().for_each(|line| _ = writeln!(file, "  {line}"));
        function
            .insts_of(block)
            .for_each(|id| _ = writeln!(file, "    {}", function.inst_text(id)));
    }
    file.push_str("...\n");
}
