//! Times passwalk beside LLVM 22, as whole processes and in one run. See `docs/figures.md`.
//!
//! `cargo bench -- FILE…`

use std::io::{Read, Write};
use std::num::NonZero;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

const PASSWALK: &str = env!("CARGO_BIN_EXE_passwalk");
const ROUNDS: usize = 5;
const REAL_INSTCOMBINE: &str = "-passes=instcombine<no-verify-fixpoint>";

fn main() -> Result<()> {
    let files: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    ensure!(!files.is_empty(), "usage: cargo bench -- FILE…");
    for file in &files {
        println!("{file}\n{:<34}{:>10}{:>10}{:>8}", "", "passwalk", "LLVM", "ratio");
        if file.ends_with(".mir") { on_mir(file)? } else { on_ir(file)? }
    }
    Ok(())
}

fn on_ir(file: &str) -> Result<()> {
    let reprint = || time("opt-22", &["-S", file]);
    compare(
        "parse, verify and print",
        || time(PASSWALK, &["run", file, "--passes=none"]),
        reprint,
    )?;
    compare("first frame", || Ok(Debugger::open(&[file])?.1), reprint)?;
    compare(
        "instcombine",
        || time(PASSWALK, &["run", file, "--passes=instcombine"]),
        || time("opt-22", &["-S", REAL_INSTCOMBINE, file]),
    )?;
    let real_classic = real_classic()?;
    compare(
        "classic",
        || time(PASSWALK, &["run", file, "--passes=classic"]),
        || time("opt-22", &["-S", &real_classic, file]),
    )?;
    open_under_real_opt(file)?;
    key_to_frame(file)
}

/// The option that gives opt the passes that `classic` stands for.
fn real_classic() -> Result<String> {
    let listed =
        String::from_utf8(Command::new(PASSWALK).args(["list", "passes"]).output()?.stdout)?;
    let row = listed.lines().find(|line| line.starts_with("classic "));
    let passes = row.and_then(|row| row.rsplit(' ').next()).context("no `classic`")?;
    let passes = passes.replace("instcombine", "instcombine<no-verify-fixpoint>");
    Ok(format!("-passes={}", passes.replace("licm", "loop-mssa(licm)")))
}

/// Until the debugger has every step of one function, against the plain compile.
fn open_under_real_opt(file: &str) -> Result<()> {
    let text = std::fs::read_to_string(file)?;
    let defined = text.lines().filter(|line| line.starts_with("define "));
    let names: Vec<_> =
        defined.filter_map(|line| line.split_once('@')?.1.split('(').next()).collect();
    let name =
        names.iter().find(|&&it| it == "luaH_get").or(names.last()).context("no function")?;
    let open = || {
        let start = Instant::now();
        let (mut debugger, _) = Debugger::open(&[file, "--opt=opt-22", "--function", name])?;
        debugger.read_until(|header| header.contains("step 0/") && !header.contains("step 0/?"))?;
        Ok(start.elapsed())
    };
    compare(&format!("{name:.16} under -O2"), open, || {
        time("opt-22", &["-S", "-passes=default<O2>", file])
    })
}

fn on_mir(file: &str) -> Result<()> {
    let reprint = || time("llc-22", &["-run-pass=none", file, "-o", "-"]);
    compare("machine pass, against no pass", || time(PASSWALK, &["run", file]), reprint)
}

/// Takes turns, so that both sides see the same machine, and prints the medians.
fn compare(
    job: &str,
    ours: impl Fn() -> Result<Duration>,
    theirs: impl Fn() -> Result<Duration>,
) -> Result<()> {
    let rounds = (0..ROUNDS).map(|_| Ok((ours()?, theirs()?)));
    let (ours, theirs): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
    report(job, percentile(ours, 50), percentile(theirs, 50));
    Ok(())
}

fn report(job: &str, ours: Duration, theirs: Duration) {
    println!("{job:<34}{ours:>10.1?}{theirs:>10.1?}{:>7.2}x", ours.div_duration_f64(theirs));
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}

fn time(program: &str, args: &[&str]) -> Result<Duration> {
    let start = Instant::now();
    let status =
        Command::new(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).status();
    ensure!(
        status.with_context(|| format!("cannot run {program}"))?.success(),
        "{program} {args:?} failed"
    );
    Ok(start.elapsed())
}

/// Stepping in the largest function, against what one step costs with LLVM's debug counter.
fn key_to_frame(file: &str) -> Result<()> {
    let text = std::fs::read_to_string(file)?;
    let bodies = text.split("\ndefine ").skip(1).filter_map(|rest| rest.split("\n}").next());
    let largest = bodies.max_by_key(|body| body.lines().count());
    let name = largest.and_then(|body| body.split(['@', '(']).nth(1)).context("no function")?;

    let alone = tempfile::NamedTempFile::new()?;
    let path = alone.path().to_string_lossy();
    time("llvm-extract-22", &["-S", "--func", name, file, "-o", &path])?;
    let counter = "-debug-counter=instcombine-visit=0-1000";
    let runs = (0..ROUNDS).map(|_| time("opt-22", &["-S", REAL_INSTCOMBINE, counter, &path]));
    let theirs = percentile(runs.collect::<Result<_>>()?, 50);

    let (mut debugger, _) = Debugger::open(&[file, "--function", name])?;
    debugger.read_until(|header| header.contains("step 0/") && !header.contains("step 0/0"))?;
    let keys = ["s".repeat(100), "G".into(), "S".repeat(100), "gG".repeat(10)].concat();
    let ours = keys.bytes().map(|key| debugger.press(key)).collect::<Result<_>>()?;
    report("key to frame, 99th percentile", percentile(ours, 99), theirs);
    Ok(())
}

/// The real program in a pseudo-terminal.
struct Debugger {
    child: Box<dyn Child + Send + Sync>,
    _terminal: Box<dyn MasterPty + Send>,
    output: Box<dyn Read + Send>,
    keys: Box<dyn Write + Send>,
    screen: vt100::Parser,
}

impl Debugger {
    /// Also gives the time to the first frame.
    fn open(args: &[&str]) -> Result<(Debugger, Duration)> {
        let (rows, cols) = (50, 200);
        let pty = native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() })?;
        let mut command = CommandBuilder::new(PASSWALK);
        command.args(args);
        command.cwd(std::env::current_dir()?);
        let size = NonZero::new(rows).zip(NonZero::new(cols)).context("no size")?;
        let start = Instant::now();
        let mut debugger = Debugger {
            child: pty.slave.spawn_command(command)?,
            output: pty.master.try_clone_reader()?,
            keys: pty.master.take_writer()?,
            _terminal: pty.master,
            screen: vt100::Parser::new(size.0, size.1, 0),
        };
        drop(pty.slave);
        debugger.read_until(|header| header.contains("passwalk"))?;
        Ok((debugger, start.elapsed()))
    }

    fn header(&self) -> String {
        self.screen.screen().contents().lines().next().unwrap_or_default().to_owned()
    }

    fn read_until(&mut self, is_ready: impl Fn(&str) -> bool) -> Result<()> {
        let mut buffer = vec![0; 1 << 16];
        while !is_ready(&self.header()) {
            let count = self.output.read(&mut buffer)?;
            ensure!(count > 0, "passwalk quit: {}", self.screen.screen().contents());
            self.screen.process(&buffer[..count]);
        }
        Ok(())
    }

    /// The time until the header shows another step.
    fn press(&mut self, key: u8) -> Result<Duration> {
        let (before, start) = (self.header(), Instant::now());
        self.keys.write_all(&[key])?;
        self.read_until(|header| header != before)?;
        Ok(start.elapsed())
    }
}

impl Drop for Debugger {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
