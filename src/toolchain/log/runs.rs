//! Working out from banners and `BISECT:` lines which run a dump belongs to.

use rustc_hash::FxHashMap;

use super::banner::{Banner, BisectLine, Moment, is_wrapper};
use super::{DumpedCode, names};
use crate::body::Symbol;
use crate::walk::{CompilerRun, Stage, Unit};

/// Gives the pipeline name of a class, where the compiler can be asked for it.
pub type PassNames<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Follows the runs of one compile.
pub struct RunTracker<'a> {
    names: PassNames<'a>,
    announcement: Announcement,
    pass_number: u32,
    /// Whether `BISECT:` lines use pipeline names, so that a class among them is a plugin's.
    announces_pipeline_names: bool,
    /// The function whose loops come next, for the releases whose loops do not say.
    latest_function: Option<Symbol>,
    instances: FxHashMap<(Symbol, Option<Symbol>), u32>,
    /// The instance of the latest run, if its banner has named its function.
    named_instance: Option<u32>,
}

/// The latest `BISECT:` line. Its number is 0 until there is one.
#[derive(Default)]
struct Announcement {
    number: u32,
    pass: String,
    unit: String,
    is_from_code_generator: bool,
    /// Whether the banner of this run may still come.
    is_pending: bool,
}

impl<'a> RunTracker<'a> {
    pub fn new(names: PassNames<'a>) -> Self {
        let (announcement, latest_function, instances) = Default::default();
        let (pass_number, announces_pipeline_names) = (0, false);
        RunTracker {
            names,
            announcement,
            pass_number,
            announces_pipeline_names,
            latest_function,
            instances,
            named_instance: None,
        }
    }

    pub fn pass_number(&self) -> u32 {
        self.pass_number
    }

    pub fn announce(&mut self, line: BisectLine) {
        let BisectLine { number, is_made, pass, unit, is_from_code_generator } = line;
        self.announces_pipeline_names |= !is_from_code_generator && !is_class(pass);
        self.note_function(pass, unit);
        let (is_pending, pass, unit) = (is_made && !is_wrapper(pass), pass.into(), unit.into());
        self.announcement = Announcement { number, pass, unit, is_from_code_generator, is_pending };
    }

    /// The run of the latest `BISECT:` line, as far as that line describes it.
    pub fn announced(&self) -> Option<CompilerRun> {
        let Announcement { number, pass, unit, is_from_code_generator, .. } = &self.announcement;
        if *number == 0 {
            return None;
        }
        let (stage, name) = match is_from_code_generator {
            true => (Stage::CodeGenerator, pass.clone()),
            false => (Stage::Optimizer, self.pipeline_name(pass, true)),
        };
        Some(CompilerRun {
            pass: Symbol::new(&name),
            class: Symbol::new(pass),
            unit: self.unit(unit),
            stage,
            bisect_number: *number,
            is_required: false,
            pass_number: self.pass_number + u32::from(self.announcement.is_pending),
            instance: 0,
            invalidates_unit: false,
        })
    }

    /// Counts the run that `banner` ends, and describes it.
    pub fn finish_run(&mut self, banner: &Banner) -> Option<CompilerRun> {
        if matches!(banner.moment, Moment::Start | Moment::Before | Moment::Ignored) {
            return None;
        }
        self.pass_number += 1;
        self.note_function(banner.title, banner.unit);
        self.named_instance = match banner.argument {
            Some(pass) if !banner.unit.is_empty() => {
                Some(self.count(Symbol::new(pass), Some(Symbol::new(banner.unit))))
            }
            _ => None,
        };
        let is_announced = self.is_announced(banner);
        // `-print-after` and `-print-changed` each give a banner to a run that they both print.
        if banner.moment != Moment::Invalidated || banner.unit.is_empty() {
            self.announcement.is_pending = false;
        }
        let (stage, pass) = match banner.argument {
            Some("") => (Stage::CodeGenerator, names::pipeline_name(banner.title)),
            Some("amdgpu-isel") => (Stage::CodeGenerator, selector_name(banner.title)),
            Some(argument) => (Stage::CodeGenerator, argument.to_owned()),
            None => (Stage::Optimizer, self.pipeline_name(banner.title, is_announced)),
        };
        let unit = match (banner.unit, banner.scope) {
            ("", scope) if scope.starts_with("(loop: ") => self.unit("loop"),
            ("", scope) if let Some(name) = scope.strip_prefix("(function: ") => {
                Unit::Function(Symbol::new(name.trim_end_matches(')')))
            }
            ("", _) if is_announced => self.unit(&self.announcement.unit),
            ("", _) if banner.moment == Moment::Invalidated => self.unit("loop"),
            (unit, _) if banner.moment == Moment::Unchanged && is_loop_pass(banner.title) => {
                match self.unit(unit) {
                    Unit::Function(description) => {
                        Unit::Loop { description, function: self.latest_function }
                    }
                    unit => unit,
                }
            }
            (unit, _) => self.unit(unit),
        };
        Some(CompilerRun {
            pass: Symbol::new(&pass),
            class: Symbol::new(banner.title),
            unit,
            stage,
            bisect_number: self.announcement.number,
            is_required: !is_announced && self.announcement.number > 0,
            pass_number: self.pass_number,
            instance: 0,
            invalidates_unit: banner.moment == Moment::Invalidated,
        })
    }

    /// Corrects `run` by what its dump has shown. LLVM 16 names a loop just as it does a function,
    /// and the code generator's banners name nothing.
    pub fn settle_unit(
        &mut self,
        mut run: CompilerRun,
        code: &DumpedCode,
        shows_only_loop: bool,
    ) -> CompilerRun {
        let lacks = |name| code.module().is_some_and(|it| it.function(name).is_none());
        let in_loop = |description| Unit::Loop { description, function: self.latest_function };
        run.unit = match (run.unit, code) {
            (Unit::Function(name), _) if shows_only_loop || run.invalidates_unit || lacks(name) => {
                in_loop(name)
            }
            (Unit::Module, _) if shows_only_loop => in_loop(Symbol::new("loop")),
            (Unit::Module, DumpedCode::Functions(shown))
                if let ([(name, _)], Stage::CodeGenerator) = (&shown[..], run.stage) =>
            {
                Unit::Function(*name)
            }
            (unit, _) => unit,
        };
        self.latest_function = run.unit.function().or(self.latest_function);
        if run.stage == Stage::CodeGenerator {
            let named = self.named_instance;
            run.instance = named.unwrap_or_else(|| self.count(run.pass, run.unit.function()));
        }
        run
    }

    /// Notes a run of the code generator, and says how many like it there have been before.
    fn count(&mut self, pass: Symbol, function: Option<Symbol>) -> u32 {
        *self.instances.entry((pass, function)).and_modify(|it| *it += 1).or_default()
    }

    /// Required passes are not announced, and may follow the announcement of a run that `optnone`
    /// then prevented.
    fn is_announced(&self, banner: &Banner) -> bool {
        let Announcement { pass, unit, is_from_code_generator, is_pending, .. } =
            &self.announcement;
        let is_same = if *is_from_code_generator || banner.argument.is_some() {
            pass == banner.title || Some(&**pass) == banner.argument
        } else if is_class(pass) {
            pass == banner.title
        } else {
            banner.unit.is_empty() || (unit == "[module]") == (banner.unit == "[module]")
        };
        *is_pending && is_same
    }

    /// LCSSA is the last pass to run on a function before the passes on its loops.
    fn note_function(&mut self, pass: &str, unit: &str) {
        if matches!(pass, "LCSSAPass" | "lcssa") && !unit.is_empty() {
            self.latest_function = self.unit(unit).function();
        }
    }

    fn pipeline_name(&self, class: &str, is_announced: bool) -> String {
        if is_announced && !is_class(&self.announcement.pass) {
            return self.announcement.pass.clone();
        }
        let is_plugin = is_announced && self.announces_pipeline_names
            || class
                .split('<')
                .next()
                .is_some_and(|it| it.trim_start_matches("llvm::").contains("::"));
        let unasked = || if is_plugin { class.to_owned() } else { names::pipeline_name(class) };
        (self.names)(class).unwrap_or_else(unasked)
    }

    fn unit(&self, text: &str) -> Unit {
        let description = || Symbol::new(text);
        if text.is_empty() || text == "[module]" || text.starts_with("module (") {
            Unit::Module
        } else if let Some(name) = text.strip_prefix("function (") {
            Unit::Function(Symbol::new(name.strip_suffix(')').unwrap_or(name)))
        } else if text.starts_with('(') {
            Unit::Component(description())
        } else if let Some((_, name)) = text.split_once(" in function ") {
            Unit::Loop { description: description(), function: Some(Symbol::new(name)) }
        } else if text == "loop" || text == "<unnamed loop>" || text.contains("Loop at depth ") {
            Unit::Loop { description: description(), function: self.latest_function }
        } else {
            Unit::Function(description())
        }
    }
}

/// LLVM 14 calls the selector of every target `amdgpu-isel`, but its title starts with the target.
fn selector_name(title: &str) -> String {
    let target = title.split(' ').next().unwrap_or_default().to_lowercase();
    format!("{}-isel", target.replace("powerpc", "ppc"))
}

/// Of the loop passes that leave remarks. LLVM 16 names a loop just as it does a function, and a
/// run that changed nothing has no dump to tell by.
fn is_loop_pass(class: &str) -> bool {
    #[rustfmt::skip]
    const CLASSES: [&str; 9] = [
        "LICMPass", "LNICMPass", "LoopDeletionPass", "LoopFlattenPass", "LoopFullUnrollPass",
        "LoopIdiomRecognizePass", "LoopInterchangePass", "LoopUnrollAndJamPass",
        "LoopVersioningLICMPass",
    ];
    CLASSES.contains(&class)
}

fn is_class(pass: &str) -> bool {
    pass.split('<').next().is_some_and(|it| it.contains(char::is_uppercase))
}
