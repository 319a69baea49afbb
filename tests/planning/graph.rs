//! `moot graph`.

use super::BUILT_INS;
use crate::support::{RunResult, Sandbox, tool_path};

const NESTED: &str = r##"
    formation read { input topic string; agent look { prompt "Read {{ topic }}." } }
    workflow nested {
        action change change.load
        command quick default=#true { print #"{{ change.title }}"# when=#"change.title != '<b>"\\&amp;`'"# }
        command deep {
            let paths "change.files | pluck('path')"
            each reads in=$paths as=path { call one read topic=$path }
            agent other change=$change { prompt "Sum up." }
            print "{{ change.title }} {{ reads }} {{ other }}"
        }
    }"##;

fn graph(words: &[&str]) -> RunResult {
    let sandbox = Sandbox::new();
    sandbox.moot(&[&["graph", &sandbox.workflow(NESTED)], words].concat())
}

#[test]
fn blocks_nest_and_edges_that_others_imply_are_left_out() {
    let expected = "nested deep
├─ change: change.load
├─ reads: each in paths  ← change
│  └─ one: call read
│     └─ look: agent
├─ other: agent  ← change
└─ print  ← reads, other
";
    assert_eq!(graph(&["deep"]).exits(0).stdout, expected);
    graph(&["deep", "--all-steps"]).prints("paths: let  ← change").prints("each in paths  ← paths");
    graph(&[]).prints("nested quick\n").prints("nested deep\n");
    graph(&["dep"]).exits(2).prints_error("did you mean `deep`?");
}

#[test]
fn a_label_stays_text_in_each_format() {
    graph(&["quick", "--format", "dot"]).exits(0).prints(r#"'<b>\"\\\\&amp;amp;`'"#);
    graph(&["quick", "--format", "mermaid"]).exits(0).prints("'#60;b#62;#34;#92;#92;#38;amp#59;#96;'");
}

#[test]
fn every_built_in_workflow_fits_the_size_that_mermaid_draws() {
    for words in BUILT_INS {
        assert!(Sandbox::new().moot(&["graph", words[0], "--format", "mermaid"]).exits(0).stdout.len() < 50_000);
    }
}

#[test]
fn graphviz_reads_every_built_in_workflow_without_a_warning() {
    let sandbox = Sandbox::new();
    let Some(dot) = tool_path("MOOT_TEST_DOT") else { return };
    for words in BUILT_INS {
        sandbox.write("graph.dot", sandbox.moot(&["graph", words[0], "--format", "dot"]).exits(0).stdout);
        let drawn = RunResult::from(sandbox.program(&dot).args(["-Tsvg", "graph.dot"]).output().unwrap());
        assert_eq!(drawn.exits(0).prints(": agent").stderr, "");
    }
}
