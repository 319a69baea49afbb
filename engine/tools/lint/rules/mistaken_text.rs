//! Finds plain text that was meant as a reference or a file.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "mistaken-text",
    about: "Text that was meant as a value or a file.",
    why: "Without `$`, `found.summary` is those very letters, and so is `${name}`. Without `file=`, a prompt is the\n\
          file's name and not its content. The rule speaks only where the name is in scope, or the file exists.",
    example: r#"
 workflow greet {
     arg who
     print "Hello, {{ args.who }}."
-    result greeted=args.who
+    result greeted=$args.who
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    found.append(subject.uses.mistaken_texts.clone());
}
