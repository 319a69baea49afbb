//! moot's filters for lists.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use minijinja::value::ValueKind;
use minijinja::{Error, Value};

use super::call::Call;
use super::grading::Grading;
use super::input::Input;
use super::parameter::required;
use super::path;
use super::table::Filter;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::runtime::{failure, key, or_none};
use crate::language::expr::{Record, Type, value};
use crate::review::Globs;

pub const FILTERS: &[Filter] = &[
    Filter::new(
        "pluck",
        Kind::ListOrNone,
        pluck_type,
        "That field of every item, with lists flattened and `none` skipped.",
    )
    .taking(&[required("path", Kind::Text)])
    .running(pluck),
    Filter::new(
        "where",
        Kind::ListOrNone,
        where_type,
        "The items with these values. A list as the value means any of them; a field that is a list must hold one.",
    )
    .and_fields()
    .running(keep_where),
    Filter::new("matching", Kind::ListOrNone, matching_type, "The paths, or the items with a `path`, that match.")
        .taking(&[required("globs", Kind::Any)])
        .running(matching),
    Filter::new(
        "group",
        Kind::ListOrNone,
        group_type,
        "A list of `{key, items}`, in the order in which keys first occur.",
    )
    .taking(&[required("path", Kind::Text)])
    .running(group),
    Filter::new("with", Kind::Any, with_type, "A record, or each record of a list, with these fields set.")
        .and_fields()
        .running(with),
    Filter::new("first", Kind::Any, end_type, "The first item, or `none`.").running(|input| end(input, 0)),
    Filter::new("last", Kind::Any, end_type, "The last item, or `none`.").running(|input| end(input, -1)),
];

fn pluck_type(call: &mut Call) -> Type {
    let found = call.argument("path").map_or(Type::Any, |path| call.follow(call.item(), &path, true));
    Type::list(found.innermost().present())
}

fn pluck(input: &mut Input) -> Result<Value, Error> {
    let written = input.text_argument("path");
    let mut found = Vec::new();
    let path: Vec<&str> = written.split('.').collect();
    input.items()?.iter().for_each(|item| path::gather(item, &path, &mut found));
    Ok(found.into())
}

fn where_type(call: &mut Call) -> Type {
    let item = call.item().present();
    if call.extra.named.is_empty() && !call.extra.is_spread {
        call.notes.problem(call.span, "`where` needs a field to test", "write `where(field=value)`".to_owned());
    }
    for (name, wanted) in std::mem::take(&mut call.extra.named) {
        let each = |ty: &Type| ty.required().item().unwrap_or(ty.clone());
        let ty = each(&call.step(&item, name.as_str(), &name.span));
        let field = Operand { ty, span: name.span.clone(), text: wanted.text, literals: Vec::new() };
        field.expect_comparable(&wanted.with_type(each(&wanted.ty)), call.notes);
    }
    Type::list(item)
}

fn keep_where(input: &mut Input) -> Result<Value, Error> {
    let keys = |value: Value| one_or_many(value).into_iter().map(|one| key(&one));
    let wanted: Vec<(String, BTreeSet<Value>)> =
        input.fields().map(|(name, any)| (name, keys(any).collect())).collect();
    let has =
        |item: &Value| wanted.iter().all(|(name, any)| keys(value::field(item, name)).any(|key| any.contains(&key)));
    Ok(input.items()?.into_iter().filter(|item| !value::is_absent(item) && has(item)).collect())
}

fn one_or_many(value: Value) -> Vec<Value> {
    if value::is_list(&value) { value::iter(&value).collect() } else { vec![value] }
}

fn matching_type(call: &mut Call) -> Type {
    let item = call.item().present();
    if !item.fits(&Type::String) {
        call.step(&item, "path", call.span);
    }
    if let Some(globs) = call.argument("globs") {
        let each = globs.ty.required().item().unwrap_or(globs.ty.clone());
        globs.with_type(each).expect(Kind::TextOrNone, "matching", call.notes);
        for (glob, span) in &globs.literals {
            if let Err(error) = Globs::check(glob.as_str()) {
                call.notes.problem(span, error.to_string(), None);
            }
        }
    }
    Type::list(item)
}

fn matching(input: &mut Input) -> Result<Value, Error> {
    let globs = Globs::new(one_or_many(input.argument("globs")).iter().filter_map(Value::as_str)).map_err(failure)?;
    let matches = |item: &Value| {
        let path = if item.as_str().is_some() { item.clone() } else { value::field(item, "path") };
        path.as_str().is_some_and(|path| globs.matches(path))
    };
    Ok(input.items()?.into_iter().filter(matches).collect())
}

fn group_type(call: &mut Call) -> Type {
    Type::list(Type::record([("key", call.selected("path").ty), ("items", call.some_items())]))
}

fn group(input: &mut Input) -> Result<Value, Error> {
    let path = input.text_argument("path");
    let mut groups = IndexMap::new();
    for item in input.items()? {
        let shared = path::at(&item, &path);
        groups.entry(key(&shared)).or_insert((shared, Vec::new())).1.push(item);
    }
    Ok(groups.into_values().map(|(key, items)| value::record([("key", key), ("items", items.into())])).collect())
}

fn with_type(call: &mut Call) -> Type {
    let item = call.input.ty.present().item().filter(|_| call.input.ty != Type::Any);
    let subject = call.input.with_type(item.as_ref().map_or(call.input.ty.clone(), Type::present));
    let changed = match subject.expect(Kind::Record, "with", call.notes) {
        Type::Record(record) if !call.extra.is_spread => Type::Record(with_fields(call, (*record).clone()).into()),
        Type::Never => Type::Never,
        _ => Type::Any,
    };
    match item {
        Some(item) => Type::list(if item.can_be_none() { changed.optional() } else { changed }),
        None => changed,
    }
}

fn with_fields(call: &mut Call, mut record: Record) -> Record {
    for (name, given) in std::mem::take(&mut call.extra.named) {
        let field = record.fields.entry(name.text.clone()).or_insert(given.ty.clone().into());
        // A literal that is assigned to a grade or a choice must be one of its values, and the field keeps its type.
        let is_literal = !given.literals.is_empty() && matches!(given.ty, Type::String | Type::Int);
        if is_literal && matches!(field.ty.required(), Type::Enum(_) | Type::Grade(_)) {
            given.expect_among(&field.ty, call.notes);
        } else {
            field.ty = given.ty;
        }
    }
    record
}

fn with(input: &mut Input) -> Result<Value, Error> {
    let fields: Vec<_> = input.fields().collect();
    let scales = input.scales();
    let sets = |wanted: &str| fields.iter().any(|(name, _)| name == wanted);
    let set = |record: &Value| match record {
        _ if value::is_absent(record) => Ok(record.clone()),
        _ if !value::is_record(record) => {
            Err(failure(format!("`with` needs a record, not {}", value::describe(record))))
        }
        _ => {
            let changed = value::with(record, fields.iter().cloned());
            if !sets("severity") || sets("level") || value::field(record, "level").is_none() {
                return Ok(changed);
            }
            // A finding's level follows its new severity.
            let grading = Grading::new(&scales, std::slice::from_ref(record));
            let level = grading.level_of(&value::field(&changed, "severity").to_string());
            Ok(value::with(&changed, level.map(|level| ("level", level.name().into()))))
        }
    };
    if value::is_record(&input.value()) { set(&input.value()) } else { input.items()?.iter().map(set).collect() }
}

fn end_type(call: &mut Call) -> Type {
    let kind = if call.input.ty.present().fits(&Type::String) { Kind::TextOrNone } else { Kind::ListOrNone };
    let ty = call.input.expect(kind, call.name, call.notes);
    ty.item().unwrap_or(Type::String).optional()
}

/// The item at `index`, which counts from the end if it is negative.
fn end(input: &Input, index: i64) -> Result<Value, Error> {
    let value = input.value();
    let whole = if value.as_str().is_some() || value.kind() == ValueKind::Seq { value } else { input.items()?.into() };
    Ok(or_none(&whole.get_item(&index.into())?))
}
