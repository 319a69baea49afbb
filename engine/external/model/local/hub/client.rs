//! Sends the requests to the hub for one repository.

use reqwest::header::{LOCATION, RANGE};
use reqwest::{Method, Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::repository::{Repository, is_safe_segment};
use crate::external::config::Env;
use crate::external::model::error::misconfigured;
use crate::external::model::{ModelError, ModelErrorKind};
use crate::external::net::{self, Http, NetError};

const HUB: &str = "https://huggingface.co";
const MAX_REDIRECTS: usize = 5;
const MAX_LISTING_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
pub struct Listing {
    /// The commit.
    pub sha: String,
    siblings: Vec<RemoteFile>,
}

#[derive(Deserialize)]
pub struct RemoteFile {
    #[serde(rename = "rfilename")]
    pub name: String,
    pub lfs: Option<Checksum>,
}

#[derive(Deserialize)]
pub struct Checksum {
    pub sha256: String,
}

impl Listing {
    /// The names of the files, leaving out any that is unsafe as a path.
    pub fn names(&self) -> Vec<String> {
        self.siblings.iter().map(|file| file.name.clone()).filter(|name| name.split('/').all(is_safe_segment)).collect()
    }

    pub fn file(&self, name: &str) -> Option<&RemoteFile> {
        self.siblings.iter().find(|file| file.name == name)
    }
}

pub struct Client<'a> {
    http: &'a Http,
    endpoint: Url,
    token: Option<&'a str>,
    repository: Repository<'a>,
}

impl<'a> Client<'a> {
    pub fn new(http: &'a Http, env: &'a Env, repository: Repository<'a>) -> Result<Self, ModelError> {
        let endpoint = Url::parse(env.get("HF_ENDPOINT").unwrap_or(HUB))
            .ok()
            .filter(Url::has_host)
            .ok_or_else(|| misconfigured("HF_ENDPOINT is not a URL").hint("write `https://HOST`"))?;
        Ok(Self { http, endpoint, token: env.get("HF_TOKEN"), repository })
    }

    pub async fn list(&self) -> Result<Listing, ModelError> {
        let mut url = self.url(&format!("api/models/{}/revision/main", self.repository));
        url.set_query(Some("blobs=true"));
        let body = net::read_body(self.get(url, 0).await?, MAX_LISTING_BYTES).await.map_err(net_failure)?;
        serde_json::from_slice(&body).ok().filter(|listing: &Listing| is_safe_segment(&listing.sha)).ok_or_else(|| {
            let message = format!("the hub's answer about {} is not a list of files", self.repository);
            ModelError::new(ModelErrorKind::Rejected, message).hint("check HF_ENDPOINT and any proxy")
        })
    }

    /// Requests the file from byte `start` on. The status is 206 if the server honoured the range.
    pub async fn file(&self, commit: &str, name: &str, start: u64) -> Result<Response, ModelError> {
        let url = self.url(&format!("{}/resolve/{commit}/{name}", self.repository));
        let response = self.get(url.clone(), start).await?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE { self.get(url, 0).await } else { Ok(response) }
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        url.set_path(&format!("{}/{path}", self.endpoint.path().trim_end_matches('/')));
        url
    }

    /// Follows redirects to the hub's file storage. The token is sent only to the hub itself.
    async fn get(&self, mut url: Url, start: u64) -> Result<Response, ModelError> {
        let mut redirects = 0;
        loop {
            let mut request = self.http.request(Method::GET, url.clone()).map_err(net_failure)?;
            if let Some(token) = self.token.filter(|_| url.origin() == self.endpoint.origin()) {
                request = request.bearer_auth(token);
            }
            if start > 0 {
                request = request.header(RANGE, format!("bytes={start}-"));
            }
            let response = self.http.send(request).await.map_err(net_failure)?;
            let status = response.status();
            if status.is_success() || (start > 0 && status == StatusCode::RANGE_NOT_SATISFIABLE) {
                return Ok(response);
            }
            let next = response.headers().get(LOCATION).and_then(|to| response.url().join(to.to_str().ok()?).ok());
            let as_secure = |next: &Url| next.scheme() == "https" || next.scheme() == url.scheme();
            match next.filter(|next| status.is_redirection() && as_secure(next) && redirects < MAX_REDIRECTS) {
                Some(next) => url = next,
                None => return Err(self.status_error(&response)),
            }
            redirects += 1;
        }
    }

    fn status_error(&self, response: &Response) -> ModelError {
        let message = format!("cannot download {}: the hub answered {}", self.repository, response.status());
        match response.status().as_u16() {
            401 | 403 | 404 => ModelError::new(ModelErrorKind::Denied, message)
                .hint("check the name; a gated or private model needs HF_TOKEN"),
            429 | 500.. => ModelError::new(ModelErrorKind::Transient { retry_after: None }, message),
            _ => ModelError::new(ModelErrorKind::Rejected, message),
        }
    }
}

pub fn net_failure(error: NetError) -> ModelError {
    ModelError { message: format!("cannot download the model: {error}"), ..error.into() }
}
