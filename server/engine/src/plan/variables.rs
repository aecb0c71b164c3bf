//! Which variables a DSA uses.

use std::collections::BTreeMap;

use arrow::array::Array;
use lenswork_tables::{names, text::as_text};

use super::{Arguments, Node, Plan};
use crate::{
    dsa::{Dsa, Variable, VariableKey, is_identifier},
    project::Declarations,
    yaml::Document,
};

pub struct Used {
    pub variable: Variable,
    /// The steps that may set it.
    pub setters: Vec<usize>,
}

impl Used {
    pub fn is_written(&self) -> bool {
        !self.setters.is_empty()
    }
}

/// Its own, those of the project that it names, and those that only its steps set, which end with the job.
pub fn resolve(nodes: &[Node], dsa: &Dsa, declared: &Declarations, document: &mut Document) -> BTreeMap<String, Used> {
    let named = || nodes.iter().flat_map(|node| node.needs.variables.iter().map(move |named| (node, named)));
    let mentions = |word: &str| nodes.iter().any(|node| node.needs.mentions(word));
    let is_named = |name: &str| mentions(name) || named().any(|(_, named)| named.name == name);
    let lacking = |variable: &Variable| {
        let lacks = |param: &&String| dsa.params.get(*param).is_none_or(|param| param.computed(None).is_some());
        let param = variable.per.iter().find(lacks)?;
        Some(format!(
            "has a value for each `{param}`, which must be a parameter of this DSA without an expression as its default"
        ))
    };
    let mut variables: Declarations = dsa.variables.clone().into_iter().collect();
    for (name, variable) in &dsa.variables {
        variable.check(name, document);
        if dsa.params.contains_key(name) {
            document.report(&["variables", name], format!("`{name}` is already a parameter"));
        }
        lacking(variable)
            .into_iter()
            .for_each(|cause| document.report(&["variables", name, "per"], format!("`{name}` {cause}")));
    }
    // These two can be given any name.
    let wants_all = mentions("Env") || mentions("ctvariable");
    for (name, variable) in
        declared.iter().filter(|(name, _)| !dsa.params.contains_key(*name) && !dsa.variables.contains_key(*name))
    {
        match lacking(variable) {
            Some(cause) if is_named(name) => {
                document.report(&["params"], format!("the project's variable `{name}` {cause}"))
            }
            None if wants_all || is_named(name) => _ = variables.insert(name.clone(), variable.clone()),
            _ => {}
        }
    }
    for (_, named) in
        named().filter(|(_, named)| named.is_set && !named.must_be_declared && !dsa.params.contains_key(&named.name))
    {
        variables.entry(named.name.clone()).or_insert_with(|| Variable { lasting: false, ..Variable::default() });
    }
    for (node, named) in named() {
        let (name, path) = (&named.name, [vec!["steps".to_owned(), node.name.clone()], named.path.clone()].concat());
        match (dsa.params.contains_key(name), named.is_set) {
            _ if !is_identifier(name) => document.report(&path, "a variable's name is made of letters, digits and `_`"),
            (true, true) => document.report(&path, format!("`{name}` is a parameter, which no step can set")),
            (false, true) if named.must_be_declared && !variables.contains_key(name) => {
                document.report(
                    &path,
                    format!("there is no variable `{name}`; declare it under `variables`, so that it lasts"),
                );
            }
            (false, false) if !variables.contains_key(name) => {
                document
                    .report(&path, format!("there is no variable `{name}`; {}", names::hint(name, variables.keys())));
            }
            _ => {}
        }
    }
    let used = variables.into_iter().map(|(name, variable)| {
        // A script may have the name from another step, or put it together.
        let is_within_reach = mentions(&name) || dsa.variables.contains_key(&name);
        let may_set = |node: &Node| {
            is_within_reach && node.needs.mentions("ctvariable")
                || node.needs.variables.iter().any(|named| named.is_set && named.name == name)
        };
        let setters = (0..nodes.len()).filter(|step| may_set(&nodes[*step])).collect();
        (name, Used { variable, setters })
    });
    used.collect()
}

impl Plan {
    /// Each of `params` with its value.
    pub(super) fn per<'a>(
        &'a self,
        params: &'a [String],
        arguments: &'a Arguments,
    ) -> impl Iterator<Item = (String, String)> {
        params.iter().map(|param| {
            let value =
                self.params.get_index_of(param).and_then(|at| as_text(&arguments.params[at].to_array().ok()?).ok());
            (
                param.clone(),
                value.filter(|value| value.is_valid(0)).map_or(String::new(), |value| value.value(0).to_owned()),
            )
        })
    }

    pub(crate) fn variable_key(&self, name: &str, arguments: &Arguments) -> VariableKey {
        VariableKey { name: name.to_owned(), per: self.per(&self.variables[name].variable.per, arguments).collect() }
    }

    /// The names of the lasting variables and the marks that its own steps may set.
    pub(crate) fn written_names(&self) -> impl Iterator<Item = String> {
        let written = self.variables.iter().filter(|(_, used)| used.is_written() && used.variable.lasting);
        written.map(|(name, _)| name.clone()).chain(self.increments.iter().map(|increment| self.mark_name(increment)))
    }

    /// The same for its children, which may set any of their values.
    pub fn written_by_children(&self) -> impl Iterator<Item = String> {
        self.descendants.iter().flat_map(|plan| plan.written_names())
    }

    /// The lasting variables that a job may set. No two jobs that share one of them run at once.
    pub fn written_variables(&self, arguments: &Arguments) -> Vec<VariableKey> {
        let written = self.variables.iter().filter(|(_, used)| used.is_written() && used.variable.lasting);
        let marks = self.increments.iter().map(|increment| self.mark_key(increment, arguments));
        written.map(|(name, _)| self.variable_key(name, arguments)).chain(marks).collect()
    }
}
