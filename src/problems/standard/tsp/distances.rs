//! The distances between the cities of a TSP instance, as TSPLIB defines them (Reinelt, 1995). They
//! are integers, which are either listed in a matrix or computed from coordinates. The constants
//! and the rounding of each formula are those of TSPLIB.

use std::sync::OnceLock;

use super::super::source::digest;

/// Geographical distances are slow to compute, so they are cached for up to this many cities.
const MOST_TABULATED: usize = 2_000;

/// A city's coordinates. In two dimensions, the last is 0.
pub type CityPoint = [f64; 3];

/// A formula for the distance between two points.
#[derive(Clone, Copy, PartialEq)]
pub enum DistanceRule {
    Euclidean,
    /// The Euclidean distance, rounded up.
    Ceiling,
    Manhattan,
    Maximum,
    /// The pseudo-Euclidean distance of the type `ATT`.
    Pseudo,
    /// Kilometres on the globe, from latitude and longitude.
    Geographical,
    /// The time that a diffractometer's three motors take to turn, at equal speeds.
    EqualMotors,
    /// The same time with motors of different speeds.
    UnequalMotors,
}

/// A value of TSPLIB's `EDGE_WEIGHT_TYPE` with which distances are computed from coordinates.
#[derive(Clone, Copy)]
pub struct WeightType {
    pub name: &'static str,
    pub rule: DistanceRule,
    pub dimensions: usize,
}

impl WeightType {
    pub const EUCLIDEAN: Self = Self::new("EUC_2D", DistanceRule::Euclidean, 2);
    pub const ALL: [Self; 11] = [
        Self::EUCLIDEAN,
        Self::new("EUC_3D", DistanceRule::Euclidean, 3),
        Self::new("CEIL_2D", DistanceRule::Ceiling, 2),
        Self::new("MAN_2D", DistanceRule::Manhattan, 2),
        Self::new("MAN_3D", DistanceRule::Manhattan, 3),
        Self::new("MAX_2D", DistanceRule::Maximum, 2),
        Self::new("MAX_3D", DistanceRule::Maximum, 3),
        Self::new("ATT", DistanceRule::Pseudo, 2),
        Self::new("GEO", DistanceRule::Geographical, 2),
        Self::new("XRAY1", DistanceRule::EqualMotors, 3),
        Self::new("XRAY2", DistanceRule::UnequalMotors, 3),
    ];

    const fn new(name: &'static str, rule: DistanceRule, dimensions: usize) -> Self {
        Self { name, rule, dimensions }
    }
}

pub enum Distances {
    /// A matrix, row by row, with zeros on the diagonal.
    Listed { cities: usize, matrix: Vec<i32> },
    /// Coordinates and a formula. `table` caches geographical distances.
    Measured { kind: WeightType, points: Vec<CityPoint>, table: OnceLock<Vec<u16>> },
}

impl Distances {
    pub fn measured(kind: WeightType, points: Vec<CityPoint>) -> Self {
        Self::Measured { kind, points, table: OnceLock::new() }
    }

    #[inline(always)]
    pub fn between(&self, from: usize, to: usize) -> i64 {
        match self {
            Self::Listed { cities, matrix } => matrix[from * cities + to].into(),
            Self::Measured {
                kind: WeightType { rule: DistanceRule::Euclidean, .. },
                points,
                ..
            } => round(squared_distance(points[from], points[to]).sqrt()),
            Self::Measured { kind, points, table } => measure(kind.rule, points, table, from, to),
        }
    }

    /// Returns whether some distance differs from the distance back.
    pub fn are_directed(&self) -> bool {
        let Self::Listed { cities, .. } = *self else { return false };
        (0..cities).any(|from| (0..from).any(|to| self.between(from, to) != self.between(to, from)))
    }

    /// Hashes the distances, to identify the instance.
    pub fn digest(&self) -> String {
        match self {
            Self::Listed { matrix, .. } => digest(matrix.iter().map(|&distance| distance as u64)),
            Self::Measured { kind, points, .. } => {
                // Adding zero turns -0 into 0.
                let bits =
                    points.as_flattened().iter().map(|coordinate| (coordinate + 0.0).to_bits());
                format!("{} {}", kind.name, digest(bits))
            }
        }
    }
}

/// Computes a distance by `rule`. It is not inlined, so that `between` stays small.
#[inline(never)]
fn measure(
    rule: DistanceRule,
    points: &[CityPoint],
    table: &OnceLock<Vec<u16>>,
    from: usize,
    to: usize,
) -> i64 {
    let (a, b) = (points[from], points[to]);
    let [x, y, z] = [0, 1, 2].map(|axis| (a[axis] - b[axis]).abs());
    // The first motor turns in a full circle, and takes the shorter way round.
    let first_angle = || x.min((x - 360.0).abs());
    match rule {
        DistanceRule::Euclidean => round(squared_distance(a, b).sqrt()),
        DistanceRule::Ceiling => round_up(squared_distance(a, b).sqrt()),
        DistanceRule::Manhattan => round(x + y + z),
        DistanceRule::Maximum => round(x.max(y).max(z)),
        DistanceRule::Pseudo => round_up((squared_distance(a, b) / 10.0).sqrt()),
        DistanceRule::EqualMotors => round(100.0 * first_angle().max(y).max(z)),
        DistanceRule::UnequalMotors => {
            round(100.0 * (first_angle() / 1.25).max(y / 1.5).max(z / 1.15))
        }
        DistanceRule::Geographical if points.len() > MOST_TABULATED => kilometres(a, b).into(),
        DistanceRule::Geographical => {
            let all = || points.iter().flat_map(|&a| points.iter().map(move |&b| kilometres(a, b)));
            table.get_or_init(|| all().collect())[from * points.len() + to].into()
        }
    }
}

#[inline]
pub fn squared_distance(a: CityPoint, b: CityPoint) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    x * x + y * y + z * z
}

#[inline]
fn round(length: f64) -> i64 {
    (length + 0.5) as i64
}

fn round_up(length: f64) -> i64 {
    let whole = length as i64;
    whole + i64::from((whole as f64) < length)
}

/// Converts an angle in TSPLIB's notation DDD.MM, of degrees and minutes, to radians.
pub fn radians(angle: f64) -> f64 {
    #[expect(clippy::approx_constant, reason = "the published optima rest on this value")]
    const PI: f64 = 3.141592;
    let degrees = angle.trunc();
    // The fraction counts hundredths, and a degree has 60 minutes, which gives the factor 5/3.
    PI * (degrees + 5.0 * (angle - degrees) / 3.0) / 180.0
}

/// Returns the great-circle distance between two points, each a latitude and a longitude. TSPLIB
/// adds 1 and truncates.
fn kilometres(a: CityPoint, b: CityPoint) -> u16 {
    const RADIUS: f64 = 6378.388;
    let cos_longitude_gap = libm::cos(radians(a[1]) - radians(b[1]));
    let cos_latitude_gap = libm::cos(radians(a[0]) - radians(b[0]));
    let cos_latitude_sum = libm::cos(radians(a[0]) + radians(b[0]));
    let cosine = 0.5
        * ((1.0 + cos_longitude_gap) * cos_latitude_gap
            - (1.0 - cos_longitude_gap) * cos_latitude_sum);
    (RADIUS * libm::acos(cosine.clamp(-1.0, 1.0)) + 1.0) as u16
}
