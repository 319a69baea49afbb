//! Fuzzes the framing of responses, and each dialect's reading of events.

use serde_json::{Value as Json, json};

use super::api_error::ApiError;
use super::client::dialect_for;
use super::events::Events;
use super::partial::PartialReply;
use crate::external::config::Api;
use crate::util::fuzz;

/// One response in each API's format, and an error.
fn conversations() -> [Json; 7] {
    [
        json!([{"choices": [{"delta": {"content": "é", "reasoning_content": "hm", "reasoning_details": [{"index": 0, "text": "a"}],
                    "tool_calls": [{"index": 0, "id": "1", "extra_content": {"a": 1}, "function": {"name": "f", "arguments": "{"}}]}}]},
               {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}]),
        json!([{"type": "message_start", "message": {"usage": {"input_tokens": 9, "cache_read_input_tokens": 1}}},
               {"type": "content_block_start", "content_block": {"type": "tool_use", "id": "1", "name": "f", "input": {}}},
               {"type": "content_block_delta", "delta": {"partial_json": "{}", "text": "a", "thinking": "hm"}},
               {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}}]),
        json!([{"type": "response.output_item.done", "item": {"type": "message", "content": [{"text": "a"}]}},
               {"type": "response.completed", "response": {"status": "completed", "usage": {"input_tokens": 9}}}]),
        json!([{"candidates": [{"content": {"parts": [{"text": "a"}, {"functionCall": {"name": "f", "args": {}}}]},
                    "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 1, "thoughtsTokenCount": 1}}]),
        json!([{"message": {"content": "a", "thinking": "hm", "tool_calls": [{"function": {"name": "f"}}]}}, {"done": true}]),
        json!([{"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "a", "reasoningContent": {"text": "hm"}}}},
               {"messageStop": {"stopReason": "end_turn"}}, {"metadata": {"usage": {"inputTokens": 9}}}]),
        json!([{"error": {"code": 429, "message": "Later", "details": [{"retryDelay": "2s"}], "detail": [{"msg": "no"}]}}]),
    ]
}

fn aws_frame(event: &Json) -> Vec<u8> {
    let headers = b"\x0b:event-type\x07\x00\x05delta";
    let payload = event.to_string();
    let lengths = [16 + headers.len() + payload.len(), headers.len(), 0].map(|length| (length as u32).to_be_bytes());
    [lengths.as_flattened(), headers.as_slice(), payload.as_bytes(), [0; 4].as_slice()].concat()
}

#[test]
fn a_stream_means_the_same_wherever_its_chunks_end() {
    let framings = |events: Json| -> [Vec<u8>; 4] {
        let all = |frame: fn(&Json) -> Vec<u8>| events.as_array().into_iter().flatten().flat_map(frame).collect();
        let sent = all(|event| format!(": ping\r\nevent: x\ndata: {event}\n\n").into());
        [
            [sent, b"data: [DONE]\n\n".to_vec()].concat(),
            all(|it| format!("{it}\n").into()),
            all(aws_frame),
            format!("{events:#}").into(),
        ]
    };
    fuzz::run("streams", 3_000, conversations().into_iter().flat_map(framings), |input, rng| {
        let read = |size: usize| {
            let mut events = Events::default();
            let values = input.chunks(size).map(Some).chain([None]).map(|chunk| events.feed(chunk));
            let values = values.collect::<Result<Vec<_>, _>>().ok().map(|values| values.concat());
            assert!(events.pending() <= input.len() + 2, "more is held than came");
            values
        };
        let whole = read(usize::MAX);
        assert!(read(rng.usize(1..9)) == whole, "it depends on the chunks");
        whole.is_some()
    });
}

#[test]
fn every_dialect_takes_any_events() {
    fuzz::run("events", 3_000, conversations().map(|events| events.to_string()), |input, _| {
        ApiError::of_response(400, &Default::default(), input);
        let Ok(Json::Array(events)) = serde_json::from_slice(input) else { return false };
        events.iter().for_each(|event| _ = ApiError::of_event(event));
        let has_ended =
            [Api::Chat, Api::Anthropic, Api::Responses, Api::Gemini, Api::Ollama, Api::Bedrock].map(|api| {
                let mut partial = PartialReply::default();
                events.iter().for_each(|event| dialect_for(api).read(event, &mut partial));
                let has_ended = partial.end.is_some();
                let reply = partial.into_reply(0);
                assert!(reply.text.len() <= input.len(), "the answer is longer than its events");
                assert!(reply.tool_calls.iter().all(|call| !call.id.is_empty() && !call.arguments.is_empty()));
                has_ended
            });
        has_ended.contains(&true)
    });
}
