//! Cutting the input of a walk down to what its functions need.

use anyhow::{Result, anyhow};

use crate::engine::input::Module;
use crate::engine::walk_file::format::{self, Change, Code, Edit};
use crate::ir::{self, Callees};
use crate::walk::BranchCause;

/// What is left of `file`'s input, which is IR or MIR. Callees keep their bodies, since the checker
/// runs them and LLVM inlines them.
pub fn of_input(file: &format::File) -> Result<String> {
    let is_saved = |name: &str| file.functions.iter().any(|it| it.name == name);
    let module = Module::parse(file.input[..].into()).map_err(|error| anyhow!(error.message))?;
    let (embedded, documents) = match &module {
        Module::Ir(module) => (module, Vec::new()),
        Module::Mir(module) => {
            let headers = module.functions.iter().map(|it| it.header());
            let saved = headers.filter(|header| is_saved(&header.name));
            (&module.ir, Vec::from_iter(saved.map(|header| &*header.document)))
        }
    };
    let functions =
        embedded.functions.iter().filter(|it| is_saved(&ir::plain_name(&it.header().name)));
    let later_code = later_code(file);
    let other_code = Vec::from_iter(later_code.iter().map(String::as_str).chain(documents.clone()));
    let text = ir::extract(
        embedded,
        &Vec::from_iter(functions.map(|it| it.header().name)),
        Callees::Defined,
        &other_code,
    );
    if let Module::Ir(_) = module {
        return Ok(text);
    }
    let mut mir = String::new();
    if !text.is_empty() {
        mir += "--- |\n";
        mir.extend(text.lines().flat_map(|line| ["  ", line, "\n"]));
        mir += "...\n";
    }
    for document in documents {
        mir.extend([if document.starts_with("---") { "" } else { "---\n" }, document, "\n...\n"]);
    }
    Ok(mir)
}

/// The code of the steps and of the user's edits, which may name more than the input does.
fn later_code(file: &format::File) -> Vec<String> {
    fn text_of(code: &Code) -> &str {
        let (Code::Ir(text) | Code::Mir(text)) = code;
        text
    }
    let mut texts: Vec<&str> = Vec::new();
    for function in &file.functions {
        texts.extend(function.input.as_ref().map(text_of));
        for branch in &function.branches {
            if let BranchCause::Edit(text) = &branch.cause {
                texts.push(text);
            }
        }
        let runs = function.trunk.iter().chain(function.branches.iter().flat_map(|it| &it.runs));
        for step in runs.flat_map(|run| &run.steps) {
            match &step.change {
                Change::Whole(code) => texts.push(text_of(code)),
                Change::Edits(edits) => texts.extend(edits.iter().filter_map(new_text)),
                Change::Creation => {}
            }
        }
    }
    // The numbers of metadata and attribute groups in a tool's dump are not those of the input.
    let sigils: &[char] = if file.tool.is_some() { &['!', '#'] } else { &[] };
    texts.into_iter().map(|text| text.replace(sigils, " ")).collect()
}

fn new_text(edit: &Edit) -> Option<&str> {
    match edit {
        Edit::Insert(_, _, line) | Edit::Replace(_, line) => Some(&line.as_ref()?.text),
        Edit::Header(text) => Some(text),
        _ => None,
    }
}
