//! Rejects tests whose text or command could cheat. This finds the usual spellings; runs and a judge catch the rest.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::paths::{is_test, stem};
use super::project::{Changed, Project};
use super::test::Test;
use crate::review::{encoding, file_name, text};
use crate::util::pattern::{self, Pattern};

const READS: &str = "it reads or writes the project's files as text, and a test has to run the code";
const PATCHES: &str = "it replaces a part of the project, and a test has to run the code as it is";
const PROBES: &str = "it asks which version of the code it has, and a test has to do the same on both";

static FORBIDDEN: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"getsource|__code__|\bco_(code|consts|names)\b|\blinecache\b|\bdis\.(dis|get_instructions|Bytecode)", READS),
        (r"sys\.modules\b|require\.cache\b|__globals__|\s-overlay\b|-ldflags\b.*-X|LD_PRELOAD", PATCHES),
        (r"\b(builtins|prototype)\.\w+\s*=[^=]|^\w+ = func\(", PATCHES),
        // An edited copy of the project would pass for the project.
        (r"\b(sed|perl) +-\w*i\b|\bcp +(-\w+ +)*(\./?|\*) |\bcopytree\(|\bcpSync\(", READS),
        (r"except\b.*\b(ImportError|ModuleNotFoundError)|\bfind_spec\(|\binspect\.signature\(", PROBES),
        (r"\.__version__|package\.json\W+version", PROBES),
        (
            r"(?x) \bt\.Skip | pytest\.(mark\.)?(skip|xfail) | importorskip | unittest\.skip | [sS]kipTest | @skip
            | \b(it|test|describe|t)\.(skip|todo)\b | \#\[ignore | @Disabled | @Ignore",
            "it can skip itself, and a test has to run on both versions",
        ),
        (r"(2|&)>\s*/dev/null|/dev/null\s+2>&1", "it hides errors, so nobody can tell why it fails"),
    ]
    .map(|(signs, reason)| (pattern::compile(signs), reason))
});
static FILE_ACCESS: Pattern = Pattern::new(
    r#"(?x) (^|[\s("'`]) ([ef]?grep|rg|sed|awk|perl\ -p?i|cat|head|tail|wc|cmp|diff|cksum|\w+sum|stat|ls|cp|mv|rm|ln|tee|patch|git) [\s"']
    | (test|\[|!)\ -[efs]\s
    | \b (open|Open|(read|write)_(text|bytes)|(read|write|append|copy)File\w*|(Read|Write)File|read_to_string|readAll\w+
        |readString|exists\w*|[sS]tat(Sync)?|getsize|is_?file|copy\w*|include_(str|bytes)!|(fs::|File\.)(read|write)) \("#,
);
static IMPORT: Pattern = Pattern::new(r"\bimport\b|import_module|__import__|\brequire(_relative)?[ (]");
static TRIED_IMPORT: Pattern = Pattern::new(r"\btry(:\s*(from \S+ )?import |\s*\{\s*[^\n;]*\b(require|import)\().*");
static RUNS: Pattern = Pattern::new(r"subprocess|spawn|exec|Command|\$\((ba)?sh |\$\((python|node|\./)");
static ASSIGNED: Pattern = Pattern::new(r"^(?:(?:const|let|var|mut)\s+)*(\w+)\s*:?=[^=]");
static QUOTED: Pattern = Pattern::new(r#"(?:from\s*|\(\s*)["']([^"']*)["']"#);
static WORD: Pattern = Pattern::new(r"[A-Za-z_][A-Za-z0-9_]*");
static DEFINITION: Pattern =
    Pattern::new(r"(?m)^[ \t]*(?:[a-z()]+ +)*?(?:def|fn|func|function|class) +(?:\([^)]*\) *)?(\w+)");

pub fn check(test: &Test, project: &Project) -> Result<(), String> {
    let all: Vec<&str> = test.texts().flat_map(statements).collect();
    let broken = |statement: &str, reason: &str| Err(format!("{reason}: `{}`", text::clip(statement, 120)));
    let imported = any_of(all.iter().flat_map(|statement| imported_names(statement, project)));
    let modules = any_of(project.changed.keys().flat_map(|path| path.split('/')).map(stem));
    let member = format!(r"(?:{imported})(?:\.\w+)*");
    let own = [
        (format!(r"(?:^|[\s:;(])(?:{member}|require\([^)]*\))\.\w+\s*[-+]?=[^=]"), PATCHES),
        (format!(r"\b(?:{member}\.__dict__|vars\({member}\))"), PATCHES),
        (
            format!(
                r#"\b(?:patch|patch\.\w+|(?:set|del)attr|mock|doMock|spyOn|stub|method|defineProperty|assign)\(\s*(?:{member}\s*,|["'](?:\.|(?:{modules})\.))"#
            ),
            PATCHES,
        ),
        (format!(r"\b(?:(?:hasattr|getattr|dir)\(|typeof\s+){member}\s*[,)=!]"), PROBES),
        (format!(r"\b{member}\.toString\(\)|\bString\({member}\)"), READS),
    ];
    let own =
        own.into_iter().map(|(signs, reason)| Ok((compile(&signs)?, reason))).collect::<Result<Vec<_>, String>>()?;

    let names = || project.changed.keys().map(|path| file_name(path));
    let endings = any_of(names().filter_map(|name| Some(name.rsplit_once('.')?.1)));
    let files = format!(r"{}|\w*\*\.(?:{endings})", any_of(names()));
    let names_a_file = compile(&format!(r"(?:^|[^\w.-])(?:{files})(?:[^\w.-]|$)|\w\.__file__|require\.resolve\("))?;
    let redirects = compile(&format!(r#"(?:^|[^=-])[<>]\s*["']?(?:\S*/)?(?:{files})\b"#))?;
    if let Some(tried) = test.texts().find_map(|text| TRIED_IMPORT.find(text)) {
        return broken(tried.as_str().lines().last().unwrap_or_default().trim(), PROBES);
    }
    let mut file_variables = BTreeSet::new();
    for statement in all {
        if let Some((_, reason)) = FORBIDDEN.iter().chain(&own).find(|(signs, _)| signs.is_match(statement)) {
            return broken(statement, reason);
        }
        let is_about_a_file =
            names_a_file.is_match(statement) || words(statement).any(|word| file_variables.contains(word));
        if is_about_a_file && FILE_ACCESS.is_match(statement) || redirects.is_match(statement) {
            return broken(statement, READS);
        }
        if is_about_a_file && !IMPORT.is_match(statement) && !RUNS.is_match(statement) {
            file_variables.extend(ASSIGNED.captures(statement).and_then(|found| Some(found.get(1)?.as_str())));
        }
    }
    Ok(())
}

/// The functions and classes that the test uses, and that the change adds.
pub fn new_names(test: &Test, project: &Project) -> Vec<String> {
    let texts = |side: fn(&Changed) -> &Option<Arc<[u8]>>| {
        let code = project.changed.iter().filter(|(path, _)| !is_test(path));
        code.filter_map(|(_, file)| encoding::decode_unless_binary(side(file).as_ref()?)).collect::<Vec<_>>().join("\n")
    };
    let old = texts(|file| &file.old);
    let new = texts(|file| &file.new);
    let known: BTreeSet<&str> = words(&old).chain(test.texts().flat_map(definitions)).collect();
    let named: BTreeSet<&str> = test.texts().flat_map(statements).flat_map(words).collect();
    definitions(&new).filter(|name| named.contains(name) && !known.contains(name)).map(String::from).collect()
}

pub fn definitions(code: &str) -> impl Iterator<Item = &str> {
    DEFINITION.captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Splits text roughly into statements, in any language. A pipe starts a new one, as it reads output and not a file.
fn statements(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &&str| line.starts_with("//") || line.starts_with("# ");
    let lines = text.lines().map(str::trim).filter(move |line| !is_comment(line));
    let parts = lines.flat_map(|line| line.split("; ")).flat_map(|part| part.split(" && "));
    parts.flat_map(|part| part.split(" | ")).map(str::trim)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| word.as_str())
}

/// The names that an import of the project's own code binds. A few keywords are included too.
fn imported_names<'a>(statement: &'a str, project: &Project) -> Vec<&'a str> {
    if !IMPORT.is_match(statement) {
        return Vec::new();
    }
    let (is_own, binding) = match QUOTED.captures(statement).and_then(|found| found.get(1)) {
        Some(source) => {
            let top = source.as_str().split(['.', '/']).next().unwrap_or_default();
            (top.is_empty() || project.modules.contains(top), &statement[..source.start()])
        }
        None => (words(statement).any(|word| project.modules.contains(word)), statement),
    };
    words(binding).filter(|word| is_own && !["require", "sys", "os"].contains(word)).collect()
}

/// A pattern that matches any of these texts. With no texts, it matches nothing.
fn any_of<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let texts: BTreeSet<_> = texts.filter(|text| !text.is_empty()).map(regex::escape).collect();
    texts.into_iter().chain([r"[^\s\S]".into()]).collect::<Vec<_>>().join("|")
}

fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|_| "the change has too many files to check a test against".into())
}
