//! The time to an answer's first byte from inside a run, through the broker and the vendor proxy with a budget to
//! check, beside the same client asking the stand-in vendor directly.

#![forbid(unsafe_code)]

use std::time::Duration;

use aumos_tests::bench::{Row, report};
use aumos_tests::model::vendor::AUTHORITY;
use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Options, Run};

const KEY: &str = "sk-proj-canary-key";

/// `client.mjs AUTHORITY KILOBYTES` prints the median of 300 waits in milliseconds, on one connection as the CLIs keep.
/// Its question looks like the result of step 1, so the model answers with step 2.
const CLIENT: &str = r#"
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
const [authority, kilobytes] = process.argv.slice(2);
const token = process.env.KEY ?? JSON.parse(readFileSync(`${process.env.CODEX_HOME}/auth.json`)).OPENAI_API_KEY;
const options = { method: 'POST', headers: { authorization: `Bearer ${token}` }, agent: new Agent({ keepAlive: true, ca: readFileSync(authority) }) };
const history = Array(Number(kilobytes)).fill({ role: 'user', content: 'A line of the conversation.\n'.repeat(34) });
const body = JSON.stringify({ model: 'gpt-5.5', tools: [{ type: 'function' }], input: [...history, { call_id: 'call_1_0', output: '' }] });
const waits = [];
while (waits.length < 300) {
  const start = performance.now();
  await new Promise((ended) => request('https://api.openai.com/v1/responses', options, (answer) => {
    if (answer.statusCode !== 200) throw new Error(`status ${answer.statusCode}`);
    answer.once('data', () => waits.push(performance.now() - start)).on('end', ended);
  }).end(body));
}
console.log(`median=${waits.sort((a, b) => a - b)[150]};`);
"#;

fn main() {
    // Each answer is charged to the fund, so that gets a real disk.
    Options::accounts(2).on_disk().run(measure);
}

fn measure(m: &Machine) {
    let model = Model::as_vendors(m, []);
    let settings = ["--runtime", "codex", "--model", "gpt-5.5", "--month-budget", "1000 USD"];
    let package = m.package("asker").file("client.mjs", CLIENT).install(&settings);
    m.supervisor(["login", "codex"]).feed(KEY).exits(0);
    let median = |printed: &str| -> f64 {
        let figure = printed.split_once("median=").and_then(|(_, rest)| rest.split_once(';')?.0.parse().ok());
        figure.unwrap_or_else(|| panic!("the client failed: {printed}"))
    };

    let rows = [1, 200].map(|kilobytes| {
        let in_run = Step::shell(&format!("node client.mjs $CODEX_CA_CERTIFICATE {kilobytes}"));
        model.set_script([in_run, Step::text("done"), Step::text("An answer.").slow(Duration::from_millis(5))]);

        let client = format!("KEY={KEY} node {}/client.mjs {AUTHORITY} {kilobytes}", package.display());
        let direct = median(&m.sh(&client).ok().stdout);
        m.supervisor(["run", "asker"]).ok();
        let proxied = median(&model.output("0"));

        let case = format!("First byte of the answer to a {kilobytes} kB request");
        [
            Row::new(&case, proxied, "ms").beside("unconfined and direct", direct).detail(),
            Row::new(format!("{case}: added"), proxied - direct, "ms").at_most(2.0),
        ]
    });
    report("proxy", rows.as_flattened());
}
