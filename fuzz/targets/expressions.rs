//! Any text as the inside of `#{…}`.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| lenswork_fuzz::exercise(&format!("#{{{text}}}")));
