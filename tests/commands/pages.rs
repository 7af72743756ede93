//! The links between the pages of the manual, and the session that one of them shows.

use std::path::Path;

use crate::common::{files, read};

/// The text of each fenced block in `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("```{language}\n");
    page.split(&fence).skip(1).map(|it| it.split("```").next().unwrap()).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|it: char| !it.is_alphanumeric() && it != '-', "")
}

#[test]
fn the_readme_leads_to_every_page_and_every_link_leads_somewhere() {
    let (pages, readme) = (files("docs", "md"), read("README.md"));
    for page in &pages {
        assert!(readme.contains(&format!("]({page})")), "the README lacks {page}");
    }
    for page in pages.iter().map(Path::new).chain([Path::new("README.md")]) {
        let text = read(page);
        let links = text.split("](").skip(1).filter_map(|it| Some(it.split_once(')')?.0));
        for link in links.filter(|it| !it.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?} links to {link}");
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == part;
            assert!(part.is_empty() || read(target).lines().any(is_it), "{page:?} links to {link}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs clang and opt 16 and 22, and make"]
fn the_miscompile_is_found_as_its_page_shows() {
    use crate::builds::{project, shell};
    let (page, folder) = (read("docs/miscompile.md"), project());
    folder.file("count.c", blocks(&page, "c")[0]);
    let sessions = blocks(&page, "console");
    assert_eq!(sessions.len(), 4);
    for session in sessions {
        let (typed, shown) = session.strip_prefix("$ passwalk ").unwrap().split_once('\n').unwrap();
        let printed = shell(&folder, &format!("\"$0\" {typed} 2>&1"), &[]).stdout;
        // An ellipsis stands for any text.
        let mut rest = &*printed;
        for piece in shown.split('…').map(str::trim) {
            let found = rest.split_once(piece);
            rest = found.unwrap_or_else(|| panic!("{typed}: no\n{piece}\nin\n{printed}")).1;
        }
    }
}
