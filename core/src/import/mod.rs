//! Turns whatever was pasted into facts about one cluster.

pub mod evidence;
