//! Splitting a line of MIR, or of assembly, for the screen.

use logos::Logos;

use crate::body::{Token, TokenClass};

#[derive(Logos, Clone, Copy)]
#[logos(skip r"[ \t\r\n]+")]
enum Kind {
    #[regex(r";.*", allow_greedy = true)]
    #[regex(r"/\*[^*]*\*/")]
    Comment,
    #[regex(r"%?bb\.[0-9]+[-a-zA-Z0-9_.$]*")]
    Block,
    #[regex(r"%(ir|ir-block|stack|fixed-stack|const|jump-table|subreg)\.[-a-zA-Z0-9_.$]+")]
    #[regex(r#"[@&]([-a-zA-Z0-9_.$]+|"[^"]*")"#)]
    Symbol,
    #[regex(r"[%$][a-zA-Z0-9_]+")]
    Register,
    #[regex(r":[a-z_][a-zA-Z0-9_]*")]
    Class,
    #[regex(r"-?[0-9][0-9a-fA-Fx]*")]
    Number,
    #[regex(r"![a-zA-Z0-9_.]+")]
    Metadata,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"[a-zA-Z_][-a-zA-Z0-9_.]*")]
    Word,
}

pub fn tokens(line: &str) -> Vec<Token> {
    // MIR's opcodes have capitals. A line that has none is assembly, and starts with its opcode.
    let is_assembly = !line.contains(|c: char| c.is_ascii_uppercase()) && !line.contains(':');
    // A block's lists stand among its instructions, and must not be taken for them.
    let is_list = ["successors:", "liveins:"].iter().any(|it| line.trim_start().starts_with(it));
    let mut has_opcode = false;
    let classify = |(kind, range): (Result<Kind, ()>, std::ops::Range<usize>)| {
        let is_opcode =
            is_assembly || line[range.clone()].contains(|c: char| c.is_ascii_uppercase());
        let class = match kind {
            _ if is_list => TokenClass::Comment,
            Ok(Kind::Comment) => TokenClass::Comment,
            Ok(Kind::Block) => TokenClass::Label,
            Ok(Kind::Symbol) => TokenClass::Global,
            Ok(Kind::Register) => TokenClass::Local,
            Ok(Kind::Class) => TokenClass::Type,
            Ok(Kind::Number) => TokenClass::Constant,
            Ok(Kind::Metadata) => TokenClass::Metadata,
            Ok(Kind::String) => TokenClass::String,
            Ok(Kind::Word) if is_opcode && !std::mem::replace(&mut has_opcode, true) => {
                TokenClass::Opcode
            }
            Ok(Kind::Word) => TokenClass::Keyword,
            Err(()) => TokenClass::Punctuation,
        };
        Token { range, class }
    };
    Kind::lexer(line).spanned().map(classify).collect()
}
