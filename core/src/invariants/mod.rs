//! Watches a run's events for breaches of the barrier invariants, independently of the state machine.
