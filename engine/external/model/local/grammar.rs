//! Converts a JSON Schema to a Lark grammar for llguidance.
//!
//! The grammar is stricter than the schema, because small models loop. Every string, number and list is bounded,
//! whitespace is fixed, and a citation must quote a real line of the file that it names.

use indexmap::IndexSet;
use serde_json::Value as Json;

use crate::external::model::Citable;

const CITATION: [&str; 3] = ["path", "quote", "line"];
const MAX_NUMBER: u64 = 1_000_000_000;
/// Only the start of a longer line can be quoted.
const MAX_QUOTE_BYTES: usize = 160;
/// A line with fewer letters and digits, such as `} else {`, is too trivial to quote.
const MIN_QUOTE_ALPHANUMERICS: usize = 6;

/// `CHARACTER` and `GAP` match JSON-escaped text. Any whitespace is a gap, so that words are counted as in validation.
const TERMINALS: &str = r#"
CHARACTER: /[^\s"\\\x00-\x1F\x7F]|\\["\\]/
WORD: CHARACTER{1,40}
GAP: " " | /(\\n){1,2}( {1,16}|(\\t){1,4})?/
"#;

/// The limits that apply where the schema sets none.
#[derive(Clone, Copy)]
pub struct Caps {
    pub words: u64,
    pub items: u64,
    /// Whether the limits also apply where the schema allows more.
    pub is_strict: bool,
}

impl Caps {
    fn bound(self, cap: u64, asked: Option<u64>) -> u64 {
        asked.filter(|&asked| asked < cap || !self.is_strict).unwrap_or(cap)
    }
}

pub fn lark(schema: &Json, citable: &[Citable], caps: Caps) -> String {
    let mut grammar = Grammar { citable, caps, rules: IndexSet::new(), terminals: IndexSet::new() };
    let start = grammar.value(schema);
    let rules = grammar.rules.iter().enumerate().map(|(index, body)| format!("r{index}: {body}\n"));
    let terminals = grammar.terminals.iter().enumerate().map(|(index, body)| format!("T{index}: {body}\n"));
    format!("start: {start}\n{}{TERMINALS}", rules.chain(terminals).collect::<String>())
}

struct Grammar<'a> {
    citable: &'a [Citable],
    caps: Caps,
    rules: IndexSet<String>,
    terminals: IndexSet<String>,
}

impl Grammar<'_> {
    fn rule(&mut self, body: String) -> String {
        format!("r{}", self.rules.insert_full(body).0)
    }

    fn terminal(&mut self, body: String) -> String {
        format!("T{}", self.terminals.insert_full(body).0)
    }

    fn value(&mut self, schema: &Json) -> String {
        if let Some(alternatives) = schema["anyOf"].as_array() {
            let alternatives: Vec<_> = alternatives.iter().map(|alternative| self.value(alternative)).collect();
            return self.rule(alternatives.join(" | "));
        }
        if let Some(values) = schema["enum"].as_array() {
            return self.terminal(one_of(values.iter().cloned()));
        }
        match schema["type"].as_str() {
            Some("object") => self.object(schema),
            Some("array") => self.list(schema),
            Some("integer") => self.number(schema, ""),
            Some("number") => self.number(schema, r"(\.[0-9]{1,4})?"),
            Some("boolean") => self.terminal(one_of([true, false])),
            Some("null") => literal("null"),
            _ => self.string(schema),
        }
    }

    fn number(&mut self, schema: &Json, fraction: &str) -> String {
        let max = schema["maximum"].as_u64().unwrap_or(MAX_NUMBER);
        let lower = below(max).into_iter().chain([format!("-({})", below(MAX_NUMBER).join("|"))]);
        self.terminal(format!("/{max}|({}){fraction}/", lower.collect::<Vec<_>>().join("|")))
    }

    fn string(&mut self, schema: &Json) -> String {
        let characters = schema["maxLength"].as_u64();
        let words = self.caps.bound(self.caps.words, schema["x-words"].as_u64().or(characters));
        let mut text = format!("WORD {}", repeat("GAP WORD", 0, words.saturating_sub(1)));
        if let Some(characters) = characters {
            text = format!(r"({text}) & /([^\\]|\\.){{0,{characters}}}/");
        }
        self.terminal(format!(r#""\"" ({text})? "\"""#))
    }

    fn list(&mut self, schema: &Json) -> String {
        let min = schema["minItems"].as_u64().unwrap_or(0);
        let max = self.caps.bound(self.caps.items, schema["maxItems"].as_u64()).max(min);
        if max == 0 {
            return literal("[]");
        }
        let item = self.value(&schema["items"]);
        let items = format!("{item} {}", repeat(&format!(r#"", " {item}"#), min.saturating_sub(1), max - 1));
        self.rule(format!(r#""[" ({items}){} "]""#, if min == 0 { "?" } else { "" }))
    }

    /// A citation's fields come last, because a small model picks a better line after describing the problem.
    fn object(&mut self, schema: &Json) -> String {
        let fields = &schema["properties"];
        let cites = CITATION.iter().all(|name| fields.get(name).is_some());
        let free =
            fields.as_object().into_iter().flatten().filter(|(name, _)| !(cites && CITATION.contains(&name.as_str())));
        let mut members: Vec<_> = free.map(|(name, field)| member(name, &self.value(field))).collect();
        if cites {
            match self.place(allows_null(&fields["path"])) {
                Some(place) => members.push(place),
                None => members.extend(["path", "quote"].map(|name| member(name, &self.value(&fields[name])))),
            }
            members.push(member("line", &self.value(&fields["line"])));
        }
        self.rule(format!(r#""{{" {} "}}""#, members.join(r#" ", " "#)))
    }

    /// The rule for the members `path` and `quote`. `None` if there is nothing to quote.
    fn place(&mut self, path_may_be_null: bool) -> Option<String> {
        let mut places = Vec::new();
        for Citable { path, lines } in self.citable {
            let quotes = quotable(lines);
            if !quotes.is_empty() {
                let path = path.as_deref().or((!path_may_be_null).then_some(""));
                let quote = member("quote", &self.terminal(one_of(quotes)));
                places.push(format!(r#"{} ", " {quote}"#, one_of([path])));
            }
        }
        (!places.is_empty()).then(|| member("path", &self.rule(places.join(" | "))))
    }
}

/// The non-trivial lines, or all non-blank lines if every line is trivial.
fn quotable(lines: &[String]) -> IndexSet<&str> {
    let lines = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let lines = lines.map(|line| line.split_at(line.floor_char_boundary(MAX_QUOTE_BYTES)).0);
    let (substantial, trivial): (IndexSet<_>, IndexSet<_>) = lines.partition(|line| {
        line.chars().filter(|character| character.is_alphanumeric()).count() >= MIN_QUOTE_ALPHANUMERICS
    });
    if substantial.is_empty() { trivial } else { substantial }
}

fn allows_null(schema: &Json) -> bool {
    schema["anyOf"].as_array().is_some_and(|choices| choices.iter().any(|choice| choice["type"] == "null"))
}

/// Patterns that together match the whole numbers from 0 up to `bound`, but not `bound` itself.
fn below(bound: u64) -> Vec<String> {
    let digits = bound.to_string();
    let shorter = (digits.len() > 1).then(|| format!("0|[1-9][0-9]{{0,{}}}", digits.len() - 2));
    let as_long = digits.bytes().enumerate().filter_map(|(at, digit)| {
        let lowest = if at == 0 && digits.len() > 1 { b'1' } else { b'0' };
        let same = &digits[..at];
        let rest = "[0-9]".repeat(digits.len() - at - 1);
        (digit > lowest).then(|| format!("{same}[{}-{}]{rest}", char::from(lowest), char::from(digit - 1)))
    });
    shorter.into_iter().chain(as_long).collect()
}

fn repeat(what: &str, min: u64, max: u64) -> String {
    if max == 0 { String::new() } else { format!("({what}){{{min},{max}}}") }
}

fn member(name: &str, value: &str) -> String {
    format!("{} {value}", literal(&format!("{}: ", Json::from(name))))
}

fn one_of(values: impl IntoIterator<Item = impl Into<Json>>) -> String {
    values.into_iter().map(|value| literal(&value.into().to_string())).collect::<Vec<_>>().join(" | ")
}

/// A Lark string literal. These are JSON strings, except that they cannot hold a raw DEL.
fn literal(text: &str) -> String {
    Json::from(text).to_string().replace('\x7f', "\\u007f")
}

#[cfg(test)]
mod tests {
    use llguidance::api::TopLevelGrammar;
    use llguidance::toktrie::ApproximateTokEnv;
    use llguidance::{Matcher, ParserFactory};
    use serde_json::json;

    use super::*;

    const CAPS: Caps = Caps { words: 3, items: 2, is_strict: false };

    fn matcher(schema: &Json, citable: &[Citable]) -> Matcher {
        let factory = ParserFactory::new_simple(&ApproximateTokEnv::single_byte_env()).unwrap();
        let parser = factory.create_parser(TopLevelGrammar::from_lark(lark(schema, citable, CAPS))).unwrap();
        Matcher::new(Ok(parser))
    }

    fn accepts(schema: &Json, citable: &[Citable], text: &str) -> bool {
        let mut matcher = matcher(schema, citable);
        let bytes = text.bytes().map(u32::from).collect::<Vec<_>>();
        matcher.try_consume_tokens(&bytes).unwrap() == bytes.len() && matcher.is_accepting().unwrap()
    }

    fn object(properties: Json) -> Json {
        let required: Vec<_> = properties.as_object().unwrap().keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    fn citation() -> Json {
        let optional = |kind| json!({"anyOf": [{"type": kind}, {"type": "null"}]});
        object(json!({"path": optional("string"), "line": optional("integer"), "quote": {"type": "string"}}))
    }

    fn evidence() -> Vec<Citable> {
        let citable = |path: Option<&str>, lines: &[&str]| Citable {
            path: path.map(String::from),
            lines: lines.iter().map(ToString::to_string).collect(),
        };
        vec![
            citable(Some("a.rs"), &["    let first = 1;\r", "}", ""]),
            citable(Some("b \"é\".rs"), &["say(\"hello\\n\",\t'\x7f') /* | */"]),
            citable(Some("empty.rs"), &[" "]),
            citable(None, &["exit 1"]),
        ]
    }

    #[test]
    fn a_quote_is_a_whole_line_of_the_path_that_it_follows() {
        let text = |path: Json, quote: &str| format!(r#"{{"path": {path}, "quote": {}, "line": 1}}"#, json!(quote));
        let cites = |path, quote| accepts(&citation(), &evidence(), &text(path, quote));
        assert!(cites(json!("a.rs"), "let first = 1;"));
        assert!(cites(json!("b \"é\".rs"), "say(\"hello\\n\",\t'\x7f') /* | */"));
        assert!(cites(Json::Null, "exit 1"));
        for (path, quote) in [("a.rs", "exit 1"), ("a.rs", "let first"), ("a.rs", "}"), ("c.rs", "let first = 1;")] {
            assert!(!cites(json!(path), quote), "{path}: {quote}");
        }
        assert!(accepts(&citation(), &[], &text(json!("c.rs"), "anything")));
    }

    #[test]
    fn the_schemas_bounds_replace_the_caps() {
        for (schema, longest, too_long) in [
            (json!({"type": "string"}), r#""a b\nc""#, r#""a b c d""#),
            (json!({"type": "string", "x-words": 4}), r#""a b c d""#, r#""a b c d e""#),
            (json!({"type": "string", "x-words": 1}), r#""a""#, r#""a b""#),
            (json!({"type": "string", "maxLength": 4}), r#""é\" c""#, r#""ab cd""#),
            (json!({"type": "array", "items": {"type": "integer"}}), "[1, 2]", "[1, 2, 3]"),
            (json!({"type": "array", "items": {"type": "integer"}, "maxItems": 3}), "[1, 2, 3]", "[1, 2, 3, 4]"),
        ] {
            assert!(accepts(&schema, &[], longest), "{schema}");
            assert!(!accepts(&schema, &[], too_long), "{schema}");
        }
    }

    #[test]
    fn a_number_stays_within_its_maximum() {
        for max in [0, 1, 10, 205] {
            let schema = json!({"type": "number", "maximum": max});
            for number in [-3.0, 0.0, 0.5, 1.0, 1.5, 9.0, 10.0, 11.0, 99.5, 199.0, 204.25, 205.0, 205.5, 210.0] {
                assert_eq!(accepts(&schema, &[], &number.to_string()), number <= f64::from(max), "{number} of {max}");
            }
        }
    }

    #[test]
    fn any_choice_of_tokens_ends_in_a_valid_answer() {
        let schema = object(json!({
            "cited": {"type": "array", "items": citation(), "minItems": 1},
            "grade": {"type": "string", "enum": ["a", "ab", "\""]},
            "numbers": {"type": "array", "items": {"type": "number"}, "maxItems": 3},
            "sure": {"type": "boolean"},
            "text": {"type": "string", "maxLength": 9},
            "nothing": object(json!({})),
        }));
        let validator = jsonschema::validator_for(&schema).unwrap();
        let start = matcher(&schema, &evidence());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let mut matcher = start.clone();
            let mut text = Vec::new();
            while !matcher.is_stopped() {
                let byte = random.choice(matcher.compute_mask().unwrap().to_list()).unwrap();
                matcher.consume_token(byte).unwrap();
                text.push(u8::try_from(byte).unwrap());
            }
            assert!(validator.is_valid(&serde_json::from_slice(&text).unwrap()), "{}", text.escape_ascii());
        }
    }
}
