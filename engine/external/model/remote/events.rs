//! Splits a response into JSON values. It may be server-sent events, JSON lines, one document or AWS frames.
//!
//! The format is detected from the content, because gateways send wrong content types.

use std::mem;

use serde_json::Value as Json;

use super::frames;

#[derive(Default)]
pub struct Events {
    framing: Framing,
    /// The current, unfinished line.
    line: Vec<u8>,
    /// The data of the current, unfinished event or document.
    data: Vec<u8>,
    /// Whether the stream has sent `[DONE]`.
    pub done: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Framing {
    #[default]
    Unread,
    /// Text, but only blank lines so far.
    Unknown,
    ServerSent,
    Lines,
    Document,
    Frames,
}

impl Events {
    /// Takes the next chunk, or `None` at the end, and returns the values that are now complete.
    pub fn feed(&mut self, chunk: Option<&[u8]>) -> Result<Vec<Json>, serde_json::Error> {
        // An AWS frame starts with its length, whose first byte is zero. Text never starts with a zero.
        if let (Framing::Unread, Some([first, ..])) = (self.framing, chunk) {
            self.framing = if *first == 0 { Framing::Frames } else { Framing::Unknown };
        }
        if self.framing == Framing::Frames {
            self.data.extend_from_slice(chunk.unwrap_or_default());
            return frames::take(&mut self.data);
        }
        let mut values = Vec::new();
        for piece in chunk.unwrap_or(b"\n\n").split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") && !self.done {
                let line = mem::take(&mut self.line);
                values.extend(self.end_line(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii())?);
            }
        }
        if chunk.is_none() && self.framing == Framing::Document {
            match serde_json::from_slice(&mem::take(&mut self.data))? {
                Json::Array(events) => values.extend(events),
                document => values.push(document),
            }
        }
        Ok(values)
    }

    /// How many bytes are buffered for an unfinished value.
    pub fn pending(&self) -> usize {
        self.line.len() + self.data.len()
    }

    fn end_line(&mut self, line: &[u8]) -> Result<Option<Json>, serde_json::Error> {
        if self.framing == Framing::Unknown {
            self.framing = match line.first() {
                None => Framing::Unknown,
                Some(b'{') => Framing::Lines,
                _ if [":", "data:", "event:", "id:", "retry:"].iter().any(|it| line.starts_with(it.as_bytes())) => {
                    Framing::ServerSent
                }
                _ => Framing::Document,
            };
        }
        match (self.framing, line.strip_prefix(b"data:").map(<[u8]>::trim_ascii)) {
            (Framing::ServerSent, Some(b"[DONE]")) => self.done = true,
            (Framing::ServerSent, Some(data)) => {
                let first = self.data.is_empty();
                self.data.extend_from_slice(data);
                // Some servers leave out the blank line after an event.
                if let Some(value) = first.then(|| serde_json::from_slice(data).ok()).flatten() {
                    self.data.clear();
                    return Ok(Some(value));
                }
            }
            (Framing::ServerSent, None) if line.is_empty() && !self.data.is_empty() => {
                return serde_json::from_slice(&mem::take(&mut self.data)).map(Some);
            }
            (Framing::Lines, _) if !line.is_empty() => match serde_json::from_slice(line) {
                Ok(value) => return Ok(Some(value)),
                Err(_) => {
                    self.framing = Framing::Document;
                    self.data = line.to_vec();
                }
            },
            (Framing::Document, _) => self.data.extend_from_slice(line),
            _ => {}
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(body: &str, chunk_size: usize) -> Result<Vec<Json>, serde_json::Error> {
        let mut events = Events::default();
        let chunks = body.as_bytes().chunks(chunk_size).map(Some).chain([None]);
        Ok(chunks.map(|chunk| events.feed(chunk)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    #[test]
    fn every_framing_gives_the_same_values_wherever_the_chunks_end() {
        for body in [
            "data: {\"a\":\"é\"}\n\ndata: {\"b\":2}\n\ndata: [DONE]\n\ndata: more\n\n",
            "\u{feff}: ping\r\n\r\nevent: x\r\ndata:{\"a\":\r\ndata: \"é\"}\r\n\r\ndata: {\"b\":2}",
            "data: {\"a\":\"é\"}\ndata: {\"b\":2}\n",
            "data: {\"a\":\"é\"}\n\n\0\ndata: {\"b\":2}\n",
            "{\"a\":\"é\"}\n\n{\"b\":2}",
            "\n[{\n  \"a\": \"é\"\n},\n{\"b\":2}]",
            "{\"a\":\"é\"}\n{\n  \"b\": 2\n}\n",
        ] {
            for chunk_size in 1..=body.len() {
                assert_eq!(read(body, chunk_size).unwrap(), [json!({"a": "é"}), json!({"b": 2})], "{body:?}");
            }
        }
    }

    #[test]
    fn a_cut_value_a_page_and_deep_nesting_are_errors() {
        for body in ["data: {\"a\":", "{\"a\":", "<html>", &format!("{}{}", "[".repeat(200), "]".repeat(200))] {
            assert!(read(body, 7).is_err(), "{body}");
        }
    }
}
