//! Writing a function that has the shape of a pattern, by choosing types, constants and flags.

use std::fmt::Write;

use super::build::{can_cast, has_immediate, intrinsic_name, takes_floats};
use super::builtins::Sort;
use super::datum::Literal;
use super::{Condition, Expr, InstPattern, MAX_SLOTS, Opcode, Pattern, Rewrite, Slot, Term};
use crate::ir::{CastOp, Flags, FloatKind, Int, Intrinsic, Signedness, Type, TypeKind};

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

/// A source of decisions: either every sequence of them in turn, or random ones.
pub struct Choices {
    random: Option<fastrand::Rng>,
    /// Each decision of this sequence, and how many options it had.
    made: Vec<(u64, u64)>,
    next: usize,
}

impl Choices {
    pub fn in_turn() -> Choices {
        Choices { random: None, made: Vec::new(), next: 0 }
    }

    pub fn at_random() -> Choices {
        Choices { random: Some(fastrand::Rng::with_seed(1)), ..Choices::in_turn() }
    }

    /// Goes on to the next sequence, if there is one.
    pub fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((choice, options)) = self.made.pop() {
            if choice + 1 < options {
                self.made.push((choice + 1, options));
                return true;
            }
        }
        false
    }

    fn below(&mut self, options: u64) -> u64 {
        if let Some(random) = &mut self.random {
            return random.u64(..options);
        }
        if self.next == self.made.len() {
            self.made.push((0, options));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    fn among<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| options[self.below(options.len() as u64) as usize])
    }

    /// Random ones favour the values that guards ask for: small, one bit, a mask, or near one.
    fn int(&mut self, width: u32) -> Int {
        if self.random.is_none() {
            return Int::new(width, self.below(1u64.checked_shl(width).unwrap_or(u64::MAX)).into());
        }
        let (bit, one) = (self.below(width.into()) as u32, Int::one(width));
        match self.below(10) {
            0 | 1 => Int::signed(width, i128::from(self.below(9)) - 4),
            2 | 3 => Int::new(width, bit.into()),
            4 => one.shl(bit),
            5 => Int::low_bits(width, bit),
            6 => Int::high_bits(width, bit),
            7 => Int::new(width, (width - 1).into()),
            8 => &Int::max(width, Signedness::Signed) + &Int::new(width, self.below(3).into()),
            _ => Int::new(width, self.below(u64::MAX).into()),
        }
    }
}

/// What has to vary among the instances of a rule.
#[derive(Default)]
pub struct Traits {
    /// The integer types that the pattern names.
    pub(super) widths: Vec<u32>,
    /// Those that a guard holds a width against, and the next wider.
    pub(super) guarded_widths: Vec<u32>,
    /// The flags that the result may take over from the pattern.
    kept: Flags,
    /// The values that a guard asks an analysis about.
    analysed: Vec<Slot>,
    pub has_floats: bool,
    /// Whether a constant variable is a float, of which only a few values are tried.
    pub has_float_constant: bool,
    has_pointers: bool,
}

impl Traits {
    pub(super) fn of(rewrite: &Rewrite) -> Traits {
        let mut traits = Traits::default();
        traits.inst(&rewrite.pattern);
        traits.term(&rewrite.result);
        for condition in &rewrite.conditions {
            if let Condition::Guard { test, .. } = condition {
                traits.expr(test);
            }
        }
        traits
    }

    pub fn asks_analysis(&self) -> bool {
        !self.analysed.is_empty()
    }

    fn inst(&mut self, inst: &InstPattern) {
        use CastOp::*;
        let is_float = has_float_operands(inst.opcode);
        self.has_floats |=
            is_float || matches!(inst.opcode, Opcode::Cast(UiToFp | SiToFp | BitCast));
        self.has_pointers |= matches!(inst.opcode, Opcode::Cast(PtrToInt | IntToPtr));
        self.has_float_constant |=
            is_float && inst.operands.iter().any(|it| matches!(it, Pattern::Constant(_)));
        inst.operands.iter().chain(&inst.detail).for_each(|it| self.pattern(it));
    }

    fn pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Width(width) => self.widths.push(*width),
            Pattern::Literal(Literal::Float(_)) => self.has_floats = true,
            Pattern::Typed(parts) => parts.iter().for_each(|it| self.pattern(it)),
            Pattern::Inst(inst) => self.inst(inst),
            _ => {}
        }
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Expr(expr) => self.expr(expr),
            Term::Inst(inst) => {
                for flag in &inst.flags {
                    self.kept |=
                        if flag.kept_from.is_empty() { Flags::empty() } else { flag.flags };
                    flag.condition.iter().for_each(|it| self.expr(it));
                }
                inst.operands.iter().for_each(|it| self.term(it));
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let Expr::Call(builtin, args) = expr else { return };
        if args.iter().any(|it| matches!(it, Expr::Call(inner, _) if inner.name == "width")) {
            for arg in args {
                if let &Expr::Literal(Literal::Number(width @ 2..=256)) = arg {
                    self.guarded_widths.extend([width as u32, width as u32 + 1]);
                }
            }
        }
        let is_analysis = !matches!(builtin.name, "one_use" | "is_constant" | "same_value");
        for (arg, &sort) in args.iter().zip(builtin.params) {
            match arg {
                Expr::Slot(slot) if is_analysis && sort == Sort::Value => self.analysed.push(*slot),
                _ => self.expr(arg),
            }
        }
    }
}

fn has_float_operands(opcode: Opcode) -> bool {
    use CastOp::*;
    match opcode {
        Opcode::Binary(op) => op.is_float(),
        Opcode::Cast(op) => matches!(op, FpExt | FpTrunc | FpToSi | FpToUi),
        Opcode::Intrinsic(intrinsic) => takes_floats(intrinsic),
        _ => matches!(opcode, Opcode::FCmp | Opcode::FNeg),
    }
}

pub struct Specimen {
    /// A module of one function, which returns the pattern's root.
    pub text: String,
    /// How many inputs that function has, poison included.
    pub inputs: u64,
}

impl Specimen {
    /// `None` if these choices do not fit together.
    pub fn of(
        rewrite: &Rewrite,
        traits: &Traits,
        widths: &[u32],
        choices: &mut Choices,
    ) -> Option<Specimen> {
        let is_sample = choices.random.is_some();
        let mut types: Vec<_> = widths.iter().map(|&width| Type::int(width)).collect();
        if traits.has_floats || is_sample {
            let kinds = [FloatKind::Half, FloatKind::Float, FloatKind::Double];
            types.extend(kinds.map(|kind| Type::of(TypeKind::Float(kind))));
        }
        types.extend((traits.has_pointers || is_sample).then_some(Type::PTR));
        let mut writer = Writer {
            rewrite,
            traits,
            types,
            kept: kept_flags(traits.kept, choices)?,
            choices,
            bound: Default::default(),
            params: Vec::new(),
            declarations: Vec::new(),
            body: String::new(),
            inputs: 1,
        };
        let ty = writer.some_type(|ty| gives(rewrite.pattern.opcode, ty))?;
        let root = writer.inst(&rewrite.pattern, ty)?;
        let Writer { params, declarations, body, inputs, .. } = writer;
        let (params, declarations) = (params.join(", "), declarations.concat());
        let layout = if rewrite.text.contains("is_native") { ALL_NATIVE } else { "" };
        let text = format!(
            "{layout}define {ty} @src({params}) {{\n{body}  ret {ty} {root}\n}}\n{declarations}"
        );
        Some(Specimen { text, inputs })
    }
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
        Opcode::ICmp | Opcode::FCmp => ty == Type::I1,
        Opcode::Select | Opcode::Freeze | Opcode::Cast(_) => true,
        Opcode::Intrinsic(Intrinsic::Bswap) => ty.int_width().is_some_and(|it| it % 16 == 0),
        _ if has_float_operands(opcode) => ty.float_kind().is_some(),
        _ => ty.int_width().is_some(),
    }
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
}

impl Writer<'_> {
    /// Of the floats, half is chosen unless a conversion needs a wider one or this is a sample.
    fn some_type(&mut self, fits: impl Fn(Type) -> bool) -> Option<Type> {
        let converts = ["fpext", "fptrunc"].iter().any(|it| self.rewrite.text.contains(it));
        let is_wanted = |ty: Type| {
            converts
                || self.choices.random.is_some()
                || ty.float_kind().is_none_or(|it| it.width() == 16)
        };
        let types: Vec<_> =
            self.types.iter().copied().filter(|&ty| fits(ty) && is_wanted(ty)).collect();
        self.choices.among(&types)
    }

    fn inst(&mut self, inst: &InstPattern, ty: Type) -> Option<String> {
        let types = self.operand_types(inst, ty)?;
        let predicate = match (inst.opcode, &inst.detail) {
            (Opcode::ICmp, Some(detail)) => self.predicate(detail, &INT_PREDICATES)?,
            (Opcode::FCmp, Some(detail)) => self.predicate(detail, &FLOAT_PREDICATES)?,
            (_, Some(detail)) => self.has_type(detail, ty).then(String::new)?,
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
        Some(self.bind(inst.slot, ty, name))
    }

    fn operand_types(&mut self, inst: &InstPattern, ty: Type) -> Option<[Type; 3]> {
        if !gives(inst.opcode, ty) {
            return None;
        }
        Some(match inst.opcode {
            Opcode::Cast(op) => [self.some_type(|from| can_cast(op, from, ty))?; 3],
            Opcode::ICmp => [self.some_type(|it| it.float_kind().is_none())?; 3],
            Opcode::FCmp => [self.some_type(|it| it.float_kind().is_some())?; 3],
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
                self.bound[slot].get_or_insert((ty, String::new())).0 == ty
            }
            _ => false,
        }
    }

    fn operand(&mut self, pattern: &Pattern, ty: Type) -> Option<String> {
        match pattern {
            Pattern::Inst(inst) => self.inst(inst, ty),
            Pattern::Typed(parts) => {
                self.has_type(&parts[0], ty).then(|| self.operand(&parts[1], ty))?
            }
            Pattern::Literal(literal) => Some(literal.at(ty)?.to_string()),
            &Pattern::Same(slot) => self.bound[slot].clone().filter(|it| it.0 == ty).map(|it| it.1),
            &Pattern::Any(slot) => {
                let value = self.argument(slot, ty);
                Some(self.bind(slot, ty, value))
            }
            &Pattern::Constant(slot) => {
                let value = match ty.int_width() {
                    Some(width) => self.choices.int(width).to_string(),
                    None => ty.float_kind().and(self.choices.among(&FLOATS))?.to_owned(),
                };
                Some(self.bind(slot, ty, value))
            }
            Pattern::Predicate(_) | Pattern::Width(_) => None,
        }
    }

    /// Nothing is known of a plain argument, so one that a guard asks about is also tried masked,
    /// and as a positive power of two.
    fn argument(&mut self, slot: Slot, ty: Type) -> String {
        let name = self.name(slot);
        let values = ty.int_width().and_then(|width| 1u64.checked_shl(width));
        self.inputs = self.inputs.saturating_mul(values.map_or(u64::MAX, |count| count + 1));
        let analysed = ty.int_width().filter(|_| self.traits.analysed.contains(&slot));
        let dress = analysed.map_or(0, |_| self.choices.below(5));
        self.params.push(format!("{ty}{} {name}", if dress == 1 { " noundef" } else { "" }));
        let Some(width) = analysed.filter(|_| dress > 1) else { return name };
        if dress == 4 {
            _ = writeln!(self.body, "  {name}$ = shl nsw {ty} 1, {name}");
            return format!("{name}$");
        }
        let (op, mask) = (if dress == 2 { "and" } else { "or" }, self.choices.int(width));
        _ = writeln!(self.body, "  {name}$ = {op} {ty} {name}, {mask}");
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
