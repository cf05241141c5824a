//! Solutions, as their problem draws them.

use maud::{Markup, html};

use super::gallery::Gallery;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::Example;
use crate::model::figure::Showing;
use crate::report::plot;

const LONGEST_SOLUTION: usize = 1_000;

/// The best cell's solution; or up to `most` of the solvers that search, then of the best others.
pub fn section(problem: &ProblemAnalysis, most: usize, gallery: &mut Gallery) -> Markup {
    let cells = &problem.data.cells;
    let example = |&cell: &usize| Some((&*cells[cell].name, cells[cell].example.as_ref()?));
    let draw = |example: &Example| example.instance.draw(&example.solution);
    let best = problem.order.iter().filter_map(example).find_map(|own| Some((own, draw(own.1)?)));
    let Some((best, figure)) = best else { return Markup::default() };
    let mut shown: Vec<(&str, &Example)> = Vec::new();
    match figure.showing {
        Showing::Best => shown.push(best),
        Showing::Searches => {
            let searches = problem.order.iter().filter(|&&cell| !cells[cell].deterministic);
            for candidate in searches.chain(&problem.leaders).filter_map(example) {
                let is_new = shown.iter().all(|own| own.1.solution != candidate.1.solution);
                if is_new && shown.len() < most {
                    shown.push(candidate);
                }
            }
        }
    }
    html! {
        @for (label, example) in shown {
            @if let Some(figure) = draw(example) {
                @let title = format!("{} of {label}", figure.subject);
                @let caption = format!("Trial {} on {}. {}", example.trial, example.instance_name, figure.key);
                (gallery.drawing(&title, &caption, &plot::figure(&figure)))
                @if figure.showing == Showing::Best && example.solution.len() < LONGEST_SOLUTION {
                    p { code { (example.solution) } }
                }
            }
        }
    }
}
