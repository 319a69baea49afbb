//! Finds the URL and login for Bedrock and Vertex, whose URLs depend on a region and whose credentials expire.

mod login;
mod signature;

use url::Url;

use super::ModelError;
use super::error::{misconfigured, missing_setting};
use crate::external::config::{Api, Env, http_url};
pub use login::{Credential, Login};

pub const CLOUDS: [&str; 2] = ["bedrock", "vertex"];

const AWS_REGION: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];
const AWS_URL: &[&str] = &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"];
const GOOGLE_PROJECT: &[&str] = &["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUDSDK_CORE_PROJECT"];
const GOOGLE_LOCATION: &[&str] = &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"];
const GOOGLE_URL: &[&str] = &["GOOGLE_VERTEX_BASE_URL"];

pub struct Cloud {
    pub api: Api,
    pub url: Url,
    /// The environment variable that decides the URL, for messages.
    pub url_setting: String,
    pub login: Login,
}

/// `None` if `name` is not one of the [`CLOUDS`].
pub fn find(env: &Env, name: &str) -> Option<Result<Cloud, ModelError>> {
    match name {
        "bedrock" => Some(bedrock(env)),
        "vertex" => Some(vertex(env)),
        _ => None,
    }
}

fn bedrock(env: &Env) -> Result<Cloud, ModelError> {
    let region = url_part(env, AWS_REGION)?.ok_or_else(|| missing_setting("bedrock", "a region", AWS_REGION[0]))?;
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let (url, url_setting) = address(env, AWS_URL, &format!("https://bedrock-runtime.{region}.{domain}"), AWS_REGION)?;
    Ok(Cloud { api: Api::Bedrock, url, url_setting, login: Login::of_aws(env, region) })
}

fn vertex(env: &Env) -> Result<Cloud, ModelError> {
    let project =
        url_part(env, GOOGLE_PROJECT)?.ok_or_else(|| missing_setting("vertex", "a project", GOOGLE_PROJECT[0]))?;
    let location = url_part(env, GOOGLE_LOCATION)?.unwrap_or("global");
    let public = match location {
        "global" => "https://aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
        region => format!("https://{region}-aiplatform.googleapis.com"),
    };
    let (mut url, url_setting) = address(env, GOOGLE_URL, &public, GOOGLE_LOCATION)?;
    let start = url.path().trim_end_matches('/').trim_end_matches("/v1");
    url.set_path(&format!("{start}/v1/projects/{project}/locations/{location}"));
    Ok(Cloud { api: Api::Vertex, url, url_setting, login: Login::of_google(env) })
}

/// Reads a value that becomes part of a host name or a path. It is restricted so that it cannot redirect the request.
fn url_part<'e>(env: &'e Env, variables: &[&str]) -> Result<Option<&'e str>, ModelError> {
    match env.first(variables) {
        Some((variable, value)) if !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => {
            Err(misconfigured(format!("{variable} cannot be `{value}`")).hint("it has only letters, digits and `-`"))
        }
        found => Ok(found.map(|(_, value)| value)),
    }
}

/// The URL from `variables`, or else `public`, and the variable to name in messages.
fn address(
    env: &Env,
    variables: &[&str],
    public: &str,
    region_variables: &[&str],
) -> Result<(Url, String), ModelError> {
    let (variable, text) = env.first(variables).unwrap_or((region_variables[0], public));
    let invalid = || misconfigured(format!("{variable} is not an HTTP URL")).hint("write it like `https://HOST`");
    Ok((http_url(text).ok_or_else(invalid)?, variable.into()))
}
