// CC: rustc
// CFLAGS: -Copt-level=2
// GUILTY: none
// EXPECTED: out-of-bounds read, line 7
fn main() {
    let bytes = std::hint::black_box([1u8; 4]);
    let beyond = unsafe { *bytes.as_ptr().add(std::hint::black_box(4)) }; // here
    println!("{beyond}");
}
