//! A database, and the parameters that it overrides.

use super::{DatabaseId, Fact};
use crate::prelude::*;

/// A database. Each has its own barriers and recovers by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Database {
    pub id: DatabaseId,
    pub name: Option<Fact<String>>,
    pub resource_group: Option<Fact<String>>,
    /// These two override the system's.
    pub barrier_interval_ms: Option<Fact<u32>>,
    pub checkpoint_frequency: Option<Fact<u32>>,
}

impl Database {
    /// The id of `dev` in a new cluster. A job whose database is unknown is taken to be in it.
    pub const DEFAULT_ID: DatabaseId = DatabaseId(1);
}
