//! Checks the declarations of personas and lanes.

use std::collections::HashMap;
use std::sync::Arc;

use super::expression::ExprChecker;
use super::typed::literal;
use super::{agent, passage};
use crate::language::compiler::ast;
use crate::language::compiler::link::{Declared, Linked};
use crate::language::compiler::program::Reviewer;
use crate::language::expr::value::identifier;
use crate::language::expr::{Member, Role, Type, Value, value};
use crate::language::syntax::{Entry, Name};
use crate::review::Globs;

type Declaration = Declared<ast::Reviewer>;

const MAX_ANCESTORS: usize = 64;

/// Every persona and lane as a value. Their prompts are checked later, because prompts can read `args` and `lanes`.
pub fn members(exprs: &mut ExprChecker) -> Vec<Arc<Member>> {
    declarations(exprs.context.linked).map(|(role, declared)| Arc::new(member(role, declared, exprs))).collect()
}

/// Checks the settings and prompts of every persona and lane. Prompts see the workflow's shared args, and no steps.
pub fn check(exprs: &mut ExprChecker) -> HashMap<(Role, String), Reviewer> {
    let context = exprs.context;
    let mut reviewers = HashMap::new();
    for ((role, declared), member) in declarations(context.linked).zip(&context.rosters.members) {
        let mut reviewer = Reviewer { member: member.clone(), effort: None, tools: None, prompts: Vec::new() };
        for Declared { item, namespace, .. } in lineage(declared, exprs) {
            let exprs = &mut exprs.in_namespace(namespace);
            let mut setting = |entry: &Option<Entry>, ty| exprs.constant_of(entry.as_ref()?, &ty);
            reviewer.effort = setting(&item.effort, agent::efforts()).or(reviewer.effort);
            reviewer.tools = setting(&item.tools, agent::toolsets()).or(reviewer.tools);
            reviewer.prompts.extend(passage::list(&item.prompts, exprs));
        }
        reviewers.insert((role, declared.name.text.clone()), reviewer);
    }
    reviewers
}

fn declarations(linked: &Linked) -> impl Iterator<Item = (Role, &Declaration)> {
    [Role::Persona, Role::Lane].into_iter().flat_map(|role| linked.reviewers(role).iter().map(move |it| (role, it)))
}

fn member<'a>(role: Role, declared: &'a Declaration, exprs: &mut ExprChecker<'a>) -> Member {
    let lineage = lineage(declared, exprs);
    let own = &declared.item;
    if let Some(model) = &own.model {
        agent::model_name(&model.text, &model.span, exprs);
    }
    let fact = |(key, values): &(Name, Vec<Entry>)| {
        let mut values: Vec<Value> = values.iter().map(|entry| literal(entry).0).collect();
        (identifier(&key.text), if values.len() == 1 { values.remove(0) } else { values.into() })
    };
    let persona = own.persona.as_ref().and_then(|name| find_persona(name, &declared.namespace, exprs));
    Member {
        role,
        name: declared.name.text.clone(),
        model: lineage.iter().rev().find_map(|it| Some(it.item.model.as_ref()?.text.clone())),
        persona: persona.map(|persona| persona.name.text.clone()),
        paths: own.paths.as_ref().map(|paths| globs(paths, exprs)).unwrap_or_default(),
        facts: lineage.iter().flat_map(|it| &it.item.facts).map(fact).collect(),
    }
}

/// The personas that `declared` extends, the most distant first, and then `declared` itself.
fn lineage<'a>(declared: &'a Declaration, exprs: &mut ExprChecker<'a>) -> Vec<&'a Declaration> {
    let mut lineage = vec![declared];
    let mut child = declared;
    while let Some(name) = &child.item.extends
        && let Some(parent) = find_persona(name, &child.namespace, exprs)
    {
        if lineage.len() > MAX_ANCESTORS || lineage.iter().any(|known| std::ptr::eq(*known, parent)) {
            exprs
                .error(&name.span, format!("`{}` extends itself, or too long a chain", child.name.text))
                .hint("let them all extend one persona that holds what they share");
            break;
        }
        lineage.push(parent);
        child = parent;
    }
    lineage.reverse();
    lineage
}

fn find_persona<'a>(name: &Name, namespace: &str, exprs: &mut ExprChecker<'a>) -> Option<&'a Declaration> {
    exprs.context.offers.members(&name.span, Role::Persona, namespace);
    let personas = &exprs.context.linked.personas;
    let Some(persona) = personas.get(namespace, &name.text) else {
        let diagnostic = exprs.error(&name.span, format!("unknown persona `{}`", name.text));
        diagnostic.suggest_or(&name.text, personas.names(namespace), "declare it");
        return None;
    };
    exprs.report.uses.members.insert((Role::Persona, persona.name.text.clone()));
    Some(persona)
}

fn globs(entry: &Entry, exprs: &mut ExprChecker) -> Vec<String> {
    let written = exprs.constant_of(entry, &Type::list(Type::String)).and_then(|globs| value::items(&globs).ok());
    let split = written.iter().flatten().flat_map(|glob| Globs::split(&value::to_text(glob)));
    let globs: Vec<String> = split.flat_map(interpretations).collect();
    if let Err(error) = Globs::check(&globs) {
        exprs.error(&entry.span, error.to_string()).hint("a glob looks like \"src/**/*.{rs,toml}\"");
    }
    globs
}

/// `docs CHANGES.md` may be two paths, or one with a space. The lane covers both, so that no file goes unreviewed.
fn interpretations(glob: String) -> Vec<String> {
    let is_ambiguous = glob.contains(' ') && !glob.starts_with('!') && !glob.contains(['\\', '[', '{']);
    let words = glob.split_whitespace().filter(|_| is_ambiguous).map(String::from);
    [glob.clone()].into_iter().chain(words).collect()
}
