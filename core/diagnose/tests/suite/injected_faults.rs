//! Faults injected at random into simulated clusters, dumped as text, read back and diagnosed.

use model::{ActorId, Cluster, Flags, Fragment, FragmentId};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sim::scenario::Scenario;
use sim::simulate::Run;

use super::inputs::{of, summary};
use super::simulated_dump::Writer;

const FAULTS: [&str; 4] = ["stuck actor", "slow sink", "hot key", "slow commit"];

/// Tables, views that aggregate or join what came before, and a sink without decoupling.
fn set_up(random: &mut TestRng) -> String {
    let workers: Vec<String> =
        (0..random.random_range(2..=4)).map(|_| random.random_range(2..=4).to_string()).collect();
    let mut text = format!("WORKERS {};\nSET sink_decouple = false;\n", workers.join(", "));
    let (tables, views) = (random.random_range(1..=3), random.random_range(1..=4));
    for table in 0..tables {
        text += &format!("CREATE TABLE j{table} RATE {};\n", random.random_range(500..20_000));
    }
    for view in tables..tables + views {
        let (first, second) = (random.random_range(0..view), random.random_range(0..view));
        let rest = [format!(" JOIN j{second}"), " GROUP BY k".to_owned(), String::new()]
            [random.random_range(0..3)]
        .clone();
        text += &format!("CREATE MATERIALIZED VIEW j{view} FROM j{first}{rest};\n");
    }
    text + &format!("CREATE SINK s FROM j{};\n", random.random_range(0..tables + views))
}

/// A fault's statements, the check that must report it, and what that must blame.
struct Injection {
    statements: String,
    check: &'static str,
    fragments: Vec<FragmentId>,
    actor: Option<ActorId>,
}

fn inject(fault: &str, cluster: &Cluster, random: &mut TestRng) -> Injection {
    let mut pick = |test: &dyn Fn(&Fragment) -> bool| {
        let fit: Vec<&Fragment> = cluster.fragments.values().filter(|fragment| test(fragment)).collect();
        (fit[random.random_range(0..fit.len())], random.random_range(0..1_000usize))
    };
    let (fragment, dice) = match fault {
        "slow sink" => pick(&|fragment| fragment.has(Flags::SINK)),
        "hot key" => pick(&|fragment| {
            fragment.actor_list().len() >= 4 && !fragment.inputs.is_empty() && !fragment.has(Flags::SINK)
        }),
        _ => pick(&|_| true),
    };
    let (id, actors, rate) = (fragment.id, fragment.actor_list(), 1 + dice % 40);
    let victim = actors[dice % actors.len()].id;
    let (statements, check, actor) = match fault {
        "stuck actor" => (format!("STALL ACTOR {victim};"), "stuck-barrier", Some(victim)),
        "slow sink" => {
            (format!("SLOW FRAGMENT {id} TO {rate} ROWS PER SECOND;"), "sink-blocks-barrier", None)
        }
        "hot key" => {
            let slow = format!("SLOW ACTOR {} TO {rate} ROWS PER SECOND;", actors[0].id);
            (
                format!("HOT KEY {}% IN FRAGMENT {id}; AT 3s {slow}", 80 + dice % 20),
                "hot-actor",
                Some(actors[0].id),
            )
        }
        _ => (format!("SLOW COMMIT TO {}s;", 120 + dice), "checkpoint-stalled", None),
    };
    Injection {
        statements,
        check,
        fragments: (fault != "slow commit").then_some(id).into_iter().collect(),
        actor,
    }
}

/// Why the diagnosis of this seed is wrong, if it is. No finding may blame any other fragment.
fn miss(seed: u64, fault: &str) -> Option<String> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat());
    let start = |text: &str| {
        Run::new(&Cluster::default(), &Scenario::parse(text).unwrap(), seed, import::plan_job).unwrap()
    };
    let set_up = set_up(&mut random);
    let injection = inject(fault, &start(&set_up).moment(0).cluster, &mut random);
    let at = random.random_range(70_000..120_000);
    let text = format!("{set_up}AT 3s {}\nRUN {at}ms;", injection.statements);
    let mut run = start(&text);
    let moment = run.moment(at);
    let [actors, trees] = Writer { moment: &moment, history: run.history() }.texts();
    let diagnosis = of(&[&actors, &trees]);
    let is_named = diagnosis.findings.iter().any(|finding| {
        finding.id == injection.check && injection.actor.is_none_or(|actor| finding.actors == [actor])
    });
    let is_placed = diagnosis.findings.iter().all(|finding| finding.fragments == injection.fragments);
    (!is_named || !is_placed).then(|| format!("seed {seed}, {fault}:\n{text}\n{}\n", summary(&diagnosis)))
}

/// `FAULT_SEEDS=1000` with `--nocapture` prints the share that the manual gives.
#[test]
fn injected_faults_are_diagnosed_from_their_dumps() {
    let seeds: u64 = std::env::var("FAULT_SEEDS").map_or(24, |seeds| seeds.parse().unwrap());
    let mut misses = Vec::new();
    for (first, fault) in (0..).zip(FAULTS) {
        let tried: Vec<_> = (first..seeds).step_by(FAULTS.len()).map(|seed| miss(seed, fault)).collect();
        println!("{fault}: {} of {}", tried.iter().filter(|miss| miss.is_none()).count(), tried.len());
        misses.extend(tried.into_iter().flatten());
    }
    println!("{}", misses.concat());
    assert!(
        misses.len() as u64 <= seeds.div_ceil(100),
        "{} of {seeds} faults were misdiagnosed",
        misses.len()
    );
}
