//! The names of files and cases.

use super::text::{Style, clear};
use super::words::{self, Names};
use crate::redact::vocabulary::GAP;
use model::prelude::*;

/// The name of a file or a case, as it may leave. An input that was fetched is named by its address.
pub fn cleared_name(name: &str) -> String {
    if name.contains(['@', '=', '?']) || name.contains("://") {
        // The dashboard's routes say what an input is.
        let is_route = |route: &str| {
            route.len() < 40 && route.split('/').all(words::is_wordlike) && !route.contains(['?', '='])
        };
        return match name.split_once("/api/").filter(|(_, route)| is_route(route)) {
            Some((address, route)) => [&clear(address, Style::Prose, &Names::new()), "/api/", route].concat(),
            None => clear(name, Style::Prose, &Names::new()),
        };
    }
    let is_time = |part: &str| {
        part.len() <= 16
            && part.starts_with("20")
            && part.chars().all(|c| c.is_ascii_digit() || "TZ".contains(c))
    };
    let clean = |piece: &str| {
        let part = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        [if words::is_name(part) || is_time(part) { part } else { GAP }, &piece[part.len()..]].concat()
    };
    name.split_inclusive(|c: char| !c.is_alphanumeric()).map(clean).collect()
}
