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

use std::sync::Arc;

use rayon::prelude::*;

use super::{Function, Header, Module, Release, register_name};
use crate::arch::Arch;
use crate::body::{SourceError, Span};
use crate::ir;
pub use bare::complete;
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

    /// The indented lines that directly follow `line`, which is one of this text's.
    fn block_after(self, line: Text) -> Text<'a> {
        let rest = self.at(Span { start: line.span().end, ..self.span() }.of(self.source));
        let lines =
            rest.lines().take_while(|it| it.text.is_empty() || it.text.starts_with([' ', '\t']));
        lines.last().map_or(rest, |last| rest.to(last))
    }
}

impl Module {
    pub fn parse(source: Arc<str>) -> Parse<Module> {
        let mut documents = documents(Text { source: &source, text: &source });
        let opens_ir =
            |line: &Text| line.text.trim_start_matches(['-', ' ', '\t']).starts_with('|');
        let ir_span = documents.first().and_then(|first| {
            first.lines().next().filter(opens_ir).map(|line| first.block_after(line).span())
        });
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
        let release =
            releases.into_iter().flatten().chain(has_movaddr.then_some(Release::Llvm19)).max();
        Ok(Module { ir, functions, arch, release })
    }
}

/// Each starts at its `---`, if it has one, and stops short of its `...`.
fn documents(file: Text) -> Vec<Text> {
    let (mut documents, mut open) = (Vec::<Text>::new(), false);
    for line in file.lines() {
        let is_filler = line.text.trim().is_empty() || line.text.starts_with('#');
        match documents.last_mut() {
            _ if line.text.starts_with("...") => open = false,
            Some(last) if open && !line.text.starts_with("---") => *last = last.to(line),
            _ if is_filler => {}
            _ => {
                documents.push(line);
                open = true;
            }
        }
    }
    documents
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
        Arch::RiscV64 if ir.layout.pointer(0).width == 32 => Some(Arch::RiscV32),
        arch => Some(arch),
    }
}
