use std::collections::{BTreeMap, BTreeSet};

use import::Case;
use invariants::Checker;
use meta::barrier::MetaEvent;
use model::{ChangefeedState, Cluster};
use sim::offers::Offer;
use sim::offers::OfferTarget;
use sim::offers::offers;
use sim::scenario::{Scenario, edit};
use sim::simulate::{CommandOutcome, Run, RunEventKind};

use support::{entries, fixture, read};

const NOW: u64 = 4_000;

/// One of each kind of job, and few actors, so that hundreds of runs are quick.
const SETTLED: &str =
    "WORKERS 1, 1; SET streaming_max_parallelism = 4; ASSUME table_rows = 100; ASSUME source_rate = 100;
    CREATE TABLE \"Order's; --\"; CREATE TABLE prices WITH (refresh_mode = 'FULL_RELOAD');
    CREATE SOURCE clicks SPLITS 2; CREATE SOURCE shop WITH (connector = 'mysql-cdc');
    CREATE MATERIALIZED VIEW total FROM clicks GROUP BY (); CREATE SINK export FROM prices;
    CREATE SUBSCRIPTION changes FROM total; CREATE CHANGEFEED feed INTO clicks;";

const SMALL: &str =
    "WORKERS 2; SET streaming_max_parallelism = 4; ASSUME source_rate = 100; CREATE TABLE t ROWS 600000;";

fn start(text: &str) -> (Scenario, Run) {
    let scenario = Scenario::parse(text).unwrap_or_else(|error| panic!("{}", error.render(text)));
    let run = Run::new(&Cluster::default(), &scenario, 1, import::plan_job).unwrap();
    (scenario, run)
}

/// What is offered for anything that can be selected, each statement once.
fn all_offers(text: &str) -> Vec<Offer> {
    let (scenario, mut run) = start(text);
    let moment = run.moment(NOW);
    let cluster = &moment.cluster;
    let targets = (cluster.fragments.keys().map(|&id| OfferTarget::Fragment(id)))
        .chain(cluster.jobs.keys().map(|&id| OfferTarget::Job(id)))
        .chain(cluster.workers.keys().map(|&id| OfferTarget::Worker(id)))
        .chain([OfferTarget::Cluster]);
    let offered = targets.flat_map(|target| offers(&moment, &scenario, target));
    offered.map(|offer| (offer.statement.clone(), offer)).collect::<BTreeMap<_, _>>().into_values().collect()
}

/// Issues every offer, sees that its caution foretells the outcome, and returns the commands that got a slot.
fn issue_each(text: &str) -> BTreeSet<String> {
    let (mut commands, mut surprises) = (BTreeSet::new(), Vec::new());
    let offers = all_offers(text);
    assert!(offers.len() > 20, "{text}");
    for offer in offers {
        let (_, mut run) = start(&edit::insert(text, NOW + 1, &offer.statement).unwrap());
        run.advance(run.duration());
        let issued = run.history().commands.iter().filter(|command| command.issued == NOW + 1);
        let caution = offer.caution.as_deref().unwrap_or_default();
        let outcomes: Vec<_> = issued.map(|command| &command.outcome).collect();
        let refused = outcomes.iter().any(|outcome| matches!(outcome, CommandOutcome::Refused(_)));
        let idle = outcomes.iter().all(|outcome| matches!(outcome, CommandOutcome::NoEffect(_)));
        let foretold = match caution.split(':').next() {
            Some("Would be refused") => refused,
            Some("No effect") => idle,
            Some("May wait or be refused") => true,
            _ => !refused,
        };
        if outcomes.is_empty() || !foretold {
            surprises.push(format!("{} {caution:?} {outcomes:?}", offer.statement));
        }
        commands.extend(run.events().iter().filter_map(|event| match &event.what {
            RunEventKind::Meta(MetaEvent::Slot { command, .. }) => command.clone(),
            _ => None,
        }));
    }
    assert!(surprises.is_empty(), "{text}\n{}", surprises.join("\n"));
    commands
}

#[test]
fn every_command_is_offered_and_each_offer_runs_as_its_caution_says() {
    let backfilling = "SET streaming_use_snapshot_backfill = false; AT 1s CREATE MATERIALIZED VIEW v FROM t;";
    let mut commands = issue_each(SETTLED);
    commands.extend(issue_each(&format!("{SMALL} {backfilling}")));
    let expected = "Flush Pause Resume Throttle CreateStreamingJob DropStreamingJobs Reschedule ReplaceStreamJob \
        SourceChangeSplit CreateSubscription DropSubscription AlterSubscriptionRetention ConnectorPropsChange Refresh \
        ListFinish LoadFinish ResetSource ResumeBackfill InjectSourceOffsets";
    for name in expected.split_whitespace() {
        assert!(commands.iter().any(|command| command.starts_with(name)), "{name} is not among {commands:?}");
    }
}

#[test]
fn cautions_hold_in_every_state_of_the_cluster() {
    for state in [
        "AT 1s CREATE MATERIALIZED VIEW v FROM t;",
        "CREATE MATERIALIZED VIEW v FROM t WITH (refresh.interval.sec = 60);",
        "AT 1s PAUSE;",
        "AT 3s KILL WORKER 1;",
        "CREATE DATABASE other; CREATE TABLE other.public.t; USE other;",
    ] {
        // With its only worker dead, the cluster gives no command a slot.
        assert_eq!(issue_each(&format!("{SMALL} {state}")).is_empty(), state.contains("KILL"), "{state}");
    }
}

#[test]
fn resuming_a_changefeed_is_cautioned_by_the_guard_that_refuses_it() {
    for state in ChangefeedState::ALL {
        let text = format!("CREATE SOURCE s; CREATE CHANGEFEED feed INTO s STATE {};", state.name());
        let offer =
            all_offers(&text).into_iter().find(|offer| offer.statement == "RESUME CHANGEFEED feed;").unwrap();
        assert_eq!(
            offer.caution,
            state.check_resume().err().map(|refusal| format!("Would be refused: {refusal}"))
        );
    }
}

#[test]
fn offers_reach_the_jobs_of_an_imported_cluster_by_id() {
    let mut case = Case::default();
    let files = entries(&fixture("clusters/mixed/api"));
    for file in files.iter().filter(|file| file.to_string_lossy().contains("fragments_job_")) {
        case.add("dump", &read(file)).unwrap();
    }
    let (cluster, nothing) = (case.cluster(), Scenario::default());
    let moment = Run::new(cluster, &nothing, 1, import::plan_job).unwrap().moment(0);
    let own = |offer: &Offer| offer.group.starts_with("Change") && !offer.statement.starts_with("DROP");
    let offered = moment
        .cluster
        .jobs
        .keys()
        .flat_map(|&job| offers(&moment, &nothing, OfferTarget::Job(job)))
        .filter(own);
    let issued = offered.filter(|offer| offer.caution.is_none() && !offer.statement.contains("RATE ="));
    let text: String =
        (1..).zip(issued).map(|(second, offer)| format!("AT {second}s {}\n", offer.statement)).collect();
    let mut run = Run::new(
        cluster,
        &Scenario::parse(&format!("ASSUME source_rate = 10;{text}")).unwrap(),
        1,
        import::plan_job,
    )
    .unwrap();
    run.advance(run.duration());
    let commands = &run.history().commands;
    let failed = commands.iter().filter(|command| matches!(command.outcome, CommandOutcome::Refused(_)));
    assert_eq!(failed.map(|command| (&command.text, &command.outcome)).collect::<Vec<_>>(), []);
    assert!(commands.len() > 50, "{text}");
    let mut checker = Checker::default();
    run.events().iter().for_each(|event| checker.observe(event));
    assert_eq!((checker.violations(), checker.unfinished()), (&[][..], None));
}

#[test]
fn an_offered_name_is_free_for_the_whole_run() {
    let offered = all_offers("CREATE TABLE t; AT 9s CREATE INDEX t_index ON t;");
    assert!(offered.iter().any(|offer| offer.statement == "CREATE INDEX t_index_2 ON t;"));
}

#[test]
fn an_offer_names_the_schema_of_its_job() {
    let offered = all_offers(
        "WORKERS 1; SET streaming_max_parallelism = 4; CREATE TABLE s.u; CREATE TABLE s.t; CREATE TABLE t;",
    );
    let drops =
        offered.iter().map(|offer| offer.statement.as_str()).filter(|text| text.starts_with("DROP TABLE"));
    let names: BTreeSet<_> = drops.filter_map(|text| text.split([' ', ';']).nth(2)).collect();
    assert_eq!(names, ["s.t", "s.u", "t"].into());
}
