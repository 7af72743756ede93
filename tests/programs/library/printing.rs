// CC: rustc
// CFLAGS: -Copt-level=2
// `println!` and `format!`, with what `derive(Debug)` makes.
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hint::black_box;

#[derive(Debug)]
#[allow(dead_code)]
struct Point {
    x: i32,
    y: Option<f64>,
}

struct Percent(u8);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}%", self.0)?;
        f.write_str("!")
    }
}

fn main() {
    let mut bytes = black_box(vec![3u8, 1, 2]);
    bytes.push(0);
    bytes.sort();
    let (width, point) = (black_box(7), Box::new(Point { x: -1, y: Some(2.0) }));
    let text = format!("{:>width$}|{:<+6.2}|{:#06x}|{:*^7}|{}", -5i64, 2.5f32, 255u32, "é", true);
    println!("{text} {bytes:?} {bytes:02x?} {point:?} {}", Percent(9));
    println!("{point:#?} {:?} {:?}", BTreeMap::from([(1, 'c')]), (u128::MAX, "a\n"));
    let counts = HashMap::from([(1, 25u32.to_string())]);
    println!("{} {}", counts[&1], text.split('|').count());
    println!("plain");
    eprintln!("{}", 1e21);
    std::process::exit(3)
}
