//! Splitting a line of IR for the screen.

use super::lexer::{Kind, lex};
use super::parse::{is_constant_word, is_opcode, is_type_word};
use crate::body::{Token, TokenClass};

pub fn tokens(line: &str) -> Vec<Token> {
    let lexed: Vec<_> = lex(line).collect();
    let text_at = |at: Option<usize>| lexed.get(at?).map(|(_, range)| &line[range.clone()]);
    let is_phi = text_at(Some(2)) == Some("phi");
    let classify = |at: usize, kind: Kind, text: &str| match kind {
        Kind::Local if text_at(at.checked_sub(1)) == Some("label") => TokenClass::Label,
        Kind::Local if is_phi && text_at(Some(at + 1)) == Some("]") => TokenClass::Label,
        Kind::Local if looks_like_a_type(text) => TokenClass::Type,
        Kind::Local => TokenClass::Local,
        Kind::Global | Kind::Comdat => TokenClass::Global,
        Kind::Label if at == 0 => TokenClass::Label,
        Kind::Comment => TokenClass::Comment,
        Kind::MetadataName | Kind::MetadataId | Kind::Group | Kind::Summary => TokenClass::Metadata,
        Kind::DebugRecord => TokenClass::Metadata,
        Kind::String => TokenClass::String,
        Kind::Int | Kind::Float => TokenClass::Constant,
        Kind::Word if is_opcode(text) || text == "define" => TokenClass::Opcode,
        Kind::Word if is_type_word(text) || text == "x" => TokenClass::Type,
        Kind::Word if is_constant_word(text) => TokenClass::Constant,
        Kind::Word | Kind::Label => TokenClass::Keyword,
        _ => TokenClass::Punctuation,
    };
    let tokens = lexed.iter().cloned().enumerate();
    tokens
        .map(|(at, (kind, range))| Token { class: classify(at, kind, &line[range.clone()]), range })
        .collect()
}

/// One line cannot tell a type from a value, but clang's names for types can.
fn looks_like_a_type(local: &str) -> bool {
    let name = local.trim_start_matches(['%', '"']);
    ["struct.", "class.", "union."].iter().any(|start| name.starts_with(start))
}
