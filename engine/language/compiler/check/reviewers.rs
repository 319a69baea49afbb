//! Personas and lanes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Checker;
use super::agent::{efforts, toolsets};
use super::expression::literal;
use super::scope::Scope;
use crate::language::compiler::ast;
use crate::language::compiler::link::{Declared, Table};
use crate::language::compiler::program::Reviewer;
use crate::language::expr::value::identifier;
use crate::language::expr::{Member, Role, Roster, Type, Value, value};
use crate::language::syntax::{Entry, Name};
use crate::review::Globs;

type Declaration = Declared<ast::Reviewer>;

const MAX_ANCESTORS: usize = 64;

/// Every persona and lane of the program.
#[derive(Default)]
pub struct Cast {
    members: Vec<Arc<Member>>,
    views: RefCell<HashMap<(Role, String), Rc<RosterView>>>,
}

/// The personas or the lanes that one namespace sees.
pub struct RosterView {
    pub roster: Arc<Roster>,
    pub ty: Type,
    pub value: Value,
}

impl Cast {
    pub fn roster(&self, role: Role, namespace: &str) -> Rc<RosterView> {
        let build = || {
            let in_role = self.members.iter().filter(|member| member.role == role);
            let members =
                in_role.filter_map(|member| Some((member.name.strip_prefix(namespace)?.into(), member.clone())));
            let roster = Arc::new(Roster { role, members: members.collect() });
            Rc::new(RosterView { ty: roster.ty(), value: roster.value(), roster })
        };
        self.views.borrow_mut().entry((role, namespace.into())).or_insert_with(build).clone()
    }
}

impl<'a> Checker<'a> {
    fn declarations(&self) -> impl Iterator<Item = (Role, &'a Declaration)> + use<'a> {
        let in_role = |role, table: &'a Table<ast::Reviewer>| table.iter().map(move |declared| (role, declared));
        in_role(Role::Persona, &self.linked.personas).chain(in_role(Role::Lane, &self.linked.lanes))
    }

    pub(super) fn assemble_cast(&mut self) {
        let members = self.declarations().map(|(role, declared)| Arc::new(self.member(role, declared))).collect();
        self.cast = Cast { members, ..Cast::default() };
    }

    fn member(&mut self, role: Role, declared: &'a Declaration) -> Member {
        let lineage = self.lineage(declared);
        let own = &declared.item;
        if let Some(model) = &own.model {
            self.model_name(&model.text, &model.span);
        }
        let fact = |(key, values): &(Name, Vec<Entry>)| {
            let mut values: Vec<Value> = values.iter().map(|entry| literal(entry).0).collect();
            (identifier(&key.text), if values.len() == 1 { values.remove(0) } else { values.into() })
        };
        Member {
            role,
            name: declared.name.text.clone(),
            model: lineage.iter().rev().find_map(|it| Some(it.item.model.as_ref()?.text.clone())),
            persona: own.persona.as_ref().and_then(|name| Some(self.persona_named(declared, name)?.name.text.clone())),
            paths: own.paths.as_ref().map(|paths| self.globs(paths)).unwrap_or_default(),
            facts: lineage.iter().flat_map(|it| &it.item.facts).map(fact).collect::<IndexMap<_, _>>(),
        }
    }

    /// A persona's ancestors, eldest first, and itself.
    fn lineage(&mut self, declared: &'a Declaration) -> Vec<&'a Declaration> {
        let mut lineage = vec![declared];
        let mut child = declared;
        while let Some(name) = &child.item.extends
            && let Some(parent) = self.persona_named(child, name)
        {
            if lineage.len() > MAX_ANCESTORS || lineage.iter().any(|known| std::ptr::eq(*known, parent)) {
                self.error(&name.span, format!("`{}` extends itself, or too long a chain", child.name.text))
                    .hint("let them all extend one persona that holds what they share");
                break;
            }
            lineage.push(parent);
            child = parent;
        }
        lineage.reverse();
        lineage
    }

    fn persona_named(&mut self, by: &Declaration, name: &Name) -> Option<&'a Declaration> {
        self.offer_members(&name.span, Role::Persona, &by.namespace);
        let personas = &self.linked.personas;
        let found = personas.get(&by.namespace, &name.text);
        self.uses.members.extend(found.map(|persona| (Role::Persona, persona.name.text.clone())));
        if found.is_none() {
            let diagnostic = self.error(&name.span, format!("unknown persona `{}`", name.text));
            diagnostic.suggest(&name.text, personas.names(&by.namespace));
            diagnostic.hint.get_or_insert_with(|| "declare it".into());
        }
        found
    }

    fn globs(&mut self, entry: &Entry) -> Vec<String> {
        let globs = self.constant_of(entry, &Type::list(Type::String)).and_then(|globs| value::items(&globs).ok());
        let globs: Vec<String> =
            globs.iter().flatten().flat_map(|glob| Globs::split(&value::to_text(glob))).flat_map(readings).collect();
        if let Err(error) = Globs::check(&globs) {
            self.error(&entry.span, error.to_string()).hint("a glob looks like \"src/**/*.{rs,toml}\"");
        }
        globs
    }

    /// Their prompts see the workflow's own args, and no steps.
    pub(super) fn reviewers(&mut self) -> HashMap<(Role, String), Reviewer> {
        let mut reviewers = HashMap::new();
        for ((role, declared), member) in self.declarations().zip(self.cast.members.clone()) {
            let mut reviewer = Reviewer { member, effort: None, tools: None, prompts: Vec::new() };
            for Declared { item, namespace, .. } in self.lineage(declared) {
                self.in_scope(Scope::new(namespace), |checker| {
                    let mut setting = |entry: &Option<Entry>, ty| checker.constant_of(entry.as_ref()?, &ty);
                    reviewer.effort = setting(&item.effort, efforts()).or(reviewer.effort.take());
                    reviewer.tools = setting(&item.tools, toolsets()).or(reviewer.tools.take());
                    reviewer.prompts.extend(checker.passages(&item.prompts));
                });
            }
            reviewers.insert((role, declared.name.text.clone()), reviewer);
        }
        reviewers
    }
}

/// `docs CHANGES.md` may be two paths, or one with a space. A lane is for both, so that neither goes unread.
fn readings(glob: String) -> Vec<String> {
    let is_unclear = glob.contains(' ') && !glob.starts_with('!') && !glob.contains(['\\', '[', '{']);
    let words = glob.split_whitespace().filter(|_| is_unclear).map(String::from);
    [glob.clone()].into_iter().chain(words).collect()
}
