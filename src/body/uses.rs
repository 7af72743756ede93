//! Who reads each variable, kept up to date through edits.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Body, Edit, InstId, Language, Read, Var};

type Users = SmallVec<[InstId; 4]>;
type Reads = SmallVec<[(Var, Read); 4]>;

/// Lists hold an instruction once for each operand, oldest use first.
#[derive(Clone, Default)]
pub struct Uses {
    /// Nearly every use is of this kind, so it gets a table that needs no hashing.
    of_results: SecondaryMap<InstId, Users>,
    of_others: FxHashMap<Var, Users>,
    debug: FxHashMap<Var, Users>,
}

impl Uses {
    pub fn of<L: Language>(body: &Body<L>) -> Self {
        let mut uses = Uses::default();
        uses.of_results.resize(body.inst_ids());
        for id in body.insts() {
            uses.add_all::<L>(id, &body[id]);
        }
        uses
    }

    pub fn users(&self, var: Var) -> &[InstId] {
        match var {
            Var::Result(inst) => &self.of_results[inst],
            _ => self.of_others.get(&var).map_or(&[], |users| users),
        }
    }

    pub fn debug_users(&self, var: Var) -> &[InstId] {
        self.debug.get(&var).map_or(&[], |users| users)
    }

    pub fn update<L: Language>(&mut self, edit: &Edit<L>) {
        match edit {
            Edit::Insert { id, inst, .. } => self.add_all::<L>(*id, inst),
            Edit::Erase { id, inst, .. } => L::reads(inst, |var, how| self.remove(*id, var, how)),
            Edit::Replace { id, old, new } => {
                // An operand that stays keeps its place in the list.
                let mut gone = Reads::new();
                L::reads(old, |var, how| gone.push((var, how)));
                gone.reverse();
                L::reads(new, |var, how| match gone.iter().rposition(|&read| read == (var, how)) {
                    Some(kept) => drop(gone.remove(kept)),
                    None => self.list(var, how).push(*id),
                });
                gone.into_iter().for_each(|(var, how)| self.remove(*id, var, how));
            }
            _ => {}
        }
    }

    fn add_all<L: Language>(&mut self, id: InstId, inst: &L::Inst) {
        L::reads(inst, |var, how| self.list(var, how).push(id));
    }

    fn remove(&mut self, user: InstId, var: Var, how: Read) {
        let users = self.list(var, how);
        if let Some(at) = users.iter().rposition(|&other| other == user) {
            users.remove(at);
        }
    }

    fn list(&mut self, var: Var, how: Read) -> &mut Users {
        match (var, how) {
            (_, Read::Debug) => self.debug.entry(var).or_default(),
            (Var::Result(inst), _) => &mut self.of_results[inst],
            _ => self.of_others.entry(var).or_default(),
        }
    }
}
