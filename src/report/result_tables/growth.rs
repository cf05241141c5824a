//! Fills the table of the power laws and exponentials that were fitted against the size of the
//! instances. It gives both models for each solver, so that the choice between them hides nothing.

use crate::analysis::distinct;
use crate::analysis::growth::{Growth, NoFit};
use crate::report::findings::risk;
use crate::report::numbers::{Style, estimate, level, rounded};
use crate::report::table_layout::{ReportColumn, ReportTable};
use crate::stats::growth::LEAST_SIZES;
use crate::text::{grouped, listed};

/// Says in a few words why there is no fit.
pub fn reason_for_no_fit(reason: NoFit) -> String {
    match reason {
        NoFit::Unsuited => "the metric is a score".to_owned(),
        NoFit::TooFewSizes => format!("fewer than {LEAST_SIZES} sizes are known"),
        NoFit::Censored => format!("fewer than {LEAST_SIZES} sizes finished"),
        NoFit::NotPositive => "a value is not positive".to_owned(),
    }
}

/// A row for each of the `solvers`, given by name. Returns `None` if none has a fit.
pub fn growth(title: String, solvers: &[(&str, Growth)], alpha: f64) -> Option<ReportTable> {
    solvers.iter().find(|(_, growth)| growth.fit.is_ok())?;
    let columns = vec![
        ReportColumn::text("solver"),
        ReportColumn::text("sizes"),
        ReportColumn::number("instances"),
        ReportColumn::number("exponent"),
        ReportColumn::annotation(),
        ReportColumn::number("base"),
        ReportColumn::annotation(),
        ReportColumn::text("rejected"),
    ];
    let mut table = ReportTable::new(title, columns, Vec::new());
    for (name, Growth { results, usable, fit }) in solvers {
        let mut row = vec![(*name).to_owned()];
        match fit {
            Ok(fit) => {
                let [least, most] = [0, usable - 1].map(|index| rounded(results[index].size, 4));
                let star = if *usable < results.len() { "*" } else { "" };
                row.extend([format!("{least}–{most}{star}"), grouped(*usable as u64)]);
                for model in [&fit.power_law, &fit.exponential] {
                    if model.model == fit.chosen().model {
                        table.bold.insert((table.rows.len(), row.len()));
                    }
                    row.extend(estimate(model.parameter(), Style::Plain));
                }
                row.push(rejected(fit.rejections()).to_owned());
            }
            Err(_) => row.push("no fit".to_owned()),
        }
        row.resize(table.columns.len(), String::new());
        table.rows.push(row);
    }
    table.interval_note = format!("Brackets are {} intervals.", level(alpha));
    table.footnote = format!(
        "A power law grows as the size to the exponent, and an exponential as the base to the \
         size. Both are fitted to the logarithms by least squares; each instance counts once. A \
         model is rejected if adding the other's term improves it, in a test at {}. The one that \
         is drawn is bold: the only one not rejected, or else the closer one. A fit describes \
         these sizes only.",
        risk(alpha)
    );
    if table.rows.iter().any(|row| row[1].ends_with('*')) {
        table.footnote += " A star says that larger sizes are left out, as some of their trials \
                           did not finish.";
    }
    let reasons = solvers.iter().filter_map(|(_, growth)| growth.fit.as_ref().err().copied());
    let reasons = distinct(reasons.map(reason_for_no_fit));
    if !reasons.is_empty() {
        table.footnote += &format!(" There is no fit where {}.", listed(&reasons, "or"));
    }
    Some(table.without_empty_columns())
}

fn rejected(rejections: [bool; 2]) -> &'static str {
    match rejections {
        [true, true] => "both",
        [true, false] => "power law",
        [false, true] => "exponential",
        [false, false] => "neither",
    }
}
