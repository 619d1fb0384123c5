//! Finding, installing, upgrading and removing managers. Nothing here runs package code or needs a run account.
//!
//! What needs the investor's consent takes two steps: `prepare` checks everything and says what is to be agreed to,
//! and `commit` makes the change.

pub mod catalogues;
mod install;
mod instances;
mod origin;
mod previous;
mod resolve;
mod scaffold;
pub mod settings;
mod sheet;
mod upgrade;

pub use self::install::{Install, InstallRequest, choose_manager, install_scratch};
pub use self::instances::{AllConfigured, Configured, Listed, State, configure, configure_all, list, remove};
pub use self::origin::{AUTHORED, DOWNLOADED, Origin, origin_label};
pub use self::resolve::{Named, Resolved, installed, load, resolve};
pub(crate) use self::resolve::{digests_in_use, store};
pub use self::scaffold::{Scaffolded, scaffold};
pub use self::settings::Settings;
pub use self::sheet::{Readme, Row, Sheet};
pub use self::upgrade::{Changes, Upgrade, UpgradeRequest, UpgradeResult, Upgraded};
