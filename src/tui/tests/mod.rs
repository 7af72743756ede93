//! Tests that press keys and read the screen. `INSTA_UPDATE=always cargo test` renews the snapshots.

mod bales;
mod controls;
mod driver;
mod explanations;
mod lessons;
mod llvm;
mod manual;
mod page;
mod passes;
mod staged;
mod verdicts;

use std::sync::Arc;

use crossterm::event::{KeyCode, MouseButton, MouseEventKind};
use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};

use super::TerminalRequest;
use super::commands::Command;
use super::key::Key;
use crate::engine::{Program, Request, SAMPLES, Walk};
use crate::view::Scene;
use crate::view::listing::Style;
use driver::Driver;

const SMALL: (u16, u16) = (80, 24);
const FULL: (u16, u16) = (120, 36);

fn flags() -> Option<Walk> {
    walk_of("flags.ll", include_str!("../../../tests/screen/flags.ll"))
}

fn from_text(text: &str) -> Option<Walk> {
    walk_of("text.ll", &format!("target triple = \"powerpc64le-unknown-linux-gnu\"\n{text}"))
}

fn walk_of(name: &str, text: &str) -> Option<Walk> {
    let request = Request { passes: Some("ppc-bool-ret-to-int".into()), ..Request::default() };
    Some(Walk::new(Arc::new(Program::parse(name, text).unwrap()), &request).unwrap())
}

fn after(size: (u16, u16), keys: &str) -> String {
    Driver::new(flags(), size).press(keys).screen()
}

#[test]
fn a_full_screen_has_every_pane() {
    assert_snapshot!("input", after(FULL, ""));
    assert_snapshot!("step", after(FULL, "s"));
    assert_snapshot!("moves", after(FULL, "siiiii"));
}

#[test]
fn a_small_screen_has_any_two_panes_and_the_reason() {
    assert_snapshot!("small", after(SMALL, "s"));
    assert_snapshot!("small_pair", after(SMALL, "s1o5"));
}

#[test]
fn zoom_gives_one_pane_the_screen_until_escape() {
    assert_snapshot!("post_dominators", after((50, 12), "7zpf"));
    assert_eq!(after(FULL, "z<Esc>"), after(FULL, ""));
}

#[test]
fn the_help_can_be_scrolled_to_every_command() {
    let mut driver = Driver::new(flags(), SMALL);
    let mut seen = driver.press("?").screen();
    (0..9).for_each(|_| seen += &driver.press("<PageDown>").screen());
    Command::all().for_each(|command| assert!(seen.contains(command.about), "{}", command.name));
    driver.press("<Esc>").lacks("Help");
}

#[test]
fn the_first_frame_does_not_wait_and_keys_do() {
    let mut driver = Driver::starting(flags(), FULL);
    driver.shows("@idle").shows("step 0/?");
    "ssz".chars().for_each(|key| driver.hit(Key::Char(key)));
    driver.settle();
    assert_eq!(driver.screen(), after(FULL, "ssz"));
}

#[test]
fn a_selection_outlasts_the_wait_for_a_recording() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("Fgeo").hit(Key::Named(KeyCode::Enter));
    driver.hit(Key::Char('j'));
    assert!(driver.app.is_busy());
    driver.settle();
    driver.shows("▶    ret i1 %same");
}

#[test]
fn swapped_operands_are_one_mark() {
    let text = "define i32 @f(i32 %x) {\n %y = mul i32 7, %x\n ret i32 %y\n}";
    let mut driver = Driver::new(from_text(text), FULL);
    driver.press("Tinstcombine<Enter>s").shows("%y = mul i32 [7, %x→%x, 7]");
}

#[test]
fn quitting_does_not_wait_for_a_recording() {
    let mut driver = Driver::starting(flags(), FULL);
    "sq".chars().for_each(|key| driver.hit(Key::Char(key)));
    assert_eq!(driver.app.terminal_request, Some(TerminalRequest::Quit));
}

#[test]
fn a_function_without_steps_says_so() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("Fgeo").shows("geo::empty(int, int)").lacks("frozen");
    driver.press("<Enter>").shows("step 0/0").shows("No steps");
    driver.press("n").shows("✗").shows("has finished, with 0 steps");
    driver.press(":function frozen<Enter>").shows("@frozen").shows("optnone");
    Driver::new(from_text("define void @f() {\n ret void\n}"), FULL)
        .shows("no function in this file");
    Driver::new(from_text("declare void @f()"), FULL).shows("defines no function").press("sjF");
}

#[test]
fn a_function_keeps_its_position() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("s:function idle<Enter>").shows("step 0/0");
    driver.press(":function @any<Enter>").shows("step 1/");
}

#[test]
fn skipping_a_step_makes_a_branch() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("x").shows("no step is shown");
    assert_snapshot!("branch", driver.press("sx").screen());
    driver.press("b").shows("branch 1/2").shows("↳");
    driver.press("sx").shows("branch 2/2");
}

#[test]
fn def_use_leads_from_an_operand_to_its_definition_and_uses() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("/icmp<Enter>").shows("Def-use: %done");
    driver.press("l").shows("Def-use: %i").shows("3 uses");
    driver.press("<Enter>").shows("▶    %i = phi");
    driver.press("5jj").shows("▶    %hit = call").shows("Def-use: %i");
    driver.press("2/icmp<Enter>h").shows("Def-use: %n").shows("an input of the function");
}

#[test]
fn search_goes_round_in_both_directions() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("/call<Enter>").shows("▶    %hit = call");
    driver.press(".").shows("▶    call void @put");
    driver.press(".").shows("▶    %hit = call");
    driver.press(",").shows("▶    call void @put");
    driver.press("/Call<Enter>").shows("`Call` is not in this function");
}

#[test]
fn the_prompt_runs_commands_and_names_mistakes() {
    assert_eq!(after(FULL, ":2<Enter>"), after(FULL, ":step 2<Enter>"));
    assert_eq!(after(FULL, ":step<Enter>"), after(FULL, "s"));
    let mut driver = Driver::new(flags(), FULL);
    driver.press(":2<Enter>").shows("step 2/");
    driver.press(":999<Enter>").shows("there is no step 999");
    driver.press(":dance<Enter>").shows("there is no command `dance`");
    driver.press(":zoom 2<Enter>").shows("`zoom` takes no argument");
    driver.press("a").shows("only machine code");
    assert_eq!(driver.press(":q<Enter>").app.terminal_request, Some(TerminalRequest::Quit));
}

#[test]
fn the_target_picker_takes_a_target_or_passes() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("sTppc32<Enter>").shows("@any  ppc32").shows("step 0/");
    driver.press("Tnone<Enter>").shows("The pipeline has no pass");
    driver.press("Tnonsense<Enter>").shows("run the passes nonsense").shows("step 0/0");
    assert!(driver.app.message.is_some());
}

#[test]
fn every_sample_opens_from_the_picker() {
    for sample in SAMPLES {
        let mut driver = Driver::new(None, SMALL);
        driver.press(sample.name).press("<Enter>").shows(sample.name).shows("step 0/");
    }
}

#[test]
fn the_mouse_selects_and_scrolls() {
    let mut driver = Driver::new(flags(), FULL);
    driver.click("%done = icmp").shows("Def-use: %done");
    driver.click("└ exit").shows("▶  exit:").shows("Dominators ━");
    driver.click(" 1 widen").shows("step 1/");
    let mut driver = Driver::new(flags(), SMALL);
    driver.mouse(MouseEventKind::ScrollDown, (10, 5)).lacks("define").shows("yes:");
    driver.click("│ loop │").shows("▶  loop:");
    driver.click("Worklist").shows("[4 Worklist]");
}

#[test]
fn control_characters_stay_off_the_screen() {
    let text = "define i1 @\"\x1b[2J\"(i1 %\"\x07\") {\n\"\x1b]0;\u{9b}\":\n ret i1 %\"\x07\"\n}";
    let mut driver = Driver::new(from_text(text), FULL);
    for keys in ["", "ii", "s", "F"] {
        let screen = driver.press(keys).shows("�[2J").screen();
        assert!(screen.chars().all(|it| it == '\n' || !it.is_control()), "{screen:?}");
    }
}

#[test]
fn without_colour_the_selected_value_and_matches_still_show() {
    let mut driver = Driver::new(flags(), FULL);
    driver.press("/icmp<Enter>");
    let has = |text, modifier| driver.buffer()[driver.find(text)].modifier.contains(modifier);
    assert!(has("%done, label", Modifier::UNDERLINED) && !has("%next, ", Modifier::UNDERLINED));
    assert!(has("icmp", Modifier::UNDERLINED) && has("eq i32", Modifier::REVERSED));
    assert!(
        driver.buffer().content.iter().all(|it| (it.fg, it.bg) == (Color::Reset, Color::Reset))
    );
}

#[test]
fn random_keys_at_random_sizes_lead_back_to_the_input() {
    let keys: Vec<Key> = Command::all().flat_map(Command::keys).collect();
    // The code, from the top, whatever the keys have done to the panes.
    let code = |driver: &Driver| -> Option<Vec<String>> {
        let scene = driver.app.session.as_ref()?.scene()?;
        let rows = scene.listing().rows.iter();
        let lines = rows.flat_map(|&row| scene.sides().lines(row, Style::default()));
        Some(lines.map(|(_, text)| text.as_str().to_owned()).collect())
    };
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let sample = if seed % 2 == 0 { SAMPLES.get(seed as usize / 2) } else { None };
        let walk = sample.map(|it| it.open().unwrap()).or_else(flags);
        let is_mir = sample.is_some_and(|it| it.name.ends_with(".mir"));
        let mut driver =
            if is_mir { Driver::checking(walk, FULL) } else { Driver::new(walk, FULL) };
        for _ in 0..300 {
            let most = *random.choice(&[3, 30, 140]).unwrap();
            let (x, y) = (random.u16(0..most), random.u16(0..most / 3 + 2));
            match random.u8(0..20) {
                0 => driver.resize(x, y),
                1 => driver.resize(60 + x, 16 + y),
                2 => _ = driver.mouse(MouseEventKind::Down(MouseButton::Left), (x, y)),
                3 => _ = driver.mouse(MouseEventKind::ScrollDown, (x, y)),
                4..8 => driver.hit(Key::Char(*random.choice(b"ssiiiIx").unwrap() as char)),
                _ => driver.hit(*random.choice(&keys).unwrap()),
            }
            driver.settle();
        }
        let reached = code(driver.press("<Esc>y<Esc><Esc>g"));
        driver.stage(Scene::new(driver.input(), None));
        assert_eq!(reached, code(&driver), "seed {seed}");
    }
}
