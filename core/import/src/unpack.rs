//! Opens gzip, zip and tar, within the limits.

use alloc::borrow::Cow;

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZError, MZFlush, MZStatus};

use super::error::{Cause, MAX_ARCHIVE_DEPTH, MAX_BYTES, MAX_FILES};
use model::prelude::*;

const GZIP: &[u8] = &[0x1f, 0x8b];
const BROKEN: Cause = Cause::Archive("it is damaged or cut off");

pub struct File<'a> {
    /// Its path in the archive; empty for the input itself.
    pub name: String,
    pub bytes: Cow<'a, [u8]>,
    /// The packed data breaks off, so this is only the beginning.
    pub cut: bool,
}

pub fn unpack<'a>(bytes: impl Into<Cow<'a, [u8]>>) -> Result<Vec<File<'a>>, Cause> {
    let bytes = bytes.into();
    if bytes.len() > MAX_BYTES {
        return Err(Cause::TooLarge);
    }
    let mut budget = MAX_BYTES;
    let mut files = Vec::new();
    let mut pending = vec![(0, File { name: String::new(), bytes, cut: false })];
    while let Some((depth, file)) = pending.pop() {
        let members = if file.bytes.starts_with(GZIP) {
            vec![gunzip(&file.bytes, &mut budget)?]
        } else if file.bytes.starts_with(b"PK\x03\x04") {
            unzip(&file.bytes, &mut budget)?
        } else if file.bytes.get(257..262) == Some(b"ustar") {
            untar(&file.bytes)?
        } else {
            files.push(file);
            continue;
        };
        if depth == MAX_ARCHIVE_DEPTH {
            return Err(Cause::TooMany { what: "archives inside one another", limit: depth.into() });
        }
        if files.len() + pending.len() + members.len() > MAX_FILES {
            return Err(Cause::TooMany { what: "files", limit: MAX_FILES as u64 });
        }
        if members.iter().any(|member| member.name == "[Content_Types].xml") {
            return Err(Cause::WrongForm { form: "an office document", instead: "CSV or plain text" });
        }
        for mut member in members.into_iter().rev().filter(|member| !is_clutter(&member.name)) {
            let slash = if file.name.is_empty() || member.name.is_empty() { "" } else { "/" };
            member.name = format!("{}{slash}{}", file.name, member.name);
            pending.push((depth + 1, member));
        }
    }
    Ok(files)
}

/// Folders, and what macOS adds to an archive.
fn is_clutter(path: &str) -> bool {
    path.ends_with('/')
        || path.split('/').any(|part| part == "__MACOSX" || part == ".DS_Store" || part.starts_with("._"))
}

fn little_endian(bytes: &[u8], at: usize, width: usize) -> Result<usize, Cause> {
    Ok(slice(bytes, at, width)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn slice(bytes: &[u8], at: usize, length: usize) -> Result<&[u8], Cause> {
    bytes.get(at..).and_then(|rest| rest.get(..length)).ok_or(BROKEN)
}

/// Appends one deflate stream to `plain`. Gives the stream's length, or `None` if it breaks off.
fn inflate_onto(packed: &[u8], plain: &mut Vec<u8>, budget: &mut usize) -> Result<Option<usize>, Cause> {
    let mut state = InflateState::new_boxed(DataFormat::Raw);
    let mut buffer = vec![0; 1 << 16];
    let mut at = 0;
    loop {
        let step = inflate(&mut state, &packed[at..], &mut buffer, MZFlush::None);
        at += step.bytes_consumed;
        *budget = budget.checked_sub(step.bytes_written).ok_or(Cause::TooLarge)?;
        plain.extend_from_slice(&buffer[..step.bytes_written]);
        match step.status {
            Ok(MZStatus::StreamEnd) => return Ok(Some(at)),
            Ok(_) if step.bytes_consumed + step.bytes_written > 0 => {}
            Ok(_) | Err(MZError::Buf) => return Ok(None),
            Err(_) => return Err(BROKEN),
        }
    }
}

fn verify(plain: &[u8], checksum: usize) -> Result<(), Cause> {
    if crc32fast::hash(plain) as usize == checksum {
        Ok(())
    } else {
        Err(Cause::Archive("its checksum is wrong"))
    }
}

fn gunzip(mut bytes: &[u8], budget: &mut usize) -> Result<File<'static>, Cause> {
    let mut plain = Vec::new();
    let mut cut = false;
    while bytes.starts_with(GZIP) && !cut {
        let start = plain.len();
        let body = bytes.get(gzip_header_length(bytes)?..).ok_or(BROKEN)?;
        match inflate_onto(body, &mut plain, budget)? {
            Some(end) if body.len() >= end + 8 => {
                verify(&plain[start..], little_endian(body, end, 4)?)?;
                bytes = &body[end + 8..];
            }
            _ => cut = true,
        }
    }
    Ok(File { name: String::new(), bytes: plain.into(), cut })
}

fn gzip_header_length(bytes: &[u8]) -> Result<usize, Cause> {
    let [checksum, extra, name, comment] = [2, 4, 8, 16];
    let flags = little_endian(bytes, 3, 1)?;
    let mut at = 10;
    if flags & extra != 0 {
        at += 2 + little_endian(bytes, at, 2)?;
    }
    for _ in [name, comment].iter().filter(|&text| flags & text != 0) {
        at += 1 + bytes.get(at..).and_then(|rest| memchr::memchr(0, rest)).ok_or(BROKEN)?;
    }
    Ok(at + (flags & checksum))
}

/// Goes by the central directory, since a streamed archive has no sizes in its local headers.
fn unzip(bytes: &[u8], budget: &mut usize) -> Result<Vec<File<'static>>, Cause> {
    let end = memchr::memmem::rfind(bytes, b"PK\x05\x06").ok_or(BROKEN)?;
    let mut at = little_endian(bytes, end + 16, 4)?;
    let mut files = Vec::new();
    for _ in 0..little_endian(bytes, end + 10, 2)? {
        let entry = bytes.get(at..).filter(|entry| entry.starts_with(b"PK\x01\x02")).ok_or(BROKEN)?;
        let field = |at, width| little_endian(entry, at, width);
        if field(8, 2)? & 1 != 0 {
            return Err(Cause::Archive("it is encrypted"));
        }
        let local = bytes.get(field(42, 4)?..).ok_or(BROKEN)?;
        let start = 30 + little_endian(local, 26, 2)? + little_endian(local, 28, 2)?;
        let packed = slice(local, start, field(20, 4)?)?;
        let mut plain = Vec::new();
        match field(10, 2)? {
            0 => {
                *budget = budget.checked_sub(packed.len()).ok_or(Cause::TooLarge)?;
                plain.extend_from_slice(packed);
            }
            8 => drop(inflate_onto(packed, &mut plain, budget)?.ok_or(BROKEN)?),
            _ => return Err(Cause::Archive("it is compressed by another method than deflate")),
        }
        verify(&plain, field(16, 4)?)?;
        let name = String::from_utf8_lossy(slice(entry, 46, field(28, 2)?)?).replace('\\', "/");
        files.push(File { name, bytes: plain.into(), cut: false });
        at += 46 + field(28, 2)? + field(30, 2)? + field(32, 2)?;
    }
    Ok(files)
}

fn untar(mut bytes: &[u8]) -> Result<Vec<File<'static>>, Cause> {
    const BLOCK: usize = 512;
    let text = |field: &[u8]| String::from_utf8_lossy(field).trim_matches(['\0', ' ']).to_owned();
    let mut files = Vec::new();
    while let Some((header, rest)) = bytes.split_at_checked(BLOCK).filter(|(header, _)| header[0] != 0) {
        let size = usize::from_str_radix(&text(&header[124..136]), 8).map_err(|_| BROKEN)?;
        let present = size.min(rest.len());
        if matches!(header[156], 0 | b'0') {
            let bytes = rest[..present].to_vec().into();
            files.push(File { name: text(&header[..100]), bytes, cut: present < size });
        }
        bytes = rest.get(present.next_multiple_of(BLOCK)..).unwrap_or_default();
    }
    Ok(files)
}
