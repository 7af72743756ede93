// CC: rustc
// CFLAGS: -Copt-level=2
// GUILTY: none
// EXPECTED: uninitialised read, line 8
fn main() {
    let mut numbers: Vec<u32> = Vec::with_capacity(4);
    unsafe { numbers.set_len(4) };
    println!("{}", numbers[1]); // here
}
