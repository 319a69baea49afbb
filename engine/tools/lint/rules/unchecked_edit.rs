//! Finds a model's edit that is applied without a check.

use std::collections::HashMap;
use std::ptr;

use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Step, StepKind};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unchecked-edit",
    about: "A model's edit that is applied, and that nothing checks.",
    why: "The files are left as the model wrote them, whether or not they still build. A `gate`, a `vote` or a\n\
          `confirm` between the edit and `patch.apply` counts as a check. So does one of those after it, or a\n\
          command, or an agent that only reads. A library is left alone, since its caller may check.",
    example: r#"
 workflow tidy {
     action change change.load
     agent editor change=$change tools=edit { prompt "Fix the typos." }
     action applied patch.apply patch=$editor.patch
+    action tests command.run argv="{{ ['make', 'test'] }}"
+    action undone patch.revert applied=$applied when="not tests.ok"
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    let mut cache = HashMap::new();
    for step in subject.command_bodies().flat_map(|body| trace(body, false, &mut cache).unchecked) {
        found
            .error(&step.span, format!("nothing checks the edit that `{}` applies", step.name))
            .hint("run the project's checks below it, or put it in a `confirm` that shows the diff");
    }
}

/// The state of the edits at the end of a block.
#[derive(Clone, Default)]
struct Edits<'a> {
    /// A step of the block checks the edits that were applied before it.
    checks: bool,
    /// A gate, a vote or a `confirm` has judged the latest patch.
    is_vetted: bool,
    /// The steps that applied an edit that nothing has checked yet.
    unchecked: Vec<&'a Step>,
}

type Cache<'a> = HashMap<(*const Block, bool), Edits<'a>>;

fn trace<'a>(block: &'a Block, is_vetted: bool, cache: &mut Cache<'a>) -> Edits<'a> {
    let key = (ptr::from_ref(block), is_vetted);
    if let Some(edits) = cache.get(&key) {
        return edits.clone();
    }
    let mut so_far = Edits { is_vetted, ..Edits::default() };
    for step in block.steps() {
        let unchanged = Edits { is_vetted: so_far.is_vetted, ..Edits::default() };
        let next = match &step.kind {
            StepKind::Agent(agent) if agent.edits() => Edits::default(),
            StepKind::Gate { .. } | StepKind::Vote(_) | StepKind::Confirm(_) => {
                Edits { checks: true, is_vetted: true, ..unchanged }
            }
            StepKind::Agent(_) => Edits { checks: true, ..unchanged },
            StepKind::Action(_) if step.effect == Effect::Run => Edits { checks: true, ..unchanged },
            StepKind::Action(action) if action.signature.facts.applies_edit && !so_far.is_vetted => {
                Edits { unchecked: vec![step], ..unchanged }
            }
            _ => step.body().map_or(unchanged, |body| trace(body, so_far.is_vetted, cache)),
        };
        if next.checks {
            so_far.unchecked.clear();
        }
        so_far.unchecked.extend(next.unchecked);
        so_far.checks |= next.checks;
        so_far.is_vetted = next.is_vetted;
    }
    // A formation that is called twice adds the same steps twice, which could grow exponentially.
    so_far.unchecked.sort_by_key(|step| ptr::from_ref(*step));
    so_far.unchecked.dedup_by_key(|step| ptr::from_ref(*step));
    cache.insert(key, so_far.clone());
    so_far
}
