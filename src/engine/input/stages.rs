//! Which program runs each half of the pipeline.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::toolchain::{Compilation, CompileError, Driver, Input, Observer};
use crate::walk::{PipelineSegment, Stage};

/// An optimizer, a code generator, or one after the other.
#[derive(Clone, Default)]
pub struct Stages {
    pub optimizer: Option<Compilation>,
    /// The user's llc, which is given what the optimizer writes. Without one, the optimizer's own
    /// program goes on to generate code, if it can.
    pub llc: Option<Compilation>,
    /// Whether the optimizer's own program is to generate no code, although it could.
    pub stops_after_optimizer: bool,
    /// What `run` prints, where that is a compile under the user's flags with none of ours.
    pub plain: Option<Compilation>,
}

impl Stages {
    /// Only an optimizer, on a module.
    pub fn optimizing(driver: Arc<dyn Driver>, module: Arc<str>) -> Stages {
        let optimizer = Compilation::new(driver, Input::Module(module), Stage::Optimizer);
        Stages { optimizer: Some(optimizer), ..Stages::default() }
    }

    /// The same stages, which are stopped if one pass takes longer than `time`.
    pub fn within(&self, time: Duration) -> Stages {
        let [optimizer, llc] =
            [&self.optimizer, &self.llc].map(|it| Some(it.as_ref()?.within(time)));
        Stages { optimizer, llc, ..self.clone() }
    }

    /// The same stages, whose steps come with remarks and with the names of variables.
    pub fn explaining(&self) -> Stages {
        let [optimizer, llc] =
            [&self.optimizer, &self.llc].map(|it| it.as_ref().map(Compilation::explaining));
        Stages { optimizer, llc, ..self.clone() }
    }

    pub fn origin(&self) -> String {
        Vec::from_iter(self.optimizer.iter().chain(&self.llc).map(|it| it.tool().name()))
            .join(" → ")
    }

    pub fn pipeline(&self) -> String {
        let first = self.optimizer.as_ref().or(self.llc.as_ref());
        first.map(|it| it.driver().pipeline()).unwrap_or_default()
    }

    pub fn tool_name(&self, stage: Stage) -> String {
        self.program_of(stage).map(|it| it.tool().name()).unwrap_or_default()
    }

    /// What runs `stage`, for questions about the program itself.
    pub fn program_of(&self, stage: Stage) -> Option<&Compilation> {
        if self.is_by_llc(stage) { self.llc.as_ref() } else { self.optimizer.as_ref() }
    }

    /// For an llc, this runs the optimizer to get its input.
    pub fn code_generator(&self, observer: Observer) -> Result<Option<Compilation>, CompileError> {
        Ok(match (&self.optimizer, &self.llc) {
            (Some(optimizer), Some(llc)) => {
                Some(llc.on(Input::Module(optimizer.output(observer)?.into())))
            }
            (Some(optimizer), None)
                if !self.stops_after_optimizer
                    && optimizer.driver().has_stage(Stage::CodeGenerator) =>
            {
                Some(optimizer.through(Stage::CodeGenerator))
            }
            (_, llc) => llc.clone(),
        })
    }

    /// The compile that makes the runs of `stage`.
    pub fn compilation(&self, stage: Stage, observer: Observer) -> Result<Compilation> {
        match stage {
            Stage::Optimizer => self.optimizer.clone().context("no optimizer runs"),
            Stage::CodeGenerator => self.code_generator(observer)?.context("no code is generated"),
        }
    }

    /// Whether the runs of `stage` are an llc's, and not those of the optimizer's own program.
    pub fn is_by_llc(&self, stage: Stage) -> bool {
        stage == Stage::CodeGenerator && self.llc.is_some()
    }

    /// The same stages, with a change to the program that runs `stage`.
    pub fn changing(&self, stage: Stage, change: impl Fn(&Compilation) -> Compilation) -> Stages {
        let changed = |it: &Option<Compilation>| it.as_ref().map(&change);
        match self.is_by_llc(stage) {
            true => Stages { llc: changed(&self.llc), ..self.clone() },
            false => Stages {
                optimizer: changed(&self.optimizer),
                plain: changed(&self.plain),
                ..self.clone()
            },
        }
    }

    /// The stages that make `segment`, which is of a walk that starts from `first_module`. Other
    /// passes need an opt, and so does other code where the compiler takes only source.
    pub fn for_segment(&self, segment: &PipelineSegment, first_module: &str) -> Result<Stages> {
        let module =
            || Input::Module(segment.module.clone().unwrap_or_else(|| first_module.into()));
        let llc = self.llc.as_ref().map(|it| it.leaving_out(&segment.left_out_by_llc));
        let Some(own) = &self.optimizer else {
            ensure!(
                segment.passes == self.pipeline(),
                "llc has its own pipeline: other passes need --opt"
            );
            let on_edit =
                |llc: Compilation| if segment.module.is_some() { llc.on(module()) } else { llc };
            return Ok(Stages { llc: llc.map(on_edit), ..self.clone() });
        };
        let by_opt = |opt| Compilation::new(Arc::new(opt), module(), Stage::Optimizer);
        let optimizer = if segment.passes != own.driver().pipeline() {
            by_opt(own.driver().opt()?.with_typed_passes(&segment.passes)?)
        } else if segment.module.is_none() {
            own.clone()
        } else if own.driver().arguments_for_module("").is_some() {
            own.on(module())
        } else {
            by_opt(own.driver().opt().context("rustc takes no IR")?)
        };
        Ok(Stages {
            optimizer: Some(optimizer.leaving_out(&segment.left_out)),
            llc,
            ..self.clone()
        })
    }
}
