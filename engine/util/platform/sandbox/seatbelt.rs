//! Builds the command for Seatbelt, the sandbox of macOS.

use std::ffi::OsString;
use std::process::Command;

use super::request::SandboxedCommand;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;
const NETWORK: &str = "(allow network* system-socket mach-lookup)\n";

/// Paths are passed as parameters, so that none is parsed as part of the profile.
pub fn command(SandboxedCommand { argv, dir, access, .. }: &SandboxedCommand) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = format!("{BASE}{}", if access.network { NETWORK } else { "" });
    let read = access.read.iter().map(|path| (path, ""));
    let paths = read.chain(access.write.iter().map(|path| (path, " file-write*")));
    for (index, (path, more)) in paths.enumerate() {
        let Ok(path) = path.canonicalize() else { continue };
        profile += &format!("(allow file-read* file-map-executable{more} (subpath (param \"P{index}\")))\n");
        let mut parameter = OsString::from(format!("-DP{index}="));
        parameter.push(path);
        command.arg(parameter);
    }
    command.args(["-p", &profile, "--"]).args(argv).current_dir(dir);
    command
}
