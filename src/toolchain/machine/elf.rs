//! What is read from an object file, and from the program that it is linked into.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use object::elf::{PF_W, PF_X};
use object::{FileFlags, Object, ObjectSegment, ObjectSymbol, SegmentFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Target;

const SUPPORTED: &str = "machine code is run only for Linux on x86-64, AArch64 and riscv64";

/// What a code generator wrote.
pub struct ObjectFile {
    pub(super) bytes: Vec<u8>,
    pub target: &'static Target,
    /// ELF's `e_flags`, which say how floats are passed.
    pub(super) flags: u32,
    /// The symbols that other objects can name.
    pub defined: FxHashSet<String>,
    pub undefined: Vec<String>,
}

/// The memory of a linked program.
pub(super) struct Image {
    pub addresses: FxHashMap<String, u64>,
    pub writable: Vec<Range<u64>>,
    pub end: u64,
    /// Whether the runtime's is the only system call instruction, and no other can be written.
    pub has_only_our_system_call: bool,
}

impl ObjectFile {
    pub fn read(bytes: Vec<u8>) -> Result<ObjectFile> {
        let file = object::File::parse(&*bytes).map_err(|_| anyhow!(SUPPORTED))?;
        anyhow::ensure!(file.is_little_endian(), SUPPORTED);
        let target = Target::of(file.architecture()).context(SUPPORTED)?;
        let flags = if let FileFlags::Elf { e_flags, .. } = file.flags() { e_flags } else { 0 };
        let (mut defined, mut undefined) = (FxHashSet::default(), Vec::new());
        for symbol in file.symbols().filter(|it| it.is_global()) {
            let name = symbol.name().map_err(|error| anyhow!("{error}"))?.to_owned();
            if symbol.is_undefined() { undefined.push(name) } else { _ = defined.insert(name) }
        }
        Ok(ObjectFile { bytes, target, flags, defined, undefined })
    }
}

impl Image {
    pub fn read(bytes: &[u8], target: &Target) -> Result<Image> {
        let file = object::File::parse(bytes).map_err(|error| anyhow!("{error}"))?;
        let placed = file.symbols().filter(|it| it.kind() != SymbolKind::Tls && it.is_definition());
        let addresses = placed.filter_map(|it| Some((it.name().ok()?.to_owned(), it.address())));
        let (mut writable, mut end, mut system_calls, mut can_write_code) = (vec![], 0, 0, false);
        for segment in file.segments() {
            let SegmentFlags::Elf { p_flags } = segment.flags() else { continue };
            let range = segment.address()..segment.address().saturating_add(segment.size());
            end = end.max(range.end);
            if p_flags & PF_W != 0 {
                writable.push(range);
            }
            if p_flags & PF_X != 0 {
                let code = segment.data().map_err(|error| anyhow!("{error}"))?;
                system_calls += (target.count_system_calls)(code);
                can_write_code |= p_flags & PF_W != 0;
            }
        }
        let has_only_our_system_call = system_calls == 1 && !can_write_code;
        Ok(Image { addresses: addresses.collect(), writable, end, has_only_our_system_call })
    }
}
