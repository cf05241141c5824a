//! A new problem for three built-in solvers, with the whole command line:
//! `cargo run --release --example queens -- run examples/queens.toml`
//!
//! [`Problem`] says what N-queens is. Each further trait opens it to one solver: [`Tree`] to
//! backtracking, [`Neighbours`] to annealing, and [`Breeding`] to the genetic algorithm.

use std::process::ExitCode;

use trialgrid::{
    Annealing, Backtracking, Branch, Breeding, Budget, Ga, Instance, Invalid, Kind, Neighbours,
    Param, Params, Problem, Registry, Rng, Tree, permutation,
};

/// One instance: a board with `size` rows and columns, for as many queens.
struct Queens {
    size: usize,
}

/// The row of the queen in each column. No row comes twice, so only diagonals can clash.
type Rows = Vec<u32>;

/// How many queens of `earlier` attack one that is put in `row` of the next column.
fn attackers(earlier: &[u32], row: u32) -> usize {
    let attacks = |&(column, &other_row): &(usize, &u32)| {
        let columns_apart = earlier.len() - column;
        let rows_apart = other_row.abs_diff(row) as usize;
        rows_apart == 0 || rows_apart == columns_apart
    };
    earlier.iter().enumerate().filter(attacks).count()
}

impl Problem for Queens {
    const KIND: &'static str = "queens";
    const ABOUT: &'static str = "place n queens so that none attacks another";

    type Solution = Rows;
    type Cost = i64;

    fn params() -> Vec<Param> {
        vec![Param::new("n", Kind::Int(1, 1000), "the number of queens").default(8)]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let size = params.count("n").expect("it has a default") as usize;
        Ok(vec![Instance::new("board", Self { size })])
    }

    fn identity(&self) -> String {
        self.size.to_string()
    }

    /// The pairs of queens that attack each other.
    fn cost(&self, rows: &Rows) -> i64 {
        let mut pairs = 0;
        for (column, &row) in rows.iter().enumerate() {
            pairs += attackers(&rows[..column], row);
        }
        pairs as i64
    }

    fn target(&self) -> Option<i64> {
        Some(0)
    }

    fn describe(&self, rows: &Rows) -> String {
        format!("{rows:?}")
    }
}

/// Backtracking fills the columns from the left. A branch is a safe row in the next one.
impl Tree for Queens {
    /// The rows of the queens that stand so far.
    type Node = Rows;

    fn root(&self, _params: &Params, _pruning: bool) -> Rows {
        Vec::new()
    }

    fn branches(&self, placed: &Rows, _ranked: bool, out: &mut Vec<Branch>) {
        // With the same freedom for all, the solver prefers no row.
        let freedom = 0;
        for row in 0..self.size as u32 {
            if attackers(placed, row) == 0 {
                out.push(Branch::new(row, freedom));
            }
        }
    }

    fn descend(&self, placed: &mut Rows, row: u32) {
        placed.push(row);
    }

    fn ascend(&self, placed: &mut Rows, _row: u32) {
        placed.pop();
    }

    fn is_solution(&self, placed: &Rows) -> bool {
        placed.len() == self.size
    }

    /// A search that runs out of budget still needs an answer: the other queens take the free rows.
    fn complete(&self, placed: &Rows) -> Rows {
        let free_rows = (0..self.size as u32).filter(|row| !placed.contains(row));
        placed.iter().copied().chain(free_rows).collect()
    }
}

/// Where the annealer stands, and where its latest proposal would take it.
struct Walk {
    current: Rows,
    proposed: Rows,
}

/// A move exchanges the rows of two queens.
impl Neighbours for Queens {
    type Walk = Walk;

    fn walk(&self, _params: &Params, _budget: Budget, rng: &mut Rng) -> Walk {
        let start = permutation::random(self.size, rng);
        Walk { current: start.clone(), proposed: start }
    }

    /// This costs both boards in full. A faster version would look only at the queens that move.
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
        walk.proposed.clone_from(&walk.current);
        permutation::swap(&mut walk.proposed, rng);
        self.cost(&walk.proposed) - self.cost(&walk.current)
    }

    fn settle(&self, walk: &mut Walk, accepted: bool) {
        if accepted {
            walk.current.clone_from(&walk.proposed);
        }
    }

    fn current(&self, walk: &Walk) -> Rows {
        walk.current.clone()
    }
}

/// A genome is a solution. Both operators keep it a permutation.
impl Breeding for Queens {
    type Gene = u32;
    /// The operators have no settings, and need no scratch space.
    type Breeder = ();

    fn genome_length(&self) -> usize {
        self.size
    }

    fn breeder(&self, _params: &Params) {}

    fn genome(&self, _breeder: &mut (), rng: &mut Rng) -> Rows {
        permutation::random(self.size, rng)
    }

    fn cross(&self, _breeder: &mut (), parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        permutation::mapped_crossover(parents, child, rng);
    }

    fn mutate(&self, _breeder: &mut (), genome: &mut [u32], rng: &mut Rng) {
        permutation::swap(genome, rng);
    }

    fn decode(&self, _breeder: &mut (), genome: &[u32]) -> Rows {
        genome.to_vec()
    }
}

fn main() -> ExitCode {
    let mut registry = Registry::builtin();
    registry.add::<Queens, Backtracking>();
    registry.add::<Queens, Annealing>();
    registry.add::<Queens, Ga>();
    trialgrid::main(&registry)
}

#[test]
fn eight_queens_have_92_solutions() {
    assert_eq!(Queens { size: 8 }.count_solutions(&mut Vec::new()), 92);
}
