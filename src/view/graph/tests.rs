use std::collections::BTreeSet;

use insta::assert_snapshot;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::analysis::Dominators;

type Edges = BTreeSet<(BlockId, BlockId)>;

fn block(number: usize) -> BlockId {
    BlockId::from_u32(number as u32)
}

fn cfg_of(size: usize, mut successors: impl FnMut(usize) -> Vec<usize>) -> Cfg {
    Cfg::new((0..size).map(block).collect(), |from| {
        successors(from.as_u32() as usize).into_iter().map(block).collect()
    })
}

fn named(cfg: &Cfg, around: usize, name: impl Fn(usize) -> String) -> Graph {
    filled(cfg, around, |number| Contents { name: name(number), ..Contents::default() })
}

fn filled(cfg: &Cfg, around: usize, contents: impl Fn(usize) -> Contents) -> Graph {
    let loops = Loops::of(cfg, &Dominators::of(cfg));
    Graph::layout(cfg, &loops, &|it| contents(it.as_u32() as usize), block(around))
}

fn layout(cfg: &Cfg, around: usize) -> Graph {
    named(cfg, around, |number| format!("bb.{number}"))
}

fn shape(successors: &[&[usize]]) -> Graph {
    layout(&cfg_of(successors.len(), |from| successors[from].to_vec()), 0)
}

fn emphasised(graph: &Graph, emphasis: &Emphasis) -> String {
    let row = |y| String::from_iter((0..graph.width()).map(|x| graph.cell(x, y, emphasis).glyph));
    (0..graph.height()).map(|y| format!("{}\n", row(y).trim_end())).collect()
}

fn text(graph: &Graph) -> String {
    emphasised(graph, &Emphasis::default())
}

/// Reads a picture as a person would, by its glyphs alone.
struct Reader<'a>(&'a Graph);

const UP: (isize, isize) = (0, -1);
const DOWN: (isize, isize) = (0, 1);
const LEFT: (isize, isize) = (-1, 0);
const RIGHT: (isize, isize) = (1, 0);

impl Reader<'_> {
    fn glyph(&self, (x, y): (usize, usize)) -> char {
        self.0.cell(x, y, &Emphasis::default()).glyph
    }

    fn arms(&self, at: (usize, usize)) -> Vec<(isize, isize)> {
        let all = [(UP, "│└┘├┤┴●▼"), (DOWN, "│┌┐├┤┬●"), (LEFT, "─┐┘┤┬┴●"), (RIGHT, "─┌└├┬┴●◄")];
        all.into_iter().filter(|(_, has)| has.contains(self.glyph(at))).map(|it| it.0).collect()
    }

    /// The blocks with an arrowhead anywhere on the line that leaves `port`.
    fn targets(&self, port: (usize, usize), heading: (isize, isize)) -> BTreeSet<BlockId> {
        let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::from([port]));
        let mut open = vec![(port, heading)];
        while let Some(((x, y), (dx, dy))) = open.pop() {
            let at = (x.strict_add_signed(dx), y.strict_add_signed(dy));
            if dy == 0 && self.glyph(at) == '│' && self.0.block_at(at.0, at.1).is_none() {
                open.push((at, (dx, dy)));
                continue;
            }
            assert!(self.arms(at).contains(&(-dx, -dy)), "broken at {at:?}\n{}", text(self.0));
            match (self.glyph(at), self.0.block_at(at.0, at.1)) {
                ('▼', target) => _ = found.insert(target.unwrap()),
                ('◄', _) => _ = found.insert(self.0.block_at(at.0 - 1, at.1).unwrap()),
                (glyph, Some(_)) => assert!("┬├".contains(glyph), "{at:?}\n{}", text(self.0)),
                _ if seen.insert(at) => open.extend(self.arms(at).into_iter().map(|arm| (at, arm))),
                _ => {}
            }
        }
        found
    }

    fn edges(&self, cfg: &Cfg) -> Edges {
        let mut edges = Edges::new();
        for &from in cfg.blocks() {
            let Some(Area { x, y, width, height }) = self.0.box_of(from) else { continue };
            let bottom = (x..x + width).map(|x| ((x, y + height - 1), '┬', DOWN));
            for (port, glyph, heading) in bottom.chain([((x + width - 1, y + 1), '├', RIGHT)]) {
                if self.glyph(port) == glyph {
                    let targets = Vec::from_iter(self.targets(port, heading));
                    assert_eq!(targets.len(), 1, "ambiguous from {port:?}\n{}", text(self.0));
                    edges.insert((from, targets[0]));
                }
            }
        }
        edges
    }
}

fn assert_reads_back(cfg: &Cfg, graph: &Graph) {
    let all = cfg.blocks().iter().flat_map(|&a| cfg.successors(a).iter().map(move |&b| (a, b)));
    let shown = all.filter(|&(a, b)| graph.box_of(a).and(graph.box_of(b)).is_some());
    assert_eq!(Reader(graph).edges(cfg), shown.collect(), "\n{}", text(graph));
}

/// From nearly straight code to a tangle, with self loops, repeated edges and unreachable blocks.
fn random_graph(seed: u64) -> (Cfg, Graph) {
    let mut random = fastrand::Rng::with_seed(seed);
    let size = if seed.is_multiple_of(8) { random.usize(40..90) } else { random.usize(1..20) };
    let (fan, wild) = (random.usize(2..6), random.u8(..));
    let cfg = cfg_of(size, |from| {
        let count = random.usize(..=fan);
        let target = |_| match random.u8(..) < wild {
            true => random.usize(..size),
            false => (from + random.usize(1..4)).min(size - 1),
        };
        (0..count).map(target).collect()
    });
    let lengths: Vec<_> = (0..size).map(|_| random.usize(0..18)).collect();
    let graph = named(&cfg, random.usize(..size), |number| "x".repeat(lengths[number]));
    (cfg, graph)
}

#[test]
fn every_line_leads_to_its_target_and_no_other() {
    for (cfg, graph) in (0..600).map(random_graph) {
        assert_reads_back(&cfg, &graph);
    }
}

#[test]
fn each_label_stands_by_the_port_of_its_own_edge_in_boxes_of_any_size() {
    for (cfg, _) in (0..300).map(random_graph) {
        let label = |to: &BlockId| "x".repeat(to.as_u32() as usize % 3) + &to.as_u32().to_string();
        let graph = filled(&cfg, 0, |number| Contents {
            name: "b".into(),
            edge_labels: cfg.successors(block(number)).iter().map(label).collect(),
            body: vec![Text::new(crate::view::Tone::Plain, " ".repeat(number % 7)); number % 4],
        });
        assert_reads_back(&cfg, &graph);
        for Edge { to, points, .. } in graph.edges() {
            let (x, y) = points[0];
            let written = (x + 1..).map(|x| graph.cell(x, y, &Emphasis::default()));
            let written: String =
                written.take_while(|it| it.ink == Ink::EdgeLabel).map(|it| it.glyph).collect();
            assert!(written.starts_with(&label(&to)), "{written} to {to}\n{}", text(&graph));
        }
    }
}

#[test]
fn exits_stand_below_their_loop() {
    let mut exits = 0;
    for (cfg, graph) in (0..1000).map(random_graph).filter(|(_, graph)| !graph.is_partial()) {
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        let y = |block| graph.box_of(block).unwrap().y;
        for &from in cfg.blocks() {
            // An edge that climbs is a back edge of some larger cycle.
            for &to in cfg.successors(from).iter().filter(|&&to| y(to) > y(from)) {
                for id in loops.around(from).filter(|&id| !loops.contains(id, to)) {
                    let mut body = cfg.blocks().iter().filter(|&&it| loops.contains(id, it));
                    assert!(body.all(|&it| y(it) < y(to)), "\n{}", text(&graph));
                    exits += 1;
                }
            }
        }
    }
    assert!(exits > 500);
}

#[test]
fn a_new_block_at_the_end_moves_no_other() {
    let before = shape(&[&[1], &[2, 3], &[4], &[4], &[1, 5], &[]]);
    let after = shape(&[&[1], &[2, 3], &[4], &[4], &[1, 5], &[6], &[]]);
    assert!((0..6).map(block).all(|it| before.box_of(it) == after.box_of(it)));
}

#[test]
fn branches() {
    assert_snapshot!("diamond", text(&shape(&[&[1, 2], &[3], &[3], &[]])));
    assert_snapshot!("early_exits", text(&shape(&[&[1, 4], &[2, 4], &[3, 4], &[4], &[]])));
    assert_snapshot!("switch", text(&shape(&[&[1, 2, 2, 3, 4], &[4], &[4], &[4], &[]])));
}

#[test]
fn cycles() {
    let nested = shape(&[&[1], &[2, 5], &[3, 4], &[2], &[1], &[]]);
    assert_snapshot!("nested_loops", text(&nested));
    assert_snapshot!("irreducible", text(&shape(&[&[1, 2], &[2], &[1, 3], &[]])));
    assert_snapshot!("self_loop_and_unreachable", text(&shape(&[&[1], &[1, 3], &[3], &[]])));
}

#[test]
fn every_emphasis_shows_without_colour() {
    let graph = shape(&[&[1], &[2, 3], &[4], &[4], &[1, 5], &[]]);
    let emphasis = Emphasis {
        selected: Some(block(2)),
        touched: [2, 3].map(block).into_iter().collect(),
        lit_blocks: [1, 2, 4].map(block).into_iter().collect(),
        lit_edges: [(1, 2), (2, 4), (4, 1)]
            .map(|(a, b)| (block(a), block(b)))
            .into_iter()
            .collect(),
    };
    assert_snapshot!("emphasis", emphasised(&graph, &emphasis));
}

#[test]
fn a_wide_switch_counts_the_cases_that_it_leaves_out() {
    let cfg = cfg_of(202, |from| match from {
        0 => (1..=200).collect(),
        201 => vec![],
        _ => vec![201],
    });
    let case = layout(&cfg, 77);
    assert!(case.is_partial() && !case.shows_surroundings_of(block(0)));
    assert_snapshot!("one_case_of_200", text(&case));
    let switch = layout(&cfg, 0);
    assert!(text(&switch).contains("+192"));
    assert_reads_back(&cfg, &switch);
}

#[test]
fn a_layout_around_a_block_never_asks_for_another() {
    let (cfg, _) = random_graph(8);
    let chain = cfg_of(50_000, |from| vec![(from + 1) % 50_000]);
    // The last block is in neither graph, as when a step has just erased the selection.
    for around in [0, 17, 39, 60_000] {
        assert!(layout(&cfg, around).shows_surroundings_of(block(around)));
        assert!(layout(&chain, around).shows_surroundings_of(block(around)));
    }
    assert!(layout(&chain, 100).shows_surroundings_of(block(103)));
    assert!(!layout(&chain, 100).shows_surroundings_of(block(200)));
}

#[test]
fn an_empty_function_has_an_empty_picture() {
    let graph = shape(&[]);
    assert_eq!((graph.width(), graph.height(), graph.block_at(0, 0)), (0, 0, None));
    assert_eq!(graph.cell(3, 3, &Emphasis::default()).ink, Ink::Blank);
}

#[test]
fn names_are_clipped_and_stay_text() {
    let middle_row = |name: &str| {
        let graph = named(&cfg_of(1, |_| vec![]), 0, |_| name.into());
        text(&graph).lines().nth(1).unwrap().to_owned()
    };
    assert_eq!(middle_row("for.cond.cleanup1234"), "│ for.con…up1234 │");
    assert_eq!(middle_row("a\x1b[2J\u{202e}\n"), "│ a\u{fffd}[2J\u{fffd} │");
    assert_eq!(middle_row("入口"), "│ 入 口  │");
    assert!(middle_row(&"入".repeat(30)).replace("入 ", "入").width() <= 18);
}
