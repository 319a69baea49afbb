//! `moot show --open`, with a stand-in for the desktop's opener.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Sandbox;

/// After one run, with nothing on its `PATH` but this script as the opener.
fn desktop(script: Option<&str>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("workflow hello { print Hello }", &[]).exits(0);
    for (opener, script) in ["bin/xdg-open", "bin/open"].into_iter().filter_map(|opener| Some((opener, script?))) {
        sandbox.write(opener, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.dir().join(opener), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = sandbox.dir().join("bin");
    sandbox.env("PATH", path.to_str().unwrap())
}

#[test]
fn the_page_is_saved_privately_and_its_path_goes_to_the_opener() {
    let sandbox = desktop(Some(r#"echo "$@" > opened"#));
    let ran = sandbox.moot(&["show", "last", "--open"]).exits(0);
    assert_eq!((&sandbox.read("opened"), ran.stderr.as_str()), (&ran.stdout, ""));
    let path = ran.stdout.trim_end();
    assert!(sandbox.read(path).trim_end() == sandbox.moot(&["show", "last", "--format", "html"]).stdout.trim_end());
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn without_a_working_opener_the_path_is_still_printed() {
    for (script, why) in [(None, "did not start"), (Some("exit 3"), "failed")] {
        desktop(script).moot(&["show", "last", "--open"]).exits(0).prints(".html").prints_error(why);
    }
}
