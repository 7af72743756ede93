//! Which release of LLVM a text is for, as far as that shows and matters.

use super::lexer::lex;

/// The ways of writing IR that differ between LLVM releases. New text follows the input's.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Dialect {
    /// `i8*` rather than `ptr`.
    pub typed_pointers: bool,
    /// `splat (i8 1)` rather than `<i8 1, i8 1>`.
    pub splats: bool,
    /// LLVM 23 or later: `float 1.000000e-01` rather than `float 0x3FB99999A0000000`.
    pub llvm_23: bool,
}

bitflags::bitflags! {
    /// What the parser has met that tells LLVM 23 from the releases before it.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct VersionEvidence: u8 {
        /// Something that no earlier release reads.
        const LLVM_23_SYNTAX = 1 << 0;
        /// The front end says that it is of release 23 or later.
        const LLVM_23_PRODUCER = 1 << 1;
        /// A float as `0x…`, which LLVM 23 reads but never writes.
        const OLD_FLOAT = 1 << 2;
    }
}

impl Dialect {
    /// What has to be known before `text` is parsed. A file that has both kinds of pointer is for
    /// an LLVM that reads them all as `ptr`.
    pub(super) fn of_text(text: &str) -> Dialect {
        let mut has_star = false;
        let has_ptr = lex(text).any(|(_, range)| {
            has_star |= &text[range.clone()] == "*";
            &text[range] == "ptr"
        });
        let splats = memchr::memmem::find(text.as_bytes(), b" splat (").is_some();
        Dialect { typed_pointers: has_star && !has_ptr, splats, llvm_23: false }
    }

    /// The producer's name survives a trip through an older `opt`, so an old float outweighs it.
    pub(super) fn with(self, evidence: VersionEvidence) -> Dialect {
        let llvm_23 = evidence.contains(VersionEvidence::LLVM_23_SYNTAX)
            || evidence == VersionEvidence::LLVM_23_PRODUCER;
        Dialect { llvm_23, splats: self.splats || llvm_23, ..self }
    }
}

impl VersionEvidence {
    /// Reads the node of `!llvm.ident`, such as `!{!"clang version 23.1.0"}`.
    pub(super) fn in_node(node: &str) -> VersionEvidence {
        let release = || {
            let (_, version) = node.strip_prefix("!{!\"")?.split_once("lang version ")?;
            version.split_once('.')?.0.parse::<u32>().ok()
        };
        if release() >= Some(23) {
            VersionEvidence::LLVM_23_PRODUCER
        } else {
            VersionEvidence::empty()
        }
    }
}
