//! A script that runs away ends soon, with an error that says why.

use std::time::{Duration, Instant};

use crate::support::{assert_fails, assert_none, on_big_stack, render};

const STEPS: &str = "does a loop never end";
const LENGTH: &str = "grown beyond 16 MiB";
const HELD: &str = "hold more than 128 MiB";

fn assert_stopped(cases: &[(&str, &str)]) {
    // Far more than any takes, so that a busy machine does not fail it. Without its limit each takes minutes.
    const PATIENCE: Duration = Duration::from_secs(20);
    let failures = cases.iter().filter_map(|(script, words)| {
        let start = Instant::now();
        let error = on_big_stack(|| render(&format!("<% {script} %>")).err().map(|error| error.to_string()));
        let outcome = format!("{script:.100}\n  gives {error:?} after {:?}", start.elapsed());
        println!("{outcome}");
        (!error.is_some_and(|error| error.contains(words)) || start.elapsed() > PATIENCE).then_some(outcome)
    });
    assert_none(&failures.collect::<Vec<_>>());
}

#[test]
fn endless_loops() {
    assert_fails(&[("text <% ‸while (true) {} %>", STEPS)]);
    assert_stopped(&[
        ("while (true) { try { for (;;) {} } catch (Throwable e) {} finally { continue; } }", STEPS),
        (&format!("while (true) x = 1{};", " + 1".repeat(300)), STEPS),
    ]);
}

#[test]
fn work_on_long_values_counts() {
    let long = |script: &str| format!(r#"s = "1".repeat(4000000); {script}"#);
    assert_stopped(&[
        (&long("m = new HashMap(); m.put(1, 1); m.put(2, 2); while (true) m.get(s);"), STEPS),
        (&long("m = new HashSet(); m.add(s); while (true) for (k : m) {}"), STEPS),
        (&long("b = new StringBuilder(s); while (true) b.indexOf(\"2\");"), STEPS),
        (&long("l = new ArrayList(); for (k = 0; k < 9999; k++) l.add(s); Collections.sort(l);"), STEPS),
        ("a = new int[100000]; while (true) s = \"\" + a;", STEPS),
        (&long(r#"StringUtil.containsAny(s, "2".repeat(4000000));"#), STEPS),
        (&long(r#"StringUtil.strip(s, "2".repeat(4000000) + 1);"#), STEPS),
        (&long(r#"StringUtil.split(s, "2".repeat(4000000));"#), STEPS),
    ]);
}

#[test]
fn deep_nesting() {
    let deep = |open: &str, middle: &str, close: &str| [&open.repeat(50_000), middle, &close.repeat(50_000)].concat();
    let scripts = [
        deep("(", "1", ")"),
        deep("{", "", "}"),
        deep("!", "true", ""),
        deep("1+", "1", ""),
        deep("x=", "1", ""),
        deep("", "s", ".trim()"),
        deep("(int)", "1", ""),
        deep("if (true) ", ";", ""),
        deep("f() {", "", "}"),
        deep("", "new int", "[1]"),
    ];
    assert_stopped(&scripts.each_ref().map(|script| (script.as_str(), "nested more than 400 deep")));
    assert_stopped(&[
        ("l = new ArrayList(); l.add(l); out.print(l);", "nested more than 64 deep"),
        ("l = List.of(); for (k = 0; k < 200000; k++) l = List.of(l); JSONUtil.toString(l);", "more than 64 deep"),
        (r#"JSONUtil.parse("[".repeat(20000) + "]".repeat(20000));"#, "more than 64 deep"),
        (r#""a".matches("(".repeat(9999) + ")".repeat(9999));"#, "not a regular expression"),
    ]);
}

#[test]
fn endless_recursion() {
    assert_stopped(&[
        ("f() { f(); } f();", "call itself without end"),
        ("f() { try { g(); } finally { g(); } } g() { for (x : List.of(1)) f(); } f();", "call itself without end"),
        (&format!("f() {{ return {}f(){}; }} f();", "Math.abs(".repeat(150), ")".repeat(150)), "call itself"),
    ]);
    let sum = on_big_stack(|| render("<% sum(n) { return n == 0 ? 0 : n + sum(n - 1); } %><%= sum(1000) %>"));
    assert_eq!(sum.unwrap().as_str(), "500500");
}

#[test]
fn runaway_memory() {
    assert_stopped(&[
        (r#"s = "ab"; while (true) s += s;"#, LENGTH),
        (r#"b = new StringBuilder("ab"); while (true) b.append(b);"#, LENGTH),
        (r#"s = "a".repeat(999); while (true) out.print(s);"#, LENGTH),
        ("l = new ArrayList(); l.add(1); while (true) l.addAll(l);", LENGTH),
        ("m = new HashMap(); for (k = 0; ; k++) m.put(k, k);", LENGTH),
        ("a = new int[500000][500000];", LENGTH),
        (r#"StringUtil.leftPad("a", 2000000000);"#, LENGTH),
        (r#"String.format("%2000000000d", 1);"#, LENGTH),
        (r#"s = "a".repeat(9999); s.replace("a", s);"#, LENGTH),
        (r#"l = new ArrayList(); while (true) l.add("a".repeat(99999));"#, HELD),
        (r#"f() { return "a".repeat(4000000) + f(); } f();"#, HELD),
        (r#"f() { return "a".repeat(4000000).concat(f()); } f();"#, HELD),
        (r#"f() { return List.of("a".repeat(4000000), f()); } f();"#, HELD),
        (r#"f() { for (x : List.of(1, "a".repeat(4000000))) f(); } f();"#, HELD),
    ]);
}

#[test]
fn slow_regular_expressions() {
    assert_stopped(&[
        (r#""a".repeat(60).matches("(a|aa)+\\1b");"#, "takes too long"),
        (r#"while (true) "a".repeat(18).matches("(a|aa)+\\1b");"#, STEPS),
        (r#""a".repeat(400000).replaceAll("a*b|a", "");"#, STEPS),
    ]);
    assert_eq!(render(r#"<%= "a".repeat(60).matches("(a+)+b") %>"#).unwrap().as_str(), "false");
}
