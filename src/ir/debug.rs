//! The source's variables, and the records that say where each one's value is.
//!
//! A record is read from its line, since a dump of one function has no module to parse it in.

use std::ops::Range;

use super::lexer::{Kind, lex};
use super::{FieldValue, Module, NodeRef, spell};
use crate::body::Symbol;

/// A local variable or a parameter of the source. Its inlined copies count as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SourceVariable {
    /// It is empty for a parameter that the source does not name.
    pub name: Symbol,
    /// Where it is declared, which tells it from another of the same name.
    pub line: u32,
}

/// A `#dbg_value` or one of its kin, or the call of `llvm.dbg.*` that came before those.
pub struct VariableRecord<'a> {
    line: &'a str,
    /// Where each argument stands in the line, without the word `metadata`.
    arguments: Vec<Range<usize>>,
    is_declaration: bool,
}

/// Where a record says that its variable is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum VariableLocation {
    Nowhere,
    InValue,
    InMemory,
}

impl<'a> VariableRecord<'a> {
    const VALUE: usize = 0;
    const VARIABLE: usize = 1;
    /// The position of the address argument, which only `#dbg_assign` has.
    const ADDRESS: usize = 4;

    pub fn parse(line: &'a str) -> Option<Self> {
        let code = line.trim_start();
        let code = code.strip_prefix("tail ").unwrap_or(code);
        let rest = code.strip_prefix("#dbg_").or(code.strip_prefix("call void @llvm.dbg."))?;
        let (kind, inside) = rest.split_once('(')?;
        let start = line.len() - inside.len();
        let (mut arguments, mut depth, mut open) = (Vec::new(), 0, None::<Range<usize>>);
        for (token, range) in lex(inside) {
            let (word, range) = (&inside[range.clone()], start + range.start..start + range.end);
            match token {
                Kind::Close if depth == 0 => break,
                Kind::Close => depth -= 1,
                Kind::Open => depth += 1,
                _ => {}
            }
            if depth == 0 && word == "," {
                arguments.extend(open.take());
            } else if open.is_some() || word != "metadata" {
                open = Some(open.map_or(range.start, |it| it.start)..range.end);
            }
        }
        arguments.extend(open);
        if kind == "label" || arguments.len() <= Self::VARIABLE {
            return None;
        }
        Some(VariableRecord { line, arguments, is_declaration: matches!(kind, "declare" | "addr") })
    }

    fn argument(&self, index: usize) -> Option<&'a str> {
        Some(&self.line[self.arguments.get(index)?.clone()])
    }

    /// The value, with its type.
    pub fn value(&self) -> &'a str {
        self.argument(Self::VALUE).unwrap_or_default()
    }

    /// The variable, as the line spells it.
    pub fn variable(&self) -> &'a str {
        self.argument(Self::VARIABLE).unwrap_or_default()
    }

    /// The `!DIExpression` that turns the value into the variable's.
    pub fn expression(&self) -> &'a str {
        self.argument(Self::VARIABLE + 1).unwrap_or_default()
    }

    pub fn variable_location(&self) -> VariableLocation {
        let is_known = |value: &str| {
            let is_killed =
                |(_, range): (Kind, Range<usize>)| matches!(&value[range], "poison" | "undef");
            value != "!{}" && !lex(value).any(is_killed)
        };
        let address = self.argument(if self.is_declaration { Self::VALUE } else { Self::ADDRESS });
        if address.is_some_and(is_known) {
            VariableLocation::InMemory
        } else if is_known(self.value()) {
            VariableLocation::InValue
        } else {
            VariableLocation::Nowhere
        }
    }

    /// The variable, if the line is one of `module`'s.
    pub fn variable_in(&self, module: &Module) -> Option<SourceVariable> {
        let node = module.node(NodeRef::Id(self.variable().strip_prefix('!')?.parse().ok()?))?;
        let name = match node.field("name") {
            Some(FieldValue::String(name)) => name,
            _ => "",
        };
        let line = match node.field("line") {
            Some(FieldValue::Other(digits)) => digits.parse().ok()?,
            _ => 0,
        };
        Some(SourceVariable { name: Symbol::new(name), line })
    }

    /// The line, with the variable's name in place of its number, as machine dumps have it.
    pub fn naming(&self, variable: SourceVariable) -> String {
        let (mut line, name) = (self.line.to_owned(), spell(variable.name.as_bytes()));
        let name = format!("!\"{}\"", name.trim_matches('"'));
        line.replace_range(self.arguments[Self::VARIABLE].clone(), &name);
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_says_where_its_variable_is() {
        use VariableLocation::*;
        let cases = [
            ("  #dbg_value(i32 %undef, !2, !DIExpression(), !3)", InValue),
            ("  #dbg_value(!DIArgList(i32 %a, i32 poison), !2, !DIExpression(), !3)", Nowhere),
            ("  #dbg_declare(ptr %a, !2, !DIExpression(), !3)", InMemory),
            (
                "#dbg_assign(i1 poison, !2, !DIExpression(), !4, ptr %a, !DIExpression(), !3)",
                InMemory,
            ),
            (
                "tail call void @llvm.dbg.value(metadata i8 undef, metadata !2, metadata !3)",
                Nowhere,
            ),
        ];
        for (line, expected) in cases {
            let record = VariableRecord::parse(line).unwrap();
            assert_eq!((record.variable(), record.variable_location()), ("!2", expected), "{line}");
        }
        assert!(VariableRecord::parse("#dbg_label(!1, !2)").is_none());
    }
}
