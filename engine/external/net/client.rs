//! Builds and uses the HTTP client, with its proxies, root certificates and redirect policy.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::{Certificate, Client, Method, NoProxy, Proxy, RequestBuilder, Response, redirect};
use url::Url;

use super::retry::shorten_in_tests;
use super::{NetError, NetErrorKind};
use crate::external::config::Env;
use crate::util::limits::IDLE_SECONDS;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;

const HTTP_PROXY: &[&str] = &["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
const HTTPS_PROXY: &[&str] = &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const NO_PROXY: &[&str] = &["no_proxy", "NO_PROXY"];

/// An HTTP client that is built on the first request, and loads root certificates only when it needs TLS. Clones share
/// their connections.
///
/// A redirect to another origin is not followed, because the request's credentials would go there. The caller gets the
/// 3xx response instead. A request fails if the server is silent for longer than `IDLE_SECONDS`.
#[derive(Clone)]
pub struct Http {
    env: Env,
    plain: Arc<OnceLock<Result<Client, NetError>>>,
    secure: Arc<OnceLock<Result<Client, NetError>>>,
}

impl Http {
    pub fn new(env: &Env) -> Self {
        Self { env: env.clone(), plain: Arc::default(), secure: Arc::default() }
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, NetError> {
        let secure_proxy = self.env.first(HTTP_PROXY).is_some_and(|(_, proxy)| proxy.starts_with("https:"));
        let tls = url.scheme() == "https" || secure_proxy;
        let client = if tls { &self.secure } else { &self.plain }.get_or_init(|| self.build(tls));
        Ok(client.as_ref().map_err(Clone::clone)?.request(method, url))
    }

    /// Like `request.send()`, but the error has a hint if a proxy may be the cause.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, NetError> {
        request.send().await.map_err(|error| {
            let secure = error.url().is_some_and(|url| url.scheme() == "https");
            match (NetError::from(error), self.env.first(if secure { HTTPS_PROXY } else { HTTP_PROXY })) {
                (error, Some((name, _))) if error.kind == NetErrorKind::Unreachable => {
                    error.hint(format!("check the proxy in {name}, or list the host in NO_PROXY"))
                }
                (error, _) => error,
            }
        })
    }

    fn build(&self, tls: bool) -> Result<Client, NetError> {
        // This fails only if a provider is already installed, and any provider will do.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but needs nothing but cargo to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("moot/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(shorten_in_tests(IDLE_SECONDS.time()))
            .redirect(redirect::Policy::custom(within_origin));
        // In reqwest, `*` matches every host name but no IP address.
        let exempt = self.env.first(NO_PROXY).map(|(_, hosts)| if hosts == "*" { "*,0.0.0.0/0,::/0" } else { hosts });
        let exempt = exempt.and_then(NoProxy::from_string);
        for (names, secure) in [(HTTP_PROXY, false), (HTTPS_PROXY, true)] {
            let Some((name, url)) = self.env.first(names) else { continue };
            let proxy = if secure { Proxy::https(url) } else { Proxy::http(url) };
            // The message leaves out the value, which may hold a password.
            let proxy =
                proxy.map_err(|_| setup_error(format!("{name} is not a URL")).hint("write `http://HOST:PORT`"))?;
            builder = builder.proxy(proxy.no_proxy(exempt.clone()));
        }
        builder = match self.env.path("SSL_CERT_FILE") {
            _ if !tls => builder.tls_certs_only([]),
            Some(file) => builder.tls_certs_merge(private_roots(&file)?).tls_certs_merge(system_roots()),
            None => builder,
        };
        builder.build().map_err(|error| {
            setup_error(format!("cannot set up TLS: {}", super::error::root_cause(&error)))
                .hint("install the system's CA certificates, or set SSL_CERT_FILE to a file of them")
        })
    }
}

fn within_origin(attempt: redirect::Attempt) -> redirect::Action {
    let same = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if same && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

fn private_roots(file: &Path) -> Result<Vec<Certificate>, NetError> {
    let unusable = |why: &dyn std::fmt::Display| {
        setup_error(format!("cannot use SSL_CERT_FILE, {}: {why}", file.display()))
            .hint("name a file of PEM certificates")
    };
    let pem = std::fs::read(file).map_err(|error| unusable(&error))?;
    let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
    roots.ok_or_else(|| unusable(&"it holds no certificate"))
}

/// The system's root certificates. With `SSL_CERT_FILE` set, rustls would ignore them. We keep them, as OpenSSL does,
/// so that a private CA for one host does not cut off all other hosts.
fn system_roots() -> impl Iterator<Item = Certificate> {
    openssl_probe::candidate_cert_dirs()
        .flat_map(|dir| rustls_native_certs::load_certs_from_paths(None, Some(dir)).certs)
        .filter(|root| rustls::RootCertStore::empty().add(root.clone()).is_ok())
        .filter_map(|root| Certificate::from_der(&root).ok())
}

fn setup_error(message: String) -> NetError {
    NetError::new(NetErrorKind::Setup, message)
}

/// Reads the whole body, and fails if it is longer than `limit` bytes.
pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, NetError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            let message = format!("the response is longer than the limit of {limit} bytes");
            return Err(NetError::new(NetErrorKind::TooLarge, message));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
