//! Verdicts on the steps of a real compiler. It runs again, for the modules around those steps.

use std::collections::BTreeMap;

use super::Compiler;
use super::back_end::{BackEnd, BackEndStep};
use crate::check::Checker;
use crate::engine::source::OnVerdict;
use crate::engine::source::transitions::TimelineJudge;
use crate::engine::{FunctionId, Watch, parallel};
use crate::toolchain::{Compilation, Observer, Sides, Spacing};
use crate::walk::{CompilerRun, Reason, Stage, Timeline, Verdict};

/// A step among several timelines: the index of its timeline, and its own.
type Place = (usize, usize);

/// Gives `submit` the index of each of `runs`, with its modules or the reason why there are none.
pub(super) fn each_with_modules(
    optimizer: &Compilation,
    (runs, spacing): (&[CompilerRun], Spacing),
    watch: &Watch,
    submit: &mut dyn FnMut(usize, Result<Sides, Reason>),
) {
    let mut is_done = vec![false; runs.len()];
    let ended =
        optimizer.modules(runs, spacing, Observer::silent(&watch.cancel), &mut |index, sides| {
            is_done[index] = true;
            submit(index, Ok(sides));
        });
    let lack = ended
        .map_or_else(|it| Reason::CodeUnavailable(it.to_string()), |()| Reason::ModulesNotPrinted);
    (0..runs.len())
        .filter(|&index| !is_done[index])
        .for_each(|index| submit(index, Err(lack.clone())));
}

pub fn judge_timelines(
    compiler: &Compiler,
    timelines: &[(FunctionId, &Timeline)],
    checker: &Checker,
    watch: &Watch,
    on_verdict: OnVerdict,
) {
    let start =
        |&(id, timeline)| TimelineJudge::new(compiler.functions.start_of(id, timeline), timeline);
    let judges = Vec::from_iter(timelines.iter().map(start));
    let counter =
        watch.counter("judging", timelines.iter().map(|it| it.1.steps.len()).sum(), "steps");
    let report = |(which, index): Place, judgement| {
        if !watch.is_cancelled() {
            on_verdict(which, index, judgement);
            counter();
        }
    };
    // Only a branch has several segments, and a branch is judged by itself.
    let mut segments = BTreeMap::<usize, Vec<Place>>::new();
    for (which, (_, timeline)) in timelines.iter().enumerate() {
        for (index, step) in timeline.steps.iter().enumerate() {
            if step.modules.is_some() {
                report(
                    (which, index),
                    judges[which].judge_held(
                        index,
                        Reason::ModulesNotPrinted,
                        checker,
                        &watch.cancel,
                    ),
                );
            } else {
                let start = timeline.segment_after(index).map_or(0, |it| it.start);
                segments.entry(start).or_default().push((which, index));
            }
        }
    }
    for places in segments.into_values() {
        let run_at = |(which, index): Place| {
            let timeline = timelines[which].1;
            timeline.runs[timeline.steps[index].run].compiler_run
        };
        let stages = match compiler.stages_at(timelines[places[0].0].1, places[0].1) {
            Ok(stages) => stages,
            Err(error) => {
                let verdict = Verdict::Unknown(Reason::CodeUnavailable(format!("{error:#}")));
                places.into_iter().for_each(|place| report(place, verdict.clone().into()));
                continue;
            }
        };
        let (mut by_run, mut others) =
            (BTreeMap::<usize, (CompilerRun, Vec<Place>)>::new(), Vec::new());
        for place in places {
            match run_at(place).filter(|run| run.stage == Stage::Optimizer) {
                Some(run) => by_run.entry(run.order()).or_insert((run, Vec::new())).1.push(place),
                None => others.push(place),
            }
        }
        let (runs, groups): (Vec<_>, Vec<_>) = by_run.into_values().unzip();
        let judge_run = |(at, sides): (usize, Result<Sides, Reason>)| {
            let names = Vec::from_iter(groups[at].iter().map(|place| judges[place.0].name));
            match sides {
                Ok(sides) => {
                    let judged =
                        compiler.judge_of(runs[at], sides, checker, &watch.cancel).judge(&names);
                    for (&place, judged) in groups[at].iter().zip(judged) {
                        report(place, judges[place.0].accept(place.1, judged));
                    }
                }
                Err(lack) => groups[at]
                    .iter()
                    .for_each(|&it| report(it, Verdict::Unknown(lack.clone()).into())),
            }
        };
        if let Some(optimizer) = &stages.optimizer {
            let fetch = |submit: &mut dyn FnMut(_)| {
                each_with_modules(
                    optimizer,
                    (&runs, Spacing::Scattered),
                    watch,
                    &mut |at, sides| submit((at, sides)),
                );
            };
            parallel::map_in_order(fetch, judge_run, |()| {});
        }
        let back_end = BackEnd::new(&stages, checker, &watch.cancel);
        for places in others.chunk_by(|a, b| a.0 == b.0) {
            let (judge, (id, timeline)) = (&judges[places[0].0], timelines[places[0].0]);
            let (mut function, mut done) = (compiler.functions.start_of(id, timeline), 0);
            let (mut steps, mut generated) = (Vec::new(), Vec::new());
            for &place @ (_, index) in places {
                let Some(run) = run_at(place) else {
                    report(place, Verdict::Unknown(Reason::RunNotReported).into());
                    continue;
                };
                function.replay(&timeline.steps[done..index]);
                steps.push(BackEndStep::new(
                    &mut function,
                    &timeline.steps[index].change,
                    run,
                    compiler.register_file(),
                ));
                generated.push(place);
                done = index + 1;
            }
            if timeline.inside.is_none() {
                for (place, judged) in
                    generated.into_iter().zip(back_end.judge(judge.name, &steps).of_steps)
                {
                    report(place, judge.accept(place.1, judged));
                }
                continue;
            }
            // Each visit has a compile of its own. Those after the first wrong one inherit its fault.
            let mut is_blamed = false;
            for (place, step) in generated.into_iter().zip(steps) {
                let (false, Some(option)) = (is_blamed, timeline.steps[place.1].counter_option)
                else {
                    report(place, Verdict::Unknown(Reason::BlamedElsewhere).into());
                    continue;
                };
                let cut = stages.changing(Stage::CodeGenerator, |it| it.with(option.get()));
                for judged in
                    BackEnd::new(&cut, checker, &watch.cancel).judge(judge.name, &[step]).of_steps
                {
                    is_blamed = judged.verdict.is_bad();
                    report(place, judge.accept(place.1, judged));
                }
            }
        }
    }
}
