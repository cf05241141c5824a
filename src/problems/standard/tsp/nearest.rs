//! Finds each city's nearest neighbours in a TSP instance. The local searches and the crossover
//! take their candidate edges from these lists. An instance with coordinates is searched with a k-d
//! tree, and one with a distance matrix by scanning each row.

use super::Tsp;
use super::distances::{DistanceRule, Distances};
use super::kd_tree::{KdTree, Quadrant};

pub const MOST_NEIGHBOURS: usize = 16;
/// The number of cities that the tree is asked for. It measures Euclidean distances, and other rules
/// order the cities a little differently, so it finds more than are needed.
const FOUND_IN_TREE: usize = 3 * MOST_NEIGHBOURS / 2;
/// The length of a list that reaches in all directions, and its cities from each quadrant.
const SURROUNDING: usize = 10;
const PER_QUADRANT: usize = 2;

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
                Some(tree) => tree.closest_to(from, FOUND_IN_TREE, None),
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

    /// Lists for each city the nearest ones in each quadrant around it, and then others that are
    /// near (Miller and Pekny, 1995). On a clustered map the nearest cities all lie in a city's own
    /// cluster, whereas these lists also link the clusters. A matrix has no directions, so its lists
    /// have just the nearest cities.
    pub fn surrounding(tsp: &Tsp) -> Self {
        let count = SURROUNDING.min(tsp.cities - 1);
        let tree = match &tsp.distances {
            Distances::Listed { .. } => None,
            Distances::Measured { points, .. } => {
                Some(KdTree::new(DistanceRule::Euclidean, points))
            }
        };
        let mut lists = Vec::with_capacity(count * tsp.cities);
        for from in 0..tsp.cities as u32 {
            let mut cities = Vec::new();
            for (tree, quadrant) in tree.iter().flat_map(|tree| Quadrant::ALL.map(|of| (tree, of)))
            {
                cities.extend(tree.closest_to(from, PER_QUADRANT, Some(quadrant)));
            }
            for near in tsp.nearest().to(from, count) {
                if cities.len() < count && !cities.contains(&near.city) {
                    cities.push(near.city);
                }
            }
            cities.sort_unstable_by_key(|&city| (tsp.distance(from, city), city));
            let neighbour = |city| Neighbour { distance: tsp.distance(from, city), city };
            lists.extend(cities.into_iter().map(neighbour));
        }
        Self { count, lists }
    }

    /// Returns at most `most` neighbours of `city`, the nearest first.
    #[inline]
    pub fn to(&self, city: u32, most: usize) -> &[Neighbour] {
        &self.lists[city as usize * self.count..][..self.count.min(most)]
    }
}
