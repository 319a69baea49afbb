//! Finds untrusted text that reaches a prompt.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;
use crate::tools::lint::taint::Sink;

pub const RULE: Rule = Rule {
    name: "untrusted-prompt",
    about: "Reviewed material or a model's text in a `prompt`.",
    why: "A model obeys its prompt, so whoever writes a description, a diff or a comment could steer the review of\n\
          it. `evidence` is fenced off as material that is not to be obeyed. The rule follows text through steps,\n\
          templates, loops and formations. Counts, grades, choices and file names are left alone, and so is what is\n\
          only tested.",
    example: r#"
 workflow honest {
     action change change.load
     agent look change=$change {
-        prompt "Does the change do what this says? {{ change.description }}"
+        evidence $change.description
+        prompt "Does the change do what its description says?"
     }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for leak in subject.leaks.iter().filter(|leak| leak.sink == Sink::Prompt) {
        let text = if leak.authors.outsider { "reviewed material" } else { "a model's text" };
        found
            .error(&leak.span, format!("{} puts {text} in a prompt", leak.what))
            .hint("pass it as `evidence`, and let the prompt refer to it");
    }
}
