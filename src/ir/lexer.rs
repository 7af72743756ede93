//! The tokens of LLVM IR.

use logos::Logos;

/// What a token of LLVM IR is.
#[derive(Logos, Clone, Copy, PartialEq, Eq, Debug)]
#[logos(skip r"[ \t\r\n\x00\x0c]+")]
#[logos(subpattern name = r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")]
#[logos(subpattern string = r#""[^"]*""#)]
pub enum Kind {
    #[regex(r";[^\r\n]*", allow_greedy = true)]
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    Comment,
    #[regex(r"%((?&name)|(?&string)|[0-9]+)")]
    Local,
    #[regex(r"@((?&name)|(?&string)|[0-9]+)")]
    Global,
    #[regex(r"\$((?&name)|(?&string))")]
    Comdat,
    /// A block's label, or a field's name, with its colon.
    #[regex(r"([-a-zA-Z$._0-9]+|(?&string)):")]
    Label,
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex(r"![0-9]+")]
    MetadataId,
    #[regex(r"#[0-9]+")]
    Group,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex(r"(?&string)")]
    String,
    #[regex(r"-?[0-9]+")]
    #[regex(r"[us]0x[0-9A-Fa-f]+", priority = 20)]
    Int,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"0x[KLMHR]?[0-9A-Fa-f]+")]
    #[regex(r"f0x[0-9A-Fa-f]+", priority = 20)]
    #[regex(r"[-+]?0x[0-9A-Fa-f]+\.[0-9A-Fa-f]*[pP][-+]?[0-9]+")]
    #[regex(r"[-+](inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))")]
    Float,
    #[regex(r"[a-zA-Z_][a-zA-Z_0-9]*")]
    Word,
    #[token("...")]
    Ellipsis,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[,=*!|:]")]
    Sign,
    /// Anything else.
    Stray,
    End,
}

/// The tokens of `text`, comments included.
pub fn lex(text: &str) -> impl Iterator<Item = (Kind, std::ops::Range<usize>)> + '_ {
    Kind::lexer(text).spanned().map(|(kind, range)| (kind.unwrap_or(Kind::Stray), range))
}
