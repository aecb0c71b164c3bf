//! Lasting variables belong to the project, whichever of its files declares them.

use std::{collections::BTreeMap, sync::Arc};

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Environment, SETTINGS_FILE};
use crate::{Problem, SourceFile, dsa::Variable, yaml::Document};

pub type Declarations = BTreeMap<String, Variable>;

#[derive(Deserialize)]
struct Declaring {
    #[serde(default)]
    variables: IndexMap<String, Variable>,
}

/// The first declaration of each. A DSA that declares one again may give it a default of its own.
pub fn declared<'a>(
    environment: &Environment,
    dsas: impl Iterator<Item = &'a Arc<SourceFile>>,
    problems: &mut Vec<Problem>,
) -> Declarations {
    let of_settings =
        environment.settings.variables.iter().map(|(name, it)| (name.clone(), (it.clone(), SETTINGS_FILE)));
    let mut declared: BTreeMap<String, (Variable, &str)> = of_settings.collect();
    for file in dsas.filter(|file| file.text.contains("variables")) {
        let variables = Document::read::<Declaring>(file).1.into_iter().flat_map(|declaring| declaring.variables);
        for (name, variable) in variables.filter(|(_, variable)| variable.lasting) {
            let (first, path) = declared.entry(name.clone()).or_insert_with(|| (variable.clone(), &file.path));
            if (first.kind, &first.per) != (variable.kind, &variable.per) {
                let message = format!(
                    "{path} declares `{name}` with another `type` or `per`; a name is one variable in all DSAs"
                );
                problems.push(crate::yaml::problem_in(file, &["variables".to_owned(), name], None, message));
            }
        }
    }
    declared.into_iter().map(|(name, (variable, _))| (name, variable)).collect()
}
