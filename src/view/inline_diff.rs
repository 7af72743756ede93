//! What changed inside one line.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::{Text, Tone};

/// More marks than this make a line harder to read than its two versions are.
const MOST_MARKS: usize = 3;

/// The bytes of the old line and of the new one that stand for each other.
type Hunk = (Range<usize>, Range<usize>);

/// A changed line, as one line with marks or as the old and the new.
pub enum LineDiff {
    /// One line, with `[old→new]`, `[+new]` and `[-old]` in it.
    Merged(Text),
    Apart {
        old: Text,
        new: Text,
    },
}

/// Both texts are lines of code, so their spans are their tokens.
pub fn compare(old: &Text, new: &Text) -> LineDiff {
    let hunks = hunks(old, new);
    if hunks.len() > MOST_MARKS {
        let [old, new] = marked_apart(old, new, hunks);
        return LineDiff::Apart { old, new };
    }
    let (mut merged, mut done) = (Text::default(), 0);
    for (gone, come) in hunks {
        let is_word = old.as_str()[..gone.start].ends_with(' ') && come.is_empty();
        merged = merged.then(new.slice(done..come.start));
        merged = merged.and(Tone::Plain, if is_word { " " } else { "" });
        merged = merged.then(replacement(&old.as_str()[gone], new.slice(come.clone())));
        done = come.end;
    }
    LineDiff::Merged(merged.then(new.slice(done..new.as_str().len())))
}

/// Both lines, each with what the other lacks marked.
pub fn apart(old: &Text, new: &Text) -> [Text; 2] {
    marked_apart(old, new, hunks(old, new))
}

fn marked_apart(old: &Text, new: &Text, hunks: Vec<Hunk>) -> [Text; 2] {
    let (gone, come): (Vec<_>, Vec<_>) = hunks.into_iter().unzip();
    [marked(old, gone, Tone::Removed), marked(new, come, Tone::Added)]
}

fn hunks(old: &Text, new: &Text) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(tokens(old));
    input.update_after(tokens(new));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut hunks: Vec<_> = diff.hunks().collect();
    // Two operands that change places read better as one replacement than as two halves of one.
    hunks.dedup_by(|next, last| {
        let is_swap = next.before.start - last.before.end == 1
            && ((last.is_pure_removal() && next.is_pure_insertion())
                || (last.is_pure_insertion() && next.is_pure_removal()));
        if is_swap {
            (last.before.end, last.after.end) = (next.before.end, next.after.end);
        }
        is_swap
    });
    hunks.into_iter().map(|hunk| (bytes(old, hunk.before), bytes(new, hunk.after))).collect()
}

fn replacement(gone: &str, come: Text) -> Text {
    let (open, arrow) = match (gone, come.as_str()) {
        ("", _) => ("[+", ""),
        (_, "") => ("[-", ""),
        _ => ("[", "→"),
    };
    let text = Text::new(Tone::Changed, open).and(Tone::Removed, gone).and(Tone::Changed, arrow);
    text.then(come.toned(Tone::Added)).and(Tone::Changed, ']')
}

fn marked(line: &Text, ranges: Vec<Range<usize>>, tone: Tone) -> Text {
    let (mut text, mut done) = (Text::default(), 0);
    for range in ranges {
        text = text.then(line.slice(done..range.start)).then(line.slice(range.clone()).toned(tone));
        done = range.end;
    }
    text.then(line.slice(done..line.as_str().len()))
}

fn tokens(line: &Text) -> impl Iterator<Item = &str> {
    line.spans().iter().map(|(range, _)| &line.as_str()[range.clone()])
}

/// The bytes that a run of tokens covers. An empty run lies at the end of the token before it.
fn bytes(line: &Text, tokens: Range<u32>) -> Range<usize> {
    let range = |index: u32| &line.spans()[index as usize].0;
    let end = tokens.end.checked_sub(1).map_or(0, |last| range(last).end);
    if tokens.is_empty() { end..end } else { range(tokens.start).start..end }
}
