//! Feeds a recorded trace to the barrier state machine, and compares its decisions with the recorded ones.
