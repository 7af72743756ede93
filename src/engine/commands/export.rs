//! Gathering the steps, verdicts and notes of functions, and packing them into a `.walk` file.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::input;
use crate::engine::source::Selection;
use crate::engine::source::saved;
use crate::engine::walk_file::{format, store};
use crate::engine::{FunctionId, Request, Walk, Watch};
use crate::walk::{Detail, FunctionSession, Timeline};

/// Who a `.walk` file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// It names none of the user's folders, and holds only what its functions need.
    Others,
    /// It stays with the user, and keeps the whole input as it is.
    Owner,
}

type Sessions = Vec<(FunctionId, FunctionSession)>;

/// The steps of each function that the user asked for, without moves.
pub fn record_sessions(walk: &Walk, watch: &Watch) -> Result<Sessions> {
    let source = walk.source();
    if walk.plan().saved().is_some() {
        return Ok(available_sessions(walk, &walk.selected(), Vec::new()));
    }
    let timelines = Mutex::new(IndexMap::<Symbol, Timeline>::new());
    source.stream(walk.selection(), Detail::Steps, watch, &|stretch| {
        let mut timelines = timelines.lock().unwrap_or_else(PoisonError::into_inner);
        timelines.entry(stretch.start.code().name()).or_default().append(stretch.timeline);
    })?;
    let timelines = timelines.into_inner().unwrap_or_else(PoisonError::into_inner);
    if timelines.keys().any(|&name| walk.functions().named(name).is_none()) {
        source.lifecycle(watch)?;
    }
    let known = |(name, timeline): (Symbol, Timeline)| {
        Some((walk.functions().named(name)?, FunctionSession::new(timeline)))
    };
    let mut sessions = Vec::from_iter(timelines.into_iter().filter_map(known));
    sessions.sort_by_key(|it| it.0);
    Ok(sessions)
}

/// The `known` sessions, and those that can be had without running a tool. A saved walk keeps all its
/// functions, even where the user has asked to see one.
pub fn sessions_to_save(walk: &Walk, known: Sessions) -> Sessions {
    let selection = if walk.plan().saved().is_some() { Selection::All } else { walk.selection() };
    available_sessions(walk, &walk.source().selected(selection), known)
}

fn available_sessions(walk: &Walk, selected: &[FunctionId], mut known: Sessions) -> Sessions {
    let source = walk.source();
    let session = |&id: &FunctionId| {
        let own = known.iter().find(|it| it.0 == id).map(|it| it.1.clone());
        let recorded = || {
            let record = || {
                FunctionSession::new(source.record(id, Detail::Steps, &Watch::default()).timeline)
            };
            if walk.is_built_in() { Some(record()) } else { None }
        };
        Some((id, own.or_else(|| source.stored(id, None)).or_else(recorded)?))
    };
    let mut all: Vec<_> = selected.par_iter().filter_map(session).collect();
    known.retain(|it| !selected.contains(&it.0));
    all.extend(known);
    all
}

/// Judges the steps of each trunk. A stored verdict stands only where the step cannot be judged again.
pub fn judge_sessions(walk: &Walk, sessions: &mut Sessions, checker: &Checker, watch: &Watch) {
    let trunks = Vec::from_iter(sessions.iter().map(|(id, session)| (*id, &**session.trunk())));
    let verdicts = Vec::from_iter(trunks.iter().map(|it| Mutex::new(vec![None; it.1.steps.len()])));
    walk.source().judge(&trunks, checker, watch, &|which, index, judgement| {
        verdicts[which].lock().unwrap_or_else(PoisonError::into_inner)[index] = Some(judgement);
    });
    for ((_, session), verdicts) in sessions.iter_mut().zip(verdicts) {
        session.verdicts.resize_with(session.verdicts.len().max(1), Vec::new);
        session.verdicts[0] = verdicts.into_inner().unwrap_or_else(PoisonError::into_inner);
    }
}

/// The bytes of a `.walk` file. `shown` is the function to open it at.
pub fn pack(
    walk: &Walk,
    sessions: &[(FunctionId, FunctionSession)],
    shown: Option<FunctionId>,
    audience: Audience,
) -> Result<Vec<u8>> {
    let mut file = to_file(walk, sessions, shown);
    let json = match audience {
        Audience::Owner => serde_json::to_string(&file)?,
        Audience::Others => {
            // The debugger saves all of a saved walk, even where the user has asked to see one function.
            if walk.selection() != Selection::All
                && (sessions.len() == 1 || walk.plan().saved().is_none())
            {
                file.input = saved::excerpt_of_input(&file).context("this walk cannot be saved")?;
                file.skip.retain(|skip| {
                    let function =
                        skip.rsplit_once(':').and_then(|it| walk.functions().find(it.0).ok());
                    sessions.iter().any(|it| Some(it.0) == function)
                });
            }
            let redaction = crate::engine::Redaction::of(walk);
            file.name = file.name.rsplit(std::path::is_separator).next().unwrap_or_default().into();
            file.input = redaction.apply(&file.input).into_owned();
            redaction.json(&file)?
        }
    };
    // The time to learn that a file will not open is while the user still has the walk.
    let bytes = format::pack(&json)?;
    let opened = input::saved::read("the file", &bytes)
        .and_then(|it| Walk::without_lesson(it.into(), &Request::default(), &Watch::default()));
    opened.map(|_| bytes).context("this walk cannot be saved")
}

fn to_file(
    walk: &Walk,
    sessions: &[(FunctionId, FunctionSession)],
    shown: Option<FunctionId>,
) -> format::File {
    let (plan, source, functions) = (walk.plan(), walk.source(), walk.functions());
    let name = |id| functions.name(id).to_string();
    let stored =
        sessions.par_iter().map(|(id, session)| store::function(&functions.input(*id), session));
    format::File {
        name: plan.saved().map_or(plan.program.name(), |it| &it.file.name).to_owned(),
        input: source.first_module().to_owned(),
        tool: if walk.is_built_in() { None } else { Some(source.origin()) },
        target: plan.target.name.to_owned(),
        passes: source.pipeline(),
        rules: plan.rules.clone(),
        skip: plan.skips.iter().map(ToString::to_string).collect(),
        only: match (walk.selection(), sessions) {
            (Selection::One(id), [_]) => Some(name(id)),
            _ => None,
        },
        shown: shown.map(name),
        functions: stored.collect(),
    }
}
