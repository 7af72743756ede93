//! One operand of a machine instruction. As in llc, space may stand between any two tokens.

use rustc_hash::FxHashMap;

use super::scan::{leading_number, skip_space, split_word, top_level};
use super::{Parse, Text};
use crate::body::{BlockId, Symbol, Var};
use crate::mir::{Address, AddressKind, Operand, Register, RegisterFlags};

/// A function's blocks, by their numbers.
pub struct Blocks(pub FxHashMap<u32, BlockId>);

impl Blocks {
    pub fn named(&self, reference: Text) -> Parse<BlockId> {
        let number = reference.text.strip_prefix("%bb.").and_then(leading_number);
        let number = number.ok_or_else(|| reference.error("expected a block, such as `%bb.1`"))?;
        let missing = || reference.error(format!("this function has no block bb.{number}"));
        self.0.get(&number).copied().ok_or_else(missing)
    }
}

pub fn parse(whole: Text, blocks: &Blocks) -> Parse<Operand> {
    let (code, comment) = without_comments(whole);
    let flagged = code.text.strip_prefix("target-flags").map(skip_space);
    let flagged = flagged.and_then(|rest| rest.strip_prefix('(')?.split_once(')'));
    let (part, text) =
        flagged.map_or((None, code.text), |(part, rest)| (Some(part.trim()), skip_space(rest)));
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    Ok(if let Some(address) = address(part, text) {
        Operand::Address(address)
    } else if text.is_empty() {
        return Err(whole.error("this operand is cut off"));
    } else if part.is_some() || starts(&["%subreg.", "%ir.", "%ir-block."]) {
        Operand::Other(Symbol::new(whole.text))
    } else if let Ok(value) = text.parse() {
        Operand::Immediate(value, comment.map(Symbol::new))
    } else if starts(&["%bb."]) {
        Operand::Block(blocks.named(code)?)
    } else if starts(&["%stack.", "%fixed-stack."]) {
        Operand::Stack(Symbol::new(text))
    } else if let Some(register) = register(code)? {
        Operand::Register(register)
    } else if is_name(text) || starts(&["CustomRegMask", "<regmask"]) {
        Operand::Mask(Symbol::new(text))
    } else {
        Operand::Other(Symbol::new(text))
    })
}

pub fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// An operand without the comments around it, and the comment after it.
fn without_comments<'a>(operand: Text<'a>) -> (Text<'a>, Option<&'a str>) {
    let text = skip_space(operand.text);
    match text.rfind("/*") {
        Some(at) if text.ends_with("*/") => (operand.at(text[..at].trim_end()), Some(&text[at..])),
        _ => (operand.at(text), None),
    }
}

fn address(part: Option<&str>, text: &str) -> Option<Address> {
    let kinds = [
        ("@", AddressKind::Global),
        ("&", AddressKind::External),
        ("%const.", AddressKind::ConstantPool),
        ("%jump-table.", AddressKind::JumpTable),
        ("blockaddress(", AddressKind::Block),
        ("<mcsymbol ", AddressKind::Label),
    ];
    let (_, kind) = kinds.into_iter().find(|(start, _)| text.starts_with(start))?;
    let is_sign = |&(at, byte): &(usize, u8)| {
        byte == b'+' || byte == b'-' && text[..at].ends_with([' ', '\t'])
    };
    let (symbol, offset) =
        text.split_at(top_level(text).flatten().find(is_sign).map_or(text.len(), |it| it.0));
    let offset =
        if offset.is_empty() { 0 } else { offset.replace([' ', '\t'], "").parse().ok()? };
    Some(Address {
        part: part.map(Symbol::new),
        kind,
        symbol: Symbol::new(symbol.trim_end()),
        offset,
    })
}

/// `None` for an operand of another kind.
pub fn register(whole: Text) -> Parse<Option<Register>> {
    let (mut rest, mut flags) = (skip_space(whole.text), RegisterFlags::empty());
    while !rest.starts_with(['$', '%']) && split_word(rest).0 != "_" {
        let (word, tail) = split_word(rest);
        match RegisterFlags::KEYWORDS.iter().find(|(keyword, _)| *keyword == word) {
            Some(&(_, flag)) => (rest, flags) = (skip_space(tail), flags | flag),
            None if flags.is_empty() => return Ok(None),
            None => return Err(whole.error("expected a register after these flags")),
        }
    }
    let (name, tail) = rest.split_at(1 + split_word(&rest[1..]).0.len());
    rest = skip_space(tail);
    let mut word_after = |sign: char| {
        let (word, tail) = split_word(skip_space(rest.strip_prefix(sign)?));
        rest = skip_space(tail);
        Some(word)
    };
    let (part, class) = (word_after('.'), word_after(':'));
    let is_cut = matches!(name, "$" | "%") || part == Some("") || class == Some("");
    if is_cut || !(rest.is_empty() || rest.starts_with('(') && rest.ends_with(')')) {
        return Err(whole.error("this is not a register: is it cut off, or is a comma missing?"));
    }
    let var = match name {
        "$noreg" | "_" => None,
        _ if name.starts_with('$') => Some(Var::Physical(Symbol::new(name))),
        _ if let Some(Ok(number)) = name.strip_prefix("%0").map(str::parse::<u32>) => {
            Some(Var::Virtual(Symbol::new(&format!("%{number}"))))
        }
        _ => Some(Var::Virtual(Symbol::new(name))),
    };
    let suffix = if rest.is_empty() { None } else { Some(Symbol::new(rest)) };
    Ok(Some(Register {
        var,
        flags,
        part: part.map(Symbol::new),
        class: class.map(Symbol::new),
        suffix,
    }))
}
