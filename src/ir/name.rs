//! Names of values, blocks and globals, and the escapes in quoted text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use rustc_hash::FxHashSet;

use super::Function;
use crate::body::Symbol;

/// The name of a local value or a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Name {
    /// Spelled as LLVM would print it, with quotes where it needs them.
    Text(Symbol),
    /// The number that it had in the input. It keeps that until the module is written out.
    Number(u32),
    /// Made by a step and not named. It is shown with a number that the input does not use.
    #[default]
    Fresh,
}

impl Name {
    /// Reads what follows `%` or precedes `:`.
    pub(super) fn parse(spelling: &str) -> Name {
        match spelling.parse() {
            Ok(number) => Name::Number(number),
            Err(_) => Name::Text(canonical(spelling)),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Text(text) => f.write_str(text),
            Name::Number(number) => write!(f, "{number}"),
            Name::Fresh => f.write_str("?"),
        }
    }
}

/// The one spelling of a name that may be written in several ways, such as `"a"` and `a`.
pub(super) fn canonical(spelling: &str) -> Symbol {
    if spelling.starts_with('"') { spell(&unquote(spelling)) } else { Symbol::new(spelling) }
}

/// The spelling, after `%` or `@`, of the name that consists of these bytes.
pub fn spell(name: &[u8]) -> Symbol {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    if name.iter().all(is_plain) && name.first().is_some_and(|first| !first.is_ascii_digit()) {
        Symbol::new(&String::from_utf8_lossy(name))
    } else {
        Symbol::new(&quote(name).to_string())
    }
}

/// The name that a spelling stands for, as a user would type it.
pub fn plain_name(spelling: &str) -> Cow<'_, str> {
    match spelling.starts_with('"') {
        true => String::from_utf8_lossy(&unquote(spelling)).into_owned().into(),
        false => spelling.into(),
    }
}

pub(super) fn quote(bytes: &[u8]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        bytes.iter().try_for_each(|&byte| match byte {
            b'\\' => f.write_str("\\\\"),
            b' '..=b'~' if byte != b'"' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })?;
        f.write_char('"')
    })
}

/// The bytes that a string or name stands for. It need not be in quotes.
pub(super) fn unquote(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut rest, mut bytes) = (text.trim_matches('"').as_bytes(), Vec::new());
    loop {
        let (byte, tail) = match rest {
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', a, b, tail @ ..] if let (Some(a), Some(b)) = (digit(a), digit(b)) => {
                ((a * 16 + b) as u8, tail)
            }
            [byte, tail @ ..] => (*byte, tail),
            [] => return bytes,
        };
        bytes.push(byte);
        rest = tail;
    }
}

/// Gives out names as LLVM does: one that is taken gets a number from a counter that the whole
/// function shares.
pub struct Namer {
    taken: FxHashSet<Name>,
    counter: u32,
}

impl Namer {
    pub fn of(function: &Function) -> Namer {
        let params = function.header().params.iter().map(|param| param.name);
        let blocks = function.blocks().map(|block| function.label(block).name);
        let names = params.chain(blocks).chain(function.insts().map(|id| function[id].name));
        Namer { taken: names.filter(|name| matches!(name, Name::Text(_))).collect(), counter: 0 }
    }

    pub fn unique(&mut self, wanted: &str) -> Name {
        self.unique_bytes(wanted.as_bytes())
    }

    /// A name like `model` with `suffix` added, or none if `model` is only a number.
    pub fn like(&mut self, model: Name, suffix: &str) -> Name {
        match model {
            Name::Text(text) => self.unique_bytes(&[&unquote(&text), suffix.as_bytes()].concat()),
            _ => Name::Fresh,
        }
    }

    fn unique_bytes(&mut self, wanted: &[u8]) -> Name {
        let mut name = Name::Text(spell(wanted));
        while !self.taken.insert(name) {
            self.counter += 1;
            name = Name::Text(spell(&[wanted, self.counter.to_string().as_bytes()].concat()));
        }
        name
    }
}
