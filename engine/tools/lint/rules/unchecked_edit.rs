use std::collections::HashMap;
use std::ptr;

use super::{Check, Rule};
use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Step, StepKind};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unchecked-edit",
    about: "A model's edit that is applied, and that nothing checks.",
    why: "The files are left as the model wrote them, whether or not they still build. A `gate`, a `vote` or a\n\
          `confirm` between the edit and `patch.apply` counts as a check. So does one of those after it, or a\n\
          command, or an agent that only reads. A library is left alone, since its caller may check.",
    invalid: r#"
workflow tidy {
    action change change.load
    agent editor change=$change tools=edit { prompt "Fix the typos." }
    action applied patch.apply patch=$editor.patch
}
"#,
    valid: r#"
workflow tidy {
    action change change.load
    agent editor change=$change tools=edit { prompt "Fix the typos." }
    action applied patch.apply patch=$editor.patch
    action tests command.run argv="{{ ['make', 'test'] }}"
    action undone patch.revert applied=$applied when="not tests.ok"
}
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    let mut known = HashMap::new();
    for step in subject.runs().flat_map(|body| course(body, false, &mut known).unchecked) {
        found
            .error(&step.span, format!("nothing checks the edit that `{}` applies", step.name))
            .hint("run the project's checks below it, or put it in a `confirm` that shows the diff");
    }
}

/// What has become of the edits at the end of a block.
#[derive(Clone, Default)]
struct Course<'a> {
    /// Something in it checks what was applied before.
    checks: bool,
    /// The latest patch has been judged.
    is_vetted: bool,
    unchecked: Vec<&'a Step>,
}

type Known<'a> = HashMap<(*const Block, bool), Course<'a>>;

fn course<'a>(block: &'a Block, is_vetted: bool, known: &mut Known<'a>) -> Course<'a> {
    let key = (ptr::from_ref(block), is_vetted);
    if let Some(known) = known.get(&key) {
        return known.clone();
    }
    let mut so_far = Course { is_vetted, ..Course::default() };
    for step in block.steps() {
        let unchanged = Course { is_vetted: so_far.is_vetted, ..Course::default() };
        let next = match &step.kind {
            StepKind::Agent(agent) if agent.edits() => Course::default(),
            StepKind::Gate { .. } | StepKind::Vote(_) | StepKind::Confirm(_) => {
                Course { checks: true, is_vetted: true, ..unchanged }
            }
            StepKind::Agent(_) => Course { checks: true, ..unchanged },
            StepKind::Action(_) if step.effect == Effect::Run => Course { checks: true, ..unchanged },
            StepKind::Action(action) if action.signature.facts.applies_edit && !so_far.is_vetted => {
                Course { unchecked: vec![step], ..unchanged }
            }
            _ => step.body().map_or(unchanged, |body| course(body, so_far.is_vetted, known)),
        };
        if next.checks {
            so_far.unchecked.clear();
        }
        so_far.unchecked.extend(next.unchecked);
        (so_far.checks, so_far.is_vetted) = (so_far.checks || next.checks, next.is_vetted);
    }
    // A formation that is called twice would double them.
    so_far.unchecked.sort_by_key(|step| ptr::from_ref(*step));
    so_far.unchecked.dedup_by_key(|step| ptr::from_ref(*step));
    known.insert(key, so_far.clone());
    so_far
}
