//! `publish-figures FILE...`: writes the rows that benchmarks printed into docs/performance.md, and plots the peers'.

#![forbid(unsafe_code)]

use std::fmt::Write;
use std::fs;
use std::process::Command;

use aumos_tests::bench::table;
use aumos_tests::{Run, paths};
use serde_json::Value;

const BEGIN: &str = "<!-- tests/bench writes from here -->\n";
const END: &str = "<!-- to here -->\n";
const OURS: &str = "aumos-supervisor";
const LONGEST_BAR: f64 = 420.0;

/// One case of the peers' benchmark: who took or reached what.
struct Panel<'a> {
    case: &'a str,
    unit: &'a str,
    bars: Vec<(&'a str, f64)>,
}

fn panels(rows: &[Value]) -> Vec<Panel<'_>> {
    let mut panels: Vec<Panel> = Vec::new();
    for row in rows.iter().filter(|row| row["benchmark"] == "peers") {
        let text = |pointer| row.pointer(pointer).and_then(Value::as_str).expect(pointer);
        let number = |pointer| row.pointer(pointer).and_then(Value::as_f64).expect(pointer);
        let peer = (text("/peer/name"), number("/peer/value"));
        match panels.iter_mut().find(|panel| panel.case == text("/case")) {
            Some(panel) => panel.bars.push(peer),
            None => panels.push(Panel {
                case: text("/case"),
                unit: text("/unit"),
                bars: vec![(OURS, number("/value")), peer],
            }),
        }
    }
    panels
}

/// Each panel has its own linear scale, from zero.
fn plot(panels: &[Panel]) -> String {
    let (mut shapes, mut y) = (String::new(), 0);
    for Panel { case, unit, bars } in panels {
        let (title, better) = (
            case.replace('`', "").replace('&', "&amp;").replace('<', "&lt;"),
            if unit.ends_with("/s") { "more" } else { "less" },
        );
        y += 30;
        let _ =
            writeln!(shapes, r#"<text x="12" y="{y}" font-weight="bold">{title} ({unit}, {better} is better)</text>"#);
        let largest = bars.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
        for (name, value) in bars {
            y += 22;
            let (width, colour) =
                ((value / largest * LONGEST_BAR).max(1.0), if *name == OURS { "#0b6bcb" } else { "#9aa4af" });
            let decimals = [100.0, 1.0].iter().filter(|step| value < step).count();
            let _ = writeln!(
                shapes,
                r#"<text x="140" y="{y}" text-anchor="end">{name}</text><rect x="150" y="{}" width="{width:.1}" height="16" fill="{colour}"/><text x="{:.1}" y="{y}">{value:.decimals$}</text>"#,
                y - 13,
                156.0 + width,
            );
        }
    }
    let size = format!(r#"width="640" height="{}""#, y + 18);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"13\">\n<rect {size} fill=\"white\"/>\n{shapes}</svg>\n"
    )
}

fn machine() -> String {
    let ask = |script: &str| Command::new("sh").args(["-c", script]).run().stdout.trim().to_owned();
    let srt = paths::tools().join("peers/node_modules/@anthropic-ai/sandbox-runtime/package.json");
    let srt: Value =
        serde_json::from_slice(&fs::read(srt).expect("tests/bench installs the peers")).expect("a package.json");
    format!(
        "Measured on {} with {} CPUs ({}), Linux {}, Node {}, {} and sandbox-runtime {}.",
        ask("date -u +%F"),
        ask("nproc"),
        ask("lscpu | sed -n 's/^Model name: *//p' | head -n 1"),
        ask("uname -r | cut -d- -f1"),
        ask("node -p process.versions.node"),
        ask("bwrap --version"),
        srt["version"].as_str().unwrap_or_default(),
    )
}

fn main() {
    let printed: String = std::env::args().skip(1).map(|file| fs::read_to_string(&file).expect(&file)).collect();
    let rows: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let docs = paths::repository().join("docs");
    let page = fs::read_to_string(docs.join("performance.md")).expect("docs/performance.md");
    let ((before, _), (_, after)) = (page.split_once(BEGIN).expect(BEGIN), page.split_once(END).expect(END));
    let table = table(&Vec::from_iter(rows.iter().filter(|row| row["detail"] != true).cloned()));
    fs::write(docs.join("performance.md"), format!("{before}{BEGIN}\n{}\n\n{table}\n{END}{after}", machine()))
        .expect("write the page");
    fs::write(docs.join("performance.svg"), plot(&panels(&rows))).expect("write the plot");
    print!("{table}");
}
