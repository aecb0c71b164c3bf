//! Says in words what a score rests on.

use crate::{
    Clusters, Link, Matcher, Result,
    conflict::Conflict,
    doubt,
    evidence::{Evidence, Finding, relative_gap},
    fields::Role,
    rivals,
    spelling::FAINT,
    text::Sort,
    work::CHUNK,
};

const MOST_WORDS: usize = 4;
const SIDES: [&str; 2] = ["the first", "the second"];

impl Matcher<'_> {
    /// A link's row is "the first", and its counterpart "the second".
    pub fn reasons(&self, links: &[Link], clusters: Option<&Clusters>) -> Result<Vec<String>> {
        self.control.map("explaining", (links.len(), CHUNK), |place| {
            let link = &links[place];
            let is_kept_apart = clusters.is_some_and(|it| link.score >= it.joined && !it.are_together(link));
            self.reason(link) + if is_kept_apart { "; but other rows of their clusters differ" } else { "" }
        })
    }

    fn reason(&self, link: &Link) -> String {
        let corpus = &self.corpus;
        let pair = corpus.pair_of_rows(link.row, link.counterpart);
        match corpus.records_of(pair) {
            _ if self.tables.is_same_row(link.row, link.counterpart) => return "a row never matches itself".to_owned(),
            [a, b] if a.is_blank() || b.is_blank() => return "there is no text to compare".to_owned(),
            [a, b] if a.identity == b.identity && a.attributes.is_empty() => return "they read the same".to_owned(),
            [a, b] if a.identity == b.identity => return "the compared fields and the attributes agree".to_owned(),
            _ => {}
        }
        let own = corpus.record_of[0][link.row] as usize;
        let pair = if pair[0] == own { pair } else { [pair[1], pair[0]] };
        let evidence = Evidence::new(corpus, pair);
        let text = |word| corpus.vocabulary.text(word);
        let differs = |conflict: &Conflict| {
            let [one, other] = conflict.values.map(text);
            format!("{} differs: {one} against {other}", conflict.subject(corpus))
        };
        if let Some(veto) = self.judge.veto(corpus, &evidence.conflicts) {
            return differs(&veto);
        }

        let [a, b] = evidence.tally(|it| it.token.is_wording() && it.token.is_first);
        let share = (a.found_weight + b.found_weight) / (a.weight + b.weight).max(1e-6);
        let mut parts = vec![format!("{:.0}% of the words agree", 100.0 * share)];
        let is_shared_value = |it: &Finding| (it.is_code() || it.token.sort == Sort::Quantity) && !it.is_missing();
        parts.extend(weightiest(&evidence, 0, is_shared_value).map(|values| format!("both have {values}")));
        parts.extend(evidence.conflicts.iter().map(differs));
        for (side, name) in SIDES.iter().enumerate() {
            let lone = weightiest(&evidence, side, |it| it.token.is_wording() && it.credit <= FAINT);
            parts.extend(lone.map(|words| format!("only {name} has {words}")));
            let is_in_text = |word| evidence.findings[side].iter().any(|it| it.token.word == word);
            let is_told = |word| is_in_text(word) || evidence.conflicts.iter().any(|it| it.values[side] == word);
            let attributes = evidence.lone_attributes(side).filter(|(_, word)| !is_told(*word)).take(MOST_WORDS);
            parts.extend(attributes.map(|(key, word)| format!("only {name} has the {} {}", text(key), text(word))));
            let repeat = evidence.lone_repeats(side).next().filter(|_| doubt::has_other_repeat(&evidence));
            parts.extend(repeat.map(|word| format!("{name} repeats {}", text(word))));
        }
        let amount_fields = self.tables.fields.iter().zip(&corpus.roles).filter(|(_, role)| **role == Role::Amount);
        for ((name, _), amounts) in amount_fields.zip(evidence.amounts()) {
            let apart = amounts.filter(|amounts| relative_gap(*amounts) > 0.1);
            parts.extend(apart.map(|[one, other]| format!("{name} is {one} against {other}")));
        }
        if !corpus.is_one_table() {
            let alone = self.judge.listed_or_alone(corpus, &self.candidates, pair);
            let beaten = rivals::leads(&self.candidates, pair, alone).into_iter().zip(SIDES).filter(|it| it.0 < 0.0);
            parts.extend(beaten.map(|(_, name)| format!("{name} has a better candidate")));
        }
        parts.join("; ")
    }
}

/// In the order of the text.
fn weightiest(evidence: &Evidence<'_>, side: usize, is_wanted: impl Fn(&Finding) -> bool) -> Option<String> {
    let findings = evidence.findings[side].iter().filter(|finding| finding.token.is_first && is_wanted(finding));
    let mut findings: Vec<(usize, &Finding)> = findings.enumerate().collect();
    let more = findings.len().checked_sub(MOST_WORDS + 1).map(|left| format!(" and {} more", left + 1));
    findings.sort_by(|(_, a), (_, b)| b.weight.total_cmp(&a.weight));
    findings.truncate(MOST_WORDS);
    findings.sort_by_key(|(place, _)| *place);
    let words: Vec<&str> = findings.iter().map(|(_, finding)| evidence.text(finding)).collect();
    (!words.is_empty()).then(|| words.join(", ") + &more.unwrap_or_default())
}
