//! What storing edits needs to know of each IR.

use super::format::Line;
use crate::body::{BlockId, Body, Code, InstId, SourceError, Spelling};
use crate::ir::{self, Ir};
use crate::mir::{self, Mir};
use crate::walk::Recordable;

type Parse<T> = Result<T, SourceError>;

/// An IR whose instructions and labels can be stored as single lines.
pub trait Storable: Recordable {
    fn inst_line(body: &Body<Self>, id: InstId) -> Line {
        let verbatim = Self::spelling(&body[id]).is_some_and(|it| it.is_current);
        Line { text: body.inst_text(id), verbatim, bale: Self::bale(&body[id]), ..Line::default() }
    }

    fn bale(_inst: &Self::Inst) -> Option<crate::arch::genx::BaleInfo> {
        None
    }

    /// Also gives the successors that the label itself holds.
    fn label_line(body: &Body<Self>, id: BlockId) -> (Line, &[BlockId]);
}

impl Storable for Ir {
    fn bale(inst: &ir::Inst) -> Option<crate::arch::genx::BaleInfo> {
        inst.bale
    }

    fn label_line(body: &ir::Function, id: BlockId) -> (Line, &[BlockId]) {
        (Line { text: body.label_text(id), ..Line::default() }, &[])
    }
}

impl Storable for Mir {
    fn label_line(body: &mir::Function, id: BlockId) -> (Line, &[BlockId]) {
        let (text, label) = (body.label_text(id), body.label(id));
        (Line { text, verbatim: label.spelling.is_current, ..Line::default() }, &label.successors)
    }
}

/// Turns stored lines back into code. `old` is what a line replaces, whose comments it keeps.
pub trait Reader<L: Recordable> {
    /// A step's lines may name each other, so all are announced before any is read.
    fn announce_inst(&mut self, line: &Line, id: InstId);
    fn announce_block(&mut self, line: &Line, id: BlockId);
    fn read_inst(&mut self, line: &Line, old: Option<&L::Inst>) -> Parse<L::Inst>;
    fn read_label(&self, line: &Line, old: Option<&L::Label>, to: &[BlockId]) -> Parse<L::Label>;
    fn read_header(&self, text: &str, body: &Body<L>) -> Parse<L::Header>;
}

impl Reader<Ir> for ir::LineReader<'_> {
    fn announce_inst(&mut self, line: &Line, id: InstId) {
        self.announce_inst(&line.text, id);
    }

    fn announce_block(&mut self, line: &Line, id: BlockId) {
        self.announce_block(&line.text, id);
    }

    fn read_inst(&mut self, line: &Line, old: Option<&ir::Inst>) -> Parse<ir::Inst> {
        let inst = self.inst(&line.text)?;
        let spelling =
            respelled(line, inst.spelling.clone(), old.and_then(|it| it.spelling.as_ref()));
        Ok(ir::Inst { spelling, bale: line.bale, ..inst })
    }

    fn read_label(&self, line: &Line, _: Option<&ir::Label>, _: &[BlockId]) -> Parse<ir::Label> {
        Ok(ir::LineReader::label(&line.text))
    }

    fn read_header(&self, text: &str, body: &ir::Function) -> Parse<ir::Signature> {
        self.header(text, body)
    }
}

impl Reader<Mir> for mir::LineReader {
    fn announce_inst(&mut self, _: &Line, _: InstId) {}

    fn announce_block(&mut self, line: &Line, id: BlockId) {
        self.announce_block(&line.text, id);
    }

    fn read_inst(&mut self, line: &Line, old: Option<&mir::Inst>) -> Parse<mir::Inst> {
        let inst = self.inst(&line.text)?;
        let spelling =
            respelled(line, inst.spelling.clone(), old.and_then(|it| it.spelling.as_ref()));
        Ok(mir::Inst { spelling, ..inst })
    }

    fn read_label(
        &self,
        line: &Line,
        old: Option<&mir::Label>,
        to: &[BlockId],
    ) -> Parse<mir::Label> {
        let label = self.label(&line.text)?;
        let spelling = respelled(line, None, old.map(|it| &it.spelling)).unwrap_or(label.spelling);
        Ok(mir::Label { successors: to.into(), spelling, ..label })
    }

    fn read_header(&self, _: &str, body: &mir::Function) -> Parse<mir::Header> {
        Ok(mir::Header::clone(body.header()))
    }
}

fn respelled(line: &Line, own: Option<Spelling>, old: Option<&Spelling>) -> Option<Spelling> {
    if !line.verbatim {
        return old.map(|old| Spelling { is_current: false, ..old.clone() });
    }
    let is_same = |old: &&Spelling| old.text() == own.as_ref().and_then(Spelling::text);
    old.filter(|it| it.is_current).filter(is_same).cloned().or(own)
}
