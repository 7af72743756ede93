//! Using exported pages in a real browser.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// What a script can call on: keys, clicks and text, as a user has them.
const USER: &str = r##"
const all = (query) => [...document.querySelectorAll(query)];
const texts = (query) => all(query).map((it) => it.textContent);
const type = (...keys) => keys.forEach((key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
const click = (query, words) => all(query).find((it) => it.textContent.includes(words)).dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
const screen = () => ({
  position: texts("#position")[0], verdict: texts("#verdict")[0], why: texts("#why > div"), names: texts("#function option"),
  code: texts("#diff .line"), facts: texts("#diff .fact"), selected: texts("#diff .current .line")[0], steps: texts("#steps > *"),
  blocks: texts("svg g"), touched: texts("svg .touched"), litEdges: all("path.lit").length, labels: texts("svg .label"),
  dominators: texts("#dominators > *"), tab: texts("#tabs .current")[0], shelf: texts("#shelf > *"),
  note: texts("#banner .note")[0], status: texts("#banner .status")[0], link: location.hash, markup: all("b, i, img").length,
});
"##;

/// Starting the browser takes longer than any page, so all are frames of one.
const GATHER: &str = r#"<script>onload = () => {
  const json = JSON.stringify([...Array(frames.length).keys()].map((it) => frames[it].seen ?? "the script did not run"));
  document.body.textContent = new TextEncoder().encode(json).join(" ");
};</script>"#;

/// One opening of a page.
pub struct Visit {
    pub page: String,
    /// The end of its address, such as `#step=2`.
    pub link: String,
    /// The body of a function, which returns what it has seen.
    pub script: String,
}

/// What the script of each visit returns. An error in a page or a script fails the test.
pub fn browse(visits: &[Visit]) -> Vec<Value> {
    let (folder, mut frames) = (tempfile::tempdir().unwrap(), String::new());
    for (index, Visit { page, link, script }) in visits.iter().enumerate() {
        let watched = "<head><script>var errors = []; onerror = (it) => errors.push(it);</script>";
        let user = format!(
            "<script>{{ {USER} const value = (() => {{ {script} }})(); window.seen = errors.length ? errors.join() : {{ value }}; }}</script>"
        );
        let page = page.replacen("<head>", watched, 1).replace("</body>", &user);
        fs::write(folder.path().join(format!("{index}.html")), page).unwrap();
        frames += &format!("<iframe width=1300 height=700 src='{index}.html{link}'></iframe>");
    }
    let file = folder.path().join("all.html");
    fs::write(&file, format!("<body>{frames}{GATHER}")).unwrap();
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync \
                 --disable-component-update --disable-quic --allow-file-access-from-files --dump-dom";
    let mut chromium = Command::new("chromium");
    chromium.args(flags.split(' ')).arg(format!("--user-data-dir={}", folder.path().display()));
    // It writes to these whatever its profile is.
    chromium.envs(["XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|it| (it, folder.path())));
    if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
        // It will not start as root otherwise.
        chromium.arg("--no-sandbox");
    }
    let dom = chromium.arg(format!("file://{}", file.display())).output().unwrap().stdout;
    let dom = String::from_utf8(dom).unwrap();
    let bytes = dom.split_once("<body>").unwrap().1.split('<').next().unwrap().split_whitespace();
    let seen: Vec<Value> =
        serde_json::from_slice(&Vec::from_iter(bytes.map(|it| it.parse().unwrap()))).expect(&dom);
    let value = |(index, it): (usize, &Value)| {
        it.get("value").unwrap_or_else(|| panic!("visit {index}: {it}")).clone()
    };
    seen.iter().enumerate().map(value).collect()
}
