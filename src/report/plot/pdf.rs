//! Writes a canvas as a PDF of one page, for a figure in a paper. The glyphs that it uses are
//! embedded as a subset of the font, as publishers ask.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{
    CidFontType, FontFlags, LineCapStyle, LineJoinStyle, SystemInfo, UnicodeCmap,
};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;

use super::canvas::{Anchor, BAND_OPACITY, Canvas, CanvasPosition, CanvasShape, Colour, INK};
use super::font::{FACE, FONT_SIZE, glyph, text_width};

/// Points for each unit of the canvas. A column's plot is then 228 pt wide, as the narrowest of the
/// usual columns is, and its text has 7.2 pt.
const SCALE: f32 = 0.6;
/// The names by which the page refers to its font, and to the graphics state for translucent bands.
const FONT: Name<'_> = Name(b"F");
const TRANSLUCENT: Name<'_> = Name(b"T");
const IDENTITY: SystemInfo<'_> =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub fn pdf(canvas: &Canvas) -> Vec<u8> {
    let (width, height) = (canvas.width as f32 * SCALE, canvas.height as f32 * SCALE);
    let mut painter =
        Painter { content: Content::new(), glyphs: GlyphRemapper::new(), used: BTreeMap::new() };
    // The canvas counts downwards, and PDF upwards.
    painter.content.transform([SCALE, 0.0, 0.0, -SCALE, 0.0, height]);
    painter.content.set_line_join(LineJoinStyle::RoundJoin);
    canvas.shapes.iter().for_each(|shape| painter.paint(shape));

    let mut next = Ref::new(1);
    let [catalog, pages, page, content, state, font] = [(); 6].map(|()| next.bump());
    let mut pdf = Pdf::new();
    // pdflatex warns of a later version, and nothing here needs one.
    pdf.set_version(1, 5);
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    let mut page = pdf.page(page);
    page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
    let mut resources = page.resources();
    resources.fonts().pair(FONT, font);
    resources.ext_g_states().pair(TRANSLUCENT, state);
    resources.finish();
    page.finish();
    pdf.ext_graphics(state).non_stroking_alpha(BAND_OPACITY as f32);
    painter.embed_font(&mut pdf, font, &mut next);
    pdf.stream(content, &deflated(&painter.content.finish())).filter(Filter::FlateDecode);
    pdf.finish()
}

/// Turns shapes into the page's drawing commands, and notes which glyphs they use.
struct Painter {
    content: Content,
    glyphs: GlyphRemapper,
    /// Maps each glyph's number in the embedded font to its character and its width in ems.
    used: BTreeMap<u16, (char, f64)>,
}

impl Painter {
    fn paint(&mut self, shape: &CanvasShape) {
        self.content.save_state();
        match shape {
            CanvasShape::Line { points, pen } if !points.is_empty() => {
                self.set_pen(pen.colour, pen.width);
                self.content.set_dash_pattern(pen.dashes.iter().map(|&length| length as f32), 0.0);
                self.trace(points).stroke();
            }
            CanvasShape::Band { corners, colour } if !corners.is_empty() => {
                self.set_fill(*colour).set_parameters(TRANSLUCENT);
                self.trace(corners).fill_nonzero();
            }
            CanvasShape::Line { .. } | CanvasShape::Band { .. } => {}
            CanvasShape::Dot { centre, radius, colour } => {
                // PDF has no circles, so a dot is a very short line with round ends.
                self.set_pen(*colour, 2.0 * radius);
                self.content.set_line_cap(LineCapStyle::RoundCap);
                self.trace(&[*centre, (centre.0 + 0.01, centre.1)]).stroke();
            }
            CanvasShape::Tile { corner, size, colour, .. } => {
                let [x, y, width, height] =
                    [corner.0, corner.1, size.0, size.1].map(|length| length as f32);
                self.set_fill(*colour).rect(x, y, width, height).fill_nonzero();
            }
            CanvasShape::Text { at, anchor, colour, text } => {
                let before = match anchor {
                    Anchor::Start => 0.0,
                    Anchor::Middle => text_width(text) / 2.0,
                    Anchor::End => text_width(text),
                };
                // The page is flipped upside down, so the text is flipped back.
                let matrix = [1.0, 0.0, 0.0, -1.0, (at.0 - before) as f32, at.1 as f32];
                self.write(text, *colour, matrix);
            }
            CanvasShape::UprightText { at, text } => {
                let start = at.1 + text_width(text) / 2.0;
                // This flips the text back and turns it to run upwards.
                self.write(text, INK, [0.0, -1.0, -1.0, 0.0, at.0 as f32, start as f32]);
            }
        }
        self.content.restore_state();
    }

    fn set_pen(&mut self, colour: Colour, width: f64) {
        let [red, green, blue] = channels(colour);
        self.content.set_stroke_rgb(red, green, blue).set_line_width(width as f32);
    }

    fn set_fill(&mut self, colour: Colour) -> &mut Content {
        let [red, green, blue] = channels(colour);
        self.content.set_fill_rgb(red, green, blue)
    }

    /// Starts a path through `points`, which the caller then strokes or fills.
    fn trace(&mut self, points: &[CanvasPosition]) -> &mut Content {
        self.content.move_to(points[0].0 as f32, points[0].1 as f32);
        for point in &points[1..] {
            self.content.line_to(point.0 as f32, point.1 as f32);
        }
        &mut self.content
    }

    /// Draws `text`, placed and turned by `matrix`.
    fn write(&mut self, text: &str, colour: Colour, matrix: [f32; 6]) {
        let mut codes = Vec::new();
        for character in text.chars() {
            let character = glyph(character).map_or(char::REPLACEMENT_CHARACTER, |_| character);
            let found = glyph(character).expect("the font has the replacement character");
            let code = self.glyphs.remap(found.id);
            self.used.insert(code, (character, found.advance));
            codes.extend(code.to_be_bytes());
        }
        self.set_fill(colour).begin_text().set_font(FONT, FONT_SIZE as f32);
        self.content.set_text_matrix(matrix).show(Str(&codes)).end_text();
    }

    /// Adds the glyphs that were used, and the table by which a reader can copy their text.
    fn embed_font(&self, pdf: &mut Pdf, font: Ref, next: &mut Ref) {
        let [descendant, descriptor, characters, file] = [(); 4].map(|()| next.bump());
        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.glyphs);
        let subset = subset.expect("the font is well-formed");
        // PDF asks for six capital letters before the name of a subset. Taking them from its hash
        // tells the subsets of several figures apart.
        let digest = blake3::hash(&subset);
        let tag = digest.as_bytes()[..6].iter().map(|byte| b'A' + byte % 26);
        let name: Vec<u8> = tag.chain(*b"+DejaVuSans").collect();
        let name = Name(&name);
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(characters);
        let mut descendant = pdf.cid_font(descendant);
        descendant.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY);
        descendant.font_descriptor(descriptor).cid_to_gid_map_predefined(Name(b"Identity"));
        // PDF measures glyphs in thousandths of an em.
        let (mut widths, mut table) =
            (descendant.widths(), UnicodeCmap::new(Name(b"Own"), IDENTITY));
        for (&code, &(character, advance)) in &self.used {
            widths.consecutive(code, [1000.0 * advance as f32]);
            table.pair(code, character);
        }
        widths.finish();
        descendant.finish();
        let in_thousandths =
            |units: i16| 1000.0 * f32::from(units) / f32::from(FACE.units_per_em());
        let bounds = FACE.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(in_thousandths);
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(in_thousandths(FACE.ascender()))
            .descent(in_thousandths(FACE.descender()))
            .cap_height(in_thousandths(FACE.capital_height().unwrap_or(FACE.ascender())))
            .stem_v(90.0)
            .font_file2(file);
        pdf.cmap(characters, &table.finish());
        let length = subset.len() as i32;
        pdf.stream(file, &deflated(&subset))
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), length);
    }
}

fn channels(colour: Colour) -> [f32; 3] {
    colour.0.map(|channel| f32::from(channel) / 255.0)
}

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a vector takes any bytes")
}
