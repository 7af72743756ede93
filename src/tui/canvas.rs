//! Putting the view's texts on the screen, in the theme's colours.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::widgets::{Block, BorderType, Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::theme::{Role, Theme};
use crate::view::{Text, Tone};

/// Whatever falls outside the screen is dropped, so no size needs a special case.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
}

impl Canvas<'_> {
    pub fn tint(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.theme.role(role));
    }

    pub fn clear(&mut self, area: Rect) {
        self.widget(area, Clear);
        self.tint(area, Role::Text);
    }

    pub fn widget(&mut self, area: Rect, widget: impl Widget) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// Writes on the first line of `area`.
    pub fn text(&mut self, area: Rect, text: &Text) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }
        let text = text.clipped(area.width.into());
        self.buffer.set_stringn(area.x, area.y, text.as_str(), area.width.into(), Style::new());
        let column = |byte: usize| text.as_str().get(..byte).map_or(0, str::width) as u16;
        for (range, tone) in text.spans() {
            let (start, end) = (column(range.start), column(range.end));
            let cells = Rect::new(area.x + start, area.y, end.saturating_sub(start), 1);
            self.buffer.set_style(cells.intersection(area), self.style(*tone));
        }
    }

    /// Writes at the right end of the first line of `area`, and returns what is left of it.
    pub fn text_right(&mut self, area: Rect, text: &Text) -> Rect {
        let width = text.width().min(area.width.into()) as u16;
        self.text(Rect { x: area.right() - width, width, ..area }, text);
        Rect { width: area.width - width, ..area }
    }

    /// A frame that joins the frames that it overlaps.
    pub fn frame(&mut self, area: Rect, is_focused: bool) {
        let (lines, role) = match is_focused {
            true => (BorderType::Thick, Role::FocusedBorder),
            false => (BorderType::Plain, Role::Border),
        };
        let plain = Style::reset().patch(self.theme.role(Role::Text));
        let frame = Block::bordered().border_type(lines).merge_borders(MergeStrategy::Fuzzy);
        self.widget(area, frame.border_style(plain.patch(self.theme.role(role))));
    }

    /// Writes into the top edge of the frame around `area`. The caption shows if there is room.
    pub fn title(&mut self, area: Rect, title: Text, caption: Text) {
        let edge = Rect { height: area.height.min(1), ..area }.inner(Margin::new(1, 0));
        let spaced = |text| Text::new(Tone::Plain, ' ').then(text).and(Tone::Plain, ' ');
        let title = spaced(title.clipped(usize::from(edge.width).saturating_sub(2)));
        let width = (title.width() as u16).min(edge.width);
        self.clear(Rect { width, ..edge });
        self.text(edge, &title);
        if caption.width() > 0 && title.width() + caption.width() + 2 <= edge.width.into() {
            let width = caption.width() as u16 + 2;
            self.clear(Rect { x: edge.right() - width, width, ..edge });
            self.text_right(edge, &spaced(caption));
        }
    }

    /// Opens a framed box over the middle of `over`, and returns its inside.
    pub fn dialog(&mut self, over: Rect, size: (u16, u16), title: &str, caption: Text) -> Rect {
        let (width, height) = (size.0.min(over.width), size.1.min(over.height));
        let (x, y) = (over.x + (over.width - width) / 2, over.y + (over.height - height) / 3);
        let area = Rect::new(x, y, width, height);
        self.clear(area);
        self.frame(area, true);
        self.title(area, Text::new(Tone::Accent, title), caption);
        area.inner(Margin::new(1, 1))
    }

    fn style(&self, tone: Tone) -> Style {
        self.theme.role(match tone {
            Tone::Plain => return Style::new(),
            Tone::Code(class) => return self.theme.token(class),
            Tone::Dim => Role::Dim,
            Tone::Title => Role::Title,
            Tone::Key => Role::Key,
            Tone::Accent => Role::Accent,
            Tone::Good => Role::Good,
            Tone::Bad => Role::Bad,
            Tone::Warning => Role::Warning,
            Tone::Added => Role::Added,
            Tone::Removed => Role::Removed,
            Tone::Changed => Role::Changed,
            Tone::Related => Role::Related,
            Tone::Match => Role::Match,
        })
    }
}
