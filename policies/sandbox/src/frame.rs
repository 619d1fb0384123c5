//! Messages on a Unix stream: two big-endian lengths, JSON, a payload, and descriptors beside the first byte.

use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sys;

const LONGEST_JSON: u32 = 8 << 20;
const LONGEST_PAYLOAD: u32 = 64 << 20;

pub(crate) struct Frame<T> {
    pub message: T,
    pub payload: Vec<u8>,
    pub descriptors: Vec<OwnedFd>,
}

pub(crate) fn send(
    stream: &UnixStream,
    message: &impl Serialize,
    payload: &[u8],
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    send_with(MsgFlags::empty(), stream, message, payload, descriptors)
}

pub(crate) fn send_with(
    flags: MsgFlags,
    mut stream: &UnixStream,
    message: &impl Serialize,
    payload: &[u8],
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let bytes = encode(message, payload)?;
    let raw: Vec<RawFd> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let rights = [ControlMessage::ScmRights(&raw)];
    let control = if raw.is_empty() { &[][..] } else { &rights };
    let sent = sys::retry(|| sendmsg::<()>(stream.as_raw_fd(), &[IoSlice::new(&bytes)], control, flags, None))?;
    stream.write_all(&bytes[sent..])
}

/// Sends with `write` alone, which even the strictest policy allows.
pub(crate) fn send_plainly(stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    nix::unistd::write(stream, &encode(message, &[])?).map(drop).map_err(Into::into)
}

fn encode(message: &impl Serialize, payload: &[u8]) -> io::Result<Vec<u8>> {
    let json = serde_json::to_vec(message)?;
    let length = |bytes: &[u8], longest| u32::try_from(bytes.len()).ok().filter(|n| *n <= longest).ok_or_else(too_long);
    let lengths = [length(&json, LONGEST_JSON)?.to_be_bytes(), length(payload, LONGEST_PAYLOAD)?.to_be_bytes()];
    Ok([lengths.as_flattened(), &json, payload].concat())
}

/// A closed stream is `UnexpectedEof`.
pub(crate) fn receive<T: DeserializeOwned>(stream: &UnixStream) -> io::Result<Frame<T>> {
    let mut head = [0; 8];
    let (count, descriptors) = sys::receive_with_descriptors(stream, &mut head)?;
    let (message, payload) = decode(&mut head[..count].chain(stream))?;
    Ok(Frame { message, payload, descriptors })
}

pub(crate) fn decode<T: DeserializeOwned>(reader: &mut impl Read) -> io::Result<(T, Vec<u8>)> {
    let mut lengths = [[0; 4]; 2];
    reader.read_exact(lengths.as_flattened_mut())?;
    let [json, payload] = lengths.map(u32::from_be_bytes);
    if json > LONGEST_JSON || payload > LONGEST_PAYLOAD {
        return Err(too_long());
    }
    let mut take = |length: u32| {
        let mut bytes = Vec::new();
        let count = reader.by_ref().take(length.into()).read_to_end(&mut bytes)?;
        if count == length as usize { Ok(bytes) } else { Err(io::Error::from(io::ErrorKind::UnexpectedEof)) }
    };
    Ok((serde_json::from_slice(&take(json)?)?, take(payload)?))
}

fn too_long() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a message to or from the keeper is too long")
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    use super::*;

    #[test]
    fn frames_keep_their_own_descriptors() {
        let (a, b) = UnixStream::pair().unwrap();
        send(&a, &"first", b"xy", &[]).unwrap();
        send(&a, &"second", b"", &[a.as_fd(), a.as_fd()]).unwrap();
        let (first, second) = (receive::<String>(&b).unwrap(), receive::<String>(&b).unwrap());
        assert_eq!((first.message.as_str(), &first.payload[..], first.descriptors.len()), ("first", &b"xy"[..], 0));
        assert_eq!((second.message.as_str(), second.descriptors.len()), ("second", 2));
    }

    #[test]
    fn a_huge_length_is_refused_before_anything_is_read() {
        let error = decode::<String>(&mut &[0xff; 8][..]).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    }
}
