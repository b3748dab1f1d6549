//! Addresses, times and source positions in free text.

use super::{Context, Scan};
use crate::allow::leads::Lead;
use crate::allow::{extent, words};

/// The addresses whose paths are public.
const PUBLIC: [&str; 2] = ["docs.risingwave.com/", "github.com/risingwavelabs/"];

impl Scan<'_> {
    /// Of a URL or a login, only the scheme, the host and the port stay.
    pub(super) fn address(&mut self, at: usize, rest: &str, word: usize) -> Option<usize> {
        let is_url = rest[word..].starts_with("://");
        if !is_url && at < self.no_login_before {
            return None;
        }
        let whole =
            &rest[..extent::run(rest, |c| !c.is_whitespace() && (is_url || !"\"'`".contains(c)) && c != '"')];
        let address = whole.trim_end_matches([')', ']', '}', '>', ',', ';', ':', '.', '\'', '`', '\\']);
        if !is_url {
            self.no_login_before = at + whole.len();
            let login = address.rfind('@').filter(|&login| login > 0 && !address.contains("://"))?;
            let host = &address[login + 1..];
            let has_host = host.contains(':') && extent::authority(host) == Some(host.len());
            self.leave_out(at..at + if has_host { login } else { address.len() });
            return Some(address.len());
        }
        if !rest[..word].split('+').all(words::is_wordlike) {
            self.leave_out(at..at + word);
        }
        let (start, end) = (word + "://".len(), address.len());
        let Some(after_scheme) = address.get(start..) else { return Some(start) };
        // An `@` after a slash may be in a password or in a path, so the host cannot be told.
        let login = after_scheme.rfind('@').map_or(0, |login| login + 1);
        let host = extent::authority(&after_scheme[login..])
            .filter(|_| !after_scheme[..login].contains(['/', '?', ';']));
        match host.map(|length| start + login + length) {
            None => self.leave_out(at + start..at + end),
            Some(path) => {
                self.leave_out(at + start..at + start + login.saturating_sub(1));
                let is_public = PUBLIC.iter().any(|site| after_scheme.starts_with(site));
                if !(is_public && words::is_wordlike(after_scheme)) {
                    self.leave_out(at + path + 1..at + end);
                }
            }
        }
        Some(end)
    }

    /// The length of the time of a log's line, the host and port, or the source position that `rest` begins with.
    pub(super) fn place(&mut self, at: usize, rest: &str, word: &str, before: Context) -> Option<usize> {
        if word.starts_with(|c: char| c.is_ascii_digit())
            && let Some(length) = extent::log_time(rest)
        {
            return Some(length);
        }
        let mut length = word.len() + extent::port(&rest[word.len()..])?;
        if [".rs", ".java", ".go", ".c", ".cc", ".py", ".scala"].iter().any(|ending| word.ends_with(ending)) {
            let mut start = at;
            for step in word.split('/') {
                if !words::is_name(step) {
                    self.leave_out(start..start + step.len());
                }
                start += step.len() + 1;
            }
            length += extent::port(&rest[length..]).unwrap_or(0);
            return Some(length);
        }
        // A user and a password look the same, so a name of one word needs something to say that it is a host's.
        let is_announced = before.lead == Lead::Name
            || [" to ", " at ", " from "].iter().any(|lead| self.text[..at].ends_with(lead));
        let is_host =
            word.contains(['.', '-']) && !word.contains("--") || word == "localhost" || is_announced;
        let is_date = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let is_login = rest[length..].starts_with('@');
        ((is_host && extent::is_host(word) && !is_date || self.names.contains(word)) && !is_login)
            .then_some(length)
    }
}
