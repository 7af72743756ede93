//! Holds each module to the ones that `docs/architecture.md` lets it use.
#![cfg(test)]

use std::fs;
use std::path::Path;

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

/// The top-level modules that the code outside tests names, with the file that does.
fn uses(path: &Path) -> Vec<(String, String)> {
    if path.file_stem().is_some_and(|it| it == "tests") {
        return Vec::new();
    } else if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|it| uses(&it.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let word =
        |it: &str| it.trim_start().chars().take_while(char::is_ascii_lowercase).collect::<String>();
    let named = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    });
    named.filter(|it| !it.is_empty()).map(|it| (it, path.display().to_string())).collect()
}

/// Bales and quiet IR exist only for LLVM IR. All else in `view` is written once, over `Code`.
#[test]
fn the_rest_of_view_does_not_know_which_ir_it_shows() {
    fn check(path: &Path) -> usize {
        let is_for_ir =
            ["bales.rs", "brackets.rs", "quiet.rs", "tests.rs"].iter().any(|it| path.ends_with(it));
        if path.is_dir() {
            return fs::read_dir(path).unwrap().map(|it| check(&it.unwrap().path())).sum();
        } else if is_for_ir {
            return 0;
        }
        let text = fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for sign in ["crate::ir", "::Ir(", "::Mir("] {
            assert!(!code.contains(sign), "{} has `{sign}`", path.display());
        }
        1
    }
    assert!(check(Path::new("src/view")) > 30);
}

#[test]
fn no_module_uses_one_above_it() {
    let folders =
        fs::read_dir("src").unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir());
    let mut seen = 0;
    for folder in folders {
        let module = folder.file_name().unwrap().to_str().unwrap();
        let allowed = format!("{module} {}", may_use(module));
        for (used, file) in uses(&folder) {
            assert!(allowed.split(' ').any(|it| it == used), "{file} uses `{used}`");
            seen += 1;
        }
    }
    assert!(seen > 500, "only {seen} uses were found");
}
