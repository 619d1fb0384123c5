//! `new`.

use aumos_home::{Home, Result, packages};

use crate::output::Format;

#[derive(clap::Args)]
pub struct New {
    /// What people will see, such as "Cash Discipline"
    name: String,
    /// The package's id and directory [default: the name in lower case, with hyphens]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl New {
    pub fn run(self, home: &Home) -> Result {
        let package = packages::scaffold(home, &self.name, self.id)?;
        let path = package.path.to_string_lossy();
        self.format.print(&serde_json::json!({ "id": package.id, "path": path }), || path.to_string())
    }
}
