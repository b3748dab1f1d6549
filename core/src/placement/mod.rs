//! Where actors run and which vnodes they own, decided as RisingWave decides it.
