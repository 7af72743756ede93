//! Splitting a run of a real pass into its visits.

use anyhow::{Context, Result, anyhow};

use super::{Compiler, run_of};
use crate::body::Symbol;
use crate::engine::Watch;
use crate::engine::input::dumps::parse;
use crate::engine::source::transitions::summarise;
use crate::engine::source::{StepSource, Version};
use crate::toolchain::{DumpedCode, Observer};
use crate::walk::{LLVM_FAMILY, PassRun, Reason, Rule, Stage, Step, Timeline};

/// A visit that changed something.
struct Visit {
    /// From 0 within its run, or `None` for the clean-up that a run does without counting.
    number: Option<usize>,
    after: DumpedCode,
}

/// The visits that make up the step after `before`. The error says why there are none.
pub fn split(compiler: &Compiler, before: Version, watch: &Watch) -> Result<Timeline> {
    let Version { timeline, steps: index, function, .. } = before;
    let (run, name) =
        (run_of(timeline, index).context("this step has no visits")?, function.code().name());
    let observer = Observer::silent(&watch.cancel);
    let compilation = compiler.stages_at(timeline, index)?.compilation(run.stage, observer)?;
    let visits = compilation.visits(&run, observer)?;
    let (mut old, changes) = match run.stage {
        Stage::Optimizer => {
            let sides =
                compilation.modules_of(run, observer)?.context(Reason::ModulesNotPrinted)?;
            let fetch = |made| {
                let module = compilation.module_after_visits(run, &visits, made, observer)?;
                Ok(Some(DumpedCode::Module(module.unwrap_or(sides.before.clone()))))
            };
            (
                Some(sides.before.text.clone()),
                changes(visits.count, DumpedCode::Module(sides.after.clone()), &fetch)?,
            )
        }
        Stage::CodeGenerator => {
            let fetch = |made| {
                let dump = compilation.function_after_visits(&run, &visits, made, observer);
                Ok(dump.map(|it| DumpedCode::Functions(vec![(name, it)])))
            };
            let last = fetch(visits.count)?.context("the compiler did not print this run")?;
            (None, changes(visits.count, last, &fetch)?)
        }
    };

    let (mut current, mut steps) = (function.clone(), Vec::new());
    for Visit { number, after } in changes {
        let text = after.function(name).context(Reason::NotDefinedAfter)?;
        let text =
            text.naming(&after.module().and_then(|it| it.variables(name)).unwrap_or_default());
        let change = current
            .follow(&parse(name, &text, compiler.context()).map_err(|it| anyhow!(it.message))?);
        let new = after.module().map(|it| it.text.clone());
        if change.is_empty() && old == new {
            continue;
        }
        let (label, actor) = match number {
            Some(visit) => {
                (format!("visit {}.{visit}", index + 1), format!("Visit {visit} of {}", run.pass))
            }
            None => ("clean-up".to_owned(), format!("Before its first visit, {}", run.pass)),
        };
        let rule = Rule { name: Symbol::new(&label).get(), family: LLVM_FAMILY };
        let step = summarise(&current, &change).into_step(&actor, rule, change);
        let option = Symbol::new(&visits.option(number.map_or(0, |it| it + 1)));
        let counter_option = if new.is_none() { Some(option) } else { None };
        let modules = old.zip(new.clone()).map(<[_; 2]>::from);
        steps.push(Step { modules, counter_option, ..step });
        old = new;
    }
    Ok(Timeline {
        input: Some(function.clone()),
        input_locations: timeline.locations(index).cloned(),
        inside: Some(index + 1),
        runs: vec![PassRun {
            steps: 0..steps.len(),
            moves: 0..0,
            remarks: Vec::new(),
            ..timeline.runs[timeline.steps[index].run].clone()
        }],
        steps,
        ..Timeline::default()
    })
}

/// Gives the code after so many visits, unless the run cannot end with so few.
type Fetch<'a> = &'a (dyn Fn(usize) -> Result<Option<DumpedCode>> + Sync);

/// The clean-up, and then each of `count` visits that changes something on the way to `last`.
fn changes(count: usize, last: DumpedCode, fetch: Fetch) -> Result<Vec<Visit>> {
    let cleaned = fetch(0)?.context("the pass crashes when it makes no visit")?;
    let later = changes_between((0, &cleaned), (count, &last), fetch)?;
    Ok([Visit { number: None, after: cleaned }].into_iter().chain(later).collect())
}

fn text_of(code: &DumpedCode) -> &str {
    match code {
        DumpedCode::Module(module) => &module.text,
        DumpedCode::Functions(functions) => functions.first().map_or("", |it| it.1.as_str()),
    }
}

/// Each cut costs a process, so a stretch that ends as it began is not looked into.
fn changes_between(
    (start, old): (usize, &DumpedCode),
    (end, new): (usize, &DumpedCode),
    fetch: Fetch,
) -> Result<Vec<Visit>> {
    if text_of(old) == text_of(new) || start == end {
        return Ok(Vec::new());
    } else if end - start == 1 {
        return Ok(vec![Visit { number: Some(start), after: new.clone() }]);
    }
    let half = start.midpoint(end);
    let middle = fetch(half)?.unwrap_or(old.clone());
    let (early, late) = rayon::join(
        || changes_between((start, old), (half, &middle), fetch),
        || changes_between((half, &middle), (end, new), fetch),
    );
    Ok(early?.into_iter().chain(late?).collect())
}
