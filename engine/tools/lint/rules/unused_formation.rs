//! Finds a formation that is never called.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-formation",
    about: "A formation that nothing calls.",
    why: "None of its steps run. A library's formations are there for other files, and are left alone.",
    example: r#"
 formation greet { print "Hello." }

 workflow welcome {
+    call hello greet
     print "Goodbye."
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for name in subject.analysis.linked.formations.iter().map(|declared| &declared.name) {
        if subject.is_private(&name.span) && !subject.uses.has(&name.span) {
            found
                .error(&name.span, format!("nothing calls `{}`", name.text))
                .hint(format!("add `call NAME {}`, or remove it", name.text));
        }
    }
}
