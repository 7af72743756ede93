//! Colours, from a TextMate theme.
//!
//! Only standard scopes and settings are asked for, each with a second choice, so a theme that was
//! written for an editor works unchanged.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use ratatui::style::{Color, Modifier, Style};
use strum::IntoEnumIterator;
use syntect::highlighting::{
    Color as Rgba, FontStyle, Highlighter, StyleModifier, ThemeSet, ThemeSettings,
};
use syntect::parsing::Scope;

use crate::body::TokenClass;

/// What a piece of the screen is for, where it is not code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::EnumIter)]
pub enum Role {
    /// The foreground and background that every other style is laid over.
    Text,
    Dim,
    Border,
    FocusedBorder,
    Title,
    /// The top bar.
    Header,
    /// A key in a hint.
    Key,
    /// The selected row.
    Selection,
    /// Other mentions of the selected value.
    Related,
    /// A search hit.
    Match,
    Added,
    Removed,
    Changed,
    AddedLine,
    RemovedLine,
    ChangedLine,
    Good,
    Bad,
    Warning,
    /// The lit path, and the current item.
    Accent,
}

/// The style of each kind of token, and of each part of the screen.
#[derive(Clone, PartialEq, Debug)]
pub struct Theme {
    tokens: Vec<Style>,
    roles: Vec<Style>,
}

/// In the order of [`Theme::NAMES`].
const BUILT_IN: [&str; 3] = [
    include_str!("../../themes/dark.tmTheme"),
    include_str!("../../themes/light.tmTheme"),
    include_str!("../../themes/high-contrast.tmTheme"),
];

impl Theme {
    pub const NAMES: [&str; 3] = ["dark", "light", "high-contrast"];

    /// A built-in theme, or else a `.tmTheme` file.
    pub fn load(name_or_path: &str) -> Result<Theme> {
        let bytes = match Theme::NAMES.iter().position(|&name| name == name_or_path) {
            Some(index) => BUILT_IN[index].into(),
            None if !Path::new(name_or_path).exists() && name_or_path != "-" => bail!(
                "there is no theme `{name_or_path}`: give {} or the path of a .tmTheme file",
                Theme::NAMES.join(", ")
            ),
            None => crate::engine::read_bytes(name_or_path.as_ref())?,
        };
        let bytes = crate::engine::from_utf16(&bytes).map_or(bytes, String::into_bytes);
        let source = ThemeSet::load_from_reader(&mut Cursor::new(bytes))
            .with_context(|| format!("`{name_or_path}` is not a valid .tmTheme file"))?;
        let palette = Palette::of(&source);
        Ok(Theme::resolve(|class| palette.token(class), |role| palette.role(role)))
    }

    /// No colours at all, for `NO_COLOR`.
    pub fn monochrome() -> Theme {
        let token = |class| match class {
            TokenClass::Comment | TokenClass::Metadata => Modifier::DIM,
            _ => Modifier::empty(),
        };
        Theme::resolve(|class| token(class).into(), |role| monochrome_role(role).into())
    }

    pub fn token(&self, class: TokenClass) -> Style {
        self.tokens[class as usize]
    }

    pub fn role(&self, role: Role) -> Style {
        self.roles[role as usize]
    }

    fn resolve(token: impl Fn(TokenClass) -> Style, role: impl Fn(Role) -> Style) -> Theme {
        Theme {
            tokens: TokenClass::iter().map(token).collect(),
            roles: Role::iter().map(role).collect(),
        }
    }
}

fn monochrome_role(role: Role) -> Modifier {
    match role {
        // A changed line has its marker in the margin.
        Role::Text | Role::AddedLine | Role::RemovedLine | Role::ChangedLine => Modifier::empty(),
        Role::Dim | Role::Border | Role::Removed => Modifier::DIM,
        Role::FocusedBorder | Role::Title | Role::Key | Role::Accent => Modifier::BOLD,
        Role::Added | Role::Good | Role::Warning => Modifier::BOLD,
        Role::Changed | Role::Bad => Modifier::BOLD | Modifier::UNDERLINED,
        Role::Header | Role::Selection => Modifier::REVERSED,
        Role::Related => Modifier::UNDERLINED,
        Role::Match => Modifier::REVERSED | Modifier::BOLD | Modifier::UNDERLINED,
    }
}

/// The scopes that may style a token, best first.
fn scopes(class: TokenClass) -> &'static [&'static str] {
    match class {
        TokenClass::Opcode => &["keyword.control", "keyword.other"],
        TokenClass::Keyword => &["storage.modifier", "keyword.other"],
        TokenClass::Type => &["storage.type", "support.type", "entity.name.type"],
        TokenClass::Local => &["variable.other"],
        TokenClass::Global => &["entity.name.function", "support.function"],
        TokenClass::Label => &["entity.name.label", "entity.name.tag", "entity.name.function"],
        TokenClass::Constant => &["constant.numeric", "constant.language"],
        TokenClass::String => &["string.quoted.double"],
        TokenClass::Metadata => &["entity.other.attribute-name", "comment.line"],
        TokenClass::Comment => &["comment.line"],
        TokenClass::Punctuation => &["punctuation.separator"],
    }
}

/// A side of a diff: its scope, and a hue for the many themes that give it none.
struct Change(&'static str, Rgba);

const ADDED: Change = Change("markup.inserted.diff", Rgba { r: 30, g: 170, b: 70, a: 255 });
const REMOVED: Change = Change("markup.deleted.diff", Rgba { r: 240, g: 70, b: 70, a: 255 });
const CHANGED: Change = Change("markup.changed.diff", Rgba { r: 200, g: 140, b: 0, a: 255 });

struct Palette<'a> {
    highlighter: Highlighter<'a>,
    settings: &'a ThemeSettings,
    ink: Rgba,
    paper: Rgba,
}

impl<'a> Palette<'a> {
    fn of(theme: &'a syntect::highlighting::Theme) -> Self {
        let highlighter = Highlighter::new(theme);
        let base = highlighter.get_default();
        let (ink, paper) = (base.foreground, base.background);
        Palette { highlighter, settings: &theme.settings, ink, paper }
    }

    /// What the theme says about the first of `scopes` that it gives a colour.
    fn rule(&self, scopes: &[&str]) -> StyleModifier {
        let scopes = scopes.iter().filter_map(|scope| Scope::new(scope).ok());
        let mut rules = scopes.map(|scope| self.highlighter.style_mod_for_stack(&[scope]));
        rules.find(|rule| rule.foreground.is_some()).unwrap_or_default()
    }

    fn token(&self, class: TokenClass) -> Style {
        let rule = self.rule(scopes(class));
        let font = rule.font_style.unwrap_or_default();
        let modifiers = [
            (FontStyle::BOLD, Modifier::BOLD),
            (FontStyle::ITALIC, Modifier::ITALIC),
            (FontStyle::UNDERLINE, Modifier::UNDERLINED),
        ];
        let wanted = modifiers.into_iter().filter(|&(style, _)| font.contains(style));
        self.fg(rule.foreground.unwrap_or(self.ink)).add_modifier(wanted.map(|it| it.1).collect())
    }

    fn role(&self, role: Role) -> Style {
        let settings = self.settings;
        let accent = settings.accent.or(self.rule(scopes(TokenClass::Global)).foreground);
        let accent = accent.unwrap_or(self.ink);
        let comment = self.rule(scopes(TokenClass::Comment)).foreground;
        match role {
            Role::Text => self.fg(self.ink).patch(self.bg(self.paper)),
            Role::Dim => self.fg(comment.unwrap_or(faded(self.ink, 170))),
            Role::Border => self.fg(settings.guide.unwrap_or(faded(self.ink, 100))),
            Role::FocusedBorder => self.fg(accent),
            Role::Title => self.fg(self.ink).bold(),
            Role::Header => self
                .fg(self.ink)
                .patch(self.bg(settings.line_highlight.unwrap_or(faded(self.ink, 28)))),
            Role::Key | Role::Accent => self.fg(accent).bold(),
            Role::Selection => self.bg(settings.selection.unwrap_or(faded(accent, 60))),
            Role::Related => {
                self.bg(settings.inactive_selection.unwrap_or(faded(accent, 40))).underlined()
            }
            Role::Match => match (settings.find_highlight_foreground, settings.find_highlight) {
                (Some(ink), Some(paper)) => self.fg(ink).patch(self.bg(paper)),
                _ => self.fg(self.paper).patch(self.bg(self.ink)),
            },
            Role::Added | Role::Good => self.fg(self.change(ADDED).0),
            Role::Removed => self.fg(self.change(REMOVED).0),
            Role::Bad => self.fg(self.change(REMOVED).0).bold(),
            Role::Changed | Role::Warning => self.fg(self.change(CHANGED).0),
            Role::AddedLine => self.bg(self.change(ADDED).1),
            Role::RemovedLine => self.bg(self.change(REMOVED).1),
            Role::ChangedLine => self.bg(self.change(CHANGED).1),
        }
    }

    /// The colour of a change's marker, and of the line behind it.
    fn change(&self, Change(scope, hue): Change) -> (Rgba, Rgba) {
        let rule = self.rule(&[scope]);
        // Some themes draw a diff as pale text on a strong ground, which would drown coloured code.
        let subtle = |ground| distance(blend(ground, self.paper), self.paper) < 100;
        match (rule.foreground, rule.background) {
            (Some(ink), Some(ground)) if subtle(ground) => (ink, ground),
            (Some(ink), None) => (ink, faded(ink, 32)),
            _ => (blend(faded(self.ink, 60), hue), faded(hue, 36)),
        }
    }

    fn fg(&self, colour: Rgba) -> Style {
        Style::new().fg(self.opaque(colour))
    }

    fn bg(&self, colour: Rgba) -> Style {
        Style::new().bg(self.opaque(colour))
    }

    /// A terminal has no transparency.
    fn opaque(&self, colour: Rgba) -> Color {
        let Rgba { r, g, b, .. } = blend(colour, self.paper);
        Color::Rgb(r, g, b)
    }
}

fn faded(colour: Rgba, alpha: u8) -> Rgba {
    Rgba { a: alpha, ..colour }
}

fn blend(over: Rgba, under: Rgba) -> Rgba {
    let alpha = u32::from(over.a);
    let mix =
        |over, under| ((u32::from(over) * alpha + u32::from(under) * (255 - alpha)) / 255) as u8;
    Rgba { r: mix(over.r, under.r), g: mix(over.g, under.g), b: mix(over.b, under.b), a: 255 }
}

fn distance(a: Rgba, b: Rgba) -> u8 {
    a.r.abs_diff(b.r).max(a.g.abs_diff(b.g)).max(a.b.abs_diff(b.b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn luminance(colour: Option<Color>) -> f64 {
        let Some(Color::Rgb(r, g, b)) = colour else { panic!("{colour:?} is not a colour") };
        let linear = |channel| match f64::from(channel) / 255.0 {
            dark if dark <= 0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        };
        0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b)
    }

    /// The contrast ratio as WCAG defines it: 4.5 is enough for text, and 7 is its highest grade.
    fn contrast(style: Style) -> f64 {
        let (a, b) = (luminance(style.fg) + 0.05, luminance(style.bg) + 0.05);
        a.max(b) / a.min(b)
    }

    fn assert_legible(name: &str, theme: &Theme, least: f64) {
        use Role::*;
        let roles = [Dim, Title, Key, Match, Added, Removed, Changed, Good, Bad, Warning, Accent];
        let tokens = TokenClass::iter().map(|class| theme.token(class));
        for ink in tokens.chain(roles.map(|role| theme.role(role))) {
            for ground in [Text, Header, Selection, Related, AddedLine, RemovedLine, ChangedLine] {
                let ratio = contrast(theme.role(ground).patch(ink));
                assert!(ratio >= least, "{name}: {ink:?} on {ground:?} has contrast {ratio:.2}");
            }
        }
    }

    fn load_text(text: &str) -> Result<Theme> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Theme::load(file.path().to_str().unwrap())
    }

    #[test]
    fn built_in_themes_are_legible_on_every_background() {
        for (name, least) in Theme::NAMES.into_iter().zip([4.5, 4.5, 7.0]) {
            assert_legible(name, &Theme::load(name).unwrap(), least);
        }
    }

    #[test]
    fn a_theme_of_two_colours_still_tells_changes_apart() {
        for (ink, paper) in [("#EEEEEE", "#101010"), ("#101010", "#FFFFFF")] {
            let theme = load_text(&format!(
                "<plist><dict><key>settings</key><array><dict><key>settings</key><dict>\
                 <key>foreground</key><string>{ink}</string>\
                 <key>background</key><string>{paper}</string>\
                 </dict></dict></array></dict></plist>"
            ))
            .unwrap();
            assert_legible(paper, &theme, 2.5);
            assert_ne!(theme.role(Role::Added), theme.role(Role::Removed));
            assert_ne!(theme.role(Role::Selection).bg, theme.role(Role::Text).bg);
        }
    }

    #[test]
    fn a_file_saved_on_windows_loads_the_same() {
        let text = format!("\u{feff}{}", BUILT_IN[1].replace('\n', "\r\n"));
        assert_eq!(load_text(&text).unwrap(), Theme::load("light").unwrap());
    }

    #[test]
    fn errors_name_the_cause() {
        let unknown = Theme::load("drak").unwrap_err().to_string();
        assert!(unknown.contains("`drak`") && unknown.contains("dark, light, high-contrast"));
        for broken in ["", "{\"colors\": {}}", &BUILT_IN[0][..400]] {
            assert!(load_text(broken).unwrap_err().to_string().contains("not a valid .tmTheme"));
        }
    }

    #[test]
    fn monochrome_has_no_colour() {
        let Theme { tokens, roles } = Theme::monochrome();
        assert!(tokens.iter().chain(&roles).all(|style| style.fg.or(style.bg).is_none()));
    }
}
