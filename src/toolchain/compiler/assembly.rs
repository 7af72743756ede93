//! The assembly that a code generator writes, by function.

use rustc_hash::FxHashMap;

/// The lines that only tools read.
const NOISE: [&str; 5] = [".cfi_", ".loc", ".file", ".Ltmp", ".Lfunc_begin"];
/// What stands before the numbers that count a module's functions, or its labels of one kind.
const NUMBERED: [&str; 7] = ["BB", "CPI", "JTI", "tmp", "_hi", "exception", "loh"];

/// A whole file of assembly.
pub struct Assembly {
    text: String,
    /// Where the line of each label starts.
    labels: FxHashMap<String, usize>,
}

impl Assembly {
    pub fn new(text: String) -> Assembly {
        let (mut labels, mut start) = (FxHashMap::default(), 0);
        for line in text.split_inclusive('\n') {
            if let Some((label, _)) = line.split_once(':').filter(|it| !it.0.starts_with('\t')) {
                labels.entry(label.trim_matches('"').to_owned()).or_insert(start);
            }
            start += line.len();
        }
        Assembly { text, labels }
    }

    /// From the function's label to its end. There are none if there is no such label.
    pub fn lines_of(&self, function: &str) -> impl Iterator<Item = &str> {
        let label = |prefix| self.labels.get(&format!("{prefix}{function}"));
        let start = ["", "_", ".", ".L"].into_iter().find_map(label);
        let is_end = |line: &str| {
            line.contains("func_end") && line.ends_with(':') || line.contains("-- End function")
        };
        let lines = start.into_iter().flat_map(|&start| self.text[start..].lines());
        let lines = lines.take_while(move |it| !is_end(it));
        lines.filter(|line| !NOISE.iter().any(|it| line.trim_start().starts_with(it)))
    }

    /// Whether both have the same code for `function`, although they are of different modules.
    pub fn agrees_with(&self, other: &Assembly, function: &str) -> bool {
        self.lines_of(function)
            .map(without_label_numbers)
            .eq(other.lines_of(function).map(without_label_numbers))
    }
}

fn without_label_numbers(line: &str) -> String {
    let mut plain = String::new();
    for letter in line.chars().filter(|it| !it.is_whitespace()) {
        if !letter.is_ascii_digit() || !NUMBERED.iter().any(|it| plain.ends_with(it)) {
            plain.push(letter);
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_has_the_same_code_under_other_labels() {
        let one = "g:\n\tret\n.Lfunc_end0:\nf:\n\tjne .LBB1_2\n\taddl $1, %eax\n.Lfunc_end1:\n";
        let agrees =
            |other: String| Assembly::new(one.into()).agrees_with(&Assembly::new(other), "f");
        assert!(agrees(one.replace("BB1_", "BB17_").replace("ret", "nop")));
        assert!(!agrees(one.replace("_2", "_3")));
        assert!(!agrees(one.replace("$1", "$2")));
    }
}
