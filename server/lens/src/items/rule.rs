//! How an attribute finds its values.

use regex::Regex;

use crate::{
    definition::{Attribute, Mistakes},
    quantity::{BARE, Bounds, Kind, Quantity, Unit, Wanted},
    terms::Term,
    vocabulary::Vocabulary,
};

#[derive(Debug)]
pub struct Rule {
    /// Its attribute's place in the item.
    pub attribute: usize,
    pub takes: Takes,
    /// As [`Found::kinds`](crate::quantity::Found::kinds), of the quantities that it may take.
    pub kinds: u32,
    pub unit: Option<&'static Unit>,
    pub is_required: bool,
    pub is_expected: bool,
    pub identifies: bool,
    pub describes_all: bool,
    pub labels: Vec<Term>,
    pub needs_label: bool,
    pub needs_unit: bool,
    pub plus_minus: Option<bool>,
    pub sides: Sides,
    pub implies: Vec<Term>,
}

#[derive(Debug)]
pub enum Takes {
    Quantity(Wanted),
    Thread,
    OneOf(Vec<Term>),
    Pattern(Regex),
}

/// What a rule takes of `10x20mm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    None,
    One(u8),
    All,
}

pub fn terms(phrases: &[String], path: &[&str], vocabulary: &mut Vocabulary, mistakes: &mut Mistakes) -> Vec<Term> {
    if phrases.iter().any(|phrase| phrase.trim().is_empty()) {
        mistakes.add(path, "a term cannot be empty");
    }
    phrases.iter().filter(|phrase| !phrase.trim().is_empty()).map(|phrase| vocabulary.intern(phrase)).collect()
}

impl Rule {
    pub fn new(
        written: &Attribute,
        attribute: usize,
        path: &[&str],
        vocabulary: &mut Vocabulary,
        mistakes: &mut Mistakes,
    ) -> Option<Self> {
        let at = |key| [path, &[key]].concat();
        let mut unit_named = |key, name: &Option<String>| {
            let (name, kind) = name.as_ref().zip(written.quantity)?;
            let unit = Unit::named(name, kind);
            unit.is_none().then(|| mistakes.add(&at(key), kind.not_a_unit(name)));
            unit
        };
        let (unit, bare) = (unit_named("unit", &written.unit), unit_named("bare", &written.bare));
        let takes = match (written.quantity, &written.one_of[..], &written.pattern) {
            (Some(Kind::Thread), [], None) => Takes::Thread,
            (Some(kind), [], None) => {
                let in_unit = Wanted { bare: Some(unit.unwrap_or(kind.base())), ..Wanted::any(kind) };
                let [range, usual] = [("range", &written.range), ("usual", &written.usual)].map(|(key, ends)| {
                    bounds(ends.as_ref()?, &in_unit).map_err(|cause| mistakes.add(&at(key), cause)).ok()
                });
                Takes::Quantity(Wanted {
                    kind,
                    range,
                    usual,
                    bare: bare.or((kind == Kind::Count).then(|| kind.base())),
                })
            }
            (None, [_, ..], None) => Takes::OneOf(terms(&written.one_of, &at("one_of"), vocabulary, mistakes)),
            (None, [], Some(pattern)) => {
                Takes::Pattern(regex(pattern).map_err(|cause| mistakes.add(&at("pattern"), cause)).ok()?)
            }
            _ => {
                mistakes.add(path, "an attribute has one of `quantity`, `one_of` and `pattern`");
                return None;
            }
        };
        let for_quantities = [
            ("unit", written.unit.is_some()),
            ("range", written.range.is_some()),
            ("usual", written.usual.is_some()),
            ("bare", written.bare.is_some()),
            ("label", !written.label.is_empty()),
            ("plus_minus", written.plus_minus.is_some()),
            ("dimension", written.dimension.is_some()),
        ];
        for (key, _) in for_quantities.iter().filter(|(_, is_set)| *is_set && !matches!(takes, Takes::Quantity(_))) {
            mistakes.add(&at(key), format!("`{key}` is only for a `quantity` that has a unit"));
        }
        if written.only_labelled && written.label.is_empty() {
            mistakes.add(&at("only_labelled"), "`only_labelled` needs a `label`");
        }
        let sides = match written.dimension.as_deref() {
            None => Sides::None,
            Some("all") => Sides::All,
            Some(digit @ ("1" | "2" | "3")) => Sides::One(digit.as_bytes()[0] - b'0'),
            Some(_) => {
                mistakes.add(&at("dimension"), "`dimension` is 1, 2, 3 or all");
                Sides::None
            }
        };
        Some(Self {
            kinds: written.quantity.map_or(0, Kind::bit)
                | if matches!(takes, Takes::Quantity(Wanted { bare: Some(_), .. })) { BARE } else { 0 },
            is_required: written.required,
            is_expected: written.expected || written.required,
            identifies: written.identifies,
            describes_all: written.several,
            labels: terms(&written.label, &at("label"), vocabulary, mistakes),
            needs_label: written.only_labelled,
            needs_unit: written.needs_unit,
            plus_minus: written.plus_minus,
            implies: terms(&written.implies, &at("implies"), vocabulary, mistakes),
            attribute,
            takes,
            unit,
            sides,
        })
    }

    pub fn kind(&self) -> Option<Kind> {
        if let Takes::Quantity(wanted) = &self.takes { Some(wanted.kind) } else { None }
    }
}

/// Where no rule says which dimensions it takes, an only length takes them all, and several take one each.
pub fn share_dimensions(rules: &mut [Rule]) {
    for kind in [Kind::Length, Kind::Pins] {
        let mut takers: Vec<&mut Rule> = rules.iter_mut().filter(|rule| rule.kind() == Some(kind)).collect();
        if takers.iter().all(|rule| rule.sides == Sides::None) {
            takers.retain(|rule| !rule.needs_label);
            let is_alone = takers.len() == 1;
            takers
                .into_iter()
                .zip(1..=3)
                .for_each(|(rule, side)| rule.sides = if is_alone { Sides::All } else { Sides::One(side) });
        }
    }
}

fn bounds(ends: &[String], wanted: &Wanted) -> Result<Bounds, String> {
    let [least, most] = ends else { return Err("a range is the least and the most, as in [1 mW, 500 W]".to_owned()) };
    let read = |end: &String| {
        let value = Quantity::parse(end, wanted).and_then(|quantity| quantity.single());
        value.ok_or_else(|| format!("`{end}` is not a number with a unit such as {}", wanted.kind.base().symbol))
    };
    Some((read(least)?, read(most)?))
        .filter(|(least, most)| least <= most)
        .ok_or_else(|| format!("`{least}` is more than `{most}`"))
}

fn regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        format!("this is not a regular expression: {}", text.rsplit("error: ").next().unwrap_or(&text))
    })
}
