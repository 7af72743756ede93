//! The tokens of a rule file.

use logos::Logos;

use crate::body::{SourceError, Span};

/// What a token of a rule file is.
#[derive(Logos, Clone, Copy, PartialEq, Eq, Debug)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// A rule's name with its colon.
    #[regex(r"[a-z][a-z0-9_-]*:")]
    Label,
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"%[A-Za-z0-9_.]+")]
    Local,
    #[regex(r"@[A-Za-z0-9_.]+")]
    Global,
    #[regex(r"[0-9]+(\.[0-9]+)?")]
    Number,
    #[regex(r#""[^"\n]*""#)]
    Sentence,
    #[regex(r"=>|==|!=|&&|\|\||<<|[us](<|<=|>|>=|>>)|[-+*&|^~!?=,(){}\[\]]")]
    Sign,
    End,
}

/// One token of a rule file, with its place.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// Whether white space comes before it.
    pub is_spaced: bool,
}

/// The tokens in one part of `source`.
pub fn tokens(source: &str, within: Span) -> Result<Vec<Token<'_>>, SourceError> {
    let mut lexer = Kind::lexer(&source[..within.end as usize]);
    lexer.bump(within.start as usize);
    let token = |(kind, range): (Result<Kind, ()>, std::ops::Range<usize>)| {
        let span = Span::from(range);
        let text = span.of(source);
        let is_spaced = source[..span.start as usize].ends_with(char::is_whitespace);
        kind.map(|kind| Token { kind, text, span, is_spaced }).map_err(|()| {
            if text.starts_with('>') && source[..span.start as usize].ends_with('-') {
                let arrow = Span { start: span.start - 1, ..span };
                return SourceError::new(arrow, "a rule has no `->`. Did you mean `=>`?");
            }
            let problem = match text.chars().next() {
                Some('"') => "this sentence does not end on its line",
                Some('→' | '⇒' | '⟶' | '⟹') => {
                    "a rule has no such arrow. Did you mean `=>`?"
                }
                Some('<' | '>') => "say whether this is signed or unsigned, as in `s<` or `u>>`",
                _ => "this cannot be part of a rule",
            };
            SourceError::new(span, problem)
        })
    };
    lexer.spanned().map(token).collect()
}
