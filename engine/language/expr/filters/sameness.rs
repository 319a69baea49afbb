//! The filters that tell findings apart. `review::same` says which are the same.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use minijinja::{Error, Value};

use super::findings::{expect_fields, findings, having};
use super::grading::Grading;
use super::{Call, Filter, Input, collect, keyword, optional, required};
use crate::language::expr::environment::key;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::{Type, value};
use crate::review::Finding;
use crate::review::same::{self, Index, Judged};

/// Between the messages of a merged finding.
const MESSAGE_BREAK: &str = "\n\n";
/// What a pair shows of a finding. Its author and its grade would only sway the one who compares them.
const COMPARED: [&str; 6] = ["path", "line", "end_line", "side", "quote", "message"];

pub const FILTERS: &[Filter] = &[
    Filter::new(
        "merge",
        Kind::ListOrNone,
        |call| having(call, &["path", "quote"]),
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

fn judged(input: &Input) -> Result<Judged, Error> {
    let pairs = collect(input.state, &input.argument("same"))?;
    Ok(pairs.iter().map(|pair| (read(&value::field(pair, "first")), read(&value::field(pair, "second")))).collect())
}

fn merge(input: &mut Input) -> Result<Value, Error> {
    let findings = findings(input)?;
    let grading = Grading::new(&input.scales(), &findings);
    let mut worst_first: Vec<usize> = (0..findings.len()).collect();
    worst_first.sort_by_cached_key(|&number| grading.order(&findings[number]));
    let typed: Vec<Finding> = worst_first.iter().map(|&number| read(&findings[number])).collect();

    // The worst finding on a line keeps the line's id, unless an earlier review gave it to another.
    let mut ids: HashSet<String> = typed.iter().filter(|it| it.is_earlier).filter_map(|it| it.id.clone()).collect();
    let mut merged = Vec::new();
    for group in same::groups(&typed, &judged(input)?) {
        let worst = &typed[group[0]];
        let numbers: Vec<usize> = group.iter().map(|&rank| worst_first[rank]).collect();
        let mut finding = joined(&numbers, &findings);
        if !worst.is_earlier
            && let Some(id) = worst.take_id(&mut ids).filter(|id| Some(id) != worst.id.as_ref())
        {
            finding = value::with(&finding, [("id", id.into())]);
        }
        merged.push((numbers.into_iter().min(), finding));
    }
    merged.sort_by_key(|(first_seen, _)| *first_seen);
    Ok(merged.into_iter().map(|(_, finding)| finding).collect())
}

/// The findings with these numbers, which come worst first, as one.
fn joined(numbers: &[usize], findings: &[Value]) -> Value {
    let worst = &findings[numbers[0]];
    if numbers.len() == 1 {
        return worst.clone();
    }
    let all = |numbers: &[usize], name| -> Vec<Value> {
        numbers.iter().map(|&number| value::field(&findings[number], name)).filter(|field| !field.is_none()).collect()
    };
    let mut in_order = numbers.to_vec();
    in_order.sort_unstable();
    let by: IndexSet<Value> = all(&in_order, "by").iter().flat_map(value::items).flatten().collect();
    let fix = all(numbers, "fix").into_iter().find(Value::is_true).unwrap_or(value::field(worst, "fix"));

    let mut wordings = Index::of([&read(worst)]);
    let mut also = value::items(&value::field(worst, "also")).unwrap_or_default();
    let mut worded = vec![numbers[0]];
    for &number in &numbers[1..] {
        let other = read(&findings[number]);
        if wordings.same_as(&other, &Judged::default()).is_empty() {
            wordings.add(number, &other);
            also.push(findings[number].clone());
            worded.push(number);
        }
    }
    let has = |name| worst.get_attr(name).is_ok_and(|field| !field.is_undefined());
    let mut fields = vec![("fix", fix), ("by", by.into_iter().collect())];
    fields.retain(|(name, _)| has(name));
    if worded.len() > 1 {
        let first = ["original_message", "message"].map(|name| value::field(worst, name));
        fields.extend(first.into_iter().find(Value::is_true).map(|first| ("original_message", first)));
        fields.extend([("message", distinct(&all(&worded, "message")).into()), ("also", also.into())]);
    }
    value::with(worst, fields)
}

/// Each paragraph once.
fn distinct(messages: &[Value]) -> String {
    let paragraphs = messages.iter().filter_map(Value::as_str).flat_map(|message| message.split(MESSAGE_BREAK));
    let paragraphs: IndexSet<&str> = paragraphs.map(str::trim).filter(|paragraph| !paragraph.is_empty()).collect();
    Vec::from_iter(paragraphs).join(MESSAGE_BREAK)
}

fn without_type(call: &mut Call) -> Type {
    let ours = call.input.part(call.item().present());
    if let Some(list) = call.argument("list") {
        let theirs = list.part(list.ty.item().unwrap_or(Type::Any).present());
        if ours.ty.field("quote").is_some() && !ours.ty.is_unknown() {
            expect_fields(call, &theirs, &["path", "quote"], "findings");
        } else {
            Operand { literals: Vec::new(), ..ours.clone() }.expect_comparable(&theirs, call.notes());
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
        let index = Index::of(&known.iter().map(read).collect::<Vec<_>>());
        let judged = judged(input)?;
        let is_known = |item: &Value| {
            index.same_as(&read(item), &judged).into_iter().any(|number| !grading.is_worse(item, &known[number]))
        };
        items.retain(|item| !(is_finding(item) && is_known(item)));
    }
    Ok(items.into())
}

fn overlaps_type(call: &mut Call) -> Type {
    having(call, &["path", "quote", "message"]);
    let finding = Type::Record(crate::language::expr::Record::finding().into());
    let compared = Type::record(COMPARED.map(|name| (name, finding.field(name).unwrap_or(Type::Any))));
    Type::list(Type::record([("first", compared.clone()), ("second", compared)]))
}

fn overlaps(input: &mut Input) -> Result<Value, Error> {
    let mut all = collect(input.state, &input.argument("known"))?;
    let known = all.len();
    let mut findings = findings(input)?;
    let grading = Grading::new(&input.scales(), &findings);
    findings.sort_by_cached_key(|finding| grading.order(finding));
    all.append(&mut findings);

    let compared = |number: usize| value::record(COMPARED.map(|name| (name, value::field(&all[number], name))));
    let pairs = same::overlaps(&all.iter().map(read).collect::<Vec<_>>(), known).into_iter();
    Ok(pairs.map(|(first, second)| value::record([("first", compared(first)), ("second", compared(second))])).collect())
}
