//! Turns a line from the client into a request, at a cost that is known before it is paid.

use aumos_amp::json::weight;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcRequest, RequestId};
use serde::Deserialize;
use serde_json::Value;

/// Parsed JSON takes up to a hundred times its text, so a message is weighed first. This fits 100,000 task items.
const HEAVIEST_MESSAGE: usize = 192 << 20;
/// Of all but a tool's arguments. rmcp copies this part several times while it tries each kind of request.
const HEAVIEST_FRAME: usize = 256 << 10;

pub(super) enum Incoming {
    Request(Box<JsonRpcRequest<ClientRequest>>),
    /// We ask the client nothing, and a tool at work cannot be cancelled, so only requests matter.
    Ignored,
    Refused(ErrorData, Option<RequestId>),
}

pub(super) fn read(line: &[u8]) -> Incoming {
    if line.trim_ascii().is_empty() {
        return Incoming::Ignored;
    }
    let refuse = |error| Incoming::Refused(error, id_within(line));
    if weight(line) > HEAVIEST_MESSAGE {
        return refuse(ErrorData::invalid_request("the message holds too many values; send it in parts", None));
    }
    let mut message: Value = match serde_json::from_slice(line) {
        Ok(message) => message,
        Err(error) => return refuse(ErrorData::parse_error(format!("not JSON of depth 128 or less: {error}"), None)),
    };
    if message.is_object() && (message.get("id").is_none() || message.get("method").is_none()) {
        return Incoming::Ignored;
    }
    let arguments = match message.pointer_mut("/params/arguments") {
        Some(Value::Object(arguments)) => Some(std::mem::take(arguments)),
        _ => None,
    };
    if weight(message.to_string().as_bytes()) > HEAVIEST_FRAME {
        return refuse(ErrorData::invalid_request("only a tool's arguments may be this large", None));
    }
    let Ok(ClientJsonRpcMessage::Request(mut request)) = serde_json::from_value(message) else {
        return refuse(ErrorData::invalid_request("not a JSON-RPC 2.0 request of the Model Context Protocol", None));
    };
    if let ClientRequest::CallToolRequest(call) = &mut request.request {
        call.params.arguments = arguments;
    }
    Incoming::Request(Box::new(request))
}

/// The id of a message that cannot be read whole, so that its sender is not left waiting. Clients write it either
/// before the parameters, where the start of a cut-off line has it, or after them.
pub(super) fn id_within(line: &[u8]) -> Option<RequestId> {
    struct FirstId<'a>(&'a mut Option<RequestId>);

    impl<'de> serde::de::Visitor<'de> for FirstId<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<M: serde::de::MapAccess<'de>>(self, mut members: M) -> Result<(), M::Error> {
            while let Some(key) = members.next_key::<String>()? {
                let value: &serde_json::value::RawValue = members.next_value()?;
                if key == "id" && value.get().len() <= 256 {
                    *self.0 = RequestId::deserialize(value).ok();
                    break;
                }
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_slice(line), FirstId(&mut id));
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(arguments: &str) -> String {
        format!(r#"{{"method":"tools/call","params":{{"name":"t","arguments":{arguments}}},"jsonrpc":"2.0","id":7}}"#)
    }

    #[test]
    fn arguments_reach_the_request_whole() {
        let Incoming::Request(request) = read(call(r#"{"a":[1]}"#).as_bytes()) else { panic!("refused") };
        let ClientRequest::CallToolRequest(call) = request.request else { panic!("not a call") };
        assert_eq!(call.params.arguments.unwrap()["a"][0], 1);
    }

    #[test]
    fn a_deep_or_heavy_request_is_refused_under_its_own_id() {
        let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(10_000), "]".repeat(10_000));
        let heavy = format!(r#"{{"a":[{}0]}}"#, r#"{"a":0},"#.repeat(300_000));
        for arguments in [deep, heavy] {
            assert!(matches!(read(call(&arguments).as_bytes()), Incoming::Refused(_, Some(RequestId::Number(7)))));
        }
    }
}
