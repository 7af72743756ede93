//! The help screen: the command table, and what the marks mean.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::commands::{Action, Command, GROUPS, Reach};
use super::viewport::Viewport;
use crate::view::{Text, Tone};

/// The height of a page in lines, which fits the smallest usual screen.
const PAGE: usize = 15;
const KEYS_WIDTH: usize = 9;
const NAME_COLUMN: usize = 41;
/// Two columns fit a screen of 120.
const COLUMN_WIDTH: usize = 58;

#[rustfmt::skip]
const MARKS: &[(&str, &[(&str, &str)])] = &[
    ("Marks in the code", &[
        ("▶", "the selection"),
        ("+ - ~", "added, removed, rewritten"),
        ("< >", "moved from here, moved to here"),
        ("[old→new]", "what changed inside a line"),
        ("⋯ …", "lines are folded away; a line is cut off"),
        ("!_ #_", "a number that only one dump gives meaning"),
        ("▸", "a value, or what the pass knows of the line"),
        ("┌ ├ └", "the members of a bale"),
        ("�", "a control character in the input"),
        ("↑ ↓", "the pane has more above, or below"),
    ]),
    ("Marks in Steps", &[
        ("✓✓ ✓ ?", "proved, tested, unknown"),
        ("✗ ⊘", "wrong, invalid"),
        ("· !", "not judged yet; Why has a warning"),
        ("▾ ∅", "a pass; a run that only left remarks"),
        ("↳", "a branch leaves before this step"),
        ("★ A B", "a bookmark; the marks to compare"),
    ]),
    ("Marks in the CFG", &[
        ("T F 7", "taken if true, if false, in case 7"),
        ("▼ ◄", "an edge arrives; a back edge does"),
        ("● ─│─", "edges join; one passes under another"),
        ("╔═╗ ┏━┓ •", "selected; reached by a search; both"),
        ("* *3", "the step touched it, or 3 of its blocks"),
        ("+12 ↻", "neighbours not drawn; a folded loop"),
    ]),
    ("Marks in other panes", &[
        ("✓ ✗ ·", "passed; failed or refused; a remark"),
        ("×3", "said by three runs, or run three times"),
        ("→ ⇒", "a search enters; control is known to reach"),
        ("+ ← -", "pushed, popped, dropped from a list"),
        ("* ✗", "Source: the step touched it; a pass declined"),
        ("✗ ≠ ·", "Witness: first difference; later; not run"),
        ("^", "Bits: some user reads this bit"),
        ("● ○", "a breakpoint that is on, or off"),
    ]),
];

/// The help screen, which opens on a few keys and has all the rest below them.
pub struct Help {
    pub viewport: Viewport,
    timely: Vec<Action>,
}

impl Help {
    pub fn new(timely: Vec<Action>) -> Help {
        Help { viewport: Viewport::default(), timely }
    }

    /// Returns whether the help stays open.
    pub fn press(&mut self, action: Option<Action>) -> bool {
        let (lines, direction) = match action {
            Some(Action::Select(Reach::Row, way) | Action::Scroll(way)) => (1, way),
            Some(Action::Select(Reach::Page, way)) => (PAGE, way),
            Some(Action::Select(Reach::End, way)) => (usize::MAX, way),
            _ => return false,
        };
        self.viewport.scroll(direction.signed(lines));
        true
    }

    pub fn draw(&mut self, canvas: &mut Canvas, over: Rect) {
        let columns = (usize::from(over.width).saturating_sub(3) / COLUMN_WIDTH).clamp(1, 3);
        let now =
            section("Now", self.timely.iter().filter_map(|it| it.command()).map(command).collect());
        let lines = [now, vec![Text::default()], side_by_side(sections(), columns)].concat();
        let overflows = lines.len() + 2 > over.height.into();
        let caption = if overflows { "↑ ↓ scroll  Esc close" } else { "Esc close" };
        let size = (over.width, over.height);
        let inside = canvas.dialog(over, size, "Help", Text::new(Tone::Dim, caption));
        self.viewport.draw(canvas, inside, &lines, None, &[]);
    }
}

fn entry(keys: &str, about: &str) -> Text {
    Text::new(Tone::Key, format!("{keys:KEYS_WIDTH$} ")).and(Tone::Plain, about)
}

fn command(command: &Command) -> Text {
    let keys: Vec<_> = command.keys().map(|key| key.to_string()).collect();
    let entry = entry(&keys.join(" "), command.about).padded(NAME_COLUMN);
    entry.and(Tone::Dim, format!(":{}", command.usage()))
}

fn section(title: &str, entries: Vec<Text>) -> Vec<Text> {
    [vec![Text::new(Tone::Title, title)], entries].concat()
}

fn sections() -> Vec<Vec<Text>> {
    let groups =
        GROUPS.iter().map(|&(title, all)| section(title, all.iter().map(command).collect()));
    let marks = MARKS
        .iter()
        .map(|&(title, all)| section(title, all.iter().map(|it| entry(it.0, it.1)).collect()));
    groups.chain(marks).collect()
}

/// Each section goes under the column that is shortest so far.
fn side_by_side(sections: Vec<Vec<Text>>, columns: usize) -> Vec<Text> {
    let mut columns: Vec<Vec<Text>> = vec![Vec::new(); columns];
    for section in sections {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            if !column.is_empty() {
                column.push(Text::default());
            }
            column.extend(section);
        }
    }
    let line = |index| {
        let cells = columns.iter().map(|it| it.get(index).cloned().unwrap_or_default());
        cells.fold(Text::default(), |line, cell: Text| line.then(cell.padded(COLUMN_WIDTH)))
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}
