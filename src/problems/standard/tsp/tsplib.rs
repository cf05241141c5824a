//! Reads and writes TSPLIB files of the types TSP and ATSP. A file has lines of `KEY: VALUE`, and
//! sections with either the cities' coordinates or a matrix of distances. Reading gives a [`Tsp`],
//! or an error that names the line. Writing serves external programs.

use std::fmt::Write;
use std::ops::Range;

use super::super::scanner::{Scanner, shown};
use super::super::solutions::words;
use super::distances::{CityPoint, Distances, WeightType};
use super::{FEWEST_CITIES, MOST_CITIES, MOST_LISTED_CITIES, Tsp};

/// The largest magnitude of a coordinate.
const FURTHEST: f64 = 1e9;
const LEAVE_OUT: &str = "leave the file out with \"!NAME\" in `files`";

/// Which entries of each row an `EDGE_WEIGHT_FORMAT` lists.
#[derive(Clone, Copy, PartialEq)]
enum MatrixFormat {
    Full,
    Above,
    Below,
    FromDiagonal,
    ToDiagonal,
}

impl MatrixFormat {
    /// Parses a format's name. The matrix is symmetric, so one triangle by columns is the same as
    /// the other triangle by rows.
    fn named(name: &str) -> Option<Self> {
        match name {
            "FULL_MATRIX" => Some(Self::Full),
            "UPPER_ROW" | "LOWER_COL" => Some(Self::Above),
            "LOWER_ROW" | "UPPER_COL" => Some(Self::Below),
            "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => Some(Self::FromDiagonal),
            "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => Some(Self::ToDiagonal),
            _ => None,
        }
    }

    fn columns(self, row: usize, cities: usize) -> Range<usize> {
        match self {
            Self::Full => 0..cities,
            Self::Above => row + 1..cities,
            Self::Below => 0..row,
            Self::FromDiagonal => row..cities,
            Self::ToDiagonal => 0..row + 1,
        }
    }
}

/// The value of `EDGE_WEIGHT_TYPE`.
#[derive(Clone, Copy)]
enum Weights {
    Explicit,
    Measured(WeightType),
}

/// What has been read of a file so far.
struct TsplibReader<'a> {
    scanner: Scanner<'a>,
    cities: Option<usize>,
    /// Whether the file says `TYPE: TSP`.
    is_called_symmetric: bool,
    weights: Option<Weights>,
    matrix_format: Option<MatrixFormat>,
    distances: Option<Distances>,
    /// Coordinates that serve only to draw the cities.
    display: Vec<CityPoint>,
}

pub fn read(text: &str) -> Result<Tsp, String> {
    let mut reader = TsplibReader {
        scanner: Scanner::new(text),
        cities: None,
        is_called_symmetric: false,
        weights: None,
        matrix_format: None,
        distances: None,
        display: Vec::new(),
    };
    while let Some(line) = reader.scanner.line().filter(|line| !line.eq_ignore_ascii_case("EOF")) {
        let (key, value) = line.split_once([':', ' ', '\t']).unwrap_or((line, ""));
        // A remark may follow the value.
        let value = value.trim_start_matches([':', ' ', '\t']).split_whitespace().next();
        reader.read_keyword(&key.to_uppercase(), &value.unwrap_or("").to_uppercase())?;
    }
    let TsplibReader { scanner, cities, distances, display, .. } = reader;
    let (Some(cities), Some(distances)) = (cities, distances) else {
        let message = "it ends without its distances; add a NODE_COORD_SECTION or, if the \
                       weights are EXPLICIT, an EDGE_WEIGHT_SECTION";
        return Err(scanner.error(message));
    };
    let tsp = Tsp { display, ..Tsp::new(cities, distances) };
    if tsp.is_directed && reader.is_called_symmetric {
        return Err("its TYPE is TSP, but its matrix is not symmetric; write `TYPE: ATSP`".into());
    }
    Ok(tsp)
}

impl TsplibReader<'_> {
    /// Handles one keyword. If it starts a section, this reads the whole section.
    fn read_keyword(&mut self, key: &str, value: &str) -> Result<(), String> {
        let unsupported =
            |what: &str| Err(self.scanner.error(format!("{what} is not supported; {LEAVE_OUT}")));
        match (key, value) {
            ("NAME" | "COMMENT" | "NODE_COORD_TYPE" | "DISPLAY_DATA_TYPE", _) => {}
            ("TYPE", "TSP" | "ATSP") => self.is_called_symmetric = value == "TSP",
            ("EDGE_WEIGHT_FORMAT", "FUNCTION") => {}
            ("DIMENSION" | "EDGE_WEIGHT_TYPE" | "EDGE_WEIGHT_SECTION", _)
                if self.distances.is_some() =>
            {
                return Err(self
                    .scanner
                    .error(format!("{key} comes after the distances; remove it")));
            }
            ("DIMENSION", _) if self.cities.is_some() => {
                return Err(self.scanner.error("it has a second DIMENSION; remove one"));
            }
            ("DIMENSION", _) => {
                self.cities =
                    Some(self.scanner.size(value, "cities", FEWEST_CITIES, MOST_CITIES)?);
            }
            ("EDGE_WEIGHT_TYPE", "EXPLICIT") => self.weights = Some(Weights::Explicit),
            ("EDGE_WEIGHT_TYPE", _) => match WeightType::ALL.iter().find(|kind| kind.name == value)
            {
                Some(&kind) => self.weights = Some(Weights::Measured(kind)),
                None => return unsupported(&format!("{key} `{}`", shown(value))),
            },
            ("EDGE_WEIGHT_FORMAT", _) if MatrixFormat::named(value).is_some() => {
                self.matrix_format = MatrixFormat::named(value);
            }
            ("TYPE" | "EDGE_WEIGHT_FORMAT", _) => {
                return unsupported(&format!("{key} `{}`", shown(value)));
            }
            ("NODE_COORD_SECTION", _) => match self.needed(self.weights, "EDGE_WEIGHT_TYPE")? {
                // With listed distances, the coordinates serve only for drawing.
                Weights::Explicit => self.display = self.points(2)?,
                Weights::Measured(_) if self.distances.is_some() => {
                    return Err(self.scanner.error(format!("it has a second {key}; remove one")));
                }
                Weights::Measured(kind) => {
                    self.distances = Some(Distances::measured(kind, self.points(kind.dimensions)?));
                }
            },
            ("DISPLAY_DATA_SECTION", _) => self.display = self.points(2)?,
            ("EDGE_WEIGHT_SECTION", _) => self.distances = Some(self.matrix()?),
            (
                "FIXED_EDGES_SECTION" | "EDGE_DATA_FORMAT" | "EDGE_DATA_SECTION" | "TOUR_SECTION",
                _,
            )
            | ("CAPACITY" | "DEPOT_SECTION" | "DEMAND_SECTION", _) => return unsupported(key),
            _ if key.parse::<f64>().is_ok() && self.cities.is_some() => {
                let message = "it has more numbers than the header announces; check DIMENSION, \
                               and that the section has its title";
                return Err(self.scanner.error(message));
            }
            _ => {
                let message = format!("`{}` is no keyword of TSPLIB; correct it", shown(key));
                return Err(self.scanner.error(message));
            }
        }
        Ok(())
    }

    /// Unwraps the value of the keyword `key`, which must come before the current section.
    fn needed<T>(&self, value: Option<T>, key: &str) -> Result<T, String> {
        value.ok_or_else(|| {
            self.scanner.error(format!("this section needs {key}; add that above it"))
        })
    }

    /// Reads a section of coordinates, which has a line for each city.
    fn points(&mut self, dimensions: usize) -> Result<Vec<CityPoint>, String> {
        let cities = self.needed(self.cities, "DIMENSION")?;
        let mut points = vec![None; cities];
        for done in 0..cities {
            let line = self.scanner.line().filter(|line| !line.starts_with(char::is_alphabetic));
            let scanner = &self.scanner;
            let line = line.ok_or_else(|| {
                scanner.error(format!(
                    "the section ends after {done} of {cities} cities; check DIMENSION, and that \
                     the file is whole"
                ))
            })?;
            // A line has the city's number and its coordinates. One more word is taken to detect an
            // excess.
            let fields: Vec<&str> = line.split_whitespace().take(dimensions + 2).collect();
            if fields.len() != dimensions + 1 {
                return Err(scanner.error(format!(
                    "`{}` is no city; write its number and {dimensions} coordinates",
                    shown(line)
                )));
            }
            let city = scanner.whole(fields[0], "a city", 1..=cities as i64)?;
            let mut point = [0.0; 3];
            for (coordinate, word) in point.iter_mut().zip(&fields[1..]) {
                let number = word.parse().ok().filter(|number: &f64| number.abs() <= FURTHEST);
                *coordinate = number.ok_or_else(|| {
                    let word = shown(word);
                    scanner.error(format!(
                        "`{word}` cannot be a coordinate; write a number from -1e9 to 1e9"
                    ))
                })?;
            }
            if points[city as usize - 1].replace(point).is_some() {
                return Err(scanner.error(format!("city {city} comes twice; number each once")));
            }
        }
        Ok(points.into_iter().flatten().collect())
    }

    /// Reads an `EDGE_WEIGHT_SECTION`.
    fn matrix(&mut self) -> Result<Distances, String> {
        let cities = self.needed(self.cities, "DIMENSION")?;
        let is_explicit = self.weights.filter(|weights| matches!(weights, Weights::Explicit));
        self.needed(is_explicit, "`EDGE_WEIGHT_TYPE: EXPLICIT`")?;
        let matrix_format = self.needed(self.matrix_format, "EDGE_WEIGHT_FORMAT")?;
        let scanner = &mut self.scanner;
        // A matrix has a tighter limit on the number of cities, which this call checks.
        scanner.size(&cities.to_string(), "cities with listed distances", 0, MOST_LISTED_CITIES)?;
        let mut matrix = vec![0; cities * cities];
        for row in 0..cities {
            for column in matrix_format.columns(row, cities) {
                let word =
                    scanner.word().filter(|word| *word != "EOF" && !word.ends_with("_SECTION"));
                let word = word.ok_or_else(|| {
                    scanner.error(format!(
                        "the matrix ends in row {} of {cities}; check DIMENSION and \
                         EDGE_WEIGHT_FORMAT, and that the file is whole",
                        row + 1
                    ))
                })?;
                // The diagonal is never used, and may hold any number.
                if row == column && word.parse::<f64>().is_ok() {
                    continue;
                }
                let distance =
                    scanner.whole(word, "a distance", i32::MIN.into()..=i32::MAX.into())?;
                matrix[row * cities + column] = distance as i32;
                if matrix_format != MatrixFormat::Full {
                    matrix[column * cities + row] = distance as i32;
                }
            }
        }
        Ok(Distances::Listed { cities, matrix })
    }
}

pub fn write(tsp: &Tsp) -> String {
    let kind = if tsp.is_directed { "ATSP" } else { "TSP" };
    let mut text = format!("NAME: instance\nTYPE: {kind}\nDIMENSION: {}\n", tsp.cities);
    let mut line = |line: &str| writeln!(text, "{line}").expect("a string takes any text");
    match &tsp.distances {
        Distances::Listed { cities, matrix } => {
            line(
                "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION",
            );
            matrix.chunks_exact(*cities).for_each(|row| line(&words(row)));
        }
        Distances::Measured { kind, points, .. } => {
            line(&format!("EDGE_WEIGHT_TYPE: {}\nNODE_COORD_SECTION", kind.name));
            for (number, point) in (1..).zip(points) {
                line(&format!("{number} {}", words(&point[..kind.dimensions])));
            }
        }
    }
    text + "EOF\n"
}
