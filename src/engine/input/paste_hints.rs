//! What befalls a text on its way through terminals, browsers and chat programs.

/// What in `line` no parser takes and no reader sees, with the cure.
pub fn unseen_in(line: &str) -> Option<&'static str> {
    [
        ("\x1b[", "has a terminal's colour codes in it: save it without colour"),
        ("\u{a0}", "has non-breaking spaces, as web pages do: replace them with plain ones"),
        ("\0", "is binary, or UTF-16 without a byte-order mark"),
    ]
    .into_iter()
    .find_map(|(sign, cause)| if line.contains(sign) { Some(cause) } else { None })
}

/// The likely cause of an error at `offset`, where that is no fault of the text's author.
pub fn behind_error(text: &str, offset: usize) -> Option<String> {
    let end = text[offset..].find('\n').map_or(text.len(), |it| offset + it);
    // A parser may take the damaged line, and stumble only on the next.
    let nearby = Vec::from_iter(text[..end].lines().rev().filter(|it| !is_blank(it)).take(2));
    let lines = || text.lines().filter(|it| !is_blank(it));
    let cause = if let Some(cause) = nearby.iter().find_map(|line| unseen_in(line)) {
        cause
    } else if nearby.first().is_some_and(|line| line.trim_start().starts_with("```")) {
        "is inside a Markdown fence: delete the lines that start with ```"
    } else if lines().all(|it| it.trim_start().starts_with(|c: char| c.is_ascii_digit())) {
        "has line numbers in front: copy it without them"
    } else if lines().all(|it| it.starts_with([' ', '\t'])) && needs_margin(text) {
        "is indented as a whole: move it to the left margin"
    } else {
        return None;
    };
    Some(format!("this text {cause}"))
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// In Machine IR and in logs, it matters what starts a line.
fn needs_margin(text: &str) -> bool {
    crate::mir::is_mir(text) || text.contains("*** IR ")
}
