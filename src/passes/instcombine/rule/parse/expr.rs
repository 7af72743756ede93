//! Guards and constant expressions.

use super::super::Expr;
use super::super::builtins::{self, Sort};
use super::super::expr_value::{Literal, Predicate};
use super::super::lexer::Kind;
use super::{Parse, Parser, int_width, variable_sort};
use crate::body::{SourceError, Span};

/// The infix operators, loosest first. As in Rust, `&` binds tighter than `==`.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "u<", "u<=", "u>", "u>=", "s<", "s<=", "s>", "s>="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", "u>>", "s>>"],
    &["+", "-"],
    &["*"],
];

struct Sorted {
    expr: Expr,
    sort: Sort,
    span: Span,
}

impl Sorted {
    fn used_as(self, wanted: Sort) -> Parse<Expr> {
        if !self.sort.serves_as(wanted) {
            let message = format!("expected {wanted}, but this is {}", self.sort);
            return Err(SourceError::new(self.span, message));
        }
        Ok(self.expr)
    }
}

impl Parser<'_> {
    pub(super) fn expr(&mut self, wanted: Sort) -> Parse<Expr> {
        self.infix(0)?.used_as(wanted)
    }

    pub(super) fn any_expr(&mut self) -> Parse<Expr> {
        Ok(self.infix(0)?.expr)
    }

    /// An expression that does not take a following `-1` for a subtraction.
    pub(super) fn atom_of(&mut self, wanted: Sort) -> Parse<Expr> {
        self.atom()?.used_as(wanted)
    }

    fn infix(&mut self, loosest: usize) -> Parse<Sorted> {
        let mut left = self.atom()?;
        let level_of = |sign: &str| PRECEDENCE.iter().position(|level| level.contains(&sign));
        while let Some(level) = level_of(self.peek().text).filter(|&level| level >= loosest) {
            let (start, operator) = (left.span, self.advance().text);
            let right = self.infix(level + 1)?;
            left = self.call(operator, start, vec![left, right])?;
        }
        Ok(left)
    }

    fn atom(&mut self) -> Parse<Sorted> {
        let start = self.peek().span;
        if let Some(literal) = self.literal()? {
            let span = start.to(self.last);
            let sort = if let Literal::Bool(_) = literal { Sort::Test } else { Sort::Constant };
            return Ok(Sorted { expr: Expr::Literal(literal), sort, span });
        }
        let token = self.advance();
        let (expr, sort) = match token.text {
            name if let Some(sort) = variable_sort(token) => match self.slot_of(name) {
                Some(slot) => (Expr::Slot(slot), sort),
                None => return self.fail(format!("the pattern has no `{name}`")),
            },
            _ if let Some(width) = int_width(token) => (Expr::Width(width), Sort::Type),
            word if let Ok(predicate) = word.parse() => {
                (Expr::Predicate(Predicate::Int(predicate)), Sort::Predicate)
            }
            "(" => {
                let inner = self.infix(0)?;
                self.expect(")")?;
                (inner.expr, inner.sort)
            }
            sign @ ("-" | "~" | "!") => {
                let operand = self.atom()?;
                return self.call(if sign == "-" { "negate" } else { sign }, start, vec![operand]);
            }
            name if token.kind == Kind::Word && self.eat("(") => {
                let mut args = vec![self.infix(0)?];
                while self.eat(",") {
                    args.push(self.infix(0)?);
                }
                self.expect(")")?;
                return self.call(name, start, args);
            }
            _ => return self.fail("expected a variable, a literal or a function"),
        };
        Ok(Sorted { expr, sort, span: start.to(self.last) })
    }

    fn call(&self, name: &str, start: Span, args: Vec<Sorted>) -> Parse<Sorted> {
        let span = start.to(self.last);
        let builtin = builtins::find(name).ok_or_else(|| {
            let hint = builtins::nearest(name).map(|it| format!(". Did you mean `{it}`?"));
            SourceError::new(
                start,
                format!("there is no function `{name}`{}", hint.unwrap_or_default()),
            )
        })?;
        if args.len() != builtin.params.len() {
            let params: Vec<_> = builtin.params.iter().map(Sort::to_string).collect();
            return Err(SourceError::new(span, format!("`{name}` takes {}", params.join(" and "))));
        }
        let args = args.into_iter().zip(builtin.params).map(|(arg, &sort)| arg.used_as(sort));
        let expr = Expr::Call(builtin, args.collect::<Parse<_>>()?);
        Ok(Sorted { expr, sort: builtin.result, span })
    }

    /// Reads a literal, if one comes next.
    pub(super) fn literal(&mut self) -> Parse<Option<Literal>> {
        let sign = if self.peek_at(1).kind == Kind::Number && self.eat("-") { "-" } else { "" };
        let token = self.peek();
        let literal = match token.text {
            "true" => Literal::Bool(true),
            "false" => Literal::Bool(false),
            "SMIN" => Literal::SignedMin,
            "SMAX" => Literal::SignedMax,
            "undef" => Literal::Undef,
            "poison" => Literal::Poison,
            digits if token.kind == Kind::Number => {
                let text = format!("{sign}{digits}");
                let number = match digits.contains('.') {
                    true => text.parse().map(Literal::Float).ok(),
                    false => text.parse().map(Literal::Number).ok(),
                };
                number.ok_or_else(|| SourceError::new(token.span, "this number is too large"))?
            }
            _ => return Ok(None),
        };
        self.advance();
        Ok(Some(literal))
    }
}
