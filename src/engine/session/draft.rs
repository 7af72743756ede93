//! A function as text that the user can edit, in the module that gives it its meaning.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::branch::ensure_can_rerun;
use crate::body::{Code, SourceError, Span, Symbol};
use crate::engine::input::Module;
use crate::engine::{Cancel, Version, Walk};
use crate::walk::Function;
use crate::{toolchain, verify};

/// A module, with the place of the one function that is being edited.
#[derive(Clone)]
pub struct Draft {
    name: Symbol,
    pub(super) module: Arc<str>,
    place: Range<usize>,
    /// How many functions and globals the module has.
    size: (usize, usize),
    is_ir: bool,
}

/// What is wrong with an edited text.
#[derive(Clone, Debug)]
pub struct EditError {
    /// Counted from 1 in that text, if the fault lies there.
    pub line: Option<usize>,
    pub message: String,
}

impl std::fmt::Display for EditError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for EditError {}

impl Draft {
    /// The text of one version of a function.
    pub fn of(walk: &Walk, version: Version, cancel: &Cancel) -> Result<Draft> {
        ensure_can_rerun(walk, version.timeline)?;
        ensure!(
            !version.timeline.steps[..version.steps].iter().any(|it| it.change.is_selection())
                || !walk.is_built_in(),
            "selected code cannot be edited. Go back to before `emit`, and edit the IR"
        );
        let (name, text) =
            (walk.functions().name(version.id), walk.source().module_at(version, cancel)?);
        let module = Module::parse(text.clone()).map_err(|it| anyhow!(it.message))?;
        let (function, span) =
            module.definition(name).with_context(|| format!("@{name} does not exist yet"))?;
        let is_ir = matches!(function, Function::Ir(_));
        // The break that opens a machine function's body belongs to the YAML around it.
        let own = span.of(&text).trim_start_matches(['\r', '\n']).len();
        let place = span.end as usize - own..span.end as usize;
        Ok(Draft { name, module: text, place, size: module.size(), is_ir })
    }

    /// An IR function from `define` to `}`, or the body of a machine function.
    pub fn text(&self) -> String {
        self.module[self.place.clone()].lines().flat_map(|line| [line, "\n"]).collect()
    }

    /// Runs the user's editor on `text`, and gives what they saved.
    pub fn edit_in(&self, editor: &str, text: &str) -> Result<String> {
        let name = if self.is_ir { "function.ll" } else { "function.mir" };
        let bytes = toolchain::edit_in(editor, name, text)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// The module with `text` in place of the function, and that function, verified.
    /// `may_declare` lets the text bring declarations and other functions with it.
    pub(super) fn apply(
        &self,
        text: &str,
        may_declare: bool,
    ) -> Result<(Arc<str>, Function), EditError> {
        let (text, Range { start, end }) = (text.trim_end(), self.place.clone());
        let edited: Arc<str> = [&self.module[..start], text, &self.module[end..]].concat().into();
        let locate = |SourceError { message, span }| {
            let at = (span.start as usize).checked_sub(start).filter(|&at| at <= text.len());
            let breaks = |at| text.as_bytes()[..at].iter().filter(|&&it| it == b'\n').count();
            EditError { line: at.map(|at| breaks(at) + 1), message }
        };
        let refuse = |message: String| EditError { line: None, message };
        let module = Module::parse(edited.clone()).map_err(locate)?;
        let name = self.name;
        let (function, span) = module
            .definition(name)
            .ok_or_else(|| refuse(format!("the text has to define @{name}")))?;
        let around = [start..span.start as usize, span.end as usize..start + text.len()];
        let mut around = around.into_iter().filter_map(|it| edited.get(it)).flat_map(str::lines);
        let adds_more =
            self.is_ir && around.any(|it| !it.trim().is_empty() && !it.trim().starts_with(';'));
        if (adds_more || module.size() != self.size) && !may_declare {
            return Err(refuse(format!(
                "an edit changes @{name} alone, and cannot add to the module"
            )));
        }
        module.verify().map_err(locate)?;
        if let Module::Ir(module) = &module {
            verify::genx::module(module).map_err(locate)?;
        }
        Ok((edited, function))
    }
}

impl Module {
    fn definition(&self, name: Symbol) -> Option<(Function, Span)> {
        match self {
            Module::Ir(module) => {
                let body = module.functions.iter().find(|it| it.name() == name)?;
                let span = body.header().text.span.to(body.header().closing.span);
                Some((Function::Ir(body.clone()), span))
            }
            Module::Mir(module) => {
                let body = module.functions.iter().find(|it| it.name() == name)?;
                Some((Function::Mir(body.clone()), body.header().body))
            }
        }
    }

    fn size(&self) -> (usize, usize) {
        match self {
            Module::Ir(module) => (module.functions.len(), module.globals.len()),
            Module::Mir(module) => (module.functions.len(), module.ir.globals.len()),
        }
    }
}
