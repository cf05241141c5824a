//! Checks that incrementally computed changes in cost (deltas) equal the difference of two costs
//! computed in full, and that the BBOB functions have the same values as in COCO.

use super::standard::{Bbob, Colouring, Sat, Tsp};
use super::*;

/// Proposes random annealing moves, accepts most, and checks each delta against the full costs.
fn check_walk<P: Neighbours>(problem: &P, params: &Params) {
    let rng = &mut Rng::new(7);
    let mut walk = problem.walk(params, Budget::default(), rng);
    for _ in 0..600 {
        let before = problem.cost(&problem.current(&walk));
        let delta = problem.propose(&mut walk, rng);
        let is_accepted = rng.below(4) > 0;
        problem.settle(&mut walk, is_accepted);
        let change = problem.cost(&problem.current(&walk)) - before;
        assert_eq!(change, if is_accepted { delta } else { P::Cost::default() });
    }
}

fn tsp_instances() -> impl Iterator<Item = Tsp> {
    let kinds = ["uniform", "clustered", "asymmetric"].into_iter();
    let cases = kinds.flat_map(|kind| [3, 4, 5, 6, 9, 40, 300].map(|size| (kind, size)));
    cases.flat_map(|(kind, size)| generated(kind, size, 2, Params::default()))
}

#[test]
fn the_delta_of_each_move_is_the_difference_of_full_costs() {
    let moves = |name: &str| Params::default().with("moves", name);
    for tsp in tsp_instances() {
        check_walk(&tsp, &moves("mixed").with("neighbours", 5));
        check_walk(&tsp, &moves("mixed").with("start", "random"));
        check_walk(&tsp, &moves("2-opt"));
        check_walk(&tsp, &moves("chained"));
    }
    for name in ["focused", "any"] {
        for width in [2, 3, 5] {
            let params = Params::default().with("width", width).with("ratio", 6.0);
            check_walk(&generated::<Sat>("uniform", 12, 1, params)[0], &moves(name));
        }
        for colours in [1, 2, 5] {
            let params = Params::default().with("colours", colours).with("density", 0.4);
            check_walk(&generated::<Colouring>("uniform", 15, 1, params)[0], &moves(name));
        }
    }
    let params = Params::default().with("function", 15).with("dimension", 3);
    let bbob = Bbob::instances(&params, 0).unwrap().remove(0).into_problem();
    check_walk(&bbob, &moves("adaptive"));
}

#[test]
fn a_previewed_child_is_a_tour_of_the_length_foretold() {
    let rng = &mut Rng::new(3);
    let mut children = 0;
    for tsp in tsp_instances() {
        let breeder = &mut tsp.breeder(&Params::default());
        let first = tsp.genome(breeder, rng);
        let mut second = first.clone();
        tsp.census(breeder, &first, Membership::Joins);
        for _ in 0..30 {
            tsp.mutate(breeder, &mut second, rng);
            for number in 0..tsp.pair(breeder, [&first, &second], rng).unwrap() {
                let foretold = tsp.preview(breeder, number);
                let mut child = first.clone();
                tsp.build(breeder, number, &mut child);
                assert!(first.iter().all(|city| child.contains(city)));
                assert_eq!(permutation::inverse(&permutation::inverse(&child)), child);
                assert_eq!(foretold.fitness(), tsp.cost(&child) - tsp.cost(&first));
                children += 1;
            }
        }
    }
    assert!(children > 1_000, "{children}");
}

#[test]
fn bbob_has_the_values_of_coco() {
    // The value of each function at the origin, for instance 1 in two dimensions, from
    // coco-experiment 2.8.2.
    let values: [f64; 24] = [
        8.08820940800e+01,
        2.07486724235e+05,
        -3.83064277439e+02,
        -3.91960197416e+02,
        4.57900000000e+01,
        2.28346126628e+05,
        1.00370863548e+02,
        1.55776101642e+02,
        1.30330000000e+02,
        3.01272265384e+06,
        1.01913887424e+07,
        2.53803031425e+08,
        4.01519855308e+02,
        -5.08620856446e+01,
        1.07992635762e+03,
        1.46890211437e+02,
        2.38007559721e+01,
        1.25855237318e+03,
        -1.02299626257e+02,
        4.97501540149e+03,
        5.43004665022e+01,
        -9.36055755447e+02,
        3.17051009899e+01,
        1.42066171981e+02,
    ];
    for (function, value) in (1..).zip(values) {
        let params = Params::default().with("function", function).with("dimension", 2);
        let bbob = Bbob::instances(&params, 0).unwrap().remove(0).into_problem();
        let found = bbob.cost(&vec![0.0; 2]) + bbob.optimum();
        assert!((found - value).abs() <= 1e-10 * value.abs(), "f{function}: {found}, not {value}");
    }
}
