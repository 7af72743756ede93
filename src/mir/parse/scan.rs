//! Finding the structure of a line of MIR without knowing all its tokens.

use smallvec::SmallVec;

use super::{Parse, Text};

pub fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The bytes of `text` that are outside strings, comments and brackets, with their offsets. The
/// last item is `Err` if something is left open.
pub fn top_level(text: &str) -> impl Iterator<Item = Result<(usize, u8), ()>> + '_ {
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
        if std::mem::take(&mut depth) > 0 { Some(Err(())) } else { None }
    })
}

pub fn without_comment(line: Text) -> Text {
    let comment = if line.text.contains(';') {
        Some(top_level(line.text).flatten().find(|it| it.1 == b';'))
    } else {
        None
    };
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

/// `text` without the space and the `/* … */` comments at its start.
pub fn skip_space(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
        rest = after.trim_start();
    }
    rest
}

/// The word at the start of `text`, and what follows it.
pub fn split_word(text: &str) -> (&str, &str) {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '$');
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}
