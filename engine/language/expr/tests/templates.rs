//! Tests of template tags, includes and macros.

use super::Syntax::Template;
use super::*;

fn with_files() -> Workflow {
    let files = vec![
        ("page.html", "<{{ said }}>{{ it.quote }}\n"),
        (
            "lib.md",
            "{% set mark = '*' %}{% macro line(row, end='.') %}{{ mark }}{{ row.quote }}{{ end }}{% endmacro %}",
        ),
        ("a.md", "{% include 'b.md' %}"),
        ("b.md", "{% include \"a.md\" %}"),
        ("fails.md", "ok {{ loose.nope }}"),
    ];
    Workflow { files, ..Workflow::new() }
}

#[test]
fn tags_work() {
    with_files().gives(Template, &[
        "{% for r in rows %}\n  {% if loop.last %}\n{{ loop.index }}{{ r.path }}\n  {% endif %}\n{% endfor %}\n => 3lib.py\n",
        "{% for r in rows if r.line %}{{ r.line + 1 }}{{ loop.cycle('a', 'b') }}{% endfor %} => 2a3b2a",
        "{% for r in rows %}{% if not r.line %}{% continue %}{% endif %}{{ r.line * 2 }}{% endfor %} => 242",
        "{% for r in rows %}{{ loop.previtem and loop.previtem.quote }} {% endfor %} => none new more ",
        "{% for name, n in {'a': 1} | items %}{{ name | upper }}{{ n + 1 }}{% endfor %} => A2",
        "{% for path, list in rows | groupby('quote') %}{{ list[0].line }}{% endfor %} => 121",
        "{% for g in rows | group('by.0') %}{{ g.key }}{{ g.items | length }}{% endfor %} => ann2bob1",
        "{% if skipped %}{{ skipped.url }}{% elif post %}{{ post.url }}{% endif %} => u",
        "{% if skipped %}{% set x = 1 %}{% endif %}{{ x }} => none",
        "{% if skipped %}{% set said = 'a' %}{% endif %}{{ said | length }} => 15",
        "{% set x = skipped %}{% if not x %}{% set x = {'url': 'v'} %}{% endif %}{{ x.url }} => v",
        "{% set s = namespace(n=0) %}{% for r in rows %}{% set s.n = s.n + 1 %}{% endfor %}{{ s.n }} => 3",
        "{% with a = 1 %}{% filter upper %}x{{ a }}{% endfilter %}{% endwith %} => X1",
        "{% filter upper %}{% for r in rows %}{{ r.quote }}{% break %}{% endfor %}{% endfilter %} => NEW",
        "{% filter split | map('upper') | join('-') %}a {{ args.n }}{% endfilter %} => A-3",
        "{% filter split | max %}a {{ args.n }}{% endfilter %} => a",
        "{% set x | trim %} a {% endset %}{{ x }} => a",
        "{% macro m() %}[{{ caller() }}]{% endmacro %}{% if post %}{% call m() %}{{ post.url }}{% endcall %}{% endif %} => [u]",
        "{% macro down(n) %}{{ n }}{{ down(n - 1) if n }}{% endmacro %}{{ down(2) }} => 210",
    ]);
}

#[test]
fn other_files_are_included_and_never_escaped() {
    let workflow = with_files();
    workflow.gives(
        Template,
        &[
            "{% for it in rows[:1] %}{% include 'page.html' %}{% endfor %} => <{{ 1 + 1 }} <b>>new\n",
            "{% import 'lib.md' as lib %}{{ lib.line(rows[0]) }}{{ lib.mark }} => *new.*",
            "{% from 'lib.md' import line as l %}{{ l(rows[1], end='!') }} => *more!",
        ],
    );
    let error = workflow.run("{% include 'fails.md' %}", Template).unwrap_err();
    assert_eq!((error.file.as_deref(), error.span), (Some("fails.md"), Some(6..16)));
}

#[test]
fn mistakes_in_tags_are_found() {
    with_files().refuses(Template, &[
        "{% for r in rows %}{% endfor %}{{ r }} => r: unknown name",
        "{% for r in rows %}{% with a = 1 %}{% continue %}{% endwith %}{% endfor %} => continue: `continue` cannot be",
        "{% for r in rows %}{% filter upper %}{% break %}{% endfilter %}{% endfor %} => break: `break` cannot be",
        "{% for r in rows %}{% set a %}{% if post %}{%- break %}{% endif %}{% endset %}{% endfor %} => break: `break` cannot",
        "{% for r in rows %}{% else %}{% break %}{% endfor %} => break: `break` cannot be",
        "{% for t in nothing %}{% endfor %} => nothing: `nothing` is none here",
        "{% for c in said %}{% endfor %} => said: `for` needs a list",
        "{% for r in rows %}{{ loop.indx }}{% endfor %} => indx: ",
        "{% for a, b in {'a': 1} %}{% endfor %} => a, b: cannot unpack `string` into 2 names (loop over",
        "{% if post %}{% for post in [skipped] %}{{ post.url }}{% endfor %}{% endif %} => post: `post` can be none",
        "{% if post %}{% set post = skipped %}{{ post.url }}{% endif %} => post: `post` can be none",
        "{% set s = namespace(n=0) %}{% set s.m = 1 %} => m: `namespace` has no field `m`",
        "{% set s = namespace(n=0) %}{% set s.n = s %} => ",
        "{% set args.n = 1 %} => args.n: only the field of a namespace",
        "{% macro unused(a) %}{{ b }}{% endmacro %} => b: unknown name",
        "{% from 'lib.md' import line %}{{ line(args) }} => quote: `{no_verify, n}` has no field",
        "{% from 'lib.md' import line %}{{ line() }} => line: `line` needs its `row`",
        "{% from 'lib.md' import lines %}{{ lines() }} => lines: that template defines no `lines` (did you mean `line`?)",
        "{% import 'gone.md' as lib %}{{ lib.x() }} => 'gone.md': no file",
        "{% include 'page.html' %} => it: unknown name",
        "{% include 'a.md' %} => \"a.md\": `a.md` includes itself",
        "{% include said %} => said: a template's path must be written out",
        "{% autoescape true %}{% endautoescape %} => autoescape: `autoescape` is not supported",
        "{% if rows %} => ",
    ]);
}

#[test]
fn macros_that_multiply_are_refused() {
    let macros: String =
        (0..40).map(|n| format!("{{% macro m{n}() %}}{{{{ m{0}() ~ m{0}() }}}}{{% endmacro %}}", n + 1)).collect();
    let checked = Workflow::new().check(&(macros + "{% macro m40() %}{% endmacro %}{{ m0() }}"), Template);
    assert!(checked.problems[0].message.contains("past the limit"));
}
