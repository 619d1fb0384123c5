//! A vendor's answer, as it was sent but for any secret in it.

use std::borrow::Cow;
use std::io::Cursor;

use aumos_vault::Mask;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Result, SourceError};

/// What an archive may hold in all. OpenDART's list of companies is some 30 MiB.
const LARGEST_UNZIPPED: u64 = 96 << 20;

/// A successful answer.
pub struct Fetched {
    pub(super) id: String,
    /// The host that gave it.
    pub host: String,
    /// Its HTTP status, from 200 to 299.
    pub status: u16,
    /// Its `Content-Type`, or empty if it had none.
    pub content_type: String,
    /// The query as it was sent, less the credentials.
    pub query: super::Query,
    /// Its bytes, after any content encoding is undone.
    pub body: Vec<u8>,
    /// Whether the vendor echoed a credential, which has been masked.
    pub masked: bool,
}

/// What an answer's bytes turned out to be, whatever the vendor called them.
pub enum Body<'a> {
    /// One JSON value, as the vendor spelled it.
    Json(&'a RawValue),
    /// Other UTF-8.
    Text(&'a str),
    /// An archive, or bytes that are not UTF-8.
    Binary(&'a [u8]),
}

impl Fetched {
    /// Tells JSON, text and bytes apart. JSON that stops short is an error.
    pub fn read(&self) -> Result<Body<'_>> {
        let text = str::from_utf8(&self.body).ok().filter(|_| !self.is_zip());
        let Some(text) = text else { return Ok(Body::Binary(&self.body)) };
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(json) => Ok(Body::Json(json)),
            // With no announced length, this is the only sign of a dropped connection.
            Err(fault) if fault.is_eof() && self.content_type.contains("json") && !text.trim().is_empty() => {
                Err(SourceError::CutOff(self.host.clone()))
            }
            Err(_) => Ok(Body::Text(text)),
        }
    }

    pub(crate) fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let json = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        serde_json::from_slice(json).map_err(|fault| SourceError::malformed(&self.id, fault))
    }

    pub(crate) fn is_zip(&self) -> bool {
        self.body.starts_with(b"PK\x03\x04")
    }

    /// The archive's files, end to end.
    pub(crate) fn unzipped(&self) -> Result<Vec<u8>> {
        let damaged = |cause: &dyn ToString| SourceError::malformed(&self.id, cause.to_string());
        let mut archive = zip::ZipArchive::new(Cursor::new(&self.body)).map_err(|cause| damaged(&cause))?;
        let mut contents = Vec::new();
        for index in 0..archive.len() {
            let file = archive.by_index(index).map_err(|cause| damaged(&cause))?;
            match aumos_store::read_at_most(file, LARGEST_UNZIPPED - contents.len() as u64) {
                Ok(bytes) => contents.extend(bytes),
                Err(cause) if aumos_store::is_too_large(&cause) => {
                    return Err(SourceError::too_large(&self.host, LARGEST_UNZIPPED));
                }
                Err(cause) => return Err(damaged(&cause)),
            }
        }
        Ok(contents)
    }

    /// A secret inside an archive cannot be masked, so such an archive is withheld.
    pub(super) fn hide(&mut self, mask: &Mask) -> Result<()> {
        if self.is_zip() && matches!(mask.bytes(&self.unzipped()?), Cow::Owned(_)) {
            return Err(SourceError::malformed(&self.id, "the archive holds the credential, so it is withheld"));
        }
        if let Cow::Owned(body) = mask.bytes(&self.body) {
            (self.body, self.masked) = (body, true);
        }
        self.content_type = mask.text(&self.content_type).into_owned();
        Ok(())
    }
}
