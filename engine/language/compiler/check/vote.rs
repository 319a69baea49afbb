//! `vote`.

use std::mem;
use std::sync::Arc;

use super::Checker;
use super::frame::{Origin, UNNAMED};
use super::step::{Built, Opened};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Correction, Rule, RuleKind, Seats, StepKind, Vote, Voter};
use crate::language::expr::value::identifier;
use crate::language::expr::{Field, Record, RecordKind, Type, Value};
use crate::language::syntax::Name;

const MAJORITY: &str = "majority";

impl Checker<'_> {
    pub(super) fn vote(&mut self, opened: &Opened, vote: &ast::Vote) -> Built {
        // A skipped vote keeps its list, so the list cannot rely on `when=`.
        let inside = mem::replace(&mut self.frame().flow.known, opened.outside.known.clone());
        let (list, item) = self.list(&vote.list);
        self.frame().flow.known = inside;

        let options: Vec<String> = vote.options.iter().map(|option| option.text.clone()).collect();
        if let Some(cite) = vote.cite.as_ref().filter(|cite| !options.contains(&cite.text)) {
            self.error(&cite.span, format!("`{}` is not one of the options", cite.text)).suggest(&cite.text, &options);
        }
        let choice = Type::one_of(options.clone());
        let citation = Type::Record(Record::citation().into()).optional();
        let label = self.optional_value(vote.label.as_ref(), Type::String);
        let correctable: Vec<_> =
            vote.corrections.iter().filter_map(|it| Some((it, self.correctable(&it.field, &item)?))).collect();
        let offered: Vec<_> = correctable.iter().map(|(it, field)| offer(&it.field, field)).collect();

        // The reason stands first, so that a model argues before it chooses.
        let mut ballot: Record = [("reason", Type::String), ("choice", choice.clone()), ("citation", citation.clone())]
            .into_iter()
            .collect();
        ballot.name = Some("ballot".into());
        ballot.fields.extend(offered.clone());
        let ballot = Type::Record(Arc::new(ballot));

        let (voters, _) = self.in_block(|checker| {
            checker.declare_plain(&vote.item, &item);
            vote.voters.iter().map(|voter| checker.seated_voter(voter, &ballot)).collect()
        });
        let ((rules, corrections), _) = self.in_block(|checker| {
            checker.declare_tally(vote, &item, &choice);
            checker.scope.options = Some(options.iter().cloned().map(Value::from).collect());
            let rules = vote.rules.iter().map(|rule| checker.rule(rule, &item)).collect();
            let corrections: Vec<_> = correctable.iter().map(|(it, field)| checker.correction(it, field)).collect();
            checker.scope.options = None;
            (rules, corrections)
        });

        let cast =
            [("voter", Type::String), ("choice", choice.optional()), ("reason", Type::String), ("citation", citation)];
        let mut cast: Record = cast.into_iter().chain([("failed", Type::Bool.optional())]).collect();
        cast.fields.extend(offered);
        let judged = Type::list(judged(&item, &Type::Record(Arc::new(cast)), vote, &corrections));
        let cite = vote.cite.as_ref().map(|cite| cite.text.clone());
        let item = vote.item.text.clone();
        let vote = Vote { list: list.expr, item, label, options, cite, voters, rules, corrections };
        Built::new(StepKind::Vote(Box::new(vote)), Type::record([("kept", judged.clone()), ("dropped", judged)]))
    }

    fn declare_plain(&mut self, name: &Name, ty: &Type) {
        self.frame().declare_local(identifier(&name.text), &name.span, ty.clone(), Origin::default(), false);
    }

    /// What the rules see.
    fn declare_tally(&mut self, vote: &ast::Vote, item: &Type, choice: &Type) {
        self.declare_plain(&vote.item, item);
        for voter in &vote.voters {
            let choice = choice.clone().optional();
            self.declare_plain(&voter.name, &if voter.seats.is_some() { Type::list(choice) } else { choice });
        }
        let named = |text: &str| Name { text: text.into(), span: vote.item.span.clone() };
        self.declare_plain(&named("count"), &Type::Any);
        // The workflow's own `majority` is not hidden.
        self.declare_plain(&named(if self.scope.find(MAJORITY).is_some() { UNNAMED } else { MAJORITY }), &Type::Int);
    }

    fn seated_voter(&mut self, voter: &ast::Voter, ballot: &Type) -> Voter {
        let check = |checker: &mut Self, seats| Voter {
            name: voter.name.text.clone(),
            agent: checker.voter(&voter.agent, ballot),
            timeout: voter.timeout.as_ref().map(|timeout| checker.timeout(timeout)),
            seats,
        };
        let Some(seats) = &voter.seats else { return check(self, None) };
        let (list, seat) = self.list(&seats.list);
        let (voter, _) = self.in_block(|checker| {
            checker.declare_plain(&seats.item, &seat);
            let name = checker.optional_value(seats.name.as_ref(), Type::String);
            check(checker, Some(Seats { list: list.expr, item: seats.item.text.clone(), name }))
        });
        voter
    }

    /// The item's field that `correct` names. `None` too where the types do not say what a voter could give for it, as
    /// for findings on several scales: a formation must take those, and then goes without.
    fn correctable(&mut self, name: &Name, item: &Type) -> Option<Field> {
        let record = item.fields().unwrap_or_default();
        let is_open = |(key, field): &(&String, &Field)| {
            let is_quoted = record.kind != RecordKind::Plain && ["path", "quote"].contains(&key.as_str());
            let is_taken = ["voter", "reason", "choice", "citation"].contains(&key.as_str());
            let is_plain = matches!(field.ty.required(), Type::String | Type::Grade(_) | Type::Enum(_));
            is_plain && !field.computed && !is_quoted && !is_taken
        };
        let key = identifier(&name.text);
        let open = || record.fields.iter().filter(is_open);
        match (item.field(&key).as_ref().map(Type::required), open().find(|(known, _)| **known == key)) {
            (Some(Type::Any), _) => None,
            (Some(Type::String | Type::Enum(_)), _) if key == "severity" && record.fields.contains_key("level") => None,
            (_, Some((_, field))) => Some(field.clone()),
            (_, None) => {
                let message = format!("`{item}` has no field `{}` that a voter can correct", name.text);
                let diagnostic = self.error(&name.span, message);
                diagnostic.suggest(&name.text, open().map(|(key, _)| key));
                diagnostic.hint.get_or_insert_with(|| "`correct` takes a text, a scale or a `one-of`".into());
                None
            }
        }
    }

    fn correction(&mut self, correction: &ast::Correction, field: &Field) -> Correction {
        let needs = correction.needs.as_ref().map(|needs| {
            let needs = self.expression(needs);
            self.coerce(needs, &Type::Int).expr
        });
        Correction { field: identifier(&correction.field.text), ty: field.ty.required().clone(), needs }
    }

    fn rule(&mut self, rule: &ast::Rule, item: &Type) -> Rule {
        let kind = match &rule.kind {
            ast::RuleKind::Drop => RuleKind::Drop,
            ast::RuleKind::Mark(mark) => RuleKind::Mark(mark.text.clone()),
            ast::RuleKind::Lower(name) => {
                RuleKind::Lower { field: identifier(&name.text), ty: self.graded_field(name, item) }
            }
        };
        Rule { kind, when: self.expression(&rule.when).expr }
    }

    fn graded_field(&mut self, name: &Name, item: &Type) -> Type {
        let is_graded = |ty: &Type| matches!(ty.required(), Type::Grade(_) | Type::Enum(_));
        let fields = match item {
            Type::Record(record) => {
                record.fields.iter().filter(|(_, field)| is_graded(&field.ty) && !field.computed).collect()
            }
            _ => Vec::new(),
        };
        if let Some((_, field)) = fields.iter().find(|(key, _)| **key == identifier(&name.text)) {
            return field.ty.required().clone();
        }
        let diagnostic = self.error(&name.span, format!("`{item}` has no field `{}` that can be lowered", name.text));
        diagnostic.suggest(&name.text, fields.iter().map(|(key, _)| key));
        diagnostic.hint.get_or_insert_with(|| "`lower` takes a field whose type is a scale or a `one-of`".into());
        Type::Any
    }
}

/// The optional field of a ballot in which a voter corrects the item's.
fn offer(name: &Name, field: &Field) -> (String, Field) {
    let about = match field.ty.required() {
        Type::String => format!("Only if the {} as given says something untrue: all of it, put right", name.text),
        _ => format!("Only if the {} as given is too high: a milder one", name.text),
    };
    (identifier(&name.text), Field { ty: field.ty.clone().optional(), about: Some(about), ..field.clone() })
}

/// An item with its `votes` and `marks`. One that is no record becomes a record's `item`.
fn judged(item: &Type, cast: &Type, vote: &ast::Vote, corrections: &[Correction]) -> Type {
    let mut record = match item {
        Type::Any => return Type::Any,
        Type::Record(record) => Record::clone(record),
        _ => [("item", item.clone())].into_iter().collect(),
    };
    let earlier_marks = match record.fields.get("marks").and_then(|marks| marks.ty.item()) {
        Some(Type::Enum(marks)) => marks.to_vec(),
        _ => Vec::new(),
    };
    let marks = vote.rules.iter().filter_map(|rule| match &rule.kind {
        ast::RuleKind::Mark(mark) => Some(Value::from(mark.text.as_str())),
        _ => None,
    });
    let marks = Type::one_of(earlier_marks.into_iter().chain(marks).chain([Value::from("unverified")]));
    record.fields.extend(corrections.iter().map(|it| (it.original(), it.ty.clone().optional().into())));
    let by_voter = vote.voters.iter().filter(|voter| voter.seats.is_none());
    let by_voter = by_voter.map(|voter| (identifier(&voter.name.text), cast.clone().optional()));
    record.fields.insert("votes".into(), Type::Indexed(Arc::new(cast.clone()), Arc::new(by_voter.collect())).into());
    record.fields.insert("marks".into(), Type::list(marks).into());
    Type::Record(Arc::new(record))
}
