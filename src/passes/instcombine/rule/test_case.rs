//! Writing a function that has the shape of a pattern, by choosing types, constants and flags.

use std::fmt::Write;

use super::build::{can_cast, has_immediate, intrinsic_name};
use super::choices::Choices;
use super::traits::{Traits, has_float_operands};
use super::{Condition, InstPattern, MAX_SLOTS, Opcode, Pattern, Rewrite, Slot};
use crate::ir::{Flags, FloatKind, Intrinsic, Type, TypeKind};

const INT_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
#[rustfmt::skip]
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
];
/// A float has too many values to try them all. These are exact in every format.
const FLOATS: [&str; 7] = [
    "0.0",
    "-0.0",
    "1.0",
    "-2.5",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];

const ALL_NATIVE: &str = "target datalayout = \"n2:3:4:5:8:16:32:64\"\n";

/// Which test cases are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    Scalars,
    /// Only the test cases that have a vector somewhere.
    Vectors,
}

/// The text of a function that a pattern should match.
pub struct TestCase {
    /// A module of one function, which returns the pattern's root.
    pub text: String,
    /// How many inputs that function has, poison included.
    pub inputs: u64,
}

impl TestCase {
    /// `None` if these choices do not fit together.
    pub fn of(
        rewrite: &Rewrite,
        traits: &Traits,
        widths: &[u32],
        lanes: Lanes,
        choices: &mut Choices,
    ) -> Option<TestCase> {
        let mut writer = Writer {
            rewrite,
            traits,
            types: types(traits, widths, lanes, choices.is_random()),
            kept: kept_flags(traits.kept, choices)?,
            choices,
            bound: Default::default(),
            params: Vec::new(),
            declarations: Vec::new(),
            body: String::new(),
            inputs: 1,
            has_vector: false,
        };
        let ty = writer.some_type(|ty| gives(rewrite.pattern.opcode, ty))?;
        let root = writer.inst(&rewrite.pattern, ty)?;
        if writer.has_vector != (lanes == Lanes::Vectors) {
            return None;
        }
        let has_layout = traits.asks_native && !writer.choices.sometimes();
        let Writer { params, declarations, body, inputs, .. } = writer;
        let (params, declarations) = (params.join(", "), declarations.concat());
        let layout = if has_layout { ALL_NATIVE } else { "" };
        let text = format!(
            "{layout}define {ty} @src({params}) {{\n{body}  ret {ty} {root}\n}}\n{declarations}"
        );
        Some(TestCase { text, inputs })
    }
}

/// The types to try. Of the floats, only `half` is tried, unless a conversion needs a wider one or
/// this is a sample.
fn types(traits: &Traits, widths: &[u32], lanes: Lanes, is_sample: bool) -> Vec<Type> {
    let floats = match traits.has_floats {
        _ if is_sample => &[FloatKind::Half, FloatKind::Float, FloatKind::Double][..],
        true if traits.converts_floats => &[FloatKind::Half, FloatKind::Float, FloatKind::Double],
        true => &[FloatKind::Half],
        false => &[],
    };
    let mut scalars: Vec<_> = widths.iter().map(|&width| Type::int(width)).collect();
    scalars.extend(floats.iter().map(|&kind| Type::of(TypeKind::Float(kind))));
    if traits.has_pointers || is_sample {
        scalars.push(Type::PTR);
    }
    let lengths: &[u32] = match lanes {
        Lanes::Scalars => &[],
        Lanes::Vectors if is_sample && traits.sees_lanes => &[2, 4],
        Lanes::Vectors => &[2],
    };
    let vectors =
        lengths.iter().flat_map(|&it| scalars.iter().map(move |&ty| Type::vector(ty, it)));
    scalars.iter().copied().chain(vectors).collect()
}

/// A flag that the result does not take over only makes the pattern less defined, so it is left out.
fn kept_flags(kept: Flags, choices: &mut Choices) -> Option<Flags> {
    let mut flags = Flags::empty();
    for flag in (kept - Flags::FAST).iter() {
        flags |= choices.among(&[Flags::empty(), flag])?;
    }
    if kept.intersects(Flags::FAST) {
        flags |= choices.among(&[Flags::empty(), Flags::NNAN, Flags::NINF, Flags::NSZ])?;
    }
    Some(flags)
}

/// Whether an instruction can have a result of this type.
fn gives(opcode: Opcode, ty: Type) -> bool {
    match opcode {
        Opcode::ICmp | Opcode::FCmp => ty.scalar() == Type::I1,
        Opcode::Select | Opcode::Freeze | Opcode::Cast(_) => true,
        Opcode::Intrinsic(Intrinsic::Bswap) => ty.int_width().is_some_and(|it| it % 16 == 0),
        _ if has_float_operands(opcode) => ty.float_kind().is_some(),
        _ => ty.int_width().is_some(),
    }
}

/// What an analysis can find out about an argument, by the way that it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Nothing,
    Defined,
    Zeros,
    Ones,
    OneBit,
}

struct Writer<'a> {
    rewrite: &'a Rewrite,
    traits: &'a Traits,
    types: Vec<Type>,
    kept: Flags,
    choices: &'a mut Choices,
    /// By slot: the type, and the spelling of a value or a predicate.
    bound: [Option<(Type, String)>; MAX_SLOTS],
    params: Vec<String>,
    declarations: Vec<String>,
    body: String,
    inputs: u64,
    has_vector: bool,
}

impl Writer<'_> {
    fn some_type(&mut self, fits: impl Fn(Type) -> bool) -> Option<Type> {
        let types: Vec<_> = self.types.iter().copied().filter(|&ty| fits(ty)).collect();
        self.choices.among(&types).inspect(|ty| self.has_vector |= ty.is_vector())
    }

    fn inst(&mut self, inst: &InstPattern, ty: Type) -> Option<String> {
        let types = self.operand_types(inst, ty)?;
        let predicate = match (inst.opcode, &inst.detail) {
            (Opcode::ICmp, Some(detail)) => self.predicate(detail, &INT_PREDICATES)?,
            (Opcode::FCmp, Some(detail)) => self.predicate(detail, &FLOAT_PREDICATES)?,
            (_, Some(detail)) if self.has_type(detail, ty) => String::new(),
            (_, Some(_)) => return None,
            (_, None) => String::new(),
        };
        let flags = self.flags(inst, types[1])?;
        let mut operands = Vec::new();
        for (index, (operand, ty)) in inst.operands.iter().zip(types).enumerate() {
            let is_immediate =
                index == 1 && matches!(inst.opcode, Opcode::Intrinsic(it) if has_immediate(it));
            let value = match operand {
                Pattern::Any(slot) if is_immediate => {
                    self.operand(&Pattern::Constant(*slot), ty)?
                }
                _ => self.operand(operand, ty)?,
            };
            let is_bare = index == 1
                && matches!(inst.opcode, Opcode::Binary(_) | Opcode::ICmp | Opcode::FCmp);
            operands.push(if is_bare { value } else { format!("{ty} {value}") });
        }
        let operands = operands.join(", ");
        let code = match inst.opcode {
            Opcode::Binary(op) => format!("{op}{flags} {operands}"),
            Opcode::Cast(op) => format!("{op}{flags} {operands} to {ty}"),
            Opcode::ICmp => format!("icmp{flags} {predicate} {operands}"),
            Opcode::FCmp => format!("fcmp{flags} {predicate} {operands}"),
            Opcode::FNeg => format!("fneg{flags} {operands}"),
            Opcode::Select => format!("select{flags} {operands}"),
            Opcode::Freeze => format!("freeze {operands}"),
            Opcode::Intrinsic(intrinsic) => {
                let callee = self.declare(intrinsic, ty, &types[..inst.operands.len()]);
                format!("call{flags} {ty} @{callee}({operands})")
            }
        };
        let name = self.name(inst.slot);
        _ = writeln!(self.body, "  {name} = {code}");
        if self.traits.asks_uses && inst.slot != 0 && self.choices.sometimes() {
            _ = writeln!(self.body, "  {name}$ = freeze {ty} {name}");
        }
        Some(self.bind(inst.slot, ty, name))
    }

    fn operand_types(&mut self, inst: &InstPattern, ty: Type) -> Option<[Type; 3]> {
        if !gives(inst.opcode, ty) {
            return None;
        }
        let mask = ty.with_scalar(Type::I1);
        let is_compared = |it: Type| it.with_scalar(Type::I1) == mask;
        Some(match inst.opcode {
            Opcode::Cast(op) => [self.some_type(|from| can_cast(op, from, ty))?; 3],
            Opcode::ICmp => [self.some_type(|it| is_compared(it) && it.float_kind().is_none())?; 3],
            Opcode::FCmp => [self.some_type(|it| is_compared(it) && it.float_kind().is_some())?; 3],
            Opcode::Select if ty.is_vector() => [self.choices.among(&[mask, Type::I1])?, ty, ty],
            Opcode::Select => [Type::I1, ty, ty],
            Opcode::Intrinsic(intrinsic) if has_immediate(intrinsic) => [ty, Type::I1, ty],
            _ => [ty; 3],
        })
    }

    /// An instruction that the result goes on using brings along whatever flags it has.
    fn flags(&mut self, inst: &InstPattern, operand: Type) -> Option<Flags> {
        let mut allowed = inst.opcode.allowed_flags();
        if operand.float_kind().is_none() {
            allowed -= Flags::FAST;
        }
        let required = self.rewrite.conditions.iter().filter_map(|condition| match condition {
            Condition::Flags(slot, flags) if *slot == inst.slot => Some(*flags),
            _ => None,
        });
        let mut flags = required.collect::<Flags>() | self.kept & allowed;
        let poisoning = allowed - (Flags::FAST - Flags::NNAN - Flags::NINF);
        if self.rewrite.keeps_matched && inst.slot != 0 && !flags.contains(poisoning) {
            flags |= self.choices.among(&[Flags::empty(), poisoning])?;
        }
        Some(flags)
    }

    fn declare(&mut self, intrinsic: Intrinsic, ty: Type, params: &[Type]) -> String {
        let name = intrinsic_name(intrinsic, ty);
        let params: Vec<_> = params.iter().map(Type::to_string).collect();
        let line = format!("declare {ty} @{name}({})\n", params.join(", "));
        if !self.declarations.contains(&line) {
            self.declarations.push(line);
        }
        name
    }

    fn predicate(&mut self, pattern: &Pattern, all: &[&str]) -> Option<String> {
        match *pattern {
            Pattern::Predicate(predicate) => Some(predicate.to_string()),
            Pattern::Any(slot) => {
                let chosen = self.choices.among(all)?.to_owned();
                Some(self.bind(slot, Type::VOID, chosen))
            }
            _ => self.operand(pattern, Type::VOID),
        }
    }

    fn has_type(&mut self, pattern: &Pattern, ty: Type) -> bool {
        match *pattern {
            Pattern::Width(width) => ty.int_width() == Some(width),
            Pattern::Any(slot) | Pattern::Same(slot) => {
                self.bound[slot].get_or_insert((ty.scalar(), String::new())).0 == ty.scalar()
            }
            _ => false,
        }
    }

    fn operand(&mut self, pattern: &Pattern, ty: Type) -> Option<String> {
        match pattern {
            Pattern::Inst(inst) => self.inst(inst, ty),
            Pattern::Typed(parts) => {
                if self.has_type(&parts[0], ty) {
                    self.operand(&parts[1], ty)
                } else {
                    None
                }
            }
            Pattern::Literal(literal) => {
                Some(self.in_every_lane(ty, literal.at(ty.scalar())?.to_string()))
            }
            &Pattern::Same(slot) => self.bound[slot].clone().filter(|it| it.0 == ty).map(|it| it.1),
            &Pattern::Any(slot) => {
                let value = self.stand_in(ty).unwrap_or_else(|| self.argument(slot, ty));
                Some(self.bind(slot, ty, value))
            }
            &Pattern::Constant(slot) => {
                let value = self.constant(ty)?;
                Some(self.bind(slot, ty, value))
            }
            Pattern::Predicate(_) | Pattern::Width(_) => None,
        }
    }

    fn constant(&mut self, ty: Type) -> Option<String> {
        let lane = match ty.int_width() {
            Some(width) => self.choices.int(width).to_string(),
            None => ty.float_kind().and(self.choices.among(&FLOATS))?.to_owned(),
        };
        Some(self.in_every_lane(ty, lane))
    }

    /// Or in all but the last, since a constant matches where a lane is poison.
    fn in_every_lane(&mut self, ty: Type, lane: String) -> String {
        let Some(length) = ty.lanes() else { return lane };
        let last = if self.choices.sometimes() { "poison" } else { &lane };
        let scalar = ty.scalar();
        format!("<{}{scalar} {last}>", format!("{scalar} {lane}, ").repeat(length as usize - 1))
    }

    /// A constant or an earlier value in place of an argument, where a guard can tell.
    fn stand_in(&mut self, ty: Type) -> Option<String> {
        if self.traits.asks_constant && self.choices.sometimes() {
            return self.constant(ty);
        }
        if !self.traits.asks_same || !self.choices.sometimes() {
            return None;
        }
        let earlier = self.bound.iter().flatten().filter(|it| it.0 == ty && !it.1.is_empty());
        self.choices.among(&earlier.collect::<Vec<_>>()).map(|it| it.1.clone())
    }

    /// Nothing is known of a plain argument, so one that a guard asks about is also tried masked,
    /// and as a positive power of two.
    fn argument(&mut self, slot: Slot, ty: Type) -> String {
        let name = self.name(slot);
        let values = ty.int_width().and_then(|width| 1u64.checked_shl(width));
        let of_lane = values.map_or(u64::MAX, |count| count + 1);
        self.inputs = self.inputs.saturating_mul(of_lane.saturating_pow(ty.lanes().unwrap_or(1)));
        let is_analysed = ty.int_width().is_some() && self.traits.analysed.contains(&slot);
        let all = [Known::Nothing, Known::Defined, Known::Zeros, Known::Ones, Known::OneBit];
        let known = if is_analysed { self.choices.among(&all) } else { None };
        let promise = if known == Some(Known::Defined) { " noundef" } else { "" };
        self.params.push(format!("{ty}{promise} {name}"));
        let code = match known {
            Some(Known::Zeros) => self.constant(ty).map(|mask| format!("and {ty} {name}, {mask}")),
            Some(Known::Ones) => self.constant(ty).map(|mask| format!("or {ty} {name}, {mask}")),
            Some(Known::OneBit) => {
                Some(format!("shl nsw {ty} {}, {name}", self.in_every_lane(ty, "1".into())))
            }
            _ => None,
        };
        let Some(code) = code else { return name };
        _ = writeln!(self.body, "  {name}$ = {code}");
        format!("{name}$")
    }

    /// The rule's own name for a value. No rule can write a `$`, so the made-up ones are free.
    fn name(&self, slot: Slot) -> String {
        match &*self.rewrite.names[slot] {
            name if name.chars().nth(1).is_some_and(|it| !it.is_ascii_digit()) => name.to_owned(),
            _ => format!("%${slot}"),
        }
    }

    fn bind(&mut self, slot: Slot, ty: Type, spelling: String) -> String {
        self.bound[slot] = Some((ty, spelling.clone()));
        spelling
    }
}
