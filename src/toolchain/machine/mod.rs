//! Linking the object code that a compiler made, and running it with no access to the system.
//!
//! The program has no C library. Its `runtime.ll` plays a [`Tape`], which says what to put in memory,
//! what to call and what to write down. Before the first call it gives up system calls for good: by
//! a seccomp filter where the kernel takes one, and otherwise, as under an emulator, by unmapping the
//! only system call instruction that the program has. A program that has another is then not run.

mod elf;
mod tape;
mod targets;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use elf::Image;
pub use elf::ObjectFile;
pub use tape::{Address, INPUT_SPACE, Played, SAVED_REGISTERS, STACK_POINTERS, Tape, VALUES};
pub use targets::Target;

use super::{Cancel, Limits, Scratch, Tool};

/// What the runtime reports as the callee when the code calls a symbol that nothing defines.
pub const MISSING_CALLEE: u64 = 1 << 32;

const HOW_TO_GET_LLD: &str = "running machine code needs a linker: install `lld`";

/// A linked program, in a folder of its own.
pub struct Executable {
    scratch: Scratch,
    image: Image,
    target: &'static Target,
    /// The emulator with its arguments, unless the host runs this code itself.
    emulator: Option<(Tool, Vec<String>)>,
}

/// The runtime for the target of `object`, as LLVM IR that every release can read.
pub fn runtime(object: &ObjectFile) -> String {
    let target = object.target;
    let mut text = String::new();
    for line in (target.assembly)(object).lines() {
        text += &format!("module asm \"{}\"\n", line.trim());
    }
    text += include_str!("runtime.ll");
    for (width, suffix) in [("64", "di3"), ("128", "ti3")] {
        text += &include_str!("arithmetic.ll").replace("$WIDTH", width).replace("$SUFFIX", suffix);
    }
    let constants = tape::CONSTANTS.into_iter().chain(target.system_calls);
    constants
        .chain([
            ("MISSING_CALLEE", MISSING_CALLEE),
            ("AUDIT_ARCHITECTURE", target.audit_architecture),
        ])
        .fold(text, |text, (name, value)| text.replace(&format!("${name}"), &value.to_string()))
}

/// Whether the runtime has this function, so that a call of it needs no stand-in.
pub fn is_provided(name: &str) -> bool {
    let of_c =
        ["memcpy", "memmove", "memset", "memcmp", "bcmp", "strlen", "malloc", "calloc", "free"];
    let operation = name.strip_suffix("di3").or(name.strip_suffix("ti3"));
    of_c.contains(&name)
        || matches!(operation, Some("__mul" | "__udiv" | "__div" | "__umod" | "__mod"))
}

impl Executable {
    /// `harness` has the [`runtime`]. `vscale` is the least that the code's vector registers need.
    pub fn link(code: &ObjectFile, harness: &ObjectFile, vscale: u64) -> Result<Executable> {
        ensure!(cfg!(target_os = "linux"), "machine code is run only on Linux");
        let target = code.target;
        let emulator = if (target.runs_natively)() {
            None
        } else {
            let name = format!("qemu-{}", target.name);
            let found =
                [&name, &format!("{name}-static")].map(|it| Tool::named(it.as_ref(), "").ok());
            let tool = found.into_iter().flatten().next();
            let tool = tool
                .with_context(|| format!("running this code needs {name}: install `qemu-user`"))?;
            let processor = (target.emulated_processor)(code, vscale);
            Some((tool, ["-cpu", &processor, "-R", "0x100000000"].map(String::from).into()))
        };
        let scratch = Scratch::new()?;
        let output = scratch.path().join("program");
        let flags = "-flavor gnu -static -e passwalk_start --no-relax -z separate-code --threads=1 --no-dependent-libraries -o";
        let mut args = Vec::from_iter(flags.split(' ').map(OsString::from));
        args.push(output.clone().into());
        for (name, object) in [("harness.o", harness), ("code.o", code)] {
            args.push(scratch.write(name, &object.bytes)?.into());
        }
        let is_missing = |name: &&String| {
            !code.defined.contains(*name)
                && !harness.defined.contains(*name)
                && *name != "_GLOBAL_OFFSET_TABLE_"
        };
        let missing = code.undefined.iter().chain(&harness.undefined).filter(is_missing);
        let is_plain = |name: &String| !name.contains(|it: char| it == '"' || it.is_control());
        ensure!(missing.clone().all(is_plain), "a symbol's name cannot be given to the linker");
        let script =
            String::from_iter(missing.map(|name| format!("\"{name}\" = passwalk_missing;\n")));
        args.push(scratch.write("missing.ld", script)?.into());
        linker().context(HOW_TO_GET_LLD)?.output(&args, "", &Limits::default())?;
        let image = Image::read(&fs::read(output)?, target)?;
        ensure!(image.end <= INPUT_SPACE.start, "the module has too much data to be run");
        Ok(Executable { scratch, image, target, emulator })
    }

    pub fn target(&self) -> &'static Target {
        self.target
    }

    /// `None` also for a thread's own variable, which has no one address.
    pub fn address_of(&self, symbol: &str) -> Option<u64> {
        self.image.addresses.get(symbol).copied()
    }

    pub fn is_writable(&self, address: u64) -> bool {
        INPUT_SPACE.contains(&address) || self.image.writable.iter().any(|it| it.contains(&address))
    }

    /// Plays `tape` from the operation at `start`, until it ends or the code under test does. It
    /// gets SIGVTALRM after so much `time` on the processor, which does not depend on the machine's load.
    pub fn play(
        &self,
        tape: &Tape,
        start: usize,
        time: Duration,
        cancel: &Cancel,
    ) -> Result<Played> {
        ensure!(tape.size() < tape::MAX_SIZE, "a run is too long to be repeated");
        let file = tempfile::NamedTempFile::new_in(self.scratch.path())?;
        fs::write(&file, tape.bytes(start, time, self.image.has_only_our_system_call))?;
        let program = self.scratch.path().join("program");
        let (tool, mut args) = match &self.emulator {
            Some((emulator, args)) => {
                let args = args.iter().map(OsString::from).chain([program.into()]);
                (emulator.clone(), args.collect())
            }
            None => (Tool::exactly(&program), Vec::new()),
        };
        args.push(file.path().into());
        let ended = tool.run(&args, "", &Limits::cancelled_by(cancel));
        let ended = ended.map_err(|failure| anyhow!("the machine code {failure}"))?;
        match tape.played(fs::read(&file)?, signal_of(ended.status)) {
            Some(played) => Ok(played),
            None if self.image.has_only_our_system_call => {
                let said = ended.stderr.lines().next().unwrap_or_default();
                bail!("the machine code could not be started ({}) {said}", ended.status)
            }
            None => bail!("the machine code has a system call, which cannot be blocked here"),
        }
    }
}

#[cfg(unix)]
fn signal_of(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

/// LLVM's linker, which handles every target. Rust brings one along.
fn linker() -> Option<&'static Tool> {
    static LINKER: OnceLock<Option<Tool>> = OnceLock::new();
    let of_rust = || {
        let rustc = Tool::named(Path::new("rustc"), "").ok()?;
        let libraries = rustc.output(&["--print", "target-libdir"], "", &Limits::brief()).ok()?;
        let name = format!("../bin/rust-lld{}", env::consts::EXE_SUFFIX);
        Tool::named(&PathBuf::from(libraries.trim()).join(name), "").ok()
    };
    LINKER.get_or_init(|| Tool::newest("lld").or_else(of_rust)).as_ref()
}
