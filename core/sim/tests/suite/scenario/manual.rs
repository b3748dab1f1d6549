//! The examples of the manual.

use model::Cluster;
use sim::scenario::Scenario;
use sim::simulate::{CommandOutcome, Run};

const MANUAL: &str = include_str!("../../../../../docs/scenarios.md");

#[test]
fn every_example_runs_and_only_the_marked_lines_are_refused() {
    let examples: Vec<_> =
        MANUAL.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(examples.len(), 9);
    for text in examples {
        let scenario = Scenario::parse(text).unwrap_or_else(|error| panic!("{}", error.render(text)));
        let mut run = Run::new(&Cluster::default(), &scenario, 1, import::plan_job).unwrap();
        run.advance(run.duration());
        let commands = &run.history().commands;
        let timed = scenario.statements.iter().filter(|statement| statement.at.is_some());
        assert!(commands.len() >= timed.count(), "{text}");
        for command in commands {
            let line =
                text.lines().nth(scenario.statements[command.statement.unwrap()].line as usize - 1).unwrap();
            let as_marked = match command.outcome {
                CommandOutcome::Refused(_) => line.contains("-- refused"),
                CommandOutcome::Done => !line.contains("-- refused"),
                _ => false,
            };
            assert!(as_marked, "{line}\n{:?}", command.outcome);
        }
    }
}
