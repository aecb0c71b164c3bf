//! Any text as a template, and as the script inside a tag.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    lenswork_fuzz::exercise(text);
    lenswork_fuzz::exercise(&format!("<@ {text} @>"));
});
