//! Fuzz tests of the parser, the formatter, lint and the configuration.

use std::sync::Arc;

use kdl::{KdlDocument, KdlEntry, KdlNode};

use super::{Finding, Levels, check, fixed};
use crate::external::config::{Config, Env, Overrides};
use crate::language::compiler::{Cache, Disk, Files};
use crate::language::format::format;
use crate::language::syntax::token::is_newline;
use crate::language::syntax::{self, Diagnostics, Node, Source, SourceError, Span};
use crate::review::Level;
use crate::runtime::actions;
use crate::util::fuzz;

fn workflows() -> Vec<String> {
    let files = fuzz::files(&["tests/lint", "workflows/std"], ".kdl").into_iter().filter(|it| !it.contains("\ntest "));
    ["```kdl\n", "```kdl invalid\n"].into_iter().flat_map(fuzz::examples).chain(files).collect()
}

/// The built-in files, and one template.
struct WithTemplate(Arc<Source>);

impl Files for WithTemplate {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        match name {
            "t.md" => Ok(self.0.clone()),
            _ if name.starts_with("moot:") => Disk.read(name),
            _ => Err(SourceError::Missing),
        }
    }
}

fn assert_inside(span: &Span) {
    assert!(span.source.text.get(span.range.clone()).is_some(), "a span lies outside its text");
}

fn assert_shown(findings: &[Finding]) {
    for finding in findings.iter().take(10) {
        assert_inside(&finding.span);
        finding.fix.iter().for_each(|fix| assert_inside(&fix.span));
        assert!(!finding.render(false).contains("parser gave up"), "the parser panicked");
    }
}

fn messages(errors: &Diagnostics) -> Vec<&str> {
    errors.iter().map(|error| error.message.as_str()).collect()
}

fn meaning(nodes: &[Node]) -> String {
    let node = |Node { name, arguments, properties, children }: &Node| {
        let arguments: Vec<_> = arguments.iter().map(|entry| &entry.value).collect();
        let properties: Vec<_> = properties.iter().map(|(key, entry)| (&key.text, &entry.value)).collect();
        format!("{:?} {arguments:?} {properties:?} {{{}}}", name.text, meaning(children))
    };
    nodes.iter().map(node).collect()
}

/// Like `meaning`, for what the `kdl` crate has read.
fn meaning_to_the_crate(document: &KdlDocument) -> String {
    let node = |node: &KdlNode| {
        let entries = || node.entries().iter();
        let arguments: Vec<_> = entries().filter(|entry| entry.name().is_none()).map(KdlEntry::value).collect();
        let properties: Vec<_> = entries().filter_map(|entry| Some((entry.name()?.value(), entry.value()))).collect();
        let children = node.children().map(meaning_to_the_crate).unwrap_or_default();
        format!("{:?} {arguments:?} {properties:?} {{{children}}}", node.name().value())
    };
    document.nodes().iter().map(node).collect()
}

/// Checks the grammar against the `kdl` crate, wherever the guard has no objection and the crate can read the file.
fn assert_read_as_by_the_crate(source: &Arc<Source>, parsed: &Result<Vec<Node>, Diagnostics>) {
    let passes_guard = parsed.as_ref().err().is_none_or(|errors| messages(errors).concat().starts_with("invalid KDL"));
    // The crate takes exponential time on nested `/-` blocks, and ends a comment at more kinds of line break.
    if !passes_guard || source.text.contains("/-") || source.text.contains(|it| it != '\n' && is_newline(it)) {
        return;
    }
    let read = || Ok(KdlDocument::parse_v2(&source.text).ok().as_ref().map(meaning_to_the_crate));
    if let Ok(Some(expected)) = syntax::with_parser_stack(source, read) {
        assert!(parsed.as_ref().is_ok_and(|nodes| meaning(nodes) == expected), "the crate reads it otherwise");
    }
}

#[test]
fn the_parser_the_formatter_and_the_kdl_crate_agree() {
    let dense = [
        "a 1 -2.5e3 0x1f k=#true /-x=1 { b; /-c { d }; e } // note\n",
        "\"a b\" #\"r\"aw\"# k = \"\\n\\u{e9}\\s\" \\ // more\n  /* c /* d */ */ f /-{ g } { h }\n",
        "a \"\"\"\n    one\\\n\n      two\n    \"\"\" b=#\"\"\"\n  \\raw\n  \"\"\"#\n",
    ];
    // Only the samples without `/-` are compared with the crate.
    let dense =
        dense.into_iter().flat_map(|text| [text.replace("/-{ g }", "").replace("/-", ""), text.into(), text.into()]);
    let short = workflows().into_iter().filter(|workflow| workflow.len() < 200).step_by(4);
    fuzz::run("syntax", 1_500, short.chain(dense), |input, _| {
        let Ok(source) = Source::decode("w.kdl", input) else { return false };
        let parsed = syntax::parse(&source);
        assert_read_as_by_the_crate(&source, &parsed);
        let formatted = format(&source);
        let refusals = parsed.as_ref().err().map(messages).unwrap_or_default();
        assert!(!refusals.concat().contains("parser gave up"), "the parser panicked");
        let formatted = match formatted {
            Ok(formatted) => Source::new("w.kdl", &formatted),
            Err(errors) => {
                assert!(!messages(&errors).concat().contains("left as it is"), "formatting changed the meaning");
                return false;
            }
        };
        assert!(format(&formatted).is_ok_and(|again| again == *formatted.text), "formatting twice changed more");
        let unexplained = refusals.iter().find(|it| it.starts_with("invalid KDL") && !it.ends_with("too large"));
        assert!(unexplained.is_none(), "valid KDL was refused: {unexplained:?}");
        let Ok(nodes) = parsed else { return false };
        assert!(syntax::parse(&formatted).is_ok_and(|after| meaning(&after) == meaning(&nodes)), "it reads otherwise");
        true
    });
}

#[test]
fn findings_and_fixes_lie_inside_a_workflow() {
    let files = WithTemplate(Source::new("t.md", ""));
    let catalog = actions::catalog();
    fuzz::run("workflows", 300, workflows(), move |input, _| {
        let Ok(source) = Source::decode("w.kdl", input) else { return false };
        let lint = |source| check(source, &files, &Cache::default(), &catalog, &Levels::default());
        let compiles = |findings: &[Finding]| findings.iter().all(|it| it.level != Level::Error);
        let findings = lint(source.clone());
        assert_shown(&findings);
        if findings.iter().any(|finding| finding.fix.is_some()) {
            let after = lint(Source::new("w.kdl", &fixed("w.kdl", &source.text, lint)));
            assert!(compiles(&after) || !compiles(&findings), "a fix broke the workflow");
        }
        compiles(&findings)
    });
}

#[test]
fn findings_lie_inside_a_template() {
    let workflow = "shape review { findings \"[finding]\" }
                    workflow w { action change change.load; agent found change=$change returns=review { prompt Go }
                    let findings $found.findings; print file=t.md }";
    let own = [
        "{% for f in findings | sort(attribute='line') if f.path %}{{ loop.index }}. {{ f.message | upper }}\n{% endfor %}",
        "{% macro row(a, b=1) %}| {{ a }} | {{ b * 2 // 3 }} |{% endmacro %}\n{{ row(change.title[1:3]) }} {# note #}",
        "{% set n = findings | length %}{% if n > 1 and not change.pull %}{{ n }}{% elif n %}one{% else %}{{ {'a': [n]}.a[0] ~ 'é' }}{% endif %}",
    ];
    let samples = fuzz::files(&["templates/std", "templates/review"], ".md").into_iter().chain(own.map(String::from));
    let workflow = Source::new("w.kdl", workflow);
    let catalog = actions::catalog();
    fuzz::run("templates", 200, samples, move |input, _| {
        let Ok(template) = Source::decode("t.md", input) else { return false };
        let findings =
            check(workflow.clone(), &WithTemplate(template), &Cache::default(), &catalog, &Levels::default());
        assert_shown(&findings);
        findings.iter().all(|finding| finding.level != Level::Error)
    });
}

#[test]
fn a_repository_never_gets_a_setting_that_is_the_users() {
    let own =
        "jobs 8\ntier small \"openai/a\" \"ollama/b\"\nmodel \"openai/a\" window=9000\nlint { unused-step allow }\n";
    let samples =
        fuzz::examples("```kdl config\n").into_iter().chain([own.into(), "cache-mib 9\nsearch brave\n".into()]);
    fuzz::run("configuration", 400, samples, |input, _| {
        let Ok(source) = Source::decode("config.kdl", input) else { return false };
        match Config::with_repository_file(Env::default(), Some(source), &Overrides::default()) {
            Ok(Config { models, forges, search, cache_mib, .. }) => {
                assert!(models.providers.is_empty() && forges.is_empty() && search.is_none() && cache_mib.is_none());
                true
            }
            Err(errors) => {
                assert_shown(&errors.iter().map(Finding::of_error).collect::<Vec<_>>());
                false
            }
        }
    });
}
