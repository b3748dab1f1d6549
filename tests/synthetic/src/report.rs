//! The diagnose report.

use crate::cluster::{Cluster, Job, VERSION, WORKER_CORES, joined};

impl Cluster {
    /// Its tables of jobs, fragments, workers and parameters, and then the await trees.
    pub fn diagnose_report(&self) -> String {
        let parallelism = self.options.parallelism;
        let jobs = self.jobs.iter().map(|job| {
            let vnodes = self.options.vnodes;
            format!(
                "{}\t{}\ttable\tcreated\tbounded({parallelism})\t{vnodes}\tdefault\t1\t2",
                job.id, job.name
            )
        });
        let definition = |job: &Job| {
            let sql = if job.is_table {
                format!("CREATE TABLE {} (id BIGINT PRIMARY KEY, customer_id INT, amount NUMERIC)", job.name)
            } else {
                format!("CREATE MATERIALIZED VIEW {} AS SELECT id, sum(amount) FROM t GROUP BY id", job.name)
            };
            format!("{}\t{}\t1\t2\t2026-12-24 06:12:02+00:00\t{sql}", job.id, job.name)
        };
        let definitions =
            |is_table| self.jobs.iter().filter(move |job| job.is_table == is_table).map(definition);
        let fragments = self.fragments.iter().enumerate().map(|(position, fragment)| {
            let (job, actors) = (&self.jobs[fragment.job], joined(self.actors(position), ", "));
            format!("{}\t{}\t2\ttable\t{}\t{parallelism}\t{actors}", fragment.id, job.id, job.name)
        });
        let workers = self.workers().map(|id| {
            format!("{id}\tcompute-{id}:5688\tWORKER_TYPE_COMPUTE_NODE\tRUNNING\t{WORKER_CORES}\tdefault\ttrue\t3.2.0-alpha")
        });
        let relation = "id name database_id schema_id created_at definition";
        let job =
            "job_id name obj_type state parallelism max_parallelism resource_group database_id schema_id";
        let parameters = ["barrier_interval_ms\t1000", "checkpoint_frequency\t1"].map(str::to_owned);
        [
            format!("report created at: 2026-12-25 06:13:12.761918518 UTC\nversion: {VERSION}\n\n"),
            format!("number of fragment: {}\n", self.jobs.len()),
            format!("number of actor: {}\n", self.fragments.len() * parallelism),
            table("DATABASE", "id name resource_group", ["1\tdev\tdefault".to_owned()]),
            table("STREAMING JOB", job, jobs),
            table("TABLE", relation, definitions(true)),
            table("MATERIALIZED VIEW", relation, definitions(false)),
            table("FRAGMENT", "fragment_id job_id schema_id type name actor_count actors", fragments),
            table("", "id host type state parallelism resource_group is_streaming rw_version", workers),
            table("SYSTEM PARAMS", "key value", parameters),
            self.await_trees(),
        ]
        .concat()
    }
}

/// Spaces part the columns' names, and tabs the cells of a row.
fn table(title: &str, columns: &str, rows: impl IntoIterator<Item = String>) -> String {
    let (head, rows) = (columns.replace(' ', "\t"), Vec::from_iter(rows));
    let mut widths: Vec<_> = columns.split(' ').map(str::len).collect();
    for row in &rows {
        widths
            .iter_mut()
            .zip(row.split('\t'))
            .for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let line = |row: &String| {
        let padded =
            |(cell, width): (&str, &usize)| cell.to_owned() + &" ".repeat(width - cell.chars().count());
        format!("| {} |\n", joined(row.split('\t').zip(&widths).map(padded), " | "))
    };
    let rule = joined(widths.iter().map(|width| "-".repeat(width + 2)), "+");
    let body = joined(rows.iter().map(line), &format!("|{rule}|\n"));
    format!("{title}\n+{rule}+\n{}+{}+\n{body}+{rule}+\n\n", line(&head), "=".repeat(rule.len()))
}
