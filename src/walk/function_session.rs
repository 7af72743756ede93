//! All that is known of one function, and worth keeping.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{BranchId, Counterpart, History, Judgement, Timeline};

/// A step, under the branch that [owns](History::owner) it. Step 0 is the input.
pub type Spot = (BranchId, usize);

/// The user's note on each bookmarked step. A plain bookmark has an empty one.
pub type Bookmarks = BTreeMap<Spot, String>;

/// A function's history, with its verdicts, its bookmarks and the user's place in it.
#[derive(Clone)]
pub struct FunctionSession {
    pub history: History,
    /// The verdicts, by branch and then by the index of the step. Either list may stop short.
    pub verdicts: Vec<Vec<Option<Judgement>>>,
    pub bookmarks: Bookmarks,
    /// Where the user stood.
    pub place: Spot,
    /// What another compiler does beside the trunk. It is not saved.
    pub counterpart: Option<Arc<Counterpart>>,
}

impl FunctionSession {
    pub fn new(trunk: impl Into<Arc<Timeline>>) -> Self {
        FunctionSession {
            history: History::new(trunk.into()),
            verdicts: Vec::new(),
            bookmarks: Bookmarks::new(),
            place: (History::TRUNK, 0),
            counterpart: None,
        }
    }

    pub fn trunk(&self) -> &Arc<Timeline> {
        self.history.timeline(History::TRUNK)
    }

    pub fn verdict(&self, branch: BranchId, index: usize) -> Option<&Judgement> {
        self.verdicts.get(branch.as_u32() as usize)?.get(index)?.as_ref()
    }
}
