//! The scenario language: its parser, planner, editing functions and offers.

mod parsing;
mod planning;
