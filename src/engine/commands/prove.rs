//! Proving a rule, by judging concrete instances of it.
//!
//! A rule speaks of all widths, and no check can try those. So it is proved for every instance at
//! the narrowest ones, and tested on a sample at the widths of real code.

use std::ops::ControlFlow::{self, Break, Continue};

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::body::Code;
use crate::check::{Checker, Claim, Effort};
use crate::engine::input::files::read_decoded;
use crate::engine::input::rules;
use crate::engine::{Tally, Watch};
use crate::ir::Function;
use crate::passes::{Family, Instance, Lanes, Rewrite, RuleSet};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Proof, Reason, Verdict};

/// The interpreter runs that the forms of one file share, and the least and most that each gets.
const RUNS: usize = 2_000_000;
const RUNS_PER_FORM: (usize, usize) = (8_000, 400_000);
/// One instance is sampled for so many runs of the budget.
const RUNS_PER_SAMPLE: usize = 2_000;
/// With at least this budget, a solver looks at the sampled instances too.
const RUNS_FOR_SOLVER: usize = 100_000;

/// How many instances at `i8` are tried for a counterexample, where there are too many to try all.
const EXAMPLES_TRIED: usize = 200;

/// The widths to try, each with the multiple of the budget that it may take. The first that fit,
/// and at which the rule fires, are the ones that it is proved at.
const WIDTHS: &[(&[u32], u64)] = &[
    (&[1, 2, 3, 4, 5], 1),
    (&[1, 2, 3, 4], 1),
    (&[1, 2, 3], 16),
    (&[1, 2], 64),
    (&[1, 2, 3, 4], 64),
    (&[1, 8], 64),
    (&[1, 16], 64),
    (&[1, 8, 16, 32], 64),
];

/// What is known of one form of a rule.
pub struct RuleVerdict {
    pub name: &'static str,
    pub text: String,
    pub verdict: Verdict,
    /// Which instances the verdict is about.
    pub coverage: String,
    /// For a bad rule, the instance that shows it: the code before, and the code after.
    pub example: Option<[Vec<String>; 2]>,
}

/// The verdicts on all the forms of some rules.
#[derive(Default)]
pub struct RuleReport {
    pub tally: Tally,
    pub forms: Vec<RuleVerdict>,
}

/// Proves or refutes each rule of a file.
pub fn check_rules(checker: &Checker, path: &Path, watch: &Watch) -> Result<RuleReport> {
    Ok(prove(&rules::parse(&path.display().to_string(), &read_decoded(path)?)?, checker, watch))
}

fn prove(rule_set: &RuleSet, checker: &Checker, watch: &Watch) -> RuleReport {
    let rewrites: Vec<_> = rule_set.all().collect();
    let budget = (RUNS / rewrites.len().max(1)).clamp(RUNS_PER_FORM.0, RUNS_PER_FORM.1);
    let counter = watch.counter("proving", rewrites.len(), "rules");
    let judge = |rewrite: &&Rewrite| {
        let verdict = Prover { rewrite, checker, budget }.verdict();
        counter();
        verdict
    };
    let forms: Vec<_> = rewrites.par_iter().with_max_len(1).map(judge).collect();
    let mut tally = Tally::default();
    forms.iter().for_each(|form| tally.count(&form.verdict));
    RuleReport { tally, forms }
}

struct Prover<'a> {
    rewrite: &'a Rewrite,
    checker: &'a Checker,
    budget: usize,
}

/// An instance that is wrong or invalid.
type Refutation = Box<(Verdict, Instance)>;

/// What the instances so far have shown.
#[derive(Default)]
struct Evidence {
    instances: usize,
    unproved: usize,
    inputs: usize,
    proof: Option<Proof>,
    doubt: Option<Reason>,
}

impl Evidence {
    fn add(&mut self, verdict: Verdict, instance: Instance) -> ControlFlow<Refutation> {
        self.instances += 1;
        self.unproved += usize::from(!matches!(verdict, Verdict::Proved(_)));
        match verdict {
            Verdict::Proved(proof) => self.proof = self.proof.max(Some(proof)),
            Verdict::Tested { inputs } => self.inputs += inputs,
            Verdict::Unknown(reason) => self.doubt = Some(reason),
            bad => return Break(Box::new((bad, instance))),
        }
        Continue(())
    }
}

impl Prover<'_> {
    fn verdict(&self) -> RuleVerdict {
        let (verdict, coverage, example) = match self.weigh() {
            Continue((verdict, coverage)) => (verdict, coverage, None),
            Break(refutation) => {
                let (verdict, instance) = *self.refute_at_i8().break_value().unwrap_or(refutation);
                (verdict, String::new(), Some([instance.before(), &instance.after].map(lines)))
            }
        };
        let (name, text) = (self.rewrite.rule.name, self.rewrite.text.clone());
        RuleVerdict { name, text, verdict, coverage, example }
    }

    /// A fault is found first at `i1` or `i2`, where 1 is -1 and nobody can see what went wrong.
    fn refute_at_i8(&self) -> ControlFlow<Refutation> {
        let mut evidence = Evidence::default();
        for widths in [&[8][..], &[1, 8], &[1, 8, 16]] {
            let family = self.rewrite.family(widths, Lanes::Scalars);
            let mut judge = |instance: Instance| {
                let mut types = instance.before().header().params.iter().map(|it| it.ty);
                match types.any(|it| it.int_width() == Some(8)) {
                    true => evidence.add(self.judge(&instance, false), instance),
                    false => Continue(()),
                }
            };
            match family.fits(self.budget as u64) {
                true => family.try_each(judge)?,
                false => self.rewrite.sample_of(family, EXAMPLES_TRIED).try_for_each(&mut judge)?,
            }
        }
        Continue(())
    }

    fn weigh(&self) -> ControlFlow<Refutation, (Verdict, String)> {
        let (narrow, mut wide) = (self.every_instance(Lanes::Scalars)?, Evidence::default());
        self.sample(Lanes::Scalars, &mut wide)?;
        let scalars = wide.instances;
        self.sample(Lanes::Vectors, &mut wide)?;
        let vectors = wide.instances - scalars;
        let sampled = format!("{scalars} sampled up to i64, and {vectors} with vectors");
        let Some((family, mut narrow)) = narrow else {
            let verdict = match wide {
                Evidence { instances: 0, .. } => Verdict::Unknown(Reason::RuleNeverFired),
                Evidence { inputs: 0, proof: None, doubt: Some(doubt), .. } => {
                    Verdict::Unknown(doubt)
                }
                Evidence { inputs, instances, .. } => {
                    Verdict::Tested { inputs: inputs.max(instances) }
                }
            };
            return Continue((verdict, sampled));
        };
        let mut coverage = describe(&family, &narrow);
        // Any other rule works lane by lane, so what is proved of scalars is true of vectors.
        if family.traits().sees_lanes {
            match self.every_instance(Lanes::Vectors)? {
                Some((family, more)) => {
                    coverage += &format!("; with vectors of two, {}", describe(&family, &more));
                    narrow.unproved += more.unproved;
                    narrow.inputs += more.inputs;
                    narrow.doubt = narrow.doubt.or(more.doubt);
                }
                None => narrow.unproved += vectors,
            }
        }
        let coverage = format!("{coverage}; {sampled}");
        let verdict = match narrow {
            Evidence { doubt: Some(doubt), .. } => Verdict::Unknown(doubt),
            Evidence { unproved: 0, proof: Some(proof), .. }
                if !family.traits().has_float_constant =>
            {
                Verdict::Proved(proof)
            }
            Evidence { inputs, instances, .. } => Verdict::Tested { inputs: inputs.max(instances) },
        };
        Continue((verdict, coverage))
    }

    fn sample(&self, lanes: Lanes, evidence: &mut Evidence) -> ControlFlow<Refutation> {
        let instances = self.rewrite.sample(self.budget / RUNS_PER_SAMPLE, lanes);
        instances.enumerate().try_for_each(|(number, instance)| {
            let asks_solver = self.budget >= RUNS_FOR_SOLVER && number < 4;
            evidence.add(self.judge(&instance, asks_solver), instance)
        })
    }

    fn every_instance(
        &self,
        lanes: Lanes,
    ) -> ControlFlow<Refutation, Option<(Family<'_>, Evidence)>> {
        for &(widths, share) in WIDTHS {
            let (family, mut evidence) = (self.rewrite.family(widths, lanes), Evidence::default());
            if family.fits(share * self.budget as u64) {
                family.try_each(|instance| evidence.add(self.judge(&instance, true), instance))?;
            }
            if evidence.instances > 0 {
                return Continue(Some((family, evidence)));
            }
        }
        Continue(None)
    }

    fn judge(&self, instance: &Instance, asks_solver: bool) -> Verdict {
        let module = &instance.module;
        if let Err(fault) = verify::ir::function(module, &instance.after) {
            return Verdict::Invalid(fault.message);
        }
        let effort = if asks_solver { Effort::Normal } else { Effort::Quick };
        let claim = Claim::whole(module, instance.before(), &instance.after);
        self.checker.judge(&claim, effort, &Cancel::default())
    }
}

fn describe(family: &Family, evidence: &Evidence) -> String {
    let widths: Vec<_> = family.widths().iter().map(|width| format!("i{width}")).collect();
    let traits = family.traits();
    let remarks = [
        (traits.has_floats, " and half"),
        (traits.has_float_constant, ", with only special values for float constants"),
        (
            traits.asks_analysis(),
            ", with plain, masked or one-bit arguments where a guard asks about a value",
        ),
    ];
    let remarks: String = remarks.iter().filter(|it| it.0).map(|it| it.1).collect();
    let (all, proved) = (evidence.instances, evidence.instances - evidence.unproved);
    format!("{proved} of {all} instances proved at {}{remarks}", widths.join(", "))
}

fn lines(function: &Function) -> Vec<String> {
    function.insts().map(|inst| function.inst_text(inst).trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_on(rule: &str) -> &'static str {
        let mut rule_set = RuleSet::default();
        rule_set.read("test", &format!(r#"r: {rule} "No reason.""#)).unwrap();
        let (rewrite, checker) =
            (rule_set.all().next().unwrap(), Checker::new(Some("none".as_ref())));
        Prover { rewrite, checker: &checker, budget: 20_000 }.verdict().verdict.name()
    }

    #[test]
    fn verdicts_need_no_solver() {
        for (rule, expected) in [
            ("sub %x, C => add nsw?[C != SMIN] %x, -C", "proved"),
            ("sub %x, C => add nsw? %x, -C", "wrong"),
            ("sdiv %x, C => ashr %x, log2(C) if is_power_of_two(C)", "wrong"),
            ("select %c, %x, false => and %c, %x", "wrong"),
            ("mul %x, 2 => add %x, %x", "wrong"),
            ("icmp P (zext %x), (zext %y) => icmp P %x, %y", "wrong"),
            ("and %x, 255 => %x", "wrong"),
            ("urem %x, C => 0 if C == 1 || width(C) u> 8", "wrong"),
            ("add %x, C => %x if C == 0 || width(%x) == 24", "wrong"),
            ("add %x, C => %x if C == 0 || is_vector(%x)", "wrong"),
            ("add %x, C => %x if C == 0 || is_vector(%x) && width(%x) == 16", "wrong"),
            ("icmp eq (bitcast i1 %x), 0 => false if is_vector(%x)", "wrong"),
            ("bitcast (xor %x, SMIN) to T => xor (bitcast %x to T), SMIN", "wrong"),
            ("sub %x, C => add %x, -C if C == 1 || is_vector(%x)", "proved"),
            ("add %x, C => %x if C == 0 || is_constant(%x)", "wrong"),
            ("sub (add %x, C), %y => sub %x, %y if C == 0 || same_value(%x, %y)", "wrong"),
            ("add (%t = xor %x, C), 0 => %x if C == 0 || !one_use(%t)", "wrong"),
            ("add %x, C => %x if C == 0 || width(C) == 8 && !is_native(%x)", "wrong"),
            ("add %x, C => %x if C != C", "unknown"),
            ("add i32 %x, C => sub %x, -C", "tested"),
        ] {
            assert_eq!(verdict_on(rule), expected, "{rule}");
        }
    }

    #[test]
    fn a_counterexample_is_at_i8_where_that_shows_it() {
        for (rule, ty) in [
            ("sdiv %x, C => ashr %x, log2(C) if is_power_of_two(C)", " i8 "),
            ("icmp P (zext %x), (zext %y) => icmp P %x, %y", " i8 "),
            ("add %x, C => %x if C == 0 || width(%x) == 24", " i24 "),
        ] {
            let mut rule_set = RuleSet::default();
            rule_set.read("test", &format!(r#"r: {rule} "No reason.""#)).unwrap();
            let report = prove(
                &rule_set,
                &Checker::new(Some("none".as_ref())),
                &Watch::silent(&Cancel::default()),
            );
            let before = report.forms[0].example.as_ref().unwrap()[0].join("\n");
            assert!(before.contains(ty), "{rule}: {before}");
        }
    }

    #[test]
    #[ignore = "needs z3"]
    fn every_built_in_rule_is_proved() {
        let checker = Checker::new(Some("z3".as_ref()));
        assert_eq!(checker.advice(), None);
        let rule_set = RuleSet::built_in().unwrap();
        let is_sound = |(rewrite, form): &(&Rewrite, RuleVerdict)| match form.verdict {
            Verdict::Proved(_) => true,
            // These have too many constants to try each, or take z3 about as long as it is given.
            Verdict::Tested { .. } => {
                rewrite.family(&[], Lanes::Scalars).traits().has_floats
                    || form.text.contains("bswap")
            }
            _ => false,
        };
        let forms = rule_set
            .all()
            .zip(prove(rule_set, &checker, &Watch::default()).forms)
            .filter(|it| !is_sound(it));
        let doubtful =
            forms.map(|(_, it)| format!("{}: {} ({})", it.name, it.text, it.verdict.name()));
        assert_eq!(doubtful.collect::<Vec<_>>(), [""; 0]);
    }
}
