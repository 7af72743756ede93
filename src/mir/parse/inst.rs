//! One machine instruction. It is split at its commas first, so that an operand which we do not
//! model, from whatever target, is kept whole.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parse, Text};
use crate::body::{BlockId, Symbol, Var};
use crate::mir::{Address, AddressKind, Inst, Operand, Register, RegisterFlags};

/// The words that end the operands, although they stand among the commas.
#[rustfmt::skip]
const TRAILERS: &[&str] = &[
    "debug-location", "debug-instr-number", "pre-instr-symbol", "post-instr-symbol",
    "heap-alloc-marker", "pcsections", "cfi-type", "mmra", "deactivation-symbol",
];

#[rustfmt::skip]
const INST_FLAGS: &[&str] = &[
    "frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
    "nuw", "nsw", "exact", "nofpexcept", "nomerge", "noconvergent", "unpredictable", "nneg",
    "disjoint", "nusw", "samesign", "inbounds",
];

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

pub fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The bytes of `text` that are outside strings, comments and brackets, with their offsets. The
/// last item is `Err` if something is left open.
fn top_level(text: &str) -> impl Iterator<Item = Result<(usize, u8), ()>> + '_ {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0usize);
    std::iter::from_fn(move || {
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            let closer = match byte {
                b'"' => "\"",
                b'`' => "`",
                b'/' if bytes.get(at) == Some(&b'*') => "*/",
                b'(' | b'<' | b'[' => {
                    depth += 1;
                    continue;
                }
                b')' | b'>' | b']' if depth > 0 => {
                    depth -= 1;
                    continue;
                }
                _ if depth == 0 => return Some(Ok((at - 1, byte))),
                _ => continue,
            };
            match text[at..].find(closer) {
                Some(length) => at += length + closer.len(),
                None => (at, depth) = (bytes.len(), 1),
            }
        }
        (std::mem::take(&mut depth) > 0).then_some(Err(()))
    })
}

pub fn without_comment(line: Text) -> Text {
    let comment =
        line.text.contains(';').then(|| top_level(line.text).flatten().find(|it| it.1 == b';'));
    let code = line.text[..comment.flatten().map_or(line.text.len(), |(at, _)| at)].trim();
    line.at(if code.starts_with('#') { &code[..0] } else { code })
}

pub fn split_operands(list: Text) -> Parse<SmallVec<[Text; 6]>> {
    let (mut operands, mut start) = (SmallVec::<[Text; 6]>::new(), 0);
    if list.text.trim().is_empty() {
        return Ok(operands);
    }
    let commas = top_level(list.text).flatten().filter(|&(_, byte)| byte == b',').map(|(at, _)| at);
    for end in commas.chain([list.text.len()]) {
        let operand = list.at(list.text[start..end].trim());
        if operand.text.is_empty() {
            return Err(list.at(&list.text[end..]).error("expected an operand here"));
        }
        operands.push(operand);
        start = end + 1;
    }
    Ok(operands)
}

pub fn parse(line: Text, blocks: &Blocks) -> Parse<Inst> {
    let (mut equals, mut end) = (None, line.text.len());
    for found in top_level(line.text) {
        match found
            .map_err(|()| line.error("this instruction is cut off: a bracket or quote is open"))?
        {
            (at, b'=') => equals = equals.or(Some(at)),
            (at, b':') if line.text[at..].starts_with("::") => end = end.min(at),
            (at, b'{' | b'}' | b'\n' | b';') => end = end.min(at),
            _ => {}
        }
    }
    let (results, rest) = match equals.filter(|&at| at < end) {
        Some(at) => (split_operands(line.at(&line.text[..at]))?, line.text[at + 1..end].trim()),
        None => (SmallVec::new(), line.text[..end].trim_end()),
    };
    let opcode = rest.split_ascii_whitespace().find(|word| !INST_FLAGS.contains(word));
    let is_name =
        |word: &&str| word.starts_with(char::is_alphabetic) && word.chars().all(is_name_char);
    let missing =
        || line.at(opcode.unwrap_or(&rest[rest.len()..])).error("expected an opcode here");
    let opcode = line.at(opcode.filter(is_name).ok_or_else(missing)?);
    let at = (opcode.span().start - line.at(rest).span().start) as usize;
    let (flags, inputs) = (&rest[..at], &rest[at + opcode.text.len()..]);

    let mut inputs = split_operands(line.at(inputs))?;
    let is_trailer = |it: &Text| TRAILERS.iter().any(|word| it.text.starts_with(word));
    inputs.truncate(inputs.iter().position(is_trailer).unwrap_or(inputs.len()));
    let last = inputs.last().unwrap_or(&opcode).span();

    let result = |it: &Text| match register(*it)? {
        Some(it) => Ok(Operand::Register(Register { flags: it.flags | RegisterFlags::DEF, ..it })),
        None => Err(it.error("expected a register before `=`")),
    };
    // The registers in a frame directive are neither read nor written.
    let input = |it: &Text| match opcode.text {
        "CFI_INSTRUCTION" => Ok(Operand::Other(Symbol::new(it.text))),
        _ => operand(*it, blocks),
    };
    Ok(Inst {
        flags: (!flags.is_empty()).then(|| Symbol::new(flags)),
        opcode: Symbol::new(opcode.text),
        operands: results
            .iter()
            .map(result)
            .chain(inputs.iter().map(input))
            .collect::<Parse<_>>()?,
        results: results.len(),
        trailer: line.source[last.end as usize..line.span().end as usize].into(),
        spelling: None,
    })
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn operand(whole: Text, blocks: &Blocks) -> Parse<Operand> {
    let flagged = whole.text.strip_prefix("target-flags(").and_then(|rest| rest.split_once(')'));
    let (part, text) =
        flagged.map_or((None, whole.text), |(part, rest)| (Some(part), rest.trim_start()));
    let (number, comment) = text.split_at(text.find("/*").unwrap_or(text.len()));
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    Ok(if let Some(address) = address(part, text) {
        Operand::Address(address)
    } else if text.is_empty() {
        return Err(whole.error("this operand is cut off"));
    } else if part.is_some()
        || starts(&["%subreg.", "%ir.", "%ir-block."])
        || is_asm_descriptor(text)
    {
        Operand::Other(Symbol::new(whole.text))
    } else if let Ok(value) = number.trim_end().parse() {
        Operand::Immediate(value, (!comment.is_empty()).then(|| Symbol::new(comment)))
    } else if starts(&["%bb."]) {
        Operand::Block(blocks.named(whole)?)
    } else if starts(&["%stack.", "%fixed-stack."]) {
        Operand::Stack(Symbol::new(text))
    } else if let Some(register) = register(whole)? {
        Operand::Register(register)
    } else if text.chars().all(is_name_char) || starts(&["CustomRegMask(", "<regmask"]) {
        Operand::Mask(Symbol::new(text))
    } else {
        Operand::Other(Symbol::new(text))
    })
}

/// How a dump explains a flag word of inline assembly: `$0:[regdef:GR32]`.
fn is_asm_descriptor(text: &str) -> bool {
    text.starts_with('$') && text.contains(":[")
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
    let is_sign =
        |&(at, byte): &(usize, u8)| byte == b'+' || byte == b'-' && text[..at].ends_with(' ');
    let (symbol, offset) =
        text.split_at(top_level(text).flatten().find(is_sign).map_or(text.len(), |it| it.0));
    let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
    Some(Address {
        part: part.map(Symbol::new),
        kind,
        symbol: Symbol::new(symbol.trim_end()),
        offset,
    })
}

/// `None` for an operand of another kind.
fn register(whole: Text) -> Parse<Option<Register>> {
    let (mut rest, mut flags) = (whole.text, RegisterFlags::empty());
    while !rest.starts_with(['$', '%']) {
        let (word, tail) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
        match RegisterFlags::KEYWORDS.iter().find(|(keyword, _)| *keyword == word) {
            Some(&(_, flag)) => (rest, flags) = (tail.trim_start(), flags | flag),
            None if flags.is_empty() => return Ok(None),
            None => return Err(whole.error("expected a register after these flags")),
        }
    }
    let mut take = |sigils: &[char]| {
        let length =
            rest.strip_prefix(sigils)?.find(|c| !is_name_char(c)).map_or(rest.len(), |it| it + 1);
        let taken;
        (taken, rest) = rest.split_at(length);
        Some(taken)
    };
    let (name, part, class) = (take(&['$', '%']), take(&['.']), take(&[':']));
    let is_cut = [name, part, class].iter().flatten().any(|it| it.len() == 1);
    if is_cut || !(rest.is_empty() || rest.ends_with(')')) {
        return Err(whole.error("this is not a register: is it cut off, or is a comma missing?"));
    }
    let var = name.filter(|&name| name != "$noreg").map(|name| match name.starts_with('$') {
        true => Var::Physical(Symbol::new(name)),
        false => Var::Virtual(Symbol::new(name)),
    });
    let symbol = |text: &str| Symbol::new(&text[1..]);
    let suffix = (!rest.is_empty()).then(|| Symbol::new(rest));
    Ok(Some(Register { var, flags, part: part.map(symbol), class: class.map(symbol), suffix }))
}
