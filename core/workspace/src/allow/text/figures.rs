//! Numbers in free text. One stays where something says that it is an id, a measure or a code.

use super::{Context, Joint, Scan, Sql, Style};
use crate::allow::extent::{self, is_mark};
use crate::allow::leads::{self, Lead};
use crate::allow::words;
use model::prelude::*;

impl Scan<'_> {
    /// Judges the number that `rest` begins with, and gives its length.
    pub(super) fn figure(
        &mut self,
        at: usize,
        rest: &str,
        length: usize,
        before: Context,
        context: &mut Context,
    ) -> usize {
        // The groups of a long number, a date or a time are judged together.
        let groups = |text: &str| {
            let more = text
                .strip_prefix([',', ':', ' '])
                .filter(|more| more.starts_with(|c: char| c.is_ascii_digit()));
            let in_list = matches!(before.lead, Lead::Count(_)) && before.is_strict;
            more.filter(|_| !in_list).map(|more| 1 + extent::run(more, |c| !is_mark(c) && c < '\u{2b0}'))
        };
        let mut length = length;
        while let Some(more) = groups(&rest[length..]) {
            length += more;
        }
        let figure = rest[..length].trim_end_matches(['.', '!', '?', '*']);
        let number = figure.trim_end_matches(|c: char| c.is_alphabetic() || "%/-".contains(c));
        let digits = number.bytes().filter(u8::is_ascii_digit).count();
        let is_number = !number.contains(char::is_alphabetic);
        let next = extent::word(rest[figure.len()..].trim_start_matches(' '));
        let unit = figure[number.len()..].split('/').next().unwrap_or_default();
        let is_bare = is_number && unit.is_empty();
        let is_measure =
            is_number && digits <= 12 && leads::is_unit(if unit.is_empty() { next } else { unit });
        let follows_known = self.known.iter().any(|known| {
            (known.end..known.end + 3).contains(&at) && !self.text[known.end - 2..at].contains(':')
        });
        let is_counted = match before.lead {
            Lead::Count(most) => is_bare && digits <= most,
            Lead::Code => figure.len() <= 6,
            Lead::Error => before.joint == Joint::Space && is_bare && digits <= 5,
            Lead::Name if number.contains('.') => is_bare && number.split('.').count() == 4,
            Lead::Name => is_bare && digits <= 10 && before.joint == Joint::Space,
            _ => false,
        };
        let is_status = is_bare && digits == 3 && leads::is_status(next);
        let is_operator =
            self.text[..at].ends_with(' ') && figure.len() <= 16 && figure.contains("0000") && {
                let kind = self.text[..at - 1].rsplit(is_mark).next().unwrap_or_default();
                self.text[..at - 1 - kind.len()].ends_with("name=\"")
            };
        let stays = match before.is_strict || before.is_wary {
            _ if before.sql == Sql::Query => false,
            _ if is_counted || is_measure || is_status || is_operator => true,
            true => is_bare && digits <= 20 && (follows_known || self.style == Style::Progress),
            false => is_everyday(figure),
        };
        if !stays {
            self.leave_out(at..at + figure.len());
        }
        if stays && matches!(before.lead, Lead::Count(_)) && rest[length..].starts_with(',') {
            context.lead = before.lead;
        } else if stays && before.lead == Lead::Error {
            context.lead = Lead::Code;
        }
        length
    }
}

/// Whether `figure` is as short or as round as the numbers of prose are, or is a date, a time or an address.
fn is_everyday(figure: &str) -> bool {
    let groups: Vec<&str> =
        figure.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
    let letters = figure.split(|c: char| !c.is_alphabetic()).filter(|letters| !letters.is_empty());
    let is_short = groups.concat().trim_matches('0').len() <= 6;
    let is_time = groups.len() <= 7
        && groups.iter().enumerate().all(|(place, group)| {
            group.len() <= 2
                || group.len() == 4 && group.starts_with("20")
                || place >= 3 && figure.contains('.')
        });
    let is_grouped =
        figure.contains([',', '.']) && groups.len() <= 4 && groups.iter().all(|group| group.len() <= 3);
    let is_worded = letters.clone().count() <= 2 && letters.into_iter().all(words::is_wordlike);
    (is_short || is_time || is_grouped) && is_worded
}
