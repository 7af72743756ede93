//! AArch64, under AAPCS64.

use super::{Architecture, GENERIC_SYSTEM_CALLS, ObjectFile, Target, for_each, numbered, words};

/// The `hlt` by which an emulator does the system's work.
const SEMIHOSTING_CALL: u32 = 0xd45e_0000;

pub static TARGET: Target = Target {
    architecture: Architecture::Aarch64,
    name: "aarch64",
    runs_natively: || cfg!(target_arch = "aarch64"),
    emulated_processor: |_, vscale| {
        format!("max,pauth-impdef=on,sve-default-vector-length={}", 16 * vscale)
    },
    assembly,
    system_calls: GENERIC_SYSTEM_CALLS,
    audit_architecture: 0xc000_00b7,
    count_system_calls: |code| {
        words(code, 4)
            .filter(|&it| it & 0xffe0_001f == 0xd400_0001 || it == SEMIHOSTING_CALL)
            .count()
    },
    saved_registers,
    extended_width: 32,
    extends_results: true,
    passes_variadic_floats_as_integers: false,
};

fn saved_registers(_: &ObjectFile) -> Vec<String> {
    [numbered("x", 19..30), numbered("d", 8..16)].concat()
}

fn assembly(object: &ObjectFile) -> String {
    let saved = saved_registers(object);
    let swap = |from: &str, to: &str| {
        for_each(&saved, |it, at| {
            format!("str {it}, [x16, {to}+{at}]\nldr {it}, [x16, {from}+{at}]")
        })
    };
    let (enter, leave) =
        (swap("$SAVED_OFFSET", "$OWN_OFFSET"), swap("$OWN_OFFSET", "$SAVED_OFFSET"));
    let scramble = for_each(&numbered("x", 0..18), |it, _| format!("mov {it}, -23131"));
    let floats = numbered("d", (0..8).chain(16..32));
    let scramble_floats = for_each(&floats, |it, _| format!("fmov {it}, x0"));
    format!(
        ".text
        .globl passwalk_start, passwalk_system_call, passwalk_gate, passwalk_call, passwalk_abandon, passwalk_scramble
        .balign 4
        passwalk_start:
            mov x0, $THREAD_POINTER
            msr tpidr_el0, x0
            mov x0, sp
            adrp x1, passwalk_stack+67100672
            mov sp, x1
            bl passwalk_main
        passwalk_system_call:
            mov x8, x6
            b passwalk_gate
        .balign 4096
        .skip 4092
        passwalk_gate:
            svc 0
            ret
        passwalk_call:
            mov x16, $TAPE
            str x30, [x16, $RETURN_OFFSET]
            mov x17, sp
            str x17, [x16, $BEFORE_OFFSET]
            {enter}
            ldr x17, [x16, $TARGET_OFFSET]
            blr x17
        passwalk_abandon:
            mov x16, $TAPE
            {leave}
            mov x17, sp
            str x17, [x16, $AFTER_OFFSET]
            ldr x17, [x16, $BEFORE_OFFSET]
            mov sp, x17
            ldr x30, [x16, $RETURN_OFFSET]
            ret
        passwalk_scramble:
            {scramble}
            {scramble_floats}
            ret"
    )
}
