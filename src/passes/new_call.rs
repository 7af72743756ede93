//! Writing a call of an intrinsic, which the module need not declare yet.

use crate::body::Symbol;
use crate::ir::{
    Attrs, CallSite, Const, ConstKind, FloatKind, Inst, Module, Op, Type, TypeKind, Value,
};

/// `None` if the module has something else under that name.
pub fn call_of(module: &Module, name: &str, result: Type, args: &[(Type, Value)]) -> Option<Inst> {
    let (params, args): (Vec<_>, Vec<_>) = args.iter().copied().unzip();
    let op = call(result, &params);
    let callee = declared(module, name, op.call_site()?.ty)?;
    Some(Inst::new(op, result, args.into_iter().chain([callee.into()])))
}

pub fn declared(module: &Module, name: &str, function_type: Type) -> Option<Const> {
    let name = Symbol::new(name);
    let is_free = !module.globals.contains_key(&name);
    let pointer = module.pointer_to(function_type, module.layout.program_space);
    if !is_free && module.signature(name)?.ty != function_type {
        return None;
    }
    Some(Const::of(pointer, ConstKind::Global(name)))
}

/// A type as a suffix of an intrinsic's name.
pub fn mangled(ty: Type) -> String {
    let lane = match *ty.scalar() {
        TypeKind::Float(FloatKind::BFloat) => "bf16".into(),
        TypeKind::Float(FloatKind::PpcFp128) => "ppcf128".into(),
        TypeKind::Float(kind) => format!("f{}", kind.width()),
        TypeKind::Pointer { pointee, space } => {
            format!("p{space}{}", pointee.map(mangled).unwrap_or_default())
        }
        _ => ty.scalar().to_string().replace(|c: char| !c.is_ascii_alphanumeric(), ""),
    };
    let shape = match *ty {
        TypeKind::Vector { lanes, scalable: true, .. } => format!("nxv{lanes}"),
        TypeKind::Vector { lanes, .. } => format!("v{lanes}"),
        _ => String::new(),
    };
    shape + &lane
}

pub fn call(result: Type, params: &[Type]) -> Op {
    let site = CallSite {
        ty: Type::function(result, params.iter().copied(), false),
        tail: None,
        result_attrs: Attrs::default(),
        arg_attrs: vec![Attrs::default(); params.len()].into(),
        attrs: Attrs::default(),
        bundles: Box::default(),
    };
    Op::Call(site.intern())
}
