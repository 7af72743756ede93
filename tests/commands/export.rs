//! Pages and drawings.

use std::fs;

use serde_json::{Value, json};

use crate::common::{expect_beside, passwalk, read, tool};

const MARKUP: &str = "tests/export/markup.ll";

fn export(extension: &str, args: &[&str]) -> String {
    let file = tempfile::NamedTempFile::with_suffix(extension).unwrap();
    passwalk(&[&["export", "--solver=none", "-o", file.path().to_str().unwrap()], args].concat())
        .ok();
    read(file)
}

/// Presses keys, and puts what the page showed after each in place of the page.
const USER: &str = r##"<script>
const seen = KEYS.map((key) => {
  document.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const text = (id) => document.getElementById(id).innerText;
  const all = (query) => [...document.querySelectorAll(query)].map((it) => it.textContent);
  return { position: text("position"), verdict: text("verdict"), why: text("why"), names: all("#function option"),
    code: all("#diff > div"), blocks: all("svg text"), touched: all("svg .touched"), markup: all("b, i, img").length };
});
document.body.textContent = encodeURIComponent(JSON.stringify(seen));
</script>"##;

fn browse(page: &str, keys: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("page.html");
    fs::write(&file, page.replace("</body>", &USER.replace("KEYS", &json!(keys).to_string())))
        .unwrap();
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --disable-quic --dump-dom";
    let (profile, url) = (
        format!("--user-data-dir={}", folder.path().display()),
        format!("file://{}", file.display()),
    );
    let mut args: Vec<&str> = flags.split(' ').chain([&*profile, &*url]).collect();
    // Chromium will not start as root otherwise.
    args.extend((tool("id", &["-u"], "").ok().trim() == "0").then_some("--no-sandbox"));
    let dom = tool("chromium", &args, "").ok();
    let seen = dom.split_once("<body>").unwrap().1.split(['<', '\n']).next().unwrap();
    let mut pieces = seen.split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap_or_else(|_| panic!("the script did not finish: {dom}"))
}

#[test]
#[ignore = "needs chromium"]
fn the_page_steps_with_the_same_keys_and_keeps_names_as_text() {
    let seen =
        browse(&export(".html", &[MARKUP, "--check"]), &["g", "s", "ArrowRight", "S", "G", "g"]);
    let positions: Vec<_> =
        seen.iter().map(|it| it["position"].as_str().unwrap().split('/').next().unwrap()).collect();
    assert_eq!(positions[..4], ["step 0", "step 1", "step 2", "step 1"]);
    assert_eq!((&seen[0], &seen[1]), (&seen[5], &seen[3]));
    assert!(seen.iter().all(|it| it["markup"] == 0 && it["names"] == json!(["@</script><b>"])));
    assert!(seen[1]["verdict"].as_str().unwrap().contains("proved"));
    assert!(seen[1]["why"].as_str().unwrap().starts_with("mul-to-shl: "));
    assert!(
        seen[1]["code"][2].as_str().unwrap().contains("[mul→shl] i8 [%\"<i>&amp;"),
        "{}",
        seen[1]
    );
    assert_eq!(seen[1]["blocks"].as_array().unwrap().len(), 3);
    assert!(seen[1]["touched"][0].as_str().unwrap().contains("<!--<script>"));
}

#[test]
#[ignore = "needs chromium"]
fn the_page_has_a_saved_walks_branches_notes_and_verdicts() {
    let seen = browse(&export(".html", &["tests/walks/1-colossus.walk"]), &["g", "v", "b"]);
    assert_eq!(seen[1]["verdict"], "✗ wrong: value");
    assert!(seen[1]["why"].as_str().unwrap().contains("the mask matters"));
    assert_eq!(seen[2]["position"], "step 0/0");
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
