//! Draws a TSP tour for the report, as a closed line through the cities with the first city
//! highlighted. It gives a [`Figure`] of plain shapes, which the report renders.

use super::Tsp;
use super::distances::{DistanceRule, Distances};
use crate::figure::{Figure, Paint, Point, Shape, Showing};

/// The length of the map's longer side, in pixels.
const SIDE: f64 = 620.0;
/// The margin around the map, in pixels.
const MARGIN: f64 = 10.0;
/// With more cities than this, no dots are drawn for them, as the dots would hide the tour.
const MOST_DOTS: usize = 1_200;

/// Draws the tour `order`. Returns `None` if the instance has no coordinates.
pub fn figure(tsp: &Tsp, order: &[u32]) -> Option<Figure> {
    let spots: Vec<[f64; 2]> = match &tsp.distances {
        _ if !tsp.display.is_empty() => tsp.display.iter().map(|&[x, y, _]| [x, y]).collect(),
        Distances::Listed { .. } => return None,
        Distances::Measured { kind, places, .. } if kind.rule == DistanceRule::Geographical => {
            places.iter().map(|&[latitude, longitude, _]| [longitude, latitude]).collect()
        }
        Distances::Measured { places, .. } => places.iter().map(|&[x, y, _]| [x, y]).collect(),
    };
    let along = |axis: usize| spots.iter().map(move |spot| spot[axis]);
    let [left, bottom] = [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min));
    let [right, top] = [0, 1].map(|axis| along(axis).fold(f64::MIN, f64::max));
    let scale = SIDE / (right - left).max(top - bottom).max(1e-9);
    let point = |city: &u32| {
        let [x, y] = spots[*city as usize];
        Point { x: MARGIN + scale * (x - left), y: MARGIN + scale * (top - y) }
    };
    let is_sparse = order.len() <= MOST_DOTS;
    let corners = order.iter().map(point).collect();
    let mut shapes = vec![Shape::Outline { corners, width: if is_sparse { 1.4 } else { 0.6 } }];
    let radius = (30.0 / (order.len() as f64).sqrt()).round().clamp(1.0, 3.0);
    let dot = |city| Shape::Dot { centre: point(city), radius, fill: Paint::Ink };
    shapes.extend(order.iter().filter(|_| is_sparse).map(dot));
    shapes.push(Shape::Dot { centre: point(&0), radius: 5.0, fill: Paint::Highlight });
    let (width, height) = (scale * (right - left), scale * (top - bottom));
    Some(Figure {
        subject: "A tour",
        key: "The yellow dot is city 1.".to_owned(),
        showing: Showing::Best,
        size: Point { x: (width + 2.0 * MARGIN).ceil(), y: (height + 2.0 * MARGIN).ceil() },
        shapes,
    })
}
