//! Text to rules. Names are resolved and sorts checked here, so that mistakes get a place.

mod expr;
mod forms;
mod pattern;
mod term;

use self::forms::Form;
use super::builtins::Sort;
use super::expr_value::Predicate;
use super::lexer::{Kind, Token, tokens};
use super::{Condition, MAX_SLOTS, Opcode, Phrase, Rewrite, Slot};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::{Flags, Intrinsic, MAX_INT_WIDTH};
use crate::walk::Rule;

/// A limit on a rule's length is also one on how deep anything recurses over it.
const MAX_TOKENS: usize = 400;

type Parse<T> = Result<T, SourceError>;

/// The rules of a file, each as the place of its name and its forms.
pub fn file(family: &'static str, source: &str) -> Parse<Vec<(Span, Vec<Rewrite>)>> {
    let tokens = tokens(source, (0..source.len()).into())?;
    let rules = tokens.chunk_by(|_, next| next.kind != Kind::Label);
    rules.map(|tokens| rule(family, source, tokens)).collect()
}

fn rule(family: &'static str, source: &str, tokens: &[Token]) -> Parse<(Span, Vec<Rewrite>)> {
    let mut head = Parser::new(source, tokens, Vec::new())?;
    let label = head.take(Kind::Label, "a rule's name and a colon")?;
    let rule = Rule { name: Symbol::new(label.text.trim_end_matches(':')).get(), family };
    let forms = head.forms()?;
    let rewrites = forms.iter().map(|form| {
        let tokens = form.spell(head.rest);
        Parser { last: head.last, ..Parser::new(source, &tokens, Vec::new())? }.rewrite(rule, form)
    });
    Ok((label.span, rewrites.collect::<Parse<_>>()?))
}

#[derive(Clone)]
struct Variable<'a> {
    name: &'a str,
    /// The opcode, where the variable names an instruction of the pattern.
    opcode: Option<Opcode>,
}

/// Reads one rule.
struct Parser<'a> {
    source: &'a str,
    rest: &'a [Token<'a>],
    /// The place of the token that was read last.
    last: Span,
    /// The variable in each slot.
    variables: Vec<Variable<'a>>,
    conditions: Vec<Condition>,
    commutable: u32,
    keeps_matched: bool,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, rest: &'a [Token<'a>], variables: Vec<Variable<'a>>) -> Parse<Self> {
        if let Some(token) = rest.get(MAX_TOKENS) {
            return Err(SourceError::new(token.span, "this rule is too long"));
        }
        let (last, conditions) = (Span::default(), Vec::new());
        Ok(Parser {
            source,
            rest,
            last,
            variables,
            conditions,
            commutable: 0,
            keeps_matched: false,
        })
    }

    fn rewrite(mut self, rule: Rule, form: &Form<'a>) -> Parse<Rewrite> {
        let start = self.rest;
        let pattern = self.inst_pattern("")?;
        self.expect("=>")?;
        let result = self.result()?;
        if self.eat("if") {
            self.guards()?;
        }
        let text = self.text_from(start);
        let sentence = self.take(Kind::Sentence, "`if`, or a sentence in quotes")?;
        let sentence = self.sentence(sentence, form)?;
        self.take(Kind::End, "the next rule's name and a colon")?;

        Ok(Rewrite {
            rule,
            text,
            pattern,
            commutable: self.commutable,
            conditions: self.conditions,
            result,
            sentence,
            names: self.variables.iter().map(|variable| variable.name.into()).collect(),
            keeps_matched: self.keeps_matched,
        })
    }

    fn guards(&mut self) -> Parse<()> {
        loop {
            let start = self.rest;
            let test = self.expr(Sort::Test)?;
            self.conditions.push(Condition::Guard { test, text: self.text_from(start) });
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn sentence(&self, token: Token, form: &Form<'a>) -> Parse<Vec<Phrase>> {
        let (mut rest, mut phrases) = (token.text.trim_matches('"'), Vec::new());
        while let Some((words, after)) = rest.split_once('{') {
            let start = token.span.end - 1 - after.len() as u32;
            let brace = Span { start: start - 1, end: start };
            let (text, tail) =
                after.split_once('}').ok_or(SourceError::new(brace, "this `{` is not closed"))?;
            let tokens = tokens(self.source, Span { start, end: start + text.len() as u32 })?;
            let tokens = form.spell(&tokens);
            let mut inner = Parser::new(self.source, &tokens, self.variables.clone())?;
            inner.last = brace;
            let value = inner.any_expr().and_then(|it| inner.take(Kind::End, "`}`").map(|_| it));
            // A word of a `for` may stand for an opcode or the like, which is shown as it is spelled.
            let value = if form.meaning(text).is_some() { value.ok() } else { Some(value?) };
            phrases.push(Phrase { text: words.into(), value: None });
            phrases.push(Phrase { text: spelling(&tokens).replace("@llvm.", ""), value });
            rest = tail;
        }
        phrases.push(Phrase { text: rest.into(), value: None });
        Ok(phrases)
    }

    fn declare(&mut self, name: &'a str, opcode: Option<Opcode>) -> Parse<Slot> {
        if self.variables.len() == MAX_SLOTS {
            return self
                .fail(format!("a pattern has at most {MAX_SLOTS} variables and instructions"));
        }
        self.variables.push(Variable { name, opcode });
        Ok(self.variables.len() - 1)
    }

    fn slot_of(&self, name: &str) -> Option<Slot> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    /// Reads an opcode, and gives the number of its operands too.
    fn opcode(&mut self) -> Parse<(Opcode, usize)> {
        let token = self.advance();
        match opcode_of(token) {
            Some(found) => Ok(found),
            None if token.kind == Kind::Global => self.fail("rules do not know this intrinsic"),
            None => self.fail("expected an opcode such as `add`"),
        }
    }

    fn flag(&mut self, opcode: Opcode) -> Parse<Option<Flags>> {
        let Some(flag) = Flags::from_keyword(self.peek().text) else { return Ok(None) };
        self.advance();
        if !opcode.allowed_flags().contains(flag) {
            return self.fail(format!("this instruction cannot have{flag}"));
        }
        Ok(Some(flag))
    }

    /// Reads a predicate of `opcode`, if one comes next.
    fn predicate(&mut self, opcode: Opcode) -> Option<Predicate> {
        let predicate = match opcode {
            Opcode::FCmp => Predicate::Float(self.peek().text.parse().ok()?),
            _ => Predicate::Int(self.peek().text.parse().ok()?),
        };
        self.advance();
        Some(predicate)
    }

    /// Operands with commas between them, which an intrinsic has in brackets.
    fn operands<T>(
        &mut self,
        (opcode, count): (Opcode, usize),
        operand: fn(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let is_call = matches!(opcode, Opcode::Intrinsic(_));
        if is_call {
            self.expect("(")?;
        }
        let mut operands = vec![operand(self)?];
        while operands.len() < count {
            self.expect(",")?;
            operands.push(operand(self)?);
        }
        if is_call {
            self.expect(")")?;
        }
        Ok(operands)
    }

    fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.rest.get(ahead).copied().unwrap_or(Token {
            kind: Kind::End,
            text: "",
            span: self.last,
            is_spaced: false,
        })
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        (self.rest, self.last) = (self.rest.get(1..).unwrap_or_default(), token.span);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expect(&mut self, text: &str) -> Parse<()> {
        if self.advance().text == text { Ok(()) } else { self.fail(format!("expected `{text}`")) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Parse<Token<'a>> {
        let token = self.advance();
        if token.kind == kind { Ok(token) } else { self.fail(format!("expected {what}")) }
    }

    /// An error at the token that was read last.
    fn fail<T>(&self, message: impl Into<String>) -> Parse<T> {
        Err(SourceError::new(self.last, message))
    }

    /// What has been read since `start` was the rest, on one line and without comments.
    fn text_from(&self, start: &[Token]) -> String {
        spelling(&start[..start.len() - self.rest.len()])
    }
}

fn spelling(tokens: &[Token]) -> String {
    let pieces = tokens.iter().flat_map(|it| [if it.is_spaced { " " } else { "" }, it.text]);
    pieces.skip(1).collect()
}

fn opcode_of(token: Token) -> Option<(Opcode, usize)> {
    use Intrinsic::*;
    if let Some(name) = token.text.strip_prefix('@') {
        let intrinsic = Intrinsic::from_name(name)?;
        // These are overloaded on one type, which is that of the result and of the first operand.
        let count = match intrinsic {
            Ctpop | Bswap | Bitreverse | Fabs | Sqrt | Floor | Ceil | Trunc | Round | Rint => 1,
            Roundeven | Nearbyint => 1,
            Abs | Ctlz | Cttz | Smax | Smin | Umax | Umin | Copysign | Minnum | Maxnum => 2,
            SaddSat | UaddSat | SsubSat | UsubSat | Minimum | Maximum => 2,
            Fshl | Fshr | Fma | Fmuladd => 3,
            _ => return None,
        };
        return Some((Opcode::Intrinsic(intrinsic), count));
    }
    Some(match token.text {
        "icmp" => (Opcode::ICmp, 2),
        "fcmp" => (Opcode::FCmp, 2),
        "fneg" => (Opcode::FNeg, 1),
        "freeze" => (Opcode::Freeze, 1),
        "select" => (Opcode::Select, 3),
        word if let Ok(op) = word.parse() => (Opcode::Binary(op), 2),
        word => (Opcode::Cast(word.parse().ok()?), 1),
    })
}

/// The sort that a variable's spelling gives it: `%x`, `C1`, `P` or `T`.
fn variable_sort(token: Token) -> Option<Sort> {
    let (initial, digits) = token.text.split_at_checked(1)?;
    match initial {
        "%" => Some(Sort::Value),
        _ if !digits.bytes().all(|byte| byte.is_ascii_digit()) => None,
        "C" => Some(Sort::Constant),
        "P" => Some(Sort::Predicate),
        "T" => Some(Sort::Type),
        _ => None,
    }
}

fn int_width(token: Token) -> Option<u32> {
    token.text.strip_prefix('i')?.parse().ok().filter(|width| (1..=MAX_INT_WIDTH).contains(width))
}
