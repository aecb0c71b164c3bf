//! Substitutions: the tags `<% %>`, `<? ?>`, `<$ $>` and `<@ @>` with their Java-like script, `#{…}` expressions, and
//! references such as `${name}` and `#field`.
//!
//! All of them work on [`Text`], which knows which of its pieces are code and which are data. Only code is ever
//! parsed, and data is written to suit its place, by [`sql`] and the methods of `Text`. This crate does no I/O:
//! a script reaches only what its [`World`] gives it.

mod dates;
mod error;
mod library;
mod machine;
pub mod sql;
mod syntax;
mod template;
mod text;
mod value;
mod world;

pub use dates::Calendar;
pub use error::{Error, Result};
pub use library::{Bridge, is_flag, names_of_methods};
pub use machine::Scripts;
pub use template::{Cell, Command, EachRow, Phase, Tags, Template, Uses};
pub use text::{Kind, Piece, Text};
pub use world::{
    Column, Counts, Cursor, JobFacts, Mapping, Reply, Standalone, StepFacts, StepStatus, Tables, Task, Turn, Which,
    World,
};
