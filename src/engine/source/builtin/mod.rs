//! Steps from passwalk's own passes.
//!
//! Each of those looks at one function, and at parts of the module that none of them changes. So
//! functions can be recorded in any order.

mod machine_code;
mod output;
mod skips;
mod variables;
mod verdicts;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use machine_code::Forms;
pub use output::{Cutoff, baling_info, print};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use verdicts::judge_machine;

use super::{OnVerdict, Output, Recording, Selection, StepSource, StopAfter, Version};
use crate::check::{self, Checker, Side};
use crate::engine::input::Module;
use crate::engine::{FunctionId, Functions, Program, StepAddress, Watch};
use crate::ir;
use crate::mir::GENERATED_ARCH;
use crate::passes::{Pipeline, Target};
use crate::toolchain::Cancel;
use crate::walk::{
    Detail, Execution, Function, PipelineSegment, Reason, Recorder, Timeline, Withheld,
};

/// A pipeline of built-in passes on one program.
pub struct BuiltIn {
    functions: Functions,
    target: &'static Target,
    pipeline: Arc<Pipeline>,
    /// The steps that `--skip` has the passes go without.
    withheld: FxHashMap<FunctionId, Vec<Withheld>>,
}

impl BuiltIn {
    pub fn new(
        program: &Arc<Program>,
        target: &'static Target,
        pipeline: Arc<Pipeline>,
    ) -> BuiltIn {
        BuiltIn {
            functions: Functions::of(program),
            target,
            pipeline,
            withheld: FxHashMap::default(),
        }
    }

    /// Goes without these steps from now on.
    pub fn skip(&mut self, skips: &[StepAddress]) -> Result<()> {
        self.withheld = skips::withheld_for(self, skips)?;
        Ok(())
    }

    pub fn passes(&self) -> &Pipeline {
        &self.pipeline
    }

    fn run(
        &self,
        pipeline: &Pipeline,
        function: Function,
        detail: Detail,
        withheld: &[Withheld],
    ) -> Recording {
        let (timeline, output) = match (&self.functions.program().module, function) {
            (Module::Ir(module), Function::Ir(body)) => {
                let is_described =
                    detail >= Detail::Steps && body.insts().any(|it| body[it].is_debug_info());
                let start = if is_described { Some(Function::Ir(body.clone())) } else { None };
                let (mut timeline, output) =
                    pipeline.run_on_ir(Recorder::new(body, detail, withheld), module);
                if let Some(start) = start {
                    variables::note_lost(&mut timeline, start, module);
                }
                (timeline, output)
            }
            (Module::Mir(module), Function::Mir(body)) => {
                pipeline.run_on_mir(Recorder::new(body, detail, withheld), module)
            }
            (_, function) => (Timeline::default(), function),
        };
        Recording { timeline, output: Some(output), failure: None }
    }

    fn record_without(&self, id: FunctionId, detail: Detail, withheld: &[Withheld]) -> Recording {
        let mut recording = self.run(&self.pipeline, self.functions.input(id), detail, withheld);
        let (passes, withheld) = (self.pipeline(), withheld.to_vec());
        recording.timeline.segments.push(PipelineSegment {
            passes,
            withheld,
            ..Default::default()
        });
        recording
    }
}

impl StepSource for BuiltIn {
    fn functions(&self) -> &Functions {
        &self.functions
    }

    fn origin(&self) -> String {
        self.target.name.into()
    }

    fn pipeline(&self) -> String {
        self.pipeline.to_string()
    }

    fn record(&self, id: FunctionId, detail: Detail, _: &Watch) -> Recording {
        self.record_without(id, detail, self.withheld.get(&id).map_or(&[], |it| it))
    }

    fn judge(
        &self,
        timelines: &[(FunctionId, &Timeline)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        let counter = watch.counter("judging", timelines.len(), "functions");
        timelines.par_iter().with_max_len(1).enumerate().for_each(|(which, &(id, timeline))| {
            let (module, start) =
                (&self.functions.program().module, self.functions.start_of(id, timeline));
            let report = |index, judgement| on_verdict(which, index, judgement);
            verdicts::judge_steps(module, start, timeline, checker, &watch.cancel, report);
            counter();
        });
    }

    /// The other functions are as they were read.
    fn module_at(&self, version: Version, _: &Cancel) -> Result<Arc<str>> {
        let program = self.functions.program();
        let mut changed = Vec::new();
        if version.steps > 0 {
            let steps = &version.timeline.steps[..version.steps];
            changed.push((
                version.id,
                Forms::of(program, version.id, version.function.clone(), steps),
            ));
        }
        Ok(machine_code::print(program, changed).into())
    }

    fn output(
        &self,
        selection: Selection,
        stop: Option<StopAfter>,
        watch: &Watch,
    ) -> Result<Output<'_>> {
        print(self, selection, stop, watch)
    }

    fn context(&self) -> &ir::Module {
        self.functions.program().ir()
    }

    fn execute(&self, version: Version, args: &str, _: &Cancel) -> Result<Execution> {
        let program = self.functions.program();
        match (&program.module, version.function) {
            (Module::Ir(module), Function::Ir(function)) => {
                check::interpret::execute(Side { module, function }, args)
            }
            (Module::Mir(module), Function::Mir(function)) => {
                let arch =
                    module.arch.or(self.target.arch).context(Reason::NoMachineInterpreter)?;
                check::machine::execute(&module.ir, arch, function, args)
            }
            (Module::Ir(module), Function::Mir(function)) => {
                let inputs = machine_code::as_registers(module, function, args)?;
                check::machine::execute(module, GENERATED_ARCH, function, &inputs)
            }
            _ => bail!("the function is not in the language of {}", program.name()),
        }
    }

    fn ensure_can_rerun(&self) -> Result<()> {
        Ok(())
    }

    fn withhold(
        &self,
        segment: &mut PipelineSegment,
        timeline: &Timeline,
        index: usize,
    ) -> Result<()> {
        segment.withhold(timeline, index);
        Ok(())
    }

    fn run_segment(
        &self,
        segment: &PipelineSegment,
        function: Function,
        _: &Watch,
    ) -> Result<Recording> {
        ensure!(
            matches!(function, Function::Ir(_)) == self.functions.program().is_ir(),
            "other passes and edits have to start before `select` has emitted machine code"
        );
        let pipeline = self.pipeline.with_passes(&segment.passes)?;
        Ok(self.run(&pipeline, function, Detail::Moves, &segment.withheld))
    }

    fn visits(&self, _: Version, _: &Watch) -> Result<Timeline> {
        bail!("a built-in pass's step is one transformation already")
    }

    fn built_in(&self) -> Option<&BuiltIn> {
        Some(self)
    }
}
