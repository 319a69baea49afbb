//! Parses AWS's binary event stream. A frame holds two lengths, a checksum, headers, a JSON payload and another
//! checksum.
//!
//! The checksums are not verified, because TLS already protects the data.

use serde::de::Error;
use serde_json::{Value as Json, json};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

/// Removes the complete frames from the front of `bytes`. Each becomes `{TYPE: payload}` or `{"error": …}`.
pub fn take(bytes: &mut Vec<u8>) -> Result<Vec<Json>, serde_json::Error> {
    let mut events = Vec::new();
    let mut rest = bytes.as_slice();
    while let Some((frame, after)) = number::<4>(rest).and_then(|(length, _)| rest.split_at_checked(length)) {
        let (headers, payload) = parts(frame).ok_or_else(|| Error::custom("a frame of its event stream is broken"))?;
        let payload: Json = if payload.is_empty() { Json::Null } else { serde_json::from_slice(payload)? };
        events.push(match (header(headers, ":event-type"), header(headers, ":exception-type")) {
            (Some(kind), None) => json!({ kind: payload }),
            (_, kind) => {
                let message = payload["message"].as_str().or(header(headers, ":error-message"));
                json!({"error": {"type": kind, "message": message, "code": status(kind)}})
            }
        });
        rest = after;
    }
    bytes.drain(..bytes.len() - rest.len());
    Ok(events)
}

fn status(exception: Option<&str>) -> Option<u16> {
    match exception? {
        "throttlingException" => Some(429),
        "validationException" => Some(400),
        _ => None,
    }
}

fn parts(frame: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length_of_headers, _) = number::<4>(frame.get(4..)?)?;
    frame.get(PRELUDE..frame.len().checked_sub(CHECKSUM)?)?.split_at_checked(length_of_headers)
}

/// Finds a header's value. Bedrock sends only string headers, whose type code is 7.
fn header<'f>(mut headers: &'f [u8], wanted: &str) -> Option<&'f str> {
    loop {
        let (name, rest) = counted::<1>(headers)?;
        let (value, rest) = counted::<2>(rest.strip_prefix(&[7])?)?;
        if name == wanted.as_bytes() {
            return str::from_utf8(value).ok();
        }
        headers = rest;
    }
}

/// Splits off a length-prefixed field, and returns it with the remaining bytes.
fn counted<const WIDTH: usize>(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    number::<WIDTH>(bytes).and_then(|(length, rest)| rest.split_at_checked(length))
}

fn number<const WIDTH: usize>(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) = bytes.split_first_chunk::<WIDTH>()?;
    Some((digits.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)), rest))
}
