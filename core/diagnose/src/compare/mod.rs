//! What changed between two captures of one cluster, or between two plans of one query.

mod plans;
mod sides;
mod structure;

pub use self::sides::sides;
use super::trees::Graph;
use super::{Context, Diagnosis, Finding, Severity, Subject, verdict};
use import::cluster_mismatch;
use model::diagnosis::{ChangeKind, Comparison, ObservedChange, Pace};
use model::prelude::*;
use model::text::{count, duration, list};
use model::{GraphId, Listing};

/// Compares two captures. Actors are never matched by id, since their ids change at every rescale and recovery.
pub fn compare(before: Subject, after: Subject) -> Comparison {
    let sides = [before, after].map(|side| (side.cluster, side.live, &side.evidence.dumps[..]));
    let mixed = before
        .mixture
        .or(after.mixture)
        .map(|sign| format!("One side mixes different clusters: {}.", sign.contrast()));
    let apart = || cluster_mismatch(sides).map(|sign| format!("These are different clusters: {sign}."));
    if let Some(summary) = mixed.or_else(apart) {
        return Comparison { summary, ..Comparison::default() };
    }
    let (before, after) = (Context::new(before), Context::new(after));
    let [old, new] = [&before, &after].map(|side| {
        let mut diagnosis = verdict::reach(side);
        diagnosis.findings.retain(|finding| !finding.is_over);
        diagnosis
    });
    let mut changes = structure::changes(&before, &after);
    changes.sort_by_key(|change| change.kind);
    let findings_went = old.findings.iter().filter(|finding| rules_out(&new, finding)).cloned().collect();
    let (findings_came, findings_stayed) =
        new.findings.into_iter().partition(|finding| rules_out(&old, finding));
    let barriers = paces(&before, &after);
    let mut comparison = Comparison {
        summary: String::new(),
        barriers,
        changes,
        findings_came,
        findings_went,
        findings_stayed,
    };
    comparison.summary = summary(&comparison, &before, &after);
    comparison
}

/// Whether `diagnosis` ran the check and has no finding like this one.
fn rules_out(diagnosis: &Diagnosis, finding: &Finding) -> bool {
    let is_like = |other: &Finding| other.is_like(finding);
    !diagnosis.not_run.iter().any(|check| check.id == finding.id) && !diagnosis.findings.iter().any(is_like)
}

fn is_reversed(before: &Context, after: &Context) -> bool {
    let by_trees =
        |context: &Context| context.snapshot.as_ref().map(|snapshot| snapshot.unix_ms).filter(|&ms| ms > 0);
    let times =
        by_trees(before).zip(by_trees(after)).or(before.live.now_unix_ms().zip(after.live.now_unix_ms()));
    times.is_some_and(|(before, after)| before > after)
}

fn paces(before: &Context, after: &Context) -> Vec<Pace> {
    let (Some(old), Some(new)) = (&before.snapshot, &after.snapshot) else { return Vec::new() };
    if old.gaps.is_mangled() || new.gaps.is_mangled() {
        // The oldest epoch that is left need not be the oldest.
        return Vec::new();
    }
    let both = new.graphs.iter().filter_map(|(&id, graph)| Some((id, old.graphs.get(&id)?, graph)));
    let running = both.filter(|(_, earlier, later)| !earlier.members.is_empty() && !later.members.is_empty());
    running
        .filter_map(|(id, earlier, later)| pace(after, id, earlier, later, new.elapsed_since(old, id)))
        .collect()
}

fn pace(after: &Context, id: GraphId, earlier: &Graph, later: &Graph, elapsed_ms: u64) -> Option<Pace> {
    let advanced_ms = later.epoch.physical_ms().checked_sub(earlier.epoch.physical_ms())?;
    let interval_ms = later.interval_ms.unwrap_or(1_000);
    // Dumps less than a barrier apart tell nothing, and a snapshot's epochs are a count rather than a clock.
    if elapsed_ms <= interval_ms || (advanced_ms > 0 && earlier.epoch.is_fake()) {
        return None;
    }
    let behind_ms = elapsed_ms as i64 - advanced_ms as i64;
    let behind_ms_per_second = behind_ms.saturating_mul(1_000) / elapsed_ms as i64;
    let (title, elapsed) = (after.of_graph(id), duration(elapsed_ms));

    let each_minute = duration(behind_ms_per_second.unsigned_abs().saturating_mul(60));
    let (state, message) = match behind_ms {
        _ if advanced_ms == 0 => {
            ("stuck", format!("Barriers{title} are stuck, not slow: none has got through in {elapsed}."))
        }
        _ if behind_ms.unsigned_abs() <= 2 * interval_ms => {
            ("keeping_up", format!("Barriers{title} kept pace over {elapsed}."))
        }
        1.. => (
            "slow",
            format!(
                "Barriers{title} are slow, not stuck: they fall {each_minute} further behind each minute."
            ),
        ),
        _ => ("catching_up", format!("Barriers{title} are catching up, by {each_minute} each minute.")),
    };
    Some(Pace {
        state: state.to_owned(),
        before: earlier.epoch,
        after: later.epoch,
        elapsed_ms,
        behind_ms_per_second,
        message,
    })
}

/// What one capture has and the other lacks or breaks off in, so that a change of it would not show.
fn blind_spot(before: &Context, after: &Context) -> Option<String> {
    const LISTS: [(Listing, &str); 4] = [
        (Listing::Workers, "workers"),
        (Listing::Jobs, "jobs"),
        (Listing::Fragments, "fragments"),
        (Listing::Actors, "actors"),
    ];
    let has_trees = |side: &Context| side.snapshot.as_ref().is_some_and(|snapshot| !snapshot.gaps.is_partial);
    [("later", after, before), ("earlier", before, after)].into_iter().find_map(|(name, side, other)| {
        let lacks = |&&(listing, _): &&(Listing, &str)| {
            other.live.is_complete(listing) && !side.live.is_complete(listing)
        };
        let trees = (has_trees(other) && !has_trees(side)).then_some("await trees");
        let lacking: Vec<_> = LISTS.iter().filter(lacks).map(|&(_, name)| name).chain(trees).collect();
        (!lacking.is_empty()).then(|| format!("the {name} input lacks the whole of its {}", list(lacking, 5)))
    })
}

fn summary(comparison: &Comparison, before: &Context, after: &Context) -> String {
    if is_reversed(before, after) {
        return "The first capture is the later one: give them the other way round.".to_owned();
    }
    let troubled = comparison.barriers.iter().find(|pace| pace.state != "keeping_up");
    let came = comparison.findings_came.iter().find(|finding| finding.severity > Severity::Note);
    match (troubled, came, comparison.changes.len(), comparison.findings_went.len()) {
        (Some(pace), ..) => pace.message.clone(),
        (_, Some(finding), ..) => format!("New: {}", finding.headline),
        (.., 0, 0) => match blind_spot(before, after) {
            Some(reason) => format!("Not enough to tell what changed: {reason}."),
            None => "Nothing that both inputs state has changed.".to_owned(),
        },
        (.., changes, 0) => format!("{}.", count(changes, "change")),
        (.., changes, went) => format!("{}, and {} gone.", count(changes, "change"), count(went, "finding")),
    }
}
