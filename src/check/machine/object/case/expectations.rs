//! Writing down what the machine code has to do, at each place where it is observed.

use std::collections::BTreeMap;

use super::{Check, Recorder, Subject, cannot_repeat, scalars_of, stretches, written};
use crate::check::interpret::{Byte, Callee, Event, Life, Object, ObjectId, Val};
use crate::check::machine::object::passing::{Passed, Passing};
use crate::toolchain::machine::Address;
use crate::walk::Reason;

impl Recorder<'_> {
    pub(super) fn expect(&mut self, from: Address, mut expected: Vec<Byte>, subject: Subject) {
        for byte in
            expected.iter_mut().filter(|it| it.object.is_some_and(|id| !self.is_located(id)))
        {
            *byte = Byte::UNDEF;
        }
        let (position, observed) = (self.tape.position(), self.tape.observe(from, expected.len()));
        self.checks.push(Check { position, observed, expected, subject });
    }

    pub(super) fn expect_callee(&mut self, number: u64, event: Option<usize>) {
        let (position, observed) = (self.tape.position(), self.tape.expect(number));
        let expected = number.to_le_bytes().map(Byte::of).into();
        self.checks.push(Check { position, observed, expected, subject: Subject::Callee(event) });
    }

    pub(super) fn expect_value(
        &mut self,
        passed: &Passed,
        value: &Val,
        is_extended: bool,
        subject: Subject,
    ) {
        let scalars = passed.scalars.iter().zip(scalars_of(value, passed));
        let expected = scalars
            .flat_map(|(scalar, value)| self.bits_of(passed, scalar, value, is_extended))
            .collect();
        if let Some(first) = passed.scalars.first() {
            self.expect(Address::Fixed(first.address), expected, subject);
        }
    }

    pub(super) fn expect_memory(
        &mut self,
        event: Option<usize>,
        id: ObjectId,
        object: &Object,
        bytes: BTreeMap<i64, Byte>,
    ) {
        for (offset, stretch) in stretches(&bytes) {
            let subject = Subject::Memory { event, object: id, offset: offset as u64 };
            self.expect(Address::Fixed(object.base.wrapping_add_signed(offset)), stretch, subject);
        }
    }

    /// Checks a call's callee, its arguments and the memory that the callee may read.
    pub(super) fn expect_call(&mut self, event: usize, call: &Event) -> Result<Passing, Reason> {
        let stand_in = match call.callee {
            Callee::Named(name) => self.compiled.harness.stand_ins.get_full(&name),
            _ => None,
        };
        let Some((index, _, passing)) = stand_in else { return cannot_repeat("this call") };
        let mut passing = passing.clone();
        passing.params = passing.arguments(call.args.iter().map(|it| it.0));
        self.expect_callee(index as u64 + 1, Some(event));
        for (index, (passed, (_, value))) in passing.params.iter().zip(&call.args).enumerate() {
            self.expect_value(
                passed,
                value,
                passed.is_in_register,
                Subject::Argument { event, index },
            );
        }
        for (index, (passed, object)) in passing.params.iter().zip(&call.behind_args).enumerate() {
            let (Some(object), Val::Pointer(pointer)) = (object, &call.args[index].1) else {
                continue;
            };
            let start = pointer.address.wrapping_sub(object.base) as i64;
            let bytes = written(object).map(|(offset, byte)| (offset - start, byte)).collect();
            for (offset, stretch) in stretches(&bytes) {
                let from = Address::Behind { pointer: passed.scalars[0].address, offset };
                self.expect(from, stretch, Subject::Behind { event, index, offset });
            }
        }
        for (id, object, _) in
            call.elsewhere.iter().flatten().filter(|it| it.2 && it.1.life == Life::Live)
        {
            self.expect_memory(Some(event), *id, object, written(object).collect());
        }
        Ok(passing)
    }
}
