//! clang's checks for undefined behaviour, without their runtime library.
//!
//! That library is often not installed, and the user's own link would have to name it. So each file
//! is given handlers of ours, which add the place of a failed check to a log and let the run go on.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::Scratch;

/// Each check that an optimizer gains from, with its handlers. A handler for the end of a function
/// does not return, and so cannot be among them.
const CHECKS: [(&str, &[&str]); 6] = [
    (
        "signed-integer-overflow",
        &["add_overflow", "sub_overflow", "mul_overflow", "negate_overflow"],
    ),
    ("integer-divide-by-zero", &["divrem_overflow"]),
    ("shift-exponent", &["shift_out_of_bounds"]),
    ("array-bounds", &["out_of_bounds"]),
    ("null,object-size", &["type_mismatch_v1"]),
    ("float-cast-overflow", &["float_cast_overflow"]),
];

/// It declares nothing that the user's own headers could declare in another way.
const PRELUDE: &str = r#"#ifdef __cplusplus
extern "C" {
#endif
#pragma clang system_header
void *__passwalk_open(const char *, const char *) __asm__("fopen");
int __passwalk_print(void *, const char *, ...) __asm__("fprintf");
int __passwalk_close(void *) __asm__("fclose");
struct __passwalk_place { const char *file; unsigned line, column; };
#define __PASSWALK_HANDLER(name) \
  __attribute__((weak, used, no_sanitize("undefined"))) \
  void __ubsan_handle_##name(struct __passwalk_place *place) { \
    static int has_logged; \
    void *log = has_logged ? 0 : __passwalk_open(__PASSWALK_LOG, "a"); \
    has_logged = 1; \
    if (!log) return; \
    __passwalk_print(log, #name " %u %u %s\n", place->line, place->column, place->file); \
    __passwalk_close(log); \
  }
"#;

/// Our handlers for the checks of clang's sanitizer, and the log that they write.
pub struct Sanitizer {
    header: PathBuf,
    log: PathBuf,
    _scratch: Scratch,
}

/// A check that has failed.
pub struct SanitizerReport {
    /// The end of its handler's name, such as `add_overflow`.
    pub handler: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Sanitizer {
    pub fn new() -> Result<Sanitizer> {
        let scratch = Scratch::new()?;
        let log = std::path::absolute(scratch.path().join("log"))?;
        let mut text = String::from("#define __PASSWALK_LOG \"");
        for byte in log.as_os_str().as_encoded_bytes() {
            write!(text, "\\{byte:03o}")?;
        }
        write!(text, "\"\n{PRELUDE}")?;
        for handler in CHECKS.iter().flat_map(|it| it.1) {
            writeln!(text, "__PASSWALK_HANDLER({handler})")?;
        }
        text.push_str("#ifdef __cplusplus\n}\n#endif\n");
        let header = std::path::absolute(scratch.write("handlers.h", text)?)?;
        Ok(Sanitizer { header, log, _scratch: scratch })
    }

    /// What clang has to be given, after the user's flags.
    pub fn flags(&self) -> Vec<String> {
        let checks = CHECKS.map(|it| it.0).join(",");
        vec![format!("-fsanitize={checks}"), "-include".into(), self.header.display().to_string()]
    }

    pub fn first_report(&self) -> Option<SanitizerReport> {
        let log = fs::read_to_string(&self.log).ok()?;
        let mut words = log.lines().next()?.splitn(4, ' ');
        let (handler, line, column) =
            (words.next()?.into(), words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(SanitizerReport { handler, file: words.next()?.into(), line, column })
    }
}
