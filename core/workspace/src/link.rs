//! Links: a workspace file, deflated and in base64url, after `#bs1=`.

use alloc::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use super::{MAX_LINKED_BYTES, VERSION, WorkspaceError};
use model::prelude::*;

/// No browser opens a longer address than Chromium does.
pub const MAX_LINK_BYTES: usize = 2_000_000;
/// How far into a text the `#` may stand.
const LONGEST_ADDRESS: usize = 4_096;

/// The part of an address, from its `#` on, that holds the workspace `file`. `None` if that is too large.
pub fn link(file: &str) -> Option<String> {
    const LEVEL: u8 = 6;
    if file.len() > MAX_LINKED_BYTES {
        return None;
    }
    let packed = miniz_oxide::deflate::compress_to_vec(file.as_bytes(), LEVEL);
    Some(format!("#bs{VERSION}={}", URL_SAFE_NO_PAD.encode(packed)))
        .filter(|link| link.len() <= MAX_LINK_BYTES)
}

/// The version and all that follows it, if the first word of `bytes` is a link, with or without its address.
fn parts(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let text = super::format::unframed(bytes).trim_ascii_start();
    let is_address = |byte: &&u8| !byte.is_ascii_whitespace() && !matches!(byte, b'#' | b'{');
    let address = text.iter().take(LONGEST_ADDRESS).take_while(is_address).count();
    let rest = text.get(address..)?.strip_prefix(b"#bs").or(text.strip_prefix(b"bs"))?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest.strip_prefix(b"=")?))
}

pub(crate) fn begins(bytes: &[u8]) -> bool {
    parts(bytes).is_some()
}

/// The file that a link holds. Anything else is passed through.
pub(crate) fn followed(bytes: &[u8]) -> Result<Cow<'_, [u8]>, WorkspaceError> {
    let Some((version, rest)) = parts(bytes) else { return Ok(bytes.into()) };
    if version > VERSION.into() {
        return Err(WorkspaceError::Newer { what: "link", version });
    }
    // Mail wraps a long link, and puts brackets or words after it. Deflate knows where its own data ends.
    let unwrapped = rest.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
    let mut letters: Vec<u8> = unwrapped
        .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
        .take(2 * MAX_LINKED_BYTES)
        .collect();
    let length = letters.len() * 3 / 4;
    letters.resize(letters.len().next_multiple_of(4), b'A');
    let mut packed = URL_SAFE_NO_PAD.decode(letters).map_err(|_| WorkspaceError::BrokenLink)?;
    packed.truncate(length);
    match decompress_to_vec_with_limit(&packed, MAX_LINKED_BYTES) {
        Ok(file) if version > 0 && super::format::begins(&file) => Ok(file.into()),
        Err(error) if error.status == TINFLStatus::HasMoreOutput => Err(WorkspaceError::LinkTooLarge),
        _ => Err(WorkspaceError::BrokenLink),
    }
}
