//! A world to render in, tables of cases, and seeded choices.

use lenswork_script::{JobFacts, Kind, Result, Scripts, Standalone, Tags, Template, Text};

/// It is planned for Monday 3 March 2025, 00:20:07.045 UTC.
pub fn world() -> Standalone {
    let job = JobFacts {
        id: 41,
        name: "nightly".into(),
        project: "shop".into(),
        plan_time: "2025-03-03T00:20:07.045Z".parse().unwrap(),
        start_time: "2025-03-03T00:21:00Z".parse().unwrap(),
        event: Some(r#"{"order":{"lines":[{"sku":"k9","price":2.50}]}}"#.into()),
        ..JobFacts::default()
    };
    let params = [
        ("city", "Oslo", Kind::Text),
        ("blank", "", Kind::Text),
        ("agent", "007", Kind::Text),
        ("padded", "007", Kind::Number),
        ("price", "1.50", Kind::Number),
        ("count", "12", Kind::Number),
        ("debt", "-4", Kind::Number),
        ("flag", "true", Kind::Boolean),
        ("nothing", "", Kind::Null),
        ("rows", r#"[["581"]]"#, Kind::Text),
    ];
    let params = params.map(|(name, chars, kind)| (name.to_owned(), Text::data(chars, kind))).into();
    Standalone { job, params, ..Standalone::default() }
}

pub fn render_in(world: &mut Standalone, source: &str) -> Result<Text> {
    Template::new(source, Tags::All).render(&mut Scripts::default(), world)
}

pub fn render(source: &str) -> Result<Text> {
    render_in(&mut world(), source)
}

pub fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures[..failures.len().min(8)].join("\n"));
}

/// Each template passes the check, and makes its text.
pub fn assert_makes_in(world: &mut Standalone, cases: &[(&str, &str)]) {
    let failures = cases.iter().filter_map(|(source, expected)| {
        let mistake = Template::new(source, Tags::All).check().mistakes.pop();
        match (render_in(world, source), mistake) {
            (Err(error), _) => Some(format!("{source}\n  fails: {error}")),
            (Ok(text), _) if text.as_str() != *expected => {
                Some(format!("{source}\n  makes {:?}, not {expected:?}", text.as_str()))
            }
            (_, mistake) => mistake.map(|mistake| format!("{source}\n  is taken for a mistake: {mistake}")),
        }
    });
    assert_none(&failures.collect::<Vec<_>>());
}

pub fn assert_makes(cases: &[(&str, &str)]) {
    assert_makes_in(&mut world(), cases);
}

/// In each source, `‸` marks the place of the error, whose message holds the words beside it.
pub fn assert_errors(cases: &[(&str, &str)], error_of: impl Fn(&str) -> Option<lenswork_script::Error>) {
    let failures = cases.iter().filter_map(|(marked, words)| match error_of(&marked.replace('‸', "")) {
        Some(error) if error.to_string().contains(words) && error.offset() == marked.find('‸') => None,
        Some(error) => Some(format!("{marked}\n  fails at {:?} with: {error}", error.offset())),
        None => Some(format!("{marked}\n  has no error")),
    });
    assert_none(&failures.collect::<Vec<_>>());
}

pub fn assert_fails(cases: &[(&str, &str)]) {
    assert_errors(cases, |source| render(source).err());
}

/// With as much stack as the server gives a script.
pub fn on_big_stack<T: Send>(run: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(128 << 20).spawn_scoped(scope, run).unwrap().join().unwrap()
    })
}

/// SplitMix64. It works through `&self`, so that one `format!` can make several choices.
pub struct Dice(std::cell::Cell<u64>);

impl Dice {
    /// `SCRIPT_TEST_SEED` gives other cases.
    pub fn new() -> Self {
        Self(std::env::var("SCRIPT_TEST_SEED").map_or(1, |seed| seed.parse().expect("a seed is a number")).into())
    }

    pub fn within(&self, range: std::ops::Range<i64>) -> i64 {
        self.0.set(self.0.get().wrapping_add(0x9E37_79B9_7F4A_7C15));
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = mix(mix(mix(self.0.get(), 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1);
        range.start + (bits % range.start.abs_diff(range.end)) as i64
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.within(0..choices.len() as i64) as usize]
    }

    /// Up to `most` of the choices in a row.
    pub fn text(&self, choices: &[&str], most: i64) -> String {
        (0..self.within(0..most + 1)).map(|_| self.pick(choices)).collect()
    }
}
