//! The `external` problem, which only the user's commands and Python functions understand.
//!
//! trialgrid hands such a program an instance (a file's path or just a name) and parameters, and
//! takes the cost that it reports on trust. An experiment that lists neither files nor names gets
//! one instance, called `default`.

use std::collections::HashSet;

use crate::model::{
    Goal, Impact, Instance, Invalid, Kind, Param, Params, Problem, ProblemForPrograms, Reply,
    Status, Value, minimised_cost,
};

/// One instance of the user's problem.
pub struct External {
    /// The instance's path or name, and a text that identifies its content. `None` for the default
    /// instance.
    source: Option<(String, String)>,
    /// The problem's `params` table, which is passed on to the programs.
    params: Vec<(String, Value)>,
    maximize: bool,
    /// The cost at which a trial counts as solved.
    target: Option<f64>,
}

impl Problem for External {
    const KIND: &'static str = "external";
    const ABOUT: &'static str = "your own problem, for commands and Python functions";

    /// A solution is represented by the cost that the program reported.
    type Solution = f64;
    type Cost = f64;

    fn params() -> Vec<Param> {
        vec![
            Param::new("files", Kind::Files, "one file for each instance; {instance} is its path"),
            Param::new("names", Kind::Names, "instances without a file; {instance} is the name")
                .without("files"),
            Param::new("params", Kind::Table, "values for its solvers; arrays are axes"),
            // Neither `maximize` nor `target` is passed to a command, so a change to them is
            // *harmless*: it cannot alter what a stored trial has reported. They only affect the
            // instance number that a command gets under the calling convention of the tuner irace.
            Param::new("maximize", Kind::Bool, "a higher cost is better")
                .default(false)
                .impact(Impact::Harmless),
            Param::target().impact(Impact::Harmless),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let instance = |name: &str, source| {
            let problem = Self {
                source,
                params: params.entries("params"),
                maximize: params.flag("maximize"),
                target: params.number("target"),
            };
            Instance::new(name, problem)
        };
        let mut digests = HashSet::new();
        let mut instances = Vec::new();
        for file in params.files("files") {
            // An instance is identified by its content. If an earlier file has the same content,
            // the name is added to tell the two apart.
            let content = if digests.insert(&file.digest) {
                file.digest.clone()
            } else {
                format!("{} {}", file.digest, file.name)
            };
            instances.push(instance(&file.name, Some((file.name.clone(), content))));
        }
        for name in params.text("names").unwrap_or_default().lines() {
            if instances.iter().any(|earlier| earlier.name == name) {
                return Err(Invalid::new("names", format!("`{name}` comes twice; remove one")));
            }
            instances.push(instance(name, Some((name.to_owned(), format!("name {name}")))));
        }
        Ok(if instances.is_empty() { vec![instance("default", None)] } else { instances })
    }

    fn identity(&self) -> String {
        let target = self.target.map(f64::to_bits);
        serde_json::json!([self.seed_identity(), self.maximize, target]).to_string()
    }

    /// Leaves out `maximize` and `target`, so that changing them keeps the trials' seeds.
    fn seed_identity(&self) -> String {
        let shown = self.params.iter().map(|(name, value)| (name, value.to_string()));
        let params: Vec<_> = shown.collect();
        serde_json::json!([self.source.as_ref().map(|(_, content)| content), params]).to_string()
    }

    fn cost(&self, reported: &f64) -> f64 {
        minimised_cost(self, *reported)
    }

    fn target(&self) -> Option<f64> {
        self.target.map(|target| minimised_cost(self, target))
    }

    fn maximizes(&self) -> bool {
        self.maximize
    }

    fn describe(&self, reported: &f64) -> String {
        reported.to_string()
    }
}

impl ProblemForPrograms for External {
    const CHECKS_SOLUTIONS: bool = false;

    fn placeholders(&self) -> Vec<(String, String)> {
        let instance = self
            .source
            .iter()
            .map(|(path_or_name, _)| ("instance".to_owned(), path_or_name.clone()));
        instance
            .chain(self.params.iter().map(|(name, value)| (name.clone(), value.to_argument())))
            .collect()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        self.source.as_ref().map(|(path_or_name, _)| path_or_name.as_str().into())
    }

    fn own_params(&self) -> &[(String, Value)] {
        &self.params
    }

    fn read_solution(&self, _: &str) -> Result<f64, String> {
        Err("only its programs understand the solutions of an `external` problem".into())
    }

    /// Sets the reply's status by whether its cost reaches the target. The cost is not checked.
    fn judge(&self, _: Goal, reply: &mut Reply) -> Result<(), String> {
        if let (Some(target), Some(cost)) = (self.target, reply.cost) {
            let reached = if self.maximize { cost >= target } else { cost <= target };
            reply.status = match reply.status {
                _ if reached => Some(Status::Solved),
                // A run that ended normally short of the target is a failure, whatever it claims.
                None | Some(Status::Solved | Status::Finished) => Some(Status::Exhausted),
                other => other,
            };
        }
        Ok(())
    }
}
