//! Judging a step on generic Machine IR, which GlobalISel works on, by reading it as LLVM IR.
//!
//! Each `G_` opcode means what its namesake in IR does, on every target. The registers that the entry
//! reads become parameters, and so does the address of each global and stack slot, which makes those
//! memory that anyone may see. A function with any other kind of instruction is not read at all.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::body::{BlockId, Code, Symbol, Var};
use crate::check::{Checker, Effort, Modules, Scope};
use crate::ir;
use crate::mir::{Function, Inst, Operand, register_name};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Reason, Verdict};

/// Larger functions seldom get a proof, and the run of their object code tests them as well.
const MAX_INSTRUCTIONS: usize = 150;
const SMALL_FUNCTION: usize = 40;

const BINARY: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr",
];
/// Each opcode with its intrinsic, and with the arguments that only that has.
const INTRINSICS: [(&str, &str, &str); 18] = [
    ("smin", "smin", ""),
    ("smax", "smax", ""),
    ("umin", "umin", ""),
    ("umax", "umax", ""),
    ("fshl", "fshl", ""),
    ("fshr", "fshr", ""),
    ("bswap", "bswap", ""),
    ("bitreverse", "bitreverse", ""),
    ("ctpop", "ctpop", ""),
    ("uaddsat", "uadd.sat", ""),
    ("saddsat", "sadd.sat", ""),
    ("usubsat", "usub.sat", ""),
    ("ssubsat", "ssub.sat", ""),
    ("abs", "abs", ", i1 false"),
    ("ctlz", "ctlz", ", i1 false"),
    ("cttz", "cttz", ", i1 false"),
    ("ctlz_zero_undef", "ctlz", ", i1 true"),
    ("cttz_zero_undef", "cttz", ", i1 true"),
];

/// The two sides of a step, each as a module with one function.
pub struct GenericStep {
    modules: [String; 2],
    effort: Effort,
}

/// A value of the IR, with its type.
#[derive(Clone)]
struct Typed {
    ty: String,
    name: String,
}

/// One side as it is written.
struct Writer<'a> {
    function: &'a Function,
    types: FxHashMap<Var, String>,
    /// The name and the type of each parameter.
    params: BTreeMap<String, String>,
    /// What the present block has copied to each physical register.
    physical: FxHashMap<Var, Typed>,
    is_at_entry: bool,
    /// The type of the bits that the result defines, once a return or the other side has shown it.
    result: Option<String>,
    text: String,
    values: usize,
}

impl GenericStep {
    pub fn new(before: &Function, after: &Function) -> Option<GenericStep> {
        let size = before.insts().count().max(after.insts().count());
        if size > MAX_INSTRUCTIONS || !after.insts().any(|it| after[it].opcode.starts_with("G_")) {
            return None;
        }
        let first = Writer::read(before, None)?;
        let second = Writer::read(after, first.result.clone())?;
        let sides = [first, second];
        let mut params = sides[0].params.clone();
        for (name, ty) in &sides[1].params {
            if params.entry(name.clone()).or_insert(ty.clone()) != ty {
                return None;
            }
        }
        let params = Vec::from_iter(params.iter().map(|(name, ty)| format!("{ty} noundef {name}")))
            .join(", ");
        let module = |it: Writer| {
            format!(
                "target datalayout = \"e\"\ndefine {} @f({params}) {{\n{}}}\n",
                it.result.as_deref().unwrap_or("void"),
                it.text
            )
        };
        let effort = if size <= SMALL_FUNCTION { Effort::Normal } else { Effort::Bulk };
        Some(GenericStep { modules: sides.map(module), effort })
    }

    pub fn judge(&self, checker: &Checker, cancel: &Cancel) -> Verdict {
        let read = |text: &String| {
            let module = ir::Module::parse(text.as_str().into()).ok()?;
            verify::ir::function(&module, module.functions.first()?).ok().map(|()| module)
        };
        let [Some(before), Some(after)] = self.modules.each_ref().map(read) else {
            return Verdict::Unknown(Reason::NoMachineInterpreter);
        };
        Modules::new(&before, &after).judge_within(
            checker,
            Symbol::new("f"),
            Scope::Function,
            self.effort,
            cancel,
        )
    }
}

fn width_of(ty: &str) -> Option<u32> {
    ty.strip_prefix('i')?.parse().ok()
}

fn virtual_name(var: Var) -> String {
    format!("%\"{}\"", register_name(var))
}

impl<'a> Writer<'a> {
    fn read(function: &'a Function, result: Option<String>) -> Option<Writer<'a>> {
        let mut types = FxHashMap::default();
        for register in
            function.insts().flat_map(|it| function[it].registers()).filter(|it| it.is_def())
        {
            if let Some(var @ Var::Virtual(_)) = register.var {
                let ty = match register.suffix?.get().trim_matches(['(', ')']) {
                    "p0" => "ptr".into(),
                    scalar => format!("i{}", scalar.strip_prefix(['s', 'i'])?.parse::<u32>().ok()?),
                };
                types.insert(var, ty);
            }
        }
        let (params, physical, text) = Default::default();
        let mut writer = Writer {
            function,
            types,
            params,
            physical,
            is_at_entry: true,
            result,
            text,
            values: 0,
        };
        for block in function.blocks() {
            _ = writeln!(writer.text, "{}:", function.block_name(block));
            writer.block(block)?;
            writer.physical.clear();
            writer.is_at_entry = false;
        }
        Some(writer)
    }

    fn block(&mut self, block: BlockId) -> Option<()> {
        let function = self.function;
        let (mut condition, mut next) = (None, function.next_block(block));
        for inst in function.insts_of(block).map(|it| &function[it]).filter(|it| !it.is_debug()) {
            match inst.opcode.get() {
                "G_BRCOND" if condition.is_none() => {
                    let tested = self.operand(inst, 0)?;
                    condition =
                        Some((self.resize(tested, "i1", "zext")?, inst.destinations().next()?));
                }
                "G_BR" => next = inst.destinations().next(),
                "RET_ReallyLR" | "PseudoRET" | "RET" | "RET64" => return self.leave(inst),
                _ if condition.is_none() => self.instruction(inst)?,
                _ => return None,
            }
        }
        let label = |block| format!("label %{}", function.block_name(block));
        match (condition, next.filter(|it| function.label(block).successors.contains(it))) {
            (Some((tested, taken)), Some(next)) => {
                self.line(format!("br i1 {}, {}, {}", tested.name, label(taken), label(next)))
            }
            (None, Some(next)) => self.line(format!("br {}", label(next))),
            (None, None) if function.label(block).successors.is_empty() => {
                self.line("unreachable".into())
            }
            _ => return None,
        }
        Some(())
    }

    fn leave(&mut self, inst: &Inst) -> Option<()> {
        match Vec::from_iter(inst.registers().filter_map(|it| it.var))[..] {
            [] => self.line("ret void".into()),
            [register] => {
                let whole = self.physical.get(&register)?.clone();
                let (function, defined, full) =
                    (self.function, self.result.clone(), whole.ty.clone());
                let is_extension = |it: &&Inst| {
                    it.is("G_ANYEXT") && it.var(0).map(virtual_name).as_ref() == Some(&whole.name)
                };
                let extension = function.insts().map(|it| &function[it]).find(is_extension);
                let narrow = extension.and_then(|it| self.operand(it, 1));
                let ty = defined.or(narrow.map(|it| it.ty)).unwrap_or(whole.ty.clone());
                let value = if ty == whole.ty { whole } else { self.resize(whole, &ty, "zext")? };
                self.line(format!("ret {ty} {}", value.name));
                // One return must not decide how many bits of another count.
                if ty != full
                    && function.insts().filter(|&it| function[it].opcode == inst.opcode).count() > 1
                {
                    return None;
                }
                self.result = Some(ty);
            }
            _ => return None,
        }
        Some(())
    }

    fn line(&mut self, instruction: String) {
        _ = writeln!(self.text, "  {instruction}");
    }

    fn value(&mut self, ty: &str, instruction: String) -> Typed {
        self.values += 1;
        self.line(format!("%t{} = {instruction}", self.values));
        Typed { ty: ty.into(), name: format!("%t{}", self.values) }
    }

    fn operand(&self, inst: &Inst, index: usize) -> Option<Typed> {
        let Operand::Register(register) = inst.operands.get(index)? else { return None };
        let (Some(var), None) = (register.var, &register.part) else { return None };
        Some(Typed { ty: self.types.get(&var)?.clone(), name: virtual_name(var) })
    }

    fn word(inst: &Inst, index: usize) -> Option<&'static str> {
        if let Operand::Other(text) = inst.operands.get(index)? { Some(text.get()) } else { None }
    }

    fn resize(&mut self, value: Typed, ty: &str, extension: &str) -> Option<Typed> {
        let op = match width_of(&value.ty)?.cmp(&width_of(ty)?) {
            std::cmp::Ordering::Equal => return Some(value),
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Greater => "trunc",
        };
        Some(self.value(ty, format!("{op} {} {} to {ty}", value.ty, value.name)))
    }

    /// The upper bits may be anything, but are the same at each use.
    fn extend_anyhow(&mut self, value: Typed, ty: &str) -> Option<Typed> {
        let (width, low) = (width_of(&value.ty)?, self.resize(value.clone(), ty, "zext")?);
        if value.ty == ty {
            return Some(low);
        }
        let junk = self.value(ty, format!("freeze {ty} poison"));
        let high = self.value(ty, format!("shl {ty} {}, {width}", junk.name));
        Some(self.value(ty, format!("or {ty} {}, {}", low.name, high.name)))
    }

    fn parameter(&mut self, name: &str, ty: &str) -> Option<Typed> {
        let name = format!("%\"{}\"", name.replace(['"', '\\'], "'"));
        let is_consistent = self.params.entry(name.clone()).or_insert(ty.into()) == ty;
        if is_consistent { Some(Typed { ty: ty.into(), name }) } else { None }
    }

    /// The type in a memory operand, unless the access is volatile or atomic.
    fn access(inst: &Inst, kind: &str) -> Option<String> {
        let (_, rest) = inst.trailer.split_once(&format!(":: ({kind} ("))?;
        let ty = match rest.split(')').next()? {
            "p0" => "ptr".into(),
            scalar => format!(
                "i{}",
                scalar.strip_prefix(['s', 'i'])?.parse::<u32>().ok().filter(|it| it % 8 == 0)?
            ),
        };
        Some(ty)
    }

    fn instruction(&mut self, inst: &Inst) -> Option<()> {
        let opcode = inst.opcode.strip_prefix("G_").unwrap_or(&inst.opcode).to_lowercase();
        if opcode == "store" {
            let (ty, value, address) =
                (Self::access(inst, "store")?, self.operand(inst, 0)?, self.operand(inst, 1)?);
            let value = if value.ty == ty { value } else { self.resize(value, &ty, "zext")? };
            self.line(format!("store {ty} {}, ptr {}, align 1", value.name, address.name));
            return Some(());
        } else if inst.results != 1 || !inst.opcode.starts_with("G_") && opcode != "copy" {
            return None;
        }
        let result = inst.var(0)?;
        let Var::Virtual(_) = result else {
            if opcode != "copy" {
                return None;
            }
            let value = self.operand(inst, 1)?;
            self.physical.insert(result, value);
            self.is_at_entry = false;
            return Some(());
        };
        let ty = self.types.get(&result)?.clone();
        if opcode == "phi" {
            let pairs =
                (1..inst.operands.len()).step_by(2).map(|at| match inst.operands.get(at + 1)? {
                    Operand::Block(from) => Some(format!(
                        "[ {}, %{} ]",
                        self.operand(inst, at)?.name,
                        self.function.block_name(*from)
                    )),
                    _ => None,
                });
            let pairs = pairs.collect::<Option<Vec<_>>>()?.join(", ");
            self.line(format!("{} = phi {ty} {pairs}", virtual_name(result)));
            return Some(());
        }
        let value = self.compute(&opcode, inst, &ty).filter(|it| it.ty == ty)?;
        self.line(format!("{} = bitcast {ty} {} to {ty}", virtual_name(result), value.name));
        Some(())
    }

    fn compute(&mut self, opcode: &str, inst: &Inst, ty: &str) -> Option<Typed> {
        let constant = |name: &str| Some(Typed { ty: ty.into(), name: name.into() });
        let [a, b, c] = [1, 2, 3].map(|index| self.operand(inst, index));
        let flags = inst.flags.iter().flat_map(|it| it.get().split_whitespace());
        let flags = String::from_iter(
            flags
                .filter(|it| ["nsw", "nuw", "exact", "disjoint"].contains(it))
                .flat_map(|it| [it, " "]),
        );
        let instruction = match opcode {
            "copy" | "constant_fold_barrier" if a.is_some() => return a,
            "copy" if self.is_at_entry && self.function.inputs().contains(&inst.var(1)?) => {
                return self.parameter(register_name(inst.var(1)?), ty);
            }
            "constant" if ty == "ptr" => format!("inttoptr {} to ptr", Self::word(inst, 1)?),
            "constant" => return constant(Self::word(inst, 1)?.split_once(' ')?.1),
            "implicit_def" => return constant("undef"),
            "global_value" => {
                return self.parameter(
                    &inst.address(1).filter(|it| it.offset == 0 && it.part.is_none())?.symbol,
                    ty,
                );
            }
            "frame_index" if let Some(Operand::Stack(slot)) = inst.operands.get(1) => {
                return self.parameter(slot, ty);
            }
            "freeze" => format!("freeze {ty} {}", a?.name),
            "trunc" | "zext" | "sext" => return self.resize(a?, ty, opcode),
            "anyext" => return self.extend_anyhow(a?, ty),
            "ptrtoint" | "inttoptr" => {
                format!("{opcode} {} {} to {ty}", a.as_ref()?.ty, a.as_ref()?.name)
            }
            "ptr_add" => {
                format!(
                    "getelementptr i8, ptr {}, {} {}",
                    a?.name,
                    b.as_ref()?.ty,
                    b.as_ref()?.name
                )
            }
            "sext_inreg" | "assert_sext" | "assert_zext" => {
                let (whole, extension) =
                    (a?, if opcode == "assert_zext" { "zext" } else { "sext" });
                let part =
                    self.resize(whole.clone(), &format!("i{}", inst.immediate(2)?), extension)?;
                let extended = self.resize(part, ty, extension)?;
                if opcode == "sext_inreg" {
                    return Some(extended);
                }
                let holds =
                    self.value("i1", format!("icmp eq {ty} {}, {}", whole.name, extended.name));
                format!("select i1 {}, {ty} {}, {ty} poison", holds.name, whole.name)
            }
            "icmp" | "fcmp" => {
                let predicate = Self::word(inst, 1)?.split(['(', ')']).nth(1)?;
                let mut sides = [b?, c?];
                if opcode == "fcmp" {
                    let float = match &*sides[0].ty {
                        "i32" => "float",
                        "i64" => "double",
                        _ => return None,
                    };
                    sides = sides.map(|it| {
                        self.value(float, format!("bitcast {} {} to {float}", it.ty, it.name))
                    });
                }
                let [left, right] = sides;
                let holds = self.value(
                    "i1",
                    format!("{opcode} {predicate} {} {}, {}", left.ty, left.name, right.name),
                );
                return self.resize(holds, ty, "zext");
            }
            "select" => format!(
                "select i1 {}, {ty} {}, {ty} {}",
                self.resize(a?, "i1", "zext")?.name,
                b?.name,
                c?.name
            ),
            "load" | "zextload" | "sextload" => {
                let loaded = Self::access(inst, "load")?;
                let value = self.value(&loaded, format!("load {loaded}, ptr {}, align 1", a?.name));
                return match opcode.strip_suffix("load")? {
                    _ if loaded == ty => Some(value),
                    "" => self.extend_anyhow(value, ty),
                    extension => self.resize(value, ty, extension),
                };
            }
            "rotl" | "rotr" if width_of(ty)?.is_power_of_two() => {
                let (value, amount) = (a?.name, self.resize(b?, ty, "zext")?.name);
                format!(
                    "call {ty} @llvm.fsh{}.{ty}({ty} {value}, {ty} {value}, {ty} {amount})",
                    &opcode[3..]
                )
            }
            // The amount of a shift may have a type of its own.
            _ if BINARY.contains(&opcode) => {
                format!("{opcode} {flags}{ty} {}, {}", a?.name, self.resize(b?, ty, "zext")?.name)
            }
            _ => {
                let (_, name, more) = INTRINSICS.iter().find(|it| it.0 == opcode)?;
                let args = (1..inst.operands.len()).map(|at| {
                    Some(format!("{ty} {}", self.operand(inst, at).filter(|it| it.ty == ty)?.name))
                });
                format!(
                    "call {ty} @llvm.{name}.{ty}({}{more})",
                    args.collect::<Option<Vec<_>>>()?.join(", ")
                )
            }
        };
        Some(self.value(ty, instruction))
    }
}
