//! The whole modules in a log that was made with `-print-module-scope`.

use std::sync::Arc;

use super::banner::Banner;
use super::{Dump, Text};

/// Whether a line can stand in a module, outside its functions.
pub fn is_top_level(line: &str) -> bool {
    const STARTS: &[&str] = &[
        ";",
        "!",
        "@",
        "$",
        "%",
        "declare ",
        "attributes ",
        "source_filename ",
        "target ",
        "module ",
    ];
    line.is_empty() || STARTS.iter().any(|start| line.starts_with(start))
}

#[derive(Default)]
pub struct Modules {
    /// By the index of the dump. Empty where it is no module.
    texts: Vec<String>,
    is_open: bool,
    is_filtered: bool,
}

impl Modules {
    /// `dumps` is how many the log has had so far.
    pub fn read_line(&mut self, line: &str, dumps: usize, is_in_function: bool) {
        self.texts.resize(dumps, String::new());
        self.is_filtered |= line.ends_with(" filtered out ***");
        self.is_open =
            line.starts_with("; ModuleID") || self.is_open && Banner::parse(line).is_none();
        if let Some(text) =
            self.texts.last_mut().filter(|_| self.is_open && (is_in_function || is_top_level(line)))
        {
            text.extend([line, "\n"]);
        }
    }

    /// Gives each dump the module of the dump before it, if only its own pass lies between them.
    /// Returns the first module.
    pub fn attach(self, dumps: &mut [Dump]) -> Option<Arc<str>> {
        let texts: Vec<Arc<str>> = self.texts.into_iter().map(Arc::from).collect();
        let is_complete = !self.is_filtered && dumps.first().is_some_and(|it| it.pass.is_none());
        for (at, pair) in texts.windows(2).enumerate() {
            let (old, new) = (&dumps[at], &dumps[at + 1]);
            if pair.iter().all(|it| !it.is_empty()) && (is_complete || changed(old, new) <= 1) {
                dumps[at + 1].modules = Some([pair[0].clone(), pair[1].clone()]);
            }
        }
        texts.into_iter().find(|it| !it.is_empty())
    }
}

/// How many functions differ in more than their digits, which other functions' changes renumber.
fn changed(old: &Dump, new: &Dump) -> usize {
    let letters = |text: &Text| text.as_str().replace(|it: char| it.is_ascii_digit(), "");
    let pairs = old.functions.iter().zip(&new.functions);
    pairs.filter(|(old, new)| letters(&old.1) != letters(&new.1)).count()
}
