//! Readers of free text: await-tree dumps, error messages and log lines, and TiCDC output.
