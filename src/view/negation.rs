//! The sentence that is true when a pass's test has failed.
//!
//! A pass states each test as the claim that it needs. Its opposite is made here, for the shapes of
//! sentence where that is safe. Any other is denied as a whole.

/// Claims about the values that a program computes. When one fails, the pass has only not found it
/// to be true.
#[rustfmt::skip]
const ABOUT_VALUES: [&str; 14] = [
    " is 0 or ", " power of two", " are zero", " copies of the sign", " the same sign", " set bit",
    " no bit outside", " is aligned", " sign bits", "only one bit", " bytes can be read",
    " always fits", "no lane is", " the same value",
];

#[rustfmt::skip]
const OPENINGS: [(&str, &str); 9] = [
    ("every ", "not every "), ("each ", "not every "), ("all of ", "not all of "),
    ("both ", "not both "), ("nothing ", "something "), ("no ", "some "), ("some ", "no "),
    ("neither arm ", "one arm "), ("an earlier ", "no earlier "),
];

/// Verbs and their opposites. Of the entries that match at the same word, the first applies.
#[rustfmt::skip]
const VERBS: [(&str, &str); 29] = [
    (" is never ", " may be "), (" is not ", " is "), (" is no ", " is "), (" is still ", " is no longer "),
    (" is ", " is not "), (" are ", " are not "), (" can ", " cannot "),
    (" does not depend ", " depends "), (" does not ", " does "), (" never overflows", " may overflow"),
    (" has no effect", " has an effect"), (" has no other ", " has another "), (" has no ", " has a "),
    (" has one use", " does not have exactly one use"), (" has only one ", " has more than one "),
    (" has ", " does not have "), (" have ", " do not have "), (" dominates ", " does not dominate "),
    (" fits ", " does not fit "), (" lies ", " does not lie "), (" starts ", " does not start "),
    (" names ", " does not name "), (" runs whenever ", " may not run whenever "),
    (" reads no ", " reads a "), (" keeps no ", " keeps an "), (" reads ", " does not read "),
    (" decide it", " do not decide it"), (" sets change", " sets do not change"), (" exists", " does not exist"),
];

pub fn negate(claim: &str) -> String {
    if let Some((subject, reason)) = claim.split_once(" alone: no, ") {
        return format!("{}: {reason}", subject.replacen(" leaves ", " may change ", 1));
    } else if let Some((head, detail)) = claim.split_once(": ") {
        // What follows the name of a rule already says what is amiss.
        return if head.contains(' ') {
            format!("{}: {detail}", negate(head))
        } else {
            claim.into()
        };
    }
    // Why the pass needs a claim, and what it makes of it, are no part of the claim.
    let claim = [", since ", ", so "]
        .iter()
        .fold(claim, |claim, tail| claim.split(tail).next().unwrap_or(claim));
    if ABOUT_VALUES.iter().any(|it| claim.contains(it)) {
        return format!("it is not known that {claim}");
    }
    opposite(claim).unwrap_or_else(|| format!("it is not true that {claim}"))
}

fn opposite(claim: &str) -> Option<String> {
    if let Some(said) =
        OPENINGS.iter().find_map(|(old, new)| Some(format!("{new}{}", claim.strip_prefix(old)?)))
    {
        return Some(said);
    }
    let is_indefinite =
        ["a ", "an ", "one ", "at most ", "only "].iter().any(|it| claim.starts_with(it));
    if is_indefinite || claim.contains(", and ") {
        return None;
    }
    if claim.contains(" nor ") && claim.matches("neither ").count() == 1 {
        return Some(claim.replace("neither ", "").replace(" nor ", " or "));
    }
    // The verb of a clause between commas is not that of the claim.
    let aside =
        claim.find(", which ").and_then(|start| Some(start + 2 + claim[start + 2..].find(',')?));
    let (subject, rest) = claim.split_at(aside.unwrap_or(0));
    let found = VERBS.iter().filter_map(|(old, new)| Some((rest.find(old)?, old, new)));
    let (at, old, new) = found.min_by_key(|it| it.0)?;
    if rest[..at].contains(" that ") {
        return None;
    }
    Some(format!("{subject}{}{new}{}", &rest[..at], &rest[at + old.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_claim_is_turned_round() {
        let cases = [
            ("%status has no effect", "%status has an effect"),
            ("the ranges decide it: %n is 0 to 7", "the ranges do not decide it: %n is 0 to 7"),
            ("mul-to-shl: %x has 2 uses", "mul-to-shl: %x has 2 uses"),
            ("nothing uses %x", "something uses %x"),
            ("neither %a nor %b is a constant", "%a or %b is a constant"),
            ("%x is neither zero nor one", "%x is zero or one"),
            ("every user is a ret, a call or a phi", "not every user is a ret, a call or a phi"),
            ("%x is never negative", "%x may be negative"),
            ("%x is a power of two, or zero", "it is not known that %x is a power of two, or zero"),
            ("%x, which has several uses, is direct", "%x, which has several uses, is not direct"),
            (
                "the call of @f leaves %p alone: no, it may write anywhere",
                "the call of @f may change %p: it may write anywhere",
            ),
            (
                "@g is a symbol, and has no offset",
                "it is not true that @g is a symbol, and has no offset",
            ),
            ("an ADDI adds the low half", "it is not true that an ADDI adds the low half"),
        ];
        cases.into_iter().for_each(|(claim, expected)| assert_eq!(negate(claim), expected));
    }
}
