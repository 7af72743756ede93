//! Machine functions that were pasted without the YAML around them.

use std::fmt::Write;

use super::dump::without_slot;
use crate::body::Completed;

const DUMP_START: &str = "# Machine code for function ";
const DUMP_END: &str = "# End machine code";

/// Makes a file of llc's dumps of functions, or of the blocks of one. `None` for any other text.
pub fn complete(text: &str) -> Option<Completed> {
    // Several banners make a log, with more than one version of a function.
    if text.matches("*** IR ").nth(1).is_some() {
        return None;
    }
    let mut file = String::new();
    let mut lines = text.lines().map(|line| without_slot(line).trim());
    let first = lines.clone().find(|it| !it.is_empty() && !it.starts_with(['#', ';']));
    if first.is_some_and(|it| it.starts_with("bb.") || it.starts_with("body:"))
        && !text.contains(DUMP_START)
    {
        write_document(&mut file, "pasted", true, lines.clone().take_while(|&it| it != "..."));
    }
    while let Some(title) = lines.find_map(|line| line.strip_prefix(DUMP_START)) {
        let (name, properties) = title.rsplit_once(':')?;
        let dump = Vec::from_iter(lines.by_ref().take_while(|it| !it.starts_with(DUMP_END)));
        let tracks_liveness = properties.contains("TracksLiveness");
        write_document(&mut file, name, tracks_liveness, with_every_edge(&dump).into_iter());
    }
    let lacks =
        vec!["its LLVM IR, its target triple, and its tables of registers and slots".into()];
    if !file.is_empty() { Some(Completed { text: file, lacks }) } else { None }
}

/// In a dump, a block that lists no successors has none. In a file, they would be inferred.
fn with_every_edge<'a>(dump: &[&'a str]) -> Vec<&'a str> {
    let mut lines = Vec::new();
    for block in dump.chunk_by(|_, next| !next.starts_with("bb.")) {
        let is_listed = block.iter().any(|it| it.starts_with("successors:"));
        lines.extend(&block[..1]);
        if !is_listed {
            lines.push("successors:");
        }
        lines.extend(&block[1..]);
    }
    lines
}

fn write_document<'a>(
    file: &mut String,
    name: &str,
    tracks_liveness: bool,
    lines: impl Iterator<Item = &'a str>,
) {
    let name = name.replace('\'', "''");
    _ = writeln!(file, "---\nname: '{name}'\ntracksRegLiveness: {tracks_liveness}\nbody: |");
    for line in lines.skip_while(|it| !it.starts_with("bb.")) {
        let indent = if line.starts_with("bb.") { "  " } else { "    " };
        file.extend([if line.is_empty() { "" } else { indent }, line, "\n"]);
    }
    file.push_str("...\n");
}
