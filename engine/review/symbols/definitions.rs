//! Finds the definitions that a diff touches, by patterns and indentation rather than by parsing.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::review::{ChangedFile, LineKind, Side, Snapshot, encoding};
use crate::util::pattern;

const NOT_CODE: [&str; 10] =
    ["asciidoc", "css", "html", "json", "markdown", "restructuredtext", "text", "toml", "xml", "yaml"];
/// Languages in which no keyword marks a function or method.
const C_LIKE: [&str; 9] = ["c", "cpp", "csharp", "dart", "groovy", "java", "javascript", "objective-c", "typescript"];
/// Words that may precede a `(` in a statement.
const STATEMENT_WORDS: [&str; 20] = [
    "assert",
    "await",
    "case",
    "catch",
    "do",
    "else",
    "for",
    "foreach",
    "function",
    "if",
    "lock",
    "new",
    "return",
    "switch",
    "synchronized",
    "throw",
    "try",
    "using",
    "while",
    "yield",
];

/// The characters of an identifier. Beyond ASCII, that is everything but the usual spaces and punctuation.
const LETTER: &str = r"[0-9A-Za-z_\xC0-\u{1FFF}\u{3040}-\u{10FFFF}]";
const KEYWORD: &str = r#"(?x)
    ^\s* (?: (?: pub(?:\([^)]*\))? | extern(?:\s"\w+")? | @\w+ | abstract | async | case | const | data | declare | default
               | enum | export | final | inline | internal | local | open | override | partial | private | protected
               | public | sealed | static | suspend | typedef | unsafe ) \s+ )*
    (?: class | def | defmacro | defmodule | defp | enum | fn | fun | func | function\*? | interface | macro_rules!
      | mixin | module | object | protocol | record | struct | sub | trait | type | typealias | union ) \s+
    (?: \([^)]*\)\s* | <[^>]*>\s* )? (?: \w+\. )* (?<name> [A-Za-z_]\w* )"#;
const VALUE: &str = r"(?x)
      ^ (?: export\s+ | pub(?:\([^)]*\))?\s+ )? (?: const | final | let | static | val | var ) \s+ (?:mut\s+)?
        (?<name> [A-Za-z_]\w* ) (?: \s*[:=] | \s+[\w.*\[\]]+\s*(?:=|$) )
    | ^\s* (?: pub(?:\([^)]*\))?\s+const | (?:\w+\s+)* (?:static\s+final|public\s+const) \s+\S+ | \#\s*define ) \s+
        (?<member> [A-Z_]\w* )
    | ^ (?<bare> [A-Z][A-Z0-9_]+ ) \s* (?::[^=]+)? =
    | ^ (?<shell> [A-Za-z_]\w* ) \(\) \s* \{";
const FUNCTION: &str = r"(?x)
    ^\s* (?<before> (?: [A-Za-z_] (?: [\w.?\[\]] | :: )* (?:<[^()=]*>\??)? [\s*&]+ )* ) (?:\w+::)*
    (?<name> [A-Za-z_]\w* ) (?:<[^()]*>)? \s* \( (?<after> .* )";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// `None` if the change removes the definition.
    pub line: Option<u32>,
    /// The class or type that the definition is a member of.
    pub owner: Option<String>,
    pub is_function: bool,
    /// The definition is inside a function, so no other code can refer to it.
    pub is_local: bool,
}

pub fn is_code(language: &str) -> bool {
    !NOT_CODE.contains(&language)
}

/// Whether a definition starts on this line.
pub fn defines(line: &str, language: &str) -> bool {
    defined(line, C_LIKE.contains(&language)).is_some()
}

/// The file's language, if the file is handwritten code.
pub fn language_of(file: &ChangedFile) -> Option<&str> {
    file.language.as_deref().filter(|name| !file.generated && is_code(name))
}

/// The name, first line and last line of the innermost definition around each changed line, from the top down.
pub fn spans(text: &str, changed: &HashSet<u32>, language: &str) -> Vec<(String, u32, u32)> {
    let Scan { all, mut touched, ends } = scan(text, changed, language);
    touched.sort_unstable();
    touched.dedup();
    let span = |index: usize| Some((all[index].name.clone(), all[index].line?, ends[index]));
    touched.into_iter().filter_map(span).collect()
}

pub fn all(text: &str, language: &str) -> Vec<Definition> {
    scan(text, &HashSet::new(), language).all
}

/// The innermost definition around each changed line, each once.
pub fn touched(file: &ChangedFile, snapshot: &dyn Snapshot) -> Vec<Definition> {
    let Some(language) = language_of(file) else {
        return Vec::new();
    };
    let [new, old] = [(Side::New, LineKind::Added), (Side::Old, LineKind::Removed)].map(|(side, kind)| {
        let changed = file.lines().filter(|line| line.kind == kind).filter_map(|line| line.number(side)).collect();
        let bytes = snapshot.read(file.path_on(side), side).ok().flatten();
        scan(&bytes.as_deref().and_then(encoding::decode_unless_binary).unwrap_or_default(), &changed, language)
    });
    let lines_now: HashMap<_, _> = new.all.iter().rev().map(|it| ((&it.name, &it.owner), it.line)).collect();
    let as_it_is_now =
        |it: &Definition| Definition { line: lines_now.get(&(&it.name, &it.owner)).copied().flatten(), ..it.clone() };
    let added = new.touched.iter().map(|&index| new.all[index].clone());
    let removed = old.touched.iter().map(|&index| as_it_is_now(&old.all[index]));
    let mut seen = HashSet::new();
    added.chain(removed).filter(|it| seen.insert((it.name.clone(), it.owner.clone()))).collect()
}

#[derive(Default)]
struct Scan {
    all: Vec<Definition>,
    /// The last line of each definition.
    ends: Vec<u32>,
    /// The indexes of the definitions that contain a changed line.
    touched: Vec<usize>,
}

fn scan(text: &str, changed: &HashSet<u32>, language: &str) -> Scan {
    let is_c_like = C_LIKE.contains(&language);
    let mut scan = Scan::default();
    let mut above = 0;
    // The indentation and index of each definition that has not ended.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The type of the Rust `impl` block that has not ended.
    let mut implemented = None;
    let mut is_in_string = false;
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        // The prose of a docstring defines nothing, and its indentation ends nothing.
        let is_prose = is_in_string;
        is_in_string ^= line.matches("\"\"\"").count() % 2 == 1 && !line.contains("'\"\"\"'");
        let code = line.trim_start();
        let indent = line.len() - code.len();
        // These lines have the same indentation as the definition that they belong to.
        let continues = code.starts_with(['{', '}', ')', ']']) || matches!(code.trim_end(), "end" | "where");
        let is_directive = is_c_like && code.starts_with('#') && !code.contains("define");
        let has_ended = |depth: usize| !is_directive && !is_prose && depth >= indent + usize::from(continues);
        while let Some((_, index)) = open.pop_if(|(depth, _)| has_ended(*depth)) {
            scan.ends[index] = above;
        }
        above = number;
        if has_ended(0) {
            implemented = owner_named_in(line).filter(|_| line.starts_with("impl"));
        }
        if let Some(name) = defined(line, is_c_like).filter(|_| !is_prose) {
            let around = open.last().map(|&(_, index)| &scan.all[index]);
            let class = around.filter(|it| !it.is_function && it.name.starts_with(char::is_uppercase));
            let owner = class.map(|it| it.name.as_str()).or(implemented).or_else(|| owner_named_in(line));
            let rest = line.split_once(name).map_or("", |(_, rest)| rest);
            let is_function = rest.contains('(') && !code.split(name).next().is_some_and(|it| it.contains("class "));
            let is_local = around.is_some_and(|it| it.is_function || it.is_local);
            let owner = owner.map(String::from);
            let definition = Definition { name: name.into(), line: Some(number), owner, is_function, is_local };
            open.push((indent, scan.all.len()));
            scan.all.push(definition);
            scan.ends.push(number);
        }
        if let Some(&(_, index)) = open.last().filter(|_| changed.contains(&number))
            && scan.touched.last() != Some(&index)
        {
            scan.touched.push(index);
        }
    }
    open.into_iter().for_each(|(_, index)| scan.ends[index] = above);
    scan
}

/// The type in Go's `func (c *Cart)`, Rust's `impl Trait for Cart` or C++'s `Cart::total(`.
fn owner_named_in(line: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"^func\s*\((?:\w+\s+)?\*?(\w+)|^impl(?:<[^{]*?>)?\s+(?:[^{]*\sfor\s+)?(\w+)|^[^(=\s][^(=]*?[\s*&](\w+)::\w+\(",
        )
    });
    let may_name_one = line.starts_with("func") || line.starts_with("impl") || line.contains("::");
    Some(may_name_one.then(|| PATTERN.captures(line))??.iter().skip(1).flatten().next()?.as_str())
}

/// Compiles a pattern with a simpler `\w`. Unicode's has hundreds of ranges, and is slow to compile.
fn compile(text: &str) -> Regex {
    pattern::compile(&text.replace(r"\w", LETTER))
}

fn defined(line: &str, is_c_like: bool) -> Option<&str> {
    static PATTERNS: [LazyLock<Regex>; 3] =
        [LazyLock::new(|| compile(KEYWORD)), LazyLock::new(|| compile(VALUE)), LazyLock::new(|| compile(FUNCTION))];
    let [keyword, value, function] = &PATTERNS;

    let function = Some(function).filter(|_| is_c_like).and_then(|pattern| pattern.captures(line)).and_then(|found| {
        let [before, name, after] =
            ["before", "name", "after"].map(|group| found.name(group).map_or("", |m| m.as_str()));
        let first = before.split_whitespace().next().unwrap_or(name);
        let after = after.trim_end();
        let is_definition = if before.is_empty() || before.trim() == "const" {
            after.ends_with('{')
                && after.contains(')')
                && !after.contains(['"', '\''])
                && !after.contains("=>")
                && !after.contains('(')
        } else {
            !after.ends_with(';') || after.contains(") =>")
        };
        (is_definition && !STATEMENT_WORDS.contains(&first) && !STATEMENT_WORDS.contains(&name)).then_some(name)
    });
    let first_group = |pattern: &Regex| Some(pattern.captures(line)?.iter().skip(1).flatten().next()?.as_str());
    // In C, `struct point origin;` uses the type and does not define it.
    let is_variable = is_c_like && line.trim_start().starts_with("struct ") && !line.contains('{');
    function.or_else(|| first_group(keyword).filter(|_| !is_variable)).or_else(|| first_group(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_known_in_the_common_languages() {
        let keyworded = [
            "pub(crate) async fn it<T>(",
            "pub const fn it() {",
            "    def self.it(a)",
            "func (s *Server) it(w Writer) {",
            "suspend fun <T> List.it() =",
            "enum class it {",
            "var it map[string]int",
        ];
        let c_like = [
            "export default async function it() {",
            "export const it = (a) => {",
            "  async it(a: number): Promise<void> {",
            "  it(a) {",
            "    public static Map<K, List<V>> it(int a) throws E {",
            "static struct node *it(void)",
            "void Parser::it(const std::string& a) {",
            "  Future<int?> it() => load();",
        ];
        keyworded.iter().for_each(|line| assert_eq!(defined(line, false), Some("it"), "{line}"));
        c_like.iter().for_each(|line| assert_eq!(defined(line, true), Some("it"), "{line}"));
    }

    #[test]
    fn statements_define_nothing() {
        for line in [
            "  if (a) {",
            "  } else if (a) {",
            "  return load(",
            "  load(a);",
            "  const a = load(",
            "  test('x', () => {",
            "  child: Text(",
            "  struct point origin;",
            "  // def it():",
        ] {
            assert_eq!(defined(line, true), None, "{line}");
        }
    }

    #[test]
    fn a_docstring_defines_nothing() {
        let text =
            "def save(dst):\n    \"\"\"Takes a file\n    object to write to.\nAnd so on.\n    \"\"\"\n    pass\n";
        assert_eq!(spans(text, &HashSet::from([3, 6]), "python"), [("save".into(), 1, 6)]);
    }

    #[test]
    fn a_changed_line_belongs_to_the_innermost_definition() {
        let text = "class A:\n    def one(\n        a,\n    ):\n        pass\n\n    limit = 1\nprint(1)\n";
        let hit = |line| spans(text, &HashSet::from([line]), "python");
        assert_eq!([hit(5), hit(7), hit(8)], [vec![("one".into(), 2, 5)], vec![("A".into(), 1, 7)], vec![]]);
    }
}
