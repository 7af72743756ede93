//! Which blocks have their address taken. A `blockaddress` can stand anywhere in the module.

use rustc_hash::FxHashSet;

use super::lexer::{Kind, lex};
use super::name::canonical;
use super::{Function, Module, Name};
use crate::body::{BlockId, Symbol};

impl Module {
    pub fn is_address_taken(&self, function: &Function, block: BlockId) -> bool {
        self.taken_addresses().contains(&(function.header().name, function.label(block).name))
    }

    pub fn has_block_addresses(&self) -> bool {
        !self.taken_addresses().is_empty()
    }

    fn taken_addresses(&self) -> &FxHashSet<(Symbol, Name)> {
        self.block_addresses.get_or_init(|| {
            let text = self.span.of(&self.source);
            let mentions = memchr::memmem::find_iter(text.as_bytes(), b"blockaddress");
            mentions.filter_map(|at| operands(&text[at..])).collect()
        })
    }
}

/// The two names in `blockaddress(@function, %block)`.
fn operands(text: &str) -> Option<(Symbol, Name)> {
    let mut tokens = lex(text).filter(|(kind, _)| *kind != Kind::Comment).map(|(_, at)| &text[at]);
    let function = canonical(tokens.nth(2)?.strip_prefix('@')?);
    Some((function, Name::parse(tokens.nth(1)?.strip_prefix('%')?)))
}
