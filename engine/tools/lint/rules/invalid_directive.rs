//! Finds a `// lint:` comment that is malformed.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-directive",
    about: "A `// lint:` comment that cannot be read, names no rule, or allows one without a reason.",
    why: "The form is `// lint: allow(RULE, …) REASON`, with `warn` or `deny` for the other levels. It stands above\n\
          its node or at the end of the node's first line, and covers the node's block.",
    example: "
 workflow old {
-    // lint: allow(unused-argument)
+    // lint: allow(unused-argument) Old scripts still pass it.
     flag fast
 }
",
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    found.append(subject.directive_errors.clone());
}
