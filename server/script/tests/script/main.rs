//! The script crate through its public interface. The tests in `java` need a JDK, `libbsh-java` and
//! `libcommons-lang3-java`.

mod check;
mod data;
mod expressions;
mod java;
mod limits;
mod scripts;
mod statements;
mod support;
mod tags;
