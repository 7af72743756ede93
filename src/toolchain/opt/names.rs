//! The names of passes. Dumps give a pass's class, and no rule makes a pipeline name of that.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Opt;
use crate::toolchain::{Limits, log};

/// No pipeline can delete this loop, so passes of every kind run on it.
const PROBE: &str = "declare i1 @more()
define void @f() {
entry:
  br label %head
head:
  %again = call i1 @more()
  br i1 %again, label %head, label %exit
exit:
  ret void
}
";

impl Opt {
    /// `instcombine` for `InstCombinePass`. One that the pipeline does not spell is named as in a log.
    pub fn pipeline_name(&self, class: &str) -> String {
        match self.learnt_name(class) {
            Some(name) => name.to_owned(),
            None if class.contains(char::is_uppercase) => log::pipeline_name(class),
            None => class.to_owned(),
        }
    }

    /// The name that this opt has given for a class.
    pub fn learnt_name(&self, class: &str) -> Option<&str> {
        let class = Some(class).filter(|it| it.contains(char::is_uppercase))?;
        self.pipeline_names.get_or_init(|| self.learn_names()).get(class).map(String::as_str)
    }

    /// Each pass of the pipeline with its parameters, as in `licm<allowspeculation>`, once.
    pub fn spellings(&self) -> IndexSet<String> {
        let printed = self.run("", &["-print-pipeline-passes"], &Limits::default());
        let printed = printed.map(|it| it.stdout).unwrap_or_default();
        let pieces = printed.lines().next().unwrap_or_default().split_inclusive([',', '(', ')']);
        let passes = pieces.filter(|it| !it.ends_with('(')).map(|it| it.trim_matches([',', ')']));
        passes.filter(|it| !it.is_empty()).map(str::to_owned).collect()
    }

    /// `-print-after` takes pipeline names and answers with classes. So run `i` asks for the names
    /// whose number has bit `i`, and the runs that a class shows up in spell its name's number.
    fn learn_names(&self) -> FxHashMap<String, String> {
        let spellings = self.spellings();
        let names: IndexSet<&str> =
            spellings.iter().filter_map(|it| it.split('<').next()).collect();
        let classes_with = |bit: u32| -> IndexSet<String> {
            let chosen = names.iter().zip(1usize..).filter(|it| it.1 >> bit & 1 == 1);
            let chosen: Vec<&str> = chosen.map(|it| *it.0).collect();
            let option = format!("-print-after={}", chosen.join(","));
            let said = self.run(PROBE, &[&option], &Limits::default()).map(|it| it.stderr);
            let class = |line: &str| {
                Some(line.split_once("*** IR Dump After ")?.1.split_once(" on ")?.0.to_owned())
            };
            said.unwrap_or_default().lines().filter_map(class).collect()
        };
        let bits = usize::BITS - names.len().leading_zeros();
        // Not rayon: a thread of its pool may be waiting for this very answer.
        let answers: Vec<_> = std::thread::scope(|scope| {
            let asked: Vec<_> =
                (0..bits).map(|bit| scope.spawn(move || classes_with(bit))).collect();
            asked.into_iter().map(|it| it.join().unwrap_or_default()).collect()
        });
        let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
        for (bit, classes) in answers.into_iter().enumerate() {
            classes.into_iter().for_each(|class| *numbers.entry(class).or_default() |= 1 << bit);
        }
        let named = |(class, number): (String, usize)| {
            Some((class, (*names.get_index(number - 1)?).to_owned()))
        };
        numbers.into_iter().filter_map(named).collect()
    }
}
