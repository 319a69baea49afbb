//! The filters that merge and compare findings. `review::same` decides which findings are the same.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use minijinja::{Error, Value};

use super::call::Call;
use super::findings::{expect_fields, findings, findings_type};
use super::grading::Grading;
use super::input::Input;
use super::parameter::{keyword, optional, required};
use super::table::Filter;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::runtime::{collect, key};
use crate::language::expr::{Record, Type, value};
use crate::review::Finding;
use crate::review::same::{self, Index, Judged};

/// Separates the messages of a merged finding.
const MESSAGE_BREAK: &str = "\n\n";
/// The fields of a finding that `overlaps` shows. The author and the grade would bias the model that compares them.
const COMPARED_FIELDS: [&str; 6] = ["path", "line", "end_line", "side", "quote", "message"];

pub const FILTERS: &[Filter] = &[
    Filter::new(
        "merge",
        Kind::ListOrNone,
        |call| findings_type(call, &["path", "quote"]),
        "One finding for all that are the same: the worst of them, with every distinct message and all of `by`.",
    )
    .taking(&[keyword("same", Kind::ListOrNone)])
    .running(merge),
    Filter::new(
        "without",
        Kind::ListOrNone,
        without_type,
        "The findings that are new to the list, or worse than it has them. Other items are left out where they are equal.",
    )
    .taking(&[required("list", Kind::ListOrNone), keyword("same", Kind::ListOrNone)])
    .running(without),
    Filter::new(
        "overlaps",
        Kind::ListOrNone,
        overlaps_type,
        "The pairs `{first, second}` of findings that share a line, with each other or with a known one, and differ in wording.",
    )
    .taking(&[optional("known", Kind::ListOrNone)])
    .running(overlaps),
];

fn read(finding: &Value) -> Finding {
    Finding::read(&value::to_json(finding))
}

/// The pairs in the `same=` argument, which a model has judged to be the same.
fn judged(input: &Input) -> Result<Judged, Error> {
    let pairs = collect(input.state, &input.argument("same"))?;
    Ok(pairs.iter().map(|pair| (read(&value::field(pair, "first")), read(&value::field(pair, "second")))).collect())
}

fn merge(input: &mut Input) -> Result<Value, Error> {
    let findings = findings(input)?;
    let grading = Grading::new(&input.scales(), &findings);
    let mut worst_first: Vec<usize> = (0..findings.len()).collect();
    worst_first.sort_by_cached_key(|&index| grading.order(&findings[index]));
    let typed: Vec<Finding> = worst_first.iter().map(|&index| read(&findings[index])).collect();

    // An id comes from a finding's line. The worst finding there keeps it, unless an earlier review gave it to another.
    let mut ids: HashSet<String> = typed.iter().filter(|it| it.is_earlier).filter_map(|it| it.id.clone()).collect();
    let mut merged = Vec::new();
    for group in same::groups(&typed, &judged(input)?) {
        let worst = &typed[group[0]];
        let indexes: Vec<usize> = group.iter().map(|&rank| worst_first[rank]).collect();
        let mut finding = merge_group(&indexes, &findings);
        if !worst.is_earlier
            && let Some(id) = worst.take_id(&mut ids).filter(|id| Some(id) != worst.id.as_ref())
        {
            finding = value::with(&finding, [("id", id.into())]);
        }
        merged.push((indexes.into_iter().min(), finding));
    }
    merged.sort_by_key(|(first_seen, _)| *first_seen);
    Ok(merged.into_iter().map(|(_, finding)| finding).collect())
}

/// Merges the findings at the positions `indexes`, which are ordered worst first.
fn merge_group(indexes: &[usize], findings: &[Value]) -> Value {
    let worst = &findings[indexes[0]];
    if indexes.len() == 1 {
        return worst.clone();
    }
    let all = |indexes: &[usize], name| -> Vec<Value> {
        indexes.iter().map(|&index| value::field(&findings[index], name)).filter(|field| !field.is_none()).collect()
    };
    let mut in_order = indexes.to_vec();
    in_order.sort_unstable();
    let by: IndexSet<Value> = all(&in_order, "by").iter().flat_map(value::items).flatten().collect();
    let fix = all(indexes, "fix").into_iter().find(Value::is_true).unwrap_or(value::field(worst, "fix"));

    let mut wordings = Index::of([&read(worst)]);
    let mut also = value::items(&value::field(worst, "also")).unwrap_or_default();
    let mut worded = vec![indexes[0]];
    for &index in &indexes[1..] {
        let other = read(&findings[index]);
        if wordings.same_as(&other, &Judged::default()).is_empty() {
            wordings.add(index, &other);
            also.push(findings[index].clone());
            worded.push(index);
        }
    }
    let has = |name| worst.get_attr(name).is_ok_and(|field| !field.is_undefined());
    let mut fields = vec![("fix", fix), ("by", by.into_iter().collect())];
    fields.retain(|(name, _)| has(name));
    if worded.len() > 1 {
        let first = ["original_message", "message"].map(|name| value::field(worst, name));
        fields.extend(first.into_iter().find(Value::is_true).map(|first| ("original_message", first)));
        fields.extend([("message", join_messages(&all(&worded, "message")).into()), ("also", also.into())]);
    }
    value::with(worst, fields)
}

/// Joins the messages, with each paragraph only once.
fn join_messages(messages: &[Value]) -> String {
    let paragraphs = messages.iter().filter_map(Value::as_str).flat_map(|message| message.split(MESSAGE_BREAK));
    let paragraphs: IndexSet<&str> = paragraphs.map(str::trim).filter(|paragraph| !paragraph.is_empty()).collect();
    Vec::from_iter(paragraphs).join(MESSAGE_BREAK)
}

fn without_type(call: &mut Call) -> Type {
    let ours = call.input.with_type(call.item().present());
    if let Some(list) = call.argument("list") {
        let theirs = list.with_type(list.ty.item().unwrap_or(Type::Any).present());
        if ours.ty.field("quote").is_some() && !ours.ty.is_unknown() {
            expect_fields(call, &theirs, &["path", "quote"], "findings");
        } else {
            Operand { literals: Vec::new(), ..ours.clone() }.expect_comparable(&theirs, call.notes);
        }
    }
    Type::list(ours.ty)
}

fn without(input: &mut Input) -> Result<Value, Error> {
    let mut items = input.items()?;
    let mut known = collect(input.state, &input.argument("list"))?;
    let equal: BTreeSet<Value> = known.iter().map(key).collect();
    items.retain(|item| !value::is_absent(item) && !equal.contains(&key(item)));

    let is_finding = |item: &Value| !value::field(item, "quote").is_none();
    known.retain(is_finding);
    if !known.is_empty() {
        let grading = Grading::new(&input.scales(), &[&items[..], &known[..]].concat());
        let known_index = Index::of(&known.iter().map(read).collect::<Vec<_>>());
        let judged = judged(input)?;
        let is_known = |item: &Value| {
            known_index.same_as(&read(item), &judged).into_iter().any(|index| !grading.is_worse(item, &known[index]))
        };
        items.retain(|item| !(is_finding(item) && is_known(item)));
    }
    Ok(items.into())
}

fn overlaps_type(call: &mut Call) -> Type {
    findings_type(call, &["path", "quote", "message"]);
    let finding = Type::Record(Record::finding().into());
    let compared = Type::record(COMPARED_FIELDS.map(|name| (name, finding.field(name).unwrap_or(Type::Any))));
    Type::list(Type::record([("first", compared.clone()), ("second", compared)]))
}

fn overlaps(input: &mut Input) -> Result<Value, Error> {
    let mut all = collect(input.state, &input.argument("known"))?;
    let known = all.len();
    let mut findings = findings(input)?;
    let grading = Grading::new(&input.scales(), &findings);
    findings.sort_by_cached_key(|finding| grading.order(finding));
    all.append(&mut findings);

    let compared = |index: usize| value::record(COMPARED_FIELDS.map(|name| (name, value::field(&all[index], name))));
    let pairs = same::overlaps(&all.iter().map(read).collect::<Vec<_>>(), known).into_iter();
    Ok(pairs.map(|(first, second)| value::record([("first", compared(first)), ("second", compared(second))])).collect())
}
