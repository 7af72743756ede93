//! Inputs, and the choices that undef, `freeze` and NaNs leave to a run.
//!
//! An input that may be undef is a set, from which each use picks. The after side's picks are free
//! variables. The least set that holds them all is the hardest for the before side, whose picks
//! therefore range over the after side's. Where that side picks once, there is nothing to choose.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::term::{Term, Terms, parts};
use super::value::{Lane, Symbolic};

/// Which side of a step is being encoded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Before,
    After,
}

/// One lane of an argument or of an event's result.
#[derive(Clone, Copy)]
pub struct Input<'t> {
    pub lane: Lane<'t>,
    pub may_be_undef: bool,
}

/// What leaves a value open for a run to choose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ChoiceOrigin<'t> {
    /// By its bits.
    Input(Term<'t>),
    Undef,
    Freeze,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Choice<'t> {
    role: Role,
    source: ChoiceOrigin<'t>,
    width: u32,
    /// Made once for the whole run, as behind a `freeze`.
    is_fixed: bool,
}

/// The solver's variables for the choices that one side has met.
pub struct Choices<'t> {
    terms: &'t Terms,
    made: IndexMap<Term<'t>, Choice<'t>, FxBuildHasher>,
}

/// A term for each of the before side's choices.
pub type Strategy<'t> = FxHashMap<Term<'t>, Term<'t>>;

impl<'t> Choices<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        Choices { terms, made: IndexMap::default() }
    }

    pub fn make(&mut self, role: Role, source: ChoiceOrigin<'t>, width: u32) -> Term<'t> {
        let var = self.terms.var(width);
        self.made.insert(var, Choice { role, source, width, is_fixed: false });
        var
    }

    /// Another pick from the same set.
    pub fn repeat(&mut self, pick: Term<'t>) -> Term<'t> {
        let Choice { role, source, width, .. } = self.made[&pick];
        self.make(role, source, width)
    }

    pub fn fix(&mut self, choice: Term<'t>) {
        self.made[&choice].is_fixed = true;
    }

    pub fn read(&mut self, role: Role, inputs: &[Input<'t>]) -> Symbolic<'t> {
        let mut value = Symbolic::default();
        for &Input { mut lane, may_be_undef } in inputs {
            if may_be_undef {
                lane.bits = self.make(role, ChoiceOrigin::Input(lane.bits), lane.bits.width());
                value.picks.push(lane.bits);
            }
            value.lanes.push(lane);
        }
        value
    }

    /// One side's choices in `roots`, oldest first.
    pub fn within(&self, role: Role, roots: &[Term<'t>]) -> Vec<Term<'t>> {
        let mut found = parts(roots.iter().copied());
        found.retain(|term| self.made.get(term).is_some_and(|choice| choice.role == role));
        found
    }

    pub fn is_fixed(&self, choice: Term<'t>) -> bool {
        self.made[&choice].is_fixed
    }

    /// The bits of the input that `choice` picks from.
    pub fn input_of(&self, choice: Term<'t>) -> Option<Term<'t>> {
        if let ChoiceOrigin::Input(bits) = self.made[&choice].source { Some(bits) } else { None }
    }

    /// The after side's picks from the input that has these bits.
    pub fn picks_from(&self, input: Term<'t>) -> impl Iterator<Item = Term<'t>> + '_ {
        let is_pick = move |it: &Choice<'t>| {
            it.role == Role::After && it.source == ChoiceOrigin::Input(input)
        };
        self.made.iter().filter(move |(_, choice)| is_pick(choice)).map(|(&pick, _)| pick)
    }

    /// Guesses that the before side should choose as the after side did in the same place. Each
    /// place is a list of terms that hold choices of both. Any guess is sound, and most are enough.
    pub fn imitate(&self, places: &[Vec<Term<'t>>]) -> Strategy<'t> {
        let (mut strategy, mut seen) = (Strategy::default(), FxHashSet::default());
        let mut first = FxHashMap::default();
        for place in places {
            let mut alike = IndexMap::<Choice, Vec<Term>, FxBuildHasher>::default();
            for term in parts(place.iter().copied()) {
                if let Some(&choice) = self.made.get(&term).filter(|_| seen.insert(term)) {
                    alike.entry(choice).or_default().push(term);
                    first.entry(choice).or_insert(term);
                }
            }
            for (&choice, own) in alike.iter().filter(|(choice, _)| choice.role == Role::Before) {
                let Some(models) = alike.get(&Choice { role: Role::After, ..choice }) else {
                    continue;
                };
                let spread = |at: usize| models[at * models.len() / own.len()];
                strategy.extend(own.iter().enumerate().map(|(at, &var)| (var, spread(at))));
            }
        }
        for (&var, &choice) in self.made.iter().filter(|(_, it)| it.role == Role::Before) {
            let model = |is_fixed| first.get(&Choice { role: Role::After, is_fixed, ..choice });
            strategy.entry(var).or_insert_with(|| {
                let model = model(choice.is_fixed).or(model(true)).copied();
                model.or(self.input_of(var)).unwrap_or(var.like(0u8))
            });
        }
        strategy
    }
}
