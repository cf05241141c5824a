//! The built-in crossovers on the solutions of a Python class, for the genetic algorithm.

use super::PythonProblem;
use super::encoding::Encoding;
use crate::model::{Invalid, Kind, Param, Params};
use crate::operators::sequence::{self, random_stretch};
use crate::rng::Rng;

const KEY: &str = "crossover";
const CHOICES: &[&str] =
    &["auto", "order", "mapped", "subset", "uniform", "one-point", "two-point", "blend", "own"];

pub fn param() -> Param {
    let help = "how two parents mix; \"own\" calls the class, and \"auto\" does so if it can";
    Param::new(KEY, Kind::Choice(CHOICES), help).default("auto")
}

/// The order is that of `CHOICES`.
#[derive(Clone, Copy, PartialEq)]
pub enum CrossoverKind {
    /// A stretch of the first parent stays in place, and the other items follow the second parent's
    /// order (Davis, 1985).
    Order,
    /// The first parent, after swaps that make a stretch equal to the second's (Goldberg and
    /// Lingle, 1985).
    Mapped,
    /// A random half of the items keep their places in the first parent, and the others follow the
    /// second's order. Where items are jobs, this is job-based order crossover (Ono, Yamamura and
    /// Kobayashi, 1996).
    Subset,
    /// Each gene comes from a random parent.
    Uniform,
    OnePoint,
    TwoPoint,
    /// Each gene is drawn between those of the parents, or up to half their distance beyond them
    /// (Eshelman and Schaffer, 1993).
    Blend,
    /// Calls the class's `crossover`.
    Own,
}

impl CrossoverKind {
    fn name(self) -> &'static str {
        CHOICES[1 + self as usize]
    }

    /// The built-in crossovers that stay within `encoding`, with its default first.
    fn all_for(encoding: &Encoding) -> &'static [Self] {
        match encoding {
            Encoding::Permutation(counts) if counts.iter().any(|&count| count > 1) => {
                &[Self::Subset, Self::Order, Self::Mapped]
            }
            Encoding::Permutation(_) => &[Self::Mapped, Self::Order, Self::Subset],
            Encoding::Bits(_) => &[Self::Uniform, Self::OnePoint, Self::TwoPoint],
            Encoding::Integers(_) => &[Self::Uniform, Self::OnePoint, Self::TwoPoint, Self::Blend],
            Encoding::Reals(_) => &[Self::Blend, Self::Uniform, Self::OnePoint, Self::TwoPoint],
        }
    }

    /// Returns the crossover that `params` choose, or `None` if it does not suit the class.
    pub fn chosen(problem: &PythonProblem, params: &Params) -> Option<Self> {
        let mut built_in = Self::all_for(problem.encoding()).iter().copied();
        match params.text(KEY).unwrap_or("auto") {
            "own" | "auto" if problem.has_method(KEY) => Some(Self::Own),
            "auto" => built_in.next(),
            name => built_in.find(|kind| kind.name() == name),
        }
    }

    /// Fills `child` by a built-in crossover.
    pub fn apply(
        self,
        encoding: &Encoding,
        parents: [&[f64]; 2],
        child: &mut [f64],
        rng: &mut Rng,
    ) {
        let [first, second] = parents;
        child.copy_from_slice(first);
        match self {
            Self::Order | Self::Mapped => self.apply_to_stretch(encoding, parents, child, rng),
            Self::Subset => {
                let stays = Vec::from_iter((0..encoding.value_count(0)).map(|_| rng.below(2) == 0));
                let places = child.iter_mut().filter(|gene| !stays[**gene as usize]);
                let others = second.iter().filter(|&&gene| !stays[gene as usize]);
                places.zip(others).for_each(|(gene, other)| *gene = *other);
            }
            Self::Uniform => {
                for (gene, other) in child.iter_mut().zip(second) {
                    *gene = if rng.below(2) == 0 { *gene } else { *other };
                }
            }
            Self::OnePoint | Self::TwoPoint => {
                let mut stretch = random_stretch(child.len(), rng);
                if self == Self::OnePoint {
                    stretch = rng.below(child.len())..child.len();
                }
                child[stretch.clone()].copy_from_slice(&second[stretch]);
            }
            Self::Blend => {
                for (place, (gene, other)) in child.iter_mut().zip(second).enumerate() {
                    let [low, high] = encoding.interval(place);
                    let value = *gene + (2.0 * rng.unit() - 0.5) * (other - *gene);
                    *gene = if encoding.is_real() { value } else { value.round() }.clamp(low, high);
                }
            }
            Self::Own => unreachable!("the class makes that child"),
        }
    }

    /// Applies one of the crossovers that the built-in problems use too, which work on `u32`.
    fn apply_to_stretch(
        self,
        encoding: &Encoding,
        parents: [&[f64]; 2],
        child: &mut [f64],
        rng: &mut Rng,
    ) {
        let [first, second] =
            parents.map(|genes| Vec::from_iter(genes.iter().map(|&gene| gene as u32)));
        let (mut items, stretch) = (first.clone(), random_stretch(child.len(), rng));
        if self == Self::Order {
            let item_count = encoding.value_count(0);
            sequence::order_crossover(
                [&first, &second],
                stretch,
                item_count,
                &mut items,
                &mut Vec::new(),
            );
        } else {
            sequence::mapped_crossover([&first, &second], stretch, &mut items);
        }
        child.iter_mut().zip(items).for_each(|(gene, item)| *gene = item.into());
    }
}

/// Refuses a value of the parameter `crossover` that does not suit the class.
pub fn check_choice(problem: &PythonProblem, params: &Params) -> Result<(), Invalid> {
    let Some(choice) = params.get(KEY).map(ToString::to_string) else { return Ok(()) };
    let (class, encoding) = (&problem.instance.class.name, problem.encoding());
    let message = if CrossoverKind::chosen(problem, params).is_some() {
        return Ok(());
    } else if choice == "own" {
        format!("`{class}` has no `crossover`; add `def crossover(self, first, second, rng)`")
    } else {
        let suitable =
            Vec::from_iter(CrossoverKind::all_for(encoding).iter().map(|kind| kind.name()));
        format!("`{choice}` does not suit {}; use one of: {}", encoding.name(), suitable.join(", "))
    };
    Err(Invalid::new(KEY, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_child_stays_within_its_encoding_and_some_differ_from_both_parents() {
        let encodings = [
            Encoding::Permutation(vec![1; 9]),
            Encoding::Permutation(vec![3, 1, 4, 2]),
            Encoding::Bits(12),
            Encoding::Integers(vec![[-3.0, 4.0], [5.0, 5.0], [0.0, 90.0], [0.0, 1.0]]),
            Encoding::Reals(vec![[-1.0, 1.0], [0.0, 1e-3], [2.0, 9.0]]),
        ];
        let rng = &mut Rng::new(1);
        for encoding in &encodings {
            for kind in CrossoverKind::all_for(encoding) {
                let mut new_children = 0;
                for _ in 0..200 {
                    let [first, second, mut child] = [(); 3].map(|()| encoding.random(rng));
                    kind.apply(encoding, [&first, &second], &mut child, rng);
                    new_children += usize::from(child != first && child != second);
                    for (place, gene) in child.iter().enumerate() {
                        let [low, high] = encoding.interval(place);
                        assert!((low..=high).contains(gene), "{}", kind.name());
                        assert!(encoding.is_real() || gene.fract() == 0.0);
                    }
                    if let Encoding::Permutation(_) = encoding {
                        child.sort_by(f64::total_cmp);
                        assert_eq!(child, encoding.completed(&[]), "{}", kind.name());
                    }
                }
                assert!(new_children > 40, "{} {new_children}", kind.name());
            }
        }
    }
}
