//! Checkpoints: entries that sign the head before them, as OpenSSH signatures.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use aumos_amp::canonical;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::fund::Fund;
use super::integrity::LOSS_ACCEPTED;
use super::journal::{Chain, Entry};
use super::sql::Db;
use crate::model::{Audit, Damage, FundError, Head, Result, sha256};

/// Keeps a signature of a journal from passing for one of anything else.
const NAMESPACE: &str = "aumos-journal";
const CHECKPOINT: &str = "checkpoint";

/// No entry comes near this, and a line is held in memory whole.
const LONGEST_LINE: u64 = 128 << 20;

/// The fund's own Ed25519 key.
pub struct SigningKey(PrivateKey);

impl SigningKey {
    /// The key that 32 secret random bytes stand for.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Ed25519Keypair::from_seed(seed).into())
    }

    /// The public half, as one line in OpenSSH's form.
    pub fn public(&self) -> String {
        spelled(self.0.public_key())
    }

    fn sign(&self, head: &Head) -> Result<String> {
        let signature = self.0.sign(NAMESPACE, HashAlg::Sha512, message(head).as_bytes());
        signature
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .map_err(|error| FundError::Refused(format!("the journal cannot be signed: {error}")))
    }
}

/// The body of a `checkpoint` entry.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    head: Head,
    key: String,
    signature: String,
}

/// What is signed: the head's hash as a line of text, so that `echo` can give it to `ssh-keygen`.
fn message(head: &Head) -> String {
    format!("{}\n", head.hash)
}

/// A key without its comment.
fn spelled(key: &PublicKey) -> String {
    PublicKey::from(key.key_data().clone()).to_openssh().unwrap_or_default()
}

impl Fund {
    /// The public key that last signed the journal, if any has.
    pub fn signing_key(&self) -> Result<Option<String>> {
        self.read(|db| db.signing_key())
    }

    /// Signs the head, after announcing `key` if it is new, and returns the checkpoint. A journal that ends in one
    /// by this key is left as it is. A signature vouches for all before it, so verify the journal first.
    pub fn sign_journal(&self, key: &SigningKey) -> Result<Head> {
        self.write(|db| {
            let (public, replaces) = (key.public(), db.signing_key()?);
            if replaces.as_ref() != Some(&public) {
                let seq = db.append("signing-key", json!({"key": public, "replaces": replaces}))?.seq;
                db.execute("INSERT INTO signing_keys (seq, key) VALUES (?, ?)", (seq, &public))?;
            }

            let head = db.head()?;
            if Entry::parse(&db.entry_text(head.seq)?)?.kind == CHECKPOINT {
                return Ok(head);
            }
            let checkpoint = Checkpoint { signature: key.sign(&head)?, head, key: public };
            db.head_of(&db.append(CHECKPOINT, json!(checkpoint))?)
        })
    }
}

impl Db<'_> {
    fn signing_key(&self) -> Result<Option<String>> {
        self.first("SELECT key FROM signing_keys ORDER BY seq DESC", [], |row| row.get(0))
    }
}

/// One line of an export.
#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    entry: &'a RawValue,
    hash: &'a str,
}

impl Line<'_> {
    /// The text that was hashed. An export escapes more characters than canonical JSON does, where a terminal might act on them.
    fn canonical_entry(&self) -> Cow<'_, [u8]> {
        let written = self.entry.get().as_bytes();
        if sha256(written) == self.hash {
            return written.into();
        }
        let respelled = aumos_amp::json::parse(written).ok().and_then(|entry| canonical::to_string(&entry).ok());
        respelled.map_or(written.into(), |text| text.into_bytes().into())
    }
}

/// Checks an export with no fund at hand: its chain, that it leads through `expected`, and that it ends in a checkpoint
/// which `key` signed. `key` is a public key in OpenSSH's form.
pub fn verify_export(mut export: impl BufRead, key: Option<&str>, expected: Option<&str>) -> Result<Audit> {
    let key = key.map(|key| PublicKey::from_openssh(key.trim())).transpose().map_err(|error| {
        FundError::Refused(format!("that is not a public key ({error}); give the line that `journal key` prints"))
    })?;
    let spelled_key = key.as_ref().map(spelled);

    let mut chain = Chain::new(expected);
    let mut accepted_losses = Vec::new();
    let mut last_checkpoint = None;
    let mut bytes = Vec::new();
    for number in 1_u64.. {
        let unreadable = |cause: &dyn std::fmt::Display| {
            FundError::Unreadable(format!("line {number} is not one that `journal export` prints: {cause}"))
        };
        bytes.clear();
        match export.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).map_err(|error| unreadable(&error))?
            as u64
        {
            0 => break,
            LONGEST_LINE => return Err(FundError::TooLarge { what: "one line of an export", limit: "128 MiB" }),
            _ => {}
        }
        let text = bytes.trim_ascii();
        if text.is_empty() {
            continue;
        }

        let line: Line = serde_json::from_slice(text).map_err(|error| unreadable(&error))?;
        let text = &*line.canonical_entry();
        let previous = chain.head().clone();
        let Numbered { seq } = serde_json::from_slice(text).map_err(|error| unreadable(&error))?;
        if !chain.follow(seq, text, line.hash.as_bytes()) {
            break;
        }

        let entry = Entry::parse(text)?;
        if entry.kind == LOSS_ACCEPTED {
            accepted_losses.push(seq);
        } else if entry.kind == CHECKPOINT && entry.changes.is_empty() {
            let checkpoint = serde_json::from_str::<Checkpoint>(entry.body.get()).ok();
            if let Some(checkpoint) = checkpoint.filter(|checkpoint| Some(&checkpoint.key) == spelled_key.as_ref()) {
                last_checkpoint = Some((previous, checkpoint));
            }
        }
    }

    let (last, is_whole) = (chain.head().seq, !chain.is_broken());
    if last == 0 && is_whole {
        return Err(FundError::Unreadable("it is empty".into()));
    }

    let mut audit = Audit { accepted_losses, is_of_export: true, ..Audit::of(chain, Vec::new()) };
    if let Some(key) = key.filter(|_| is_whole) {
        // The chain ties every earlier entry to the last signature, so that one is enough.
        match last_checkpoint {
            None => audit.damage.push(Damage::Unsigned { from: 1 }),
            Some((head, checkpoint)) if !checkpoint.signs(&head, &key) => {
                audit.damage.push(Damage::SignatureWrong { seq: head.seq + 1 });
            }
            Some((head, _)) => {
                audit.damage.extend((last > head.seq + 1).then_some(Damage::Unsigned { from: head.seq + 2 }));
                audit.signed = Some(head);
            }
        }
    }
    Ok(audit)
}

#[derive(Deserialize)]
struct Numbered {
    seq: i64,
}

impl Checkpoint {
    fn signs(&self, head: &Head, key: &PublicKey) -> bool {
        let verified = SshSig::from_pem(&self.signature)
            .and_then(|signature| key.verify(NAMESPACE, message(head).as_bytes(), &signature));
        self.head == *head && verified.is_ok()
    }
}
