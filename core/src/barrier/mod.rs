//! Meta's barrier and checkpoint state machine. It has no clock and knows nothing of simulation.
