//! Lists what a sandboxed command may read: the system, and toolchains without the credentials stored beside them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::external::config::{self, Env};
use crate::review::Secrets;
use crate::util::platform;

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /opt/homebrew /opt/hostedtoolcache \
    /home/linuxbrew/.linuxbrew /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm \
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust /etc/maven/m2.conf \
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Developer \
    /Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/db/timezone /private/var/select";
/// The readable entries of /etc; a final `*` marks a prefix. The rest holds keys and passwords that root could read.
const IN_ETC: &str = "alternatives crypto-policies debian_version fonts gai.conf group host.conf hosts java* ld.so* \
    ld-musl* locale* localtime mime.types nsswitch.conf os-release passwd perl php* protocols python* resolv.conf \
    services terminfo timezone";
/// Parts of the system that hold an installation's own settings, data or projects.
const NOT_SYSTEM: &str = "/usr/etc /usr/src /usr/local/etc /usr/local/src /usr/local/var /opt/homebrew/var";
/// Entries beside a `bin` folder that belong to its programs.
const BESIDE_BIN: &str = "lib lib64 libexec include share conf jmods release pyvenv.cfg";

/// Toolchains in the home: the folder, the variable that relocates it, and its parts without credentials (empty for
/// all).
const IN_HOME: &[(&str, &str, &str)] = &[
    (".cargo", "CARGO_HOME", "bin registry git/db git/checkouts"),
    (".rustup", "RUSTUP_HOME", "toolchains settings.toml"),
    (".pyenv", "PYENV_ROOT", ""),
    (".nvm", "NVM_DIR", "versions alias"),
    (".volta", "VOLTA_HOME", ""),
    (".bun", "BUN_INSTALL", "bin install/global"),
    (".asdf", "ASDF_DATA_DIR", ""),
    (".tool-versions", "", ""),
    (".rbenv", "RBENV_ROOT", ""),
    (".rvm", "", "gems rubies"),
    (".gem", "", "ruby"),
    (".sdkman", "SDKMAN_DIR", "candidates"),
    ("go", "GOPATH", "bin"),
    ("go/pkg/mod", "GOMODCACHE", ""),
    (".m2", "", "repository wrapper"),
    (".gradle", "GRADLE_USER_HOME", "caches/modules-2 wrapper jdks"),
    (".nuget/packages", "NUGET_PACKAGES", ""),
    (".pub-cache", "PUB_CACHE", "hosted hosted-hashes git"),
    (".local", "", "lib pipx/venvs"),
    (".local/share", "", "uv/python uv/tools pipx/venvs mise/installs fnm pnpm virtualenvs gem/ruby"),
    (".cache", "", "node/corepack ms-playwright pypoetry/virtualenvs"),
];

/// The Cargo settings that say which source replaces crates.io.
const CARGO_KEYS: [&str; 5] = ["replace-with", "registry", "index", "directory", "local-registry"];

pub fn system() -> Vec<PathBuf> {
    let is_listed = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        IN_ETC.split_whitespace().any(|it| it.strip_suffix('*').map_or(name == it, |start| name.starts_with(start)))
    };
    SYSTEM.split_whitespace().map(PathBuf::from).chain(entries(Path::new("/etc")).filter(is_listed)).collect()
}

/// The paths that a command may read. `environments` are virtual environments, whose Python may be anywhere.
pub fn readable(env: &Env, checkout: &Path, environments: &[PathBuf]) -> Vec<PathBuf> {
    let home = env.path("HOME");
    // Skip folders in the checkout: the change controls their content, including links.
    let on_path = env.path("PATH").iter().flat_map(env::split_paths).collect::<Vec<_>>();
    let mut bins: Vec<_> = on_path.into_iter().filter(|bin| bin.is_absolute() && !bin.starts_with(checkout)).collect();
    let is_system = |bin: &Path| ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|it| bin == Path::new(it));
    let links = bins.iter().filter(|bin| !is_system(bin)).flat_map(|bin| entries(bin)).filter(|it| it.is_symlink());
    let programs: Vec<_> =
        links.filter_map(|it| it.canonicalize().ok()).filter(|it| platform::is_program(it)).collect();
    let pythons = environments.iter().filter_map(|environment| environment.join("bin/python").canonicalize().ok());
    let parents = programs.iter().cloned().chain(pythons).filter_map(|program| Some(program.parent()?.to_owned()));
    bins.extend(parents.filter(|parent| parent.ends_with("bin")));
    bins.extend(["JAVA_HOME", "GOROOT"].iter().filter_map(|name| Some(env.path(name)?.join("bin"))));
    bins.sort();
    bins.dedup();

    let mut paths = system();
    paths.extend(bins.iter().flat_map(|bin| installation(bin, home.as_deref())));
    paths.extend(programs.into_iter().chain(in_home(env).map(|(_, place)| place)));

    let homes = [home, config::home(env), env.path("CARGO_HOME"), Some(env::temp_dir()), Some(checkout.into())];
    let private = homes.into_iter().flatten().chain(NOT_SYSTEM.split_whitespace().map(PathBuf::from));
    let private: Vec<_> = private.filter_map(|path| path.canonicalize().ok()).collect();
    let is_outside = |path: &PathBuf| path.canonicalize().is_ok_and(|real| !real.starts_with(checkout));
    let mut paths: Vec<_> = paths.into_iter().filter(is_outside).flat_map(|path| without(path, &private)).collect();
    paths.sort();
    paths.dedup();
    paths
}

fn installation(bin: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    // The home folder, or a folder above it, is not a toolchain even if it is on the PATH.
    if home.is_some_and(|home| home.starts_with(bin)) {
        return Vec::new();
    }
    let Some(prefix) = bin.parent().filter(|prefix| bin.ends_with("bin") && Some(*prefix) != home) else {
        return vec![bin.into()];
    };
    if prefix.join("pkg/tool").is_dir() {
        // Go compiles its standard library from the sources there.
        return vec![prefix.into()];
    }
    // Every program keeps its data in ~/.local/share, keyrings too.
    let beside = BESIDE_BIN.split(' ').filter(|name| *name != "share" || !prefix.ends_with(".local"));
    beside.map(|name| prefix.join(name)).chain([bin.into()]).collect()
}

/// The path itself or, if it contains a private path (such as a project in /usr/share), everything else in it.
fn without(path: PathBuf, private: &[PathBuf]) -> Vec<PathBuf> {
    let Ok(real) = path.canonicalize() else { return Vec::new() };
    if private.contains(&real) {
        Vec::new()
    } else if private.iter().any(|it| it.starts_with(&real)) {
        let is_inside = |entry: &PathBuf| entry.canonicalize().is_ok_and(|it| it.starts_with(&real) && it != real);
        let is_open = |entry: &PathBuf| {
            let leads_in =
                |it: &PathBuf| it.starts_with(&real) && entry.canonicalize().is_ok_and(|to| to.starts_with(it));
            is_inside(entry) && !private.iter().any(leads_in)
        };
        entries(&real).filter(is_open).flat_map(|entry| without(entry, private)).collect()
    } else {
        vec![path]
    }
}

/// Each existing part of `IN_HOME`: its default path relative to the home, and its real path.
fn in_home(env: &Env) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let parts = IN_HOME.iter().filter_map(|&(usual, variable, parts)| {
        let in_gopath = || Some(env.path("GOPATH")?.join(usual.strip_prefix("go/")?));
        let folder = env.path(variable).or_else(in_gopath).or_else(|| Some(env.path("HOME")?.join(usual)))?;
        Some(parts.split(' ').map(move |part| match part {
            "" => (usual.into(), folder.clone()),
            part => (Path::new(usual).join(part), folder.join(part)),
        }))
    });
    parts.flatten().filter(|(_, place)| place.is_absolute() && place.exists())
}

/// Links the toolchains into the command's own home, where tools look for them and can write their locks and caches.
pub fn populate_home(home: &Path, env: &Env, secrets: &Secrets) -> io::Result<()> {
    for (usual, place) in in_home(env) {
        let link = home.join(usual);
        fs::create_dir_all(link.parent().unwrap_or(home))?;
        platform::link(&place, &link)?;
    }
    let cargo = env.path("CARGO_HOME").or_else(|| Some(env.path("HOME")?.join(".cargo")));
    let read = |cargo: PathBuf| ["config.toml", "config"].iter().find_map(|it| fs::read_to_string(cargo.join(it)).ok());
    let Some(settings) = cargo.and_then(read) else { return Ok(()) };
    let is_kept = |line: &&str| match line.split_once('=') {
        Some((key, _)) => CARGO_KEYS.contains(&key.trim()),
        None => line.starts_with('[') && line.ends_with(']'),
    };
    let kept: Vec<_> = settings.lines().map(str::trim).filter(is_kept).collect();
    fs::create_dir_all(home.join(".cargo"))?;
    fs::write(home.join(".cargo/config.toml"), &*secrets.redact(&kept.join("\n")))
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
