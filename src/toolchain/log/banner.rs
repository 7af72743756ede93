//! The line above a dump, in the forms that opt and llc give it from LLVM 14 to 22.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Moment {
    /// At the start, or before a pass.
    Before,
    After,
    /// After a pass that deleted its loop. Only `-print-after` gives this a body.
    Invalidated,
    /// The pass changed nothing, or nothing that is shown.
    Idle,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Banner<'a> {
    pub moment: Moment,
    /// A class name from opt, a title from llc.
    pub title: &'a str,
    /// The name that llc's options take. Only llc gives one.
    pub argument: Option<&'a str>,
    /// What the pass ran on, in LLVM's words. It may be empty.
    pub unit: &'a str,
}

impl Banner<'_> {
    pub fn parse(line: &str) -> Option<Banner<'_>> {
        let line = line.strip_prefix("; ").or(line.strip_prefix("# ")).unwrap_or(line);
        let (inside, _scope) = line.strip_prefix("*** IR ")?.rsplit_once(" ***")?;
        let is_idle = [" omitted because no change", " filtered out", " ignored"]
            .iter()
            .any(|end| inside.ends_with(end));
        let (moment, rest) = match inside.strip_prefix("Dump After ") {
            _ if is_idle => (Moment::Idle, ""),
            Some(rest) => match rest.strip_suffix(" (invalidated)") {
                Some(rest) => (Moment::Invalidated, rest),
                None => (Moment::After, rest),
            },
            None if inside.starts_with("Dump ") => (Moment::Before, ""),
            None => {
                match inside.strip_prefix("Pass ").and_then(|it| it.strip_suffix(" invalidated")) {
                    Some(pass) if !pass.contains("PassManager") => (Moment::Invalidated, pass),
                    _ => (Moment::Idle, ""),
                }
            }
        };
        let (title, argument, unit) = match legacy(rest) {
            Some((title, argument, unit)) => (title, Some(argument), unit),
            None => rest.split_once(" on ").map_or((rest, None, ""), |it| (it.0, None, it.1)),
        };
        let numbered = title.split_once('-').filter(|(number, _)| number.parse::<u32>().is_ok());
        Some(Banner { moment, title: numbered.map_or(title, |it| it.1), argument, unit })
    }
}

/// `TITLE (ARGUMENT)`, perhaps with ` on FUNCTION`. Titles hold ` on ` and brackets too.
fn legacy(text: &str) -> Option<(&str, &str, &str)> {
    let (pass, unit) = text.rsplit_once(") on ").or_else(|| Some((text.strip_suffix(')')?, "")))?;
    let (title, argument) = pass.rsplit_once(" (")?;
    (!title.ends_with(" on")).then_some((title, argument, unit))
}

/// The number, and the words after it, in `BISECT: running pass (18) instcombine on f`.
pub fn bisect_line(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
    Some((number.parse().ok()?, rest))
}

/// The two names in `remark: f.c:3:5: 'g' inlined into 'f' with (cost=5, threshold=225)`.
pub fn inlining_remark(line: &str) -> Option<(&str, &str)> {
    let (callee, rest) = line.strip_prefix("remark: ")?.split_once("' inlined into '")?;
    Some((callee.split_once(": '")?.1, rest.split('\'').next()?))
}
