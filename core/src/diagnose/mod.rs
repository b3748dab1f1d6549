//! Checks that name the cause of a problem and its remedy.
