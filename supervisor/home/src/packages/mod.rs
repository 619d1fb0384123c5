//! Commands that inspect, install, check and author packages.

pub mod catalogue;
pub mod consent;
pub mod install;
pub mod instances;
pub mod lint;
pub mod origin;
pub mod resolve;
pub mod scaffold;
pub mod settings;
pub mod sheet;
pub mod upgrade;

pub use self::catalogue::{FOLDER as CATALOGUES, fetch_source, refresh_old_catalogues};
pub use self::install::install_scratch;
pub use self::origin::origin_label;
pub use self::resolve::{load, resolve};
pub use self::settings::Settings;
