//! Runs a test's body on a throw-away machine, by starting the test's own program again in there.

use std::cell::Cell;
use std::env;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use crate::command::Run;
use crate::machine::Machine;
use crate::paths;

/// Set inside a machine, to the number of the [`machine`] call that it was made for.
const CALL_VARIABLE: &str = "AUMOS_TEST_CALL";
/// Only a body that returned exits with this, so a filter that matched no test cannot pass for one.
const BODY_RETURNED: i32 = 42;

thread_local! {
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

/// Runs `body` as root on a machine that is set up with four run accounts.
///
/// Call it from the thread of a test, or from a benchmark's `main`. Whatever stands before the call runs twice, once
/// outside and once inside, and nothing that `body` changes is seen outside.
pub fn machine(body: impl FnOnce(&Machine)) {
    Options::default().run(body);
}

/// How a machine differs from the one that [`machine`] makes.
pub struct Options {
    accounts: u32,
    on_disk: bool,
    deadline: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { accounts: 4, on_disk: false, deadline: Duration::from_secs(300) }
    }
}

impl Options {
    /// How many run accounts setup makes. With 0, setup is not run.
    pub fn accounts(accounts: u32) -> Self {
        Self { accounts, ..Self::default() }
    }

    /// Puts the operator's home and the accounts' folders on a real disk, where an fsync costs what it does for users.
    pub fn on_disk(self) -> Self {
        Self { on_disk: true, ..self }
    }

    /// How long the body may take before it counts as hung. Five minutes unless set.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Runs `body` as [`machine`] does, on such a machine.
    pub fn run(self, body: impl FnOnce(&Machine)) {
        let call = CALLS.replace(CALLS.get() + 1).to_string();
        match env::var(CALL_VARIABLE) {
            Ok(wanted) if wanted == call => self.run_inside(body),
            Ok(_) => {}
            Err(_) => self.enter(&call),
        }
    }

    fn run_inside(self, body: impl FnOnce(&Machine)) -> ! {
        std::thread::spawn(move || {
            std::thread::sleep(self.deadline);
            eprintln!("still running after {:?}, with {:#?}", self.deadline, Machine::current().processes());
            std::process::exit(1);
        });
        body(&Machine::current());
        std::io::stdout().flush().expect("flush stdout");
        std::process::exit(BODY_RETURNED);
    }

    fn enter(self, call: &str) {
        let mut command = Command::new(paths::built("test-machine"));
        command.env(CALL_VARIABLE, call).env("AUMOS_TEST_BIN_DIR", paths::built_programs());
        command.args(["--accounts", &self.accounts.to_string()]).args(self.on_disk.then_some("--on-disk"));
        command.arg("--as-root").arg(env::current_exe().expect("own path"));

        // The test runner names each thread for its test.
        let code = match std::thread::current().name().expect("call machine() from the test's own thread") {
            "main" => command.args(env::args_os().skip(1)).status().expect("start test-machine").code(),
            test => {
                let finished = command.args([test, "--exact", "--include-ignored", "--nocapture", "--quiet"]).run();
                print!("{}{}", finished.stdout.trim_start_matches("\nrunning 1 test\n"), finished.stderr);
                finished.code
            }
        };
        assert!(code == Some(BODY_RETURNED), "failed inside the machine (status {code:?}); see the output above");
    }
}
