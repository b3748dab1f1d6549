//! JSON as people paste it: among other text, wrapped, cut off, or too deep to deserialise.

mod document;
mod object;
mod walk;

pub(crate) use document::{Document, begins, unwrapped};
pub(crate) use object::{Entries, Number, Object, Raw, flatten, items, objects, parse, plain};
pub(crate) use walk::{Token, Walk};
