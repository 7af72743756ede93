//! Two-address sends: messages whose result replaces one of their operands, in the same registers.
//!
//! Where the operand is read from a vector and the result is written back to the same place, the
//! message can work on that vector directly.

use super::{Baler, Baling, Use, rules};
use crate::analysis::region::{MAX_ELEMENTS, Region, element_count};
use crate::arch::genx::{Genx, read, write};
use crate::body::{InstId, Place, Var};
use crate::ir::Value;
use crate::walk::{Attempt, Refused};

/// Region writes, each over the one before, that copy from one vector piece by piece.
struct Chain {
    /// First to last.
    writes: Vec<InstId>,
    input: Value,
    /// All the pieces, as one region of the input and one of the result.
    from: Region,
    to: Region,
}

impl Baler<'_> {
    pub(super) fn bale_two_address_send(&mut self, send: InstId, operand: usize) {
        let at = Use { user: send, operand };
        let Some(old) = self.inst(send).operands[operand].inst() else { return };
        self.cx.visit(send, "as a two-address send");
        if self.is(old, Genx::WrRegion) {
            if self.join_pieces(at, old).is_err() {
                _ = self.consider(at, |_, _| Err(Refused));
            }
            return;
        }
        let baled = self.consider(at, |baler, read| {
            baler.require_written_back(send, read)?;
            let (name, read) = (baler.show(send), baler.show(read));
            let why =
                format_args!("{name} goes back to where {read} comes from, so it can stay there.");
            Ok(Baling::new(rules::SEND, why))
        });
        if let (Ok(_), Some(user)) = (baled, self.users(send).only()) {
            _ = self.consider(Use { user, operand: write::NEW }, |baler, _| {
                let why = format_args!("{} is in its place already.", baler.show(send));
                Ok(Baling::new(rules::SEND, why))
            });
        }
    }

    fn require_written_back(&self, send: InstId, read: InstId) -> Attempt {
        let from = if self.is(read, Genx::RdRegion) { self.region(read) } else { None };
        let from =
            self.cx.require_some(format_args!("{} is a region read", self.show(read)), from)?;
        let is_write = |&it: &InstId| {
            self.is(it, Genx::WrRegion) && self.inst(it).operands[write::NEW] == send.into()
        };
        let write = self.users(send).only().filter(is_write);
        let claim = format_args!("the only use of {} writes it to a region", self.show(send));
        let (write, to) =
            self.cx.require_some(claim, write.and_then(|it| Some((it, self.region(it)?))))?;
        self.cx.require("the write has no mask", to.mask.is_none())?;
        self.require_raw(from)?;
        self.require_raw(to)?;
        let bytes = |it: Region| (it.offset, it.count * it.element_bytes);
        self.cx.require("the read and the write cover the same bytes", bytes(from) == bytes(to))?;
        self.require_same_vector(self.inst(read).operands[read::INPUT], write)
    }

    fn require_same_vector(&self, input: Value, write: InstId) -> Attempt {
        let old = self.inst(write).operands[write::OLD];
        let claim = format_args!("the result is written over {}", self.show(input));
        self.cx.require(claim, self.without_bitcasts(input) == self.without_bitcasts(old))
    }

    /// Legalization splits the read and the write, but not the message. This joins them again.
    fn join_pieces(&mut self, at: Use, last: InstId) -> Attempt {
        let (send, name) = (at.user, self.show(at.user));
        let is_whole = |region: Region, id: InstId| {
            region.direct_offset() == Some(0)
                && region.positions().eq(0..element_count(self.inst(id).ty))
        };
        let inward = self.chain_ending_at(last).filter(|it| is_whole(it.to, last));
        let claim = format_args!("{} is copied whole from one region", self.show(last));
        let inward = self.cx.require_some(claim, inward)?;
        let outward = self.chain_reading(send).filter(|it| is_whole(it.from, send));
        let claim = format_args!("{name} is only copied whole to one region");
        let outward = self.cx.require_some(claim, outward)?;
        self.cx.require("those are the same region", inward.from == outward.to)?;
        let (first_in, first_out) = (inward.writes[0], outward.writes[0]);
        self.require_same_vector(inward.input, first_out)?;

        let input = (self.body().type_of(inward.input), inward.input);
        let read = self.new_read(input, inward.from, self.inst(last).ty).ok_or(Refused)?;
        let old = self.inst(first_out).operands[write::OLD];
        let write = self.new_write(old, send.into(), outward.to).ok_or(Refused)?;
        let read = read.named(self.name_like(first_in, "")).located_like(self.inst(first_in));
        let mut write =
            write.named(self.name_like(first_out, "")).located_like(self.inst(first_out));
        write.bale = self.inst(first_out).bale;
        let info = self.info(send).with(at.operand);
        let why = self.cx.why(format_args!(
            "The pieces take {name} from {} of {} and put it back there, so it can stay in place.",
            inward.from,
            self.show(inward.input)
        ));
        self.cx.step_on_operand(rules::JOIN_SEND, send, at.operand, why, |edit| {
            let read = edit.insert(read, Place::Before(first_in));
            edit.modify(send, |it| it.operands[at.operand] = read.into());
            let write = edit.insert(write, Place::Before(first_out));
            edit.replace_uses(outward.writes[outward.writes.len() - 1], write.into());
            for &piece in inward.writes.iter().chain(&outward.writes).rev() {
                let source = edit.body()[piece].operands[write::NEW].inst();
                for id in [piece].into_iter().chain(source) {
                    if edit.users(Var::Result(id)).is_empty() {
                        edit.discard(id);
                    }
                }
            }
            edit.annotate(send, Some(info));
        })
    }

    /// The vector that an unmasked, direct write copies from, with the regions on both sides.
    fn piece(&self, write: InstId) -> Option<(Value, Region, Region)> {
        let to =
            self.region(write).filter(|it| self.is(write, Genx::WrRegion) && it.mask.is_none())?;
        let read = self.inst(write).operands[write::NEW].inst()?;
        let from = self.region(read)?;
        if !self.is(read, Genx::RdRegion) {
            return None;
        }
        if from.direct_offset().is_none() || to.direct_offset().is_none() || to.count > MAX_ELEMENTS
        {
            return None;
        }
        Some((self.inst(read).operands[read::INPUT], from, to))
    }

    fn chain_ending_at(&self, last: InstId) -> Option<Chain> {
        let input = self.piece(last)?.0;
        let before = |&write: &InstId| {
            let old = self.inst(write).operands[write::OLD].inst()?;
            // In code that never runs, a chain may be a ring.
            if old != last && self.has_one_use(old) && self.piece(old)?.0 == input {
                Some(old)
            } else {
                None
            }
        };
        let mut writes: Vec<_> = std::iter::successors(Some(last), before).collect();
        writes.reverse();
        let joined = |side: fn((Value, Region, Region)) -> Region| {
            let regions: Vec<_> =
                writes.iter().filter_map(|&it| self.piece(it)).map(side).collect();
            let positions: Vec<_> = regions.iter().flat_map(|it| it.positions()).collect();
            Region::through(&positions, regions.first()?.element_bytes)
        };
        Some(Chain { from: joined(|it| it.1)?, to: joined(|it| it.2)?, input, writes })
    }

    /// The chain that takes all the uses of `input`.
    fn chain_reading(&self, input: InstId) -> Option<Chain> {
        let reads = self.users(input);
        let writes = reads.iter().map(|&it| self.users(it).only());
        let writes: Vec<_> = writes.collect::<Option<_>>()?;
        let mut chains = writes.iter().filter_map(|&last| self.chain_ending_at(last));
        chains.find(|it| it.input == input.into() && it.writes.len() == reads.len())
    }
}
