//! C, C++ and Rust files, which a compiler has to turn into LLVM IR first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::program::Provenance;
use super::{Program, Request, files};
use crate::toolchain::{
    Annotations, Cancel, Compilation, FrontEnd, Input, Observer, Scratch, SourceLanguage,
    StandardLibrary, Tool,
};
use crate::walk::Stage;

/// For a module of more bytes than this, making sure that line tables change no code would hold up
/// the first step for many seconds.
const MAX_SIZE_FOR_LINES: usize = 4 << 20;

/// How a program came from source code.
pub struct SourceProgram {
    pub front_end: Arc<dyn FrontEnd>,
    /// The file to give the compiler, unless it must not be compiled again.
    pub file: Option<PathBuf>,
    pub library: Option<Arc<StandardLibrary>>,
    /// Holds that file where it is a copy, or else files that the flags name.
    _copy: Option<Scratch>,
}

impl SourceProgram {
    /// Whether `request` is for the passes that the compiler itself runs under the user's flags.
    pub fn asks_for_own_pipeline(&self, request: &Request) -> bool {
        let others = [&request.passes, &request.target].iter().any(|it| it.is_some());
        self.front_end.level().is_some()
            && !others
            && request.opt.is_none()
            && request.lower_with.is_none()
    }
}

/// Whether `text` starts as source code does, and as LLVM's formats never do.
pub fn resembles_source(text: &str) -> bool {
    let starts = ["//", "#include", "#[", "int ", "void ", "static ", "unsigned ", "fn ", "pub "];
    starts.iter().any(|it| text.trim_start().starts_with(it))
}

/// The compiler that `request` has for `file`, with its flags and `more`.
pub fn front_end(
    file: &Path,
    language: SourceLanguage,
    request: &Request,
    more: Vec<String>,
) -> Result<Arc<dyn FrontEnd>> {
    let flags = [flags(request)?, more].concat();
    let front_end =
        language.front_end(request.cc.as_deref(), file, flags, release_of_tools(request))?;
    Ok(request.surroundings.iter().fold(front_end, |it, surroundings| it.started_in(surroundings)))
}

pub fn flags(request: &Request) -> Result<Vec<String>> {
    let flags = shlex::split(request.cflags.as_deref().unwrap_or_default());
    flags.context("--cflags has a quote that is not closed")
}

/// The release of the opt or llc that `request` names.
pub fn release_of_tools(request: &Request) -> Option<u32> {
    Tool::named(request.opt.as_ref().or(request.llc.as_ref())?, "").ok()?.llvm_version().ok()?.1
}

/// The program of `module`, which `front_end` has made and is not to make again.
pub fn compiled_once(name: &str, module: &str, front_end: Arc<dyn FrontEnd>) -> Result<Program> {
    let source = SourceProgram { front_end, file: None, library: None, _copy: None };
    Ok(Program::parse_module(name, module)?.with_provenance(Provenance::Source(source)))
}

/// The program, not yet verified.
pub fn compile(path: &Path, language: SourceLanguage, request: &Request) -> Result<Program> {
    compile_keeping(path, language, request, None)
}

/// `scratch` has files that the flags name, and lasts as long as the program.
pub fn compile_keeping(
    path: &Path,
    language: SourceLanguage,
    request: &Request,
    scratch: Option<Scratch>,
) -> Result<Program> {
    // No compiler reads UTF-16, so it gets a copy. The headers stay beside the original.
    let (mut file, mut copy, mut flags) = (path.to_owned(), scratch, Vec::new());
    if copy.is_none()
        && let Some(text) = files::from_utf16(&files::read_bytes(path)?)
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        file = copy.insert(Scratch::new()?).write(&name, text)?;
        let folder = path.with_file_name("");
        let renaming = format!("{}={}", file.with_file_name("").display(), folder.display());
        flags = match language {
            SourceLanguage::C => vec![
                format!("-iquote{}", Path::new(".").join(folder).display()),
                format!("-ffile-prefix-map={renaming}"),
            ],
            SourceLanguage::Rust => vec![format!("--remap-path-prefix={renaming}")],
        };
    }
    let front_end = front_end(&file, language, request, flags)?;
    let mut module = front_end.unoptimized(&file, request.opt.is_some())?;
    let library = Some(Arc::new(StandardLibrary::new(front_end.clone(), language)));
    let mut source = SourceProgram { front_end, file: Some(file.clone()), library, _copy: copy };
    let mut note = None;
    if source.asks_for_own_pipeline(request)
        && let Some((annotations, why)) = fewer_annotations(&*source.front_end, &file, module.len())
    {
        source.front_end = source.front_end.annotated(annotations);
        module = source.front_end.unoptimized(&file, false)?;
        if !module.contains("!DILocation(") {
            note =
                Some(format!("no source lines are shown, since {why}; -g in --cflags adds them"));
        }
    }
    let has_language = request.cflags.as_ref().is_some_and(|it| it.contains("-x"));
    if path.extension().is_some_and(|it| it == "C") && !has_language {
        note = Some("a name that ends in .C means C++; for C, add --cflags=-xc".into());
    }
    let mut program = Program::parse_module(&files::name_of(path), &module)?
        .with_provenance(Provenance::Source(source));
    program.note = note;
    Ok(program)
}

/// The steps have to be those of the user's own compile, and debug information can change what a
/// compiler does. Gives the annotations to make do with, and why, unless all of them are harmless.
fn fewer_annotations(
    front_end: &dyn FrontEnd,
    file: &Path,
    module_size: usize,
) -> Option<(Annotations, &'static str)> {
    if module_size > MAX_SIZE_FOR_LINES {
        return Some((Annotations::Names, "line tables might change the code of this large file"));
    }
    let stage = if front_end.has_stage(Stage::CodeGenerator) {
        Stage::CodeGenerator
    } else {
        Stage::Optimizer
    };
    let code = |annotations| {
        let input = Input::Source { file: file.to_owned(), module_size };
        let compilation = Compilation::new(front_end.annotated(annotations), input, stage);
        // A compiler that fails is a step's fault, and is reported with that.
        compilation
            .output(Observer::silent(&Cancel::default()))
            .ok()
            .map(|it| instructions(&it, stage))
    };
    let (plain, annotated) =
        rayon::join(|| code(Annotations::None), || code(Annotations::NamesAndLines));
    if plain == annotated {
        return None;
    }
    let annotations =
        if plain == code(Annotations::Names) { Annotations::Names } else { Annotations::None };
    Some((annotations, "line tables change the code that this file compiles to"))
}

/// What is left of a compiler's output without anything that names or debug information add.
fn instructions(output: &str, stage: Stage) -> Vec<String> {
    let lines = output.lines().filter(|line| line.starts_with([' ', '\t'])).map(str::trim_start);
    let lines =
        lines.filter(|line| !line.starts_with(['.', '#', ';', '/', '@']) && !line.is_empty());
    let essential = |line: &str| match stage {
        Stage::Optimizer => {
            line.rsplit(" = ").next().and_then(|it| it.split(' ').next()).unwrap_or(line).to_owned()
        }
        Stage::CodeGenerator => {
            let code = [" # ", "\t# ", "//", " ; ", " @ "]
                .iter()
                .fold(line, |it, mark| it.split(mark).next().unwrap_or(it));
            // Local labels are numbered among those of the line table.
            code.trim_end()
                .split(|it: char| it == ',' || it.is_whitespace())
                .filter(|it| !it.contains("Ltmp"))
                .collect()
        }
    };
    lines.map(essential).collect()
}
