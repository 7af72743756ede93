//! A list of passes with their parameters, and running it on a function.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{ALIASES, Entry, Env, PASSES, Pass, RuleSet, Run, TARGETS, Target, pass_names};
use crate::body::Symbol;
use crate::ir::{self, AttrWord, Ir};
use crate::mir::{self, Mir, Release};
use crate::walk::{Function, Recordable, Recorder, Timeline};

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

    /// The N of the last `key=N`.
    pub fn number(&self, key: &str) -> Option<usize> {
        self.words().rev().find_map(|word| word.strip_prefix(key)?.strip_prefix('=')?.parse().ok())
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.0.iter().copied()
    }
}

/// The built-in passes to run for one target, in order.
pub struct Pipeline {
    target: &'static Target,
    passes: Vec<(&'static Pass, Params)>,
    /// The rules for `instcombine`, where the user has added some.
    pub rules: Option<Arc<RuleSet>>,
}

impl Pipeline {
    /// Reads `name,name<param;param>`, where a name may also be an alias or `none`.
    pub fn parse(text: &str, target: &'static Target) -> Result<Pipeline> {
        let mut passes = Vec::new();
        for entry in entries(text).into_iter().filter(|&entry| entry != "none") {
            passes.extend(parse_entry(entry, target)?);
        }
        check_order(&passes)?;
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

    /// Whether it turns LLVM IR into Machine IR.
    pub fn selects(&self) -> bool {
        self.passes.iter().any(|(pass, _)| matches!(pass.run, Run::Select(_)))
    }

    /// The recording, and the function at its end. That is Machine IR if a pass has selected it.
    pub fn run_on_ir(&self, mut cx: Recorder<Ir>, module: &ir::Module) -> (Timeline, Function) {
        let is_optnone = module.has(cx.body().header().attrs, AttrWord::OptNone);
        let mut passes = self.passes.iter();
        while let Some((pass, params)) = passes.next() {
            let env = self.env(module, None, params);
            let Run::Select(select) = pass.run else {
                run_pass(&mut cx, pass, pass.run.on_ir(), &env, is_optnone);
                continue;
            };
            let mut selected = None;
            cx.run(Symbol::new(pass.name), |cx| selected = select(cx, &env));
            if let Some(function) = selected {
                // Code has to be made even of a function that may not be optimised.
                let mut cx = cx.continue_on(function);
                for (pass, params) in passes {
                    run_pass(
                        &mut cx,
                        pass,
                        pass.run.on_mir(),
                        &self.env(module, None, params),
                        false,
                    );
                }
                return cx.finish();
            }
        }
        cx.finish()
    }

    pub fn run_on_mir(&self, mut cx: Recorder<Mir>, module: &mir::Module) -> (Timeline, Function) {
        let signature = module.ir.signature(ir::spell(cx.body().header().name.as_bytes()));
        let is_optnone = signature.is_some_and(|it| module.ir.has(it.attrs, AttrWord::OptNone));
        for (pass, params) in &self.passes {
            let env = self.env(&module.ir, module.release, params);
            run_pass(&mut cx, pass, pass.run.on_mir(), &env, is_optnone);
        }
        cx.finish()
    }

    fn env<'a>(
        &'a self,
        module: &'a ir::Module,
        release: Option<Release>,
        params: &'a Params,
    ) -> Env<'a> {
        Env { module, release, target: self.target, params, rules: self.rules.as_deref() }
    }
}

/// A pass with no `entry` for this language still has its run, so that all functions number theirs alike.
fn run_pass<L: Recordable>(
    cx: &mut Recorder<L>,
    pass: &Pass,
    entry: Option<Entry<L>>,
    env: &Env,
    is_optnone: bool,
) {
    cx.run(Symbol::new(pass.name), |cx| match entry {
        Some(run) if !is_optnone => run(cx, env),
        Some(_) => cx.notice(OPTNONE_NOTICE),
        None => {}
    });
}

/// The pass that `entry` names, or those of its alias.
fn parse_entry(entry: &str, target: &Target) -> Result<Vec<(&'static Pass, Params)>> {
    let (name, words) = match entry.split_once('<') {
        Some((name, rest)) => {
            (name, rest.strip_suffix('>').with_context(|| format!("`{entry}` lacks its `>`"))?)
        }
        None => (entry, ""),
    };
    ensure!(command_in(entry).is_none(), ONLY_WHEN_TYPED);
    ensure!(name != "command", "`command` needs a program, as in `command<./pass.py>`");
    let alias = ALIASES.iter().find(|it| it.name == name);
    let passes = alias.map_or(name, |it| it.passes).split(',').map(|name| {
        let Some(pass) = PASSES.iter().find(|pass| pass.name == name) else {
            let known = pass_names().collect::<Vec<_>>().join(", ");
            bail!("there is no pass `{name}`. The passes are: {known}, command, none");
        };
        ensure!(pass.suits(target), misfit(pass, target));
        Ok((pass, Params::default()))
    });
    let mut passes = passes.collect::<Result<Vec<_>>>()?;
    let is_shared = |pass: &Pass| alias.is_none_or(|it| it.shares_params_with == Some(pass.name));
    let taker = passes.iter_mut().find(|it| is_shared(it.0) && !it.0.params.is_empty());
    let mut words = words.split(';').filter(|word| !word.is_empty());
    match taker {
        Some((pass, params)) => {
            params.0 = words.map(|word| parse_param(name, pass, word)).collect::<Result<_>>()?
        }
        None => ensure!(words.next().is_none(), "`{name}` takes no parameters"),
    }
    Ok(passes)
}

fn parse_param(name: &str, pass: &Pass, word: &str) -> Result<&'static str> {
    let is_in_range = |known: &str| {
        let ((key, range), (its_key, number)) = known.split_once('=').zip(word.split_once('='))?;
        let (low, high) = range.split_once("..")?;
        let [low, high, number] = [low, high, number].map(|it| it.parse::<usize>().ok());
        Some(key == its_key && (low?..=high?).contains(&number?))
    };
    let known = Vec::from_iter(pass.params.iter().map(|&(known, _)| known));
    ensure!(
        known.iter().any(|&it| if it.contains("..") {
            is_in_range(it) == Some(true)
        } else {
            it == word
        }),
        "`{name}` has no parameter `{word}`. It has: {}",
        known.join(", ")
    );
    Ok(Symbol::new(word).get())
}

/// Passes on LLVM IR come before `select`, and those on its output after it.
fn check_order(passes: &[(&'static Pass, Params)]) -> Result<()> {
    let mut is_selected = false;
    for &(&Pass { name, ref run, .. }, _) in passes {
        match run {
            Run::Selected(_) => ensure!(
                is_selected,
                "`{name}` takes machine code, so `select` has to come before it"
            ),
            Run::Ir(_) | Run::Select(_) => {
                ensure!(!is_selected, "`{name}` takes LLVM IR, so it cannot come after `select`")
            }
            Run::Mir(_) | Run::Either(..) => {}
        }
        is_selected |= matches!(run, Run::Select(_));
    }
    Ok(())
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
