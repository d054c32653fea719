//! From the columns of a CSV output to a chart.

use indexmap::{IndexMap, IndexSet};
use jiff::civil::DateTime;
use jiff::{Timestamp, tz::Offset};

use super::figure::rival;
use super::syntax::Exhibit;
use super::table::usual_format;
use crate::chart::{Bar, Bars, Chart, Estimate, Histogram, Lines, MAX_BARS, Point};
use crate::format::Format;
use crate::runs::{bounds, is_companion};
use crate::sheet::{Sheet, is_missing};
use crate::words::list;

const MAX_POINTS: usize = 10_000;
const MAX_BINS: u32 = 100;

struct Plot<'a> {
    exhibit: &'a Exhibit,
    sheet: &'a Sheet,
    doubts: &'a mut Vec<String>,
}

pub fn build(
    exhibit: &Exhibit,
    sheet: &Sheet,
    doubts: &mut Vec<String>,
) -> Result<Box<dyn Chart>, String> {
    if sheet.rows() == 0 {
        return Err("the output has no rows to draw".into());
    }
    sheet.columns(exhibit.column_formats.keys())?;
    let mut plot = Plot { exhibit, sheet, doubts };
    match exhibit.kind.as_str() {
        "histogram" => plot.histogram(),
        "lines" => plot.lines(),
        _ => {
            let x = plot.given("x")?.unwrap_or(0);
            let y = plot.given("y")?.map_or_else(|| plot.measure("y", &[Some(x)]), Ok)?;
            plot.bars(x, y)
        }
    }
}

impl Plot<'_> {
    fn given(&self, option: &str) -> Result<Option<usize>, String> {
        self.exhibit.option(option)?.map(|name| self.sheet.column(name)).transpose()
    }

    /// The first column of numbers that has an interval of its own, or else the first.
    fn measure(&self, option: &str, taken: &[Option<usize>]) -> Result<usize, String> {
        let names = &self.sheet.names;
        let free = (0..names.len())
            .filter(|&it| !taken.contains(&Some(it)) && !is_companion(&names[it]))
            .filter(|&it| self.sheet.is_numeric(it));
        let bare = |&it: &usize| self.sheet.position(&format!("{}_ci_low", names[it])).is_none();
        let before_bounds =
            |&it: &usize| names.get(it + 1).is_some_and(|next| next.as_str() == "ci_low");
        free.min_by_key(|it| bare(it) && !before_bounds(it))
            .ok_or(format!("the output has no column of numbers for `{option}=`"))
    }

    /// A format without a column is for the `main` one.
    fn format(&self, column: usize, main: bool) -> Format {
        let name = &self.sheet.names[column];
        let shared = Some(&self.exhibit.format).filter(|it| main && **it != Format::default());
        let own = self.exhibit.column_formats.get(name).or(shared);
        own.cloned().unwrap_or_else(|| usual_format(name))
    }

    /// The column `y`, and then those of its bounds.
    fn with_bounds(&mut self, y: usize) -> Result<Vec<usize>, String> {
        let (sheet, name) = (self.sheet, &self.sheet.names[y]);
        match (self.given("low")?, self.given("high")?) {
            (Some(low), Some(high)) => return Ok(vec![y, low, high]),
            (None, None) => {}
            _ => return Err("`low=` and `high=` go together".into()),
        }
        let found = bounds(name, |bound| sheet.position(bound).is_some());
        let columns = found.iter().flatten().filter_map(|bound| sheet.position(bound));
        let columns: Vec<usize> = [y].into_iter().chain(columns).collect();
        // Bare bounds do not say whose they are, so they must at least hold the values.
        let asked = self.format(y, true).interval;
        let holds = |row| !matches!(self.estimate(row, &columns), Ok(Some(it)) if !it.is_within());
        match found {
            None if asked => {
                Err(format!("`{name}` has no bounds; name them with `low=` and `high=`"))
            }
            Some([low, _]) if low == "ci_low" && !asked && !(0..sheet.rows()).all(holds) => {
                Ok(vec![y])
            }
            Some([low, _]) if low == "ci_low" => {
                self.doubts
                    .extend(rival(sheet, y).map(|doubt| doubt + ", or give `low=` and `high=`"));
                Ok(columns)
            }
            _ => Ok(columns),
        }
    }

    fn estimate(&self, row: usize, columns: &[usize]) -> Result<Option<Estimate>, String> {
        let numbers = columns.iter().map(|&column| self.sheet.number(row, column));
        numbers.collect::<Result<_, _>>().map(Estimate::new)
    }

    fn bars(&mut self, x: usize, y: usize) -> Result<Box<dyn Chart>, String> {
        let (sheet, columns) = (self.sheet, self.with_bounds(y)?);
        let bars = (0..sheet.rows().min(MAX_BARS + 1)).map(|row| {
            Ok(Bar { label: sheet.cell(row, x).into(), estimate: self.estimate(row, &columns)? })
        });
        let subject = format!("{} by {}", sheet.names[y], sheet.names[x]);
        Ok(Box::new(Bars::new(
            subject,
            bars.collect::<Result<_, String>>()?,
            self.format(y, true),
        )?))
    }

    fn lines(&mut self) -> Result<Box<dyn Chart>, String> {
        let (sheet, split) = (self.sheet, self.given("series")?);
        let x = self.given("x")?.unwrap_or(usize::from(split == Some(0) && sheet.names.len() > 1));
        let ys: Vec<usize> = match self.exhibit.options.get("y") {
            Some(names) => sheet.columns(names)?,
            None => vec![self.measure("y", &[Some(x), split])?],
        };
        if ys.len() > 1 && (split.is_some() || self.given("low")?.is_some()) {
            return Err("`series=`, `low=` and `high=` go with one `y`".into());
        }
        if sheet.rows() * ys.len() > MAX_POINTS {
            return Err(format!(
                "lines have at most {MAX_POINTS} points; aggregate in the variant"
            ));
        }
        if let Some(row) = sheet.cells(x).position(is_missing) {
            return Err(format!("row {} has no `{}`", row + 1, sheet.names[x]));
        }
        let numeric = sheet.is_numeric(x);
        let place = |cell: &str| if numeric { cell.trim().parse().ok() } else { seconds(cell) };
        let places = sheet.cells(x).map(place).collect::<Option<Vec<f64>>>().unwrap_or_else(|| {
            let mut order = IndexSet::new();
            sheet.cells(x).map(|cell| order.insert_full(cell).0 as f64).collect()
        });
        let mut series = IndexMap::<String, Vec<Point>>::new();
        for &y in &ys {
            let columns = self.with_bounds(y)?;
            for (row, &place) in places.iter().enumerate() {
                let name = split.map_or(sheet.names[y].as_str(), |split| sheet.cell(row, split));
                let (label, estimate) = (sheet.cell(row, x).into(), self.estimate(row, &columns)?);
                series.entry(name.into()).or_default().push(Point { place, label, estimate });
            }
        }
        let names = (sheet.names[x].clone(), list(ys.iter().map(|&y| &sheet.names[y])));
        let formats = (numeric.then(|| self.format(x, false)), self.format(ys[0], true));
        Ok(Box::new(Lines::new(names, formats, series.into_iter().collect())?))
    }

    fn histogram(&mut self) -> Result<Box<dyn Chart>, String> {
        let sheet = self.sheet;
        let tallied = matches!(&sheet.names[..], [_, it] if it == "count" || it == "n");
        let count = match (self.given("count")?, self.given("x")?) {
            (None, None | Some(0)) if tallied => Some(1),
            (count, _) => count,
        };
        let x = match (self.given("x")?, count) {
            (Some(x), _) => x,
            (None, Some(count)) => usize::from(count == 0 && sheet.names.len() > 1),
            (None, None) => self.measure("x", &[])?,
        };
        let bins = self.exhibit.option("bins")?.map(|bins| {
            let bins = bins.parse().ok().filter(|bins| (2..=MAX_BINS).contains(bins));
            bins.filter(|_| count.is_none())
                .ok_or(format!("`bins=` takes 2 to {MAX_BINS}, and is for raw values"))
        });
        let bins = bins.transpose()?;
        let width = self.exhibit.option("width")?.map(|width| {
            let width = width.parse().ok().filter(|width: &f64| width.is_finite() && *width > 0.0);
            width
                .filter(|_| count.is_some())
                .ok_or("`width=` takes a number above 0, and is for counted bins")
        });
        let width = width.transpose()?;
        let floats = |column| {
            let float = |row| Ok(sheet.number(row, column)?.map(|number| number.float()));
            (0..sheet.rows()).map(float).collect::<Result<Vec<_>, String>>()
        };
        let (name, format) = (sheet.names[x].clone(), self.format(x, true));
        Ok(Box::new(match count {
            Some(count) if !sheet.is_numeric(x) => return self.bars(x, count),
            Some(count) => {
                let chart =
                    Histogram::of_counts(name, format, &floats(x)?, &floats(count)?, width)?;
                if width.is_none() && !chart.is_even() {
                    self.doubts.push(format!(
                        "the edges in `{}` do not show how wide a bin is; give `width=`, or draw bins \
                         of different widths with `bars`",
                        sheet.names[x]
                    ));
                }
                chart
            }
            None => Histogram::of_values(name, format, &floats(x)?, bins.unwrap_or(30))?,
        }))
    }
}

/// Of an ISO 8601 month, date or time.
fn seconds(cell: &str) -> Option<f64> {
    let civil = || {
        let time: DateTime = cell.parse().or_else(|_| format!("{cell}-01").parse()).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    };
    Some(cell.parse::<Timestamp>().ok().or_else(civil)?.as_millisecond() as f64 / 1000.0)
}
