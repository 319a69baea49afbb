//! Bedrock and Vertex: addresses that are made of a region, and credentials that expire.

mod login;
mod signature;

use url::Url;

use super::ModelError;
use super::services::{Endpoint, misconfigured, missing};
use crate::external::config::{Api, Env};
pub use login::{Credential, Login};

pub const CLOUDS: [&str; 2] = ["bedrock", "vertex"];

const AWS_REGION: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];
const AWS_URL: &[&str] = &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"];
const GOOGLE_PROJECT: &[&str] = &["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUDSDK_CORE_PROJECT"];
const GOOGLE_LOCATION: &[&str] = &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"];
const GOOGLE_URL: &[&str] = &["GOOGLE_VERTEX_BASE_URL"];

/// `None` if `name` is no cloud.
pub fn endpoint(env: &Env, name: &str) -> Option<Result<Endpoint, ModelError>> {
    match name {
        "bedrock" => Some(bedrock(env)),
        "vertex" => Some(vertex(env)),
        _ => None,
    }
}

fn bedrock(env: &Env) -> Result<Endpoint, ModelError> {
    let region = word(env, AWS_REGION)?.ok_or_else(|| missing("bedrock", "a region", AWS_REGION[0]))?;
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let (url, url_setting) = address(env, AWS_URL, &format!("https://bedrock-runtime.{region}.{domain}"), AWS_REGION)?;
    Ok(Login::of_aws(env, region).at("bedrock", Api::Bedrock, url, url_setting))
}

fn vertex(env: &Env) -> Result<Endpoint, ModelError> {
    let project = word(env, GOOGLE_PROJECT)?.ok_or_else(|| missing("vertex", "a project", GOOGLE_PROJECT[0]))?;
    let location = word(env, GOOGLE_LOCATION)?.unwrap_or("global");
    let public = match location {
        "global" => "https://aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
        region => format!("https://{region}-aiplatform.googleapis.com"),
    };
    let (mut url, url_setting) = address(env, GOOGLE_URL, &public, GOOGLE_LOCATION)?;
    let start = url.path().trim_end_matches('/').trim_end_matches("/v1");
    url.set_path(&format!("{start}/v1/projects/{project}/locations/{location}"));
    Ok(Login::of_google(env).at("vertex", Api::Vertex, url, url_setting))
}

/// A value that becomes a part of a host's name or of a path, and so must not be able to name another.
fn word<'e>(env: &'e Env, variables: &[&str]) -> Result<Option<&'e str>, ModelError> {
    match env.first(variables) {
        Some((variable, value)) if !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => {
            Err(misconfigured(format!("{variable} cannot be `{value}`")).hint("it has only letters, digits and `-`"))
        }
        found => Ok(found.map(|(_, value)| value)),
    }
}

/// The URL, and the variable that decides it.
fn address(env: &Env, variables: &[&str], public: &str, made_of: &[&str]) -> Result<(Url, String), ModelError> {
    let (variable, text) = env.first(variables).unwrap_or((made_of[0], public));
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let invalid = || misconfigured(format!("{variable} is not an HTTP URL")).hint("write it like `https://HOST`");
    Ok((url.ok_or_else(invalid)?, variable.into()))
}
