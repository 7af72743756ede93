//! The functions of a walk: those of its program, and those that real passes make.

use anyhow::{Result, bail};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Source, Walk};
use crate::body::{Code, Symbol};
use crate::engine::dumps::Dumps;
use crate::engine::{FunctionId, Outline, Watch};
use crate::ir;
use crate::walk::{Fate, Function, Timeline};

impl Walk {
    /// Those of the program, and then those that passes are known to make.
    pub fn functions(&self) -> Vec<FunctionId> {
        (0..self.program.function_count() + self.newcomers().len()).map(FunctionId::new).collect()
    }

    /// The function called `name`. One that the program lacks may be the work of the user's opt.
    pub fn find(&self, name: &str) -> Result<FunctionId> {
        self.program.find(name).or_else(|missing| {
            _ = self.learn_fates(&Watch::default());
            let wanted = ir::plain_name(name.strip_prefix('@').unwrap_or(name));
            self.functions().into_iter().find(|&id| *self.name(id) == *wanted).ok_or(missing)
        })
    }

    pub fn name(&self, id: FunctionId) -> Symbol {
        self.code(id).name()
    }

    pub fn input(&self, id: FunctionId) -> Function {
        self.newcomer(id).cloned().unwrap_or_else(|| self.program.function(id))
    }

    /// The function that the first step of `timeline` applies to. Real LLVM brings its own.
    pub(in crate::engine) fn start_of(&self, id: FunctionId, timeline: &Timeline) -> Function {
        timeline.input.clone().unwrap_or_else(|| self.input(id))
    }

    pub fn outline(&self, id: FunctionId) -> Outline {
        let code = self.code(id);
        let blocks = code.block_list();
        let insts = blocks.iter().map(|&block| code.inst_list(block).len()).sum();
        Outline { name: code.name(), blocks: blocks.len(), insts }
    }

    /// The one function that the user asked for.
    pub fn chosen(&self) -> Option<FunctionId> {
        self.chosen
    }

    /// The function to show first, where that is settled.
    pub fn first(&self) -> Option<FunctionId> {
        let taught = self.lesson.as_ref().map(|it| it.function);
        self.chosen.or(taught).or_else(|| self.find(self.saved()?.file.shown.as_ref()?).ok())
    }

    /// The functions that a command without a screen works on.
    pub fn selected(&self) -> Vec<FunctionId> {
        let chosen = self.chosen.map(|it| vec![it]);
        chosen.or_else(|| self.saved_functions()).unwrap_or_else(|| self.functions())
    }

    /// Finds out which functions appear, are inlined and go. That takes a run of the user's opt.
    pub fn learn_fates(&self, watch: &Watch) -> Result<()> {
        let Source::Dumps(dumps) = &self.source else {
            bail!("the built-in passes neither make, inline nor delete functions")
        };
        dumps.learn_fates(&self.program, watch).map(drop)
    }

    /// Empty until they are learnt.
    pub fn fates(&self) -> &[Fate] {
        self.dumps().and_then(Dumps::fates).map_or(&[], |it| &it.events)
    }

    pub(super) fn saved_functions(&self) -> Option<Vec<FunctionId>> {
        let (saved, ids) = (self.saved()?, self.ids_by_name());
        Some(saved.names().filter_map(|name| ids.get(&Symbol::new(name)).copied()).collect())
    }

    pub(super) fn ids_by_name(&self) -> FxHashMap<Symbol, FunctionId> {
        self.functions().into_iter().map(|id| (self.name(id), id)).collect()
    }

    fn newcomers(&self) -> &[Function] {
        if let Some(saved) = self.saved() {
            return &saved.newcomers;
        }
        self.dumps().and_then(Dumps::fates).map_or(&[], |it| &it.newcomers)
    }

    fn newcomer(&self, id: FunctionId) -> Option<&Function> {
        self.newcomers().get(id.index().checked_sub(self.program.function_count())?)
    }

    fn code(&self, id: FunctionId) -> &dyn Code {
        self.newcomer(id).map_or_else(|| self.program.code(id), Function::code)
    }
}
