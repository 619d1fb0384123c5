//! Any bytes between a supervisor and its keeper, both as a whole frame and as the JSON inside a sound one.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    aumos_sandbox::decode_for_fuzzing(bytes);
    let length = u32::try_from(bytes.len()).unwrap().to_be_bytes();
    aumos_sandbox::decode_for_fuzzing(&[&length, &[0; 4][..], bytes].concat());
});
