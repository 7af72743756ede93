//! MIR to text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::parse::live_ins_start;
use super::{Address, Function, Label, Module, Operand, Register, RegisterFlags, register_name};
use crate::body::{InstId, Span, Spelling, newline_of, splice};

impl Module {
    /// The file's text. `changed` has, for each of its functions, the version to write instead.
    pub fn print(&self, changed: &[Option<&Function>]) -> Cow<'_, str> {
        let source = &*self.ir.source;
        let mut replaced = Vec::new();
        for (input, output) in
            self.functions.iter().zip(changed).filter_map(|(a, b)| Some((a, (*b)?)))
        {
            replaced.extend(changed_classes(output));
            replaced.push((input.header().body, body(input, output, newline_of(source))));
        }
        splice(source, Span::from(0..source.len()), replaced).into()
    }
}

/// LLVM refuses a register that has one class in `registers:` and another in the body.
fn changed_classes(function: &Function) -> Vec<(Span, String)> {
    let defs =
        function.insts().flat_map(|inst| function[inst].registers()).filter(|it| it.is_def());
    let changed = defs.filter_map(|def| {
        let (class, &(listed, span)) = (def.class?, function.header().classes.get(&def.var?)?);
        if class != listed { Some((span, class.to_string())) } else { None }
    });
    changed.collect()
}

fn body(input: &Function, function: &Function, newline: &str) -> String {
    let (mut text, mut orphans) = (String::new(), function.orphaned_lines(input));
    // YAML ends the body at a line that is indented less than its first.
    let indent = input.entry().map_or("  ", |entry| indent_of(input.label(entry)));
    let (before_label, before_inst) =
        ([newline, indent].concat(), [newline, indent, "  "].concat());
    for block in function.blocks() {
        let it = function.label(block);
        let written = label(it, newline);
        if it.spelling.before().is_empty() {
            let lines: Vec<_> = written.lines().map(str::trim).collect();
            text.extend([before_label.as_str(), &lines.join(&before_inst)]);
        } else {
            text.extend([it.spelling.before(), &written, it.spelling.after()]);
        }
        for id in function.insts_of(block) {
            for comments in orphans.remove(&id).unwrap_or_default() {
                // A comment may have ended on the line of the instruction that is gone.
                let is_open = comments.rfind("/*") > comments.rfind("*/");
                text.extend([comments, if is_open { " */" } else { "" }]);
            }
            let spelling = function[id].spelling.as_ref();
            // What shared a line with a label or a brace may have another neighbour now.
            let before = spelling.map(Spelling::before).filter(|before| before.contains('\n'));
            text.extend([before.unwrap_or(&before_inst), &inst(function, id)]);
            text.extend(spelling.map(Spelling::after));
        }
    }
    text
}

fn indent_of(label: &Label) -> &str {
    let line = label.spelling.before().rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

pub fn label<'a>(label: &'a Label, newline: &str) -> Cow<'a, str> {
    if let Some(text) = label.spelling.text() {
        return text.into();
    }
    let without_live_ins = |line: &'a str| match live_ins_start(line) {
        Some(start) => Some(line[..start].trim_end()).filter(|rest| !rest.is_empty()),
        None => Some(line),
    };
    let old = label.spelling.span.of(&label.spelling.whole.source).lines();
    let mut lines: Vec<_> = old.filter_map(without_live_ins).collect();
    let names: Vec<_> = label.live_ins.iter().map(|&var| register_name(var)).collect();
    let live_ins = format!("{}  liveins: {}", indent_of(label), names.join(", "));
    if !names.is_empty() {
        lines.push(&live_ins);
    }
    lines.join(newline).into()
}

pub fn inst(function: &Function, id: InstId) -> Cow<'_, str> {
    let inst = &function[id];
    if let Some(text) = inst.spelling.as_ref().and_then(Spelling::text) {
        return text.into();
    }
    let spell = |operand: &Operand, is_result| match *operand {
        Operand::Register(it) if is_result => {
            Register { flags: it.flags - RegisterFlags::DEF, ..it }.to_string()
        }
        Operand::Register(it) => it.to_string(),
        Operand::Immediate(value, None) => value.to_string(),
        Operand::Immediate(value, Some(comment)) => format!("{value} {comment}"),
        Operand::Block(block) => format!("%{}", function.label(block).name),
        Operand::Address(address) => format!("{address:#}"),
        Operand::Stack(text) | Operand::Mask(text) | Operand::Other(text) => text.to_string(),
    };
    let list = |operands: &[Operand], are_results| {
        operands.iter().map(|it| spell(it, are_results)).collect::<Vec<_>>().join(", ")
    };
    let (results, inputs) = inst.operands.split_at(inst.results);
    let mut text = list(results, true);
    text.push_str(if results.is_empty() { "" } else { " = " });
    _ = write!(text, "{}{}", inst.flags.as_deref().unwrap_or_default(), inst.opcode);
    text.extend([if inputs.is_empty() { "" } else { " " }, &list(inputs, false), &inst.trailer]);
    text.into()
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut flags = self.flags;
        for (word, flag) in RegisterFlags::KEYWORDS {
            if flags.contains(flag) {
                flags -= flag;
                write!(f, "{word} ")?;
            }
        }
        f.write_str(self.var.map_or("$noreg", register_name))?;
        self.part.iter().try_for_each(|part| write!(f, ".{part}"))?;
        self.class.iter().try_for_each(|class| write!(f, ":{class}"))?;
        f.write_str(self.suffix.as_deref().unwrap_or_default())
    }
}

/// The symbol and its offset. The alternate form has the target flags too.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(part) = self.part
            && f.alternate()
        {
            write!(f, "target-flags({part}) ")?;
        }
        match self.offset {
            0 => write!(f, "{}", self.symbol),
            1.. => write!(f, "{} + {}", self.symbol, self.offset),
            _ => write!(f, "{} - {}", self.symbol, self.offset.unsigned_abs()),
        }
    }
}
