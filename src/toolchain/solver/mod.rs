//! Asking an SMT solver.
//!
//! Most questions take less time than starting the solver does, and many are asked twice. So
//! processes are kept for the next question, and answers for the next time.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::conversation::Conversation;
use super::{Failure, Limits, Tool, lock};

/// In order of preference, each with the arguments that make it read SMT-LIB as it arrives.
const FAMILIES: [(&str, &[&str]); 3] =
    [("z3", &["-in", "-smt2"]), ("cvc5", &["--lang=smt2", "--fp-exp", "-q"]), ("bitwuzla", &[])];

/// Echoed after each answer, so that no stray line is taken for the next one.
const END: &str = "end of answer";

/// In bytes. No honest answer comes near it.
const MAX_ANSWER: u64 = 16 << 20;

/// In bytes of questions.
const MAX_REMEMBERED: usize = 128 << 20;

/// In bytes, which is about 70 terms.
const LONG_QUESTION: usize = 4000;

#[derive(Clone, PartialEq, Debug)]
pub enum Reply {
    Unsatisfiable,
    /// With the spelling of the value of each name that was asked for.
    Satisfiable(Arc<[String]>),
}

pub struct Solver {
    tool: Tool,
    /// A thread takes one out while it asks, and one that has failed never comes back.
    idle: Mutex<Vec<Conversation>>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    replies: FxHashMap<String, Reply>,
    size: usize,
}

impl Solver {
    /// The first of z3, cvc5 and bitwuzla on `PATH`.
    pub fn find() -> Option<Solver> {
        FAMILIES.iter().find_map(|(family, _)| Tool::newest(family)).map(Solver::new)
    }

    pub fn named(program: &Path) -> anyhow::Result<Solver> {
        Tool::named(program, "Install z3, cvc5 or bitwuzla, or use `--solver none`.")
            .map(Solver::new)
    }

    fn new(tool: Tool) -> Solver {
        Solver { tool, idle: Mutex::default(), memory: Mutex::default() }
    }

    pub fn name(&self) -> String {
        self.tool.name()
    }

    /// Checks the assertions of `script`, which declares `names`. The time limit counts from
    /// `started`. On failure, a sentence that says why there is no answer.
    pub fn ask(
        &self,
        script: &str,
        names: &[&str],
        limits: &Limits,
        started: Instant,
    ) -> Result<Reply, String> {
        if let Some(reply) = lock(&self.memory).replies.get(script) {
            return Ok(reply.clone());
        }
        let reply = self.ask_afresh(script, names, limits, started);
        let reply = reply.map_err(|reason| format!("{} {reason}", self.name()))?;
        let mut memory = lock(&self.memory);
        if memory.size > MAX_REMEMBERED {
            *memory = Memory::default();
        }
        memory.size += script.len();
        memory.replies.insert(script.to_owned(), reply.clone());
        Ok(reply)
    }

    fn ask_afresh(
        &self,
        script: &str,
        names: &[&str],
        limits: &Limits,
        started: Instant,
    ) -> Result<Reply, String> {
        let idle = lock(&self.idle).pop();
        let is_new = idle.is_none();
        let conversation = idle.map_or_else(|| self.start(), Ok).map_err(|it| it.to_string())?;
        let command = self.command_for(script);
        let exchange = Exchange { conversation: &conversation, command, limits, started };
        // A program that says `unsat` to everything would prove everything.
        if is_new && exchange.check("(set-logic QF_BV)\n", &[])? == Reply::Unsatisfiable {
            return Err("gave the wrong answer to a trivial question".into());
        }
        let reply = exchange.check(script, names)?;
        lock(&self.idle).push(conversation);
        Ok(reply)
    }

    /// For bit-vectors z3 would turn the whole question into clauses first. That suits a few
    /// multiplications, but its general engine answers a long question several times sooner.
    fn command_for(&self, script: &str) -> &'static str {
        let is_long = script.len() > LONG_QUESTION;
        match is_long && script.starts_with("(set-logic QF_BV)") && self.name().contains("z3") {
            true => "(check-sat-using smt)",
            false => "(check-sat)",
        }
    }

    fn start(&self) -> Result<Conversation, Failure> {
        let family = FAMILIES.iter().find(|(family, _)| self.name().contains(family));
        Conversation::start(&self.tool, family.map_or(&[], |(_, args)| args))
    }
}

struct Exchange<'a> {
    conversation: &'a Conversation,
    command: &'static str,
    limits: &'a Limits,
    started: Instant,
}

impl Exchange<'_> {
    fn check(&self, script: &str, names: &[&str]) -> Result<Reply, String> {
        let question = format!("(reset)\n(set-option :produce-models true)\n{script}");
        match self.ask(&(question + self.command))?.trim() {
            "unsat" => Ok(Reply::Unsatisfiable),
            "sat" if names.is_empty() => Ok(Reply::Satisfiable(Arc::default())),
            "sat" => {
                let model = self.ask(&format!("(get-value ({}))", names.join(" ")))?;
                values(&model, names).map(Reply::Satisfiable).ok_or_else(|| nonsense(&model))
            }
            "unknown" => Err("gave up".into()),
            other => Err(nonsense(other)),
        }
    }

    fn ask(&self, question: &str) -> Result<String, String> {
        self.conversation.say(format!("{question}\n(echo \"{END}\")\n"));
        let (mut answer, limit) = (String::new(), self.limits.output.min(MAX_ANSWER));
        while answer.len() as u64 <= limit {
            match self.conversation.hear(self.limits, self.started).map_err(|it| it.to_string())? {
                Some(line) if line.trim().trim_matches('"') == END => return Ok(answer),
                Some(line) => answer += &line,
                None if answer.trim().is_empty() => return Err("ended without an answer".into()),
                None => return Err(format!("{} and ended", nonsense(&answer))),
            }
        }
        Err(Failure::Flooded(limit).to_string())
    }
}

fn nonsense(answer: &str) -> String {
    format!("answered {:?}", answer.trim().chars().take(100).collect::<String>())
}

/// Reads `((name value) …)`. Of a value such as `(_ bv7 8)` it keeps `bv7`.
fn values(model: &str, names: &[&str]) -> Option<Arc<[String]>> {
    let words = model.split(|c: char| c.is_whitespace() || "()_".contains(c));
    let mut words = words.filter(|word| !word.is_empty() && word.parse::<u32>().is_err());
    let mut value = |name: &&str| (words.next()? == *name).then(|| words.next())?.map(String::from);
    names.iter().map(&mut value).collect()
}
