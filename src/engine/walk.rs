//! A program together with the source of its steps.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::input::{Against, Lesson, Plan, Provenance, front_end};
use super::locations::Locator;
use super::source::{self, Selection, StepSource};
use super::{FunctionId, Functions, Program, Request, StepAddress, Watch};
use crate::body::Symbol;
use crate::passes::Target;
use crate::toolchain::{Cancel, Compilation, Input, Observer, SourceLanguage};
use crate::walk::Stage;

/// What every command and the debugger work on. It never changes, and nothing runs until steps are
/// asked for.
pub struct Walk {
    plan: Plan,
    source: Box<dyn StepSource>,
    selection: Selection,
    /// The function and the step that the debugger is to open at.
    start: Option<(FunctionId, usize)>,
    against: Option<Box<Walk>>,
    lesson: Option<Lesson>,
    locator: Locator,
    // The screen asks these for every frame, and each takes a search of the whole module.
    is_compiler_output: OnceLock<bool>,
    has_debug_info: OnceLock<bool>,
}

impl Walk {
    /// Reads the file that `request` names, and leaves out the notes if it is a lesson.
    pub(super) fn open_without_lesson(request: &Request, watch: &Watch) -> Result<Walk> {
        Walk::without_lesson(Arc::new(Program::load(request)?), request, watch)
    }

    /// The walk of a program that has been read, without the notes of any lesson.
    pub(super) fn without_lesson(
        program: Arc<Program>,
        request: &Request,
        watch: &Watch,
    ) -> Result<Walk> {
        let script = program.lesson.clone().filter(|script| script.fits(request));
        let blame = |error| if let Some(script) = &script { script.blame(error) } else { error };
        let plan = Plan::resolve(program, request).map_err(blame)?;
        let source = source::open(&plan, watch).map_err(blame)?;
        let chosen = plan.function.as_ref().map(|name| source.find(name, watch)).transpose()?;
        let selection = chosen.map_or(Selection::All, Selection::One);
        let find = |at: &StepAddress| anyhow::Ok((source.find(&at.function, watch)?, at.step));
        let start = request.at.as_ref().map(find).transpose()?;
        let against = request.against.as_ref().map(|it| Walk::open_against(it, &plan, watch));
        let against = against.transpose()?.map(Box::new);
        Ok(Walk {
            plan,
            source,
            selection,
            start,
            against,
            lesson: None,
            locator: Locator::default(),
            is_compiler_output: OnceLock::new(),
            has_debug_info: OnceLock::new(),
        })
    }

    pub(super) fn with_lesson(self, lesson: Lesson) -> Walk {
        Walk { lesson: Some(lesson), ..self }
    }

    /// Opens the walk of `--against`. Only source is read again, since another compiler makes other
    /// IR of it.
    fn open_against(against: &Against, own: &Plan, watch: &Watch) -> Result<Walk> {
        let request = against.request(&own.request, &own.program)?;
        match own.program.provenance {
            Provenance::Source(_) => Walk::open_without_lesson(&request, watch),
            _ => Walk::without_lesson(own.program.clone(), &request, watch),
        }
    }

    /// The walk of `--against`.
    pub fn against(&self) -> Option<&Walk> {
        self.against.as_deref()
    }

    /// The same walk, which the debugger opens at this step.
    pub fn starting_at(self, function: Symbol, step: usize) -> Walk {
        Walk { start: self.functions().named(function).map(|id| (id, step)), ..self }
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn source(&self) -> &dyn StepSource {
        &*self.source
    }

    pub fn functions(&self) -> &Functions {
        self.source.functions()
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.plan.program
    }

    /// The module of the user's file, whose metadata the code of built-in steps refers to.
    pub fn module(&self) -> &crate::ir::Module {
        self.program().ir()
    }

    /// What the user asked for, as they gave it.
    pub fn request(&self) -> &Request {
        &self.plan.request
    }

    pub fn target(&self) -> &'static Target {
        self.plan.target
    }

    pub fn lesson(&self) -> Option<&Lesson> {
        self.lesson.as_ref()
    }

    pub(super) fn locator(&self) -> &Locator {
        &self.locator
    }

    /// What the user should know of how the file was read, and of what runs on it.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.plan.program.note.iter().chain(&self.plan.note).map(String::as_str)
    }

    pub fn selection(&self) -> Selection {
        self.selection
    }

    /// The functions that a command without a screen works on.
    pub fn selected(&self) -> Vec<FunctionId> {
        self.source.selected(self.selection)
    }

    /// The function to show first, where that is settled.
    pub fn first(&self) -> Option<FunctionId> {
        if let (Some((id, _)), _) | (_, Selection::One(id)) = (self.start, self.selection) {
            return Some(id);
        }
        let saved = || self.functions().find(self.plan.saved()?.file.shown.as_ref()?).ok();
        self.lesson.as_ref().map(|it| it.function).or_else(saved)
    }

    /// The step of that function to show first, where that is settled.
    pub fn first_step(&self) -> Option<usize> {
        self.start.map(|it| it.1)
    }

    /// Whether its file was C, C++ or Rust.
    pub fn is_of_source(&self) -> bool {
        SourceLanguage::of(self.program().name().as_ref()).is_some()
    }

    /// What the optimizer makes of the source file under more `flags`.
    pub(super) fn optimized_with(&self, flags: Vec<String>, cancel: &Cancel) -> Result<String> {
        let file = self.program().source_program().and_then(|it| it.file.clone());
        let file = file.context("there is no source file")?;
        let front_end = front_end(&file, SourceLanguage::C, self.request(), flags)?;
        let compilation =
            Compilation::new(front_end, Input::Source { file, module_size: 0 }, Stage::Optimizer);
        Ok(compilation.output(Observer::silent(cancel))?)
    }

    /// Whether a compiler wrote the code, rather than a person. Such code is shown quiet.
    pub fn is_compiler_output(&self) -> bool {
        *self.is_compiler_output.get_or_init(|| {
            !self.is_built_in()
                || self.is_of_source()
                || self.source.first_module().contains("!llvm.ident")
        })
    }

    /// Whether the code has source locations.
    pub fn has_debug_info(&self) -> bool {
        *self.has_debug_info.get_or_init(|| self.source.first_module().contains("!DILocation("))
    }

    pub fn is_built_in(&self) -> bool {
        self.source.built_in().is_some()
    }

    /// Whether a function's steps take a run of the user's compiler.
    pub fn runs_tools(&self) -> bool {
        self.source.compiler().is_some()
    }

    pub fn has_baling(&self) -> bool {
        self.source.built_in().is_some_and(|it| it.passes().has_baling())
    }
}
