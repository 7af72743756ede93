//! Past a limit comes a short refusal, and just inside one the commands still work.

use std::io::Write;

use crate::common::*;

/// So many lines, each of which defines `%tN` by the one before.
fn chain(length: usize, body: &str) -> String {
    let line = |n: usize| format!("%t{n} = type {}\n", body.replace('T', &format!("%t{}", n - 1)));
    format!("%t0 = type {{ i8 }}\n{}", String::from_iter((1..=length).map(line)))
}

fn yaml(header: &str) -> String {
    format!("name: f\n{header}\nbody: |\n  bb.0:\n    PseudoRET\n")
}

#[test]
fn past_a_limit_the_input_is_refused() {
    let global = |ty: &str| format!("@g = external global {ty}");
    let many = |text: &str| text.repeat(200_000);
    let inputs = [
        (global(&many("[1 x ")), "200 levels"),
        (global(&many("{ ")), "200 levels"),
        (global(&format!("i8{}", many("*"))), "200 levels"),
        (format!("@g = global i8 {}", many("add (i8 ")), "200 levels"),
        (yaml(&format!("registers:\n  {}a", many("- "))), "200 levels"),
        (yaml("frameInfo: &a [x]\nregisters: [*a, *a]"), "aliases"),
        (chain(1000, "{ T }"), "1000 levels"),
        (chain(60, "{ T, T }"), "65536 fields"),
        (chain(60, "[1 x { T, T }]"), "1000 characters"),
        ("%t = type { i8, [2 x %t] }".into(), "holds itself"),
        (global("i8388609"), "8388608 bits"),
        (global("<65537 x i1>"), "65536 lanes"),
        (global("<2 x i8388608>"), "8388608 bits"),
        (format!("@g = global i8 {}", many("9")), "100000 digits"),
        (String::from_iter((0..3000).map(|n| format!("@g{n} = global i8388608 {n}\n"))), "1 GiB"),
    ];
    for (text, limit) in inputs {
        let message = passwalk_on(text, &["run", "-"]).refused();
        assert!(message.contains(limit) && message.len() < 1000, "{limit}: {message:.1000}");
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    assert!(passwalk(&["run", file.path().to_str().unwrap()]).refused().contains("1 GiB"));
}

#[test]
fn a_walk_that_unpacks_to_too_much_is_refused() {
    assert_walk_is_refused(b" ", 1024);
    assert_walk_is_refused(b"0,", 40);
}

fn assert_walk_is_refused(item: &[u8], mebibytes: usize) {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut pack = || {
        packer
            .write_all(&item.repeat((1 << 20) / item.len()))
            .and_then(|()| packer.flush())
            .unwrap();
        std::mem::take(packer.get_mut())
    };
    // The second mebibyte packs to blocks that can follow themselves.
    let (start, repeated) = (pack(), pack());
    let walk = [b"passwalk walk 1\n".to_vec(), start, repeated.repeat(mebibytes)].concat();
    assert!(passwalk_on(walk, &["run", "-"]).refused().contains("unpacks to more than 1 GiB"));
}

#[test]
fn just_inside_the_limits_every_step_is_made_and_judged() {
    let types = [
        "%t998",
        "{ [16000 x { {}, {} }], i8 }",
        "i8388608",
        "<65536 x i128>",
        "[18446744073709551615 x i64]",
        "[16000 x [16000 x [16000 x {}]]]",
    ];
    for ty in types {
        let text = format!(
            "{}define {ty} @f(ptr %p) {{\n  %a = alloca {ty}\n  store {ty} zeroinitializer, ptr %a\n\
             %v = load {ty}, ptr %a\n  ret {ty} %v\n}}",
            chain(998, "{ T }")
        );
        let said =
            passwalk_on(text, &["check", "-", "--passes=classic", "--solver=none"]).faultless();
        assert!(said.contains("0 wrong") && !said.starts_with("0 steps"), "{ty}: {said:.500}");
    }
}

#[test]
fn a_huge_vector_is_not_loaded() {
    let text = "define i127 @f() {\n  %p = alloca <65536 x i127>\n  %v = load <65536 x i127>, ptr %p\n\
                %e = extractelement <65536 x i127> %v, i32 0\n  %r = add i127 %e, 0\n  ret i127 %r\n}";
    let said = passwalk_on(text, &["check", "-", "--solver=none"]).faultless();
    assert!(said.contains("does not model values of type <65536 x i127>"), "{said}");
}

#[test]
fn a_huge_value_is_printed_so_that_it_reads_back() {
    let function = |body: &str| format!("define i1000000 @f() {{\n  {body}\n}}\n");
    let text = function("%a = shl i1000000 1, 800000\n  ret i1000000 %a");
    let folded = passwalk_on(text, &["run", "-"]).ok();
    assert!(folded == function(&format!("ret i1000000 u0x1{}", "0".repeat(200_000))));
    passwalk_on(folded, &["run", "-"]).ok();
}
