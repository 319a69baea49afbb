//! AWS Signature Version 4, for a POST to Bedrock.

use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use ring::{digest, hmac};
use url::{Position, Url};

use crate::external::net::PATH_SEGMENT;
use crate::util::digest::hex;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

#[derive(Clone)]
pub struct AccessKey {
    id: String,
    secret: String,
    session: Option<String>,
    region: String,
}

impl AccessKey {
    pub fn new(id: Option<&str>, secret: Option<&str>, session: Option<&str>, region: &str) -> Option<Self> {
        Some(Self { id: id?.into(), secret: secret?.into(), session: session.map(Into::into), region: region.into() })
    }

    pub fn secrets(&self) -> Vec<String> {
        [&self.secret].into_iter().chain(&self.session).cloned().collect()
    }

    /// The headers that sign the request.
    pub fn sign(&self, url: &Url, body: &str, now: Timestamp) -> Vec<(&'static str, String)> {
        let day = now.strftime("%Y%m%d").to_string();
        let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
        let mut headers = vec![("host", url[Position::BeforeHost..Position::AfterPort].to_owned())];
        headers.push(("x-amz-date", time.clone()));
        headers.extend(self.session.clone().map(|token| ("x-amz-security-token", token)));
        let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
        let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();

        // The path is already percent-encoded, and the signature requires encoding it again.
        let path: Vec<_> = url.path().split('/').map(|it| utf8_percent_encode(it, PATH_SEGMENT).to_string()).collect();
        let mut query: Vec<&str> = url.query().into_iter().flat_map(|query| query.split('&')).collect();
        query.sort_unstable();
        let request = format!("POST\n{}\n{}\n{lines}\n{names}\n{}", path.join("/"), query.join("&"), sha256(body));

        let scope = [&day, &self.region, "bedrock", "aws4_request"];
        let signed = format!("{ALGORITHM}\n{time}\n{}\n{}", scope.join("/"), sha256(&request));
        let signature =
            scope.iter().chain([&&*signed]).fold(format!("AWS4{}", self.secret).into_bytes(), |key, part| {
                hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
            });
        let credential = format!("Credential={}/{}", self.id, scope.join("/"));
        headers[0] = (
            "authorization",
            format!("{ALGORITHM} {credential}, SignedHeaders={names}, Signature={}", hex(&signature)),
        );
        headers
    }
}

fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected signature is that of botocore 1.45.8 for the same request.
    #[test]
    fn a_request_is_signed_as_the_aws_sdk_signs_it() {
        let key = AccessKey::new(Some("AKID"), Some("se/cret+"), Some("session"), "eu-west-1").unwrap();
        let url = Url::parse("https://gateway.example.test:8443/model/arn%3Aaws%2Fa.b-v1%3A0/converse-stream").unwrap();
        let headers = key.sign(&url, r#"{"a":"é"}"#, "2026-01-02T03:04:05Z".parse().unwrap());
        assert_eq!(
            headers[0].1,
            "AWS4-HMAC-SHA256 Credential=AKID/20260102/eu-west-1/bedrock/aws4_request, \
             SignedHeaders=host;x-amz-date;x-amz-security-token, \
             Signature=b4c5a7eb728913996d006dcd14b9f60017ad4194d425c334261125d4048494b4"
        );
    }
}
