//! Tests that drive the real binary: its command line, and its server through a stock gRPC client.

mod access;
mod databases;
mod docs;
mod exactly_once;
mod hostile_text;
mod loading;
mod variables;
mod watermarks;
mod durability;
mod files;
mod http;
mod lenses;
mod lifecycle;
mod real_data;
mod results;
mod scenarios;
mod starting;
mod support;
