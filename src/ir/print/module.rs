//! Writing a module out: the input's own text, but for the functions that changed.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::inst::{Printer, Renumbering};
use crate::body::{BlockId, InstId, Span, Spelling, Symbol, newline_of, splice};
use crate::ir::lexer::{Kind, lex};
use crate::ir::name::canonical;
use crate::ir::{Function, Module, Name, Type, Value};

impl Module {
    /// The module's text. `changed` has, for each of its functions, the version to write instead.
    pub fn print(&self, changed: &[Option<&Function>]) -> Cow<'_, str> {
        let pairs = self.functions.par_iter().zip(changed);
        let printed =
            pairs.filter_map(|(input, output)| Some(PrintedFunction::new(self, input, (*output)?)));
        self.print_with(&printed.collect::<Vec<_>>())
    }

    /// The module's text, with these functions in the place of their inputs. A caller that prints
    /// each function as soon as it has changed it need not keep a second copy of all the code.
    pub fn print_with(&self, written: &[PrintedFunction]) -> Cow<'_, str> {
        if written.is_empty() {
            return self.span.of(&self.source).into();
        }

        // Use-list orders count uses, so they are wrong once anything has changed.
        let mut replaced: Vec<(Span, &str)> = self.use_orders.iter().map(|&it| (it, "")).collect();
        replaced.extend(written.iter().map(|function| (function.replaces, &*function.text)));
        let mut text = splice(&self.source, self.span, replaced);

        let callees: IndexMap<_, _> =
            written.iter().flat_map(|it| &it.new_callees).copied().collect();
        for (name, line) in callees.iter().filter_map(|(&it, &ty)| Some((it, declaration(it, ty)?)))
        {
            let newline = newline_of(&self.source);
            // Stock LLVM does not know these, and so would not add their attributes.
            let attrs = if name.starts_with("llvm.genx.") { " nounwind readnone" } else { "" };
            _ = write!(text, "{newline}{line}{attrs}{newline}");
        }

        let numbers =
            written.iter().map(|function| (function.name, &function.block_numbers)).collect();
        renumber_block_addresses(text, &numbers).into()
    }
}

/// The line that declares a function of type `ty`.
pub fn declaration(name: Symbol, ty: Type) -> Option<String> {
    let (result, params, variadic) = ty.signature()?;
    let mut params: Vec<String> = params.iter().map(Type::to_string).collect();
    if variadic {
        params.push("...".into());
    }
    Some(format!("declare {result} @{name}({})", params.join(", ")))
}

/// The text of one changed function.
pub struct PrintedFunction {
    name: Symbol,
    replaces: Span,
    text: Box<str>,
    /// The new numbers of its blocks, which a `blockaddress` elsewhere may name.
    block_numbers: Renumbering,
    /// The functions that it calls and the module does not declare, with their types.
    new_callees: Vec<(Symbol, Type)>,
}

impl PrintedFunction {
    /// `function` is a later version of `input`, which is one of `module`'s.
    pub fn new(module: &Module, input: &Function, function: &Function) -> PrintedFunction {
        let numbers = renumber(function);
        let header = input.header();
        let replaces = header.text.span.to(header.closing.span);
        let mut writer = Writer {
            module,
            function,
            numbers: &numbers,
            printer: Printer::renumbered(function, &numbers),
            orphans: function.orphaned_lines(input),
            newline: newline_of(&module.source),
            text: String::with_capacity(replaces.range().len()) + &function.header().text,
            in_comment: false,
        };
        writer.body();
        let is_new =
            |name| !module.globals.contains_key(&name) && !module.undeclared.contains(&name);
        let renumbered_block = |block| match function.label(block).name {
            Name::Number(old) => Some((old, *numbers.get(&old)?)),
            _ => None,
        };
        let calls = function.insts().map(|id| &function[id]);
        let callees = calls.filter_map(|call| Some((call.callee_name()?, call.op.call_site()?.ty)));
        PrintedFunction {
            name: header.name,
            replaces,
            text: writer.text.into(),
            new_callees: callees.filter(|&(name, _)| is_new(name)).collect(),
            block_numbers: function.blocks().filter_map(renumbered_block).collect(),
        }
    }
}

/// Numbers the unnamed blocks and values in order and without gaps, as every LLVM accepts.
pub(super) fn renumber(function: &Function) -> Renumbering {
    let number = |value| match function.name_of(value) {
        Name::Number(number) => Some(number),
        _ => None,
    };
    let params = (0..function.header().params.len() as u32).map(Value::Param);
    let first = params.filter_map(number).max().map_or(0, |last| last.saturating_add(1));
    let values = function.blocks().flat_map(|block| {
        let results = function.insts_of(block).filter(|&inst| function[inst].has_result());
        [Value::Block(block)].into_iter().chain(results.map(Value::Inst))
    });
    let mut numbers =
        Renumbering::with_capacity_and_hasher(function.inst_ids(), Default::default());
    numbers.extend(values.filter_map(number).zip(first..=u32::MAX));
    numbers
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    numbers: &'a Renumbering,
    printer: Printer<'a>,
    orphans: FxHashMap<InstId, Vec<&'a str>>,
    newline: &'static str,
    text: String,
    /// Whether the text so far ends inside a comment.
    in_comment: bool,
}

impl Writer<'_> {
    fn body(&mut self) {
        let function = self.function;
        let mut predecessors: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for block in function.blocks() {
            let targets =
                function.last_inst(block).into_iter().flat_map(|it| function[it].destinations());
            targets.for_each(|target| predecessors.entry(target).or_default().push(block));
        }
        for block in function.blocks() {
            self.label(block, predecessors.get(&block).map_or(&[], |blocks| blocks));
            function.insts_of(block).for_each(|inst| self.inst(inst));
        }
        let closing = &function.header().closing;
        let orders_uses = lex(closing).any(|(kind, _)| kind == Kind::Word);
        let bare = [self.newline, "}"].concat();
        self.space(if orders_uses { &bare } else { closing });
    }

    /// Adds what stands between two items, which may end in a comment.
    fn space(&mut self, between: &str) {
        if self.in_comment && !between.is_empty() && !between.starts_with(['\r', '\n']) {
            self.text.push_str(self.newline);
        }
        self.text.push_str(between);
        self.in_comment &= between.is_empty();
    }

    fn comment(&mut self, comment: &str) {
        self.space(comment);
        self.in_comment |= !comment.is_empty();
    }

    fn label(&mut self, block: BlockId, predecessors: &[BlockId]) {
        let name = self.printer.name(Value::Block(block));
        let Some(spelling) = &self.function.label(block).spelling else {
            self.space(&self.newline.repeat(2));
            _ = write!(self.text, "{name}:");
            return;
        };
        self.space(spelling.before());
        let start = self.text.len();
        match spelling.text() {
            Some(text) if text.is_empty() || matches!(name, Name::Text(_)) => {
                self.text.push_str(text)
            }
            _ => _ = write!(self.text, "{name}:"),
        }
        match spelling.after().split_once("; preds = ") {
            Some((padding, listed)) => {
                let column = spelling.span.range().len() + padding.len();
                let padding = column.saturating_sub(self.text.len() - start).max(1);
                let listed = self.predecessor_list(listed, predecessors);
                self.comment(&format!("{:padding$}; preds = {listed}", ""));
            }
            None => self.comment(spelling.after()),
        }
    }

    /// The input's list, in its own order, for as long as it is true.
    fn predecessor_list(&self, listed: &str, predecessors: &[BlockId]) -> String {
        let listed = self.renumbered(listed).unwrap_or(listed.into());
        let name = |&block| self.printer.value(Value::Block(block)).to_string();
        let mut actual: Vec<String> = predecessors.iter().rev().map(name).collect();
        let true_list = actual.join(", ");
        let mut claimed: Vec<&str> = listed.trim_end().split(", ").collect();
        actual.sort_unstable();
        claimed.sort_unstable();
        if actual == claimed { listed.into_owned() } else { true_list }
    }

    fn inst(&mut self, id: InstId) {
        for comment in self.orphans.remove(&id).unwrap_or_default() {
            self.comment(comment);
        }
        let spelling = self.function[id].spelling.as_ref();
        match spelling.map(Spelling::before).filter(|space| !space.is_empty()) {
            Some(space) => self.space(space),
            None => self.space(&[self.newline, "  "].concat()),
        }
        match spelling.and_then(Spelling::text).and_then(|text| self.renumbered(text)) {
            Some(text) => self.text.push_str(&text),
            None if self.newline == "\n" => _ = write!(self.text, "{}", self.printer.inst(id)),
            None => {
                self.text.push_str(&self.printer.inst(id).to_string().replace('\n', self.newline))
            }
        }
        self.comment(spelling.map_or("", Spelling::after));
    }

    /// `text` with its new numbers. `None` where a number could also be that of a type, or of a
    /// block in another function: only the instruction itself can tell.
    fn renumbered<'t>(&self, text: &'t str) -> Option<Cow<'t, str>> {
        let is_block_address = |(kind, range)| kind == Kind::Word && &text[range] == "blockaddress";
        if text.contains("blockaddress") && lex(text).any(is_block_address) {
            return None;
        }
        let (mut result, mut done) = (String::new(), 0);
        for range in numbered_locals(text) {
            let token = &text[range.clone()];
            let old = token[1..].parse().ok();
            if let Some(new) = old.and_then(|old| self.numbers.get(&old).filter(|&&new| new != old))
            {
                result.reserve(text.len() - done);
                if self.module.has_numbered_types
                    && self.module.types.contains_key(&Symbol::new(&token[1..]))
                {
                    return None;
                }
                _ = write!(result, "{}%{new}", &text[done..range.start]);
                done = range.end;
            }
        }
        Some(if done == 0 { text.into() } else { (result + &text[done..]).into() })
    }
}

/// Where each token such as `%12` is. The lexer is several times slower, and is only needed where
/// a string or a comment could hold a `%`.
fn numbered_locals(text: &str) -> SmallVec<[Range<usize>; 8]> {
    let bytes = text.as_bytes();
    let at_sigil = |start: usize| {
        let digits = bytes[start + 1..].iter().take_while(|it| it.is_ascii_digit()).count();
        if digits == 0 { None } else { Some(start..start + 1 + digits) }
    };
    if memchr::memchr3(b'"', b';', b'/', bytes).is_some() {
        lex(text)
            .filter(|(kind, _)| *kind == Kind::Local)
            .filter_map(|(_, it)| at_sigil(it.start))
            .collect()
    } else {
        memchr::memchr_iter(b'%', bytes).filter_map(at_sigil).collect()
    }
}

/// A `blockaddress` can stand anywhere in the module, and names its block by the input's number.
fn renumber_block_addresses(text: String, numbers: &FxHashMap<Symbol, &Renumbering>) -> String {
    if memchr::memmem::find(text.as_bytes(), b"blockaddress").is_none() {
        return text;
    }
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    let mut tokens = lex(&text).filter(|(kind, _)| *kind != Kind::Comment).map(|(_, range)| range);
    while tokens.any(|range| &text[range] == "blockaddress") {
        let (Some(function), Some(block)) = (tokens.nth(1), tokens.nth(1)) else { break };
        let function = text[function].strip_prefix('@').and_then(|it| numbers.get(&canonical(it)));
        let old = text[block.clone()].strip_prefix('%').and_then(|number| number.parse().ok());
        if let Some(new) = function.zip(old).and_then(|(numbers, old)| numbers.get(&old)) {
            _ = write!(result, "{}%{new}", &text[done..block.start]);
            done = block.end;
        }
    }
    result + &text[done..]
}
