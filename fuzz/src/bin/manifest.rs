//! Any bytes as `aumos.json`: reading and linting never panic, and a manifest that is accepted reads back the same.

#![no_main]

use aumos_amp::lint::{self, Files};
use aumos_amp::{Manifest, json};

struct Only<'a>(&'a [u8]);

impl Files for Only<'_> {
    fn paths(&self) -> impl Iterator<Item = &str> {
        ["aumos.json"].into_iter()
    }

    fn is_plain_file(&self, _: &str) -> bool {
        true
    }

    fn has_file(&self, path: &str) -> bool {
        path == "aumos.json"
    }

    fn read(&self, path: &str, _: u64) -> Result<Vec<u8>, String> {
        if self.has_file(path) { Ok(self.0.into()) } else { Err("there is no such file".into()) }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lint::check(&Only(bytes), None);
    if let Some(manifest) = json::parse(bytes).ok().and_then(|value| Manifest::from_value(&value).ok()) {
        let written = serde_json::to_value(&manifest).unwrap();
        assert_eq!(serde_json::to_value(Manifest::from_value(&written).unwrap()).unwrap(), written);
    }
});
