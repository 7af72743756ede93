//! opt, which is LLVM's optimizer alone, and runs whatever pipeline it is given.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Driver, Ended, Input};
use crate::toolchain::version::pointer_option;
use crate::toolchain::{Limits, Scratch, Tool};
use crate::walk::Stage;

const HOW_TO_GET_OPT: &str =
    "opt comes with LLVM: install `llvm` with apt, dnf or brew, or give the path of your own build";

/// No pipeline can delete this loop, so passes of every kind run on it.
const MODULE_WITH_LOOP: &str = "declare i1 @more()
define void @f() {
entry:
  br label %head
head:
  %again = call i1 @more()
  br i1 %again, label %head, label %exit
exit:
  ret void
}
";

/// An opt, and the pipeline that it is to run.
#[derive(Clone)]
pub struct Opt {
    tool: Tool,
    /// `None` where the arguments name the passes, as in `opt -O2`.
    pipeline: Option<String>,
    args: Vec<String>,
    pipeline_names: OnceLock<FxHashMap<String, String>>,
}

impl Opt {
    /// Finds out what `program` needs, besides the user's `args`, to run `passes` on `module`.
    /// Without `passes`, the arguments have to name them.
    pub fn new(program: &Path, passes: Option<&str>, args: &[String], module: &str) -> Result<Opt> {
        let (tool, mut args) = (Tool::named(program, HOW_TO_GET_OPT)?, args.to_vec());
        args.extend(pointer_option(tool.llvm_version()?.1, module));
        let opt = Opt { tool, pipeline: None, args, pipeline_names: OnceLock::new() };
        match passes {
            Some(passes) => opt.with_typed_passes(passes),
            None => Ok(opt),
        }
    }

    /// The opt that was built with `compiler`, or else one of the same release of LLVM.
    pub(super) fn beside(compiler: &Tool, release: Option<u32>, args: &[String]) -> Result<Opt> {
        Opt::new(&compiler.sibling("opt", release, HOW_TO_GET_OPT)?, None, args, "")
    }

    /// The text of a bitcode file, as `program` prints it, or else the newest opt on `PATH`.
    pub fn disassemble(bitcode: &[u8], program: Option<&Path>) -> Result<String> {
        let newest = if program.is_none() { Tool::newest("opt") } else { None };
        let named = || Tool::named(program.unwrap_or(Path::new("opt")), HOW_TO_GET_OPT);
        let scratch = Scratch::new()?;
        let file = scratch.write("input.bc", bitcode)?;
        let args = ["-S".as_ref(), file.as_os_str()];
        let text = newest.map_or_else(named, Ok)?.output(&args, "", &Limits::default())?;
        // The first line names the temporary file.
        Ok(text.split_inclusive('\n').skip_while(|it| it.starts_with("; ModuleID")).collect())
    }

    /// The same program with a pipeline that is known to be well formed.
    pub fn with_pipeline(&self, pipeline: &str) -> Opt {
        let mut args = self.args.clone();
        args.retain(|it| self.pipeline.is_some() || !it.starts_with("-O"));
        let (tool, pipeline) = (self.tool.clone(), Some(pipeline.to_owned()));
        Opt { tool, pipeline, args, pipeline_names: OnceLock::new() }
    }

    /// The same program with a pipeline that the user has typed. Fails if opt does not take it.
    pub fn with_typed_passes(&self, passes: &str) -> Result<Opt> {
        let passes = if passes == "none" { "no-op-module" } else { passes };
        let accepted = |pipeline: &str| {
            let opt = self.with_pipeline(pipeline);
            opt.tool.output(&opt.arguments(&["-disable-output"]), "", &Limits::brief()).map(|_| opt)
        };
        let relaxed = without_fixpoint_check(passes);
        if relaxed != passes
            && let Ok(opt) = accepted(&relaxed)
        {
            return Ok(opt);
        }
        accepted(passes)
    }

    /// Each pass of the pipeline with its parameters, as in `licm<allowspeculation>`, once.
    pub fn spellings(&self) -> IndexSet<String> {
        let printed =
            self.tool.run(&self.arguments(&["-print-pipeline-passes"]), "", &Limits::brief());
        passes_in(
            printed.map(|it| it.stdout).unwrap_or_default().lines().next().unwrap_or_default(),
        )
    }

    fn arguments(&self, more: &[impl AsRef<str>]) -> Vec<String> {
        let mut args = self.args.clone();
        args.extend(self.pipeline.iter().map(|it| format!("-passes={it}")));
        args.push("-S".into());
        args.extend(more.iter().map(|it| it.as_ref().to_owned()));
        args
    }

    /// `-print-after` takes pipeline names and answers with classes. So run `i` asks for the names
    /// whose number has bit `i`, and the runs that a class shows up in spell its name's number.
    fn learn_names(&self) -> FxHashMap<String, String> {
        let spellings = self.spellings();
        let names: IndexSet<&str> = spellings.iter().map(|it| without_parameters(it)).collect();
        let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
        for bit in 0..usize::BITS - names.len().leading_zeros() {
            let chosen = names.iter().zip(1usize..).filter(|it| it.1 >> bit & 1 == 1);
            let option =
                format!("-print-after={}", Vec::from_iter(chosen.map(|it| *it.0)).join(","));
            let ran = self.tool.run(&self.arguments(&[option]), MODULE_WITH_LOOP, &Limits::brief());
            let dumps = crate::toolchain::read_log(&ran.map(|it| it.stderr).unwrap_or_default());
            for run in dumps.iter().flatten().filter_map(|dump| dump.run()) {
                *numbers.entry(run.class.to_string()).or_default() |= 1 << bit;
            }
        }
        let named = |(class, number): (String, usize)| {
            Some((class, (*names.get_index(number - 1)?).to_owned()))
        };
        numbers.into_iter().filter_map(named).chain(self.plugin_names(&names)).collect()
    }

    /// opt prints the class of a plugin's pass in place of the name that the user typed.
    fn plugin_names(&self, printed: &IndexSet<&str>) -> Vec<(String, String)> {
        let typed = passes_in(self.pipeline.as_deref().unwrap_or_default());
        let is_pipeline =
            |it: &str| ["default", "lto", "thinlto"].iter().any(|start| it.starts_with(start));
        let typed = typed.iter().map(|it| without_parameters(it));
        let typed = Vec::from_iter(typed.filter(|it| !printed.contains(it) && !is_pipeline(it)));
        let is_class = |it: &&&str| it.contains(char::is_uppercase) && !it.starts_with("Bitcode");
        let classes = Vec::from_iter(printed.iter().filter(is_class).copied());
        let names = if typed.len() == classes.len() { &typed } else { &classes };
        classes
            .iter()
            .zip(names)
            .map(|(class, name)| (class.to_string(), name.to_string()))
            .collect()
    }
}

impl Driver for Opt {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn flags(&self) -> &[String] {
        &self.args
    }

    fn has_stage(&self, stage: Stage) -> bool {
        stage == Stage::Optimizer
    }

    fn pipeline(&self) -> String {
        self.pipeline.clone().unwrap_or_else(|| self.args.join(" "))
    }

    fn compile(
        &self,
        input: &Input,
        _: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        self.tool.stream_lines(&self.arguments(options), input.text(), limits, hear)
    }

    fn pipeline_name(&self, class: &str) -> Option<String> {
        self.pipeline_names.get_or_init(|| self.learn_names()).get(class).cloned()
    }

    fn opt(&self) -> Result<Opt> {
        Ok(self.clone())
    }

    fn arguments_for_module(&self, file: &str) -> Option<Vec<String>> {
        Some(self.arguments(&[file]))
    }
}

/// The passes in the text of a pipeline, without the adaptors around them.
fn passes_in(pipeline: &str) -> IndexSet<String> {
    let pipeline = pipeline.replace("(anonymous namespace)", "{anonymous namespace}");
    let pieces = pipeline.split_inclusive([',', '(', ')']).filter(|it| !it.ends_with('('));
    let passes = pieces.map(|it| it.trim_matches([',', ')'])).filter(|it| !it.is_empty());
    passes.map(|it| it.replace("{anonymous namespace}", "(anonymous namespace)")).collect()
}

fn without_parameters(pass: &str) -> &str {
    pass.split('<').next().unwrap_or(pass)
}

/// A bare `instcombine` aborts if a second round would change anything, as it does after any cut.
fn without_fixpoint_check(pipeline: &str) -> String {
    let relax = |piece: &str| {
        let pass = piece.trim_end_matches([',', '(', ')']);
        let relaxed = match pass.strip_prefix("instcombine") {
            Some("" | "<>") => "instcombine<no-verify-fixpoint>".into(),
            Some(rest) if rest.starts_with('<') && !rest.contains("verify-fixpoint") => {
                format!("instcombine<no-verify-fixpoint;{}", &rest[1..])
            }
            _ => pass.to_owned(),
        };
        relaxed + &piece[pass.len()..]
    };
    pipeline.split_inclusive([',', '(', ')']).map(relax).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instcombine_loses_its_fixpoint_check() {
        assert_eq!(
            without_fixpoint_check("function(instcombine),aggressive-instcombine,instcombine<a=2>"),
            "function(instcombine<no-verify-fixpoint>),aggressive-instcombine,\
             instcombine<no-verify-fixpoint;a=2>"
        );
    }
}
