//! Single lines of a function whose other lines are known, as a saved walk has them.

use std::sync::Arc;

use super::function::Locals;
use super::{Kind, Parse, Parser};
use crate::body::{BlockId, InstId, MemoryBudget, Span, Spelling};
use crate::ir::lexer::lex;
use crate::ir::{Function, Inst, Label, Module, Name, Signature, Value};

/// Parses single instructions of a known function. As in a dump, a value is taken at whatever type
/// its user gives it.
pub struct LineReader<'a> {
    module: &'a Module,
    locals: Locals,
    /// Above every number that a value or block has had.
    first_free: i64,
    budget: MemoryBudget,
}

impl<'a> LineReader<'a> {
    pub fn new(module: &'a Module, function: &Function) -> Self {
        let mut reader = LineReader {
            module,
            locals: Locals::lenient(),
            first_free: 0,
            budget: MemoryBudget::default(),
        };
        let params = (0..function.header().params.len() as u32).map(Value::Param);
        let results = function.insts().filter(|&it| function[it].has_result()).map(Value::Inst);
        for value in params.chain(function.blocks().map(Value::Block)).chain(results) {
            reader.bind(function.name_of(value), value);
        }
        reader
    }

    fn bind(&mut self, name: Name, value: Value) {
        if let Name::Number(number) = name {
            self.first_free = self.first_free.max(i64::from(number) + 1);
        }
        self.locals.bind(name, value);
    }

    /// From now on the name that `line` defines, if any, stands for `id`.
    pub fn announce_inst(&mut self, line: &str, id: InstId) {
        if let Some((Kind::Local, name)) = lex(line).next() {
            self.bind(Name::parse(&line[name][1..]), Value::Inst(id));
        }
    }

    pub fn announce_block(&mut self, line: &str, id: BlockId) {
        self.bind(LineReader::label(line).name, Value::Block(id));
    }

    pub fn label(line: &str) -> Label {
        Label { name: Name::parse(line.strip_suffix(':').unwrap_or(line)), spelling: None }
    }

    pub fn inst(&mut self, line: &str) -> Parse<Inst> {
        let text: Arc<str> = line.into();
        let mut parser = Parser::new(self.module, &text, Span::from(0..line.len()));
        parser.excerpt = Some(&text);
        parser.budget = Some(&self.budget);
        let (name, inst) = parser.named_instruction(&mut self.locals)?;
        self.locals.check_all_defined()?;
        let spelling = Spelling::alone(line.get(..parser.consumed as usize).unwrap_or(line));
        Ok(Inst { name: name.unwrap_or_default(), spelling: Some(spelling), ..inst })
    }

    /// A header that is to replace that of `function`.
    pub fn header(&self, line: &str, function: &Function) -> Parse<Signature> {
        let (text, old): (Arc<str>, _) = (line.into(), function.header());
        let (parser, signature) = Parser::of_excerpt(&text, self.module)?;
        if signature.params.len() != old.params.len() {
            return Err(parser.error("the function has other parameters"));
        }
        let fresh_offset = old.fresh_offset.max(self.first_free - function.inst_ids() as i64);
        Ok(Signature {
            closing: old.closing.clone(),
            dialect: old.dialect,
            fresh_offset,
            ..signature
        })
    }
}
