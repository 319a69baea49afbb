//! `vote`.

use std::mem;
use std::sync::Arc;

use super::Checker;
use super::frame::Origin;
use super::step::{Built, Opened};
use crate::expr::value::identifier;
use crate::expr::{Record, Type, Value};
use crate::lang::ast;
use crate::lang::program::{Agent, Rule, RuleKind, StepKind, Vote, Voter};
use crate::syntax::Name;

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
        let (choice, citation) = (Type::one_of(options.clone()), Type::Record(Record::citation().into()).optional());
        // The reason stands first, so that a model argues before it chooses.
        let mut ballot: Record = [("reason", Type::String), ("choice", choice.clone()), ("citation", citation.clone())]
            .into_iter()
            .collect();
        ballot.name = Some("ballot".into());
        let ballot = Type::Record(Arc::new(ballot));

        let declare = |checker: &mut Self, name: &Name, ty: &Type| {
            checker.frame().declare_local(identifier(&name.text), &name.span, ty.clone(), Origin::default(), false);
        };
        let (voters, _) = self.in_block(|checker| {
            declare(checker, &vote.item, &item);
            let voter = |voter: &ast::Voter| Voter {
                name: voter.name.text.clone(),
                agent: Agent { returns: Some(ballot.clone()), ..checker.voter(&voter.agent) },
                timeout: voter.timeout.as_ref().map(|timeout| checker.timeout(timeout)),
            };
            vote.voters.iter().map(voter).collect()
        });
        let (rules, _) = self.in_block(|checker| {
            declare(checker, &vote.item, &item);
            vote.voters.iter().for_each(|voter| declare(checker, &voter.name, &choice.clone().optional()));
            declare(checker, &Name { text: "count".into(), span: vote.item.span.clone() }, &Type::Any);
            checker.scope.options = Some(options.iter().cloned().map(Value::from).collect());
            let rules = vote.rules.iter().map(|rule| checker.rule(rule, &item)).collect();
            checker.scope.options = None;
            rules
        });

        let cast = Type::record([
            ("voter", Type::String),
            ("choice", choice.optional()),
            ("reason", Type::String),
            ("citation", citation),
        ]);
        let judged = Type::list(judged(&item, &cast, vote));
        let (item, cite) = (vote.item.text.clone(), vote.cite.as_ref().map(|cite| cite.text.clone()));
        let kind = StepKind::Vote(Vote { list: list.expr, item, options, cite, voters, rules });
        Built::new(kind, Type::record([("kept", judged.clone()), ("dropped", judged)]))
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

/// An item with its `votes` and `marks`. One that is no record becomes a record's `item`.
fn judged(item: &Type, cast: &Type, vote: &ast::Vote) -> Type {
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
    let by_voter = vote.voters.iter().map(|voter| (identifier(&voter.name.text), cast.clone().optional()));
    record.fields.insert("votes".into(), Type::Indexed(Arc::new(cast.clone()), Arc::new(by_voter.collect())).into());
    record.fields.insert("marks".into(), Type::list(marks).into());
    Type::Record(Arc::new(record))
}
