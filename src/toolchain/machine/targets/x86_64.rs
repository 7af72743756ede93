//! x86-64, under the System V convention.

use super::{Architecture, ObjectFile, Target, for_each};

pub static TARGET: Target = Target {
    architecture: Architecture::X86_64,
    name: "x86_64",
    runs_natively,
    emulated_processor: |_, _| "max".into(),
    assembly,
    system_calls: [
        ("OPENAT", 257),
        ("MMAP", 9),
        ("MUNMAP", 11),
        ("PRCTL", 157),
        ("PRLIMIT", 302),
        ("SETITIMER", 38),
        ("EXIT_GROUP", 231),
    ],
    audit_architecture: 0xc000_003e,
    count_system_calls: |code| {
        code.windows(2).filter(|it| matches!(it, [0x0f, 0x05 | 0x34] | [0xcd, 0x80])).count()
    },
    saved_registers,
    extended_width: 32,
    extends_results: false,
    passes_variadic_floats_as_integers: false,
};

/// A processor without `lzcnt` or `tzcnt` does not trap on them, and computes something else.
#[cfg(target_arch = "x86_64")]
fn runs_natively() -> bool {
    is_x86_feature_detected!("lzcnt") && is_x86_feature_detected!("bmi1")
}

#[cfg(not(target_arch = "x86_64"))]
fn runs_natively() -> bool {
    false
}

fn saved_registers(_: &ObjectFile) -> Vec<String> {
    ["rbx", "rbp", "r12", "r13", "r14", "r15"].map(String::from).into()
}

fn assembly(object: &ObjectFile) -> String {
    let saved = saved_registers(object);
    let swap = |from: &str, to: &str| {
        for_each(&saved, |it, at| {
            format!("mov %{it}, $TAPE+{to}+{at}\nmov $TAPE+{from}+{at}, %{it}")
        })
    };
    let (enter, leave) =
        (swap("$SAVED_OFFSET", "$OWN_OFFSET"), swap("$OWN_OFFSET", "$SAVED_OFFSET"));
    let scratch = ["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"].map(String::from);
    let scramble = for_each(&scratch, |it, _| format!("mov $-23131, %{it}"));
    let scramble_floats = String::from_iter((0..16).map(|it| format!("movq %rax, %xmm{it}\n")));
    format!(
        ".text
        .globl passwalk_start, passwalk_system_call, passwalk_gate, passwalk_call, passwalk_abandon, passwalk_scramble
        passwalk_start:
            mov $0x1002, %edi
            mov $$THREAD_POINTER, %esi
            mov $158, %eax
            call passwalk_gate
            mov %rsp, %rdi
            lea passwalk_stack+67100672(%rip), %rsp
            call passwalk_main
        passwalk_system_call:
            mov %rcx, %r10
            mov 8(%rsp), %rax
            jmp passwalk_gate
        .balign 4096
        .skip 4094
        passwalk_gate:
            syscall
            ret
        passwalk_call:
            popq $TAPE+$RETURN_OFFSET
            mov %rsp, $TAPE+$BEFORE_OFFSET
            {enter}
            call *$TAPE+$TARGET_OFFSET
        passwalk_abandon:
            {leave}
            mov %rsp, $TAPE+$AFTER_OFFSET
            mov $TAPE+$BEFORE_OFFSET, %rsp
            jmp *$TAPE+$RETURN_OFFSET
        passwalk_scramble:
            {scramble}
            {scramble_floats}
            ret"
    )
}
