//! Applies the flag `--set KEY=VALUE` by editing the text of an experiment.
//!
//! The edited text is what is planned and stored, so planning need not know of the flag. A key
//! such as `solver.rate` is set in all solver tables, and `solver.NAME.rate` or `solver.2.rate` in
//! the table of that name or number.

use toml_edit::{DocumentMut, InlineTable, Item, Key, TableLike, Value};

use super::ExperimentSource;
use crate::error::{Error, Result, suggest};

/// The top-level keys that may have several tables.
const ROLES: [&str; 2] = ["problem", "solver"];

/// The keys in a problem or a solver whose values are tables. After `solver.`, such a word is taken
/// for a key, and not for a misspelt name of a solver.
const TABLE_KEYS: [&str; 10] = [
    "resources",
    "params",
    "budget",
    "env",
    "patterns",
    "exit",
    "statuses",
    "switches",
    "only",
    "default",
];

/// Applies each `KEY=VALUE` in turn.
pub fn apply(source: &mut ExperimentSource, settings: &[String]) -> Result<()> {
    if settings.is_empty() {
        return Ok(());
    }
    // This gives the usual message for a file that is no TOML.
    source.parse()?;
    let mut document: DocumentMut =
        source.text.parse().map_err(|error| Error::Input(format!("{}: {error}", source.name)))?;
    for setting in settings {
        set(&mut document, setting)
            .map_err(|why| Error::Input(format!("--set {setting}: {why}")))?;
    }
    source.text = document.to_string();
    Ok(())
}

fn set(document: &mut DocumentMut, setting: &str) -> Result<(), String> {
    let form = "write KEY=VALUE, as in trials=5 or solver.params.rate=0.1";
    let (path, text) = setting.split_once('=').ok_or(form)?;
    let keys = Key::parse(path).map_err(|_| form)?;
    let keys: Vec<&str> = keys.iter().map(Key::get).collect();
    let value = value_of(text.trim())?;
    let [role, ref rest @ ..] = keys[..] else { return Err(form.into()) };
    if rest.is_empty() || !ROLES.contains(&role) || !document.contains_key(role) {
        return set_at_path(document.as_table_mut(), &keys, value);
    }
    let mut tables = tables_in(&mut document[role]);
    let names: Vec<String> = tables.iter().map(|table| name_of(*table)).collect();
    // The word after the role selects tables, by name or by number from 1, only if a key follows
    // it.
    let is_chosen = |index: usize| {
        rest.len() > 1 && (names[index] == rest[0] || rest[0].parse() == Ok(index + 1))
    };
    let chosen: Vec<usize> = (0..tables.len()).filter(|&index| is_chosen(index)).collect();
    if !chosen.is_empty() {
        return chosen
            .into_iter()
            .try_for_each(|index| set_at_path(tables[index], &rest[1..], value.clone()));
    }
    let is_table_key =
        TABLE_KEYS.contains(&rest[0]) || tables.iter().any(|table| table.contains_key(rest[0]));
    if rest.len() > 1 && !is_table_key {
        return Err(format!("no {role} is called `{}`; {}", rest[0], suggest(rest[0], &names)));
    }
    tables.into_iter().try_for_each(|table| set_at_path(table, rest, value.clone()))
}

/// Parses a value as TOML, or else takes it as text, so that a word needs no quotes on the command
/// line.
fn value_of(text: &str) -> Result<Value, String> {
    match text.parse::<Value>() {
        // No key takes a date, so a value that looks like one is text.
        Ok(value) if !value.is_datetime() => Ok(value),
        Err(error) if text.starts_with(['[', '{', '"', '\'']) => Err(format!(
            "the value is not valid TOML ({}); inside brackets, put text in quotes",
            error.message().trim()
        )),
        _ if text.is_empty() => Err("the value is missing; add it after the `=`".into()),
        _ => Ok(text.into()),
    }
}

fn tables_in(item: &mut Item) -> Vec<&mut dyn TableLike> {
    match item {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
        Item::Value(Value::Array(values)) => {
            values.iter_mut().filter_map(|value| Some(value.as_inline_table_mut()? as _)).collect()
        }
        single => single.as_table_like_mut().into_iter().collect(),
    }
}

fn name_of(table: &dyn TableLike) -> String {
    let name = table.get("name").or(table.get("kind"));
    name.and_then(Item::as_str).unwrap_or_default().to_owned()
}

/// Sets the value at the path `keys` below `table`, and makes any missing tables on the way.
fn set_at_path(table: &mut dyn TableLike, keys: &[&str], value: Value) -> Result<(), String> {
    let (&key, inner_keys) = keys.split_first().expect("a path has a key");
    if inner_keys.is_empty() {
        table.insert(key, Item::Value(value));
        return Ok(());
    }
    let inner = table.entry(key).or_insert(Item::Value(InlineTable::new().into()));
    let inner =
        inner.as_table_like_mut().ok_or(format!("`{key}` is no table; set it as a whole"))?;
    set_at_path(inner, inner_keys, value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "trials = 3 # few\nproblem.kind = 'external'\n[[solver]]\nkind = 'ga'\n\
                        [[solver]]\nkind = 'command'\nname = 'mine'\nparams = { x = 1 }\n";

    fn edited(settings: &[&str]) -> Result<toml::Table> {
        let mut source = ExperimentSource { name: "e.toml".into(), text: FILE.into() };
        apply(&mut source, &Vec::from_iter(settings.iter().map(|&setting| setting.to_owned())))?;
        Ok(source.text.parse().unwrap())
    }

    #[test]
    fn a_key_is_set_in_all_tables_or_in_those_that_are_named() {
        let settings = [
            "trials=5",
            "budget.seconds=0.5",
            "problem.files=data/*.txt",
            "solver.budget.evaluations=[1, 2]",
            "solver.mine.params.x=2.0",
            "solver.1.population=7",
        ];
        let expected = "trials = 5\nbudget.seconds = 0.5
            problem = { kind = 'external', files = 'data/*.txt' }
            [[solver]]\nkind = 'ga'\nbudget.evaluations = [1, 2]\npopulation = 7
            [[solver]]\nkind = 'command'\nname = 'mine'\nparams.x = 2.0
            budget.evaluations = [1, 2]";
        assert_eq!(edited(&settings).unwrap(), expected.parse().unwrap());
    }

    #[test]
    fn a_mistake_names_its_fix() {
        let cases = [
            ("trials", "KEY=VALUE"),
            ("trials.x=1", "`trials` is no table"),
            ("solver.mien.params.x=1", "did you mean `mine`?"),
            ("solver.params.x=[a, b]", "put text in quotes"),
        ];
        for (setting, advice) in cases {
            assert!(edited(&[setting]).unwrap_err().to_string().contains(advice), "{setting}");
        }
    }
}
