//! Cutting a string at its separators.

use crate::check::interpret::runtime::{Library, Modelled, null};
use crate::check::interpret::{Eval, Pointer, Val};

impl Library<'_, '_> {
    pub(super) fn tokens(&mut self, name: &str, shape: &str) -> Modelled {
        Ok(Some(match (name, shape) {
            _ if !self.is_closed() => return Ok(None),
            ("strtok", "ppp") => {
                let (token, rest) = self.next_token(|it| Ok(it.run.runtime.c.token_rest))?;
                self.run.runtime.c.token_rest = rest;
                token
            }
            ("strtok_r", "pppp") => {
                let (token, rest) = self.next_token(|it| it.get_pointer(it.pointer(2)?))?;
                self.put_pointer(self.pointer(2)?, rest).map(|()| token)?
            }
            ("strsep", "ppp") => {
                let token = self.get_pointer(self.pointer(0)?)?;
                if token.address != 0 {
                    let (end, was_cut) = self.cut_at_separator(token)?;
                    let rest = if was_cut { end.plus(1) } else { Pointer::default() };
                    self.put_pointer(self.pointer(0)?, rest)?;
                }
                Val::Pointer(token)
            }
            _ => return Ok(None),
        }))
    }

    /// The next token, and where the search goes on. Without a string, it goes on at `saved`.
    fn next_token(&mut self, saved: fn(&mut Self) -> Eval<Pointer>) -> Eval<(Val, Pointer)> {
        let (given, separators) = (self.pointer(0)?, self.string(1)?);
        let rest = if given.address == 0 { saved(self)? } else { given };
        let (skipped, first) = self.scan(rest, 1, |it| !separators.contains(&(it as u8)))?;
        let token = rest.plus(skipped);
        let (end, was_cut) = self.cut_at_separator(token)?;
        Ok((if first == 0 { null() } else { Val::Pointer(token) }, end.plus(was_cut.into())))
    }

    /// Ends `token` at the first of the separators in the second argument. Gives its end, and whether
    /// a separator was there.
    fn cut_at_separator(&mut self, token: Pointer) -> Eval<(Pointer, bool)> {
        let separators = self.string(1)?;
        let (length, found) = self.scan(token, 1, |it| separators.contains(&(it as u8)))?;
        if found != 0 {
            self.put_number(token.plus(length), 1, 0)?;
        }
        Ok((token.plus(length), found != 0))
    }
}
