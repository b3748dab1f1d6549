//! TiCDC changefeeds upstream of sources. While one does not run, its source gets no rows and barriers go on.

use super::session::{Verdict, no_effect};
use super::world::{Changefeed, Timer, World};
use super::{ChangefeedActivity, CommandOutcome, Millis, RunEventKind};
use crate::scenario::{ChangefeedAction, JobRef, reason, refuse};
use meta::barrier::Connector;
use model::ChangefeedState::{self, Failed, Finished, Normal, Pending, Removed, Stopped, Warning};
use model::prelude::*;

/// TiCDC gives up on a changefeed that has met errors for this long.
const STUCK_LIMIT_MS: Millis = 30 * 60_000;
/// The life of the GC safepoint that a resume sets.
const SAFEPOINT_MS: Millis = 60 * 60_000;

impl Changefeed {
    /// A changefeed that lags sends at twice the rate, so it makes up a second in every second.
    fn lag(&self, now: Millis) -> Millis {
        let elapsed = now - self.since;
        if self.state == Normal { self.lag.saturating_sub(elapsed) } else { self.lag + elapsed }
    }

    pub(crate) fn activity(&self, name: &str, now: Millis) -> ChangefeedActivity {
        ChangefeedActivity {
            name: name.to_owned(),
            job: self.job,
            state: self.state,
            checkpoint_lag_ms: self.lag(now),
            has_resume_safepoint: now < self.safepoint_until,
        }
    }
}

impl World {
    pub(super) fn act_on_changefeed(&mut self, name: &str, action: &ChangefeedAction) -> Verdict {
        if let ChangefeedAction::Create { into, state } = action {
            return self.create_changefeed(name, into, *state);
        }
        let Some(feed) = self.changefeeds.get_mut(name) else {
            refuse!("there is no changefeed {name}");
        };
        let next = match (action, feed.state) {
            (ChangefeedAction::Resume, state) => {
                // The guard comes before anything is touched, so that a refusal leaves no safepoint.
                state.check_resume().map_err(reason)?;
                feed.safepoint_until = self.now + SAFEPOINT_MS;
                Normal
            }
            (ChangefeedAction::SetState(state), _) => *state,
            (ChangefeedAction::Remove, _) => Removed,
            (_, Removed) => refuse!("changefeed {name} has been removed"),
            (ChangefeedAction::Pause, Normal | Warning | Pending) => Stopped,
            (ChangefeedAction::Fail, Normal | Warning | Pending) => Failed,
            (ChangefeedAction::Finish, Normal | Warning) => Finished,
            (ChangefeedAction::Stall, Normal) => Warning,
            (ChangefeedAction::Heal, Warning | Pending) => Normal,
            (_, state) => state,
        };
        if next == feed.state {
            return no_effect(format_args!("changefeed {name} is {}", next.name()));
        }
        self.move_changefeed(name, next);
        Ok(CommandOutcome::Done)
    }

    fn create_changefeed(&mut self, name: &str, into: &JobRef, state: ChangefeedState) -> Verdict {
        let job = self.find_job(into)?;
        let title = self.cluster().job_title(job);
        if Connector::of(self.cluster(), job).is_none() {
            refuse!("{title} has no connector for a changefeed to feed");
        }
        let mut live = self.changefeeds.iter().filter(|(_, feed)| feed.state != Removed);
        match live.find(|(other, feed)| *other == name || feed.job == job) {
            Some((other, _)) if other == name => {
                refuse!("changefeed {name} already exists");
            }
            Some((other, _)) => refuse!("{title} is already fed by changefeed {other}"),
            None => {}
        }
        let feed = Changefeed { job, state, since: self.now, lag: 0, safepoint_until: 0 };
        self.changefeeds.insert(name.to_owned(), feed);
        self.move_changefeed(name, state);
        Ok(CommandOutcome::Done)
    }

    fn move_changefeed(&mut self, name: &str, state: ChangefeedState) {
        let Some(feed) = self.changefeeds.get_mut(name) else { return };
        (feed.lag, feed.since, feed.state) = (feed.lag(self.now), self.now, state);
        let has_resume_safepoint = self.now < feed.safepoint_until;
        let (factor, review) = match state {
            Normal if feed.lag > 0 => (2, Some(feed.lag)),
            Normal => (1, None),
            Warning | Pending => (0, Some(STUCK_LIMIT_MS)),
            _ => (0, None),
        };
        self.network.scale_rate(feed.job, factor);
        let timer = Timer::Changefeed(name.to_owned());
        self.timers.cancel(|other| *other == timer);
        if let Some(wait) = review {
            self.timers.set(self.now + wait, timer);
        }
        self.emit(RunEventKind::Changefeed { name: name.to_owned(), state, has_resume_safepoint });
    }

    /// A changefeed has caught up, or has been stuck for too long.
    pub(super) fn review_changefeed(&mut self, name: &str) {
        match self.changefeeds.get(name) {
            Some(feed) if feed.state == Normal => self.network.scale_rate(feed.job, 1),
            _ => self.move_changefeed(name, Failed),
        }
    }

    /// Ends every retryable error. Returns whether there was one.
    pub(super) fn heal_changefeeds(&mut self) -> bool {
        let failing = self.changefeeds.iter().filter(|(_, feed)| matches!(feed.state, Warning | Pending));
        let names: Vec<String> = failing.map(|(name, _)| name.clone()).collect();
        names.iter().for_each(|name| self.move_changefeed(name, Normal));
        !names.is_empty()
    }
}
