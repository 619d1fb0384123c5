//! `serve` and the commands around it, with real runs under real accounts.

mod life;
#[path = "../packages_support/mod.rs"]
mod packages_support;
mod support;
mod systemd;
mod trouble;
mod waking;
