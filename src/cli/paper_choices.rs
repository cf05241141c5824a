//! The flags that choose the labels, the names of metrics and the columns in LaTeX output. Each
//! stands for a key of an experiment's `[paper]` table, and takes precedence over it.

use clap::Args;

use crate::experiment::{ColumnChoice, MetricTitle, PaperSettings};

#[derive(Args)]
pub struct PaperChoiceFlags {
    /// What sets the LaTeX labels apart from another study's [default: the study's name]
    #[arg(long, value_name = "WORD", value_parser = PaperSettings::valid_prefix)]
    label_prefix: Option<String>,
    /// What LaTeX tables and figures call a metric, as in cost="tour length"
    #[arg(long, value_name = "METRIC=NAME", value_parser = parse_name)]
    metric_name: Vec<MetricTitle>,
    /// The columns of a kind of LaTeX table, as in instances=mean,gap
    #[arg(long, value_name = "TABLE=COLUMNS", value_parser = parse_columns)]
    table_columns: Vec<ColumnChoice>,
}

impl PaperChoiceFlags {
    /// The name of one of these flags that was given, if any was.
    pub fn given(&self) -> Option<&'static str> {
        let flags = [
            ("--label-prefix", self.label_prefix.is_some()),
            ("--metric-name", !self.metric_name.is_empty()),
            ("--table-columns", !self.table_columns.is_empty()),
        ];
        flags.into_iter().find(|(_, is_given)| *is_given).map(|(flag, _)| flag)
    }

    pub fn settings(&self) -> PaperSettings {
        PaperSettings {
            prefix: self.label_prefix.clone(),
            names: self.metric_name.clone(),
            columns: self.table_columns.clone(),
        }
    }
}

/// Reads a text in quotes or a list of them, which is how the Python package passes values.
fn toml_texts(value: &str) -> Option<Vec<String>> {
    match value.parse::<toml_edit::Value>().ok()? {
        toml_edit::Value::Array(items) => {
            items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        }
        single => Some(vec![single.as_str()?.to_owned()]),
    }
}

fn parse_name(text: &str) -> Result<MetricTitle, String> {
    let (metric, title) =
        text.split_once('=').ok_or("write a metric and its name, as in cost=length")?;
    let quoted = toml_texts(title).filter(|_| title.starts_with(['"', '\'']));
    let title = quoted.map_or(title.to_owned(), |texts| texts.concat());
    MetricTitle::new(metric, &title, "--metric-name".to_owned())
}

fn parse_columns(text: &str) -> Result<ColumnChoice, String> {
    let (table, list) =
        text.split_once('=').ok_or("write a table and its columns, as in instances=mean,gap")?;
    let separated = || {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(str::to_owned).collect()
    };
    let columns = toml_texts(list).unwrap_or_else(separated);
    ColumnChoice::new(table, columns, "--table-columns".to_owned())
}
