//! Which DSAs follow which: by `trigger: {job}`, and by `on_failure`.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Dsas, no_dsa};
use crate::{InputKind, Options, Plan, Problem, yaml::problem_in};

/// The fields of the row that `on_failure` gets.
pub const FAILURE_FIELDS: [&str; 4] = ["dsa", "job_id", "step", "error"];

/// For each DSA, those that its completed jobs start.
pub type Followers = BTreeMap<String, Vec<Arc<Plan>>>;

pub fn find(dsas: &Dsas, problems: &mut Vec<Problem>) -> Followers {
    let mut followers = Followers::new();
    let leader = |name: &str| dsas.get(name)?.as_ref().ok()?.starts.trigger.as_ref()?.job.as_deref();
    for plan in dsas.values().flatten() {
        let mut report = |path: &[&str], message| {
            let path: Vec<String> = path.iter().map(|key| (*key).to_owned()).collect();
            problems.push(problem_in(&plan.sources.dsa, &path, None, message));
        };
        if let Some(name) = leader(plan.name()) {
            let mut seen = BTreeSet::new();
            let mut above =
                std::iter::successors(Some(name), |name| leader(name)).take_while(|name| seen.insert(*name));
            if !dsas.contains_key(name) {
                report(&["trigger", "job"], no_dsa(name, dsas.keys()));
            } else if above.any(|name| name == plan.name()) {
                report(
                    &["trigger", "job"],
                    format!("`{name}` is started by this DSA in turn, so they would never end"),
                );
            } else {
                followers.entry(name.to_owned()).or_default().push(plan.clone());
            }
        }
        match plan.starts.on_failure.as_ref().map(|name| (name, dsas.get(name))) {
            Some((name, None)) => report(&["on_failure"], no_dsa(name, dsas.keys())),
            Some((name, Some(Ok(handler)))) => match (handler.arguments(&Options::default()), &handler.input) {
                (Err(cause), _) => report(&["on_failure"], format!("`{name}` could not start: {cause}")),
                (_, InputKind::Rows { fields, .. }) if fields.len() > FAILURE_FIELDS.len() => {
                    report(&["on_failure"], format!("`{name}` wants more fields than {}", FAILURE_FIELDS.join(", ")));
                }
                _ => {}
            },
            _ => {}
        }
    }
    followers
}
