//! Compiler output without what seldom matters: metadata, attributes and the usual alignment.
//!
//! Only the screen is quiet. The code keeps its text, and is written as it was read.

use std::ops::Range;

use crate::body::{Code, Token, TokenClass, demangle_path};
use crate::ir::{self, VariableRecord, plain_name};
use crate::walk::{Location, Locations, without_numbers};

const ATTRIBUTES_COMMENT: &str = "; Function Attrs:";

/// The attributes of parameters, results and functions that do not change how a call is made.
#[rustfmt::skip]
const ATTRIBUTES: [&str; 25] = [
    "align", "captures", "dead_on_return", "dead_on_unwind", "dereferenceable",
    "dereferenceable_or_null", "dso_local", "immarg", "initializes", "local_unnamed_addr",
    "noalias", "nocapture", "nofpclass", "nofree", "nonnull", "noundef", "range", "readnone",
    "readonly", "returned", "signext", "unnamed_addr", "writable", "writeonly", "zeroext",
];

/// What the `!N` and `#N` in the code stand for.
#[derive(Clone, Copy, Default)]
pub enum Metadata<'a> {
    #[default]
    AsWritten,
    /// The nodes of this module.
    OfModule(&'a ir::Module),
    /// The numbers mean nothing, since each line has those of the dump that last changed it. These
    /// are the debug locations before the step and after it.
    OfDumps([Option<&'a Locations>; 2]),
}

impl<'a> From<&'a ir::Module> for Metadata<'a> {
    fn from(module: &'a ir::Module) -> Self {
        Metadata::OfModule(module)
    }
}

impl Metadata<'_> {
    /// `text` with the name of a record's variable, and with no number that could mislead.
    pub fn resolve(self, code: &dyn Code, text: &str, location: Option<Location>) -> String {
        match self {
            Metadata::AsWritten => text.to_owned(),
            Metadata::OfModule(module) => {
                let named = VariableRecord::parse(text)
                    .and_then(|it| Some(it.naming(it.variable_in(module)?)));
                named.unwrap_or_else(|| text.to_owned())
            }
            Metadata::OfDumps(_) => each_line(text, |line| {
                let words = Words::of(code, line);
                let numbers = (0..words.tokens.len()).filter(|&at| words.is_number(at));
                spliced(
                    line,
                    numbers.map(|at| {
                        let is_location =
                            at > 0 && matches!(words.text(at - 1), "!dbg" | "debug-location");
                        let shown = match location {
                            Some(it) if is_location => format!("{}:{}", it.line, it.column),
                            _ => format!("{}_", &words.text(at)[..1]),
                        };
                        (words.tokens[at].range.clone(), shown)
                    }),
                )
            }),
        }
    }
}

/// `text` without its noise. Where the step has changed it, `other` is the text on the other side,
/// and noise that differs stays.
pub fn quieten(code: &dyn Code, text: &str, other: Option<&str>) -> String {
    if let Some(record) = VariableRecord::parse(text) {
        let opening = &text[..=text.find('(').unwrap_or(0)];
        let parts = [record.value(), record.variable(), record.expression()];
        let parts = Vec::from_iter(parts.into_iter().filter(|it| *it != "!DIExpression()"));
        return format!("{opening}{})", parts.join(", "));
    }
    let noise_of = |line: &str| {
        let pieces = Words::of(code, line).noise().into_iter();
        Vec::from_iter(
            pieces.map(|it| (without_numbers(line[it.clone()].trim_start_matches([',', ' '])), it)),
        )
    };
    let mut shared = other.map(|it| Vec::from_iter(it.lines().flat_map(noise_of).map(|it| it.0)));
    let is_shared_comment = |line: &&str| {
        line.starts_with(ATTRIBUTES_COMMENT)
            && other.is_none_or(|other| other.lines().any(|it| it == *line))
    };
    let lines = text.lines().filter(|it| !is_shared_comment(it)).map(|line| {
        let mut pieces = noise_of(line);
        if let Some(shared) = &mut shared {
            pieces.retain(|piece| {
                shared
                    .iter()
                    .position(|it| *it == piece.0)
                    .map(|at| shared.swap_remove(at))
                    .is_some()
            });
        }
        demangled(code, &spliced(line, pieces.into_iter().map(|it| (it.1, String::new()))))
    });
    Vec::from_iter(lines).join("\n")
}

/// The quiet text of an instruction, for a pane that only names it.
pub fn without_metadata(code: &dyn Code, line: &str) -> String {
    if !line.contains(['!', '#', '@']) {
        return line.to_owned();
    } else if VariableRecord::parse(line).is_some() {
        return quieten(code, line, None);
    }
    let pieces = Words::of(code, line)
        .noise()
        .into_iter()
        .filter(|it| line[it.clone()].contains(['!', '#']));
    demangled(code, &spliced(line, pieces.map(|it| (it, String::new()))))
}

fn demangled(code: &dyn Code, line: &str) -> String {
    if !line.contains("_Z") && !line.contains("_R") {
        return line.to_owned();
    }
    let globals = code.tokens(line).into_iter().filter(|it| it.class == TokenClass::Global);
    spliced(
        line,
        globals.filter_map(|it| {
            let path = demangle_path(&plain_name(line[it.range.clone()].strip_prefix('@')?))?;
            Some((it.range, format!("@\"{}\"", path.replace('"', "'"))))
        }),
    )
}

fn each_line(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    Vec::from_iter(text.lines().map(rewrite)).join("\n")
}

/// The ranges are in order, and do not overlap.
fn spliced(line: &str, replaced: impl Iterator<Item = (Range<usize>, String)>) -> String {
    crate::body::splice(
        line,
        (0..line.len()).into(),
        replaced.map(|it| (it.0.into(), it.1)).collect(),
    )
}

/// One line, by its tokens.
struct Words<'a> {
    line: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Words<'a> {
    fn of(code: &dyn Code, line: &'a str) -> Self {
        Words { line, tokens: code.tokens(line) }
    }

    /// The text of a token, which is empty past the end of the line.
    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |it| &self.line[it.range.clone()])
    }

    fn is_number(&self, at: usize) -> bool {
        self.text(at)
            .strip_prefix(['!', '#'])
            .is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()))
    }

    /// Each piece of noise, with the comma and the space before it.
    fn noise(&self) -> Vec<Range<usize>> {
        let has = |words: [&str; 3]| {
            (0..self.tokens.len().min(4)).any(|at| words.contains(&self.text(at)))
        };
        let (has_attributes, is_access) =
            (has(["define", "call", "invoke"]), has(["load", "store", "alloca"]));
        let (mut pieces, mut at) = (Vec::new(), 1);
        while at < self.tokens.len() {
            let word = self.text(at);
            let is_attachment = word.starts_with('!')
                && word.len() > 1
                && !self.is_number(at)
                && self.is_number(at + 1);
            let last = match word {
                "debug-location" | "debug-instr-number" => Some(at + 1),
                _ if is_attachment => Some(at + 1),
                _ if word.starts_with('#') && self.is_number(at) => Some(at),
                "align"
                    if is_access && self.text(at + 1).parse().ok() == self.usual_alignment() =>
                {
                    Some(at + 1)
                }
                "align" if has_attributes => Some(at + 1),
                _ if has_attributes && ATTRIBUTES.contains(&word) => {
                    Some(self.end_of_arguments(at))
                }
                _ => None,
            };
            if let Some(end) = last.and_then(|it| self.tokens.get(it)) {
                let before = if self.text(at - 1) == "," && at > 1 { at - 2 } else { at - 1 };
                pieces.push(self.tokens[before].range.end..end.range.end);
            }
            at = last.unwrap_or(at) + 1;
        }
        pieces
    }

    /// The last token of the word at `at`, with what it has in brackets.
    fn end_of_arguments(&self, at: usize) -> usize {
        let mut depth = 0;
        let is_outside = |&next: &usize| {
            depth += isize::from(self.text(next) == "(") - isize::from(self.text(next) == ")");
            depth == 0
        };
        if self.text(at + 1) == "(" {
            (at + 1..self.tokens.len()).find(is_outside).unwrap_or(at)
        } else {
            at
        }
    }

    /// The size of the first type on the line, where that is a scalar or a vector.
    fn usual_alignment(&self) -> Option<u32> {
        let is_type =
            |&at: &usize| self.tokens[at].class == TokenClass::Type && self.text(at) != "x";
        let at = (0..self.tokens.len()).find(is_type)?;
        let size = match self.text(at) {
            _ if self.text(at + 1) == "*" => 8,
            "ptr" | "double" => 8,
            "float" => 4,
            integer => integer.strip_prefix('i')?.parse::<u32>().ok()?.div_ceil(8),
        };
        let is_vector = at >= 3 && self.text(at - 3) == "<";
        size.checked_mul(if is_vector { self.text(at - 2).parse().ok()? } else { 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quiet(text: &str, other: Option<&str>) -> String {
        let module = ir::Module::parse("define void @f() {\n ret void\n}".into()).unwrap();
        quieten(&module.functions[0], text, other)
    }

    #[test]
    fn noise_goes() {
        let cases = [
            ("%v = load i32, ptr %p, align 4, !dbg !3, !tbaa !4", "%v = load i32, ptr %p"),
            ("store <4 x i32> %v, ptr %p, align 4", "store <4 x i32> %v, ptr %p, align 4"),
            (
                "%r = tail call noundef i32 @_ZN3geo4areaEii(ptr nonnull align 8 initializes((0, 4)) %a, i32 noundef 1) #3",
                "%r = tail call i32 @\"geo::area\"(ptr %a, i32 1)",
            ),
            (
                "; Function Attrs: nounwind\ndefine dso_local void @f() #0 !dbg !9",
                "define void @f()",
            ),
            (
                "#dbg_value(i32 %x, !\"first\", !DIExpression(), !30)",
                "#dbg_value(i32 %x, !\"first\")",
            ),
        ];
        cases.into_iter().for_each(|(text, expected)| assert_eq!(quiet(text, None), expected));
    }

    #[test]
    fn noise_that_the_step_changed_stays() {
        let (old, new) = (
            "%v = load i32, ptr %p, align 4, !dbg !3, !tbaa !4",
            "%v = load i32, ptr %p, align 16, !dbg !7",
        );
        assert_eq!(quiet(old, Some(new)), "%v = load i32, ptr %p, align 4, !tbaa !4");
        assert_eq!(quiet(new, Some(old)), "%v = load i32, ptr %p, align 16");
    }
}
