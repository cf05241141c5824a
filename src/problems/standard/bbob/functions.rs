//! The formulas. `x` is the point, and `z` is what the transforms make of it, as in the definitions.

use std::f64::consts::TAU;

use libm::{cos, exp, pow, sin};

use super::landscape::{Landscape, Peak};
use super::transforms::{Vector, oscillate, oscillated, penalty, progress, skewed, squares};

impl Landscape {
    /// The value of a function at `x`, less that at its optimum.
    pub fn excess(&self, function: u32, x: &[f64]) -> f64 {
        let shifted = || -> Vector { x.iter().zip(&self.centre).map(|(a, b)| a - b).collect() };
        let turned = || self.outer.turn(&shifted());
        let outside = || penalty(x, 5.0);
        match function {
            1 => squares(&shifted()),
            2 => squares(&self.stretched(oscillated(shifted()))),
            3 => rastrigin(&self.stretched(skewed(oscillated(shifted()), 0.2))),
            4 => self.bueche_rastrigin(shifted()) + 100.0 * outside(),
            5 => self.slope(x),
            6 => self.attractive_sector(&shifted()),
            7 => self.step_ellipsoid(&shifted()) + outside(),
            8 => rosenbrock_terms(&shifted(), 1.0).sum(),
            9 => rosenbrock_terms(&self.inner.turn(x), 0.5).sum(),
            10 => squares(&self.stretched(oscillated(turned()))),
            11 => {
                let z = oscillated(turned());
                1e6 * square(z[0]) + squares(&z[1..])
            }
            12 => {
                let z = self.outer.turn(&skewed(turned(), 0.5));
                square(z[0]) + 1e6 * squares(&z[1..])
            }
            13 => {
                let z = self.conditioned(&shifted());
                square(z[0]) + 100.0 * squares(&z[1..]).sqrt()
            }
            14 => different_powers(&turned()),
            15 => rastrigin(&self.conditioned(&skewed(oscillated(turned()), 0.2))),
            16 => {
                weierstrass(&self.conditioned(&oscillated(turned())))
                    + 10.0 / x.len() as f64 * outside()
            }
            17 | 18 => {
                let z = self.stretched(self.inner.turn(&skewed(turned(), 0.5)));
                schaffer(&z) + 10.0 * outside()
            }
            19 => griewank_rosenbrock(&self.inner.turn(x)),
            20 => self.schwefel(x),
            21 | 22 => self.gallagher(x) + outside(),
            23 => katsuura(&self.conditioned(&shifted())) + outside(),
            _ => self.lunacek(x) + 1e4 * outside(),
        }
    }

    fn stretched(&self, mut z: Vector) -> Vector {
        z.iter_mut().zip(&self.stretch).for_each(|(own, factor)| *own *= factor);
        z
    }

    /// Stretched along axes that are turned.
    fn conditioned(&self, z: &[f64]) -> Vector {
        self.outer.turn(&self.stretched(self.inner.turn(z)))
    }

    fn bueche_rastrigin(&self, shifted: Vector) -> f64 {
        let mut z = oscillated(shifted);
        z.iter_mut().step_by(2).filter(|own| **own > 0.0).for_each(|own| *own *= 10.0);
        rastrigin(&self.stretched(z))
    }

    fn slope(&self, x: &[f64]) -> f64 {
        let to_corner = |(own, centre): (&f64, &f64)| 5.0 - (centre.signum() * own).min(5.0);
        self.stretched(x.iter().zip(&self.centre).map(to_corner).collect()).iter().sum()
    }

    fn attractive_sector(&self, shifted: &[f64]) -> f64 {
        let term = |(own, centre): (&f64, &f64)| {
            square(if own * centre > 0.0 { 100.0 * own } else { *own })
        };
        pow(oscillate(self.conditioned(shifted).iter().zip(&self.centre).map(term).sum()), 0.9)
    }

    fn step_ellipsoid(&self, shifted: &[f64]) -> f64 {
        let smooth = self.stretched(self.inner.turn(shifted));
        let step = |&own: &f64| match own.abs() > 0.5 {
            true => (own + 0.5).floor(),
            false => (10.0 * own + 0.5).floor() / 10.0,
        };
        let z = self.outer.turn(&smooth.iter().map(step).collect::<Vector>());
        0.1 * squares(&self.stretched(self.stretched(z))).max(smooth[0].abs() / 1e4)
    }

    /// Twice the point, mirrored so that the optimum has no negative coordinate.
    fn mirrored(&self, x: &[f64]) -> Vector {
        x.iter().zip(&self.centre).map(|(own, sign)| 2.0 * sign * own).collect()
    }

    fn schwefel(&self, x: &[f64]) -> f64 {
        const BEST: f64 = 4.209_687_463_7;
        const DEPTH: f64 = 418.982_887_272_433_9;
        let offsets: Vector = self.mirrored(x).iter().map(|own| own - BEST).collect();
        let before = [&0.0].into_iter().chain(&offsets);
        let coupled = offsets.iter().zip(before).map(|(own, before)| own + 0.25 * before).collect();
        let z: Vector = self.stretched(coupled).iter().map(|own| 100.0 * (own + BEST)).collect();
        let waves: f64 = z.iter().map(|own| own * sin(own.abs().sqrt())).sum();
        0.01 * (penalty(&z, 500.0) + DEPTH - waves / x.len() as f64)
    }

    fn gallagher(&self, x: &[f64]) -> f64 {
        let z = self.inner.turn(x);
        let log_height = |peak: &Peak| {
            let axes = z.iter().zip(&peak.centre).zip(&peak.steepness);
            let distance: f64 =
                axes.map(|((own, centre), steep)| steep * square(own - centre)).sum();
            peak.log_height - 0.5 / x.len() as f64 * distance
        };
        square(oscillate(10.0 - exp(self.peaks.iter().map(log_height).fold(f64::MIN, f64::max))))
    }

    fn lunacek(&self, x: &[f64]) -> f64 {
        const NEAR: f64 = 2.5;
        let dimension = x.len() as f64;
        let flatness = 1.0 - 0.5 / ((dimension + 20.0).sqrt() - 4.1);
        let far = -((NEAR * NEAR - 1.0) / flatness).sqrt();
        let mirrored = self.mirrored(x);
        let from = |centre: f64| -> Vector { mirrored.iter().map(|own| own - centre).collect() };
        let funnels = squares(&from(NEAR)).min(dimension + flatness * squares(&from(far)));
        funnels + ripples(&self.conditioned(&from(NEAR)))
    }
}

fn square(x: f64) -> f64 {
    x * x
}

fn ripples(z: &[f64]) -> f64 {
    10.0 * (z.len() as f64 - z.iter().map(|own| cos(TAU * own)).sum::<f64>())
}

fn rastrigin(z: &[f64]) -> f64 {
    ripples(z) + squares(z)
}

fn rosenbrock_terms(unscaled: &[f64], offset: f64) -> impl Iterator<Item = f64> {
    let scale = ((unscaled.len() as f64).sqrt() / 8.0).max(1.0);
    unscaled.windows(2).map(move |pair| {
        let (own, next) = (scale * pair[0] + offset, scale * pair[1] + offset);
        100.0 * square(own * own - next) + square(own - 1.0)
    })
}

fn griewank_rosenbrock(turned: &[f64]) -> f64 {
    let sum: f64 = rosenbrock_terms(turned, 0.5).map(|term| term / 4000.0 - cos(term)).sum();
    10.0 * sum / (turned.len() - 1) as f64 + 10.0
}

fn different_powers(z: &[f64]) -> f64 {
    let term = |(axis, own): (usize, &f64)| pow(own.abs(), 2.0 + 4.0 * progress(axis, z.len()));
    z.iter().enumerate().map(term).sum::<f64>().sqrt()
}

fn weierstrass(z: &[f64]) -> f64 {
    const OCTAVES: usize = 12;
    // The cube of a point on the unit circle has three times its angle.
    let waves = |own: f64| {
        let (mut sine, mut cosine) = libm::sincos(TAU * (own + 0.5));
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
    // How far the number is from a whole one after each of 32 doublings, the later ones less.
    let roughness = |own: f64| {
        let (mut distance, mut weight, mut sum) = ((own - own.round()).abs(), 1.0, 0.0);
        for _ in 0..32 {
            distance = 2.0 * distance.min(0.5 - distance);
            weight /= 2.0;
            sum += weight * distance;
        }
        sum
    };
    let logs = (1..).zip(z).map(|(axis, &own)| libm::log1p(f64::from(axis) * roughness(own)));
    10.0 / square(dimension) * libm::expm1(10.0 / pow(dimension, 1.2) * logs.sum::<f64>())
}
