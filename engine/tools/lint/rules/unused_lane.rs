//! Finds a lane that no agent is given.

use crate::language::expr::Role;
use crate::language::syntax::{Diagnostics, Name};
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-lane",
    about: "A lane that no agent is given.",
    why: "Nobody looks for what it describes, though the file reads as if someone did. All lanes are used where\n\
          `lanes` is read as a whole, or where an argument or a model picks one. A library's lanes are there for\n\
          other files, and are left alone.",
    example: r#"
 import "moot:std/review.kdl"

 lane security { prompt "Injection." }
 lane speed { prompt "Needless work." }

 workflow two-eyes {
     action change change.load
-    call found review change=$change lanes=security
+    call found review change=$change lanes=$lanes
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for Name { text: name, span } in subject.analysis.linked.lanes.iter().map(|declared| &declared.name) {
        if subject.is_private(span) && !subject.uses.has_member(Role::Lane, name) {
            found
                .error(span, format!("no agent is given the lane `{name}`"))
                .hint(format!("give it to an agent as `lane={name}` or add it to a list of lanes, or remove it"));
        }
    }
}
