//! A mixed load: pure jobs of all sizes, loads, children with side effects, and jobs that count in a variable.

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::{Project, api, options};

const PURE: &str = "
  twice: {map: {n: n * 2}}
  rows: {output: all}
  sums: {from: [twice, twice], output: [n]}";
const LOADING: &str = "
  save: {load: {connection: db, table: saved}}";
const PARENT: &str = "
  each: {run: {dsa: loading, group: {rows: 4}}}";
const COUNTING: &str = "
  count: {variable: {name: RUNS, increment: 1}}
variables: {RUNS: {type: integer, default: 0}}";

pub fn seeded(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_be_bytes().repeat(4))
}

/// `keys` are for each DSA.
pub fn mixed_project(settings: &str, keys: &str) -> Project {
    let project = Project::new(&[("lenswork.yaml", &format!("min_free_disk_mb: 0\n{settings}"))]);
    for (name, steps) in [("pure", PURE), ("loading", LOADING), ("parent", PARENT), ("counting", COUNTING)] {
        project.write(
            &format!("dsas/{name}.yaml"),
            format!("{keys}\ninput: {{fields: [tag, {{n: integer}}]}}\nsteps:{steps}"),
        );
    }
    project
}

#[derive(Clone)]
pub struct Work {
    pub dsa: &'static str,
    /// In each row, and the request's id.
    pub tag: String,
    pub rows: usize,
}

impl Work {
    pub fn random(tag: String, random: &mut TestRng) -> Self {
        let kinds = [("pure", 10), ("pure", 10), ("pure", 10), ("pure", 1000), ("pure", 9000)];
        let kinds =
            [kinds, [("pure", 10), ("loading", 10), ("loading", 3000), ("parent", 10), ("counting", 2)]].concat();
        let (dsa, most) = kinds[random.next_u32() as usize % kinds.len()];
        Self { dsa, tag, rows: random.next_u32() as usize % most }
    }

    pub fn request(&self) -> api::StartArrRequest {
        let options =
            api::JobOptions { request_id: self.tag.clone(), priority: (self.rows % 4) as i32, ..options(self.dsa) };
        api::StartArrRequest {
            options: Some(options),
            lines: (0..self.rows).map(|n| format!("{}\t{n}", self.tag)).collect(),
        }
    }
}
