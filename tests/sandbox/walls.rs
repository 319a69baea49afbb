use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use super::*;

#[test]
fn it_reads_the_copy_and_nothing_of_the_user_s() {
    for (_, project) in in_each("") {
        let private = project.home().join("notes");
        project.write(&private, "canary").write(".env", "canary");
        symlink(&private, project.dir().join("link")).unwrap();
        project.commit("Link", &[]);
        let cat = |path: &Path| format!("cat {}", path.display());
        let checkout = cat(&project.dir().join(".env"));
        let [own, home, checkout, link, ignored] =
            shown(&project, ["cat a.txt", &cat(&private), &checkout, "cat link", "cat .env"]);
        succeeds(&own, "two\n");
        is_blocked(&home, &format!("{{ read {private:?} }}"));
        is_blocked(&ignored, "{ read");
        for result in [home, checkout, link, ignored] {
            assert!(result.starts_with("Exit code 1.") && !result.contains("canary"), "{result}");
        }
    }
}

#[test]
fn it_writes_only_a_copy_that_is_thrown_away() {
    for (_, project) in in_each("") {
        let private = project.home().join("notes");
        let temporary = project.home().join("tmp");
        project.write(&private, "kept").write("node_modules/left/index.js", "kept");
        fs::create_dir(&temporary).unwrap();
        let project = project.env("TMPDIR", temporary.to_str().unwrap());
        let outside = format!(
            "echo x > {0}; perl -e 'truncate shift, 0' {0}; rm {0}; echo x > {1}/new; true",
            private.display(),
            project.dir().display()
        );
        let inside = "echo x > a.txt && echo y > ~/f && echo z > $TMPDIR/f && cat a.txt ~/f $TMPDIR/f && chmod 500 .";
        let [inside, next, _, dependency] =
            shown(&project, [inside, "cat a.txt", &outside, "echo x > node_modules/left/index.js"]);
        succeeds(&inside, "x\ny\nz\n");
        succeeds(&next, "two\n");
        is_blocked(&dependency, "{ write");
        assert_eq!([project.read(&private), project.read("node_modules/left/index.js")], ["kept"; 2]);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
}

#[test]
fn it_has_no_key_of_its_own_or_of_another_process() {
    for (_, project) in in_each("") {
        let project = project.env("ODDLY_NAMED", "canary").env("LANG", "C");
        let mut other = project.program("sleep").arg("60").spawn().unwrap();
        let theirs = format!("cat /proc/{}/environ", other.id());
        let [own, theirs, needed] = shown(&project, ["env", &theirs, "set -u; echo $ODDLY_NAMED"]);
        other.kill().and_then(|()| other.wait()).unwrap();
        assert!(own.contains("LANG=C") && !own.contains("canary") && !own.contains("OPENAI"), "{own}");
        assert!(theirs.starts_with("Exit code 1.") && !theirs.contains("canary"), "{theirs}");
        is_blocked(&needed, "{ env ODDLY_NAMED }");
    }
}

fn connect(listener: &TcpListener) -> String {
    format!("perl -MIO::Socket -e 'IO::Socket::INET->new(\"{}\") or die $!'", listener.local_addr().unwrap())
}

#[test]
fn it_reaches_no_listener_of_the_machine_s() {
    for (_, project) in in_each("") {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let [stream, datagram] = ["stream", "datagram"].map(|name| project.home().join(name));
        let named = UnixListener::bind(&stream).unwrap();
        let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(stream.to_str().unwrap()).unwrap());
        let unnamed = unnamed.unwrap();
        let mailbox = UnixDatagram::bind(&datagram).unwrap();
        let perl = |code: String| format!("perl -MIO::Socket -e '{code} or die $!'");
        let [by_tcp, _, by_path, by_name, by_pair] = shown(
            &project,
            [
                &connect(&tcp),
                &perl(format!(
                    r#"IO::Socket::INET->new(Proto, udp, PeerAddr, "{}")->send(1)"#,
                    udp.local_addr().unwrap()
                )),
                &perl(format!("IO::Socket::UNIX->new({stream:?})")),
                &perl(format!(r#"IO::Socket::UNIX->new("\0" . {stream:?})"#)),
                &perl(format!(
                    "socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0) and send(A, 1, 0, pack_sockaddr_un({datagram:?}))"
                )),
            ],
        );
        is_blocked(&by_tcp, "network=#true");
        for result in [by_path, by_name, by_pair] {
            assert!(!result.starts_with("Exit code 0") && result.contains("at -e line 1"), "{result}");
        }
        let arrivals = [
            tcp.set_nonblocking(true).and_then(|()| tcp.accept().map(drop)),
            udp.set_nonblocking(true).and_then(|()| udp.recv(&mut [0]).map(drop)),
            named.set_nonblocking(true).and_then(|()| named.accept().map(drop)),
            unnamed.set_nonblocking(true).and_then(|()| unnamed.accept().map(drop)),
            mailbox.set_nonblocking(true).and_then(|()| mailbox.recv(&mut [0]).map(drop)),
        ];
        assert_eq!(arrivals.map(|arrival| arrival.unwrap_err().kind()), [ErrorKind::WouldBlock; 5]);
    }
}

#[test]
fn under_bubblewrap_it_has_a_loopback_of_its_own() {
    let serve = r#"perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen, 1, LocalAddr, "127.0.0.1") or die $!;
        IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or die $!; print "served"'"#;
    for (kind, project) in in_each("") {
        let [result] = shown(&project, [serve]);
        if kind == "bubblewrap" { succeeds(&result, "served") } else { is_blocked(&result, "network=#true") }
    }
}

#[test]
fn the_user_s_configuration_opens_each_wall() {
    for (_, project) in in_each(r#"network=#true { read "~/in"; write "~/out"; env DB_PASSWORD }"#) {
        let home = project.home();
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        project.write(home.join("in/file"), "read\n").write(home.join("out/file"), "");
        let project = project.env("DB_PASSWORD", "twelve-chars");
        let files = format!("cd {}; cat in/file; echo ${{#DB_PASSWORD}} > out/file", home.display());
        let [files, network] = shown(&project, [&files, &connect(&tcp)]);
        succeeds(&files, "read\n");
        succeeds(&network, "");
        assert_eq!(project.read(home.join("out/file")), "12\n");
    }
}

#[test]
fn time_memory_and_output_are_bounded() {
    for (_, project) in in_each("") {
        let project = project.env("MOOT_LIMIT_COMMAND_MIB", "50").env("MOOT_LIMIT_OUTPUT_MIB", "1");
        let [memory, output] = shown(&project, ["perl -e '$n = 80e6; $x = 1 x $n; sleep 60'", "yes"]);
        assert!(memory.starts_with("Killed.") && memory.contains("MOOT_LIMIT_COMMAND_MIB"), "{memory}");
        assert!(output.starts_with("Killed for too much output.") && output.len() < 70_000);
        let [time] = shown(&project.env("MOOT_LIMIT_COMMAND_SECONDS", "1"), ["sleep 60"]);
        assert_eq!(time, "Killed after 1 s.\n");
    }
}

/// Leaves its session and its parent, and holds a lock on `~/out/lock` for as long as it lives.
fn daemon(project: &Sandbox) -> String {
    project.write(project.home().join("out/lock"), "");
    let start = "(setsid flock lock sh -c 'touch begun; sleep 100' >/dev/null 2>&1 &)";
    format!("cd {}/out; {start}; until test -e begun; do sleep 0.05; done", project.home().display())
}

fn has_daemon_ended(project: &Sandbox) -> bool {
    fs::File::open(project.home().join("out/lock")).unwrap().try_lock().is_ok()
}

#[test]
fn no_daemon_outlives_its_command() {
    for (_, project) in in_each(r#"{ write "~/out" }"#) {
        let [result] = shown(&project, [&daemon(&project)]);
        succeeds(&result, "");
        assert!(has_daemon_ended(&project));
    }
}

#[test]
fn a_run_that_is_cancelled_or_killed_leaves_no_process_and_no_copy() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::INT, Signal::KILL] {
        for (_, project) in in_each(r#"{ write "~/out" }"#) {
            let model = runner(&[&format!("{}; sleep 100", daemon(&project))]);
            let temporary = project.home().join("tmp");
            fs::create_dir(&temporary).unwrap();
            let mut command = moot(&project, &model, WORKFLOW);
            let mut run =
                command.env("TMPDIR", &temporary).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            wait_until(|| project.home().join("out/begun").exists());
            assert!(!has_daemon_ended(&project));
            kill_process(Pid::from_child(&run), signal).unwrap();
            run.wait().unwrap();
            wait_until(|| has_daemon_ended(&project) && fs::read_dir(&temporary).unwrap().count() == 0);
        }
    }
}
