//! What a DSA writes for a `match` step.

use indexmap::IndexMap;
use lenswork_matching::{Bands, MOST_FIELDS, Model, Survivor};
use lenswork_tables::names;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{dsa::Names, problem::Mistakes, steps::refuse_repeats};

/// The `match` step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Match")]
pub struct MatchConfig {
    /// The `STEP` or `STEP.PORT` in whose rows each row's counterpart is sought. Without it, among the rows themselves.
    pub against: Option<String>,
    /// The fields to compare: a list, or `{FIELD: REFERENCE_FIELD}` where the names differ. By default the model's.
    fields: Option<Compared>,
    /// The field that tells the rows apart, `id` by default. A row never matches its own.
    id: Option<String>,
    /// The reference's `id`, if it has another name.
    against_id: Option<String>,
    /// What `lenswork match learn` has made: its path under `matchers/`. Without one, fixed rules give the scores.
    pub model: Option<String>,
    /// Whether the `attributes` of a `lens` step are compared too, where both sides have them. By default they are.
    attributes: Option<bool>,
    /// The score from which a row is a duplicate, 0.7 by default.
    duplicate_from: Option<f64>,
    /// The score from which a row is doubtful, 0.3 by default. None is, if this equals `duplicate_from`.
    doubtful_from: Option<f64>,
    /// Which row of a cluster stays: the `first` (the default), the `last`, or the `fullest`.
    survivor: Option<Survivor>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a field, a list of fields, or {FIELD: REFERENCE_FIELD}")]
enum Compared {
    Same(Names),
    Pairs(IndexMap<String, String>),
}

/// What one side calls its id and the compared fields.
pub struct FieldNames {
    pub id: String,
    pub fields: Vec<String>,
}

impl MatchConfig {
    pub(super) fn compares_attributes(&self) -> bool {
        self.attributes.unwrap_or(true)
    }

    /// Of the rows and of the reference, in the model's order.
    pub(super) fn names(&self, model: Option<&Model>, mistakes: &mut Mistakes) -> [FieldNames; 2] {
        let same = |name: &str| (name.to_owned(), name.to_owned());
        let mut pairs: Vec<(String, String)> = match &self.fields {
            Some(Compared::Same(names)) => names.iter().map(|name| same(name)).collect(),
            Some(Compared::Pairs(pairs)) => pairs.clone().into_iter().collect(),
            None => model.into_iter().flat_map(Model::fields).map(same).collect(),
        };
        refuse_repeats(pairs.iter().map(|(name, _)| name), |_, _, message| mistakes.add(&["fields"], message));
        match model {
            Some(model) if model.fields().len() != pairs.len() => {
                let learned = names::list(model.fields());
                mistakes.add(
                    &["fields"],
                    format!("the model compares {learned}; name a field for each, or leave `fields` out"),
                );
            }
            Some(model) => model.arrange(&mut pairs),
            None if self.model.is_none() && !(1..=MOST_FIELDS).contains(&pairs.len()) => {
                mistakes.add(&["fields"], format!("name from 1 to {MOST_FIELDS} `fields` to compare"));
            }
            _ => {}
        }
        if self.against.is_none() && (self.against_id.is_some() || pairs.iter().any(|(own, other)| own != other)) {
            let key = if self.against_id.is_some() { "against_id" } else { "fields" };
            mistakes.add(&[key], "this names a field of the reference, but there is no `against`");
        }
        let id = self.id.clone().unwrap_or_else(|| "id".to_owned());
        let (fields, of_reference) = pairs.into_iter().unzip();
        let reference = FieldNames { id: self.against_id.clone().unwrap_or_else(|| id.clone()), fields: of_reference };
        [FieldNames { id, fields }, reference]
    }

    pub(super) fn bands(&self, mistakes: &mut Mistakes) -> Bands {
        for (key, score) in [("duplicate_from", self.duplicate_from), ("doubtful_from", self.doubtful_from)] {
            if score.is_some_and(|score| !(score > 0.0 && score <= 1.0)) {
                mistakes.add(&[key], "a threshold is above 0 and at most 1");
            }
        }
        let duplicate = self.duplicate_from.unwrap_or(Bands::default().duplicate);
        let doubtful = self.doubtful_from.unwrap_or(Bands::default().doubtful.min(duplicate));
        if doubtful > duplicate {
            mistakes.add(&["doubtful_from"], format!("this must not be above `duplicate_from`, which is {duplicate}"));
        }
        Bands { doubtful, duplicate }
    }

    pub(super) fn survivor(&self, mistakes: &mut Mistakes) -> Survivor {
        if self.survivor.is_some() && self.against.is_some() {
            mistakes.add(&["survivor"], "with `against` there are no clusters, and so no survivors");
        }
        self.survivor.unwrap_or_default()
    }
}
