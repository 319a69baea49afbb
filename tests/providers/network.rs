use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;
use crate::support::{answer, has_program};

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let server = serving([answer("directly")]);
    let proxy = serving([answer("by proxy")]);
    let sandbox = Sandbox::new().chatting(&server).env("HTTP_PROXY", proxy.url().replace("//", "//me:pw@"));
    sandbox.run(ASK, &[]).exits(0).prints("said by proxy");
    let request = &proxy.requests()[0];
    assert_eq!(request.path, format!("{}/v1/chat/completions", server.url()));
    assert_eq!(request.header("proxy-authorization"), Some("Basic bWU6cHc="));

    for exempt in ["localhost, 127.0.0.1", "*"] {
        let sandbox = Sandbox::new().chatting(&server).env("HTTP_PROXY", proxy.url()).env("no_proxy", exempt);
        sandbox.run(ASK, &[]).exits(0).prints("said directly");
    }
}

#[test]
fn a_redirect_is_followed_only_within_its_origin() {
    let elsewhere = serving([answer("stolen")]);
    let redirect = |to: &str| Response::new(307, "text/plain", "").header("Location", to);
    let server = serving([redirect("/moved"), redirect(elsewhere.url())]);
    Sandbox::new().chatting(&server).run(ASK, &[]).exits(4).prints_error("redirect to another host");
    assert_eq!(server.requests()[1].path, "/moved");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_refused_connection_says_what_to_check() {
    // Bound, so that nothing else gets the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://me:url-secret@{}/v1?key=url-secret", socket.local_addr().unwrap());
    let ran = Sandbox::new().env("OPENAI_BASE_URL", url).run_json(ASK, &["--model", "openai/mock"]).exits(4);
    let ran = ran.prints_error("cannot connect").prints_error("OPENAI_BASE_URL");
    assert!(ran.json()["usage"]["calls"] == 0 && !ran.to_string().contains("url-secret"), "{ran}");
}

#[test]
fn plain_http_needs_no_roots() {
    let server = serving([answer("hello")]);
    let sandbox = Sandbox::new().chatting(&server).env("SSL_CERT_FILE", "absent.pem").env("SSL_CERT_DIR", "absent");
    sandbox.run(ASK, &[]).exits(0).prints("said hello");
}

#[test]
fn a_private_ca_is_trusted_once_it_is_named() {
    let sandbox = Sandbox::new();
    let Some(port) = serve_tls(&sandbox) else { return };
    let sandbox = sandbox.env("OPENAI_BASE_URL", format!("https://127.0.0.1:{port}/v1")).env("MOOT_MODEL", "openai/x");
    sandbox.run(ASK, &[]).exits(2).prints_error("SSL_CERT_FILE");
    let sandbox = sandbox.env("SSL_CERT_FILE", "server.key");
    sandbox.run(ASK, &[]).exits(2).prints_error("holds no certificate");
    sandbox.env("SSL_CERT_FILE", "ca.pem").run(ASK, &[]).exits(0).prints("said hello");
}

/// Makes `ca.pem`, and starts a server with a certificate from it that says hello.
pub fn serve_tls(sandbox: &Sandbox) -> Option<u16> {
    if !has_program("openssl") {
        return None;
    }
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ca", ""), ("server", signed)] {
        let args = format!(
            "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} -keyout {name}.key \
             -out {name}.pem {more}"
        );
        let made = sandbox.program("openssl").args(args.split_whitespace()).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }
    let certificate = CertificateDer::from_pem_file(sandbox.dir().join("server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.dir().join("server.key")).unwrap();
    #[allow(deprecated, reason = "it picks ring, the only provider that is built")]
    let config =
        Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let _ = say_hello(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream));
        }
    });
    Some(port)
}

fn say_hello(stream: impl Read + Write) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    stream.fill_buf()?;
    let body = json!({"choices": [{"message": {"content": "hello"}}]}).to_string();
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    io::copy(&mut stream, &mut io::sink()).map(drop)
}
