//! A real Gitea: the one that `MOOT_TEST_GITEA` names, or `gitea` on `PATH`. Tests that run at the same time share one
//! server, and the last of them stops it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Sandbox;
use super::forge::{Forge, Note, Status, amend};
use super::tools::{find_program, tool_path};
use super::wait::wait_until;

static SHARED: Mutex<Weak<Instance>> = Mutex::new(Weak::new());
static REPOSITORIES: AtomicUsize = AtomicUsize::new(0);

struct Instance {
    process: Child,
    host: String,
    /// The tokens of `alice` and of `bot`, and a read-only token of `bot`.
    tokens: Vec<String>,
    _home: TempDir,
}

/// A repository of `alice`'s with the request number 1, from `feature` into `main`.
pub struct Gitea {
    instance: Arc<Instance>,
    pub path: String,
    pub repository: Sandbox,
}

/// Pushes the repository to Gitea and opens its request. `None` if Gitea is not installed.
pub fn gitea(repository: Sandbox) -> Option<Gitea> {
    let program = match find_program("gitea") {
        Some(on_path) if env::var_os("MOOT_TEST_GITEA").is_none() => on_path,
        _ => tool_path("MOOT_TEST_GITEA")?.into(),
    };
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let instance = shared.upgrade().unwrap_or_else(|| Arc::new(Instance::start(&program)));
    *shared = Arc::downgrade(&instance);
    drop(shared);

    let name = format!("shop{}", REPOSITORIES.fetch_add(1, Ordering::Relaxed));
    let gitea = Gitea { instance, path: format!("alice/{name}"), repository };
    gitea.api("alice", "POST", "/user/repos", json!({ "name": name, "default_branch": "main" }));
    gitea.repository.git(&["remote", "add", "origin", &gitea.remote("alice", &gitea.path)]);
    gitea.repository.git(&["push", "-q", "origin", "main", "feature"]);
    wait_until(|| {
        gitea.api("alice", "GET", "branches", Value::Null).as_array().is_some_and(|branches| branches.len() == 2)
    });
    gitea.api("alice", "POST", "pulls", json!({ "head": "feature", "base": "main", "title": "Add the feature" }));
    Some(gitea)
}

impl Instance {
    fn start(program: &Path) -> Self {
        let home = TempDir::with_prefix_in("moot-gitea-", "/tmp").unwrap();
        // The port stays unbound for seconds, so it is taken from below the range that other tests' servers use.
        let mut listeners = std::iter::repeat_with(|| TcpListener::bind(("127.0.0.1", fastrand::u16(20_000..32_000))));
        let address = listeners.find_map(Result::ok).unwrap().local_addr().unwrap();
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = http://{address}/\nDISABLE_SSH = true\n\
             OFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = bcrypt\n[cron.update_checker]\nENABLED = false\n",
            address.port(),
        );
        let file = home.path().join("app.ini");
        fs::write(&file, settings).unwrap();
        let command = |words: &str| {
            let mut command = Command::new(program);
            let folders = program.parent().map(PathBuf::from).into_iter().chain(["/usr/bin".into(), "/bin".into()]);
            command
                .env_clear()
                .env("HOME", home.path())
                .env("USER", "nobody")
                .env("PATH", env::join_paths(folders).unwrap());
            command.current_dir(home.path()).arg("-w").arg(home.path()).arg("-c").arg(&file).args(words.split(' '));
            run_as_nobody(&mut command, &[home.path(), &file]);
            command
        };
        let run = |words: &str| {
            let output = command(words).output().unwrap();
            assert!(output.status.success(), "gitea {words}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("migrate");
        for user in ["alice", "bot"] {
            run(&format!(
                "admin user create --username {user} --random-password --email {user}@example.test \
                 --must-change-password=false"
            ));
        }
        let scopes = [
            ("alice", "all"),
            ("bot", "write:repository,write:issue,read:user"),
            ("bot", "read:repository,read:issue,read:user"),
        ];
        let token = |(number, (user, scopes))| {
            let printed = run(&format!(
                "admin user generate-access-token --raw --username {user} --token-name t{number} --scopes {scopes}"
            ));
            printed.split_whitespace().last().unwrap().into()
        };
        let tokens = scopes.into_iter().enumerate().map(token).collect();
        let process = command("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let instance = Self { process, host: address.to_string(), tokens, _home: home };
        wait_until(|| TcpStream::connect(address).is_ok());
        instance
    }
}

/// Gitea refuses to run as root.
#[cfg(unix)]
fn run_as_nobody(command: &mut Command, files: &[&Path]) {
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65_534;
    if rustix::process::geteuid().is_root() {
        files.iter().for_each(|file| std::os::unix::fs::chown(file, Some(NOBODY), Some(NOBODY)).unwrap());
        command.uid(NOBODY).gid(NOBODY);
    }
}

#[cfg(not(unix))]
fn run_as_nobody(_command: &mut Command, _files: &[&Path]) {}

impl Drop for Instance {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Gitea {
    pub fn token(&self, user: &str) -> &str {
        &self.instance.tokens[usize::from(user == "bot")]
    }

    pub fn read_only_token(&self) -> &str {
        &self.instance.tokens[2]
    }

    /// A git URL with that user's token in it.
    pub fn remote(&self, user: &str, path: &str) -> String {
        format!("http://{user}:{}@{}/{path}.git", self.token(user), self.instance.host)
    }

    /// Calls the API as this user. The route is relative to the repository, or with a leading slash to the API's root.
    #[track_caller]
    pub fn api(&self, user: &str, method: &str, route: &str, body: Value) -> Value {
        let route = if route.starts_with('/') { route.into() } else { format!("/repos/{}/{route}", self.path) };
        let host = &self.instance.host;
        let token = self.token(user);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut stream = TcpStream::connect(host).unwrap();
        let headers = format!("Host: {host}\r\nAuthorization: token {token}\r\nContent-Type: application/json");
        write!(stream, "{method} /api/v1{route} HTTP/1.0\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer[9..].starts_with('2'), "{method} {route}: {answer}");
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    /// Gives `bot` write access, which it needs to set a status.
    pub fn let_bot_push(&self) {
        self.api("alice", "PUT", "collaborators/bot", json!({ "permission": "write" }));
    }

    fn push_feature(&self) {
        self.repository.git(&["push", "-q", "--force", "origin", "feature"]);
        wait_until(|| self.repository.git(&["ls-remote", "origin", "refs/pull/1/head"]).starts_with(&self.head()));
    }

    fn list(&self, route: &str) -> Vec<Value> {
        self.api("alice", "GET", route, Value::Null).as_array().cloned().unwrap_or_default()
    }
}

impl Forge for Gitea {
    fn name(&self) -> &'static str {
        "gitea"
    }

    fn url(&self) -> String {
        format!("http://{}/{}/pulls/1", self.instance.host, self.path)
    }

    fn log_in(&self, sandbox: Sandbox) -> Sandbox {
        sandbox.env("GITEA_HOST", &self.instance.host).env("GITEA_TOKEN", self.token("bot"))
    }

    fn notes(&self) -> Vec<Note> {
        let mut all = self.list("issues/1/comments");
        let timeline = self.list("issues/1/timeline");
        for mut review in self.list("pulls/1/reviews?limit=50") {
            // Only the timeline has a review's body as it was last edited.
            let shown = timeline.iter().find(|event| event["type"] == "review" && event["review_id"] == review["id"]);
            review["body"] = shown.unwrap_or(&review)["body"].clone();
            let mut comments = self.list(&format!("pulls/1/reviews/{}/comments", review["id"]));
            comments.sort_by_key(|comment| comment["id"].as_u64());
            all.extend(Some(review).filter(|review| review["body"] != "").into_iter().chain(comments));
        }
        let note = |comment: &Value| {
            let (side, line) =
                if comment["position"] == 0 { ("old", "original_position") } else { ("new", "position") };
            let state = comment["state"].as_str().map(|state| match state {
                _ if comment["dismissed"] == true => "DISMISSED",
                "COMMENT" => "COMMENTED",
                "REQUEST_CHANGES" => "CHANGES_REQUESTED",
                other => other,
            });
            Note {
                id: comment["id"].as_u64().unwrap() as usize,
                author: comment["user"]["login"].as_str().unwrap().into(),
                body: comment["body"].as_str().unwrap().into(),
                place: comment["path"].as_str().map(|path| (path.into(), side, comment[line].as_u64().unwrap() as u32)),
                review: state.map(String::from),
                ..Note::default()
            }
        };
        all.iter().map(note).collect()
    }

    fn say(&self, body: &str, on: Option<(&str, u32)>) {
        let review = |(path, line)| json!({ "event": "COMMENT", "comments": [{ "path": path, "new_position": line, "body": body }] });
        let (route, body) =
            on.map_or(("issues/1/comments", json!({ "body": body })), |on| ("pulls/1/reviews", review(on)));
        self.api("alice", "POST", route, body);
    }

    fn push(&self, files: &[(&str, &str)]) {
        self.repository.commit("More", files);
        self.push_feature();
    }

    fn review_as_bot(&self, body: &str, comments: &[(&str, u32, String)]) {
        let comments: Value = comments
            .iter()
            .map(|(path, line, body)| json!({ "path": path, "new_position": line, "body": body }))
            .collect();
        self.api("bot", "POST", "pulls/1/reviews", json!({ "event": "COMMENT", "body": body, "comments": comments }));
    }

    fn reply(&self, to: &Note, body: &str) {
        self.say(body, to.place.as_ref().map(|(path, _, line)| (&**path, *line)));
    }

    fn force_push(&self, files: &[(&str, &str)]) {
        amend(&self.repository, files);
        self.push_feature();
    }

    fn head(&self) -> String {
        self.repository.git(&["rev-parse", "HEAD"])
    }

    fn statuses(&self) -> Vec<Status> {
        let mut all = self.list(&format!("statuses/{}", self.head()));
        all.sort_by_key(|status| status["id"].as_u64());
        let status = |status: &Value| {
            let [name, state, description] =
                ["context", "status", "description"].map(|key| status[key].as_str().unwrap().into());
            Status { commit: self.head(), name, state, description }
        };
        all.iter().map(status).collect()
    }
}
