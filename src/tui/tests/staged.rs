//! Recordings made by hand, so that each kind of edit and move is shown whatever the passes do.

use insta::assert_snapshot;

use super::driver::Driver;
use super::{FULL, from_text};
use crate::body::{BlockId, InstId, Place, Symbol};
use crate::ir::Ir;
use crate::view::Scene;
use crate::view::worklists::{Row, Worklists};
use crate::walk::{
    Detail, Function, FunctionSession, Item, List, Order, Recorder, Rule, Timeline, Worklist,
};

const RULE: Rule = Rule { name: "staged", family: "test" };
static LISTS: [List; 2] =
    [List { name: "stack", order: Order::Stack }, List { name: "queue", order: Order::Queue }];

const DIAMOND: &str = "define i32 @f(i32 %x, i32 %y, i1 %c) {
entry:
  %a = add nsw i32 %x, 1
  %b = add i32 %x, 1
  %v = add i32 %x, %y
  %w = sub nuw i32 %y, 2
  %m = mul i32 %x, 8
  %dead = xor i32 %x, %y
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  ret i32 %m
}";

fn record(
    driver: &Driver,
    pass: impl FnOnce(&mut Recorder<Ir>, &[InstId], &[BlockId]),
) -> Timeline {
    let Function::Ir(body) = driver.input() else { panic!("not LLVM IR") };
    let (insts, blocks): (Vec<_>, Vec<_>) = (body.insts().collect(), body.blocks().collect());
    let mut recorder = Recorder::new(body, Detail::Moves, &[]);
    recorder.run(Symbol::new("staged"), |cx| pass(cx, &insts, &blocks));
    recorder.finish().0
}

fn staged(pass: impl FnOnce(&mut Recorder<Ir>, &[InstId], &[BlockId])) -> Driver {
    let mut driver = Driver::new(from_text(DIAMOND), FULL);
    let timeline = FunctionSession::new(record(&driver, pass));
    driver.stage(Scene::new(driver.input(), Some(timeline)));
    driver
}

#[test]
fn the_diff_marks_every_kind_of_edit() {
    let mut driver = staged(|cx, insts, _| {
        let &[a, b, v, w, m, dead, .., ret] = insts else { panic!() };
        let why = cx.why("to show them all");
        _ = cx.step(RULE, dead, why, |edit| {
            let like = |inst: InstId| edit.body()[inst].clone();
            for (inst, mut model) in [(a, like(b)), (b, like(a)), (v, like(w))] {
                edit.modify(inst, |inst| {
                    model.name = inst.name;
                    *inst = model;
                });
            }
            edit.move_to(m, Place::Before(ret));
            edit.erase(dead);
        });
    });
    driver.press("s").shows("%a = add [-nsw] i32").shows("%b = add [+nsw] i32");
    driver.shows("<   %m = mul").shows(">   %m = mul").shows("▶-   %dead = xor");
    driver.shows("Def-use: %dead, before the step").press("]").shows("▶>   %m = mul");
    driver.press("S").shows("%a = add nsw i32").lacks("~");
}

#[test]
fn a_backward_search_lights_its_path() {
    let mut driver = staged(|cx, insts, blocks| {
        let &[entry, left, right, join] = blocks else { panic!() };
        cx.visit(insts[insts.len() - 1], "where is %m defined?");
        cx.enter(left, Some(join), "");
        cx.test("it defines %m", false);
        cx.enter(right, Some(join), "");
        cx.enter(entry, Some(right), "the only way in");
    });
    assert_snapshot!("search_path", driver.press("iiiii").screen());
}

#[test]
fn replayed_lists_equal_the_real_ones_after_every_move() {
    let (driver, mut random) = (Driver::new(from_text(DIAMOND), FULL), fastrand::Rng::with_seed(1));
    let mut states: Vec<Vec<Item>> = Vec::new();
    let timeline = record(&driver, |cx, insts, _| {
        let mut lists = LISTS.each_ref().map(|list| Worklist::open(cx, list, ""));
        while states.len() < 500 {
            let (which, inst) = (random.usize(..2), *random.choice(insts).unwrap());
            let is_logged = match random.u8(..20) {
                0 => {
                    lists[which] = Worklist::open(cx, &LISTS[which], "");
                    true
                }
                1..4 => lists[which].remove(cx, inst, ""),
                4..7 => lists[which].pop(cx).is_some(),
                7..9 => lists[which].visit_next(cx).is_some(),
                _ => lists[which].push(cx, inst, ""),
            };
            let mut state: Vec<_> = lists[0].iter().map(Item::from).collect();
            state.reverse();
            state.extend(lists[1].iter().map(Item::from));
            if is_logged {
                states.push(state);
            }
        }
    });
    let code = driver.app.session.as_ref().unwrap().scene().unwrap().code();
    let replay = Worklists::new(&timeline.runs[0], &timeline.moves);
    for (state, moves) in states.into_iter().zip(LISTS.len() + 1..) {
        let items = replay
            .rows(code, &timeline.moves, moves..moves, usize::MAX)
            .into_iter()
            .filter_map(|row| match row {
                Row::Entry { item, .. } => Some(item),
                _ => None,
            });
        assert_eq!(items.collect::<Vec<_>>(), state, "after {moves} moves");
    }
}

#[test]
fn filling_a_list_is_one_move() {
    let mut driver = staged(|cx, insts, _| {
        let mut list = Worklist::open(cx, &LISTS[0], "");
        insts.iter().for_each(|&inst| _ = list.push(cx, inst, "at the start"));
        list.visit_next(cx);
    });
    driver.press("ii").shows("stack of 10").press("i").shows("← ret i32 %m");
    driver.press("II").shows("stack of 0");
}
