//! Holds each module to the ones that `docs/architecture.md` lets it use.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

const BELOW_WALK: &str = "body arch ir mir";

/// The interfaces name a few types of `body` and `walk`, which `engine` and `view` return.
fn may_use(module: &str) -> String {
    match module {
        "body" | "arch" => String::new(),
        "ir" => "body arch".into(),
        "mir" => "body arch ir".into(),
        "analysis" | "walk" => BELOW_WALK.into(),
        "toolchain" => format!("{BELOW_WALK} walk"),
        "verify" => format!("{BELOW_WALK} analysis"),
        "passes" => format!("{BELOW_WALK} analysis verify walk"),
        "check" => format!("{BELOW_WALK} analysis verify walk toolchain"),
        "engine" => format!("{BELOW_WALK} analysis verify walk toolchain passes check"),
        "view" => "body ir analysis walk".into(),
        "export" => "body walk engine view".into(),
        "tui" => "body walk engine view export".into(),
        "cli" => "body walk engine view export tui".into(),
        _ => panic!("`{module}` has no place among the layers"),
    }
}

/// The parts of the two largest modules, lowest first. Each may use only those before it.
const PARTS_IN_ORDER: [(&str, &str); 2] = [
    (
        "check",
        "effort claim semantics interpret program prove test checker correspondence steps modules \
         machine",
    ),
    (
        "engine",
        "watch parallel destination finding walk_file input functions locations source walk \
         source_lines redaction undefined report commands session open",
    ),
];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|it| it.unwrap().path())
}

/// The files at or below `path`, apart from those of tests.
fn files(path: &Path) -> Vec<PathBuf> {
    if path.file_stem().is_some_and(|it| it == "tests") {
        Vec::new()
    } else if path.is_dir() {
        entries(path).flat_map(|it| files(&it)).collect()
    } else {
        vec![path.to_owned()]
    }
}

/// The text of a file, without its tests and its lines of comment.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The paths that `text` starts with: one, or all those of a tree such as `a::{b, c::d}`.
fn paths(text: &str) -> Vec<Vec<&str>> {
    let (mut found, mut path, mut open_braces) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = text;
    loop {
        let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        path.push(&rest[..end]);
        rest = &rest[end..];
        if let Some(inside) = rest.strip_prefix("::{") {
            open_braces.push(path.len());
            rest = inside.trim_start();
        } else if let Some(next) = rest.strip_prefix("::") {
            rest = next;
        } else {
            found.push(path.clone());
            loop {
                let Some(&shared) = open_braces.last() else { return found };
                let (passed, next) = rest.split_at(rest.find([',', '}']).unwrap() + 1);
                rest = next.trim_start();
                if passed.ends_with('}') {
                    open_braces.pop();
                } else if !rest.starts_with('}') {
                    path.truncate(shared);
                    break;
                }
            }
        }
    }
}

/// What `file` names through `crate::` or `super::`, each as a path from the root of the crate.
fn uses(file: &Path) -> Vec<Vec<String>> {
    let (code, stem) = (code(file), file.with_extension(""));
    let own = stem.iter().skip(1).map(|it| it.to_str().unwrap()).filter(|it| *it != "mod");
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let starts = starts.filter(|(at, _)| !code[..*at].ends_with("::"));
    let from_root = |path: Vec<&str>| {
        let mut resolved = Vec::from_iter(own.clone().map(String::from));
        for name in path {
            match name {
                "crate" => resolved.clear(),
                "super" => _ = resolved.pop(),
                _ => resolved.push(name.to_owned()),
            }
        }
        resolved
    };
    starts.flat_map(|(at, _)| paths(&code[at..])).map(from_root).collect()
}

/// Bales and quiet IR exist only for LLVM IR. All else in `view` is written once, over `Code`.
#[test]
fn the_rest_of_view_does_not_know_which_ir_it_shows() {
    let mut files = files(Path::new("src/view"));
    files.retain(|file| {
        !["bales.rs", "brackets.rs", "quiet.rs"].iter().any(|it| file.ends_with(it))
    });
    assert!(files.len() > 30);
    for file in files {
        for sign in ["crate::ir", "::Ir(", "::Mir("] {
            assert!(!code(&file).contains(sign), "{} has `{sign}`", file.display());
        }
    }
}

#[test]
fn no_module_uses_one_above_it() {
    let mut seen = 0;
    for folder in entries(Path::new("src")).filter(|it| it.is_dir()) {
        let module = folder.file_name().unwrap().to_str().unwrap();
        let allowed = format!("{module} {}", may_use(module));
        for file in files(&folder) {
            for path in uses(&file) {
                let used = &path[0];
                assert!(
                    allowed.split(' ').any(|it| it == used),
                    "{} uses `{used}`",
                    file.display()
                );
                seen += 1;
            }
        }
    }
    assert!(seen > 500, "only {seen} uses were found");
}

#[test]
fn no_part_of_check_or_engine_uses_a_later_one() {
    for (module, order) in PARTS_IN_ORDER {
        let folder = Path::new("src").join(module);
        let root = code(&folder.join("mod.rs"));
        let exports = Vec::from_iter(root.split("pub use ").skip(1).flat_map(paths));
        let rank = |part: &str| order.split(' ').position(|it| it == part);
        let mut seen = 0;
        for file in files(&folder).into_iter().filter(|it| *it != folder.join("mod.rs")) {
            let part = file.iter().nth(2).unwrap().to_str().unwrap().trim_end_matches(".rs");
            let own = rank(part).unwrap_or_else(|| panic!("`{part}` has no place in `{module}`"));
            for path in uses(&file).iter().filter(|it| it[0] == module && it.len() > 1) {
                let export = exports.iter().find(|it| it.last() == Some(&&*path[1]));
                let used = export.map_or(&*path[1], |it| it[0]);
                assert!(rank(used) <= Some(own), "{} uses `{used}`", file.display());
                seen += 1;
            }
        }
        assert!(seen > 300, "only {seen} uses were found in `{module}`");
    }
}
