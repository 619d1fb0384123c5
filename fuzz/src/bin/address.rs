//! Any bytes as the address of a run's socket call, which the keeper reads from the run's memory.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| aumos_sandbox::parse_address_for_fuzzing(bytes));
