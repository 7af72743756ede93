//! `<ctype.h>` in the "C" locale, as functions and as the tables that glibc's macros read.

use crate::check::interpret::runtime::{Library, Modelled, integer};
use crate::check::interpret::{Eval, Interpreter, Pointer, Val};
use crate::ir::Type;

/// Each class with its bit in glibc's table, and its test.
type Class = (&'static str, u16, fn(&u8) -> bool);

const CLASSES: [Class; 12] = [
    ("isupper", 0x100, u8::is_ascii_uppercase),
    ("islower", 0x200, u8::is_ascii_lowercase),
    ("isalpha", 0x400, u8::is_ascii_alphabetic),
    ("isdigit", 0x800, u8::is_ascii_digit),
    ("isxdigit", 0x1000, u8::is_ascii_hexdigit),
    ("isspace", 0x2000, is_space),
    ("isprint", 0x4000, |it| (32..127).contains(it)),
    ("isgraph", 0x8000, u8::is_ascii_graphic),
    ("isblank", 1, |it| b" \t".contains(it)),
    ("iscntrl", 2, u8::is_ascii_control),
    ("ispunct", 4, u8::is_ascii_punctuation),
    ("isalnum", 8, u8::is_ascii_alphanumeric),
];

pub fn is_space(letter: &u8) -> bool {
    matches!(letter, b' ' | 9..=13)
}

fn classes_of(letter: i64) -> i64 {
    let is_in = |class: &&Class| u8::try_from(letter).is_ok_and(|it| class.2(&it));
    CLASSES.iter().filter(is_in).map(|it| i64::from(it.1)).sum()
}

fn lower(letter: i64) -> i64 {
    u8::try_from(letter).map_or(letter, |it| it.to_ascii_lowercase().into())
}

fn upper(letter: i64) -> i64 {
    u8::try_from(letter).map_or(letter, |it| it.to_ascii_uppercase().into())
}

impl Library<'_, '_> {
    pub(super) fn characters(&mut self, name: &str, shape: &str) -> Modelled {
        let value = match (name, shape) {
            // LLVM knows these three in every locale, and makes 1 of any true result.
            ("isdigit", "ii") => (48..58).contains(&self.signed(0)?).into(),
            ("isascii", "ii") => (0..128).contains(&self.signed(0)?).into(),
            ("toascii", "ii") => self.signed(0)? & 127,
            _ if !self.is_closed() => return Ok(None),
            ("tolower" | "towlower", "ii") => lower(self.signed(0)?),
            ("toupper" | "towupper", "ii") => upper(self.signed(0)?),
            (_, "ii")
                if let Some(class) =
                    CLASSES.iter().find(|it| it.0 == name.replacen("isw", "is", 1)) =>
            {
                classes_of(self.signed(0)?) & i64::from(class.1)
            }
            ("__ctype_b_loc", "p") => {
                let table = self.run.table_of_classes()?;
                return self.run.pointer_to_table("ctype_b_loc", table).map(Some);
            }
            ("__ctype_tolower_loc", "p") => {
                let table = self.run.character_table("ctype_tolower", 4, lower)?;
                return self.run.pointer_to_table("ctype_tolower_loc", table).map(Some);
            }
            ("__ctype_toupper_loc", "p") => {
                let table = self.run.character_table("ctype_toupper", 4, upper)?;
                return self.run.pointer_to_table("ctype_toupper_loc", table).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(value.into())))
    }
}

impl Interpreter<'_> {
    pub fn table_of_classes(&mut self) -> Eval<Pointer> {
        self.character_table("ctype_b", 2, classes_of)
    }

    /// The entry for 0 of a table that is indexed from -128 to 255, and has `size` bytes for each.
    fn character_table(
        &mut self,
        name: &'static str,
        size: u64,
        entry: fn(i64) -> i64,
    ) -> Eval<Pointer> {
        let field = |index: u64| (index * size, integer(size, entry(index as i64 - 128) as u64));
        let fields = |_: &mut Self| Ok((0..384).map(field).collect());
        Ok(self.library_object(name, (384 * size, true), fields)?.plus(128 * size))
    }

    fn pointer_to_table(&mut self, name: &'static str, table: Pointer) -> Eval<Val> {
        let fields = |_: &mut Self| Ok(vec![(0, (Type::PTR, Val::Pointer(table)))]);
        self.library_object(name, (8, true), fields).map(Val::Pointer)
    }
}
