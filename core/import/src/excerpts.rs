//! The beginning of each line of an input, kept to be quoted as evidence.

/// How much of a line is kept, with its ellipsis.
const EXCERPT_BYTES: usize = 4_000;
const ELLIPSIS: &[u8] = "\u{2026}".as_bytes();
/// The offset of every so many lines is remembered.
const INDEX_STEP: u32 = 256;

/// The lines of an input, with the long ones shortened.
#[derive(Debug, Default)]
pub struct Excerpts {
    files: Vec<File>,
}

#[derive(Debug)]
struct File {
    /// The lines of the files before it.
    before: u32,
    lines: u32,
    text: Vec<u8>,
    index: Vec<usize>,
}

impl Excerpts {
    /// How many lines the input has.
    pub fn lines(&self) -> u32 {
        self.files.last().map_or(0, |file| file.before + file.lines)
    }

    /// Shortens the lines of a UTF-8 `text` where they lie, since a copy of a large dump would double its memory.
    pub(crate) fn push(&mut self, mut text: Vec<u8>) {
        let (mut lines, mut index) = (0_u32, Vec::new());
        let (mut start, mut kept) = (0, 0);
        while start <= text.len() {
            if lines.is_multiple_of(INDEX_STEP) {
                index.push(kept);
            }
            let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
            let (length, mark) = if end - start <= EXCERPT_BYTES {
                (end - start, &[][..])
            } else {
                // A character begins at any byte that does not continue one.
                let room = &text[start..=start + EXCERPT_BYTES - ELLIPSIS.len()];
                (room.iter().rposition(|byte| byte & 0xc0 != 0x80).unwrap_or(0), ELLIPSIS)
            };
            if kept < start || !mark.is_empty() {
                text.copy_within(start..start + length, kept);
                text[kept + length..][..mark.len()].copy_from_slice(mark);
            }
            kept += length + mark.len();
            if end < text.len() {
                text[kept] = b'\n';
                kept += 1;
            }
            (lines, start) = (lines + 1, end + 1);
        }
        text.truncate(kept);
        text.shrink_to_fit();
        self.files.push(File { before: self.lines(), lines, text, index });
    }

    pub(crate) fn line(&self, line: u32) -> Option<&str> {
        let file = self.files[..self.files.partition_point(|file| file.before < line)].last()?;
        let above = Some(line - 1 - file.before).filter(|&above| above < file.lines)?;
        let mut lines =
            file.text[*file.index.get((above / INDEX_STEP) as usize)?..].split(|&byte| byte == b'\n');
        str::from_utf8(lines.nth((above % INDEX_STEP) as usize)?).ok()
    }
}
