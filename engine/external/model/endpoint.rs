//! Finds a provider's URL and login, in the environment and the configuration.

use url::Url;

use super::ModelError;
use super::error::misconfigured;
use super::login::{Credential, Login};
use super::services::{service, unknown};
use crate::external::config::{Api, Config, Env, http_url};

const OLLAMA_PORT: u16 = 11434;
/// For parsing an address without a scheme, as Ollama's may be. It has no default port, so an explicit port 80 is kept.
const ANY_SCHEME: &str = "any://";

const AWS_REGION: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];
const AWS_URL: &[&str] = &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"];
const GOOGLE_PROJECT: &[&str] = &["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUDSDK_CORE_PROJECT"];
const GOOGLE_LOCATION: &[&str] = &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"];
const GOOGLE_URL: &[&str] = &["GOOGLE_VERTEX_BASE_URL"];

pub struct Endpoint {
    pub name: String,
    pub api: Api,
    pub url: Url,
    /// Whether the user set the URL.
    pub is_url_given: bool,
    /// The variables or settings that give the URL and the key, for messages.
    pub url_setting: String,
    pub key_setting: String,
    /// `None` for a server that needs no key.
    pub login: Option<Login>,
}

impl Endpoint {
    pub fn of(config: &Config, name: &str) -> Result<Self, ModelError> {
        match (name, config.models.has_own_address(name)) {
            ("bedrock", false) => Self::bedrock(&config.env),
            ("vertex", false) => Self::vertex(&config.env),
            _ => Self::of_service(config, name),
        }
    }

    fn bedrock(env: &Env) -> Result<Self, ModelError> {
        let region = url_part(env, AWS_REGION)?.ok_or_else(|| missing_setting("bedrock", "a region", AWS_REGION[0]))?;
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let public = format!("https://bedrock-runtime.{region}.{domain}");
        let (variable, url) = env.first(AWS_URL).unwrap_or((AWS_REGION[0], &public));
        Self::of_cloud("bedrock", Api::Bedrock, variable, url, Login::of_aws(env, region))
    }

    fn vertex(env: &Env) -> Result<Self, ModelError> {
        let project =
            url_part(env, GOOGLE_PROJECT)?.ok_or_else(|| missing_setting("vertex", "a project", GOOGLE_PROJECT[0]))?;
        let location = url_part(env, GOOGLE_LOCATION)?.unwrap_or("global");
        let public = match location {
            "global" => "https://aiplatform.googleapis.com".into(),
            "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
            region => format!("https://{region}-aiplatform.googleapis.com"),
        };
        let (variable, url) = env.first(GOOGLE_URL).unwrap_or((GOOGLE_LOCATION[0], &public));
        let mut endpoint = Self::of_cloud("vertex", Api::Vertex, variable, url, Login::of_google(env))?;
        let start = endpoint.url.path().trim_end_matches('/').trim_end_matches("/v1");
        endpoint.url.set_path(&format!("{start}/v1/projects/{project}/locations/{location}"));
        Ok(endpoint)
    }

    /// `variable` is the one that decided the URL.
    fn of_cloud(name: &str, api: Api, variable: &str, url: &str, login: Login) -> Result<Self, ModelError> {
        let invalid = || misconfigured(format!("{variable} is not an HTTP URL")).hint("write it like `https://HOST`");
        let url = http_url(url).ok_or_else(invalid)?;
        let url_setting = variable.into();
        let key_setting = login.source_name().into();
        Ok(Self { name: name.into(), api, url, is_url_given: true, url_setting, key_setting, login: Some(login) })
    }

    fn of_service(config: &Config, name: &str) -> Result<Self, ModelError> {
        let service = service(&config.models, name).ok_or_else(|| unknown(&config.models, name))?;
        let set = config.models.providers.get(name).cloned().unwrap_or_default();
        let in_file = |property| format!("`{property}=` of `provider {name}` in your configuration");

        let (url_setting, given_url) = match (config.env.first(service.url_variables), &set.url) {
            (Some((variable, url)), _) => (variable.into(), Some(url)),
            (None, Some(url)) => (in_file("url"), Some(url.as_str())),
            (None, None) => (service.url_variables.first().map_or(in_file("url"), ToString::to_string), None),
        };
        let api = set.kind.unwrap_or(if name == "openai" && given_url.is_some() { Api::Chat } else { service.api });
        let url = match given_url.unwrap_or(service.public_url) {
            "" => return Err(missing_setting(name, "an address", &url_setting)),
            url => parse_url(url, api).ok_or_else(|| {
                // The message leaves out the value, which may hold a password.
                misconfigured(format!("{url_setting} is not an HTTP URL")).hint("write it like `http://HOST:PORT/v1`")
            })?,
        };

        let own_variable = set.key_env.as_deref().map(|variable| [variable]);
        let variables = own_variable.as_ref().map_or(service.key_variables, |own| own);
        let found = config.env.first(variables);
        let key_setting = found.map(|(variable, _)| variable).or(variables.first().copied());
        let key_setting = key_setting.map_or(in_file("key-env"), String::from);
        let needs_key = set.key_env.is_some() || (given_url.is_none() && api != Api::Ollama);
        let login = match found {
            None if needs_key => return Err(missing_setting(name, "a key", &key_setting)),
            Some((_, secret)) if !secret.bytes().all(|byte| byte.is_ascii_graphic()) => {
                let message = format!("{key_setting} holds a space, a line break or another character that no key has");
                return Err(misconfigured(message).hint("copy the key again"));
            }
            Some((variable, secret)) => {
                let is_token = set.key_env.is_none() && variable.ends_with("_TOKEN");
                let credential = if is_token { Credential::Token } else { Credential::Key };
                Some(Login::of_variable(variable, credential(secret.into())))
            }
            None => None,
        };
        Ok(Self { name: name.into(), api, url, is_url_given: given_url.is_some(), url_setting, key_setting, login })
    }

    /// The URL, safe to show and to store.
    pub fn address(&self) -> String {
        without_credentials(self.url.as_str())
    }
}

/// Removes the user, password and query from a URL, since each may hold a key. If they cannot be told from the rest,
/// as with a `#` in the password, the result is empty.
pub(super) fn without_credentials(address: &str) -> String {
    let parse = |scheme: &str| Url::parse(&format!("{scheme}{address}")).ok().filter(Url::has_host);
    let bare = || parse(ANY_SCHEME).filter(|_| !address.contains("://"));
    // `ann:12/cret@host` parses too, as a host, a port and a path.
    let is_misread = |url: &Url| url.port().is_some() && url.path().replace("/@", "").contains('@');
    let Some(mut url) = parse("").or_else(bare).filter(|url| url.fragment().is_none() && !is_misread(url)) else {
        return if address.contains(['@', '?']) { String::new() } else { address.into() };
    };
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.as_str().trim_start_matches(ANY_SCHEME).into()
}

/// Parses a provider's URL. Ollama's may be just a host or just a port.
fn parse_url(text: &str, api: Api) -> Option<Url> {
    if api != Api::Ollama || text.contains("://") {
        return http_url(text);
    }
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    let port = Url::parse(&format!("{ANY_SCHEME}{host}{text}")).ok()?.port().unwrap_or(OLLAMA_PORT);
    let mut url = Url::parse(&format!("http://{host}{text}")).ok()?;
    url.set_port(Some(port)).ok()?;
    Some(url)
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

fn missing_setting(provider: &str, what: &str, setting: &str) -> ModelError {
    misconfigured(format!("the provider `{provider}` needs {what}, and {setting} is not set"))
        .hint("set it, or choose another model with `--model`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_takes_the_addresses_that_its_own_client_takes() {
        for (given, meant) in [
            ("box", "http://box:11434/"),
            (":8080", "http://127.0.0.1:8080/"),
            ("box:80/llm", "http://box/llm"),
            ("[::1]", "http://[::1]:11434/"),
            ("https://box", "https://box/"),
        ] {
            assert_eq!(parse_url(given, Api::Ollama).unwrap().as_str(), meant);
        }
        assert_eq!(parse_url("box:8080/v1", Api::Chat), None);
    }

    #[test]
    fn an_address_without_a_scheme_loses_its_password_too() {
        for (given, kept) in [("ann:secret@box:80/llm?key=1", "box:80/llm"), ("box", "box"), (":8080", ":8080")] {
            assert_eq!(without_credentials(given), kept);
        }
    }

    #[test]
    fn an_address_whose_password_cannot_be_told_apart_is_not_kept() {
        for given in [
            "ann:se#cret@box",
            "http://ann:se/cret@box",
            "ann:12#cret@box",
            "ann:12/cret@box",
            ":9/?key=secret",
            "a:b@c/?to=http://d",
        ] {
            assert_eq!(without_credentials(given), "");
        }
        assert_eq!(without_credentials("https://box/run/@team?key=1"), "https://box/run/@team");
    }
}
