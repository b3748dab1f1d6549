//! The scenario language: its parser, planner, editing functions and offers.

mod editing;
mod parsing;
mod planning;
