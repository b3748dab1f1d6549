//! Runs of whole scenarios: the timing model, the statements and what the page is shown.

mod backfill;
mod captures;
mod changefeeds;
mod faults;
mod playback;
mod pressure;
mod statements;

use model::{Cluster, JobId};
use sim::scenario::Scenario;
use sim::simulate::{BarrierRecord, CommandOutcome, CommandRecord, JobPhase, Millis, Run};

const TOUR: &str = "
    WORKERS 4, 2, 2;
    ALTER SYSTEM SET checkpoint_frequency = 3;
    CREATE TABLE orders ROWS 1000000;
    CREATE TABLE customers ROWS 50000;
    AT 1s CREATE MATERIALIZED VIEW revenue FROM orders JOIN customers;
    AT 20s FLUSH;
    AT 22s ALTER MATERIALIZED VIEW revenue SET PARALLELISM = 4;
    AT 25s PAUSE;
    AT 27s RESUME;
    AT 30s KILL WORKER 2;
    AT 40s RECOVER;
    AT 45s DROP MATERIALIZED VIEW revenue;
    RUN 50s;";

fn parse(text: &str) -> Scenario {
    Scenario::parse(text).unwrap_or_else(|error| panic!("{}", error.render(text)))
}

fn start(text: &str, seed: u64) -> Run {
    Run::new(&Cluster::default(), &parse(text), seed, import::plan_job).unwrap()
}

/// Runs a scenario to its end.
fn run(text: &str) -> Run {
    run_on(&Cluster::default(), text)
}

fn run_on(cluster: &Cluster, text: &str) -> Run {
    let mut run = Run::new(cluster, &parse(text), 0, import::plan_job).unwrap();
    run.advance(run.duration());
    assert_eq!(run.stopped(), None);
    run
}

/// What the tests ask of a finished run.
trait Outcomes {
    /// The first statement whose text begins so.
    fn command(&self, beginning: &str) -> &CommandRecord;
    /// When that statement returned, which must be with success.
    fn done_at(&self, beginning: &str) -> Millis;
    fn job(&self, name: &str) -> JobId;
    fn phases(&self, name: &str) -> Vec<JobPhase>;
    /// The barriers of the database graphs.
    fn barriers(&self) -> Vec<&BarrierRecord>;
    /// How many of them are injected and not yet collected.
    fn in_flight(&self, at: Millis) -> usize;
    /// The longest that one injected in this span of time took, or has taken so far.
    fn worst_latency(&self, span: std::ops::Range<Millis>) -> Millis;
}

impl Outcomes for Run {
    fn command(&self, beginning: &str) -> &CommandRecord {
        let found = self.history().commands.iter().find(|command| command.text.starts_with(beginning));
        found.unwrap_or_else(|| panic!("no statement begins with {beginning}"))
    }

    fn done_at(&self, beginning: &str) -> Millis {
        let command = self.command(beginning);
        assert_eq!(command.outcome, CommandOutcome::Done, "{}", command.text);
        command.answered.unwrap()
    }

    fn job(&self, name: &str) -> JobId {
        *self.history().job_names.iter().find(|(_, own)| *own == name).unwrap().0
    }

    fn phases(&self, name: &str) -> Vec<JobPhase> {
        let job = self.job(name);
        self.history().phases.iter().filter(|record| record.job == job).map(|record| record.phase).collect()
    }

    fn barriers(&self) -> Vec<&BarrierRecord> {
        self.history().barriers.iter().filter(|barrier| barrier.graph.job.is_none()).collect()
    }

    fn in_flight(&self, at: Millis) -> usize {
        let is_open =
            |barrier: &&BarrierRecord| barrier.collected.or(barrier.lost).is_none_or(|end| end > at);
        self.barriers().into_iter().filter(|barrier| barrier.injected <= at).filter(is_open).count()
    }

    fn worst_latency(&self, span: std::ops::Range<Millis>) -> Millis {
        let within = self.barriers().into_iter().filter(|barrier| span.contains(&barrier.injected));
        within.map(|barrier| barrier.collected.unwrap_or(self.duration()) - barrier.injected).max().unwrap()
    }
}
