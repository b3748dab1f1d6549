//! RisingWave's terms, explained wherever a sentence uses them.

use model::prelude::*;

/// A longer term comes before any term that it contains.
const TERMS: [(&str, &str); 22] = [
    (
        "pending list",
        "The epochs closed since the last checkpoint. The next checkpoint commits them all at once.",
    ),
    (
        "fake epoch",
        "A snapshot backfill numbers its own barriers f0, f1 and so on until it has read its snapshot.",
    ),
    ("snapshot epoch", "The epoch as of which a new job reads its upstreams."),
    (
        "job graph",
        "The actors of one job that backfills apart from its database, with barriers of their own.",
    ),
    (
        "own graph",
        "The actors of one job that backfills apart from its database, with barriers of their own.",
    ),
    (
        "change log",
        "The changes that each commit made to a table, kept while a subscription or a backfill needs them.",
    ),
    ("back-pressure", "A full channel stops its sender, so a slow actor slows everything upstream of it."),
    ("no-shuffle", "An edge on which each actor sends only to its one partner, on the same worker."),
    (
        "checkpoint",
        "A barrier after which state is uploaded and committed. A recovery returns to the last one.",
    ),
    (
        "barrier",
        "A marker that meta sends through every actor, behind the rows. It closes one epoch and opens the next.",
    ),
    ("epoch", "The stretch of rows between two barriers, named by the time at which it began."),
    ("bridge", "The checkpoint that leads from a job's last fake epoch to its snapshot epoch."),
    (
        "twin",
        "An actor with a new id that takes over from one of the job graph, on the same worker and vnodes.",
    ),
    ("backfill", "Reading the rows that a new job's upstreams already hold."),
    ("ensemble", "Fragments tied by no-shuffle edges, which must be laid out alike."),
    ("template", "A layout without ids: for each actor, a worker and its vnodes."),
    ("fragment", "A piece of a job's plan between two exchanges. It runs as one or more actors."),
    ("vnode", "One of the hash buckets, 256 by default, in which rows and state are shared among actors."),
    ("actor", "One parallel instance of a fragment, on one worker."),
    ("mutation", "The one instruction that a barrier may carry, such as add, stop or pause."),
    ("align", "An actor with several inputs passes a barrier on only once it has arrived on all of them."),
    ("meta", "The node that schedules barriers, places actors and commits checkpoints."),
];

/// `sentence` in pieces, the first use of each term with its explanation.
pub fn explain_terms(sentence: &str) -> Vec<(&str, Option<&'static str>)> {
    let lower = sentence.to_ascii_lowercase();
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut pieces, mut done, mut seen) = (Vec::new(), 0, Vec::new());
    for (at, _) in lower.char_indices() {
        let (before, rest) = lower.split_at(at);
        let term =
            TERMS.iter().find(|(term, _)| at >= done && !before.ends_with(in_word) && rest.starts_with(term));
        let Some(&(term, meaning)) = term.filter(|(term, _)| !seen.contains(term)) else { continue };
        let ending = rest.split_at(term.len()).1.split(|c| !in_word(c)).next().unwrap_or_default();
        if ["", "s", "ed", "ing", "ment"].contains(&ending) {
            let end = at + term.len() + ending.len();
            pieces.extend([(&sentence[done..at], None), (&sentence[at..end], Some(meaning))]);
            done = end;
            seen.push(term);
        }
    }
    pieces.push((&sentence[done..], None));
    pieces
}
