//! The help screen: the command table, and what the marks mean.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::commands::{Command, GROUPS};
use super::viewport::Viewport;
use crate::view::{Text, Tone};

const KEYS_WIDTH: usize = 17;
const ABOUT_WIDTH: usize = 33;
const COLUMN_WIDTH: usize = KEYS_WIDTH + ABOUT_WIDTH + 19;

const MARKS: &[(&str, &str)] = &[
    ("+ - ~", "added, removed, rewritten"),
    ("< >", "moved from here, moved to here"),
    ("[old→new]", "what changed inside a line"),
    ("✓ ✗", "a test that passed, or failed"),
    ("+ ← -", "pushed, popped, dropped from a list"),
    ("*", "a block that the step touched"),
    ("↳", "a branch goes without this step"),
];

#[derive(Default)]
pub struct Help {
    pub viewport: Viewport,
}

impl Help {
    pub fn draw(&mut self, canvas: &mut Canvas, over: Rect) {
        // Where that makes room for two columns, the names of the commands give way.
        let room = usize::from(over.width).saturating_sub(3);
        let (columns, width) = match room / 2 {
            half if half >= COLUMN_WIDTH => (2, COLUMN_WIDTH),
            half if half >= KEYS_WIDTH + ABOUT_WIDTH => (2, half),
            _ => (1, COLUMN_WIDTH),
        };
        let lines = side_by_side(sections(width == COLUMN_WIDTH), columns, width);
        let size = ((columns * width + 3) as u16, lines.len() as u16 + 2);
        let caption = if size.1 > over.height { "j k scroll  Esc close" } else { "Esc close" };
        let inside = canvas.dialog(over, size, "Help", Text::new(Tone::Dim, caption));
        self.viewport.draw(canvas, inside, &lines, None, &[]);
    }
}

fn sections(with_names: bool) -> Vec<Vec<Text>> {
    let entry = |keys: &str, about| {
        Text::new(Tone::Key, format!(" {keys}")).padded(KEYS_WIDTH).and(Tone::Plain, about)
    };
    let command = |command: &Command| {
        let keys: Vec<_> = command.keys.iter().map(ToString::to_string).collect();
        let name = if with_names { format!(":{}", command.usage()) } else { String::new() };
        entry(&keys.join(" "), command.about).padded(KEYS_WIDTH + ABOUT_WIDTH).and(Tone::Dim, name)
    };
    let section = |title, entries| [vec![Text::new(Tone::Title, title)], entries].concat();
    let groups =
        GROUPS.iter().map(|&(title, all)| section(title, all.iter().map(command).collect()));
    let marks = MARKS.iter().map(|&(mark, meaning)| entry(mark, meaning));
    groups.chain([section("Marks", marks.collect())]).collect()
}

/// Each section goes under the column that is shortest so far.
fn side_by_side(sections: Vec<Vec<Text>>, columns: usize, width: usize) -> Vec<Text> {
    let mut columns: Vec<Vec<Text>> = vec![Vec::new(); columns];
    for section in sections {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.extend((!column.is_empty()).then(Text::default));
            column.extend(section);
        }
    }
    let line = |index| {
        let cells = columns.iter().map(|it| it.get(index).cloned().unwrap_or_default());
        cells.fold(Text::default(), |line, cell: Text| line.then(cell.padded(width)))
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}
