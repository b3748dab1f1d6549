//! Opens gzip, zip and tar, within the limits.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder};
use rawzip::{CompressionMethod, ZipArchive};

use super::error::{Cause, MAX_ARCHIVE_DEPTH, MAX_BYTES, MAX_FILES};

const GZIP: &[u8] = &[0x1f, 0x8b];
const BROKEN: Cause = Cause::Archive("it is damaged or cut off");

/// One file of an input, unpacked.
pub struct File<'a> {
    /// Its path in the archive; empty for the input itself.
    pub name: String,
    pub bytes: Cow<'a, [u8]>,
    /// The packed data breaks off, so this is only the beginning.
    pub cut: bool,
}

/// The files in `bytes`, in their order, with archives inside archives opened too. Plain bytes are one file.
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

/// Appends what `packed` gives to `plain`, and takes its size off the budget. Says whether the data breaks off.
fn read_onto(packed: impl Read, plain: &mut Vec<u8>, budget: &mut usize) -> Result<bool, Cause> {
    let start = plain.len();
    let read = packed.take(*budget as u64 + 1).read_to_end(plain);
    *budget = budget.checked_sub(plain.len() - start).ok_or(Cause::TooLarge)?;
    match read {
        Ok(_) => Ok(false),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && !plain.is_empty() => Ok(true),
        Err(error) if error.to_string().contains("checksum") => Err(Cause::Archive("its checksum is wrong")),
        Err(_) => Err(BROKEN),
    }
}

fn gunzip(mut bytes: &[u8], budget: &mut usize) -> Result<File<'static>, Cause> {
    let (mut plain, mut cut) = (Vec::new(), false);
    while bytes.starts_with(GZIP) && !cut {
        cut = read_onto(GzDecoder::new(&mut bytes), &mut plain, budget)?;
    }
    Ok(File { name: String::new(), bytes: plain.into(), cut })
}

fn unzip(bytes: &[u8], budget: &mut usize) -> Result<Vec<File<'static>>, Cause> {
    let archive = ZipArchive::from_slice(bytes).map_err(|_| BROKEN)?;
    let mut files = Vec::new();
    for header in archive.entries().take(MAX_FILES + 1) {
        let header = header.map_err(|_| BROKEN)?;
        let entry = archive.get_entry(header.wayfinder()).map_err(|_| BROKEN)?;
        let content: Box<dyn Read> = match header.compression_method() {
            _ if header.flags().is_encrypted() => return Err(Cause::Archive("it is encrypted")),
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => return Err(Cause::Archive("it is compressed by another method than deflate")),
        };
        let mut plain = Vec::new();
        let cut = read_onto(entry.verifying_reader(content), &mut plain, budget)?;
        let name = String::from_utf8_lossy(header.file_path().as_ref()).replace('\\', "/");
        files.push(File { name, bytes: plain.into(), cut });
    }
    Ok(files)
}

fn untar(bytes: &[u8]) -> Result<Vec<File<'static>>, Cause> {
    let mut files: Vec<File> = Vec::new();
    for entry in tar::Archive::new(bytes).entries().map_err(|_| BROKEN)? {
        let Ok(entry) = entry else {
            // The archive breaks off in the last file or after it.
            files.last_mut().ok_or(BROKEN)?.cut = true;
            break;
        };
        if entry.header().entry_type().is_file() {
            let rest = bytes.get(entry.raw_file_position() as usize..).unwrap_or_default();
            let content = usize::try_from(entry.size()).ok().and_then(|size| rest.get(..size));
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            files.push(File { name, bytes: content.unwrap_or(rest).to_vec().into(), cut: content.is_none() });
        }
    }
    Ok(files)
}
