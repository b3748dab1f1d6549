//! The placement reports against RisingWave's own results.

mod rescales;
mod vectors;
