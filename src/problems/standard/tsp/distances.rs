//! Distances as TSPLIB defines them (Reinelt, 1995).

use std::sync::OnceLock;

use super::super::source::digest;

/// Geographical distances are slow to work out, so up to this many cities get a table.
const MOST_TABULATED: usize = 2_000;

/// In the plane, the last coordinate is 0.
pub type Place = [f64; 3];

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Euclidean,
    Ceiling,
    Manhattan,
    Maximum,
    Pseudo,
    Geographical,
    /// The turns of a diffractometer's three motors, at equal and at different speeds.
    EqualMotors,
    UnequalMotors,
}

/// An `EDGE_WEIGHT_TYPE` that is a rule.
#[derive(Clone, Copy)]
pub struct WeightType {
    pub name: &'static str,
    pub rule: Rule,
    pub dimensions: usize,
}

impl WeightType {
    pub const EUCLIDEAN: Self = Self::new("EUC_2D", Rule::Euclidean, 2);
    pub const ALL: [Self; 11] = [
        Self::EUCLIDEAN,
        Self::new("EUC_3D", Rule::Euclidean, 3),
        Self::new("CEIL_2D", Rule::Ceiling, 2),
        Self::new("MAN_2D", Rule::Manhattan, 2),
        Self::new("MAN_3D", Rule::Manhattan, 3),
        Self::new("MAX_2D", Rule::Maximum, 2),
        Self::new("MAX_3D", Rule::Maximum, 3),
        Self::new("ATT", Rule::Pseudo, 2),
        Self::new("GEO", Rule::Geographical, 2),
        Self::new("XRAY1", Rule::EqualMotors, 3),
        Self::new("XRAY2", Rule::UnequalMotors, 3),
    ];

    const fn new(name: &'static str, rule: Rule, dimensions: usize) -> Self {
        Self { name, rule, dimensions }
    }
}

pub enum Distances {
    /// Row by row, with zeros on the diagonal.
    Listed {
        cities: usize,
        matrix: Vec<i32>,
    },
    Measured {
        kind: WeightType,
        places: Vec<Place>,
        table: OnceLock<Vec<u16>>,
    },
}

impl Distances {
    pub fn measured(kind: WeightType, places: Vec<Place>) -> Self {
        Self::Measured { kind, places, table: OnceLock::new() }
    }

    #[inline(always)]
    pub fn between(&self, from: usize, to: usize) -> i64 {
        match self {
            Self::Listed { cities, matrix } => matrix[from * cities + to].into(),
            Self::Measured { kind: WeightType { rule: Rule::Euclidean, .. }, places, .. } => {
                round(squared_distance(places[from], places[to]).sqrt())
            }
            Self::Measured { kind, places, table } => measure(kind.rule, places, table, from, to),
        }
    }

    pub fn are_directed(&self) -> bool {
        let Self::Listed { cities, .. } = *self else { return false };
        (0..cities).any(|from| (0..from).any(|to| self.between(from, to) != self.between(to, from)))
    }

    pub fn digest(&self) -> String {
        match self {
            Self::Listed { matrix, .. } => digest(matrix.iter().map(|&own| own as u64)),
            Self::Measured { kind, places, .. } => {
                // Adding zero turns -0 into 0.
                let bits = places.as_flattened().iter().map(|own| (own + 0.0).to_bits());
                format!("{} {}", kind.name, digest(bits))
            }
        }
    }
}

#[inline(never)]
fn measure(
    rule: Rule,
    places: &[Place],
    table: &OnceLock<Vec<u16>>,
    from: usize,
    to: usize,
) -> i64 {
    let (a, b) = (places[from], places[to]);
    let [x, y, z] = [0, 1, 2].map(|axis| (a[axis] - b[axis]).abs());
    let turn = || x.min((x - 360.0).abs());
    match rule {
        Rule::Euclidean => round(squared_distance(a, b).sqrt()),
        Rule::Ceiling => round_up(squared_distance(a, b).sqrt()),
        Rule::Manhattan => round(x + y + z),
        Rule::Maximum => round(x.max(y).max(z)),
        Rule::Pseudo => round_up((squared_distance(a, b) / 10.0).sqrt()),
        Rule::EqualMotors => round(100.0 * turn().max(y).max(z)),
        Rule::UnequalMotors => round(100.0 * (turn() / 1.25).max(y / 1.5).max(z / 1.15)),
        Rule::Geographical if places.len() > MOST_TABULATED => kilometres(a, b).into(),
        Rule::Geographical => {
            let all = || places.iter().flat_map(|&a| places.iter().map(move |&b| kilometres(a, b)));
            table.get_or_init(|| all().collect())[from * places.len() + to].into()
        }
    }
}

#[inline]
pub fn squared_distance(a: Place, b: Place) -> f64 {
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

/// Of an angle that is written as degrees, a point, and minutes.
pub fn radians(angle: f64) -> f64 {
    #[expect(clippy::approx_constant, reason = "the published optima rest on this value")]
    const PI: f64 = 3.141592;
    let degrees = angle.trunc();
    PI * (degrees + 5.0 * (angle - degrees) / 3.0) / 180.0
}

fn kilometres(a: Place, b: Place) -> u16 {
    const RADIUS: f64 = 6378.388;
    let across = libm::cos(radians(a[1]) - radians(b[1]));
    let apart = libm::cos(radians(a[0]) - radians(b[0]));
    let together = libm::cos(radians(a[0]) + radians(b[0]));
    let cosine = 0.5 * ((1.0 + across) * apart - (1.0 - across) * together);
    (RADIUS * libm::acos(cosine.clamp(-1.0, 1.0)) + 1.0) as u16
}
