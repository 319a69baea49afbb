//! Random documents, held against the `kdl` crate's reading of them.

use fastrand::Rng;
use kdl::KdlDocument;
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

struct Writer {
    random: Rng,
    text: String,
    comments: usize,
}

impl Writer {
    /// Each `@` becomes a comment's own number.
    fn any(&mut self, choices: &[&str]) {
        let choice = self.random.choice(choices).unwrap();
        self.comments += usize::from(choice.contains('@'));
        self.text += &choice.replace('@', &format!("<{}>", self.comments));
    }

    fn space(&mut self) {
        self.any(&[" ", " ", " ", "  ", "    ", "\t", "\u{a0}", " /* @ /* \n */ */ ", " \\\n", " \\ // @\n  "]);
    }

    fn nodes(&mut self, depth: usize) {
        for _ in 0..self.random.usize(..5) {
            self.any(&["", "", " ", "  ", "\t", "\n\n", "// @ \n", "/* @ */"]);
            self.any(&["", "", "", "", "/-", "/- ", "(t)", "( t ) "]);
            self.any(&NAMES);
            for _ in 0..self.random.usize(..4) {
                self.space();
                self.any(&["", "", "k=", "k = ", "/-", "/- k=", "(t)", "k=(t) "]);
                self.any(&[&NAMES[..], &VALUES].concat());
            }
            if depth > 0 && self.random.bool() {
                self.any(&[" {", " {\n", " { // @\n", " /-{", "  {\n\n"]);
                self.nodes(depth - 1);
                self.any(&["}", "  }"]);
            }
            self.any(&["\n", "\n", ";", "; ", ";\n", " // @\n", "\n\n\n", "\u{2028}"]);
        }
    }
}

/// Names, types and values, with nothing of how they were written. The crate refuses some valid KDL, as `/-a;`.
fn meaning(text: &str) -> Option<String> {
    let mut document = KdlDocument::parse_v2(text).ok()?;
    document.clear_format_recursive();
    document.autoformat_no_comments();
    Some(document.to_string())
}

#[test]
fn formatting_is_stable_and_keeps_the_document_and_its_comments() {
    let write = |seed| {
        let mut writer = Writer { random: Rng::with_seed(seed), text: String::new(), comments: 0 };
        writer.nodes(3);
        writer.text
    };
    let sandbox = Sandbox::new();
    let documents = (0..300).map(write).collect::<Vec<_>>();
    for (seed, document) in documents.iter().enumerate() {
        sandbox.write(format!("{seed}.kdl"), document);
    }
    assert!(sandbox.moot(&["fmt", "."]).exits(0).stdout.lines().count() > 200);
    sandbox.moot(&["fmt", "--check", "."]).exits(0);
    let aside = Regex::new(r"<\d+>|\*/|/-").unwrap();
    let asides = |text: &str| aside.find_iter(text).map(|found| found.as_str().to_owned()).collect::<Vec<_>>();
    let mut compared = 0;
    for (seed, before) in documents.iter().enumerate() {
        let after = sandbox.read(format!("{seed}.kdl"));
        if let Some(meant) = meaning(before) {
            assert_eq!(meaning(&after), Some(meant), "seed {seed}:\n{before}\n{after}");
            compared += 1;
        }
        assert_eq!(asides(&after), asides(before), "seed {seed}");
    }
    assert!(compared > 100, "only {compared} documents were compared");
}
