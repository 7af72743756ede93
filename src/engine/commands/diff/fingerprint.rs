//! One number for a function, which two compilers share where their code is the same.
//!
//! It leaves out what tells nothing of the code: names and numbers, the order of blocks and of
//! instructions that have no effect, the order of commutative operands, and debug information.
//! Between releases of LLVM it also leaves out how they spell things: typed pointers, the shape of
//! a `getelementptr`, attributes, metadata, and the flags that the older one does not have.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::analysis::memory::{Memory, Term};
use crate::body::{BlockId, Code, InstId, TokenClass};
use crate::ir::{self, AttrKind, Attrs, CastOp, ConstKind, Flags, Inst, IntPredicate, Op, Value};
use crate::toolchain::fingerprint as hash;
use crate::walk::Function;

/// A value's number takes in those of the phis that it uses, as the round before had them.
const ROUNDS: usize = 3;

/// The releases of LLVM whose code is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Releases {
    Same,
    /// They differ, and the older one has this major number.
    Different(u32),
}

pub fn fingerprint(function: &Function, context: &ir::Module, releases: Releases) -> u64 {
    match function {
        Function::Ir(body) => {
            let mut blocks = IndexSet::from_iter(Cfg::of(body).reverse_postorder());
            blocks.extend(body.blocks());
            let memory = Memory { module: context, body };
            Numbering { body, memory, releases, blocks, numbers: FxHashMap::default() }
                .of_function()
        }
        Function::Mir(body) => of_machine_code(body, releases),
    }
}

/// Gives each value a number that follows from how it is computed.
struct Numbering<'a> {
    body: &'a ir::Function,
    memory: Memory<'a>,
    releases: Releases,
    /// The blocks, in an order that follows from the branches.
    blocks: IndexSet<BlockId>,
    numbers: FxHashMap<InstId, u64>,
}

impl Numbering<'_> {
    fn of_function(mut self) -> u64 {
        let mut listing = Vec::new();
        for _ in 0..ROUNDS {
            listing.clear();
            for place in 0..self.blocks.len() {
                let mut effects = 0;
                for id in self.body.insts_of(self.blocks[place]) {
                    let inst = &self.body[id];
                    if inst.is_debug_info() {
                        continue;
                    } else if let Some(address) = self.respelled_address(id.into()) {
                        self.numbers.insert(id, address);
                        continue;
                    }
                    let position = match inst.op {
                        Op::Load(_) | Op::Phi => Some((place, effects)),
                        _ if is_pure(inst) => None,
                        _ => {
                            effects += 1;
                            Some((place, effects))
                        }
                    };
                    let number = hash((position, self.operation(inst), self.operands(inst)));
                    self.numbers.insert(id, number);
                    listing.push((place, number));
                }
            }
        }
        listing.sort_unstable();
        let header = self.body.header();
        let params =
            header.params.iter().map(|it| (it.ty.without_pointees(), self.attributes(it.attrs)));
        hash((listing, Vec::from_iter(params), self.attributes(header.result_attrs)))
    }

    fn operation(&self, inst: &Inst) -> u64 {
        let operation = match inst.op {
            Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) => {
                let all = site.arg_attrs.iter().chain([&site.result_attrs]);
                hash((inst.op.mnemonic(), Vec::from_iter(all.map(|&it| self.attributes(it)))))
            }
            Op::ICmp(predicate) => hash(turned(predicate).unwrap_or(predicate)),
            Op::Alloca { ty, align } => hash((ty.without_pointees(), align)),
            Op::GetElementPtr(ty) => hash(ty.without_pointees()),
            other => hash(other),
        };
        let mut metadata = Vec::new();
        if self.releases == Releases::Same {
            let is_code =
                |kind: &&str| !matches!(*kind, "dbg" | "DIAssignID" | "llvm.loop" | "srcloc");
            metadata.extend(inst.attachments.iter().map(|it| it.kind.get()).filter(is_code));
        }
        hash((operation, inst.ty.without_pointees(), self.flags(inst), metadata))
    }

    /// The flags that both releases can print.
    fn flags(&self, inst: &Inst) -> Flags {
        let Releases::Different(older) = self.releases else { return inst.flags };
        let (newer_flags, since) = match inst.op {
            Op::Binary(_) => (Flags::DISJOINT, 18),
            Op::Cast(CastOp::ZExt) => (Flags::NNEG, 18),
            Op::Cast(CastOp::Trunc | CastOp::UiToFp) => (Flags::all(), 19),
            Op::GetElementPtr(_) => (Flags::NUW, 19),
            Op::Cast(_) | Op::ICmp(_) => (Flags::all(), 20),
            _ => return inst.flags,
        };
        if older < since { inst.flags - newer_flags } else { inst.flags }
    }

    /// A group's number means nothing outside its dump.
    fn attributes(&self, attrs: Attrs) -> Vec<&'static str> {
        let counts = |it: &&ir::Attr| {
            self.releases == Releases::Same && !matches!(it.kind, AttrKind::Group(_))
        };
        attrs.list().iter().filter(counts).map(|it| it.text.get()).collect()
    }

    fn operands(&self, inst: &Inst) -> Vec<u64> {
        let mut numbers = Vec::from_iter(inst.operands.iter().map(|&it| self.value(it)));
        match inst.op {
            Op::Phi => {
                numbers = numbers.chunks(2).map(hash).collect();
                numbers.sort_unstable();
            }
            Op::Binary(op) if op.is_commutative() => numbers.sort_unstable(),
            Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) => numbers.sort_unstable(),
            Op::ICmp(predicate) if turned(predicate).is_some() => numbers.reverse(),
            // Before LLVM 22, a size comes first.
            _ if inst.callee_name().is_some_and(|it| it.starts_with("llvm.lifetime.")) => {
                numbers.drain(..numbers.len().saturating_sub(2));
            }
            _ => {}
        }
        numbers
    }

    fn value(&self, value: Value) -> u64 {
        match value {
            Value::Inst(id) => self.numbers.get(&id).copied().unwrap_or_default(),
            Value::Param(index) => hash(("parameter", index)),
            Value::Block(block) => hash(("block", self.blocks.get_index_of(&block))),
            Value::Const(constant) => match &constant.kind {
                // The names of intrinsics spell out their pointer types, and some lose a prefix.
                ConstKind::Global(name) if name.starts_with("llvm.") => hash(Vec::from_iter(
                    name.split('.').filter(|it| !it.starts_with("p0") && *it != "experimental"),
                )),
                ConstKind::Metadata(_) => 0,
                ConstKind::Global(name) => hash(name),
                kind => self
                    .respelled_address(value)
                    .unwrap_or_else(|| hash((constant.ty.without_pointees(), kind))),
            },
        }
    }

    /// The number of a pointer as a sum, which is the same however it is cut into instructions.
    fn respelled_address(&self, value: Value) -> Option<u64> {
        if self.releases == Releases::Same || !self.body.type_of(value).is_pointer() {
            return None;
        }
        let cast = match value {
            Value::Inst(id) => (self.body[id].op, self.body[id].operands.first().copied()),
            _ => match &value.constant()?.kind {
                ConstKind::Expr(it) => (it.op, it.operands.first().map(|&it| it.into())),
                _ => return None,
            },
        };
        if let (Op::Cast(CastOp::BitCast), Some(pointer)) = cast {
            return Some(self.value(pointer));
        }
        let address = self.memory.address(value)?;
        let term = |term: &Term| match *term {
            Term::Bytes(bytes) => bytes as u64,
            Term::Scaled(index, stride) => (self.value(index) | 1).wrapping_mul(stride as u64),
        };
        Some(address.terms.iter().map(term).fold(self.value(address.base()), u64::wrapping_add))
    }
}

fn is_pure(inst: &Inst) -> bool {
    use Op::*;
    let is_arithmetic =
        matches!(inst.op, Binary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze);
    let is_structural = matches!(
        inst.op,
        GetElementPtr(_)
            | ExtractElement
            | InsertElement
            | ShuffleVector
            | ExtractValue(_)
            | InsertValue(_)
    );
    let is_intrinsic =
        inst.callee_name().is_some_and(|it| it.starts_with("llvm.") && !it.contains(".p0"));
    is_arithmetic || is_structural || is_intrinsic && inst.has_result()
}

/// The "less" that a "greater" is, with its operands the other way round.
fn turned(predicate: IntPredicate) -> Option<IntPredicate> {
    use IntPredicate::*;
    [(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle)]
        .into_iter()
        .find(|it| it.0 == predicate)
        .map(|it| it.1)
}

/// Hashes Machine IR by its tokens, with virtual registers and blocks numbered as they first appear.
fn of_machine_code(code: &dyn Code, releases: Releases) -> u64 {
    let (mut names, mut listing) = (IndexSet::new(), Vec::new());
    for block in code.block_list() {
        listing.push(hash("block"));
        for text in code.inst_list(block).into_iter().map(|it| code.inst_text(it)) {
            // What follows tells of the source and of the IR, by their names.
            let text = [" :: ", "debug-location", "debug-instr-number", ";"]
                .iter()
                .fold(&*text, |text, it| text.split(it).next().unwrap_or(text));
            if text.starts_with("DBG_") {
                continue;
            }
            for token in code.tokens(text) {
                let word = &text[token.range];
                match token.class {
                    TokenClass::Metadata | TokenClass::Comment | TokenClass::Punctuation => {}
                    TokenClass::Keyword if releases != Releases::Same => {}
                    _ if word.starts_with('%') => {
                        listing.push(names.insert_full(without_ir_name(word).to_owned()).0 as u64)
                    }
                    _ => listing.push(hash(word)),
                }
            }
        }
    }
    hash(listing)
}

/// `%stack.0` of `%stack.0.buffer`.
fn without_ir_name(word: &str) -> &str {
    word.match_indices('.').nth(1).map_or(word, |it| &word[..it.0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_same(releases: Releases, bodies: [&str; 2]) -> bool {
        let [one, other] = bodies.map(|body| {
            let module = ir::Module::parse(format!("define i32 @f{body}\n}}\n").into()).unwrap();
            fingerprint(&Function::Ir(module.functions[0].clone()), &module, releases)
        });
        one == other
    }

    #[test]
    fn names_and_orders_that_mean_nothing_do_not_count() {
        let one = "(i32 %x, i32 %y) {\n%a = add i32 %x, %y\n%b = mul i32 %x, 3\n%c = sub i32 %a, %b\nret i32 %c";
        let other = "(i32 %0, i32 %1) {\n%3 = mul i32 %0, 3\n%4 = add i32 %1, %0\n%5 = sub i32 %4, %3\nret i32 %5";
        assert!(are_same(Releases::Same, [one, other]));
        assert!(!are_same(Releases::Same, [one, &other.replace("%4, %3", "%3, %4")]));
        assert!(!are_same(Releases::Same, [one, &other.replace("mul", "mul nsw")]));
    }

    #[test]
    fn a_respelling_counts_only_within_one_release() {
        let old = "(i32* nocapture %p) {\n%q = getelementptr i32, i32* %p, i64 2\n%v = load i32, i32* %q\n\
                   %w = or i32 %v, 1\nret i32 %w";
        let new = "(ptr captures(none) %p) {\n%q = getelementptr nuw i8, ptr %p, i64 8\n%v = load i32, ptr %q\n\
                   %w = or disjoint i32 %v, 1\nret i32 %w";
        assert!(are_same(Releases::Different(14), [old, new]));
        assert!(!are_same(Releases::Different(14), [old, &new.replace("i64 8", "i64 4")]));
        assert!(!are_same(Releases::Different(19), [old, new]));
        assert!(!are_same(Releases::Same, [old, new]));
    }

    #[test]
    fn the_order_of_a_load_and_a_store_counts() {
        let (load, store) = ("%v = load i32, ptr %p\n", "store i32 0, ptr %q\n");
        let body = |first, second| format!("(ptr %p, ptr %q) {{\n{first}{second}ret i32 %v");
        assert!(!are_same(Releases::Different(16), [&body(load, store), &body(store, load)]));
    }
}
