//! The state of a mock forge: one request, from `feature` into `main` of a real repository. The modules `github` and
//! `gitlab` serve their APIs from this state.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Request, Response, Sandbox, Server};

pub const TOKEN: &str = "forge-token-of-the-bot";

/// What tests can do with any forge, the real Gitea included. moot is logged in as the account `bot`.
pub trait Forge {
    /// `github`, `gitlab` or `gitea`.
    fn name(&self) -> &'static str;
    /// The URL of the request's page.
    fn url(&self) -> String;
    /// Sets the variables with the forge's host and token.
    fn log_in(&self, sandbox: Sandbox) -> Sandbox;
    /// Comments and reviews, oldest first.
    fn notes(&self) -> Vec<Note>;
    /// Posts a comment as `alice`. With `on`, it goes on that path and line of the new side.
    fn say(&self, body: &str, on: Option<(&str, u32)>);
    /// Posts a review with comments on lines, as `bot`.
    fn review_as_bot(&self, body: &str, comments: &[(&str, u32, String)]);
    /// Answers a comment on a line, as `alice`.
    fn reply(&self, to: &Note, body: &str);
    /// Adds a commit to the request.
    fn push(&self, files: &[(&str, &str)]);
    /// Replaces the request's last commit with one that also has these files.
    fn force_push(&self, files: &[(&str, &str)]);
    fn head(&self) -> String;
    /// The commit statuses of the head, oldest first.
    fn statuses(&self) -> Vec<Status>;

    /// The notes that `bot` has written.
    fn posted(&self) -> Vec<Note> {
        self.notes().into_iter().filter(|note| note.author == "bot" && !note.body.is_empty()).collect()
    }
}

/// A comment or a review.
#[derive(Clone, Debug, Default)]
pub struct Note {
    pub id: usize,
    pub author: String,
    pub body: String,
    /// The id of its thread's first note.
    pub thread: usize,
    /// The path, `old` or `new`, and the last line.
    pub place: Option<(String, &'static str, u32)>,
    /// A review's state, as GitHub spells it.
    pub review: Option<String>,
    /// `None` for a note that cannot be resolved.
    pub resolved: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub commit: String,
    pub name: String,
    /// GitHub's word for the state.
    pub state: String,
    pub description: String,
}

/// A CI job on the request's head.
pub struct Job {
    pub name: &'static str,
    /// `success`, `failed` or `running`.
    pub status: &'static str,
    pub required: bool,
    pub log: String,
}

#[derive(Clone)]
pub struct File {
    /// The letter from `git diff --name-status`.
    pub status: char,
    pub old_path: String,
    pub path: String,
    /// Empty if the forge leaves this file's diff out.
    pub patch: String,
}

/// Intercepts every request. Calling the second argument runs the forge's own handler.
type Fault = dyn FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send;

pub struct State {
    pub repository: Sandbox,
    pub title: String,
    pub description: String,
    /// `open`, `closed`, `merged`, or `none` until one is opened.
    pub state: &'static str,
    pub draft: bool,
    pub notes: Vec<Note>,
    pub statuses: Vec<Status>,
    pub approved: bool,
    pub jobs: Vec<Job>,
    /// Titles and bodies, by number.
    pub issues: BTreeMap<u64, (&'static str, &'static str)>,
    /// Files whose diff is left out, as too large.
    pub collapsed: Vec<&'static str>,
    /// The list of files stops after this many.
    pub max_files: usize,
    pub read_only: bool,
    /// Whether the token is an app's, as in GitHub Actions.
    pub is_app: bool,
    /// Requests and answers that the API's published description does not allow.
    pub violations: Vec<String>,
    /// Counted apart from `notes`, so that a deleted note's id is never used again.
    notes_added: usize,
    pub(super) site: String,
    pub(super) head: String,
    pub(super) base: String,
    pub(super) merge_base: String,
    pub(super) files: Vec<File>,
}

pub struct Mock {
    name: &'static str,
    /// The repository's path.
    pub path: &'static str,
    server: Server,
    state: Arc<Mutex<State>>,
    fault: Arc<Mutex<Box<Fault>>>,
}

impl Mock {
    pub(super) fn start(
        name: &'static str,
        prefix: &str,
        path: &'static str,
        repository: Sandbox,
        answer: fn(&mut State, &Request) -> Response,
    ) -> Self {
        let state = Arc::new(Mutex::new(State::new(repository)));
        let fault: Arc<Mutex<Box<Fault>>> = Arc::new(Mutex::new(Box::new(|_, forge| forge())));
        let shared = state.clone();
        let hook = fault.clone();
        let server = Server::start(move |request| {
            hook.lock().unwrap()(request, &mut || answer(&mut shared.lock().unwrap(), request))
        });
        state.lock().unwrap().site = format!("{}{prefix}", server.url());
        Self { name, path, server, state, fault }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The forge's base URL, without the repository's path.
    pub fn site(&self) -> String {
        self.state().site.clone()
    }

    pub fn head(&self) -> String {
        self.state().head.clone()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.server.requests()
    }

    pub fn close(&self) {
        self.server.close();
    }

    /// All requests but `GET`.
    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.method != "GET").collect()
    }

    pub fn fault(&self, fault: impl FnMut(&Request, &mut dyn FnMut() -> Response) -> Response + Send + 'static) {
        *self.fault.lock().unwrap() = Box::new(fault);
    }

    /// A clone on `feature`, logged in, whose `origin` names this forge. Git reaches the repository on disk.
    pub fn git_clone(&self, options: &[&str]) -> Sandbox {
        let clone = self.log_in(Sandbox::new());
        let source = format!("file://{}", self.state().repository.dir().display());
        let remote = format!("{}/{}.git", self.site(), self.path);
        clone.git(&["config", "--global", &format!("url.{source}.insteadOf"), &remote]);
        clone.git(&[&["clone", "-q"], options, &[&remote, "."]].concat());
        clone
    }
}

impl Forge for Mock {
    fn name(&self) -> &'static str {
        self.name
    }

    fn url(&self) -> String {
        format!("{}/{}/{}/7", self.site(), self.path, if self.name == "github" { "pull" } else { "-/merge_requests" })
    }

    fn log_in(&self, sandbox: Sandbox) -> Sandbox {
        let (host, token) =
            if self.name == "github" { ("GH_HOST", "GH_TOKEN") } else { ("GITLAB_HOST", "GITLAB_TOKEN") };
        sandbox.env(host, self.site()).env(token, TOKEN)
    }

    fn notes(&self) -> Vec<Note> {
        self.state().notes.clone()
    }

    fn say(&self, body: &str, on: Option<(&str, u32)>) {
        let place = on.map(|(path, line)| (path.into(), "new", line));
        let resolved = on.map(|_| false);
        self.state().add(Note { author: "alice".into(), body: body.into(), place, resolved, ..Note::default() });
    }

    fn push(&self, files: &[(&str, &str)]) {
        let mut state = self.state();
        state.repository.commit("More", files);
        state.refresh();
    }

    fn review_as_bot(&self, body: &str, comments: &[(&str, u32, String)]) {
        let note = |body: &str| Note { author: "bot".into(), body: body.into(), ..Note::default() };
        self.state().add(Note { review: (self.name == "github").then(|| "COMMENTED".into()), ..note(body) });
        for (path, line, body) in comments {
            self.state().add(Note { place: Some(((*path).into(), "new", *line)), resolved: Some(false), ..note(body) });
        }
    }

    fn reply(&self, to: &Note, body: &str) {
        self.state().add(Note { author: "alice".into(), body: body.into(), ..to.clone() });
    }

    fn force_push(&self, files: &[(&str, &str)]) {
        let mut state = self.state();
        amend(&state.repository, files);
        state.refresh();
    }

    fn head(&self) -> String {
        Mock::head(self)
    }

    fn statuses(&self) -> Vec<Status> {
        let state = self.state();
        state.statuses.iter().filter(|status| status.commit == state.head).cloned().collect()
    }
}

pub(super) fn amend(repository: &Sandbox, files: &[(&str, &str)]) {
    repository.git(&["reset", "-q", "--soft", "HEAD~1"]);
    repository.commit("Rewritten", files);
}

impl Drop for Mock {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.state().violations.is_empty(), "{:#?}", self.state().violations);
    }
}

impl State {
    fn new(repository: Sandbox) -> Self {
        let mut state = Self {
            repository,
            title: "Add the feature".into(),
            description: String::new(),
            state: "open",
            draft: false,
            notes: Vec::new(),
            statuses: Vec::new(),
            approved: false,
            jobs: Vec::new(),
            issues: BTreeMap::new(),
            collapsed: Vec::new(),
            max_files: 3000,
            read_only: false,
            is_app: false,
            violations: Vec::new(),
            notes_added: 0,
            site: String::new(),
            head: String::new(),
            base: String::new(),
            merge_base: String::new(),
            files: Vec::new(),
        };
        state.refresh();
        state
    }

    /// Reads the request's commits and diff from the repository.
    pub fn refresh(&mut self) {
        let git = |args: &[&str]| String::from_utf8_lossy(&self.git(args).unwrap()).into_owned();
        let names = git(&["diff", "-z", "--name-status", "main...feature"]);
        let diff = git(&["diff", "main...feature"]);
        let mut names = names.split('\0').map(String::from);
        let file = |section: &str| {
            let status = names.next().unwrap().chars().next().unwrap();
            let old_path = names.next().unwrap();
            let path = if status == 'R' { names.next().unwrap() } else { old_path.clone() };
            File {
                status,
                old_path,
                path,
                patch: section.find("\n@@").map_or("", |at| section[at + 1..].trim_end_matches('\n')).into(),
            }
        };
        self.files = format!("\n{diff}").split("\ndiff --git ").skip(1).map(file).collect();
        self.head = self.tip();
        self.base = self.repository.git(&["rev-parse", "main"]);
        self.merge_base = self.repository.git(&["merge-base", "main", "feature"]);
    }

    fn git(&self, args: &[&str]) -> Option<Vec<u8>> {
        let output = self.repository.program("git").args(args).output().unwrap();
        output.status.success().then_some(output.stdout)
    }

    /// The branch's latest commit. It is ahead of `head` after a push, until the next `refresh`.
    pub(super) fn tip(&self) -> String {
        self.repository.git(&["rev-parse", "feature"])
    }

    pub(super) fn listed(&self) -> impl Iterator<Item = File> {
        self.files.iter().take(self.max_files).map(|file| match self.collapsed.contains(&&*file.path) {
            true => File { patch: String::new(), ..file.clone() },
            false => file.clone(),
        })
    }

    pub(super) fn blob(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.git(&["cat-file", "blob", &format!("{commit}:{path}")])
    }

    /// The path and the blob id of each file in the commit.
    pub(super) fn tree(&self, commit: &str) -> Vec<(String, String)> {
        let listing = self.repository.git(&["ls-tree", "-r", "-z", commit]);
        let entries = listing.split('\0').filter_map(|entry| entry.split_once('\t'));
        entries.map(|(fields, path)| (path.into(), fields.rsplit(' ').next().unwrap().into())).collect()
    }

    /// Adds a note. One whose `thread` is 0 starts a new thread.
    pub(super) fn add(&mut self, note: Note) -> Note {
        let id = 100 + self.notes_added;
        self.notes_added += 1;
        self.notes.push(Note { id, thread: if note.thread == 0 { id } else { note.thread }, ..note });
        self.notes.last().unwrap().clone()
    }

    pub(super) fn resolve(&mut self, thread: usize, resolved: bool) {
        self.notes.iter_mut().filter(|note| note.thread == thread).for_each(|note| note.resolved = Some(resolved));
    }

    /// Edits one of `bot`'s notes, or deletes the note if `body` is `None`.
    pub(super) fn edit_or_delete(
        &mut self,
        id: &str,
        is_kind: fn(&Note) -> bool,
        body: Option<String>,
    ) -> Option<Note> {
        let at =
            self.notes.iter().position(|note| note.id.to_string() == id && note.author == "bot" && is_kind(note))?;
        let Some(body) = body else { return Some(self.notes.remove(at)) };
        self.notes[at].body = body;
        Some(self.notes[at].clone())
    }
}

impl File {
    /// For each line of the patch: its hunk's number, its old line number and its new line number.
    pub(super) fn lines(&self) -> Vec<(usize, Option<u64>, Option<u64>)> {
        let mut lines = Vec::new();
        let mut hunk = 0;
        let mut old = 0;
        let mut new = 0;
        for line in self.patch.lines() {
            let start = |sign| line.split(sign).nth(1).unwrap().split([',', ' ']).next().unwrap().parse().unwrap();
            let has_old = line.starts_with([' ', '-']);
            let has_new = line.starts_with([' ', '+']);
            if line.starts_with("@@") {
                hunk += 1;
                old = start('-');
                new = start('+');
            } else if has_old || has_new {
                lines.push((hunk, has_old.then_some(old), has_new.then_some(new)));
                old += u64::from(has_old);
                new += u64::from(has_new);
            }
        }
        lines
    }
}

impl Request {
    /// The decoded segments of the path below `root`.
    pub(super) fn route(&self, root: &str) -> Option<Vec<String>> {
        let path = self.path.split('?').next()?.strip_prefix(root)?;
        Some(path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy().into()).collect())
    }

    pub(super) fn query(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.path.split_once('?')?.1.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    /// The page of `items` that the request asks for, and the `Link` header for the next page.
    pub(super) fn page(&self, items: Vec<Value>, default_size: usize) -> (Value, Option<String>) {
        let number = |name| self.query(name).map(|number| number.parse::<usize>().unwrap());
        let page = number("page").unwrap_or(1);
        let size = number("per_page").unwrap_or(default_size).min(100);
        let path = self.path.replace(&format!("&page={page}"), "");
        let separator = if path.contains('?') { "" } else { "?" };
        let next =
            format!("<http://{}{path}{separator}&page={}>; rel=\"next\"", self.header("host").unwrap(), page + 1);
        let next = (items.len() > page * size).then_some(next);
        (items.into_iter().skip((page - 1) * size).take(size).collect(), next)
    }
}
