//! Finds a model's text that reaches a command.

use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;
use crate::tools::lint::taint::Sink;

pub const RULE: Rule = Rule {
    name: "model-text-in-command",
    about: "A model's text in the arguments of a command.",
    why: "A model repeats what the reviewed change tells it, and `command.run` has your rights. Let the model choose\n\
          from a `one-of`, and look the command up. The `path` of a finding or a citation is checked against the\n\
          repository, and is left alone.",
    example: r#"
-shape plan { suite string }
+shape plan { suite { one-of unit integration } }

 workflow retest {
     action change change.load
     agent pick change=$change returns=plan { prompt "Which suite covers this?" }
     action tests command.run argv="{{ ['make', pick.suite] }}"
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for leak in subject.leaks.iter().filter(|leak| leak.sink == Sink::Command && leak.authors.model) {
        found
            .error(&leak.span, format!("{} puts a model's text in a command", leak.what))
            .hint("let the model choose from a `one-of`, so that the workflow names all that can run");
    }
}
