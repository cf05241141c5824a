//! A grid of coloured tiles with text.

use maud::{Markup, html};

use super::{FAINT, INK, WIDTH, at, label, room, shorten, svg};

const LONGEST_LABEL: usize = 56;

pub struct Tile {
    pub text: String,
    pub colour: String,
    /// Shown on hovering.
    pub tip: String,
}

/// A colour from pale to deep for `share` in `0..=1`: blue, or else vermilion. Lightness alone
/// carries the value, and dark text stays readable on all of it.
pub fn shade(share: f64, blue: bool) -> String {
    let (pale, deep) =
        if blue { ([240, 247, 252], [66, 153, 214]) } else { ([254, 236, 214], [226, 104, 34]) };
    let channel = |index: usize| {
        f64::from(pale[index]) + share.clamp(0.0, 1.0) * f64::from(deep[index] - pale[index])
    };
    format!("#{:02x}{:02x}{:02x}", channel(0) as u8, channel(1) as u8, channel(2) as u8)
}

/// `axes` are the titles of the rows and of the columns; `tile` is asked by row and column.
pub fn heat_map(
    title: &str,
    axes: [&str; 2],
    rows: &[String],
    columns: &[String],
    tile: impl Fn(usize, usize) -> Option<Tile>,
) -> Markup {
    let tiles: Vec<Vec<Option<Tile>>> = (0..rows.len())
        .map(|row| (0..columns.len()).map(|column| tile(row, column)).collect())
        .collect();
    let left = room(rows.iter().map(String::as_str).chain([axes[0]]), LONGEST_LABEL) + 16.0;
    let texts = tiles.iter().flatten().flatten().map(|tile| tile.text.as_str());
    let wanted = room(texts.chain(columns.iter().map(String::as_str)), 18) + 12.0;
    let width = wanted.min((WIDTH - left) / columns.len() as f64).max(20.0);
    let (height, top) = (if wanted > 40.0 { 28.0 } else { 21.0 }, 44.0);
    let fits = (width / 6.5) as usize;
    let content = html! {
        (label(left, 12.0, "start", FAINT, axes[1]))
        (label(left - 8.0, 32.0, "end", FAINT, axes[0]))
        @for (index, name) in columns.iter().enumerate() {
            @let x = left + width * (index as f64 + 0.5);
            (label(x, 32.0, "middle", INK, &shorten(name, fits.max(3))))
        }
        @for (index, (name, tiles)) in rows.iter().zip(&tiles).enumerate() {
            @let y = top + height * index as f64;
            (label(left - 8.0, y + height / 2.0, "end", INK, &shorten(name, LONGEST_LABEL)))
            @for (index, tile) in tiles.iter().enumerate() {
                @if let Some(tile) = tile {
                    @let x = left + width * index as f64;
                    rect x=(at(x)) y=(y) width=(at(width - 1.0)) height=(height - 1.0)
                        fill=(tile.colour) {
                        @if !tile.tip.is_empty() { title { (shorten(&tile.tip, 400)) } }
                    }
                    @if tile.text.chars().count() <= fits {
                        text x=(at(x + width / 2.0)) y=(y + height / 2.0 + 4.0)
                            text-anchor="middle" pointer-events="none" { (tile.text) }
                    }
                }
            }
        }
    };
    let right = (width * columns.len() as f64).max(room([axes[1]].into_iter(), 120));
    svg(title, left + right + 8.0, top + height * rows.len() as f64 + 6.0, &content)
}
