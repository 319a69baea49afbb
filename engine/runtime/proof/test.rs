//! A test that a model wrote, and the reason why it proves nothing.

use crate::external::sandbox::NotRun;
use crate::language::expr::record;
use crate::review::Secrets;

record! {
    #[derive(Clone)]
    pub struct TestFile {
        /// From the repository's root.
        pub path: String,
        /// The whole text of the file.
        pub content: String,
    }
}

#[derive(Clone)]
pub struct Test {
    pub files: Vec<TestFile>,
    /// Run with `sh -c` at the repository's root.
    pub command: String,
}

impl Test {
    /// Redacts the test, so that the test that runs now is the one that is stored and run again later.
    pub fn redacted(self, secrets: &Secrets) -> Self {
        let hide = |text: &str| secrets.redact(text).into_owned();
        let file = |TestFile { path, content }| TestFile {
            path: path.strip_prefix("./").unwrap_or(&path).into(),
            content: hide(&content),
        };
        Self { files: self.files.into_iter().map(file).collect(), command: hide(&self.command) }
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.content.as_str()).chain([self.command.as_str()])
    }
}

/// Why a test proves nothing, worded for the model that wrote it.
pub struct Rejection {
    pub reason: String,
    /// The output of the run that the reason refers to.
    pub output: String,
    /// False if the sandbox, a missing tool or the lack of a sandbox stopped the test.
    pub has_run: bool,
}

impl From<String> for Rejection {
    fn from(reason: String) -> Self {
        Self { reason, output: String::new(), has_run: true }
    }
}

impl From<&str> for Rejection {
    fn from(reason: &str) -> Self {
        reason.to_owned().into()
    }
}

impl From<NotRun> for Rejection {
    fn from(why: NotRun) -> Self {
        Self { has_run: false, ..why.to_string().into() }
    }
}
