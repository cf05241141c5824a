//! Draws a TSP tour for the report, as a closed line through the cities with the instance's first
//! city highlighted. It gives a [`Figure`] of plain shapes, which the report renders.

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
    let map_points: Vec<[f64; 2]> = match &tsp.distances {
        // Coordinates that the file gives only for drawing take precedence.
        _ if !tsp.display.is_empty() => tsp.display.iter().map(|&[x, y, _]| [x, y]).collect(),
        Distances::Listed { .. } => return None,
        Distances::Measured { kind, points, .. } if kind.rule == DistanceRule::Geographical => {
            points.iter().map(|&[latitude, longitude, _]| [longitude, latitude]).collect()
        }
        Distances::Measured { points, .. } => points.iter().map(|&[x, y, _]| [x, y]).collect(),
    };
    let along = |axis: usize| map_points.iter().map(move |map_point| map_point[axis]);
    let [left, bottom] = [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min));
    let [right, top] = [0, 1].map(|axis| along(axis).fold(f64::MIN, f64::max));
    // The floor avoids a division by zero if all cities coincide.
    let scale = SIDE / (right - left).max(top - bottom).max(1e-9);
    let to_pixel = |city: &u32| {
        let [x, y] = map_points[*city as usize];
        // A figure's y axis points down.
        Point { x: MARGIN + scale * (x - left), y: MARGIN + scale * (top - y) }
    };
    let has_dots = order.len() <= MOST_DOTS;
    let corners = order.iter().map(to_pixel).collect();
    let mut shapes = vec![Shape::Outline { corners, width: if has_dots { 1.4 } else { 0.6 } }];
    let radius = (30.0 / (order.len() as f64).sqrt()).round().clamp(1.0, 3.0);
    let dot = |city| Shape::Dot { centre: to_pixel(city), radius, fill: Paint::Ink };
    shapes.extend(order.iter().filter(|_| has_dots).map(dot));
    shapes.push(Shape::Dot { centre: to_pixel(&0), radius: 5.0, fill: Paint::Highlight });
    let (width, height) = (scale * (right - left), scale * (top - bottom));
    Some(Figure {
        subject: "A tour",
        key: "The yellow dot is city 1.".to_owned(),
        showing: Showing::Best,
        size: Point { x: (width + 2.0 * MARGIN).ceil(), y: (height + 2.0 * MARGIN).ceil() },
        shapes,
    })
}
