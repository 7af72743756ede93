//! The lines above the panes, which hold a lesson's note or the question of predict mode.

use ratatui::layout::{Margin, Rect};

use super::app::App;
use super::canvas::Canvas;
use crate::view::{Text, Tone};

/// The banner takes at most the screen's height divided by this.
const BANNER_SHARE: u16 = 3;

/// The text above the panes, with its height.
pub struct Banner {
    pub title: Text,
    pub caption: Text,
    pub lines: Vec<Text>,
    pub height: usize,
}

impl App {
    /// Draws the banner at the top of `body`, if there is one. Returns the room that is left.
    pub fn draw_banner(&self, canvas: &mut Canvas, body: Rect) -> Rect {
        let width = usize::from(body.width.saturating_sub(2));
        let Some(Banner { title, caption, lines, height }) =
            self.quiz_banner(width).or_else(|| self.lesson_banner(width))
        else {
            return body;
        };
        let height = (height as u16 + 1).min(body.height / BANNER_SHARE);
        let area = Rect { height, ..body };
        canvas.text(area, &Text::new(Tone::Accent, "─".repeat(area.width.into())));
        canvas.title(area, title, caption);
        let rows = area.inner(Margin::new(1, 0)).rows().skip(1);
        rows.zip(&lines).for_each(|(row, line)| canvas.text(row, line));
        Rect { y: body.y + height, height: body.height - height, ..body }
    }
}
