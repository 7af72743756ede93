use std::fmt::Write;

use assert_cmd::Command;

use super::FIXED_LAYOUTS;
use crate::ir::{DataLayout, Module};

/// Those of ours that stock LLVM lacks.
const NOT_IN_LLVM: &[&str] = &["colossus", "genx32", "genx64"];

const ARCHITECTURES: &str = "amd64 x86_64h i386 i586 i986 arm64e arm64ec aarch64_32 aarch64_be
    arm armeb thumb thumbebv7m armv7eb armv4t armv9.2a xscale xscaleeb ppc ppc32 ppc32le ppcle
    powerpcle powerpcspe ppc64 ppc64le ppu systemz wasm64 r600 amdgcn bpf spir64 spirv32 spirv64v1.3
    mips mipsel mipseb mipsallegrexel mipsisa32r6 mipsr6el mips64el mips64r6 mipsisa64r6el mipsn32
    mipsn32r6el";

/// The architectures whose layout depends on the system, and the systems to try each with.
const SYSTEMS: &[(&str, &str)] = &[
    (
        "x86_64 i686",
        "unknown-linux-gnu unknown-linux-gnux32 unknown-linux-muslx32 linux-gnux32 apple-macosx10.6
        apple-ios pc-windows-msvc19.1 pc-win32 pc-windows-gnu pc-windows-itanium unknown-uefi
        w64-mingw32 unknown-freebsd",
    ),
    ("i386", "pc-elfiamcu"),
    (
        "aarch64 arm64_32",
        "unknown-linux-gnu unknown-linux-gnu_ilp32 apple-watchos pc-windows-msvc apple-ios-elf",
    ),
    (
        "armv7 thumbv7k thumbv7em",
        "unknown-linux-gnueabihf none-eabi apple-ios apple-watchos apple-darwin-eabi
        apple-ios-eabihf apple-unknown-macho unknown-netbsd unknown-netbsd-eabihf pc-windows-msvc",
    ),
    ("powerpc powerpc64 powerpc64le", "unknown-linux-gnu unknown-freebsd scei-lv2"),
    ("powerpc powerpc64", "ibm-aix7.2"),
    ("mips64 mips64el mipsn32", "unknown-linux-gnuabi64 unknown-linux-gnuabin32 linux-gnu"),
    ("s390x", "unknown-linux-gnu ibm-zos"),
    ("wasm32", "unknown-wasi unknown-emscripten"),
    ("spirv64", "amd-amdhsa intel"),
];

/// Every answer that a module with this first line gives about its layout.
fn answers(line: &str) -> String {
    let module = Module::parse(line.into()).unwrap();
    let layout = &module.layout;
    let mut native_widths = layout.native_widths.clone();
    native_widths.sort_unstable();
    let spaces = [layout.alloca_space, layout.global_space, layout.program_space];
    let mut text = format!("{:?} {native_widths:?} {spaces:?}\n", layout.is_big_endian());
    for space in (0..=20).chain(270..=272) {
        let is_integral = !layout.non_integral_spaces.contains(&space);
        let widths = layout.pointer(space).map(|it| (it.width, it.index_width));
        writeln!(text, "p{space}: {widths:?} {is_integral}").unwrap();
    }
    let scalars = "i1 i8 i16 i32 i64 i128 i256 half float double x86_fp80 fp128 ptr".split(' ');
    let lanes = [2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 2048];
    for ty in scalars.map(String::from).chain(lanes.map(|lanes| format!("<{lanes} x i8>"))) {
        for ty in [format!("{{ i8, {ty} }}"), ty] {
            let layout =
                module.layout_of(module.arguments(&format!("{ty} undef"), &[]).unwrap()[0].ty);
            writeln!(text, "{ty}: {layout:?}").unwrap();
        }
    }
    text
}

#[test]
fn an_architecture_is_known_by_its_whole_name() {
    for triple in ["armada", "x86", "mipsy-linux", "riscv64gc-unknown-linux-gnu", "spir", "newchip"]
    {
        assert_eq!(DataLayout::for_triple(triple).is_big_endian(), None, "{triple}");
    }
    for arch in ARCHITECTURES.split_whitespace() {
        assert!(DataLayout::for_triple(arch).is_known(), "{arch}");
    }
}

#[test]
#[ignore = "needs opt-22"]
fn each_layout_is_the_one_that_opt_infers() {
    let fixed = FIXED_LAYOUTS.iter().flat_map(|(names, _)| names.iter().copied());
    let alone =
        fixed.filter(|arch| !NOT_IN_LLVM.contains(arch)).chain(ARCHITECTURES.split_whitespace());
    let mut triples: Vec<String> = alone.map(String::from).collect();
    for (architectures, systems) in SYSTEMS {
        for arch in architectures.split(' ') {
            triples.extend(systems.split_whitespace().map(|system| format!("{arch}-{system}")));
        }
    }
    for triple in triples {
        let line = format!("target triple = \"{triple}\"");
        let opt = Command::new("opt-22").arg("-S").write_stdin(line.clone()).unwrap();
        let printed = String::from_utf8(opt.stdout).unwrap();
        let stated = printed.lines().find(|it| it.starts_with("target datalayout"));
        let (ours, theirs) = (answers(&line), answers(stated.unwrap_or_default()));
        for (ours, theirs) in ours.lines().zip(theirs.lines()) {
            assert_eq!(ours, theirs, "{triple}");
        }
    }
}
