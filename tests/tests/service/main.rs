//! `serve` and the commands around it, with real runs under real accounts.

#[path = "../book_support/mod.rs"]
mod book_support;
mod life;
#[path = "../packages_support/mod.rs"]
mod packages_support;
mod support;
mod systemd;
mod trouble;
mod waking;
