//! The quantities of a text, found without a lens, so that two texts can be compared by them.

use std::ops::Range;

use crate::quantity::{Figure, Found, Kind, Marks, Scanner, Thread, Wanted, Written};

/// A number with a unit, or a thread.
#[derive(Clone, Debug)]
pub struct Measure {
    pub span: Range<usize>,
    /// The standard form of its likeliest meaning: `4.7 kΩ` for `4K7`.
    pub standard: String,
    /// All that it may mean, the likeliest first: `10M` is a length or a resistance.
    pub meanings: Vec<Meaning>,
}

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub kind: Kind,
    value: Value,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    /// In the kind's base unit. They are the same unless it is a range.
    Ends {
        least: f32,
        most: f32,
        is_metric: bool,
    },
    Thread(Thread),
}

impl Meaning {
    /// Whether both say the same, allowing for the rounding of a converted value: 3 m is 10 ft, and 63 mW is 1/16 W.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self.value, other.value) {
            _ if self.kind != other.kind => false,
            (Value::Ends { least, most, is_metric }, Value::Ends { least: from, most: to, is_metric: other_is }) => {
                let slack = match self.kind {
                    _ if is_metric != other_is => 0.02,
                    Kind::Power => 0.01,
                    _ => 1e-6,
                };
                let is_near = |a: f32, b: f32| (a - b).abs() <= slack * a.abs().max(b.abs());
                is_near(least, from) && is_near(most, to)
            }
            (Value::Thread(Thread::Metric(a, pitch)), Value::Thread(Thread::Metric(b, other))) => {
                a == b && pitch.zip(other).is_none_or(|(pitch, other)| pitch == other)
            }
            (Value::Thread(Thread::Inch(a, count, _)), Value::Thread(Thread::Inch(b, other, _))) => {
                a == b && count.zip(other).is_none_or(|(count, other)| count == other)
            }
            _ => false,
        }
    }
}

/// In the order of the text. Bare numbers, and digits within a word, are not among them.
pub fn find(text: &str, decimal_mark: Option<char>) -> Vec<Measure> {
    let (marks, is_capitals) =
        (Marks { given: decimal_mark, leans_to_comma: false }, !text.contains(char::is_lowercase));
    let scanner = Scanner { text, marks, is_capitals, finds_threads: true, term_end: &|_| None };
    let (mut measures, mut found, mut end, mut previous) = (Vec::new(), Vec::new(), 0, ' ');
    for (start, first) in text.char_indices() {
        let before = std::mem::replace(&mut previous, first);
        if start < end || before.is_ascii_alphanumeric() || !scanner.may_start(start, first) {
            continue;
        }
        found.clear();
        scanner.scan(start, &mut found);
        // `SOIC-8-150mil` has no range.
        let is_range = matches!(found[..], [(_, Found::Measure(Written { until: Some(_), .. }))]);
        if is_range && matches!(text.as_bytes()[..start], [.., b'A'..=b'Z' | b'a'..=b'z', b'-']) {
            continue;
        }
        for (span, found) in found.drain(..) {
            end = span.end;
            measures.extend(match found {
                Found::Measure(written) => of_amount(span, &written),
                Found::Thread(thread) => Some(of_thread(span, thread)),
            });
        }
    }
    measures
}

fn of_thread(span: Range<usize>, thread: Thread) -> Measure {
    let mut standard = String::new();
    thread.write('.', &mut standard);
    Measure { span, standard, meanings: vec![Meaning { kind: Kind::Thread, value: Value::Thread(thread) }] }
}

fn of_amount(span: Range<usize>, written: &Written) -> Option<Measure> {
    let suffix = written.until.as_ref().unwrap_or(&written.amount).suffix?;
    let explicit_first = [false, true].into_iter().flat_map(|is_implied| {
        suffix.meanings.iter().filter(move |meaning| meaning.is_implied == is_implied).map(|meaning| meaning.unit.kind)
    });
    let (mut standard, mut meanings) = (String::new(), Vec::new());
    for kind in explicit_first {
        let wanted = Wanted::any(kind);
        let Some(whole) = wanted.take(written) else { continue };
        let base = |amount| {
            let end = wanted.take(&Written { amount, until: None, ..*written })?;
            Some(Figure::new(end.single()?).to_f64() as f32)
        };
        let (from, to) = (base(written.amount)?, base(written.until.unwrap_or(written.amount))?);
        let is_metric = !matches!(kind, Kind::Length | Kind::Mass | Kind::Volume | Kind::Pressure | Kind::Temperature)
            || whole.unit.symbol.ends_with(&kind.base().symbol);
        if meanings.is_empty() {
            whole.write(None, '.', &mut standard);
        }
        meanings.push(Meaning { kind, value: Value::Ends { least: from.min(to), most: from.max(to), is_metric } });
    }
    (!meanings.is_empty()).then_some(Measure { span, standard, meanings })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(a: &str, b: &str) -> bool {
        find(a, None)[0].meanings.iter().any(|a| find(b, None)[0].meanings.iter().any(|b| a.agrees_with(b)))
    }

    #[test]
    fn quantities_are_found_but_not_within_words() {
        let found = find("RES-4K7 ±1% 1/10W 0603 RC0603FR10K .1uF -40~85°C M6x20mm", None);
        let standard: Vec<&str> = found.iter().map(|measure| measure.standard.as_str()).collect();
        assert_eq!(standard, ["4.7 kΩ", "1%", "100 mW", "100 nF", "-40…85 °C", "M6", "20 mm"]);
    }

    #[test]
    fn spellings_of_one_value_agree() {
        for (a, b) in [("4K7", "4.7kΩ"), ("1M", "1 MΩ"), ("3 m", "10 ft"), ("1/16W", "63mW"), ("M6", "M6x1")] {
            assert!(agree(a, b), "{a} is {b}");
        }
        for (a, b) in [("10 kΩ", "100 kΩ"), ("10 mΩ", "10 MΩ"), ("10 V", "10 A"), ("100 mm", "101 mm"), ("M6", "M8")]
        {
            assert!(!agree(a, b), "{a} is not {b}");
        }
    }
}
