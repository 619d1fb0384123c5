//! A backup's file: a tar archive whose last member holds the SHA-256 of every byte before that member.

use std::cell::Cell;
use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path};
use std::time::{Duration, UNIX_EPOCH};

use aumos_store::Draft;
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};

/// The name of the last member.
const CHECKSUM: &str = "backup.sha256";

/// That member's header and content, and the two empty blocks that end an archive.
const TRAILER_BYTES: u64 = 2048;

/// What may stand between two members' contents: headers, and a long name.
const LARGEST_HEADERS: u64 = 64 << 10;

const BUFFER_BYTES: usize = 256 << 10;

/// Hashes what is written through it, and says how much each time.
struct Hashing<'a, W> {
    to: W,
    hash: Sha256,
    on_bytes: &'a mut dyn FnMut(u64),
}

impl<W: Write> Write for Hashing<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.to.write(bytes)?;
        self.hash.update(&bytes[..count]);
        (self.on_bytes)(count as u64);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// An archive that is being written. It gets its name only from [`Self::finish`].
pub(super) struct Writer<'a>(tar::Builder<Hashing<'a, BufWriter<&'a mut Draft>>>);

impl<'a> Writer<'a> {
    pub fn new(draft: &'a mut Draft, on_bytes: &'a mut dyn FnMut(u64)) -> Self {
        let to = BufWriter::with_capacity(BUFFER_BYTES, draft);
        Self(tar::Builder::new(Hashing { to, hash: Sha256::new(), on_bytes }))
    }

    pub fn add_bytes(&mut self, name: &Path, content: &[u8]) -> io::Result<()> {
        self.0.append_data(&mut header(EntryType::Regular, content.len() as u64, 0o600, 0), name, content)
    }

    pub fn add_folder(&mut self, name: &Path, found: &fs::Metadata) -> io::Result<()> {
        self.0.append_data(&mut header(EntryType::Directory, 0, found.mode(), found.mtime()), name, io::empty())
    }

    /// A file that grows meanwhile, as a transcript does, is taken as long as it was when it was opened.
    pub fn add_file(&mut self, name: &Path, file: File) -> io::Result<()> {
        let found = file.metadata()?;
        let mut content = file.take(found.len());
        let mut header = header(EntryType::Regular, found.len(), found.mode(), found.mtime());
        self.0.append_data(&mut header, name, &mut content)?;
        if content.limit() > 0 { Err(io::Error::other("it shrank while it was read; try again")) } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        let line = checksum_line(self.0.get_ref().hash.clone());
        self.add_bytes(CHECKSUM.as_ref(), line.as_bytes())?;
        self.0.into_inner()?.flush()
    }
}

fn header(kind: EntryType, size: u64, mode: u32, modified: i64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode & 0o777);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(modified.try_into().unwrap_or_default());
    header
}

fn checksum_line(hash: Sha256) -> String {
    format!("{}\n", hex::encode(hash.finalize()))
}

/// Whether every byte of the archive is as it was written.
pub(super) fn is_intact(mut file: &File, on_bytes: &mut dyn FnMut(u64)) -> io::Result<bool> {
    let Some(length) = file.metadata()?.len().checked_sub(TRAILER_BYTES) else { return Ok(false) };
    let mut hashing = Hashing { to: io::sink(), hash: Sha256::new(), on_bytes };
    file.rewind()?;
    io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, file.take(length)), &mut hashing)?;

    let line = checksum_line(hashing.hash);
    let mut trailer = tar::Builder::new(Vec::new());
    trailer.append_data(&mut header(EntryType::Regular, line.len() as u64, 0o600, 0), CHECKSUM, line.as_bytes())?;
    Ok(aumos_store::read_at_most(file, TRAILER_BYTES)? == trailer.into_inner()?)
}

/// The content of the archive's first member, if that is called `name` and has at most `limit` bytes.
pub(super) fn first_member(mut file: &File, name: &str, limit: u64) -> Option<Vec<u8>> {
    file.rewind().ok()?;
    let mut archive = tar::Archive::new(file.take(limit + LARGEST_HEADERS));
    let member = archive.entries().ok()?.raw(true).next()?.ok()?;
    let is_wanted = *member.path_bytes() == *name.as_bytes();
    aumos_store::read_at_most(member, limit).ok().filter(|_| is_wanted)
}

/// Gives out no more than it is allowed to, since tar would read a name of any length into memory.
struct Rationed<'a, R> {
    from: R,
    allowed: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.from.by_ref().take(self.allowed.get()).read(buffer)?;
        self.allowed.set(self.allowed.get() - count as u64);
        Ok(count)
    }
}

/// Unpacks the archive into the empty folder `into`. It makes only plain files and folders, and none outside.
pub(super) fn unpack(mut file: &File, into: &Path, on_bytes: &mut dyn FnMut(u64)) -> io::Result<()> {
    file.rewind()?;
    let allowed = Cell::new(LARGEST_HEADERS);
    let mut archive =
        tar::Archive::new(Rationed { from: BufReader::with_capacity(BUFFER_BYTES, file), allowed: &allowed });

    for member in archive.entries()? {
        let mut member = member?;
        allowed.set(member.size().saturating_add(LARGEST_HEADERS));
        let name = member.path()?.into_owned();
        let refuse = |why| io::Error::new(io::ErrorKind::InvalidData, format!("its member {name:?} {why}"));
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refuse("would land outside the state directory"));
        }

        // The modes are set outright, because a package's snapshot needs its own whatever the umask is.
        let (path, mode) = (into.join(&name), member.header().mode()? & 0o755);
        match member.header().entry_type() {
            EntryType::Regular if name == Path::new(CHECKSUM) => {}
            EntryType::Regular => {
                let mut made = File::create_new(&path)?;
                on_bytes(io::copy(&mut member, &mut made)?);
                made.set_permissions(Permissions::from_mode(mode | 0o600))?;
                made.set_modified(UNIX_EPOCH + Duration::from_secs(member.header().mtime()?.min(u32::MAX.into())))?;
            }
            EntryType::Directory => {
                fs::create_dir(&path)?;
                fs::set_permissions(&path, Permissions::from_mode(mode | 0o700))?;
            }
            _ => return Err(refuse("is neither a file nor a folder")),
        }
        allowed.set(LARGEST_HEADERS);
    }
    Ok(())
}
