//! Type names, and the shapes that they name.

use std::sync::Arc;

use super::Checker;
use super::coerce::innermost;
use super::expression::literal;
use super::scope::Scope;
use crate::language::compiler::ast::{self, TypeName};
use crate::language::compiler::link::Declared;
use crate::language::expr::value::identifier;
use crate::language::expr::{Field, Patch, Record, RecordKind, Role, Type, Typed};
use crate::language::syntax::Name;
use crate::review::Scale;

const BUILT_IN: [&str; 12] =
    ["string", "int", "number", "bool", "any", "persona", "lane", "change", "patch", "level", "citation", "finding"];
const MAX_DEPTH: usize = 64;

impl Checker<'_> {
    pub(super) fn all_shapes(&mut self) {
        let linked = self.linked;
        let mistakes = self.diagnostics.len();
        for name in linked.shapes.iter().map(|shape| &shape.name).chain(linked.scales.iter().map(|scale| &scale.name)) {
            if BUILT_IN.contains(&name.text.as_str()) && name.text != "level" {
                self.error(&name.span, format!("`{}` is a built-in type", name.text)).hint("choose another name");
            }
        }
        for shape in linked.shapes.iter() {
            if let Some(scale) = linked.scales.get("", &shape.name.text) {
                self.error(&shape.name.span, format!("`{}` is also a scale", shape.name.text))
                    .hint(format!("rename one; the other is at {}", scale.name.span));
            }
            self.shape(shape, &shape.name);
        }
        self.shapes_are_valid = self.diagnostics.len() == mistakes;
    }

    pub(super) fn type_named(&mut self, name: &TypeName) -> Type {
        self.spelled_type(name.name.text.trim(), name, 0)
    }

    fn spelled_type(&mut self, text: &str, whole: &TypeName, depth: usize) -> Type {
        let list_item = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match (text.strip_suffix('?'), list_item) {
            (Some(inner), _) if depth < MAX_DEPTH => return self.spelled_type(inner, whole, depth + 1).optional(),
            (_, Some(item)) if depth < MAX_DEPTH => {
                return Type::list(self.spelled_type(item.trim(), whole, depth + 1));
            }
            _ => {}
        }
        let ty = self.simple_type(&Name { text: text.into(), span: whole.name.span.clone() });
        if whole.choices.is_empty() {
            return ty;
        }
        for choice in whole.choices.iter().filter(|choice| !literal(choice).1.fits(&ty)) {
            self.error(&choice.span, format!("this value is no `{ty}`"))
                .hint("`one-of` narrows a `string` or an `int`");
        }
        Type::one_of(whole.choices.iter().map(|choice| literal(choice).0))
    }

    fn simple_type(&mut self, name: &Name) -> Type {
        self.offer_types(&name.span);
        let linked = self.linked;
        let namespace = self.scope.namespace.clone();
        if let Some(given) = self.scope.shapes.get(&identifier(&name.text)) {
            self.scope.find(&identifier(&name.text)).inspect(|(_, input)| self.uses.add(&input.span));
            return given.clone();
        }
        if let Some(scale) = linked.scales.get(&namespace, &name.text) {
            self.uses.link(&name.span, &scale.name.span);
            return Type::Grade(scale.item.clone());
        }
        let member = |role| Type::Member(self.cast.roster(role, &namespace).roster.clone());
        match name.text.as_str() {
            "string" => Type::String,
            "int" => Type::Int,
            "number" => Type::Number,
            "bool" => Type::Bool,
            "any" => Type::Any,
            "persona" => member(Role::Persona),
            "lane" => member(Role::Lane),
            "change" => Type::Change,
            "patch" => Patch::ty(),
            "citation" => Type::Record(Record::citation().into()),
            "finding" => Type::Record(Record::finding().into()),
            text if let Some(shape) = linked.shapes.get(&namespace, text) => {
                self.uses.link(&name.span, &shape.name.span);
                self.shape(shape, name)
            }
            "level" => Type::Grade(Arc::new(Scale::common())),
            text if let Some(formation) = linked.formations.get(&namespace, text) => {
                self.uses.link(&name.span, &formation.name.span);
                self.with_rehearsal(true, |checker| checker.on_its_own(formation, name))
            }
            text => {
                let declared = linked.shapes.names(&namespace).chain(linked.scales.names(&namespace));
                let known = BUILT_IN.into_iter().chain(declared).chain(linked.formations.names(&namespace));
                self.error(&name.span, format!("unknown type `{text}`")).suggest(text, known);
                Type::Any
            }
        }
    }

    fn shape(&mut self, shape: &Declared<ast::Shape>, mention: &Name) -> Type {
        let name = &shape.name.text;
        let problem = match self.shapes.get(name) {
            Some(Some(ty)) => return ty.clone(),
            Some(None) => format!("`{name}` contains itself"),
            None if self.depth >= MAX_DEPTH => format!("shapes are nested deeper than the limit of {MAX_DEPTH}"),
            None => {
                self.shapes.insert(name.clone(), None);
                self.depth += 1;
                let resolve = |checker: &mut Self| checker.with_rehearsal(false, |checker| checker.record(shape));
                let ty = Type::Record(Arc::new(self.in_scope(Scope::new(&shape.namespace), resolve).0));
                self.depth -= 1;
                self.shapes.insert(name.clone(), Some(ty.clone()));
                return ty;
            }
        };
        self.error(&mention.span, problem).hint("a model is given a flat schema: use a list of plain records");
        Type::Any
    }

    fn record(&mut self, shape: &Declared<ast::Shape>) -> Record {
        let parent = shape.item.extends.as_ref().and_then(|parent| self.record_named(parent));
        let mut record =
            Record { name: Some(shape.name.text.clone()), ..parent.as_deref().cloned().unwrap_or_default() };
        for field in &shape.item.fields {
            let key = identifier(&field.name.text);
            let ty = self.type_named(&field.ty);
            self.note_choice(&ty);
            if field.words.is_some() && !matches!(innermost(&ty), Type::String | Type::Any) {
                self.error(&field.name.span, "`words=` limits text, and this field holds no text")
                    .hint("use `max=`, or remove it");
            }
            if field.any_lane && !matches!(innermost(&ty), Type::Member(roster) if roster.role == Role::Lane) {
                self.error(&field.name.span, "`any=` widens a choice of lanes, and this field holds no lane")
                    .hint("remove it");
            }
            let inherited = record.fields.get(&key);
            if let Some(hint) = inherited.and_then(|inherited| conflict(record.kind, &key, inherited, &ty)) {
                self.error(&field.name.span, format!("`{key}` cannot be declared like this")).hint(hint);
                continue;
            }
            let about = field.about.clone().or(inherited.and_then(|inherited| inherited.about.clone()));
            let ty = inherited.filter(|_| is_place(record.kind, &key)).map_or(ty, |inherited| inherited.ty.clone());
            let words = field.words;
            let max = field.max;
            let any_lane = field.any_lane;
            record.fields.insert(key, Field { ty, about, words, max, any_lane, computed: false });
        }
        record
    }

    /// The shape that `extends=` or `returns=` names.
    pub(super) fn record_named(&mut self, name: &Name) -> Option<Arc<Record>> {
        let ty = self.type_named(&TypeName { name: name.clone(), choices: Vec::new() });
        match ty {
            Type::Record(record) => return Some(record),
            Type::Any if name.text != "any" => {}
            _ => self
                .error(&name.span, format!("`{}` is not a shape", name.text))
                .hint(format!("declare one that holds it: `shape answer {{ value \"{}\" }}`", name.text)),
        }
        None
    }
}

fn is_place(kind: RecordKind, key: &str) -> bool {
    kind != RecordKind::Plain && matches!(key, "path" | "line" | "quote")
}

/// What to say when a shape redeclares a field that the engine relies on.
fn conflict(kind: RecordKind, key: &str, inherited: &Field, ty: &Type) -> Option<String> {
    let is_finding = kind == RecordKind::Finding;
    if inherited.computed {
        Some("the engine adds it to every citation or finding; choose another name".into())
    } else if is_finding && key == "severity" {
        (!matches!(ty, Type::Grade(_) | Type::Any)).then(|| "a finding's severity is a `scale`".into())
    } else if is_place(kind, key) || is_finding && matches!(key, "message" | "fix") {
        (!ty.fits(&inherited.ty)).then(|| format!("its type stays `{}`", inherited.ty))
    } else {
        None
    }
}
