//! The build tools whose commands are the same in every project.

use super::{Folder, Found, Kind, Reach, reaching};
use crate::util::platform::NULL_DEVICE;

const SOLUTIONS: [&str; 2] = [".sln", ".slnx"];
const DOTNET_PROJECTS: [&str; 3] = [".csproj", ".fsproj", ".vbproj"];

pub fn is_dotnet(name: &str) -> bool {
    SOLUTIONS.iter().chain(&DOTNET_PROJECTS).any(|ending| name.ends_with(ending))
}

impl Folder<'_> {
    pub(super) fn cargo(&self) -> Vec<Found> {
        let Some(manifest) = self.read("Cargo.toml") else { return Vec::new() };
        let checks = self.offered(&[
            (self.is_installed("cargo-fmt"), Kind::Format, "cargo fmt --all --check"),
            (self.is_installed("cargo-clippy"), Kind::Lint, "cargo clippy --workspace --all-targets"),
            (true, Kind::Build, "cargo build --workspace"),
            (true, Kind::Test, "cargo test --workspace"),
        ]);
        reaching(if manifest.contains("[workspace") { Reach::SameProgram } else { Reach::None }, checks)
    }

    pub(super) fn go(&self) -> Vec<Found> {
        if !self.has(&["go.mod"]) {
            return Vec::new();
        }
        let checks = self.offered(&[
            (true, Kind::Lint, "go vet ./..."),
            (self.has(&[".golangci.yml", ".golangci.yaml", ".golangci.toml"]), Kind::Lint, "golangci-lint run"),
            (true, Kind::Build, &format!("go build -o {NULL_DEVICE} ./...")),
            (true, Kind::Test, "go test ./..."),
        ]);
        reaching(Reach::None, checks)
    }

    pub(super) fn maven(&self) -> Vec<Found> {
        let Some(pom) = self.read("pom.xml") else { return Vec::new() };
        let goal = |goal: &str| format!("{} --batch-mode --quiet {goal}", self.wrapper("mvnw").unwrap_or("mvn".into()));
        self.offered(&[
            (pom.contains("spotless-maven-plugin"), Kind::Format, &goal("spotless:check")),
            (pom.contains("maven-checkstyle-plugin"), Kind::Lint, &goal("checkstyle:check")),
            (true, Kind::Test, &goal("test")),
        ])
    }

    pub(super) fn gradle(&self) -> Vec<Found> {
        let files = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
        // A project with both builds the same code twice.
        if !self.has(&files) || self.maven().iter().any(|check| check.is_installed) {
            return Vec::new();
        }
        let build = self.read_all(&files);
        let task = |task: &str| format!("{} {task}", self.wrapper("gradlew").unwrap_or("gradle".into()));
        self.offered(&[
            (build.contains("spotless"), Kind::Format, &task("spotlessCheck")),
            (build.contains("detekt"), Kind::Lint, &task("detekt")),
            (true, Kind::Test, &task("test")),
        ])
    }

    /// The script that pins a Java tool's version.
    fn wrapper(&self, script: &str) -> Option<String> {
        (self.has(&[script]) && self.is_installed("java")).then(|| format!("./{script}"))
    }

    pub(super) fn dotnet(&self) -> Vec<Found> {
        let here = |endings: &[&str]| {
            let is_wanted = |file: &&str| !file.contains('/') && endings.iter().any(|it| file.ends_with(it));
            self.files().filter(is_wanted).find(|file| self.has(&[*file]))
        };
        let solution = here(&SOLUTIONS);
        let Some(file) = solution.or_else(|| here(&DOTNET_PROJECTS)) else { return Vec::new() };
        let has_tests = solution.is_some() || self.read_all(&[file]).contains("Test");
        let mut checks = self.offered(&[(true, Kind::Build, "dotnet build"), (has_tests, Kind::Test, "dotnet test")]);
        // With several such files in a folder, dotnet does not choose.
        if self.files().filter(|file| !file.contains('/') && is_dotnet(file)).count() > 1 {
            checks.iter_mut().for_each(|check| check.argv.push(format!("./{file}")));
        }
        reaching(if solution.is_some() { Reach::SameProgram } else { Reach::None }, checks)
    }

    pub(super) fn ruby(&self) -> Vec<Found> {
        let bundled = |line: &str| if self.has(&["Gemfile"]) { format!("bundle exec {line}") } else { line.into() };
        let has_specs = self.has(&[".rspec"]) || self.has_under("spec/", "_spec.rb");
        let is_rails = self.has(&["bin/rails"]) && self.has_under("test/", "_test.rb");
        let rakefile = self.read_all(&["Rakefile"]);
        let has_task = ["TestTask", "task :test", "task test:", "task(:test"].iter().any(|it| rakefile.contains(it));
        self.offered(&[
            (self.has(&[".rubocop.yml"]), Kind::Lint, &bundled("rubocop")),
            (self.has(&[".standard.yml"]), Kind::Lint, &bundled("standardrb --no-fix")),
            (has_specs, Kind::Test, &bundled("rspec")),
            (is_rails, Kind::Test, &bundled("rails test")),
            (has_task && !is_rails, Kind::Test, &bundled("rake test")),
        ])
    }

    pub(super) fn dart(&self) -> Vec<Found> {
        let Some(pubspec) = self.read("pubspec.yaml") else { return Vec::new() };
        let tool = if pubspec.contains("sdk: flutter") { "flutter" } else { "dart" };
        let checks = self.offered(&[
            (true, Kind::Lint, &format!("{tool} analyze")),
            (self.has_under("test/", "_test.dart"), Kind::Test, &format!("{tool} test")),
        ]);
        reaching(Reach::None, checks)
    }

    pub(super) fn others(&self) -> Vec<Found> {
        self.offered(&[
            (self.has(&["mix.exs"]), Kind::Test, "mix test"),
            (self.has(&["Package.swift"]), Kind::Build, "swift build"),
            (self.has(&["Package.swift"]) && self.has_under("Tests/", ".swift"), Kind::Test, "swift test"),
        ])
    }
}
