//! Finds a Python project's checks.

use super::folder::{Folder, FolderCheck};
use crate::external::config::CheckKind as Kind;
use crate::review::folders_of;

const SETTINGS: [&str; 5] = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
const MYPY_SETTINGS: [&str; 4] = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"];
/// How many test files are read to identify the test runner.
const MAX_READ: usize = 5;

pub fn python(folder: &Folder) -> Vec<FolderCheck> {
    let settings = folder.read_all(&SETTINGS);
    let uses = |tool: &str, files: &[&str]| settings.contains(tool) || folder.has(files);
    let has_pytest = uses("pytest", &["pytest.ini", "conftest.py", "tests/conftest.py"]);
    let tests = if has_pytest { Some("pytest".into()) } else { test_command(folder) };
    let names_ruff = settings.split(|it: char| !it.is_alphanumeric()).any(|word| word == "ruff");
    let has_ruff = names_ruff || folder.has(&["ruff.toml", ".ruff.toml"]);
    let mypy = uses("mypy]", &["mypy.ini", ".mypy.ini"]).then(|| mypy_command(folder));
    folder.applicable(&[
        (uses("[tool.black]", &[]), Kind::Format, "black --check ."),
        (uses("[tool.ruff.format]", &[]), Kind::Format, "ruff format --check ."),
        (has_ruff, Kind::Lint, "ruff check --no-fix ."),
        (uses("flake8]", &[".flake8"]), Kind::Lint, "flake8"),
        (mypy.is_some(), Kind::Types, mypy.as_deref().unwrap_or_default()),
        (uses("[tool.pyright]", &["pyrightconfig.json"]), Kind::Types, "pyright"),
        (tests.is_some(), Kind::Test, tests.as_deref().unwrap_or_default()),
    ])
}

/// The mypy command. It names no path if the settings list files, because a path would override them.
fn mypy_command(folder: &Folder) -> String {
    if MYPY_SETTINGS.iter().filter_map(|file| folder.read(file)).any(|text| names_files(&text)) {
        return "mypy".into();
    }
    let workflows = folder.files().filter(|file| file.starts_with(".github/workflows/"));
    let callers = folder.read_all(&["tox.ini", ".gitlab-ci.yml"].into_iter().chain(workflows).collect::<Vec<_>>());
    let packages = folder.files().filter_map(|file| file.strip_suffix("/__init__.py"));
    let is_own = |name: &&str| !name.starts_with("test") && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let packages: Vec<_> = packages.filter(is_own).collect();
    let usual = match packages.is_empty() {
        _ if folder.has_under("src/", ".py") => "src".into(),
        true => ".".into(),
        false => packages.join(" "),
    };
    callers.lines().find_map(mypy_call).unwrap_or(format!("mypy {usual}"))
}

/// Infers the test command from the test files, for when no setting names a runner.
fn test_command(folder: &Folder) -> Option<String> {
    let python = if folder.is_installed("python3") || !folder.is_installed("python") { "python3" } else { "python" };
    if folder.read_all(&["manage.py"]).contains("django") {
        return Some(format!("{python} manage.py test"));
    }
    ["tests/", "test/", ""].into_iter().find_map(|dir| {
        let is_test = |file: &&str| {
            let name = file.strip_prefix(dir).filter(|rest| !dir.is_empty() || !rest.contains('/'));
            let name = name.and_then(|rest| rest.rsplit('/').next()?.strip_suffix(".py"));
            name.is_some_and(|name| name.starts_with("test") || name.ends_with("_test"))
        };
        let files: Vec<_> = folder.files().filter(is_test).take(MAX_READ).collect();
        let text = format!("\n{}", folder.read_all(&files));
        // unittest finds only a `TestCase`, and enters only packages. Before Python 3.12, it passes if it finds none.
        let is_package = |inner: &str| inner.len() <= dir.len() || folder.has(&[&format!("{inner}__init__.py")]);
        let has_test_case = text.contains("TestCase") || text.contains("self.assert");
        let finds_all = has_test_case && files.iter().all(|file| folders_of(file).all(is_package));
        if text.contains("import pytest") || text.contains("\ndef test") || text.contains("def test") && !finds_all {
            return Some("pytest".into());
        }
        let start = match dir.strip_suffix('/') {
            Some(name) if !folder.has(&[&format!("{dir}__init__.py")]) => format!(" discover -s {name}"),
            _ => " discover".into(),
        };
        let is_suffixed = files.iter().all(|file| file.ends_with("_test.py"));
        let pattern = if is_suffixed { " -p *_test.py" } else { "" };
        text.contains("unittest").then(|| format!("{python} -m unittest{start}{pattern}"))
    })
}

fn names_files(settings: &str) -> bool {
    let is_heading = |line: &str| line.starts_with("[mypy]") || line.starts_with("[tool.mypy]");
    let lines = settings.lines().map(str::trim).skip_while(|line| !is_heading(line)).skip(1);
    let mut keys = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(['=', ':']));
    keys.any(|(key, _)| matches!(key.trim(), "files" | "packages" | "modules"))
}

/// The mypy command on a line of tox or CI settings, if it has only plain words and checks more than the tests.
fn mypy_call(line: &str) -> Option<String> {
    let (before, arguments) = line.split_once("mypy ")?;
    let leaders = ["-", "run:", "commands", "=", "uv", "poetry", "run", "python", "python3", "-m"];
    let is_plain = |word: &&str| word.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
    let arguments: Vec<_> = arguments.split_whitespace().filter(|word| *word != "{posargs}").collect();
    let is_call = before.split_whitespace().all(|word| leaders.contains(&word)) && arguments.iter().all(is_plain);
    (is_call && arguments.iter().any(|word| !word.starts_with('-') && !word.starts_with("test")))
        .then(|| format!("mypy {}", arguments.join(" ")))
}
