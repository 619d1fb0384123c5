//! Power cuts after each sync, and a failure of each write and sync, through five kinds of work.

use std::io::{BufRead, BufReader};
use std::process::Command;

use aumos_tests::{Finished, Machine, Options, Run, paths};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::book_support::{ask, buy, judge, open_book};
use crate::disk::{Disk, Image};
use crate::run_support::root;
use crate::{Random, is_full, run};

/// How many cuts, and how many failures, a quick search tries for each kind of work.
const SAMPLE: usize = 4;

struct Work {
    arguments: Vec<String>,
    /// A run acknowledges before it ends, by this line of its agent's. Any other command does so by exiting 0.
    acknowledgement: Option<&'static str>,
    /// What the operator sees of it.
    observe: fn(&Machine) -> Value,
}

/// What became of one attempt at the work.
struct Attempt {
    /// The disk just before it.
    start: Image,
    /// How many syncs had been made when it was acknowledged, if it was.
    acknowledged_after: Option<usize>,
}

struct Search<'m> {
    m: &'m Machine,
    disk: &'m Disk<'m>,
    work: Work,
    initial: Image,
    before: Value,
    after: Value,
}

impl Work {
    fn command(line: &str, observe: fn(&Machine) -> Value) -> Self {
        Self { arguments: line.split(' ').map(Into::into).collect(), acknowledgement: None, observe }
    }
}

impl<'m> Search<'m> {
    fn new(m: &'m Machine, disk: &'m Disk<'m>, work: Work) -> Self {
        let (initial, before) = (disk.image(), (work.observe)(m));
        let mut search = Self { m, disk, work, initial, before, after: Value::Null };
        assert!(search.attempt(&[]).acknowledged_after.is_some(), "the work fails on a sound disk");
        search.after = (search.work.observe)(m);
        search
    }

    fn attempt(&self, settings: &[(&str, String)]) -> Attempt {
        self.disk.load(&self.initial);
        let mut command = self.m.supervisor(&self.work.arguments);
        self.disk.watch(&mut command);
        command.envs(settings.iter().cloned());
        Attempt { start: self.disk.image(), acknowledged_after: self.carry_out(command) }
    }

    fn carry_out(&self, mut command: Command) -> Option<usize> {
        let Some(acknowledgement) = self.work.acknowledgement else {
            let finished = command.run();
            assert!(matches!(finished.code, Some(0..=2)), "{finished}");
            return (finished.code == Some(0)).then(|| self.disk.syncs());
        };

        // The agent waits after it has spoken, so that the syncs of the run's end are not counted.
        let mut child = command.start();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let syncs = said.any(|line| line == acknowledgement).then(|| self.disk.syncs());
        self.m.signal(child.id(), Signal::SIGTERM);
        said.for_each(drop);
        let finished = Finished::of(child);
        assert!(!finished.stdout.contains("panicked") && finished.code != Some(101), "{finished}");
        syncs
    }

    /// Judges what is on the disk now. Work that is not there must be possible again.
    fn judge(&self, was_acknowledged: bool) -> Result<(), String> {
        let mut seen = (self.work.observe)(self.m);
        if seen != self.after && !was_acknowledged {
            if seen != self.before && !seen.is_null() {
                return Err(format!("half done: {seen}"));
            }
            self.carry_out(self.m.supervisor(&self.work.arguments)).ok_or("it cannot be done again")?;
            seen = (self.work.observe)(self.m);
        }
        if seen != self.after {
            return Err(format!("lost: {seen} is not {}", self.after));
        }
        let verified = run(self.m, "journal verify");
        if verified.code == Some(0) { Ok(()) } else { Err(verified.to_string()) }
    }

    /// Returns how many cuts were tried.
    fn cut_power(&self, settings: &[(&str, String)], random: &mut Random) -> Result<usize, String> {
        let Attempt { start, acknowledged_after } = self.attempt(settings);
        let (acknowledged_after, all) = (acknowledged_after.unwrap(), self.disk.syncs());

        let mut cuts = vec![(acknowledged_after, false)];
        if is_full() {
            cuts.extend((0..=all).flat_map(|syncs| [(syncs, false), (syncs, true)]));
        } else {
            cuts.extend((1..SAMPLE).map(|index| (random.below(all + 1), index % 2 == 1)));
        }
        for &(syncs, early_head) in &cuts {
            self.disk.load(&self.disk.after_power_cut(&start, syncs, early_head));
            self.judge(syncs >= acknowledged_after).map_err(|why| format!("cut after sync {syncs} of {all}: {why}"))?;
        }
        Ok(cuts.len())
    }

    /// After each failure the disk is judged as it is, and as a power cut would leave it. Returns how many were tried.
    fn fail_calls(&self, random: &mut Random) -> Result<usize, String> {
        self.attempt(&[]);
        let calls = self.disk.calls();
        let numbers_of = |kind: &str| (1..=calls.len()).filter(|number| calls[number - 1] == kind).collect::<Vec<_>>();
        let kinds = [numbers_of("write"), numbers_of("sync")];
        let sample = (0..SAMPLE).map(|index| kinds[index % 2][random.below(kinds[index % 2].len())]);
        let numbers: Vec<usize> = if is_full() { (1..=calls.len()).collect() } else { sample.collect() };

        for &number in &numbers {
            let failed = |why| format!("{} number {number} failed: {why}", calls[number - 1]);
            let Attempt { start, acknowledged_after } = self.attempt(&[("DISK_FAIL_AT", number.to_string())]);
            self.judge(acknowledged_after.is_some()).map_err(failed)?;
            if let Some(syncs) = acknowledged_after {
                self.disk.load(&self.disk.after_power_cut(&start, syncs, false));
                self.judge(true).map_err(|why| failed(format!("after a power cut, {why}")))?;
            }
        }
        Ok(numbers.len())
    }
}

fn search(prepare: fn(&Machine) -> Work) {
    Options::default().deadline(std::time::Duration::from_secs(if is_full() { 3600 } else { 600 })).run(|m| {
        let disk = Disk::mount(m);
        let search = Search::new(m, &disk, prepare(m));
        let random = &mut Random(16);
        let (cuts, failures) = (search.cut_power(&[], random).unwrap(), search.fail_calls(random).unwrap());
        println!("{}: {cuts} power cuts and {failures} failed calls lost nothing", search.work.arguments[0]);

        // A migration changes nothing that the operator sees, so there is nothing of it to lose.
        if search.before != search.after {
            let unsynced = search.cut_power(&[("DISK_NO_SYNC", "1".into())], random);
            assert!(unsynced.as_ref().is_err_and(|why| why.contains("lost")), "without syncs: {unsynced:?}");
        }
    });
}

/// One member of each item that `command` lists, or null if it fails.
fn listed(m: &Machine, command: &str, list: &str, member: &str) -> Value {
    let finished = run(m, &format!("{command} --json"));
    let result = if finished.code == Some(0) { finished.json() } else { Value::Null };
    let items = result.pointer(list).and_then(Value::as_array);
    json!(items.map(|items| items.iter().map(|item| &item[member]).collect::<Vec<_>>()))
}

fn quantities(m: &Machine) -> Value {
    listed(m, "portfolio show main", "/positions", "quantity")
}

#[test]
fn through_a_run() {
    search(|m| {
        open_book(m, true, "reference");
        let note = json!({"path": "notes/today.md", "content": "Bought."});
        let script = format!(
            "trap '' INT; aumos-supervisor call files_write '{note}' && aumos-supervisor call decision_submit '{}' \
             && echo acknowledged && sleep 0.3",
            buy("BBB", 0.1)
        );
        let arguments = ["run", "manager", "--", "sh", "-c", &script].map(Into::into).into();
        let observe = |m: &Machine| {
            // The file is written first, so it may be there alone, but the orders may not.
            let orders = listed(m, "orders list", "", "state");
            let file = m.sh("cat .aumos/instances/*/files/notes/today.md").run().stdout;
            if orders == json!([]) { orders } else { json!([orders, file]) }
        };
        Work { arguments, acknowledgement: Some("acknowledged"), observe }
    });
}

#[test]
fn through_an_approval() {
    search(|m| {
        open_book(m, true, "reference");
        let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
        let hash = ask(m, &format!("orders show {id}"))["hash"].as_str().unwrap().to_owned();
        let observe = |m: &Machine| json!([listed(m, "orders list --all", "", "state"), quantities(m)]);
        Work::command(&format!("orders approve {id} --approver ann --hash {hash}"), observe)
    });
}

#[test]
fn through_an_import() {
    search(|m| {
        open_book(m, false, "reference");
        m.write("later.csv", "symbol,quantity\nAAA,150\nBBB,70\nUSD,80000\n");
        Work::command("portfolio import later.csv --as main", quantities)
    });
}

#[test]
fn through_a_migration() {
    search(|m| {
        let (released, state) = (paths::repository().join("tests/released/0.1.0/home.tar.gz"), m.state());
        root(&format!("tar -C {} -xzf {} .aumos", m.home().display(), released.display())).ok();
        root(&format!("rm -r {0}/running; chown -R {1}:{1} {0}", state.display(), m.operator_account().uid)).ok();
        Work::command("portfolio list", |m| listed(m, "orders list --all", "", "id"))
    });
}

#[test]
fn through_a_restore() {
    search(|m| {
        open_book(m, true, "reference");
        judge(m, "manager", buy("BBB", 0.1));
        m.sh("aumos-supervisor journal key && aumos-supervisor backup backup.tar && find .aumos -mindepth 1 -delete")
            .ok();
        Work::command("restore backup.tar", |m| listed(m, "list", "", "state"))
    });
}
