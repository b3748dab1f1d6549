//! Copies standard input to standard output in the `.lzma` format, with the settings that `web/js/lzma.js` expects.

use std::io::{self, Read, Write};

use lzma_rust2::{LzmaOptions, LzmaWriter};

fn main() -> io::Result<()> {
    let mut plain = Vec::new();
    io::stdin().read_to_end(&mut plain)?;
    let options =
        LzmaOptions { dict_size: 1 << 22, lc: 4, lp: 0, pb: 0, nice_len: 273, ..LzmaOptions::with_preset(9) };
    let mut writer = LzmaWriter::new_use_header(Vec::new(), &options, Some(plain.len() as u64))?;
    writer.write_all(&plain)?;
    io::stdout().write_all(&writer.finish()?)
}
