//! Nothing is lost, and damage never passes for sound.
//!
//! The searches take a seeded sample. With `AUMOS_TEST_FULL=1` they try every fault, and 1,000 flips.

mod backups;
#[path = "../book_support/mod.rs"]
mod book_support;
mod damage;
mod disk;
mod faults;
mod flips;
mod limits;
#[path = "../run_support/mod.rs"]
mod run_support;
mod soak;

use aumos_tests::{Finished, Machine, Run};

fn is_full() -> bool {
    std::env::var_os("AUMOS_TEST_FULL").is_some()
}

/// `aumos-supervisor` with the words of `command`.
fn run(m: &Machine, command: &str) -> Finished {
    m.supervisor(command.split(' ')).run()
}

/// SplitMix64, so that every run of a test makes the same choices.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % bound
    }
}
