//! Who reads each variable, kept up to date through edits.
//!
//! The uses of a variable are a linked list, and each instruction knows its own links. With a
//! vector, rewriting every user of one value would take quadratic time: the order decides the order
//! of steps, so a removal could not just swap in the last.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Body, Edit, InstId, Language, Read, Var};

#[derive(Clone, Copy, PartialEq, Eq)]
struct UseId(u32);
entity_impl!(UseId);

#[derive(Clone, Copy, PartialEq, Eq)]
struct ListId(u32);
entity_impl!(ListId);

/// One operand that reads a variable.
#[derive(Clone)]
struct Use {
    user: InstId,
    list: ListId,
    older: PackedOption<UseId>,
    newer: PackedOption<UseId>,
}

#[derive(Clone, Copy, Default)]
struct List {
    oldest: PackedOption<UseId>,
    newest: PackedOption<UseId>,
    len: u32,
    /// During an update, how many uses in this list the new instruction still needs. Otherwise 0.
    pending: u32,
}

/// The use lists of a function's variables.
#[derive(Clone, Default)]
pub struct Uses {
    uses: PrimaryMap<UseId, Use>,
    lists: PrimaryMap<ListId, List>,
    /// Nearly every use is an operand that reads a result, so those need no hashing.
    of_results: SecondaryMap<InstId, PackedOption<ListId>>,
    of_others: FxHashMap<(Var, Read), PackedOption<ListId>>,
    /// The uses that each instruction has, oldest first.
    by_user: SecondaryMap<InstId, SmallVec<[UseId; 4]>>,
}

impl Uses {
    pub fn of<L: Language>(body: &Body<L>) -> Self {
        let mut uses = Uses::default();
        uses.uses.reserve(2 * body.inst_ids());
        uses.lists.reserve(body.inst_ids());
        uses.of_results.resize(body.inst_ids());
        uses.by_user.resize(body.inst_ids());
        body.insts().for_each(|id| uses.add_all::<L>(id, &body[id]));
        uses
    }

    #[inline]
    pub fn users(&self, var: Var) -> Users<'_> {
        match var {
            Var::Result(inst) => self.view(Some(&self.of_results[inst])),
            _ => self.view(self.of_others.get(&(var, Read::Operand))),
        }
    }

    pub fn debug_users(&self, var: Var) -> Users<'_> {
        self.view(self.of_others.get(&(var, Read::Debug)))
    }

    #[inline]
    fn view(&self, list: Option<&PackedOption<ListId>>) -> Users<'_> {
        let list = list.and_then(|it| it.expand()).map(|it| self.lists[it]).unwrap_or_default();
        Users { uses: Some(&self.uses), list }
    }

    pub fn update<L: Language>(&mut self, edit: &Edit<L>) {
        match edit {
            Edit::Insert { id, inst, .. } => self.add_all::<L>(*id, inst),
            Edit::Erase { id, .. } => self.remove_surplus(*id),
            Edit::Replace { id, new, .. } => self.replace::<L>(*id, new),
            Edit::ReplacePart { id, old, new } => self.replace_part::<L>(*id, &old.inst, &new.inst),
            _ => {}
        }
    }

    fn add_all<L: Language>(&mut self, user: InstId, inst: &L::Inst) {
        L::reads(inst, |var, how| {
            let list = self.list(var, how);
            self.link(user, list);
        });
    }

    /// An operand that stays keeps its place in its list.
    fn replace<L: Language>(&mut self, user: InstId, new: &L::Inst) {
        let lists = self.mark_pending::<L>(new);
        self.remove_surplus(user);
        self.link_pending(user, lists);
    }

    /// `old` and `new` have only the operands that differ, so the other uses stay as they are.
    fn replace_part<L: Language>(&mut self, user: InstId, old: &L::Inst, new: &L::Inst) {
        let lists = self.mark_pending::<L>(new);
        L::reads(old, |var, how| {
            let list = self.list(var, how);
            if !self.take_pending(list)
                && let Some(newest) =
                    self.by_user[user].iter().rposition(|&it| self.uses[it].list == list)
            {
                let id = self.by_user[user].remove(newest);
                self.unlink(id);
            }
        });
        self.link_pending(user, lists);
    }

    /// Counts the uses that `inst` needs in each list, and gives the list of each.
    fn mark_pending<L: Language>(&mut self, inst: &L::Inst) -> SmallVec<[ListId; 4]> {
        let mut lists = SmallVec::<[ListId; 4]>::new();
        L::reads(inst, |var, how| lists.push(self.list(var, how)));
        lists.iter().for_each(|&list| self.lists[list].pending += 1);
        lists
    }

    fn link_pending(&mut self, user: InstId, lists: SmallVec<[ListId; 4]>) {
        for list in lists {
            if self.take_pending(list) {
                self.link(user, list);
            }
        }
    }

    /// Keeps the uses of `user` that its new version needs, and removes the others.
    fn remove_surplus(&mut self, user: InstId) {
        let mut own = std::mem::take(&mut self.by_user[user]);
        own.retain(|&mut id| {
            let stays = self.take_pending(self.uses[id].list);
            if !stays {
                self.unlink(id);
            }
            stays
        });
        self.by_user[user] = own;
    }

    fn take_pending(&mut self, list: ListId) -> bool {
        let pending = &mut self.lists[list].pending;
        std::mem::replace(pending, pending.saturating_sub(1)) > 0
    }

    fn list(&mut self, var: Var, how: Read) -> ListId {
        let slot = match (var, how) {
            (Var::Result(inst), Read::Operand) => &mut self.of_results[inst],
            _ => self.of_others.entry((var, how)).or_default(),
        };
        let list = slot.expand().unwrap_or_else(|| self.lists.push(List::default()));
        *slot = list.into();
        list
    }

    fn link(&mut self, user: InstId, list: ListId) {
        let older = self.lists[list].newest;
        let id = self.uses.push(Use { user, list, older, newer: None.into() });
        self.join(list, older, id.into());
        self.lists[list].newest = id.into();
        self.lists[list].len += 1;
        self.by_user[user].push(id);
    }

    fn unlink(&mut self, id: UseId) {
        let Use { list, older, newer, .. } = self.uses[id];
        self.join(list, older, newer);
        self.lists[list].len -= 1;
    }

    fn join(&mut self, list: ListId, older: PackedOption<UseId>, newer: PackedOption<UseId>) {
        match older.expand() {
            Some(older) => self.uses[older].newer = newer,
            None => self.lists[list].oldest = newer,
        }
        match newer.expand() {
            Some(newer) => self.uses[newer].older = older,
            None => self.lists[list].newest = older,
        }
    }
}

/// The readers of one variable, once for each operand, oldest use first. By default, none.
#[derive(Clone, Copy, Default)]
pub struct Users<'a> {
    uses: Option<&'a PrimaryMap<UseId, Use>>,
    list: List,
}

impl<'a> Users<'a> {
    pub fn len(self) -> usize {
        self.list.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn iter(self) -> UserIter<'a> {
        UserIter(self)
    }

    pub fn first(self) -> Option<InstId> {
        self.iter().next().copied()
    }

    /// The user, if there is exactly one use.
    pub fn only(self) -> Option<InstId> {
        if self.len() == 1 { self.first() } else { None }
    }

    pub fn to_vec(self) -> Vec<InstId> {
        self.iter().copied().collect()
    }
}

impl<'a> IntoIterator for Users<'a> {
    type Item = &'a InstId;
    type IntoIter = UserIter<'a>;

    fn into_iter(self) -> UserIter<'a> {
        self.iter()
    }
}

/// Holds the users that are still to come.
#[derive(Clone)]
pub struct UserIter<'a>(Users<'a>);

impl<'a> UserIter<'a> {
    #[inline]
    fn advance(&mut self, end: PackedOption<UseId>) -> Option<&'a Use> {
        self.0.list.len = self.0.list.len.checked_sub(1)?;
        self.0.uses?.get(end.expand()?)
    }
}

impl<'a> Iterator for UserIter<'a> {
    type Item = &'a InstId;

    #[inline]
    fn next(&mut self) -> Option<&'a InstId> {
        let taken = self.advance(self.0.list.oldest)?;
        self.0.list.oldest = taken.newer;
        Some(&taken.user)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for UserIter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let taken = self.advance(self.0.list.newest)?;
        self.0.list.newest = taken.older;
        Some(&taken.user)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::body::Place;
    use crate::ir::{Inst, Ir, Op, Type, Value};

    /// A use list as a plain vector, in which a user's newest uses are the first to go.
    fn update_naively(list: &mut Vec<InstId>, user: InstId, wanted: usize) {
        let mut had = 0;
        list.retain(|&it| {
            had += usize::from(it == user);
            it != user || had <= wanted
        });
        list.extend(std::iter::repeat_n(user, wanted.saturating_sub(had)));
    }

    #[test]
    fn lists_equal_the_naive_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        let values = [Value::Param(0), InstId::from_u32(0).into(), InstId::from_u32(9).into()];
        let (mut uses, mut naive) = (Uses::default(), values.map(|_| Vec::new()));
        let mut present = FxHashMap::default();
        for _ in 0..2000 {
            let id = InstId::from_u32(random.u32(0..6));
            let operands = (0..random.usize(0..6)).map(|_| random.choice(values).unwrap());
            let (new, at) = (Arc::new(Inst::new(Op::Phi, Type::I8, operands)), Place::Before(id));
            uses.update::<Ir>(&match present.insert(id, new.clone()) {
                None => Edit::Insert { id, inst: new, at },
                Some(old) if random.bool() => Edit::Replace { id, old, new },
                Some(inst) => {
                    present.remove(&id);
                    Edit::Erase { id, inst, from: at }
                }
            });
            for (value, list) in values.iter().zip(&mut naive) {
                let operands = present.get(&id).into_iter().flat_map(|it| &it.operands);
                update_naively(list, id, operands.filter(|&it| it == value).count());
                let users = uses.users(value.var().unwrap());
                assert_eq!((users.len(), &users.to_vec()), (list.len(), &*list));
                assert!(users.iter().rev().eq(list.iter().rev()));
            }
        }
    }
}
