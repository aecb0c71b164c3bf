use super::*;

fn dsa_refused(project: &Project, dsa: &str, cause: &str) {
    project.write("big.yaml", dsa);
    refused(project, "echo n | lenswork run big.yaml", cause);
}

fn step(kind: &str, text: &str) -> String {
    let value = if kind == "map" { format!("{{n: \"{text}\"}}") } else { format!("\"{text}\"") };
    format!("input: {{fields: [{{n: integer}}]}}\nsteps: {{s: {{{kind}: {value}}}, out: {{output: all}}}}")
}

fn nest(form: &str, depth: usize, core: &str) -> String {
    (0..depth).fold(core.to_owned(), |inner, _| form.replace('@', &inner))
}

#[test]
fn yaml_cannot_blow_itself_up() {
    let project = project();
    let levels = |form: &str| {
        let level =
            |at: usize| format!("a{at}: &a{at} {}\n", form.replace('@', &vec![format!("*a{}", at - 1); 10].join(", ")));
        "a0: &a0 x\n".to_owned() + &(1..10).map(level).collect::<String>()
    };
    for form in ["[@]", "{[@]: x}"] {
        dsa_refused(&project, &levels(form), "the aliases stand for more than 100000 values");
    }
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(99_000));
    dsa_refused(&project, &long_text, "the file has more than 64 MiB of text");
    let anchors = nest("&a [@]", 60, &"x,".repeat(40_000));
    dsa_refused(&project, &anchors, "the file has more than 2000000 values");
    dsa_refused(&project, &nest("[@]", 65, "x"), "this is nested more than 64 deep");
    dsa_refused(&project, &" ".repeat((16 << 20) + 1), "it is longer than the limit of 16 MiB");
}

#[test]
fn sql_that_is_too_deep_or_would_grow_is_refused() {
    let project = project();
    for link in [" like n", " in (n)", " xor n", " at time zone 'UTC'"] {
        dsa_refused(&project, &step("map", &format!("n{}", link.repeat(501))), "chains more than 500 operators");
    }
    dsa_refused(&project, &step("sql", &format!("select 1 from input{}", ", input".repeat(501))), "chains more");
    dsa_refused(&project, &step("map", &nest("(@)", 50, "n")), "nested too deeply");

    let grows = "grows to more than 500000 parts";
    for (form, core) in [
        ("coalesce(@, 1)", "n"),
        ("(@ between false and true)", "n > 0"),
        ("case when @ then n > 1 when n = 2 then n > 0 else n < 3 end", "n > 0"),
        ("cast(@ as integer)", "a mistake"),
    ] {
        dsa_refused(&project, &step("map", &nest(form, 20, core)), grows);
    }
    let doubled = (0..30).map(|at| format!(", c{} (n) as (select n from c{at} union all select n from c{at})", at + 1));
    let with = format!("with c0 as (select n from input){} select n from c30", doubled.collect::<String>());
    dsa_refused(&project, &step("sql", &with), grows);
}

#[test]
fn long_sql_that_does_not_grow_passes() {
    let project = project();
    let with = (0..20).map(|at| format!(", c{} as (select c{at}.n + 1 as n from c{at} where c{at}.n > 0)", at + 1));
    let ranges = (0..100).map(|at| format!("n between {at} and {at}")).collect::<Vec<_>>().join(" or ");
    for (kind, text, expected) in [
        ("map", nest("coalesce(nullif(n, 1), @)", 30, "7"), "7"),
        ("map", nest("nvl(@, 2)", 6, "n"), "1"),
        ("map", nest("case when n = 0 then 0 else @ end", 30, "5"), "5"),
        ("map", ranges, "true"),
        ("sql", format!("with c0 as (select n from input){} select n from c20", with.collect::<String>()), "21"),
    ] {
        project.write("long.yaml", step(kind, &text));
        assert_eq!(passes(&project, r"printf 'n\n1' | lenswork run long.yaml").out, format!("n\n{expected}\n"));
    }
}

#[test]
#[ignore = "slow"]
fn a_script_that_runs_away_is_stopped() {
    let project = project();
    for (script, cause) in [
        ("while (true) {}", "has run for 20000000 steps"),
        ("s = 'ab'; while (true) s += s;", "grown beyond 16 MiB"),
        ("l = new ArrayList(); while (true) l.add('ab'.repeat(99999));", "hold more than 128 MiB"),
        ("f() { f(); } f();", "call itself without end"),
        (&nest("(@)", 401, "1"), "nested more than 400 deep"),
    ] {
        let script = script.replace('\'', "\\\"");
        dsa_refused(&project, &step("write", &format!("<% {script} %>.csv")), cause);
    }
}
