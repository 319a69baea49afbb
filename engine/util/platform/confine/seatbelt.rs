//! Seatbelt, the sandbox of macOS.

use std::ffi::OsString;
use std::process::Command;

use super::Confined;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;
const NETWORK: &str = "(allow network* system-socket mach-lookup)\n";

/// Paths go in as parameters, so that none is read as a part of the profile.
pub fn command(Confined { argv, dir, walls, .. }: &Confined) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = format!("{BASE}{}", if walls.network { NETWORK } else { "" });
    let read = walls.read.iter().map(|path| (path, ""));
    let paths = read.chain(walls.write.iter().map(|path| (path, " file-write*")));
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
