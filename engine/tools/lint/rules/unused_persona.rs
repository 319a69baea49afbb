//! Finds a persona that no agent is given.

use crate::language::expr::Role;
use crate::language::syntax::{Diagnostics, Name};
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-persona",
    about: "A persona that no agent is given.",
    why: "Its prompt reaches no model. One that another extends, or that a lane names, is used. So are all of them\n\
          where `personas` is read as a whole, or where an argument or a model picks one. A library's personas are\n\
          there for other files, and are left alone.",
    example: r#"
 persona critic { prompt "You doubt everything." }

 workflow doubt {
     action change change.load
-    agent look change=$change { prompt "Find bugs." }
+    agent look persona=critic change=$change { prompt "Find bugs." }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for Name { text: name, span } in subject.analysis.linked.personas.iter().map(|declared| &declared.name) {
        if subject.is_private(span) && !subject.uses.has_member(Role::Persona, name) {
            found
                .error(span, format!("no agent is given the persona `{name}`"))
                .hint(format!("give it to an agent as `persona={name}`, or remove it"));
        }
    }
}
