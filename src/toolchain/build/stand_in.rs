//! What passwalk does when a build has started it in place of a compiler.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use super::store::{OVERRIDE, Store, version_of};
use super::{Job, clang, rustc};
use crate::toolchain::{Limits, Surroundings, Tool};

const FOR_CLANG: &str = "passwalk-for-clang";
const FOR_CARGO: &str = "passwalk-for-cargo";
const RUSTC: &str = "rustc";
pub(super) const NAMES: [&str; 3] = [FOR_CLANG, FOR_CARGO, RUSTC];
const WRAPPER: &str = "RUSTC_WRAPPER";

/// The variables that lead a build to the stand-ins in the folder `programs`.
pub(super) fn variables(programs: &Path) -> [(String, String); 3] {
    let programs = programs.display();
    // A link that fails loses its output, so that must not be the user's `a.out`.
    let edits = format!(
        "# s/.*// +-w +--driver-mode=gcc +--target=x86_64-linux-gnu \
         +--ld-path={programs}/{FOR_CLANG} +-nostdlib +-lc +-o +/dev/null"
    );
    [
        (OVERRIDE.into(), edits),
        (WRAPPER.into(), format!("{programs}/{FOR_CARGO}")),
        ("PATH".into(), format!("{programs}:{}", env::var("PATH").unwrap_or_default())),
    ]
}

/// `None` where the user has started passwalk.
pub fn stand_in_if_called_as_compiler() -> Option<Result<ExitCode>> {
    let called = PathBuf::from(env::args_os().next()?);
    let name = NAMES.into_iter().find(|it| called.ends_with(it))?;
    let store = Store::around(&which::which(called).ok()?)?;
    Some(stand_in(name, &store))
}

fn stand_in(name: &str, store: &Store) -> Result<ExitCode> {
    let words = match name {
        FOR_CLANG => parents_command().context("cannot read clang's command line")?,
        FOR_CARGO => env::args_os().skip(1).collect(),
        _ => [RUSTC.into()].into_iter().chain(env::args_os().skip(1)).collect(),
    };
    let (program, args) = words.split_first().context("no compiler is named")?;
    let surroundings = without_stand_ins(store)?;
    let found =
        which::which_in(program, surroundings.variables.get("PATH"), &surroundings.directory);
    let tool = Tool::exactly(&found.with_context(|| format!("cannot find {}", program.display()))?);
    let Some(jobs) = jobs(name == FOR_CLANG, &tool, args, &surroundings, store) else {
        let mut command = Command::new(&tool.path);
        surroundings.apply_to(command.args(args));
        let code = command.status()?.code().and_then(|it| u8::try_from(it).ok());
        return Ok(code.map_or(ExitCode::FAILURE, ExitCode::from));
    };
    // Whoever runs the build has a limit for the whole of it.
    let (overrides, limits) =
        (store.overrides()?, Limits { time: Duration::MAX, ..Limits::default() });
    for job in jobs {
        store.note_request(&job)?;
        let record = store.make(&job, &overrides, &limits)?;
        io::stdout().write_all(record.stdout.as_bytes())?;
        io::stderr().write_all(record.stderr.as_bytes())?;
        if !record.succeeded {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// `None` where the real compiler is to have the command as it is.
fn jobs(
    is_clang: bool,
    tool: &Tool,
    args: &[OsString],
    surroundings: &Surroundings,
    store: &Store,
) -> Option<Vec<Job>> {
    let mut words = Vec::new();
    for arg in args {
        match arg.to_str()?.strip_prefix('@').and_then(|it| fs::read_to_string(it).ok()) {
            Some(text) if is_clang => words.extend(shlex::split(&text)?),
            Some(text) => words.extend(text.lines().map(String::from)),
            None => words.push(arg.to_str()?.to_owned()),
        }
    }
    let jobs = match is_clang {
        true => clang::jobs(tool, &words, surroundings, store)?,
        false => vec![rustc::job(tool, &words, surroundings, |id| store.job(id).ok())?],
    };
    let is_stream = |it: &Job| it.output == Path::new("-") || it.output.starts_with("/dev");
    // The user may have named a script that starts this compiler.
    let is_chosen = |(path, version): &(PathBuf, String)| {
        fs::canonicalize(&tool.path).is_ok_and(|it| it == *path)
            || jobs.iter().any(|it| store.job(it.id).is_ok())
            || version_of(&tool.started_in(surroundings)).is_ok_and(|it| it == *version)
    };
    if jobs.is_empty()
        || jobs.iter().any(is_stream)
        || !store.settings.compiler.as_ref().is_none_or(is_chosen)
    {
        return None;
    }
    Some(jobs)
}

fn without_stand_ins(store: &Store) -> Result<Surroundings> {
    let mut surroundings = Surroundings::current()?;
    let variables = &mut surroundings.variables;
    variables.retain(|name, _| name != OVERRIDE && name != WRAPPER);
    variables.extend(store.settings.own_override.clone().map(|it| (OVERRIDE.into(), it)));
    if let Some(path) = variables.get_mut("PATH") {
        let others = path.split(':').filter(|it| Path::new(it) != store.programs());
        *path = Vec::from_iter(others).join(":");
    }
    Ok(surroundings)
}

#[cfg(unix)]
fn parents_command() -> io::Result<Vec<OsString>> {
    use std::os::unix::ffi::OsStringExt;
    let line = fs::read(format!("/proc/{}/cmdline", std::os::unix::process::parent_id()))?;
    let words = line.strip_suffix(b"\0").unwrap_or(&line).split(|&it| it == 0);
    Ok(words.map(|it| OsString::from_vec(it.to_vec())).collect())
}

#[cfg(not(unix))]
fn parents_command() -> io::Result<Vec<OsString>> {
    Err(io::ErrorKind::Unsupported.into())
}
