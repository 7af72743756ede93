//! The commands without a screen, as free functions over a walk.

mod bisect;
mod check;
mod compare;
pub(super) mod diff;
mod export;
mod first_and_last;
mod grade;
mod own_run;
mod prove;
mod reduce;
mod run;
mod trace;

pub use bisect::{Bisection, BuildBisection, BuildRequest, bisect, bisect_build};
pub use check::{Until, check};
pub use compare::compare;
pub use diff::{Difference, diff};
pub use export::{Audience, judge_sessions, pack, record_sessions, sessions_to_save};
pub use grade::{Mark, Student, grade};
pub use prove::{RuleReport, RuleVerdict, check_rules};
pub use reduce::{Reduction, reduce};
pub use run::{baling_info, execute, run};
pub(super) use trace::describe;
pub use trace::{Traced, TracedMove, TracedRemark, trace};
