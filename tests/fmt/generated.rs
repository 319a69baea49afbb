//! Formats generated documents, and compares how the `kdl` crate reads them before and after.

use kdl::KdlDocument;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;

use crate::support::Sandbox;

const NAMES: [&str; 6] = ["a", "long-name", "é😀", "\"two words\"", "#\"r\\w\"#", "-"];
const VALUES: [&str; 9] = [
    "1_000",
    "-0x1F",
    "2.5e-3",
    "#null",
    "\"a; {b} // c /* d\"",
    "\"a \\\n   b\\\"\"",
    "\"\"\"\n\t  one \\\n two\n\n\t   three  \n\t \"\"\"",
    "##\"\"\"\n    \"\"\"#\n  \n  \"\"\"##",
    "\"\"\"\nflush\n\"\"\"",
];
const SPACES: [&str; 10] = [" ", " ", " ", "  ", "    ", "\t", "\u{a0}", " /* @ /* \n */ */ ", " \\\n", " \\ // @\n  "];

fn one_of(choices: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    select(choices.to_vec()).prop_map(String::from)
}

/// Nodes whose blocks nest at most `depth` deep. Each comment holds an `@`.
fn nodes(depth: usize) -> BoxedStrategy<String> {
    let key = one_of(&["", "", "k=", "k = ", "/-", "/- k=", "(t)", "k=(t) "]);
    let entry = [one_of(&SPACES), key, one_of(&[&NAMES[..], &VALUES].concat())].prop_map(|parts| parts.concat());
    let mut block = Just(String::new()).boxed();
    if depth > 0 {
        let open = one_of(&[" {", " {\n", " { // @\n", " /-{", "  {\n\n"]);
        let braced = [open.boxed(), nodes(depth - 1), one_of(&["}", "  }"]).boxed()].prop_map(|parts| parts.concat());
        block = prop_oneof![block, braced].boxed();
    }
    let node = [
        one_of(&["", "", " ", "  ", "\t", "\n\n", "// @ \n", "/* @ */"]).boxed(),
        one_of(&["", "", "", "", "/-", "/- ", "(t)", "( t ) "]).boxed(),
        one_of(&NAMES).boxed(),
        vec(entry, 0..4).prop_map(|entries| entries.concat()).boxed(),
        block,
        one_of(&["\n", "\n", ";", "; ", ";\n", " // @\n", "\n\n\n", "\u{2028}"]).boxed(),
    ];
    vec(node, 0..5).prop_map(|nodes| nodes.concat().concat()).boxed()
}

/// Replaces each `@` with its own number, so that a lost or moved comment is noticed.
fn number_comments(text: String) -> String {
    text.split_inclusive('@').enumerate().map(|(index, part)| part.replace('@', &format!("<{index}>"))).collect()
}

/// The document's names, types and values without their layout. The crate rejects some valid KDL, such as `/-a;`.
fn meaning(text: &str) -> Option<String> {
    let mut document = KdlDocument::parse_v2(text).ok()?;
    document.clear_format_recursive();
    document.autoformat_no_comments();
    Some(document.to_string())
}

#[test]
fn formatting_is_stable_and_keeps_the_document_and_its_comments() {
    // The documents are drawn first, so that one run of `moot fmt` serves them all.
    let strategy = nodes(3).prop_map(number_comments);
    let mut runner = TestRunner::deterministic();
    let documents: Vec<String> = (0..300).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let sandbox = Sandbox::new();
    for (index, document) in documents.iter().enumerate() {
        sandbox.write(format!("{index}.kdl"), document);
    }
    assert!(sandbox.moot(&["fmt", "."]).exits(0).stdout.lines().count() > 200);
    sandbox.moot(&["fmt", "--check", "."]).exits(0);
    let aside = Regex::new(r"<\d+>|\*/|/-").unwrap();
    let asides = |text: &str| aside.find_iter(text).map(|found| found.as_str().to_owned()).collect::<Vec<_>>();
    let mut compared = 0;
    for (index, before) in documents.iter().enumerate() {
        let after = sandbox.read(format!("{index}.kdl"));
        if let Some(meant) = meaning(before) {
            assert_eq!(meaning(&after), Some(meant), "document {index}:\n{before}\n{after}");
            compared += 1;
        }
        assert_eq!(asides(&after), asides(before), "document {index}");
    }
    assert!(compared > 100, "only {compared} documents were compared");
}
