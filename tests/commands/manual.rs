//! The commands that the manual shows, and the help that the program prints.

use std::fs;

use crate::common::{command, files, passwalk, read};

/// Stands for whatever file of IR an example names.
const MODULE: &str = "define i32 @f(i32 %x) {\n %y = mul i32 %x, 4\n ret i32 %y\n}\n\
                      define i32 @main() {\n %a = add i32 1, 2\n %b = call i32 @f(i32 %a)\n ret i32 %b\n}\n";

#[test]
#[ignore = "needs clang, opt and llc 22"]
fn every_command_in_a_shell_example_runs() {
    let folder = tempfile::tempdir().unwrap();
    let bales = read("samples/bales.ll");
    let rules = "cancel: xor %x, %x => 0\n  \"It cancels.\"\n";
    for (name, text) in [
        ("bug.ll", MODULE),
        ("f.ll", MODULE),
        ("file.ll", MODULE),
        ("test.ll", &format!("; RUN: opt -passes=instcombine -S %s\n{MODULE}")),
        ("f.c", "int f(int x) { return x * 8; }"),
        ("f.rs", "#[no_mangle] pub fn parse(x: u8) -> u8 { x.wrapping_sub(48) }"),
        ("kernel.ll", &bales),
        ("mine.rules", rules),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    fs::copy("samples/lvn.py", folder.path().join("lvn.py")).unwrap();
    let help = passwalk(&["--help"]).ok();
    let mut ran = 0;
    for page in files("docs", "md").into_iter().chain(["README.md".into()]).map(read) {
        let examples =
            page.split("```sh\n").skip(1).flat_map(|it| it.split("```").next().unwrap().lines());
        for line in examples.filter_map(|it| it.strip_prefix("passwalk ")) {
            let mut args = shlex::split(line.split(" > ").next().unwrap()).unwrap();
            // The debugger needs a terminal, and takes the same arguments as `trace`.
            if !help.contains(&format!("\n  {} ", args[0])) {
                args.insert(0, "trace".into());
            }
            let own = |it: &String| {
                fs::canonicalize(it).ok().filter(|it| it.is_file()).unwrap_or(it.into())
            };
            let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
            let output = passwalk.current_dir(&folder).args(args.iter().map(own)).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            ran += 1;
        }
    }
    assert!(ran > 12, "only {ran} commands were found");
}

#[test]
fn the_man_page_and_the_completions_have_the_options_of_subcommands() {
    assert!(passwalk(&["man"]).ok().contains(r"stop\-after"));
    for shell in ["bash", "zsh", "fish"] {
        assert!(passwalk(&["completions", shell]).ok().contains("stop-after"), "{shell}");
    }
}
