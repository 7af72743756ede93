//! Everything that a run reads from outside: how it is made up, typed and shown.

use std::hash::BuildHasher;

use anyhow::{Context as _, Result, bail, ensure};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::context::{Context, PAGE, STACK_POINTER, cells_of};
use crate::body::Symbol;

#[rustfmt::skip]
const BOUNDARIES: [u64; 14] = [
    0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x7fff_ffff, 0xffff_ffff,
    0xffff_ffff_8000_0000, i64::MAX as u64, 1 << 63, u64::MAX,
];

/// A place from which a run may read something that it has not written.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Location {
    /// A register on entry.
    Register(Symbol),
    /// A register after the call of this number, counted from 1.
    AfterCall(usize, Symbol),
    Byte(u64),
    /// A byte after the call of this number, where callees write memory.
    ByteAfterCall(usize, u64),
    /// The address of a symbol or of a stack slot.
    Symbol(Symbol),
}

impl Location {
    /// The byte at `address`, once so many `calls` have written memory.
    pub fn of_byte(calls: usize, address: u64) -> Location {
        if calls == 0 { Location::Byte(address) } else { Location::ByteAfterCall(calls, address) }
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Location::Byte(_) | Location::ByteAfterCall(..))
    }
}

/// What some locations hold.
pub type Values = IndexMap<Location, u64, FxBuildHasher>;

/// The values that a run is given, and the seed from which any others are made up.
#[derive(Clone, Default)]
pub struct Input {
    /// Makes up what is not given. Without one, that is 0.
    pub seed: Option<u64>,
    pub given: Values,
}

impl Input {
    pub fn value(&self, context: &Context, location: Location) -> u64 {
        if let Some(&value) = self.given.get(&location) {
            return value;
        }
        match (location, self.seed) {
            (Location::Symbol(symbol), seed) => context.place(symbol, seed.unwrap_or_default()),
            (Location::Register(name), _) if name == context.stack_pointer => STACK_POINTER,
            (_, None) => 0,
            (Location::Register(name), Some(seed)) => pick(context, mix(seed, digest(&name))),
            (Location::AfterCall(call, name), Some(seed)) => {
                pick(context, mix(mix(seed, call as u64), digest(&name)))
            }
            (Location::Byte(address) | Location::ByteAfterCall(_, address), Some(seed)) => {
                // Memory is made of values of one size, which differs from seed to seed.
                let size = [1, 2, 4, u64::from(context.arch.word_width() / 8)][(seed % 4) as usize];
                pick(context, mix(seed, address / size)) >> (8 * (address % size)) & 0xff
            }
        }
    }

    pub fn parse(context: &Context, text: &str) -> Result<Input> {
        let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let example = context.isa.example_inputs();
        let (mut input, mut next_byte) = (Input::default(), None);
        for item in text.split([',', ' ', '\t']).filter(|item| !item.is_empty()) {
            let (name, value) = item.split_once('=').unwrap_or(("", item));
            if let Some(address) = name.strip_prefix("mem[").and_then(|it| it.strip_suffix(']')) {
                next_byte = Some(number(address)?);
            } else if !name.is_empty() {
                next_byte = None;
                input.set(context, name, number(value)?)?;
                continue;
            }
            let address = next_byte
                .with_context(|| format!("`{item}` has no name: inputs look like `{example}`"))?;
            let byte = u8::from_str_radix(value.trim_start_matches("0x"), 16).ok();
            let byte = byte.with_context(|| format!("`{value}` is not a byte in hexadecimal"))?;
            input.given.insert(Location::Byte(context.word(address)), byte.into());
            next_byte = Some(address.wrapping_add(1));
        }
        Ok(input)
    }

    fn set(&mut self, context: &Context, name: &str, value: u64) -> Result<()> {
        if context.is_symbol(Symbol::new(name)) {
            self.given.insert(Location::Symbol(Symbol::new(name)), context.word(value));
            return Ok(());
        }
        let call = name.strip_prefix("call").and_then(|rest| rest.split_once('.'));
        let (call, register) = match call {
            Some((call, register)) => (Some(number(call)? as usize), register),
            None => (None, name),
        };
        let Some(register) = context.arch.register_named(register) else {
            let example = context.isa.example_inputs();
            bail!("`{register}` is not a register of this target: inputs look like `{example}`");
        };
        let cells = cells_of(context.arch, &register);
        let is_wide = cells.len() > 1 || context.isa.is_wide(&register);
        let fits = is_wide || context.word(value) == value || i32::try_from(value as i64).is_ok();
        ensure!(fits, "{value:#x} does not fit in {register}");
        for (index, &cell) in (0..).zip(&cells) {
            let part = match cells.len() {
                1 if is_wide => value,
                _ => context.word(value.checked_shr(32 * index).unwrap_or(0)),
            };
            let location = call.map_or(Location::Register(cell), |n| Location::AfterCall(n, cell));
            self.given.insert(location, part);
        }
        Ok(())
    }
}

fn number(text: &str) -> Result<u64> {
    let digits = text.trim_start_matches('-').to_ascii_lowercase();
    let size = digits.strip_prefix("0x").map_or(digits.parse(), |hex| u64::from_str_radix(hex, 16));
    let size = size.ok().with_context(|| format!("`{text}` is not a number of at most 64 bits"))?;
    Ok(if text.starts_with('-') { size.wrapping_neg() } else { size })
}

/// Names and values as [`Input::parse`] reads them: registers, symbols, memory, then call results.
pub fn describe(values: &Values) -> Vec<(String, String)> {
    let mut sorted: Vec<_> = values.iter().collect();
    sorted.sort_by_key(|&(&location, _)| match location {
        Location::Register(name) => (0, name.len() as u64, name.get()),
        Location::Symbol(name) => (1, 0, name.get()),
        Location::Byte(address) => (2, address, ""),
        Location::AfterCall(call, name) => (3, call as u64, name.get()),
        Location::ByteAfterCall(call, _) => (3, call as u64, ""),
    });
    let mut lines = Vec::<(String, String)>::new();
    for (&location, &value) in sorted {
        let name = match location {
            Location::Register(name) | Location::Symbol(name) => name.to_string(),
            Location::AfterCall(call, name) => format!("call{call}.{name}"),
            Location::ByteAfterCall(call, address) => format!("call{call}.mem[{address:#x}]"),
            Location::Byte(address) => {
                let continues = address > 0 && values.contains_key(&Location::Byte(address - 1));
                match lines.last_mut() {
                    Some((_, bytes)) if continues => *bytes += &format!(",{value:02x}"),
                    _ => lines.push((format!("mem[{address:#x}]"), format!("{value:02x}"))),
                }
                continue;
            }
        };
        lines.push((name, format!("{value:#x}")));
    }
    lines
}

/// A value that is likely to matter: small, a pointer, a boundary, one of the code's own, or any.
pub fn pick(context: &Context, random: u64) -> u64 {
    let choice = random >> 8;
    let among = |values: &[u64]| values.get(choice as usize % values.len().max(1)).copied();
    context.word(match random % 8 {
        0 => 0,
        1 => choice % 5,
        2 | 3 => PAGE * (1 + choice % 8),
        4 => among(&BOUNDARIES).unwrap_or_default(),
        5 => among(&context.constants).unwrap_or_default(),
        6 => choice & 0xffff,
        _ => mix(random, 1),
    })
}

/// Scrambles two numbers into one, with the finaliser of SplitMix64.
pub fn mix(a: u64, b: u64) -> u64 {
    let mut x = (a.rotate_left(23) ^ b).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Of the text, since the address of an interned name differs from one process to the next.
pub fn digest(text: &str) -> u64 {
    FxBuildHasher.hash_one(text)
}
