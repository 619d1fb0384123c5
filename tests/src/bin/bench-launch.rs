//! A whole `run -- true`, journal included, beside bubblewrap's launch of `true`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};

use aumos_tests::bench::{Row, medians, peak_mib, report, run_silently};
use aumos_tests::{Finished, Options, Run, wait_proposal};
use nix::sys::signal::Signal;

const ROUNDS: usize = 201;
const FILES: usize = 20;

fn main() {
    Options::default().on_disk().run(|m| {
        // The builder starts with four files.
        let package = (4..FILES).fold(m.package("launch"), |package, n| {
            package.file(&format!("skills/{n}.md"), "A line of method.\n".repeat(200))
        });
        package.install(&["--runtime", "reference"]);
        let mut ours = m.supervisor(["run", "launch", "--json", "--", "true"]);
        let mut peer = m.operator("bwrap");
        peer.args("--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent true".split(' '));
        let mut log = File::create(m.home().join("fsync")).expect("a file beside the fund");
        let mut fsync = || log.write_all(&[0; 4096]).and_then(|()| log.sync_all()).expect("an fsync");
        let mut least = m.operator("bwrap");
        least.args(["--ro-bind", "/", "/", "true"]);
        let [ours, peer, least, fsync] = medians(
            ROUNDS,
            [
                &mut || run_silently(&mut ours),
                &mut || run_silently(&mut peer),
                &mut || run_silently(&mut least),
                &mut fsync,
            ],
        );
        fs::remove_file(m.home().join("fsync")).expect("remove the file");

        let script =
            format!("aumos-supervisor call decision_submit '{}' > /dev/null; echo sealed; sleep 60", wait_proposal());
        let mut run = m.supervisor(["run", "launch", "--json", "--", "sh", "-c", &script]).start();
        let mut said = BufReader::new(run.stderr.as_mut().expect("a pipe")).lines();
        said.find(|line| line.as_ref().is_ok_and(|line| line == "sealed")).expect("a judgement").expect("a line");
        let memory = peak_mib(run.id()).expect("the supervisor's peak");
        m.signal(run.id(), Signal::SIGTERM);
        Finished::of(run);

        report(
            "launch",
            &[
                Row::time("A whole `run -- true`, 20 files, journal included", ours)
                    .beside_time("bubblewrap, `true`, all namespaces", peer)
                    .at_most(2.0),
                Row::time("The same run", ours).beside_time("bubblewrap, `true`, one read-only mount", least).detail(),
                Row::time("One fsync on the same disk", fsync).detail(),
                Row::new("The supervisor's peak memory in a run that seals a judgement", memory, "MiB").at_most(30.0),
            ],
        );
    });
}
