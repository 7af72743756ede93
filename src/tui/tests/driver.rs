//! A user at a screen that is only in memory.

use std::sync::mpsc::{Receiver, channel};

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use crate::engine::{Checker, Walk};
use crate::tui::key::Key;
use crate::tui::{App, Event, Settings, Theme};
use crate::view::Scene;
use crate::walk::Function;

pub struct Driver {
    pub app: App,
    /// Where the files go that the user writes.
    pub folder: tempfile::TempDir,
    events: Receiver<Event>,
    /// What the checker has said and the screen has not heard. `None` where it hears at once.
    held_back: Option<Vec<Event>>,
    terminal: Terminal<TestBackend>,
}

impl Driver {
    /// The first frame, with nothing recorded yet.
    pub fn starting(walk: Option<Walk>, (width, height): (u16, u16)) -> Self {
        let (sender, events) = channel();
        let settings =
            Settings { theme: Theme::monochrome(), editor: None, layout: Default::default() };
        let mut app = App::new(walk, Checker::new(Some("none".as_ref())), settings, sender);
        let folder = tempfile::tempdir().unwrap();
        app.folder = folder.path().into();
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut driver = Driver { app, folder, events, held_back: Some(Vec::new()), terminal };
        driver.draw();
        driver
    }

    pub fn new(walk: Option<Walk>, size: (u16, u16)) -> Self {
        let mut driver = Driver::starting(walk, size);
        driver.settle();
        driver
    }

    /// A user who waits for the checker after every key.
    pub fn checking(walk: Option<Walk>, size: (u16, u16)) -> Self {
        let mut driver = Driver::new(walk, size);
        driver.await_checks();
        driver
    }

    pub fn await_checks(&mut self) -> &mut Self {
        self.held_back.take().into_iter().flatten().for_each(|event| self.app.handle(event));
        self.app.follow_up();
        self.settle();
        self
    }

    fn awaits_checks(&self) -> bool {
        let scene = self.app.session.as_ref().and_then(|session| session.scene());
        let is_pending = |it: &Scene| !it.verdicts().is_complete || it.pending_trial().is_some();
        self.held_back.is_none() && scene.is_some_and(is_pending)
    }

    /// Puts `scene` in place of the one on screen.
    pub fn stage(&mut self, scene: Scene) {
        *self.app.session.as_mut().unwrap().scene_mut().unwrap() = scene;
    }

    /// The function on screen, as it was read.
    pub fn input(&self) -> Function {
        let session = self.app.session.as_ref().unwrap();
        session.walk().functions().input(session.function().unwrap())
    }

    pub fn settle(&mut self) {
        while self.app.is_busy() || self.awaits_checks() {
            match (self.events.recv().unwrap(), &mut self.held_back) {
                (event @ Event::Checked(_), Some(held_back)) => held_back.push(event),
                (event, _) => self.app.handle(event),
            }
            self.app.follow_up();
        }
        self.draw();
    }

    pub fn resize(&mut self, width: u16, height: u16) {
        self.terminal.backend_mut().resize(width, height);
        self.draw();
    }

    fn draw(&mut self) {
        self.terminal.draw(|frame| self.app.draw(frame.buffer_mut())).unwrap();
    }

    /// Presses a key without waiting for what it starts.
    pub fn hit(&mut self, key: Key) {
        let event = match key {
            Key::Char(it) => KeyCode::Char(it).into(),
            Key::Ctrl(it) => KeyEvent::new(KeyCode::Char(it), KeyModifiers::CONTROL),
            Key::Named(code) => code.into(),
        };
        self.app.handle(Event::Input(Input::Key(event)));
    }

    /// Types characters, and named keys such as `<Enter>`.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for (index, part) in keys.split(['<', '>']).enumerate() {
            let keys = match index % 2 {
                0 => part.chars().map(Key::Char).collect(),
                _ => vec![part.parse().unwrap()],
            };
            for key in keys {
                self.hit(key);
                self.settle();
            }
        }
        self
    }

    pub fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        let event = MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE };
        self.app.handle(Event::Input(Input::Mouse(event)));
        self.settle();
        self
    }

    pub fn click(&mut self, text: &str) -> &mut Self {
        self.mouse(MouseEventKind::Down(MouseButton::Left), self.find(text))
    }

    /// The column and row at which `text` first shows.
    pub fn find(&self, text: &str) -> (u16, u16) {
        let screen = self.screen();
        let found = screen.lines().enumerate().find_map(|(row, line)| {
            Some((line[..line.find(text)?].chars().count() as u16, row as u16))
        });
        found.unwrap_or_else(|| panic!("no `{text}` in\n{screen}"))
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no `{text}` in\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "`{text}` is in\n{}", self.screen());
        self
    }

    pub fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    pub fn screen(&self) -> String {
        let buffer = self.buffer();
        let rows = buffer.content.chunks(usize::from(buffer.area.width).max(1));
        let lines = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }
}
