//! The lines by which LLVM 14 to 23 announce a pass run or a dump.

/// What a banner says of its pass.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Moment {
    /// No pass has run yet.
    Start,
    Before,
    After,
    /// The pass deleted its loop or split its component. Only `-print-after` gives this a body.
    Invalidated,
    /// The pass changed nothing, or nothing that the filters let through.
    Unchanged,
    /// It is a pass manager or an adaptor, which is no run of its own.
    Ignored,
}

/// The line above a dump.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Banner<'a> {
    pub moment: Moment,
    /// A class name from the optimizer, a title from the code generator.
    pub title: &'a str,
    /// The name that llc's options take. Only the code generator gives one.
    pub argument: Option<&'a str>,
    /// What the pass ran on, in LLVM's words. It may be empty.
    pub unit: &'a str,
    /// What follows the banner when the dump shows more than its unit: `(function: sum)`.
    pub scope: &'a str,
}

impl Banner<'_> {
    pub fn parse(line: &str) -> Option<Banner<'_>> {
        let line = line.strip_prefix("; ").or(line.strip_prefix("# ")).unwrap_or(line);
        let (inside, scope) = line.strip_prefix("*** IR ")?.rsplit_once(" ***")?;
        let (moment, rest) = moment_of(inside);
        let (title, argument, unit) = match code_generator_form(rest) {
            Some((title, argument, unit)) => (title, Some(argument), unit),
            None => rest.split_once(" on ").map_or((rest, None, ""), |it| (it.0, None, it.1)),
        };
        let numbered = title.split_once('-').filter(|(number, _)| number.parse::<u32>().is_ok());
        let title = numbered.map_or(title, |it| it.1);
        Some(Banner { moment, title, argument, unit, scope: scope.trim_matches([' ', ':']) })
    }
}

/// Also gives the words that name the pass and its unit.
fn moment_of(inside: &str) -> (Moment, &str) {
    if let Some(rest) = inside.strip_prefix("Dump After ") {
        let unchanged = [" omitted because no change", " filtered out"];
        if let Some(rest) = unchanged.iter().find_map(|end| rest.strip_suffix(end)) {
            return (Moment::Unchanged, rest);
        }
        return rest
            .strip_suffix(" (invalidated)")
            .map_or((Moment::After, rest), |rest| (Moment::Invalidated, rest));
    }
    if let Some(rest) = inside.strip_prefix("Deleted After ") {
        return (Moment::After, rest);
    } else if let Some(rest) = inside.strip_prefix("Dump Before ") {
        return (Moment::Before, rest);
    } else if inside.starts_with("Dump ") {
        return (Moment::Start, "");
    }
    match inside.strip_prefix("Pass ").and_then(|it| it.strip_suffix(" invalidated")) {
        Some(pass) if !is_wrapper(pass) => (Moment::Invalidated, pass),
        _ => (Moment::Ignored, ""),
    }
}

/// Whether a pass of this class or name only runs other passes.
pub fn is_wrapper(pass: &str) -> bool {
    const SIGNS: [&str; 9] = [
        "PassManager",
        "PassAdaptor",
        "DevirtSCCRepeatedPass",
        "ModuleInlinerWrapperPass",
        "inliner-wrapper",
        // LLVM names a class after any one of the passes that have it.
        "inliner-ml-advisor-release",
        "scc-oz-module-inliner",
        "extra-simple-loop-unswitch-passes",
        "extra-vector-passes",
    ];
    SIGNS.iter().any(|sign| pass.contains(sign))
}

/// `TITLE (ARGUMENT)`, perhaps with ` on FUNCTION`. Titles hold ` on ` and brackets too.
fn code_generator_form(text: &str) -> Option<(&str, &str, &str)> {
    let (pass, unit) = text.rsplit_once(") on ").or_else(|| Some((text.strip_suffix(')')?, "")))?;
    let (title, argument) = pass.rsplit_once(" (")?;
    if title.ends_with(" on") { None } else { Some((title, argument, unit)) }
}

/// A line such as `BISECT: running pass (18) instcombine on f`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BisectLine<'a> {
    pub number: u32,
    /// A run that is left out, or is past the limit, keeps its number.
    pub is_made: bool,
    /// The pipeline name from LLVM 22 on, and the class or title before.
    pub pass: &'a str,
    pub unit: &'a str,
    pub is_from_code_generator: bool,
}

impl BisectLine<'_> {
    pub fn parse(line: &str) -> Option<BisectLine<'_>> {
        let rest = line.strip_prefix("BISECT: ")?;
        let (is_made, rest) = rest.strip_prefix("NOT ").map_or((true, rest), |it| (false, it));
        let (number, rest) = rest.strip_prefix("running pass (")?.split_once(") ")?;
        // The titles of the code generator's passes may have an " on " of their own.
        let starts = [" on function (", " on module (", " on SCC ("];
        let at = starts.iter().find_map(|start| rest.find(start));
        // The optimizer's loop may be called `loop` too, but its passes have no title of several words.
        let is_title = |pass: &&str| pass.contains(' ') && !pass.contains('<');
        let at = at.or_else(|| rest.strip_suffix(" on loop").filter(is_title).map(str::len));
        let (pass, unit) = rest.split_at(at.or_else(|| rest.find(" on "))?);
        let (unit, is_from_code_generator) = (&unit[" on ".len()..], at.is_some());
        Some(BisectLine {
            number: number.parse().ok()?,
            is_made,
            pass,
            unit,
            is_from_code_generator,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_may_hold_the_word_on() {
        let line = "BISECT: NOT running pass (7) Fix things on x86 on function (f)";
        let read = BisectLine::parse(line).unwrap();
        assert_eq!(
            (read.pass, read.unit, read.is_made),
            ("Fix things on x86", "function (f)", false)
        );
    }

    #[test]
    fn a_loop_called_loop_may_be_the_optimizers() {
        let is_from_code_generator = |pass: &str| {
            let line = format!("BISECT: running pass (3) {pass} on loop");
            BisectLine::parse(&line).unwrap().is_from_code_generator
        };
        assert!(is_from_code_generator("Loop Strength Reduction"));
        assert!(!is_from_code_generator("IndVarSimplifyPass"));
    }

    #[test]
    fn a_component_is_no_argument() {
        let banner = Banner::parse("*** IR Dump After InlinerPass on (even, odd) ***").unwrap();
        assert_eq!(
            (banner.title, banner.argument, banner.unit),
            ("InlinerPass", None, "(even, odd)")
        );
    }
}
