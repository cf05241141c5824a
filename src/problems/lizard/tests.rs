//! Tests the lizard puzzle's counting, solving and search operators against published counts and
//! against brute force.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A search works either on the `order` of the presses or on the `assignment` of a
//! switch to each step.

use proptest::prelude::*;

use super::generate::{Generator, RingFamily};
use super::*;
use crate::model::{Breeding, Neighbours, Tree};
use crate::operators::sequence::Moves;
use crate::rng::Rng;

/// Enough bytes for `count` to need only one pass.
const MEMORY: usize = 1 << 28;

fn params(pairs: &[(&'static str, Value)]) -> Params {
    let mut params = Params::default();
    pairs.iter().for_each(|(key, value)| params.set(key, value.clone()));
    params
}

/// Generates rings of up to `presses` presses. Switches may be unused, or move the lizard alike.
fn rings(presses: u32) -> impl Strategy<Value = Ring> {
    (prop::collection::vec((1..20u32, 0..=presses / 3), 1..6), any::<bool>(), 0..6usize)
        .prop_filter_map("too small or large", move |(switches, lit, lefts)| {
            let uses: u32 = switches.iter().map(|switch| switch.1).sum();
            let (left, right) = switches.split_at(lefts.min(switches.len()));
            let steps = uses as usize + usize::from(lit);
            (steps >= 2 && uses <= presses).then(|| Ring::new(steps, left, right, lit))
        })
}

/// Counts the solutions that start with `presses` by trying every order. Each is played by the
/// game's rule: a landing toggles the step's light.
fn brute_force(ring: &Ring, presses: &mut Vec<u32>) -> u64 {
    if presses.len() == ring.presses() {
        let mut lit = vec![false; ring.steps];
        lit[0] = ring.start_lit;
        ring.landings(presses).for_each(|step| lit[step] ^= true);
        return lit.iter().all(|&lit| lit).into();
    }
    let mut solutions = 0;
    for (switch, uses) in (0..).zip(ring.uses()) {
        if presses.iter().filter(|&&press| press == switch).count() < uses as usize {
            presses.push(switch);
            solutions += brute_force(ring, presses);
            presses.pop();
        }
    }
    solutions
}

#[test]
fn the_games_puzzle_has_its_published_count() {
    assert_eq!(count(&Ring::timelapse(), MEMORY), 698_802);
}

#[test]
fn counts_follow_oeis_a141599() {
    for (steps, expected) in [(2, 1), (4, 2), (6, 4), (8, 24), (10, 288), (12, 3856)] {
        let left: Vec<(u32, u32)> = (1..steps).map(|step| (step, 1)).collect();
        let ring = Ring::new(steps as usize, &left, &[], true);
        assert_eq!(count(&ring, MEMORY), expected);
        assert_eq!(count(&ring, 100_000), expected, "in several passes");
        assert_eq!(ring.count_solutions(&mut ring.root(&Params::default(), false)), expected);
    }
}

#[test]
fn planted_rings_are_solvable_and_a_longer_list_extends_a_shorter() {
    for family in [RingFamily::Wide, RingFamily::Short, RingFamily::Skewed] {
        for (steps, start_lit) in [(9, true), (24, false), (150, true)] {
            let generator = Generator { planted: true, family, steps, switches: 3, start_lit };
            let rings = generator.rings(7, 4).unwrap();
            assert_eq!(generator.rings(7, 2).unwrap()[1].identity(), rings[1].identity());
            for ring in rings {
                let Answer::Solved(presses) = solve(&ring, 1, None) else { panic!("{ring:?}") };
                assert_eq!(ring.cost(&presses), 0);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn pruning_never_changes_a_count(ring in rings(9)) {
        let expected = brute_force(&ring, &mut Vec::new());
        prop_assert_eq!(count(&ring, MEMORY), expected);
        prop_assert_eq!(count(&ring, 200), expected);
        // Assignments do not tell apart switches that move the lizard alike, so with such switches
        // they count fewer solutions.
        let has_twins = assignment::RingGraph::new(&ring).switches.iter().any(|way| way.len() > 1);
        for pruning in [false, true] {
            let found = |encoding: &str| {
                let params = params(&[("encoding", encoding.into())]);
                ring.count_solutions(&mut ring.root(&params, pruning))
            };
            prop_assert_eq!(found("order"), expected);
            if has_twins {
                prop_assert_eq!(found("assignment") > 0, expected > 0);
            } else {
                prop_assert_eq!(found("assignment"), expected);
            }
        }
    }

    #[test]
    fn solve_is_right_either_way(ring in rings(18), seed: u64) {
        match solve(&ring, seed, None) {
            Answer::Solved(mut presses) => {
                prop_assert_eq!(ring.cost(&presses), 0);
                presses.sort_unstable();
                prop_assert_eq!(presses, Ring::completed(&[], &ring.uses()));
            }
            Answer::Unsolvable(_) => {
                prop_assert_eq!(ring.count_solutions(&mut ring.root(&Params::default(), false)), 0);
            }
            Answer::Unknown => prop_assert!(false, "there was no deadline"),
        }
    }

    #[test]
    fn a_delta_is_the_difference_of_full_costs(
        ring in rings(120),
        encoding in prop::sample::select(&["order", "assignment"][..]),
        neighbourhood in prop::sample::select(Moves::NAMES),
        window in 2..14i64,
        seed: u64,
    ) {
        let rng = &mut Rng::new(seed);
        let params = params(&[
            ("encoding", encoding.into()),
            ("neighbourhood", neighbourhood.into()),
            ("window", window.into()),
        ]);
        let mut walk = ring.walk(&params, Default::default(), rng);
        for _ in 0..60 {
            let before = ring.energy(&walk);
            let (delta, accepted) = (ring.propose(&mut walk, rng), rng.below(2) == 0);
            ring.settle(&mut walk, accepted);
            prop_assert_eq!(ring.energy(&walk) - before, if accepted { delta } else { 0 });
        }
    }

    #[test]
    fn the_small_walk_is_the_general_walk(ring in rings(63), window in 2..=8usize, seed: u64) {
        let moves = Moves::new("mixed", window, ring.presses());
        let (first, second) = (&mut Rng::new(seed), &mut Rng::new(seed));
        let mut small = order::SmallOrderWalk::new(&ring, &moves, first);
        let mut general = order::OrderWalk::new(&ring, moves, second);
        for round in 0..100 {
            prop_assert_eq!(small.propose(first), general.propose(second));
            small.settle(round % 3 > 0);
            general.settle(round % 3 > 0);
        }
        prop_assert_eq!(small.presses(), general.presses);
    }

    #[test]
    fn children_are_valid_orders_with_the_right_fitness(
        ring in rings(120),
        encoding in prop::sample::select(&["order", "assignment"][..]),
        seed: u64,
    ) {
        let rng = &mut Rng::new(seed);
        let breeder = &mut ring.breeder(&params(&[("encoding", encoding.into())]));
        let [first, second] = [(); 2].map(|()| ring.genome(breeder, rng));
        let mut child = first.clone();
        ring.cross(breeder, [&first, &second], &mut child, rng);
        ring.mutate(breeder, &mut child, rng);
        let mut presses = ring.decode(breeder, &child);
        let fitness = ring.fitness(breeder, &child);
        if encoding == "order" || fitness == 0 {
            prop_assert_eq!(fitness, ring.cost(&presses));
        }
        presses.sort_unstable();
        prop_assert_eq!(presses, Ring::completed(&[], &ring.uses()));
    }
}
