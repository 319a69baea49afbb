//! Finds a formation's input that is never read.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-input",
    about: "An input that its formation never reads.",
    why: "Callers pass it and expect it to matter. A name that starts with `_` is left alone.",
    example: r#"
 formation read {
     input change change
     input focus string
-    agent look change=$change { prompt "Look for bugs." }
+    agent look change=$change { prompt "Look for {{ focus }}." }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for formation in subject.analysis.linked.formations.iter().map(|declared| &declared.item) {
        for name in formation.inputs.iter().map(|input| &input.name) {
            if !subject.uses.has(&name.span) && !name.text.starts_with('_') {
                found
                    .error(&name.span, format!("`{}` never reads its input `{}`", formation.name.text, name.text))
                    .hint("use it in a step, or remove it here and from the calls");
            }
        }
    }
}
