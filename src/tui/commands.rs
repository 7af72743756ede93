//! The one table behind the keys, the `:` prompt, the help screen and the manual.

use crossterm::event::KeyCode::{
    BackTab, Backspace, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
};

use super::editor::Place;
use super::key::Key::{self, Char, Ctrl, Named};
use super::panes::Pane;
use crate::walk::Direction::{self, Backward, Forward};
use crate::walk::Stride;

/// How far a selection goes within its pane.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    Row,
    Page,
    End,
}

/// What a key or a command does.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    Go(Stride, Direction),
    Continue(Direction),
    Break,
    Breakpoints,
    Toggle,
    Delete,
    FirstBad,
    Run,
    Family,
    Follow,
    Origin(Direction),
    Mark,
    CompareEnds,
    SideBySide,
    Bookmark,
    Note,
    TurnBookmark(Direction),
    Predict,
    Answer,
    Split,
    Skip,
    Edit(Place),
    Passes,
    Branch(Direction),
    Select(Reach, Direction),
    Scroll(Direction),
    Value(Direction),
    Definition,
    Change(Direction),
    Search,
    Match(Direction),
    TurnPane(Direction),
    Show(Pane),
    Swap,
    Zoom,
    PostDominators,
    Frontiers,
    Assembly,
    Details,
    Overview,
    Function,
    Module,
    Target,
    Reload,
    Save,
    Write,
    Copy,
    Sample,
    Prompt,
    Help,
    Cancel,
    Redraw,
    Suspend,
    Quit,
}

impl Action {
    /// Whether it has to wait while the function is being recorded.
    pub fn needs_recording(self) -> bool {
        use Action::*;
        let moves = matches!(self, Go(..) | Continue(_) | FirstBad | Origin(_) | Split | Branch(_));
        let asks = matches!(self, Break | Follow | Family | Predict | Mark | CompareEnds | Module);
        let forks = matches!(self, Skip | Edit(_) | Passes | Reload);
        let keeps = matches!(self, Bookmark | Note | TurnBookmark(_) | Save | Write | Copy);
        moves || asks || forks || keeps
    }

    pub fn command(self) -> Option<&'static Command> {
        Command::all().find(|command| command.action == self)
    }

    /// The name that is typed at the prompt.
    pub fn name(self) -> &'static str {
        self.command().map_or("", |it| it.name)
    }
}

/// One row of the table of commands.
pub struct Command {
    pub name: &'static str,
    /// What may follow the name at the prompt.
    pub argument: Option<&'static str>,
    /// The config may give it others: see [`Command::keys`].
    pub(super) usual_keys: &'static [Key],
    pub action: Action,
    pub about: &'static str,
}

const fn command(
    name: &'static str,
    keys: &'static [Key],
    action: Action,
    about: &'static str,
) -> Command {
    Command { name, argument: None, usual_keys: keys, action, about }
}

impl Command {
    const fn taking(self, argument: &'static str) -> Self {
        Command { argument: Some(argument), ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Command> {
        GROUPS.iter().flat_map(|(_, commands)| *commands)
    }

    pub fn of_key(key: Key) -> Option<&'static Command> {
        Command::all().find(|command| command.keys().any(|it| it == key))
    }

    /// Whatever the config says, so that `:q` always quits.
    pub fn usually_of(key: char) -> Option<&'static Command> {
        Command::all().find(|command| command.usual_keys.contains(&Char(key)))
    }

    pub fn named(name: &str) -> Option<&'static Command> {
        Command::all().find(|command| command.name == name)
    }

    /// Such as `step [N]`.
    pub fn usage(&self) -> String {
        self.argument.map_or(self.name.to_owned(), |it| format!("{} [{it}]", self.name))
    }
}

/// The first key that does `action`, for use in a sentence.
pub fn key_of(action: Action) -> String {
    let key = action.command().and_then(|it| it.keys().next());
    key.map_or_else(|| format!(":{}", action.name()), |it| it.to_string())
}

pub const GROUPS: &[(&str, &[Command])] = &[
    ("Walk", WALK),
    ("Find", FIND),
    ("What if", WHAT_IF),
    ("Keep", KEEP),
    ("Select", SELECT),
    ("Panes", PANES),
    ("General", GENERAL),
];

#[rustfmt::skip]
const WALK: &[Command] = &[
    command("step", &[Char('s'), Named(Right), Char('U')], Action::Go(Stride::Step, Forward), "next step, or step N").taking("N"),
    command("back", &[Char('S'), Named(Left), Char('u')], Action::Go(Stride::Step, Backward), "previous step"),
    command("move", &[Char('i')], Action::Go(Stride::Move, Forward), "next move of the pass"),
    command("move-back", &[Char('I')], Action::Go(Stride::Move, Backward), "previous move"),
    command("pass", &[Char('n')], Action::Go(Stride::Pass, Forward), "finish the pass"),
    command("pass-back", &[Char('N')], Action::Go(Stride::Pass, Backward), "back to before the pass"),
    command("continue", &[Char('c')], Action::Continue(Forward), "run to a breakpoint or the end"),
    command("continue-back", &[Char('C')], Action::Continue(Backward), "the same, backwards"),
    command("end", &[Char('G')], Action::Go(Stride::Whole, Forward), "go to the last step"),
    command("start", &[Char('g')], Action::Go(Stride::Whole, Backward), "back to the input"),
    command("split", &[Char('d')], Action::Split, "split a real pass, or go back"),
    command("predict", &[Char('Q')], Action::Predict, "guess each step, or stop"),
    command("answer", &[], Action::Answer, "answer the lesson's question").taking("TEXT"),
    command("run", &[Char('r')], Action::Run, "run inputs of your own").taking("INPUTS"),
];

#[rustfmt::skip]
const FIND: &[Command] = &[
    command("first-bad", &[Char('v')], Action::FirstBad, "run to the first bad step"),
    command("break", &[Char('t')], Action::Break, "break on the selection").taking("KIND X"),
    command("breakpoints", &[Char('P')], Action::Breakpoints, "list the breakpoints"),
    command("toggle", &[], Action::Toggle, "turn breakpoint N off or on").taking("N"),
    command("delete", &[], Action::Delete, "delete breakpoint N").taking("N"),
    command("made", &[Char('y')], Action::Origin(Backward), "the step that made this line"),
    command("removed", &[Char('Y')], Action::Origin(Forward), "the step that removes it"),
    command("follow", &[Char('W')], Action::Follow, "filter by this value, or not"),
    command("family", &[Char('m')], Action::Family, "filter by family, or not").taking("NAME"),
    command("mark", &[Char('\'')], Action::Mark, "mark A, then B, to compare"),
];

#[rustfmt::skip]
const WHAT_IF: &[Command] = &[
    command("skip", &[Char('x')], Action::Skip, "skip the step, on a new branch"),
    command("edit", &[Char('e')], Action::Edit(Place::Pane), "edit the function here"),
    command("editor", &[Char('E')], Action::Edit(Place::Editor), "edit it in $EDITOR"),
    command("passes", &[Char('X')], Action::Passes, "other passes from here on").taking("LIST"),
    command("branch", &[Char('b')], Action::Branch(Forward), "next branch, or branch N").taking("N"),
    command("branch-back", &[Char('B')], Action::Branch(Backward), "previous branch"),
    command("ends", &[Char('~')], Action::CompareEnds, "compare two branches' ends").taking("N"),
];

#[rustfmt::skip]
const KEEP: &[Command] = &[
    command("bookmark", &[Char('"')], Action::Bookmark, "bookmark this step, or not"),
    command("note", &[Char('#')], Action::Note, "write a note on this step").taking("TEXT"),
    command("next-note", &[Char(' '), Char('}')], Action::TurnBookmark(Forward), "next bookmark or note"),
    command("last-note", &[Named(Backspace), Char('{')], Action::TurnBookmark(Backward), "previous bookmark or note"),
    command("save", &[Ctrl('s')], Action::Save, "save as .walk, .html or .dot").taking("FILE"),
    command("write", &[], Action::Write, "write the code as it is here").taking("FILE"),
    command("copy", &[Ctrl('y')], Action::Copy, "copy the function"),
];

#[rustfmt::skip]
const SELECT: &[Command] = &[
    command("down", &[Char('j'), Named(Down)], Action::Select(Reach::Row, Forward), "next row of the pane"),
    command("up", &[Char('k'), Named(Up)], Action::Select(Reach::Row, Backward), "previous row"),
    command("page-down", &[Named(PageDown), Ctrl('d')], Action::Select(Reach::Page, Forward), "a page down"),
    command("page-up", &[Named(PageUp), Ctrl('u')], Action::Select(Reach::Page, Backward), "a page up"),
    command("top", &[Named(Home)], Action::Select(Reach::End, Backward), "first row"),
    command("bottom", &[Named(End)], Action::Select(Reach::End, Forward), "last row"),
    command("value", &[Char('l')], Action::Value(Forward), "next operand, for Def-use"),
    command("value-back", &[Char('h')], Action::Value(Backward), "previous operand"),
    command("definition", &[Named(Enter)], Action::Definition, "go to the operand's definition"),
    command("change", &[Char(']')], Action::Change(Forward), "next line this step changed"),
    command("change-back", &[Char('[')], Action::Change(Backward), "previous changed line"),
    command("search", &[Char('/')], Action::Search, "search the function").taking("TEXT"),
    command("match", &[Char('.')], Action::Match(Forward), "next match"),
    command("match-back", &[Char(',')], Action::Match(Backward), "previous match"),
];

#[rustfmt::skip]
const PANES: &[Command] = &[
    command("pane", &[Named(Tab)], Action::TurnPane(Forward), "next pane"),
    command("pane-back", &[Named(BackTab)], Action::TurnPane(Backward), "previous pane"),
    command("steps", &[Char('1')], Action::Show(Pane::Steps), "the Steps pane"),
    command("diff", &[Char('2')], Action::Show(Pane::Diff), "the Diff pane"),
    command("why", &[Char('3')], Action::Show(Pane::Why), "the Why pane"),
    command("worklist", &[Char('4')], Action::Show(Pane::Worklist), "the Worklist pane"),
    command("def-use", &[Char('5')], Action::Show(Pane::DefUse), "the Def-use pane"),
    command("cfg", &[Char('6')], Action::Show(Pane::Cfg), "the CFG pane"),
    command("dominators", &[Char('7')], Action::Show(Pane::Dominators), "the Dominators pane"),
    command("witness", &[Char('8')], Action::Show(Pane::Witness), "the Witness pane"),
    command("bits", &[Char('9')], Action::Show(Pane::Bits), "the Bits pane"),
    command("source", &[Char('0')], Action::Show(Pane::Source), "the Source pane"),
    command("bale", &[Char('L')], Action::Show(Pane::Bale), "the Bale pane"),
    command("why-not", &[Char('w')], Action::Show(Pane::WhyNot), "why this line is left as it is"),
    command("origin", &[Char('@')], Action::Show(Pane::Origin), "the Origin pane"),
    command("history", &[Char('H')], Action::Show(Pane::History), "the History pane"),
    command("compare", &[Char('=')], Action::Show(Pane::Compare), "the Compare pane"),
    command("side-by-side", &[Char('|')], Action::SideBySide, "compare side by side, or not"),
    command("zoom", &[Char('z')], Action::Zoom, "give the pane the whole screen"),
    command("swap", &[Char('o')], Action::Swap, "swap a small screen's panes"),
    command("scroll-down", &[Char('J')], Action::Scroll(Forward), "scroll the pane down"),
    command("scroll-up", &[Char('K')], Action::Scroll(Backward), "scroll the pane up"),
    command("post-dominators", &[Char('p')], Action::PostDominators, "post-dominators on or off"),
    command("frontiers", &[Char('f')], Action::Frontiers, "frontiers on or off"),
    command("assembly", &[Char('a')], Action::Assembly, "machine code as assembly"),
    command("details", &[Char('D')], Action::Details, "all of the IR, or quiet IR"),
    command("overview", &[Char('V')], Action::Overview, "the CFG by loops and regions"),
];

#[rustfmt::skip]
const GENERAL: &[Command] = &[
    command("function", &[Char('F')], Action::Function, "pick a function").taking("NAME"),
    command("module", &[Char('M')], Action::Module, "functions made, inlined, gone"),
    command("target", &[Char('T')], Action::Target, "pick a target or type passes").taking("NAME"),
    command("reload", &[Char('R')], Action::Reload, "read the input and rules again"),
    command("sample", &[Char('O')], Action::Sample, "open a lesson or a sample").taking("NAME"),
    command("command", &[Char(':')], Action::Prompt, "run a command by name"),
    command("cancel", &[Named(Esc)], Action::Cancel, "stop a tool, zoom or search"),
    command("redraw", &[Ctrl('l')], Action::Redraw, "draw the screen again"),
    command("suspend", &[Ctrl('z')], Action::Suspend, "back to the shell for now"),
    command("help", &[Char('?')], Action::Help, "list the keys"),
    command("quit", &[Char('q'), Ctrl('c')], Action::Quit, "quit"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_or_name_is_taken_twice() {
        for command in Command::all() {
            assert!(std::ptr::eq(Command::named(command.name).unwrap(), command));
            for key in command.keys() {
                assert_eq!(Command::of_key(key).unwrap().name, command.name, "{key}");
            }
        }
    }

    #[test]
    fn the_manual_has_this_table() {
        let row = |command: &Command| {
            let keys: Vec<_> = command.keys().map(|key| format!("`{key}`")).collect();
            let keys = keys.join(" ").replace('|', "\\|");
            format!("| {keys} | `{}` | {} |", command.usage(), command.about)
        };
        let expected: Vec<_> = Command::all().map(row).collect();
        let keys = include_str!("../../docs/keys.md");
        let found: Vec<_> =
            keys.lines().filter(|line| line.starts_with("| ") && line.contains('`')).collect();
        assert!(found == expected, "docs/keys.md should have:\n{}", expected.join("\n"));
    }
}
