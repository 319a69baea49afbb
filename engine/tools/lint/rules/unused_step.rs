//! Finds a step whose value is never read.

use crate::language::compiler::program::{Step, StepKind, Yields};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::{Subject, any_step};

pub const RULE: Rule = Rule {
    name: "unused-step",
    about: "A step whose value nothing reads, and that does nothing else.",
    why: "It still runs, so an agent is paid for and its findings are lost. A step counts as used if its block\n\
          yields it, if it prints, asks, ends the run or has an effect, or if its name starts with `_`.",
    example: r##"
 workflow summary {
     action change change.load
     agent look change=$change { prompt "Sum this up." }
     text heading "# Summary"
-    print $heading
+    print "{{ heading }}\n\n{{ look }}"
 }
"##,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    subject.blocks(|block, _| {
        let yielded = if let Yields::Last(steps) = &block.yields { steps.as_slice() } else { &[] };
        for (index, step) in block.steps().enumerate() {
            let is_read = yielded.contains(&index) || subject.uses.has(&step.span) || step.name.starts_with('_');
            if !is_read && only_yields(step) {
                found
                    .error(&step.span, format!("nothing reads `{}`", step.name))
                    .hint("print it, pass it on or make it a `result`; or remove the step");
            }
        }
    });
}

fn only_yields(step: &Step) -> bool {
    let is_control_flow = matches!(step.kind, StepKind::When(_) | StepKind::Result(_) | StepKind::Break { .. });
    !is_control_flow && !step.is_fence && !any_step(step, |step| matches!(step.kind, StepKind::Print { .. }))
}
