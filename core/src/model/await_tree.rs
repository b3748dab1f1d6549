//! Await-tree dumps: what every actor and worker was waiting for at one instant.
