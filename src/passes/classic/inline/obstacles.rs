//! What keeps a call from being inlined, whatever it would cost.

use rustc_hash::FxHashSet;

use crate::analysis::Cfg;
use crate::body::{InstId, Symbol};
use crate::ir::{AttrKind, AttrWord, Attrs, Const, Flags, Function, Inst, Module, Op, Type};

/// A clause that says why a call stays.
pub type Obstacle = &'static str;

/// The intrinsics that speak of the frame or the function in which they stand, by how their names start.
#[rustfmt::skip]
const FRAME_INTRINSICS: &[&str] = &[
    "llvm.localescape", "llvm.va_start", "llvm.returnaddress", "llvm.addressofreturnaddress",
    "llvm.frameaddress", "llvm.sponentry", "llvm.stacksave", "llvm.stackrestore", "llvm.stackprotector",
    "llvm.gcroot", "llvm.coro.", "llvm.icall.branch.funnel", "llvm.eh.sjlj", "llvm.eh.return",
    "llvm.eh.unwind", "llvm.eh.dwarf", "llvm.experimental.deoptimize", "llvm.experimental.guard",
];

/// The attributes that change how a body is compiled or what it means, by how their names start.
#[rustfmt::skip]
const MODES: &[&str] = &[
    "sanitize_", "nosanitize_", "disable_sanitizer", "ssp", "nossp", "safestack", "shadowcallstack",
    "speculative_load_hardening", "noimplicitfloat", "vscale_range", "denormal_fpenv", "strictfp",
    "null_pointer_is_valid", "presplitcoroutine", "gc", "noprofile",
];

/// A string attribute is taken to be such a mode, unless it is one of these.
const HARMLESS_KEYS: &[&str] = &["min-legal-vector-width", "frame-pointer", "tune-cpu"];

/// Looks for an attribute that [`AttrWord`] does not know, by its spelling.
pub fn has_word(module: &Module, attrs: Attrs, word: &str) -> bool {
    module.expand_with_texts(attrs).any(|it| &*it.text == word)
}

fn require(holds: bool, obstacle: Obstacle) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(obstacle) }
}

/// Whether an alloca runs once for each call of its function, with a size that is known.
pub fn is_static_slot(body: &Function, id: InstId) -> bool {
    matches!(body[id].op, Op::Alloca { .. })
        && body.block_of(id) == body.entry()
        && body[id].operands.iter().all(|count| count.constant().is_some())
}

pub fn check_callee(module: &Module, callee: &Function) -> Result<(), Obstacle> {
    let header = callee.header();
    let is_replaceable = header.result_attrs.linkage().is_some_and(|it| it.is_interposable());
    require(!is_replaceable, "the linker may put another body in its place")?;
    let forbids = |word| has_word(module, header.attrs, word);
    require(
        !["noinline", "optnone", "naked", "noipa"].into_iter().any(forbids),
        "its attributes forbid it",
    )?;
    require(!forbids("presplitcoroutine"), "it is a coroutine")?;
    require(header.ty.signature().is_some_and(|it| !it.2), "it takes variable arguments")?;
    require(header.clauses.iter().all(|it| &*it.0 != "prologue"), "it has a prologue")?;
    for attr in header.params.iter().flat_map(|it| it.attrs.list()) {
        let is_special =
            ["inalloca", "preallocated", "swifterror"].iter().any(|it| attr.text.starts_with(it));
        require(
            !is_special && attr.kind != AttrKind::ByVal(None),
            "it takes an argument in a special way",
        )?;
    }
    let is_taken = |block| module.is_address_taken(callee, block);
    require(!callee.blocks().any(is_taken), "the address of one of its blocks is taken")?;
    callee.insts().try_for_each(|id| check_inst(module, callee, id))
}

fn check_inst(module: &Module, callee: &Function, id: InstId) -> Result<(), Obstacle> {
    let inst = &callee[id];
    match inst.op {
        Op::Alloca { .. } => {
            let is_plain = is_static_slot(callee, id) && inst.flags == Flags::empty();
            require(is_plain, "its stack frame has no fixed size")
        }
        Op::IndirectBr | Op::CallBr(_) => Err("it branches to addresses"),
        _ if inst.ty == Type::TOKEN => Err("it has tokens, which belong to their function"),
        Op::Call(site) | Op::Invoke(site) => {
            let declared = module.callee(inst).map(|it| it.attrs).unwrap_or_default();
            let says =
                |word| has_word(module, site.attrs, word) || has_word(module, declared, word);
            require(!says("returns_twice"), "it makes a call that returns twice")?;
            require(!says("noduplicate"), "it makes a call that must not be copied")?;
            let name = inst.callee_name().map_or("", Symbol::get);
            let needs_frame = FRAME_INTRINSICS.iter().any(|it| name.starts_with(it));
            require(!inst.is_musttail() && !needs_frame, "it needs a stack frame of its own")
        }
        _ => Ok(()),
    }
}

pub fn check_site(
    module: &Module,
    caller: &Function,
    call: &Inst,
    callee: &Function,
) -> Result<(), Obstacle> {
    let (own, other) = (caller.header(), callee.header());
    let (Op::Call(site) | Op::Invoke(site)) = call.op else { return Err("it is a `callbr`") };
    require(own.name != other.name, "it is recursive")?;
    let same_convention = site.result_attrs.convention() == other.result_attrs.convention();
    require(site.ty == other.ty && same_convention, "it is called at another type")?;
    require(site.bundles.is_empty() && !call.is_musttail(), "the call has a bundle or `musttail`")?;
    require(!has_word(module, site.attrs, "noinline"), "the call says `noinline`")?;
    for (attrs, param) in site.arg_attrs.iter().zip(&other.params) {
        let copied = copied_type(param.attrs);
        require(copied_type(*attrs) == copied, "it is called at another type")?;
        let can_copy = |ty| {
            module.layout_of(ty).is_some()
                && param.ty.address_space() == Some(module.layout.alloca_space)
        };
        require(copied.is_none_or(can_copy), "an argument cannot be copied to the stack")?;
    }

    let width =
        |attrs| module.string_attr(attrs, "min-legal-vector-width").and_then(|it| it.parse().ok());
    let fits = width(other.attrs).unwrap_or(u64::MAX) <= width(own.attrs).unwrap_or(u64::MAX);
    let same_modes =
        own.attrs == other.attrs || modes(module, own.attrs) == modes(module, other.attrs);
    require(fits && same_modes, "it is compiled for another target or mode")?;

    let must_end = |attrs| {
        module.has(attrs, AttrWord::MustProgress) || module.has(attrs, AttrWord::WillReturn)
    };
    if module.has(own.attrs, AttrWord::MustProgress) && !must_end(other.attrs) {
        let has_loop = !Cfg::of(callee).blocks_in_cycles().is_empty();
        require(!has_loop, "its loop may run for ever, and one here may not")?;
    }

    let has_pads = callee.insts().any(|id| callee[id].op.is_pad());
    require(
        !has_pads || personality(caller) == personality(callee),
        "it handles exceptions, and this function lacks its personality",
    )?;
    if let Some(handler) = call.destinations().nth(1) {
        let lands =
            caller.insts_of(handler).any(|id| matches!(caller[id].op, Op::LandingPad { .. }));
        require(lands, "the call unwinds to a funclet")?;
        require(
            !has_pads || !module.effects(call).may_unwind,
            "its handlers would have to merge with the call's",
        )?;
    }
    Ok(())
}

/// The type of which a `byval` parameter gets a copy.
pub fn copied_type(attrs: Attrs) -> Option<Type> {
    attrs.kinds().find_map(|kind| if let AttrKind::ByVal(ty) = kind { ty } else { None })
}

fn personality(function: &Function) -> Option<Const> {
    function.header().clauses.iter().find(|it| &*it.0 == "personality").map(|it| it.1)
}

fn modes(module: &Module, attrs: Attrs) -> FxHashSet<Symbol> {
    // The name after `section` is read as a string attribute too.
    let is_operand = |text: Symbol| {
        attrs
            .list()
            .windows(2)
            .any(|it| it[1].text == text && matches!(&*it[0].text, "section" | "partition"))
    };
    let modes = module.expand_with_texts(attrs).filter(|attr| match attr.kind {
        AttrKind::String { key, .. } => !HARMLESS_KEYS.contains(&&*key) && !is_operand(attr.text),
        _ => MODES.iter().any(|it| attr.text.starts_with(it)),
    });
    modes.map(|it| it.text).collect()
}
