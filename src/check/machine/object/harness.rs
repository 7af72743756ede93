//! The IR that connects a module's object code with the runtime: a caller for each signature that it
//! defines, and a stand-in for each function and variable that it lacks.
//!
//! The same compiler compiles this, since only that knows its own calling convention.

use std::borrow::Cow;
use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::passing::{Passed, Passing, Role, Scalar};
use crate::body::Symbol;
use crate::check::interpret::{member_types, size_of_global};
use crate::check::semantics::is_library;
use crate::ir::{AttrKind, Attrs, Function, Global, Module, Type, TypeKind, plain_name};
use crate::toolchain::machine::{self, Executable, ObjectFile};
use crate::walk::Reason;

/// The attributes of a function that bear on how vectors and floats are passed.
const TARGET_ATTRIBUTES: [&str; 5] = [
    "target-cpu",
    "target-features",
    "min-legal-vector-width",
    "prefer-vector-width",
    "use-soft-float",
];
/// A function with one of these needs more of its caller, or of the system, than the harness gives.
const UNUSUAL: [&str; 7] = [
    "naked",
    "safestack",
    "shadowcallstack",
    "\"split-stack\"",
    "\"interrupt\"",
    "\"no_callee_saved_registers\"",
    "\"aarch64_",
];

/// What is needed to call the functions of one object file, and to answer their calls.
pub struct Harness {
    /// LLVM IR.
    pub text: String,
    /// The least `vscale` that every function allows.
    pub vscale: u64,
    /// The number of each function's caller.
    callers: FxHashMap<Symbol, Result<usize, Reason>>,
    /// A stand-in's number is its index plus one.
    pub(super) stand_ins: IndexMap<Symbol, Passing>,
    /// The registers that the function under test has to keep.
    pub(super) saved_registers: Vec<String>,
}

/// The linker's name for the global that is spelled so after `@`.
pub fn symbol_of(name: Symbol) -> Cow<'static, str> {
    match plain_name(name.get()) {
        Cow::Owned(name) => name.trim_start_matches('\u{1}').to_owned().into(),
        name => name,
    }
}

impl Harness {
    /// `object` is the code of `module`.
    pub fn new(module: &Module, object: &ObjectFile) -> Harness {
        let mut text = settings_of(module) + &machine::runtime(object);
        let unusual = module.functions.iter().find_map(|function| {
            let mut attrs = module.expand_with_texts(function.header().attrs);
            attrs.find(|attr| UNUSUAL.iter().any(|it| attr.text.starts_with(it)))
        });
        let (mut callers, mut numbers) = (FxHashMap::default(), FxHashMap::default());
        for header in module.functions.iter().map(|it| it.header()) {
            let number = Passing::of(module, header).and_then(|passing| {
                if let Some(attr) = unusual {
                    return Err(Reason::CannotCall(attr.text.to_string()));
                }
                let (body, next) = (caller(module, &passing, header.attrs), numbers.len());
                Ok(*numbers.entry(body).or_insert_with_key(|body| {
                    _ = write!(text, "define void @passwalk_caller_{next}() {body}");
                    next
                }))
            });
            callers.insert(header.name, number);
        }

        let undefined = FxHashSet::from_iter(object.undefined.iter().map(String::as_str));
        let (mut stand_ins, irregular) = (IndexMap::new(), irregular_callees(module));
        let all_attributes =
            module.functions.iter().map(|it| target_attributes(module, it.header().attrs));
        let all_attributes = Vec::from_iter(all_attributes);
        let attributes = all_attributes.first().map_or("", String::as_str);
        let is_uniform = all_attributes.iter().all(|it| it == attributes);
        // Code that has lost its only call of a function does not name it. Nor does code that has
        // done a library function's work itself.
        let is_needed = |name: Symbol| {
            let symbol = symbol_of(name);
            undefined.contains(&*symbol)
                || !is_library(&symbol)
                    && !symbol.starts_with("llvm.")
                    && !object.defined.contains(&*symbol)
        };
        for (&name, global) in module.globals.iter().filter(|it| is_needed(*it.0)) {
            match global {
                Global::Variable(variable)
                    if variable.initializer.is_none() || undefined.contains(&*symbol_of(name)) =>
                {
                    let (size, attrs) = (size_of_global(module, name), variable.attrs);
                    let is_per_thread =
                        attrs.list().iter().any(|it| it.text.starts_with("thread_local"));
                    let kind = if is_per_thread { "thread_local global" } else { "global" };
                    let align = attrs.align().unwrap_or(1).max(64);
                    _ = writeln!(
                        text,
                        "@{name} = {kind} [{size} x i8] zeroinitializer, align {align}"
                    );
                }
                Global::Function { signature, definition: None }
                    if !irregular.contains(&name)
                        && !machine::is_provided(&name)
                        && let Ok(passing) = Passing::of(module, signature)
                        && (is_uniform || !has_vector(&passing)) =>
                {
                    let passing = passing.with_variadic_registers(module, object.target);
                    text += &stand_in(module, name, stand_ins.len() + 1, &passing, attributes);
                    stand_ins.insert(name, passing);
                }
                _ => {}
            }
        }
        let saved_registers = (object.target.saved_registers)(object);
        Harness { text, vscale: least_vscale(module), callers, stand_ins, saved_registers }
    }

    /// The addresses of the caller for `function`, and of `function` itself.
    pub(super) fn caller_of(
        &self,
        function: &Function,
        executable: &Executable,
    ) -> Result<[u64; 2], Reason> {
        let name = function.header().name;
        let no_symbol = || Reason::CannotCall("no symbol".into());
        let number = self.callers.get(&name).ok_or_else(no_symbol)?.clone()?;
        let caller = executable.address_of(&format!("passwalk_caller_{number}"));
        Ok([
            caller.ok_or_else(no_symbol)?,
            executable.address_of(&symbol_of(name)).ok_or_else(no_symbol)?,
        ])
    }
}

/// The module's target, and the flag that names RISC-V's calling convention.
fn settings_of(module: &Module) -> String {
    let mut text = String::new();
    for line in module.source.lines() {
        if line.starts_with("target ") {
            _ = writeln!(text, "{line}");
        } else if let Some((_, flag)) = line.split_once(" = !{i32 1, !\"target-abi\", ") {
            _ = writeln!(
                text,
                "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"target-abi\", {flag}"
            );
        }
    }
    text
}

fn least_vscale(module: &Module) -> u64 {
    let attrs = module.functions.iter().flat_map(|it| module.expand_with_texts(it.header().attrs));
    let least =
        |text: &str| text.strip_prefix("vscale_range(")?.split([',', ')']).next()?.parse().ok();
    attrs.filter_map(|it| least(&it.text)).fold(1, u64::max).min(1024)
}

/// The functions that some call passes values to in another way than their declarations say.
fn irregular_callees(module: &Module) -> FxHashSet<Symbol> {
    let calls = module.functions.iter().flat_map(|it| it.insts().map(move |id| &it[id]));
    let irregular = calls.filter_map(|call| {
        let (name, site) = (call.callee_name()?, call.op.call_site()?);
        if module.definition(name).is_some() {
            return None;
        }
        let signature = module.signature(name)?;
        let called =
            Passing::at(module, site.ty, site.result_attrs, site.arg_attrs.iter().copied());
        let extension = |it: &Passing| it.result.as_ref().and_then(|it| it.extension);
        let is_regular =
            called.ok().zip(Passing::of(module, signature).ok()).is_some_and(|(a, b)| {
                site.ty.agrees_with(signature.ty)
                    && a.convention == b.convention
                    && site
                        .arg_attrs
                        .iter()
                        .skip(b.params.len())
                        .all(|it| !it.kinds().any(|it| matches!(it, AttrKind::ByVal(_))))
                    && extension(&a).is_none_or(|it| Some(it) == extension(&b))
                    && a.params
                        .iter()
                        .zip(&b.params)
                        .all(|(a, b)| a.role == b.role && a.extension == b.extension)
            });
        if is_regular { None } else { Some(name) }
    });
    irregular.collect()
}

fn has_vector(passing: &Passing) -> bool {
    passing.params.iter().chain(&passing.result).any(|it| it.ty.is_vector() || it.ty.is_aggregate())
}

fn target_attributes(module: &Module, attrs: Attrs) -> String {
    let attribute =
        |key: &&str| Some(format!(" \"{key}\"=\"{}\"", module.string_attr(attrs, key)?));
    TARGET_ATTRIBUTES.iter().filter_map(attribute).collect()
}

/// All that follows the name of a function that calls the one under test.
fn caller(module: &Module, passing: &Passing, attrs: Attrs) -> String {
    let mut body = Body { module, text: String::new(), values: 0 };
    let args =
        passing.params.iter().map(|it| format!("{} {}", parameter(module, it), body.load(it)));
    let args = Vec::from_iter(args).join(", ");
    let result = passing.result.as_ref().map_or("void".into(), |it| type_passed(module, it));
    let params = passing.params.iter().map(|it| type_passed(module, it));
    let ty = format!("{result} ({})", parameter_list(params, passing));
    let callee = body.value(format!("bitcast void ()* @passwalk_call to {ty}*"));
    let call = format!("call {}{ty} {callee}({args})", passing.convention);
    match &passing.result {
        Some(passed) => {
            let value = body.value(call);
            body.store(passed, value);
        }
        None => body.line(call),
    }
    format!(
        "noinline nounwind optnone{} {{\n{}  ret void\n}}\n",
        target_attributes(module, attrs),
        body.text
    )
}

fn stand_in(
    module: &Module,
    name: Symbol,
    number: usize,
    passing: &Passing,
    attributes: &str,
) -> String {
    let mut body = Body { module, text: String::new(), values: 0 };
    for (index, passed) in passing.params.iter().enumerate() {
        body.store(passed, format!("%p{index}"));
    }
    body.line(format!("call void @passwalk_play(i64 {number})"));
    let result = passing.result.as_ref().map_or("void".into(), |it| type_passed(module, it));
    let value = passing.result.as_ref().map(|it| body.load(it)).unwrap_or_default();
    let params = passing
        .params
        .iter()
        .enumerate()
        .map(|(at, it)| format!("{} %p{at}", parameter(module, it)));
    format!(
        "define {}{result} @{name}({}) noinline nounwind optnone{attributes} {{\n{}  ret {result} {value}\n}}\n",
        passing.convention,
        parameter_list(params, passing),
        body.text
    )
}

fn parameter_list(params: impl Iterator<Item = String>, passing: &Passing) -> String {
    let rest = if passing.is_variadic { Some("...".into()) } else { None };
    Vec::from_iter(params.chain(rest)).join(", ")
}

/// A type with its attributes.
fn parameter(module: &Module, passed: &Passed) -> String {
    let ty = type_passed(module, passed);
    match passed.role {
        Role::Plain => ty,
        Role::StructReturn => format!("{ty} sret(i8)"),
        Role::ByValue { size, align } => format!("{ty} byval([{size} x i8]) align {align}"),
    }
}

fn type_passed(module: &Module, passed: &Passed) -> String {
    match passed.role {
        Role::Plain if passed.is_widened() => "i64".into(),
        Role::Plain => spell(module, passed.ty),
        Role::StructReturn => "i8*".into(),
        Role::ByValue { size, .. } => format!("[{size} x i8]*"),
    }
}

/// The text of a type with no named structs, and with integers for pointers.
fn spell(module: &Module, ty: Type) -> String {
    match module.resolve(ty).get() {
        TypeKind::Pointer { .. } => "i64".into(),
        TypeKind::Vector { element, lanes, .. } => {
            format!("<{lanes} x {}>", spell(module, *element))
        }
        TypeKind::Array { element, length } => format!("[{length} x {}]", spell(module, *element)),
        TypeKind::Struct { fields, packed } => {
            let fields = Vec::from_iter(fields.iter().map(|&it| spell(module, it))).join(", ");
            if *packed { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
        }
        _ => ty.to_string(),
    }
}

/// The instructions of one function, as they are written.
struct Body<'a> {
    module: &'a Module,
    text: String,
    values: usize,
}

impl Body<'_> {
    fn line(&mut self, instruction: String) {
        _ = writeln!(self.text, "  {instruction}");
    }

    fn value(&mut self, instruction: String) -> String {
        self.values += 1;
        self.line(format!("%v{} = {instruction}", self.values));
        format!("%v{}", self.values)
    }

    fn cast(&mut self, op: &str, from: &str, value: String, to: &str) -> String {
        if from == to { value } else { self.value(format!("{op} {from} {value} to {to}")) }
    }

    /// The type of a scalar's words, and a pointer to them.
    fn words(&mut self, scalar: &Scalar) -> (String, String) {
        let ty = format!("i{}", 8 * scalar.size());
        let pointer = self.value(format!("inttoptr i64 {} to {ty}*", scalar.address));
        (ty, pointer)
    }

    fn load(&mut self, passed: &Passed) -> String {
        let ty = if passed.is_widened() { Type::int(64) } else { passed.ty };
        let value = self.load_members(ty, &mut passed.scalars.iter());
        self.cast("inttoptr", &spell(self.module, ty), value, &type_passed(self.module, passed))
    }

    fn load_members(&mut self, ty: Type, scalars: &mut std::slice::Iter<Scalar>) -> String {
        let spelled = spell(self.module, ty);
        let Ok(Some(members)) = member_types(self.module, ty) else {
            let Some(scalar) = scalars.next() else { return "undef".into() };
            let ((words, pointer), bits) =
                (self.words(scalar), format!("i{}", ty.int_width().unwrap_or(scalar.width)));
            let value = self.value(format!("load {words}, {words}* {pointer}, align 8"));
            let value = self.cast("trunc", &words, value, &bits);
            return self.cast("bitcast", &bits, value, &spelled);
        };
        let (op, index_type) =
            if ty.is_vector() { ("insertelement", "i64 ") } else { ("insertvalue", "") };
        members.into_iter().enumerate().fold("undef".into(), |whole, (index, member)| {
            let (value, member) = (self.load_members(member, scalars), spell(self.module, member));
            self.value(format!("{op} {spelled} {whole}, {member} {value}, {index_type}{index}"))
        })
    }

    fn store(&mut self, passed: &Passed, value: String) {
        let ty = if passed.is_widened() { Type::int(64) } else { passed.ty };
        let value = self.cast(
            "ptrtoint",
            &type_passed(self.module, passed),
            value,
            &spell(self.module, ty),
        );
        self.store_members(ty, value, &mut passed.scalars.iter());
    }

    fn store_members(&mut self, ty: Type, value: String, scalars: &mut std::slice::Iter<Scalar>) {
        let spelled = spell(self.module, ty);
        let Ok(Some(members)) = member_types(self.module, ty) else {
            let Some(scalar) = scalars.next() else { return };
            let ((words, pointer), bits) =
                (self.words(scalar), format!("i{}", ty.int_width().unwrap_or(scalar.width)));
            let value = self.cast("bitcast", &spelled, value, &bits);
            let value = self.cast("zext", &bits, value, &words);
            return self.line(format!("store {words} {value}, {words}* {pointer}, align 8"));
        };
        let (op, index_type) =
            if ty.is_vector() { ("extractelement", "i64 ") } else { ("extractvalue", "") };
        for (index, member) in members.into_iter().enumerate() {
            let part = self.value(format!("{op} {spelled} {value}, {index_type}{index}"));
            self.store_members(member, part, scalars);
        }
    }
}
