//! Where the walks of two compilers part, or those of one compiler under two sets of flags.

mod align;
mod fingerprint;

use std::sync::{Mutex, PoisonError};

use align::{Parting, State};
use anyhow::{Context, Result};
use fingerprint::{Releases, fingerprint};
use indexmap::IndexMap;

use crate::body::Symbol;
use crate::engine::source::transitions::changed_lines;
use crate::engine::source::{Stretch, compiler::Compiler};
use crate::engine::{FunctionId, Walk, Watch};
use crate::walk::{Counterpart, Detail, Function, Timeline};

/// The first step after which a function is never again the same in both walks.
pub struct Difference {
    pub function: Symbol,
    /// `None` where the two are given different code, which never becomes the same.
    pub pass: Option<Symbol>,
    /// What to call the walk's own compiler, and the other.
    pub compilers: [String; 2],
    pub sides: [DifferenceSide; 2],
    /// How many more functions end differently.
    pub other_functions: usize,
}

/// What one compiler does where the two part.
pub struct DifferenceSide {
    /// `None` where the pass changes nothing here.
    pub step: Option<usize>,
    /// The last step after which the code is the same.
    pub shared: usize,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// The first step at which `walk` and the walk of `--against` diverge. `None` if every function
/// ends the same in both.
pub fn diff(walk: &Walk, watch: &Watch) -> Result<Option<Difference>> {
    let against = walk.against().context("diff needs --against or --against-flags")?;
    let releases = releases_of(walk, against)?;
    let (ours, theirs) = (histories(walk, releases, watch)?, histories(against, releases, watch)?);
    let part = |(&name, own): (&Symbol, &Vec<State>)| {
        Some((name, align::parting([own, theirs.get(&name)?])?))
    };
    let partings = Vec::from_iter(ours.iter().filter_map(part));
    // A step says more than a front end's difference does.
    let first = partings.iter().min_by_key(|(_, it)| (it.pass.is_none(), it.order));
    let Some(&(function, parting)) = first else { return Ok(None) };
    let [(own, own_start), (other, other_start)] =
        [side(walk, function, parting, 0, watch)?, side(against, function, parting, 1, watch)?];
    let mut sides = [own, other];
    if parting.pass.is_none() {
        (sides[1].added, sides[0].added) = changed_lines(&other_start, &own_start);
    } else {
        let [own, other] = &mut sides;
        drop_common_lines(&mut own.removed, &mut other.removed);
        drop_common_lines(&mut own.added, &mut other.added);
    }
    Ok(Some(Difference {
        function,
        pass: parting.pass,
        compilers: names(walk, against),
        sides,
        other_functions: partings.len() - 1,
    }))
}

/// What the other walk makes of a function, to show beside `timeline`, which is `walk`'s.
pub(in crate::engine) fn counterpart(
    walk: &Walk,
    id: FunctionId,
    timeline: &Timeline,
    watch: &Watch,
) -> Option<Counterpart> {
    let against = walk.against()?;
    let releases = releases_of(walk, against).ok()?;
    let recording = compiler_of(against)
        .ok()?
        .record_by_name(walk.functions().name(id), &Watch { on_steps: &|_| {}, ..watch.clone() });
    let (theirs, input) = (recording.timeline, walk.functions().start_of(id, timeline));
    let other_input = theirs.input.clone()?;
    let ours = states(walk, input, timeline, releases);
    let steps =
        align::counterparts([&ours, &states(against, other_input.clone(), &theirs, releases)]);
    Some(Counterpart {
        compilers: names(walk, against),
        input: other_input,
        timeline: theirs,
        steps,
    })
}

/// Drops the lines that both steps change, since those are not why the two part.
fn drop_common_lines(own: &mut Vec<String>, other: &mut Vec<String>) {
    let all_own = own.clone();
    own.retain(|it| !other.contains(it));
    other.retain(|it| !all_own.contains(it));
}

/// What to call the two compilers, which may be one program.
fn names(walk: &Walk, against: &Walk) -> [String; 2] {
    let [own, other] = [walk, against].map(|it| it.source().origin());
    if own == other { [own, format!("the other {other}")] } else { [own, other] }
}

fn compiler_of(walk: &Walk) -> Result<&Compiler> {
    walk.source().compiler().context(
        "--against compares real compilers: name one with --opt or --llc, or a level in --cflags",
    )
}

fn releases_of(walk: &Walk, against: &Walk) -> Result<Releases> {
    let releases = |walk: &Walk| {
        let stages = compiler_of(walk)?.stages();
        stages
            .optimizer
            .iter()
            .chain(&stages.llc)
            .map(|it| it.driver().llvm_release())
            .collect::<Result<Vec<_>>>()
    };
    let (ours, theirs) = (releases(walk)?, releases(against)?);
    let oldest = ours.iter().chain(&theirs).min().copied().flatten().unwrap_or_default();
    Ok(if ours == theirs { Releases::Same } else { Releases::Different(oldest) })
}

/// The states of each function. No code is kept, so a module of any size fits.
fn histories(
    walk: &Walk,
    releases: Releases,
    watch: &Watch,
) -> Result<IndexMap<Symbol, Vec<State>>> {
    let all = Mutex::new(IndexMap::<Symbol, Vec<State>>::new());
    walk.source().stream(
        walk.selection(),
        Detail::Steps,
        watch,
        &|Stretch { start, timeline, .. }| {
            let name = start.code().name();
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            let history = all.entry(name).or_default();
            if history.is_empty() {
                history.extend(states(walk, start, &timeline, releases));
            } else {
                history.extend(later_states(walk, start, &timeline, releases));
            }
        },
    )?;
    Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn states(walk: &Walk, start: Function, timeline: &Timeline, releases: Releases) -> Vec<State> {
    let first = State {
        fingerprint: fingerprint(&start, walk.source().context(), releases),
        pass: None,
        order: 0,
    };
    [vec![first], later_states(walk, start, timeline, releases)].concat()
}

fn later_states(
    walk: &Walk,
    mut function: Function,
    timeline: &Timeline,
    releases: Releases,
) -> Vec<State> {
    let state = |step: &crate::walk::Step| {
        function.apply(&step.change);
        let run = &timeline.runs[step.run];
        State {
            fingerprint: fingerprint(&function, walk.source().context(), releases),
            pass: Some(run.pass),
            order: run.order,
        }
    };
    timeline.steps.iter().map(state).collect()
}

/// What one compiler does at `parting`, with the text of the last code that both have.
fn side(
    walk: &Walk,
    function: Symbol,
    parting: Parting,
    index: usize,
    watch: &Watch,
) -> Result<(DifferenceSide, String)> {
    let (timeline, shared) =
        (compiler_of(walk)?.record_by_name(function, watch).timeline, parting.shared[index]);
    let changed = "a second compile has made other steps";
    let mut code = timeline.input.clone().context(changed)?;
    code.replay(timeline.steps.get(..shared).context(changed)?);
    let before = code.text();
    let step = if parting.is_step[index] { timeline.steps.get(shared) } else { None };
    if let Some(step) = step {
        code.apply(&step.change);
    }
    let (removed, added) = changed_lines(&before, &code.text());
    Ok((DifferenceSide { step: step.map(|_| shared + 1), shared, removed, added }, before))
}
