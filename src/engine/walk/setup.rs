//! From a request to a walk. What the user leaves open is as it was saved, or else follows from the
//! program.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Source, Walk};
use crate::engine::dumps::Dumps;
use crate::engine::{Program, Request, files, rules};
use crate::passes::{Book, Pipeline, TARGETS, Target};

/// The user's own rules for `instcombine`.
struct OwnRules {
    /// What an error calls them.
    name: String,
    text: String,
}

impl Walk {
    pub fn new(program: Arc<Program>, request: &Request) -> Result<Walk> {
        let Some(script) = program.lesson.clone().filter(|it| it.fits(request)) else {
            return Walk::with_rules(program, request, None);
        };
        let mut walk =
            Walk::with_rules(program, request, script.rules()).map_err(|it| script.blame(it))?;
        walk.lesson = Some(script.resolve(&walk)?);
        Ok(walk)
    }

    /// `rules` stand in for those that `request` does not name.
    fn with_rules(program: Arc<Program>, request: &Request, rules: Option<String>) -> Result<Walk> {
        let stored = program.saved.as_ref().map(|it| &it.file);
        let rules = match &request.rules {
            Some(path) => Some(OwnRules {
                name: path.display().to_string(),
                text: files::read_decoded(path)?,
            }),
            None => rules
                .or(stored.and_then(|it| it.rules.clone()))
                .map(|text| OwnRules { name: "rules".into(), text }),
        };
        let (target, source) = choose_source(&program, request, rules.as_ref())?;
        let skips = match stored.filter(|_| !request.chooses_passes()) {
            Some(file) => file.skip.iter().map(|it| it.parse()).collect::<Result<_>>()?,
            None => request.skip.clone(),
        };
        let only = request.function.clone().or(stored.and_then(|it| it.only.clone()));
        let mut walk = Walk {
            program,
            request: request.clone(),
            target,
            source,
            chosen: None,
            debug_info: Default::default(),
            rules: rules.map(|it| it.text),
            skips,
            withheld: Default::default(),
            lesson: None,
        };
        walk.chosen = only.map(|name| walk.find(&name)).transpose()?;
        if walk.has_baling() {
            walk.program.verify_genx()?;
        }
        walk.settle_skips()?;
        walk.validate_saved()?;
        Ok(walk)
    }

    fn settle_skips(&mut self) -> Result<()> {
        match &self.source {
            _ if self.skips.is_empty() => {}
            // Another release may have fewer steps. Its timeline is then not the saved one anyway.
            Source::BuiltIn(_) if self.saved().is_some() => {
                self.withheld = self.withheld_for(&self.skips).unwrap_or_default();
            }
            Source::BuiltIn(_) => self.withheld = self.withheld_for(&self.skips)?,
            Source::Dumps(_) if self.saved().is_some() => {}
            Source::Dumps(dumps) => {
                let runs = dumps.runs_to_leave_out(self, &self.skips)?;
                if let Source::Dumps(dumps) = &mut self.source {
                    dumps.leave_out(&runs);
                }
            }
        }
        Ok(())
    }
}

fn choose_source(
    program: &Program,
    request: &Request,
    rules: Option<&OwnRules>,
) -> Result<(&'static Target, Source)> {
    let stored = program.saved.as_ref().map(|it| &it.file);
    let is_saved_from_llvm = stored.is_some_and(|it| it.tool.is_some());
    let only_skips = !request.skip.is_empty()
        && !Request { skip: Vec::new(), ..request.clone() }.chooses_passes();
    ensure!(
        !(is_saved_from_llvm && only_skips),
        "to skip a step of real LLVM, opt has to run again: name it with --opt"
    );
    let defaults = stored.filter(|_| !is_saved_from_llvm && request.target.is_none());
    let target = match request.target.as_ref().or(defaults.map(|it| &it.target)) {
        Some(name) => named_target(program, name)?,
        None => Target::detect(program.kind(), program.arch()),
    };
    let replayed = stored.filter(|_| !request.chooses_passes());
    let absent = replayed.and_then(|it| Some(Dumps::absent(it.tool.as_ref()?, &it.passes)));
    if let Some(dumps) = absent.or(Dumps::open(program, request)?) {
        return Ok((target, Source::Dumps(dumps.into())));
    }
    program.verify_saved_input(is_saved_from_llvm)?;
    let passes = request.passes.as_ref().or(defaults.map(|it| &it.passes));
    let mut pipeline = Pipeline::parse(passes.map_or(target.pipeline, |it| it), target)?;
    let book = rules.map(|it| rules::parse(&it.name, &it.text)).transpose()?;
    pipeline.rules = book.map(|it| Book::before_built_in(it).into());
    Ok((target, Source::BuiltIn(pipeline)))
}

fn named_target(program: &Program, name: &str) -> Result<&'static Target> {
    let names = |wanted: &dyn Fn(&Target) -> bool| {
        TARGETS.iter().filter(|it| wanted(it)).map(|it| it.name).collect::<Vec<_>>().join(", ")
    };
    let target = TARGETS.iter().find(|target| target.name == name);
    let target = target.with_context(|| {
        format!("there is no target `{name}`. The targets are: {}", names(&|_| true))
    })?;
    ensure!(
        program.fits(target),
        "target `{name}` takes {}, but {} is {}. The targets that fit it are: {}{}",
        target.input,
        program.name(),
        program.kind(),
        names(&|it| program.fits(it)),
        target.input.advice(),
    );
    Ok(target)
}
