//! Events as JSON, spelled as in a recorded trace. Mutations and reports are RisingWave's protobuf JSON: camel
//! case, 64-bit numbers as strings, and zero or empty fields left out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};

use super::json::{Fields, Json, fields, list, map, message};
use super::{
    ActorGroup, Add, Answer, BackfillProgress, Barrier, BarrierKind, BarrierReport, Commit, DispatcherUpdate,
    FragmentLink, MergeUpdate, MetaEvent, Mutation, RefreshProgress, Subscriber, ThrottleKind, Update,
};
use model::prelude::*;
use model::{Actor, ActorId, DatabaseId, DispatcherType, Epoch, TableId, WorkerId};

/// One line of a trace.
pub struct Record<'a> {
    pub ms: u64,
    pub event: &'a MetaEvent,
}

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (name, fields) = event(self.event);
        let all = [("ms", Json::Number(self.ms)), ("ev", name.into())].into_iter().chain(fields);
        Json::Object(all.collect()).serialize(serializer)
    }
}

fn named(barrier: &Barrier, more: Fields) -> Fields {
    [fields!("graph": barrier.graph, "prev": barrier.prev), more].concat()
}

/// A global recovery names no database.
fn scoped(database: Option<DatabaseId>, mut fields: Fields) -> Fields {
    fields.extend(database.map(|id| ("database", id.into())));
    fields
}

fn event(event: &MetaEvent) -> (&'static str, Fields) {
    match event {
        MetaEvent::Slot { database, checkpoint, command, .. } => {
            ("slot", fields!("database": *database, "checkpoint": *checkpoint, "command": command.as_deref()))
        }
        MetaEvent::ForceCheckpoint { database } => ("force_checkpoint", fields!("database": *database)),
        MetaEvent::Inject(barrier) => ("inject", inject(barrier)),
        MetaEvent::Enqueue { barrier, post_collect_command, has_waiter, pending } => {
            let more = fields! {
                "table_ids_to_commit": list(barrier.collect.tables.iter().copied()),
                "post_collect_command": *post_collect_command,
                "has_waiter": *has_waiter,
                "pending": *pending,
            };
            ("enqueue", named(barrier, more))
        }
        MetaEvent::WorkerCollected(report) => ("worker_collected", worker_report(report)),
        MetaEvent::Collected { barrier, pending } => {
            ("collected", named(barrier, fields!("curr": barrier.curr, "pending": *pending)))
        }
        MetaEvent::Initialized(barrier) => ("initialized", fields!("graph": barrier.graph)),
        MetaEvent::Retired(barrier) => ("retired", named(barrier, Vec::new())),
        MetaEvent::Completing(barrier) => ("completing", named(barrier, Vec::new())),
        MetaEvent::CommitStarted(commit) => ("commit_started", fields!("graphs": graphs(commit))),
        MetaEvent::Committed(commit) => ("committed", committed(commit)),
        MetaEvent::Acked(barrier) => ("acked", named(barrier, Vec::new())),
        MetaEvent::GraphRemoved(graph) => ("graph_removed", fields!("graph": *graph)),
        MetaEvent::GraphResetStart(graph) => ("graph_reset_start", fields!("graph": *graph)),
        MetaEvent::GraphResetDone(graph) => ("graph_reset_done", fields!("graph": *graph)),
        MetaEvent::GraphError { graph, worker } => {
            ("graph_error", fields!("graph": *graph, "worker": *worker))
        }
        MetaEvent::RecoveryStart { database, reason, paused } => {
            ("recovery_start", scoped(*database, fields!("reason": &**reason, "paused": *paused)))
        }
        MetaEvent::RecoveryAttemptFailed { database, error } => {
            ("recovery_attempt_failed", scoped(*database, fields!("error": &**error)))
        }
        MetaEvent::RecoveryEnd { database, reason } => {
            ("recovery_end", scoped(*database, fields!("reason": &**reason)))
        }
        MetaEvent::WorkerError(worker) => ("worker_error", fields!("worker": *worker)),
        MetaEvent::WorkerConnected(worker) => ("worker_connected", fields!("worker": *worker)),
        MetaEvent::JobPhase { job, graph, phase } => {
            ("job_phase", fields!("job": *job, "graph": *graph, "phase": phase.map(|phase| phase.name())))
        }
        MetaEvent::Answered { caller, answer } => {
            let (outcome, reason) = match answer {
                Answer::Done => ("done", None),
                Answer::NoEffect(reason) => ("no_effect", Some(reason.to_string())),
                Answer::Refused(reason) => ("refused", Some(reason.to_string())),
            };
            ("answered", fields!("caller": caller.0, "outcome": outcome, "reason": reason))
        }
        MetaEvent::MetaDown(panic) => {
            ("meta_down", fields!("panic": panic.as_ref().map(ToString::to_string)))
        }
    }
}

fn inject(barrier: &Barrier) -> Fields {
    let epochs = match &barrier.kind {
        BarrierKind::Checkpoint(epochs) => list(epochs.iter().copied()),
        _ => Json::Null,
    };
    let more = fields! {
        "curr": barrier.curr,
        "kind": barrier.kind.name(),
        "checkpoint_epochs": epochs,
        "mutation": barrier.mutation.as_ref().map(mutation),
        "actors_to_collect": by_worker(actors(&barrier.collect.groups)),
        "table_ids_to_sync": list(barrier.remaining.tables.iter().copied()),
        "sync_workers": list(barrier.remaining.workers.iter().copied()),
        "actors_to_build": map(barrier.build.iter().map(|group| (group.fragment, by_worker(group.actors.iter())))),
    };
    named(barrier, more)
}

fn actors(groups: &[ActorGroup]) -> impl Iterator<Item = &Actor> {
    groups.iter().flat_map(|group| group.actors.iter())
}

fn ids<'a>(actors: impl IntoIterator<Item = &'a Actor>) -> Json {
    list(actors.into_iter().map(|actor| actor.id))
}

fn by_worker<'a>(actors: impl Iterator<Item = &'a Actor>) -> Json {
    let mut workers: BTreeMap<WorkerId, BTreeSet<ActorId>> = BTreeMap::new();
    for actor in actors {
        workers.entry(actor.worker.unwrap_or_default()).or_default().insert(actor.id);
    }
    map(workers.into_iter().map(|(worker, actors)| (worker, list(actors))))
}

fn worker_report(report: &BarrierReport) -> Fields {
    let progress = |&BackfillProgress { actor, fragment, done, consumed_rows }: &BackfillProgress| {
        message(
            fields!("backfillActorId": actor, "done": done, "consumedRows": consumed_rows.to_string(), "fragmentId": fragment),
        )
    };
    let (mut listed, mut loaded, mut finished) = (Vec::new(), Vec::new(), Vec::new());
    for &refresh in &report.refresh {
        let (stage, connector, actor) = match refresh {
            RefreshProgress::Listed(connector, actor) => (&mut listed, connector, actor),
            RefreshProgress::Loaded(connector, actor) => (&mut loaded, connector, actor),
            RefreshProgress::Finished(table) => {
                finished.push(table);
                continue;
            }
        };
        stage.push(message(fields!("reporterActorId": actor, "tableId": connector.job, "associatedSourceId": connector.source)));
    }
    fields! {
        "graph": report.graph,
        "prev": report.prev,
        "worker": report.worker,
        "create_mview_progress": list(report.progress.iter().map(progress)),
        "list_finished_sources": list(listed),
        "load_finished_sources": list(loaded),
        "refresh_finished_tables": list(finished),
    }
}

fn graphs(commit: &Commit) -> Json {
    map(commit.barriers.iter().map(|barrier| (barrier.graph.raw(), barrier.prev)))
}

fn committed(commit: &Commit) -> Fields {
    let mut tables: BTreeMap<Epoch, BTreeSet<TableId>> = BTreeMap::new();
    for barrier in commit.barriers.iter().filter(|barrier| !barrier.collect.tables.is_empty()) {
        tables.entry(barrier.prev).or_default().extend(&barrier.collect.tables);
    }
    fields! {
        "graphs": graphs(commit),
        "tables": map(tables.into_iter().map(|(epoch, tables)| (epoch, list(tables)))),
        "new_tables": list(commit.new_tables.iter().copied().collect::<BTreeSet<_>>()),
        "change_log_truncate": map(commit.change_log_truncate.clone()),
        "finished_jobs": list(commit.finished_jobs.iter().copied()),
    }
}

fn mutation(mutation: &Mutation) -> Json {
    let (name, fields) = match mutation {
        Mutation::Add(add) => ("add", added(add)),
        Mutation::Stop { actors: groups, dropped_sink_fragments } => (
            "stop",
            fields!("actors": ids(actors(groups)), "droppedSinkFragments": list(dropped_sink_fragments.iter().copied())),
        ),
        Mutation::Update(update) => ("update", updated(update)),
        Mutation::Pause => ("pause", Vec::new()),
        Mutation::Resume => ("resume", Vec::new()),
        Mutation::Throttle { fragments, kind, rate_limit } => {
            let kind = match kind {
                ThrottleKind::Source => "THROTTLE_TYPE_SOURCE",
                ThrottleKind::Backfill => "THROTTLE_TYPE_BACKFILL",
                ThrottleKind::Dml => "THROTTLE_TYPE_DML",
                ThrottleKind::Sink => "THROTTLE_TYPE_SINK",
            };
            // The limit is an optional field, so 0 is written out.
            let limit = rate_limit.map(|limit| ("rateLimit", limit.into()));
            let config = Json::Object(limit.into_iter().chain(fields!("throttleType": kind)).collect());
            ("throttle", fields!("fragmentThrottle": map(fragments.iter().map(|id| (id, config.clone())))))
        }
        Mutation::Splits(groups) => ("splits", fields!("actorSplits": splits(groups))),
        Mutation::DropSubscriptions(dropped) => ("dropSubscriptions", fields!("info": subscribers(dropped))),
        Mutation::ConnectorPropsChange { object, properties } => {
            let info = message(fields!("connectorPropsInfo": map(properties.clone())));
            ("connectorPropsChange", fields!("connectorPropsInfos": map([(object, info)])))
        }
        Mutation::RefreshStart(connector) => {
            ("refreshStart", fields!("tableId": connector.job, "associatedSourceId": connector.source))
        }
        Mutation::ListFinish(connector) => ("listFinish", fields!("associatedSourceId": connector.source)),
        Mutation::LoadFinish(connector) => ("loadFinish", fields!("associatedSourceId": connector.source)),
        Mutation::ResetSource(connector) => ("resetSource", fields!("sourceId": connector.source)),
        Mutation::InjectSourceOffsets { source, offsets } => {
            ("injectSourceOffsets", fields!("sourceId": *source, "splitOffsets": map(offsets.clone())))
        }
        Mutation::StartFragmentBackfill(fragments) => {
            ("startFragmentBackfill", fields!("fragmentIds": list(fragments.iter().copied())))
        }
    };
    Json::Object(vec![(name, message(fields))])
}

fn added(add: &Add) -> Fields {
    let sink = |link: &FragmentLink| {
        let info = message(fields!("upstreamFragmentId": link.upstream));
        (
            link.downstream,
            message(
                fields!("info": info, "upstreamActors": actor_infos(link.senders.iter().map(|actor| actor.id))),
            ),
        )
    };
    fields! {
        "actorDispatchers": dispatchers(&add.dispatchers),
        "addedActors": ids(actors(&add.added_actors)),
        "actorSplits": splits(&add.actor_splits),
        "pause": add.pause,
        "subscriptionsToAdd": subscribers(&add.subscriptions_to_add),
        "backfillNodesToPause": list(add.backfill_nodes_to_pause.iter().copied()),
        "actorCdcTableSnapshotSplits": add.cdc_snapshot_splits.then(|| message(Vec::new())),
        "newUpstreamSinks": map(add.new_upstream_sinks.iter().map(sink)),
        "droppedActors": ids(actors(&add.dropped_actors)),
        "sinkLogStoreFlush": list(add.sink_log_store_flush.iter().copied()),
    }
}

fn updated(update: &Update) -> Fields {
    fields! {
        "dispatcherUpdate": list(update.dispatcher_updates.iter().flat_map(dispatcher_updates)),
        "mergeUpdate": list(update.merge_updates.iter().flat_map(merge_updates)),
        "droppedActors": ids(actors(&update.dropped_actors)),
        "actorSplits": splits(&update.actor_splits),
        "actorNewDispatchers": dispatchers(&update.new_dispatchers),
        "actorCdcTableSnapshotSplits": update.cdc_snapshot_splits.then(|| message(Vec::new())),
        "sinkSchemaChange": map(update.sink_schema_changes.iter().map(|sink| (sink, message(Vec::new())))),
        "subscriptionsToDrop": subscribers(&update.subscriptions_to_drop),
    }
}

fn hash_mapping(link: &FragmentLink) -> Option<Json> {
    let mapping = link.mapping.as_ref()?;
    Some(message(
        fields!("originalIndices": list(mapping.original_indices.iter().copied()), "data": list(mapping.data.iter().copied())),
    ))
}

fn dispatchers(links: &[FragmentLink]) -> Json {
    let mut by_actor: BTreeMap<ActorId, Vec<Json>> = BTreeMap::new();
    for link in links {
        let kind = match link.kind {
            DispatcherType::Hash => "DISPATCHER_TYPE_HASH",
            DispatcherType::Broadcast => "DISPATCHER_TYPE_BROADCAST",
            DispatcherType::Simple => "DISPATCHER_TYPE_SIMPLE",
            DispatcherType::NoShuffle => "DISPATCHER_TYPE_NO_SHUFFLE",
        };
        for sender in link.senders.iter() {
            by_actor.entry(sender.id).or_default().push(message(fields! {
                "type": kind,
                "distKeyIndices": list(link.key_columns.iter().copied()),
                "hashMapping": hash_mapping(link),
                "dispatcherId": link.downstream,
                "downstreamActorId": list(link.targets(sender.id)),
            }));
        }
    }
    map(by_actor.into_iter().map(|(actor, own)| (actor, message(fields!("dispatchers": list(own))))))
}

fn dispatcher_updates(
    DispatcherUpdate { link, senders, removed, senders_leave }: &DispatcherUpdate,
) -> impl Iterator<Item = Json> {
    senders.iter().map(move |sender| {
        message(fields! {
            "actorId": sender.id,
            "dispatcherId": link.downstream,
            "hashMapping": hash_mapping(link),
            "addedDownstreamActorId": (!senders_leave).then(|| list(link.targets(sender.id))),
            "removedDownstreamActorId": ids(removed.iter()),
        })
    })
}

fn merge_updates(MergeUpdate { link, old_upstream, removed }: &MergeUpdate) -> impl Iterator<Item = Json> {
    link.receivers.iter().map(move |receiver| {
        message(fields! {
            "actorId": receiver.id,
            "upstreamFragmentId": *old_upstream,
            "newUpstreamFragmentId": (link.upstream != *old_upstream).then_some(link.upstream),
            "addedUpstreamActors": actor_infos(link.inputs(receiver.id)),
            "removedUpstreamActorId": ids(removed.iter()),
        })
    })
}

fn actor_infos(actors: impl IntoIterator<Item = ActorId>) -> Json {
    list(actors.into_iter().map(|id| message(fields!("actorId": id))))
}

/// A connector encodes a split as a version byte and JSON of its own. All that we know of one is its id.
fn splits(groups: &[ActorGroup]) -> Json {
    let split = |id: &String| {
        let text = format!("\u{1}{{\"split_id\":{}}}", serde_json::Value::from(id.as_str()));
        message(fields!("encodedSplit": STANDARD.encode(text)))
    };
    map(actors(groups)
        .map(|actor| (actor.id, message(fields!("splits": list(actor.splits.iter().map(split)))))))
}

fn subscribers(subscribers: &[Subscriber]) -> Json {
    list(subscribers.iter().map(|&Subscriber { id, upstream }| {
        message(fields!("subscriberId": id, "upstreamMvTableId": upstream))
    }))
}
