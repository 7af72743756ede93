//! A list of passes with their parameters, and running it on a function.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{ALIASES, Book, Entry, Env, PASSES, Pass, Run, TARGETS, Target, pass_names};
use crate::body::Symbol;
use crate::ir::{self, AttrWord, Attrs, Ir};
use crate::mir::{self, Mir, Release};
use crate::walk::{Recordable, Recorder};

const OPTNONE_NOTICE: &str = "it is marked optnone, so passes skip it, as LLVM's do. For IR without \
    optnone, compile with `clang -O1 -Xclang -disable-llvm-passes` or add \
    `-Xclang -disable-O0-optnone`";

/// Why a list of passes that comes from a file may not hold `command<…>`.
pub const ONLY_WHEN_TYPED: &str = "`command<…>` starts a program, so it runs only if you type it \
    after --passes, and never from a lesson, a saved walk or a RUN line";

/// The entries of a list of passes. A comma between `<` and `>`, or in quotes there, parts none.
pub fn entries(list: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0usize, None);
    let is_separator = |letter: char| {
        match (letter, quote) {
            (_, Some(open)) if letter == open => quote = None,
            ('\'' | '"', None) if depth > 0 => quote = Some(letter),
            ('<', None) => depth += 1,
            ('>', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).collect()
}

/// The program and its arguments, if `entry` is a pass of the user's own.
pub fn command_in(entry: &str) -> Option<&str> {
    entry.strip_prefix("command<")?.strip_suffix('>')
}

/// The words between a pass's `<` and `>`.
#[derive(Clone, Default, Debug)]
pub struct Params(Vec<&'static str>);

impl Params {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.0.iter().copied()
    }
}

pub struct Pipeline {
    target: &'static Target,
    passes: Vec<(&'static Pass, Params)>,
    /// The rules for `instcombine`, where the user has added some.
    pub rules: Option<Arc<Book>>,
}

impl Pipeline {
    /// Reads `name,name<param;param>`, where a name may also be an alias or `none`.
    pub fn parse(text: &str, target: &'static Target) -> Result<Pipeline> {
        let entries = entries(text).into_iter().filter(|&entry| entry != "none");
        let entries = entries.flat_map(|entry| {
            ALIASES.iter().find(|it| it.name == entry).map_or(entry, |it| it.passes).split(',')
        });
        let passes = entries.map(|entry| parse_entry(entry, target)).collect::<Result<_>>()?;
        Ok(Pipeline { target, passes, rules: None })
    }

    /// Other passes, for the same target and with the same rules.
    pub fn with_passes(&self, text: &str) -> Result<Pipeline> {
        Ok(Pipeline { rules: self.rules.clone(), ..Pipeline::parse(text, self.target)? })
    }

    pub fn len(&self) -> usize {
        self.passes.len()
    }

    /// The first pass's name.
    pub fn first(&self) -> Option<&'static str> {
        self.passes.first().map(|(pass, _)| pass.name)
    }

    pub fn has_baling(&self) -> bool {
        self.passes.iter().any(|(pass, _)| super::is_baling(pass.name))
    }

    pub fn run_on_ir(&self, cx: &mut Recorder<Ir>, module: &ir::Module) {
        let attrs = cx.body().header().attrs;
        self.run(cx, module, attrs, None, Run::on_ir);
    }

    pub fn run_on_mir(&self, cx: &mut Recorder<Mir>, module: &mir::Module) {
        let signature = module.ir.signature(ir::spell(cx.body().header().name.as_bytes()));
        let attrs = signature.map(|signature| signature.attrs).unwrap_or_default();
        self.run(cx, &module.ir, attrs, module.release, Run::on_mir);
    }

    fn run<L: Recordable>(
        &self,
        cx: &mut Recorder<L>,
        module: &ir::Module,
        attrs: Attrs,
        release: Option<Release>,
        entry: impl Fn(&Run) -> Option<Entry<L>>,
    ) {
        let is_optnone = module.has(attrs, AttrWord::OptNone);
        for (pass, params) in &self.passes {
            cx.run(Symbol::new(pass.name), |cx| match entry(&pass.run) {
                Some(run) if !is_optnone => run(
                    cx,
                    &Env {
                        module,
                        release,
                        target: self.target,
                        params,
                        rules: self.rules.as_deref(),
                    },
                ),
                Some(_) => cx.notice(OPTNONE_NOTICE),
                None => {}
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
    ensure!(command_in(entry).is_none(), ONLY_WHEN_TYPED);
    ensure!(name != "command", "`command` needs a program, as in `command<./pass.py>`");
    ensure!(ALIASES.iter().all(|it| it.name != name), "`{name}` takes no parameters");
    let Some(pass) = PASSES.iter().find(|pass| pass.name == name) else {
        let known = pass_names().collect::<Vec<_>>().join(", ");
        bail!("there is no pass `{name}`. The passes are: {known}, command, none");
    };
    ensure!(pass.suits(target), misfit(pass, target));
    let known = || pass.params.iter().map(|&(word, _)| word);
    let params = words.split(';').filter(|word| !word.is_empty()).map(|word| {
        known().find(|&known| known == word).with_context(|| match known().collect::<Vec<_>>() {
            known if known.is_empty() => format!("`{name}` takes no parameters"),
            known => format!("`{name}` has no parameter `{word}`. It has: {}", known.join(", ")),
        })
    });
    Ok((pass, Params(params.collect::<Result<_>>()?)))
}

fn misfit(pass: &Pass, target: &Target) -> String {
    let names = |wanted: &dyn Fn(&Target) -> bool| {
        TARGETS.iter().filter(|it| wanted(it)).map(|it| it.name).collect::<Vec<_>>().join(", ")
    };
    let (name, input, own) = (pass.name, pass.input(target.input), names(&|it| pass.suits(it)));
    if input == target.input {
        return format!(
            "`{name}` is not for target {}. Name one of its own with --target: {own}",
            target.name
        );
    }
    let fitting = names(&|it| it.input == target.input);
    format!(
        "`{name}` takes {input} (targets {own}), but this is {}. The targets that fit it are: {fitting}{}",
        target.input,
        input.advice(),
    )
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
