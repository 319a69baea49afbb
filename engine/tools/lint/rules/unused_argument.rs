//! Finds an arg or a flag that is never read.

use crate::language::expr::value::identifier;
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-argument",
    about: "An `arg` or a `flag` that nothing reads.",
    why: "`--help` offers it, and it changes nothing. One of the workflow's own is used if any command, formation,\n\
          template or persona reads it.",
    example: r#"
 workflow size {
     arg target default=branch
-    action change change.load
+    action change change.load target=$args.target
     print "{{ change.lines }} lines"
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for parameter in subject.analysis.linked.commands().flat_map(|command| &command.parameters) {
        let name = &parameter.input.name;
        let kind = if parameter.is_flag { "flag" } else { "argument" };
        if !subject.uses.has(&name.span) {
            found
                .error(&name.span, format!("nothing reads the {kind} `{}`", name.text))
                .hint(format!("it is `args.{}` in an expression; or remove it", identifier(&name.text)));
        }
    }
}
