//! The values of `personas` and `lanes`.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;

use super::value::{self, identifier};
use super::{Member, Role};

/// All personas, or all lanes, in written order.
#[derive(Debug, PartialEq, Eq)]
pub struct Roster {
    pub role: Role,
    /// Keyed by the name that each member has in the file that uses this roster.
    pub members: IndexMap<String, Arc<Member>>,
}

impl Roster {
    pub fn value(&self) -> Value {
        let members = || self.members.values().cloned().map(value::member);
        value::indexed(members().collect(), self.members.keys().map(|name| identifier(name)).zip(members()).collect())
    }

    /// Finds a member by its declared name, by the way an expression spells that, or by the name that it prints as.
    pub fn find(&self, name: &str) -> Option<&Arc<Member>> {
        self.members.get(name).or_else(|| {
            let spelling = identifier(name);
            let matches =
                |(known, member): &(&String, &Arc<Member>)| member.name == name || identifier(known) == spelling;
            self.members.iter().find(matches).map(|(_, member)| member)
        })
    }
}
