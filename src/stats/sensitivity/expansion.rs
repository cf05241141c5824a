//! Estimates how much variance each factor (a parameter) and each pair of factors explains, for
//! observations that do not form a complete grid. `shares` calls it.
//!
//! It fits a sparse expansion in orthonormal polynomials of each factor and in their products
//! (Blatman and Sudret, 2011), by forward selection. A term enters only if it explains more than
//! the luckiest of that many irrelevant terms would (Foster and George, 1994). So an irrelevant
//! factor usually gets a share of exactly zero.

use super::{FEW_LEVELS, VarianceFactor, VarianceFit, VarianceSource, VarianceTerm, pairs};
use crate::math::{dot, ln};
use crate::sorting::StableSort;
use crate::stats::mean::deviation;

const HIGHEST_DEGREE: usize = 10;
/// A factor with many levels also gets step functions, with thresholds at this many places.
const STEPS: usize = 31;
/// The most indicator functions that an unordered factor gets.
const MOST_CHOICES: usize = 40;
/// About this many products of two factors' basis functions are tried in all.
const MOST_PRODUCTS: usize = 1_500;
/// Products use only this many of each factor's basis functions.
const HIGHEST_DEGREE_IN_PAIRS: usize = 5;
const MOST_TERMS: usize = 120;
/// After each scan of the candidate terms, this many of the best are tried.
const BATCH: usize = 12;

/// A candidate term: a basis function of one factor, or the product of one for each of two.
#[derive(Clone, Copy, PartialEq)]
struct BasisTerm {
    source: VarianceSource,
    /// The index of the basis function for each factor. The second is unused for a single factor.
    functions: [usize; 2],
}

/// Selects the terms, and returns the variance that each factor and pair explains. `values` must
/// have a mean of zero.
pub fn fit(factors: &[VarianceFactor], values: Vec<f64>) -> VarianceFit {
    let bases: Vec<Vec<Vec<f64>>> = factors.iter().map(basis).collect();
    let (alone, products) = (terms_of_factors(&bases), terms_of_pairs(factors, &bases));
    // The value of a term at each observation.
    let column = |BasisTerm { source, functions: [i, j] }| match source {
        VarianceSource::Pair(a, b) => {
            bases[a][i].iter().zip(&bases[b][j]).map(|(x, y)| x * y).collect()
        }
        VarianceSource::Alone(a) => bases[a][i].clone(),
        VarianceSource::Noise | VarianceSource::Rest => {
            unreachable!("these sources have no basis functions")
        }
    };
    let count = values.len();
    let mut regression = Regression::new(values);
    // The largest squared t statistic among m irrelevant terms is about 2 ln m. The 5 is a margin
    // on top of that.
    let penalty = |candidates: &[BasisTerm]| 2.0 * ln(candidates.len().max(1) as f64) + 5.0;
    let mut chosen: Vec<BasisTerm> = Vec::new();
    // A factor with few levels needs no selection, so all its terms enter if there is room.
    let has_few_levels = |index: usize| factors[index].count <= FEW_LEVELS;
    let skips_selection =
        |term: &&BasisTerm| matches!(term.source, VarianceSource::Alone(i) if has_few_levels(i));
    if alone.iter().filter(skips_selection).count() <= MOST_TERMS.min(count.saturating_sub(2)) {
        let enters = |candidate: &&BasisTerm| regression.add(column(**candidate), 0.0);
        chosen.extend(alone.iter().filter(skips_selection).filter(enters));
    }
    // Selection may use up at most half of the observations that are left.
    let most = chosen.len() + MOST_TERMS.min((count - chosen.len()) / 2);
    loop {
        let before = chosen.len();
        for candidates in [&alone, &products] {
            let correlation = |&candidate: &BasisTerm| {
                (dot(&column(candidate), &regression.residual).abs(), candidate)
            };
            let open = candidates.iter().filter(|candidate| !chosen.contains(candidate));
            let mut best: Vec<(f64, BasisTerm)> = open.map(correlation).collect();
            best.stable_sort_by(|a, b| b.0.total_cmp(&a.0));
            // A term far behind the best may only be correlated with it, so it waits for the next
            // scan.
            let least = best.first().map_or(0.0, |&(correlation, _)| correlation / 3.0);
            for (_, candidate) in
                best.into_iter().take(BATCH).filter(|&(correlation, _)| correlation >= least)
            {
                if chosen.len() < most && regression.add(column(candidate), penalty(candidates)) {
                    chosen.push(candidate);
                }
            }
        }
        if chosen.len() == before {
            break;
        }
    }

    let (error_variance, coefficients) = (regression.error_variance(), regression.coefficients());
    let sources = (0..factors.len()).map(VarianceSource::Alone);
    let sources = sources.chain(pairs(factors.len()).map(|(a, b)| VarianceSource::Pair(a, b)));
    let component = |source: VarianceSource| {
        let of_source =
            chosen.iter().zip(&coefficients).filter(|(candidate, _)| candidate.source == source);
        let (mut sum, mut terms) = (Vec::new(), 0.0);
        for (&candidate, coefficient) in of_source {
            sum.resize(count, 0.0);
            sum.iter_mut()
                .zip(column(candidate))
                .for_each(|(sum, value)| *sum += coefficient * value);
            terms += 1.0;
        }
        let squares: Vec<f64> = sum.iter().map(|value| value * value).collect();
        // Each fitted term also picks up about one error variance of noise, which is taken off.
        let variance =
            ((squares.iter().sum::<f64>() - terms * error_variance) / count as f64).max(0.0);
        Component { source, squares, variance }
    };
    let components: Vec<Component> = sources.map(component).collect();
    VarianceFit {
        terms: with_design_errors(&components, &regression.residual, error_variance),
        residual: error_variance,
        error_variance,
        freedom: regression.freedom(),
        // A curved effect is spread over a few terms, each of which may have stayed out.
        overlooked: error_variance * (3.0 * penalty(&alone) / count as f64).min(1.0),
    }
}

/// The part of the fit that belongs to one factor or pair.
struct Component {
    source: VarianceSource,
    /// The square of its contribution to each observation. It is empty if no term was selected.
    squares: Vec<f64>,
    variance: f64,
}

/// Adds to each component the standard error of its share that is due to the observations being a
/// sample. A share is a ratio of two means over the observations, so the delta method applies.
fn with_design_errors(
    components: &[Component],
    residual: &[f64],
    error_variance: f64,
) -> Vec<VarianceTerm> {
    let mut all: Vec<f64> = residual.iter().map(|value| value * value).collect();
    for component in components {
        all.iter_mut().zip(&component.squares).for_each(|(all, square)| *all += square);
    }
    let total = error_variance + components.iter().map(|component| component.variance).sum::<f64>();
    let term = |Component { source, squares, variance }: &Component| {
        let influence = |(square, all): (&f64, &f64)| (square - variance / total * all) / total;
        let influences: Vec<f64> = squares.iter().zip(&all).map(influence).collect();
        let spread = if squares.is_empty() { 0.0 } else { deviation(&influences) };
        VarianceTerm {
            source: *source,
            variance: *variance,
            design_error: spread / (all.len() as f64).sqrt(),
        }
    };
    components.iter().map(term).collect()
}

/// Lists the candidate terms of single factors.
fn terms_of_factors(bases: &[Vec<Vec<f64>>]) -> Vec<BasisTerm> {
    let of_one = |(factor, basis): (usize, &Vec<Vec<f64>>)| {
        (0..basis.len())
            .map(move |i| BasisTerm { source: VarianceSource::Alone(factor), functions: [i, 0] })
    };
    bases.iter().enumerate().flat_map(of_one).collect()
}

/// Lists the candidate terms of pairs of factors.
fn terms_of_pairs(factors: &[VarianceFactor], bases: &[Vec<Vec<f64>>]) -> Vec<BasisTerm> {
    let products_per_pair = MOST_PRODUCTS / pairs(factors.len()).count().max(1);
    let degree = products_per_pair.isqrt().min(HIGHEST_DEGREE_IN_PAIRS);
    let mut products = Vec::new();
    for (a, b) in pairs(factors.len()).filter(|&(a, b)| vary_together(&factors[a], &factors[b])) {
        for i in 0..bases[a].len().min(degree) {
            let candidate = |j| BasisTerm { source: VarianceSource::Pair(a, b), functions: [i, j] };
            products.extend((0..bases[b].len().min(degree)).map(candidate));
        }
    }
    products
}

/// Returns whether both factors vary among the observations that have both. That is not so for a
/// conditional parameter and the choice that it depends on.
fn vary_together(first: &VarianceFactor, second: &VarianceFactor) -> bool {
    let mut both = first.levels.iter().zip(&second.levels).filter_map(|(a, b)| a.zip(*b));
    both.next().is_some_and(|(a, b)| {
        both.clone().any(|levels| levels.0 != a) && both.any(|levels| levels.1 != b)
    })
}

/// Returns the basis functions of one factor, each as its values at the observations. They have a
/// mean of 0 and a mean square of 1, and are zero where the factor has no value.
///
/// An ordered factor gets orthogonal polynomials in the rank of its level, so its scale does not
/// matter. An unordered one gets orthogonalised indicators. Step functions come last.
fn basis(factor: &VarianceFactor) -> Vec<Vec<f64>> {
    let of_level = |function: &dyn Fn(usize) -> f64| -> Vec<f64> {
        factor.levels.iter().map(|level| level.map_or(0.0, function)).collect()
    };
    // This is the variable of the polynomials: the rank of the level, scaled to lie between -1 and
    // 1.
    let position = of_level(&|level| 2.0 * level as f64 / factor.count as f64 - 1.0);
    let most = if factor.is_ordered { HIGHEST_DEGREE } else { MOST_CHOICES };
    let mut functions =
        Vec::from_iter(orthonormal(of_level(&|_| 1.0), &[]).map(|made| made.column));
    for level in 0..most.min(factor.count - 1) {
        let next = match factor.is_ordered {
            true => {
                functions[functions.len() - 1].iter().zip(&position).map(|(f, x)| f * x).collect()
            }
            false => of_level(&|other| f64::from(other == level)),
        };
        functions.extend(orthonormal(next, &functions).map(|made| made.column));
    }
    // The first function is the constant. Step functions are made orthogonal only to it, and it is
    // left out of the result.
    let constant = functions[..1].to_vec();
    for step in (1..=STEPS).filter(|_| factor.count > 2 * STEPS) {
        let above = of_level(&|level| f64::from(level * (STEPS + 1) >= step * factor.count));
        functions.extend(orthonormal(above, &constant).map(|made| made.column));
    }
    let size = (factor.levels.len() as f64).sqrt();
    let scaled = |function: &Vec<f64>| function.iter().map(|value| value * size).collect();
    functions.iter().skip(1).map(scaled).collect()
}

/// The result of one Gram-Schmidt step.
struct Orthonormal {
    column: Vec<f64>,
    /// The coefficients of the original column on the earlier columns, and last on the new one.
    weights: Vec<f64>,
}

/// Makes `column` orthogonal to the orthonormal columns `earlier`, and of unit length. Returns
/// `None` if it is nearly a combination of them.
fn orthonormal(mut column: Vec<f64>, earlier: &[Vec<f64>]) -> Option<Orthonormal> {
    let (before, mut weights) = (dot(&column, &column), Vec::new());
    for other in earlier {
        let weight = dot(&column, other);
        column.iter_mut().zip(other).for_each(|(value, other)| *value -= weight * other);
        weights.push(weight);
    }
    let left = dot(&column, &column);
    (left > 1e-3 * before).then(|| {
        column.iter_mut().for_each(|value| *value /= left.sqrt());
        weights.push(left.sqrt());
        Orthonormal { column, weights }
    })
}

/// Least squares on a growing set of columns, the first of which is a constant.
struct Regression {
    columns: Vec<Vec<f64>>,
    /// For each column but the first: its Gram-Schmidt weights, and the values' coefficient on it.
    steps: Vec<(Vec<f64>, f64)>,
    residual: Vec<f64>,
    /// A column that explains a smaller sum of squares than this is not added.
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

    /// Returns the residual variance.
    fn error_variance(&self) -> f64 {
        dot(&self.residual, &self.residual) / self.freedom().max(1.0)
    }

    /// Adds `column` if its squared t statistic is above `penalty`, and returns whether it did.
    /// With few observations the threshold is higher.
    fn add(&mut self, column: Vec<f64>, penalty: f64) -> bool {
        let Some(Orthonormal { column, weights }) = orthonormal(column, &self.columns) else {
            return false;
        };
        let (coefficient, freedom) = (dot(&column, &self.residual), self.freedom() - 1.0);
        let left = (dot(&self.residual, &self.residual) - coefficient * coefficient).max(0.0);
        // The logarithmic form is close to the squared t statistic if there are many degrees of
        // freedom, and smaller if there are few.
        let is_real =
            freedom > 0.0 && freedom * ln(1.0 + coefficient * coefficient / left) > penalty;
        if !is_real || coefficient * coefficient < self.negligible {
            return false;
        }
        self.residual.iter_mut().zip(&column).for_each(|(value, new)| *value -= coefficient * new);
        self.columns.push(column);
        self.steps.push((weights, coefficient));
        true
    }

    /// Returns the coefficients of the added columns as they were given, before orthonormalisation,
    /// by back substitution.
    fn coefficients(&self) -> Vec<f64> {
        let mut all: Vec<f64> = self.steps.iter().map(|step| step.1).collect();
        for (index, (weights, _)) in self.steps.iter().enumerate().rev() {
            // `weights` starts with the weight on the constant column, which `all` lacks.
            let coefficient = all[index] / weights[index + 1];
            all[..index]
                .iter_mut()
                .zip(&weights[1..])
                .for_each(|(other, w)| *other -= coefficient * w);
            all[index] = coefficient;
        }
        all
    }
}
