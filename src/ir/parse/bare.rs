//! Functions that were pasted without their module, as from a dump or from Compiler Explorer.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::{Kind, Parse};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::lexer::lex;
use crate::ir::name::canonical;
use crate::ir::{Function, Module, Type};

type Token<'a> = (Kind, &'a str, Range<usize>);

/// A bare function, made into a module.
pub struct Completed {
    /// Each line of the original keeps its number.
    pub text: String,
    /// What was missing, and what was done about it.
    pub note: String,
}

/// Drops the metadata that `text` lacks, and declares the functions and variables that it lacks.
/// `None` where it is a whole module, in which anything undefined is a mistake.
pub fn complete(text: &str) -> Option<Parse<Completed>> {
    let marks_a_module = ["target ", "source_filename", "attributes #", "!"];
    if text.lines().any(|line| marks_a_module.iter().any(|it| line.trim_start().starts_with(it))) {
        return None;
    }
    if let Some((name, span)) = missing_type(text) {
        let message =
            format!("the layout of {name} cannot be guessed: paste its line `{name} = type …` too");
        return Some(Err(SourceError::new(span, message)));
    }
    let mut text = text.to_owned();
    let had_metadata = drop_metadata(&mut text);
    let missing = missing_globals(&text);
    let mut lacks =
        Vec::from_iter(had_metadata.then(|| "its metadata, which is left out".to_owned()));
    if !missing.is_empty() {
        let names = Vec::from_iter(missing.keys().take(4).map(|it| format!("@{it}"))).join(", ");
        let more = if missing.len() > 4 { " and more" } else { "" };
        lacks.push(format!("{names}{more}, of which nothing is assumed"));
    }
    text.push('\n');
    for (name, called_at) in missing {
        _ = match called_at.and_then(|it| it.signature()) {
            Some((result, params, is_variadic)) => {
                let params =
                    params.iter().map(Type::to_string).chain(is_variadic.then(|| "...".into()));
                writeln!(text, "declare {result} @{name}({})", Vec::from_iter(params).join(", "))
            }
            None => writeln!(text, "@{name} = external global [0 x i8]"),
        };
    }
    let note = format!("this is a function without its module. It lacks {}", lacks.join(", and "));
    (!lacks.is_empty()).then_some(Ok(Completed { text, note }))
}

/// Drops each attachment and debug record that names a node. Returns whether there was any.
fn drop_metadata(text: &mut String) -> bool {
    let tokens: Vec<_> = lex(text).collect();
    let mut blanks = Vec::new();
    for (index, (_, node)) in tokens.iter().enumerate().filter(|it| it.1.0 == Kind::MetadataId) {
        let start = text[..node.start].rfind('\n').map_or(0, |it| it + 1);
        let end = text[node.end..].find(['\r', '\n']).map_or(text.len(), |it| node.end + it);
        blanks.extend(match &tokens[..index] {
            _ if text[start..end].contains("@llvm.") && text[start..end].contains("(metadata ") => {
                Some(start..end)
            }
            _ if text[start..end].trim_start().starts_with("#dbg_") => Some(start..end),
            [.., (_, before), (Kind::MetadataName, _)] if &text[before.clone()] == "," => {
                Some(before.start..node.end)
            }
            [.., (Kind::MetadataName, name)] => Some(name.start..node.end),
            _ => None,
        });
    }
    blanks.dedup_by(|next: &mut Range<usize>, last| next.start < last.end);
    blanks.iter().rev().for_each(|range| text.replace_range(range.clone(), ""));
    !blanks.is_empty()
}

/// The first name that stands where only a type can, and is not defined.
fn missing_type(text: &str) -> Option<(&str, Span)> {
    let tokens: Vec<_> =
        lex(text).map(|(kind, range)| (kind, &text[range.clone()], range)).collect();
    let defined: IndexSet<_> =
        tokens.windows(3).filter(|it| it[2].1 == "type").map(|it| it[0].1).collect();
    let leads_to_type = |word: &str| {
        matches!(word, "getelementptr" | "inbounds" | "nuw" | "nusw" | "alloca" | "load" | "x")
    };
    let is_missing = |it: &&[Token]| {
        leads_to_type(it[0].1) && it[1].0 == Kind::Local && !defined.contains(it[1].1)
    };
    tokens.windows(2).find(is_missing).map(|it| (it[1].1, it[1].2.clone().into()))
}

/// Each global that is named and not defined, with its type if it is called.
fn missing_globals(text: &str) -> IndexMap<Symbol, Option<Type>> {
    let globals = |text: &str| {
        let names = lex(text).filter(|it| it.0 == Kind::Global);
        Vec::from_iter(names.map(|(_, range)| canonical(&text[range][1..])))
    };
    let mut missing: IndexMap<_, _> = globals(text).into_iter().map(|it| (it, None)).collect();
    let definitions = text.lines().filter(|line| {
        ["define ", "declare ", "@"].iter().any(|it| line.trim_start().starts_with(it))
    });
    definitions
        .filter_map(|line| globals(line).first().copied())
        .for_each(|it| _ = missing.shift_remove(&it));
    missing.retain(|name, _| !name.starts_with("llvm."));
    let types = text.lines().filter(|line| line.contains(" = type ")).flat_map(|line| [line, "\n"]);
    let context = Module::parse(String::from_iter(types).into()).unwrap_or_default();
    let starts = lex(text).filter(|(_, range)| &text[range.clone()] == "define");
    for function in starts
        .filter_map(|(_, it)| Function::parse_dump(&Arc::from(&text[it.start..]), &context).ok())
    {
        for inst in function.insts().map(|it| &function[it]) {
            if let Some((ty, site)) =
                inst.callee_name().and_then(|it| missing.get_mut(&it)).zip(inst.op.call_site())
            {
                ty.get_or_insert(site.ty);
            }
        }
    }
    missing
}
