//! `policy show`, `explain`, `check` and `selftest`.

use std::path::PathBuf;

use aumos_checks::policies::{self, STRICTER};
use aumos_checks::{connections, explain, selftest};
use aumos_home::{Home, Result, policy};
use aumos_plan::{Access, Profile};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use crate::output::Format;
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the policies in force, with the reason for each grant
    ///
    /// `web-only` is an optional, stricter policy for the agent. To use it, save it as policies/agent.toml in the state
    /// directory.
    Show {
        /// One policy [default: the three in force]
        #[arg(value_parser = ["agent", "server", "recipe", STRICTER])]
        name: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print what a run of an instance may do, or say whether it may use a path or a host, and why
    Explain(Explain),
    /// Validate an override and show what it widens. With no FILE, check those in the state directory
    Check {
        /// A policy that is not installed yet
        file: Option<PathBuf>,
        /// The policy that FILE would replace [default: the one that it is named for, or agent]
        #[arg(long, value_parser = profile(), requires = "file")]
        profile: Option<Profile>,
        #[command(flatten)]
        format: Format,
    },
    /// Try each promise on this machine, under each policy, beside a control that is not confined
    Selftest {
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub struct Explain {
    /// The installed manager
    instance: String,
    /// Which of the run's processes
    #[arg(long, value_parser = profile(), default_value = "agent")]
    profile: Profile,
    /// Say only whether it may read PATH, and why
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// Say only whether it may write PATH, and why
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    /// Say only whether it may connect to HOST:PORT, and why
    #[arg(long, value_name = "HOST:PORT")]
    connect: Vec<String>,
    #[command(flatten)]
    format: Format,
}

fn profile() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(Profile::ALL.map(Profile::name))
        .map(|name| Profile::named(&name).unwrap_or(Profile::Agent))
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Show { name, format } => {
                let listed = policies::list(home, name.as_deref())?;
                format.print(&listed, || show::policy::listed(&listed))
            }
            Self::Explain(command) => command.run(home),
            Self::Check { file, profile, format } => {
                let checked = match file {
                    Some(file) => vec![policies::check_file(&file, profile)?],
                    None => policies::check_overrides(home)?,
                };
                format.print(&checked, || show::policy::checked(&checked, &policy::override_path(home, Profile::Agent)))
            }
            Self::Selftest { format } => {
                let rows = selftest::run(home)?;
                let totals = selftest::totals(&rows).map(|(verdict, count)| (verdict.to_string(), json!(count)));
                let whole = json!({"schema": 1, "probes": rows, "totals": serde_json::Map::from_iter(totals)});
                format.print(&whole, || show::checks::selftest(&rows))?;
                selftest::all_held(&rows)
            }
        }
    }
}

impl Explain {
    fn run(self, home: &Home) -> Result {
        let instance = home.open_fund()?.instance(&self.instance)?;
        let explanation = explain::explain(home, &instance, self.profile)?;
        let reads = self.read.iter().map(|path| explanation.answer(path, Access::Read));
        let writes = self.write.iter().map(|path| explanation.answer(path, Access::Write));
        let answers = reads.chain(writes).collect::<Result<Vec<_>>>()?;
        let hosts = self.connect.iter().map(|asked| connections::explain(home, &instance, self.profile, asked));
        let hosts = hosts.collect::<Result<Vec<_>>>()?;
        if answers.is_empty() && hosts.is_empty() {
            return self.format.print(&explanation, || show::policy::explanation(&explanation));
        }

        let all: Vec<_> =
            answers.iter().map(|answer| json!(answer)).chain(hosts.iter().map(|host| json!(host))).collect();
        let lines = answers.iter().map(show::policy::answer).chain(hosts.iter().map(show::policy::connection));
        self.format.print(&all, || lines.collect())
    }
}
