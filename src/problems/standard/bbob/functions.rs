//! The formulas of the 24 noiseless BBOB functions (Hansen, Finck, Ros and Auger, 2009). A
//! [`Landscape`] holds an instance's shift, rotations and scaling. As in the published definitions,
//! `x` is the point to evaluate, and `z` is that point after the transformations. The bare
//! constants come from those definitions too.

use std::f64::consts::TAU;

use libm::{cos, exp, pow, sin};

use super::landscape::{Landscape, Peak};
use super::transforms::{Vector, oscillate, oscillated, penalty, progress, skewed, squares};

impl Landscape {
    /// Returns the value of function number `function` (1 to 24) at `x`, minus its optimal value.
    pub fn excess(&self, function: u32, x: &[f64]) -> f64 {
        let shifted = || -> Vector { x.iter().zip(&self.centre).map(|(a, b)| a - b).collect() };
        let rotated = || self.outer.rotate(&shifted());
        let boundary_penalty = || penalty(x, 5.0);
        match function {
            // The sphere.
            1 => squares(&shifted()),
            // The separable ellipsoid.
            2 => squares(&self.stretched(oscillated(shifted()))),
            3 => rastrigin(&self.stretched(skewed(oscillated(shifted()), 0.2))),
            4 => self.bueche_rastrigin(shifted()) + 100.0 * boundary_penalty(),
            5 => self.slope(x),
            6 => self.attractive_sector(&shifted()),
            7 => self.step_ellipsoid(&shifted()) + boundary_penalty(),
            8 => rosenbrock_terms(&shifted(), 1.0).sum(),
            9 => rosenbrock_terms(&self.inner.rotate(x), 0.5).sum(),
            // The rotated ellipsoid.
            10 => squares(&self.stretched(oscillated(rotated()))),
            // The discus.
            11 => {
                let z = oscillated(rotated());
                1e6 * square(z[0]) + squares(&z[1..])
            }
            // The bent cigar.
            12 => {
                let z = self.outer.rotate(&skewed(rotated(), 0.5));
                square(z[0]) + 1e6 * squares(&z[1..])
            }
            // The sharp ridge.
            13 => {
                let z = self.conditioned(&shifted());
                square(z[0]) + 100.0 * squares(&z[1..]).sqrt()
            }
            14 => different_powers(&rotated()),
            15 => rastrigin(&self.conditioned(&skewed(oscillated(rotated()), 0.2))),
            16 => {
                weierstrass(&self.conditioned(&oscillated(rotated())))
                    + 10.0 / x.len() as f64 * boundary_penalty()
            }
            17 | 18 => {
                let z = self.stretched(self.inner.rotate(&skewed(rotated(), 0.5)));
                schaffer(&z) + 10.0 * boundary_penalty()
            }
            19 => griewank_rosenbrock(&self.inner.rotate(x)),
            20 => self.schwefel(x),
            21 | 22 => self.gallagher(x) + boundary_penalty(),
            23 => katsuura(&self.conditioned(&shifted())) + boundary_penalty(),
            _ => self.lunacek(x) + 1e4 * boundary_penalty(),
        }
    }

    /// Multiplies `z` by the diagonal matrix Lambda, which makes the function ill-conditioned.
    fn stretched(&self, mut z: Vector) -> Vector {
        z.iter_mut().zip(&self.stretch).for_each(|(value, factor)| *value *= factor);
        z
    }

    /// Rotates `z`, multiplies it by Lambda, and rotates it again.
    fn conditioned(&self, z: &[f64]) -> Vector {
        self.outer.rotate(&self.stretched(self.inner.rotate(z)))
    }

    fn bueche_rastrigin(&self, shifted: Vector) -> f64 {
        let mut z = oscillated(shifted);
        z.iter_mut().step_by(2).filter(|value| **value > 0.0).for_each(|value| *value *= 10.0);
        rastrigin(&self.stretched(z))
    }

    fn slope(&self, x: &[f64]) -> f64 {
        let to_corner = |(value, centre): (&f64, &f64)| 5.0 - (centre.signum() * value).min(5.0);
        self.stretched(x.iter().zip(&self.centre).map(to_corner).collect()).iter().sum()
    }

    fn attractive_sector(&self, shifted: &[f64]) -> f64 {
        let term = |(value, centre): (&f64, &f64)| {
            square(if value * centre > 0.0 { 100.0 * value } else { *value })
        };
        pow(oscillate(self.conditioned(shifted).iter().zip(&self.centre).map(term).sum()), 0.9)
    }

    fn step_ellipsoid(&self, shifted: &[f64]) -> f64 {
        let smooth = self.stretched(self.inner.rotate(shifted));
        let step = |&value: &f64| match value.abs() > 0.5 {
            true => (value + 0.5).floor(),
            false => (10.0 * value + 0.5).floor() / 10.0,
        };
        let z = self.outer.rotate(&smooth.iter().map(step).collect::<Vector>());
        // Lambda is applied twice, which gives the ellipsoid its condition of 100. The second term
        // leaves a slight slope on the plateau around the optimum.
        0.1 * squares(&self.stretched(self.stretched(z))).max(smooth[0].abs() / 1e4)
    }

    /// Returns twice the point, mirrored so that the optimum has no negative coordinate. It serves
    /// f20 and f24, whose `centre` holds only the signs of the optimum's coordinates.
    fn mirrored(&self, x: &[f64]) -> Vector {
        x.iter().zip(&self.centre).map(|(value, sign)| 2.0 * sign * value).collect()
    }

    fn schwefel(&self, x: &[f64]) -> f64 {
        // Each term of the sum is lowest at 100 times `BEST`, where it is minus `DEPTH`.
        const BEST: f64 = 4.209_687_463_7;
        const DEPTH: f64 = 418.982_887_272_433_9;
        let offsets: Vector = self.mirrored(x).iter().map(|value| value - BEST).collect();
        let before = [&0.0].into_iter().chain(&offsets);
        let coupled =
            offsets.iter().zip(before).map(|(value, before)| value + 0.25 * before).collect();
        let z: Vector =
            self.stretched(coupled).iter().map(|value| 100.0 * (value + BEST)).collect();
        let waves: f64 = z.iter().map(|value| value * sin(value.abs().sqrt())).sum();
        0.01 * (penalty(&z, 500.0) + DEPTH - waves / x.len() as f64)
    }

    fn gallagher(&self, x: &[f64]) -> f64 {
        let z = self.inner.rotate(x);
        let log_height = |peak: &Peak| {
            let axes = z.iter().zip(&peak.centre).zip(&peak.steepness);
            let distance: f64 =
                axes.map(|((value, centre), steep)| steep * square(value - centre)).sum();
            peak.log_height - 0.5 / x.len() as f64 * distance
        };
        square(oscillate(10.0 - exp(self.peaks.iter().map(log_height).fold(f64::MIN, f64::max))))
    }

    fn lunacek(&self, x: &[f64]) -> f64 {
        // There are two funnels. The optimum is in the one at `NEAR`, and the one at `far` is
        // wider.
        const NEAR: f64 = 2.5;
        let dimension = x.len() as f64;
        let flatness = 1.0 - 0.5 / ((dimension + 20.0).sqrt() - 4.1);
        let far = -((NEAR * NEAR - 1.0) / flatness).sqrt();
        let mirrored = self.mirrored(x);
        let from =
            |centre: f64| -> Vector { mirrored.iter().map(|value| value - centre).collect() };
        let funnels = squares(&from(NEAR)).min(dimension + flatness * squares(&from(far)));
        funnels + ripples(&self.conditioned(&from(NEAR)))
    }
}

fn square(x: f64) -> f64 {
    x * x
}

/// Returns the cosine term of Rastrigin's function.
fn ripples(z: &[f64]) -> f64 {
    10.0 * (z.len() as f64 - z.iter().map(|value| cos(TAU * value)).sum::<f64>())
}

fn rastrigin(z: &[f64]) -> f64 {
    ripples(z) + squares(z)
}

/// Returns the terms of Rosenbrock's function. `offset` is added to each scaled coordinate, and the
/// terms are 0 where that gives 1.
fn rosenbrock_terms(unscaled: &[f64], offset: f64) -> impl Iterator<Item = f64> {
    let scale = ((unscaled.len() as f64).sqrt() / 8.0).max(1.0);
    unscaled.windows(2).map(move |pair| {
        let (value, next) = (scale * pair[0] + offset, scale * pair[1] + offset);
        100.0 * square(value * value - next) + square(value - 1.0)
    })
}

fn griewank_rosenbrock(rotated: &[f64]) -> f64 {
    let sum: f64 = rosenbrock_terms(rotated, 0.5).map(|term| term / 4000.0 - cos(term)).sum();
    10.0 * sum / (rotated.len() - 1) as f64 + 10.0
}

fn different_powers(z: &[f64]) -> f64 {
    let term = |(axis, value): (usize, &f64)| pow(value.abs(), 2.0 + 4.0 * progress(axis, z.len()));
    z.iter().enumerate().map(term).sum::<f64>().sqrt()
}

fn weierstrass(z: &[f64]) -> f64 {
    const OCTAVES: usize = 12;
    // Each octave triples the angle. Cubing a point on the unit circle does that without another
    // call of `sincos`.
    let waves = |value: f64| {
        let (mut sine, mut cosine) = libm::sincos(TAU * (value + 0.5));
        let (mut sum, mut amplitude) = (0.0, 1.0);
        for _ in 0..OCTAVES {
            sum += amplitude * cosine;
            let (c, s) = (square(cosine), square(sine));
            (sine, cosine) = (sine * (3.0 * c - s), cosine * (c - 3.0 * s));
            amplitude /= 2.0;
        }
        sum
    };
    let rise = z.iter().copied().map(waves).sum::<f64>() / z.len() as f64 - waves(0.0);
    10.0 * rise * rise * rise
}

fn schaffer(z: &[f64]) -> f64 {
    let term = |pair: &[f64]| {
        let radius = squares(pair).sqrt();
        radius.sqrt() * (1.0 + square(sin(50.0 * pow(radius, 0.2))))
    };
    square(z.windows(2).map(term).sum::<f64>() / (z.len() - 1) as f64)
}

fn katsuura(z: &[f64]) -> f64 {
    let dimension = z.len() as f64;
    // Sums the distance from 2^j times `value` to the nearest integer, divided by 2^j, for j from 1
    // to 32.
    let roughness = |value: f64| {
        let (mut distance, mut weight, mut sum) = ((value - value.round()).abs(), 1.0, 0.0);
        for _ in 0..32 {
            distance = 2.0 * distance.min(0.5 - distance);
            weight /= 2.0;
            sum += weight * distance;
        }
        sum
    };
    let logs = (1..).zip(z).map(|(axis, &value)| libm::log1p(f64::from(axis) * roughness(value)));
    10.0 / square(dimension) * libm::expm1(10.0 / pow(dimension, 1.2) * logs.sum::<f64>())
}
