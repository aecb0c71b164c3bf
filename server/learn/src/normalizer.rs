//! The standard form of a value: the one that it has had before, or what its attribute's habit makes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Example, classifier::Classifier};

/// A habit must explain this share of the values that it applies to, and at least two.
const RELIABLE: f32 = 0.6;
/// How sure the choice among an attribute's few forms must be, for a value that was never seen.
const SURE: f32 = 0.5;

/// For one attribute.
#[derive(Serialize, Deserialize)]
pub struct Normalizer {
    /// By the value in lower case.
    known: BTreeMap<String, String>,
    /// By a value's [`pattern`], each with the unit of its forms. The empty one is for all others.
    habits: BTreeMap<String, (Habit, String)>,
    /// Where most values share a few forms.
    chooser: Option<Classifier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Habit {
    Keep,
    Upper,
    Lower,
    Title,
    /// Its letters and digits, in capitals.
    Code,
    /// Its digits.
    Digits,
    /// Its number times a factor, with so many decimal places.
    Number(f64, u8),
    /// The same, exactly, and with a unit.
    Measure(f64),
}

/// What is left of a value without its number, which tells its unit.
fn pattern(value: &str) -> String {
    let rest = value.chars().filter(|it| !it.is_ascii_digit() && !it.is_whitespace() && !".,/-".contains(*it));
    ["#".to_owned(), rest.flat_map(char::to_lowercase).collect()].concat()
}

/// The only number in a value: `1,200`, `2.5`, `1/2` or `3-1/2`.
fn number(value: &str) -> Option<f64> {
    let start = value.find(|it: char| it.is_ascii_digit())?;
    let start = start - usize::from(value[..start].ends_with('.'));
    let written = &value[start..=value.rfind(|it: char| it.is_ascii_digit())?];
    let sign = if &value[..start] == "-" { -1.0 } else { 1.0 };
    let Some((upper, lower)) = written.split_once('/') else {
        let is_grouped = written.split('.').next()?.split(',').skip(1).all(|group| group.len() == 3);
        return written.replace(',', "").parse::<f64>().ok().filter(|_| is_grouped).map(|it| it * sign);
    };
    let (whole, upper) = upper.split_once([' ', '-']).unwrap_or(("0", upper));
    let [whole, upper, lower] = [whole, upper, lower].map(|part| part.trim().parse::<u32>().ok().map(f64::from));
    Some(sign * (whole? + upper? / lower.filter(|lower| *lower > 0.0)?))
}

/// What follows the number of a standard form.
fn unit(form: &str) -> &str {
    form.trim_start_matches(|it: char| it.is_ascii_digit() || "-.".contains(it))
}

impl Habit {
    fn apply(self, value: &str, unit: &str) -> Option<String> {
        let kept =
            |keep: fn(&char) -> bool| Some(value.chars().filter(keep).collect::<String>()).filter(|it| !it.is_empty());
        match self {
            Self::Keep => Some(value.to_owned()),
            Self::Upper => Some(value.to_uppercase()),
            Self::Lower => Some(value.to_lowercase()),
            Self::Title => Some(value.split(' ').map(crate::text::capitalized).collect::<Vec<_>>().join(" ")),
            Self::Code => kept(|it| it.is_alphanumeric()).map(|code| code.to_uppercase()),
            Self::Digits => kept(char::is_ascii_digit).filter(|_| !value.contains(['.', '/'])),
            Self::Number(factor, places) => Some(format!("{:.*}", usize::from(places), number(value)? * factor)),
            Self::Measure(factor) => Some(format!("{}{unit}", (number(value)? * factor * 1e6).round() / 1e6)),
        }
    }

    /// The habit that explains most of `pairs`, if it is reliable.
    fn of(pairs: &[(&str, &str)], unit_of_all: &str) -> Option<Self> {
        const MOST_FACTORS: usize = 30;
        let ratios = pairs
            .iter()
            .filter_map(|(value, form)| Some((number(form)? / number(value)?, *form)))
            .filter(|it| it.0.is_normal());
        let numeric = ratios.take(MOST_FACTORS).flat_map(|(ratio, form)| {
            let places = form.split_once('.').map_or(0, |(_, fraction)| fraction.len() as u8);
            // A form is rounded, and a real factor mostly has few digits.
            let factors = [0, 2, 4].map(|digits| format!("{ratio:.digits$e}").parse().unwrap_or(ratio));
            factors.into_iter().flat_map(move |factor| [Self::Measure(factor), Self::Number(factor, places)])
        });
        let all = [Self::Keep, Self::Upper, Self::Lower, Self::Title, Self::Code]
            .into_iter()
            .chain(numeric)
            .chain([Self::Digits]);
        let explained = |habit: &Self| {
            pairs.iter().filter(|(value, form)| habit.apply(value, unit_of_all).as_deref() == Some(form)).count()
        };
        let (count, best) =
            all.map(|habit| (explained(&habit), habit)).min_by_key(|(count, _)| std::cmp::Reverse(*count))?;
        (count >= 2 && count as f32 >= RELIABLE * pairs.len() as f32).then_some(best)
    }
}

fn commonest<'a>(all: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut counts = BTreeMap::<&str, u32>::new();
    all.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map_or("", |(it, _)| it)
}

impl Normalizer {
    /// From values with their standard forms.
    pub fn learn(pairs: &[(&str, &str)], seed: u64) -> Self {
        let mut forms = BTreeMap::<String, Vec<&str>>::new();
        pairs.iter().for_each(|(value, form)| forms.entry(value.to_lowercase()).or_default().push(form));
        let known: BTreeMap<String, String> =
            forms.into_iter().map(|(value, forms)| (value, commonest(forms).to_owned())).collect();

        let distinct = Vec::from_iter(std::collections::BTreeSet::from_iter(pairs.iter().copied()));
        let mut groups = BTreeMap::from([(String::new(), distinct.clone())]);
        distinct
            .iter()
            .filter(|(value, _)| number(value).is_some())
            .for_each(|pair| groups.entry(pattern(pair.0)).or_default().push(*pair));
        let mut habits = BTreeMap::new();
        for (pattern, pairs) in groups {
            let unit = commonest(pairs.iter().map(|(_, form)| unit(form)));
            // A factor that is right for one unit is wrong for the next.
            let habit = Habit::of(&pairs, unit)
                .filter(|it| !pattern.is_empty() || !matches!(it, Habit::Number(..) | Habit::Measure(_)));
            habits.extend(habit.map(|habit| (pattern, (habit, unit.to_owned()))));
        }

        let words: Vec<_> = distinct.iter().filter(|(value, _)| number(value).is_none()).collect();
        let choices = std::collections::BTreeSet::from_iter(words.iter().map(|(_, form)| form)).len();
        let chooser = (!habits.contains_key("") && choices > 1 && choices * 3 <= words.len() * 2).then(|| {
            let example = |(value, form): &&(&str, &str)| Example {
                text: (*value).to_owned(),
                category: Some((*form).to_owned()),
                ..Example::default()
            };
            Classifier::learn(&Vec::from_iter(&Vec::from_iter(words.iter().map(example))), seed)
        });
        Self { known, habits, chooser }
    }

    /// Nothing, where the examples do not say.
    pub fn normalize(&self, value: &str) -> Option<String> {
        let by_habit = |pattern: &str| self.habits.get(pattern).and_then(|(habit, unit)| habit.apply(value, unit));
        let chosen = || {
            self.chooser
                .as_ref()?
                .classify(value, &[], "")
                .filter(|(_, confidence)| *confidence > SURE)
                .map(|it| it.0.to_owned())
        };
        let by_unit = || number(value).and_then(|_| by_habit(&pattern(value)));
        self.known.get(&value.to_lowercase()).cloned().or_else(by_unit).or_else(|| by_habit("")).or_else(chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalized(pairs: &[(&str, &str)], values: &[&str]) -> Vec<String> {
        let normalizer = Normalizer::learn(pairs, 1);
        values.iter().map(|value| normalizer.normalize(value).unwrap_or_else(|| "?".to_owned())).collect()
    }

    #[test]
    fn each_unit_has_its_own_factor_and_an_unknown_one_none() {
        let pairs = [("2\"", "5.1"), ("10\"", "25.4"), ("7 1/2\"", "19.1"), ("30mm", "3.0"), ("125 mm", "12.5")];
        assert_eq!(normalized(&pairs, &["3-1/2\"", "44MM", "3 ft"]), ["8.9", "4.4", "?"]);
        assert_eq!(normalized(&[("1kg", "1000 g"), ("2.5 KG", "2500 g")], &["0.75kg"]), ["750 g"]);
    }

    #[test]
    fn a_code_follows_the_habit_and_a_word_the_table() {
        assert_eq!(normalized(&[("ab-12", "AB12"), ("x 7.b", "X7B")], &["q-9/z"]), ["Q9Z"]);
        assert_eq!(normalized(&[("blk", "Black"), ("wht", "White")], &["BLK", "grn"]), ["Black", "?"]);
    }
}
