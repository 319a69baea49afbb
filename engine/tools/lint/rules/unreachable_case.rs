//! Finds a case of a gate that can never hold.

use crate::language::compiler::ast::StepKind;
use crate::language::syntax::Diagnostics;
use crate::tools::lint::condition::Condition;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unreachable-case",
    about: "A gate's case that can never hold.",
    why: "A gate takes the first case that holds, so a wide condition hides a narrower one below it, and the worst\n\
          verdict is never given. The rule follows `and`, `or`, `not`, comparisons with constants, `in`, `length`\n\
          and `at_least`.",
    example: r#"
 workflow size {
     action change change.load
     gate verdict {
+        case huge when="change.lines > 1000"
         case large when="change.lines > 200"
-        case huge when="change.lines > 1000"
         case fine
     }
 }
"#,
    check: Check::Warning(check),
};

/// A case is compared with at most this many cases above it, so that a long gate is checked quickly.
const MAX_CASES_ABOVE: usize = 16;

fn check(subject: &Subject, found: &mut Diagnostics) {
    let scales = subject.scales();
    let can_hold = |condition: &Condition| condition.can_hold(&|_| None, &|_| true);
    for step in subject.written_steps() {
        let StepKind::Gate(cases) = &step.kind else { continue };
        let mut ruled_out: Vec<Condition> = Vec::new();
        for (case, when) in cases.iter().filter_map(|case| Some((case, case.when.as_ref()?))) {
            let condition = Condition::read(when, &scales);
            let above = ruled_out.iter().rev().take(MAX_CASES_ABOVE);
            if !can_hold(&Condition::All([&condition].into_iter().chain(above).cloned().collect())) {
                let hint = match can_hold(&condition) {
                    true => "a case above it holds whenever it does; list the narrowest first",
                    false => "its condition is false whatever the values are",
                };
                found.error(&when.span, format!("the case `{}` can never hold", case.value.span.text())).hint(hint);
            }
            ruled_out.push(condition.negated());
        }
    }
}
