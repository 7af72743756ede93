//! What ten times the input costs, for each way in which a module can be large.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::Stdio;

use anyhow::{Result, ensure};
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use crate::PASSWALK;
use crate::cost::{Cost, in_turns, print_heading, print_row};
use crate::debugger::Debugger;

/// Writes a module with the given number of pieces, each of which gives a pass something to do.
type Shape = fn(&mut dyn Write, usize) -> io::Result<()>;

const EVERY_COMMAND: &[&str] = &["run", "trace", "check"];
/// `trace` prints the whole phi or switch at each step, so its output is quadratic.
const NOT_TRACE: &[&str] = &["run", "check"];
/// `run` and `check` judge each step of machine code by running the whole function.
const ONLY_TRACE: &[&str] = &["trace"];

/// A title, a shape, the pieces of the smaller module, the passes, and the commands to measure.
const SHAPES: [(&str, Shape, usize, &str, &[&str]); 8] = [
    ("more functions", functions, 9_000, "instcombine", EVERY_COMMAND),
    ("one longer block", long_block, 5_000, "instcombine", EVERY_COMMAND),
    ("more blocks", diamonds, 5_000, "instcombine", EVERY_COMMAND),
    ("more uses of one value", uses, 5_000, "instcombine", EVERY_COMMAND),
    ("a wider phi", wide_phi, 1_000, "instcombine", NOT_TRACE),
    ("a wider switch", wide_switch, 500, "classic", NOT_TRACE),
    ("a deeper loop nest", loop_nest, 1_000, "licm", EVERY_COMMAND),
    ("more masks in machine code", masks, 1_000, "colossus-and-elim<sound>", ONLY_TRACE),
];

pub fn measure() -> Result<()> {
    for (title, shape, size, passes, commands) in SHAPES {
        let (small, large) = (module(shape, size)?, module(shape, 10 * size)?);
        let (small, large) = (small.path().to_string_lossy(), large.path().to_string_lossy());
        let grow = |job, cost: &dyn Fn(&str) -> Result<Cost>| -> Result<()> {
            let [large, small] = in_turns([&|| cost(&large), &|| cost(&small)])?;
            print_row(job, large, small);
            Ok(())
        };
        print_heading(title, "tenfold", "small");
        for &command in commands {
            grow(command, &|file| Cost::of(PASSWALK, &[command, file, "--passes", passes]))?;
        }
        if passes == "instcombine" {
            grow("classic", &|file| Cost::of(PASSWALK, &["run", file, "--passes=classic"]))?;
        }
        grow("open, and go to the last step", &|file| {
            let mut debugger = Debugger::open_with_steps(&[file, "--passes", passes])?;
            debugger.press(b'G')?;
            Ok(debugger.cost_so_far())
        })?;
    }
    refusals()
}

/// Inputs that are past the budget for memory, which a tenfold size should make no more costly.
fn refusals() -> Result<()> {
    print_heading("refusing an input", "tenfold", "small");
    let shapes: [(&str, Shape); 2] =
        [("very wide constants", wide_constants), ("a walk of tiny items", tiny_items)];
    for (title, shape) in shapes {
        let files = [module(shape, 3_000)?, module(shape, 300)?];
        let refuse = |at: usize| {
            let args = ["run", &files[at].path().to_string_lossy()];
            let (cost, status) = Cost::with_status(PASSWALK, &args, Stdio::null())?;
            ensure!(status.code() == Some(2), "{title} is not refused");
            Ok(cost)
        };
        let [large, small] = in_turns([&|| refuse(0), &|| refuse(1)])?;
        print_row(title, large, small);
    }
    Ok(())
}

/// `check` of every step of real LLVM, on ten times the functions. Only the smallest of these modules
/// is judged whole, and the others in pieces.
pub fn measure_with_opt() -> Result<()> {
    print_heading("check of every step of opt", "tenfold", "small");
    for size in [300, 700] {
        let modules = [module(functions, 10 * size)?, module(functions, size)?];
        let check = |at: usize| {
            Cost::of(PASSWALK, &["check", "--opt=opt-22", &modules[at].path().to_string_lossy()])
        };
        let [large, small] = in_turns([&|| check(0), &|| check(1)])?;
        print_row(&format!("from {size} functions"), large, small);
    }
    Ok(())
}

/// Straight to a file, since a child's peak memory starts from that of its parent.
fn module(shape: Shape, size: usize) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let mut out = BufWriter::new(File::create(&file)?);
    shape(&mut out, size)?;
    out.flush()?;
    Ok(file)
}

const DECLARATIONS: &str = "declare void @use(i32)\ndeclare i1 @again(i32)";

fn functions(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "{DECLARATIONS}")?;
    (0..size).try_for_each(|i| {
        writeln!(out, "define i32 @f{i}(i32 %x) {{\n  %a = mul i32 %x, 8\n  %b = add i32 %a, 0")?;
        writeln!(out, "  call void @use(i32 %b)\n  ret i32 %b\n}}")
    })
}

fn long_block(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "{DECLARATIONS}\ndefine i32 @f(i32 %v0, ptr %p) {{")?;
    for i in 0..size {
        writeln!(out, "  %l{i} = load i32, ptr %p\n  %m{i} = mul i32 %l{i}, 8")?;
        writeln!(out, "  %v{} = xor i32 %m{i}, %v{i}\n  call void @use(i32 %v{0})", i + 1)?;
    }
    writeln!(out, "  ret i32 %v{size}\n}}")
}

fn diamonds(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "{DECLARATIONS}\ndefine i32 @f(i32 %v0) {{\nb0:")?;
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
    writeln!(out, "{DECLARATIONS}\ndefine void @f(i32 %x) {{\n  %y = add i32 %x, 0")?;
    for i in 0..size {
        writeln!(out, "  %m{i} = mul i32 %y, 8\n  call void @use(i32 %m{i})")?;
    }
    writeln!(out, "  ret void\n}}")
}

/// A switch on `%x` to the blocks `c0`, `c1` and so on, and by default to `end`.
fn switch(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "  switch i32 %x, label %end [")?;
    (0..size).try_for_each(|i| writeln!(out, "    i32 {i}, label %c{i}"))?;
    writeln!(out, "  ]")
}

fn wide_phi(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "define i32 @f(i32 %x) {{\nentry:")?;
    switch(out, size)?;
    for i in 0..size {
        writeln!(
            out,
            "c{i}:\n  %m{i} = mul i32 %x, 8\n  %v{i} = add i32 %m{i}, 0\n  br label %end"
        )?;
    }
    write!(out, "end:\n  %r = phi i32 [ 0, %entry ]")?;
    (0..size).try_for_each(|i| write!(out, ", [ %v{i}, %c{i} ]"))?;
    writeln!(out, "\n  ret i32 %r\n}}")
}

/// What clang makes of a C switch in which each case sets a variable to 0 or 1.
fn wide_switch(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "define i32 @f(i32 %x) {{\n  %r = alloca i32\n  store i32 0, ptr %r")?;
    switch(out, size)?;
    for i in 0..size {
        writeln!(out, "c{i}:\n  store i32 {}, ptr %r\n  br label %end", i % 2)?;
    }
    writeln!(out, "end:\n  %v = load i32, ptr %r\n  ret i32 %v\n}}")
}

/// Each loop has one expression that can leave it, but not the loop around it.
fn loop_nest(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "{DECLARATIONS}\ndefine void @f(i32 %i0) {{\nh0:\n  br label %h1")?;
    for i in 1..=size {
        let (outer, inner) = (i - 1, i + 1);
        writeln!(out, "h{i}:\n  %i{i} = phi i32 [ 0, %h{outer} ], [ %m{i}, %l{i} ]")?;
        writeln!(out, "  %m{i} = mul i32 %i{outer}, 3\n  br label %h{inner}")?;
    }
    writeln!(out, "h{}:\n  br label %l{size}", size + 1)?;
    for i in (1..=size).rev() {
        writeln!(out, "l{i}:\n  %c{i} = call i1 @again(i32 %m{i})")?;
        writeln!(out, "  br i1 %c{i}, label %h{i}, label %l{}", i - 1)?;
    }
    writeln!(out, "l0:\n  ret void\n}}")
}

/// Colossus code in which each mask is read in the next block.
fn masks(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(
        out,
        "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $m0, $m1"
    )?;
    for i in 1..=size {
        writeln!(out, "    $m2 = LDZ8_ZI $m0, $mzero, 0, 0\n    $m3 = AND_ZI killed $m2, 255, 0")?;
        writeln!(
            out,
            "  bb.{i}:\n    liveins: $m0, $m1, $m3\n    $m1 = SUB killed $m1, killed $m3, 0"
        )?;
        writeln!(out, "    $m2 = COPY $m1\n    $m3 = COPY killed $m2\n    $m1 = COPY killed $m3")?;
    }
    writeln!(out, "    RTN_PSEUDO\n    RTN_REG_HOLDER implicit $m1\n...")
}

fn wide_constants(out: &mut dyn Write, size: usize) -> io::Result<()> {
    (1..=size).try_for_each(|i| writeln!(out, "@g{i} = global i8388608 -{i}"))
}

/// A saved walk with a list of 100,000 empty texts for each piece.
fn tiny_items(out: &mut dyn Write, size: usize) -> io::Result<()> {
    writeln!(out, "passwalk walk 1")?;
    let (mut packer, piece) = (GzEncoder::new(out, Default::default()), "\"\",".repeat(100_000));
    write!(packer, "{{\"skip\":[")?;
    (0..size).try_for_each(|_| packer.write_all(piece.as_bytes()))?;
    write!(packer, "\"\"]}}")?;
    packer.finish().map(drop)
}
