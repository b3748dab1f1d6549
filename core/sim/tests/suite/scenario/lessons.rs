//! Each lesson shows what its captions say, while they say it.

use model::{ChangefeedState, Cluster, Epoch};
use sim::scenario::{Action, LESSONS, Scenario};
use sim::simulate::{CommandOutcome, JobPhase, Moment, Run};

struct Showing {
    scenario: Scenario,
    run: Run,
}

impl Showing {
    fn of(id: &str) -> Self {
        let text = LESSONS.iter().find(|lesson| lesson.id == id).unwrap().text;
        let scenario = Scenario::parse(text).unwrap_or_else(|error| panic!("{}", error.render(text)));
        let mut run = Run::new(&Cluster::default(), &scenario, 0, import::plan_job).unwrap();
        run.advance(run.duration());
        Self { scenario, run }
    }

    /// At some moment under the caption with these words, `holds` is true.
    #[track_caller]
    fn during(&mut self, words: &str, holds: impl Fn(&Moment) -> bool) {
        let captioned = |at: &u64| self.scenario.caption(*at).is_some_and(|caption| caption.contains(words));
        let mut times = (0..self.run.duration()).step_by(100).filter(captioned);
        assert!(times.any(|at| holds(&self.run.moment(at))), "never under \"{words}\"");
    }

    /// As the caption with these words appears, `holds` is true or becomes so within 200 ms.
    #[track_caller]
    fn from(&mut self, words: &str, holds: impl Fn(&Moment) -> bool) {
        let start = self
            .scenario
            .statements
            .iter()
            .find(|statement| statement.text.contains(words))
            .unwrap()
            .at
            .unwrap();
        assert!(holds(&self.run.moment(start + 200)), "not at \"{words}\"");
    }
}

fn actor_counts(moment: &Moment) -> Vec<usize> {
    moment.cluster.fragments.values().map(|fragment| fragment.actor_list().len()).collect()
}

fn phase(wanted: JobPhase) -> impl Fn(&Moment) -> bool {
    move |moment| moment.jobs.values().any(|job| job.phase == wanted)
}

#[test]
fn every_lesson_is_short_small_and_leaves_time_to_read() {
    for lesson in LESSONS {
        let Showing { scenario, mut run } = Showing::of(lesson.id);
        let captions =
            scenario.statements.iter().filter(|statement| matches!(statement.action, Action::Caption(_)));
        let times: Vec<_> = captions.map(|caption| caption.at.unwrap()).chain([run.duration()]).collect();
        assert!((5..=8).contains(&times.len()) && times[0] == 0, "{}", lesson.id);
        assert!(times.windows(2).all(|pair| pair[0] + 2_000 <= pair[1]), "{}", lesson.id);
        assert!((10_000..=25_000).contains(&run.duration()), "{}", lesson.id);
        assert!(run.moment(run.duration()).cluster.jobs.len() <= 4, "{}", lesson.id);
        let failed = run.history().commands.iter().filter(|command| command.outcome != CommandOutcome::Done);
        assert_eq!(failed.count(), usize::from(lesson.id == "refused-resume"), "{}", lesson.id);
    }
}

#[test]
fn the_life_of_a_barrier() {
    let mut lesson = Showing::of("barrier");
    let history = lesson.run.history();
    let (origin, first) = (history.origin, history.barriers[0].clone());
    assert_eq!(first.collected, Some(3_500));
    lesson.during("One commit then", |moment| moment.databases[0].committed_epoch == Some(first.prev));
    lesson.from("Here is the next one", |moment| moment.edges.values().any(|edge| edge.barrier_count > 0));
    assert_eq!(lesson.run.moment(10_600).databases[0].committed_epoch, Some(first.prev));
    lesson.from("has just moved up", |moment| moment.databases[0].committed_epoch == Some(origin));
}

#[test]
fn checkpoints_and_the_pending_list() {
    let mut lesson = Showing::of("checkpoints");
    let pending = |count: usize| move |moment: &Moment| moment.databases[0].pending.len() == count;
    lesson.during("four barriers in five", pending(4));
    lesson.from("The fifth is a checkpoint", pending(0));
    lesson.from("Fewer commits", pending(4));
    lesson.from("FLUSH does not wait", pending(0));
    lesson.from("The regular checkpoint", pending(4));
    lesson.during("The regular checkpoint", pending(0));
}

#[test]
fn alignment_and_back_pressure() {
    let mut lesson = Showing::of("back-pressure");
    lesson.during("The channels into it fill", |moment| moment.edges.values().any(|edge| edge.fill >= 900));
    lesson.from("cannot overtake", |moment| {
        moment.edges.values().flat_map(|edge| &edge.barriers).any(|barrier| barrier.aligning)
    });
    lesson.from("Meta still injects", |moment| moment.databases[0].pending_count >= 5);
    lesson.during("the queues drain", |moment| moment.databases[0].pending_count == 0);
}

#[test]
fn ensembles_and_templates() {
    let mut lesson = Showing::of("ensembles");
    lesson.from("runs as four actors", |moment| actor_counts(moment) == [4]);
    lesson.from("no-shuffle edge", |moment| actor_counts(moment) == [4, 8, 4]);
    lesson.from("parallelism to 3", |moment| actor_counts(moment) == [4, 3, 4]);
    lesson.from("parallelism to 2", |moment| actor_counts(moment) == [2, 3, 2]);
}

#[test]
fn snapshot_backfill() {
    let mut lesson = Showing::of("snapshot-backfill");
    lesson.from("gets a graph of its own", phase(JobPhase::ConsumingSnapshot));
    lesson.from("is not held up", |moment| moment.jobs.values().any(|job| job.held_barriers >= 3));
    lesson.during("The snapshot is read", phase(JobPhase::ConsumingLogStore));
    lesson.during("so it merges", phase(JobPhase::Finishing));
    lesson.from("The view is created", |moment| moment.jobs.is_empty());
}

#[test]
fn batch_refresh() {
    let mut lesson = Showing::of("batch-refresh");
    lesson.during("starts like a snapshot", phase(JobPhase::ConsumingSnapshot));
    lesson.during("it never merges", phase(JobPhase::Idle));
    lesson.from("nine seconds past", phase(JobPhase::Refreshing));
    lesson.from("Idle again", phase(JobPhase::Idle));
    lesson.from("The trigger compares", phase(JobPhase::Refreshing));
}

#[test]
fn rescaling() {
    let mut lesson = Showing::of("rescaling");
    lesson.during("has one actor", |moment| {
        actor_counts(moment) == [4, 4, 1, 1] && moment.databases[0].pending_count >= 2
    });
    lesson.from("One barrier replaces", |moment| actor_counts(moment) == [4; 4]);
    lesson.during("Each new actor", |moment| moment.databases[0].pending_count == 0);
    lesson.from("A third worker joins", |moment| {
        actor_counts(moment) == [4; 4] && moment.cluster.workers.len() == 3
    });
    lesson.from("Now it lays", |moment| actor_counts(moment) == [4, 4, 6, 6]);
}

#[test]
fn recovery() {
    let mut lesson = Showing::of("recovery");
    let committed: Option<Epoch> = Some(lesson.run.history().origin.plus_ms(2_000));
    lesson.from("Epoch 2.000", |moment| moment.databases[0].committed_epoch == committed);
    lesson.from("An actor fails", |moment| moment.databases[0].recovering);
    lesson.from("An Initial barrier", |moment| {
        !moment.databases[0].recovering && moment.databases[0].committed_epoch == committed
    });
    lesson.from("go on as before", |moment| moment.databases[0].committed_epoch > committed);
}

#[test]
fn the_refused_resume() {
    let mut lesson = Showing::of("refused-resume");
    let feed = |state, safepoint| {
        move |moment: &Moment| {
            (moment.changefeeds[0].state, moment.changefeeds[0].has_resume_safepoint) == (state, safepoint)
        }
    };
    lesson.from("changed nothing", feed(ChangefeedState::Normal, false));
    lesson.from("Now it is paused", feed(ChangefeedState::Stopped, false));
    lesson.from("From stopped", feed(ChangefeedState::Normal, true));
    lesson.during("From stopped", |moment| moment.changefeeds[0].checkpoint_lag_ms == 0);
}
