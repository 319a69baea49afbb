//! Looks up the description of a node or a property in `docs/language.md`.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

static PASSAGES: LazyLock<Vec<Passage>> = LazyLock::new(|| passages(include_str!("../../../docs/language.md")));

/// A table row or a sentence of the manual.
#[derive(Default)]
struct Passage {
    heading: String,
    /// The code spans in a row's first cell. Empty for a sentence.
    forms: Vec<String>,
    /// The remaining text, without links.
    meaning: String,
}

impl Passage {
    fn shows(&self, node: &str) -> bool {
        let is_form = |form: &String| form.split(['{', ';']).any(|part| part.split_whitespace().next() == Some(node));
        self.forms.iter().any(is_form)
    }

    fn markdown(&self) -> String {
        if self.forms.is_empty() {
            return self.meaning.clone();
        }
        format!("```kdl\n{}\n```\n{}", self.forms.join("\n"), self.meaning)
    }
}

pub fn node(name: &str) -> Option<String> {
    let starts =
        |it: &&Passage| it.forms.iter().any(|form| form.split_once(' ').is_some_and(|(first, _)| first == name));
    let rows = || PASSAGES.iter().filter(|row| row.shows(name));
    rows().find(starts).or_else(|| rows().next()).map(Passage::markdown)
}

/// Of the passages that name the property, the one that is most likely about this node.
pub fn property(node: &str, key: &str) -> Option<String> {
    let is_key = |word: &str| word.trim_start_matches('`').split_once('=').is_some_and(|(name, _)| name == key);
    let distance = |passage: &Passage| {
        let has_key = |text: &String| text.split_whitespace().any(is_key);
        let is_near = passage.heading == node;
        let is_about_key = passage.forms.iter().any(|form| form.split('=').next() == Some(key));
        let is_sentence = passage.forms.is_empty() && has_key(&passage.meaning);
        let is_shown = passage.forms.iter().any(has_key);
        let kinds = [
            is_about_key && is_near,
            is_shown && passage.shows(node),
            is_sentence && passage.meaning.to_lowercase().contains(&format!("{node}s ")),
            is_about_key,
            is_sentence && is_near,
            is_shown && is_near,
        ];
        kinds.iter().position(|is_it| *is_it)
    };
    let ranked = PASSAGES.iter().filter_map(|passage| Some((distance(passage)?, passage)));
    ranked.min_by_key(|(distance, _)| *distance).map(|(_, passage)| passage.markdown())
}

fn passages(page: &str) -> Vec<Passage> {
    let mut passages = Vec::new();
    let mut heading = String::new();
    let mut titles = Vec::new();
    let mut text = String::new();
    let mut cells = Vec::<String>::new();
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::TableCell) => text.clear(),
            Event::Text(words) => text += &words,
            Event::Code(code) => text += &format!("`{code}`"),
            Event::SoftBreak => text.push(' '),
            Event::End(TagEnd::Heading(_)) => heading = text.replace('`', ""),
            Event::End(TagEnd::Paragraph) => passages.extend(text.split_inclusive(". ").map(|sentence| Passage {
                heading: heading.clone(),
                forms: Vec::new(),
                meaning: sentence.trim().into(),
            })),
            Event::End(TagEnd::TableCell) => cells.push(text.clone()),
            Event::End(TagEnd::TableHead) => titles = std::mem::take(&mut cells),
            Event::End(TagEnd::TableRow) => {
                let cells = std::mem::take(&mut cells);
                let forms = cells.iter().take(1).flat_map(|first| first.split('`').skip(1).step_by(2));
                let titled = titles.iter().zip(&cells).skip(1).map(|(title, cell)| format!("{title}: {cell}"));
                let meaning =
                    if let [_, only] = &cells[..] { only.clone() } else { titled.collect::<Vec<_>>().join("; ") };
                passages.push(Passage { heading: heading.clone(), forms: forms.map(String::from).collect(), meaning });
            }
            _ => {}
        }
    }
    // Drop the rows about plain types, because a type such as `persona` has the same name as a node.
    passages.retain(|passage| passage.heading != "Types" || passage.forms.iter().any(|form| form.contains(' ')));
    passages
}
