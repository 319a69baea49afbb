//! Completion, hover and definitions.

use std::fs;

use serde_json::{Value, json};
use url::Url;

use super::client::{CURSOR, Client, start};

const LIBRARY: &str = r#"shape review { notes "[finding]"; summary string about="In short" }
lane tech-debt { prompt p }
formation read { input change change; input focus string default=x; result ok=#true }
"#;
const PARTS: &str = "\n{% macro row(item) %}{{ item }}{% endmacro %}";

fn client() -> Client {
    Client::new(&[("lib.kdl", LIBRARY), ("parts/rows.md", PARTS)])
}

/// A workflow whose last line and block are still being typed.
fn typing(line: &str) -> String {
    let above = "flag deep\naction change change.load\nagent look returns=review { prompt p }";
    format!("import \"lib.kdl\"\nworkflow w {{\n{above}\n{line}")
}

fn labels(items: &Value) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().into()).collect()
}

#[test]
fn completion_offers_what_can_stand_in_a_half_typed_file() {
    let cases: &[(&str, &[&str], &str)] = &[
        ("ag▮", &["agent", "vote", "flag"], "shape"),
        ("}\n▮", &["shape", "import"], "agent"),
        ("vote v on=$look.notes { ▮", &["voter", "options", "drop"], "agent"),
        ("agent a model=large ▮", &["returns=", "persona=", "when="], "model="),
        ("agent a \\\n  re▮ {", &["returns="], "agent"),
        ("agent a effort=▮", &["low", "high"], "large"),
        ("agent a model=▮", &["large", "small"], "low"),
        ("agent a tools=▮", &["read", "edit"], "low"),
        ("agent a on-fail=▮", &["continue"], "low"),
        ("agent a lane=▮", &["tech-debt"], "review"),
        ("agent a returns=▮", &["review", "finding"], "tech-debt"),
        ("agent a change=▮", &["$change"], "$look"),
        ("confirm c always-ask=▮", &["#true"], "low"),
        ("action a change.▮", &["change.load", "forge.comment"], "read"),
        ("action a change.load ▮", &["target=", "timeout="], "body="),
        ("call c ▮", &["read"], "change.load"),
        ("call c read change=$change ▮", &["focus="], "change="),
        ("each e in=$▮", &["look", "args"], "e"),
        ("each e in=$look.▮", &["notes", "summary"], "look"),
        ("stop when=args.▮", &["deep"], "look"),
        ("stop when=\"not (lanes.▮", &["tech_debt"], "look"),
        ("print \"😀 {{ look.notes[0].▮", &["severity", "path"], "notes"),
        ("print \"{{ look.notes | ▮ }} more\"", &["ranked", "length"], "look"),
        ("print \"{{ look.summary is ▮", &["startingwith"], "ranked"),
        ("print \"\"\"\n  {% for note in look.notes %}\n  {{ no▮\n  \"\"\"", &["note", "look"], "ranked"),
        ("oops = [\nlet broken \"a +\nprint \"{{ look.▮", &["summary"], "look"),
        ("print file=\"parts/▮", &["rows.md"], "lib.kdl"),
        ("}\nimport \"moot:std/▮\"", &["review.kdl"], "lib.kdl"),
    ];
    let mut client = client();
    for (line, wanted, unwanted) in cases {
        let labels = labels(&client.at("completion", "w.kdl", &typing(line)));
        let has = |label: &&str| labels.iter().any(|it| it == label);
        assert!(wanted.iter().all(has) && !has(unwanted), "{line}: {labels:?}");
    }
    for line in ["// ag▮", "print \"plain wo▮\""] {
        assert_eq!(client.at("completion", "w.kdl", &typing(line)), json!([]), "{line}");
    }
}

#[test]
fn a_completion_replaces_what_is_typed_of_it() {
    let mut client = client();
    for (line, label, from) in [
        ("action a change.l▮", "change.load", "5:9"),
        ("let a look.su▮", "summary", "5:11"),
        ("agent a on-f▮", "on-fail=", "5:8"),
    ] {
        let items = client.at("completion", "w.kdl", &typing(line));
        let item = items.as_array().unwrap().iter().find(|item| item["label"] == label).unwrap();
        assert_eq!(start(&item["textEdit"]["range"]), from, "{line}");
    }
}

#[test]
fn a_template_knows_the_names_of_its_workflow() {
    let mut client = client();
    client.write("w.kdl", &typing("print file=\"t.md\" extra=1\n}"));
    let names = labels(&client.at("completion", "t.md", "{% if look.notes %}{{ ▮"));
    assert!(names.contains(&"look".into()) && names.contains(&"extra".into()), "{names:?}");
    assert_eq!(labels(&client.at("completion", "t.md", "{% import 'parts/rows.md' as p %}{{ p.▮")), ["row"]);
    assert_eq!(labels(&client.at("completion", "t.md", "{% include 'parts/▮")), ["rows.md"]);
    for (text, file, place) in [
        ("{{ lo▮ok.summary }}", "w.kdl", "4:6"),
        ("{% from 'parts/rows.md' import row %}{{ r▮ow(1) }}", "parts/rows.md", "1:9"),
        ("{% include 'parts/ro▮ws.md' %}", "parts/rows.md", "0:0"),
    ] {
        let found = client.at("definition", "t.md", text);
        assert_eq!((&found["uri"], start(&found["range"]).as_str()), (&json!(client.uri(file)), place), "{text}");
    }
}

#[test]
fn hover_gives_types_and_reference_text() {
    let mut client = client();
    for (line, wanted) in [
        ("print \"{{ lo▮ok }}\"", "look: review"),
        ("print \"{{ look.sum▮mary }}\"", "In short"),
        ("let n \"look.notes | at_le▮ast('error')\"", "at_least("),
        ("action a change.lo▮ad", "- `target` `"),
        ("action a change.load tar▮get=branch", "target: "),
        ("call c re▮ad change=$change", "formation read {"),
        ("flag f string fi▮le=#true", "the word names a file"),
        ("confirm c ass▮ume=args.deep", "without asking"),
        ("ga▮te g { case a }", "The first case that holds"),
        ("agent a ret▮urns=review", "The shape that it yields"),
    ] {
        let hover = client.at("hover", "w.kdl", &typing(line));
        assert!(hover["contents"]["value"].as_str().is_some_and(|text| text.contains(wanted)), "{line}: {hover}");
    }
}

/// The words come from the decoder and their texts from the manual, so this fails when the manual lacks one.
#[test]
fn the_manual_explains_every_node() {
    let mut client = client();
    let blocks = ["", "}\n", "vote v {", "agent a {", "gate g {", "}\nformation f {", "}\nlane l {", "}\nscale s {"];
    for block in blocks {
        let items = client.at("completion", "w.kdl", &typing(&format!("{block} {CURSOR}")));
        let unexplained: Vec<_> = items.as_array().unwrap().iter().filter(|it| it["documentation"].is_null()).collect();
        assert!(!labels(&items).is_empty() && unexplained.is_empty(), "in `{block}`: {}", json!(unexplained));
    }
}

#[test]
fn definitions_are_found_across_imports() {
    let mut client = client();
    for (line, file, place) in [
        ("print $lo▮ok.summary", "w.kdl", "4:6"),
        ("print $look.sum▮mary", "lib.kdl", "0:34"),
        ("stop when=args.de▮ep", "w.kdl", "2:5"),
        ("agent a lane=tech-▮debt", "lib.kdl", "1:5"),
        ("let a \"lanes.tech_▮debt\"", "lib.kdl", "1:5"),
        ("}\nshape s { all \"[rev▮iew]\" }", "lib.kdl", "0:6"),
        ("call c re▮ad", "lib.kdl", "2:10"),
        ("call c read fo▮cus=x", "lib.kdl", "2:44"),
        ("print file=\"parts/r▮ows.md\"", "parts/rows.md", "0:0"),
    ] {
        let found = client.at("definition", "w.kdl", &typing(line));
        assert_eq!((&found["uri"], start(&found["range"]).as_str()), (&json!(client.uri(file)), place), "{line}");
    }
}

#[test]
fn a_built_in_definition_opens_as_a_read_only_copy() {
    let mut client = client();
    let found =
        client.at("definition", "w.kdl", "import \"moot:std/review.kdl\" as=std\nworkflow w { call r std.rev▮iew }");
    let path = Url::parse(found["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let line = found["range"]["start"]["line"].as_u64().unwrap();
    assert!(text.lines().nth(line as usize).unwrap().starts_with("formation review"));
    assert!(path.metadata().unwrap().permissions().readonly());
    // Its own relative paths still lead to built-in files.
    client.write(path.to_str().unwrap(), &text);
    assert!(client.errors(path.to_str().unwrap()).is_empty());
}

#[test]
fn no_prefix_of_a_file_stops_the_server() {
    let text = "shape s { a \"[int]\" } /* é */\nworkflow w {\n let n #\"[1, '😀']\"#; /-x \\\n y\n print \"\"\"\n {% if n %}{{ n[0] }}\\n\n \"\"\" k=(t)1\n}";
    let mut client = client();
    for (end, _) in text.char_indices() {
        let typed = format!("{}{CURSOR}", &text[..end]);
        assert!(client.at("completion", "w.kdl", &typed).is_array(), "{typed}");
        client.at("hover", "w.kdl", &typed);
    }
}
