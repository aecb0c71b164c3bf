//! What both targets do with a text. Any error is fine; a panic, a hang or a stack overflow is a finding.

use std::thread;

use lenswork_script::{
    Calendar, JobFacts, Kind, Result, Scripts, Standalone, Tags, Template, Text, World,
    sql::{self, Bindings, Dialect},
};

/// As much as the server gives a script.
const STACK_BYTES: usize = 128 << 20;

/// It stops a script the first time that it is asked, which makes endless loops cheap.
struct Impatient(Standalone);

impl World for Impatient {
    fn job(&self) -> &JobFacts {
        self.0.job()
    }

    fn param(&self, name: &str) -> Option<Text> {
        self.0.param(name)
    }

    fn calendar(&self, name: Option<&str>) -> Result<&Calendar> {
        self.0.calendar(name)
    }

    fn is_stopped(&self) -> bool {
        true
    }
}

fn world() -> Impatient {
    let params = [
        ("t", "it's <%=1%> #{2} \"é😀\\ */ --", Kind::Text),
        ("e", "", Kind::Text),
        ("z", "007", Kind::Text),
        ("n", "-1.50", Kind::Number),
        ("b", "true", Kind::Boolean),
        ("c", "a \"b", Kind::Name),
        ("j", r#"{"a":[1e999,{"b":null}]}"#, Kind::Text),
        ("u", "", Kind::Null),
    ];
    let params = params.map(|(name, chars, kind)| (name.to_owned(), Text::data(chars, kind))).into();
    let time = "2025-03-30T01:30:00Z".parse().unwrap();
    let job =
        JobFacts { plan_time: time, start_time: time, zone: "Europe/Berlin".parse().unwrap(), ..Default::default() };
    Impatient(Standalone { job, params, ..Default::default() })
}

pub fn exercise(source: &str) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || check_and_render(source)).unwrap();
    });
}

fn check_and_render(source: &str) {
    let (template, mut scripts, mut world) = (Template::new(source, Tags::All), Scripts::default(), world());
    let mut errors = template.check().mistakes;
    match template.render(&mut scripts, &mut world) {
        Ok(text) => {
            let bindings = Bindings { has_positional: true, fields: &["f".to_owned()], world: Some(&world) };
            for dialect in [Dialect::Sqlite, Dialect::Postgres] {
                _ = sql::statements(&text, dialect, bindings);
            }
            _ = (text.to_path(), text.to_header(), text.to_python());
        }
        Err(error) => errors.push(error),
    }
    for error in errors {
        assert!(source.is_char_boundary(error.offset().unwrap_or(0)), "{error} has no place in the source");
    }
    // A copy is made as a checkpoint is.
    drop(scripts.clone());
}
