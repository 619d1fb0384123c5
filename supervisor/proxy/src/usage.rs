//! Reads what an answer used from its bytes, as they pass.

use aumos_amp::Tokens;
use serde_json::{Map, Value};

use crate::Api;

/// A longer line is skipped. OpenAI's last event repeats the whole answer.
const LONGEST_LINE: usize = 32 << 20;
/// For an answer that ends before the vendor has given its count.
const BYTES_PER_TOKEN: u64 = 4;

pub(crate) struct UsageReader {
    api: Api,
    request_bytes: u64,
    line: Vec<u8>,
    /// The vendor's `usage` so far. Anthropic gives it in parts.
    usage: Map<String, Value>,
    has_final_count: bool,
    output_bytes: u64,
    searches: u64,
    has_ended: bool,
}

impl UsageReader {
    pub fn new(api: Api, request_bytes: usize) -> Self {
        Self {
            api,
            request_bytes: request_bytes as u64,
            line: Vec::new(),
            usage: Map::new(),
            has_final_count: false,
            output_bytes: 0,
            searches: 0,
            has_ended: false,
        }
    }

    /// Takes an answer that is not a stream.
    pub fn read_whole(&mut self, body: &[u8]) {
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        answer["output"].as_array().into_iter().flatten().for_each(|item| self.count_search(item));
        self.has_final_count = self.overlay(&answer["usage"]);
        self.output_bytes = body.len() as u64;
    }

    /// Takes the next piece of a stream of server-sent events, cut anywhere.
    pub fn read_piece(&mut self, piece: &[u8]) {
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            if self.line.len() <= LONGEST_LINE {
                self.line.extend_from_slice(part);
            }
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                if let Some(event) = line.strip_prefix(b"data:").and_then(|data| serde_json::from_slice(data).ok()) {
                    self.read_event(&event);
                }
            }
        }
    }

    fn read_event(&mut self, event: &Value) {
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => drop(self.overlay(&event["message"]["usage"])),
            "message_delta" => self.has_final_count |= self.overlay(&event["usage"]),
            "message_stop" => self.has_ended = true,
            "response.output_item.done" => self.count_search(&event["item"]),
            "response.completed" | "response.incomplete" => {
                self.has_final_count = self.overlay(&event["response"]["usage"]);
                self.has_ended = true;
            }
            // An answer that fails before it has begun is not billed.
            "response.failed" | "error" => {
                self.has_final_count |= self.overlay(&event["response"]["usage"]) || self.output_bytes == 0;
                self.has_ended = true;
            }
            _ => {
                let delta = &event["delta"];
                let texts = [delta, &delta["text"], &delta["thinking"], &delta["partial_json"]];
                self.output_bytes += texts.into_iter().filter_map(Value::as_str).map(str::len).sum::<usize>() as u64;
            }
        }
    }

    /// Says whether `usage` was there.
    fn overlay(&mut self, usage: &Value) -> bool {
        let Some(members) = usage.as_object() else { return false };
        self.usage.extend(members.clone().into_iter().filter(|(_, count)| !count.is_null()));
        true
    }

    fn count_search(&mut self, item: &Value) {
        self.searches += u64::from(item["type"] == "web_search_call");
    }

    /// Whether the stream has had its last event.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The vendor's count. What it has not given is estimated from sizes, so that no answer is free.
    pub fn tokens(&self) -> Tokens {
        let usage = Value::Object(self.usage.clone());
        let mut tokens = if self.api == Api::Anthropic { anthropic_tokens(&usage) } else { openai_tokens(&usage) };
        tokens.searches = tokens.searches.max(self.searches);
        if !self.has_final_count {
            tokens.output = tokens.output.max(self.output_bytes.div_ceil(BYTES_PER_TOKEN));
            if tokens.input() == 0 {
                tokens.fresh_input = self.request_bytes.div_ceil(BYTES_PER_TOKEN);
            }
        }
        tokens
    }
}

fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or(0)
}

/// Reads a `usage` of Anthropic's, whose `input_tokens` leaves out what the cache read or wrote.
pub fn anthropic_tokens(usage: &Value) -> Tokens {
    let of_one_pass = |usage: &Value| {
        let mut tokens = Tokens::default();
        tokens.fresh_input = count(&usage["input_tokens"]);
        tokens.cache_read = count(&usage["cache_read_input_tokens"]);
        tokens.long_cache_write = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]);
        tokens.cache_write = count(&usage["cache_creation_input_tokens"]).saturating_sub(tokens.long_cache_write);
        tokens.output = count(&usage["output_tokens"]);
        tokens
    };

    // A pass that the vendor adds, such as a compaction, is billed and is listed under `iterations` only.
    let passes = usage["iterations"].as_array().into_iter().flatten().map(of_one_pass);
    let (stated, summed) = (of_one_pass(usage), passes.fold(Tokens::default(), Tokens::plus));
    let mut tokens = if summed.total() > stated.total() { summed } else { stated };
    tokens.searches = count(&usage["server_tool_use"]["web_search_requests"]);
    tokens
}

/// Reads a `usage` of OpenAI's or of codex's, whose `input_tokens` includes what the cache read or wrote.
pub fn openai_tokens(usage: &Value) -> Tokens {
    let details = &usage["input_tokens_details"];
    let mut tokens = Tokens::default();
    tokens.cache_read = count(&details["cached_tokens"]).max(count(&usage["cached_input_tokens"]));
    tokens.cache_write = count(&details["cache_write_tokens"]).max(count(&usage["cache_write_input_tokens"]));
    tokens.fresh_input = count(&usage["input_tokens"]).saturating_sub(tokens.input());
    tokens.output = count(&usage["output_tokens"]);
    tokens
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn stream(events: &[Value]) -> Vec<u8> {
        events.iter().flat_map(|event| format!("event: x\r\ndata: {event}\r\n\r\n").into_bytes()).collect()
    }

    fn counts(reader: &UsageReader) -> [u64; 6] {
        let tokens = reader.tokens();
        [
            tokens.fresh_input,
            tokens.cache_read,
            tokens.cache_write,
            tokens.long_cache_write,
            tokens.output,
            tokens.searches,
        ]
    }

    fn anthropic_events() -> [Value; 4] {
        let first = json!({
            "input_tokens": 7, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 50,
            "cache_creation": {"ephemeral_1h_input_tokens": 20}, "output_tokens": 1,
        });
        let last = json!({"input_tokens": null, "output_tokens": 12, "server_tool_use": {"web_search_requests": 2}});
        [
            json!({"type": "message_start", "message": {"usage": first}}),
            json!({"type": "content_block_delta", "delta": {"text": "가".repeat(100)}}),
            json!({"type": "message_delta", "usage": last}),
            json!({"type": "message_stop"}),
        ]
    }

    #[test]
    fn a_stream_reads_the_same_wherever_it_is_cut() {
        let bytes = stream(&anthropic_events());
        for size in 1..=bytes.len() {
            let mut reader = UsageReader::new(Api::Anthropic, 4000);
            bytes.chunks(size).for_each(|piece| reader.read_piece(piece));
            assert_eq!((counts(&reader), reader.has_ended()), ([7, 900, 30, 20, 12, 2], true), "{size}");
        }
    }

    #[test]
    fn openais_cached_tokens_are_not_counted_twice() {
        let usage = json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 900}, "output_tokens": 5});
        let search = json!({"type": "web_search_call"});
        let [mut streamed, mut whole] = [(); 2].map(|()| UsageReader::new(Api::OpenAi, 4000));
        streamed.read_piece(&stream(&[
            json!({"type": "response.output_item.done", "item": search}),
            json!({"type": "response.completed", "response": {"usage": usage}}),
        ]));
        whole.read_whole(json!({"output": [search], "usage": usage}).to_string().as_bytes());
        assert_eq!([counts(&streamed), counts(&whole)], [[100, 900, 0, 0, 5, 1]; 2]);
    }

    #[test]
    fn an_answer_that_breaks_off_is_estimated_and_one_that_never_began_is_free() {
        let mut cut = UsageReader::new(Api::Anthropic, 4000);
        cut.read_piece(&stream(&anthropic_events()[..2]));
        assert_eq!(counts(&cut), [7, 900, 30, 20, 75, 0]);

        let mut cut = UsageReader::new(Api::OpenAi, 4000);
        cut.read_piece(&stream(&[json!({"type": "response.output_text.delta", "delta": "12345678"})]));
        assert_eq!(counts(&cut), [1000, 0, 0, 0, 2, 0]);

        let mut failed = UsageReader::new(Api::OpenAi, 4000);
        failed.read_piece(&stream(&[json!({"type": "response.failed", "response": {"usage": null}})]));
        assert_eq!(counts(&failed), [0; 6]);
    }
}
