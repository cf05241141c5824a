//! Shows solutions in report.html, for the problems that can draw them. The analysis keeps one
//! example solution for each cell. A cell is a solver with one value for each of its parameters, on
//! one problem.

use maud::{Markup, html};

use super::page_builder::PageBuilder;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::Example;
use crate::model::figure::{Showing, is_svg};
use crate::report::plot;

/// A solution is also printed as text if it has fewer bytes than this.
const LONGEST_SOLUTION: usize = 1_000;

/// Draws the solution of the best cell that has one to draw. If the problem asks for
/// `Showing::Searches`, it instead draws up to `most` distinct solutions: first of the randomised
/// cells, then of each solver's best cell.
pub fn section(problem: &ProblemAnalysis, most: usize, builder: &mut PageBuilder) -> Markup {
    let cells = &problem.data.cells;
    let example = |&cell: &usize| Some((&*cells[cell].name, cells[cell].example.as_ref()?));
    let first = problem.order.iter().find_map(example);
    if let Some((label, example)) = first.filter(|(_, example)| example.is_of_class) {
        return of_class(label, example, builder);
    }
    let draw = |example: &Example| example.instance.draw(&example.solution);
    let best =
        problem.order.iter().filter_map(example).find_map(|named| Some((named, draw(named.1)?)));
    let Some((best, figure)) = best else { return Markup::default() };
    let mut shown: Vec<(&str, &Example)> = Vec::new();
    match figure.showing {
        Showing::Best => shown.push(best),
        Showing::Searches => {
            let randomised = problem.order.iter().filter(|&&cell| !cells[cell].deterministic);
            for candidate in randomised.chain(&problem.leaders).filter_map(example) {
                let is_new = shown.iter().all(|earlier| earlier.1.solution != candidate.1.solution);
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
                @let (trial, instance) = (&example.trial, &example.instance_name);
                @let caption = format!("Trial {trial} on {instance}. {}", figure.key);
                (builder.drawing(&title, &caption, &plot::draw_solution(&figure)))
                @if figure.showing == Showing::Best && example.solution.len() < LONGEST_SOLUTION {
                    p { code { (example.solution) } }
                }
            }
        }
    }
}

/// Shows a solution as the problem's Python class has drawn and described it.
fn of_class(label: &str, example: &Example, builder: &mut PageBuilder) -> Markup {
    let (title, is_short) =
        (format!("A solution of {label}"), example.solution.len() < LONGEST_SOLUTION);
    html! {
        @if is_short || example.drawing.is_some() {
            figure id=(builder.anchor(&title)) {
                h3 { (title) }
                figcaption { "Trial " (example.trial) " on " (example.instance_name) "." }
                @match &example.drawing {
                    // Unlike inline SVG, an image can run no script and cannot change the page.
                    Some(svg) if is_svg(svg) => img.solution src=(data_address(svg)) alt=(title);
                    Some(lines) => pre.solution { (lines) },
                    None => {}
                }
            }
        }
        @if is_short { p { code { (example.solution) } } }
    }
}

/// Returns an address that holds the image itself.
fn data_address(svg: &str) -> String {
    // A browser shows an image only if it names the namespace of SVG.
    let svg = match svg.contains("xmlns=") {
        true => svg.trim_start().to_owned(),
        false => svg.trim_start().replacen("<svg", "<svg xmlns='http://www.w3.org/2000/svg'", 1),
    };
    let encoded = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'=' | b'/' => {
            char::from(byte).into()
        }
        _ => format!("%{byte:02X}"),
    };
    format!("data:image/svg+xml,{}", svg.bytes().map(encoded).collect::<String>())
}
