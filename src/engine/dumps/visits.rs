//! Splitting a run of the user's opt into its visits.

use anyhow::{Context, Result, anyhow};

use super::summary::summarise;
use super::{Dumps, Watch};
use crate::body::Symbol;
use crate::engine::hunt::Snapshot;
use crate::ir;
use crate::toolchain::{Limits, OptRun, Visit};
use crate::walk::{Function, PassRun, Rule, Step, Timeline};

impl Dumps {
    /// The visits that make up step `number`, which starts from `before`. The error says why there
    /// are none.
    pub fn split(
        &self,
        ir: &str,
        timeline: &Timeline,
        number: usize,
        before: Function,
        watch: &Watch,
    ) -> Result<Timeline> {
        let step = timeline.steps.get(number.wrapping_sub(1)).context("there is no such step")?;
        let (PassRun { pass, bisected, .. }, name) =
            (&timeline.runs[step.run], before.code().name());
        let leg = timeline.leg_after(number - 1).filter(|_| self.opt().is_some());
        let (leg, run) =
            leg.zip(*bisected).context("only a pass that --opt runs can be stopped halfway")?;
        let (opt, ir) = self.opt_of(ir, leg)?;
        let run = OptRun { number: run, pass: pass.to_string(), unit: name.to_string() };
        let limits = Limits::cancelled_by(&watch.cancel);
        let (module, visits) = opt.changing_visits(ir, &run, &limits)?;

        let steps = steps_of_visits(number, *pass, before.clone(), module, visits)?;
        let run = PassRun { steps: 0..steps.len(), ..timeline.runs[step.run].clone() };
        Ok(Timeline {
            input: Some(before),
            input_locations: timeline.locations(number - 1).cloned(),
            inside: Some(number),
            runs: vec![run],
            steps,
            ..Timeline::default()
        })
    }
}

/// The visits of step `number`, before which `function` and its `module` are as given.
fn steps_of_visits(
    number: usize,
    pass: Symbol,
    mut function: Function,
    module: String,
    visits: Vec<Visit>,
) -> Result<Vec<Step>> {
    let mut old = Snapshot::new(module);
    let context = ir::Module::parse(old.text.clone()).map_err(|it| anyhow!(it.message))?;
    let (name, mut steps) = (function.code().name(), Vec::new());
    for visit in visits {
        let new = Snapshot::new(visit.module);
        let dumped = ir::Function::parse_dump(&new.function(name).into(), &context);
        let change = function.follow(&Function::Ir(dumped.map_err(|it| anyhow!(it.message))?));
        let (label, actor) = match visit.number {
            Some(visit) => (format!("visit {number}.{visit}"), format!("Visit {visit} of {pass}")),
            None => ("clean-up".to_owned(), format!("Before its first visit, {pass}")),
        };
        let rule = Rule { name: Symbol::new(&label).get(), family: "llvm" };
        let step = Step::new(0, rule, format!("{actor} {}.", summarise(&change)), change);
        steps.push(Step { modules: Some([old.text.clone(), new.text.clone()]), ..step });
        old = new;
    }
    Ok(steps)
}
