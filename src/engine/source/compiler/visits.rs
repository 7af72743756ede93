//! Splitting a run of the optimizer into its visits.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::Compiler;
use crate::body::Symbol;
use crate::engine::Watch;
use crate::engine::source::transitions::{FAMILY, parse, summarise};
use crate::engine::source::{StepSource, Version};
use crate::toolchain::{DumpedCode, ModuleDump, Observer};
use crate::walk::{PassRun, Reason, Rule, Step, Timeline};

/// A visit that changed something.
struct Visit {
    /// From 0 within its run, or `None` for the clean-up that a run does without counting.
    number: Option<usize>,
    after: Arc<ModuleDump>,
}

/// The visits that make up the step after `before`. The error says why there are none.
pub fn split(compiler: &Compiler, before: Version, watch: &Watch) -> Result<Timeline> {
    let Version { timeline, steps: index, function, .. } = before;
    let (optimizer, run) =
        compiler.optimizer_run(timeline, index).context("this step has no visits")?;
    let observer = Observer::silent(&watch.cancel);
    let visits = optimizer.visits(&run, observer)?;
    let sides = optimizer.modules_of(run, observer)?.context(Reason::ModulesNotPrinted)?;
    let fetch = |made| {
        Ok(optimizer
            .module_after_visits(run, &visits, made, observer)?
            .unwrap_or(sides.before.clone()))
    };
    let cleaned = fetch(0)?;
    let mut changes = changes_between((0, &cleaned), (visits.count, &sides.after), &fetch)?;
    if cleaned.text != sides.before.text {
        changes.insert(0, Visit { number: None, after: cleaned });
    }

    let (name, mut current, mut old) =
        (function.code().name(), function.clone(), sides.before.clone());
    let mut steps = Vec::new();
    for Visit { number, after } in changes {
        let text =
            DumpedCode::Module(after.clone()).function(name).context(Reason::NotDefinedAfter)?;
        let change = current
            .follow(&parse(name, &text, compiler.context()).map_err(|it| anyhow!(it.message))?);
        let (label, actor) = match number {
            Some(visit) => {
                (format!("visit {}.{visit}", index + 1), format!("Visit {visit} of {}", run.pass))
            }
            None => ("clean-up".to_owned(), format!("Before its first visit, {}", run.pass)),
        };
        let rule = Rule { name: Symbol::new(&label).get(), family: FAMILY };
        let step = Step::new(0, rule, format!("{actor} {}.", summarise(&change)), change);
        steps.push(Step { modules: Some([old.text.clone(), after.text.clone()]), ..step });
        old = after;
    }
    Ok(Timeline {
        input: Some(function.clone()),
        input_locations: timeline.locations(index).cloned(),
        inside: Some(index + 1),
        runs: vec![PassRun {
            steps: 0..steps.len(),
            ..timeline.runs[timeline.steps[index].run].clone()
        }],
        steps,
        ..Timeline::default()
    })
}

/// Each cut costs a process, so a stretch that ends as it began is not looked into.
fn changes_between(
    (start, old): (usize, &Arc<ModuleDump>),
    (end, new): (usize, &Arc<ModuleDump>),
    fetch: &(impl Fn(usize) -> Result<Arc<ModuleDump>> + Sync),
) -> Result<Vec<Visit>> {
    if old.text == new.text || start == end {
        return Ok(Vec::new());
    } else if end - start == 1 {
        return Ok(vec![Visit { number: Some(start), after: new.clone() }]);
    }
    let half = start.midpoint(end);
    let middle = fetch(half)?;
    let (early, late) = rayon::join(
        || changes_between((start, old), (half, &middle), fetch),
        || changes_between((half, &middle), (end, new), fetch),
    );
    Ok(early?.into_iter().chain(late?).collect())
}
