//! Matching a rule against an instruction, and saying which part failed if it does not apply.

use std::cell::{OnceCell, RefCell};
use std::fmt;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expr_value::{Bound, ExprValue, Literal, Predicate};
use super::{Condition, Expr, InstPattern, MAX_SLOTS, Opcode, Pattern, Rewrite, Slot};
use crate::analysis::bits::Bits;
use crate::analysis::{Cfg, Dominators};
use crate::body::{InstId, Symbol, Var};
use crate::ir::{Const, ConstKind, Function, Inst, Intrinsic, Ir, Module, Op, Type, Value};
use crate::passes::fold::is_poison;
use crate::walk::Recorder;

/// The function that rules are matched in.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub cx: &'a Recorder<Ir>,
    pub module: &'a Module,
    pub cfg: &'a Cfg,
    pub dominators: &'a OnceCell<Dominators>,
    /// The instruction that a rule is laid over, where its guards ask the analysis.
    pub root: Option<InstId>,
    /// What each callee's name has turned out to mean, so that no name is read twice.
    pub intrinsics: &'a RefCell<FxHashMap<Symbol, Option<Intrinsic>>>,
}

/// Why a rule does not apply. A later variant, or a greater number, came closer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Miss {
    /// `parts` parts of the pattern matched, and then `value` did not fit the next.
    Shape { parts: u32, value: Value },
    /// The shape matched, and so did the conditions before this one.
    Condition(usize),
}

impl Miss {
    fn closeness(self) -> (bool, usize) {
        match self {
            Miss::Shape { parts, .. } => (false, parts as usize),
            Miss::Condition(index) => (true, index),
        }
    }
}

/// One rule laid over one instruction.
pub struct Match<'a> {
    pub(super) matcher: Matcher<'a>,
    pub(super) rewrite: &'a Rewrite,
    pub(super) root: InstId,
    slots: [Bound; MAX_SLOTS],
    /// A bit for each commutable instruction, the first one highest: whether to exchange operands.
    swaps: u32,
    /// How many bits of `swaps` this attempt has not come to.
    swaps_left: u32,
    pub(super) parts: u32,
}

impl<'a> Matcher<'a> {
    /// Lends `work` a matcher for use outside a run of the pass.
    pub(super) fn alone<T>(
        cx: &Recorder<Ir>,
        module: &Module,
        work: impl FnOnce(Matcher) -> T,
    ) -> T {
        let (cfg, dominators) = (&Cfg::of(cx.body()), &OnceCell::new());
        work(Matcher { cx, module, cfg, dominators, intrinsics: &RefCell::default(), root: None })
    }

    /// Queries about values as they are when `at` runs.
    pub fn bits(&self, at: InstId) -> Bits<'a> {
        let dominators = self.dominators.get_or_init(|| Dominators::of(self.cfg));
        Bits::new(self.module, self.cx.body(), self.cx.uses(), self.cfg, dominators, at)
    }

    pub fn function(&self) -> &'a Function {
        self.cx.body()
    }

    #[inline]
    pub fn opcode(&self, inst: &Inst) -> Option<Opcode> {
        Some(match inst.op {
            Op::Binary(op) => Opcode::Binary(op),
            Op::Cast(op) => Opcode::Cast(op),
            Op::ICmp(_) => Opcode::ICmp,
            Op::FCmp(_) => Opcode::FCmp,
            Op::FNeg => Opcode::FNeg,
            Op::Select => Opcode::Select,
            Op::Freeze => Opcode::Freeze,
            Op::Call(site) if site.bundles.is_empty() && !inst.is_musttail() => {
                Opcode::Intrinsic(self.intrinsic(inst.callee_name()?)?)
            }
            _ => return None,
        })
    }

    fn intrinsic(&self, name: Symbol) -> Option<Intrinsic> {
        *self.intrinsics.borrow_mut().entry(name).or_insert_with(|| Intrinsic::from_name(&name))
    }

    pub fn lay(self, rewrite: &'a Rewrite, root: InstId) -> Match<'a> {
        let slots = [Bound::Type(Type::VOID); MAX_SLOTS];
        let matcher = Matcher { root: Some(root), ..self };
        Match { matcher, rewrite, root, slots, swaps: 0, swaps_left: 0, parts: 0 }
    }
}

impl Match<'_> {
    /// Tries each commuted form. The variables are left as the form that came closest bound them.
    pub fn search(&mut self) -> Result<(), Miss> {
        let Err(mut closest) = self.attempt(0) else { return Ok(()) };
        let mut closest_swaps = 0;
        loop {
            // Forms that differ only beyond the point of failure would fail there too.
            let swaps = ((self.swaps >> self.swaps_left) + 1) << self.swaps_left;
            if swaps >> self.rewrite.commutable != 0 {
                let is_stale = closest_swaps != self.swaps && closest.closeness().0;
                return if is_stale { self.attempt(closest_swaps) } else { Err(closest) };
            }
            let Err(miss) = self.attempt(swaps) else { return Ok(()) };
            if miss.closeness() > closest.closeness() {
                (closest, closest_swaps) = (miss, swaps);
            }
        }
    }

    fn attempt(&mut self, swaps: u32) -> Result<(), Miss> {
        let rewrite = self.rewrite;
        (self.swaps, self.swaps_left, self.parts) = (swaps, rewrite.commutable, 0);
        self.inst(&rewrite.pattern, self.root.into(), false)
            .map_err(|value| Miss::Shape { parts: self.parts, value })?;
        let failed = rewrite.conditions.iter().position(|condition| !self.holds(condition));
        failed.map_or(Ok(()), |index| Err(Miss::Condition(index)))
    }

    /// Matches one instruction, or fails with the value that does not fit. `invert` reads a
    /// comparison as its opposite.
    fn inst(&mut self, pattern: &InstPattern, value: Value, invert: bool) -> Result<(), Value> {
        let inst = self.matcher.function().def(value).ok_or(value)?;
        let is_call = matches!(pattern.opcode, Opcode::Intrinsic(_));
        if self.matcher.opcode(inst) != Some(pattern.opcode)
            || inst.operands.len() != pattern.operands.len() + usize::from(is_call)
        {
            return Err(value);
        }
        self.slots[pattern.slot] = Bound::Value(value);
        self.parts += 1;
        self.swaps_left -= u32::from(pattern.commutes);
        let swap = pattern.commutes && self.swaps >> self.swaps_left & 1 == 1;

        let predicate = Predicate::of(inst.op).map(|it| if swap { it.swapped() } else { it });
        let predicate = predicate.map(|it| if invert { it.inverse() } else { it });
        if let (Some(detail), Some(predicate)) = (&pattern.detail, predicate) {
            self.bind(detail, Bound::Predicate(predicate)).ok_or(value)?;
        }
        for (index, operand) in pattern.operands.iter().enumerate() {
            match (swap && inst.op == Op::Select, index, operand) {
                (true, 0, Pattern::Inst(test)) => self.inst(test, inst.operands[0], true)?,
                (true, ..) => self.operand(operand, inst.operands[3 - index])?,
                _ => self.operand(operand, inst.operands[index ^ usize::from(swap)])?,
            }
        }
        if let (Some(detail), None) = (&pattern.detail, predicate) {
            self.bind(detail, Bound::Type(inst.ty.scalar())).ok_or(value)?;
        }
        Ok(())
    }

    fn operand(&mut self, pattern: &Pattern, value: Value) -> Result<(), Value> {
        let bound = match pattern {
            Pattern::Inst(inst) => return self.inst(inst, value, false),
            Pattern::Typed(parts) => {
                let ty = self.matcher.function().type_of(value).scalar();
                self.bind(&parts[0], Bound::Type(ty)).ok_or(value)?;
                return self.operand(&parts[1], value);
            }
            // A vector that is only partly undef is not undef.
            Pattern::Literal(Literal::Undef | Literal::Poison) => {
                Bound::Lane(value.constant().ok_or(value)?)
            }
            Pattern::Any(_) => Bound::Value(value),
            Pattern::Same(slot) if matches!(self.slots[*slot], Bound::Value(_)) => {
                Bound::Value(value)
            }
            _ => Bound::Lane(value.constant().and_then(|it| self.lane(it)).ok_or(value)?),
        };
        self.bind(pattern, bound).ok_or(value)
    }

    fn bind(&mut self, pattern: &Pattern, found: Bound) -> Option<()> {
        let fits = match (pattern, found) {
            (Pattern::Constant(_), Bound::Lane(lane))
                if !matches!(lane.kind, ConstKind::Int(_) | ConstKind::Float(_)) =>
            {
                false
            }
            (&(Pattern::Any(slot) | Pattern::Constant(slot)), _) => {
                self.slots[slot] = found;
                true
            }
            (&Pattern::Same(slot), _) => self.slots[slot] == found,
            (Pattern::Literal(literal), Bound::Lane(lane)) => literal.is(lane),
            (&Pattern::Predicate(wanted), Bound::Predicate(predicate)) => wanted == predicate,
            (&Pattern::Width(width), Bound::Type(ty)) => ty.int_width() == Some(width),
            _ => false,
        };
        if !fits {
            return None;
        }
        self.parts += 1;
        Some(())
    }

    /// What every lane holds. A poison lane may be taken for any value, so long as the result
    /// does not go on using the instruction that has it.
    fn lane(&self, constant: Const) -> Option<Const> {
        match &constant.kind {
            ConstKind::Aggregate(lanes)
                if constant.ty.is_vector() && !self.rewrite.keeps_matched =>
            {
                let mut lanes = lanes.iter().filter(|&&lane| !is_poison(lane));
                let first = lanes.next()?;
                if lanes.all(|lane| lane == first) { Some(*first) } else { None }
            }
            // Rules take a null pointer for the number zero, which only the data layout can confirm.
            ConstKind::Zero if let Some(space) = constant.ty.address_space() => {
                self.matcher.module.layout.pointer(space).and(constant.uniform())
            }
            _ => constant.uniform(),
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Flags(slot, flags) => {
                self.matcher.function()[self.matched(*slot)].flags.contains(*flags)
            }
            Condition::OneUse(slot) => self.uses(*slot) == 1,
            Condition::Guard { test, .. } => self.passes(test),
        }
    }

    /// The instruction that a part of the pattern has matched.
    pub(super) fn matched(&self, slot: Slot) -> InstId {
        match self.slots[slot] {
            Bound::Value(Value::Inst(inst)) => inst,
            _ => self.root,
        }
    }

    fn uses(&self, slot: Slot) -> usize {
        self.matcher.cx.users(Var::Result(self.matched(slot))).len()
    }

    pub(super) fn passes(&self, test: &Expr) -> bool {
        self.eval(test).is_some_and(|outcome| outcome.is_true())
    }

    pub(super) fn eval(&self, expr: &Expr) -> Option<ExprValue> {
        match expr {
            Expr::Slot(slot) => Some(ExprValue::of(self.slots[*slot])),
            Expr::Literal(literal) => Some(ExprValue::Literal(*literal)),
            Expr::Predicate(predicate) => Some(ExprValue::Predicate(*predicate)),
            Expr::Width(width) => Some(ExprValue::Type(Type::int(*width))),
            Expr::Call(builtin, args) => {
                let args = args.iter().map(|arg| self.eval(arg));
                (builtin.eval)(&self.matcher, &args.collect::<Option<SmallVec<[_; 3]>>>()?)
            }
        }
    }

    /// The part that failed, such as "%t has 2 uses".
    pub fn explain(&self, miss: Miss) -> impl fmt::Display {
        let function = self.matcher.function();
        let name = move |slot: &Slot| function.show(self.matched(*slot));
        fmt::from_fn(move |f| match miss {
            Miss::Shape { value, .. } => {
                write!(f, "{} does not fit the pattern", function.show(value))
            }
            Miss::Condition(index) => match &self.rewrite.conditions[index] {
                Condition::Flags(slot, flags) => write!(f, "{} needs{flags}", name(slot)),
                Condition::OneUse(slot) => {
                    write!(f, "{} has {} uses", name(slot), self.uses(*slot))
                }
                Condition::Guard { text, .. } => write!(f, "needs {text}, but {}", self.bindings()),
            },
        })
    }

    /// Logs the rule, its variables and the conditions that it has passed.
    pub fn log(&self) {
        let (log, function) = (self.matcher.cx, self.matcher.function());
        log.note(format_args!("{}: {}", self.rewrite.rule.name, self.rewrite.text));
        log.test(format_args!("matches with {}", self.bindings()), true);
        let name = |slot: &Slot| function.show(self.matched(*slot));
        for condition in &self.rewrite.conditions {
            match condition {
                Condition::Flags(slot, flags) => {
                    log.test(format_args!("{} has{flags}", name(slot)), true)
                }
                Condition::OneUse(slot) => {
                    log.test(format_args!("{} has one use", name(slot)), true)
                }
                Condition::Guard { text, .. } => log.test(text, true),
            };
        }
    }

    fn bindings(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let named =
                self.rewrite.names.iter().zip(self.slots).filter(|(name, _)| !name.is_empty());
            named.enumerate().try_for_each(|(index, (name, bound))| {
                let comma = if index == 0 { "" } else { ", " };
                write!(f, "{comma}{name} = {}", ExprValue::of(bound).show(self.matcher.function()))
            })
        })
    }

    /// The rule's sentence, with the real operands.
    pub fn sentence(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            self.rewrite.sentence.iter().try_for_each(|phrase| {
                match phrase.value.as_ref().and_then(|expr| self.eval(expr)) {
                    Some(expr_value) => write!(f, "{}", expr_value.show(self.matcher.function())),
                    None => f.write_str(&phrase.text),
                }
            })
        })
    }
}
