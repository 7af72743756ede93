//! Pages and drawings.

use std::fs;

use serde_json::{Value, json};

use crate::chromium::{Visit, browse};
use crate::common::{expect_beside, passwalk, passwalk_on, read, tool};

const MARKUP: &str = "tests/export/markup.ll";

fn export(extension: &str, args: &[&str]) -> String {
    let file = tempfile::NamedTempFile::with_suffix(extension).unwrap();
    passwalk(&[&["export", "--solver=none", "-o", file.path().to_str().unwrap()], args].concat())
        .ok();
    read(file)
}

/// What `script` returns on the page of each command line, opened at `link`.
fn on_pages<const N: usize>(visits: [(&[&str], &str, &str); N]) -> [Value; N] {
    let visit = |(args, link, script): (_, &str, &str)| Visit {
        page: export(".html", args),
        link: link.into(),
        script: script.into(),
    };
    browse(&visits.map(visit)).try_into().unwrap()
}

/// A script that gives the screen after each of `keys`.
fn pressing(keys: &str) -> String {
    format!(
        "return {}.map((key) => (type(key), screen()));",
        json!(Vec::from_iter(keys.split(' ')))
    )
}

#[track_caller]
fn assert_has(seen: &Value, words: &str) {
    assert!(seen.to_string().contains(json!(words).to_string().trim_matches('"')), "{seen}");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_steps_with_the_same_keys_and_keeps_names_as_text() {
    let [seen, saved] = on_pages([
        (&[MARKUP, "--check"], "", &pressing("g s ArrowRight S G g")),
        (&["tests/walks/1-colossus.walk"], "", &pressing("g v b")),
    ]);
    let seen = seen.as_array().unwrap();
    let positions: Vec<_> =
        seen.iter().map(|it| it["position"].as_str().unwrap().split('/').next().unwrap()).collect();
    assert_eq!(positions[..4], ["step 0", "step 1", "step 2", "step 1"]);
    assert_eq!((&seen[0], &seen[1]), (&seen[5], &seen[3]));
    assert!(seen.iter().all(|it| it["markup"] == 0 && it["names"] == json!(["@</script><b>"])));
    assert_has(&seen[1]["verdict"], "proved");
    assert_has(&seen[1]["why"][0], "mul-to-shl: ");
    assert_has(&seen[1]["code"][2], "[mul→shl] i8 [%\"<i>&amp;");
    assert_eq!(seen[1]["blocks"].as_array().unwrap().len(), 3);
    assert_has(&seen[1]["touched"], "<!--<script>");

    assert_eq!(
        (&saved[1]["verdict"], &saved[1]["tab"]),
        (&json!("✗ wrong: value"), &json!("Witness"))
    );
    assert_has(&saved[1]["why"], "the mask matters");
    assert_has(&saved[1]["shelf"], "inputs: ");
    assert_eq!(saved[2]["position"], "step 0/0");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_has_the_thinking_of_a_pass_and_a_link_to_each_place() {
    let web = "click('#diff .row', 'COPY'); type('l', '5'); return screen();";
    let [sccp, linked, lost, registers] = on_pages([
        (&["sccp.lesson"], "#note=5", "return screen();"),
        (
            &["algebra.ll"],
            "#step=3",
            "const first = screen(); type('i', 'i'); const second = screen(); \
          type('g'); perform(() => followLink(second.link)); return [first, second, screen()];",
        ),
        (&["algebra.ll"], "#function=none&branch=9&step=999&move=x&note=3", "return screen();"),
        (&["registers.mir"], "", web),
    ]);
    assert_has(&sccp["facts"], "▸ overdefined");
    assert_has(&sccp["labels"], "F");
    assert_has(&sccp["shelf"], " of ");
    assert_eq!((&sccp["tab"], &sccp["litEdges"]), (&json!("Worklist"), &json!(2)));
    assert_eq!(
        sccp["dominators"],
        json!(["entry", "└ loop", "  ├ change", "  └ latch", "    └ done"])
    );
    assert_eq!(linked[0]["position"], "step 3/23");
    assert_has(&linked[1]["link"], "#step=3&move=");
    assert_eq!(linked[1], linked[2]);
    assert_eq!(lost["position"], "step 23/23");
    let accesses =
        registers["shelf"].as_array().unwrap()[1..].iter().map(|it| &it.as_str().unwrap()[..8]);
    assert_eq!(Vec::from_iter(accesses), ["def bb.0", "def bb.2", "use bb.2", "use bb.3"]);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_marks_guesses_and_its_answers_can_be_graded() {
    let guess = "type('Q'); const seen = [screen()];
        for (const line of ['udiv', 'ret ']) { type('g'); click('#diff .row', line); type('Enter'); seen.push(screen()); }
        return seen;";
    let answer = "const seen = [];
        for (const given of ['41', 'OVERDEFINED']) {
          while (!byId('answer')) type(' ');
          seen.push(screen());
          byId('answer').value = given;
          byId('answer').form.requestSubmit();
          seen.push(screen());
        }
        return [seen, answers.file()];";
    let [guesses, secret, answered] = on_pages([
        (&["algebra.ll"], "", guess),
        (&["poison.lesson"], "", &pressing("g Q")),
        (&["sccp.lesson"], "", answer),
    ]);
    assert_eq!(
        (&guesses[0]["position"], &guesses[0]["steps"][2]),
        (&json!("step 0/?"), &json!("  1 ?"))
    );
    assert_has(&guesses[1]["status"], "✓ Right, though the pass took %eight first.");
    assert_has(&guesses[2]["status"], "✗ No: it was %eight. Yours has its turn at step");
    assert_eq!(
        (&secret[0]["verdict"], &secret[1]["verdict"]),
        (&json!("✗ step 2 is wrong"), &json!(""))
    );

    assert_has(&answered[0][0]["position"], "step 0/?");
    assert_eq!(answered[0][3]["status"], "✓ Right: OVERDEFINED");
    assert_eq!(answered[0][1]["status"], "✗ No: the pass has 42, and you said 41");
    let grades = passwalk_on(answered[1].as_str().unwrap(), &["grade", "sccp.lesson", "-"]).ok();
    assert!(grades.contains("1/2    ✗  ✓"), "{grades}");
}

/// A switch with so many cases, each of which takes several steps, and the phi that joins them.
fn switch(cases: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..cases).map(line));
    format!(
        "define i32 @f(i32 %x, i32 %y) {{\nentry:\n  switch i32 %x, label %done [\n{}  ]\n{}\
         done:\n  %r = phi i32 {}[ 0, %entry ]\n  ret i32 %r\n}}\n",
        each(&|it| format!("    i32 {it}, label %c{it}\n")),
        each(&|it| format!("c{it}:\n  %v{it} = add i32 {it}, 7\n  br label %done\n")),
        each(&|it| format!("[ %v{it}, %c{it} ], ")),
    )
}

#[test]
fn a_page_grows_with_the_edits_and_not_with_steps_times_lines() {
    let size = |cases| {
        let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
        fs::write(&file, switch(cases)).unwrap();
        export(".html", &[file.path().to_str().unwrap(), "--passes=sccp,simplifycfg"]).len()
    };
    let [empty, small, large] = [0, 50, 150].map(size);
    assert!(large - empty < 4 * (small - empty), "{empty}, {small} and {large} bytes");
}

#[test]
fn a_site_has_a_page_for_each_lesson_and_replaces_only_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let own = "title = '<b>Mine'\nsample = 'leftovers.ll'\npasses = 'dce'\nhomework = true\n\
               [[note]]\ntext = ''\nask = 'set removed'\nuntil = 'end'";
    fs::write(path("a #1.lesson"), own).unwrap();
    let site = |to: &str, lessons: &[&str]| {
        passwalk(&[&["site", "--solver=none", "-o", to], lessons].concat())
    };
    for _ in 0..2 {
        site(&path("site"), &["poison.lesson", &path("a #1.lesson")]).ok();
    }
    let index = read(path("site/index.html"));
    assert!(index.contains(r#"<a href="a%20%231.html">&lt;b>Mine</a>"#), "{index}");
    let poison = read(path("site/poison.html"));
    assert!(
        poison.contains(r#"["next lesson","a%20%231.html"]"#) && poison.contains("wrong: poison")
    );
    assert!(read(path("site/a #1.html")).contains(r#""right":null"#), "homework has no answers");

    assert!(site(&path(""), &["dce.lesson"]).refused().contains("not an empty folder"));
    assert!(site(&path("other"), &["dce.lesson", "dce.lesson"]).refused().contains("two pages"));
    assert!(site(&path("other"), &["loop.ll"]).refused().contains("is not a lesson"));
}

#[test]
fn the_page_needs_no_other_file_and_holds_no_markup_of_the_users() {
    let page = export(".html", &[MARKUP]);
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<b>") && !page.contains("href=") && page.contains("not checked"));
}

#[test]
fn a_drawing_shows_one_step() {
    expect_beside(MARKUP, &export(".dot", &[MARKUP, "--at=</script><b>:1"]));
    assert!(
        passwalk(&["export", MARKUP, "-o", "x.png"]).refused().contains(".walk, .html or .dot")
    );
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_names_as_text() {
    let svg = tool("dot", &["-Tsvg"], export(".dot", &[MARKUP])).ok();
    assert!(
        svg.contains("@&lt;/script&gt;&lt;b&gt;") && svg.contains("&lt;i&gt;&amp;amp;"),
        "{svg}"
    );
    assert_eq!(
        (svg.matches("class=\"node\"").count(), svg.matches("class=\"edge\"").count()),
        (3, 3)
    );
    tool("dot", &["-Tsvg"], export(".dot", &["offsets.mir"])).ok();
}
