//! The modules besides its own from which a program's run takes functions and variables.
//!
//! Types, attribute groups and metadata mean something only in their own module. So the interpreter
//! moves to a module for as long as it runs a function of that one.

use std::cell::OnceCell;

use super::{Choices, Interpreter, Program};
use crate::body::Symbol;
use crate::check::Side;
use crate::ir::{ConstKind, Function, Global, Linkage, Module};
use crate::toolchain::StandardLibrary;

/// All the modules of one run.
pub struct Linked<'a> {
    pub own: Program<'a>,
    /// The program before it was optimized. An optimizer drops the inline bodies that it was given of
    /// library functions, and this one still has them.
    original: Option<Program<'a>>,
    standard_library: Option<&'a StandardLibrary>,
    library: OnceCell<Option<Program<'a>>>,
}

/// A function with the module that it is in.
pub type Definition<'a> = (&'a Program<'a>, &'a Function);

fn linked_program(side: Side) -> Program {
    let mut program = Program::new(side, side.module, Choices::One);
    program.is_linked = true;
    program
}

fn program_of(module: &Module) -> Option<Program<'_>> {
    Some(linked_program(Side { module, function: module.functions.first()? }))
}

impl<'a> Linked<'a> {
    pub fn new(
        side: Side<'a>,
        original: Option<&'a Module>,
        standard_library: Option<&'a StandardLibrary>,
    ) -> Self {
        Linked {
            own: linked_program(side),
            original: original.and_then(program_of),
            standard_library,
            library: OnceCell::new(),
        }
    }

    /// The standard library, if `name` is mangled as C++ or Rust. No other name is worth the time
    /// that it takes to compile.
    fn library_for(&self, name: Symbol) -> Option<&Program<'a>> {
        if !name.starts_with("_Z") && !name.starts_with("_R") {
            return None;
        }
        self.library.get_or_init(|| program_of(self.standard_library?.module()?)).as_ref()
    }
}

impl<'a> Interpreter<'a> {
    /// Whether the function that is running is from another module than the program's own.
    pub(super) fn is_in_other_module(&self) -> bool {
        self.linked.is_some_and(|it| !std::ptr::eq(self.program, &it.own))
    }

    pub(super) fn is_in_library(&self) -> bool {
        let library = self.linked.and_then(|it| it.library.get()?.as_ref());
        library.is_some_and(|it| std::ptr::eq(self.program, it))
    }

    /// The program's own module, whichever one is running.
    pub(super) fn own_side(&self) -> Side<'a> {
        self.linked.map_or(self.side, |it| it.own.side)
    }

    /// The program's own body for a function, or else the inline one that it once had.
    pub(super) fn own_definition(&self, name: Symbol) -> Option<Definition<'a>> {
        let Linked { own, original, .. } = self.linked?;
        if let Some(function) = own.side.definition(name) {
            return Some((own, function));
        }
        let original = original.as_ref()?;
        let function = original.side.definition(name)?;
        match function.header().result_attrs.linkage() {
            Some(Linkage::AvailableExternally) => Some((original, function)),
            _ => None,
        }
    }

    pub(super) fn library_definition(&self, name: Symbol) -> Option<Definition<'a>> {
        let library = self.linked?.library_for(name)?;
        // A destructor has several names, of which all but one are aliases.
        let name = match library.side.module.globals.get(&name) {
            Some(Global::Alias { target, .. }) if let ConstKind::Global(name) = target.kind => name,
            _ => name,
        };
        Some((library, library.side.definition(name)?))
    }

    /// The module that gives a variable its first contents, of those that the run has used so far.
    pub(super) fn home_of_variable(&self, name: Symbol) -> Option<&'a Program<'a>> {
        let linked = self.linked?;
        let library = linked.library.get().and_then(Option::as_ref);
        let mut all = [Some(&linked.own), linked.original.as_ref(), library].into_iter().flatten();
        all.find(|it| it.side.module.variable(name).is_some_and(|it| it.initializer.is_some()))
    }

    /// The standard library, if it defines this variable.
    pub(super) fn library_with_variable(&self, name: Symbol) -> Option<&'a Program<'a>> {
        self.linked?.library_for(name)?;
        self.home_of_variable(name)
    }

    pub(super) fn in_module<T>(
        &mut self,
        program: &'a Program<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.program;
        (self.program, self.side, self.module) = (program, program.side, program.side.module);
        let result = work(self);
        (self.program, self.side, self.module) = (outer, outer.side, outer.side.module);
        result
    }
}
