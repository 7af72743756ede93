//! Edits that make a module's text smaller. Many leave it invalid, which is cheap to find out.

use rustc_hash::FxHashMap;

use crate::ir::{self, Value, defined_name};
use crate::verify;

/// One kind of edit that makes a module smaller.
#[derive(Clone, Copy)]
pub enum Family {
    /// A definition becomes a declaration.
    Bodies,
    /// A declaration, global, type or the like that nothing mentions goes.
    Unused,
    /// An instruction goes, and its uses get zero.
    Zero,
    /// An `i1` goes, and its uses get true, which takes the other way at a branch.
    Ones,
    /// An instruction goes, and its uses get one of its operands.
    Operand,
    /// An instruction goes, and its uses get a new parameter.
    Parameter,
    UnusedParameters,
    /// A flag, attribute or attachment goes.
    Words,
}

pub const FAMILIES: [Family; 8] = {
    use Family::*;
    [Bodies, Unused, Operand, Zero, Parameter, Ones, UnusedParameters, Words]
};

const OPTIONAL_WORDS: &[&str] = &[
    "internal",
    "fastcc",
    "nsw",
    "nuw",
    "exact",
    "disjoint",
    "nneg",
    "samesign",
    "inbounds",
    "nusw",
    "noundef",
    "nonnull",
    "tail",
    "dso_local",
    "local_unnamed_addr",
    "unnamed_addr",
    "signext",
    "zeroext",
    "nocapture",
    "captures(none)",
    "readonly",
    "writeonly",
    "noalias",
    "returned",
];

/// Replaces some text, and perhaps all mentions of a value in the function around it.
#[derive(Default)]
struct Edit {
    span: std::ops::Range<usize>,
    text: String,
    value: Option<(String, String)>,
    parameter: Option<String>,
}

pub fn is_valid(text: &str) -> bool {
    ir::Module::parse(text.into()).is_ok_and(|module| verify::ir::module(&module).is_ok())
}

/// Makes every edit of a family that `accept` allows: many at a time first, and then one by one.
pub fn apply(
    family: Family,
    mut text: String,
    may_go_on: &dyn Fn() -> bool,
    mut accept: impl FnMut(&str) -> bool,
) {
    let mut edits = family.edits(&text);
    let mut stride = edits.len();
    while stride > 0 {
        // From the end, so that a value's uses go before it does.
        let mut end = edits.len();
        while end > 0 && may_go_on() {
            let start = end.saturating_sub(stride);
            let candidate =
                edits[start..end].iter().rev().fold(text.clone(), |it, edit| edit.made_in(it));
            if accept(&candidate) {
                edits = family.edits(&candidate);
                text = candidate;
            }
            end = start.min(edits.len());
        }
        stride /= 2;
    }
}

impl Edit {
    /// Nothing before the edit's own function moves, but a new parameter moves the rest of it.
    fn made_in(&self, mut text: String) -> String {
        if text.get(self.span.clone()).is_none() {
            return text;
        }
        text.replace_range(self.span.clone(), &self.text);
        let at = self.span.start;
        let start = text[..at].rfind("\ndefine ").map_or(0, |it| it + 1);
        let end = text[at..].find("\n}").map_or(text.len(), |it| at + it);
        if let Some((old, new)) = &self.value {
            let body = replace_name(&text[start..end], old, new);
            text.replace_range(start..end, &body);
        }
        if let (Some(parameter), Some(list)) = (&self.parameter, parameter_list(&text, start)) {
            let comma = if list.is_empty() { "" } else { ", " };
            text.insert_str(list.end, &format!("{comma}{parameter}"));
        }
        text
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-$._".contains(c)
}

fn replace_name(text: &str, old: &str, new: &str) -> String {
    let mut pieces = text.split(old);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |out, it| out + if it.starts_with(is_name_char) { old } else { new } + it)
}

/// The span inside the parentheses of the `define` line at `start`.
fn parameter_list(text: &str, start: usize) -> Option<std::ops::Range<usize>> {
    let name = start + text[start..].find('@')?;
    let (open, mut depth) = (name + text[name..].find('(')?, 0);
    let close = text[open..].find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    Some(open + 1..open + close?)
}

/// Each line with its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

fn removal(span: std::ops::Range<usize>) -> Edit {
    Edit { span, ..Edit::default() }
}

impl Family {
    /// In the order of the text.
    fn edits(self, text: &str) -> Vec<Edit> {
        match self {
            Family::Bodies => {
                lines(text).filter_map(|(at, line)| without_body(text, at, line)).collect()
            }
            Family::Unused => unused_lines(text),
            Family::Words => lines(text).flat_map(|(at, line)| optional_words(at, line)).collect(),
            _ => {
                let Ok(module) = ir::Module::parse(text.into()) else { return Vec::new() };
                module.functions.iter().flat_map(|it| self.edits_in(it, text)).collect()
            }
        }
    }

    fn edits_in(self, function: &ir::Function, text: &str) -> Vec<Edit> {
        if let Family::UnusedParameters = self {
            return unused_parameters(function, text);
        }
        let edit = |id| {
            let inst: &ir::Inst = &function[id];
            if inst.op.is_terminator() {
                return None;
            }
            let span = inst.spelling.as_ref()?.span;
            let start = text[..span.start as usize].rfind('\n')?;
            let mut edit = removal(start..span.end as usize);
            let name = function.show(id).to_string();
            let like = |it: &&Value| function.type_of(**it) == inst.ty && **it != Value::Inst(id);
            let new = match self {
                Family::Zero if !inst.has_result() => return Some(edit),
                _ if !inst.has_result() => return None,
                Family::Zero => zero(&inst.ty.to_string()).to_owned(),
                Family::Ones if inst.ty == ir::Type::I1 => "true".to_owned(),
                Family::Ones => return None,
                Family::Operand => function.show(*inst.operands.iter().find(like)?).to_string(),
                _ => return Some(Edit { parameter: Some(format!("{} {name}", inst.ty)), ..edit }),
            };
            edit.value = Some((name, new));
            Some(edit)
        };
        function.insts().filter_map(edit).collect()
    }
}

fn zero(ty: &str) -> &'static str {
    if ty.starts_with('i') && !ty.contains(['*', ' ']) { "0" } else { "zeroinitializer" }
}

fn without_body(text: &str, at: usize, line: &str) -> Option<Edit> {
    if !line.starts_with("define ") {
        return None;
    }
    let list = parameter_list(line, 0)?;
    let is_linkage = |it: &&str| {
        ["internal", "private", "available_ext", "linkonce", "weak"]
            .iter()
            .any(|word| it.starts_with(word))
    };
    let words = line["define ".len()..=list.end].split(' ').filter(|it| !is_linkage(it));
    let group = line[list.end..].split(' ').filter(|it| it.starts_with('#'));
    let header: Vec<&str> = ["declare"].into_iter().chain(words).chain(group).collect();
    let end = at + text[at..].find("\n}")? + 2;
    Some(Edit { text: header.join(" "), ..removal(at..end) })
}

fn unused_lines(text: &str) -> Vec<Edit> {
    let mut mentions: FxHashMap<&str, usize> = FxHashMap::default();
    let words = text.split(|c: char| !is_name_char(c) && !"@%#!".contains(c));
    words.for_each(|word| *mentions.entry(word).or_default() += 1);
    let is_unused = |line: &str| {
        let name = match line.split(' ').next().unwrap_or_default() {
            "target" => return true,
            "declare" => format!("@{}", defined_name(line).map_or("", |it| it.get())),
            "attributes" => line.split(' ').nth(1).unwrap_or_default().to_owned(),
            name if name.starts_with(['@', '%', '$', '!']) => name.to_owned(),
            _ => return false,
        };
        mentions.get(&*name).is_none_or(|&count| count == 1)
    };
    lines(text)
        .filter(|it| is_unused(it.1))
        .map(|(at, line)| removal(at..at + line.len()))
        .collect()
}

fn unused_parameters(function: &ir::Function, text: &str) -> Vec<Edit> {
    let header = function.header();
    let Some(list) = parameter_list(text, header.text.span.start as usize) else {
        return Vec::new();
    };
    let (mut edits, mut start) = (Vec::new(), list.start);
    for index in 0..header.params.len() as u32 {
        let name = format!(" {}", function.show(Value::Param(index)));
        let is_whole =
            |it: &(usize, &str)| !text[start + it.0 + name.len()..].starts_with(is_name_char);
        let Some((at, _)) = text[start..list.end].match_indices(&name).find(is_whole) else {
            break;
        };
        let end = start + at + name.len();
        if !function.insts().any(|it| function[it].operands.contains(&Value::Param(index))) {
            // The first takes the comma after it, and any other the comma before it.
            edits.push(removal(start..if index == 0 { list.end.min(end + 2) } else { end }));
        }
        start = end;
    }
    edits
}

fn optional_words(at: usize, line: &str) -> Vec<Edit> {
    if !["  ", "define ", "declare ", "@"].iter().any(|it| line.starts_with(it)) {
        return Vec::new();
    }
    let edit = |(space, _): (usize, &str)| {
        let mut words = line[space + 1..].split([' ', ',', '\n']);
        let word = words.next()?;
        if word.starts_with('!') && line[..space].ends_with(',') {
            return Some(removal(
                at + space - 1..at + space + word.len() + words.next()?.len() + 2,
            ));
        }
        let is_optional = word.starts_with('#') || OPTIONAL_WORDS.contains(&word);
        if is_optional { Some(removal(at + space..at + space + 1 + word.len())) } else { None }
    };
    line.match_indices(' ').filter_map(edit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_but_the_interesting_instruction_goes() {
        let mut text = "@unused = global i8 0

define dso_local i8 @f(i8 noundef %x, i8 %xx, ptr %p) {
entry:
  %a = add nsw i8 %x, %xx
  %b = call i8 @g(i8 %a), !range !0
  %c = udiv exact i8 %b, 7
  store i8 %c, ptr %p
  ret i8 %c
}

define internal i8 @g(i8 %y) {
entry:
  ret i8 %y
}

!0 = !{i8 0, i8 9}
"
        .to_owned();
        for family in [FAMILIES, FAMILIES].concat() {
            apply(family, text.clone(), &|| true, |candidate| {
                let is_interesting = is_valid(candidate) && candidate.contains("udiv");
                if is_interesting {
                    text = candidate.to_owned();
                }
                is_interesting
            });
        }
        assert_eq!(
            text.trim(),
            "define i8 @f(i8 %x) {\nentry:\n  %c = udiv i8 %x, 7\n  ret i8 %c\n}"
        );
    }
}
