//! Random results as people really have them: with crashes, timeouts, missing rows, outliers, ties
//! and instances of unequal scale. The property tests change such results, and analyse them through
//! a CSV file as `trialgrid compare` would.

use crate::analysis::{Analysis, analyse};
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::import::{ImportOptions, Importer};
use crate::math::{exp, pow};
use crate::model::Status;
use crate::model::metric::{CompareBy, Direction};
use crate::rng::Rng;

/// One trial, which is one row of the file.
#[derive(Clone, Debug)]
pub struct RaggedRow {
    pub problem: usize,
    pub instance: usize,
    pub solver: usize,
    pub seed: Option<usize>,
    pub status: Status,
    pub evaluations: Option<u64>,
    pub value: Option<f64>,
    /// Whether the value is fifty times the usual.
    pub is_outlier: bool,
}

/// A file of results, and the settings with which it is compared.
#[derive(Clone, Debug)]
pub struct RaggedResults {
    pub rows: Vec<RaggedRow>,
    pub solver_names: Vec<String>,
    pub instance_names: Vec<String>,
    pub has_unequal_scales: bool,
    pub metric: &'static str,
    pub direction: Direction,
    pub method: CompareBy,
    pub scale: ScaleSetting,
    pub baseline: Option<usize>,
    /// The metrics to compare; empty for all.
    pub chosen: Vec<&'static str>,
}

/// How one solver behaves: how much worse its scores are, and the chance of each mishap.
struct Habits {
    handicap: f64,
    crashes: f64,
    outliers: f64,
    absences: f64,
}

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.below(choices.len())]
}

/// Draws a bell-shaped number around zero, with a standard deviation of 0.5.
fn noise(rng: &mut Rng) -> f64 {
    rng.unit() + rng.unit() + rng.unit() - 1.5
}

impl RaggedResults {
    pub fn random(solvers: usize, problems: usize, rng: &mut Rng) -> Self {
        let (instances, repetitions) =
            pick(&[(1, 3), (1, 8), (1, 25), (4, 3), (10, 1), (10, 2), (12, 5), (25, 1)], rng);
        let (most_handicap, messiness) =
            (pick(&[0.0, 0.3, 1.0, 3.0], rng), pick(&[0.0, 1.0, 1.0], rng));
        let habits = |_| Habits {
            handicap: most_handicap * rng.unit(),
            crashes: messiness * pick(&[0.0, 0.0, 0.04, 0.2, 0.6], rng),
            outliers: pick(&[0.0, 0.0, 0.05, 0.2], rng),
            absences: messiness * pick(&[0.0, 0.0, 0.05, 0.3], rng),
        };
        let habits: Vec<Habits> = (0..solvers).map(habits).collect();
        // The instances' units of measurement differ by up to `decades` powers of ten.
        // `seed_effect` scales the noise that all solvers share on one seed.
        let (decades, seed_effect) = (pick(&[0.0, 0.0, 5.0], rng), pick(&[0.0, 2.0], rng));
        let (seeded, is_rounded, has_target) =
            (rng.unit() < 0.8, rng.unit() < 0.3, rng.unit() < 0.25);
        let mut rows = Vec::new();
        for (problem, instance) in (0..problems * instances).map(|n| (n / instances, n % instances))
        {
            let unit = pow(10.0, (decades * rng.unit()).round());
            let seed_shift: Vec<f64> = (0..repetitions).map(|_| seed_effect * noise(rng)).collect();
            for (solver, habit) in habits.iter().enumerate() {
                if instances * problems > 1 && rng.unit() < habit.absences {
                    continue;
                }
                for (seed, seed_shift) in seed_shift.iter().enumerate() {
                    let score = habit.handicap + seed_shift + noise(rng);
                    let is_outlier = rng.unit() < habit.outliers;
                    let value = (10.0 + 2.0 * score) * if is_outlier { 50.0 } else { 1.0 };
                    let effort = (500.0 * exp(score)).ceil() as u64;
                    let mut row = RaggedRow {
                        problem,
                        instance,
                        solver,
                        seed: seeded.then_some(seed),
                        status: match (has_target, effort <= 1_000) {
                            (false, _) => Status::Finished,
                            (true, true) => Status::Solved,
                            (true, false) => Status::Exhausted,
                        },
                        evaluations: has_target.then_some(effort.min(1_000)),
                        value: Some(unit * if is_rounded { value.round() } else { value }),
                        is_outlier,
                    };
                    if rng.unit() < habit.crashes {
                        row.lose(rng);
                    }
                    // The first trial stays, so that only the draw above removes a whole instance.
                    if seed == 0 || rng.unit() >= habit.absences {
                        rows.push(row);
                    }
                }
            }
        }
        Self {
            solver_names: (0..solvers).map(|solver| format!("s{solver}")).collect(),
            instance_names: (0..instances).map(|instance| format!("i{instance}")).collect(),
            has_unequal_scales: decades > 0.0,
            metric: "loss",
            direction: pick(&[Direction::Lower, Direction::Higher], rng),
            scale: pick(&[ScaleSetting::Auto, ScaleSetting::Absolute, ScaleSetting::Relative], rng),
            baseline: rows.last().map(|row| row.solver).filter(|_| rng.unit() < 0.15),
            chosen: if has_target && rng.unit() < 0.3 { vec!["evaluations"] } else { Vec::new() },
            method: pick(
                &[CompareBy::Ranks, CompareBy::Ranks, CompareBy::Ranks, CompareBy::Mean],
                rng,
            ),
            rows,
        }
    }

    pub fn csv(&self) -> String {
        fn field(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let line = |row: &RaggedRow| {
            let fields = [
                format!("p{}", row.problem),
                self.instance_names[row.instance].clone(),
                self.solver_names[row.solver].clone(),
                field(row.seed),
                row.status.name().to_owned(),
                field(row.evaluations),
                field(row.value.map(|value| format!("{value:e}"))),
            ];
            fields.join(",") + "\n"
        };
        let header = format!("problem,instance,solver,seed,status,evaluations,{}\n", self.metric);
        header + &self.rows.iter().map(line).collect::<String>()
    }

    /// Analyses the results as `compare` does. Returns `None` if that refuses them, as it does
    /// where none has a value.
    pub fn analysed(&self) -> Option<Analysis> {
        let options = ImportOptions {
            measures: vec![self.metric.to_owned()],
            directions: vec![(self.metric.to_owned(), self.direction)],
            ..ImportOptions::default()
        };
        let settings = AnalysisSettings {
            by_mean: Vec::from_iter(
                (self.method == CompareBy::Mean).then(|| self.metric.to_owned()),
            ),
            scale: self.scale,
            baseline: self.baseline.map(|solver| self.solver_names[solver].clone()),
            metrics: self.chosen.iter().map(|&name| name.to_owned()).collect(),
            ..AnalysisSettings::default()
        };
        let mut importer = Importer::new(&options);
        importer
            .add_file("results.csv".as_ref(), self.csv().as_bytes(), &Default::default())
            .ok()?;
        importer.finish(String::new(), settings).ok().map(analyse)
    }
}

impl RaggedRow {
    /// Turns the trial into a crash, or into a timeout part of the way.
    pub fn lose(&mut self, rng: &mut Rng) {
        self.value = None;
        (self.status, self.evaluations) = match rng.below(2) {
            0 => (Status::Failed, None),
            _ => (Status::Timeout, self.evaluations.map(|all| 1 + rng.below(all as usize) as u64)),
        };
    }
}
