//! Finds a secret written into a file.

use crate::language::syntax::{Diagnostics, Source};
use crate::review::Secrets;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "literal-secret",
    about: "A key, a token or a password in a workflow, a prompt or a template.",
    why: "Everyone who can read the repository has it. The rule knows the forms that moot redacts from reviewed\n\
          text, and shows stars in the secret's place. Revoke it: removing it does not take it out of the history.",
    example: r#"
 workflow ping {
-    action up command.run argv="{{ ['curl', 'https://ci:correct-horse@example.com'] }}"
+    action up command.run argv="{{ ['curl', '--netrc', 'https://example.com'] }}"
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for source in subject.analysis.sources.iter().filter(|source| subject.is_own(source)) {
        let secrets = Secrets::default().spans(&source.text);
        if secrets.is_empty() {
            continue;
        }
        // A finding shows its source line and may end up in a public log, so it gets a copy with the secrets masked.
        let mut masked = source.text.as_bytes().to_vec();
        secrets.iter().for_each(|secret| masked[secret.clone()].fill(b'*'));
        let masked = Source::new(&source.name, &String::from_utf8_lossy(&masked));
        for secret in secrets {
            found
                .error(&masked.span(secret), "this looks like a secret")
                .hint("revoke it, and let the program that needs it read it from a file of its own");
        }
    }
}
