//! The engine, as the tests in this folder call it from Node.
