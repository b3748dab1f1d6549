//! Finds the counters, catalog tables and logs that are of another cluster than the one that the other inputs
//! describe. They name few things, so one contradiction is enough.

use super::disagreement::{Disagreement, Relation, differ, listed};
use super::identity::Identity;
use crate::evidence::number_after;
use crate::facts::{Facts, Stated};
use model::await_tree::Dump;
use model::prelude::*;
use model::text::{duration, utc};
use model::{ActorId, EventKind, Fact, Flags, FragmentId, JobId, Known, Listing, Origin, Place, StatsSample};

/// Actors are built a little before meta logs that a recovery has ended.
const RECOVERY_SLACK_MS: u64 = 60_000;

/// What the inputs that describe the cluster say of one fragment. None of it changes while the fragment exists.
#[derive(Default)]
struct Described<'a> {
    place: Place,
    job: Option<JobId>,
    flags: Option<Flags>,
    upstreams: Option<BTreeSet<&'a FragmentId>>,
}

/// What the inputs that describe the cluster say.
#[derive(Default)]
struct Reference<'a> {
    fragments: BTreeMap<FragmentId, Described<'a>>,
    /// Each job's name, and where it stands.
    names: BTreeMap<JobId, (&'a str, Place)>,
    /// Where all fragments are listed, if they are.
    list: Option<Place>,
    /// The fragments that ran at the time of every such list.
    lasting: BTreeSet<FragmentId>,
    actors: BTreeSet<(ActorId, FragmentId)>,
    /// Each whole dump, with the times from and to which all its actors ran.
    uptimes: Vec<(Place, u64, u64)>,
    /// A report or an export is among them.
    has_capture: bool,
    fullest: Vec<Identity<'a>>,
}

/// The inputs to set apart, each with the reason.
pub(crate) fn find(inputs: &[Stated]) -> Vec<(model::InputId, Disagreement)> {
    let is_capture = |facts: &Facts| !facts.live.captures.is_empty() || !facts.evidence.dumps.is_empty();
    let is_table =
        |facts: &Facts| !facts.jobs.is_empty() || facts.live.coverage(Listing::Fragments).is_some();
    let describes: &dyn Fn(&Facts) -> bool =
        if inputs.iter().any(|(_, facts)| !facts.live.captures.is_empty()) {
            &is_capture
        } else {
            &|facts| is_capture(facts) || is_table(facts)
        };
    let (own, others): (Vec<Stated>, Vec<Stated>) = inputs.iter().partition(|(_, facts)| describes(facts));
    if own.is_empty() || others.is_empty() {
        return Vec::new();
    }
    let reference = Reference::of(own.iter().map(|&(_, facts)| facts).collect());
    let apart = |(id, facts): Stated| {
        Some((id, Disagreement { relation: Relation::SetApart, ..reference.contradiction(facts)? }))
    };
    others.into_iter().filter_map(apart).collect()
}

fn uptime(dump: &Dump) -> Option<(Place, u64, u64)> {
    let taken = dump.taken_unix_ms().filter(|_| !dump.cut && !dump.workers.is_empty())?;
    let youngest = dump.actors.iter().map(|tree| tree.age_ms).min()?;
    Some((dump.place, taken.checked_sub(youngest)?, taken))
}

impl<'a> Reference<'a> {
    fn of(inputs: Vec<&'a Facts>) -> Self {
        let mut all = Self {
            has_capture: inputs.iter().any(|facts| !facts.live.captures.is_empty()),
            fullest: Identity::fullest(&inputs),
            ..Self::default()
        };
        for facts in inputs {
            for job in &facts.jobs {
                if let Some(Fact { value, origin: Origin::Observed(place) }) = &job.name {
                    all.names.insert(job.id, (value, *place));
                }
            }
            for stated in &facts.fragments {
                let Origin::Observed(place) = stated.fragment.origin else { continue };
                let known = all
                    .fragments
                    .entry(stated.fragment.id)
                    .or_insert(Described { place, ..Described::default() });
                (known.job, known.flags) =
                    (known.job.or(stated.job.get()), known.flags.or(stated.fragment.flags.get()));
                if let Some(upstreams) = stated.upstreams.value() {
                    known.upstreams.get_or_insert_default().extend(upstreams);
                }
            }
            if let Some(Origin::Observed(place)) = facts
                .live
                .listings
                .get(&Listing::Fragments)
                .filter(|_| facts.live.is_complete(Listing::Fragments))
                .map(|list| list.origin)
            {
                let ids = facts.fragments.iter().map(|stated| stated.fragment.id);
                all.lasting = ids.filter(|id| all.list.is_none() || all.lasting.contains(id)).collect();
                all.list = Some(place);
            }
            all.uptimes.extend(facts.evidence.dumps.iter().filter_map(|dump| uptime(dump)));
            if !facts.evidence.dumps.is_empty() {
                let rows = facts.actors.iter().flat_map(|list| &list.rows);
                all.actors.extend(rows.filter_map(|row| Some((row.id, row.fragment?))));
            }
        }
        all
    }

    fn contradiction(&self, facts: &Facts) -> Option<Disagreement> {
        let identity = Identity::of_input(facts);
        (self.fullest.iter().find_map(|own| {
            own.conflict(&identity).or_else(|| own.no_job_in_common(&identity).filter(|_| self.has_capture))
        }))
        .or_else(|| facts.live.stats.iter().find_map(|sample| self.in_counters(sample)))
        .or_else(|| self.in_rate_limits(facts))
        .or_else(|| self.in_sink_failures(facts))
        .or_else(|| self.in_recoveries(facts))
        .or_else(|| self.in_log_lines(facts))
    }

    fn other_fragments(
        &self,
        ids: impl IntoIterator<Item = FragmentId>,
        place: Place,
    ) -> Option<Disagreement> {
        let kept = (listed(self.fragments.keys()), self.list?);
        Some(differ("the cluster".to_owned(), "fragments", kept, (listed(ids), place)))
    }

    fn in_counters(&self, sample: &StatsSample) -> Option<Disagreement> {
        // A channel with no actors has outlived its fragment.
        let edges = sample.channels.iter().filter(|(_, channel)| channel.actors > 0).map(|(&edge, _)| edge);
        let wrong_edge = edges.clone().find_map(|(from, into)| {
            let known = self.fragments.get(&into).filter(|_| self.fragments.contains_key(&from))?;
            let upstreams = known.upstreams.as_ref().filter(|upstreams| !upstreams.contains(&from))?;
            let kept = (listed(upstreams), known.place);
            Some(differ(format!("fragment {into}"), "upstream", kept, (from.to_string(), sample.place)))
        });
        let counted: BTreeSet<FragmentId> = edges.flat_map(<[_; 2]>::from).collect();
        let has_unknown = counted.iter().any(|id| !self.fragments.contains_key(id));
        let lacking = self.lasting.iter().filter(|id| !sample.fragments.contains_key(id)).count();
        let lacks_many = !sample.cut && !sample.fragments.is_empty() && 4 * lacking > self.lasting.len();
        wrong_edge
            .or_else(|| self.other_fragments(counted, sample.place).filter(|_| has_unknown || lacks_many))
    }

    fn in_rate_limits(&self, facts: &Facts) -> Option<Disagreement> {
        let limited: BTreeSet<FragmentId> =
            facts.live.rate_limits.iter().filter_map(|limit| limit.fragment).collect();
        let place = facts.live.rate_limits.first()?.place;
        let mut rows = facts.fragments.iter().filter(|stated| limited.contains(&stated.fragment.id));
        let wrong_row = rows.find_map(|stated| {
            let (id, known) = self.fragments.get_key_value(&stated.fragment.id)?;
            let differs = |what, kept: String, new: String| {
                (kept != new)
                    .then(|| differ(format!("fragment {id}"), what, (kept, known.place), (new, place)))
            };
            let role =
                |flags: Flags| if flags.has(Flags::SOURCE) { "source" } else { "no source" }.to_owned();
            let by_job = known
                .job
                .zip(stated.job.get())
                .and_then(|(kept, new)| differs("job", kept.to_string(), new.to_string()));
            by_job.or_else(|| differs("role", role(known.flags?), role(stated.fragment.flags.get()?)))
        });
        let has_unknown = limited.iter().any(|id| !self.fragments.contains_key(id));
        wrong_row.or_else(|| self.other_fragments(limited, place).filter(|_| has_unknown))
    }

    fn in_sink_failures(&self, facts: &Facts) -> Option<Disagreement> {
        // Only the latest failure counts, since the sink may have been renamed after an earlier one.
        let event = facts.live.events.iter().rfind(|event| event.kind == EventKind::SinkFail)?;
        let (id, name) = (event.job?, event.name.as_ref()?);
        let &(own, place) = self.names.get(&id).filter(|(own, _)| own != name)?;
        Some(differ(format!("job {id}"), "name", (own.to_owned(), place), (name.clone(), event.place)))
    }

    /// A global recovery rebuilds every actor, so none can be older than it.
    fn in_recoveries(&self, facts: &Facts) -> Option<Disagreement> {
        let ends = facts.live.events.iter().filter(|event| event.kind == EventKind::RecoverySuccess);
        ends.filter(|event| event.database.is_none()).find_map(|event| {
            let time = event.unix_ms?;
            let &(place, from, to) =
                self.uptimes.iter().find(|&&(_, from, to)| from + RECOVERY_SLACK_MS < time && time < to)?;
            let kept = (format!("at least {} before {}", duration(to - from), utc(to)), place);
            Some(differ("the cluster".to_owned(), "last recovery", kept, (utc(time), event.place)))
        })
    }

    /// Actor ids are used again after a restart, so only lines of the actors' lifetime count.
    fn in_log_lines(&self, facts: &Facts) -> Option<Disagreement> {
        facts.evidence.messages.iter().find_map(|message| {
            let (time, line) = (message.unix_ms?, message.causes.first()?);
            let &(place, ..) = self.uptimes.iter().find(|&&(_, from, to)| (from..to).contains(&time))?;
            let actor = ActorId(number_after(line, " actor_id=")?);
            let fragment = FragmentId(number_after(line, " fragment_id=")?);
            let &(_, own) =
                self.actors.range((actor, FragmentId(0))..=(actor, FragmentId(u32::MAX))).next()?;
            let (kept, other) = ((own.to_string(), place), (fragment.to_string(), message.place));
            (!self.actors.contains(&(actor, fragment)))
                .then(|| differ(format!("actor {actor}"), "fragment", kept, other))
        })
    }
}
