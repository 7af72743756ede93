//! A function's body: its blocks, line by line.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::operand::Blocks;
use super::scan::{
    leading_number, skip_space, split_operands, split_word, top_level, without_comment,
};
use super::{Parse, Text, inst};
use crate::arch::is_barrier;
use crate::body::{BlockId, Place, Snippet, Span, Spelling, Successors, Symbol, Var};
use crate::mir::{Function, Header, Inst, Label};

/// The statements of one block, without comments or indentation.
struct Lines<'a> {
    label: Text<'a>,
    /// `successors:` and `liveins:`.
    lists: Vec<Text<'a>>,
    insts: Vec<Text<'a>>,
}

/// `is_in_full` says that the header is as llc writes it without `-simplify-mir`.
pub fn function(mut header: Header, body: Option<Text>, is_in_full: bool) -> Parse<Function> {
    let blocks = body.map(split).transpose()?.unwrap_or_default();
    let mut numbers = FxHashMap::default();
    for (index, block) in (0..).zip(&blocks) {
        let number = block_number(block.label)?;
        if numbers.insert(number, BlockId::from_u32(index)).is_some() {
            return Err(block.label.error(format!("bb.{number} is defined twice")));
        }
    }
    let start = body.map_or(header.body.start, |body| body.span().start);
    let mut reader =
        Reader { source: header.document.source.clone(), blocks: Blocks(numbers), spelled: start };
    // Where every edge is listed, we need not know the target's returns to see that a block is an exit.
    let mut lists = blocks.iter().flat_map(|block| &block.lists);
    let lists_every_edge = is_in_full && lists.any(|list| list.text.starts_with("successors"));
    let mut parsed = Vec::new();
    for (index, block) in (1..).zip(&blocks) {
        let next =
            if (index as usize) < blocks.len() { Some(BlockId::from_u32(index)) } else { None };
        let next = if !lists_every_edge || block.insts.is_empty() { next } else { None };
        parsed.push(reader.block(block, next)?);
    }

    header.body = Span { start, end: reader.spelled };
    if !header.tracks_liveness {
        header.undefined = undefined_registers(parsed.iter().flat_map(|(_, insts)| insts));
    }
    let mut function = Function::new(Arc::new(header));
    for (label, insts) in parsed {
        let block = function.declare_block(Arc::new(label));
        function.link_block(block, None);
        for inst in insts {
            let inst = function.declare_inst(Arc::new(inst));
            function.link_inst(inst, Place::End(block));
        }
    }
    Ok(function)
}

fn undefined_registers<'a>(insts: impl Iterator<Item = &'a Inst>) -> FxHashSet<Var> {
    let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
    for register in insts.flat_map(Inst::registers) {
        if let Some(var @ Var::Virtual(_)) = register.var {
            if register.is_def() { &mut written } else { &mut read }.insert(var);
        }
    }
    &read - &written
}

fn split(body: Text) -> Parse<Vec<Lines>> {
    let mut blocks = Vec::<Lines>::new();
    for line in statements(body)? {
        match blocks.last_mut() {
            _ if line.text.starts_with("bb.") => {
                blocks.push(Lines { label: line, lists: Vec::new(), insts: Vec::new() });
            }
            None => return Err(line.error("expected a block's label, such as `bb.0:`")),
            Some(block) if block.insts.is_empty() && list(line.text).is_some() => {
                block.lists.push(line);
            }
            Some(block) => match block.insts.last_mut() {
                // The brace that closes a bundle belongs to its last instruction.
                Some(last) if line.text == "}" => *last = last.to(line),
                _ => block.insts.push(line),
            },
        }
    }
    Ok(blocks)
}

/// The labels, lists, instructions and closing braces of a body. Most have a line of their own,
/// but another may follow a label or a brace.
fn statements(body: Text) -> Parse<Vec<Text>> {
    let (mut statements, mut rest) = (Vec::new(), skip_space(body.text));
    while let Some(line) = rest.lines().next() {
        rest = skip_space(&rest[line.len()..]);
        let mut code = without_comment(body.at(line)).text;
        if code.starts_with("/*") {
            return Err(body.at(code).error("this comment has no `*/`"));
        }
        while !code.is_empty() {
            let (first, others) = code.split_at(statement_length(code));
            statements.push(body.at(first));
            code = skip_space(others);
        }
    }
    Ok(statements)
}

fn statement_length(code: &str) -> usize {
    let end = if code.starts_with('}') {
        Some((0, b'}'))
    } else if code.starts_with("bb.") && !code.ends_with(':') {
        top_level(code).flatten().find(|&(_, byte)| byte == b':')
    } else if code.contains('{') {
        let opens_bundle = |&(at, byte): &(usize, u8)| byte == b'{' && !code[..at].ends_with('!');
        top_level(code).flatten().find(opens_bundle)
    } else {
        None
    };
    end.map_or(code.len(), |(at, _)| at + 1)
}

/// The keyword and the entries of a `successors:` or `liveins:`.
fn list(statement: &str) -> Option<(&str, &str)> {
    let (keyword, rest) = split_word(statement);
    let entries = skip_space(rest).strip_prefix(':')?;
    if !matches!(keyword, "successors" | "liveins") {
        return None;
    }
    Some((keyword, entries))
}

/// Where a list of live-ins starts in this line of a label's text.
pub fn live_ins_start(line: &str) -> Option<usize> {
    let last = statements(Text { source: line, text: line }).ok()?.pop()?;
    if list(last.text)?.0 != "liveins" {
        return None;
    }
    Some(last.span().range().start)
}

fn block_number(label: Text) -> Parse<u32> {
    let number =
        if label.text.ends_with(':') { leading_number(&label.text["bb.".len()..]) } else { None };
    number.ok_or_else(|| label.error("a block's label is `bb.` and a number, and ends in `:`"))
}

struct Reader {
    source: Arc<str>,
    blocks: Blocks,
    /// Where the last spelling ended.
    spelled: u32,
}

impl Reader {
    fn spelling(&mut self, item: Text) -> Spelling {
        let span = item.span();
        let rest = &item.source[span.end as usize..];
        let ends_line = rest.trim_start_matches([' ', '\t']).starts_with([';', '\r', '\n']);
        let comment = if ends_line { rest.lines().next().unwrap_or_default() } else { "" };
        let end = span.end + comment.len() as u32;
        let whole = Span { start: std::mem::replace(&mut self.spelled, end), end };
        Spelling { whole: Snippet::new(&self.source, whole), span, is_current: true }
    }

    /// `next` is the block that this one would fall into.
    fn block(&mut self, lines: &Lines, next: Option<BlockId>) -> Parse<(Label, Vec<Inst>)> {
        let spelling = self.spelling(lines.label.to(*lines.lists.last().unwrap_or(&lines.label)));
        let (listed, live_ins) = lists(lines, &self.blocks)?;
        let mut insts = Vec::with_capacity(lines.insts.len());
        for &line in &lines.insts {
            let inst = inst::parse(line, &self.blocks)?;
            insts.push(Inst { spelling: Some(self.spelling(line)), ..inst });
        }
        let successors = listed.unwrap_or_else(|| inferred_successors(&insts, next));
        Ok((Label { name: block_name(lines.label)?, successors, live_ins, spelling }, insts))
    }
}

pub fn label_alone(text: Text, blocks: &Blocks) -> Parse<Label> {
    let lines = split(text)?.pop().ok_or_else(|| text.error("expected a block's label"))?;
    let (listed, live_ins) = lists(&lines, blocks)?;
    let (name, spelling) = (block_name(lines.label)?, Spelling::alone(text.text));
    Ok(Label { name, successors: listed.unwrap_or_default(), live_ins, spelling })
}

fn block_name(label: Text) -> Parse<Symbol> {
    Ok(Symbol::new(&format!("bb.{}", block_number(label)?)))
}

/// The successors, if they are listed, and the live-ins.
fn lists(lines: &Lines, blocks: &Blocks) -> Parse<(Option<Successors>, Vec<Var>)> {
    let (mut listed, mut live_ins) = (None::<Successors>, Vec::new());
    for line in &lines.lists {
        let (kind, rest) = list(line.text).unwrap_or_default();
        let entries = split_operands(line.at(rest))?.into_iter();
        if kind == "liveins" {
            live_ins.extend(entries.map(live_in).collect::<Parse<Vec<_>>>()?);
        } else {
            let named = entries.map(|entry| blocks.named(entry));
            listed.get_or_insert_default().extend(named.collect::<Parse<Vec<_>>>()?);
        }
    }
    Ok((listed, live_ins))
}

fn live_in(entry: Text) -> Parse<Var> {
    let name = entry.text.split(':').next().filter(|name| name.starts_with('$'));
    let name = name.ok_or_else(|| entry.error("expected a physical register"))?;
    Ok(Var::Physical(Symbol::new(name.trim_end())))
}

fn inferred_successors(insts: &[Inst], next: Option<BlockId>) -> Successors {
    let falls_through =
        !insts.iter().rfind(|it| !it.is_debug()).is_some_and(|it| is_barrier(&it.opcode));
    let mut successors = Successors::new();
    let fall_through = if falls_through { next } else { None };
    for block in insts.iter().flat_map(Inst::destinations).chain(fall_through) {
        if !successors.contains(&block) {
            successors.push(block);
        }
    }
    successors
}
