//! Finds each city's nearest neighbours in a TSP instance. The local searches and the crossover
//! take their candidate edges from these lists. An instance with coordinates is searched with a k-d
//! tree, and one with a distance matrix by scanning each row.

use super::Tsp;
use super::distances::{CityPoint, DistanceRule, Distances, radians, squared_distance};

pub const MOST_NEIGHBOURS: usize = 16;

#[derive(Clone, Copy)]
pub struct Neighbour {
    pub distance: i64,
    pub city: u32,
}

pub struct Nearest {
    /// The length of each city's list.
    count: usize,
    /// The lists of all cities, one after another, each with the nearest neighbour first.
    lists: Vec<Neighbour>,
}

impl Nearest {
    pub fn of(tsp: &Tsp) -> Self {
        let count = MOST_NEIGHBOURS.min(tsp.cities - 1);
        let tree = match &tsp.distances {
            Distances::Listed { .. } => None,
            Distances::Measured { kind, points, .. } => Some(KdTree::new(kind.rule, points)),
        };
        let mut lists = Vec::with_capacity(count * tsp.cities);
        for from in 0..tsp.cities as u32 {
            let candidates = match &tree {
                Some(tree) => tree.closest_to(from),
                None => (0..tsp.cities as u32).filter(|&city| city != from).collect(),
            };
            let neighbour = |city| Neighbour { distance: tsp.distance(from, city), city };
            let mut list: Vec<Neighbour> = candidates.into_iter().map(neighbour).collect();
            // Each city breaks ties differently, or all would list the same few neighbours.
            let rank = |near: &Neighbour| (near.distance, near.city.wrapping_sub(from));
            list.select_nth_unstable_by_key(count - 1, rank);
            list[..count].sort_unstable_by_key(rank);
            lists.extend(&list[..count]);
        }
        Self { count, lists }
    }

    /// Returns at most `most` neighbours of `city`, the nearest first.
    #[inline]
    pub fn to(&self, city: u32, most: usize) -> &[Neighbour] {
        &self.lists[city as usize * self.count..][..self.count.min(most)]
    }
}

/// A k-d tree (Bentley, 1975), stored in an array. Each subtree is a range of `cities`, whose
/// middle city splits the others along the axis on which they spread most.
struct KdTree {
    points: Vec<CityPoint>,
    cities: Vec<u32>,
    /// For each entry of `cities`, the axis along which it splits its subtree.
    axes: Vec<u8>,
}

impl KdTree {
    /// The number of cities that a query returns. The tree measures Euclidean distances, and other
    /// rules order the cities a little differently, so it finds more than are needed.
    const FOUND: usize = 3 * MOST_NEIGHBOURS / 2;

    fn new(rule: DistanceRule, points: &[CityPoint]) -> Self {
        let on_globe = |&[latitude, longitude, _]: &CityPoint| {
            let (height, radius) = libm::sincos(radians(latitude));
            let (east, front) = libm::sincos(radians(longitude));
            [radius * front, radius * east, height]
        };
        let points: Vec<CityPoint> = match rule {
            DistanceRule::Geographical => points.iter().map(on_globe).collect(),
            _ => points.to_vec(),
        };
        let mut cities: Vec<u32> = (0..points.len() as u32).collect();
        let mut axes = vec![0; points.len()];
        divide(&points, &mut cities, &mut axes);
        Self { points, cities, axes }
    }

    fn closest_to(&self, city: u32) -> Vec<u32> {
        let mut found = Vec::with_capacity(Self::FOUND + 1);
        self.search(city, 0..self.cities.len(), &mut found);
        found.into_iter().map(|(_, city)| city).collect()
    }

    /// Adds the cities of the subtree `segment` that are nearest to `from` to `found`, which holds
    /// pairs of a squared distance and a city in ascending order.
    fn search(&self, from: u32, segment: std::ops::Range<usize>, found: &mut Vec<(f64, u32)>) {
        if segment.is_empty() {
            return;
        }
        let middle = segment.start + segment.len() / 2;
        let (city, axis) = (self.cities[middle], usize::from(self.axes[middle]));
        let (origin, other) = (self.points[from as usize], self.points[city as usize]);
        let search_radius_squared =
            |found: &[(f64, u32)]| found.get(Self::FOUND - 1).map_or(f64::MAX, |last| last.0);
        let squared = squared_distance(origin, other);
        let (low, high) = (segment.start..middle, middle + 1..segment.end);
        // The city's number breaks ties, as it does in `divide`.
        let is_low = (origin[axis], from) < (other[axis], city);
        let (near, far) = if is_low { (low, high) } else { (high, low) };
        self.search(from, near, found);
        if city != from && squared < search_radius_squared(found) {
            found.insert(found.partition_point(|earlier| earlier.0 <= squared), (squared, city));
            found.truncate(Self::FOUND);
        }
        // The far side can hold a nearer city only if the splitting plane is near enough.
        if (origin[axis] - other[axis]) * (origin[axis] - other[axis])
            < search_radius_squared(found)
        {
            self.search(from, far, found);
        }
    }
}

/// Arranges `cities` as a k-d tree, and fills in `axes`.
fn divide(points: &[CityPoint], cities: &mut [u32], axes: &mut [u8]) {
    if cities.len() < 2 {
        return;
    }
    let width = |axis: usize| {
        let along = || cities.iter().map(|&city| points[city as usize][axis]);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
    };
    let widths = [0, 1, 2].map(width);
    let axis =
        (1..3).fold(0, |widest, axis| if widths[axis] > widths[widest] { axis } else { widest });
    let middle = cities.len() / 2;
    // The order has no ties, so the tree does not depend on the standard library's algorithm.
    let (low, _, high) = cities.select_nth_unstable_by(middle, |&a, &b| {
        points[a as usize][axis].total_cmp(&points[b as usize][axis]).then(a.cmp(&b))
    });
    axes[middle] = axis as u8;
    divide(points, low, &mut axes[..middle]);
    divide(points, high, &mut axes[middle + 1..]);
}
