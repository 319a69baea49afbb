//! Text that was surely meant as something else. It compiles, since any text does.

use super::Checker;
use crate::language::compiler::Slip;
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Entry, Name};

impl Checker<'_> {
    /// One word is often just a word, so it takes a field too.
    pub(super) fn note_bare_reference(&mut self, entry: &Entry) {
        if let Some(text) = entry.value.as_string().filter(|text| text.contains('.') && self.is_reference(text)) {
            self.uses.slip(&entry.span, Slip::Reference(text.into()));
        }
    }

    /// A workflow whose findings are text would report none, so that is an error.
    pub(super) fn check_bare_result(&mut self, key: &Name, entry: &Entry) {
        match entry.value.as_string().filter(|text| self.is_reference(text)) {
            Some(text) if key.text == "findings" => self
                .error(&entry.span, format!("`findings` is the text `{text}`, and no list"))
                .hint(format!("did you mean `${text}`? Without `$` it is text")),
            Some(text) if text == key.text => self.uses.slip(&entry.span, Slip::Reference(text.into())),
            _ => {}
        }
    }

    pub(super) fn note_bare_passage(&mut self, entry: &Entry) {
        self.note_bare_reference(entry);
        let Some(text) = entry.value.as_string() else { return };
        let mut holes = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        if let Some(hole) = holes.find(|hole| self.is_reference(hole)) {
            self.uses.slip(&entry.span, Slip::Hole(hole.into()));
        } else if text.ends_with(".md")
            && !text.contains([' ', '{', '$'])
            && self.library.has(&entry.span.source.name, text)
        {
            self.uses.slip(&entry.span, Slip::File(text.into()));
        }
    }

    fn is_reference(&self, text: &str) -> bool {
        let mut words = text.split('.').map(identifier);
        let first = match words.next().unwrap_or_default().as_str() {
            "args" => Some(self.args.clone()),
            name => self.scope.find(name).map(|(_, binding)| binding.ty.clone()),
        };
        let field = |ty: Type, name: String| Some(ty.required().fields()?.fields.get(&name)?.ty.clone());
        first.and_then(|first| words.try_fold(first, field)).is_some()
    }
}
