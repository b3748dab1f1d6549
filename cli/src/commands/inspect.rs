//! `barrierscope inspect`.

use crate::output::{self, Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Outcome {
    output::line("")?;
    output::json(&())?;
    Err(Failure::new("`inspect` is not available yet"))
}
