//! Tests that drive the real binary: its command line, and its server through a stock gRPC client.

mod access;
mod children;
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
mod outages;
mod real_data;
mod results;
mod scenarios;
mod schedules;
mod starting;
mod support;
mod triggers;
mod variables;
mod watermarks;
