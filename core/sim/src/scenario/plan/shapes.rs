//! The plans that RisingWave makes for the shapes of job that the shorthand can name.

use super::Planner;
use super::catalog::{a, root_of};
use super::pasted::JobToPlan;
use super::stream::Stream;
use crate::scenario::{JobRef, JoinKind, Query, QueryShape, TableKey, refuse};
use model::DispatcherType::{self, Broadcast, Hash, NoShuffle, Simple};
use model::prelude::*;
use model::{
    Cluster, DatabaseId, Distribution, Fragment, FragmentId, Job, JobKind, Known, OperatorDetail, SourceId,
    TableId,
};

/// Drafts one job. Its fragments' ids are provisional, and its state tables have none yet.
pub(crate) struct Drafter<'a> {
    planner: &'a Planner,
    cluster: &'a Cluster,
    database: DatabaseId,
    next_fragment: u32,
}

/// A source that a job reads from outside.
pub(crate) struct External<'a> {
    pub id: SourceId,
    pub name: &'a str,
    pub connector: &'a str,
}

impl External<'_> {
    /// One actor lists files, and others fetch them.
    fn lists_files(&self) -> bool {
        matches!(self.connector, "s3" | "s3_v2" | "gcs" | "azblob" | "iceberg")
            || self.connector.ends_with("posix_fs")
    }

    fn detail(&self, singleton: bool) -> OperatorDetail {
        let (name, connector) = (Some(self.name.to_owned()), Some(self.connector.to_owned()));
        OperatorDetail::Source { id: Some(self.id), name, connector, singleton }
    }

    fn reader(&self, singleton: bool) -> Stream {
        let source = Stream::new(&format!("StreamSource {{ source: {} }}", self.name), []);
        source.detail(self.detail(singleton)).single(singleton).tables(&[false])
    }
}

impl<'a> Drafter<'a> {
    pub(crate) fn new(planner: &'a Planner, cluster: &'a Cluster, database: DatabaseId) -> Self {
        Self { planner, cluster, database, next_fragment: 0 }
    }

    fn exchange(&mut self, stream: Stream, dispatcher: DispatcherType) -> Stream {
        self.next_fragment += 1;
        stream.exchange(FragmentId(self.next_fragment - 1), dispatcher)
    }

    fn finish(self, stream: Stream) -> Vec<Fragment> {
        stream.finish(FragmentId(self.next_fragment))
    }

    pub(crate) fn shared_source(self, source: &External) -> Vec<Fragment> {
        self.finish(source.reader(source.connector.ends_with("-cdc")))
    }

    /// A table takes rows from its connector or CDC source, from DML and from the sinks into it.
    /// Mirrors `gen_table_plan` in `src/frontend/src/optimizer/mod.rs`.
    pub(crate) fn table(
        mut self,
        key: TableKey,
        source: Option<&External>,
        cdc_scan: Option<Stream>,
        refreshable: bool,
    ) -> Vec<Fragment> {
        let mut inputs = Vec::new();
        if let Some(source) = source {
            let lists_files = refreshable || source.lists_files();
            let mut rows = source.reader(lists_files);
            if lists_files {
                rows = self.exchange(rows, Hash).then("StreamFsFetch").tables(&[true]);
            }
            inputs.push(self.exchange(rows, if key == TableKey::Primary { Hash } else { NoShuffle }));
        }
        inputs.extend(cdc_scan.map(|rows| self.exchange(rows, Hash)));
        let no_source = OperatorDetail::Source { id: None, name: None, connector: None, singleton: false };
        let dml = Stream::new("StreamSource", []).detail(no_source).then("StreamDml");
        inputs.push(self.exchange(dml, if key == TableKey::AppendOnly { NoShuffle } else { Hash }));
        inputs.push(Stream::new("StreamUpstreamSinkUnion", []));
        let mut rows = Stream::new("StreamUnion { all: true }", inputs);
        if key != TableKey::Primary {
            rows = rows.then("StreamRowIdGen");
        }
        // A refresh keeps the reloaded keys and its own progress beside the table.
        self.finish(materialize(rows).tables(if refreshable { &[true; 3] } else { &[true] }))
    }

    pub(crate) fn cdc_scan(&mut self, source: &JobRef, parallelism: Option<u32>) -> Result<Stream, String> {
        let (job, root) = self.upstream(source)?;
        if job.database_id() != self.database {
            refuse!("{} is in another database", job.title());
        }
        if root.distribution.get() == Some(Distribution::Hash) {
            refuse!("{} is not a CDC source", job.title());
        }
        let filter = Stream::new("Upstream", []).then("StreamCdcFilter").detail(follower_of(job));
        let changes = self.exchange(filter, if parallelism.is_some() { Broadcast } else { Simple });
        let detail = OperatorDetail::CdcScan { parallelism };
        Ok(changes.then("StreamCdcTableScan").detail(detail).tables(&[false]))
    }

    pub(crate) fn view(mut self, query: &Query) -> Result<Vec<Fragment>, String> {
        let rows = self.query(query)?;
        Ok(self.finish(materialize(rows)))
    }

    pub(crate) fn index(mut self, query: &Query) -> Result<Vec<Fragment>, String> {
        if let Some(on) = &query.from
            && let (job, _) = self.upstream(on)?
            && (job.kind.get() == Some(JobKind::Source) || job.database_id() != self.database)
        {
            let title = job.title();
            refuse!("an index needs a table or materialized view of its own database, which {title} is not");
        }
        let rows = self.query(query)?;
        let rows = self.exchange(rows, Hash);
        Ok(self.finish(materialize(rows)))
    }

    pub(crate) fn sink(mut self, query: &Query, subject: &JobToPlan) -> Result<Vec<Fragment>, String> {
        let sink =
            self.query(query)?.then("StreamSink").detail(self.planner.sink_detail(subject)).tables(&[true]);
        Ok(self.finish(if subject.into_table.is_some() { sink.then("StreamProject") } else { sink }))
    }

    fn query(&mut self, query: &Query) -> Result<Stream, String> {
        let Some(from) = &query.from else { return Ok(Stream::new("StreamValues", []).single(true)) };
        let mut rows = self.scan(from)?;
        let mut joins = query.joins.iter().peekable();
        while let Some(join) = joins.next() {
            rows = match join.kind {
                JoinKind::Hash => {
                    let right = self.scan(&join.job)?;
                    Stream::new("StreamHashJoin", [self.exchange(rows, Hash), self.exchange(right, Hash)])
                        .tables(&[true; 4])
                }
                JoinKind::Temporal => self.temporal_join(rows, &join.job)?,
                JoinKind::Union => {
                    let mut inputs = vec![rows, self.scan(&join.job)?];
                    while let Some(more) = joins.next_if(|next| next.kind == JoinKind::Union) {
                        inputs.push(self.scan(&more.job)?);
                    }
                    let inputs = inputs.into_iter().map(|input| self.exchange(input, Hash));
                    Stream::new("StreamUnion { all: true }", inputs)
                }
            };
        }
        if query.temporal_filter {
            let now = Stream::new("StreamNow", []).tables(&[false]).then("StreamProject");
            rows = Stream::new("StreamDynamicFilter", [rows, self.exchange(now, Broadcast)])
                .tables(&[true, false]);
        }
        let ends_in_join = query.joins.last().is_some_and(|join| join.kind != JoinKind::Union);
        Ok(self.shape(rows, query.shape, ends_in_join))
    }

    fn temporal_join(&mut self, rows: Stream, table: &JobRef) -> Result<Stream, String> {
        let (job, root) = self.upstream(table)?;
        if job.kind.get() == Some(JobKind::Source) || job.database_id() != self.database {
            refuse!("a temporal join looks up a table of its own database, which {} is not", job.title());
        }
        let right = self.scan(table)?;
        let left = self.exchange(rows, if right.single { Simple } else { Hash });
        Ok(Stream::new("StreamTemporalJoin", [left, self.exchange(right, NoShuffle)])
            .detail(lookup(job, root)))
    }

    /// Before a singleton, each actor of a distributed input first reduces its own rows.
    fn shape(&mut self, mut rows: Stream, shape: QueryShape, ends_in_join: bool) -> Stream {
        match shape {
            // A join's output is keyed by both sides, so it is shuffled once more.
            QueryShape::Plain if ends_in_join && !rows.single => self.exchange(rows, Hash),
            QueryShape::Plain => rows,
            QueryShape::GroupBy => self.exchange(rows, Hash).then("StreamHashAgg").tables(&[true]),
            QueryShape::Total => {
                if !rows.single {
                    rows = self.exchange(rows.then("StreamStatelessSimpleAgg"), Simple);
                }
                rows.then("StreamSimpleAgg").tables(&[false]).then("StreamProject")
            }
            QueryShape::Limit(limit) => {
                if !rows.single {
                    rows = self
                        .exchange(rows.then("StreamProject").then("StreamGroupTopN").tables(&[true]), Simple);
                }
                rows.then(&format!("StreamTopN {{ limit: {limit} }}")).tables(&[false]).then("StreamProject")
            }
        }
    }

    fn scan(&self, wanted: &JobRef) -> Result<Stream, String> {
        let (job, root) = self.upstream(wanted)?;
        let single = root.distribution.get() == Some(Distribution::Single);
        let elsewhere = job.database_id() != self.database;
        if job.kind.get() == Some(JobKind::Source) {
            if elsewhere {
                refuse!("{} is a source of another database, which cannot be read from here", job.title());
            }
            if single {
                refuse!("{} is a CDC source: create a table FROM it, and read that", job.title());
            }
            let scan = Stream::new("Upstream", []).then("StreamSourceScan").detail(follower_of(job));
            return Ok(scan.tables(&[false]).then("StreamRowIdGen"));
        }
        let inputs =
            [Stream::new("Upstream", []), Stream::new("BatchPlanNode", []).detail(lookup(job, root))];
        let identity = format!("StreamTableScan {{ table: {} }}", job.title());
        let table_name = job.name.value().cloned();
        let scan = OperatorDetail::Scan { job: Some(job.id), table_name, scan_type: None };
        let inputs = inputs.into_iter().filter(|_| !elsewhere);
        Ok(Stream::new(&identity, inputs).detail(scan).single(single).tables(&[true]))
    }

    fn upstream(&self, wanted: &JobRef) -> Result<(&'a Job, &'a Fragment), String> {
        let job = self.planner.job(self.cluster, wanted)?;
        if job.kind.get() == Some(JobKind::Sink) {
            refuse!("{} is {}, which no job can read", job.title(), a(JobKind::Sink));
        }
        let root = root_of(self.cluster, job.id);
        Ok((job, root.ok_or_else(|| format!("the input has no fragment of {}", job.title()))?))
    }
}

fn materialize(rows: Stream) -> Stream {
    let keyed = Some(!rows.single);
    rows.then("StreamMaterialize").detail(OperatorDetail::Materialize { keyed }).tables(&[true])
}

fn lookup(job: &Job, root: &Fragment) -> OperatorDetail {
    OperatorDetail::Lookup { table: Some(TableId(job.id.0)), vnode_count: root.vnode_count.get() }
}

/// For an operator that reads the shared source `job`.
fn follower_of(job: &Job) -> OperatorDetail {
    let id = Some(SourceId(job.id.0));
    OperatorDetail::Source { id, name: job.name.value().cloned(), connector: None, singleton: false }
}
