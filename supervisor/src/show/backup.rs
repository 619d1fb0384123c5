//! What `backup`, `restore` and `prune` print.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use aumos_amp::text;
use aumos_home::backup::{Backup, Progress, Restored, Secrets};
use aumos_home::prune::{Effect, Freed, Pruned};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::{figures, table};
use crate::output;

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);

/// A bar on a terminal, and a line every few seconds elsewhere.
pub struct Bar {
    bar: ProgressBar,
    last_line: Instant,
}

impl Bar {
    /// Shows the progress that `work` reports, until it returns.
    pub fn during<T>(work: impl FnOnce(&mut dyn FnMut(Progress)) -> T) -> T {
        let style = ProgressStyle::with_template("{spinner} {msg:9} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(100));

        let mut shown = Self { bar, last_line: Instant::now() };
        let done = work(&mut |progress| shown.update(progress));
        shown.bar.finish_and_clear();
        done
    }

    fn update(&mut self, Progress { step, done, total, .. }: Progress) {
        if done == 0 {
            self.bar.set_message(step);
            self.bar.set_length(total);
            self.bar.reset_eta();
        }
        self.bar.set_position(done.min(total));

        if self.last_line.elapsed() >= PLAIN_LINE_EVERY && !std::io::stderr().is_terminal() {
            output::note(&format!("{step}: {} of {}", HumanBytes(done), HumanBytes(total.max(done))));
            self.last_line = Instant::now();
        }
    }
}

pub fn backup(made: &Backup, secrets: Secrets) -> String {
    let file = text::line(&made.file.to_string_lossy());
    let about_secrets = match (secrets, made.secrets_left_out) {
        (Secrets::Included, _) => "\nIt holds your secrets, not encrypted.".into(),
        (_, 0) => String::new(),
        (_, count) => format!("\nSecrets left out: {count}. --with-secrets includes them."),
    };
    format!("Wrote {file}: {}, with the journal up to entry {}.{about_secrets}", HumanBytes(made.bytes), made.head.seq)
}

pub fn restored(restored: &Restored) -> String {
    let made = figures::minute(restored.created_at);
    let mut lines = vec![format!("Restored the backup of {made}, with the journal up to entry {}.", restored.head.seq)];
    if restored.entries_lost > 0 {
        lines.push(format!("Later entries that the lost fund had, and the backup lacks: {}.", restored.entries_lost));
    }
    if let Some(folder) = &restored.set_aside {
        lines.push(format!("What was in the way is now in {}.", text::line(&folder.to_string_lossy())));
    }
    if let Some(key) = &restored.new_key {
        lines.push(format!("The signing key was not in the backup. The journal names a new one:\n  {key}"));
    }
    if !restored.missing_secrets.is_empty() {
        lines.push("Enter these secrets again:".into());
        let mut commands: Vec<_> =
            restored.missing_secrets.iter().map(|secret| format!("  {}", text::line(&secret.command))).collect();
        commands.dedup();
        lines.extend(commands);
    }
    lines.join("\n")
}

pub fn pruned(pruned: &Pruned, effect: Effect) -> String {
    let kinds = [
        ("Transcripts and logs", pruned.run_files),
        ("Uncited Evidence", pruned.evidence),
        ("Unused snapshots", pruned.snapshots),
        ("Half-written files", pruned.drafts),
    ];
    let row =
        |(kind, freed): (&str, Freed)| [kind.into(), freed.count.to_string(), HumanBytes(freed.bytes).to_string()];
    let table = table(["WHAT", "COUNT", "SIZE"], kinds.map(row));

    let total = HumanBytes(kinds.iter().map(|(_, freed)| freed.bytes).sum());
    let outcome = if effect == Effect::DryRun {
        format!("This would free {total}. Nothing was deleted.")
    } else {
        format!("Freed {total}.")
    };
    format!("{}\n{outcome}", table.trim_end())
}
