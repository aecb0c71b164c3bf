//! The fixed weighing of evidence, which needs no labels. A model starts from it.

use crate::{
    conflict,
    corpus::CODE_HOLDERS,
    evidence::{Evidence, Finding, Tally, relative_gap},
    fields::Role,
    probability,
    text::Sort,
};

/// A pair with a sign of being two variants of one product stays below these, however much else agrees. One word for
/// another may be a synonym, which a person can judge; one number for another seldom is.
const WITH_OTHER_WORD: f32 = -0.7;
const WITH_OTHER_NUMBER: f32 = -1.7;
/// Above such a ceiling, only this share of the evidence counts, which keeps the pairs in their order.
const ABOVE_CEILING: f32 = 0.07;
/// From this [`crate::corpus::Corpus::variant_share`] on, a word is taken to name a variant.
pub const VARIANT_SHARE: f32 = 0.1;
/// The most that a better rival takes from a pair.
const MOST_LOST_TO_RIVAL: f32 = 2.0;
const SAFE_FROM_RIVALS: f32 = 1.5;

fn sorted_shares(tallies: [Tally; 2]) -> [f32; 2] {
    let [a, b] = tallies.map(|tally| tally.share().unwrap_or(0.0));
    [a.min(b), a.max(b)]
}

pub fn both_miss_some(tallies: [Tally; 2]) -> bool {
    tallies.iter().all(|tally| tally.missing_count > 0.0)
}

/// From 0 to 1: how surely a code that both records have names just one thing. That of a package or a series does not.
pub fn identifying_code(evidence: &Evidence<'_>) -> f32 {
    let shared = evidence.findings.iter().flatten().filter(|it| it.is_code() && it.credit == 1.0);
    let rarity = |code: &Finding| (CODE_HOLDERS / evidence.corpus.count(code.token.word) as f32).min(1.0).powi(2);
    shared.map(|code| code.weight * rarity(code)).fold(0.0, f32::max)
}

/// The weights are round numbers near those of a logistic regression on product data from several sources.
pub fn log_odds(evidence: &Evidence<'_>) -> f32 {
    let words = evidence.tally(|it| it.token.is_wording() && it.token.is_first);
    let titles = evidence.tally(Finding::is_title_word);
    let numbers = evidence.tally(|it| it.token.sort == Sort::Number);
    let quantities = evidence.tally(|it| it.token.sort == Sort::Quantity && it.token.is_first);
    let ([lesser_share, greater_share], [_, title_share]) = (sorted_shares(words), sorted_shares(titles));
    let code = identifying_code(evidence);
    let agreed_attributes = conflict::shared_attributes(evidence.records()).count() as f32;
    let agreed_values = (quantities[0].count - quantities[0].missing_count).max(agreed_attributes);
    let weighed = [
        (3.5, lesser_share),
        (2.0, greater_share),
        (3.0, title_share),
        (2.0, evidence.overlap.similarity()),
        (3.3, code),
        (0.6, if evidence.conflicts.is_empty() { agreed_values.min(3.0) } else { 0.0 }),
        (-0.3, (quantities[0].missing_count + quantities[1].missing_count).min(5.0)),
        (-1.5, f32::from(both_miss_some(evidence.tally(Finding::is_code)))),
        (-1.0, f32::from(both_miss_some(numbers))),
        (-1.0, evidence.conflicts.len() as f32),
        (-2.5, evidence.amounts().flatten().map(relative_gap).fold(0.0, f32::max)),
    ];
    let log_odds = weighed.iter().map(|(weight, value)| weight * value).sum::<f32>() - 6.8;

    // Sources word one thing differently, so a code that both have excuses much. But not where all else is the same.
    let (is_excused, is_nearly_same) = (code > 0.5, lesser_share > 0.75);
    let is_swap = |tallies: [Tally; 2]| tallies.iter().all(|tally| tally.missing_count == 1.0);
    let compared = evidence.tally(Finding::is_compared_word);
    let compared_titles = evidence.tally(|it| it.is_compared_word() && it.is_title_word());
    let title_numbers = evidence.tally(|it| it.token.sort == Sort::Number && it.token.role == Role::Title);
    let has_other_number =
        both_miss_some(title_numbers) || both_miss_some(numbers) && (is_nearly_same || is_swap(words));
    // A source's own stock number does not stand in a word's place.
    let stock_numbers = evidence.tally(|it| it.is_missing() && it.token.is_wording() && evidence.is_stock_number(it));
    let is_word_swap = |tallies| is_swap(tallies) && (stock_numbers[0].count > 0.0) == (stock_numbers[1].count > 0.0);
    let has_other_word =
        is_word_swap(compared_titles) || evidence.lone_variants().iter().all(|share| *share >= VARIANT_SHARE);
    let ceiling = if has_other_number && (!is_excused || is_swap(words)) {
        WITH_OTHER_NUMBER
    } else if is_word_swap(compared)
        || has_other_word && !is_excused
        || has_other_number && is_nearly_same
        || evidence.conflicts.iter().any(conflict::Conflict::is_of_attribute)
    {
        WITH_OTHER_WORD
    } else {
        return log_odds;
    };
    below(ceiling, log_odds)
}

pub fn below(ceiling: f32, log_odds: f32) -> f32 {
    log_odds.min(ceiling + ABOVE_CEILING * (log_odds - ceiling))
}

/// Between two tables. `leads` are those of [`crate::rivals::leads`].
pub fn among_rivals(log_odds: f32, leads: [f32; 2]) -> f32 {
    let lost: f32 = leads.iter().map(|lead| lead.clamp(-MOST_LOST_TO_RIVAL, 0.0)).sum();
    // Two rows may well be the same thing as a third, so a pair that is strong by itself loses little.
    log_odds + lost * probability(SAFE_FROM_RIVALS - log_odds)
}
