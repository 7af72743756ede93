//! From a request to a plan. What the user leaves open is as a lesson, a RUN line or a saved walk
//! has it, or else follows from the program.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::program::Provenance;
use super::run_line::{self, RunLine};
use super::source_file::SourceProgram;
use super::{Program, Request, SavedWalk, Stages, StepAddress, files, rules};
use crate::passes::{CLASSIC, Pipeline, RuleSet, TARGETS, Target, command_in, entries};
use crate::toolchain::{Annotations, Compilation, Driver, Dump, Input, Llc, Opt, UserPass};
use crate::walk::Stage;

/// Everything that a request leaves open, settled once.
pub struct Plan {
    pub request: Request,
    pub program: Arc<Program>,
    pub target: &'static Target,
    pub steps: Steps,
    /// The text of the user's own rules.
    pub rules: Option<String>,
    pub skips: Vec<StepAddress>,
    /// The one function to keep to.
    pub function: Option<String>,
    pub note: Option<String>,
}

/// Where the steps come from.
pub enum Steps {
    BuiltIn(Arc<Pipeline>),
    /// A list of passes with the user's own programs in it.
    Commands(Vec<PlannedPhase>),
    Compiler(Box<Stages>),
    Log(Arc<[Dump]>),
    TwoFiles(Arc<Program>),
    /// A saved walk, with the passes that made its steps if those are built in.
    Saved(Arc<SavedWalk>, Option<Arc<Pipeline>>),
}

/// One part of a list of passes, before it has run.
pub enum PlannedPhase {
    BuiltIn(Arc<Pipeline>),
    /// With what stands between its brackets.
    Command(UserPass, String),
}

/// The user's own rules for `instcombine`.
struct OwnRules {
    /// What an error calls them.
    name: String,
    text: String,
}

impl Plan {
    pub fn resolve(program: Arc<Program>, request: &Request) -> Result<Plan> {
        let lesson = program.lesson.as_ref().filter(|script| script.fits(request));
        let asked = lesson.map_or_else(|| request.clone(), |script| script.complete(request));
        let saved =
            if let Provenance::Saved(saved) = &program.provenance { Some(saved) } else { None };
        let rules = match &asked.rules {
            Some(path) => Some(OwnRules {
                name: path.display().to_string(),
                text: files::read_decoded(path)?,
            }),
            None => {
                let text =
                    lesson.and_then(|it| it.rules()).or(saved.and_then(|it| it.file.rules.clone()));
                text.map(|text| OwnRules { name: "rules".into(), text })
            }
        };
        // The passes of a saved walk are the default for another walk of its input.
        let defaults =
            saved.map(|it| &it.file).filter(|it| it.tool.is_none() && asked.target.is_none());
        let target = match asked.target.as_ref().or(defaults.map(|it| &it.target)) {
            Some(name) => named_target(&program, name)?,
            None => Target::detect(program.kind(), program.arch()),
        };
        let built_in = || {
            let passes = asked.passes.as_deref().or(defaults.map(|it| &*it.passes));
            built_in_pipeline(&program, &asked, passes, target, rules.as_ref())
        };
        let steps = match &program.provenance {
            Provenance::Log(dumps) => {
                ensure_runs_nothing(
                    &asked,
                    &format!("{} is a log of passes that have run", program.name()),
                )?;
                Steps::Log(dumps.clone())
            }
            Provenance::TwoFiles(after) => {
                ensure_runs_nothing(&asked, "the step between two files has been made")?;
                Steps::TwoFiles(after.clone())
            }
            Provenance::Saved(saved) if !asked.chooses_passes() => Steps::Saved(
                saved.clone(),
                if saved.file.tool.is_none() { Some(built_in()?) } else { None },
            ),
            // `request` is what the user typed. A lesson's passes are only in `asked`.
            _ if let Some(passes) = &request.passes
                && entries(passes).iter().any(|it| command_in(it).is_some()) =>
            {
                Steps::Commands(phases(&program, request, passes, target, rules.as_ref())?)
            }
            _ => match stages(&program, &asked)? {
                Some(stages) => Steps::Compiler(stages.into()),
                None => Steps::BuiltIn(built_in()?),
            },
        };
        let skips = match &steps {
            Steps::Saved(saved, _) => {
                saved.file.skip.iter().map(|it| it.parse()).collect::<Result<_>>()?
            }
            _ => asked.skip.clone(),
        };
        let is_plain_file = matches!(program.provenance, Provenance::Code) && lesson.is_none();
        let note = if is_plain_file && !asked.chooses_passes() {
            run_line::note(&program.ir().source)
        } else {
            None
        };
        let function = asked.function.clone().or(saved.and_then(|it| it.file.only.clone()));
        let rules = rules.map(|it| it.text);
        Ok(Plan { request: request.clone(), program, target, steps, rules, skips, function, note })
    }

    /// The file whose steps these are.
    pub fn saved(&self) -> Option<&SavedWalk> {
        if let Steps::Saved(saved, _) = &self.steps { Some(saved) } else { None }
    }
}

fn ensure_runs_nothing(request: &Request, because: &str) -> Result<()> {
    ensure!(!request.chooses_passes(), "{because}, so no other passes can be chosen for it");
    Ok(())
}

fn built_in_pipeline(
    program: &Program,
    request: &Request,
    passes: Option<&str>,
    target: &'static Target,
    rules: Option<&OwnRules>,
) -> Result<Arc<Pipeline>> {
    if let Provenance::Saved(saved) = &program.provenance
        && saved.file.tool.is_some()
    {
        let only_skips = !Request { skip: Vec::new(), ..request.clone() }.chooses_passes();
        ensure!(
            !only_skips,
            "to skip a step of real LLVM, opt has to run again: name it with --opt"
        );
        // What real LLVM was given is saved unverified, which will not do for our own passes.
        program.verify()?;
    }
    let suggested = match &program.provenance {
        _ if request.target.is_some() => None,
        Provenance::Sample { passes } => Some(*passes),
        Provenance::Source(_) => Some(CLASSIC.name),
        _ => None,
    };
    let mut pipeline = Pipeline::parse(passes.or(suggested).unwrap_or(target.pipeline), target)?;
    let rule_set = rules.map(|it| rules::parse(&it.name, &it.text)).transpose()?;
    pipeline.rules = rule_set.map(|it| RuleSet::before_built_in(it).into());
    if pipeline.has_baling() {
        program.verify_genx()?;
    }
    Ok(Arc::new(pipeline))
}

/// Cuts `passes` at each `command<…>`.
fn phases(
    program: &Program,
    request: &Request,
    passes: &str,
    target: &'static Target,
    rules: Option<&OwnRules>,
) -> Result<Vec<PlannedPhase>> {
    ensure!(
        request.opt.is_none() && request.llc.is_none() && request.run_line.is_none(),
        "`command<…>` goes among the built-in passes, so leave out --opt, --llc and --run-line"
    );
    ensure!(request.skip.is_empty(), "--skip cannot be used with `command<…>`");
    ensure!(
        program.is_ir(),
        "`command<…>` takes LLVM IR, but {} is {}",
        program.name(),
        program.kind()
    );
    let entries = entries(passes);
    let rows = entries.chunk_by(|a, b| command_in(a).is_none() && command_in(b).is_none());
    let phase = |row: &[&str]| match command_in(row[0]) {
        Some(line) => Ok(PlannedPhase::Command(UserPass::new(line)?, line.to_owned())),
        None => built_in_pipeline(program, request, Some(&row.join(",")), target, rules)
            .map(PlannedPhase::BuiltIn),
    };
    let phases: Vec<_> = rows.map(phase).collect::<Result<_>>()?;
    let selects = |it: &PlannedPhase| matches!(it, PlannedPhase::BuiltIn(it) if it.selects());
    ensure!(
        !phases.iter().rev().skip(1).any(selects),
        "`command<…>` takes LLVM IR, so it cannot come after `select`"
    );
    Ok(phases)
}

/// The real compilers that the request asks for, or `None` where it is for the built-in passes.
fn stages(program: &Program, request: &Request) -> Result<Option<Stages>> {
    let module = &program.ir().source;
    let tools = match request.run_line {
        Some(number) => RunLine::read(program, number, request)?,
        None => RunLine::of_request(request),
    };
    let source =
        if let Provenance::Source(source) = &program.provenance { Some(source) } else { None };
    let level = source.and_then(|it| it.front_end.level());
    let own = source.filter(|it| it.asks_for_own_pipeline(request));
    if tools.opt.is_none() && tools.llc.is_none() && own.is_none() {
        return Ok(None);
    }
    ensure!(
        request.target.is_none() && request.rules.is_none(),
        "--target and --rules are for the built-in passes; give LLVM's tools `-- -mtriple=…`"
    );
    ensure!(
        program.is_ir() || tools.opt.is_none(),
        "opt takes LLVM IR, but {} is {}",
        program.name(),
        program.kind()
    );
    ensure!(
        tools.opt.is_some() || request.passes.is_none(),
        "--passes needs --opt: llc has its own pipeline"
    );
    let mut stages = match (&tools.opt, own) {
        (Some(opt), _) => {
            let usual = format!("default<O{}>", level.unwrap_or("2"));
            let passes =
                tools.passes.as_deref().or(if opt.names_passes { None } else { Some(&usual) });
            Stages::optimizing(
                Arc::new(Opt::new(&opt.program, passes, &opt.args, module)?),
                module.clone(),
            )
        }
        (None, Some(source)) => own_stages(source, module, request)?,
        (None, None) => Stages::default(),
    };
    if let Some(llc) = &tools.llc {
        let driver = Arc::new(Llc::new(&llc.program, &llc.args, module)?);
        stages.llc =
            Some(Compilation::new(driver, Input::Module(module.clone()), Stage::CodeGenerator));
    }
    Ok(Some(stages))
}

/// The compiler's own pipeline on a source file.
fn own_stages(source: &SourceProgram, module: &Arc<str>, request: &Request) -> Result<Stages> {
    // A lesson's sample is compiled once, where it cannot reach the user's files.
    let Some(file) = source.file.clone() else {
        return Ok(Stages::optimizing(Arc::new(source.front_end.opt()?), module.clone()));
    };
    let input = Input::Source { file, module_size: module.len() };
    let compilation = |driver: Arc<dyn Driver>, stage| {
        let options = if request.llc.is_some() { &[] } else { &request.tool_args[..] };
        options
            .iter()
            .fold(Compilation::new(driver, input.clone(), stage), |it, option| it.with(option))
    };
    let result =
        if source.front_end.writes_assembly() { Stage::CodeGenerator } else { Stage::Optimizer };
    Ok(Stages {
        optimizer: Some(compilation(source.front_end.clone(), Stage::Optimizer)),
        plain: Some(compilation(source.front_end.annotated(Annotations::None), result)),
        ..Stages::default()
    })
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
