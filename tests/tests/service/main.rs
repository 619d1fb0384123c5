//! `serve` and the commands around it, with real runs under real accounts.

mod life;
mod support;
mod systemd;
mod trouble;
mod waking;
