//! What each field is good for, judged by its values.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::{Table, Tables};

const SAMPLED_ROWS: usize = 2000;
/// A field with more words on average is prose, most of which another writer would not repeat.
const PROSE_WORDS: f32 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The one field that names the thing.
    Title,
    /// A few words, such as a brand, a part number or a town.
    Detail,
    Prose,
    /// A number that may differ a little between two sources, such as a price.
    Amount,
}

#[derive(Default)]
struct Profile {
    /// These three are shares, and all but the first are of the filled cells.
    filled: f32,
    distinct: f32,
    amounts: f32,
    has_fractions: bool,
    mean_words: f32,
}

impl Profile {
    fn of(table: &Table<'_>, field: usize) -> Self {
        let rows = (0..table.ids.len()).step_by(table.ids.len().div_ceil(SAMPLED_ROWS).max(1));
        let (sampled, cells) = (rows.len(), rows.map(|row| table.cell(field, row)));
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        let each = |count: usize| count as f32 / cells.len().max(1) as f32;
        let amounts = || cells.iter().filter(|cell| amount(cell, table.decimal_mark(field)).is_some());
        Self {
            filled: cells.len() as f32 / sampled.max(1) as f32,
            distinct: each(HashSet::from_iter(&cells).len()),
            amounts: each(amounts().count()),
            has_fractions: amounts().any(|cell| cell.contains(['.', ','])),
            mean_words: each(cells.iter().map(|cell| cell.split_whitespace().count()).sum()),
        }
    }
}

pub fn roles(tables: &Tables<'_>) -> Vec<Role> {
    let profiles = (0..tables.fields.len()).map(|field| tables.each().map(|it| Profile::of(it, field)).collect());
    let profiles: Vec<Vec<Profile>> = profiles.collect();
    let mut roles: Vec<Role> = profiles.iter().map(|profiles| role_beside_title(profiles)).collect();
    let fitness = |profile: &Profile| profile.filled * profile.distinct.sqrt() * profile.mean_words.min(3.0);
    let fitness = |field: usize| match roles[field] {
        Role::Amount => 0.0,
        _ => profiles[field].iter().map(fitness).fold(f32::MAX, f32::min),
    };
    // People put the name first, so a later field must be far fitter to take its place.
    let best = (0..roles.len()).map(fitness).fold(0.0, f32::max);
    if let Some(title) = (0..roles.len()).find(|field| fitness(*field) >= 0.6 * best) {
        roles[title] = Role::Title;
    }
    roles
}

fn role_beside_title(profiles: &[Profile]) -> Role {
    let filled = || profiles.iter().filter(|profile| profile.filled > 0.0);
    // Whole numbers are more often postcodes and part numbers, in which near is no better than far.
    if filled().all(|profile| profile.amounts >= 0.9) && filled().any(|profile| profile.has_fractions) {
        Role::Amount
    } else if filled().any(|profile| profile.mean_words > PROSE_WORDS) {
        Role::Prose
    } else {
        Role::Detail
    }
}

/// `12.5`, `$1,299.00` or `1.299,00 €`.
pub fn amount(cell: &str, decimal_mark: Option<char>) -> Option<f32> {
    let digits = cell.trim_matches(|sign: char| "$€£¥ ".contains(sign));
    let has_decimal_comma = digits.rfind(',').is_some_and(|comma| match digits.rfind('.') {
        Some(point) => point < comma,
        None => digits.len() - comma != 4,
    });
    // Only a mark before three digits can be read in two ways.
    let is_in_doubt = digits.rfind(['.', ',']).is_some_and(|mark| digits.len() - mark == 4);
    let has_decimal_comma = decimal_mark.filter(|_| is_in_doubt).map_or(has_decimal_comma, |mark| mark == ',');
    let plain = if has_decimal_comma { digits.replace('.', "").replace(',', ".") } else { digits.replace(',', "") };
    plain.parse().ok().filter(|number: &f32| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_in_either_style() {
        let read = ["12.5", "$1,299.00", "1.299,00 €", "4,5", "1,299", "nan", "12 V"].map(|it| amount(it, None));
        assert_eq!(read, [Some(12.5), Some(1299.0), Some(1299.0), Some(4.5), Some(1299.0), None, None]);
        assert_eq!(["1,299", "1.299", "12.5"].map(|it| amount(it, Some(','))), [1.299, 1299.0, 12.5].map(Some));
    }

    #[test]
    fn the_title_need_not_come_first() {
        let prose = "a long text that goes on and on about all that this thing can do for you";
        let columns = [["acme", "acme"], ["steel claw hammer", "oak folding rule"], [prose, ""], ["9.50", "3"]];
        let rows = Table { ids: vec!["1", "2"], columns: columns.map(Vec::from).into(), ..Table::default() };
        let tables = Tables { fields: vec![String::new(); 4], rows, ..Tables::default() };
        assert_eq!(roles(&tables), [Role::Detail, Role::Title, Role::Prose, Role::Amount]);
    }
}
