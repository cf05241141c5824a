//! N-queens for the three built-in solvers, with the whole command line:
//! `cargo run --release --example queens -- run examples/queens.toml`

use trialgrid::*;

/// A solution is the row of the queen in each column, and no row comes twice.
struct Queens(usize);

fn attacks(rows: &[u32], row: u32) -> impl Iterator<Item = bool> {
    (1..).zip(rows.iter().rev()).map(move |(gap, other)| [0, gap].contains(&other.abs_diff(row)))
}

#[rustfmt::skip]
impl Problem for Queens {
    const KIND: &'static str = "queens";
    const ABOUT: &'static str = "place n queens so that none attacks another";
    type Solution = Vec<u32>;
    type Cost = i64;

    fn params() -> Vec<Param> { vec![Param::new("n", Kind::Int(1, 1000), "queens").default(8)] }
    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(vec![Instance::new("board", Self(params.count("n").unwrap_or(8) as usize))])
    }
    fn identity(&self) -> String { self.0.to_string() }
    fn cost(&self, rows: &Vec<u32>) -> i64 {
        (0..rows.len()).flat_map(|at| attacks(&rows[..at], rows[at])).map(i64::from).sum()
    }
    fn target(&self) -> Option<i64> { Some(0) }
    fn describe(&self, rows: &Vec<u32>) -> String { format!("{rows:?}") }
}

#[rustfmt::skip]
impl Tree for Queens {
    type Node = Vec<u32>;

    fn root(&self, _: &Params, _pruning: bool) -> Vec<u32> { Vec::new() }
    fn branches(&self, rows: &Vec<u32>, _ranked: bool, out: &mut Vec<Branch>) {
        let safe = (0..self.0 as u32).filter(|&row| !attacks(rows, row).any(|hit| hit));
        out.extend(safe.map(|row| Branch::new(row, 0)));
    }
    fn descend(&self, rows: &mut Vec<u32>, row: u32) { rows.push(row) }
    fn ascend(&self, rows: &mut Vec<u32>, _: u32) { rows.pop(); }
    fn is_solution(&self, rows: &Vec<u32>) -> bool { rows.len() == self.0 }
    fn complete(&self, rows: &Vec<u32>) -> Vec<u32> {
        rows.iter().copied().chain((0..self.0 as u32).filter(|row| !rows.contains(row))).collect()
    }
}

#[rustfmt::skip]
impl Neighbours for Queens {
    /// The current rows, and the proposed ones.
    type Walk = [Vec<u32>; 2];

    fn walk(&self, _: &Params, _: Budget, rng: &mut Rng) -> Self::Walk {
        [self.genome(&mut (), rng), Vec::new()]
    }
    fn propose(&self, [rows, next]: &mut Self::Walk, rng: &mut Rng) -> i64 {
        next.clone_from(rows);
        self.mutate(&mut (), next, rng);
        self.cost(next) - self.cost(rows)
    }
    fn settle(&self, walk: &mut Self::Walk, accepted: bool) { walk.swap(0, accepted.into()) }
    fn current(&self, walk: &Self::Walk) -> Vec<u32> { walk[0].clone() }
}

#[rustfmt::skip]
impl Breeding for Queens {
    type Gene = u32;
    type Breeder = ();

    fn genome_length(&self) -> usize { self.0 }
    fn breeder(&self, _: &Params) {}
    fn genome(&self, _: &mut (), rng: &mut Rng) -> Vec<u32> {
        let mut rows = self.complete(&Vec::new());
        rng.shuffle(&mut rows);
        rows
    }
    fn cross(&self, _: &mut (), [a, b]: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        let head = &a[..rng.below(self.0)];
        let rows = head.iter().chain(b.iter().filter(|row| !head.contains(row)));
        child.iter_mut().zip(rows).for_each(|(gene, row)| *gene = *row);
    }
    fn mutate(&self, _: &mut (), rows: &mut [u32], rng: &mut Rng) {
        rows.swap(rng.below(self.0), rng.below(self.0));
    }
    fn decode(&self, _: &mut (), rows: &[u32]) -> Vec<u32> { rows.to_vec() }
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::builtin();
    registry.add::<Queens, Backtracking>().add::<Queens, Annealing>().add::<Queens, Ga>();
    trialgrid::main(&registry)
}

#[test]
fn eight_queens_have_92_solutions() {
    assert_eq!(Queens(8).count_solutions(&mut Vec::new()), 92);
}
