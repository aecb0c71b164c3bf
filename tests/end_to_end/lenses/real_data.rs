//! The built-in lenses on public data. What is right comes from the distributor's category and from plain patterns
//! that suit only these files.

use std::fs;

use lenswork_lens::{Kind, Reading};
use regex::Regex;

use super::{lens, reader};
use crate::support::*;

/// A category of the lens, its main value, and that value's unit.
const PASSIVES: [(&str, &str, Kind, &str); 3] = [
    ("Resistor", "resistance", Kind::Resistance, "Ω|OHMS?|R"),
    ("Capacitor", "capacitance", Kind::Capacitance, "F"),
    ("Inductor", "inductance", Kind::Inductance, "H"),
];

fn parts() -> Option<Vec<Vec<String>>> {
    let text = fs::read_to_string(shared_data("parts.tsv")?).unwrap();
    Some(text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect())
}

/// Finds the first number with `unit`.
fn value_finder(unit: &str, kind: Kind) -> impl Fn(&str) -> Option<f64> {
    let pattern = Regex::new(&format!(r"(?i)(?:^|[ /(])(\d*\.?\d+) ?([pnuµmk]?) ?(?:{unit})(?:$|[ /(])")).unwrap();
    move |text| {
        let found = pattern.captures(text)?;
        let exponent = match &*found[2].to_lowercase() {
            "m" if &found[2] == "M" && kind == Kind::Resistance => 6,
            prefix => {
                ["p", "n", "u", "m", "", "k"].iter().position(|known| *known == prefix.replace('µ', "u"))? as i32 * 3
                    - 12
            }
        };
        format!("{}e{exponent}", &found[1]).parse().ok()
    }
}

fn is_of(reading: &Reading<'_>, name: &str) -> bool {
    reading.category() == Some(&format!("Passives/{name}s"))
}

#[test]
fn a_distributors_passives_get_their_category_and_value() {
    let Some(parts) = parts() else { return };
    let lenses = lens("electronics");
    let mut reader = reader(&lenses, "");
    for (name, attribute, kind, unit) in PASSIVES {
        let (find, mut checked, mut missed, mut mistaken) = (value_finder(unit, kind), 0, 0, 0);
        for part in &parts {
            let (text, category) = (&part[1], part[2].to_lowercase());
            let is_passive = category.contains(&name.to_lowercase()) && !category.contains("potentiometer");
            let reading = reader.read(text, "");
            assert_eq!(is_of(reading, name), is_passive, "{text}");
            if is_passive {
                assert_eq!(reading.number(attribute, kind.base()), find(text), "{text}");
                checked += 1;
            }
            // Without the category's name, the values must tell. A thermistor's look just like a resistor's.
            let is_found = is_of(reader.read(&text.replace(&part[2], ""), ""), name);
            let is_alike = category.contains("thermistor") || category.contains("potentiometer");
            missed += usize::from(is_passive && find(text).is_some() && !is_found);
            mistaken += usize::from(is_found && !is_passive && !is_alike);
        }
        println!("{name}s: {checked}; without the name, {missed} missed and {mistaken} others mistaken for one");
        assert!(checked > 100 && 100 * missed <= 3 * checked && 100 * mistaken <= checked);
    }
}

#[test]
fn the_passives_in_bills_of_materials_get_their_category_and_value() {
    let Some(folder) = shared_data("boms") else { return };
    let (lenses, mut checked) = (lens("electronics"), 0);
    let mut reader = reader(&lenses, "");
    let starts = [
        "^(RES|Resistor|Thi.*Film Resistor|[0-9.]+[kR]/R)",
        "^(CAP|Ceramic Cap|Multilayer|[0-9.]+[pnu]F/)",
        "^(IND|Inductor|Fixed Ind|[0-9.]+[nu]H/)",
    ];
    let passives: Vec<_> = PASSIVES
        .iter()
        .zip(starts)
        .map(|((name, attribute, kind, unit), start)| {
            (name, attribute, kind, value_finder(unit, *kind), Regex::new(start).unwrap())
        })
        .collect();
    for file in fs::read_dir(folder).unwrap() {
        let text = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).into_owned();
        for cell in text.split(['\n', '\r', '\t', ',', ';', '"']) {
            for (name, attribute, kind, find, start) in &passives {
                let Some(expected) = find(cell).filter(|_| start.is_match(cell)) else { continue };
                let reading = reader.read(cell, "");
                assert!(is_of(reading, name), "{cell}");
                assert_eq!(reading.number(attribute, kind.base()), Some(expected), "{cell}");
                checked += 1;
            }
        }
    }
    assert!(checked > 110, "{checked}");
}

#[test]
fn standardizing_real_descriptions_twice_changes_nothing() {
    let Some(parts) = parts() else { return };
    let (lenses, mut changed) = (lens("electronics"), Vec::new());
    for locale in ["", "de", "fr", "es", "zh"] {
        let mut reader = reader(&lenses, locale);
        for part in &parts {
            let once = reader.read(&part[1], "").description.clone();
            let twice = &reader.read(&once, "").description;
            changed.extend((*twice != once).then(|| format!("{}\n  {once}\n  {twice}", part[1])));
        }
    }
    assert!(
        changed.is_empty(),
        "{} changed:\n{}",
        changed.len(),
        changed.iter().step_by(changed.len() / 40 + 1).cloned().collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn foods_are_no_parts() {
    let Some(path) = shared_data("foods.tsv") else { return };
    let lenses = [lens("electronics"), lens("fasteners")].concat();
    let mut reader = reader(&lenses, "");
    for line in fs::read_to_string(path).unwrap().lines().skip(1) {
        let text = line.split('\t').nth(1).unwrap();
        assert!(reader.read(text, "").quality < 70, "{text}");
    }
}
