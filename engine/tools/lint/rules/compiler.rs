//! The rules that give names and pages to the errors that the compiler finds.

use crate::language::syntax::DiagnosticKind;
use crate::tools::lint::rule::{Check, Rule};

pub const INVALID_KDL: Rule = Rule {
    name: "invalid-kdl",
    about: "Text that is not KDL.",
    why: "A node is `name argument key=value { children }`, and ends at a line end or `;`. Text needs quotes unless\n\
          it is one word without `/`, `#`, `=` or brackets.",
    example: r#"
-lane docs paths=docs/** { prompt "Stale examples." }
+lane docs paths="docs/**" { prompt "Stale examples." }
"#,
    check: Check::Compiler(DiagnosticKind::Syntax),
};

pub const KDL_1_SYNTAX: Rule = Rule {
    name: "kdl-1-syntax",
    about: "A keyword or a raw string as KDL 1 wrote it.",
    why: "Workflows are KDL 2, which writes `#true`, `#false`, `#null` and `#\"raw text\"#`. `--fix` rewrites\n\
          these.",
    example: r#"
 workflow greet {
-    flag loud default=true
+    flag loud default=#true
     print "Hello!" when=args.loud
 }
"#,
    check: Check::Compiler(DiagnosticKind::Kdl1),
};

pub const YAML_SYNTAX: Rule = Rule {
    name: "yaml-syntax",
    about: "`key: value`, a `-` item or a `#` comment.",
    why: "KDL has properties where YAML has keys, braces where it has indentation, and `//` for comments. `--fix`\n\
          rewrites a comment that has a line of its own.",
    example: "
-# Who reviews
-persona: critic
+// Who reviews
+persona critic
",
    check: Check::Compiler(DiagnosticKind::Yaml),
};

pub const UNGUARDED_VALUE: Rule = Rule {
    name: "unguarded-value",
    about: "A value that can be `none`, where it must not be.",
    why: "A step yields `none` when its `when=` is false, or when it fails under `on-fail=continue`. Test it first,\n\
          give the step that reads it the same condition, or name a fallback with `or`.",
    example: r#"
 workflow size {
     flag measure
     action change change.load when=args.measure
-    print "{{ change.lines }} lines"
+    print "{{ change.lines }} lines" when=change
 }
"#,
    check: Check::Compiler(DiagnosticKind::Unguarded),
};

pub const UNKNOWN_VALUE: Rule = Rule {
    name: "unknown-value",
    about: "A word that its scale, `one-of`, gate or vote does not have.",
    why: "A comparison with such a word would never be true, so a review that should block would pass.",
    example: r#"
 workflow size {
     action change change.load
     gate size { case large when="change.lines > 500"; case small }
-    print "Split it up." when="size == 'big'"
+    print "Split it up." when="size == 'large'"
 }
"#,
    check: Check::Compiler(DiagnosticKind::UnknownValue),
};

pub const COMPILE_ERROR: Rule = Rule {
    name: "compile-error",
    about: "Anything else that keeps a workflow from running.",
    why: "An unknown name, a wrong type, a missing file, a limit, or something published without a `confirm`. The\n\
          message says which, and its hint says what to try.",
    example: r#"
 workflow size {
     action change change.load
-    print "{{ change.linse }} lines"
+    print "{{ change.lines }} lines"
 }
"#,
    check: Check::Compiler(DiagnosticKind::Other),
};
