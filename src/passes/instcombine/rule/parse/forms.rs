//! `for OP in (and, or)`: one rule that stands for several forms, made by replacing words.

use super::super::lexer::{Kind, Token};
use super::{Parse, Parser};

/// How many forms one rule may have.
const MAX_FORMS: usize = 256;

/// What each word of a `for` stands for in one form.
#[derive(Clone, Default)]
pub struct Form<'a>(Vec<(&'a str, Vec<Token<'a>>)>);

impl<'a> Form<'a> {
    /// A replacement takes the place of its word, so that an error in it points at that word.
    pub fn spell(&self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut spelled = Vec::with_capacity(tokens.len());
        for &token in tokens {
            match self.meaning(token.text) {
                None => spelled.push(token),
                Some(meaning) => spelled.extend(meaning.iter().enumerate().map(|(index, &it)| {
                    let is_first = index == 0 && it.text != ",";
                    let is_spaced = if is_first { token.is_spaced } else { it.is_spaced };
                    Token { span: token.span, is_spaced, ..it }
                })),
            }
        }
        spelled
    }

    pub fn meaning(&self, word: &str) -> Option<&[Token<'a>]> {
        self.0.iter().find(|(name, _)| *name == word).map(|(_, tokens)| &tokens[..])
    }
}

impl<'a> Parser<'a> {
    /// Reads any number of `for` clauses, and gives every combination of their rows.
    pub(super) fn forms(&mut self) -> Parse<Vec<Form<'a>>> {
        let mut forms = vec![Form::default()];
        while self.eat("for") {
            let rows = self.rows()?;
            if forms.len() * rows.len() > MAX_FORMS {
                return self.fail(format!("a rule has at most {MAX_FORMS} forms"));
            }
            let mut longer = Vec::new();
            for (form, row) in forms.iter().flat_map(|form| rows.iter().map(move |row| (form, row)))
            {
                let row = row.0.iter().map(|(name, tokens)| (*name, form.spell(tokens)));
                let form = Form(form.0.iter().cloned().chain(row).collect());
                if form.0.iter().any(|(_, tokens)| tokens.len() > super::MAX_TOKENS) {
                    return self.fail("this rule is too long");
                }
                longer.push(form);
            }
            forms = longer;
        }
        Ok(forms)
    }

    /// `A B in (a1 b1, a2 b2)`.
    fn rows(&mut self) -> Parse<Vec<Form<'a>>> {
        let mut names = vec![self.take(Kind::Word, "a word to replace")?.text];
        while !self.eat("in") {
            names.push(self.take(Kind::Word, "`in`")?.text);
        }
        self.expect("(")?;
        let mut rows = Vec::new();
        while rows.is_empty() || self.eat(",") {
            let row = names.iter().map(|&name| Ok((name, self.replacement(name)?)));
            rows.push(Form(row.collect::<Parse<_>>()?));
        }
        self.expect(")")?;
        Ok(rows)
    }

    /// One token, a negative number, or any tokens in braces.
    fn replacement(&mut self, name: &str) -> Parse<Vec<Token<'a>>> {
        let first = self.advance();
        match first.text {
            "," | ")" | "" => self.fail(format!("expected what `{name}` stands for")),
            "-" if self.peek().kind == Kind::Number => Ok(vec![first, self.advance()]),
            "{" => {
                let Some(length) = self.rest.iter().position(|it| it.text == "}") else {
                    return self.fail("this `{` is not closed");
                };
                let tokens = (0..length).map(|_| self.advance()).collect();
                self.advance();
                Ok(tokens)
            }
            _ => Ok(vec![first]),
        }
    }
}
