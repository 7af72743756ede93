use assert_cmd::Command;

use crate::ir::{Const, Dialect, Float, FloatKind, Module};

const KINDS: [FloatKind; 7] = {
    use FloatKind::*;
    [Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128]
};

fn dialect(llvm_23: bool) -> Dialect {
    Dialect { llvm_23, ..Dialect::default() }
}

/// Special values, short decimals and random bits, in every format.
fn samples() -> Vec<Float> {
    let mut random = fastrand::Rng::with_seed(23);
    let mut floats = Vec::new();
    for kind in KINDS {
        let mut literals =
            Vec::from_iter("0.0 -0.0 +inf -inf +qnan -qnan 0x1.8p3".split(' ').map(String::from));
        if kind != FloatKind::PpcFp128 {
            literals.extend(["+nan(0x2A)".into(), "-snan(0x1)".into()]);
            // The integer bit of an x87 float has to be set.
            let integer_bit = u128::from(kind == FloatKind::X86Fp80) << 63;
            let bits = (0..100).map(|_| random.u128(..) >> (128 - kind.width()) | integer_bit);
            floats.extend(bits.map(|bits| Float { kind, bits }));
        }
        literals.extend(
            (0..100).map(|_| {
                format!("{}.{}e{}", random.u8(1..6), random.u32(..99999), random.i8(-5..5))
            }),
        );
        floats.extend(literals.iter().map(|it| Float::parse(kind, it).unwrap().0));
    }
    floats
}

fn globals(floats: &[Float], dialect: Dialect) -> Vec<String> {
    let line = |(index, it): (usize, &Float)| {
        format!("@g{index} = global {} {}", it.kind, it.spelled(dialect))
    };
    floats.iter().enumerate().map(line).collect()
}

fn reprinted(command: &mut Command, lines: &[String]) -> Vec<String> {
    let printed = String::from_utf8(command.write_stdin(lines.join("\n")).unwrap().stdout).unwrap();
    printed.lines().filter(|line| line.starts_with('@')).map(String::from).collect()
}

#[test]
fn both_spellings_read_back_as_the_same_bits() {
    for float in samples() {
        for text in [false, true]
            .map(|llvm_23| format!("{} {}", float.kind, float.spelled(dialect(llvm_23))))
        {
            assert_eq!(Module::default().arguments(&text, &[]).unwrap(), [Const::float(float)]);
        }
    }
}

#[test]
#[ignore = "needs opt-22 and clang-23"]
fn each_release_prints_a_float_as_we_do() {
    let [old, new] = [false, true].map(|llvm_23| globals(&samples(), dialect(llvm_23)));
    let clang_23 = |lines: &[String]| {
        let args = ["-cc1", "-xir", "-emit-llvm", "-disable-llvm-passes", "-o", "-"];
        reprinted(Command::new("clang-23").args(args), lines)
    };
    let by_22 = reprinted(Command::new("opt-22").arg("-S"), &old);
    for (printed, expected) in [(by_22, &old), (clang_23(&old), &new), (clang_23(&new), &new)] {
        assert_eq!(printed.len(), expected.len());
        printed.iter().zip(expected).for_each(|(printed, expected)| assert_eq!(printed, expected));
    }
}
