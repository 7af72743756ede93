//! Random programs of integer functions, with loops, calls and memory, which are defined on every input.

use std::fmt::Write;

use fastrand::Rng;

const WIDTHS: [u32; 9] = [1, 5, 8, 16, 24, 32, 32, 40, 64];
const STORED_WIDTHS: [u32; 4] = [8, 16, 32, 64];
const NUMBERS: [i64; 12] = [0, 1, -1, 2, 8, 127, 2047, 2048, -2048, -2049, 0x7fff_f800, i64::MIN];

/// Prints a number in hexadecimal, as the letters from `a` on.
const PRELUDE: &str = "target triple = \"riscv64-unknown-linux-gnu\"
@shared = global [8 x i64] zeroinitializer
declare i32 @putchar(i32)
define void @print(i64 %number) {
entry:
  br label %digit
digit:
  %rest = phi i64 [ %number, %entry ], [ %higher, %digit ]
  %low = and i64 %rest, 15
  %narrow = trunc i64 %low to i32
  %letter = add i32 %narrow, 97
  call i32 @putchar(i32 %letter)
  %higher = lshr i64 %rest, 4
  %more = icmp ne i64 %higher, 0
  br i1 %more, label %digit, label %done
done:
  call i32 @putchar(i32 10)
  ret void
}
";

/// The width of a parameter or a result, and its attribute.
type Passed = (u32, &'static str);

struct Generator {
    random: Rng,
    text: String,
    names: u32,
    /// The result and the parameters of each function so far. A pointer comes before the parameters.
    signatures: Vec<(Passed, Vec<Passed>)>,
}

/// A module of so many `functions`, whose `main` prints their results and the memory that they share.
pub fn program(seed: u64, functions: usize) -> String {
    let (random, text) = (Rng::with_seed(seed), PRELUDE.to_owned());
    let mut generator = Generator { random, text, names: 0, signatures: Vec::new() };
    (0..functions).for_each(|_| generator.function());
    generator.line("define i32 @main() {".into());
    for callee in (0..functions).flat_map(|it| [it; 3]) {
        let (result, width) = generator.call(callee, "@shared", Generator::constant);
        let result = generator.resize(result, width, 64);
        generator.line(format!("call void @print(i64 {result})"));
    }
    for index in 0..8 {
        let word = generator
            .define(format!("load i64, ptr getelementptr (i64, ptr @shared, i64 {index})"));
        generator.line(format!("call void @print(i64 {word})"));
    }
    generator.text + "ret i32 0\n}\n"
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n.{}", self.names)
    }

    fn define(&mut self, code: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {code}"));
        name
    }

    fn constant(&mut self, width: u32) -> String {
        let number = if self.random.bool() { self.pick(&NUMBERS) } else { self.random.i64(..) };
        (number << (64 - width) >> (64 - width)).to_string()
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        let cast = if to < from { "trunc" } else { self.pick(&["sext", "zext"]) };
        if from == to { value } else { self.define(format!("{cast} i{from} {value} to i{to}")) }
    }

    fn function(&mut self) {
        let passed = |it: &mut Self| (it.pick(&WIDTHS), it.pick(&["", "signext", "zeroext"]));
        let (result, params) =
            (passed(self), Vec::from_iter((0..self.random.usize(..8)).map(|_| passed(self))));
        let listed = params
            .iter()
            .enumerate()
            .map(|(at, (width, attr))| format!(", i{width} {attr} %a{at}"));
        let (number, listed) = (self.signatures.len(), String::from_iter(listed));
        self.line(format!("define {} i{} @f{number}(ptr %p{listed}) {{", result.1, result.0));
        self.line("%own = alloca [8 x i64]".into());
        for (index, width) in WIDTHS.into_iter().enumerate() {
            let first = match params.get(index) {
                Some(param) => self.resize(format!("%a{index}"), param.0, width),
                None => self.constant(width),
            };
            self.line(format!(
                "%v{index} = alloca i{width}\nstore i{width} {first}, ptr %v{index}"
            ));
        }
        for index in 0..8 {
            let (place, word) = (
                self.define(format!("getelementptr i64, ptr %own, i64 {index}")),
                self.constant(64),
            );
            self.line(format!("store i64 {word}, ptr {place}"));
        }
        (0..3).for_each(|_| self.statement(2));
        let mut sum = self.expression(64, 1);
        for (index, width) in WIDTHS.into_iter().enumerate() {
            let value = self.define(format!("load i{width}, ptr %v{index}"));
            let value = self.resize(value, width, 64);
            sum = self.define(format!("add i64 {sum}, {value}"));
        }
        self.line(format!("store i64 {sum}, ptr %p"));
        let sum = self.resize(sum, 64, result.0);
        self.line(format!("ret i{} {sum}\n}}", result.0));
        self.signatures.push((result, params));
    }

    fn call(
        &mut self,
        callee: usize,
        pointer: &str,
        argument: fn(&mut Self, u32) -> String,
    ) -> (String, u32) {
        let ((width, attr), params) = self.signatures[callee].clone();
        let args = params
            .into_iter()
            .map(|(width, attr)| format!(", i{width} {attr} {}", argument(self, width)));
        let args = String::from_iter(args);
        (self.define(format!("call {attr} i{width} @f{callee}(ptr {pointer}{args})")), width)
    }

    fn statement(&mut self, depth: u32) {
        let variable = self.random.usize(..WIDTHS.len());
        let width = WIDTHS[variable];
        let value = match self.random.u8(..if depth == 0 { 5 } else { 10 }) {
            0 | 1 => self.expression(width, 2),
            // Only the first functions are called, so that no run takes long.
            2 | 3 if !self.signatures.is_empty() => {
                let callee = self.random.usize(..self.signatures.len().min(2));
                let pointer = self.pick(&["%p", "%own", "@shared"]);
                let (result, from) =
                    self.call(callee, pointer, |it, width| it.expression(width, 0));
                self.resize(result, from, width)
            }
            2..5 => {
                let (place, width) = self.place();
                let value = self.expression(width, 1);
                return self.line(format!("store i{width} {value}, ptr {place}"));
            }
            5..8 => return self.repeat(depth - 1),
            _ => return self.choose(depth - 1),
        };
        self.line(format!("store i{width} {value}, ptr %v{variable}"));
    }

    fn repeat(&mut self, depth: u32) {
        let ([before, head, latch, done, next], trips) =
            ([(); 5].map(|()| self.name()), self.random.u8(1..5));
        self.line(format!("br label %{before}\n{before}:\nbr label %{head}\n{head}:"));
        let count = self.define(format!("phi i8 [ 0, %{before} ], [ %{next}, %{latch} ]"));
        (0..2).for_each(|_| self.statement(depth));
        self.line(format!("br label %{latch}\n{latch}:\n%{next} = add i8 {count}, 1"));
        let more = self.define(format!("icmp ult i8 %{next}, {trips}"));
        self.line(format!("br i1 {more}, label %{head}, label %{done}\n{done}:"));
    }

    fn choose(&mut self, depth: u32) {
        let [first, second, done] = [(); 3].map(|()| self.name());
        if self.random.bool() {
            let condition = self.comparison(1);
            self.line(format!("br i1 {condition}, label %{first}, label %{second}"));
        } else {
            let subject = self.expression(5, 1);
            let subject = self.define(format!("ashr i5 {subject}, 3"));
            let cases = format!("i5 -2, label %{first} i5 0, label %{done} i5 1, label %{done}");
            self.line(format!("switch i5 {subject}, label %{second} [ {cases} ]"));
        }
        for arm in [first, second] {
            self.line(format!("{arm}:"));
            self.statement(depth);
            self.line(format!("br label %{done}"));
        }
        self.line(format!("{done}:"));
    }

    fn place(&mut self) -> (String, u32) {
        let (width, base) = (self.pick(&STORED_WIDTHS), self.pick(&["%p", "%own", "@shared"]));
        let index = if self.random.bool() {
            self.random.u8(..8).to_string()
        } else {
            let any = self.expression(16, 0);
            self.define(format!("and i16 {any}, 7"))
        };
        (self.define(format!("getelementptr i{width}, ptr {base}, i16 {index}")), width)
    }

    fn comparison(&mut self, depth: u32) -> String {
        let width = self.pick(&WIDTHS);
        let predicate =
            self.pick(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]);
        let [left, right] = [depth, 0].map(|it| self.expression(width, it));
        self.define(format!("icmp {predicate} i{width} {left}, {right}"))
    }

    fn expression(&mut self, width: u32, depth: u32) -> String {
        let (value, from) = match self.random.u8(..if depth == 0 { 4 } else { 16 }) {
            0 => (self.constant(width), width),
            1..4 => {
                let variable = self.random.usize(..WIDTHS.len());
                let from = WIDTHS[variable];
                (self.define(format!("load i{from}, ptr %v{variable}")), from)
            }
            4 | 5 => {
                let (place, from) = self.place();
                (self.define(format!("load i{from}, ptr {place}")), from)
            }
            6 => (self.comparison(depth - 1), 1),
            _ => (self.operation(width, depth - 1), width),
        };
        self.resize(value, from, width)
    }

    fn operation(&mut self, width: u32, depth: u32) -> String {
        let [left, right] = [depth, depth].map(|it| self.expression(width, it));
        let code = match self.random.u8(..if width == 1 { 4 } else { 9 }) {
            0..3 => format!(
                "{} i{width} {left}, {right}",
                self.pick(&["add", "sub", "mul", "and", "or", "xor"])
            ),
            3 => format!("select i1 {}, i{width} {left}, i{width} {right}", self.comparison(0)),
            4 | 5 => {
                let amount = match self.random.bool() {
                    true => self.random.u32(..width).to_string(),
                    false => self.define(format!("urem i{width} {right}, {width}")),
                };
                format!("{} i{width} {left}, {amount}", self.pick(&["shl", "lshr", "ashr"]))
            }
            6 | 7 => {
                // It is neither 0 nor -1.
                let even = self.define(format!("and i{width} {right}, -2"));
                let divisor = self.define(format!("or i{width} {even}, 2"));
                format!(
                    "{} i{width} {left}, {divisor}",
                    self.pick(&["udiv", "sdiv", "urem", "srem"])
                )
            }
            _ => match self.pick(&["smin", "smax", "umin", "umax", "abs"]) {
                "abs" => format!("call i{width} @llvm.abs.i{width}(i{width} {left}, i1 false)"),
                name => format!(
                    "call i{width} @llvm.{name}.i{width}(i{width} {left}, i{width} {right})"
                ),
            },
        };
        self.define(code)
    }
}
