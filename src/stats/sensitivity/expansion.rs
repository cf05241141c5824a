//! A sparse expansion in orthonormal polynomials of each factor and in their products (Blatman and
//! Sudret, 2011). A term enters only if it explains more than the luckiest of so many idle terms
//! would (Foster and George, 1994), so an idle factor mostly gets a share of exactly zero.

use super::{FEW_LEVELS, Factor, Fit, Source, Term, pairs};
use crate::math::{dot, ln};
use crate::sorting::StableSort;
use crate::stats::mean::deviation;

const HIGHEST_DEGREE: usize = 10;
/// A continuous factor may also have a threshold, at any of so many places.
const STEPS: usize = 31;
const MOST_CHOICES: usize = 40;
/// About so many products are tried, and none has a higher degree in a factor.
const MOST_PRODUCTS: usize = 1_500;
const HIGHEST_DEGREE_IN_PAIRS: usize = 5;
const MOST_TERMS: usize = 120;
/// The best so many of one look at all terms are tried.
const BATCH: usize = 12;

/// One function of the factors: the number of a basis function for each.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    source: Source,
    numbers: [usize; 2],
}

/// `values` have a mean of zero.
pub fn fit(factors: &[Factor], values: Vec<f64>) -> Fit {
    let bases: Vec<Vec<Vec<f64>>> = factors.iter().map(basis).collect();
    let (alone, products) = (shapes_of_factors(&bases), shapes_of_pairs(factors, &bases));
    let column = |Shape { source, numbers: [i, j] }| match source {
        Source::Pair(a, b) => bases[a][i].iter().zip(&bases[b][j]).map(|(x, y)| x * y).collect(),
        Source::Alone(a) => bases[a][i].clone(),
        Source::Noise | Source::Rest => unreachable!("these have no shape"),
    };
    let count = values.len();
    let mut regression = Regression::new(values);
    let penalty = |shapes: &[Shape]| 2.0 * ln(shapes.len().max(1) as f64) + 5.0;
    let mut chosen: Vec<Shape> = Vec::new();
    // A factor with few levels has no shape to choose, so it enters whole if there is room.
    let is_whole = |shape: &&Shape| matches!(shape.source, Source::Alone(own) if factors[own].count <= FEW_LEVELS);
    if alone.iter().filter(is_whole).count() <= MOST_TERMS.min(count.saturating_sub(2)) {
        let enters = |shape: &&Shape| regression.add(column(**shape), 0.0);
        chosen.extend(alone.iter().filter(is_whole).filter(enters));
    }
    let most = chosen.len() + MOST_TERMS.min((count - chosen.len()) / 2);
    loop {
        let before = chosen.len();
        for shapes in [&alone, &products] {
            let promise = |&shape: &Shape| (dot(&column(shape), &regression.residual).abs(), shape);
            let open = shapes.iter().filter(|shape| !chosen.contains(shape));
            let mut best: Vec<(f64, Shape)> = open.map(promise).collect();
            best.stable_sort_by(|a, b| b.0.total_cmp(&a.0));
            // A term far behind the best may only echo that one.
            let least = best.first().map_or(0.0, |own| own.0 / 3.0);
            for (_, shape) in best.into_iter().take(BATCH).filter(|own| own.0 >= least) {
                if chosen.len() < most && regression.add(column(shape), penalty(shapes)) {
                    chosen.push(shape);
                }
            }
        }
        if chosen.len() == before {
            break;
        }
    }

    let (blur, coefficients) = (regression.blur(), regression.coefficients());
    let sources = (0..factors.len()).map(Source::Alone);
    let sources = sources.chain(pairs(factors.len()).map(|(a, b)| Source::Pair(a, b)));
    let component = |source: Source| {
        let own = chosen.iter().zip(&coefficients).filter(|own| own.0.source == source);
        let (mut sum, mut terms) = (Vec::new(), 0.0);
        for (&shape, coefficient) in own {
            sum.resize(count, 0.0);
            sum.iter_mut().zip(column(shape)).for_each(|(sum, own)| *sum += coefficient * own);
            terms += 1.0;
        }
        let squares: Vec<f64> = sum.iter().map(|own| own * own).collect();
        let variance = ((squares.iter().sum::<f64>() - terms * blur) / count as f64).max(0.0);
        Component { source, squares, variance }
    };
    let components: Vec<Component> = sources.map(component).collect();
    Fit {
        terms: with_design_errors(&components, &regression.residual, blur),
        residual: blur,
        blur,
        freedom: regression.freedom(),
        // A curved effect is spread over a few terms, each of which may have stayed out.
        overlooked: blur * (3.0 * penalty(&alone) / count as f64).min(1.0),
    }
}

/// What one source contributes to each observation, squared; empty if that is nothing.
struct Component {
    source: Source,
    squares: Vec<f64>,
    variance: f64,
}

/// By the delta method, as a share is a ratio of two means over the observations.
fn with_design_errors(components: &[Component], residual: &[f64], blur: f64) -> Vec<Term> {
    let mut all: Vec<f64> = residual.iter().map(|own| own * own).collect();
    for component in components {
        all.iter_mut().zip(&component.squares).for_each(|(all, own)| *all += own);
    }
    let total = blur + components.iter().map(|own| own.variance).sum::<f64>();
    let term = |Component { source, squares, variance }: &Component| {
        let influence = |(own, all): (&f64, &f64)| (own - variance / total * all) / total;
        let influences: Vec<f64> = squares.iter().zip(&all).map(influence).collect();
        let spread = if squares.is_empty() { 0.0 } else { deviation(&influences) };
        Term {
            source: *source,
            variance: *variance,
            design_error: spread / (all.len() as f64).sqrt(),
        }
    };
    components.iter().map(term).collect()
}

fn shapes_of_factors(bases: &[Vec<Vec<f64>>]) -> Vec<Shape> {
    let of_one = |(place, basis): (usize, &Vec<Vec<f64>>)| {
        (0..basis.len()).map(move |i| Shape { source: Source::Alone(place), numbers: [i, 0] })
    };
    bases.iter().enumerate().flat_map(of_one).collect()
}

fn shapes_of_pairs(factors: &[Factor], bases: &[Vec<Vec<f64>>]) -> Vec<Shape> {
    let each = MOST_PRODUCTS / pairs(factors.len()).count().max(1);
    let degree = each.isqrt().min(HIGHEST_DEGREE_IN_PAIRS);
    let mut products = Vec::new();
    for (a, b) in pairs(factors.len()).filter(|&(a, b)| vary_together(&factors[a], &factors[b])) {
        for i in 0..bases[a].len().min(degree) {
            let shape = |j| Shape { source: Source::Pair(a, b), numbers: [i, j] };
            products.extend((0..bases[b].len().min(degree)).map(shape));
        }
    }
    products
}

/// Not so for a conditional factor and the choice that it depends on.
fn vary_together(first: &Factor, second: &Factor) -> bool {
    let mut both = first.levels.iter().zip(&second.levels).filter_map(|(a, b)| a.zip(*b));
    both.next()
        .is_some_and(|(a, b)| both.clone().any(|own| own.0 != a) && both.any(|own| own.1 != b))
}

/// Functions of one factor with a mean of 0 and a mean square of 1, which are zero where it has no
/// value. An ordered factor gets orthogonal polynomials in the rank of its level, so its scale does
/// not matter, and after them the steps.
fn basis(factor: &Factor) -> Vec<Vec<f64>> {
    let of_level = |function: &dyn Fn(usize) -> f64| -> Vec<f64> {
        factor.levels.iter().map(|level| level.map_or(0.0, function)).collect()
    };
    let place = of_level(&|level| 2.0 * level as f64 / factor.count as f64 - 1.0);
    let most = if factor.is_ordered { HIGHEST_DEGREE } else { MOST_CHOICES };
    let mut functions = Vec::from_iter(orthonormal(of_level(&|_| 1.0), &[]).map(|own| own.column));
    for level in 0..most.min(factor.count - 1) {
        let next = match factor.is_ordered {
            true => functions[functions.len() - 1].iter().zip(&place).map(|(f, x)| f * x).collect(),
            false => of_level(&|own| f64::from(own == level)),
        };
        functions.extend(orthonormal(next, &functions).map(|own| own.column));
    }
    let constant = functions[..1].to_vec();
    for step in (1..=STEPS).filter(|_| factor.count > 2 * STEPS) {
        let above = of_level(&|level| f64::from(level * (STEPS + 1) >= step * factor.count));
        functions.extend(orthonormal(above, &constant).map(|own| own.column));
    }
    let size = (factor.levels.len() as f64).sqrt();
    let scaled = |function: &Vec<f64>| function.iter().map(|own| own * size).collect();
    functions.iter().skip(1).map(scaled).collect()
}

/// A step of Gram and Schmidt's.
struct Orthonormal {
    column: Vec<f64>,
    /// The original column in terms of the earlier ones, and last of the new one.
    weights: Vec<f64>,
}

/// `None` if the `earlier` columns nearly make up `column`.
fn orthonormal(mut column: Vec<f64>, earlier: &[Vec<f64>]) -> Option<Orthonormal> {
    let (before, mut weights) = (dot(&column, &column), Vec::new());
    for other in earlier {
        let weight = dot(&column, other);
        column.iter_mut().zip(other).for_each(|(own, other)| *own -= weight * other);
        weights.push(weight);
    }
    let left = dot(&column, &column);
    (left > 1e-3 * before).then(|| {
        column.iter_mut().for_each(|own| *own /= left.sqrt());
        weights.push(left.sqrt());
        Orthonormal { column, weights }
    })
}

/// Least squares on a growing set of columns, the first of which is a constant.
struct Regression {
    columns: Vec<Vec<f64>>,
    /// For each column but the first: its weights, and its part in the values.
    steps: Vec<(Vec<f64>, f64)>,
    residual: Vec<f64>,
    /// A gain below this is rounding.
    negligible: f64,
}

impl Regression {
    fn new(values: Vec<f64>) -> Self {
        let constant = vec![1.0 / (values.len() as f64).sqrt(); values.len()];
        let negligible = 1e-5 * dot(&values, &values);
        Self { columns: vec![constant], steps: Vec::new(), residual: values, negligible }
    }

    fn freedom(&self) -> f64 {
        (self.residual.len() - self.columns.len()) as f64
    }

    fn blur(&self) -> f64 {
        dot(&self.residual, &self.residual) / self.freedom().max(1.0)
    }

    /// Adds `column` if its squared t statistic is above `penalty`, or more with few observations.
    fn add(&mut self, column: Vec<f64>, penalty: f64) -> bool {
        let Some(Orthonormal { column, weights }) = orthonormal(column, &self.columns) else {
            return false;
        };
        let (part, freedom) = (dot(&column, &self.residual), self.freedom() - 1.0);
        let left = (dot(&self.residual, &self.residual) - part * part).max(0.0);
        let is_real = freedom > 0.0 && freedom * ln(1.0 + part * part / left) > penalty;
        if !is_real || part * part < self.negligible {
            return false;
        }
        self.residual.iter_mut().zip(&column).for_each(|(own, new)| *own -= part * new);
        self.columns.push(column);
        self.steps.push((weights, part));
        true
    }

    /// Those of the columns as they were given.
    fn coefficients(&self) -> Vec<f64> {
        let mut all: Vec<f64> = self.steps.iter().map(|step| step.1).collect();
        for (place, (weights, _)) in self.steps.iter().enumerate().rev() {
            let own = all[place] / weights[place + 1];
            all[..place].iter_mut().zip(&weights[1..]).for_each(|(other, w)| *other -= own * w);
            all[place] = own;
        }
        all
    }
}
