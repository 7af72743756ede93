//! The standard library of C++ or Rust as LLVM IR, for the functions that the interpreter has no
//! model of.
//!
//! The user's own compiler makes it, so its layouts are those that the program was compiled for.
//! Rust ships the bitcode of its library, and libstdc++ has its strings and streams as templates.

use std::fs;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{FrontEnd, Limits, Scratch, SourceLanguage};
use crate::ir;

const TEMPLATES: &str = "
#include <complex>
#include <iomanip>
#include <sstream>
#include <string>
namespace std {
template class basic_string<char>;
template class basic_string<wchar_t>;
template class basic_streambuf<char>;
template class basic_stringbuf<char>;
template class basic_ios<char>;
template class basic_istream<char>;
template class basic_ostream<char>;
template class basic_iostream<char>;
template class basic_istringstream<char>;
template class basic_ostringstream<char>;
template class basic_stringstream<char>;
template istream &ws(istream &);
template istream &operator>>(istream &, char &);
template ostream &operator<<(ostream &, const complex<double> &);
template ostream &endl(ostream &);
template ostream &flush(ostream &);
template ostream &operator<<(ostream &, char);
template ostream &operator<<(ostream &, const char *);
template ostream &operator<<(ostream &, const string &);
template ostream &operator<<(ostream &, _Setw);
template ostream &operator<<(ostream &, _Setprecision);
template ostream &operator<<(ostream &, _Setfill<char>);
template class allocator<char>;
template class allocator<wchar_t>;
}
";

/// The user's flags that choose which library there is.
const LIBRARY_FLAGS: [&str; 7] =
    ["--target=", "--sysroot=", "--gcc-", "-stdlib=", "-std=c++2", "-std=gnu++2", "-Cpanic="];

/// The library of one compiler. It takes some seconds to make, so that waits until it is needed.
pub struct StandardLibrary {
    front_end: Arc<dyn FrontEnd>,
    language: SourceLanguage,
    module: OnceLock<Option<ir::Module>>,
}

impl StandardLibrary {
    pub fn new(front_end: Arc<dyn FrontEnd>, language: SourceLanguage) -> StandardLibrary {
        StandardLibrary { front_end, language, module: OnceLock::new() }
    }

    /// `None` if the compiler cannot make it.
    pub fn module(&self) -> Option<&ir::Module> {
        let make = || ir::Module::parse(for_linking(&self.compile().ok()?).into()).ok();
        self.module.get_or_init(make).as_ref()
    }

    fn compile(&self) -> Result<String> {
        let is_about_library = |flag: &&str| LIBRARY_FLAGS.iter().any(|it| flag.starts_with(it));
        let flags = self.front_end.flags().iter().map(String::as_str);
        let mut args = Vec::from_iter(flags.filter(is_about_library));
        let (tool, limits) = (self.front_end.tool(), Limits::default());
        if self.language == SourceLanguage::C {
            args.extend("-xc++ -w -O1 -Xclang -disable-llvm-passes".split(' '));
            args.extend(["-S", "-emit-llvm", "-o", "-", "-"]);
            return tool.output(&args, TEMPLATES, &limits);
        }
        // rustc merges the bitcode of the crates only on its way to a file that can be linked.
        let scratch = Scratch::new()?;
        let folder = scratch.path().to_string_lossy();
        args.extend("--crate-type=staticlib --crate-name=library -Clto=fat".split(' '));
        args.extend(["-Cno-prepopulate-passes", "--emit=llvm-ir,link", "--out-dir", &folder, "-"]);
        tool.output(&args, "", &limits)?;
        Ok(fs::read_to_string(scratch.path().join("library.ll"))?)
    }
}

/// `module` without its debug information, and with names for its private variables that no program
/// has.
fn for_linking(module: &str) -> String {
    let private = FxHashSet::from_iter(module.lines().filter_map(private_variable));
    let mut text = String::new();
    for line in module.lines() {
        if line.trim_start().starts_with("#dbg_") {
            continue;
        } else if line.starts_with('!') && line.contains(" !DI") {
            // Instructions still mention the node.
            text.extend([line.split(' ').next().unwrap_or(line), " = !{}\n"]);
            continue;
        }
        // Every second piece is inside a string.
        for (index, piece) in line.split_inclusive('"').enumerate() {
            for (position, rest) in piece.split_inclusive('@').enumerate() {
                let name = rest.split([' ', ',', '(', ')', ']', '>']).next().unwrap_or(rest);
                if index % 2 == 0 && position > 0 && private.contains(name) {
                    text.push_str("library.");
                }
                text.push_str(rest);
            }
        }
        text.push('\n');
    }
    text
}

fn private_variable(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix('@')?.split_once(" = ")?;
    if rest.starts_with("private ") { Some(name) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_variables_are_renamed_but_not_inside_strings() {
        let module = "@0 = private constant [3 x i8] c\"@0 \"\n@t = global ptr @0\n";
        let renamed =
            "@library.0 = private constant [3 x i8] c\"@0 \"\n@t = global ptr @library.0\n";
        assert_eq!(for_linking(module), renamed);
    }
}
