//! The inner loops of the solvers: `cargo bench`. scripts/benchmark.sh has the peers.

use std::sync::atomic::AtomicBool;

use divan::Bencher;
use trialgrid::{Blackjack, Breeding, Budget, Lizard, Neighbours, Params, Problem, Rng, Tree};

fn instance<P: Problem>(params: &Params) -> P {
    P::instances(params, 1).unwrap().remove(0).into_problem()
}

fn planted(steps: i64) -> Lizard {
    instance(&Params::default().with("generate", "planted").with("ring", steps))
}

#[divan::bench(args = [("order", 48), ("order", 384), ("assignment", 384)])]
fn annealing_move(bencher: Bencher, (encoding, steps): (&str, i64)) {
    let (ring, rng) = (planted(steps), &mut Rng::new(1));
    let mut walk = ring.walk(&Params::default().with("encoding", encoding), Budget::default(), rng);
    bencher.bench_local(|| {
        let delta = ring.propose(&mut walk, rng);
        ring.settle(&mut walk, delta <= 0);
    });
}

#[divan::bench(args = ["order", "pmx"])]
fn ga_child(bencher: Bencher, crossover: &str) {
    let (ring, rng) = (planted(48), &mut Rng::new(1));
    let breeder = &mut ring.breeder(&Params::default().with("crossover", crossover));
    let [first, second, mut child] = [(); 3].map(|()| ring.genome(breeder, rng));
    bencher.bench_local(|| {
        ring.cross(breeder, [&first, &second], &mut child, rng);
        ring.mutate(breeder, &mut child, rng);
        ring.fitness(breeder, &child)
    });
}

#[divan::bench(args = [false, true])]
fn whole_tree_of_14_steps(bencher: Bencher, pruning: bool) {
    let ring = planted(14);
    bencher.bench_local(|| ring.count_solutions(&mut ring.root(&Params::default(), pruning)));
}

#[divan::bench]
fn million_hands(bencher: Bencher) {
    let params = Params::default().with("hands", 1_000_000).with("fitness", "exact");
    let game: Blackjack = instance(&params);
    let table = game.current(&game.walk(&params, Budget::default(), &mut Rng::new(1)));
    bencher.bench_local(|| game.score(&table, 1, &AtomicBool::new(false)));
}

fn main() {
    divan::main();
}
