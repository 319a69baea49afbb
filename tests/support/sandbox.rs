//! A temporary home and project in which the binary and git run with a cleared environment.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fmt, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::Model;

pub struct Sandbox {
    root: TempDir,
    env: BTreeMap<String, String>,
}

impl Sandbox {
    /// An empty project folder, outside git.
    pub fn new() -> Self {
        let sandbox = Self { root: TempDir::new().unwrap(), env: BTreeMap::new() };
        fs::create_dir(sandbox.dir()).unwrap();
        fs::create_dir(sandbox.home()).unwrap();
        sandbox
    }

    /// A repository whose `main` holds `base`, on a branch `feature` that commits `edits` over it.
    pub fn branch(base: &[(&str, &str)], edits: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.commit("Start", base);
        sandbox.git(&["checkout", "-q", "-b", "feature"]);
        sandbox.commit("Add the feature", edits);
        sandbox
    }

    pub fn env(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Makes this server moot's model.
    pub fn model(self, model: &Model) -> Self {
        self.env("MOOT_MODEL", "openai/mock").env("OPENAI_BASE_URL", model.url()).env("OPENAI_API_KEY", "test-key")
    }

    /// Writes the user's `config.kdl`.
    pub fn configured(self, kdl: &str) -> Self {
        self.write(self.home().join("moot/config.kdl"), kdl);
        self
    }

    /// The project folder, where commands run.
    pub fn dir(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// The sandbox's `HOME`. `MOOT_HOME` is the folder `moot` in it.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir().join(path)).unwrap()
    }

    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> &Self {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.program("git").args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    /// Any program, with a cleared environment. Of the test's own variables, such as `CI`, only `PATH` is passed on.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).stdin(Stdio::null()).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.home());
        command.env("MOOT_HOME", self.home().join("moot")).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.test");
            command.env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
        }
        command.envs(&self.env);
        command
    }

    /// The binary under test, not started yet.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_moot"));
        command.args(args);
        command
    }

    pub fn moot(&self, args: &[&str]) -> RunResult {
        self.command(args).output().unwrap().into()
    }

    pub fn moot_with_stdin(&self, args: &[&str], input: impl AsRef<[u8]>) -> RunResult {
        let mut command = self.command(args);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Saves a workflow beside the project, where no change includes it, and returns its path.
    pub fn workflow(&self, kdl: &str) -> String {
        let path = self.root.path().join("workflow.kdl");
        fs::write(&path, kdl).unwrap();
        path.to_str().unwrap().into()
    }

    /// `moot run` on this workflow.
    pub fn run(&self, kdl: &str, args: &[&str]) -> RunResult {
        self.moot(&[&["run", &self.workflow(kdl)], args].concat())
    }

    /// `moot run --format json` on this workflow.
    pub fn run_json(&self, kdl: &str, args: &[&str]) -> RunResult {
        self.run(kdl, &[args, &["--format", "json"]].concat())
    }
}

/// A finished process, with assertions that can be chained.
pub struct RunResult {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for RunResult {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl RunResult {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout contains the text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{self}");
        self
    }

    /// Asserts that stderr contains the text.
    #[track_caller]
    pub fn prints_error(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl fmt::Display for RunResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit: {:?}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
