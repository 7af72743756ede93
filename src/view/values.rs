//! The values that a row of the listing writes and reads, and where else each one occurs.

use super::listing::Subject;
use super::shape::block_text;
use super::{Text, Tone};
use crate::analysis::{Cfg, DefUse};
use crate::body::{Code, Var};

/// Whether an instruction writes a value or reads it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Def,
    Use,
}

/// A place where a variable is written or read. The header writes the function's inputs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Occurrence {
    pub subject: Subject,
    pub access: Access,
    pub var: Var,
}

/// The results of `subject`, then its operands, each once.
pub fn occurrences_in(code: &dyn Code, subject: Subject) -> Vec<Occurrence> {
    let (defs, uses) = match subject {
        Subject::Header => (code.inputs(), Default::default()),
        Subject::Label(_) => Default::default(),
        Subject::Inst(inst) => (code.defs(inst), code.uses(inst)),
    };
    let distinct = |vars, access| {
        let vars: indexmap::IndexSet<Var> = indexmap::IndexSet::from_iter(vars);
        vars.into_iter().map(move |var| Occurrence { subject, access, var })
    };
    distinct(defs, Access::Def).chain(distinct(uses, Access::Use)).collect()
}

impl Occurrence {
    /// The definitions of this value, then its uses.
    pub fn web(self, code: &dyn Code, cfg: &Cfg) -> Vec<Occurrence> {
        let var = self.var;
        let web = match (self.subject, self.access) {
            (Subject::Inst(inst), Access::Def) => DefUse::of_def(code, cfg, inst, var),
            (Subject::Inst(inst), Access::Use) => DefUse::of_use(code, cfg, inst, var),
            _ => DefUse::of_input(code, cfg, var),
        };
        let entry = if web.from_entry { Some((Subject::Header, Access::Def)) } else { None };
        let defs = web.defs.into_iter().map(|inst| (Subject::Inst(inst), Access::Def));
        let uses = web.uses.into_iter().map(|inst| (Subject::Inst(inst), Access::Use));
        let all = entry.into_iter().chain(defs).chain(uses);
        all.map(|(subject, access)| Occurrence { subject, access, var }).collect()
    }

    /// The name of the block that it is in.
    pub fn place(self, code: &dyn Code) -> Text {
        let Subject::Inst(inst) = self.subject else { return Text::default() };
        code.parent(inst).map(|block| block_text(code, block)).unwrap_or_default()
    }

    pub fn text(self, code: &dyn Code, place_width: usize) -> Text {
        let access = match self.access {
            Access::Def => Text::new(Tone::Accent, "def "),
            Access::Use => Text::new(Tone::Dim, "use "),
        };
        let Subject::Inst(inst) = self.subject else {
            return access.and(Tone::Plain, "an input of the function");
        };
        let inst = Text::code_in_brief(code, &code.inst_text(inst));
        let place = self.place(code).padded(place_width).and(Tone::Plain, "  ");
        access.then(place).then(inst.mark_name(&code.var_name(self.var)))
    }
}
