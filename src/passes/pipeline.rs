//! A list of passes with their parameters, and running it on a function.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::{Env, PASSES, Pass, Run, TARGETS, Target};
use crate::body::Symbol;
use crate::ir::{self, AttrWord, Ir};
use crate::walk::Recorder;

const OPTNONE_NOTICE: &str = "it is marked optnone, so passes skip it, as LLVM's do. For IR without \
    optnone, compile with `clang -O1 -Xclang -disable-llvm-passes` or add \
    `-Xclang -disable-O0-optnone`";

/// The words between a pass's `<` and `>`.
#[derive(Clone, Default, Debug)]
pub struct Params(Vec<&'static str>);

impl Params {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }
}

pub struct Pipeline {
    target: &'static Target,
    passes: Vec<(&'static Pass, Params)>,
}

impl Pipeline {
    /// Reads `name,name<param;param>`, or `none`.
    pub fn parse(text: &str, target: &'static Target) -> Result<Pipeline> {
        let entries = text.split(',').map(str::trim).filter(|&entry| entry != "none");
        let passes = entries.map(|entry| parse_entry(entry, target)).collect::<Result<_>>()?;
        Ok(Pipeline { target, passes })
    }

    pub fn len(&self) -> usize {
        self.passes.len()
    }

    pub fn run_on_ir(&self, cx: &mut Recorder<Ir>, module: &ir::Module) {
        let is_optnone = module.has(cx.body().header().attrs, AttrWord::OptNone);
        for (pass, params) in &self.passes {
            cx.run(Symbol::new(pass.name), |cx| match pass.run {
                _ if is_optnone => cx.notice(OPTNONE_NOTICE),
                Run::Ir(run) => run(cx, &Env { module, target: self.target, params }),
            });
        }
    }
}

fn parse_entry(entry: &str, target: &Target) -> Result<(&'static Pass, Params)> {
    let (name, words) = match entry.split_once('<') {
        Some((name, rest)) => {
            (name, rest.strip_suffix('>').with_context(|| format!("`{entry}` lacks its `>`"))?)
        }
        None => (entry, ""),
    };
    let Some(pass) = PASSES.iter().find(|pass| pass.name == name) else {
        let known = PASSES.iter().map(|pass| pass.name).collect::<Vec<_>>().join(", ");
        bail!("there is no pass `{name}`. The passes are: {known}, none");
    };
    ensure!(pass.suits(target), {
        let fitting = TARGETS.iter().filter(|it| pass.suits(it)).map(|it| it.name);
        format!(
            "`{name}` works on {} for --target {}, but this is {} for {}",
            pass.input(),
            fitting.collect::<Vec<_>>().join(" or "),
            target.input,
            target.name,
        )
    });
    let known = || pass.params.iter().map(|&(word, _)| word);
    let params = words.split(';').filter(|word| !word.is_empty()).map(|word| {
        known().find(|&known| known == word).with_context(|| match known().collect::<Vec<_>>() {
            known if known.is_empty() => format!("`{name}` takes no parameters"),
            known => format!("`{name}` has no parameter `{word}`. It has: {}", known.join(", ")),
        })
    });
    Ok((pass, Params(params.collect::<Result<_>>()?)))
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.passes.iter().map(|(pass, Params(words))| match words.is_empty() {
            true => pass.name.to_owned(),
            false => format!("{}<{}>", pass.name, words.join(";")),
        });
        let text = entries.collect::<Vec<_>>().join(",");
        f.write_str(if text.is_empty() { "none" } else { &text })
    }
}
