//! Making a job of a command of rustc.

use std::fs;
use std::path::{Path, PathBuf};

use super::job::JobKind;
use super::{Job, JobId, JobOptions};
use crate::toolchain::{Limits, Surroundings, Tool};

/// The options whose value may be the next word, with how each starts once joined to its value.
const OPTIONS_WITH_VALUES: [(&str, &str); 9] = [
    ("-C", "-C"),
    ("--codegen", "-C"),
    ("-o", "-o"),
    ("--emit", "--emit="),
    ("--out-dir", "--out-dir="),
    ("--crate-name", "--crate-name="),
    ("--crate-type", "--crate-type="),
    ("--error-format", "--error-format="),
    ("--json", "--json="),
];

/// `None` where the command writes something other than a library or a program. `known` gives the
/// job if it has been seen, which saves asking rustc for the name of its output.
pub(super) fn job(
    tool: &Tool,
    typed: &[String],
    surroundings: &Surroundings,
    known: impl FnOnce(JobId) -> Option<Job>,
) -> Option<Job> {
    let mut args = joined(typed);
    // The cache would bring back objects that were made under other options.
    args.retain(|it| !it.starts_with("-Cincremental="));
    let id = JobId::of(tool, surroundings, &args);
    if let Some(known) = known(id) {
        return Some(Job { surroundings: surroundings.clone(), ..known });
    }
    let source = args.iter().find(|it| it.ends_with(".rs") && !it.starts_with('-'))?.clone();
    let emitted = Vec::from_iter(values(&args, "--emit=").flat_map(|it| it.split(',')));
    let is_usual = emitted.iter().all(|it| matches!(*it, "link" | "metadata" | "dep-info"));
    let links = emitted.is_empty() || emitted.contains(&"link");
    if !is_usual || !links || args.iter().any(|it| it.starts_with("--print")) {
        return None;
    }
    let asked = [&args[..], &["--print=file-names".to_owned()]].concat();
    let names = tool.started_in(surroundings).output(&asked, "", &Limits::brief()).ok()?;
    let folder = Path::new(values(&args, "--out-dir=").next_back().unwrap_or_default());
    let mut outputs = Vec::from_iter(names.lines().map(|it| folder.join(it)));
    let output = values(&args, "-o").next_back().map(PathBuf::from).or(outputs.first().cloned())?;
    let stem = Path::new(&source).file_stem()?.to_str()?;
    let name = values(&args, "--crate-name=").next_back().unwrap_or(stem);
    let stem = format!("{name}{}", values(&args, "-Cextra-filename=").next_back().unwrap_or(""));
    outputs.extend([format!("{stem}.d"), format!("lib{stem}.rmeta")].map(|it| folder.join(it)));
    outputs.retain(|it| *it != output);

    let kinds = Vec::from_iter(values(&args, "--crate-type=").flat_map(|it| it.split(',')));
    let is_library =
        !kinds.is_empty() && kinds.iter().all(|it| matches!(*it, "lib" | "rlib" | "proc-macro"));
    let is_library =
        is_library && !args.iter().any(|it| it == "--test") || name.starts_with("build_script_");
    let level = args.iter().rfind(|it| *it == "-O" || it.starts_with("-Copt-level="));
    let is_about_files = |it: &str| {
        let starts = ["--emit=", "--out-dir=", "-o", "--error-format=", "--json=", "--diagnostic-"];
        it == source || starts.iter().any(|start| it.starts_with(start))
    };
    Some(Job {
        id,
        kind: if is_library { JobKind::RustLibrary } else { JobKind::RustProgram },
        program: tool.path.clone(),
        surroundings: surroundings.clone(),
        flags: args.iter().filter(|it| !is_about_files(it)).cloned().collect(),
        source: Some(source.into()),
        output,
        side_outputs: outputs,
        is_optimizing: level.is_some_and(|it| it != "-Copt-level=0"),
        args,
    })
}

fn joined(typed: &[String]) -> Vec<String> {
    let (mut words, mut args) = (typed.iter(), Vec::new());
    while let Some(word) = words.next() {
        args.push(match OPTIONS_WITH_VALUES.iter().find(|it| it.0 == word) {
            Some((_, start)) => format!("{start}{}", words.next().map_or("", |it| it)),
            None => word.clone(),
        });
    }
    args
}

fn values<'a>(args: &'a [String], start: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    args.iter().filter_map(move |it| it.strip_prefix(start))
}

/// The kind of LTO across crates, if there is any.
pub(super) fn lto(args: &[String]) -> Option<&str> {
    values(args, "-Clto").next_back().filter(|it| !["=off", "=no", "=n", "=false"].contains(it))
}

pub(super) fn arguments(own: &[String], job_options: &JobOptions) -> Vec<String> {
    let mut args = own.to_vec();
    args.push("-Cllvm-args=@/dev/stdin".into());
    if !job_options.options.is_empty() {
        args.push("-Ccodegen-units=1".into());
    }
    args
}

fn dependency_list(job: &Job) -> String {
    let list = job.side_outputs.iter().find(|it| it.extension().is_some_and(|it| it == "d"));
    list.and_then(|it| fs::read_to_string(job.path(it)).ok()).unwrap_or_default()
}

/// The files that a job which has run has read, if it was asked to list them.
pub(super) fn files_read(job: &Job) -> Vec<PathBuf> {
    let list = dependency_list(job);
    list.lines().filter_map(|it| Some(it.strip_suffix(':')?.replace("\\ ", " ").into())).collect()
}

pub(super) fn reads_variable(job: &Job, name: &str) -> bool {
    job.is_rust() && dependency_list(job).contains(&format!("# env-dep:{name}="))
}
