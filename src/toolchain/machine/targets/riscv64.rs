//! 64-bit RISC-V, with floats in integer registers or in their own.

use object::elf::{EF_RISCV_FLOAT_ABI, EF_RISCV_FLOAT_ABI_DOUBLE};

use super::{Architecture, GENERIC_SYSTEM_CALLS, ObjectFile, Target, for_each, numbered, words};

const ECALL: u32 = 0x73;
/// The shift that marks an `ebreak` by which an emulator does the system's work.
const SEMIHOSTING_MARK: u32 = 0x01f0_1013;

pub static TARGET: Target = Target {
    architecture: Architecture::Riscv64,
    name: "riscv64",
    runs_natively: || cfg!(target_arch = "riscv64"),
    emulated_processor,
    assembly,
    system_calls: GENERIC_SYSTEM_CALLS,
    audit_architecture: 0xc000_00f3,
    count_system_calls: |code| {
        words(code, 2).filter(|it| [ECALL, SEMIHOSTING_MARK].contains(it)).count()
    },
    saved_registers,
    extended_width: 64,
    extends_results: true,
    passes_variadic_floats_as_integers: true,
};

/// The object's attributes name the least length of a vector that it was compiled for.
fn emulated_processor(object: &ObjectFile, vscale: u64) -> String {
    let is_named = |bits: &u64| {
        memchr::memmem::find(&object.bytes, format!("zvl{bits}b").as_bytes()).is_some()
    };
    let length =
        (8..=16).map(|power| 1 << power).filter(is_named).fold(64 * vscale.max(2), u64::max);
    format!("rv64,v=true,vlen={length},vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true")
}

fn saved_registers(object: &ObjectFile) -> Vec<String> {
    let has_floats = object.flags & EF_RISCV_FLOAT_ABI == EF_RISCV_FLOAT_ABI_DOUBLE;
    [numbered("s", 0..12), numbered("fs", 0..if has_floats { 12 } else { 0 })].concat()
}

fn assembly(object: &ObjectFile) -> String {
    let saved = saved_registers(object);
    // A module's assembly may lack the features of its functions, so `fsd` and `fld` go by number.
    let swap = |from: &str, to: &str| {
        for_each(&saved, |it, at| match it.starts_with('f') {
            true => format!(
                ".insn s 0x27, 3, {it}, {to}+{at}(t0)\n.insn i 0x07, 3, {it}, {from}+{at}(t0)"
            ),
            false => format!("sd {it}, {to}+{at}(t0)\nld {it}, {from}+{at}(t0)"),
        })
    };
    let (enter, leave) =
        (swap("$SAVED_OFFSET", "$OWN_OFFSET"), swap("$OWN_OFFSET", "$SAVED_OFFSET"));
    let scratch = [numbered("a", 0..8), numbered("t", 0..7)].concat();
    let scramble = for_each(&scratch, |it, _| format!("li {it}, -1371"));
    format!(
        ".text
        .globl passwalk_start, passwalk_system_call, passwalk_gate, passwalk_call, passwalk_abandon, passwalk_scramble
        .option push
        .option norelax
        .option norvc
        passwalk_start:
            li tp, $THREAD_POINTER
            mv a0, sp
            lla sp, passwalk_stack+67100672
            call passwalk_main
        passwalk_system_call:
            mv a7, a6
            j passwalk_gate
        .balign 4096
        .skip 4092
        passwalk_gate:
            ecall
            ret
        passwalk_call:
            li t0, $TAPE
            sd ra, $RETURN_OFFSET(t0)
            sd sp, $BEFORE_OFFSET(t0)
            {enter}
            ld t1, $TARGET_OFFSET(t0)
            jalr t1
        passwalk_abandon:
            li t0, $TAPE
            {leave}
            sd sp, $AFTER_OFFSET(t0)
            ld sp, $BEFORE_OFFSET(t0)
            ld ra, $RETURN_OFFSET(t0)
            ret
        passwalk_scramble:
            {scramble}
            ret
        .option pop"
    )
}
