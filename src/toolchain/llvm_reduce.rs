//! llvm-reduce, with passwalk as its test of what is interesting.
//!
//! That test has to be a program. It is passwalk under another name, which hands the candidate's
//! path over a socket to the passwalk that started it all, and exits with the answer.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::Result;

use super::{Cancel, Driver, Limits, Opt, Scratch, Tool, link_to_passwalk};

const TEST: &str = "passwalk-for-llvm-reduce";
const SOCKET: &str = "socket";

/// The llvm-reduce of one release.
pub struct LlvmReduce(Tool);

impl LlvmReduce {
    /// The llvm-reduce of the same LLVM as `opt`, if it is installed.
    pub fn beside(opt: &Opt) -> Option<LlvmReduce> {
        let path = opt.tool().sibling("llvm-reduce", opt.tool().llvm_version().ok()?.1, "").ok()?;
        Tool::named(&path, "").ok().map(LlvmReduce)
    }

    /// Shows `is_interesting` ever smaller modules, until it is done or cancelled.
    pub fn reduce(
        &self,
        module: &str,
        cancel: &Cancel,
        is_interesting: &mut dyn FnMut(&str) -> bool,
    ) -> Result<()> {
        let scratch = Scratch::new()?;
        let folder = std::path::absolute(scratch.path())?;
        let (test, socket) = (folder.join(TEST), folder.join(SOCKET));
        link_to_passwalk(&test)?;
        let listener = UnixListener::bind(&socket)?;
        let args =
            [format!("--test={}", test.display()).into(), scratch.write("input.ll", module)?];
        // It writes to the current folder, and leaves a temporary file if it is stopped.
        let mut surroundings =
            super::Surroundings { directory: folder.clone(), ..super::Surroundings::current()? };
        surroundings.variables.insert("TMPDIR".into(), folder.display().to_string());
        thread::scope(|scope| {
            scope.spawn(|| {
                _ = self.0.started_in(&surroundings).run(
                    &args,
                    "",
                    &Limits { time: Duration::MAX, ..Limits::cancelled_by(cancel) },
                );
                // An empty question says that it has ended.
                _ = UnixStream::connect(&socket);
            });
            for mut asker in listener.incoming().map_while(Result::ok) {
                let path = io::read_to_string(&mut asker).unwrap_or_default();
                if path.is_empty() {
                    break;
                }
                let answer =
                    fs::read_to_string(folder.join(path)).is_ok_and(|it| is_interesting(&it));
                _ = asker.write_all(&[answer.into()]);
            }
        });
        Ok(())
    }
}

/// `None` unless llvm-reduce has started passwalk.
pub(super) fn answer_if_called_as_test() -> Option<Result<ExitCode>> {
    let called = PathBuf::from(env::args_os().next()?);
    if !called.ends_with(TEST) {
        return None;
    }
    Some(ask(&called.with_file_name(SOCKET), &env::args().next_back()?))
}

fn ask(socket: &Path, candidate: &str) -> Result<ExitCode> {
    let (mut stream, mut answer) = (UnixStream::connect(socket)?, [0]);
    stream.write_all(candidate.as_bytes())?;
    stream.shutdown(std::net::Shutdown::Write)?;
    stream.read_exact(&mut answer)?;
    Ok(if answer == [1] { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
