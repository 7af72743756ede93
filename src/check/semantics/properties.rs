//! Listing what a function, instruction, global or module carries besides its code.

use std::fmt;

use super::table::{Meaning, Namespace};
use crate::body::Symbol;
use crate::ir::{
    Attachment, Attr, AttrKind, Attrs, Const, ConstKind, FieldValue, Flags, Global, Inst, Module,
    NodeRef, Op, Signature,
};

/// How deep a node is spelled out. Only debug information is deeper, and a node may hold itself.
const MAX_DEPTH: u32 = 8;

/// What an attribute is written on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Position {
    Function,
    Result,
    Param(usize),
}

/// One attribute, attachment, flag or bundle that bears on meaning, with its row in the table.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Property {
    pub position: Position,
    pub namespace: Namespace,
    pub name: &'static str,
    pub meaning: Meaning,
    /// The text is the same in any module. For all but an attribute, the kind is `Other`.
    pub attr: Attr,
}

impl Property {
    pub fn is_attribute(&self) -> bool {
        matches!(self.namespace, Namespace::Attribute | Namespace::StringAttribute)
    }
    fn new(namespace: Namespace, name: &'static str, text: &str) -> Property {
        let attr = Attr { kind: AttrKind::Other, text: Symbol::new(text) };
        let meaning = Meaning::of(namespace, name);
        Property { position: Position::Function, namespace, name, meaning, attr }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            Namespace::Metadata | Namespace::NamedMetadata => write!(f, "`!{}`", self.name),
            Namespace::Bundle => write!(f, "the operand bundle `{}`", self.name),
            Namespace::ModuleFlag => write!(f, "the module flag `{}`", self.name),
            _ if self.name == "convention" => f.write_str("the calling convention"),
            _ => write!(f, "`{}`", self.name),
        }
    }
}

fn matters(property: &Property) -> bool {
    property.meaning != Meaning::Inert
}

/// The properties of one list of attributes, with its groups.
pub fn of_attrs(
    module: &Module,
    position: Position,
    attrs: Attrs,
) -> impl Iterator<Item = Property> + '_ {
    let is_slot =
        |text: &str| ["byval", "byref", "preallocated"].iter().any(|it| text.starts_with(it));
    let describes_slot = attrs.list().iter().any(|it| is_slot(&it.text));
    let mut attrs = module.expand_with_texts(attrs);
    let next = move || {
        let mut attr = attrs.find(|it| !matches!(it.kind, AttrKind::Group(_)))?;
        let (namespace, name) = match attr.kind {
            AttrKind::String { key, .. } => (Namespace::StringAttribute, key.get()),
            AttrKind::Convention if &*attr.text != "ccc" => (Namespace::Attribute, "convention"),
            _ => (Namespace::Attribute, attr.text.get().split(['(', ' ', '=']).next()?),
        };
        // The parser reads the string after one of these words as an attribute of its own.
        if matches!(&*attr.text, "section" | "partition" | "gc" | "code_model") {
            attr.text = Symbol::new(&format!("{name} {}", attrs.next()?.text));
        }
        let meaning = match attr.kind {
            AttrKind::Align(_) if describes_slot || position == Position::Function => {
                Meaning::Setting
            }
            AttrKind::String { value, .. } if name.ends_with("-fp-math") && &*value == "false" => {
                Meaning::Inert
            }
            _ => Meaning::of(namespace, name),
        };
        Some(Property { position, namespace, name, meaning, attr })
    };
    std::iter::from_fn(next).filter(matters)
}

/// The properties of a definition or declaration, but not of its body.
pub fn of_header(module: &Module, header: &Signature) -> Vec<Property> {
    let mut all = Vec::from_iter(of_attrs(module, Position::Function, header.attrs));
    all.extend(of_attrs(module, Position::Result, header.result_attrs));
    for (index, param) in header.params.iter().enumerate() {
        all.extend(of_attrs(module, Position::Param(index), param.attrs));
    }
    for (keyword, constant) in &header.clauses {
        let text = format!("{keyword} {constant}");
        all.push(Property::new(Namespace::Attribute, keyword.get(), &text));
    }
    all.extend(of_attachments(module, &header.attachments));
    all
}

/// The properties of a global of any kind, but not of its contents.
pub fn of_global(module: &Module, global: &Global) -> Vec<Property> {
    match global {
        Global::Function { signature, .. } => of_header(module, signature),
        Global::Variable(it) => {
            let attrs = of_attrs(module, Position::Function, it.attrs);
            attrs.chain(of_attachments(module, &it.attachments)).collect()
        }
        Global::Alias { attrs, .. } => of_attrs(module, Position::Function, *attrs).collect(),
        Global::IFunc { .. } => Vec::new(),
    }
}

fn of_attachments(module: &Module, attachments: &[Attachment]) -> Vec<Property> {
    let named = attachments.iter().filter(|it| is_meaningful(it));
    let property = |it: &Attachment| {
        let text = format!("!{} {}", it.kind, spell(module, it.node));
        Property::new(Namespace::Metadata, it.kind.get(), &text)
    };
    named.map(property).collect()
}

pub fn of_flags(flags: Flags) -> impl Iterator<Item = Property> {
    let each = flags.iter_names().map(|(name, _)| Symbol::new(&name.to_ascii_lowercase()));
    each.map(|name| Property::new(Namespace::Flag, name.get(), &name))
}

/// The properties that an instruction carries itself. An attachment is listed by its kind alone.
pub fn of_inst(module: &Module, inst: &Inst) -> Vec<Property> {
    let mut all = Vec::from_iter(of_flags(inst.flags));
    for Attachment { kind, .. } in attachments(module, inst) {
        let mut property = Property::new(Namespace::Metadata, kind.get(), &kind);
        // The interpreter reads metadata on accesses and calls, but an `inttoptr` may have some too.
        if matches!(inst.op, Op::Cast(_)) && property.meaning.is_testable() {
            property.meaning = Meaning::Unenforced;
        }
        all.push(property);
    }
    if inst.operands.iter().filter_map(|it| it.constant()).any(has_range) {
        all.push(Property::new(Namespace::Flag, "inrange", "inrange"));
    }
    if let Some(site) = inst.op.call_site() {
        all.extend(of_attrs(module, Position::Function, site.attrs));
        all.extend(of_attrs(module, Position::Result, site.result_attrs));
        for (index, &attrs) in site.arg_attrs.iter().enumerate() {
            all.extend(of_attrs(module, Position::Param(index), attrs));
        }
        let is_assumption = inst.intrinsic() == Some(crate::ir::Intrinsic::Assume);
        for bundle in &site.bundles {
            let name = bundle.tag.get().trim_matches('"');
            let mut property = Property::new(Namespace::Bundle, name, &bundle.tag);
            if property.meaning == Meaning::Promise && !is_assumption {
                property.meaning = Meaning::Unmodelled;
            }
            all.push(property);
        }
    }
    all
}

fn has_range(constant: Const) -> bool {
    let ConstKind::Expr(expr) = &constant.kind else { return false };
    expr.in_range.is_some() || expr.operands.iter().any(|&it| has_range(it))
}

fn is_meaningful(attachment: &Attachment) -> bool {
    &*attachment.kind != "dbg"
        && Meaning::of(Namespace::Metadata, &attachment.kind) != Meaning::Inert
}

/// The attachments that may bear on what the instruction does.
pub fn meaningful(inst: &Inst) -> impl Iterator<Item = &Attachment> {
    inst.attachments.iter().filter(|it| is_meaningful(it))
}

/// The meaningful attachments, with `!llvm.loop` opened into one for each of the loop's properties.
pub fn attachments(module: &Module, inst: &Inst) -> Vec<Attachment> {
    let mut all = Vec::new();
    for &attachment in meaningful(inst) {
        let id = if &*attachment.kind == "llvm.loop" { module.node(attachment.node) } else { None };
        let Some(id) = id else {
            all.push(attachment);
            continue;
        };
        for field in id.fields {
            // The node also lists itself and source locations, which start with no string.
            if let FieldValue::Node(node) = field.value
                && let Some(first) = module.node(node).and_then(|it| it.fields.into_iter().next())
                && let (None, FieldValue::String(name)) = (first.name, first.value)
            {
                all.push(Attachment { kind: Symbol::new(&name), node });
            }
        }
    }
    all.retain(is_meaningful);
    all
}

/// The attributes at one position of a call: its own, and its callee's.
pub fn attrs_at(module: &Module, inst: &Inst, position: Position) -> [Attrs; 2] {
    let (site, callee) = (inst.op.call_site(), module.callee(inst));
    let lists = match position {
        Position::Function => [site.map(|it| it.attrs), callee.map(|it| it.attrs)],
        Position::Result => [site.map(|it| it.result_attrs), callee.map(|it| it.result_attrs)],
        Position::Param(index) => [
            site.and_then(|it| it.arg_attrs.get(index).copied()),
            callee.and_then(|it| Some(it.params.get(index)?.attrs)),
        ],
    };
    lists.map(Option::unwrap_or_default)
}

/// The module's assembly, flags and named metadata, and how its comdats are chosen.
pub fn module_properties(module: &Module) -> Vec<Property> {
    let (mut all, mut assembly) = (Vec::new(), String::new());
    for directive in module.directives.iter().map(|it| it.of(&module.source)) {
        let (name, value) = directive.split_once('=').unwrap_or((directive, ""));
        let name = Symbol::new(name.trim()).get();
        if directive.starts_with("module") {
            // LLVM 23 writes the keywords once, and earlier releases before each line.
            assembly.extend(directive.split('"').skip(1).step_by(2).flat_map(|it| [it, "\n"]));
        } else if name.starts_with('$') && !value.trim_end().ends_with("any") {
            all.push(Property::new(Namespace::Attribute, "comdat", directive));
        } else if let Some(name) = name.strip_prefix('!')
            && Meaning::of(Namespace::NamedMetadata, name) != Meaning::Inert
        {
            let list = module.node(NodeRef::Inline(Symbol::new(value.trim()))).unwrap_or_default();
            for field in list.fields {
                if let FieldValue::Node(node) = field.value {
                    all.push(named_metadata(module, name, node));
                }
            }
        }
    }
    if !assembly.is_empty() {
        all.push(Property::new(Namespace::Attribute, "module asm", &assembly));
    }
    all.retain(matters);
    all
}

fn named_metadata(module: &Module, list: &'static str, node: NodeRef) -> Property {
    let fields = module.node(node).unwrap_or_default().fields;
    match &fields[..] {
        // The first field only says how two modules' flags are merged.
        [_, key, value]
            if let ("llvm.module.flags", FieldValue::String(key)) = (list, &key.value) =>
        {
            let mut flag = Property::new(Namespace::ModuleFlag, Symbol::new(key).get(), key);
            if matters(&flag) {
                let value = spell_field(module, &value.value, MAX_DEPTH);
                flag.attr.text = Symbol::new(&format!("{key} {value}"));
            }
            flag
        }
        _ => Property::new(Namespace::NamedMetadata, list, &spell(module, node)),
    }
}

/// A node without the numbers that it has in its module.
pub fn spell(module: &Module, node: NodeRef) -> String {
    spell_within(module, node, MAX_DEPTH)
}

fn spell_within(module: &Module, node: NodeRef, depth: u32) -> String {
    let Some((depth, opened)) = depth.checked_sub(1).zip(module.node(node)) else {
        return "!{}".into();
    };
    let fields = opened.fields.iter().filter(|it| it.value != FieldValue::Node(node));
    let fields: Vec<_> = fields.map(|it| spell_field(module, &it.value, depth)).collect();
    format!("!{{{}}}", fields.join(", "))
}

fn spell_field(module: &Module, field: &FieldValue, depth: u32) -> String {
    match field {
        FieldValue::Node(node) => spell_within(module, *node, depth),
        FieldValue::Const(constant) => constant.typed().to_string(),
        FieldValue::String(text) => format!("!{text:?}"),
        FieldValue::Other(text) => text.to_string(),
    }
}
