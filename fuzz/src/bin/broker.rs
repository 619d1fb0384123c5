//! Any bytes that a run sends to its broker: a DNS query, a TLS hello, or a request to the proxy.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| aumos_broker::parse_for_fuzzing(bytes));
