//! Asking an SMT solver.
//!
//! Most questions take less time than starting the solver does, and many are asked twice. So
//! processes are kept for the next question, and answers for the next time.

#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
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

/// A solver that has hung this often is asked no more, since each time costs minutes.
const MAX_HANGS: usize = 3;

/// About how many of z3's resource units take as long as one of cvc5's.
const Z3_UNITS_PER_CVC5_UNIT: u64 = 10;

/// What a solver that works says of a question.
#[derive(Clone, PartialEq, Debug)]
pub enum Reply {
    Unsatisfiable,
    /// With the spelling of the value of each name that was asked for.
    Satisfiable(Arc<[String]>),
    /// It ran out of resources, as it always will on this question.
    GaveUp,
}

/// Why a solver gave no reply.
#[derive(Clone, PartialEq, Debug)]
pub enum NoAnswer {
    Cancelled,
    /// The clock ran out before its resources did.
    Hung,
    /// It died or talked nonsense, as this sentence says.
    Broken(String),
}

/// An SMT solver, of which any number of processes may be running.
pub struct Solver {
    tool: Tool,
    /// A thread takes one out while it asks, and one that has failed never comes back.
    idle: Mutex<Vec<Conversation>>,
    memory: Mutex<Memory>,
    first_failure: OnceLock<String>,
    hangs: AtomicUsize,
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
        let (idle, memory, first_failure, hangs) = Default::default();
        Solver { tool, idle, memory, first_failure, hangs }
    }

    pub fn name(&self) -> String {
        self.tool.name()
    }

    /// What went wrong with it first, as a sentence, if anything has.
    pub fn first_failure(&self) -> Option<&str> {
        self.first_failure.get().map(String::as_str)
    }

    /// Checks the assertions of `script`, which declares `names`, within `work` of z3's resource
    /// units. The time in `limits` is only for a solver that hangs.
    pub fn ask(
        &self,
        script: &str,
        names: &[&str],
        work: u64,
        limits: &Limits,
    ) -> Result<Reply, NoAnswer> {
        let question = format!("{}{script}{}", self.resource_limit(work), self.command_for(script));
        if let Some(reply) = lock(&self.memory).replies.get(&question) {
            return Ok(reply.clone());
        } else if self.hangs.load(Ordering::Relaxed) >= MAX_HANGS {
            return Err(NoAnswer::Hung);
        }
        let reply =
            self.ask_afresh(&question, names, limits).map_err(|it| self.report(it, limits))?;
        let mut memory = lock(&self.memory);
        if memory.size > MAX_REMEMBERED {
            *memory = Memory::default();
        }
        memory.size += question.len();
        memory.replies.insert(question, reply.clone());
        Ok(reply)
    }

    /// Keeps the first failure for the user, and puts the solver's name on it.
    fn report(&self, failure: NoAnswer, limits: &Limits) -> NoAnswer {
        match failure {
            NoAnswer::Cancelled => failure,
            NoAnswer::Hung => {
                self.hangs.fetch_add(1, Ordering::Relaxed);
                _ = self.first_failure.set(format!(
                    "{} {}",
                    self.name(),
                    Failure::TimedOut(limits.time)
                ));
                failure
            }
            NoAnswer::Broken(how) => {
                let sentence = format!("{} {how}", self.name());
                _ = self.first_failure.set(sentence.clone());
                NoAnswer::Broken(sentence)
            }
        }
    }

    fn ask_afresh(
        &self,
        question: &str,
        names: &[&str],
        limits: &Limits,
    ) -> Result<Reply, NoAnswer> {
        let idle = lock(&self.idle).pop();
        let is_new = idle.is_none();
        let conversation = idle.map_or_else(|| self.start(), Ok)?;
        let exchange = Exchange { conversation: &conversation, limits, started: Instant::now() };
        // A program that says `unsat` to everything would prove everything.
        if is_new && exchange.check("(set-logic QF_BV)\n(check-sat)", &[])? == Reply::Unsatisfiable
        {
            return Err(NoAnswer::Broken("gave the wrong answer to a trivial question".into()));
        }
        let reply = exchange.check(question, names)?;
        // What an interrupted search leaves behind might sway the next one.
        if reply != Reply::GaveUp {
            lock(&self.idle).push(conversation);
        }
        Ok(reply)
    }

    /// Bitwuzla counts no resources, so only the clock stops it.
    fn resource_limit(&self, work: u64) -> String {
        if self.name().contains("z3") {
            format!("(set-option :rlimit {work})\n")
        } else if self.name().contains("cvc5") {
            format!("(set-option :rlimit-per {})\n", work.div_ceil(Z3_UNITS_PER_CVC5_UNIT))
        } else {
            String::new()
        }
    }

    /// The command that checks `script` for satisfiability. For bit-vectors z3 would turn the whole
    /// question into clauses first. That suits a few multiplications, but its general engine
    /// answers a long question several times sooner.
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

impl From<Failure> for NoAnswer {
    fn from(failure: Failure) -> NoAnswer {
        match failure {
            Failure::Cancelled => NoAnswer::Cancelled,
            Failure::TimedOut(_) => NoAnswer::Hung,
            other => NoAnswer::Broken(other.to_string()),
        }
    }
}

struct Exchange<'a> {
    conversation: &'a Conversation,
    limits: &'a Limits,
    started: Instant,
}

impl Exchange<'_> {
    fn check(&self, question: &str, names: &[&str]) -> Result<Reply, NoAnswer> {
        match self.ask(&format!("(reset)\n(set-option :produce-models true)\n{question}"))?.trim() {
            "unsat" => Ok(Reply::Unsatisfiable),
            "sat" if names.is_empty() => Ok(Reply::Satisfiable(Arc::default())),
            "sat" => {
                let model = self.ask(&format!("(get-value ({}))", names.join(" ")))?;
                match values(&model, names) {
                    Some(values) => Ok(Reply::Satisfiable(values)),
                    None if is_out_of_resources(&model) => Ok(Reply::GaveUp),
                    None => Err(NoAnswer::Broken(nonsense(&model))),
                }
            }
            other if other == "unknown" || is_out_of_resources(other) => Ok(Reply::GaveUp),
            other => Err(NoAnswer::Broken(nonsense(other))),
        }
    }

    fn ask(&self, question: &str) -> Result<String, NoAnswer> {
        self.conversation.say(format!("{question}\n(echo \"{END}\")\n"));
        let (mut answer, limit) = (String::new(), self.limits.output.min(MAX_ANSWER));
        while answer.len() as u64 <= limit {
            match self.conversation.hear(self.limits, self.started)? {
                Some(line) if line.trim().trim_matches('"') == END => return Ok(answer),
                Some(line) => answer += &line,
                None if answer.trim().is_empty() => {
                    return Err(NoAnswer::Broken("ended without an answer".into()));
                }
                None => return Err(NoAnswer::Broken(format!("{} and ended", nonsense(&answer)))),
            }
        }
        Err(Failure::Flooded(limit).into())
    }
}

/// z3 reports that as an error where it happens outside the search itself.
fn is_out_of_resources(answer: &str) -> bool {
    answer.starts_with("(error")
        && (answer.contains("resource limit") || answer.contains("canceled"))
}

fn nonsense(answer: &str) -> String {
    format!("answered {:?}", answer.trim().chars().take(100).collect::<String>())
}

/// Reads `((name value) …)`. Of a value such as `(_ bv7 8)` it keeps `bv7`.
fn values(model: &str, names: &[&str]) -> Option<Arc<[String]>> {
    let words = model.split(|c: char| c.is_whitespace() || "()_".contains(c));
    let mut words = words.filter(|word| !word.is_empty() && word.parse::<u32>().is_err());
    let mut value =
        |name: &&str| if words.next()? == *name { words.next().map(String::from) } else { None };
    names.iter().map(&mut value).collect()
}
