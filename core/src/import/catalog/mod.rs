//! Tables of `rw_catalog`, of `SHOW` and of the diagnose report, told apart by their columns.

mod events;
mod graph;
mod live;
mod objects;

pub use graph::{list_actors, split_id};
pub use objects::set_parameter;

use super::error::{Result, damaged};
use super::reader::Reader;
use super::statement::Statement;
use super::table::Table;
use super::{plan, risectl, values};
use crate::model::{Coverage, EventKind, JobKind, Listing};
use crate::prelude::*;

pub const UNKNOWN_TABLE: &str = "table";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ActorPlans,
    Actors,
    ActorTotals,
    Analysis,
    Backfills,
    ClusterInfo,
    Databases,
    Dependencies,
    Events,
    Fragments,
    InternalTables,
    Jobs,
    Parameters,
    Progress,
    RateLimits,
    Recovery,
    /// With the kind of them all, if no column gives it.
    Relations(Option<JobKind>),
    ReportActors,
    ReportEvents(EventKind),
    Schemas,
    Splits,
    Subscriptions,
    TableStats,
    Workers,
    WriteStalls,
    /// Known, and of no use here.
    Unneeded(&'static str),
}

/// The first entry wins whose columns are all present; `a/b` is either.
const BY_COLUMNS: &[(&str, Kind)] = &[
    ("can_login/is_super/auth_info", Kind::Unneeded("users")),
    ("identity actor_ids", Kind::Analysis),
    ("compute_node", Kind::ClusterInfo),
    ("actor_id split_id", Kind::Splits),
    ("actor_id dispatcher/node", Kind::ActorPlans),
    ("actor_id", Kind::Actors),
    ("rate_limit fragment_id/table_id", Kind::RateLimits),
    ("event_type", Kind::Events),
    ("timestamp/unique_id info", Kind::Events),
    ("progress ddl_id/job_id/id", Kind::Progress),
    ("backfill_target_relation_id", Kind::Backfills),
    ("id table_type", Kind::Relations(None)),
    ("id fragment_id job_id", Kind::ReportActors),
    ("fragment_id", Kind::Fragments),
    ("refobjid/referenced_object_id objid/object_id", Kind::Dependencies),
    ("recovery_state", Kind::Recovery),
    ("active_write_limit", Kind::WriteStalls),
    ("id host/addr/is_streaming/rw_version", Kind::Workers),
    ("worker_id actor_count", Kind::ActorTotals),
    ("id/job/job_id/table_id status/job_status/obj_type", Kind::Jobs),
    ("id relation_type", Kind::Relations(None)),
    ("job_id job_type/job_name", Kind::InternalTables),
    ("id checkpoint_frequency/barrier_interval_ms", Kind::Databases),
    ("id dependent_table_id", Kind::Subscriptions),
    ("id total_key_count", Kind::TableStats),
    ("id sink_type", Kind::Relations(Some(JobKind::Sink))),
    ("id with_properties/row_id_index/pk_column_ids/connector", Kind::Relations(Some(JobKind::Source))),
    ("name/key value/setting", Kind::Parameters),
    ("name available", Kind::Unneeded("licensed features")),
    ("streaming_workers", Kind::Unneeded("resource groups")),
    ("index_table_id", Kind::Unneeded("index columns")),
    ("id name sql", Kind::Unneeded("views")),
    ("id type parallelism/state", Kind::Workers),
    ("id name parallelism/max_parallelism", Kind::Jobs),
    ("job/table_id parallelism", Kind::Jobs),
    ("id name schema_id/definition", Kind::Relations(None)),
    ("id name database_id", Kind::Schemas),
];

pub fn by_columns(columns: &[String]) -> Option<Kind> {
    let has = |choices: &str| choices.split('/').any(|choice| columns.iter().any(|column| column == choice));
    BY_COLUMNS.iter().find(|(needed, _)| needed.split(' ').all(has)).map(|&(_, kind)| kind)
}

pub fn is_known(columns: &[String]) -> bool {
    by_columns(columns).is_some()
}

/// Tables of the diagnose report whose columns do not tell them apart.
fn by_title(title: &str, table: &Table) -> Option<Kind> {
    if table.has("created_at") && table.has("info") {
        return Some(Kind::ReportEvents(events::titled(title)));
    }
    match title {
        _ if !table.has("id") || !table.has("definition") => None,
        "VIEW" => Some(Kind::Unneeded("views")),
        "INTERNAL TABLE" => Some(Kind::Unneeded("internal tables")),
        _ if title.contains(char::is_lowercase) => None,
        _ => values::job_kind(title).map(|kind| Kind::Relations(Some(kind))),
    }
}

/// For a selection of columns that several tables have.
fn by_relation(relation: &str) -> Option<Kind> {
    Some(match relation {
        "rw_worker_nodes" => Kind::Workers,
        "rw_databases" => Kind::Databases,
        "rw_schemas" => Kind::Schemas,
        "rw_streaming_jobs" => Kind::Jobs,
        "rw_relations" => Kind::Relations(None),
        "rw_tables" => Kind::Relations(Some(JobKind::Table)),
        "rw_materialized_views" => Kind::Relations(Some(JobKind::MaterializedView)),
        "rw_indexes" => Kind::Relations(Some(JobKind::Index)),
        "rw_sinks" => Kind::Relations(Some(JobKind::Sink)),
        "rw_sources" => Kind::Relations(Some(JobKind::Source)),
        _ => return None,
    })
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::ActorPlans => "actors' operators and dispatchers",
            Self::Actors | Self::ReportActors => "actors",
            Self::ActorTotals => "actors per worker",
            Self::Analysis => "EXPLAIN ANALYZE",
            Self::Backfills => "backfills",
            Self::ClusterInfo => "risectl meta cluster-info",
            Self::Databases => "databases",
            Self::Dependencies => "dependencies",
            Self::Events | Self::ReportEvents(_) => "events",
            Self::Fragments => "fragments",
            Self::InternalTables => "internal tables",
            Self::Jobs => "jobs",
            Self::Parameters => "parameters",
            Self::Progress => "progress",
            Self::RateLimits => "rate limits",
            Self::Recovery => "recovery states",
            Self::Relations(_) => "relations",
            Self::Schemas => "schemas",
            Self::Splits => "splits",
            Self::Subscriptions => "subscriptions",
            Self::TableStats => "table sizes",
            Self::Workers => "workers",
            Self::WriteStalls => "write stalls",
            Self::Unneeded(name) => name,
        }
    }
}

/// Reads a table that stood under `title` and answered `statement`.
pub fn read(reader: &mut Reader, table: &Table, title: &str, statement: &Statement) -> Result<()> {
    let kind = by_title(title, table)
        .or_else(|| by_relation(statement.relation()).filter(|_| table.has("id")))
        .or_else(|| by_columns(&table.columns));
    match kind {
        Some(Kind::Analysis) => plan::read_analysis(reader, table, statement),
        Some(kind) => read_as(reader, table, kind),
        None => {
            reader.skip(
                table.line,
                UNKNOWN_TABLE,
                "its columns include no id or name that Barrierscope can use",
            );
            Ok(())
        }
    }
}

/// Reads a table that is an output by itself.
pub fn read_as(reader: &mut Reader, table: &Table, kind: Kind) -> Result<()> {
    if let Kind::Unneeded(name) = kind {
        let reason = if name == "users" {
            "they are never needed, and hold password hashes"
        } else {
            "they do not bear on streaming"
        };
        reader.skip(table.line, name, reason);
        return Ok(());
    }
    read_rows(reader, table, kind)?;
    reader.read(table.line, kind.name(), table.coverage == Coverage::Cut);
    Ok(())
}

pub fn read_rows(reader: &mut Reader, table: &Table, kind: Kind) -> Result<()> {
    if let ([], [(line, problem), ..]) = (&table.rows[..], &table.problems.borrow()[..])
        && *line > table.line
    {
        return Err(damaged(*line, problem));
    }
    match kind {
        Kind::ActorPlans => graph::actor_plans(reader, table),
        Kind::Actors => graph::actors(reader, table, "actor_id"),
        Kind::ActorTotals => objects::actor_totals(reader, table),
        Kind::Backfills => live::backfills(reader, table),
        Kind::ClusterInfo => risectl::cluster_info(reader, table),
        Kind::Databases => objects::databases(reader, table),
        Kind::Dependencies => live::dependencies(reader, table),
        Kind::Events => events::read(reader, table, None),
        Kind::Fragments => graph::fragments(reader, table),
        Kind::InternalTables => objects::internal_tables(reader, table),
        Kind::Jobs => objects::jobs(reader, table),
        Kind::Parameters => objects::parameters(reader, table),
        Kind::Progress => live::progress(reader, table),
        Kind::RateLimits => live::rate_limits(reader, table),
        Kind::Recovery => live::recovery(reader, table),
        Kind::Relations(kind) => objects::relations(reader, table, kind),
        Kind::ReportActors => graph::actors(reader, table, "id"),
        Kind::ReportEvents(kind) => events::read(reader, table, Some(kind)),
        Kind::Schemas => objects::schemas(reader, table),
        Kind::Splits => graph::splits(reader, table),
        Kind::Subscriptions => live::subscriptions(reader, table),
        Kind::TableStats => live::table_stats(reader, table),
        Kind::Workers => objects::workers(reader, table),
        Kind::WriteStalls => live::write_stalls(reader, table),
        Kind::Analysis | Kind::Unneeded(_) => {}
    }
    for (line, problem) in table.problems.take() {
        reader.problem(line, problem);
    }
    Ok(())
}

/// A bare `(0 rows)`, which only its statement can name.
pub fn read_empty(reader: &mut Reader, line: u32, statement: &Statement) {
    let (listing, kind) = match statement.relation() {
        "rw_rate_limit" if !statement.selects() => (Listing::RateLimits, Kind::RateLimits),
        "rw_ddl_progress" if !statement.selects() => (Listing::Progress, Kind::Progress),
        "rw_actor_splits" if !statement.selects() => (Listing::Splits, Kind::Splits),
        _ => return reader.skip(line, "empty result", "it has no rows, and does not say of what"),
    };
    reader.facts.list(listing, Coverage::Complete, reader.place(line));
    reader.read(line, kind.name(), false);
}

/// How much of its list a table holds, once its rows have been read. Any that failed are missing.
fn coverage(table: &Table) -> Coverage {
    if table.lost_rows.get() { Coverage::Cut } else { table.coverage }
}

fn list(reader: &mut Reader, table: &Table, listing: Listing) {
    reader.facts.list(listing, coverage(table), reader.place(table.line));
}
