//! `clang -cc1`, which is clang without its driver. A crash reproducer has only that command.

use std::ffi::OsString;

pub const FLAG: &str = "-cc1";

/// `args` as they are, unless they have [`FLAG`]. Then what only the driver knows is respelled.
pub fn respelled(args: Vec<OsString>) -> Vec<OsString> {
    if !args.iter().any(|it| it == FLAG) {
        return args;
    }
    // It takes one action, where the driver makes one of two.
    let emits_ir = args.iter().any(|it| it == "-emit-llvm");
    let respell = |arg: OsString| match arg.to_str().unwrap_or_default() {
        FLAG | "-Xclang" | "-fno-crash-diagnostics" | "-fno-discard-value-names" => None,
        "-S" if emits_ir => None,
        "-c" => Some("-emit-obj".into()),
        "-g" => Some("-debug-info-kind=constructor".into()),
        "-gline-tables-only" => Some("-debug-info-kind=line-tables-only".into()),
        _ => Some(arg),
    };
    [FLAG.into()].into_iter().chain(args.into_iter().filter_map(respell)).collect()
}
