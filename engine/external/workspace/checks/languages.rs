//! Finds the checks of build tools whose commands are the same in every project.

use super::folder::{Covers, Folder, FolderCheck, covering};
use crate::external::config::CheckKind as Kind;
use crate::util::platform::NULL_DEVICE;

const SOLUTIONS: [&str; 2] = [".sln", ".slnx"];
const DOTNET_PROJECTS: [&str; 3] = [".csproj", ".fsproj", ".vbproj"];

pub fn is_dotnet(name: &str) -> bool {
    SOLUTIONS.iter().chain(&DOTNET_PROJECTS).any(|ending| name.ends_with(ending))
}

pub fn cargo(folder: &Folder) -> Vec<FolderCheck> {
    let Some(manifest) = folder.read("Cargo.toml") else { return Vec::new() };
    let checks = folder.applicable(&[
        (folder.is_installed("cargo-fmt"), Kind::Format, "cargo fmt --all --check"),
        (folder.is_installed("cargo-clippy"), Kind::Lint, "cargo clippy --workspace --all-targets"),
        (true, Kind::Build, "cargo build --workspace"),
        (true, Kind::Test, "cargo test --workspace"),
    ]);
    covering(if manifest.contains("[workspace") { Covers::SameProgram } else { Covers::None }, checks)
}

pub fn go(folder: &Folder) -> Vec<FolderCheck> {
    if !folder.has(&["go.mod"]) {
        return Vec::new();
    }
    let checks = folder.applicable(&[
        (true, Kind::Lint, "go vet ./..."),
        (folder.has(&[".golangci.yml", ".golangci.yaml", ".golangci.toml"]), Kind::Lint, "golangci-lint run"),
        (true, Kind::Build, &format!("go build -o {NULL_DEVICE} ./...")),
        (true, Kind::Test, "go test ./..."),
    ]);
    covering(Covers::None, checks)
}

pub fn maven(folder: &Folder) -> Vec<FolderCheck> {
    let Some(pom) = folder.read("pom.xml") else { return Vec::new() };
    let goal = |goal: &str| format!("{} --batch-mode --quiet {goal}", wrapper(folder, "mvnw").unwrap_or("mvn".into()));
    folder.applicable(&[
        (pom.contains("spotless-maven-plugin"), Kind::Format, &goal("spotless:check")),
        (pom.contains("maven-checkstyle-plugin"), Kind::Lint, &goal("checkstyle:check")),
        (true, Kind::Test, &goal("test")),
    ])
}

pub fn gradle(folder: &Folder) -> Vec<FolderCheck> {
    let files = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    // In a project with both Maven and Gradle, the same code would be built twice.
    if !folder.has(&files) || maven(folder).iter().any(|check| check.is_installed) {
        return Vec::new();
    }
    let build = folder.read_all(&files);
    let task = |task: &str| format!("{} {task}", wrapper(folder, "gradlew").unwrap_or("gradle".into()));
    folder.applicable(&[
        (build.contains("spotless"), Kind::Format, &task("spotlessCheck")),
        (build.contains("detekt"), Kind::Lint, &task("detekt")),
        (true, Kind::Test, &task("test")),
    ])
}

/// The project's wrapper script, which selects the version of a Java build tool.
fn wrapper(folder: &Folder, script: &str) -> Option<String> {
    (folder.has(&[script]) && folder.is_installed("java")).then(|| format!("./{script}"))
}

pub fn dotnet(folder: &Folder) -> Vec<FolderCheck> {
    let here = |endings: &[&str]| {
        let is_wanted = |file: &&str| !file.contains('/') && endings.iter().any(|it| file.ends_with(it));
        folder.files().filter(is_wanted).find(|file| folder.has(&[*file]))
    };
    let solution = here(&SOLUTIONS);
    let Some(file) = solution.or_else(|| here(&DOTNET_PROJECTS)) else { return Vec::new() };
    let has_tests = solution.is_some() || folder.read_all(&[file]).contains("Test");
    let mut checks = folder.applicable(&[(true, Kind::Build, "dotnet build"), (has_tests, Kind::Test, "dotnet test")]);
    // If a folder has several such files, dotnet needs to be told which one.
    if folder.files().filter(|file| !file.contains('/') && is_dotnet(file)).count() > 1 {
        checks.iter_mut().for_each(|check| check.argv.push(format!("./{file}")));
    }
    covering(if solution.is_some() { Covers::SameProgram } else { Covers::None }, checks)
}

pub fn ruby(folder: &Folder) -> Vec<FolderCheck> {
    let bundled = |line: &str| if folder.has(&["Gemfile"]) { format!("bundle exec {line}") } else { line.into() };
    let has_specs = folder.has(&[".rspec"]) || folder.has_under("spec/", "_spec.rb");
    let is_rails = folder.has(&["bin/rails"]) && folder.has_under("test/", "_test.rb");
    let rakefile = folder.read_all(&["Rakefile"]);
    let has_task = ["TestTask", "task :test", "task test:", "task(:test"].iter().any(|it| rakefile.contains(it));
    folder.applicable(&[
        (folder.has(&[".rubocop.yml"]), Kind::Lint, &bundled("rubocop")),
        (folder.has(&[".standard.yml"]), Kind::Lint, &bundled("standardrb --no-fix")),
        (has_specs, Kind::Test, &bundled("rspec")),
        (is_rails, Kind::Test, &bundled("rails test")),
        (has_task && !is_rails, Kind::Test, &bundled("rake test")),
    ])
}

pub fn dart(folder: &Folder) -> Vec<FolderCheck> {
    let Some(pubspec) = folder.read("pubspec.yaml") else { return Vec::new() };
    let tool = if pubspec.contains("sdk: flutter") { "flutter" } else { "dart" };
    let checks = folder.applicable(&[
        (true, Kind::Lint, &format!("{tool} analyze")),
        (folder.has_under("test/", "_test.dart"), Kind::Test, &format!("{tool} test")),
    ]);
    covering(Covers::None, checks)
}

pub fn others(folder: &Folder) -> Vec<FolderCheck> {
    folder.applicable(&[
        (folder.has(&["mix.exs"]), Kind::Test, "mix test"),
        (folder.has(&["Package.swift"]), Kind::Build, "swift build"),
        (folder.has(&["Package.swift"]) && folder.has_under("Tests/", ".swift"), Kind::Test, "swift test"),
    ])
}
