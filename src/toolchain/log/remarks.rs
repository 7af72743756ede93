//! LLVM's remarks, as a compiler prints them and as it records them in YAML.

use crate::body::Symbol;
use crate::walk::{Location, Remark, RemarkKind};

/// A remark, with what the compiler has said of where it belongs.
#[derive(Clone, PartialEq, Debug)]
pub struct HeardRemark {
    pub remark: Remark,
    /// The name that the pass signs with, which is not always its name in a pipeline. opt and llc
    /// print neither this nor the kind, which is then told from the words.
    pub signature: Option<Symbol>,
    pub function: Option<Symbol>,
}

impl HeardRemark {
    /// `f.c:3:5: remark: TEXT [-Rpass=NAME]` from clang, or `remark: f.c:3:5: TEXT` from opt and llc.
    pub fn parse(line: &str) -> Option<HeardRemark> {
        // Code may quote anything.
        if line.starts_with([' ', '\t', '@', '!', ';', '%']) || line.starts_with("define ") {
            return None;
        }
        let (place, text) = match line.strip_prefix("remark: ") {
            Some(rest) => match rest.split_once(": ") {
                Some((place, text)) if Location::parse(place).is_some() => (place, text),
                _ => ("", rest),
            },
            None => line.split_once(": remark: ")?,
        };
        let flagged = text.strip_suffix(']').and_then(|it| it.rsplit_once(" [-Rpass"));
        let (message, kind, signature) = match flagged {
            Some((message, flag)) => {
                let (suffix, name) = flag.split_once('=').unwrap_or((flag, ""));
                let kind = match suffix {
                    "" => RemarkKind::Passed,
                    "-missed" => RemarkKind::Missed,
                    _ => RemarkKind::Analysis,
                };
                (message, kind, Some(Symbol::new(name)))
            }
            None => (text, kind_by_words(text), None),
        };
        let location = Location::parse(place).filter(|it| it.line > 0);
        let remark = Remark { kind, message: message.trim_end().to_owned(), location };
        Some(HeardRemark { remark, signature, function: caller_in(message) })
    }
}

/// Whether `line` is what clang prints around a remark, to say how it came by the place.
pub fn is_aside(line: &str) -> bool {
    line.starts_with("In file included from ")
        || line.contains("note: could not determine the original source location")
}

fn kind_by_words(message: &str) -> RemarkKind {
    const REFUSALS: [&str; 5] = [" not ", "failed ", "annot ", "unable ", " against "];
    if REFUSALS.iter().any(|it| message.contains(it)) {
        RemarkKind::Missed
    } else {
        RemarkKind::Passed
    }
}

/// The inliner works on several functions at once, and names the one that a remark is about.
fn caller_in(message: &str) -> Option<Symbol> {
    let (_, rest) = message.split_once("inlined into '")?;
    Some(Symbol::new(rest.split('\'').next()?))
}

/// The remarks of a file that `-pass-remarks-output` has written. LLVM writes a small, fixed part
/// of YAML: one key a line, with the pieces of the message listed under `Args`.
pub fn read_records(yaml: &str) -> Vec<HeardRemark> {
    let documents = yaml.strip_prefix("--- !").unwrap_or_default().split("\n--- !");
    documents.filter_map(read_record).collect()
}

fn read_record(document: &str) -> Option<HeardRemark> {
    let (head, arguments) = document.split_once("\nArgs:").unwrap_or((document, ""));
    let kind = match head.lines().next()?.trim() {
        "Passed" => RemarkKind::Passed,
        "Missed" | "Failure" => RemarkKind::Missed,
        _ => RemarkKind::Analysis,
    };
    let after = |key: &str| Some(head.split_once(key)?.1.trim_start());
    let name = |key| Some(Symbol::new(&scalar(after(key)?, &['\n'])));
    let number = |key| scalar(after(key)?, &[',', ' ', '}']).parse().ok();
    let location = after("{ File:").zip(number(" Line:")).map(|(file, line)| Location {
        file: Symbol::new(&scalar(file, &[','])),
        line,
        column: number(" Column:").unwrap_or(0),
        call: None,
    });
    let pieces = arguments.split("\n  - ").filter_map(|it| it.split_once(':'));
    let message: String = pieces.map(|(_, value)| scalar(value.trim_start(), &['\n'])).collect();
    let location = location.filter(|it| it.line > 0);
    Some(HeardRemark {
        remark: Remark { kind, message: message.trim_end().to_owned(), location },
        signature: name("\nPass:"),
        function: name("\nFunction:"),
    })
}

/// The value at the start of `text`. One without quotes runs up to any of `ends`.
fn scalar(text: &str, ends: &[char]) -> String {
    let Some(quote) = text.chars().next().filter(|it| matches!(it, '\'' | '"')) else {
        return text.split(ends).next().unwrap_or_default().trim_end().to_owned();
    };
    let (mut value, mut letters) = (String::new(), text[1..].chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\'' if quote == '\'' && letters.next_if_eq(&'\'').is_some() => value.push('\''),
            '\\' if quote == '"' => {
                value.extend(
                    letters.next().map(|it| if matches!(it, 'n' | 't') { ' ' } else { it }),
                );
            }
            _ if letter == quote => break,
            _ => value.push(letter),
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_remark_and_its_record_agree() {
        let line = "a b.c:13:10: remark: 'g' not inlined into 'f': cost [3] [-Rpass-missed=inline]";
        let record = "--- !Missed\nPass:  inline\nName:  TooCostly\n\
            DebugLoc:  { File: 'a b.c', Line: 13, \n     Column: 10 }\nFunction:  f\nArgs:\n  \
            - String:  ''''\n  - Callee:  g\n    DebugLoc:  { File: a.c, Line: 2, Column: 0 }\n  \
            - String:  ''' not inlined into ''f'': cost [3]'\n...\n";
        assert_eq!(read_records(record), [HeardRemark::parse(line).unwrap()]);
    }

    #[test]
    fn code_that_quotes_a_remark_is_none() {
        assert_eq!(HeardRemark::parse("@s = constant [9 x i8] c\"a.c:1:1: remark: x\""), None);
        let unplaced = HeardRemark::parse("remark: <unknown>:0:0: loop not vectorized").unwrap();
        assert_eq!((unplaced.remark.location, unplaced.remark.kind), (None, RemarkKind::Missed));
    }
}
