//! Notes what is referred to, so that lint can tell what is not.

use super::Checker;
use super::coerce::innermost;
use crate::language::expr::{Role, Type, Use, Value, value};

impl Checker<'_> {
    /// A name that no step or input has.
    pub(super) fn note_global(&mut self, used: &Use) {
        let role = match (used.name.as_str(), &used.fields) {
            ("personas", _) => Role::Persona,
            ("lanes", _) => Role::Lane,
            ("args", Some(keys)) => {
                return keys.iter().filter_map(|key| self.parameters.get(key)).for_each(|span| self.uses.add(span));
            }
            ("run", Some(keys)) if !keys.iter().any(|key| key == "typed") => return,
            ("args" | "run", _) => return self.parameters.values().for_each(|span| self.uses.add(span)),
            _ => return,
        };
        let Some(names) = &used.fields else { return self.note_roster(role) };
        let view = self.cast.roster(role, &self.scope.namespace);
        let members = names.iter().filter_map(|name| view.roster.find(name));
        self.uses.members.extend(members.map(|member| (role, member.name.clone())));
    }

    /// A persona, a lane or a list of them, written by name.
    pub(super) fn note_members(&mut self, constant: &Value) {
        let items = value::items(constant).unwrap_or_else(|_| vec![constant.clone()]);
        let members = items.iter().filter_map(value::as_member);
        self.uses.members.extend(members.map(|member| (member.role, member.name.clone())));
    }

    /// A value of this type comes from outside: a word of the command line, a model's answer, a computed name.
    pub(super) fn note_choice(&mut self, ty: &Type) {
        if let Type::Member(roster) = innermost(ty) {
            self.note_roster(roster.role);
        }
    }

    fn note_roster(&mut self, role: Role) {
        self.uses.rosters.insert((role, self.scope.namespace.clone()));
    }

    /// Checks what will not run, such as a default that is overridden: its `$lanes` picks no lane.
    pub(super) fn idle<T>(&mut self, is_idle: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = is_idle.then(|| self.uses.rosters.clone());
        let checked = check(self);
        if let Some(before) = before {
            self.uses.rosters = before;
        }
        checked
    }
}
