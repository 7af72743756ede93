//! Inputs, and the choices that undef, `freeze` and NaNs leave to a run.
//!
//! An input that may be undef is a set, from which each use picks. The after side's picks are free
//! variables. The least set that holds them all is the hardest for the before side, whose picks
//! therefore range over the after side's. Where that side picks once, there is nothing to choose.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::term::{Kind, Term, Terms, parts};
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
    /// Made only to show that a value is not defined, and so best unlike the usual member of its set.
    is_contrary: bool,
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
        self.made.insert(var, Choice { role, source, width, is_fixed: false, is_contrary: false });
        var
    }

    /// Another pick from the same set.
    pub fn repeat(&mut self, pick: Term<'t>) -> Term<'t> {
        let Choice { role, source, width, .. } = self.made[&pick];
        self.make(role, source, width)
    }

    pub fn contrary(&mut self, pick: Term<'t>) -> Term<'t> {
        let again = self.repeat(pick);
        self.made[&again].is_contrary = true;
        again
    }

    /// A member of the set that `pick` is from, which is the same for both sides.
    pub fn usual(&self, pick: Term<'t>) -> Term<'t> {
        self.input_of(pick).unwrap_or(pick.like(0u8))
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
                if let Some(&choice) = self.made.get(&term)
                    && seen.insert(term)
                {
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
        let theirs = Vec::from_iter(
            self.made
                .keys()
                .copied()
                .filter(|it| self.made[it].role == Role::After && seen.contains(it)),
        );
        for (&var, &choice) in self.made.iter().filter(|(_, it)| it.role == Role::Before) {
            let model = |is_fixed| first.get(&Choice { role: Role::After, is_fixed, ..choice });
            strategy.entry(var).or_insert_with(|| match model(choice.is_fixed).or(model(true)) {
                Some(&model) => model,
                None if seen.contains(&var) => self.by_cases(var, &theirs),
                None => self.usual(var),
            });
        }
        strategy
    }

    /// For a pick that has no plain counterpart: the first of `theirs` that turns out to be from its set.
    fn by_cases(&self, pick: Term<'t>, theirs: &[Term<'t>]) -> Term<'t> {
        let (own, usual) = (self.made[&pick], self.usual(pick));
        // A strategy may not go by the choices that it makes.
        let place_of = |source| match source {
            ChoiceOrigin::Input(byte)
                if matches!(byte.kind(), Kind::Opaque(_))
                    && self.within(Role::Before, &[byte]).is_empty() =>
            {
                Some(byte.args()[0])
            }
            _ => None,
        };
        let place = place_of(own.source);
        let last =
            if own.is_contrary && own.source == ChoiceOrigin::Undef { !usual } else { usual };
        theirs.iter().rfold(last, |rest, &other| {
            let their = self.made[&other];
            if their.width != own.width || own.is_fixed && !their.is_fixed {
                return rest;
            }
            let is_from_set = match place {
                _ if own.is_contrary && their.source == own.source => self.terms.bool(true),
                Some(own) if let Some(their) = place_of(their.source) => own.equals(their),
                _ => return rest,
            };
            (is_from_set & (self.terms.bool(!own.is_contrary) | !other.equals(usual)))
                .if_else(other, rest)
        })
    }
}
