//! A repository of moot with one release, served on loopback, and the tests of `.ci/prebuilt.py`, which downloads it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::in_project;
use crate::support::{Response, RunResult, Sandbox, Server, tool_path};

const MANIFEST: &str = "[package]\nversion = \"1.2.3\"\nrust-version = \"1.95\"\ninclude = [\n  \"/engine\",\n]\n";
const DOWNLOADS: &str = "/acme/moot/releases/download/v1.2.3/";
/// Stands in for `cargo install`: notes the build, and installs the binary under test.
const CARGO: &str = r#"#!/bin/bash
echo "$*" >> "$HOME/builds"
while [[ $1 != --root ]]; do shift || exit; done
mkdir -p "$2/bin" && ln -s "$BINARY" "$2/bin/moot"
"#;

pub struct Release {
    /// A checkout of the released commit. It has the real install scripts, and a tiny crate.
    pub source: Sandbox,
    /// A Python with pre-commit.
    pub python: String,
    server: Server,
}

impl Release {
    pub fn new() -> Option<Self> {
        let python = tool_path("MOOT_TEST_PRE_COMMIT_PYTHON")?;
        let source = Sandbox::new();
        for path in [".ci/prebuilt.py", ".ci/build_backend.py", ".pre-commit-hooks.yaml", "pyproject.toml"] {
            source.write(path, fs::read(in_project(path)).unwrap());
        }
        source.git(&["init", "-q", "-b", "main"]);
        source.commit("Release", &[("Cargo.toml", MANIFEST), ("Cargo.lock", ""), ("engine/main.rs", "")]);
        source.git(&["tag", "v1.2.3"]);

        let assets = source.home().join("assets");
        let mut wheels = source.program(&python);
        wheels.arg(in_project("tests/docs/fake_wheels.py")).arg(env!("CARGO_BIN_EXE_moot"));
        RunResult::from(wheels.arg(&assets).arg(source.home().join("index")).output().unwrap()).exits(0);
        let checksums = source.program(&python).args([".ci/prebuilt.py", "checksums"]).arg(&assets).output();
        RunResult::from(checksums.unwrap()).exits(0);

        // Like GitHub, it redirects a download to a file store.
        let server = Server::start(move |request| {
            if let Some(name) = request.path.strip_prefix(DOWNLOADS) {
                return Response::new(302, "text/plain", "").header("Location", &format!("/store/{name}"));
            }
            match request.path.strip_prefix("/store/").and_then(|name| fs::read(assets.join(name)).ok()) {
                Some(content) => Response::new(200, "application/octet-stream", content),
                None => Response::new(404, "text/plain", "Not Found"),
            }
        });
        Some(Self { source, python, server })
    }

    pub fn site(&self) -> &str {
        self.server.url()
    }

    pub fn url(&self) -> String {
        format!("{}/acme/moot", self.site())
    }

    pub fn head(&self) -> String {
        self.source.git(&["rev-parse", "HEAD"])
    }

    /// Commits a change to the crate that keeps its version, as the commits after a release do.
    pub fn commit_after_release(&self) {
        self.source.commit("More", &[("engine/new.rs", "")]);
    }

    fn asset(&self, name: &str) -> PathBuf {
        self.source.home().join("assets").join(name)
    }

    fn wheels(&self) -> impl Iterator<Item = PathBuf> {
        let assets = fs::read_dir(self.asset("")).unwrap().map(|entry| entry.unwrap().path());
        assets.filter(|path| path.extension().is_some_and(|extension| extension == "whl"))
    }

    /// Appends a byte to each wheel. It is still a valid archive, so only the checksum can tell.
    pub fn tamper(&self) {
        for wheel in self.wheels() {
            fs::write(&wheel, [fs::read(&wheel).unwrap(), vec![0]].concat()).unwrap();
        }
    }

    /// Lets git in the sandbox fetch this repository by its URL, and puts stand-ins for the build tools there.
    pub fn connect(&self, sandbox: Sandbox) -> Sandbox {
        let on_disk = format!("url.file://{}.insteadOf", self.source.dir().display());
        sandbox.git(&["config", "--global", &on_disk, &self.url()]);
        let tools = sandbox.home().join(".cargo/bin");
        for (name, script) in [("cargo", CARGO), ("rustup", "#!/bin/sh\n"), ("curl", "#!/bin/sh\n")] {
            sandbox.write(tools.join(name), script);
            fs::set_permissions(tools.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        std::os::unix::fs::symlink(&self.python, tools.join("python3")).unwrap();
        sandbox.write(sandbox.home().join("builds"), "");
        let temporary = sandbox.home().to_str().unwrap().to_owned();
        sandbox
            .env("PATH", format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()))
            .env("TMPDIR", temporary)
            .env("BINARY", env!("CARGO_BIN_EXE_moot"))
            .env("PIP_NO_INDEX", "1")
            .env("PIP_FIND_LINKS", self.source.home().join("index").to_str().unwrap())
            .env("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    }

    /// Runs `prebuilt.py install`, and says whether that left a working moot.
    fn install_from(&self, url: &str) -> (RunResult, bool) {
        let folder = tempfile::tempdir().unwrap();
        let mut install = self.source.program(&self.python);
        let ran = install.args([".ci/prebuilt.py", "install", url]).arg(folder.path()).output().unwrap().into();
        let moot = folder.path().join("moot");
        if moot.exists() {
            RunResult::from(self.source.program(moot.to_str().unwrap()).arg("--version").output().unwrap()).exits(0);
        }
        (ran, moot.exists())
    }

    #[track_caller]
    fn installs_nothing(&self, url: &str, code: i32, message: &str) {
        let (ran, is_installed) = self.install_from(url);
        assert!(!is_installed, "{ran}");
        ran.exits(code).prints_error(message);
    }
}

/// How often a sandbox that went through [`Release::connect`] has built moot.
pub fn builds(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.home().join("builds")).lines().count()
}

#[test]
fn only_the_released_source_gets_the_released_binary() {
    let Some(release) = Release::new() else { return };
    release.source.commit("Not part of the crate", &[("tests/new.rs", "")]);
    let with_login = format!("{}.git", release.url().replace("//", "//me:secret@"));
    for url in [release.url(), with_login] {
        let (ran, is_installed) = release.install_from(&url);
        assert!(is_installed && !ran.stderr.contains("secret"), "{ran}");
    }

    let none = "no release was built from this source";
    for url in [&format!("{}/acme/fork", release.site()), "", "/srv/moot", "git@example.test:acme/moot"] {
        release.installs_nothing(url, 0, none);
    }
    for path in ["engine/main.rs", "Cargo.lock"] {
        release.source.write(path, "# Changed.");
        release.installs_nothing(&release.url(), 0, none);
        release.source.git(&["checkout", path]);
    }
    release.commit_after_release();
    release.installs_nothing(&release.url(), 0, none);
}

#[test]
fn a_release_may_lack_this_platform_but_may_not_be_damaged() {
    let Some(release) = Release::new() else { return };
    let url = release.url();
    release.tamper();
    release.installs_nothing(&url, 1, "wrong checksum");
    release.wheels().for_each(|wheel| fs::remove_file(wheel).unwrap());
    release.installs_nothing(&url, 1, "the release is incomplete");

    let checksums = release.asset("SHA256SUMS");
    let listed = fs::read_to_string(&checksums).unwrap();
    let is_foreign = |line: &&str| ["s390x", "manylinux_2_1000", "win_amd64"].iter().any(|tag| line.contains(tag));
    fs::write(&checksums, listed.lines().filter(is_foreign).collect::<Vec<_>>().join("\n")).unwrap();
    release.installs_nothing(&url, 0, "no binary for this platform");
    fs::write(&checksums, "<h1>Please sign in</h1>").unwrap();
    release.installs_nothing(&url, 1, "lists no wheel");
    fs::remove_file(&checksums).unwrap();
    release.installs_nothing(&url, 1, "the release is incomplete");
}

#[test]
fn an_outage_is_not_taken_for_a_missing_release() {
    let Some(release) = Release::new() else { return };
    let down = Server::start(|_| Response::new(503, "text/plain", "Unavailable"));
    release.installs_nothing(&format!("{}/acme/moot", down.url()), 1, "503");
    assert_eq!(down.requests().len(), 3);
}

#[test]
fn the_checksums_of_this_project_cover_archives_and_wheels() {
    let Some(python) = tool_path("MOOT_TEST_PRE_COMMIT_PYTHON") else { return };
    let dist = Sandbox::new();
    dist.write("moot-x86_64-unknown-linux-gnu.tar.gz", "archive").write("moot_review.whl", "wheel");
    let written = dist.program(&python).arg(in_project(".ci/prebuilt.py")).args(["checksums", "."]).output();
    RunResult::from(written.unwrap()).exits(0);
    if cfg!(target_os = "linux") {
        let checked = dist.program("sha256sum").args(["--check", "--strict", "SHA256SUMS"]).output().unwrap();
        RunResult::from(checked).exits(0).prints(".tar.gz: OK").prints(".whl: OK").prints("SOURCE: OK");
    }
}
