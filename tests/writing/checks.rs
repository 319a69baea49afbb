use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// What is found in a base with these files, where only git and these programs are installed.
fn found(base: &[(&str, &str)], installed: &[&str], properties: &str) -> Value {
    let project = Sandbox::branch(base, &[("justfile", "test:\n  brought-by-the-change\n"), ("api/new.txt", "")]);
    let bin = project.home().join("bin");
    fs::create_dir(&bin).unwrap();
    installed.iter().for_each(|name| make_executable(project.write(bin.join(name), "").home().join("bin").join(name)));
    let path = std::env::var_os("PATH").unwrap();
    let git = std::env::split_paths(&path).map(|dir| dir.join("git")).find(|git| git.exists()).unwrap();
    std::os::unix::fs::symlink(git, bin.join("git")).unwrap();
    let steps = format!(
        "action known checks.discover change=$change {properties}\nresult all=\"{{{{ known | pluck('name') }}}}\""
    );
    result(project.env("PATH", bin.to_str().unwrap()).run_json(&workflow(&steps), &[]))["all"].take()
}

#[test]
fn each_ecosystem_s_installed_checks_are_found_in_the_base() {
    let cargo = found(&[("Cargo.toml", "")], &["cargo", "cargo-clippy", "just"], "");
    let expected = ["cargo clippy --workspace --all-targets", "cargo build --workspace", "cargo test --workspace"];
    assert_eq!(cargo, json!(expected));
    let package = "\u{feff}{\"scripts\": {\"lint\": \"eslint .\", \"test\": \"echo no test specified\"}}";
    assert_eq!(found(&[("package.json", package)], &["npm"], ""), json!(["npm run lint"]));
    assert_eq!(found(&[("package.json", package), ("yarn.lock", "")], &["npm", "yarn"], ""), json!(["yarn run lint"]));
    assert_eq!(found(&[("package.json", r#"{"scripts": {"test": "jest --watchAll"}}"#)], &["npm"], ""), json!([]));
    let once = [("package.json", r#"{"scripts": {"test": "jest --watchAll false"}}"#)];
    assert_eq!(found(&once, &["npm"], ""), json!(["npm run test"]));
    let composer = [("composer.json", r#"{"scripts": {"lint": "php-cs-fixer fix", "test": ["phpunit"]}}"#)];
    assert_eq!(found(&composer, &["composer"], ""), json!(["composer run-script test"]));
    let python = [("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]\n")];
    assert_eq!(found(&python, &["ruff", "pytest"], ""), json!(["ruff check --no-fix .", "pytest"]));
    assert_eq!(found(&[("go.mod", "")], &["go"], "kind=lint"), json!(["go vet ./..."]));
}

#[test]
fn a_recipe_of_the_project_s_own_stands_for_its_kind() {
    let just = "lint *flags:\r\n  x\r\nbuild target:\r\n  x\r\n";
    let files = [("go.mod", ""), ("justfile", just), ("Makefile", "build := x\n.PHONY: build\nlint test: deps\n\tx\n")];
    let expected = ["just lint", "go build -o /dev/null ./...", "make test"];
    assert_eq!(found(&files, &["go", "just", "make"], ""), json!(expected));
}

#[test]
fn build_tools_of_other_ecosystems_are_found() {
    let cases: &[(Files, &str, &[&str])] = &[
        (&[("pom.xml", "")], "mvn", &["mvn --batch-mode --quiet test"]),
        (&[("pom.xml", ""), ("mvnw", "")], "java", &["./mvnw --batch-mode --quiet test"]),
        (
            &[("build.gradle.kts", "spotless {}"), ("gradlew", "")],
            "java",
            &["./gradlew spotlessCheck", "./gradlew test"],
        ),
        (&[("settings.gradle", ""), ("gradlew", ""), ("api/build.gradle", "")], "java", &["./gradlew test"]),
        (&[("pom.xml", ""), ("mvnw", ""), ("api/pom.xml", "")], "java", &["./mvnw --batch-mode --quiet test"]),
        (&[("Shop.sln", ""), ("api/Api.csproj", "")], "dotnet", &["dotnet build", "dotnet test"]),
        (
            &[("Gemfile", ""), (".rubocop.yml", ""), ("spec/a_spec.rb", "")],
            "bundle",
            &["bundle exec rubocop", "bundle exec rspec"],
        ),
        (&[("Rakefile", "Rake::TestTask.new")], "rake", &["rake test"]),
        (&[("pubspec.yaml", ""), ("test/a_test.dart", "")], "dart", &["dart analyze", "dart test"]),
        (&[("pubspec.yaml", "flutter:\n    sdk: flutter\n")], "flutter", &["flutter analyze"]),
        (&[("Makefile", "check:\n\tx\n")], "make", &["make check"]),
    ];
    for (base, program, expected) in cases {
        assert_eq!(found(base, &[program], "missing=#true"), json!(expected), "{base:?}");
    }
}

#[test]
fn python_s_tools_are_called_as_the_project_calls_them() {
    let unit = "import unittest\nclass A(unittest.TestCase):\n  def test_it(self): ...\n";
    let inherited = "import unittest\nclass A(Base):\n  def test_it(self): self.assertTrue(1)\n";
    let mypy = ("mypy.ini", "[mypy]\nstrict = True\n");
    let cases: &[(Files, &str)] = &[
        (&[("pyproject.toml", "[tool.mypy]\r\nfiles = [\"src\"]\r\n")], "mypy"),
        (&[("setup.cfg", "[mypy] # Types\npackages = shop\n")], "mypy"),
        (&[("pyproject.toml", "[tool.mypy]\n[tool.other]\nfiles = 1\n")], "mypy ."),
        (&[mypy, ("src/shop/a.py", ""), ("tox.ini", "commands = mypy tests/typing\n")], "mypy src"),
        (&[mypy, ("shop/__init__.py", ""), ("tests/__init__.py", "")], "mypy shop"),
        (&[mypy, (".github/workflows/ci.yml", "- run: pip install mypy tox\n- run: uv run mypy shop\n")], "mypy shop"),
        (&[("test_app.py", unit)], "python3 -m unittest discover"),
        (&[("tests/test_app.py", unit)], "python3 -m unittest discover -s tests"),
        (&[("tests/test_app.py", unit), ("tests/__init__.py", "")], "python3 -m unittest discover"),
        (&[("tests/test_app.py", "def test_it(): ...\n")], "pytest"),
        (&[("tests/test_app.py", "from unittest import mock\nclass TestA:\n  def test_it(self): ...\n")], "pytest"),
        (&[("tests/unit/test_app.py", unit)], "pytest"),
        (&[("tests/test_a.py", unit), ("tests/unit/test_b.py", unit)], "pytest"),
        (&[("test_app.py", inherited)], "python3 -m unittest discover"),
        (&[("tests/unit/test_app.py", unit), ("tests/unit/__init__.py", "")], "python3 -m unittest discover -s tests"),
        (&[("manage.py", "import django\n")], "python3 manage.py test"),
        (&[("requirements.txt", "ruff==0.6\n")], "ruff check --no-fix ."),
        (&[("requirements.txt", "trufflehog\npytest\n")], "pytest"),
    ];
    for (base, expected) in cases {
        assert_eq!(found(base, &["mypy", "python3", "pytest", "ruff"], ""), json!([expected]), "{base:?}");
    }
}

#[test]
fn projects_in_folders_are_checked_where_the_change_is_in_them() {
    let make = "test:\n\tx\n";
    let npm = r#"{"scripts": {"test": "x"}}"#;
    let cases: &[(Files, &[&str])] = &[
        (&[("api/Makefile", make), ("web/package.json", npm)], &["cd api && make test"]),
        (&[("back end/Makefile", make), ("vendor/x/Makefile", make)], &["cd 'back end' && make test"]),
        (&[("Makefile", make), ("api/package.json", npm)], &["make test"]),
        (&[("package.json", npm), ("api/package.json", npm)], &["npm run test"]),
        (&[("package.json", npm), ("api/pom.xml", "")], &["npm run test", "cd api && mvn --batch-mode --quiet test"]),
    ];
    for (base, expected) in cases {
        assert_eq!(found(base, &["make", "npm", "mvn"], ""), json!(expected), "{base:?}");
    }
}

#[test]
fn a_check_whose_program_is_missing_is_listed_only_on_request() {
    assert_eq!(found(&[("mix.exs", "")], &[], ""), json!([]));
    assert_eq!(found(&[("mix.exs", "")], &[], "missing=#true"), json!(["mix test"]));
}

const RUN: &str = r#"import "moot:std/checks.kdl"
workflow test {
    action change change.load
    confirm go ask="Go?"
    call checks run-checks $change
    result passed="{{ checks.runs | where(ok=true) | pluck('name') }}"
}"#;

#[test]
fn a_check_runs_in_its_own_folder() {
    let project = Sandbox::branch(&[("backend/Makefile", "test:\n\tcat app.py\n")], &[("backend/app.py", "")]);
    assert_eq!(result(project.run_json(RUN, &["--yes", "go"]))["passed"], json!(["cd backend && make test"]));
}

#[test]
fn the_base_s_setting_names_the_checks_also_for_a_resumed_run() {
    let base = [
        ("Makefile", "test:\n\ttrue\n"),
        (".moot/config.kdl", r#"checks { test "cat a.txt | grep two"; lint "true" }"#),
    ];
    let project =
        Sandbox::branch(&base, &[("a.txt", "two\n"), (".moot/config.kdl", r#"checks { test "echo theirs" }"#)]);
    let report = project.run_json(RUN, &[]).exits(3).json();
    let resumed = project.moot(&["resume", report["run"].as_str().unwrap(), "--yes", "go", "--format", "json"]);
    assert_eq!(result(resumed)["passed"], json!(["cat a.txt | grep two", "true"]));
}

#[test]
fn a_mistake_in_the_setting_is_explained() {
    let cases = [
        ("checks { test make check }", "in quotes"),
        ("checks { tests \"make\" }", "did you mean `test`?"),
        ("checks { lint }", "this has no command"),
    ];
    for (setting, hint) in cases {
        project().configured(setting).run(RUN, &[]).exits(2).prints_error(hint);
    }
}

#[test]
fn a_linter_s_results_on_the_changed_lines_are_read_from_sarif() {
    let at = |uri: &str, line: u32, rule: &str| {
        let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
        json!({"ruleId": rule, "message": {"text": "Bad."}, "locations": [{"physicalLocation": place}]})
    };
    let mut silenced = at("a.txt", 2, "silenced");
    silenced["suppressions"] = json!([{"kind": "inSource"}]);
    let results =
        [at("a.txt", 1, "old"), at("b.txt", 1, "elsewhere"), silenced, at("file:///ci/my%20shop/%61.txt", 2, "new")];
    let driver = json!({"name": "lint", "rules": [{"id": "new", "defaultConfiguration": {"level": "error"}}]});
    let project = project();
    project.write(
        "lint.sarif",
        format!("\u{feff}{}", json!({"runs": [{"tool": {"driver": driver}, "results": results}]})),
    );
    let steps = "flag sarif \"[string]\" file=#true\naction said sarif.read $change reports=$args.sarif\nresult $said";
    let remark =
        json!({"tool": "lint", "rule": "new", "level": "error", "path": "a.txt", "line": 2, "message": "Bad."});
    assert_eq!(result(project.run_json(&workflow(steps), &["--sarif", "lint.sarif"]))["said"], json!([remark]));
    project.run(&workflow(steps), &["--sarif", "a.txt"]).exits(2).prints_error("is not SARIF");
}
