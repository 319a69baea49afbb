//! Resolves type names, and the shapes that they name.

use std::collections::HashMap;
use std::sync::Arc;

use super::expression::ExprChecker;
use super::typed::literal;
use crate::language::compiler::ast::{self, TypeName};
use crate::language::compiler::link::{Declared, Formation};
use crate::language::expr::value::identifier;
use crate::language::expr::{Field, Patch, Record, RecordKind, Role, Type, Typed};
use crate::language::syntax::{Entry, Name};
use crate::review::Scale;

const BUILT_IN: [&str; 12] =
    ["string", "int", "number", "bool", "any", "persona", "lane", "change", "patch", "level", "citation", "finding"];
const MAX_DEPTH: usize = 64;

/// The shapes resolved so far.
#[derive(Default)]
pub struct Shapes {
    /// `None` while a shape is being resolved.
    by_name: HashMap<String, Option<Type>>,
    /// How many shapes are being resolved.
    depth: usize,
    /// All shapes were resolved without errors, so no field is `any` merely because of one.
    pub are_valid: bool,
}

/// Where declared types come from. The checker of steps implements this, because resolving a shape may check a
/// formation, whose steps name shapes in turn.
pub trait TypeSource {
    fn shapes(&mut self) -> &mut Shapes;

    /// A formation's name is also a type: that of its result.
    fn result_type(&mut self, formation: &Formation, mention: &Name, exprs: &mut ExprChecker) -> Type;
}

impl Shapes {
    pub fn into_types(self) -> HashMap<String, Type> {
        self.by_name.into_iter().filter_map(|(name, ty)| Some((name, ty?))).collect()
    }
}

/// Resolves every declared shape, whether or not anything uses it.
pub fn resolve_shapes(types: &mut dyn TypeSource, exprs: &mut ExprChecker) {
    let linked = exprs.context.linked;
    let earlier_errors = exprs.report.diagnostics.len();
    for name in linked.shapes.iter().map(|shape| &shape.name).chain(linked.scales.iter().map(|scale| &scale.name)) {
        if BUILT_IN.contains(&name.text.as_str()) && name.text != "level" {
            exprs.error(&name.span, format!("`{}` is a built-in type", name.text)).hint("choose another name");
        }
    }
    for shape in linked.shapes.iter() {
        if let Some(scale) = linked.scales.get("", &shape.name.text) {
            exprs
                .error(&shape.name.span, format!("`{}` is also a scale", shape.name.text))
                .hint(format!("rename one; the other is at {}", scale.name.span));
        }
        shape_type(shape, &shape.name, types, exprs);
    }
    types.shapes().are_valid = exprs.report.diagnostics.len() == earlier_errors;
}

pub fn resolve(name: &TypeName, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Type {
    compound(name.name.text.trim(), name, 0, types, exprs)
}

/// Resolves a name that must be a shape, as in `extends=` and `returns=`.
pub fn resolve_record(name: &Name, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Option<Arc<Record>> {
    match resolve(&TypeName { name: name.clone(), choices: Vec::new() }, types, exprs) {
        Type::Record(record) => return Some(record),
        Type::Any if name.text != "any" => {}
        _ => exprs
            .error(&name.span, format!("`{}` is not a shape", name.text))
            .hint(format!("declare one that holds it: `shape answer {{ value \"{}\" }}`", name.text)),
    }
    None
}

/// Resolves `text`, which is the part of `whole` inside `depth` levels of `[…]` and `?`.
fn compound(text: &str, whole: &TypeName, depth: usize, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Type {
    if depth < MAX_DEPTH {
        if let Some(inner) = text.strip_suffix('?') {
            return compound(inner, whole, depth + 1, types, exprs).optional();
        }
        if let Some(item) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            return Type::list(compound(item.trim(), whole, depth + 1, types, exprs));
        }
    }
    let ty = simple(&Name { text: text.into(), span: whole.name.span.clone() }, types, exprs);
    if whole.choices.is_empty() { ty } else { one_of(&whole.choices, &ty, exprs) }
}

fn simple(name: &Name, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Type {
    let context = exprs.context;
    let linked = context.linked;
    let namespace = &exprs.scope.namespace;
    let uses = &mut exprs.report.uses;
    context.offers.types(&name.span, namespace);
    let key = identifier(&name.text);
    if let Some(given) = exprs.scope.shapes.get(&key) {
        exprs.scope.find(&key).inspect(|(_, input)| uses.add(&input.span));
        return given.clone();
    }
    if let Some(scale) = linked.scales.get(namespace, &name.text) {
        uses.add_reference(&name.span, &scale.name.span);
        return Type::Grade(scale.item.clone());
    }
    match name.text.as_str() {
        "string" => Type::String,
        "int" => Type::Int,
        "number" => Type::Number,
        "bool" => Type::Bool,
        "any" => Type::Any,
        "persona" => context.rosters.member_type(Role::Persona, namespace),
        "lane" => context.rosters.member_type(Role::Lane, namespace),
        "change" => Type::Change,
        "patch" => Patch::ty(),
        "citation" => Type::Record(Record::citation().into()),
        "finding" => Type::Record(Record::finding().into()),
        text if let Some(shape) = linked.shapes.get(namespace, text) => {
            uses.add_reference(&name.span, &shape.name.span);
            shape_type(shape, name, types, exprs)
        }
        "level" => Type::Grade(Arc::new(Scale::common())),
        text if let Some(formation) = linked.formations.get(namespace, text) => {
            uses.add_reference(&name.span, &formation.name.span);
            types.result_type(formation, name, exprs)
        }
        text => {
            let declared = linked.shapes.names(namespace).chain(linked.scales.names(namespace));
            let known = BUILT_IN.into_iter().chain(declared).chain(linked.formations.names(namespace));
            exprs.report.error(&name.span, format!("unknown type `{text}`")).suggest(text, known);
            Type::Any
        }
    }
}

fn shape_type(
    shape: &Declared<ast::Shape>,
    mention: &Name,
    types: &mut dyn TypeSource,
    exprs: &mut ExprChecker,
) -> Type {
    let shapes = types.shapes();
    let name = &shape.name.text;
    let problem = match shapes.by_name.get(name) {
        Some(Some(ty)) => return ty.clone(),
        Some(None) => format!("`{name}` contains itself"),
        None if shapes.depth >= MAX_DEPTH => format!("shapes are nested deeper than the limit of {MAX_DEPTH}"),
        None => {
            shapes.by_name.insert(name.clone(), None);
            shapes.depth += 1;
            // A shape is resolved only once, so its errors are reported even while types are being inferred.
            let mut exprs = exprs.in_namespace(&shape.namespace);
            let ty = Type::Record(Arc::new(exprs.inferring(false, |exprs| record(shape, types, exprs))));
            types.shapes().depth -= 1;
            types.shapes().by_name.insert(name.clone(), Some(ty.clone()));
            return ty;
        }
    };
    exprs.error(&mention.span, problem).hint("a model is given a flat schema: use a list of plain records");
    Type::Any
}

fn record(shape: &Declared<ast::Shape>, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Record {
    let parent = shape.item.extends.as_ref().and_then(|parent| resolve_record(parent, types, exprs));
    let mut record = parent.map(Arc::unwrap_or_clone).unwrap_or_default();
    record.name = Some(shape.name.text.clone());
    for field in &shape.item.fields {
        let ty = resolve(&field.ty, types, exprs);
        exprs.report.chosen_at_run_time(&ty, &shape.namespace);
        add_field(&mut record, field, ty, exprs);
    }
    record
}

fn one_of(choices: &[Entry], base: &Type, exprs: &mut ExprChecker) -> Type {
    for choice in choices.iter().filter(|choice| !literal(choice).1.fits(base)) {
        exprs.error(&choice.span, format!("this value is no `{base}`")).hint("`one-of` narrows a `string` or an `int`");
    }
    Type::one_of(choices.iter().map(|choice| literal(choice).0))
}

fn add_field(record: &mut Record, field: &ast::Field, ty: Type, exprs: &mut ExprChecker) {
    let span = &field.name.span;
    if field.words.is_some() && !matches!(ty.innermost(), Type::String | Type::Any) {
        exprs.error(span, "`words=` limits text, and this field holds no text").hint("use `max=`, or remove it");
    }
    if field.any_lane && !matches!(ty.innermost(), Type::Member(roster) if roster.role == Role::Lane) {
        exprs.error(span, "`any=` widens a choice of lanes, and this field holds no lane").hint("remove it");
    }
    let key = identifier(&field.name.text);
    let inherited = record.fields.get(&key);
    if let Some(hint) = inherited.and_then(|inherited| conflict(record.kind, &key, inherited, &ty)) {
        return exprs.error(span, format!("`{key}` cannot be declared like this")).hint(hint);
    }
    let about = field.about.clone().or(inherited.and_then(|inherited| inherited.about.clone()));
    let ty = inherited.filter(|_| is_location(record.kind, &key)).map_or(ty, |inherited| inherited.ty.clone());
    let ast::Field { words, max, any_lane, .. } = *field;
    record.fields.insert(key, Field { ty, about, words, max, any_lane, computed: false });
}

/// Whether `key` is one of the fields that locate a citation or a finding.
fn is_location(kind: RecordKind, key: &str) -> bool {
    kind != RecordKind::Plain && matches!(key, "path" | "line" | "quote")
}

/// The hint for a shape that redeclares a field in a way that the engine cannot work with.
fn conflict(kind: RecordKind, key: &str, inherited: &Field, ty: &Type) -> Option<String> {
    let is_finding = kind == RecordKind::Finding;
    if inherited.computed {
        Some("the engine adds it to every citation or finding; choose another name".into())
    } else if is_finding && key == "severity" {
        (!matches!(ty, Type::Grade(_) | Type::Any)).then(|| "a finding's severity is a `scale`".into())
    } else if is_location(kind, key) || is_finding && matches!(key, "message" | "fix") {
        (!ty.fits(&inherited.ty)).then(|| format!("its type stays `{}`", inherited.ty))
    } else {
        None
    }
}
