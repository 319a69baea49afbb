//! Finds plain text that was meant as a reference or a file.

use crate::language::compiler::MistakenText;
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "mistaken-text",
    about: "Text that was meant as a value or a file.",
    why: "Without `$`, `found.summary` is those very letters, and so is `${name}`. Without `file=`, a prompt is the\n\
          file's name and not its content. The rule speaks only where the name is in scope, or the file exists.",
    invalid: r#"
workflow greet {
    arg who
    print "Hello, {{ args.who }}."
    result greeted=args.who
}
"#,
    valid: r#"
workflow greet {
    arg who
    print "Hello, {{ args.who }}."
    result greeted=$args.who
}
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for (span, mistaken) in subject.uses.mistaken_texts() {
        let (text, meant) = match mistaken {
            MistakenText::Reference(name) => (name.clone(), format!("${name}")),
            MistakenText::Hole(name) => (format!("${{{name}}}"), format!("{{{{ {name} }}}}")),
            MistakenText::File(path) => (path.clone(), format!("file=\"{path}\"")),
        };
        found.error(span, format!("`{text}` is plain text here")).hint(format!("did you mean `{meant}`?"));
    }
}
