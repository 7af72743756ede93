// CC: rustc
// CFLAGS: -Copt-level=2
// What has no model, and runs from the bitcode of `std`.
#![allow(unused)]
use std::cell::RefCell;
use std::fmt;
use std::io::{self, Write};
fn text() {
    let s = String::from("Hello, World, again");
    println!(
        "{} {} {:?} {}",
        s.to_uppercase(),
        s.replace("World", "x"),
        s.split(", ").collect::<Vec<_>>(),
        s.contains("ga")
    );
}

fn parsing() {
    let a: i32 = "12".parse().unwrap();
    let b: f64 = "2.5".parse().unwrap();
    let e = "x".parse::<i32>().unwrap_err();
    println!("{a} {b} {e} {e:?}");
}

struct G(u8);
impl Drop for G {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}
fn panics() {
    let r = std::panic::catch_unwind(|| {
        let _g = G(1);
        let v = vec![1];
        v[std::hint::black_box(3)]
    });
    println!("{}", r.is_err());
    let r = std::panic::catch_unwind(|| panic!("a{}", std::hint::black_box(1)));
    println!("{:?}", r.unwrap_err().downcast_ref::<String>());
}

fn buffered_output() {
    let o = io::stdout();
    let mut o = io::BufWriter::new(o.lock());
    writeln!(o, "{:>5}|{:<5.1}|{:#x}", 1, 2.55, 255).unwrap();
    o.flush().unwrap();
}

#[derive(Debug)]
enum E {
    A(i32),
    B { x: f32 },
}
impl fmt::Display for E {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "e{:?}", self)
    }
}
impl std::error::Error for E {}
fn errors() {
    let f = |x| -> Result<(), Box<dyn std::error::Error>> {
        if x {
            Err(E::B { x: 1.0 })?
        } else {
            Err("no".into())
        }
    };
    println!("{} {}", f(true).unwrap_err(), f(false).unwrap_err());
}

fn unicode() {
    let s = String::from_utf8(vec![104, 195, 169]).unwrap();
    println!(
        "{} {} {:?} {}",
        s.chars().rev().collect::<String>(),
        s.chars().all(char::is_alphabetic),
        String::from_utf8_lossy(b"a\xff"),
        ["a", "b"].join("-").repeat(2)
    );
}

fn statics() {
    thread_local!(static C: RefCell<Vec<u8>> = RefCell::new(vec![]));
    C.with(|c| c.borrow_mut().push(1));
    static O: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
    print!("{}", O.get_or_init(|| 4));
    io::stdout().flush().unwrap();
    println!(" {:5?} {:?}", Some(()), 1..3);
}

fn main() {
    text();
    parsing();
    panics();
    buffered_output();
    errors();
    unicode();
    statics();
}
