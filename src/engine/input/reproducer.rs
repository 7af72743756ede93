//! The script that clang leaves beside a copy of its source when it crashes.
//!
//! It comes from someone's bug report. So it is only parsed: no shell sees it, the compiler is the
//! user's own clang and not the one that it names, only flags that are known to name no file are
//! kept, and the compile can read nothing but that one source.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Program, Request, run_line, source_file};
use crate::toolchain::{Sandbox, Scratch, SourceLanguage, find_clang, shell_words};

const FIRST_LINE: &str = "# Crash reproducer for ";
/// The options whose value is the next word, and is no file.
const WITH_NEXT_WORD: &str = "-triple -target-cpu -target-feature -target-abi -tune-cpu -x -D -U \
    -mrelocation-model -pic-level -mfloat-abi -mfpmath -mthread-model -mregparm -stack-protector \
    -stack-protector-buffer-size -function-alignment -fvisibility -ftemplate-depth";
/// The options whose value follows `=` and is not a file.
const WITH_EQUALS: &str = "-std -ffp-contract -ffp-exception-behavior -fdenormal-fp-math \
    -fdenormal-fp-math-f32 -complex-range -mframe-pointer -mcmodel -mprefer-vector-width \
    -mstack-alignment -mvscale-min -mvscale-max -funwind-tables -exception-model -fvisibility \
    -ftls-model -fgnuc-version -fms-compatibility-version -fcf-protection -ftrivial-auto-var-init \
    -fsanitize -fsanitize-trap -fsanitize-recover -fstrict-flex-arrays -fveclib -flto \
    -debug-info-kind -dwarf-version -debugger-tuning -fobjc-runtime -fclang-abi-compat";
/// How the options without a value start.
const SWITCHES: &str = "-O -f -m -g -vectorize- -pic-is-pie -relaxed-aliasing -pthread \
    -no-opaque-pointers -opaque-pointers -disable-llvm-verifier -no-struct-path-tbaa";
/// A switch with one of these words in its name reads or writes files, or takes the next word.
const UNSAFE_WORDS: [&str; 8] =
    ["module", "modules", "link", "mlink", "mllvm", "ftime", "fmodules", "migrate"];

pub fn is_reproducer(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}

/// The program, not yet verified. `--cflags` come after the script's own.
pub fn open(script: &Path, text: &str, request: &Request) -> Result<Program> {
    let name = script.display();
    let Command { mut flags, source, dropped } =
        Command::parse(text).with_context(|| format!("cannot follow {name}"))?;
    let source = script.with_file_name(source);
    ensure!(
        fs::symlink_metadata(&source).is_ok_and(|it| it.is_file()),
        "{name} needs its source, {}, as a plain file beside it",
        source.display()
    );
    let (scratch, source) = (Scratch::new()?, fs::canonicalize(source)?);
    flags.extend(Sandbox::clang_flags_for_one_file(&source, &scratch)?);
    flags.extend(source_file::flags(request)?);
    let release = text
        .lines()
        .next()
        .and_then(|it| it.split_once("version ")?.1.split('.').next()?.parse().ok());
    let request = Request {
        cc: Some(find_clang(request.cc.as_deref(), release)?.command_name().into()),
        cflags: Some(shell_words(flags)),
        ..request.clone()
    };
    let mut program =
        source_file::compile_keeping(&source, SourceLanguage::C, &request, Some(scratch))?;
    if !dropped.is_empty() {
        program.note = Some(format!(
            "{name} is opened without {}, which may load code or name files. If you trust it, add what it needs with --cflags",
            dropped.join(", ")
        ));
    }
    Ok(program)
}

/// The command of a reproducer.
#[derive(PartialEq, Debug)]
struct Command {
    /// The first is `-cc1`.
    flags: Vec<String>,
    /// The name of the source file, without any folder.
    source: PathBuf,
    /// The options that may have mattered.
    dropped: Vec<String>,
}

impl Command {
    fn parse(text: &str) -> Result<Command> {
        let line = text.lines().find(|it| !it.starts_with('#') && !it.trim().is_empty());
        let words =
            shlex::split(line.context("it has no command")?).context("a quote is not closed")?;
        let [_, mode, options @ .., source] = &words[..] else {
            anyhow::bail!("it names no source")
        };
        ensure!(mode == "-cc1", "its command is not `clang -cc1`");
        let source = Path::new(source).file_name().context("it names no source")?.into();
        let (mut flags, mut dropped) = (vec![mode.clone()], Vec::new());
        let has = |list: &str, option: &str| list.split(' ').any(|it| it == option);
        let mut words = options.iter().peekable();
        while let Some(word) = words.next() {
            let takes_any = has(WITH_NEXT_WORD, word) || word == "-mllvm";
            let value = words.next_if(|it| takes_any || !it.starts_with('-'));
            let is_safe = match (word.split_once('='), value) {
                (None, Some(value)) if word == "-mllvm" => run_line::is_safe_option(value),
                (None, Some(value)) => has(WITH_NEXT_WORD, word) && !value.starts_with('@'),
                (Some((name, _)), None) => has(WITH_EQUALS, name),
                (None, None) => {
                    let is_unsafe = |it: &str| {
                        UNSAFE_WORDS.contains(&it) || run_line::UNSAFE_WORDS.contains(&it)
                    };
                    SWITCHES.split(' ').any(|it| word.starts_with(it))
                        && !takes_any
                        && !word.split('-').any(is_unsafe)
                }
                (Some(_), Some(_)) => false,
            };
            if is_safe {
                flags.extend([word].into_iter().chain(value).cloned());
            } else if ["load", "plugin", "mllvm", "profile", "module", "link"]
                .iter()
                .any(|it| word.contains(it))
            {
                dropped.push(word.clone());
            }
        }
        Ok(Command { flags, source, dropped })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_name_no_file_are_kept() {
        let text = "# Crash reproducer for clang version 22.1.8\r\n\
            \"/bin/other\" -cc1 -triple x86_64 -O2 -emit-obj -target-feature -avx -load a.so -o out \
            -fpass-plugin=b.so -include secret -ftime-trace=t -mlink-bitcode-file -O1 -mllvm -licm-x=2 \
            -mllvm -info-output-file=f -D @flags @more -fwrapv -std=c11 -x c ../../f-1.c\r\n";
        let Command { flags, source, dropped } = Command::parse(text).unwrap();
        assert_eq!(
            flags.join(" "),
            "-cc1 -triple x86_64 -O2 -target-feature -avx -O1 -mllvm -licm-x=2 -fwrapv -std=c11 -x c"
        );
        assert_eq!(source, Path::new("f-1.c"));
        assert_eq!(dropped, ["-load", "-fpass-plugin=b.so", "-mlink-bitcode-file", "-mllvm"]);
    }
}
