//! Which program runs each half of the pipeline.

use std::sync::Arc;

use anyhow::{Context, Result};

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

    pub fn origin(&self) -> String {
        Vec::from_iter(self.optimizer.iter().chain(&self.llc).map(|it| it.tool().name()))
            .join(" → ")
    }

    pub fn pipeline(&self) -> String {
        let first = self.optimizer.as_ref().or(self.llc.as_ref());
        first.map(|it| it.driver().pipeline()).unwrap_or_default()
    }

    pub fn tool_name(&self, stage: Stage) -> String {
        let llc = if stage == Stage::CodeGenerator { self.llc.as_ref() } else { None };
        llc.or(self.optimizer.as_ref()).map(|it| it.tool().name()).unwrap_or_default()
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

    /// The stages that make `segment`, which is of a walk that starts from `first_module`. Other
    /// passes need an opt, and so does other code where the compiler takes only source.
    pub(super) fn for_segment(
        &self,
        segment: &PipelineSegment,
        first_module: &str,
    ) -> Result<Stages> {
        let Some(own) = &self.optimizer else { return Ok(self.clone()) };
        let module =
            || Input::Module(segment.module.clone().unwrap_or_else(|| first_module.into()));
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
        Ok(Stages { optimizer: Some(optimizer.leaving_out(&segment.left_out)), ..self.clone() })
    }
}
