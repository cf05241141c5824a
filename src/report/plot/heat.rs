//! A grid of coloured tiles with text.

use super::Plot;
use super::canvas::{Anchor, Canvas, Colour, FAINT, INK, Medium, Shape, fitted, room};
use crate::text::CsvLine;

const TOP: f64 = 44.0;

pub struct Tile {
    pub text: String,
    pub colour: Colour,
    /// Shown on hovering.
    pub tip: String,
}

#[derive(Clone, Copy)]
pub enum Hue {
    Blue,
    Vermilion,
}

/// A colour from pale to deep for `share` in `0..=1`. Lightness alone carries the value, and dark
/// text stays readable on all of it.
pub fn shade(share: f64, hue: Hue) -> Colour {
    let (pale, deep) = match hue {
        Hue::Blue => ([240, 247, 252], [66, 153, 214]),
        Hue::Vermilion => ([254, 236, 214], [226, 104, 34]),
    };
    Colour(std::array::from_fn(|index| {
        (f64::from(pale[index]) + share.clamp(0.0, 1.0) * f64::from(deep[index] - pale[index]))
            as u8
    }))
}

pub struct HeatMap {
    /// The titles of the rows and of the columns.
    pub axes: [String; 2],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// By row, and then by column.
    pub tiles: Vec<Vec<Option<Tile>>>,
}

impl Plot for HeatMap {
    fn draw(&self, medium: Medium) -> Canvas {
        let Self { axes, rows, columns, tiles } = self;
        let mut canvas = Canvas::default();
        let longest = 0.45 * medium.width();
        let left = room(rows.iter().chain([&axes[0]]).map(String::as_str), longest) + 12.0;
        let texts = tiles.iter().flatten().flatten().map(|tile| tile.text.as_str());
        let wanted = room(texts.chain(columns.iter().map(String::as_str)), 130.0) + 12.0;
        let width = wanted.max(20.0).min((medium.width() - left - 4.0) / columns.len() as f64);
        let height = if wanted > 40.0 && medium == Medium::Page { 28.0 } else { 21.0 };
        canvas.width = match medium {
            Medium::Column => medium.width(),
            _ => left + (width * columns.len() as f64).max(room([axes[1].as_str()], longest)) + 8.0,
        };
        canvas.height = TOP + height * rows.len() as f64 + 6.0;
        canvas.label((left, 12.0), Anchor::Start, FAINT, &fitted(&axes[1], longest));
        canvas.label((left - 8.0, 32.0), Anchor::End, FAINT, &fitted(&axes[0], longest));
        // Where the columns are too narrow for their names, only some are named.
        let name_width = room(columns.iter().map(String::as_str), 60.0) + 3.0;
        let stride = (name_width / width).ceil() as usize;
        for (index, name) in columns.iter().enumerate().step_by(stride.max(1)) {
            let x = left + width * (index as f64 + 0.5);
            canvas.label_within((x, 32.0), INK, &fitted(name, width * stride as f64));
        }
        for (index, (name, tiles)) in rows.iter().zip(tiles).enumerate() {
            let y = TOP + height * index as f64;
            canvas.label((left - 8.0, y + height / 2.0), Anchor::End, INK, &fitted(name, longest));
            for (index, tile) in tiles.iter().enumerate() {
                let (x, Some(Tile { text, colour, tip })) = (left + width * index as f64, tile)
                else {
                    continue;
                };
                let (corner, size) = ((x, y), (width - 1.0, height - 1.0));
                canvas.shapes.push(Shape::Tile { corner, size, colour: *colour, tip: tip.clone() });
                if room([text.as_str()], f64::INFINITY) < width - 2.0 {
                    canvas.label((x + width / 2.0, y + height / 2.0), Anchor::Middle, INK, text);
                }
            }
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header([&self.axes[0], &self.axes[1], "value"]);
        for (row, tiles) in self.rows.iter().zip(&self.tiles) {
            for (column, tile) in self.columns.iter().zip(tiles) {
                out.text(row).text(column).text(tile.as_ref().map_or("", |own| &own.text)).end();
            }
        }
        out
    }
}
