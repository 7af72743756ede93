//! The source file and line behind an instruction of a walk.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result};

use super::input::files;
use super::locations::{location_node, resolve};
use super::{SourceLines, Walk};
use crate::body::{Code, InstId, Symbol};
use crate::ir::{self, NodeRef};
use crate::toolchain::SourceLanguage;
use crate::walk::{Location, Timeline};

const HEADERS: [&str; 5] = ["h", "hh", "hpp", "hxx", "inc"];

/// `code` is the function after so many `steps` of `timeline`.
pub fn locate(
    walk: &Walk,
    timeline: &Timeline,
    steps: usize,
    code: &dyn Code,
    inst: InstId,
) -> Option<Location> {
    let text = code.inst_text(inst);
    // The built-in inliner writes a location in place, since it cannot add a node to the module.
    if let Some((_, fields)) = text.split_once("!dbg !DILocation(") {
        let node = Symbol::new(&format!("!DILocation({fields}"));
        return resolve(walk.program().ir(), NodeRef::Inline(node));
    }
    let node = location_node(&text)?;
    if timeline.input.is_some() {
        return timeline.locations(steps)?.get(&inst).copied();
    }
    let mut known = walk.locator().locations.lock().ok()?;
    *known.entry(node).or_insert_with(|| resolve(walk.program().ir(), NodeRef::Id(node)))
}

pub fn source_lines(walk: &Walk, file: Symbol) -> SourceLines {
    let mut known = walk.locator().files.lock().unwrap_or_else(PoisonError::into_inner);
    let read = || read_source(walk, &file).map_err(|error| format!("{error:#}"));
    known.entry(file).or_insert_with(|| Ok(read()?.lines().map(str::to_owned).collect())).clone()
}

/// The lines of a source file that an export may quote. Debug information can name any file, so
/// this has to be named as source code is, and lie in the folder of the input or below it.
pub fn source_to_share(walk: &Walk, file: Symbol) -> Option<Arc<[String]>> {
    let is_source = |path: &Path| {
        let is_header =
            path.extension().is_some_and(|it| HEADERS.iter().any(|header| it == *header));
        is_header || SourceLanguage::of(path).is_some()
    };
    // A lesson reads only inside its own folder anyway.
    let path = match walk.program().lesson {
        Some(_) => file.get().into(),
        None => {
            let input = walk.request().file.as_deref().filter(|it| it.is_file())?;
            let folder = super::destination::folder_of(input).canonicalize().ok()?;
            find_source(walk, &file)
                .ok()?
                .canonicalize()
                .ok()
                .filter(|it| it.starts_with(folder))?
        }
    };
    if is_source(&path) { source_lines(walk, file).ok() } else { None }
}

fn read_source(walk: &Walk, file: &str) -> Result<String> {
    if let Some(lesson) = &walk.program().lesson {
        return lesson.source_text(file);
    }
    files::read_text(&find_source(walk, file)?)
}

fn find_source(walk: &Walk, file: &str) -> Result<PathBuf> {
    let (path, input) = (Path::new(file), Path::new(walk.program().name()));
    let places = [
        compiled_in(walk.source().first_module(), file).map(|folder| Path::new(&folder).join(path)),
        Some(path.to_owned()),
        path.file_name().map(|name| input.with_file_name(name)),
    ];
    let found = places.into_iter().flatten().find(|it| it.is_file()).with_context(|| {
        format!("{file} is neither where it was compiled, nor here, nor beside the input")
    })?;
    // The dot keeps a file called `-` from meaning standard input.
    Ok(Path::new(".").join(found))
}

/// The folder that `module` gives for `file`.
fn compiled_in(module: &str, file: &str) -> Option<String> {
    module.split("!DIFile(filename: ").skip(1).find_map(|rest| {
        let (name, rest) = rest.lines().next()?.split_once(", directory: ")?;
        let folder = rest.get(..rest.get(1..)?.find('"')? + 2)?;
        if ir::plain_name(name) == file { Some(ir::plain_name(folder).into_owned()) } else { None }
    })
}
