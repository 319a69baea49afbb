//! Links between pages, and their anchors.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Page, in_project};

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Page) -> HashSet<String> {
    let mut anchors = HashSet::new();
    let mut heading = String::new();
    for (event, _) in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let slug = heading.to_lowercase().replace(' ', "-");
                let slug = slug.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "");
                let mut names = [slug.clone()].into_iter().chain((1..).map(|repeat| format!("{slug}-{repeat}")));
                names.find(|name| anchors.insert(name.clone()));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_resolves_and_every_page_is_linked() {
    let pages = Page::all();
    let path_of = |page: &Page| in_project(&page.name).canonicalize().unwrap();
    let anchors: HashMap<_, _> = pages.iter().map(|page| (path_of(page), anchors(page))).collect();
    let mut faults = Vec::new();
    let mut linked = HashSet::new();
    for page in &pages {
        let here = path_of(page);
        for (event, place) in page.events() {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            if link.contains("://") {
                continue;
            }
            let (path, anchor) = link.split_once('#').map_or((&*link, None), |(path, anchor)| (path, Some(anchor)));
            let target = if path.is_empty() { here.clone() } else { here.with_file_name(path) };
            let has_anchor =
                |target: &Path| anchor.is_none_or(|it| anchors.get(target).is_some_and(|all| all.contains(it)));
            match target.canonicalize() {
                Ok(target) if has_anchor(&target) => linked.extend((target != here).then_some(target)),
                _ => faults.push(format!("{}: {link} leads nowhere", place())),
            }
        }
    }
    let orphans = pages.iter().filter(|page| page.name.starts_with("docs/") && !linked.contains(&path_of(page)));
    faults.extend(orphans.map(|page| format!("{}: no page links to it", page.name)));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
