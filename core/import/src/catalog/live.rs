//! Tables of what the cluster is doing: progress, limits, sizes and stalls.

use crate::facts::{self, FragmentFacts, ascending};
use crate::json::{self, Object};
use crate::reader::Reader;
use crate::statement::SqlWords;
use crate::table::{Row, Table};
use crate::values;
use model::{
    Backfill, DatabaseId, Epoch, FragmentId, Job, JobId, JobStatus, Listing, Progress, RateLimit,
    RecoveryState, Subscription, TableId, TableStats, WriteStall,
};

pub(crate) fn progress(reader: &mut Reader, table: &Table) {
    for (id, row) in table.rows_by(table.first_of(&["ddl_id", "job_id", "id"]), reader.input) {
        let text = row.text("progress").unwrap_or_default().to_owned();
        let fragment = row.integer("fragment_id").map(FragmentId);
        let statement =
            SqlWords::new(row.text(table.first_of(&["ddl_statement", "statement"])).unwrap_or_default());
        let (kind, name) = statement.job().unzip();
        let name = name.or_else(|| Some(row.text("job_name")?.split_once('.')?.1));
        reader.facts.jobs.push(facts::job(id, row.place));
        reader.facts.job_hints.push(Job {
            name: row.fact(name.map(str::to_owned)),
            kind: row.fact(kind),
            status: row.fact(Some(JobStatus::Creating)),
            ..facts::job(id, row.place)
        });
        let progress = Progress { place: row.place, job: JobId(id), fragment, percent: percent(&text), text };
        reader.facts.live.progress.push(progress);
    }
    if !table.has("fragment_id") {
        table.list(reader, Listing::Progress);
    }
}

fn percent(text: &str) -> Option<f32> {
    let number = text
        .split_once('%')?
        .0
        .trim_end()
        .rsplit(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
        .next()?;
    number.replace(',', ".").parse().ok()
}

pub(crate) fn rate_limits(reader: &mut Reader, table: &Table) {
    for (rows_per_second, row) in table.rows_by("rate_limit", reader.input) {
        let (fragment, job) = (row.integer("fragment_id"), row.integer("table_id"));
        let operator = row.text("node_name").unwrap_or_default().to_ascii_uppercase();
        if let Some(fragment) = fragment {
            let mut facts = FragmentFacts::of_job(fragment, job, row.place);
            facts.fragment.flags = row.fact(row.text("fragment_type").map(values::flags));
            reader.facts.fragments.push(facts);
        }
        let (fragment, job) = (fragment.map(FragmentId), job.map(JobId));
        reader.facts.live.rate_limits.push(RateLimit {
            place: row.place,
            fragment,
            job,
            operator,
            rows_per_second,
        });
    }
    table.list(reader, Listing::RateLimits);
}

pub(crate) fn backfills(reader: &mut Reader, table: &Table) {
    for (upstream, row) in table.rows_by("backfill_target_relation_id", reader.input) {
        reader.facts.live.backfills.push(Backfill {
            place: row.place,
            job: row.integer("job_id").map(JobId),
            fragment: row.integer("fragment_id").map(FragmentId),
            upstream: JobId(upstream),
            kind: row.text("backfill_type").unwrap_or_default().to_ascii_uppercase(),
            epoch: row.integer("backfill_epoch").filter(|&epoch| epoch > 0).map(Epoch),
        });
    }
}

pub(crate) fn dependencies(reader: &mut Reader, table: &Table) {
    for (id, row) in table.rows_by(table.first_of(&["objid", "object_id"]), reader.input) {
        let read = row.integer(table.first_of(&["refobjid", "referenced_object_id"]));
        reader.facts.live.dependencies.extend(read.map(|read| (JobId(id), JobId(read))));
    }
}

pub(crate) fn recovery(reader: &mut Reader, table: &Table) {
    for row in table.rows(reader.input) {
        let state = row.text("recovery_state").unwrap_or_default().to_ascii_uppercase();
        let database = row.integer("database_id").map(DatabaseId);
        reader.facts.live.recovery.push(RecoveryState { place: row.place, database, state });
    }
}

pub(crate) fn subscriptions(reader: &mut Reader, table: &Table) {
    for (id, row) in table.rows_by("id", reader.input) {
        reader.facts.live.subscriptions.push(Subscription {
            place: row.place,
            id,
            name: row.text("name").unwrap_or_default().to_owned(),
            job: row.integer("dependent_table_id").map(JobId),
            retention_secs: row.integer("retention_seconds"),
        });
    }
    table.list(reader, Listing::Subscriptions);
}

pub(crate) fn table_stats(reader: &mut Reader, table: &Table) {
    for (id, row) in table.rows_by("id", reader.input) {
        table_size(reader, id, row);
    }
    table.list(reader, Listing::TableStats);
}

pub(crate) fn table_size(reader: &mut Reader, id: u32, row: Row) {
    // Storage's estimates can dip below zero.
    let size = |column| if row.text(column)?.starts_with('-') { Some(0) } else { row.integer::<u64>(column) };
    let bytes = size("bytes").or_else(|| size("total_key_size")?.checked_add(size("total_value_size")?));
    let key_count = size("total_key_count");
    if key_count.is_some() || bytes.is_some() {
        reader.facts.live.tables.insert(TableId(id), TableStats { place: row.place, key_count, bytes });
    }
}

pub(crate) fn write_stalls(reader: &mut Reader, table: &Table) {
    for row in table.rows(reader.input) {
        let Some(limit) = row.read("active_write_limit", "JSON", |text| json::parse::<Object>(text, 0).ok())
        else {
            continue;
        };
        let tables = limit.text("tableIds").and_then(|ids| values::integers(&ids)).unwrap_or_default();
        reader.facts.live.write_stalls.push(WriteStall {
            place: row.place,
            group: row.integer("id"),
            reason: limit.string("reason"),
            tables: ascending(tables, TableId),
        });
    }
    table.list(reader, Listing::WriteStalls);
}
