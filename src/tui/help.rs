//! The help screen: the command table, and what the marks mean.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::commands::{Action, Command, GROUPS, Reach};
use super::viewport::Viewport;
use crate::view::{Text, Tone};

/// In lines. It fits the smallest usual screen.
const PAGE: usize = 15;
const KEYS_WIDTH: usize = 9;
const NAME_COLUMN: usize = 41;
/// Two columns fit a screen of 120.
const COLUMN_WIDTH: usize = 58;

const MARKS: &[(&str, &str)] = &[
    ("+ - ~", "added, removed, rewritten"),
    ("< >", "moved from here, moved to here"),
    ("[old→new]", "what changed inside a line"),
    ("✓ ✗", "a test that passed, or failed"),
    ("+ ← -", "pushed, popped, dropped from a list"),
    ("*", "a block that the step touched"),
    ("↳", "a branch leaves before this step"),
    ("★ A B", "a bookmark; the marks to compare"),
];

#[derive(Default)]
pub struct Help {
    pub viewport: Viewport,
}

impl Help {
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
        let lines = side_by_side(sections(), columns);
        let overflows = lines.len() + 2 > over.height.into();
        let caption = if overflows { "↑ ↓ scroll  Esc close" } else { "Esc close" };
        let size = (over.width, over.height);
        let inside = canvas.dialog(over, size, "Help", Text::new(Tone::Dim, caption));
        self.viewport.draw(canvas, inside, &lines, None, &[]);
    }
}

fn sections() -> Vec<Vec<Text>> {
    let entry = |keys: &str, about| {
        Text::new(Tone::Key, format!("{keys:KEYS_WIDTH$} ")).and(Tone::Plain, about)
    };
    let command = |command: &Command| {
        let keys: Vec<_> = command.keys().map(|key| key.to_string()).collect();
        let entry = entry(&keys.join(" "), command.about).padded(NAME_COLUMN);
        entry.and(Tone::Dim, format!(":{}", command.usage()))
    };
    let section = |title, entries| [vec![Text::new(Tone::Title, title)], entries].concat();
    let groups =
        GROUPS.iter().map(|&(title, all)| section(title, all.iter().map(command).collect()));
    let marks = MARKS.iter().map(|&(mark, meaning)| entry(mark, meaning));
    groups.chain([section("Marks", marks.collect())]).collect()
}

/// Each section goes under the column that is shortest so far.
fn side_by_side(sections: Vec<Vec<Text>>, columns: usize) -> Vec<Text> {
    let mut columns: Vec<Vec<Text>> = vec![Vec::new(); columns];
    for section in sections {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.extend((!column.is_empty()).then(Text::default));
            column.extend(section);
        }
    }
    let line = |index| {
        let cells = columns.iter().map(|it| it.get(index).cloned().unwrap_or_default());
        cells.fold(Text::default(), |line, cell: Text| line.then(cell.padded(COLUMN_WIDTH)))
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}
