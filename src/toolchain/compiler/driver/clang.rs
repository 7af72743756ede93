//! clang, which takes each LLVM option behind an `-mllvm`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Annotations, Driver, Ended, FrontEnd, Input, Llc, Opt, cc1};
use crate::toolchain::{Limits, Surroundings, Tool};
use crate::walk::Stage;

const HOW_TO_GET_CLANG: &str = "Install `clang` with apt, dnf or brew, or name one with --cc";

/// The user's clang, with their flags.
#[derive(Clone)]
pub struct Clang {
    tool: Tool,
    flags: Vec<String>,
    annotations: Annotations,
    /// What `-x` calls the user's language, since flags such as `-std=` fit only that one.
    language: &'static str,
}

/// The `named` clang, or else that of the LLVM `release`, or else the newest.
pub fn find_clang(named: Option<&Path>, release: Option<u32>) -> Result<Tool> {
    match named {
        Some(named) => Tool::named(named, HOW_TO_GET_CLANG),
        None => release
            .and_then(|it| Tool::named(Path::new(&format!("clang-{it}")), "").ok())
            .or_else(|| Tool::newest("clang"))
            .with_context(|| format!("cannot find clang. {HOW_TO_GET_CLANG}")),
    }
}

impl Clang {
    pub fn new(
        named: Option<&Path>,
        file: &Path,
        flags: Vec<String>,
        release: Option<u32>,
    ) -> Result<Clang> {
        let tool = find_clang(named, release)?;
        let is_c = file.extension().is_some_and(|it| it == "c" || it == "i");
        let language = if is_c { "c" } else { "c++" };
        Ok(Clang { tool, flags, annotations: Annotations::NamesAndLines, language })
    }

    /// Ours come first, so that the user's `-g` or `-g0` wins.
    fn annotated_flags(&self) -> Vec<OsString> {
        let ours: &[&str] = match self.annotations {
            Annotations::None => &[],
            Annotations::Names => &["-fno-discard-value-names"],
            Annotations::NamesAndLines => &["-fno-discard-value-names", "-gline-tables-only"],
        };
        ours.iter().map(OsString::from).chain(self.flags.iter().map(OsString::from)).collect()
    }

    /// `output` are the flags that say what kind of `file` to write.
    fn arguments(
        &self,
        input: &Input,
        output: &[&str],
        file: &Path,
        options: &[String],
    ) -> Vec<OsString> {
        let mut args = self.annotated_flags();
        // The user has seen the warnings, and here they would pass for what a pass wrote.
        args.extend(["-w", "-fno-crash-diagnostics"].iter().chain(output).map(OsString::from));
        args.extend(["-o".into(), file.into()]);
        for option in options {
            match option.strip_prefix("-pass-remarks") {
                Some(rest) => args.extend(self.remark_flags(rest, input)),
                None => args.extend(["-mllvm".into(), option.into()]),
            }
        }
        match input {
            Input::Source { file, .. } => args.push(file.into()),
            Input::Module(_) => args.extend(["-x", "ir", "-"].map(OsString::from)),
            Input::Empty if self.flags.iter().any(|it| it.starts_with("-x")) => {
                args.push("-".into())
            }
            Input::Empty => args.extend(["-x", self.language, "-"].map(OsString::from)),
        }
        cc1::respelled(args)
    }

    /// clang takes no notice of LLVM's `-pass-remarks…`, of which this is the `rest`. Its own flags
    /// add debug locations to source that has none, and so would change the dumps.
    fn remark_flags(&self, rest: &str, input: &Input) -> Vec<OsString> {
        const LEVELS: [&str; 6] = ["-g0", "-g1", "-g2", "-g3", "-gline-", "-gdwarf"];
        let flags = self.annotated_flags();
        let is_level = |it: &&str| {
            *it == "-g" || *it == "-ggdb" || LEVELS.iter().any(|level| it.starts_with(level))
        };
        let level = flags.iter().filter_map(|it| it.to_str()).rfind(is_level);
        if matches!(input, Input::Source { .. }) && level.is_none_or(|it| it == "-g0") {
            return Vec::new();
        }
        let plainly = "-fno-caret-diagnostics -fno-color-diagnostics -fdiagnostics-show-option \
            -fdiagnostics-format=clang -fshow-column -fmessage-length=0";
        plainly.split(' ').map(OsString::from).chain([format!("-Rpass{rest}").into()]).collect()
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    fn llvm_options(&self) -> Vec<String> {
        let mut flags = self.flags.iter().filter(|it| *it != "-Xclang");
        let mut options = Vec::new();
        while let Some(flag) = flags.next() {
            if flag == "-mllvm" {
                options.extend(flags.next().cloned());
            } else if let Some(option) = flag.strip_prefix("-mllvm=") {
                options.push(option.to_owned());
            } else if let Some(plugin) = flag.strip_prefix("-fpass-plugin=") {
                options.push(format!("-load-pass-plugin={plugin}"));
            }
        }
        options
    }
}

impl Driver for Clang {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn has_stage(&self, stage: Stage) -> bool {
        let lto = self.flags.iter().rfind(|it| it.starts_with("-flto") || *it == "-fno-lto");
        let stops_early = self.has_flag("-emit-llvm") || lto.is_some_and(|it| it != "-fno-lto");
        stage == Stage::Optimizer || !stops_early
    }

    fn pipeline(&self) -> String {
        format!("-O{}", self.level().unwrap_or("0"))
    }

    fn compile(
        &self,
        input: &Input,
        stage: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        let output: &[&str] =
            if stage == Stage::Optimizer { &["-S", "-emit-llvm"] } else { &["-S"] };
        let args = self.arguments(input, output, "-".as_ref(), options);
        self.tool.stream_lines(&args, input.text(), limits, hear)
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn write_object(
        &self,
        input: &Input,
        options: &[String],
        file: &Path,
        limits: &Limits,
    ) -> Result<()> {
        let mut args = self.arguments(input, &["-c"], file, options);
        args.retain(|it| it != "-S" && it != "-fno-integrated-as");
        self.tool.output(&args, input.text(), limits).map(drop)
    }

    fn llc(&self, module: &str) -> Result<Llc> {
        let mut options = self.llvm_options();
        // clang records that choice in the module, but llc goes by its own option.
        if module.contains("!\"PIC Level\"") {
            options.push(super::llc::POSITION_INDEPENDENT.into());
        }
        Llc::beside(&self.tool, self.tool.llvm_version()?.1, self.level(), options, module)
    }

    fn code_generator(&self, _: &str) -> Result<Arc<dyn Driver>> {
        let flags = [&self.flags[..], &["-Xclang".into(), "-disable-llvm-passes".into()]].concat();
        Ok(Arc::new(Clang { flags, ..self.clone() }))
    }

    fn opt(&self) -> Result<Opt> {
        let opt = Opt::beside(&self.tool, self.tool.llvm_version()?.1, &self.llvm_options())?;
        Ok(opt.with_pipeline(&format!("default<O{}>", self.level().unwrap_or("2"))))
    }

    fn arguments_for_module(&self, file: &str) -> Option<Vec<String>> {
        if self.has_flag(cc1::FLAG) {
            return None;
        }
        let rest = ["-w", "-S", "-emit-llvm", "-o", "-", "-x", "ir", file].map(String::from);
        Some([&self.flags[..], &rest].concat())
    }
}

impl FrontEnd for Clang {
    fn level(&self) -> Option<&str> {
        let level = self.flags.iter().rev().find_map(|flag| match flag.as_str() {
            "-Ofast" | "-O4" => Some("3"),
            "-O" | "-Og" => Some("1"),
            flag => flag.strip_prefix("-O").filter(|level| level.len() == 1),
        });
        // A reproducer is opened for its own compile, whatever the level.
        if self.has_flag(cc1::FLAG) {
            return level.or(Some("0"));
        }
        level.filter(|&it| it != "0")
    }

    fn writes_assembly(&self) -> bool {
        self.has_flag("-S") && self.has_stage(Stage::CodeGenerator)
    }

    fn unoptimized(&self, file: &Path, is_for_opt: bool) -> Result<String> {
        // At -O0 clang forbids inlining, and leaves out what the optimizer would use.
        let level = if is_for_opt && self.level().is_none() { Some("-O2".into()) } else { None };
        let ours = "-S -emit-llvm -o - -Xclang -disable-O0-optnone -Xclang -disable-llvm-passes";
        let args = level.into_iter().chain(self.annotated_flags());
        let args =
            Vec::from_iter(args.chain(ours.split(' ').map(OsString::from)).chain([file.into()]));
        self.tool.output(&cc1::respelled(args), "", &Limits::default()).or_else(|error| {
            // GCC would only complain of flags that the user never gave. It is often called `cc`.
            let version =
                self.tool.output(&["--version"], "", &Limits::brief()).unwrap_or_default();
            if version.contains("Free Software Foundation") {
                bail!(
                    "{} is GCC, which makes no LLVM IR: name a clang with --cc, or leave --cc out",
                    self.tool.command_name()
                );
            }
            Err(error)
        })
    }

    fn annotated(&self, annotations: Annotations) -> Arc<dyn FrontEnd> {
        Arc::new(Clang { annotations, ..self.clone() })
    }

    fn started_in(&self, surroundings: &Surroundings) -> Arc<dyn FrontEnd> {
        Arc::new(Clang { tool: self.tool.started_in(surroundings), ..self.clone() })
    }
}
