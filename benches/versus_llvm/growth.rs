//! What ten times the input costs, for each way in which a module can be large.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use tempfile::NamedTempFile;

use crate::PASSWALK;
use crate::cost::{Cost, in_turns, print_heading, print_row};
use crate::debugger::Debugger;

/// In pieces, each of which gives instcombine something to do.
const SIZES: [usize; 2] = [5_000, 50_000];

/// Writes a module of so many pieces.
type Shape = fn(&mut dyn Write, usize) -> io::Result<()>;

const SHAPES: [(&str, Shape); 4] = [
    ("more functions", functions),
    ("one longer block", long_block),
    ("more blocks", diamonds),
    ("more uses of one value", uses),
];

pub fn measure() -> Result<()> {
    for (title, shape) in SHAPES {
        let (small, large) = (module(shape, SIZES[0])?, module(shape, SIZES[1])?);
        let (small, large) = (small.path().to_string_lossy(), large.path().to_string_lossy());
        let grow = |job, cost: &dyn Fn(&str) -> Result<Cost>| -> Result<()> {
            let [large, small] = in_turns([&|| cost(&large), &|| cost(&small)])?;
            print_row(job, large, small);
            Ok(())
        };
        print_heading(title, "tenfold", "small");
        for command in ["run", "trace", "check"] {
            grow(command, &|file| Cost::of(PASSWALK, &[command, file]))?;
        }
        grow("classic", &|file| Cost::of(PASSWALK, &["run", file, "--passes=classic"]))?;
        grow("open, and go to the last step", &|file| {
            let mut debugger = Debugger::open_with_steps(&[file])?;
            debugger.press(b'G')?;
            Ok(debugger.cost_so_far())
        })?;
    }
    Ok(())
}

/// `check` of every step of real LLVM, on ten times the functions.
pub fn measure_with_opt() -> Result<()> {
    let modules = [module(functions, 3_000)?, module(functions, 300)?];
    let check = |at: usize| {
        Cost::of(PASSWALK, &["check", "--opt=opt-22", &modules[at].path().to_string_lossy()])
    };
    let [large, small] = in_turns([&|| check(0), &|| check(1)])?;
    print_heading("more functions", "tenfold", "small");
    print_row("check of every step of opt", large, small);
    Ok(())
}

/// Straight to a file, since a child's peak memory starts from that of its parent.
fn module(shape: Shape, size: usize) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let mut out = BufWriter::new(File::create(&file)?);
    writeln!(out, "declare void @use(i32)")?;
    shape(&mut out, size)?;
    out.flush()?;
    Ok(file)
}

fn functions(out: &mut dyn Write, size: usize) -> io::Result<()> {
    (0..size).try_for_each(|i| {
        writeln!(out, "define i32 @f{i}(i32 %x) {{\n  %a = mul i32 %x, 8\n  %b = add i32 %a, 0")?;
        writeln!(out, "  call void @use(i32 %b)\n  ret i32 %b\n}}")
    })
}

fn long_block(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "define i32 @f(i32 %v0, ptr %p) {{")?;
    for i in 0..size {
        writeln!(out, "  %l{i} = load i32, ptr %p\n  %m{i} = mul i32 %l{i}, 8")?;
        writeln!(out, "  %v{} = xor i32 %m{i}, %v{i}\n  call void @use(i32 %v{0})", i + 1)?;
    }
    writeln!(out, "  ret i32 %v{size}\n}}")
}

fn diamonds(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "define i32 @f(i32 %v0) {{\nb0:")?;
    for i in 0..size {
        let next = i + 1;
        writeln!(
            out,
            "  %c{i} = icmp sge i32 %v{i}, 7\n  br i1 %c{i}, label %t{i}, label %b{next}"
        )?;
        writeln!(out, "t{i}:\n  %m{i} = mul i32 %v{i}, 8\n  call void @use(i32 %m{i})")?;
        writeln!(out, "  br label %b{next}\nb{next}:")?;
        writeln!(out, "  %v{next} = phi i32 [ %v{i}, %b{i} ], [ %m{i}, %t{i} ]")?;
    }
    writeln!(out, "  ret i32 %v{size}\n}}")
}

fn uses(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "define void @f(i32 %x) {{\n  %y = add i32 %x, 0")?;
    for i in 0..size {
        writeln!(out, "  %m{i} = mul i32 %y, 8\n  call void @use(i32 %m{i})")?;
    }
    writeln!(out, "  ret void\n}}")
}
