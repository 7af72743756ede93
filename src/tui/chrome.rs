//! Drawing the whole screen, and the lines around the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use strum::VariantArray;

use super::app::{App, Overlay};
use super::canvas::Canvas;
use super::commands::{Action, key_of};
use super::header::draw_header;
use super::hints::Hint;
use super::panes::{Context, Pane};
use super::theme::Role;
use crate::view::{Text, Tone};

impl App {
    pub fn draw(&mut self, buffer: &mut Buffer) {
        let screen = buffer.area;
        let theme = self.theme.clone();
        let canvas = &mut Canvas { buffer, theme: &theme };
        canvas.tint(screen, Role::Text);
        let [header, body, footer] =
            Layout::vertical([Length(1), Fill(1), Length(1)]).areas(screen);
        draw_header(canvas, header, self.session.as_ref(), self.options.hides_future());
        let rest = self.draw_banner(canvas, body);
        self.draw_panes(canvas, rest);
        self.draw_overlay(canvas, body, footer);
    }

    fn draw_overlay(&mut self, canvas: &mut Canvas, body: Rect, footer: Rect) {
        let keys: &[_] = match &mut self.overlay {
            Some(Overlay::Command(line)) => return line.draw(canvas, footer),
            Some(Overlay::Search(prompt) | Overlay::Inputs(prompt)) => {
                return prompt.draw(canvas, footer);
            }
            Some(Overlay::Confirm(loss)) => {
                if let Some(Overlay::Editor(editing)) = &mut loss.behind {
                    editing.draw(canvas, body);
                }
                let question = Text::new(Tone::Warning, &loss.question).and(Tone::Key, " y/n");
                return draw_message(canvas, body.union(footer), &question);
            }
            Some(Overlay::Picker(picker)) => {
                picker.draw(canvas, body);
                &[("↑ ↓", "select"), ("Enter", "open"), ("Esc", "close")]
            }
            Some(Overlay::Breakpoints) => {
                self.breakpoints.draw(canvas, body);
                &[("↑ ↓", "select"), ("Space", "on or off"), ("d", "delete"), ("Esc", "close")]
            }
            Some(Overlay::Editor(editing)) => {
                editing.draw(canvas, body);
                &[
                    ("Ctrl-S", "run the passes on it"),
                    ("Ctrl-O", "$EDITOR"),
                    ("Ctrl-U", "undo"),
                    ("Esc", "cancel"),
                ]
            }
            Some(Overlay::Help(help)) => {
                help.draw(canvas, body);
                &[]
            }
            None => &[],
        };
        if let Some(message) = &self.message {
            draw_message(canvas, body.union(footer), message);
        } else if keys.is_empty() {
            canvas.text(footer, &hint_line(self.hints(), footer.width.into()));
        } else {
            canvas.text(footer, &joined(keys.iter().map(|(key, word)| hint(key, word))));
        }
    }

    fn draw_panes(&mut self, canvas: &mut Canvas, body: Rect) {
        (self.pane_areas, self.tab_areas) = Default::default();
        let suited = self.suited_panes();
        let Some(cx) =
            self.session.as_ref().and_then(|it| Context::new(it, &self.options, &self.arrangement))
        else {
            let state = match self.session {
                Some(_) => "The file defines no function",
                None => "No file is open",
            };
            let advice =
                format!(" {state}. {} opens a lesson or a sample.", key_of(Action::Sample));
            let advice = if self.overlay.is_some() { "" } else { &advice };
            return canvas.text(body, &Text::new(Tone::Dim, advice));
        };
        let (focus, placement) = (self.arrangement.focus, self.arrangement.place(body, &suited));
        // The focused frame goes last, to lie over the lines that it shares.
        for is_focused in [false, true] {
            let panes = placement.panes.iter().filter(|&&(pane, _)| (pane == focus) == is_focused);
            panes.for_each(|&(_, area)| canvas.frame(area, is_focused));
        }
        for &(pane, area) in &placement.panes {
            self.panes.draw(canvas, pane, area, cx);
        }
        self.tab_areas = draw_tabs(canvas, placement.tabs, &placement.panes, focus, &suited);
        self.pane_areas = placement.panes;
    }
}

/// Returns where each tab is.
fn draw_tabs(
    canvas: &mut Canvas,
    line: Rect,
    in_view: &[(Pane, Rect)],
    focus: Pane,
    suited: &[Pane],
) -> Vec<(Pane, Rect)> {
    let tabs =
        Vec::from_iter(Pane::VARIANTS.iter().filter(|&it| *it == focus || suited.contains(it)));
    let text = |pane: Pane, is_named: bool| {
        let key = key_of(Action::Show(pane));
        match in_view.iter().any(|&(it, _)| it == pane) {
            true => Text::new(
                if pane == focus { Tone::Accent } else { Tone::Title },
                format!("[{key} {pane}]"),
            ),
            false if is_named => Text::new(Tone::Dim, format!(" {key} {pane} ")),
            false => Text::new(Tone::Dim, format!(" {key}")),
        }
    };
    // Where the line is too short, the last tabs keep only their keys.
    let width =
        |named| tabs.iter().map(|&&it| text(it, (it as usize) < named).width()).sum::<usize>();
    let named =
        (0..=Pane::VARIANTS.len()).rfind(|&named| width(named) <= line.width.into()).unwrap_or(0);
    let mut x = line.x;
    let tab = |&pane: &Pane| {
        let text = text(pane, (pane as usize) < named);
        let area = Rect { x, width: text.width() as u16, ..line }.intersection(line);
        x += text.width() as u16;
        canvas.text(area, &text);
        (pane, area)
    };
    tabs.iter().copied().map(tab).collect()
}

/// A long message grows upwards, over the panes.
fn draw_message(canvas: &mut Canvas, screen: Rect, message: &Text) {
    let lines = Text::new(Tone::Plain, ' ').then(message.clone()).wrapped(screen.width.into(), 1);
    for (row, line) in screen.rows().rev().zip(lines.iter().rev()) {
        canvas.clear(row);
        canvas.text(row, line);
    }
}

/// As many hints as fit.
fn hint_line(hints: Vec<Hint>, width: usize) -> Text {
    let ranked = hints.into_iter().map(|it| (it.rank, hint(&key_of(it.action), it.word)));
    most_important(ranked.collect(), width)
}

fn hint(key: &str, word: &str) -> Text {
    Text::new(Tone::Key, format!(" {key}")).and(Tone::Dim, format!(" {word} "))
}

/// Leaves out the lowest ranks, last first, until the rest fits.
pub fn most_important(mut parts: Vec<(u8, Text)>, width: usize) -> Text {
    while parts.len() > 1 && parts.iter().map(|(_, part)| part.width()).sum::<usize>() > width {
        parts.remove((0..parts.len()).rev().min_by_key(|&index| parts[index].0).unwrap_or(0));
    }
    joined(parts.into_iter().map(|(_, part)| part))
}

fn joined(parts: impl IntoIterator<Item = Text>) -> Text {
    parts.into_iter().fold(Text::default(), Text::then)
}
