//! Text to MIR.
//!
//! A file is a stream of YAML documents: perhaps one of LLVM IR, then one for each function. The IR
//! and the bodies are block scalars, which are cut out and read where they stand in the file, so
//! that errors and spellings point into it. The YAML library gets what is left.

mod bare;
mod body;
mod document;
mod dump;
mod inst;
mod line;
mod operand;
mod scan;
mod yaml;

use std::sync::Arc;

use rayon::prelude::*;

use super::{Function, Header, Module, Release, register_name};
use crate::arch::Arch;
use crate::body::{SourceError, Span};
use crate::ir;
pub use bare::complete;
pub(super) use body::live_ins_start;
pub use dump::without_slot;
pub use line::LineReader;

type Parse<T> = Result<T, SourceError>;

/// A piece of the file that knows where it is.
#[derive(Clone, Copy)]
struct Text<'a> {
    source: &'a str,
    text: &'a str,
}

impl<'a> Text<'a> {
    /// `part` is a slice of the same file.
    fn at(self, part: &'a str) -> Text<'a> {
        Text { text: part, ..self }
    }

    fn span(self) -> Span {
        let start = self.text.as_ptr().addr() - self.source.as_ptr().addr();
        Span::from(start..start + self.text.len())
    }

    fn error(self, message: impl Into<String>) -> SourceError {
        SourceError::new(self.span(), message)
    }

    fn lines(self) -> impl Iterator<Item = Text<'a>> {
        self.text.lines().map(move |line| self.at(line))
    }

    /// From the start of this to the end of `last`.
    fn to(self, last: Text) -> Text<'a> {
        self.at(self.span().to(last.span()).of(self.source))
    }

    /// How deep a line is indented.
    fn indent(self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    /// Whether a line is blank, or a comment of YAML.
    fn is_filler(self) -> bool {
        self.text.trim().is_empty() || self.text.trim_start().starts_with('#')
    }

    /// The lines of the block scalar whose `|` is the next thing after `key`, which is a part of
    /// this text. They are those that are indented by more than `depth`.
    fn block_after(self, key: Text, depth: usize) -> Option<Text<'a>> {
        let after =
            |part: Text| self.at(Span { start: part.span().end, ..self.span() }.of(self.source));
        let header = after(key).lines().find(|line| !line.is_filler())?;
        if !header.text.trim_start().starts_with('|') {
            return None;
        }
        let (rest, mut first_indent) = (after(header), None);
        let lines = rest.lines().take_while(|line| {
            if line.text.trim().is_empty() {
                return true;
            }
            let first_indent = *first_indent.get_or_insert(line.indent());
            line.indent() > depth && (line.indent() >= first_indent || !line.is_filler())
        });
        Some(lines.last().map_or(rest, |last| rest.to(last)))
    }
}

impl Module {
    pub fn parse(source: Arc<str>) -> Parse<Module> {
        let mut documents = documents(Text { source: &source, text: &source });
        let ir_span = documents.first().and_then(|&first| first.block_after(marker(first), 0));
        let ir_span = ir_span.map(Text::span);
        documents.drain(..usize::from(ir_span.is_some()));
        let (ir, functions) = rayon::join(
            || ir::Module::parse_within(source.clone(), ir_span.unwrap_or_default()),
            || documents.par_iter().map(|&it| document::function(&source, it)).collect::<Vec<_>>(),
        );
        let ir = ir?;
        let (mut functions, releases): (Vec<_>, Vec<_>) =
            functions.into_iter().filter_map(Result::transpose).collect::<Parse<_>>()?;

        let arch = arch_of(&ir, &functions);
        for function in &mut functions {
            function.set_header(Arc::new(Header { arch, ..Header::clone(function.header()) }));
        }
        let has_movaddr = functions.iter().any(|f| f.insts().any(|it| f[it].is("PseudoMovAddr")));
        let by_opcode = if has_movaddr { Some(Release::Llvm19) } else { None };
        let release = releases.into_iter().flatten().chain(by_opcode).max();
        Ok(Module { ir, functions, arch, release })
    }
}

/// The documents that hold anything. Each starts at its `---`, if it has one, and stops short of
/// its `...`.
fn documents(file: Text) -> Vec<Text> {
    let (mut documents, mut open) = (Vec::<Text>::new(), false);
    for line in file.lines() {
        match documents.last_mut() {
            _ if line.text.starts_with("...") => open = false,
            Some(last) if open && !line.text.starts_with("---") => *last = last.to(line),
            _ if line.is_filler() || is_directive(line.text) => {}
            _ => {
                documents.push(line);
                open = true;
            }
        }
    }
    documents.retain(|&document| {
        let content = document.at(&document.text[marker(document).text.len()..]);
        !content.lines().all(Text::is_filler)
    });
    documents
}

/// The `---` that starts a document, or the empty text at its start.
fn marker(document: Text) -> Text {
    document.at(&document.text[..if document.text.starts_with("---") { 3 } else { 0 }])
}

fn is_directive(line: &str) -> bool {
    line.starts_with("%YAML ") || line.starts_with("%TAG ")
}

/// Whether a text is MIR rather than LLVM IR: it starts as YAML does.
pub fn is_mir(text: &str) -> bool {
    let mut lines = Text { source: text, text }.lines().filter(|line| !line.is_filler());
    let Some(first) = lines.next() else { return false };
    let is_name = |line| yaml::key(line).is_some_and(|(name, _)| name == "name");
    ["---", "...", "|"].iter().any(|start| first.text.trim_start().starts_with(start))
        || is_directive(first.text)
        || is_name(first)
        || (yaml::key(first).is_some() && lines.any(is_name))
}

fn arch_of(ir: &ir::Module, functions: &[Function]) -> Option<Arch> {
    if let Some(triple) = ir.triple.as_ref().filter(|triple| !triple.is_empty()) {
        return Arch::of_triple(triple);
    }
    let insts = functions.iter().flat_map(|f| f.insts().map(move |inst| &f[inst]));
    let mut words = insts.flat_map(|inst| {
        inst.registers().filter_map(|it| it.var).map(register_name).chain([inst.opcode.get()])
    });
    match words.find_map(Arch::of_word)? {
        Arch::RiscV64 if ir.layout.pointer(0)?.width == 32 => Some(Arch::RiscV32),
        arch => Some(arch),
    }
}
