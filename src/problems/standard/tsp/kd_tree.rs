//! A k-d tree over the cities of a TSP instance, which finds those that are near a given one.

use super::distances::{CityPoint, DistanceRule, radians, squared_distance};

/// A k-d tree (Bentley, 1975), stored in an array. Each subtree is a range of `cities`, whose
/// middle city splits the others along the axis on which they spread most.
pub struct KdTree {
    points: Vec<CityPoint>,
    cities: Vec<u32>,
    /// For each entry of `cities`, the axis along which it splits its subtree.
    axes: Vec<u8>,
    /// For each entry of `cities`, the lowest and the highest coordinates in its subtree.
    corners: Vec<[CityPoint; 2]>,
}

impl KdTree {
    pub fn new(rule: DistanceRule, points: &[CityPoint]) -> Self {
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
        let mut corners = vec![[[0.0; 3]; 2]; points.len()];
        divide(&points, &mut cities, &mut axes, &mut corners);
        Self { points, cities, axes, corners }
    }

    /// Returns the `count` cities that are closest to `city` in Euclidean distance, the closest
    /// first. With a `quadrant`, only the cities in that direction count.
    pub fn closest_to(&self, city: u32, count: usize, quadrant: Option<Quadrant>) -> Vec<u32> {
        let mut query = Query { from: city, count, quadrant, found: Vec::with_capacity(count + 1) };
        self.search(&mut query, 0..self.cities.len());
        query.found.into_iter().map(|(_, city)| city).collect()
    }

    /// Adds the nearest cities of the subtree `segment` to those that `query` has found.
    fn search(&self, query: &mut Query, segment: std::ops::Range<usize>) {
        if segment.is_empty() {
            return;
        }
        let middle = segment.start + segment.len() / 2;
        let (city, axis) = (self.cities[middle], usize::from(self.axes[middle]));
        let (origin, other) = (self.points[query.from as usize], self.points[city as usize]);
        if query.quadrant.is_some_and(|quadrant| !quadrant.overlaps(origin, self.corners[middle])) {
            return;
        }
        let (squared, offset) = (squared_distance(origin, other), other[axis] - origin[axis]);
        let (low, high) = (segment.start..middle, middle + 1..segment.end);
        // The city's number breaks ties, as it does in `divide`.
        let is_low = (origin[axis], query.from) < (other[axis], city);
        let (near, far) = if is_low { (low, high) } else { (high, low) };
        self.search(query, near);
        let is_wanted = query.quadrant.is_none_or(|quadrant| quadrant.contains(origin, other));
        if city != query.from && is_wanted && squared < query.squared_radius() {
            let place = query.found.partition_point(|earlier| earlier.0 <= squared);
            query.found.insert(place, (squared, city));
            query.found.truncate(query.count);
        }
        // The far side can hold a nearer city only if the splitting plane is near enough.
        if offset * offset < query.squared_radius() {
            self.search(query, far);
        }
    }
}

/// A quarter of the plane around a city, given by its sign along each axis. The third is zero.
#[derive(Clone, Copy)]
pub struct Quadrant([f64; 3]);

impl Quadrant {
    pub const ALL: [Self; 4] = [
        Self([1.0, 1.0, 0.0]),
        Self([-1.0, 1.0, 0.0]),
        Self([-1.0, -1.0, 0.0]),
        Self([1.0, -1.0, 0.0]),
    ];

    /// Returns whether `point` lies inside. The borders are left out, since on a map with rows of
    /// cities each city would otherwise find only those of its own row.
    fn contains(self, origin: CityPoint, point: CityPoint) -> bool {
        (0..2).all(|axis| (point[axis] - origin[axis]) * self.0[axis] > 0.0)
    }

    /// Returns whether any of the box with these lowest and highest coordinates lies inside.
    fn overlaps(self, origin: CityPoint, corners: [CityPoint; 2]) -> bool {
        let farthest = [0, 1, 2].map(|axis| corners[usize::from(self.0[axis] > 0.0)][axis]);
        self.contains(origin, farthest)
    }
}

/// A search for the cities that are closest to the city `from`.
struct Query {
    from: u32,
    count: usize,
    quadrant: Option<Quadrant>,
    /// Pairs of a squared distance and a city, in ascending order.
    found: Vec<(f64, u32)>,
}

impl Query {
    fn squared_radius(&self) -> f64 {
        self.found.get(self.count - 1).map_or(f64::MAX, |last| last.0)
    }
}

/// Arranges `cities` as a k-d tree, and fills in `axes` and `corners`.
fn divide(
    points: &[CityPoint],
    cities: &mut [u32],
    axes: &mut [u8],
    corners: &mut [[CityPoint; 2]],
) {
    if cities.is_empty() {
        return;
    }
    let along = |axis: usize| cities.iter().map(move |&city| points[city as usize][axis]);
    let lowest = [0, 1, 2].map(|axis| along(axis).fold(f64::MAX, f64::min));
    let highest = [0, 1, 2].map(|axis| along(axis).fold(f64::MIN, f64::max));
    let widths = [0, 1, 2].map(|axis| highest[axis] - lowest[axis]);
    let axis =
        (1..3).fold(0, |widest, axis| if widths[axis] > widths[widest] { axis } else { widest });
    let middle = cities.len() / 2;
    // The order has no ties, so the tree does not depend on the standard library's algorithm.
    let (low, _, high) = cities.select_nth_unstable_by(middle, |&a, &b| {
        points[a as usize][axis].total_cmp(&points[b as usize][axis]).then(a.cmp(&b))
    });
    axes[middle] = axis as u8;
    corners[middle] = [lowest, highest];
    divide(points, low, &mut axes[..middle], &mut corners[..middle]);
    divide(points, high, &mut axes[middle + 1..], &mut corners[middle + 1..]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn a_search_in_a_quadrant_finds_what_a_scan_of_all_cities_finds() {
        let rng = &mut Rng::new(1);
        // On so small a grid, many cities share a row, a column or a place.
        let point = |_| [rng.below(12) as f64, rng.below(12) as f64, 0.0];
        let points: Vec<CityPoint> = (0..100).map(point).collect();
        let tree = KdTree::new(DistanceRule::Euclidean, &points);
        for (city, &origin) in (0..).zip(&points) {
            for quadrant in Quadrant::ALL {
                let inside = points.iter().filter(|&&point| quadrant.contains(origin, point));
                let mut expected = Vec::from_iter(inside.map(|&to| squared_distance(origin, to)));
                expected.sort_unstable_by(f64::total_cmp);
                expected.truncate(2);
                let found = tree.closest_to(city, 2, Some(quadrant)).into_iter();
                let found = found.map(|other| squared_distance(origin, points[other as usize]));
                assert_eq!(Vec::from_iter(found), expected);
            }
        }
    }
}
