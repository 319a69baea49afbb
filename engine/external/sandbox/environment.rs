//! Builds a command's environment. Only known variables are passed on, because a key can have any name.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::external::config::{Config, Env};
use crate::external::workspace::GIT_LOCATION;
use crate::review::Secrets;

const PASSED: &str = "LANG LANGUAGE LC_ALL LC_CTYPE TZ TERM CI NO_COLOR USER LOGNAME \
    CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR \
    RUSTFLAGS RUSTDOCFLAGS RUSTUP_TOOLCHAIN RUST_BACKTRACE GOROOT GOFLAGS GOTOOLCHAIN CGO_ENABLED \
    JAVA_HOME DOTNET_ROOT NODE_ENV NODE_OPTIONS PYENV_VERSION CONDA_PREFIX RBENV_VERSION GEM_HOME GEM_PATH";
const WITH_NETWORK: &str = "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE GOPROXY";
/// Without these, tools try the network for minutes even when they have everything they need.
const OFFLINE: [(&str, &str); 5] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("MAVEN_ARGS", "--offline"),
    ("UV_OFFLINE", "1"),
    ("npm_config_offline", "true"),
];

pub struct Paths<'a> {
    pub checkout: &'a Path,
    /// The root of the copy.
    pub root: &'a Path,
    /// `None` without a sandbox, where the command has the user's home and variables.
    pub home: Option<&'a Path>,
    pub temporary: &'a Path,
    /// The checkout's virtual environments.
    pub environments: Vec<PathBuf>,
    /// The folders of the checkout that Python imports from.
    pub imports: Vec<PathBuf>,
}

pub fn of(config: &Config, secrets: &Secrets, paths: &Paths) -> Env {
    let given = &config.env;
    let settings = &config.sandbox;
    let is_passed = |(name, value): &(&OsStr, &OsStr)| {
        let name = name.to_string_lossy();
        let value = value.to_string_lossy();
        let is_in = |names: &str| names.split_whitespace().any(|known| known == name);
        let is_wanted = match paths.home {
            Some(_) => is_in(PASSED) || settings.network && is_in(WITH_NETWORK),
            None => !config.is_credential(&name) && !GIT_LOCATION.contains(&&*name),
        };
        is_wanted && (name == "HOME" || secrets.redact(&value) == value)
    };
    let mut variables: BTreeMap<OsString, OsString> =
        given.iter().filter(is_passed).map(|(name, value)| (name.into(), value.into())).collect();
    let mut set = |name: &str, value: &OsStr| _ = variables.insert(name.into(), value.into());

    let listed = |name| given.path(name).iter().flat_map(env::split_paths).collect::<Vec<_>>();
    let moved = |path: PathBuf| path.strip_prefix(paths.checkout).map_or(path.clone(), |it| paths.root.join(it));
    let own = paths.environments.iter().filter(|it| it.parent() == Some(paths.checkout)).map(|it| it.join("bin"));
    let lists: [(_, Vec<_>); 4] = [
        ("PATH", own.chain(listed("PATH")).map(moved).collect()),
        ("PYTHONPATH", listed("PYTHONPATH").into_iter().chain(paths.imports.clone()).map(moved).collect()),
        ("VIRTUAL_ENV", listed("VIRTUAL_ENV").into_iter().map(moved).collect()),
        // The sandbox helper loads libraries from these folders too, so none may belong to the change.
        ("LD_LIBRARY_PATH", {
            let is_apart = |path: &PathBuf| path.is_absolute() && !path.starts_with(paths.checkout);
            listed("LD_LIBRARY_PATH").into_iter().filter(is_apart).collect()
        }),
    ];
    for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        set(name, &env::join_paths(list).unwrap_or_default());
    }
    set("TMPDIR", paths.temporary.as_os_str());
    // `uv run` would install the copy into the checkout's environment.
    if !paths.environments.is_empty() {
        set("UV_NO_SYNC", "1".as_ref());
    }
    if let Some(home) = paths.home {
        set("HOME", home.as_os_str());
        // Java reads both from the system, and ignores `HOME` and `TMPDIR`.
        let java = format!("-Duser.home=\"{}\" -Djava.io.tmpdir=\"{}\"", home.display(), paths.temporary.display());
        set("JAVA_TOOL_OPTIONS", java.as_ref());
        OFFLINE.iter().filter(|_| !settings.network).for_each(|(name, value)| set(name, value.as_ref()));
    }
    let is_named = |name: &OsStr| settings.env.iter().any(|wanted| name == wanted.as_str());
    variables.extend(given.iter().filter(|(name, _)| is_named(name)).map(|(name, value)| (name.into(), value.into())));
    variables.into_iter().collect()
}
