//! What becomes of each row: it is new, a duplicate, or one for a person to judge.

use crate::{Clusters, DOUBTFUL_SCORE, Link, Matcher, Result, SURE_SCORE, Survivor};

/// The scores from which a row is doubtful, and a duplicate.
#[derive(Clone, Copy, Debug)]
pub struct Bands {
    pub doubtful: f64,
    pub duplicate: f64,
}

impl Default for Bands {
    fn default() -> Self {
        Self { doubtful: DOUBTFUL_SCORE, duplicate: SURE_SCORE }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    New,
    Duplicate(Link),
    Doubtful(Link),
}

impl Verdict {
    pub fn link(&self) -> Option<&Link> {
        match self {
            Self::New => None,
            Self::Duplicate(link) | Self::Doubtful(link) => Some(link),
        }
    }
}

pub struct Verdicts {
    pub of_rows: Vec<Verdict>,
    /// Only within one table.
    pub clusters: Option<Clusters>,
}

impl Matcher<'_> {
    pub fn verdicts(&self, bands: Bands, survivor: Survivor) -> Result<Verdicts> {
        if self.corpus.is_one_table() {
            return self.verdicts_within(bands, survivor);
        }
        let verdict = |best: Vec<Link>| match best.first() {
            Some(link) if link.score >= bands.duplicate => Verdict::Duplicate(*link),
            Some(link) if link.score >= bands.doubtful => Verdict::Doubtful(*link),
            _ => Verdict::New,
        };
        Ok(Verdicts { of_rows: self.links(1)?.into_iter().map(verdict).collect(), clusters: None })
    }

    /// Of two rows in doubt, only the one that would not survive is doubtful, so that a person sees the pair once.
    fn verdicts_within(&self, bands: Bands, survivor: Survivor) -> Result<Verdicts> {
        let clusters = self.clusters(bands.duplicate, bands.doubtful, survivor)?;
        let (survivors, mut of_rows) = (&clusters.survivors, vec![Verdict::New; clusters.survivors.len()]);
        let mut offer = |link: Link, verdict: fn(Link) -> Verdict| {
            if of_rows[link.row].link().is_none_or(|known| known.score < link.score) {
                of_rows[link.row] = verdict(link);
            }
        };
        for link in &clusters.links {
            let reversed = Link { row: link.counterpart, counterpart: link.row, ..*link };
            if clusters.are_together(link) {
                let of_duplicates = [*link, reversed].into_iter().filter(|link| survivors[link.row] != link.row);
                of_duplicates.for_each(|link| offer(link, Verdict::Duplicate));
            } else if survivors[link.row] == link.row {
                offer(*link, Verdict::Doubtful);
            }
        }
        // The survivor is the counterpart that people expect, if it is a match by itself.
        for verdict in &mut of_rows {
            if let Verdict::Duplicate(link) = verdict
                && link.counterpart != survivors[link.row]
                && let direct = self.score(link.row, survivors[link.row])
                && direct.score >= bands.duplicate
            {
                *link = direct;
            }
        }
        Ok(Verdicts { of_rows, clusters: Some(clusters) })
    }
}
