//! Turns a model's confidence into the share of right answers, as it was on texts that the model had not seen.

use serde::{Deserialize, Serialize};

/// Fewer would follow chance.
const FEWEST_PER_POINT: usize = 20;
const MOST_POINTS: usize = 40;

/// Points of confidence and share, both rising.
#[derive(Default, Serialize, Deserialize)]
pub struct Curve(Vec<(f32, f32)>);

impl Curve {
    /// Isotonic regression: neighbours that contradict each other are pooled.
    pub fn fit(mut answers: Vec<(f32, bool)>) -> Self {
        answers.sort_by(|one, other| one.0.total_cmp(&other.0));
        let points = (answers.len() / FEWEST_PER_POINT).clamp(1, MOST_POINTS);
        // The sum of the confidences, the right answers, and all answers.
        let mut pools: Vec<[f32; 3]> = Vec::new();
        for point in 0..points {
            let part = &answers[point * answers.len() / points..(point + 1) * answers.len() / points];
            let mut pool =
                [part.iter().map(|it| it.0).sum(), part.iter().filter(|it| it.1).count() as f32, part.len() as f32];
            while let Some(last) =
                pools.pop_if(|last| last[1] * pool[2] >= pool[1] * last[2] || last[0] * pool[2] >= pool[0] * last[2])
            {
                pool = std::array::from_fn(|at| pool[at] + last[at]);
            }
            pools.push(pool);
        }
        // A few right answers in a row are no certainty.
        let mut floor = 0.0_f32;
        let points = pools.into_iter().map(|[confidence, right, all]| {
            floor = floor.max((right + 0.5) / (all + 1.0));
            (confidence / all.max(1.0), floor)
        });
        Self(points.collect())
    }

    /// Below all that it has seen, the share falls with the confidence.
    pub fn share(&self, confidence: f32) -> f32 {
        let above = self.0.partition_point(|point| point.0 <= confidence);
        let (low, high) = (above.checked_sub(1).map_or((0.0, 0.0), |at| self.0[at]), self.0.get(above));
        high.map_or(low.1, |high| low.1 + (high.1 - low.1) * (confidence - low.0) / (high.0 - low.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overconfident_model_is_put_right() {
        let mut random = fastrand::Rng::with_seed(3);
        let answers = (0..20_000).map(|_| Some(random.f32()).map(|it| (it, random.f32() < it * it)).unwrap());
        let curve = Curve::fit(answers.collect());
        for tenth in 1..10 {
            let confidence = tenth as f32 / 10.0;
            assert!((curve.share(confidence) - confidence * confidence).abs() < 0.05, "at {confidence}");
        }
    }
}
