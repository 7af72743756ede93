//! What a lesson can reach, and what an export gives away.
#![cfg(unix)]

use std::fs;
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use crate::common::{Ran, command, files, passwalk, read};

const SECRET: &str = "hunter2";
const FUNCTION: &str = "int f(int x) { int y = x * 8; return y; }\n";

/// A home with a folder `course`, where passwalk runs, and a secret beside that.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Home {
        let home = Home(tempfile::tempdir().unwrap());
        home.write("../private/notes.txt", &format!("\"{SECRET}\"\n")).write("empty", "");
        symlink("../private/notes.txt", home.path("link.txt")).unwrap();
        symlink("../private", home.path("linked")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("course").join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Home {
        fs::create_dir_all(self.path("")).unwrap();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn lesson(&self, sample: &str, more: &str) -> &Home {
        self.write(
            "a.lesson",
            &format!("title = 't'\nsample = '{sample}'\n{more}\n[[note]]\ntext = 'x'"),
        )
    }

    fn run(&self, line: &str) -> Ran {
        let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
        let path = format!("{}:{}", self.path("../bin").display(), std::env::var("PATH").unwrap());
        passwalk.current_dir(self.path("")).env("PATH", path).env("PASSWORD", SECRET);
        passwalk.env("CPATH", self.path("../private"));
        let output = passwalk.args(line.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The text of a file, unpacked if it is a walk.
    fn exported(&self, name: &str) -> String {
        let (bytes, mut text) = (fs::read(self.path(name)).unwrap(), String::new());
        match bytes.strip_prefix(b"passwalk walk 1\n") {
            Some(packed) => flate2::read::GzDecoder::new(packed).read_to_string(&mut text),
            None => (&bytes[..]).read_to_string(&mut text),
        }
        .unwrap();
        text
    }

    #[track_caller]
    fn assert_no_export_names_the_folder(&self, arguments: &str) {
        let folder = self.0.path().file_name().unwrap().to_str().unwrap();
        for name in ["out.walk", "out.html", "out.dot"] {
            self.run(&format!("export {arguments} -o {name}")).ok();
            assert!(!self.exported(name).contains(folder), "{}", self.exported(name));
        }
    }
}

#[test]
fn a_lesson_reads_no_sample_outside_its_folder() {
    let home = Home::new();
    let absolute = home.path("../private/notes.txt").display().to_string();
    let names =
        ["../private/notes.txt", "link.txt", "linked/notes.txt", &absolute, "~/a.ll", "../none"];
    for name in names {
        for (sample, more) in [(name, String::new()), ("a.c", format!("compiled = '{name}'"))] {
            let said = home.lesson(sample, &more).run("trace a.lesson").refused();
            assert!(
                said.contains("outside the lesson's folder") && !said.contains(SECRET),
                "{said}"
            );
        }
    }
    symlink("part/a.ll", home.path("near.ll")).unwrap();
    home.write("part/a.ll", &read("samples/algebra.ll"));
    for name in ["part/a.ll", "part/../part/a.ll", "near.ll"] {
        assert!(home.lesson(name, "").run("trace a.lesson").ok().contains("mul-to-shl"));
    }
}

#[test]
fn a_lesson_starts_no_program_unless_the_user_agrees() {
    let home = Home::new();
    for program in ["../bin/clang-999", "../bin/opt-999", "../bin/rustc"] {
        home.write(program, "#!/bin/sh\ntouch started");
        fs::set_permissions(home.path(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let without_config = format!("--config {}", home.path("empty").display());
    fs::write(home.path("a.bc"), b"BC\xc0\xde").unwrap();
    for sample in ["a.c", "a.rs", "a.bc"] {
        home.write("a.c", FUNCTION).write("a.rs", "pub fn f() {}").lesson(sample, "");
        let said = home.run(&format!("trace a.lesson {without_config}")).refused();
        assert!(said.contains("--allow-compiler") && !home.path("started").exists(), "{said}");
        home.run(&format!("trace a.lesson --allow-compiler {without_config}"));
        fs::remove_file(home.path("started")).unwrap();
    }
    home.write("a.ll", &read("samples/variables.ll")).lesson("a.c", "compiled = 'a.ll'");
    let trace = home.run(&format!("trace a.lesson {without_config}")).ok();
    assert!(trace.contains("mem2reg") && !home.path("started").exists(), "{trace}");
}

#[test]
#[ignore = "needs clang-22"]
fn a_lessons_c_sees_only_its_folder_and_the_systems_headers() {
    let home = Home::new();
    let absolute = home.path("../private/notes.txt").display().to_string();
    home.lesson("a.c", "");
    for name in ["../private/notes.txt", "link.txt", "linked/notes.txt", &absolute, "notes.txt"] {
        for directive in ["#embed", "#include"] {
            home.write(
                "a.c",
                &format!("char text[] = {{\n{directive} \"{name}\"\n}};\n{FUNCTION}"),
            );
            let said = home.run("run a.lesson --cc clang-22").refused();
            assert!(said.contains("not found") && !said.contains(SECRET), "{said}");
        }
        home.write("a.c", &format!("#if __has_include(\"{name}\")\n#error\n#endif\n{FUNCTION}"));
        home.run("run a.lesson --cc clang-22").ok();
    }
    home.write(
        "part/own.h",
        "#include <stdio.h>\n#include <stddef.h>\nconst char *own = __FILE__;",
    );
    home.write("part/b.cpp", &format!("#include <vector>\n#include \"../part/own.h\"\n{FUNCTION}"));
    home.write("a.c", &format!("#include \"part/own.h\"\n{FUNCTION}"));
    let module = home.run("run a.lesson --allow-compiler").ok();
    assert!(module.contains("c\"part/own.h") && !module.contains("passwalk-"), "{module}");
    assert!(
        home.lesson("part/b.cpp", "").run("run a.lesson --allow-compiler").ok().contains("shl")
    );
}

#[test]
#[ignore = "needs rustc"]
fn a_lessons_rust_gets_neither_the_environment_nor_other_files() {
    let home = Home::new();
    let absolute = format!("include_str!({:?})", home.path("../private/notes.txt"));
    let run = |text: &str| {
        home.write("a.rs", &format!("#[no_mangle] pub fn f() -> &'static str {{ {text} }}"));
        home.lesson("a.rs", "").run("run a.lesson --allow-compiler")
    };
    let leaks = [
        "env!(\"PASSWORD\")",
        "option_env!(\"PASSWORD\").unwrap()",
        "compile_error!(env!(\"PASSWORD\"))",
        "include_str!(\"../private/notes.txt\")",
        "include!(\"link.txt\")",
        &absolute,
    ];
    for leak in leaks {
        let said = run(leak).refused();
        assert!(!said.contains(SECRET), "{said}");
    }
    home.write("own text.txt", "harmless");
    assert!(run("include_str!(\"own text.txt\")").ok().contains("harmless"));
    home.write("rust-toolchain.toml", "");
    assert!(run("\"\"").refused().contains("would choose the compiler"));
}

#[test]
fn an_export_of_one_function_holds_nothing_of_the_others() {
    let home = Home::new();
    let last = "define i32 @unrelated_step(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n";
    home.write("a.ll", &(read("tests/extract/entities.ll") + last));
    let second = "---\nname: unrelated\nbody: |\n  bb.0:\n    PseudoRET\n...\n";
    let mir = "--- |\n  @g = global i32 0\n  @unrelated_data = global i32 0\n  \
               define void @chosen() { ret void }\n  define void @unrelated() { ret void }\n...\n\
               ---\nname: chosen\nbody: |\n  bb.0:\n    $x10 = LUI target-flags(riscv-hi) @g\n    PseudoRET\n...\n";
    home.write("a.mir", &format!("{mir}{second}"));
    for (input, needed) in [("a.ll --skip unrelated_step:1", "@indirect = "), ("a.mir", "@g = ")] {
        for name in ["out.html", "out.dot", "out.walk"] {
            home.run(&format!("export {input} --function chosen -o {name}")).ok();
            assert!(!home.exported(name).contains("unrelated"), "{}", home.exported(name));
        }
        assert!(home.exported("out.walk").contains(needed));
    }
}

#[test]
fn the_walk_of_one_function_replays_as_in_the_whole_module() {
    let home = Home::new();
    let out = home.path("out.walk").display().to_string();
    for file in
        [files("samples", "ll"), files("samples", "mir"), files("tests/logs", "log")].concat()
    {
        let trace = passwalk(&["trace", &file, "--format=json"]).ok();
        let Some(step) = trace.lines().last() else { continue };
        let step: serde_json::Value = serde_json::from_str(step).unwrap();
        let only = format!("--function={}", step["function"].as_str().unwrap());
        passwalk(&["export", &file, &only, "-o", &out]).ok();
        assert_eq!(
            passwalk(&["trace", &out]).ok(),
            passwalk(&["trace", &file, &only]).ok(),
            "{file}"
        );
    }
}

#[test]
fn a_page_quotes_only_a_functions_own_source_from_the_inputs_folder() {
    let home = Home::new();
    let source = format!("// {SECRET}\nint quoted(int x) {{ return x * 2; }}\n");
    let page = |file: &str, flags: &str| {
        let module = format!(
            "define i8 @f(i8 %x) {{\n  %y = mul i8 %x, 2, !dbg !0\n  ret i8 %y\n}}\n\
             !0 = !DILocation(line: 2, scope: !1)\n!1 = distinct !DISubprogram(file: !2)\n\
             !2 = !DIFile(filename: \"{file}\", directory: \"\")\n"
        );
        home.write("a.ll", &module).write(file, &source);
        home.run(&format!("export a.ll -o out.html{flags}")).ok();
        home.exported("out.html")
    };
    let own = page("a.c", "");
    assert!(own.contains("int quoted") && !own.contains(SECRET));
    for (file, flags) in [("a.c", " --no-source"), ("../outside.c", ""), ("key.txt", "")] {
        assert!(!page(file, flags).contains("int quoted"), "{file}{flags}");
    }
}

#[test]
fn no_export_names_the_working_directory() {
    let home = Home::new();
    let file = home.path("a.ll").display().to_string();
    let module = format!(
        "; ModuleID = '{file}'\nsource_filename = \"{file}\"\n\
         @file = constant [{} x i8] c\"{file}\"\n\
         define i8 @f(i8 %x) {{\n  call void asm \"# {file}\", \"\"()\n  %y = mul i8 %x, 2\n  ret i8 %y\n}}\n\
         !llvm.commandline = !{{!0}}\n!0 = !{{!\"clang {file}\"}}\n",
        file.len()
    );
    home.write("a.ll", &module).assert_no_export_names_the_folder(&file);
}

#[test]
#[ignore = "needs clang-22, opt-22, llc-22 and rustc"]
fn no_export_of_compiled_source_names_the_working_directory() {
    let home = Home::new();
    home.write("a.c", &format!("#include <assert.h>\nvoid g(int x) {{ assert(x); }}\n{FUNCTION}"));
    home.write("a.rs", "#[no_mangle] pub fn f(x: i32, y: i32) -> i32 { x / y }");
    let [c, rust] = ["a.c", "a.rs"].map(|it| home.path(it).display().to_string());
    let with_llvm = format!("{c} --cc clang-22 --opt opt-22 --llc llc-22 --function g");
    let recorded = format!("{c} --cflags=-grecord-command-line");
    for arguments in ["a.c", "a.rs", &rust, &recorded, &with_llvm] {
        home.assert_no_export_names_the_folder(arguments);
    }
}

#[test]
#[ignore = "needs opt-16"]
fn a_name_stays_text_in_a_bug_report() {
    let home = Home::new();
    let source = format!("source_filename = {:?}\n", home.path("a.c"));
    home.write("a.ll", &(source + &read("tests/export/report-name.ll")));
    home.run("reduce a.ll --opt opt-16 --passes indvars -o report").ok();
    let report = home.exported("report/report.md");
    let prose = String::from_iter(report.split("\n````").step_by(2));
    assert!(report.contains("<img") && !prose.contains("<img"), "{report}");
    assert!(!report.contains(['\x1b', '\x07']) && !report.contains("course"), "{report}");
}
