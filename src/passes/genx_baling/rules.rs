//! The names of baling's steps.

use crate::walk::Rule;

macro_rules! rules {
    ($($constant:ident $name:literal $family:literal $about:literal)*) => {
        $(pub const $constant: Rule = Rule { name: $name, family: $family };)*
        pub const RULES: &[(Rule, &str)] = &[$(($constant, $about)),*];
    };
}

rules! {
    FORGET "forget-bales" "clean-up" "The notes of an earlier baling are dropped."
    READ_BACK "read-back" "clean-up" "Later users of a value read it from the region that it was written to."
    HOIST_STORE "hoist-global-store" "clean-up" "A store of a phi to a global moves to where each value is made."
    MERGE_BITCASTS "merge-bitcasts" "clean-up" "A bitcast of a bitcast becomes one."
    RETYPE_ACCESS "retype-global-access" "clean-up" "A global is loaded or stored at the type that saves a bitcast."
    DROP_STORE "drop-store-back" "clean-up" "A store of what was loaded from the same global is erased."
    ERASE_DEAD "erase-unused" "clean-up" "An instruction that has no use and no effect is erased."
    GATHER_OUTPUTS "gather-asm-outputs" "clean-up" "The outputs of inline assembly, and their writes, move next to it."
    NORMALISE_STORE "normalise-global-store" "clean-up" "A store to a global becomes a write of a region of it."
    DROP_PHI "drop-single-phi" "clean-up" "A phi of one value is that value."
    CLASSIFY "classify" "type" "An instruction gets its bale type."
    MODIFIER "bale-modifier" "bale" "A negation, not, absolute value or extension becomes a source modifier."
    REGION "bale-region" "bale" "A region read becomes a source region."
    RAW "bale-raw" "bale" "A read of whole registers becomes the payload of a message."
    RESULT "bale-result" "bale" "An instruction writes straight into a region."
    ADDRESS "bale-address" "bale" "A constant that is added to an index becomes an address offset."
    PREDICATE "bale-predicate" "bale" "A part, negation or reduction of a predicate is read in place."
    COMPARE "bale-compare" "bale" "A compare writes straight to where its result is wanted."
    SATURATE "bale-saturation" "bale" "An instruction saturates its own result."
    STORE "bale-store" "bale" "A region write goes straight to the variable that it is stored in."
    SEND "bale-send" "bale" "A message reads and writes the same registers in place."
    SELECT_TO_WRITE "select-to-wrregion" "rewrite" "A select becomes a region write under a mask."
    FOLD_MODIFIER "fold-modifier" "rewrite" "A modifier of a constant, or of its own inverse, is worked out."
    JOIN_SEND "join-send" "rewrite" "The piecewise copies around a two-address message become one read and one write."
    CLONE "clone" "rewrite" "An instruction that is baled into one of several users is copied for it."
    ALIGN "mark-aligned" "align" "A vector that a message reads or writes is marked to start at a register."
}
