//! A source fed by a TiCDC changefeed.

use model::ChangefeedState;
use sim::simulate::CommandOutcome;

use super::{Outcomes, run};

const FED: &str = "CREATE TABLE t WITH (connector = 'kafka'); CREATE CHANGEFEED cf INTO t";

#[test]
fn resume_is_allowed_from_three_states_and_a_refusal_changes_nothing() {
    use ChangefeedState::*;
    for state in ChangefeedState::ALL {
        let mut run = run(&format!("{FED} STATE {}; AT 5s RESUME CHANGEFEED cf; RUN 6s;", state.name()));
        let outcome = run.command("RESUME").outcome.clone();
        let feed = run.moment(5_000).changefeeds.remove(0);
        if matches!(state, Stopped | Failed | Finished) {
            assert_eq!(
                (outcome, feed.state, feed.has_resume_safepoint),
                (CommandOutcome::Done, Normal, true)
            );
        } else {
            let refusal = CommandOutcome::Refused(state.check_resume().unwrap_err().to_string());
            assert_eq!((outcome, feed.state, feed.has_resume_safepoint), (refusal, state, false));
            assert_eq!(feed.checkpoint_lag_ms, if state == Normal { 0 } else { 5_000 });
        }
    }
}

#[test]
fn while_it_is_stopped_rows_stop_and_barriers_go_on() {
    let mut run = run(&format!("{FED}; AT 2s PAUSE CHANGEFEED cf; AT 12s RESUME CHANGEFEED cf; RUN 30s;"));
    assert_eq!(run.barriers().iter().filter(|barrier| barrier.commit.is_some()).count(), 30);
    let seen = [11_900, 16_900, 29_900].map(|at| {
        let moment = run.moment(at);
        let rows = moment.fragments.values().map(|fragment| fragment.rows_per_second).max().unwrap();
        (rows, moment.changefeeds[0].checkpoint_lag_ms)
    });
    assert_eq!(seen, [(0, 9_900), (20_000, 5_100), (10_000, 0)]);
}

#[test]
fn errors_that_last_half_an_hour_fail_it() {
    let slow = "ALTER SYSTEM SET barrier_interval_ms = 60000;";
    let mut run = run(&format!(
        "{slow} {FED}; AT 1min STALL CHANGEFEED cf; AT 20min HEAL CHANGEFEED cf; AT 25min STALL CHANGEFEED cf; RUN 1h;"
    ));
    let states = [10, 21, 54, 55].map(|minute| run.moment(minute * 60_000).changefeeds[0].state.name());
    assert_eq!(states, ["warning", "normal", "warning", "failed"]);
}
