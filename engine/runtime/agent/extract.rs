//! Finds the answer in what a model wrote.

use serde_json::Value as Json;

use super::form::AnswerForm;

const THINK: &str = "<think>";
const THOUGHT: &str = "</think>";

/// A text answer, without the reasoning before it. Some chat templates write the opening tag themselves.
pub fn text(reply: &str) -> &str {
    let reply = reply.trim();
    let answer = match reply.strip_prefix(THINK) {
        Some(thought) => thought.split_once(THOUGHT).map_or("", |(_, answer)| answer),
        None if reply.contains(THINK) => reply,
        None => reply.split_once("\n</think>\n").map_or(reply, |(_, answer)| answer),
    };
    answer.trim()
}

/// Returns the JSON value in `reply` that is meant as the answer, or a message for the model.
///
/// The value is chosen before validation, and only if the choice is unambiguous. Taking the first valid value would let
/// an example such as `{"findings": []}` replace a real answer that has a mistake in it.
pub fn json(reply: &str, form: &AnswerForm) -> Result<Json, String> {
    if let Ok(whole) = serde_json::from_str(reply) {
        return Ok(whole);
    }
    let candidates = candidates(reply);
    let longest = candidates.iter().max_by_key(|candidate| candidate.len()).ok_or("there is no JSON object")?;
    let answer = parse(longest)?;
    let mut rivals = candidates.iter().filter(|candidate| names_a_field(candidate, form));
    if rivals.any(|rival| serde_json::from_str::<Json>(rival).ok().as_ref() != Some(&answer)) {
        return Err("there are several JSON objects, where one is needed".into());
    }
    Ok(answer)
}

fn parse(candidate: &str) -> Result<Json, String> {
    serde_json::from_str(candidate).map_err(|error| match error.to_string() {
        message if message.starts_with("recursion limit") => {
            "the JSON passes the nesting limit of 128; write it flatter".into()
        }
        message => format!("the JSON is broken: {message}"),
    })
}

fn names_a_field(candidate: &str, form: &AnswerForm) -> bool {
    let is_key = |(start, name): (usize, &str)| candidate[start + name.len()..].starts_with(['"', '\'', ':']);
    form.asked_fields().iter().any(|asked| candidate.match_indices(&asked.name).any(is_key))
}

/// The outermost pieces of the reply that look like JSON, well formed or not, outside any reasoning.
fn candidates(reply: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = reply;
    while let Some(start) = rest.find(['{', '[', '<']) {
        rest = &rest[start..];
        if rest.starts_with(THINK) {
            rest = rest.split_once(THOUGHT).map_or("", |(_, after)| after);
        } else if let Some(after) = rest.strip_prefix(THOUGHT) {
            found.clear();
            rest = after;
        } else if opens_json(rest) {
            let (candidate, after) = rest.split_at(extent(rest));
            found.push(candidate);
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    found
}

/// Whether the text starts an object or a list of objects, rather than a brace of quoted code.
fn opens_json(text: &str) -> bool {
    let text = text.strip_prefix('[').map_or(text, str::trim_start);
    let Some(inside) = text.strip_prefix('{').map(str::trim_start) else { return false };
    let after_name = inside.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let has_bare_key = after_name.len() < inside.len() && after_name.starts_with(": ");
    inside.starts_with(['"', '\'', '}']) || inside.starts_with("//") || has_bare_key
}

/// The length up to the bracket that closes the first one. If it is unclosed, all of the text, so no fragment is used.
fn extent(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth == 1 => return index + 1,
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::expr::Type;

    fn read(reply: &str) -> Result<String, String> {
        let form = AnswerForm::of(&Type::record([("notes", Type::list(Type::String))]), &[]).unwrap();
        json(reply, &form).map(|json| json.to_string())
    }

    #[test]
    fn the_answer_is_found_among_prose_fences_and_reasoning() {
        let answer = r#"{"notes":["a } \" <think> ```"]}"#;
        let wrappings = [
            "@",
            "\u{feff}Sure!\r\n```json\r\n@\r\n```\r\nAnything else?",
            "<think>Perhaps {\"notes\": [\"not this, although it is far longer\"]} or {\"</think>@",
            "Perhaps {\"notes\": []}\n</think>\n@",
            "In `if a < b { run(x[0]) }` and `format!(\"{}\")`, é: @",
            "@ That is: @",
        ];
        for wrapping in wrappings {
            assert_eq!(read(&wrapping.replace('@', answer)).as_deref(), Ok(answer), "{wrapping}");
        }
    }

    #[test]
    fn an_example_or_a_fragment_never_stands_in_for_the_answer() {
        let replies = [
            r#"If clean I'd say {"notes": []}. But: {"notes": ["x"""]}"#,
            r#"{"notes": 1} and not, say, {"notes": ["an example"]}"#,
            r#"{"result": {"notes": []}, "more": "cut sho"#,
            r#"{notes: ["real"], inner: {"notes": []}}"#,
            r#"Not {"notes": []} but {"issues": ["under the wrong name"]}"#,
            r#"<think>{"notes": []}"#,
        ];
        for reply in replies {
            assert!(read(reply).is_err(), "{reply}");
        }
    }

    #[test]
    fn deep_or_endless_brackets_are_refused() {
        assert!(read(&"{\"a\":".repeat(100_000)).unwrap_err().contains("limit of 128"));
        assert!(read(&"{[< ".repeat(100_000)).unwrap_err().contains("no JSON"));
    }

    #[test]
    fn a_text_answer_loses_only_its_reasoning() {
        assert_eq!(text("<think>hm</think>\n\nFine."), "Fine.");
        assert_eq!(text("hm\n</think>\nFine."), "Fine.");
        assert_eq!(text("<think>hm"), "");
        assert_eq!(text("It strips `<think>` and `</think>`."), "It strips `<think>` and `</think>`.");
    }
}
