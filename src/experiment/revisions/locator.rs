//! Finds the files of a solver that runs in a checkout. Each name gets the checkout's folder before
//! it, so the experiment's list of inputs has the files of every revision.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Checkout, FileLocator, FunctionInfo, InputFile, Invalid};
use crate::older_formats::{Calling, Tracking};
use crate::secrets::Secrets;

pub struct InCheckout<'a> {
    of_experiment: &'a mut dyn FileLocator,
    checkout: Checkout,
    /// The whole path of the folder in which trials run.
    folder: PathBuf,
}

impl<'a> InCheckout<'a> {
    pub fn new(of_experiment: &'a mut dyn FileLocator, checkout: Checkout) -> Self {
        let folder = of_experiment.folder().join(&checkout.folder).components().collect();
        Self { of_experiment, checkout, folder }
    }

    fn whole_name(&self, name: &str) -> String {
        let path: PathBuf = self.checkout.folder.join(name).components().collect();
        path.to_string_lossy().into_owned()
    }
}

impl FileLocator for InCheckout<'_> {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn checkout(&self) -> Option<(&Checkout, &Path)> {
        Some((&self.checkout, self.of_experiment.folder()))
    }

    fn tracking(&self) -> Tracking {
        self.of_experiment.tracking()
    }

    fn calling(&self) -> Calling {
        self.of_experiment.calling()
    }

    fn secrets(&self) -> Arc<Secrets> {
        self.of_experiment.secrets()
    }

    fn function(
        &mut self,
        key: &str,
        probe: &mut dyn FnMut() -> Result<FunctionInfo, Invalid>,
    ) -> Result<Arc<FunctionInfo>, Invalid> {
        self.of_experiment.function(&format!("{key} in {}", self.checkout.top.display()), probe)
    }

    fn class_facts(
        &mut self,
        key: &str,
        examine: &mut dyn FnMut() -> Result<serde_json::Value, Invalid>,
    ) -> Result<Arc<serde_json::Value>, Invalid> {
        self.of_experiment.class_facts(key, examine)
    }

    /// A bare name is looked for in the checkout first. PATH may lead to the working tree, or to a
    /// copy of the program that was installed from there.
    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        if self.checkout.commit.is_none() {
            return self.of_experiment.program(name);
        }
        let in_checkout = self.of_experiment.program(&self.whole_name(name));
        if name.contains('/') {
            return in_checkout.map_err(|_| {
                let advice = "have `build` make it, or list it under `files` if all revisions are to share it";
                format!("this revision has no program `{name}` that can run; {advice}")
            });
        }
        let on_path = in_checkout.or_else(|_| self.of_experiment.program(name))?;
        let working_tree = self.of_experiment.folder().join(&self.checkout.working_tree);
        let working_tree = working_tree.canonicalize().unwrap_or(working_tree);
        let counterpart =
            on_path.path.strip_prefix(working_tree).map(|inner| self.checkout.top.join(inner));
        let counterpart =
            counterpart.ok().and_then(|path| self.of_experiment.program(path.to_str()?).ok());
        Ok(counterpart.unwrap_or(on_path))
    }

    fn file(&mut self, name: &str) -> Option<Arc<InputFile>> {
        self.of_experiment.file(&self.whole_name(name))
    }

    /// The commit covers the modules of a checkout.
    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>> {
        match self.checkout.commit {
            Some(_) => Vec::new(),
            None => self.of_experiment.python_module(name, subfolders),
        }
    }
}
