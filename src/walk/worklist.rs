//! A worklist that logs what happens to it, so that what the user sees cannot drift from it.

use std::collections::VecDeque;
use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Item, Log, Move, MoveKind};

/// Which item a list gives up next.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Order {
    /// The newest item comes off first.
    Stack,
    /// The oldest item comes off first.
    Queue,
    /// No item comes off: the list only collects.
    Set,
    /// No item comes off: the list is a [`super::Table`], and the text of a push is the item's row.
    Table,
}

/// One of a pass's lists, as the user knows it. Names are unique within a pass.
#[derive(PartialEq, Eq, Hash, Debug)]
pub struct List {
    pub name: &'static str,
    pub order: Order,
}

/// A worklist that holds each item at most once, and logs its pushes and pops.
pub struct Worklist<T> {
    list: &'static List,
    /// A removed item stays here until its turn. Its ticket tells it from a later push.
    queue: VecDeque<(T, u32)>,
    tickets: FxHashMap<T, u32>,
    issued: u32,
}

impl<T: Copy + Eq + Hash + Into<Item>> Worklist<T> {
    pub fn open(log: &Log, list: &'static List, title: impl Display) -> Self {
        log.say(MoveKind::Open(list), None, title);
        Worklist { list, queue: VecDeque::new(), tickets: FxHashMap::default(), issued: 0 }
    }

    pub fn contains(&self, item: T) -> bool {
        self.tickets.contains_key(&item)
    }

    /// The items, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        let present = |(item, ticket): &&(T, u32)| self.tickets.get(item) == Some(ticket);
        self.queue.iter().filter(present).map(|&(item, _)| item)
    }

    /// Returns whether the item is new. One that is already here keeps its place.
    pub fn push(&mut self, log: &Log, item: T, why: &'static str) -> bool {
        let is_new = !self.contains(item);
        if is_new {
            self.issued += 1;
            self.tickets.insert(item, self.issued);
            self.queue.push_back((item, self.issued));
            report(log, MoveKind::Push(self.list), item, why);
        }
        is_new
    }

    /// Returns whether the item was here.
    pub fn remove(&mut self, log: &Log, item: T, why: &'static str) -> bool {
        let was_here = self.tickets.remove(&item).is_some();
        if was_here {
            report(log, MoveKind::Drop(self.list), item, why);
        }
        was_here
    }

    /// Takes the next item as a part of the current visit.
    pub fn pop(&mut self, log: &Log) -> Option<T> {
        self.take().inspect(|&item| report(log, MoveKind::Pop(self.list), item, ""))
    }

    /// Takes the next item and starts a visit of it.
    pub fn visit_next(&mut self, log: &Log) -> Option<T> {
        self.take().inspect(|&item| report(log, MoveKind::Visit(Some(self.list)), item, ""))
    }

    fn take(&mut self) -> Option<T> {
        loop {
            let (item, ticket) = match self.list.order {
                Order::Stack => self.queue.pop_back()?,
                Order::Queue | Order::Set | Order::Table => self.queue.pop_front()?,
            };
            if self.tickets.get(&item) == Some(&ticket) {
                self.tickets.remove(&item);
                return Some(item);
            }
        }
    }
}

fn report(log: &Log, kind: MoveKind, item: impl Into<Item>, why: &'static str) {
    log.add(|| Move { kind, item: Some(item.into()), text: why.into() });
}
