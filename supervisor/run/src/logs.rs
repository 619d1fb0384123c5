//! Keeps what a confined process writes: masked, bounded, and always drained, so that it never blocks on a full pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use aumos_vault::Mask;

/// A longer line is handled in pieces.
const LONGEST_LINE: usize = 4 << 20;
/// The end of a piece is masked again with the next, in case a secret lies across the cut.
const OVERLAP: usize = 256 << 10;
const LAST_WORDS: usize = 600;

pub(crate) struct Log {
    pub path: PathBuf,
    pub limit_mib: u32,
    pub mask: Mask,
}

impl Log {
    /// Reads `stream` to its end. `each` gets every masked line, and whether it was within the limit. Returns the last
    /// words. A log that cannot be written, as on a full disk, does not end the run.
    pub fn keep(&self, stream: impl Read, mut each: impl FnMut(&[u8], bool)) -> String {
        let mut stream = BufReader::with_capacity(64 << 10, stream);
        let (mut line, mut last_words, mut file) = (Vec::new(), Vec::new(), None);
        let limit = u64::from(self.limit_mib) << 20;
        let mut written = self.path.metadata().map_or(0, |found| found.len());
        loop {
            let count =
                stream.by_ref().take((LONGEST_LINE - line.len()) as u64).read_until(b'\n', &mut line).unwrap_or(0);
            if line.is_empty() {
                return String::from_utf8_lossy(&last_words).trim().into();
            }
            let mut masked = self.mask.bytes(&line).into_owned();
            let is_cut = count > 0 && line.len() == LONGEST_LINE && !line.ends_with(b"\n");
            line = if is_cut { masked.split_off(masked.len().saturating_sub(OVERLAP)) } else { Vec::new() };

            let was_within = written <= limit;
            written += masked.len() as u64;
            if was_within
                && let Ok(file) = file.get_or_insert_with(|| File::options().create(true).append(true).open(&self.path))
            {
                let cut = format!(
                    "\n{{\"type\":\"cut\",\"message\":\"the rest is past limits.output_mib, {}\"}}\n",
                    self.limit_mib
                );
                let _ = file.write_all(if written <= limit { &masked } else { cut.as_bytes() });
            }
            last_words.extend_from_slice(&masked[masked.len().saturating_sub(LAST_WORDS)..]);
            last_words.drain(..last_words.len().saturating_sub(LAST_WORDS));
            each(&masked, written <= limit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_across_the_cut_in_a_long_line_is_masked_and_nothing_is_lost() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log { path: folder.path().join("log"), limit_mib: 8, mask: Mask::default().with(["canary-secret"]) };
        let filler = "x".repeat(LONGEST_LINE - 5);
        let last_words = log.keep(format!("{filler}canary-secret end").as_bytes(), |_, _| {});
        assert!(std::fs::read_to_string(&log.path).unwrap() == format!("{filler}[masked] end"));
        assert!(last_words.ends_with("x[masked] end"));
    }
}
