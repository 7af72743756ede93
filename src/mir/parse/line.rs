//! Single lines of a function whose other lines are known, as a saved walk has them.

use super::operand::Blocks;
use super::scan::leading_number;
use super::{Parse, Text, body, inst};
use crate::body::{BlockId, Spelling};
use crate::mir::{Function, Inst, Label};

/// Parses single lines against the blocks of one function.
pub struct LineReader(Blocks);

impl LineReader {
    pub fn new(function: &Function) -> Self {
        let mut reader = LineReader(Blocks(Default::default()));
        function.blocks().for_each(|it| reader.announce_block(&function.label(it).name, it));
        reader
    }

    /// From now on the block that `label` names is `id`.
    pub fn announce_block(&mut self, label: &str, id: BlockId) {
        self.0.0.extend(label.strip_prefix("bb.").and_then(leading_number).map(|it| (it, id)));
    }

    pub fn inst(&self, line: &str) -> Parse<Inst> {
        let inst = inst::parse(Text { source: line, text: line }, &self.0)?;
        Ok(Inst { spelling: Some(Spelling::alone(line)), ..inst })
    }

    /// Parses a label with its `successors:` and `liveins:` lines. No successors are inferred.
    pub fn label(&self, lines: &str) -> Parse<Label> {
        body::label_alone(Text { source: lines, text: lines }, &self.0)
    }
}
