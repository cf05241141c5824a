//! A short cut for the usual large workbook: one sheet of plain words and numbers, without dates.
//!
//! A general XML parser takes over twice as long for a million rows as all the rest of `compare`.
//! This knows only the few ways in which Excel, LibreOffice and the libraries write such cells, and
//! leaves any workbook with something else in it to calamine.

use std::io::{Cursor, Read};

use calamine::DataRef;
use memchr::{memchr, memmem};
use zip::ZipArchive;

use super::lines::{Lines, MOST_BYTES};

const CHUNK_BYTES: u64 = 1 << 18;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn as_csv(bytes: &[u8]) -> Option<String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let names: Vec<String> =
        archive.file_names().map(|own| own.ok().map(Into::into)).collect::<Option<_>>()?;
    let mut sheets =
        names.iter().filter(|own| own.starts_with("xl/worksheets/") && own.ends_with(".xml"));
    let (Some(sheet), None) = (sheets.next(), sheets.next()) else { return None };
    if may_have_dates(&member(&mut archive, "xl/styles.xml")?) {
        return None;
    }
    let shared = member(&mut archive, "xl/sharedStrings.xml")?;
    let strings = shared
        .split("<si")
        .skip(1)
        .map(|own| text_of(own.strip_prefix('>')?.split_once("</si>")?.0));
    let strings: Vec<&str> = strings.collect::<Option<_>>()?;
    let (mut sheet, mut chunk) = (archive.by_name(sheet).ok()?, Vec::new());
    let (mut lines, mut cells) = (Lines::default(), 0);
    while (&mut sheet).take(CHUNK_BYTES).read_to_end(&mut chunk).ok()? > 0 {
        let end = memmem::rfind(&chunk, b"</row>").map_or(0, |start| start + "</row>".len());
        cells += push_cells(std::str::from_utf8(&chunk[..end]).ok()?, &strings, &mut lines)?;
        chunk.drain(..end);
        if chunk.len() as u64 > 16 * CHUNK_BYTES {
            return None;
        }
    }
    let has = |tag: &str| memmem::find(&chunk, tag.as_bytes()).is_some();
    (cells > 0 && has("</sheetData>") && !has("<mergeCell")).then(|| lines.finish())
}

/// Empty if the archive has none of that name.
fn member(archive: &mut Archive<'_>, name: &str) -> Option<String> {
    let mut text = String::new();
    if let Ok(member) = archive.by_name(name) {
        member.take(MOST_BYTES as u64).read_to_string(&mut text).ok()?;
    }
    Some(text)
}

/// Excel's formats up to 13 are those of plain numbers, and LibreOffice calls its default `General`.
fn may_have_dates(styles: &str) -> bool {
    let values =
        |attribute| styles.split(attribute).skip(1).map(|rest: &str| rest.split('"').next());
    let is_of_date = |id: &str| {
        id.parse()
            .is_ok_and(|id: u32| (14..164).contains(&id) && !(37..=44).contains(&id) && id != 49)
    };
    values("numFmtId=\"").flatten().any(is_of_date)
        || values("formatCode=\"")
            .flatten()
            .any(|code| code != "General" && code.contains(char::is_alphabetic))
}

/// Returns how many cells `rows` has.
fn push_cells(mut rows: &str, strings: &[&str], lines: &mut Lines) -> Option<usize> {
    let (opening, closing) = (memmem::Finder::new("<c"), memmem::Finder::new("</c>"));
    let mut cells = memmem::find(rows.as_bytes(), b"<!").is_none().then_some(0)?;
    while let Some(start) = opening.find(rows.as_bytes()) {
        rows = &rows[start + "<c".len()..];
        if rows.starts_with("ol") {
            continue;
        }
        let (Position { row, column }, rest) = position(rows.strip_prefix(" r=\"")?)?;
        let (attributes, rest) = rest.split_at(memchr(b'>', rest.as_bytes())?);
        if !attributes.ends_with('/') {
            let content;
            (content, rows) = rest[1..].split_at(closing.find(&rest.as_bytes()[1..])?);
            lines.push(row, column, &value(attributes, content, strings)?).ok()?;
            cells += 1;
        }
    }
    Some(cells)
}

/// Counted from 0.
struct Position {
    row: u32,
    column: u32,
}

/// The position of a reference such as `B7"`, and what follows it.
fn position(text: &str) -> Option<(Position, &str)> {
    let letters = text.bytes().take_while(u8::is_ascii_uppercase).take(3).count();
    let (column, rest) = text.split_at(letters);
    let (row, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let column = column.bytes().fold(0, |column, letter| 26 * column + u32::from(letter - b'@'));
    let (row, column) = (row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?);
    Some((Position { row, column }, rest.strip_prefix('"')?))
}

fn value<'a>(attributes: &str, content: &'a str, strings: &[&'a str]) -> Option<DataRef<'a>> {
    let after_style = attributes.strip_prefix(" s=\"").map_or(Some(attributes), |style| {
        style.trim_start_matches(|digit: char| digit.is_ascii_digit()).strip_prefix('"')
    });
    let inner = || content.strip_prefix("<v>")?.strip_suffix("</v>");
    Some(match after_style? {
        "" | " t=\"n\"" => DataRef::Float(inner()?.parse().ok()?),
        " t=\"s\"" => DataRef::SharedString(strings.get(inner()?.parse::<usize>().ok()?)?),
        " t=\"b\"" => DataRef::Bool(inner()? != "0"),
        " t=\"inlineStr\"" => {
            DataRef::SharedString(text_of(content.strip_prefix("<is>")?.strip_suffix("</is>")?)?)
        }
        _ => return None,
    })
}

/// What an element `t` holds, unless that has markup or escapes.
fn text_of(element: &str) -> Option<&str> {
    let text =
        element.strip_prefix("<t>").or_else(|| element.strip_prefix("<t xml:space=\"preserve\">"));
    let text = text?.strip_suffix("</t>")?;
    let has_escape = text.as_bytes().windows(3).any(|own| own == b"_x0");
    (!has_escape && !text.bytes().any(|byte| matches!(byte, b'<' | b'&' | b'\r'))).then_some(text)
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use calamine::{Reader, Xlsx};
    use zip::write::SimpleFileOptions;
    use zip::{CompressionMethod, ZipWriter};

    fn workbook(rows: &str, number_format: u32) -> Vec<u8> {
        let members = [
            ("_rels/.rels", r#"<Relationships><Relationship Id="r1" Target="xl/workbook.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>"#.to_owned()),
            ("xl/workbook.xml", r#"<workbook><sheets><sheet name="s" r:id="r1"/></sheets></workbook>"#.to_owned()),
            ("xl/_rels/workbook.xml.rels", r#"<Relationships><Relationship Id="r1" Target="worksheets/sheet1.xml" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>"#.to_owned()),
            ("xl/styles.xml", format!(r#"<styleSheet><cellXfs><xf numFmtId="{number_format}"/></cellXfs></styleSheet>"#)),
            ("xl/sharedStrings.xml", r#"<sst><si><t>a,b</t></si><si><t xml:space="preserve">é </t></si></sst>"#.to_owned()),
            ("xl/worksheets/sheet1.xml", format!(r#"<worksheet><cols><col min="1"/></cols><sheetData>{rows}</sheetData></worksheet>"#)),
        ];
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in members {
            let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            archive.start_file(name, stored).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn it_gives_what_calamine_gives() {
        let row = |n: u32| {
            format!(
                r#"<row r="{n}"><c r="B{n}" t="s"><v>{}</v></c><c r="C{n}" s="0"/><c r="D{n}" s="0" t="n"><v>{n}.10000000000000001</v></c>
                <c r="E{n}" t="b"><v>{}</v></c><c r="AB{n}" t="inlineStr"><is><t>x{n}</t></is></c><c r="AC{n}"><v>1E-3</v></c></row>"#,
                n % 2,
                n / 3 % 2
            )
        };
        // Several chunks' worth, with empty rows between.
        let bytes = workbook(&(2..9_000).step_by(2).map(row).collect::<String>(), 2);
        let general =
            super::super::as_csv(&mut Xlsx::new(Cursor::new(&bytes[..])).unwrap(), "s").unwrap();
        assert!(general.starts_with("\n,\"a,b\",,2.1,false,"), "{}", &general[..99]);
        assert_eq!(super::as_csv(&bytes), Some(general));
    }

    #[test]
    fn it_leaves_all_else_to_calamine() {
        let read =
            |cell: &str, format| super::as_csv(&workbook(&format!("<row>{cell}</row>"), format));
        assert_eq!(read(r#"<c r="A1"><v>1</v></c>"#, 0).as_deref(), Some("1"));
        assert_eq!(read(r#"<c r="A1"><v>1</v></c>"#, 14), None);
        for cell in [
            r#"<c><v>1</v></c>"#,
            r#"<c r="A1"><f>1+1</f><v>2</v></c>"#,
            r#"<c r="A1" t="e"><v>#N/A</v></c>"#,
            r#"<c r="A1" t="inlineStr"><is><t>a&amp;b</t></is></c>"#,
            r#"<!-- <c r="A1"><v>1</v></c> -->"#,
        ] {
            assert_eq!(read(cell, 0), None, "{cell}");
        }
    }
}
