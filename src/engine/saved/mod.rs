//! Walks in files.
//!
//! A file holds the steps themselves, since another release's passes would make other steps. Moves
//! are too many to keep: they come back wherever the passes still do just what the file says.

mod excerpt;
mod format;
mod lines;
mod restore;
mod store;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{FunctionId, Program, Request, Walk, Watch};
use crate::body::Symbol;
use crate::ir;
use crate::walk::{BranchId, Detail, Dossier, Fork, Function, Timeline};
pub(super) use format::is_walk;
use restore::Restored;

pub(super) struct Saved {
    pub file: format::File,
    places: FxHashMap<Symbol, usize>,
    /// The functions that the input lacks.
    pub newcomers: Vec<Function>,
}

impl Saved {
    /// In the order of the file.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.functions.iter().map(|it| &*it.name)
    }

    fn function(&self, name: Symbol) -> Option<&format::Function> {
        self.places.get(&name).map(|&place| &self.file.functions[place])
    }
}

impl Program {
    pub(super) fn of_saved_walk(name: &str, bytes: &[u8]) -> Result<Program> {
        let mut file = format::File::unpack(name, bytes)?;
        let damaged = || format!("{name} is a saved walk, but it is damaged");
        let program = Program::parse_module(name, &std::mem::take(&mut file.input));
        let mut program = program.with_context(damaged)?;
        if file.tool.is_none() {
            program = program.verified().with_context(damaged)?;
        }
        let places: FxHashMap<_, _> =
            (0..).zip(&file.functions).map(|(place, it)| (Symbol::new(&it.name), place)).collect();
        ensure!(places.len() == file.functions.len(), "{name} has two functions with one name");
        let mut lacking = places.clone();
        program.functions().into_iter().for_each(|id| _ = lacking.remove(&program.code(id).name()));
        let is_new = |it: &&format::Function| lacking.contains_key(&Symbol::new(&it.name));
        let newcomers = file.functions.iter().filter(is_new).map(|it| {
            let code = it.input.as_ref().filter(|_| file.tool.is_some());
            restore::code(program.ir(), &it.name, code.context("a function has no code")?)
        });
        let newcomers = newcomers.collect::<Result<_>>().with_context(damaged)?;
        program.saved = Some(Arc::new(Saved { file, places, newcomers }));
        Ok(program)
    }
}

impl Walk {
    /// The bytes of a `.walk` file to hand on. `shown` is the function to open it at.
    pub fn pack(
        &self,
        dossiers: &[(FunctionId, Dossier)],
        shown: Option<FunctionId>,
    ) -> Result<Vec<u8>> {
        let mut file = self.to_file(dossiers, shown);
        // The debugger saves all of a saved walk, even where the user has asked to see one function.
        if self.chosen().is_some() && (dossiers.len() == 1 || self.saved().is_none()) {
            file.input = excerpt::of_input(&file).context("this walk cannot be saved")?;
            let is_kept = |skip: &String| {
                let function = skip.rsplit_once(':').and_then(|it| self.find(it.0).ok());
                dossiers.iter().any(|it| Some(it.0) == function)
            };
            file.skip.retain(is_kept);
        }
        let redaction = self.redaction();
        file.name = file.name.rsplit(std::path::is_separator).next().unwrap_or_default().into();
        file.input = redaction.apply(&file.input).into_owned();
        pack_checked(&redaction.json(&file)?)
    }

    /// The bytes of a `.walk` file that stays with the user, and so keeps the whole input as it is.
    pub fn pack_private(
        &self,
        dossiers: &[(FunctionId, Dossier)],
        shown: Option<FunctionId>,
    ) -> Result<Vec<u8>> {
        pack_checked(&serde_json::to_string(&self.to_file(dossiers, shown))?)
    }

    fn to_file(
        &self,
        dossiers: &[(FunctionId, Dossier)],
        shown: Option<FunctionId>,
    ) -> format::File {
        let name = |id| self.name(id).to_string();
        let stored = dossiers.par_iter().map(|(id, it)| store::function(&self.input(*id), it));
        let saved = self.saved().map(|it| &it.file);
        format::File {
            name: saved.map_or(self.program().name(), |it| &it.name).to_owned(),
            input: self.first_module().to_owned(),
            tool: (!self.is_built_in()).then(|| self.origin()),
            target: self.target().name.to_owned(),
            passes: self.pipeline(),
            rules: self.rules.clone(),
            skip: self.skips.iter().map(ToString::to_string).collect(),
            only: self.chosen().filter(|_| dossiers.len() == 1).map(name),
            shown: shown.map(name),
            functions: stored.collect(),
        }
    }

    /// Fails if any step of a saved walk does not fit its function.
    pub(super) fn validate_saved(&self) -> Result<()> {
        if self.saved().is_none() {
            return Ok(());
        }
        let restores = |&id: &FunctionId| self.restore(id, false).map(drop);
        let damaged = || format!("{} is a saved walk, but it is damaged", self.program().name());
        self.functions().par_iter().try_for_each(restores).with_context(damaged)
    }

    /// The trunk of a function as it was saved, and the function at its end.
    pub(super) fn saved_trunk(&self, id: FunctionId) -> Option<(Timeline, Function)> {
        let saved = self.saved()?.function(self.name(id))?;
        let Restored { timeline, output, .. } = self.restore_runs(id, saved, &saved.trunk).ok()?;
        Some((timeline, output))
    }

    /// Whether the file has these very steps on the trunk of a function, or lacks the function.
    pub(super) fn agrees_with_saved(&self, id: FunctionId, timeline: &Timeline) -> bool {
        let saved = self.saved().and_then(|it| it.function(self.name(id)));
        saved.is_none_or(|saved| self.are_same(id, timeline, &saved.trunk))
    }

    /// All that was saved of a function. `None` where nothing was.
    pub(super) fn restore(&self, id: FunctionId, wants_moves: bool) -> Result<Option<Dossier>> {
        let Some(saved) = self.saved().and_then(|it| it.function(self.name(id))) else {
            return Ok(None);
        };
        let restore = |runs: &[format::Run], again: &dyn Fn() -> Option<Timeline>| {
            let restored = self.restore_runs(id, saved, runs);
            let Restored { timeline, verdicts, .. } =
                restored.with_context(|| format!("in @{}", saved.name))?;
            let live = (wants_moves && self.is_built_in()).then(again).flatten();
            let live = live.filter(|it| self.are_same(id, it, runs));
            anyhow::Ok((Arc::new(live.unwrap_or(timeline)), verdicts))
        };
        let (trunk, verdicts) =
            restore(&saved.trunk, &|| Some(self.run_passes(id, Detail::Moves).0))?;
        let mut dossier = Dossier { verdicts: vec![verdicts], ..Dossier::new(trunk) };
        for branch in &saved.branches {
            let (parent, shared) = spot(&dossier, branch.parent, branch.shared)?;
            let fork = Fork { parent, shared, twist: branch.twist.clone() };
            let parent = dossier.history.timeline(parent);
            let again = || Some(self.branch(id, parent, &fork, &Watch::default()).ok()?.0);
            let (timeline, verdicts) = restore(&branch.runs, &again)?;
            dossier.history.add(fork, timeline);
            dossier.verdicts.push(verdicts);
        }
        for format::Bookmark { branch, step, note } in &saved.bookmarks {
            dossier.bookmarks.insert(spot(&dossier, *branch, *step)?, note.clone());
        }
        dossier.place = spot(&dossier, saved.place.0, saved.place.1)?;
        Ok(Some(dossier))
    }

    fn restore_runs(
        &self,
        id: FunctionId,
        saved: &format::Function,
        runs: &[format::Run],
    ) -> Result<Restored> {
        let module: &ir::Module = self.program().ir();
        let dumped = saved.input.as_ref().map(|it| restore::code(module, &saved.name, it));
        restore::timeline(
            module,
            dumped.transpose()?.unwrap_or_else(|| self.input(id)),
            saved,
            runs,
        )
    }

    fn are_same(&self, id: FunctionId, timeline: &Timeline, saved: &[format::Run]) -> bool {
        let ours = store::runs(&self.input(id), timeline, |_| None);
        let is_same_step = |(a, b): (&format::Step, &format::Step)| {
            (&a.rule, &a.why, &a.change) == (&b.rule, &b.why, &b.change)
        };
        let is_same_run = |(a, b): (&format::Run, &format::Run)| {
            (&a.pass, a.steps.len()) == (&b.pass, b.steps.len())
                && a.steps.iter().zip(&b.steps).all(is_same_step)
        };
        ours.len() == saved.len() && ours.iter().zip(saved).all(is_same_run)
    }
}

/// The time to learn that a file will not open is while the user still has the walk.
fn pack_checked(json: &str) -> Result<Vec<u8>> {
    let bytes = format::pack(json)?;
    let opened = Program::of_saved_walk("the file", &bytes);
    let opened = opened.and_then(|it| Walk::new(it.into(), &Request::default()));
    opened.map(|_| bytes).context("this walk cannot be saved")
}

fn spot(dossier: &Dossier, branch: usize, step: usize) -> Result<(BranchId, usize)> {
    let branch = dossier.history.branches().nth(branch).context("there is no such branch")?;
    ensure!(step <= dossier.history.timeline(branch).steps.len(), "there is no step {step}");
    Ok((branch, step))
}
