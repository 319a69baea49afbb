//! The built-in `patch` record: an agent's edits as plain data. It holds hashes and new lines, never a whole old file.

use super::record::record;

record! {
    #[derive(Default)]
    pub struct Patch {
        pub files: Vec<PatchFile>,
        /// How many lines it adds and removes.
        pub lines: usize,
        /// A unified diff, with secrets hidden.
        pub diff: String,
        /// The checkout that the change came from.
        pub dir: Option<String>,
    }

    #[derive(Clone, Debug)]
    pub struct PatchFile {
        pub path: String,
        pub status: PatchStatus,
        pub additions: usize,
        pub deletions: usize,
        /// The fingerprint of the file that was edited.
        pub before: Option<String>,
        /// The fingerprint of what it becomes.
        pub after: Option<String>,
        pub splices: Vec<Splice>,
    }

    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
    pub struct Splice {
        /// How many lines of the old file stand before it.
        pub start: usize,
        /// How many it takes out.
        pub remove: usize,
        /// The lines that it puts in, ended by LF.
        pub text: String,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchStatus {
    Added,
    Modified,
    Deleted,
}

super::choice!(PatchStatus { Added = "added", Modified = "modified", Deleted = "deleted" });
