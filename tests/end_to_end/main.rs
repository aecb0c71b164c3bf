//! Tests that drive the real binary: its command line, and its server through a stock gRPC client.

mod access;
mod audit;
mod backups;
mod children;
#[cfg(feature = "ballista")]
mod cluster;
mod databases;
mod docs;
mod durability;
mod exactly_once;
mod file_limits;
mod files;
mod hostile_text;
mod http;
mod lenses;
mod lifecycle;
mod loading;
mod matching;
mod monitoring;
mod outages;
mod real_data;
mod results;
mod retention;
mod scenarios;
mod schedules;
mod server_limits;
mod soak;
mod starting;
mod stored;
mod support;
mod triggers;
mod variables;
mod watermarks;
