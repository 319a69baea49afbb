//! Tests of the problems and facts that the checker finds.

use super::Syntax::Expression;
use super::*;

#[test]
fn a_misspelling_is_pointed_at_with_the_likely_name() {
    Workflow::new().refuses(Expression, &[
        "chnage.files => chnage: unknown name `chnage` (did you mean `change`?)",
        "change.head.nmae => nmae: `{name, sha}` has no field `nmae` (did you mean `name`?)",
        "rows | lenght => lenght: unknown filter `lenght` (did you mean `length`?)",
        "said is startswith('a') => startswith: unknown test `startswith` (did you mean `startingwith`?)",
        "rows | sort(atribute='line') => atribute: `sort` takes no `atribute=` (did you mean `attribute`?)",
        "rnage(3) => rnage: unknown function `rnage` (did you mean `range`?)",
        "personas['shdaow'] => 'shdaow': `[persona]` has no field `shdaow` (did you mean `shadow`?)",
        "rows.path => path: `[row]` has no field `path` (its items have: write `| pluck('path')`)",
        "not args.no-verify => args.no-verify: `args.no-verify` is a subtraction (a hyphen in a name reads as `_`: write `args.no_verify`)",
        "$personas.hunt-dog => personas.hunt-dog: ",
        "said.startswith('a') => startswith: values have no methods such as `startswith` (write `is startingwith(…)`)",
        "length(rows) => length: `length` is a filter",
    ]);
}

#[test]
fn field_names_in_filters_are_checked() {
    Workflow::new().refuses(
        Expression,
        &[
            "rows | selectattr('typo') => typo: `row` has no field `typo`",
            "rows | map(attribute='who.nam') => nam: `persona` has no field `nam`",
            "rows | sort(attribute='path, lin') => 'path, lin': `row` has no field `lin`",
            "rows | groupby('pth') => pth: ",
            "rows | pluck('who.facts.rol') => rol: ",
            "rows | group('by.0.x') => x: `string` has no field `x`",
            "rows | where(pth='a') => pth: ",
            "rows | map('uper') => 'uper': unknown filter `uper`",
            "rows | selectattr('line', 'od') => 'od': unknown test `od`",
            "change.files | merge => change.files: `merge` needs findings, but `file` has no `quote`",
            "rows | matching('a/[') => 'a/[': `a/[` is not a valid glob",
            "said | date('%!') => '%!': ",
            "rows | pluck => pluck: `pluck` needs its `path` (`pluck(path)`: That field",
            "rows | ranked(1) => 1: too many arguments for `ranked`",
        ],
    );
}

#[test]
fn what_can_be_none_needs_a_guard() {
    Workflow::new().refuses(
        Expression,
        &[
            "post.url => post: `post` can be none here (guard it with `post and …`",
            "nothing.x => nothing: `nothing` is none here",
            "post or post.url => post: ",
            "(rows | first).path => rows | first: ",
            "rows[0].line + 1 => rows[0].line: ",
            "rows[0].line > 1 => rows[0].line: ",
            "post and post.tags | length => post.tags: ",
            "post and 'a' in post.tags => post.tags: ",
            "rows[0].fix | upper => rows[0].fix: ",
            "(post or skipped) and post.url => post: ",
            "rows | sum(attribute='line') => 'line': ",
        ],
    );
}

#[test]
fn guards_narrow() {
    Workflow::new().gives(
        Expression,
        &[
            "post and post.url => u",
            "skipped and skipped.url => none",
            "not skipped or skipped.url => true",
            "skipped.url if skipped else 'no' => no",
            "'no' if post is none else post.url => u",
            "post != none and post.url == 'u' => true",
            "post is defined and post.tags and post.tags | length => none",
            "(skipped or {'url': 'other'}).url => other",
            "(post or skipped) and not skipped and post.url => u",
            "rows[0].line and rows[ 0 ].line + 1 => 2",
            "rows and post.url => u",
            "rows | length > 0 and (rows | first).quote => new",
            "nothing and nothing.x.y + 1 => none",
            "rows | selectattr('line') | sum(attribute='line') => 4",
            "[post, skipped] | select | map(attribute='url') | map('upper') | join => U",
        ],
    );
}

#[test]
fn a_comparison_that_cannot_mean_what_it_says_is_refused() {
    Workflow::new().refuses(Expression, &[
        "verdict == 'blok' => 'blok': `blok` is not a value of `one-of(block, pass)` (did you mean `block`?)",
        "verdict in ['pass', 'fail'] => 'fail': ",
        "score != 4 => 4: ",
        "who == 'shdaow' => 'shdaow': `shdaow` is not a value of `persona` (did you mean `shadow`?)",
        "'hermt' not in crew => 'hermt': ",
        "rows | where(severity=['Nit', 'nit']) => 'nit': ",
        "rows | selectattr('severity', 'eq', 'Big') => 'Big': ",
        "rows | at_least('Bloker') => 'Bloker': ",
        "rows | with(severity='Big') => 'Big': ",
        "count('REFUTE') == 2 => 'REFUTE': ",
        "args.n == '3' => args.n == '3': `int` never equals `string`",
        "rows | where(in_diff='true') => in_diff='true': `bool` never equals `string`",
        "'a' > 1 => 'a' > 1: cannot order `string` and `int`",
        "rows > 0 => rows > 0: cannot order `[row]` and `int` (count",
        "verdict < 'pass' => verdict: this would order",
        "rows[0].severity >= 'Nit' => rows[0].severity: this would order `grade` by the alphabet (use `at_least`",
        "rows | sort(attribute='severity') => 'severity': this would order",
        "said + 1 => said + 1: cannot add `string` and `int` (join texts with `~`)",
        "change | length => change: `length` needs a list, a text or a record, but `change` is `change` (did you mean `change.files`?)",
    ]);
}

#[test]
fn bad_syntax_has_a_hint() {
    let workflow = Workflow::new();
    workflow.refuses(Expression, &["rows && post => &: ", "1 / 0 + 1 // 0 => ", "rows }} => }}: unexpected `}}`"]);
    for (source, hint) in [("{{ rows }}", "no `{{ }}`"), ("$rows and post", "whole string"), ("args.n = 3", "`==`")] {
        assert!(workflow.check(source, Expression).problems[0].hint.as_ref().unwrap().contains(hint), "{source}");
    }
}

#[test]
fn one_pass_reports_every_problem() {
    let checked = Workflow::new().check("a.b.c + rows | nope(b) + change.x", Expression);
    let spans: Vec<_> = checked.problems.iter().map(|problem| problem.span.clone()).collect();
    assert_eq!((spans, checked.ty), (vec![0..1, 15..19, 20..21, 32..33], Type::Any));
}

#[test]
fn a_long_chain_is_refused_before_it_overflows_the_stack() {
    let workflow = Workflow::new();
    let nested = format!("{}1{}", "(".repeat(100), format!("{}, 1)", "+1".repeat(200)).repeat(100));
    for source in
        ["1+".repeat(20_000) + "1", "not ".repeat(20_000) + "1", "loose".to_owned() + &".a".repeat(20_000), nested]
    {
        assert!(workflow.check(&source, Expression).problems[0].message.contains("limit of 500"));
    }
    let branches = format!("{{% if 1 %}}{}{{% endif %}}", "{% elif 1 %}".repeat(20_000));
    assert!(workflow.check(&branches, Syntax::Template).problems[0].message.contains("limit of 100"));
    assert_eq!(workflow.run(&("args.n+".repeat(120) + "1"), Expression).unwrap(), Value::from(361));
    assert_eq!(workflow.run(&("not ".repeat(490) + "rows"), Expression).unwrap(), Value::from(true));
    assert_eq!(workflow.run(&format!("[{}] | length", "1,".repeat(20_000)), Expression).unwrap(), Value::from(20_000));
}

#[test]
fn a_condition_written_twice_is_one_fact() {
    let workflow = Workflow::new();
    let truth = |source| workflow.check(source, Expression).if_true;
    let falsity = |source| workflow.check(source, Expression).if_false;
    assert!(truth("rows and (verdict=='pass')").implies(&truth("\"pass\" == verdict")));
    assert!(falsity("not rows or verdict != 'pass'").implies(&truth("verdict == 'pass' and rows")));
    assert!(truth("$rows").implies(&truth("post or rows")));
    assert!(truth("rows").implies(&Facts::truth_of("rows")));
    assert!(!truth("post or rows").implies(&truth("rows")));
    assert!(!truth("verdict == 'pass'").implies(&truth("verdict == 'block'")));
    assert!(!truth("rows and post").forgetting("rows").implies(&truth("rows")));
}

#[test]
fn it_tells_what_an_expression_uses() {
    let checked = Workflow::new().check("args.n or args['no_verify'] and rows[0] | pprint", Expression);
    let args = Use { name: "args".into(), fields: Some(vec!["n".into(), "no_verify".into()]) };
    assert_eq!(checked.uses, [args, Use { name: "rows".into(), fields: None }]);
    let rest = Logic::And(Logic::Other.into(), Logic::Other.into());
    assert_eq!(checked.logic, Logic::Or(Logic::Path(vec!["args".into(), "n".into()]).into(), rest.into()));
    assert_eq!(checked.constant, None);
    assert_eq!(Workflow::new().check("{{ 1 + 2 }}", Syntax::Text).constant, Some(3.into()));
}

/// Random token soup never panics, and what passes the check yields a value of its type.
#[test]
fn what_passes_the_check_has_its_type() {
    let atoms = "rows,rows[0],post,skipped,who,crew,verdict,score,args.n,said,nothing,loose.a,loose.b,'shadow','é',1,2.5,none,true,[],{'url': 1},personas,change.files";
    let forms = "(# and #);(# or #);(not #);(# if # else #);(# if #);(# == #);((#) not in (#));(# < #);(# + #);(# ~ #);(# * #);-#;#.url;#.path;#[#];#[1:];[#, #];{'url': #};(#|first);(#|default(#));(#|pluck('url'));(#|where(url=#));(#|with(url=#));(#|select);(#|max);(#|list);(#|group('path'));(# is eq #);(#|without(#));(#|length);(#|reverse);(#|unique);(#|items);(#|chain(#));(#|int);# #";
    let atoms: Vec<_> = atoms.split(',').collect();
    let forms: Vec<_> = forms.split(';').collect();
    let workflow = Workflow::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut ran = 0;
    let mut wrong = Vec::new();
    for _ in 0..5_000 {
        let mut source = "#".to_owned();
        for _ in 0..random.usize(1..4) {
            source = source.replacen('#', random.choice(&forms).unwrap(), 1);
        }
        while source.contains('#') {
            source = source.replacen('#', random.choice(&atoms).unwrap(), 1);
        }
        let checked = workflow.check(&source, Expression);
        if checked.problems.is_empty() {
            let names = workflow.names.iter().map(|(name, (_, value))| ((*name).into(), value.clone())).collect();
            let Ok(value) = checked.compiled.evaluate(names) else { continue };
            ran += 1;
            if checked.ty.conform(value.clone()).is_err() {
                wrong.push(format!("{source} is no `{}`", checked.ty));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(ran > 1_000, "{ran}");
}
