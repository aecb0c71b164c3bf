//! What has been learned, and what it makes of a text.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{
    Hint, calibration::Curve, classifier::Classifier, familiarity::Familiarity, normalizer::Normalizer,
    rewriter::Rewriter, tagger::Tagger,
};

/// How likely an attribute's first value must be, and each further one.
const FIRST: f32 = 0.2;
const FURTHER: f32 = 0.3;

/// Each part has the curve that calibrates it.
#[derive(Default, Serialize, Deserialize)]
pub struct Model {
    pub(crate) classifier: Option<Classifier>,
    /// If all examples had the same.
    pub(crate) only_category: Option<String>,
    pub(crate) tagger: Option<Tagger>,
    /// By the attribute's place in the tagger.
    pub(crate) normalizers: BTreeMap<usize, Normalizer>,
    pub(crate) rewriter: Option<Rewriter>,
    /// For the category, the attributes and the rewritten text.
    pub(crate) curves: [Curve; 3],
    pub(crate) familiarity: Familiarity,
}

#[derive(Default)]
pub struct Opinion<'a> {
    pub category: Option<&'a str>,
    /// Those of one attribute stand together, the best first.
    pub values: Vec<Finding<'a>>,
    pub rewritten: Option<String>,
    /// For the category, the attributes and the rewritten text: how likely it is to be all right, if the model has made it.
    pub chances: [Option<f32>; 3],
    /// 1 for a text like the examples, of which alone the chances hold, and down to 0 for one with none of their words.
    pub likeness: f32,
    /// The runs of letters that no example has had, in order.
    pub unknown: Vec<Range<usize>>,
}

pub struct Finding<'a> {
    pub attribute: &'a str,
    pub bytes: Range<usize>,
    pub standard: Option<String>,
    pub confidence: f32,
}

impl Finding<'_> {
    pub fn value<'a>(&'a self, text: &'a str) -> &'a str {
        self.standard.as_deref().unwrap_or_else(|| &text[self.bytes.clone()])
    }
}

impl Model {
    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        self.tagger.iter().flat_map(|tagger| &tagger.attributes).map(String::as_str)
    }

    pub fn categories(&self) -> impl Iterator<Item = &str> {
        self.classifier.iter().flat_map(Classifier::categories).chain(self.only_category.as_deref())
    }

    /// `known` is the text's category, or a level above it, or empty. `fixed` says what a word is rewritten to, where a
    /// rule knows.
    pub fn read(&self, text: &str, hints: &[Hint], known: &str, fixed: impl Fn(&str) -> Option<String>) -> Opinion<'_> {
        let mut opinion = self.read_uncalibrated(text, hints, known, fixed);
        let chances = opinion.chances.iter_mut().zip(&self.curves);
        chances.for_each(|(chance, curve)| *chance = chance.map(|confidence| curve.share(confidence)));
        let (unknown, share) = self.familiarity.read(text, hints);
        Opinion { likeness: self.familiarity.likeness(share), unknown, ..opinion }
    }

    pub(crate) fn read_uncalibrated(
        &self,
        text: &str,
        hints: &[Hint],
        known: &str,
        fixed: impl Fn(&str) -> Option<String>,
    ) -> Opinion<'_> {
        let given = self.categories().find(|category| !known.is_empty() && category.eq_ignore_ascii_case(known));
        let mut opinion = Opinion { category: given.or(self.only_category.as_deref()), ..Opinion::default() };
        if let Some(classifier) = self.classifier.as_ref().filter(|_| given.is_none()) {
            let (category, confidence) = classifier.classify(text, hints, known).unzip();
            (opinion.category, opinion.chances[0]) = (category, Some(confidence.unwrap_or(0.0)));
        }
        let tag = |tagger: &Tagger| tagger.tag(text, hints, opinion.category.unwrap_or_default());
        if let Some((tagger, candidates)) = self.tagger.as_ref().and_then(|tagger| Some((tagger, tag(tagger)?))) {
            let mut confidence = 1.0;
            for rivals in candidates.chunk_by(|one, other| one.attribute == other.attribute) {
                let (first, best) = (opinion.values.len(), rivals[0].confidence);
                let is_answered = best > FIRST;
                confidence *= if is_answered { best.sqrt() } else { 1.0 - best };
                for rival in rivals
                    .iter()
                    .enumerate()
                    .filter(|(at, it)| if *at == 0 { is_answered } else { it.confidence > FURTHER })
                    .map(|it| it.1)
                {
                    let standard =
                        self.normalizers.get(&rival.attribute).and_then(|it| it.normalize(&text[rival.bytes.clone()]));
                    let new = Finding {
                        attribute: &tagger.attributes[rival.attribute],
                        bytes: rival.bytes.clone(),
                        standard,
                        confidence: rival.confidence,
                    };
                    let is_apart = |it: &Finding<'_>| {
                        (it.bytes.end <= new.bytes.start || new.bytes.end <= it.bytes.start)
                            && it.value(text) != new.value(text)
                    };
                    opinion.values.extend(opinion.values[first..].iter().all(is_apart).then_some(new));
                }
            }
            opinion.chances[1] = Some(if opinion.values.is_empty() { 0.0 } else { confidence });
        }
        (opinion.rewritten, opinion.chances[2]) = self.rewriter.as_ref().map(|it| it.rewrite(text, fixed)).unzip();
        opinion
    }
}
