//! Checks the barrier invariants on many random scenarios: `soak [RUNS [FIRST_SEED]]`.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use invariants::{Case, Tally, trial};
use model::text::{count, grouped};

const DEFAULT_RUNS: u64 = 100_000;
/// One fault tends to fail many runs, so only the first few of each kind are printed.
const PRINTED_PER_KIND: u64 = 3;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|argument| argument.parse()).collect();
    let (runs, first) = match numbers.as_deref() {
        Ok([]) => (DEFAULT_RUNS, 0),
        Ok(&[runs]) => (runs, 0),
        Ok(&[runs, first]) => (runs, first),
        _ => {
            eprintln!("usage: soak [RUNS [FIRST_SEED]]");
            return ExitCode::from(2);
        }
    };
    let started = Instant::now();
    let (mut tally, mut failures) = (Tally::new(), BTreeMap::new());
    for seed in first..first.saturating_add(runs) {
        let (kind, report) = match catch_unwind(AssertUnwindSafe(|| trial(seed, &mut tally))) {
            Ok(Ok(())) => continue,
            Ok(Err(failure)) => (failure.fault.invariant(), failure.to_string()),
            Err(_) => {
                (None, format!("-- Seed {seed}: Barrierscope panicked\n{}", Case::generate(seed).text()))
            }
        };
        let seen = failures.entry(kind).or_insert(0);
        *seen += 1;
        if *seen <= PRINTED_PER_KIND {
            println!("{report}");
        }
    }
    for (what, times) in tally {
        println!("{:>12}  {what}", grouped(times));
    }
    for (kind, times) in &failures {
        println!("{:>12}  failed: {}", grouped(*times), kind.map_or("a breakdown", |kind| kind.statement()));
    }
    let failed = count(failures.values().sum::<u64>(), "failure");
    println!("{} in {} s, {failed}", count(runs, "run"), started.elapsed().as_secs());
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
