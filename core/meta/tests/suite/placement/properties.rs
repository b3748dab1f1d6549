//! What must hold for any graph on any cluster, after any changes.

use std::collections::{BTreeMap, BTreeSet};

use meta::placement::*;
use model::*;
use proptest::prelude::{Strategy, any, prop, proptest};

use super::build::*;
use support::seeded;

const RELEASES: [&str; 8] = ["2.1", "2.4", "2.5", "2.6.0", "2.6.3", "2.8", "3.0", "3.2"];
const PARALLELISMS: [&str; 7] = ["1", "2", "3", "5", "adaptive", "bounded(4)", "ratio(0.5)"];

/// Shape, upstream, parallelism and vnode count, each as a pick from a list.
type Recipe = [u8; 4];

fn pick<T: Copy>(list: &[T], choice: u8) -> T {
    list[usize::from(choice) % list.len()]
}

fn graph(id: u32, [shape, upstream, parallelism, vnodes]: Recipe) -> JobGraph {
    let (first, on, parallelism) = (id * 10, 1 + u32::from(upstream) % id, pick(&PARALLELISMS, parallelism));
    let state = [true, false].map(|keyed| StateTable {
        id: TableId(first * 10 + u32::from(keyed)),
        distributed: Some(keyed),
        vnode_count: None,
    });
    let stores =
        |input| fragment(first, [Operator { state_tables: state.to_vec(), ..op("Materialize") }, input]);
    let scans = |scan_type| fragment(first + 1, [scan(on, scan_type)]);
    let fragments = match shape % 8 {
        0 | 1 => table(id, parallelism).fragments,
        2 => vec![fragment(first, [source("Source", id, "nats")])],
        3 => vec![stores(exchange(first + 1, Hash)), scans(ScanType::SnapshotBackfill)],
        4 => vec![stores(exchange(first + 1, NoShuffle)), scans(ScanType::UpstreamOnly)],
        5 => vec![stores(exchange(first + 1, Simple)), scans(ScanType::ArrangementBackfill)],
        6 => vec![
            stores(exchange(first + 1, DispatcherType::Broadcast)),
            fragment(first + 1, [source("SourceBackfill", on, "nats")]),
        ],
        _ => vec![fragment(first, [sink_into(on), op("Now")])],
    };
    job(id, parallelism, fragments).vnodes(pick(&[5, 16, 20, 64], vnodes))
}

fn worlds() -> impl Strategy<Value = World> {
    let parts =
        (any::<u8>(), prop::collection::vec(1..6u32, 1..5), prop::collection::vec(any::<Recipe>(), 1..9));
    parts.prop_map(|(release, weights, recipes)| {
        let mut world = World::new(pick(&RELEASES, release), &weights).with([table(1, "1").vnodes(16)]);
        for (id, recipe) in (2..).zip(recipes) {
            let before = world.cluster.clone();
            if world.create(graph(id, recipe)).is_err() {
                assert_eq!(world.cluster, before);
            }
        }
        world
    })
}

fn change([kind, subject, value, _]: Recipe) -> Change {
    let (worker, parallelism) = (WorkerId(1 + u32::from(subject) % 4), 1 + u32::from(value) % 5);
    let text = pick(&PARALLELISMS, value).to_owned();
    match kind % 6 {
        0 => Change::AddWorker { id: None, parallelism, group: None },
        1 => Change::RemoveWorker { worker },
        2 => Change::ResizeWorker { worker, parallelism },
        3 => Change::Cordon { worker, cordoned: true },
        4 => Change::FragmentParallelism { fragment: FragmentId(worker.0 * 10), parallelism: text },
        _ => Change::JobParallelism { job: JobId(worker.0), parallelism: text },
    }
}

fn spread(values: impl Iterator<Item = usize> + Clone) -> usize {
    values.clone().max().unwrap_or(0) - values.min().unwrap_or(0)
}

fn size(actor: &Actor) -> usize {
    actor.vnodes.as_ref().map_or(1, |vnodes| vnodes.len() as usize)
}

fn check_fragment(cluster: &Cluster, fragment: &Fragment) {
    let actors = fragment.actor_list();
    let count = fragment.vnode_count.get().unwrap();
    if fragment.distribution.get() == Some(Distribution::Single) {
        assert_eq!((actors.len(), &actors[0].vnodes), (1, &None));
    } else {
        assert!(actors.iter().all(|actor| size(actor) > 0));
        let mut sets = actors.iter().filter_map(|actor| actor.vnodes.as_ref());
        assert!(sets.all(|vnodes| vnodes.iter().count() == vnodes.len() as usize));
        let owned = actors.iter().flat_map(|actor| actor.vnodes.as_ref().unwrap().iter()).collect();
        assert_eq!(sorted(owned), (0..count).collect::<Vec<_>>());
    }
    assert!(actors.iter().all(|actor| cluster.workers.contains_key(&actor.worker.unwrap())));
    let held: Vec<_> = actors.iter().flat_map(|actor| &actor.splits).collect();
    assert_eq!(held.len(), held.iter().collect::<BTreeSet<_>>().len());
    assert!(spread(actors.iter().map(|actor| actor.splits.len())) <= 1);

    let tree = fragment.operators.value().unwrap();
    assert!(!tree.contains("Exchange"));
    let merged = tree.iter().filter_map(|operator| match operator.detail {
        OperatorDetail::Input { upstream, .. } => upstream,
        _ => None,
    });
    let edges =
        fragment.inputs.iter().map(|edge| edge.upstream).filter(|id| !cluster.fragments[id].has(Flags::SINK));
    assert_eq!(sorted(merged.collect()), sorted(edges.collect()));
    if release_of(cluster) > Release::new(2, 1, 0) {
        assert!(
            tree.iter()
                .flat_map(|operator| &operator.state_tables)
                .all(|table| [Some(1), Some(count)].contains(&table.vnode_count))
        );
    }
}

fn check_edge(edge: &Edge, from: &Fragment, into: &Fragment) {
    let link = FragmentLink::new(edge, from, into).unwrap();
    let sent = from
        .actor_list()
        .iter()
        .flat_map(|actor| link.targets(actor.id).into_iter().map(|to| (actor.id, to)));
    let received = into
        .actor_list()
        .iter()
        .flat_map(|actor| link.inputs(actor.id).into_iter().map(|from| (from, actor.id)));
    let sent: Vec<_> = sorted(sent.collect());
    assert_eq!(sent, sorted(received.collect()));
    assert_eq!(sent.len() as u64, link.channels());
    for actor in into.actor_list().iter().filter(|_| link.kind == Hash) {
        assert!(
            actor
                .vnodes
                .as_ref()
                .unwrap()
                .iter()
                .all(|vnode| owner(link.mapping.as_ref().unwrap(), vnode) == actor.id)
        );
    }
    if link.kind == NoShuffle {
        assert_eq!(sorted(layout(from)), sorted(layout(into)));
    }
    if into.has(Flags::SOURCE_SCAN) {
        let with_splits = |fragment| sorted(layout(fragment).into_iter().zip(splits(fragment)).collect());
        assert_eq!(with_splits(from), with_splits(into));
    }
}

fn check(cluster: &Cluster) {
    let ids: Vec<_> =
        cluster.fragments.values().flat_map(Fragment::actor_list).map(|actor| actor.id).collect();
    assert_eq!(ids.len(), ids.iter().collect::<BTreeSet<_>>().len());
    cluster.fragments.values().for_each(|fragment| check_fragment(cluster, fragment));
    cluster.edges().for_each(|(edge, into)| check_edge(edge, &cluster.fragments[&edge.upstream], into));
    if release_of(cluster) < Release::new(2, 6, 0) {
        assert!(
            cluster.fragments.values().all(|fragment| spread(fragment.actor_list().iter().map(size)) <= 1)
        );
    }
}

fn request(
    job: u32,
    workers: &[(u32, u32)],
    count: u32,
    vnodes: u32,
    release: &str,
) -> Vec<(u32, usize, String)> {
    let mut world = World::new(release, &[]);
    let worker = |&(id, weight)| (WorkerId(id), Worker::compute(WorkerId(id), Fact::computed(weight)));
    world.cluster.workers = workers.iter().map(worker).collect();
    let job = Job { id: JobId(job), ..Job::default() };
    let entry = Fragment { vnode_count: Some(Fact::computed(vnodes)), ..Fragment::default() };
    let sizing = Placer::new(&world.cluster).sizing(&world.cluster, &job, &entry, None);
    let layout = sizing.layout(Scheduler::of(release_of(&world.cluster)).unwrap(), count).unwrap();
    let actors = layout.into_iter().map(|actor| (actor.worker.0, actor.vnodes.unwrap()));
    actors.map(|(worker, vnodes)| (worker, vnodes.len() as usize, vnodes.to_string())).collect()
}

fn owner(mapping: &HashMapping, vnode: u32) -> ActorId {
    mapping.data[mapping.original_indices.partition_point(|&last| last < vnode)]
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn clusters_stay_sound_through_any_changes(world in worlds(), recipes in prop::collection::vec(any::<Recipe>(), 1..5)) {
        let mut cluster = world.cluster;
        check(&cluster);
        for recipe in recipes {
            // A random change may be refused. Placing every job afresh may not, so each case checks something.
            let rehearse = |change| what_if(&cluster, &[change], import::plan_job);
            let rehearsal = rehearse(change(recipe)).or_else(|_| rehearse(Change::Afresh)).unwrap();
            check(&rehearsal.after);
            let actors = rehearsal.impact.actors;
            assert_eq!(actors.before - actors.removed + actors.added, actors.after);
            cluster = rehearsal.after;
        }
    }

    #[test]
    fn a_second_reschedule_does_nothing_and_ids_never_survive(mut world in worlds(), weight in 1..9u32) {
        world.cluster.release = None;
        world.worker_mut(1).parallelism = Some(Fact::computed(weight));
        let all: Vec<u32> = world.cluster.jobs.keys().map(|id| id.0).collect();
        let first_new = world.ids.0;
        if let Some(rendering) = world.reschedule(&all).unwrap() {
            assert!(rendering.values().flat_map(|actors| actors.list.iter()).all(|actor| actor.id.0 >= first_new));
            reschedule_wiring(&world.cluster, &rendering).unwrap();
            apply(&mut world.cluster, rendering);
        }
        let ids = world.ids;
        assert_eq!((world.reschedule(&all).unwrap(), world.ids), (None, ids));
    }

    #[test]
    fn completion_finds_the_actors_again(world in worlds()) {
        let mut bare = world.cluster.clone();
        for fragment in bare.fragments.values_mut() {
            (fragment.actors, fragment.distribution, fragment.vnode_count, fragment.flags) = (None, None, None, None);
        }
        let Completed { cluster, refusals } = complete(&bare);
        assert_eq!(refusals, []);
        for fragment in cluster.fragments.values() {
            assert_eq!(sorted(layout(fragment)), sorted(layout(world.fragment(fragment.id.0))));
        }
    }

    #[test]
    fn templates_follow_the_weights(job: u32, weights in prop::collection::btree_map(0..50u32, 1..9u32, 1..7), count in 1..40u32, spare in 0..60u32) {
        let total: u32 = weights.values().sum();
        let mut workers: Vec<_> = BTreeMap::into_iter(weights).collect();
        let [today, slots] = ["3.2", "2.1"].map(|release| request(job, &workers, count, count + spare, release));
        assert_eq!([today.len(), slots.len()], [count as usize; 2]);
        for &(worker, weight) in &workers {
            let here = today.iter().filter(|placed| placed.0 == worker);
            assert!((count * weight / total..=(count * weight).div_ceil(total)).contains(&(here.clone().count() as u32)));
            assert!(spread(here.map(|placed| placed.1)) <= 1);
            let limit = (f64::from(count) * (f64::from(weight) / f64::from(total))).ceil();
            assert!(slots.iter().filter(|placed| placed.0 == worker).count() <= limit as usize);
        }
        assert!(spread(slots.iter().map(|placed| placed.1)) <= 1 && slots.iter().all(|placed| !placed.2.contains(',')));
        workers.reverse();
        assert_eq!(request(job, &workers, count, count + spare, "3.2"), today);
    }
}
