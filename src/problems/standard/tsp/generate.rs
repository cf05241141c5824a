//! Generates random TSP instances. `uniform` and `clustered` place cities in a square, like the
//! generators of the DIMACS challenge (Johnson and McGeoch, 2002). `asymmetric` draws each entry of
//! a distance matrix independently.

use super::distances::{CityPoint, Distances, WeightType};
use super::{MOST_LISTED_CITIES, Tsp};
use crate::{Invalid, Params, Rng};

/// The values of the parameter `generate`.
pub const NAMES: &[&str] = &["uniform", "clustered", "asymmetric"];
/// The side of the square, and the limit on an asymmetric distance.
const SIDE: usize = 1_000_000;
const CITIES_PER_CLUSTER: usize = 100;

pub fn instance(params: &Params, cities: usize, rng: &mut Rng) -> Result<Tsp, Invalid> {
    let points = match params.text("generate") {
        Some("asymmetric") => return asymmetric(cities, rng),
        Some("clustered") => clustered(cities, rng),
        _ => uniform(cities, rng),
    };
    Ok(Tsp::new(cities, Distances::measured(WeightType::EUCLIDEAN, points)))
}

fn uniform(cities: usize, rng: &mut Rng) -> Vec<CityPoint> {
    (0..cities).map(|_| [rng.below(SIDE) as f64, rng.below(SIDE) as f64, 0.0]).collect()
}

fn clustered(cities: usize, rng: &mut Rng) -> Vec<CityPoint> {
    // Each city is normally distributed around one of these random centres.
    let centres = uniform((cities / CITIES_PER_CLUSTER).max(3), rng);
    let spread = SIDE as f64 / (cities as f64).sqrt();
    let city = |_| {
        let [x, y, _] = centres[rng.below(centres.len())];
        [(x + spread * rng.normal()).round(), (y + spread * rng.normal()).round(), 0.0]
    };
    (0..cities).map(city).collect()
}

fn asymmetric(cities: usize, rng: &mut Rng) -> Result<Tsp, Invalid> {
    if cities > MOST_LISTED_CITIES {
        let message =
            format!("an asymmetric instance is a matrix; use at most {MOST_LISTED_CITIES} cities");
        return Err(Invalid::new("size", message));
    }
    let entry = |index| if index / cities == index % cities { 0 } else { rng.below(SIDE) as i32 };
    let matrix = (0..cities * cities).map(entry).collect();
    Ok(Tsp::new(cities, Distances::Listed { cities, matrix }))
}
