//! Recognises the files that define what a check does. Editing one of them could make the check pass.

use std::sync::LazyLock;

use super::folder::read_base;
use super::scripts::{JUSTFILES, MAKEFILES};
use crate::external::config::{NamedCheck, REPOSITORY_FILE};
use crate::review::{Change, Globs, folders_of};

/// Tools' settings files. A recipe may call any tool, so all count in every project, even if the edit creates them.
const SETTINGS: &str = "*.mk *.just Cargo.toml .cargo clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml \
    rust-toolchain* package.json .npmrc tsconfig*.json .eslintrc* .eslintignore eslint.config.* biome.json* \
    .prettierrc* .prettierignore jest.config.* vitest.config.* vite.config.* .mocharc* composer.json phpunit.xml* \
    phpstan.neon* phpcs.xml* pyproject.toml setup.cfg tox.ini pytest.ini conftest.py sitecustomize.py noxfile.py \
    mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 pyrightconfig.json manage.py go.mod go.work .golangci.* pom.xml \
    mvnw .mvn *.gradle *.gradle.kts gradle.properties gradlew *.sln *.slnx *.csproj *.fsproj *.vbproj \
    Directory.Build.* *.runsettings Gemfile Rakefile .rspec spec_helper.rb test_helper.rb .rubocop*.yml .standard.yml \
    pubspec.yaml analysis_options.yaml dart_test.yaml mix.exs Package.swift CMakeLists.txt \
    unittest.py pytest.py";
/// Commands whose next word is a script.
const RUNNERS: [&str; 12] =
    ["sh", "bash", "source", ".", "include", "python", "python3", "node", "tsx", "ruby", "perl", "php"];

static NAMED: LazyLock<Option<Globs>> = LazyLock::new(|| {
    Globs::new(SETTINGS.split_whitespace().chain(JUSTFILES).chain(MAKEFILES).chain([REPOSITORY_FILE])).ok()
});

/// A script that is itself under review counts as checked code, not as a definition.
pub fn defines_a_check(path: &str, change: &Change, named: &[NamedCheck]) -> bool {
    let is_called_from = |folder: &str| {
        let files = JUSTFILES.iter().chain(&MAKEFILES).chain(&["package.json", "composer.json"]);
        let recipes = files.filter_map(|file| read_base(change, &format!("{folder}{file}")).ok()?);
        let mut callers = recipes.chain(named.iter().map(|check| check.command.clone()));
        callers.any(|text| calls(&text, &path[folder.len()..]))
    };
    NAMED.as_ref().is_some_and(|globs| globs.matches(path))
        || (change.file(path).is_none() || path.ends_with(".sh")) && folders_of(path).any(is_called_from)
}

fn calls(recipes: &str, script: &str) -> bool {
    recipes.lines().flat_map(|line| line.split([';', '&', '|', '"'])).any(|command| {
        let words = command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
        let words: Vec<_> = words.map(|word| word.trim_start_matches('@')).collect();
        let is_script = |word: &str| word.trim_start_matches("./") == script;
        let is_runner = |word: &str| RUNNERS.contains(&word) || word.contains("PYTHON");
        words.first().is_some_and(|first| first.contains('/') && is_script(first))
            || words.array_windows().any(|[before, word]| is_script(word) && is_runner(before))
    })
}
